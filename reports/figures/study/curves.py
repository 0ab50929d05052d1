"""A study's medians against its one swept number, or side by side if there is none."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from reports.chart import Chart, literal, series, styled
from reports.figures.study.layout import Layout, pages, position, positions, split, symbol
from verify.studies import Point

_BOUND: dict[str, Any] = {"linewidth": 0.7, "marker": "_", "markersize": 9}
_BEYOND: dict[str, Any] = {"linestyle": "", "marker": r"$\uparrow$", "markersize": 7, "mew": 0.3}
_CAPPED: dict[str, Any] = {"linestyle": "", "marker": "^", "markersize": 7, "fillstyle": "none"}


@styled()
def curve_charts(layout: Layout) -> list[Chart]:
    """One curve for each algorithm, and one panel for each combination of the other settings."""
    everything = layout.findings.points
    panels = split(everything, lambda point: layout.heading(point, layout.axes, named=False))
    names = list(split(everything, layout.name))
    charts = []
    for page, part in enumerate(pages(list(panels.items()))):
        figure, grid = layout.sheet([heading for heading, _ in part], columns=2)
        for axes, (_, points) in zip(grid, part, strict=True):
            for name, curve in split(points, layout.name).items():
                _draw(axes, layout, curve, names.index(name))
            _label(axes, layout, points, names)
        shown = [point for _, points in part for point in points]
        if entries := _legend(layout, shown, names if layout.axes else []):
            labels, handles = zip(*entries, strict=True)
            figure.legend(handles, labels, loc="outside lower center", ncols=2)
        caption = f"The {layout.measure_label}, with 95% intervals where there are enough runs."
        data = [point.row() for point in shown]
        charts.append(layout.chart(f"study-{layout.measure}", page, figure, caption, data))
    return charts


def _draw(axes: Axes, layout: Layout, curve: list[Point], index: int) -> None:
    look = series(index, markers=True)
    placed: list[tuple[Any, Point]]
    if not layout.axes:
        placed = [(index, point) for point in curve]
    elif position(curve[0], key := layout.axes[0]) is None:  # it does not depend on this setting
        ends = positions(layout.findings.points, key)
        placed, look = [(ends[0], curve[0]), (ends[-1], curve[0])], look | {"marker": ""}
    else:
        placed = sorted(((position(point, key), point) for point in curve), key=lambda x: x[0] or 0)
    x, points = np.array([at for at, _ in placed]), [point for _, point in placed]
    value, low, high = np.array([(m.value, m.low, m.high) for m in map(layout.median, points)]).T
    budgets = np.array([point.settings["budget"] for point in points], float)
    capped, colour = np.isinf(value), look["color"]

    axes.plot(x, np.where(capped, np.nan, value), **look)
    known = ~capped & np.isfinite(low)
    axes.vlines(
        x[known], low[known], np.where(np.isinf(high), budgets, high)[known], colour, lw=0.8
    )
    axes.plot(x[capped], budgets[capped], color=colour, **_CAPPED)
    bounds = np.array([layout.bound(point) for point in points])
    beyond = bounds == layout.ceiling
    sought = np.array([point.verdict is not None for point in points])
    axes.plot(x[sought], np.where(beyond, np.nan, bounds)[sought], color=colour, **_BOUND)
    axes.plot(x[beyond], bounds[beyond], color=colour, **_BEYOND)


def _label(axes: Axes, layout: Layout, points: list[Point], names: list[str]) -> None:
    axes.set_ylabel(layout.measure_label)
    if layout.timed and all(layout.median(point).value > 0 for point in points):
        axes.set_yscale("log")
    elif layout.timed:  # an optimum in the first population costs no runtime
        axes.set_yscale("symlog", linthresh=1)
    if not layout.axes:
        slant: dict[str, Any] = {"rotation": 25, "ha": "right"} if len(names) > 2 else {}
        axes.set_xticks(range(len(names)), map(literal, names), **slant)
        axes.set_xlim(-0.5, len(names) - 0.5)
        return
    values = positions(layout.findings.points, layout.axes[0])
    axes.set_xlabel(symbol(layout.axes[0]))
    if values[-1] > 30 * values[0] and values[len(values) // 2] < values[-1] / 3:
        axes.set_xscale("log")
    elif all(isinstance(value, int) for value in values):
        axes.locator_params("x", integer=True)


def _legend(layout: Layout, points: list[Point], names: list[str]) -> list[tuple[str, Line2D]]:
    looks = [(literal(name), series(i, markers=True)) for i, name in enumerate(names) if name]
    if any(layout.bound(point) < layout.ceiling for point in points):
        looks.append(("proved bound on the mean", _BOUND | {"color": "grey"}))
    if any(layout.bound(point) == layout.ceiling for point in points):
        looks.append(("bound above the scale", _BEYOND | {"color": "grey"}))
    if any(np.isinf(layout.median(point).value) for point in points):
        looks.append(("median above the budget", _CAPPED | {"color": "grey"}))
    return [(label, Line2D([], [], **look)) for label, look in looks]
