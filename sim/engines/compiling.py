"""How kernels are compiled and cached, and the machine instructions that numba lacks."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

# Kernels never allocate, so they go without numba's reference counts.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

# numba's cache misses an edit to a callee in another file, so names carry a digest of them all.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile at the first call, and keep the result on disk if any cache folder is writable."""
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**OPTIONS)(function)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. Without wrappers, that is much quicker."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


@cache
def pointer(compiled: Any, signature: Any) -> Any:
    """A kernel as an argument: the loop that takes it is compiled once for all such kernels."""
    compiled.compile(signature)
    address = types.CompileResultWAP(compiled.overloads[signature.args])
    address._numba_type_ = types.FunctionType(signature)
    return address


@intrinsic
def ones_in(_: Any, word: Any) -> Any:
    """The number of set bits in a word."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(*args)


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64 if there is none."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(*args, cgutils.false_bit)

    return types.int64(types.uint64), emit


@intrinsic
def bit_length(_: Any, word: Any) -> Any:
    """As Python's ``int.bit_length``."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.sub(ir.IntType(64)(64), builder.ctlz(*args, cgutils.false_bit))

    return types.int64(types.uint64), emit


@intrinsic
def scaled(_: Any, word: Any, size: Any) -> Any:
    """⌊word · size / 2^64⌋, which takes a random word to a random index below ``size``."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in args))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit


@intrinsic(prefer_literal=True)
def on_stack(_: Any, size: Any) -> Any:
    """An array of a constant number of uint32 values, which lasts until the kernel returns."""

    def emit(context: Any, builder: Any, signature: Any, _: Any) -> Any:
        array = context.make_array(signature.return_type)(context, builder)
        data = cgutils.alloca_once(builder, ir.IntType(32), size.literal_value)
        length, width = cgutils.intp_t(size.literal_value), cgutils.intp_t(4)
        populate_array(array, data, [length], [width], width, meminfo=None)
        return array._getvalue()

    return types.uint32[::1](size), emit
