"""Loops that numba compiles. Import this only when a kernel is first needed: numba loads slowly."""

import gc
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys

#: No operation is reordered, and a division by zero gives what IEEE 754 says. Kernels never
#: allocate, so they go without numba's reference counts, which are slow to compile.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
#: For a function that only kernels may call. It is quicker to compile without a way in from Python.
inner: Any = partial(numba.njit, **OPTIONS, no_cpython_wrapper=True)
#: As `inner`, for a function with one caller, which is spared being compiled by itself.
merged: Any = partial(inner, inline="always")
#: ``int`` for kernels. numba compiles a function for each use of the built-in, and none for this.
integer: Any = np.intp


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function at its first call, and keep the result on disk where that is possible.

    Every operation rounds as IEEE 754 says, in the order written. A copy on disk is used only if
    it is undamaged and was made from the present sources, those of the kernels that it calls
    included.

    Parameters
    ----------
    function
        Python that numba can compile.
    **options
        Further options of ``numba.njit``.
    """
    if numba.config.DISABLE_JIT:
        return lambda *_: require_compiler()
    compiled = numba.njit(**OPTIONS | options)(function)
    compiled.compile = _without_collection()(compiled.compile)
    with suppress(RuntimeError):  # no cache folder can be written
        compiled._cache = _CheckedCache(function)
    return compiled


def require_compiler() -> None:
    """Raise a ValueError if numba is switched off. Kernels rely on its machine integers."""
    if numba.config.DISABLE_JIT:
        raise ValueError("this needs numba's compiler: unset NUMBA_DISABLE_JIT")


@contextmanager
def _without_collection() -> Iterator[None]:
    """Python's garbage collector would take a fifth of the time to compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _CheckedCache(caching.FunctionCache):
    """One file for each signature, which begins with a checksum of the sources and of the rest.

    numba's own cache loads a damaged file, and misses an edit to a callee in another file.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        if stored[:32] != self._checksum(stored[32:]):
            return None
        rtsys.initialize(context)  # all that loading needs of the compiler
        return self._impl.rebuild(context, pickle.loads(stored[32:]))

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._impl.check_cachable(result):
            code = serialize.dumps(self._impl.reduce(result))
            with suppress(OSError):  # the next process compiles afresh
                self._path(signature, result.codegen).write_bytes(self._checksum(code) + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        types = tuple(getattr(signature, "args", signature))
        target = repr((types, codegen.magic_tuple(), numba.__version__, np.__version__))
        suffix = hashlib.sha256(target.encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{suffix}.nbc")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(_digest(self._py_func.__module__) + code).digest()


@cache
def _digest(module: str) -> bytes:
    return hashlib.sha256(b"".join(_sources(module, set()))).digest()


def _sources(module: str, seen: set[str]) -> Iterator[bytes]:
    """A module's text and constants, and those of each from which it takes what numba may compile.

    That is any compiled function, and anything else from the module's own package.
    """
    seen.add(module)
    names = vars(sys.modules[module])
    yield Path(names["__file__"]).read_bytes()
    for _, value in sorted(names.items()):
        for part in value if isinstance(value, tuple) else [value]:
            if isinstance(part, int | float | np.number | np.ndarray):
                yield pickle.dumps(part)
        home = value.__name__ if isinstance(value, type(sys)) else getattr(value, "__module__", "")
        is_near = str(home).rpartition(".")[0] == module.rpartition(".")[0] != ""
        if (is_near or hasattr(value, "py_func")) and home not in seen:
            yield from _sources(home, seen)
