"""Functions of |x|, the number of ones, and the rates between their levels.

The rates are lower bounds, in time linear in n: only a band of the (n+1)×(n+1) mutation matrix is
formed. Optima are never parents, since a run ends with the first.
"""

import math
import numbers
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.checker.setting import uniform_tails
from theory.model.levels import Levels, RateFormulas, Reach, proved_levels
from theory.model.mutations import Mutation, as_mutation
from theory.model.problems.problem import Population, Problem, ranks
from theory.model.transitions import exchange, keeps, ones_band
from theory.support.arguments import integer, is_symbolic, listed, set_fields
from theory.support.numeric import Real, below, precision
from theory.symbols import j


class FunctionOfOnes(Problem):
    """Base of the problems whose fitness is ``values[|x|]``. They offer everything.

    A subclass needs ``n`` and its n + 1 ``values``.
    """

    kernel = "by-ones"

    @property
    def values(self) -> NDArray[Any]:
        raise NotImplementedError

    @property
    def optimum(self) -> float:
        best = np.asarray(np.max(self.values)).item()
        return float(best) if float(best) == best else best  # a large integer, or a Fraction

    def fitness(self, population: Population) -> NDArray[Any]:
        return np.asarray(self.values)[np.sum(population, axis=-1, dtype=np.intp)]

    @property
    def optima(self) -> int:
        best = np.flatnonzero(self._levels == self._levels.max())
        return sum(math.comb(self.n, ones) for ones in best.tolist())

    @property
    def by_ones(self) -> NDArray[Any]:
        values = np.asarray(self.values)
        if values.shape != (self.n + 1,) or np.any(values != values):
            raise ValueError(f"the values of {self} must be n + 1 numbers, not {values!r:.60}")
        return values

    def levels(self, chi: Any = 1) -> Levels:
        mutation = as_mutation(chi)
        return proved_levels(*level_rates(self._levels, mutation), self, mutation)

    def reach(self, mutation: Mutation) -> list[Reach]:
        return reaches(self._levels, mutation)

    def uniform_start(self) -> list[arb]:
        with precision():
            return uniform_tails(self._levels)

    @property
    def _levels(self) -> NDArray[np.intp]:
        return ranks(self.values)


@dataclass(frozen=True)
class _OfLength(FunctionOfOnes):
    """Base of those that are given by their length."""

    n: int
    _takes_symbols = False

    def __post_init__(self) -> None:
        set_fields(self, n=integer("n", self.n, least=1, symbolic=self._takes_symbols))


@dataclass(frozen=True)
class _WithGap(_OfLength):
    """Base of those with a distance r to cross."""

    r: int

    def __post_init__(self) -> None:
        super().__post_init__()
        most = None if is_symbolic(self.n) else self.n
        set_fields(self, r=integer("r", self.r, least=1, most=most, symbolic=self._takes_symbols))


@dataclass(frozen=True)
class OneMax(_OfLength):
    """The number of ones.

    Parameters
    ----------
    n
        The number of bits, or a sympy symbol.
    """

    name = "onemax"
    _takes_symbols = True

    @property
    def values(self) -> NDArray[Any]:
        self.require_numbers()
        return np.arange(self.n + 1)

    def rate_formulas(self, chi: sympy.Expr) -> RateFormulas:
        n = self.n
        return RateFormulas(n, _single_flip(chi, n) * (n - j), keeps(chi, n, n))


@dataclass(frozen=True)
class Jump(_WithGap):
    """OneMax with a gap of r − 1 worse values before the optimum.

    Parameters
    ----------
    n, r
        The number of bits, and the distance across the gap, from 1 to n. Each may be a sympy
        symbol.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022.

    Examples
    --------
    >>> Jump(n=5, r=3).values
    array([2, 3, 4, 1, 0, 5])
    """

    name = "jump"
    _takes_symbols = True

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

    Parameters
    ----------
    values
        The fitness at 0, 1, …, n ones.

    Examples
    --------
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
            if not (is_real and abs(np.asarray(value).item()) < 1e308):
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


