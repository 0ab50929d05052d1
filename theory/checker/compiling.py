"""Loops that numba compiles. Import this only when a kernel is first needed: numba loads slowly."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile at the first call, and keep the result on disk if any cache folder is writable.

    Every operation rounds as IEEE 754 says, in the order written, unless numba's ``options`` say
    otherwise. A kernel may call those of its own folder.
    """
    # numba's cache misses an edit to a callee in another file, so names carry a digest of them all.
    function.__qualname__ += f"_{_digest(Path(inspect.getfile(function)).parent)}"
    options = {"nogil": True, "error_model": "numpy"} | options
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]
