"""The share of a study's runs that have succeeded, against the evaluations spent."""

import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.lines import Line2D

from reports.chart import COLOUR_MAP, COLOURS, Chart, series, styled
from reports.figures.study.pages import pages
from sim.studies.settings import as_numbers, symbol
from verify.studies import Point
from verify.studies.layout import Layout

MOST_LABELS = 12


@styled()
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
