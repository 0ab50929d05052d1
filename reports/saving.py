"""From a result to a figure, and from a figure to a file."""

import os
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from reports import figures
from reports.chart import Chart, literal, styled
from reports.files import figure_format, replacing

for _module in pkgutil.walk_packages(figures.__path__, f"{figures.__name__}."):
    import_module(_module.name)  # each registers what it can draw


def draw(result: Any, title: str | None = None) -> Figure:
    """The matplotlib figure of a result, to adjust before `save`. The title is plain text."""
    chart = result if isinstance(result, Chart | Figure) else figures.chart(result)
    figure = chart.figure if isinstance(chart, Chart) else chart
    if title is not None:
        with styled():
            if len(figure.axes) == 1:
                figure.axes[0].set_title("")
            figure.suptitle(literal(title))
    return figure


def save(result: Any, path: str | Path, title: str | None = None) -> Path:
    """Draw a result and write it as PDF or PNG, by the suffix of ``path``."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be a file's name, after the result, not {type(path).__name__}")
    path = Path(path)
    kind = figure_format(path)
    figure = draw(result, title)
    undated = {"CreationDate": None} if kind == "pdf" else {}
    with styled(), replacing(path) as scratch:
        figure.savefig(scratch, format=kind, metadata=undated)
    return path
