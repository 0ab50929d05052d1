"""The figures of studies, sweeps and progress curves, whose panels a `Layout` sets out."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from reports.chart import (
    COLOUR_MAP,
    COLOURS,
    PAGE,
    Chart,
    Sheet,
    canvas,
    is_narrow,
    legend_below,
    literal,
    series,
    styled,
)
from reports.figures import chart
from reports.figures.marks import CUT_SHORT, LARGEST, MINUS_INFINITY, Panel, divisor, set_x_axis
from sim.studies.formulas import Formula
from sim.studies.settings import ALGORITHM_KEYS, as_numbers, phrase, symbol
from theory.model.spec import choose
from verify.progress import ProgressCurves
from verify.statistics import Mark
from verify.studies import Findings, Point
from verify.studies.layout import Layout, split
from verify.sweeps import Sweep

PANELS_A_PAGE, NARROW_PANELS_A_PAGE = 12, 4
MAX_PANELS = 240


class Page(NamedTuple):
    """A sheet, with the axes and the points under each heading, and its legend's ``keys``."""

    figure: Sheet
    panels: list[tuple[Any, list[Any]]]
    points: list[Any]
    keys: dict[str, Any]
    suffix: str

    def chart(self, name: str, caption: str = "", data: Any = (), first: Any = ()) -> Chart:
        """The finished page. In its legend, the curves that are called ``first`` go first."""
        keys = {key: self.keys[key] for key in [*first, *self.keys] if key in self.keys}
        if keys:
            legend_below(self.figure, list(keys.values()), list(keys))
        return Chart(name + self.suffix, self.figure, caption, data)


