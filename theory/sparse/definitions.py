"""Density, sparsity and deceptive pairs by enumeration: Dang et al. 2022, Definitions 5 to 8."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from theory.model import Population, Problem
from theory.model.problems.problem import all_strings, ranks
from theory.model.values import by_row
from theory.support.arguments import integer
from theory.support.display import Result, Table

MAX_BITS = 16
MAX_LEVELS = 1024


class SetMeasures(Result):
    """How dense and how sparse a set B of strings is, exactly. Distances r run from 1 to n − 1.

    ``density`` is the greatest α such that each member has αn neighbours in B. ``sparsity`` is
    the least ε of (SP1): B fills at most that share of any sphere around a member. ``inflow`` is
    the least constant of (SP2): around any other string, that share is at most inflow/n.
    """

    density: sympy.Rational
    sparsity: sympy.Rational
    inflow: sympy.Rational

    def table(self) -> Table:
        names = ("density α", "sparsity ε", "(SP2) constant")
        return Table("Set", list(zip(names, map(str, self.record().values()), strict=True)))


class Deception(Result):
    """A function under a partition, measured against the definition of SparseLocalOpt(α, ε).

    ``pairs`` are the deceptive pairs (i, j), by the partition's own labels. The union of their
    lower levels has sparsity ``epsilon`` and (SP2) constant ``inflow``, and every A_≥j has density
    at least ``alpha``. Each string below the top level is within ``distance`` of a higher one.
    """

    levels: int
    pairs: tuple[tuple[int, int], ...]
    alpha: sympy.Rational
    epsilon: sympy.Rational
    inflow: sympy.Rational
    distance: int
    top_is_optimal: bool

    def table(self) -> Table:
        shown = ", ".join(map(str, self.pairs[:6])) + (", …" if len(self.pairs) > 6 else "")
        rows = [
            ("levels", self.levels),
            ("deceptive pairs", f"{len(self.pairs)}: {shown}" if self.pairs else "none"),
            ("density α", str(self.alpha)),
            ("sparsity ε", str(self.epsilon)),
            ("(SP2) constant", str(self.inflow)),
            ("distance to a higher level", self.distance),
            ("top level is the optima", self.top_is_optimal),
        ]
        return Table("Density, sparsity and deceptive pairs", rows)


def measure_set(strings: ArrayLike) -> SetMeasures:
    """The exact density and sparsity of a set of strings.

    Parameters
    ----------
    strings : array_like
        One row of at most 16 zeros and ones for each member.

    References
    ----------
    Definitions 5 to 8 of Dang et al. 2022.

    Examples
    --------
    >>> measure_set([[0, 0, 0, 0], [1, 0, 0, 0]]).sparsity
    1/4
    """
    rows = np.asarray(strings)
    if rows.ndim != 2 or not len(rows) or not np.isin(rows, (0, 1)).all():
        raise ValueError(f"strings must be rows of zeros and ones, not {strings!r:.60}")
    n = integer("n", rows.shape[1], least=1, most=MAX_BITS)
    members = np.zeros(2**n, bool)
    members[rows.astype(int) @ (1 << np.arange(n))] = True
    density = sympy.Rational(int(members[_neighbours(n)][members].sum(axis=1).min()), n)
    return SetMeasures(density, *_sparsity(members, n))


def deception(problem: Problem, partition: Callable[[Population], ArrayLike]) -> Deception:
    """The deceptive pairs, density and sparsity of a problem with n ≤ 16 under a partition.

    All strings are listed, so the measures are exact. The class itself is asymptotic: one n gives
    the constants, and they must stay bounded as n grows.

    Parameters
    ----------
    problem : Problem
    partition : callable
        The level of each row of a 0/1 matrix, as whole numbers that rise towards the optimum. It
        need not follow fitness.

    References
    ----------
    Definitions 5 to 8 of Dang et al. 2022.

    Examples
    --------
    >>> from theory import Jump
    >>> deception(Jump(n=8, r=2), lambda x: x.sum(axis=1)).pairs[:3]
    ((0, 7), (1, 7), (2, 7))
    """
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a problem, such as an Objective, not {problem!r}")
    n = integer("n", problem.n, least=1, most=MAX_BITS)
    strings = all_strings(n)
    given = by_row("partition", partition, strings)
    if given.dtype.kind not in "biuf" or (given % 1 != 0).any():
        raise ValueError("partition must be a function that gives each row a whole number")
    labels, level = np.unique(given.astype(int), return_inverse=True)
    integer("the number of levels", len(labels), most=MAX_LEVELS)
    fitness, top = ranks(problem.fitness(strings)), len(labels) - 1
    best, worst = np.full(top + 1, -np.inf), np.full(top + 1, np.inf)
    np.maximum.at(best, level, fitness)
    np.minimum.at(worst, level, fitness)
    lower, upper = np.nonzero(np.triu(best[:, None] >= worst, 1))
    # Of the sets A_≥j that hold a string, the smallest has the fewest of its neighbours.
    every = np.arange(top + 1)
    floor = np.maximum.accumulate(np.where(np.isin(every, upper), every, 0))[level]
    neighbours = _neighbours(n)
    fewest = (level[neighbours] >= floor[:, None]).sum(axis=1).min()
    distance, seen = 0, level
    while (seen <= level)[level < top].any():
        distance, seen = distance + 1, np.maximum(seen, seen[neighbours].max(axis=1))
    pairs = tuple(zip(labels[lower].tolist(), labels[upper].tolist(), strict=True))
    density = sympy.Rational(int(fewest), n)
    top_is_optimal = np.array_equal(level == top, fitness == fitness.max())
    sparsity = _sparsity(np.isin(level, lower), n)
    return Deception(top + 1, pairs, density, *sparsity, distance, top_is_optimal)


def _neighbours(n: int) -> NDArray[Any]:
    return np.arange(2**n)[:, None] ^ (1 << np.arange(n))


def _sparsity(members: NDArray[np.bool_], n: int) -> tuple[sympy.Rational, sympy.Rational]:
    """The least ε of (SP1), and the least constant of (SP2)."""
    counts = np.zeros((n + 1, 2**n), np.int32)  # of members at distance r from x, in the bits seen
    counts[0] = members
    for flipped in _neighbours(n).T:
        counts[1:] += counts[:-1, flipped]

    def fullest(centres: NDArray[np.bool_]) -> sympy.Rational:
        most = counts[:, centres].max(axis=1, initial=0)
        shares = (sympy.Rational(int(most[r]), math.comb(n, r)) for r in range(1, n))
        return max(shares, default=sympy.S.Zero)

    return fullest(members), n * fullest(~members)
