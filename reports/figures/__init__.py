"""One file for each figure. Each turns what `verify` or `theory` computed into a `Chart`."""

from functools import singledispatch
from typing import Any

from reports.chart import Chart


@singledispatch
def chart(result: Any) -> Chart:
    """The chart of a result. A figure's file adds its kind of result with ``@chart.register``."""
    kinds = sorted(kind.__name__ for kind in chart.registry if kind is not object)
    raise ValueError(f"result must be one of {', '.join(kinds)}, not {type(result).__name__}")
