"""Problems that are solved from the left: a longer prefix of ones is always fitter."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.model.mutations import as_mutation
from theory.model.problems.levels import Levels, RateFormulas, keeps, proved_levels
from theory.model.problems.problem import Population, Problem
from theory.model.transitions import prefix_rates
from theory.support.arguments import integer, integer_or_symbolic, set_fields
from theory.support.numeric import below, precision
from theory.symbols import j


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

    def __post_init__(self) -> None:
        set_fields(self, n=integer_or_symbolic("n", self.n, least=1))

    @property
    def optimum(self) -> float:
        return self.n

    def fitness(self, population: Population) -> NDArray[Any]:
        return np.logical_and.accumulate(population, axis=-1).sum(axis=-1)

    def levels(self, chi: Any = 1) -> Levels:
        return _prefix_levels(self, chi)

    def uniform_start(self) -> list[arb]:
        return _uniform_prefix(self.n)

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

    def levels(self, chi: Any = 1) -> Levels:
        return _prefix_levels(self, chi)

    def uniform_start(self) -> list[arb]:
        return _uniform_prefix(self.n)

    def prefix_reaching(self, fitness: Any) -> tuple[int, int]:
        strings = 2**self.n - max(0, math.ceil(fitness))
        return self.n + 1 - strings.bit_length(), strings


def _prefix_levels(problem: Problem, chi: Any) -> Levels:
    """With j leading ones, a child stays if it keeps them, and rises if it adds the next."""
    problem.require_numbers()
    mutation = as_mutation(chi)
    keep, extend = prefix_rates(mutation, problem.n)
    with precision():
        stay = [1.0, *map(below, keep[1:])]
        # A parent above level j has to keep j + 1 bits.
        upgrade = list(map(min, map(below, extend), [*stay[1:], 1.0]))
    return proved_levels(upgrade, stay, problem, mutation)


def _uniform_prefix(n: int) -> list[arb]:
    return [arb(2) ** -ones for ones in range(n + 1)]