def pages(layout: Layout, title: str, axes: Any, named: bool, repeats: int) -> Iterator[Page]:
    """The pages of a figure along some ``axes``. Each heading stands over ``repeats`` panels.

    If the panels are ``named``, each curve has its own.
    """
    groups = list(split(layout.points, lambda point: layout.heading(point, axes, named)).items())
    if len(groups) > MAX_PANELS:
        raise ValueError(f"a figure has at most {MAX_PANELS} panels, not {len(groups)}: try --only")
    size = (NARROW_PANELS_A_PAGE if is_narrow() else PANELS_A_PAGE) // repeats
    heading = "\n".join(filter(None, [literal(title), layout.subtitle(axes)]))
    for number, first in enumerate(range(0, len(groups), size), 1):
        headings, parts = zip(*groups[first : first + size], strict=True)
        count = repeats * len(parts)
        columns = 1 if is_narrow() else min(2, count)
        rows, width = math.ceil(count / columns), PAGE if columns > 1 else 0.7 * PAGE
        figure, grid = canvas(rows, columns, width, max(3, 0.6 + 1.8 * rows), squeeze=False)
        figure.suptitle(heading, fontsize="medium")
        for i, panel in enumerate(grid.flat):
            panel.set_title(headings[i // repeats]) if i < count else panel.remove()
        panels = list(zip(grid.flat[:count].reshape(-1, repeats), parts, strict=True))
        points = [point for part in parts for point in part]
        yield Page(figure, panels, points, {}, f"-{number}" if number > 1 else "")


#: A point with a larger share of its runs at the budget says little of the mean.
FEW_CAPPED = 0.05
MOST_TICKS = 6
HEADROOM = 3  # of the colour scale, above the largest runtime
_HATCHED: dict[str, Any] = {"fill": False, "edgecolor": COLOURS[3], "hatch": "////", "lw": 0}
_UPRIGHT = {"origin": "lower", "aspect": "auto", "interpolation": "none"}


class Measure:
    """What a figure shows of a layout's points: the "mean" or the "median", and of what.

    By default it is the mean, unless the budget hides that at most points.
    """

    def __init__(self, layout: Layout, statistic: str | None) -> None:
        found, per = [point.statistics for point in layout.points], layout.per
        hidden = sum(x.successes < (1 - FEW_CAPPED) * x.runs for x in found)
        statistic = statistic or ("median" if 2 * hidden > len(found) else "mean")
        statistic = choose("statistic", statistic, ("mean", "median"))
        self.layout, self.is_timed = layout, layout.points[0].has_optimum
        self.statistic = statistic if self.is_timed else "median"
        self.name = "study-runtime" if self.is_timed else "study-fitness"
        self.label = f"{statistic} runtime" if self.is_timed else "median best fitness"
        if per is not None:
            self.label += f" / ${per.latex}$" if per.is_one_factor else f" / $({per.latex})$"

    def mark(self, point: Point, x: float = math.nan) -> Mark:
        """A point's mark at ``x``, in floats, and divided if the user asked for that."""
        numbers = dict.fromkeys(self.layout.axes[:1], x) | self.layout.numbers[point]
        return point.mark(x, self.statistic).over(divisor(self.layout.per, numbers))

    def marks(self, points: list[Point], index: int) -> list[Mark]:
        """A curve's marks. A point that lacks the swept number holds at all its values."""
        if not self.layout.axes:
            return [self.mark(point, index) for point in points]
        key, positions = self.layout.axes[0], self.layout.positions
        return [self.mark(p, x) for p in points for x in positions(key, [p]) or positions(key)]


def curve_charts(measure: Measure, title: str, beside: Any = None) -> list[Chart]:
    """One curve for each algorithm, and one panel for each problem.

    ``beside(panel)`` may draw more.
    """
    layout, axes, charts = measure.layout, measure.layout.axes, []
    names = layout.names(axes)
    keys = [""] if beside and len(names) == 1 else names  # a sweep's one curve heads its figure
    kind = "fitness" if not measure.is_timed else "runtime" if layout.per is None else "divided"
    for page in pages(layout, title, axes, named=False, repeats=1):
        for (frame,), points in page.panels:
            curves = split(points, lambda point: names.index(layout.name(point, axes)))
            marks = {i: measure.marks(curve, i) for i, curve in curves.items()}
            panel = Panel(frame, page.keys, [x for i in marks for x in marks[i]], kind)
            for i, curve in curves.items():
                look = {"marker": ""} if len(marks[i]) > len(curve) else {}
                look |= {} if axes else {"linestyle": ""}
                panel.draw(marks[i], keys, i, measure.statistic, **look)
            if beside:
                beside(panel)
            panel.finish(measure.label)
            if axes:
                set_x_axis(frame, axes[0], layout.positions(axes[0]))
            else:
                frame.set(xticks=[], xlim=(-0.5, len(names) - 0.5))
        caption = f"The {measure.label}, with 95% intervals where there are enough runs."
        if any(point.bound or point.lower_bound for point in page.points):
            caption += f" Bands and bold lines are certified bounds on the {measure.statistic}."
        charts.append(page.chart(measure.name, caption, [x.row() for x in page.points], names))
    return charts


def heat_map_charts(measure: Measure, title: str) -> list[Chart]:
    """One map for each combination of the other settings, beside that of its upper bounds."""
    layout, charts = measure.layout, []
    marks = {point: measure.mark(point) for point in layout.points}
    values = {point: np.fmin(mark.value, mark.at_least) for point, mark in marks.items()}
    hatched = {point for point, mark in marks.items() if not math.isfinite(mark.value)}
    maps = {measure.label: values}
    if bounds := {point: min(x.upper, LARGEST) for point, x in marks.items() if x.upper >= 0}:
        maps[f"upper bound on the {measure.statistic}"] = bounds
    # One scale for both, so that a bound never looks lower than its runs. Loose bounds run off it.
    finite = [x for x in values.values() if math.isfinite(x)] or [1]
    low, high = min(finite), max(finite + [min(x, HEADROOM * max(finite)) for x in bounds.values()])
    norm = LogNorm(max(low, 1), max(high, 2 * low, 2)) if measure.is_timed else Normalize(low, high)
    extend: Any = "max" if any(x > high for x in bounds.values()) else "neither"
    for page in pages(layout, title, layout.axes[:2], named=True, repeats=len(maps)):
        for column, (name, shown) in enumerate(maps.items()):
            own = [frames[column] for frames, _ in page.panels]
            for frame, (_, points) in zip(own, page.panels, strict=True):
                cells = _cells(frame, layout, points, shown, set() if column else hatched)
                # A runtime of 0 takes the lowest colour.
                image = frame.imshow(cells.clip(norm.vmin), COLOUR_MAP, norm, **_UPRIGHT)
            aspect = 15 * min(len(own), 3)
            page.figure.colorbar(image, ax=own, label=name, aspect=aspect, extend=extend)
        if hatched.intersection(page.points):
            key = CUT_SHORT[measure.statistic] if measure.is_timed else MINUS_INFINITY
            page.keys[key] = Patch(**_HATCHED)
        if bounds and set(page.points) - bounds.keys():
            page.keys["no bound sought or found"] = Patch(facecolor="white", edgecolor="grey")
        caption = f"The {' and the '.join(maps)}. A blank cell has no value."
        charts.append(page.chart(measure.name, caption, [x.row() for x in page.points]))
    return charts


def _cells(frame: Any, layout: Layout, points: Any, values: Any, hatched: set[Any]) -> Any:
    """The matrix of some points' values. Its ticks and hatching go into the frame."""
    keys = layout.axes[:2]
    # An algorithm without one of the two settings gets a single row or column.
    ticks: list[list[Any]] = [layout.positions(key, points) or [None] for key in keys]
    cells = np.full((len(ticks[1]), len(ticks[0])), np.nan)
    for point in points:
        x, y = (at.index(layout.position(point, key)) for at, key in zip(ticks, keys, strict=True))
        cells[y, x] = values.get(point, np.nan)
        if point in hatched:
            frame.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, **_HATCHED))
    for axis, key, at in zip((frame.xaxis, frame.yaxis), keys, ticks, strict=True):
        places = range(0, len(at), math.ceil(len(at) / MOST_TICKS))
        axis.set_ticks(places, ["any" if at[i] is None else f"{at[i]:g}" for i in places])
        axis.set_label_text(symbol(key))
    return np.ma.masked_invalid(cells)


