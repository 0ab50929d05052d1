import json
import resource
import subprocess
from pathlib import Path
from shutil import which

import numpy as np
import pytest

import sim
from reports import save
from reports.figures.study import study_charts
from reports.sections.study import section
from sim.studies import Named, collect
from tests.stores import query, stored
from theory import EA, Objective, OneMax, PowerLaw
from theory.runtime import runtime_enclosure
from verify.studies import examine

TEXT = r'_#read("x") $_50% \$ ^$'


def charts(tmp_path, bounds=0, **changes):
    findings = examine(stored(tmp_path / "runs.db", **changes), bounds)
    return findings.points, study_charts(findings)


def lines_of(chart):
    return [line.get_xydata().tolist() for line in chart.figure.axes[0].lines]


def legend_of(chart):
    return [text.get_text() for legend in chart.figure.legends for text in legend.texts]


def test_each_statistic_stands_beside_its_own_bounds(tmp_path):
    findings = examine(stored(tmp_path / "runs.db", lam=[40, 20]), 2)
    points = findings.points[::-1]
    boths = [runtime_enclosure(EA(PowerLaw(0.3), lam), OneMax(20)) for lam in (20, 40)]
    ranges = {"mean": [x.mean for x in boths], "median": [x.quantile(0.5) for x in boths]}
    for asked, statistic in ((None, "mean"), ("median", "median")):
        curves, ecdf = study_charts(findings, statistic=asked)
        found = [getattr(x.statistics, f"{statistic}_runtime").value for x in points]
        drawn = [[y for _, y in line] for line in lines_of(curves)]
        assert found in drawn
        band = set(curves.figure.axes[0].collections[-1].get_paths()[0].vertices[:, 1])
        assert band == {end for ends in ranges[statistic] for end in ends}
        assert curves.figure.axes[0].get_ylabel() == f"{statistic} runtime"
    assert [line.get_ydata()[-1] for line in ecdf.figure.axes[0].lines] == [1, 1]


def test_an_astronomical_bound_is_marked_and_not_drawn_lower(tmp_path):
    points, (curves, _) = charts(
        tmp_path, 2, problem="leadingones", selection="tournament:1", budget=99
    )
    assert min(x.bound for x in points) > 10**5
    assert {"bound off scale", "median above the budget"} < set(legend_of(curves))


def test_curves_are_labelled_by_their_formulas_and_divided(tmp_path):
    changes = {"n": [10, 20, 40], "lam": ["n", "10*ln(n)", 20], "budget": "1e3*n^2"}
    findings = examine(stored(tmp_path / "runs.db", **changes), 0)
    curves, _ = study_charts(findings, per="n ln n")
    assert legend_of(curves) == [r"$\lambda=n$", r"$\lambda=10\,\ln n$", "λ=20"]
    assert curves.figure.axes[0].get_ylabel() == r"mean runtime / $(n\,\ln n)$"
    assert r"budget}=10^{3}\,n^{2}" in curves.figure.get_suptitle()
    means = [sim.run(EA(PowerLaw(0.3), n), OneMax(n), runs=8).runtime.mean() for n in (10, 20, 40)]
    expected = [[n, mean / (n * np.log(n))] for n, mean in zip((10, 20, 40), means, strict=True)]
    np.testing.assert_allclose(lines_of(curves)[0], expected)


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ({"lam": 20, "chi": 1}, {"lam": 40, "chi": 2}, ["λ=20, χ=1", "λ=40, χ=2"]),
        ({"lam": 20, "label": "A"}, {"lam": 40, "label": "B"}, ["A, λ=20", "B, λ=40"]),
        (
            {"lam": 20},
            {"lam": 20, "crossover": 0.5},
            ["power-law:0.3", "power-law:0.3, crossover=0.5"],
        ),
        (
            {"lam": 20},
            {"lam": 20, "mutation": "flips:1"},
            ["power-law:0.3, χ=1", "power-law:0.3, flips:1"],
        ),
        ({"lam": 20}, {"lam": 40, "seed": 2}, ["λ=20, seed=1", "λ=40, seed=2"]),
    ],
)
@pytest.mark.parametrize("n", [10, [10, 12, 14]])
def test_two_studies_in_one_store_are_two_curves(tmp_path, first, second, names, n):
    stored(tmp_path / "runs.db", n=n, runs=2, **first)
    _, (curves, _) = charts(tmp_path, n=n, runs=2, **second)
    assert legend_of(curves) == names
    assert max(len(line) for line in lines_of(curves)) == np.size(n)


