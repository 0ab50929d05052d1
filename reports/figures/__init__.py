"""One file for each figure. Each turns what `verify` or `theory` computed into a `Chart`."""

import inspect
from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from reports.chart import Chart, styled
from theory import ProgressBounds
from theory.runtime.enclosure import Range


@singledispatch
def chart(result: Any, **options: Any) -> Chart:
    """The chart of a result. A figure's file adds its kind of result with ``@chart.register``."""
    kinds = sorted(kind.__name__ for kind in chart.registry if kind is not object)
    said = f"result must be one of {', '.join(kinds)}, not {type(result).__name__}"
    hint = ": verify.progress_curves(ea, problem) draws the bounds for every target and budget"
    raise ValueError(said + hint if isinstance(result, Range | ProgressBounds) else said)


@styled()
def chart_of(result: Any, options: Mapping[str, Any]) -> Chart:
    """`chart` in the shared style, with a clear error for an option that it does not take."""
    _, *known = inspect.signature(chart.dispatch(type(result))).parameters
    if known != ["options"] and (unknown := ", ".join(x for x in options if x not in known)):
        takes = ", ".join(["title", "width", *known])
        raise ValueError(f"the figure of a {type(result).__name__} takes {takes}, not {unknown}")
    return chart(result, **options)
