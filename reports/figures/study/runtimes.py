"""Runtimes or best fitness against the swept numbers: as curves, or over two as heat maps."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Patch, Rectangle

from reports.chart import COLOUR_MAP, Chart, styled
from reports.figures.marks import CUT_SHORT, LARGEST, MINUS_INFINITY, Panel, divisor, set_x_axis
from reports.figures.study.pages import pages
from sim.studies.settings import symbol
from theory.model.spec import choose
from theory.support.numeric import real
from verify.capped import Mark
from verify.studies import Point
from verify.studies.layout import Layout, split

#: A point with a larger share of its runs at the budget says little of the mean.
FEW_CAPPED = 0.05
MOST_TICKS = 6
HEADROOM = 3  # of the colour scale, above the largest runtime
_HATCHED: dict[str, Any] = {"fill": False, "edgecolor": "grey", "hatch": "////", "lw": 0}


@dataclass
class Measure:
    """What a figure shows of a layout's points: the "mean" or the "median", and of what."""

    layout: Layout[Any]
    statistic: str
    is_timed: bool

    @classmethod
    def of(cls, layout: Layout[Any], statistic: str | None) -> "Measure":
        """By default the mean, unless the budget hides it at most points."""
        found = [point.statistics for point in layout.points]
        hidden = sum(x.successes < (1 - FEW_CAPPED) * x.runs for x in found)
        statistic = statistic or ("median" if 2 * hidden > len(found) else "mean")
        statistic, is_timed = (
            choose("statistic", statistic, ("mean", "median")),
            layout.points[0].has_optimum,
        )
        return cls(layout, statistic if is_timed else "median", is_timed)

    @property
    def name(self) -> str:
        return "study-runtime" if self.is_timed else "study-fitness"

    @property
    def label(self) -> str:
        label, per = (
            f"{self.statistic} {'runtime' if self.is_timed else 'best fitness'}",
            self.layout.per,
        )
        if per is None:
            return label
        return f"{label} / ${per.latex}$" if per.is_one_factor else f"{label} / $({per.latex})$"

    def mark(self, point: Point, x: float = math.nan) -> Mark:
        """A point's mark at ``x``, in floats, and divided if the user asked for that."""
        swept = dict.fromkeys(self.layout.axes[:1], x)
        scale, mark = (
            divisor(self.layout.per, swept | self.layout.numbers[point]),
            point.mark(x, self.statistic),
        )
        return Mark._make(
            [x, *(y if y != y else float(real(y) / scale) for y in mark[1:-1]), mark.is_estimated]
        )

    def marks(self, points: Sequence[Point], index: int) -> list[Mark]:
        """A curve's marks. A point that lacks the swept number holds at all its values."""
        if not self.layout.axes:
            return [self.mark(point, index) for point in points]
        key, positions = self.layout.axes[0], self.layout.positions
        return [self.mark(p, x) for p in points for x in positions(key, [p]) or positions(key)]


@styled()
def curve_charts(
    measure: Measure, title: str, beside: Callable[[Panel], None] | None = None
) -> list[Chart]:
    """One curve for each algorithm, and one panel for each problem. ``beside`` draws more in it."""
    layout, axes, charts = measure.layout, measure.layout.axes, []
    names = list(split(layout.points, lambda point: layout.name(point, axes)))
    kind = "fitness" if not measure.is_timed else "runtime" if layout.per is None else "divided"
    for page in pages(layout, title, axes):
        lines, keys = {}, {}
        for (frame,), points in page.panels:
            curves = split(points, lambda point: names.index(layout.name(point, axes)))
            marks = {i: measure.marks(curve, i) for i, curve in curves.items()}
            panel = Panel(frame, [x for i in marks for x in marks[i]], kind, measure.statistic)
            for i, curve in curves.items():
                changes = {"marker": ""} if len(marks[i]) > len(curve) else {}
                lines[i] = panel.draw(
                    marks[i], i, len(names), **changes if axes else {"linestyle": ""}
                )
            if beside:
                beside(panel)
            panel.finish(measure.label)
            keys |= panel.keys
            if axes:
                set_x_axis(frame, axes[0], layout.positions(axes[0]))
            else:
                frame.set(xticks=[], xlim=(-0.5, len(names) - 0.5))
        alone = f"{measure.statistic} of the runs, 95% interval"
        keys = {
            names[i]
            if len(names) > 1 or (layout.points[0].line is None and names[i])
            else alone: lines[i]
            for i in sorted(lines)
        } | keys
        caption = f"The {measure.label}, with 95% intervals where there are enough runs."
        if any(point.bound or point.lower_bound for point in page.points):
            caption += f" Bands and bold lines are certified bounds on the {measure.statistic}."
        charts.append(page.chart(measure.name, keys, caption, [x.row() for x in page.points]))
    return charts


