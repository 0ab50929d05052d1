"""NK's kernels, which hash in vector registers: many members at once, or the windows of a flip."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import boolean, int32, int64, uint32, uint64
from numba.core import cgutils
from numba.extending import intrinsic

from sim.engines.compiling import inner, kernel, on_stack
from sim.engines.draws import Array
from sim.engines.strings import flip, flip_all
from theory.model.problems.positional import ENTRY_BITS, MAX_K, MULTIPLIERS, NK

UNIT = 2.0 ** -(ENTRY_BITS + 1)
LANES = 512  # members in hand at a time
WINDOWS = 16  # windows in hand at a time
SUM = f"llvm.vector.reduce.add.v{WINDOWS}i32"


def nk_constants(problem: NK) -> Array:
    """n, k, and each table's two keys in one word. The first tables come again after the last."""
    keys = np.ascontiguousarray(problem.keys.T).view("<i8").ravel()
    return np.r_[problem.n, problem.k, np.resize(keys, problem.n + MAX_K)]


@kernel
def nk(strings: Array, constants: Array, scores: Array) -> None:
    """n plus twice the sum of `theory.NK.entries`, which is the fitness in units of `UNIT`."""
    n, window, keys, members = constants[0], (1 << constants[1]) - 1, constants[2:], len(scores)
    low, high, total = on_stack(LANES, uint32), on_stack(LANES, uint32), on_stack(LANES, uint32)
    for first in range(0, members, LANES):
        sums = scores[first : first + LANES]
        sums[:] = n
        for start in range(0, n, 32):  # 32 windows lie within 63 bits
            _cyclic_bits(strings[first:], members, n, start, low[: len(sums)])
            _cyclic_bits(strings[first:], members, n, start + 32, high[: len(sums)])
            total[: len(sums)] = 0
            windows, here = 32 if start + 32 < n else n - start, keys[start:]
            for shift in range(0, windows, 4):  # four at once share their loads and stores
                for i in range(len(sums)):
                    running = total[i]
                    for offset in range(4):
                        at = uint64(shift + offset)
                        running += _entry(low[i], high[i], at, window, here[at], at < windows)
                    total[i] = running
            for i in range(len(sums)):
                sums[i] += 2 * int64(total[i])


@kernel
def nk_flipped(row: Array, constants: Array, flips: Array, score: int, tally: int) -> Any:
    """Each flip changes the k windows that hold it."""
    n, k, keys = constants[0], constants[1], constants[2:]
    for i in range(len(flips)):
        start = flips[i] - (k - 1)
        start += n if start < 0 else 0
        around = _bits_from(row, n, start)
        flipped = around ^ (uint64(1) << uint64(k - 1))
        for first in range(0, k, WINDOWS):
            at = uint64(first)
            score += 2 * _change(around >> at, flipped >> at, (1 << k) - 1, keys[start + first :])
        flip(row, flips[i])
    flip_all(row, flips)
    return score, tally


def _hash(code: Any, pattern: Any, key: Any, window: Any, counts: Any = cgutils.true_bit) -> Any:
    """The machine code of `theory.NK.entries`, for one pattern or for a vector of them.

    An entry that ``counts`` for nothing is 0. A window of up to 16 bits saves the first shift.
    """
    number = pattern.type
    before, between = code.trunc(key, number), code.trunc(code.lshr(key, key.type(32)), number)
    is_wide = code.icmp_unsigned(">", window, window.type(0xFFFF))
    x = code.select(is_wide, code.xor(pattern, code.lshr(pattern, number(16))), pattern)
    x = code.xor(x, code.xor(before, code.lshr(before, number(16))))
    x = code.mul(x, number(MULTIPLIERS[0]))
    x = code.xor(code.xor(x, code.lshr(x, number(15))), between)
    x = code.mul(x, code.select(counts, number(MULTIPLIERS[1]), number(0)))
    return code.lshr(x, number(32 - ENTRY_BITS))


@intrinsic
def _entry(typing: Any, low: Any, high: Any, shift: Any, window: Any, key: Any, counts: Any) -> Any:
    """The entry of the window at ``shift`` in the two halves of a word.

    numba would widen this arithmetic to 64 bits, at a third of the speed.
    """

    def emit(context: Any, code: Any, signature: Any, args: Any) -> Any:
        low, high, shift, window, key, counts = args
        kind = ir.FunctionType(low.type, [low.type] * 3)
        shifted = cgutils.get_or_insert_function(code.module, kind, "llvm.fshr.i32")
        pattern = code.and_(code.call(shifted, [high, low, shift]), window)
        return _hash(code, pattern, key, window, counts)

    return uint32(uint32, uint32, uint32, uint32, int64, boolean), emit


@intrinsic
def _change(typing: Any, old: Any, new: Any, window: Any, keys: Any) -> Any:
    """What the entries of the first WINDOWS windows gain when the bits ``old`` become ``new``."""

    def emit(context: Any, code: Any, signature: Any, args: Any) -> Any:
        old, new, window, keys = args
        wide, narrow = (ir.VectorType(ir.IntType(bits), WINDOWS) for bits in (64, 32))
        first_key = context.make_array(signature.args[3])(context, code, keys).data
        key = code.load(code.bitcast(first_key, wide.as_pointer()), align=8)

        def in_all_lanes(word: Any) -> Any:
            in_first = code.insert_element(wide(0), word, word.type(0))
            return code.shuffle_vector(in_first, wide(0), narrow(0))

        def entries(bits: Any) -> Any:
            shifted = code.lshr(in_all_lanes(bits), wide(list(range(WINDOWS))))
            patterns = code.trunc(code.and_(shifted, in_all_lanes(window)), narrow)
            return _hash(code, patterns, key, window)

        kind = ir.FunctionType(narrow.element, [narrow])
        total = cgutils.get_or_insert_function(code.module, kind, SUM)
        return code.call(total, [code.sub(entries(new), entries(old))])

    return int32(uint64, uint64, uint64, keys), emit


@inner
def _bits_from(row: Array, n: int, start: int) -> Any:
    """64 bits of a row from ``start`` on, going round at its end up to twice."""
    word, shift, left = start >> 6, uint64(start & 63), n - start
    is_inner, head = word + 1 < len(row), row[0]  # no load waits for a branch
    following = row[uint64(word + is_inner)] << uint64(1) & uint64(-int64(is_inner))
    bits = (row[uint64(word)] >> shift) | (following << (uint64(63) - shift))
    bits |= head << uint64(left) if left < 64 else uint64(0)
    return bits | (head << uint64(left + n) if left + n < 64 else uint64(0))


@inner
def _cyclic_bits(strings: Array, members: int, n: int, start: int, out: Array) -> None:
    """The 32 bits from ``start`` on of the first members, each followed by its own beginning."""
    words = strings[start // 64 * members :]
    for i in range(len(out)):
        out[i] = words[i] >> uint64(start & 63) if start < n else uint64(0)
    if start + 32 > n:
        for i in range(len(out)):
            out[i] |= (strings[i] << uint64(32)) >> uint64(start + 32 - n)
