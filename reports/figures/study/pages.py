"""Panels on sheets, under a title and the settings that they share."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from reports.chart import PAGE, Chart, Sheet, canvas, is_narrow, legend_below, literal
from verify.studies.layout import Layout, split

PANELS_A_PAGE, NARROW_PANELS_A_PAGE = 12, 4
MAX_PANELS = 240


class Page(NamedTuple):
    """A sheet, with the axes and the points under each heading, and its legend's ``keys``."""

    figure: Sheet
    panels: list[tuple[Any, list[Any]]]
    points: list[Any]
    keys: dict[str, Any]
    suffix: str

    def chart(self, name: str, caption: str, data: list[Any], first: Sequence[str] = ()) -> Chart:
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
