"""Titles, legends and ticks that fit their figure, however narrow it is."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator

from reports.chart.fonts import find_fonts, without_glyph_warnings

MOST_COLUMNS = 6
_GAP = 0.05  # inches between two labels, and between a label and the edge
#: Where a line may break: after a word or a formula, and between East Asian characters.
_WORD = re.compile(r"(?:\\\$|\$.*?\$|[^\s\u2e80-\u9fff]){1,40}\s*|\S\s*")
#: It measures all figures, since matplotlib remembers the size of a text for each renderer.
ruler = cache(lambda dpi: RendererAgg(1, 1, dpi))


def panels(figure: Figure) -> list[Axes]:
    """A figure's axes without its colour bars."""
    return [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]


def legend_below(
    figure: Any, handles: Sequence[Any] | None = None, labels: Sequence[str] | None = None
) -> None:
    """A legend under the panels, in as many columns as fit. The figure grows by its height.

    By default it lists everything that was drawn with a label, each label once.
    """
    if handles is None:
        legends = [zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes]
        labelled = {label: handle for legend in legends for handle, label in legend}
        handles, labels = list(labelled.values()), list(labelled)
    figure.handles, figure.labels = handles, labels or [x.get_label() for x in handles]
    with without_glyph_warnings():
        for columns in range(min(len(handles), MOST_COLUMNS), 0, -1):
            blank = [""] * len(handles)  # matplotlib 3.9 drops labels that start with "_"
            legend = figure.legend(handles, blank, loc="outside lower center", ncols=columns)
            for text, label in zip(legend.get_texts(), figure.labels, strict=True):
                text.set_text(label)
            find_fonts(legend.get_texts())
            excess = legend.get_window_extent().width - _full_width(figure)
            if excess > 0 and columns > 1:
                legend.remove()
                continue
            if excess > 0:
                width = max(map(_length, legend.get_texts())) - excess
                for text in legend.get_texts():
                    _wrap(text, width)
            grow(figure, legend.get_window_extent().height)
            return


def fit(figure: Any) -> None:
    """Lay the figure out, wrap the texts that are too long, and part the ticks that collide."""
    engine = figure.get_layout_engine() or PlaceHolderLayoutEngine(False, False)
    with without_glyph_warnings():
        grow(figure, sum(_wrap(text, _full_width(figure)) for text in figure.texts))
        engine.execute(figure)
        added_to_row: dict[float, float] = {}
        for axes in panels(figure):
            width, row = _width_for_text(axes), round(axes.bbox.y0)
            added = _wrap(axes.title, width) + _wrap(axes.xaxis.label, width)
            added += _separate_ticks(axes.xaxis)
            for text in axes.texts:
                _wrap(text, axes.bbox.width)
            added_to_row[row] = max(added, added_to_row.get(row, 0))
        grow(figure, taller := sum(added_to_row.values()))
        wider = [_wrap(x.yaxis.label, x.bbox.height + 6 * _GAP * figure.dpi) for x in figure.axes]
        if taller or any(wider):
            engine.execute(figure)


def grow(figure: Figure, pixels: float) -> None:
    """Make the figure so much taller."""
    figure.set_figheight(figure.get_figheight() + pixels / figure.dpi)


def _full_width(figure: Figure) -> float:
    return figure.bbox.width - 2 * _GAP * figure.dpi


def _width_for_text(axes: Axes) -> float:
    """The width of a text that is centred on the axes, and meets no edge and no neighbour's."""
    figure: Any = axes.figure
    centre = axes.bbox.intervalx.mean()
    apart = [abs(other.bbox.intervalx.mean() - centre) for other in panels(figure)]
    beside = [distance for distance in apart if distance > axes.bbox.width]
    return min(2 * centre, 2 * (figure.bbox.width - centre), *beside) - 3 * _GAP * figure.dpi


def _length(text: Any) -> float:
    box = text.get_window_extent(ruler(text.figure.dpi))  # not by whichever drew it last
    return box.height if text.get_rotation() == 90 else box.width


def _wrap(text: Text, width: float) -> float:
    """Break the text into lines no longer than ``width``, and return the change in its height."""
    if not text.get_visible() or _length(text) <= width:
        return 0
    before, lines = text.get_window_extent().height, []
    for paragraph in text.get_text().split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            text.set_text((lines[-1] + word).rstrip())
            if lines[-1] and _length(text) > width:
                lines.append("")
            lines[-1] += word
    text.set_text("\n".join(line.rstrip() for line in lines))
    return text.get_window_extent().height - before


def _shown_labels(axis: Axis) -> list[Text]:
    low, high = sorted(axis.get_view_interval())
    labels = [*axis.get_majorticklabels(), *axis.get_minorticklabels()]
    shown = [x for x in labels if x.get_text() and low <= x.get_position()[0] <= high]
    return sorted(shown, key=lambda label: label.get_window_extent().x0)


def _collide(left: Text, right: Text) -> bool:
    figure: Any = left.figure
    return right.get_window_extent().x0 - left.get_window_extent().x1 < _GAP * figure.dpi


def _are_apart(labels: Sequence[Text]) -> bool:
    return not any(_collide(left, right) for left, right in pairwise(labels))


def _separate_ticks(axis: Axis) -> float:
    """Keep the labels of a horizontal axis apart, and return the height that they gain."""
    labels, locator = _shown_labels(axis), axis.get_major_locator()
    if _are_apart(labels) or labels[0].get_rotation():
        return 0
    if isinstance(locator, MaxNLocator):
        for bins in range(len(labels) - 1, 0, -1):
            locator.set_params(nbins=bins)
            if _are_apart(_shown_labels(axis)):
                break
    elif isinstance(locator, FixedLocator):
        before = labels[0].get_window_extent().height
        for label in labels:  # each was chosen, so none may be left out
            label.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")
        return max(label.get_window_extent().height for label in labels) - before
    else:
        last = labels[0]
        for label in labels[1:]:
            label.set_visible(not _collide(last, label))
            last = label if label.get_visible() else last
    return 0
