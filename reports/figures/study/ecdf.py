"""The share of a study's runs that have succeeded, against the evaluations spent."""

import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.lines import Line2D

from reports.chart import COLOUR_MAP, COLOURS, Chart, series, styled
from reports.figures.study.pages import pages
from sim.studies.settings import as_numbers, symbol
from theory.support.display import digits
from verify.studies import Point
from verify.studies.layout import Layout, split

MOST_LABELS = 12


@styled()
def ecdf_charts(layout: Layout[Point], title: str) -> list[Chart]:
    """One curve for each value of the first swept number, or else for each algorithm."""
    along, is_timed, charts = layout.axes[:1], layout.points[0].has_optimum, []

    def curve(point: Point) -> Any:
        return layout.position(point, along[0]) if along else layout.name(point, along)

    curves = layout.positions(along[0]) if along else list(split(layout.points, curve))
    looks = {key: series(i) for i, key in enumerate(curves)}
    if along and len(curves) > len(COLOURS):
        shades = matplotlib.colormaps[COLOUR_MAP](np.linspace(0, 0.95, len(curves)))
        looks = {key: {"color": x, "lw": 0.9} for key, x in zip(curves, shades, strict=True)}
    listed = curves[:: math.ceil(len(curves) / MOST_LABELS) if along else 1]
    keys = {
        f"{symbol(along[0])}={x:g}" if along else str(x): Line2D([], [], **looks[x])
        for x in listed
        if x != ""
    }
    measured, name, caption = "best fitness", "study-fitness-ecdf", "the best fitness."
    if is_timed:
        measured, name = "evaluations", "study-ecdf"
        caption = "the evaluations to the optimum. Unsolved runs keep a curve below 1."
    for page in pages(layout, title, along, bool(along), columns=3, sharex=True, sharey=True):
        for (frame,), points in page.panels:
            for point in points:
                frame.step(
                    *_steps(point), where="post", **looks.get(curve(point), {"color": "grey"})
                )
            lost = any(np.isneginf(point.ecdf[:, 0]).any() for point in points)
            frame.set_xlabel(measured + (" (a curve starts at its share of −∞)" if lost else ""))
        _label([frame for (frame,), _ in page.panels], is_timed)
        data = [
            as_numbers(point.settings) | {"label": point.label, measured: x, "share": share}
            for point in page.points
            for x, share in point.ecdf.tolist()
        ]
        charts.append(page.chart(name, keys, f"The empirical distribution of {caption}", data))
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


def _label(grid: list[Any], is_timed: bool) -> None:
    low, high = min(x.dataLim.x0 for x in grid), max(x.dataLim.x1 for x in grid)
    for axes in grid:
        axes.set_ylim(-0.02, 1.02)
        axes.tick_params(labelbottom=True)
        if is_timed and high > 30 * low:
            axes.set_xscale("log")
        else:
            axes.locator_params("x", nbins=4 if len(grid) > 1 else 6)
            axes.xaxis.set_major_formatter(lambda x, _: digits(x, 4))
        if axes.get_subplotspec().is_first_col():
            axes.set_ylabel("share of runs solved" if is_timed else "share of runs")
