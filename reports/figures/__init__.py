"""One file for each figure. Each turns what `verify` or `theory` computed into a `Chart`."""

import inspect
from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from reports.chart import Chart, styled


@singledispatch
def chart(result: Any, **options: Any) -> Chart:
    """The chart of a result. A figure's file adds its kind of result with ``@chart.register``."""
    kinds = sorted(kind.__name__ for kind in chart.registry if kind is not object)
    raise ValueError(f"result must be one of {', '.join(kinds)}, not {type(result).__name__}")


@styled()
def chart_of(result: Any, options: Mapping[str, Any]) -> Chart:
    """`chart` in the shared style, with a clear error for an option that it does not take."""
    _, *parameters = inspect.signature(chart.dispatch(type(result))).parameters.values()
    known = [parameter.name for parameter in parameters]
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    if not takes_any and (unknown := [name for name in options if name not in known]):
        raise ValueError(
            f"the figure of a {type(result).__name__} takes "
            f"{', '.join(['title', 'width', *known])}, not {', '.join(unknown)}"
        )
    return chart(result, **options)
