"""How kernels are compiled and passed, and the machine instructions that numba lacks."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from theory import compiling

# A kernel may be called from Python, and is kept on disk. The others are only for kernels to call.
kernel: Any = compiling.kernel
inner, merged = compiling.inner, compiling.merged
#: As `kernel`, for one that is called only at its `address_of`. Python must never call it.
callee: Any = partial(kernel, no_cpython_wrapper=True)
#: As `inner`, for a part of a hot loop whose arguments would cost more than its work.
inlined: Any = partial(inner, forceinline=True)


@cache
def address_of(compiled: Any, signature: Any) -> int:
    """Where a kernel is in this process. That is how one kernel is passed to another.

    An address takes Python no time to pass, and the kernel that calls it, through a `caller`, is
    compiled and cached once for all kernels with that signature.
    """
    compiling.require_compiler()
    compiled.compile(signature)
    result = compiled.overloads[signature.args]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def caller(signature: Any) -> Any:
    """``call(address, arguments)``, by which a kernel calls another at its `address_of`."""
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


def _counter(instruction: Callable[[Any, Any], Any]) -> Any:
    """A function from a word to a number of its bits, which is ``instruction(builder, word)``."""

    def count(typing: Any, word: Any) -> Any:
        return types.int64(types.uint64), lambda _, code, __, args: instruction(code, *args)

    return intrinsic(count)


#: The number of set bits.
ones_in = _counter(lambda code, word: code.ctpop(word))
#: The position of the lowest set bit, or 64 if there is none.
lowest_bit = _counter(lambda code, word: code.cttz(word, cgutils.false_bit))
#: As Python's ``int.bit_length``.
bit_length = _counter(lambda code, x: code.sub(x.type(64), code.ctlz(x, cgutils.false_bit)))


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
        layout = {"shape": [length], "strides": [width], "itemsize": width}
        context.populate_array(array, data=data, meminfo=None, **layout)
        return array._getvalue()

    return element[::1](size, kind), emit
