"""Runtimes or best fitness against the swept numbers: as curves, or over two as heat maps."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Patch, Rectangle

from reports.chart import COLOUR_MAP, COLOURS, Chart, styled
from reports.figures.marks import CUT_SHORT, LARGEST, MINUS_INFINITY, Panel, divisor, set_x_axis
from reports.figures.study.pages import pages
from sim.studies.settings import symbol
from theory.model.spec import choose
from verify.capped import Mark
from verify.studies import Point
from verify.studies.layout import Layout, split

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


@styled()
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


@styled()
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