def test_a_setting_that_grows_with_n_stays_one_curve_and_is_shown(tmp_path):
    pairs = [(EA(PowerLaw(0.3), 5 * n), OneMax(n)) for n in (10, 20, 40)]
    collect(pairs, 3, 1, 10**5, tmp_path / "runs.db")
    curves, _ = study_charts(examine(tmp_path / "runs.db", 0))
    assert ("λ=50/100/200" in curves.figure.get_suptitle(), len(lines_of(curves)[0])) == (True, 3)


@pytest.mark.parametrize(
    ("changes", "x", "label", "places"),
    [
        ({"lam": 20, "selection": ["power-law:0.2", "power-law:0.4"]}, "c", "$c$", [0.2, 0.4]),
        ({"n": [10, 12, 14]}, "λ", r"$\lambda$", [20, 40]),
        ({"algorithm": "umda", "selection": None, "mu": 7}, None, r"$\lambda$", [20, 40]),
    ],
)
def test_the_axis(tmp_path, changes, x, label, places):
    curves, _ = study_charts(examine(stored(tmp_path / "runs.db", runs=2, **changes), 0), x=x)
    assert curves.figure.axes[0].get_xlabel() == label
    assert [at for at, _ in lines_of(curves)[0]] == places


def test_two_give_a_heat_map_and_more_give_panels(tmp_path):
    points, (maps, _) = charts(tmp_path, n=[10, 20], lam=[20, 30, 40], chi=[1, 5], budget=500)
    panels = [axes for axes in maps.figure.axes if axes.images]
    assert [axes.get_title() for axes in panels] == ["χ=1", "χ=5"]
    for axes, chi in zip(panels, "15", strict=True):
        medians = [x.statistics.median_runtime.value for x in points if x.settings["chi"] == chi]
        assert axes.images[0].get_array().ravel().tolist() == np.minimum(medians, 500).tolist()
        assert len(axes.patches) == np.isinf(medians).sum()
    assert panels[1].patches


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"lam": 20}, ["runtime", "ecdf"]),
        ({"n": 1, "chi": 0.5}, ["runtime", "ecdf"]),
        (
            {"algorithm": ["ea", "one-plus-one", "umda"], "ratio": 2, "n": [8, 9]},
            ["runtime", "ecdf"],
        ),
        (
            {"problem": ["nk", "funnel"], "k": [2, 3]},
            ["runtime", "ecdf", "fitness", "fitness-ecdf"],
        ),
    ],
)
def test_odd_studies_draw_every_point(tmp_path, changes, names):
    points, found = charts(tmp_path, budget=200, **changes)
    assert [chart.name for chart in found] == [f"study-{name}" for name in names]
    assert sum(len(chart.data) for chart in found[::2]) == len(points)
    for chart in found[::2]:
        chart.figure.draw_without_rendering()
    assert ("our reconstruction" in found[0].figure.get_suptitle()) == ("problem" in changes)


def test_a_store_of_release_0_1_draws_every_cell_under_its_own_name():
    findings = examine(Path(__file__).parents[1] / "released" / "store_1.sqlite", 0)
    runtimes, _, fitness, _ = study_charts(findings)
    assert len(runtimes.data) + len(fitness.data) == len(findings.points)
    headings = [axes.get_title() for axes in runtimes.figure.axes]
    assert headings[:3] == ["OneMax, n=12", "LeadingOnes, n=12", "Jump, n=12, r=2"]
    assert "μ = 29, λ=100, μ=29, seed=1, budget=4000" in legend_of(runtimes)


@pytest.mark.skipif(not which("pdftotext"), reason="needs pdftotext")
def test_title_and_label_stay_text(tmp_path):
    found = section(examine(stored(tmp_path / "runs.db", title=TEXT, label=TEXT)))
    assert found.tables[0].title == found.tables[0].rows[0][0] == TEXT
    assert "16 runs in 2 configurations" in found.findings[0]
    path = save(found.lead, tmp_path / "runtime.pdf")
    shown = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True)
    assert shown.stdout.count(TEXT) == 2


