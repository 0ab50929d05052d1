"""New figures, in the one style that all share, and at the width that the user asked for."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from reports.chart.fitting import legend_below as legend_below
from reports.chart.fitting import panels, ruler
from reports.chart.fonts import without_glyph_warnings
from theory.model.spec import choose
from theory.support.arguments import rational

#: Okabe and Ito's colours, ordered so that neighbours also differ in lightness.
COLOURS = ("#000000", "#E69F00", "#0072B2", "#D55E00", "#56B4E9", "#009E73", "#CC79A7")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)))
#: Even in lightness, so it survives grey print.
COLOUR_MAP = "cividis"

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "axes.formatter.limits": (-4, 6),
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays text, to search and to edit
    "svg.hashsalt": "evobound",  # the same figure gives the same bytes
    "savefig.dpi": 200,
}


@contextmanager
def styled() -> Iterator[None]:
    """The shared style, as a ``with`` block or as the decorator ``@styled()``."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


def series(index: int, markers: bool = False) -> dict[str, Any]:
    """The look of the index-th curve: never by colour alone."""
    index %= len(COLOURS)
    look = {"color": COLOURS[index], "linestyle": DASHES[index]}
    return look | ({"marker": MARKERS[index]} if markers else {})


def literal(text: Any) -> str:
    """A user's text as a label that matplotlib shows as it is."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", " ", str(text)).replace("$", r"\$")


COLUMN, PAGE = 3.33, 6.8  # in inches
WIDTHS = {"column": COLUMN, "page": PAGE}
LEAST_INCHES, MOST_INCHES = 2.5, 40
#: Panels do not stand side by side in a narrower figure.
NARROW = 4.5
#: The most height in a narrow figure, of the first panel and of each further one.
_FIRST_PANEL, _FURTHER_PANEL = 2.5, 1.9
_SCREEN_DPI = 110

_asked: ContextVar[float | None] = ContextVar("width", default=None)


class Sheet(Figure):
    """A figure that shows in a notebook without pyplot, and remembers its legend's entries."""

    handles: Sequence[Any] = ()
    labels: Sequence[str] = ()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png = io.BytesIO()
        with styled(), without_glyph_warnings():
            self.savefig(png, format="png")
        return png.getvalue(), {"width": round(_SCREEN_DPI * self.get_figwidth())}


class _Measured(FigureCanvasBase):
    def get_renderer(self) -> Any:
        return ruler(self.figure.dpi)


def inches(width: str | float) -> float:
    """The width that "column", "page" or a number of inches means."""
    if isinstance(width, str) and width.strip()[:1].isalpha():
        return WIDTHS[choose("width", width, WIDTHS)]
    return float(rational("width in inches", width, least=LEAST_INCHES, most=MOST_INCHES))


@contextmanager
def at_width(width: str | float | None) -> Iterator[None]:
    """Within this block `canvas` gives figures of this width. None leaves each its own."""
    token = _asked.set(None if width is None else inches(width))
    try:
        yield
    finally:
        _asked.reset(token)


def is_narrow() -> bool:
    """Whether the user asked for a figure that is about one column wide."""
    return (_asked.get() or PAGE) < NARROW


def canvas(
    rows: int = 1, columns: int = 1, width: float = PAGE, height: float = 2.8, **options: Any
) -> tuple[Sheet, Any]:
    """A new figure and its axes, as from ``pyplot.subplots`` but with no global state.

    A width that the user asked for overrides ``width``, as in `resize`.
    """
    _Measured(figure := Sheet(figsize=(width, height), layout="constrained"))
    axes = figure.subplots(rows, columns, **options)
    if asked := _asked.get():
        resize(figure, asked)
    return figure, axes


def resize(figure: Figure, width: float) -> None:
    """Give the figure this width. If that is narrow, its panels go one under another."""
    figure.set_figwidth(width)
    places = [place for axes in panels(figure) if (place := axes.get_subplotspec())]
    if width >= NARROW or not places:
        return
    rows, columns = places[0].get_geometry()[:2]
    if columns == 1:
        figure.set_figheight(min(figure.get_figheight(), _stack_height(rows)))
    else:
        _stack(figure)


def _stack(figure: Figure) -> None:
    stacked = [axes for axes in panels(figure) if axes.get_subplotspec()]
    places = list(dict.fromkeys(axes.get_subplotspec() for axes in stacked))  # twins share one
    grid = figure.add_gridspec(len(places))
    for axes in stacked:
        axes.set_subplotspec(grid[places.index(axes.get_subplotspec())])
        if axes.get_shared_y_axes().joined(axes, stacked[0]):
            axes.tick_params(labelleft=True)
            axes.set_ylabel(axes.get_ylabel() or stacked[0].get_ylabel())
    figure.set_figheight(_stack_height(len(places)))


def _stack_height(count: int) -> float:
    return _FIRST_PANEL + (count - 1) * _FURTHER_PANEL


@dataclass(frozen=True)
class Chart:
    """A figure and its name. A report also shows its caption, and writes its `rows` to a file."""

    name: str
    figure: Sheet
    caption: str = ""
    data: Sequence[Mapping[str, Any]] = ()

    @property
    def rows(self) -> Sequence[Mapping[str, Any]]:
        """The ``data``, or without any, the points of each curve that has a label."""
        return self.data or [
            {"panel": axes.get_title() or axes.get_ylabel(), "curve": label, "x": x, "y": y}
            for axes in self.figure.axes
            for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
            for x, y in line.get_xydata()  # type: ignore[attr-defined]
        ]

    def _repr_png_(self) -> Any:
        return self.figure._repr_png_()
