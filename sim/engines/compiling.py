"""How kernels are compiled and cached, and the machine instructions that numba lacks."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from theory.checker import compiling

# Kernels never allocate, so they go without numba's reference counts.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile at the first call, and keep the result on disk."""
    return compiling.kernel(function, **OPTIONS)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. Without wrappers, that is much quicker."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """As `inner`, for a step of a hot loop whose arguments would cost more than its work."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **OPTIONS)(
        function
    )


@cache
def pointer(compiled: Any, signature: Any) -> Any:
    """A kernel as an argument: the loop that takes it is compiled once for all such kernels."""
    compiling.require_compiler()
    compiled.compile(signature)
    address = types.CompileResultWAP(compiled.overloads[signature.args])
    address._numba_type_ = types.FunctionType(signature)
    return address


@cache
def address_of(compiled: Any, signature: Any) -> int:
    """Where a kernel is in this process, for a `caller`.

    Unlike a `pointer`, it takes Python no time to pass. Unlike a kernel that is called by name, it
    is not compiled again as a part of each loop that calls it.
    """
    compiling.require_compiler()
    compiled.compile(signature)
    result = compiled.overloads[signature.args]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def caller(signature: Any) -> Any:
    """``call(address, arguments)``, by which a loop is compiled once for all kernels of a kind."""
    returned, taken = signature.return_type, signature.args

    def emit(context: Any, builder: Any, called: Any, args: Any) -> Any:
        kind = context.call_conv.get_function_type(returned, taken)
        function = builder.inttoptr(args[0], kind.as_pointer())
        arguments = cgutils.unpack_tuple(builder, args[1])
        return context.call_conv.call_function(builder, function, returned, taken, arguments)[1]

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        return returned(types.intp, types.Tuple(taken)), emit

    return call


@intrinsic
def ones_in(typing: Any, word: Any) -> Any:
    """The number of set bits in a word."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(*args)

    return types.int64(types.uint64), emit


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64 if there is none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(*args, cgutils.false_bit)

    return types.int64(types.uint64), emit


@intrinsic
def bit_length(typing: Any, word: Any) -> Any:
    """As Python's ``int.bit_length``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(ir.IntType(64)(64), builder.ctlz(*args, cgutils.false_bit))

    return types.int64(types.uint64), emit


@intrinsic
def scaled(typing: Any, word: Any, size: Any) -> Any:
    """⌊word · size / 2^64⌋, which takes a random word to a random index below ``size``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in args))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, size: Any, kind: Any) -> Any:
    """An array of a constant number of integers, which lasts until the kernel returns."""
    element = kind.instance_type

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(signature.return_type)(context, builder)
        data = cgutils.alloca_once(builder, ir.IntType(element.bitwidth), size.literal_value)
        length, width = cgutils.intp_t(size.literal_value), cgutils.intp_t(element.bitwidth // 8)
        populate_array(array, data, [length], [width], width, meminfo=None)
        return array._getvalue()

    return element[::1](size, kind), emit