@dataclass(frozen=True, init=False)
class Cliff(_WithGap):
    """|x| up to n − r ones, and |x| − r + 1/2 beyond.

    Parameters
    ----------
    n
        The number of bits.
    r
        The distance from the local optimum to the optimum; by default ⌊n/3⌋.

    References
    ----------
    Jägersküpper and Storch 2007; Paixão et al. 2017.

    Examples
    --------
    >>> Cliff(n=6).values
    array([0. , 1. , 2. , 3. , 4. , 3.5, 4.5])
    """

    name = "cliff"

    def __init__(self, n: int, r: int | None = None) -> None:
        super().__init__(n, max(1, integer("n", n, least=1) // 3) if r is None else r)

    @property
    def values(self) -> NDArray[Any]:
        ones = np.arange(self.n + 1)
        return np.where(ones <= self.n - self.r, ones, ones - self.r + 0.5)


@dataclass(frozen=True)
class Plateau(_WithGap):
    """OneMax, but flat from n − r ones until the optimum.

    Parameters
    ----------
    n
        The number of bits.
    r
        The distance across the plateau, from 1 to n.

    References
    ----------
    Antipov and Doerr 2021.

    Examples
    --------
    >>> Plateau(n=5, r=3).values
    array([0, 1, 2, 2, 2, 5])
    """

    name = "plateau"

    @property
    def values(self) -> NDArray[Any]:
        ones = np.arange(self.n + 1)
        return np.where(ones < self.n, np.minimum(ones, self.n - self.r), self.n)


@dataclass(frozen=True)
class Hurdle(_WithGap):
    """−⌈z/r⌉ − (z mod r)/r for a string with z zeros: a local optimum at every r-th number of ones.

    Parameters
    ----------
    n
        The number of bits.
    r
        The distance between local optima, from 1 to n.

    Examples
    --------
    >>> Hurdle(n=4, r=2).values
    array([-2. , -2.5, -1. , -1.5,  0. ])
    """

    name = "hurdle"

    @property
    def values(self) -> NDArray[Any]:
        zeros = np.arange(self.n, -1, -1)
        # One rounding, so that a value is the float nearest to a target that names it.
        return (-zeros // self.r * self.r - zeros % self.r) / self.r


@dataclass(frozen=True)
class OffsetJump(_WithGap):
    """r + |x|, but offset + r − |x| in the gap between offset and offset + r ones.

    Parameters
    ----------
    n
        The number of bits.
    r
        The distance across the gap, from 1 to n.
    offset
        The number of ones at the local optimum, from 0 to n − r.

    Examples
    --------
    >>> OffsetJump(n=6, r=3, offset=2).values
    array([3, 4, 5, 2, 1, 8, 9])
    """

    offset: int
    name = "offsetjump"

    def __post_init__(self) -> None:
        super().__post_init__()
        set_fields(self, offset=integer("offset", self.offset, least=0, most=self.n - self.r))

    @property
    def values(self) -> NDArray[Any]:
        ones, far_side = np.arange(self.n + 1), self.offset + self.r
        return np.where((self.offset < ones) & (ones < far_side), far_side - ones, self.r + ones)


@dataclass(frozen=True)
class Trap(_OfLength):
    """The number of ones, but n + 1 at the string of zeros.

    Parameters
    ----------
    n
        The number of bits.

    References
    ----------
    Droste, Jansen and Wegener 2002.

    Examples
    --------
    >>> Trap(n=4).values
    array([5, 1, 2, 3, 4])
    """

    name = "trap"

    @property
    def values(self) -> NDArray[Any]:
        return np.r_[self.n + 1, 1 : self.n + 1]


@dataclass(frozen=True)
class TwoMax(_OfLength):
    """The greater of the numbers of ones and zeros. A run ends at either of its two optima.

    Parameters
    ----------
    n
        The number of bits.

    References
    ----------
    Friedrich et al. 2009.

    Examples
    --------
    >>> TwoMax(n=4).values
    array([4, 3, 2, 3, 4])
    """

    name = "twomax"

    @property
    def values(self) -> NDArray[Any]:
        ones = np.arange(self.n + 1)
        return np.maximum(ones, self.n - ones)


@dataclass(frozen=True)
class Needle(_OfLength):
    """1 at the string of ones, and 0 elsewhere.

    Parameters
    ----------
    n
        The number of bits.

    References
    ----------
    Garnier, Kallel and Schoenauer 1999.

    Examples
    --------
    >>> Needle(n=4).values
    array([0, 0, 0, 0, 1])
    """

    name = "needle"

    @property
    def values(self) -> NDArray[Any]:
        return np.arange(self.n + 1) // self.n


BLOCK = 2**16  # entries of the band that are held at a time


def level_rates(level: NDArray[np.intp], mutation: Mutation) -> tuple[list[Real], list[Real]]:
    """The upgrade and stay rates of the levels, given the level of each number of ones."""
    n, top = len(level) - 1, int(level.max())
    mutation.require_length(n)
    better = list(zip(_next_better(level, 1), _next_better(level, -1), strict=True))
    stay: list[Real] = [1.0] * (top + 1)
    upgrade: list[Real] = [1.0] * top
    with precision():
        copy = below(mutation.chance(n, 0))
        for ones, own, worst in _parents(level, mutation):
            j = level[ones]
            rises = float(own(j + 1)) or max(_leap(mutation, n, ones, to) for to in better[ones])
            upgrade[j] = min(upgrade[j], rises, stay[j + 1])
            stay[j] = float(worst(j)) or max(copy, upgrade[j])
    return upgrade, [1.0, *stay[1:]][:top]


def reaches(level: NDArray[np.intp], mutation: Mutation) -> list[Reach]:
    """For each level j below the top, the reach of the worst parent on level j or above."""
    mutation.require_length(len(level) - 1)
    by_level = {level[ones]: worst for ones, _, worst in _parents(level, mutation)}
    return [by_level[j] for j in range(level.max())]


def _parents(level: NDArray[np.intp], mutation: Mutation) -> Iterator[tuple[int, Reach, Reach]]:
    """Numbers of ones from the fittest down, each with its own reach and the worst so far."""
    n = len(level) - 1
    width = min(mutation.usual_flips(n), max(24, math.isqrt(10**8 // n)))
    fittest_first = np.argsort(-level, kind="stable")[np.sum(level == level.max()) :]
    worst = Reach(np.zeros(1, np.intp), np.ones(1))
    for first in range(0, len(fittest_first), BLOCK // width):
        parents = fittest_first[first : first + BLOCK // width]
        children = level[np.clip(parents[:, None] + np.arange(-width, width + 1), 0, n)]
        order = children.argsort(axis=1)
        band = np.take_along_axis(ones_band(mutation, n, parents, width), order, axis=1)
        chances = np.pad(band[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        starts = np.pad(np.take_along_axis(children, order, axis=1) + 1, ((0, 0), (1, 0)))
        for ones, *steps in zip(parents.tolist(), starts, chances, strict=True):
            own = Reach(*steps)
            worst &= own
            yield ones, own, worst


def _leap(mutation: Mutation, n: int, ones: int, target: int) -> Real:
    """The chance of going straight to another number of ones, from below; 0 if the target is −1."""
    if target < 0:
        return 0.0
    return below(exchange(mutation, n, ones, max(ones - target, 0), max(target - ones, 0)))


def _next_better(level: NDArray[np.intp], step: int) -> list[int]:
    """For each number of ones, the nearest on a higher level in one direction, or -1."""
    levels = level.tolist()
    found = [-1] * len(levels)
    waiting: list[int] = []
    for ones in range(len(levels))[::step]:
        while waiting and levels[waiting[-1]] < levels[ones]:
            found[waiting.pop()] = ones
        waiting.append(ones)
    return found
