"""A study's medians over two swept numbers."""

from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Patch, Rectangle

from reports.chart import COLOUR_MAP, Chart, styled
from reports.figures.study.layout import (
    PANELS_A_PAGE,
    Layout,
    pages,
    position,
    positions,
    split,
    symbol,
)
from verify.studies import Point

MOST_TICKS = 6
HEADROOM = 3  # of the colour scale, above the largest median
_CAPPED: dict[str, Any] = {"facecolor": "white", "edgecolor": "grey", "hatch": "////", "lw": 0}


@styled()
def heat_map_charts(layout: Layout) -> list[Chart]:
    """One map for each combination of the other settings, beside that of its bounds."""
    everything = layout.findings.points
    panels = split(everything, lambda point: layout.heading(point, layout.axes[:2], named=True))
    measures: dict[str, Callable[[Point], float]] = {
        layout.measure_label: lambda point: layout.median(point).value
    }
    if any(point.bound is not None for point in everything):
        measures["proved bound on the mean"] = layout.bound
    # One scale for both, so that a bound never looks lower than its runs. Loose bounds run off it.
    medians = [layout.median(point).value for point in everything]
    top = HEADROOM * max((x for x in medians if np.isfinite(x)), default=layout.ceiling)
    bounds = [layout.bound(point) for point in everything if point.bound is not None]
    norm = _norm([*medians, *(min(bound, top) for bound in bounds)], layout.timed)
    extend = "max" if any(bound > top for bound in bounds) else "neither"
    charts = []
    for page, part in enumerate(pages(list(panels.items()), PANELS_A_PAGE // 2 // len(measures))):
        headings = [heading for heading, _ in part for _ in measures]
        figure, grid = layout.sheet(headings, columns=2)
        for column, (name, measure) in enumerate(measures.items()):
            own = grid[column :: len(measures)]
            for axes, (_, points) in zip(own, part, strict=True):
                image = _draw(axes, layout, points, measure, norm)
            figure.colorbar(image, ax=own, label=name, aspect=15 * min(len(own), 3), extend=extend)
        shown = [point for _, points in part for point in points]
        keys = []
        if any(np.isinf(layout.median(point).value) for point in shown):
            keys.append(Patch(**_CAPPED, label="median above the budget"))
        if len(measures) > 1 and any(point.bound is None for point in shown):
            keys.append(
                Patch(facecolor="white", edgecolor="grey", label="no bound sought or found")
            )
        if keys:
            figure.legend(handles=keys, loc="outside lower center", ncols=2)
        caption = f"The {' and the '.join(measures)}. A blank cell has no value."
        data = [point.row() for point in shown]
        charts.append(layout.chart(f"study-{layout.measure}", page, figure, caption, data))
    return charts


def _norm(values: list[float], logarithmic: bool) -> Normalize:
    finite = [x for x in values if np.isfinite(x)] or [1]
    low, high = min(finite), max(finite)
    if not logarithmic:
        return Normalize(low, high)
    return LogNorm(max(low, 1), max(high, 2 * low, 2))


def _draw(
    axes: Axes,
    layout: Layout,
    points: list[Point],
    measure: Callable[[Point], float],
    norm: Normalize,
) -> Any:
    keys = layout.axes[:2]
    # An algorithm without one of the two settings gets a single row or column.
    ticks: list[list[Any]] = [positions(points, key) or [None] for key in keys]
    places = [{value: i for i, value in enumerate(values)} for values in ticks]
    cells = np.full((len(ticks[1]), len(ticks[0])), np.nan)
    for point in points:
        x, y = (place[position(point, key)] for place, key in zip(places, keys, strict=True))
        if (value := measure(point)) == np.inf:
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, **_CAPPED))
        elif not np.isnan(value):
            cells[y, x] = max(value, norm.vmin or 0)  # a runtime of 0 takes the lowest colour
    for axis, key, values in zip((axes.xaxis, axes.yaxis), keys, ticks, strict=True):
        at = range(0, len(values), -(-len(values) // MOST_TICKS))
        axis.set_ticks(at, ["any" if values[i] is None else f"{values[i]:g}" for i in at])
        axis.set_label_text(symbol(key))
    colours = matplotlib.colormaps[COLOUR_MAP]
    return axes.imshow(cells, colours, norm, origin="lower", aspect="auto", interpolation="none")
