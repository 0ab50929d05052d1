"""What the checker is told of an algorithm and a problem, and the nested sets that follow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from theory.checker.margins import CONVERSION, SMALLEST

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
#: The place of each number of ones, from 0. Set a holds the strings at place a or above, and the
#: last set is the optima.
Order: TypeAlias = Indices


class Enclosed(NamedTuple):
    """Arrays with ``low`` ≤ the true chances ≤ ``high``, entry by entry."""

    low: Floats
    high: Floats


class Noise(NamedTuple):
    """A noise with a known law, and the selection that sees it (§1 of docs/noise-proof.md).

    Attributes
    ----------
    level_rates, level_shares
        As in `Setting`, for the levels of the true fitness.
    tournaments, parents
        Gives the chances that selection is a tournament of 1, 2, … members. For truncation, μ
        rounded down and up stands in its place.
    gaps
        Under Gaussian noise, at most each level's lead over the one before, in units of σ.
    level, seen
        Under prior noise, the level of each number of ones, and its chance to be seen above each
        value. That is a sum of at most n + 1 enclosed chances.
    """

    level_rates: Floats
    level_shares: Sequence[arb] | None
    tournaments: Callable[[int], Sequence[arb]]
    parents: tuple[int, int] | None = None
    gaps: Sequence[float] = ()
    level: Order | None = None
    seen: Any = None


class Sparse(NamedTuple):
    """A set B of strings, which alone can outrank a string on a higher level.

    A child of a member of B is in B with a chance of at most ``stay``, and any other child with at
    most ``inflow``. The strings on level l or above are all fitter than the others, unless l is
    one of the ``levels``. For each pair (j, l) of ``lifted``, a string on level j or above that is
    no fitter than one below j has a child on level l or above with at least ``lift``·R(l, l).
    """

    stay: float
    inflow: float
    levels: Sequence[int]
    lift: float
    lifted: Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Setting:
    """The EA on a problem. The checker takes all of this on trust, and nothing else.

    Attributes
    ----------
    lam, beta
        The population's size, and an enclosure of the selection's β, which is concave.
    uniform
        Whether the first population is uniform. Otherwise it may be any.
    moves
        Gives the chance that a parent with i ones has a child with j ones.
    level
        The rank in fitness of each number of ones, or None unless fitness depends on nothing else.
    level_rates
        Gives R(j, l) from below: the chance of a child above level l, for every parent that is on
        level j or above and is no optimum.
    level_shares
        The chance that a uniform string is on each level or above, where that is known.
    free_riders
        Whether level j is j leading ones, and the bits behind the first zero never matter.
    extensions
        Gives the chance to keep j leading ones and flip the next bit. It is None unless there are
        free riders and each child flips its bits independently, at a rate of at most ½.
    optima
        At least the number of optimal strings, where that is known.
    nearness, noise
        Where selection does not rank by the true fitness, no level is given, and β only limits the
        share of any members. A function of |x| then has its `nearness_of`, and a noise its law.
    sparse
        The set that outranks some levels. Without one, fitness rises strictly from level to level.
    """

    lam: int
    beta: Callable[[arb], arb]
    uniform: bool
    moves: Callable[[], Enclosed]
    level: Order | None
    level_rates: Callable[[], Floats]
    level_shares: Sequence[arb] | None
    free_riders: bool
    extensions: Callable[[], Sequence[arb]] | None
    optima: int | None
    nearness: Order | None = None
    noise: Noise | None = None
    sparse: Sparse | None = None


def below(chances: Iterable[arb]) -> Floats:
    """Floats from 0 to 1 that are at most these chances."""
    floats = np.array([float(x.lower()) * (1 - CONVERSION) for x in chances])
    return np.where(floats > SMALLEST, floats.clip(max=1), 0)


def above(chances: Iterable[arb]) -> Floats:
    """Floats from `SMALLEST` to 1 that are at least these chances."""
    return np.fmin([float(x.upper()) * (1 + CONVERSION) for x in chances], 1).clip(min=SMALLEST)


def nearness_of(level: Order) -> Order:
    """The order by the number of flips to the nearest optimum."""
    optimal = np.flatnonzero(level == level.max())
    distances = abs(np.arange(len(level))[:, None] - optimal).min(axis=1)
    return distances.max() - distances


def uniform_shares(n: int) -> list[arb]:
    """The chance that a uniform string has each number of ones."""
    return [arb.bin_uiui(n, ones) / arb(2) ** n for ones in range(n + 1)]


def uniform_tails(order: Order) -> list[arb]:
    """The chance that a uniform string is at each place or above."""
    shares = [arb(0)] * (order.max() + 1)
    for place, share in zip(order.tolist(), uniform_shares(len(order) - 1), strict=True):
        shares[place] += share
    return list(accumulate(shares[::-1]))[::-1]


def into_sets(moves: Floats, order: Order) -> Floats:
    """For each parent's number of ones, the chance of each set after the first.

    It is a sum of at most n + 1 moves, and has that many roundings.
    """
    sizes = np.bincount(order)[::-1].cumsum()[::-1]
    return moves[:, np.argsort(-order)].cumsum(axis=1)[:, sizes[1:] - 1]


def by_place(extreme: np.ufunc, rows: NDArray[Any], order: Order) -> NDArray[Any]:
    """The least or the greatest of the rows at each place below the optima."""
    lowest_first = np.argsort(order)
    firsts = order[lowest_first].searchsorted(np.arange(order.max() + 1))
    return extreme.reduceat(rows[lowest_first], firsts)[:-1]
