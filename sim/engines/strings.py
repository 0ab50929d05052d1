"""The two ways in which the engines pack strings into 64-bit words. Bits past n are zero.

*Side by side*, λ strings are one flat array with word w of member i at w·λ + i, so that a kernel's
inner loop runs over the members. As *rows*, each string has its words together, so that a few of
its bits can be read or flipped without touching the rest.
"""

from typing import Any

import numpy as np
from numba import int64, uint64

from sim.engines.compiling import inner
from sim.engines.draws import Array, random_words
from theory.model.problems import Population


def words_for(n: int) -> int:
    """The words of one string."""
    return -(-n // 64)


def pack(population: Population) -> Array:
    """A matrix of zeros and ones, side by side. Here and below, leading axes are kept."""
    *outer, members, n = population.shape
    packed = np.zeros((*outer, members, 8 * words_for(n)), np.uint8)
    packed[..., : -(-n // 8)] = np.packbits(population, axis=-1, bitorder="little")
    return packed.view("<u8").swapaxes(-1, -2).copy().reshape(*outer, -1)


def as_rows(strings: Array, n: int) -> Array:
    """Strings that lie side by side, as rows."""
    return strings.reshape(*strings.shape[:-1], words_for(n), -1).swapaxes(-1, -2).copy()


def unpack_rows(rows: Array, n: int) -> Population:
    """The zeros and ones of a row, or of each of many."""
    return np.unpackbits(rows.view(np.uint8), axis=-1, count=n, bitorder="little").view(np.int8)


def unpack(strings: Array, n: int) -> Population:
    """The zeros and ones of strings that lie side by side."""
    return unpack_rows(as_rows(strings, n), n)


def ones_first(n: int, ones: Any) -> Array:
    """The string 1^ones 0^(n−ones), which stands for any with so many ones, or many such."""
    return (ones[..., None] > np.arange(n)).view(np.int8)


def first_generation(rng: Array, n: int, members: int, start: Population | None) -> Array:
    """P_0, side by side."""
    if start is not None:
        return np.repeat(pack(start), members // len(start))
    strings = np.empty(words_for(n) * members, np.uint64)
    random_words(rng, strings)
    strings[-members:] >>= -n % 64
    return strings


@inner
def prefix(ones: int, word: int) -> Any:
    """One word of the string that starts with so many ones."""
    ones -= 64 * word
    if ones >= 64:
        return ~uint64(0)
    return (uint64(1) << uint64(ones)) - uint64(1) if ones > 0 else uint64(0)


@inner
def bit(row: Array, position: int) -> int:
    return int64((row[uint64(position) >> uint64(6)] >> uint64(position & 63)) & uint64(1))


@inner
def flip(row: Array, position: int) -> None:
    row[uint64(position) >> uint64(6)] ^= uint64(1) << uint64(position & 63)


@inner
def flip_all(row: Array, positions: Array) -> None:
    for i in range(len(positions)):
        flip(row, positions[i])


@inner
def copy_row(source: Array, target: Array) -> None:
    for word in range(len(source)):
        target[word] = source[word]
