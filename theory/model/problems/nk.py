"""NK landscapes whose tables are never stored."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.model.problems.problem import Population, Problem
from theory.support.arguments import MAX_N, integer, set_fields

MAX_K = 32  # a window is one 32-bit word
ENTRY_BITS = 27  # so that 32 entries add up within such a word
MULTIPLIERS = (0x7FEB352D, 0x846CA68B)  # of Wellons's integer hash "lowbias32"


@dataclass(frozen=True)
class NK(Problem):
    """Σ_i f_i(x_i, …, x_{i+k−1}) with cyclic indices and table entries uniform on (0, 1).

    Each entry is a hash of (seed, i, pattern), so k = 25 needs no tables. Entries have 27 bits,
    which makes every sum exact. The optimum is unknown, and runs use their whole budget.

    >>> NK(n=100, k=25, seed=1).fitness(np.ones((1, 100), int)).round(3)
    array([53.626])
    """

    n: int
    k: int
    seed: int = 1
    name = "nk"
    kernel = "nk"

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1, most=MAX_N))
        set_fields(self, k=integer("k", self.k, least=1, most=min(self.n, MAX_K)))
        set_fields(self, seed=integer("seed", self.seed, least=0))

    @property
    def optimum(self) -> None:
        return None

    @cached_property
    def keys(self) -> NDArray[np.uint32]:
        """The two words that make each of the n tables its own, as two rows."""
        digest = hashlib.shake_128(f"NK {self.n} {self.k} {self.seed}".encode()).digest(8 * self.n)
        return np.frombuffer(digest, "<u4").reshape(2, self.n)

    def entries(self, patterns: NDArray[Any]) -> NDArray[np.uint32]:
        """f_i(patterns[..., i]) in units of 2^−27, rounded down. x_i is a pattern's lowest bit."""
        x = np.asarray(patterns, np.uint32) ^ self.keys[0]
        x = (x ^ (x >> 16)) * np.uint32(MULTIPLIERS[0])
        x = (x ^ (x >> 15) ^ self.keys[1]) * np.uint32(MULTIPLIERS[1])
        return x >> (32 - ENTRY_BITS)

    def from_total(self, total: NDArray[Any]) -> NDArray[np.float64]:
        """The fitness for a sum of n `entries`; each stands for the middle of its unit."""
        return (total + self.n / 2) / 2**ENTRY_BITS

    def fitness(self, population: Population) -> NDArray[Any]:
        bits = np.asarray(population, np.uint32)
        patterns = np.zeros_like(bits)
        for offset in range(self.k):
            patterns |= np.roll(bits, -offset, axis=-1) << offset
        return self.from_total(self.entries(patterns).sum(axis=-1, dtype=np.int64))
