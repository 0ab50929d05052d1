"""What a person sees: figures, the typeset report, exports and the command."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reports.saving import draw, save

__all__ = ["draw", "save"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `evobound --help` needs no numeric library.
    if name in __all__:
        return getattr(import_module("reports.saving"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
