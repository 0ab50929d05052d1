import json
import subprocess
from shutil import which

import numpy as np
import pytest

from reports import save
from reports.figures.study import study_charts
from reports.sections.study import section
from tests.stores import stored
from verify.studies import examine

TEXT = r'_#read("x") $_50% \$ ^$'


def charts(tmp_path, bounds=0, **changes):
    findings = examine(stored(tmp_path / "runs.db", **changes), bounds)
    return findings.points, study_charts(findings)


def test_one_swept_number_gives_curves_with_their_bound(tmp_path):
    points, (curves, ecdf) = charts(tmp_path, bounds=2, lam=[40, 20])
    (axes,) = curves.figure.axes
    drawn = [line.get_xydata().tolist() for line in axes.lines]
    assert [[x.settings["lam"], x.statistics.median_runtime.value] for x in points[::-1]] in drawn
    assert [[x.settings["lam"], x.bound] for x in points[::-1]] in drawn
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("λ", "median runtime")
    assert [line.get_ydata()[-1] for line in ecdf.figure.axes[0].lines] == [1, 1]


def test_an_astronomical_bound_is_marked_and_not_drawn_lower(tmp_path):
    points, (curves, _) = charts(
        tmp_path, 2, problem="leadingones", selection="tournament:1", budget=99
    )
    assert min(x.bound for x in points) > 10**5
    assert [x.get_text() for x in curves.figure.legends[0].texts] == [
        "bound above the scale",
        "median above the budget",
    ]


def test_two_give_a_heat_map_and_more_give_panels(tmp_path):
    points, (maps, _) = charts(tmp_path, n=[10, 20], lam=[20, 30, 40], chi=[1, 5], budget=500)
    panels = [axes for axes in maps.figure.axes if axes.images]
    assert [axes.get_title() for axes in panels] == ["χ=1", "χ=5"]
    for axes, chi in zip(panels, "15", strict=True):
        medians = [x.statistics.median_runtime.value for x in points if x.settings["chi"] == chi]
        assert axes.images[0].get_array().filled(np.inf).ravel().tolist() == medians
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


@pytest.mark.skipif(not which("pdftotext"), reason="needs pdftotext")
def test_title_and_label_stay_text(tmp_path):
    found = section(examine(stored(tmp_path / "runs.db", title=TEXT, label=TEXT)))
    assert found.tables[0].title == found.tables[0].rows[0][0] == TEXT
    assert "16 runs in 2 configurations" in found.paragraphs[0]
    path = save(found.charts[0], tmp_path / "runtime.pdf")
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
    paths = [tmp_path / "results-plot.pdf", tmp_path / "results-plot-ecdf.pdf"]
    assert evobound("plot", store) == (0, f"{paths[0]}\n{paths[1]}\n", "")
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
    status, _, errors = evobound("plot --bounds 0", store, "--out", store)
    assert (status, "is a store" in errors) == (2, True)
