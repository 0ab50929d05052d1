"""Panels on sheets, under a title and the settings that they share."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from reports.chart import PAGE, Chart, Sheet, canvas, is_narrow, legend_below, literal
from verify.studies.layout import Layout, split

PANELS_A_PAGE, NARROW_PANELS_A_PAGE = 12, 4
MAX_PANELS = 240


class Page(NamedTuple):
    """A sheet, with the axes and the points under each of its headings."""

    figure: Sheet
    panels: list[tuple[list[Any], list[Any]]]
    number: int

    @property
    def points(self) -> list[Any]:
        return [point for _, points in self.panels for point in points]

    def chart(self, name: str, keys: Mapping[str, Any], caption: str, data: list[Any]) -> Chart:
        """The finished page, with a legend of the ``keys``."""
        if keys:
            legend_below(self.figure, list(keys.values()), list(keys))
        return Chart(
            f"{name}-{self.number}" if self.number > 1 else name, self.figure, caption, data
        )


def pages(
    layout: Layout[Any],
    title: str,
    axes: Sequence[str],
    named: bool = False,
    columns: int = 2,
    repeats: int = 1,
    **options: Any,
) -> Iterator[Page]:
    """The pages of a figure along some ``axes``. Each heading stands over ``repeats`` panels."""
    groups = list(split(layout.points, lambda point: layout.heading(point, axes, named)).items())
    if len(groups) > MAX_PANELS:
        raise ValueError(
            f"a figure may have at most {MAX_PANELS} panels, not {len(groups)}: draw a part of the "
            "study with --only, or export its runs as CSV"
        )
    size = (NARROW_PANELS_A_PAGE if is_narrow() else PANELS_A_PAGE) // repeats
    for number, first in enumerate(range(0, len(groups), size), 1):
        part = groups[first : first + size]
        count = repeats * len(part)
        across = 1 if is_narrow() else min(columns, count)
        rows = math.ceil(count / across)
        width, height = PAGE if across > 1 else 0.7 * PAGE, 0.6 + rows * (2.4 if rows == 1 else 1.8)
        figure, grid = canvas(rows, across, width, height, squeeze=False, **options)
        figure.suptitle(
            "\n".join(filter(None, [literal(title), layout.subtitle(axes)])), fontsize="medium"
        )
        for i, panel in enumerate(grid.flat):
            panel.set_title(part[i // repeats][0]) if i < count else panel.remove()
        panels = [
            (list(grid.flat[i * repeats : (i + 1) * repeats]), x) for i, (_, x) in enumerate(part)
        ]
        yield Page(figure, panels, number)
