"""Functions of |x|, the number of ones."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.model.mutations import Mutation, as_mutation
from theory.model.problems.levels import Levels, RateFormulas, Reach, keeps, proved_levels
from theory.model.problems.problem import Population, Problem, ranks
from theory.model.problems.rates import level_rates, reaches, uniform_tails
from theory.support.arguments import integer_or_symbolic, is_symbolic, listed, set_fields
from theory.symbols import j


class FunctionOfOnes(Problem):
    """Base of the problems whose fitness is ``values[|x|]``. They offer everything."""

    kernel = "by-ones"

    @property
    def values(self) -> NDArray[Any]:
        raise NotImplementedError

    @property
    def optimum(self) -> float:
        return float(np.max(self.values))

    def fitness(self, population: Population) -> NDArray[Any]:
        return np.asarray(self.values)[np.sum(population, axis=-1, dtype=np.intp)]

    @property
    def optima(self) -> int:
        best = np.flatnonzero(self._levels == self._levels.max())
        return sum(math.comb(self.n, ones) for ones in best.tolist())

    @property
    def by_ones(self) -> NDArray[Any]:
        return np.asarray(self.values)

    def levels(self, chi: Any = 1) -> Levels:
        mutation = as_mutation(chi)
        return proved_levels(*level_rates(self._levels, mutation), self, mutation)

    def reach(self, mutation: Mutation) -> list[Reach]:
        return reaches(self._levels, mutation)

    def uniform_start(self) -> list[arb]:
        return uniform_tails(self._levels)

    @property
    def _levels(self) -> NDArray[np.intp]:
        return ranks(self.values)


@dataclass(frozen=True)
class OneMax(FunctionOfOnes):
    """The number of ones."""

    n: int
    name = "onemax"

    def __post_init__(self) -> None:
        set_fields(self, n=integer_or_symbolic("n", self.n, least=1))

    @property
    def values(self) -> NDArray[Any]:
        self.require_numbers()
        return np.arange(self.n + 1)

    def rate_formulas(self, chi: sympy.Expr) -> RateFormulas:
        n = self.n
        return RateFormulas(n, _single_flip(chi, n) * (n - j), keeps(chi, n, n))


@dataclass(frozen=True)
class Jump(FunctionOfOnes):
    """OneMax with a gap of r − 1 worse values before the optimum, as in Dang et al. 2022.

    >>> Jump(n=5, r=3).values
    array([2, 3, 4, 1, 0, 5])
    """

    n: int
    r: int
    name = "jump"

    def __post_init__(self) -> None:
        set_fields(self, n=integer_or_symbolic("n", self.n, least=1))
        most = None if is_symbolic(self.n) else self.n
        set_fields(self, r=integer_or_symbolic("r", self.r, least=1, most=most))

    @property
    def values(self) -> NDArray[Any]:
        self.require_numbers()
        n, r, ones = self.n, self.r, np.arange(self.n + 1)
        return np.select([ones <= n - r, ones < n], [r + ones - 1, n - ones - 1], n)

    def rate_formulas(self, chi: sympy.Expr) -> RateFormulas:
        """In the gap and on the slope, at least n − 1 − j single flips lead up from level j."""
        n, r = self.n, self.r
        climb, leap = _single_flip(chi, n) * (n - 1 - j), (chi / n) ** r * keeps(chi, n, n - r)
        return RateFormulas(n, sympy.Piecewise((climb, j < n - 1), (leap, True)), keeps(chi, n, n))


def _single_flip(chi: sympy.Expr, n: Any) -> sympy.Expr:
    """At most the chance to flip one given bit alone, and at most 1/n of that of a copy.

    The second limit lets a parent on a higher level meet the same rate by being copied.
    """
    return sympy.Min(1, chi) * keeps(chi, n, n) / n


@dataclass(frozen=True, init=False, repr=False)
class Unitation(FunctionOfOnes):
    """Any function of |x|, from its n + 1 values. Plateaus and deceptive slopes are allowed.

    >>> Unitation([0, 2, 1, 3]).n
    3
    """

    _values: tuple[float, ...]
    name = "unitation"

    def __init__(self, values: Iterable[float]) -> None:
        given = listed("values", values, "the fitness at 0, 1, …, n ones")
        if len(given) < 2:
            raise ValueError(f"values must have at least two entries, not {given}")
        for ones, value in enumerate(given):
            is_real = isinstance(value, numbers.Real) or getattr(value, "is_comparable", False)
            if not (is_real and abs(value) < 1e308):
                raise ValueError(
                    f"values[{ones}] must be a number within a float's range, not {value!r:.60}"
                )
        floats = tuple(map(float, given))
        if len(set(floats)) < len(set(given)):
            raise ValueError("values must stay distinct as floats; use their ranks instead")
        set_fields(self, _values=floats, n=len(floats) - 1)

    @property
    def values(self) -> NDArray[Any]:
        return np.array(self._values)

    def __repr__(self) -> str:
        return f"Unitation([{', '.join(repr(x).removesuffix('.0') for x in self._values)}])"

    def __str__(self) -> str:
        return repr(self) if self.n <= 12 else f"Unitation(n={self.n})"
