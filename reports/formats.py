"""Results as CSV and JSON."""

import csv
import json
import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from theory import Algorithm, Mutation, Problem, Selection
from theory.support.display import Result, digits
from theory.support.numeric import real


def write_csv(draft: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows to a draft from `reports.files`. No text in them can act as a formula."""

    def cell(value: Any) -> Any:
        is_active = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r"))
        return f"'{value}" if is_active else value

    with draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(cell, columns))
        writer.writerows([cell(row.get(column)) for column in columns] for row in rows)


def write_json(draft: Path, value: Any) -> None:
    """Write a result, or plain data, to a draft from `reports.files`."""
    # A list of numbers takes one line. No line break stands inside a string of JSON.
    text = re.sub(r"\[\n[-+.,\de\s]*\]", lambda x: json.dumps(json.loads(x[0])), to_json(value))
    draft.write_bytes(f"{text}\n".encode())


def to_json(value: Any, ascii_only: bool = False) -> str:
    """Strict JSON. Infinity is null, and a number beyond a float's range is a string: "1e450"."""
    return json.dumps(_data(value), indent=2, ensure_ascii=ascii_only, allow_nan=False)


def _data(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Number):
        number = real(value)
        if not isinstance(number, float):
            return digits(number, 15)
        return number if math.isfinite(number) else None
    if isinstance(value, Result):
        return _data(value.record())
    if isinstance(value, Mapping):
        return {str(key): _data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_data(item) for item in value]
    if is_dataclass(value) and not isinstance(value, Algorithm | Mutation | Selection | Problem):
        return {field.name: _data(getattr(value, field.name)) for field in fields(value)}
    return repr(value)
