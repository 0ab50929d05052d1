"""What all figures share: their widths, formats and fonts."""

import io
import warnings
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.image import imread

import reports
import sim
import theory
import verify
from reports.chart import canvas, fonts, legend_below, styled
from reports.figures import chart
from theory import EA, OneMax, PowerLaw, Tournament, max_sparsity

TITLE = r"50% of #1_a & $x^2$ \input{missing} <b> and then some more words, so that it must wrap"


@pytest.fixture(scope="module")
def runs():
    return sim.run(EA(PowerLaw(0.5), 20), OneMax(20), 30)


@styled()
def crowded():
    """Two panels whose ticks, titles and legend are all too long for a column."""
    figure, (left, right) = canvas(columns=2)
    for index in range(3):
        left.plot([0, 9], [0, index], label=f"curve {index} " + "with a long name " * (2 * index))
    left.set_xticks(range(10), [f"{10**6 + i}" for i in range(10)])
    right.plot([2e5, 9e5], [1, 2])
    right.set(xscale="log", title="a panel's own title " * 5)
    legend_below(figure)
    return figure


def faults(figure):
    """What sticks out of the figure, and which labels of a horizontal axis overlap."""
    with styled():
        figure.draw_without_rendering()
    found = []
    parts = [*figure.texts, *figure.legends]
    for axes in figure.axes:
        parts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        ticks = [tick.label1 for tick in axes.xaxis._update_ticks() if tick.label1.get_visible()]
        boxes = [x.get_window_extent() for x in ticks if x.get_text() and not x.get_rotation()]
        found += [axes for a, b in pairwise(sorted(boxes, key=lambda x: x.x0)) if a.x1 > b.x0]
    page = figure.bbox.padded(1)
    for part in parts:
        box = part.get_window_extent()
        if box.width and not (page.contains(*box.p0) and page.contains(*box.p1)):
            found.append(part)
    return found


@pytest.mark.parametrize(("width", "inches"), [("Column", 3.33), ("page", 6.8), ("2.5", 2.5)])
def test_everything_fits_the_width(runs, width, inches):
    assert len(faults(crowded())) >= 2
    for result in (crowded(), runs):
        figure = reports.draw(result, TITLE, width=width)
        assert figure.get_figwidth() == inches
        assert faults(figure) == []
        assert figure.get_suptitle().replace("\n", " ") == TITLE.replace("$", r"\$")
        assert min(axes.bbox.height for axes in figure.axes) > 1.1 * figure.dpi


WORDY = EA(theory.ExponentialRanking(3.125), 10_000, mutation=theory.HeavyTailed(2.125))
RESULTS = {
    "enclosure": lambda: theory.runtime_enclosure(WORDY, theory.Jump(20, 10)),
    "comparison": lambda: theory.compare(WORDY, theory.OnePlusOne(), theory.Jump(20, 10)),
    "estimate": lambda: sim.estimate_runtime(WORDY, theory.Jump(40, 10), precision=0.2),
    "sweep": lambda: verify.sweep(WORDY, [OneMax(20), OneMax(30)], runs=20),
    "sparsity": lambda: max_sparsity(WORDY.selection, 0.5),
    "verdict": lambda: verify.check_bound(WORDY, OneMax(30)),
    "threshold": lambda: verify.simulated_threshold(Tournament(3), 100, n=30, runs=20),
    "takeover": lambda: verify.check_takeover(theory.Schedule(ratio=1.2, size=100), runs=100),
}


@pytest.mark.parametrize(
    "kind", [x if x == "comparison" else pytest.param(x, marks=pytest.mark.full) for x in RESULTS]
)
def test_each_kind_of_result_fits_a_column_and_a_page(kind):
    result = RESULTS[kind]()
    for width in ("column", "page"):
        figure = reports.draw(result, width=width)
        assert faults(figure) == []
        assert min(axes.bbox.width for axes in figure.axes) > 2.2 * figure.dpi


def test_saving_a_drawn_figure_changes_it_no_further(runs, tmp_path):
    figure = reports.draw(runs, TITLE, width="column")
    before = figure.get_suptitle(), figure.get_figheight()
    for suffix in ("png", "pgf", "pdf", "png"):
        reports.save(figure, tmp_path / f"runs.{suffix}")
    assert (figure.get_suptitle(), figure.get_figheight()) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": "colum"}, "did you mean column"),
        ({"width": 240}, "inches"),
        ({"colour": "red"}, "takes title, width, against, ylabel, not colour"),
    ],
)
def test_a_wrong_option_is_named(runs, options, message):
    with pytest.raises(ValueError, match=message):
        reports.draw(runs, **options)


