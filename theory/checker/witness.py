"""A witness is JSON data. These readers refuse whatever lies outside a step's limits."""

from collections.abc import Mapping
from typing import Any, TypeAlias

Witness: TypeAlias = Mapping[str, Any]


def entry(witness: Witness, key: str, kind: type = dict) -> Any:
    """An entry of the given kind, by default a table."""
    if not (isinstance(witness, dict) and key in witness and isinstance(witness[key], kind)):
        raise ValueError(f"the witness must have an entry {key!r}, of the kind {kind.__name__}")
    return witness[key]


def number(witness: Witness, key: str, least: float, most: float) -> Any:
    """A number from ``least`` to ``most``. It must be whole if both limits are."""
    return _within(key, entry(witness, key, object), least, most)


def numbers(witness: Witness, key: str, least: float, most: float, longest: int) -> list[Any]:
    """A list of 1 to ``longest`` such numbers."""
    values = entry(witness, key, list)
    _within(f"length of {key}", len(values), 1, longest)
    return [_within(key, value, least, most) for value in values]


def _within(name: str, value: Any, least: float, most: float) -> Any:
    is_whole = isinstance(least, int) and isinstance(most, int)
    if not (isinstance(value, int if is_whole else int | float) and least <= value <= most):
        kind = "a whole number" if is_whole else "a number"
        raise ValueError(
            f"the witness's {name} must be {kind} from {least} to {most}, not {value!r:.40}"
        )
    return int(value) if is_whole else float(value)