def test_the_commands_from_file_to_figure(evobound, tmp_path):
    file, store = tmp_path / "study.toml", tmp_path / "results.db"
    file.write_text('problem = "onemax"\nn = [8, 16]\nalgorithm = "one-plus-one"\nruns = 6')
    status, output, errors = evobound("study --workers 1", file, "--store", store)
    assert (status, output.count("6/6")) == (0, 2)
    assert errors.startswith("12 runs ahead, 0 already stored")
    record = json.loads(evobound("study --json", file, "--store", store)[1])
    assert (record["runs"], record["computed"], record["points"][1]["n"]) == (12, 0, 16)
    table = evobound("study --booktabs --columns n;solved", file, "--store", store)[1]
    assert ("toprule" in table, "solved" in table, "median" in table) == (True, True, False)
    paths = [tmp_path / f"results-plot{name}.pdf" for name in ("", "-ecdf", "-progress")]
    assert evobound("plot", store) == (0, "".join(f"{path}\n" for path in paths), "")
    assert all(path.read_bytes().startswith(b"%PDF") for path in paths)


def test_a_faulty_file_is_refused_before_a_store_exists(evobound, tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('problem = "onemax"\nn = [8, 0]\nalgorithm = "one-plus-one"')
    status, _, errors = evobound("study", file, "--store", tmp_path / "results.db")
    assert (status, errors) == (
        2,
        f"evobound: {file}: n must be a whole number with 1 ≤ n, not 0\n",
    )
    assert list(tmp_path.iterdir()) == [file]


def test_a_figure_never_replaces_a_store(evobound, tmp_path):
    store = stored(tmp_path / "odd.pdf")
    before = store.read_bytes()
    status, _, errors = evobound("plot --bounds 0", store, "--out", store)
    assert (status, "choose another name" in errors, store.read_bytes()) == (2, True, before)


def test_plot_replaces_only_the_named_figure_and_its_own(evobound, tmp_path):
    line = (
        "plot --bounds 0 --figure runtime",
        stored(tmp_path / "runs.db", lam=20),
        "--out",
        tmp_path / "fig.pdf",
    )
    for name in ("fig.pdf", "fig-ecdf.pdf"):
        (tmp_path / name).write_text("mine")
    status, _, errors = evobound(*line)
    assert (status, "fig-ecdf.pdf exists" in errors) == (2, True)
    assert [path.read_text() for path in tmp_path.glob("*.pdf")] == ["mine", "mine"]
    (tmp_path / "fig-ecdf.pdf").unlink()
    assert [evobound(*line)[0] for _ in range(2)] == [0, 0]


def test_a_full_disk_during_plot(evobound, tmp_path):
    store, limits = stored(tmp_path / "runs.db", lam=20), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        status, _, errors = evobound("plot --bounds 0", store)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, "runs-plot.pdf could not be written" in errors) == (2, True)
    assert list(tmp_path.iterdir()) == [store]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--per r", "'r' uses r, but only"),
        ("--per n-20", "per must be positive"),
        ("--x q", "x must be one of"),
        ("--statistic mode", "mean, median"),
    ],
)
def test_a_mistaken_option_is_named(evobound, tmp_path, option, message):
    status, _, errors = evobound(f"plot {option}", stored(tmp_path / "runs.db"))
    assert (status, message in errors) == (2, True)


def test_a_few_capped_runs_are_marked_and_leave_the_means(tmp_path):
    store = stored(tmp_path / "runs.db", runs=40, lam=[20, 30, 40])
    query(store, "UPDATE runs SET runtime = NULL, evaluations = 99990 WHERE cell > 1 AND run = 0")
    findings = examine(store, 0)
    curves, _ = study_charts(findings)
    assert curves.figure.axes[0].get_ylabel() == "mean runtime"
    assert "at least (budget hit)" in legend_of(curves)
    assert [y for _, y in lines_of(curves)[1][1:]] == [
        point.statistics.least_mean for point in findings.points[1:]
    ]


def test_a_best_fitness_of_minus_infinity_is_shown(tmp_path):
    def feasible_if_nearly_full(n):
        return Objective(n, lambda x: np.where(x.sum(axis=1) >= n - 1, 1.0, -np.inf))

    keys = {"problem": Named("tight", feasible_if_nearly_full), "n": [3, 40], "lam": 20}
    _, (curves, ecdf) = charts(tmp_path, **keys, budget=100)
    assert "best fitness −∞" in legend_of(curves)
    assert "−∞" in ecdf.figure.axes[0].get_xlabel()
    assert "-inf [-inf, -inf]" in repr(examine(tmp_path / "runs.db"))


def test_the_optimum_is_the_last_of_the_targets(tmp_path):
    _, (curves, _) = charts(tmp_path, lam=20, target=[16, 18, 20], noise=["none", "one-bit:0.5"])
    assert [x for x, _ in lines_of(curves)[0]] == [16, 18, 20]
    assert legend_of(curves) == ["power-law:0.3", "power-law:0.3, noise=one-bit:0.5"]