MOST_LABELS = 12


def ecdf_charts(layout: Layout, title: str) -> list[Chart]:
    """One curve for each value of the first swept number, or else for each algorithm."""
    along, is_timed, charts = layout.axes[:1], layout.points[0].has_optimum, []

    def curve(point: Point) -> Any:
        return layout.position(point, along[0]) if along else layout.name(point, along)

    curves: Any = layout.positions(along[0]) if along else layout.names(along)
    looks = {key: series(i) for i, key in enumerate(curves)}
    if along and len(curves) > len(COLOURS):
        shades = matplotlib.colormaps[COLOUR_MAP](np.linspace(0, 0.95, len(curves)))
        looks = {key: {"color": x, "lw": 0.9} for key, x in zip(curves, shades, strict=True)}
    listed = curves[:: math.ceil(len(curves) / MOST_LABELS) if along else 1]
    labels = {x: f"{symbol(along[0])}={x:g}" if along else x for x in listed}
    measured, name, caption = "best fitness", "study-fitness-ecdf", "the best fitness."
    if is_timed:
        measured, name = "evaluations", "study-ecdf"
        caption = "the evaluations to the optimum. Unsolved runs keep a curve below 1."
    for page in pages(layout, title, along, named=bool(along), repeats=1):
        page.keys.update({text: Line2D([], [], **looks[x]) for x, text in labels.items() if text})
        frames = [frame for (frame,), _ in page.panels]
        for (frame,), points in page.panels:
            frame.sharex(frames[0])
            for point in points:
                look = looks.get(curve(point), {"color": "grey"})
                frame.step(*_steps(point), where="post", **look)
            lost = any(np.isneginf(point.ecdf[:, 0]).any() for point in points)
            frame.set_xlabel(measured + (" (a curve starts at its share of −∞)" if lost else ""))
            frame.set(ylim=(-0.02, 1.02), ylabel=f"share of runs{' solved' if is_timed else ''}")
        if is_timed and max(x.dataLim.x1 for x in frames) > 30 * min(x.dataLim.x0 for x in frames):
            frames[0].set_xscale("log")
        data = [
            as_numbers(point.settings) | {"label": point.label, measured: x, "share": share}
            for point in page.points
            for x, share in point.ecdf.tolist()
        ]
        charts.append(page.chart(name, f"The empirical distribution of {caption}", data))
    return charts


def _steps(point: Point) -> Any:
    """The corners of a curve. Runs at −∞ lift its start, and unsolved ones run on to the budget."""
    budget, is_finite = point.statistics.budget, point.ecdf[:, 0] > -np.inf
    steps, start = point.ecdf[is_finite].tolist(), point.ecdf[~is_finite, 1].sum()
    if steps or point.has_optimum:
        steps.insert(0, [steps[0][0] if steps else budget / 10, start])
    if point.has_optimum and steps[-1][1] < 1:
        steps.append([budget, steps[-1][1]])
    return np.reshape(steps, (-1, 2)).T


@styled()
def study_charts(
    findings: Findings, x: str | None = None, per: str | None = None, statistic: str | None = None
) -> list[Chart]:
    """Runtime against the swept parameters, then the ECDF.

    Problems whose optimum is unknown get the same of their best fitness.

    Parameters
    ----------
    findings
        From `verify.studies.examine`.
    x
        The setting on the horizontal axis.
    per
        A formula that divides the vertical axis.
    statistic
        "mean" or "median". By default the mean, unless the budget hides it at most points.
    """
    return list(_charts(findings, x, per, statistic))


@chart.register
def _first(findings: Findings, x: Any = None, per: Any = None, statistic: Any = None) -> Chart:
    return next(_charts(findings, x, per, statistic))