@styled()
def heat_map_charts(measure: Measure, title: str) -> list[Chart]:
    """One map for each combination of the other settings, beside that of its upper bounds."""
    layout, charts = measure.layout, []
    marks = {point: measure.mark(point) for point in layout.points}
    values = {point: np.fmin(mark.value, mark.at_least) for point, mark in marks.items()}
    bounds = {point: min(x.upper, LARGEST) for point, x in marks.items() if not math.isnan(x.upper)}
    hatched = {point for point, mark in marks.items() if not math.isfinite(mark.value)}
    maps = {measure.label: values} | (
        {f"upper bound on the {measure.statistic}": bounds} if bounds else {}
    )
    # One scale for both, so that a bound never looks lower than its runs. Loose bounds run off it.
    finite = [x for x in values.values() if math.isfinite(x)] or [1]
    low, high = (
        min(finite),
        max([*finite, *(min(x, HEADROOM * max(finite)) for x in bounds.values())]),
    )
    norm = LogNorm(max(low, 1), max(high, 2 * low, 2)) if measure.is_timed else Normalize(low, high)
    extend = "max" if any(x > high for x in bounds.values()) else "neither"
    for page in pages(layout, title, layout.axes[:2], named=True, repeats=len(maps)):
        for column, (name, shown) in enumerate(maps.items()):
            own = [frames[column] for frames, _ in page.panels]
            for frame, (_, points) in zip(own, page.panels, strict=True):
                image = _draw_map(frame, layout, points, shown, set() if column else hatched, norm)
            page.figure.colorbar(
                image, ax=own, label=name, aspect=15 * min(len(own), 3), extend=extend
            )
        keys = {}
        if hatched.intersection(page.points):
            keys[CUT_SHORT[measure.statistic] if measure.is_timed else MINUS_INFINITY] = Patch(
                **_HATCHED
            )
        if bounds and set(page.points) - bounds.keys():
            keys["no bound sought or found"] = Patch(facecolor="white", edgecolor="grey")
        caption = f"The {' and the '.join(maps)}. A blank cell has no value."
        charts.append(page.chart(measure.name, keys, caption, [x.row() for x in page.points]))
    return charts


def _draw_map(
    frame: Axes,
    layout: Layout[Any],
    points: list[Point],
    values: dict[Any, Any],
    hatched: set[Any],
    norm: Normalize,
) -> Any:
    keys = layout.axes[:2]
    # An algorithm without one of the two settings gets a single row or column.
    ticks: list[list[Any]] = [layout.positions(key, points) or [None] for key in keys]
    cells = np.full((len(ticks[1]), len(ticks[0])), np.nan)
    for point in points:
        x, y = (at.index(layout.position(point, key)) for at, key in zip(ticks, keys, strict=True))
        if point in hatched:
            frame.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, **_HATCHED))
        if math.isfinite(values.get(point, math.nan)):
            cells[y, x] = max(values[point], norm.vmin)  # a runtime of 0 takes the lowest colour
    for axis, key, at in zip((frame.xaxis, frame.yaxis), keys, ticks, strict=True):
        places = range(0, len(at), math.ceil(len(at) / MOST_TICKS))
        axis.set_ticks(places, ["any" if at[i] is None else f"{at[i]:g}" for i in places])
        axis.set_label_text(symbol(key))
    return frame.imshow(
        cells, COLOUR_MAP, norm, origin="lower", aspect="auto", interpolation="none"
    )
