"""From a result to a figure, and from a figure to a file."""

import io
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text

from reports import figures
from reports.chart import Chart, Sheet, at_width, inches, literal, resize, styled
from reports.chart.fitting import fit, grow, legend_below, panels
from reports.chart.fonts import find_fonts, say_missing, without_glyph_warnings
from reports.chart.pgf import to_pgf
from reports.files import NAMED_FIGURE, FileKind, FileName, expanded, figure_format, replacing

#: With no date, the same figure gives the same bytes.
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

for _module in pkgutil.walk_packages(figures.__path__, f"{figures.__name__}."):
    import_module(_module.name)  # each registers what it can draw


def draw(
    result: Any, title: str | None = None, *, width: str | float | None = None, **options: Any
) -> Figure:
    """The matplotlib figure of a result, to adjust before `save`. It shows in a notebook.

    Parameters
    ----------
    result
        What a function of `theory`, `sim` or `verify` returned, or a figure that is already drawn.
    title
        Plain text, shown as it is. It replaces the figure's own title; "" leaves that out.
    width
        "column", "page" or a number of inches. The type keeps its size at any width.
    **options
        Passed to the result's own kind of figure.
    """
    is_drawn = isinstance(result, Chart | Figure)
    if is_drawn and options:
        raise ValueError(f"a figure that is already drawn takes no {', '.join(options)}")
    with at_width(width):
        chart = result if is_drawn else figures.chart_of(result, options)
    figure = chart.figure if isinstance(chart, Chart) else chart
    with styled():
        if is_drawn and width is not None and inches(width) != figure.get_figwidth():
            _change_width(figure, inches(width))
        if title is not None:
            if len(panels(figure)) == 1:
                figure.axes[0].set_title("")
            figure.suptitle(literal(title), fontsize="medium", visible=bool(title))
        if unknown := find_fonts(figure.findobj(Text)):
            say_missing(unknown)
        if isinstance(figure, Sheet):
            fit(figure)
    return figure


def _change_width(figure: Any, width: float) -> None:
    """A legend that `legend_below` drew is drawn anew, in the columns that now fit."""
    legend = figure.legends[0] if getattr(figure, "handles", ()) and figure.legends else None
    if legend:
        with without_glyph_warnings():
            grow(figure, -legend.get_window_extent().height)
        legend.remove()
    resize(figure, width)
    if legend:
        legend_below(figure, figure.handles, figure.labels)


def save(
    result: Any,
    path: FileName,
    title: str | None = None,
    *,
    width: str | float | None = None,
    **options: Any,
) -> Path:
    """`draw` a result and write it as PDF, PNG, SVG or PGF, by the suffix of ``path``.

    The same figure gives the same bytes. A failure leaves an older file whole.

    Parameters
    ----------
    result, title, width, **options
        As for `draw`.
    path
        The file to write, which is replaced if it exists. Its folder is made if need be.
    """
    figure_format(path)
    return write_figure(draw(result, title, width=width, **options), path, NAMED_FIGURE)


def write_figure(figure: Figure, path: FileName, kind: FileKind) -> Path:
    """Write a figure under the rule of `reports.files`, and return its path."""
    content = figure_bytes(figure, figure_format(path, kind))
    with replacing(path, kind) as draft:
        draft.write_bytes(content)
    return expanded(path)


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    """The content of a figure's file in the format "pdf", "png", "svg" or "pgf"."""
    content = io.BytesIO()
    with styled(), without_glyph_warnings():
        if suffix == "pgf":
            return to_pgf(figure).encode()
        figure.savefig(content, format=suffix, metadata={"Creator": "evobound"} | _UNDATED[suffix])
    return content.getvalue()