def _charts(findings: Findings, x: Any, per: Any, statistic: Any) -> Iterator[Chart]:
    for is_timed in (True, False):
        if points := [point for point in findings.points if point.has_optimum == is_timed]:
            layout = Layout(points, x, per, literal)
            draw = heat_map_charts if len(layout.axes) > 1 else curve_charts
            for page in draw(Measure(layout, statistic), findings.title):
                yield replace(page, caption=" ".join([page.caption, *findings.remarks]))
            yield from ecdf_charts(layout, findings.title)


#: With more curves, each algorithm gets a row of its own, with a curve for each value of λ or χ.
MOST_CURVES = 6


@chart.register
def _first_chart(curves: ProgressCurves) -> Chart:
    return progress_charts(curves)[0]


@styled()
def progress_charts(curves: ProgressCurves) -> list[Chart]:
    """A row of two panels for each problem, with a curve for each algorithm."""
    layout, charts = Layout(curves.points, literal=literal), []
    along = [key for key in layout.axes if key in ALGORITHM_KEYS][:1]
    along = along if len(layout.names(())) > MOST_CURVES else []
    apart = {x: phrase(x.stated, along) or layout.name(x, ()) for x in curves.points}
    names = list(dict.fromkeys(apart.values()))
    for page in pages(layout, curves.title, along, named=bool(along), repeats=2):
        for (left, right), points in page.panels:
            times = Panel(left, page.keys, [x for p in points for x in p.fixed_target], "runtime")
            values = Panel(right, page.keys, [], "fitness")
            for point in points:
                index = names.index(apart[point])
                values.draw(point.fixed_budget, names, index, "mean")
                times.draw(point.fixed_target, names, index, "mean")
            times.finish("mean evaluations")
            is_drawn = all(x.value <= LARGEST for point in points for x in point.fixed_budget)
            values.finish("mean best fitness" + ("" if is_drawn else ", where below 1e250"))
            left.set_xlabel("target fitness")
            budgets = [mark.x for point in points for mark in point.fixed_budget]
            ends = 0.8 * min(budgets), 1.25 * max(budgets)
            right.set(xlim=ends, xscale="log", xlabel="budget in evaluations")
        charts.append(page.chart("study-progress", first=names))
    return charts


#: On a logarithmic scale, no line to compare with is drawn higher than this.
CEILING = 1e100
#: What a single algorithm is set beside, by the columns of the sweep's rows.
COMPARED = {
    "power-law_bound": "power-law theorem",
    "classic_bound": "classic theorem",
    "leading_term": "leading term (not a bound)",
    "one_plus_one": "(1+1) EA at χ=1, exact",
}


@chart.register
def sweep_chart(sweep: Sweep, per: str | None = None) -> Chart:
    """The mean runtime along the sweep's parameter.

    Parameters
    ----------
    sweep
        From `verify.sweep`.
    per
        A formula that divides the vertical axis, such as "n^2 ln n".
    """
    layout = Layout(sweep.points, sweep.parameter, per, literal)
    claim = f"${sweep.claim.latex}$" if isinstance(sweep.claim, Formula) else literal(sweep.claim)

    def line(panel: Panel, points: Any, column: str, label: str, **look: Any) -> None:
        marks = [Mark(x.case.x, x.row().get(column) or np.nan) for x in points]
        scales = (divisor(layout.per, point.case.numbers) for point in points)
        x, y = np.array(list(map(Mark.over, marks, scales)))[:, :2].T
        ceiling = panel.ceiling if panel.scale == "linear" else max(panel.ceiling, CEILING)
        if (beyond := y > (LARGEST if column == "claimed_bound" else ceiling)).any():
            label += f", off scale at {symbol(sweep.parameter)}={x[beyond][0]:g}"
        if not np.isnan(y).all():
            (panel.keys[label],) = panel.axes.plot(x, np.where(beyond, np.nan, y), lw=1, **look)

    def beside(panel: Panel) -> None:
        for points in sweep.curves.values():
            line(panel, points, "claimed_bound", f"claim: {claim}", color="grey", ls=(0, (4, 2)))
        for index, column in enumerate(COMPARED if len(sweep.curves) == 1 else (), 1):
            look = series(index, markers=column.endswith("bound"))
            line(panel, sweep.points, column, COMPARED[column], **look, markerfacecolor="none")

    (drawn,) = curve_charts(Measure(layout, "mean"), "", beside)
    runs = max(point.statistics.runs for point in sweep.points)
    caption = f"{sweep.name}, for {'; '.join(sweep.curves)}, with {runs} runs. {drawn.caption}"
    return replace(drawn, name=f"runtime-{sweep.points[0].problem.name}", caption=caption)
