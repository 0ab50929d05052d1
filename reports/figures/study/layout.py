"""Which of a study's settings become axes, which curves, and which panels."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reports.chart import PAGE, Chart, canvas, literal
from sim.studies.settings import SYMBOLS, as_numbers, phrase, swept
from verify.statistics import Estimate
from verify.studies import Findings, Point

PANELS_A_PAGE = 12
MAX_PANELS = 240
HEADROOM = 100
CURVE_KEYS = ("algorithm", "selection")
_NEVER_AXES = (*CURVE_KEYS, "problem", "values", "seed", "budget")

#: A heading, and the points under it.
Panel: TypeAlias = tuple[str, list[Point]]


@dataclass(frozen=True)
class Layout:
    """Findings whose points are all measured by runtime, or all by best fitness."""

    findings: Findings

    @property
    def timed(self) -> bool:
        return self.findings.points[0].has_optimum

    @property
    def measure(self) -> str:
        return "runtime" if self.timed else "fitness"

    @property
    def measure_label(self) -> str:
        return "median runtime" if self.timed else "median best fitness"

    def median(self, point: Point) -> Estimate:
        found = point.statistics
        return found.median_runtime if self.timed else found.median_best_fitness

    @cached_property
    def ceiling(self) -> float:
        """Where the scale ends, so that an astronomical bound does not flatten the runtimes."""
        points = self.findings.points
        return HEADROOM * max(min(self.median(x).value + 1, x.settings["budget"]) for x in points)

    def bound(self, point: Point) -> float:
        """A point's bound, the ceiling if it lies off the scale, or NaN if there is none."""
        return math.nan if point.bound is None else min(float(point.bound), self.ceiling)

    @cached_property
    def keys(self) -> list[str]:
        return swept([point.settings for point in self.findings.points])

    @cached_property
    def axes(self) -> list[str]:
        """The swept numbers, the one with most values first."""
        numeric = [key for key in self.keys if key not in _NEVER_AXES]
        return sorted(numeric, key=lambda key: -len(positions(self.findings.points, key)))

    @cached_property
    def _keys_by_label(self) -> dict[str, list[str]]:
        groups = split(self.findings.points, lambda point: point.label)
        within = {label: swept([x.settings for x in group]) for label, group in groups.items()}
        return within | {"": self.keys}

    def name(self, point: Point) -> str:
        """A point's label and algorithm, as far as they tell it from others."""
        varies = any(key in CURVE_KEYS for key in self._keys_by_label[point.label])
        key = "selection" if "selection" in point.settings else "algorithm"
        return _joined(point.label, point.settings[key] if varies else "")

    def heading(self, point: Point, axes: Sequence[str], named: bool) -> str:
        """What tells a point's panel from the others."""
        rest = [key for key in self.keys if key not in (*axes, *CURVE_KEYS)]
        return _joined(self.name(point) if named else "", phrase(point.settings, rest))

    def sheet(
        self, headings: Sequence[str], columns: int, **options: Any
    ) -> tuple[Figure, list[Axes]]:
        """A figure under the study's title, with a panel for each heading."""
        columns = min(columns, len(headings))
        rows = math.ceil(len(headings) / columns)
        height = 1 + rows * (2.4 if rows == 1 else 1.8)
        width = PAGE if columns > 1 else 0.7 * PAGE
        figure, grid = canvas(rows, columns, width, height, squeeze=False, **options)
        lines = [self.findings.title, self.findings.common]
        figure.suptitle(_fitted(lines, width), fontsize="medium")
        for axes, heading in zip(grid.flat, headings, strict=False):
            axes.set_title(_fitted([heading], 0.9 * width / columns))
        for axes in grid.flat[len(headings) :]:
            axes.remove()
        return figure, list(grid.flat[: len(headings)])

    def chart(self, name: str, page: int, figure: Figure, caption: str, data: list[Any]) -> Chart:
        """A page of a figure as a chart, with the findings' remarks after its caption."""
        suffix = f"-{page + 1}" if page else ""
        return Chart(name + suffix, figure, " ".join([caption, *self.findings.remarks]), data)


def split(points: Iterable[Point], key: Callable[[Point], str]) -> dict[str, list[Point]]:
    """The points in groups, in order of first appearance."""
    groups: dict[str, list[Point]] = {}
    for point in points:
        groups.setdefault(key(point), []).append(point)
    return groups


def pages(panels: Sequence[Panel], size: int = PANELS_A_PAGE) -> list[Sequence[Panel]]:
    """The panels, page by page."""
    if len(panels) > MAX_PANELS:
        raise ValueError(
            f"a figure may have at most {MAX_PANELS} panels, not {len(panels)}: export the runs "
            "as CSV, and draw the part that you need"
        )
    return [panels[first : first + size] for first in range(0, len(panels), size)]


def position(point: Point, key: str) -> float | None:
    """A point's value of a numeric setting, if it has that setting."""
    return as_numbers(point.settings).get(key)


def positions(points: Iterable[Point], key: str) -> list[float]:
    """The values that a numeric setting takes, in order."""
    return sorted({x for point in points if (x := position(point, key)) is not None})


def symbol(key: str) -> str:
    return SYMBOLS.get(key, key)


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _fitted(lines: Iterable[str], inches: float) -> str:
    return literal("\n".join(textwrap.fill(line, int(13 * inches)) for line in lines if line))