def test_runs_are_drawn_as_far_as_they_went():
    capped = sim.run(EA(Tournament(3), 20), OneMax(20), 40, budget=500)
    assert 0 < capped.solved.sum() < 40
    x, y = reports.draw(capped).axes[0].lines[0].get_data()
    assert x[-1] <= 500
    for runtime in capped.runtime[capped.solved]:
        assert np.array(y)[np.array(x) <= runtime][-1] == np.mean(capped.runtime <= runtime)
    hopeless = sim.run(EA(Tournament(3), 20), OneMax(200), 5, budget=100)
    assert reports.draw([hopeless, hopeless]).axes[0].get_xlabel() == "best fitness"


def test_a_supremum_lies_on_both_of_its_curves():
    found = max_sparsity(Tournament(2), 0.5)
    for axes in chart(found).figure.axes:
        curve, mark = axes.lines
        assert np.interp(mark.get_xdata(), *curve.get_data()) == pytest.approx(0.068768, abs=1e-4)


def test_a_figure_shows_in_a_notebook_without_pyplot(runs):
    png, shown = reports.draw(runs, width="column")._repr_png_()
    assert imread(io.BytesIO(png)).shape[1] == 666
    assert shown["width"] < 666


def test_a_title_stays_text_in_svg(runs, tmp_path):
    path = reports.save(runs, tmp_path / "runs.SVG", TITLE + "\x07", width=12)
    assert TITLE in "".join(ElementTree.parse(path).getroot().itertext())


def test_pgf_needs_no_tex_and_no_further_file(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    figure = reports.draw(runs, TITLE)
    figure.axes[0].imshow([[0, 1], [2, 3]], interpolation="none", aspect="auto")
    code = reports.save(figure, tmp_path / "runs.pgf").read_text("utf-8")
    assert r"\input{missing}" not in code
    assert "{0.992157,0.905882,0.141176}" in code  # the last colour of viridis
    assert [path.name for path in tmp_path.iterdir()] == ["runs.pgf"]


@pytest.mark.parametrize("title", ["运行时间", "실행 시간", "विकासवादी"])
def test_another_script_gets_its_font_or_one_line(runs, tmp_path, caplog, monkeypatch, title):
    def says():
        fonts._families_for.cache_clear()
        fonts.say_missing.cache_clear()
        caplog.clear()
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Glyph|Matplotlib currently")
            figure = reports.draw(runs, title)
            reports.save(figure, tmp_path / "runs.png")
        return figure, caplog.messages

    with monkeypatch.context() as patch:
        patch.setattr(font_manager, "findSystemFonts", list)
        (line,) = says()[1]
    assert f"no installed font has {title[0]}" in line
    figure, lines = says()
    if lines:
        pytest.skip("no installed font has this script")
    chosen = font_manager.FontProperties(family=figure.texts[0].get_family()[-1:])
    font = font_manager.findfont(chosen)
    assert font_manager.get_font(font).get_char_index(ord(title[0]))


def test_a_record_is_drawn_against_time_or_fitness():
    def one_more(population, fitness, rng, state):
        state[0] += 1
        return np.tri(1, 9, state[0] - 1)

    sampler = theory.Sampler(one_more, 1, state=[0], record=lambda state: state[0] ** 2)
    runs = sim.run(sampler, OneMax(9), runs=3, start=np.zeros(9))
    for options, first in ({}, 1), ({"against": "Fitness"}, 0):
        median = reports.draw(runs, **options).axes[0].lines[0]
        assert median.get_xydata().tolist() == [[first + t, (t + 1) ** 2] for t in range(9)]
    with pytest.raises(ValueError, match="against must be one of time, fitness"):
        reports.draw(runs, against="runs")


def test_a_certified_range_is_pointed_to_the_curves():
    ends = theory.fixed_budget(theory.OnePlusOne(), OneMax(10), budget=20)
    with pytest.raises(ValueError, match=r"not Range: verify\.progress_curves"):
        reports.draw(ends)


def test_no_chosen_tick_loses_its_label():
    figure, axes = canvas(width=2.5)
    axes.set_xscale("log")
    axes.set_xticks(ticks := [1000, 8000, 10000, 12000], map(str, ticks))
    assert all(label.get_visible() for label in reports.draw(figure).axes[0].get_xticklabels())
