"""The rates between the levels of a function of |x|: lower bounds, in time linear in n.

Only a band of the (n+1)×(n+1) mutation matrix is formed. Optima are never parents, since a run
ends with the first.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from theory.model.mutations import Mutation
from theory.model.problems.levels import Reach
from theory.model.transitions import exchange, ones_band
from theory.support.numeric import Real, below, precision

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
