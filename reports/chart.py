"""A figure with its data, and the one style that all figures share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.figure import Figure

#: Okabe and Ito's colours, ordered so that neighbours also differ in lightness.
COLOURS = ("#000000", "#E69F00", "#0072B2", "#D55E00", "#56B4E9", "#009E73", "#CC79A7")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)))
#: Even in lightness, so it survives grey print.
COLOUR_MAP = "cividis"
COLUMN, PAGE = 3.4, 6.8  # widths in inches

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "axes.formatter.limits": (-4, 6),
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 200,
}


@dataclass(frozen=True)
class Chart:
    """A figure, the name of its files, its caption, and the rows of data that it shows."""

    name: str
    figure: Figure
    caption: str
    data: Sequence[Mapping[str, Any]]


@contextmanager
def styled() -> Iterator[None]:
    """The shared style, as a ``with`` block or as the decorator ``@styled()``."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


def canvas(
    rows: int = 1, columns: int = 1, width: float = PAGE, height: float = 2.8, **options: Any
) -> tuple[Figure, Any]:
    """A new figure and its axes, as from ``pyplot.subplots`` but with no global state."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def series(index: int, markers: bool = False) -> dict[str, Any]:
    """The look of the index-th curve: never by colour alone."""
    index %= len(COLOURS)
    look = {"color": COLOURS[index], "linestyle": DASHES[index]}
    return look | ({"marker": MARKERS[index]} if markers else {})


def literal(text: Any) -> str:
    """A user's text as a label that matplotlib shows as it is."""
    return str(text).replace("$", r"\$")
