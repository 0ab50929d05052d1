"""The built-in problems on which it matters where the ones are.

LeadingOnes and BinVal are solved from the left: a longer prefix of ones is always fitter. NK and
Funnel are the rugged problems of Dang et al. 2022.
"""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.model.levels import Levels, RateFormulas, SparseLevels, SparseSet, proved_levels
from theory.model.mutations import Mutation, as_mutation
from theory.model.problems.problem import Population, Problem
from theory.model.transitions import keeps, prefix_rates
from theory.support.arguments import MAX_N, integer, set_fields
from theory.support.numeric import below, precision, round_down, round_up
from theory.symbols import j


def _prefix_levels(problem: Problem, chi: Any = 1) -> Levels:
    """With j leading ones, a child stays if it keeps them, and rises if it adds the next."""
    problem.require_numbers()
    mutation = as_mutation(chi)
    keep, extend = prefix_rates(mutation, problem.n)
    with precision():
        stay = [1.0, *map(below, keep[1:])]
        # A parent above level j has to keep j + 1 bits.
        upgrade = list(map(min, map(below, extend), [*stay[1:], 1.0]))
    return proved_levels(upgrade, stay, problem, mutation)


def _uniform_prefix(problem: Problem) -> list[arb]:
    return [arb(2) ** -ones for ones in range(problem.n + 1)]


@dataclass(frozen=True)
class LeadingOnes(Problem):
    """The number of ones before the first zero.

    Parameters
    ----------
    n
        The number of bits, or a sympy symbol.
    """

    n: int
    name = "leadingones"
    kernel = "leading-ones"
    optima = 1
    free_riders = True
    # Not from a base class: an offer rests on the fitness of the class that makes it.
    levels, uniform_start = _prefix_levels, _uniform_prefix

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1, symbolic=True))

    @property
    def optimum(self) -> float:
        return self.n

    def fitness(self, population: Population) -> NDArray[Any]:
        return np.logical_and.accumulate(population, axis=-1).sum(axis=-1)

    def prefix_reaching(self, fitness: Any) -> tuple[int, int]:
        ones = max(0, math.ceil(fitness))
        return ones, 2 ** (self.n - ones)

    def rate_formulas(self, chi: sympy.Expr) -> RateFormulas:
        n = self.n
        return RateFormulas(n, chi / n * keeps(chi, n, j), keeps(chi, n, n - 1))


@dataclass(frozen=True)
class BinVal(Problem):
    """The string as a binary number, Σ 2^(n−i) x_i.

    Values are exact at any n. Its levels are those of LeadingOnes.

    Parameters
    ----------
    n
        The number of bits.

    References
    ----------
    Droste, Jansen and Wegener 2002.

    Examples
    --------
    >>> BinVal(n=100).fitness(np.ones((1, 100), int))[0] == 2**100 - 1
    True
    """

    n: int
    name = "binval"
    kernel = "binval"
    optima = 1
    levels, uniform_start = _prefix_levels, _uniform_prefix

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1))

    @property
    def optimum(self) -> int:
        return 2**self.n - 1

    def fitness(self, population: Population) -> NDArray[Any]:
        rows = np.packbits(np.reshape(population, (-1, self.n)).astype(bool), axis=1)
        values = [int.from_bytes(row.tobytes()) >> -self.n % 8 for row in rows]
        kind = np.int64 if self.n < 63 else object
        return np.array(values, kind).reshape(np.shape(population)[:-1])

    def prefix_reaching(self, fitness: Any) -> tuple[int, int]:
        strings = 2**self.n - max(0, math.ceil(fitness))
        return self.n + 1 - strings.bit_length(), strings


MAX_K = 32  # a window is one 32-bit word
ENTRY_BITS = 27  # so that 32 entries add up within such a word
MULTIPLIERS = (0x7FEB352D, 0x846CA68B)  # of Wellons's integer hash "lowbias32"


@dataclass(frozen=True)
class NK(Problem):
    """Σ_i f_i(x_i, …, x_{i+k−1}) with cyclic indices and table entries uniform on (0, 1).

    Each entry is a hash of (seed, i, pattern), so k = 25 needs no tables. Entries have 27 bits,
    which makes every sum exact. The optimum is unknown, and runs use their whole budget.

    Parameters
    ----------
    n
        The number of bits.
    k
        The number of bits that each table reads, up to 32.
    seed
        Which instance it is.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Figure 4.

    Examples
    --------
    >>> NK(n=100, k=25, seed=1).fitness(np.ones((1, 100), int)).round(3)
    array([53.626])
    """

    n: int
    k: int
    seed: int = 1
    name = "nk"
    kernel = "nk"
    optimum = None

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1, most=MAX_N))
        set_fields(self, k=integer("k", self.k, least=1, most=min(self.n, MAX_K)))
        set_fields(self, seed=integer("seed", self.seed, least=0))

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


@dataclass(frozen=True, init=False)
class Funnel(Problem):
    """A funnel to a sparse ridge, then a dense valley, then a slope to the optimum.

    This is evobound's own reconstruction of the paper's function: compare orderings with the
    paper, not values.

    Parameters
    ----------
    n
        The number of bits.
    u, v, w
        The numbers of leading ones at which the ridge, the valley and the slope begin, with 0 < u <
        v < w < n. By default they are 0.5n, 0.6n and 0.7n, rounded down.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Figure 3.
    """

    n: int
    u: int
    v: int
    w: int
    name = "funnel"
    note = "our reconstruction"
    kernel = "funnel"
    optima = 1

    def __init__(
        self, n: int, u: int | None = None, v: int | None = None, w: int | None = None
    ) -> None:
        n = integer("n", n, least=4)
        u = integer("u", 5 * n // 10 if u is None else u, least=1, most=n - 3)
        v = integer("v", 6 * n // 10 if v is None else v, least=u + 1, most=n - 2)
        w = integer("w", 7 * n // 10 if w is None else w, least=v + 1, most=n - 1)
        set_fields(self, n=n, u=u, v=v, w=w)

    @property
    def optimum(self) -> float:
        return 2 * self.n + self.v - self.u

    def fitness(self, population: Population) -> NDArray[Any]:
        n, u, v, w = self.n, self.u, self.v, self.w
        leading = LeadingOnes(n).fitness(population)
        on_ridge = (leading > u) & (np.sum(population, axis=-1) == leading)
        values = [n + leading + (v - u), n + leading - (v - u), n + leading + (w - v)]
        elsewhere = np.sum(population == (np.arange(n) < u), axis=-1)
        return np.select([leading > w, leading > v, on_ridge], values, elsewhere)

    def sparse_levels(self, mutation: Mutation) -> SparseLevels:
        """The funnel by distance, and then by leading ones (§7 of docs/valleys-upper-proof.md)."""
        n, u, v, w = self.n, self.u, self.v, self.w
        each = [x / arb.bin_uiui(n, flips) for flips, x in enumerate(mutation.law(n))]
        keep, extend = prefix_rates(mutation, n)
        steps = [*(each[1] * away for away in range(n, 0, -1)), *[each[1]] * (v - u), *extend[v:]]
        stay = [round_down(x) for x in [keep[-1]] * (n + v - u + 1) + keep[v + 1 :]]
        upgrade = [max(min(round_down(x), stay[0]), 0) for x in steps]
        inflow = 2 * each[1] + (v - u) * reduce(arb.max, each[2:])
        rates = (min(round_up(x), 1) for x in (each[0] + inflow, inflow))
        ridge = SparseSet._make([*rates, range(n + 2, n + w - u + 1)])
        levels = replace(proved_levels(upgrade, stay, self, mutation), sparse=ridge)
        lifted = [(j, to) for to in range(n + 2, n + v - u + 1) for j in (to - 1, to)]
        return SparseLevels(levels, keep[w] / keep[-1], lifted)
