"""The expected time of a chain that climbs levels or restarts: solved in floats, then verified.

A state's *time* is the expected number of generations until the optimum or a restart, and its
*chance* is the probability that the optimum comes first. From the restart state, the optimum
takes time/chance generations.
"""

import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from flint import arb
from threadpoolctl import ThreadpoolController

from theory.model.transitions import Floats
from theory.runtime.chains.binomial import NEGLIGIBLE
from theory.support.numeric import precision

LEAK = 2.0**-34  # every step restarts this often on purpose, which pays for rounding its rates
SLACK = 2.0**-41  # the solution is for a chain that is worse by this much, so that it verifies
ERROR = 2.0**-43  # the relative error of a sum of up to 1000 products of positive floats
UNDERFLOW = 2.0**-1000  # more than all the underflows of such a sum

_BLAS_LOCK = threading.RLock()


@cache
def _blas() -> ThreadpoolController:
    _ = scipy.linalg  # loaded only now, as that is slow; it brings a BLAS of its own
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Linear algebra on one thread, since on small matrices more only wait.

    The count is the whole process's, so it changes only under a lock.
    """
    with precision(), _BLAS_LOCK, _blas().limit(limits=1):
        yield


@dataclass(frozen=True)
class Step:
    """One generation from the states of a level (rows): to the same level, and to higher ones.

    The moves to higher levels are made only once in 2^shift times. All else is a restart.
    """

    stay: Floats
    moves: list[tuple[int, Floats]]
    shift: int = 0


@dataclass(frozen=True)
class Outlook:
    """For the states of a level: time from above, and chance from below as ``chance``·2^scale."""

    time: Floats
    chance: Floats
    scale: int = 0


def cells(tails: Floats) -> Floats:
    """From P(X ≥ count) to the chance that X rounds down to each count."""
    return -np.diff(tails, append=0)


@one_thread()
def expected_generations(
    steps: Iterable[tuple[int, Step]], top: int, restart: int, start: Step | None
) -> arb:
    """An upper bound on the chain's time to level ``top``, given its steps from the top down.

    Restarts go to the state ``restart`` of level 0. So does the start, unless it is given.
    """
    outlooks: dict[int, Outlook] = {}
    for level, step in steps:
        states = len(step.stay)
        outlooks.setdefault(top, Outlook(np.zeros(states), np.ones(states)))
        outlooks[level] = _solve(_leaky(step.stay), _onward(step, outlooks, cost=1))
    time, chance = _at(outlooks[0], restart)
    if start is None:
        return time / chance
    first_time, first_chance = _at(_onward(start, outlooks, cost=0), 0)
    return first_time + (1 - first_chance) * time / chance


def one_level(stay: Floats, leaves: Floats, state: int, shift: int = 0) -> tuple[arb, arb]:
    """A state's time and chance, where leaving its level is the goal."""
    goal = {1: Outlook(np.zeros(1), np.ones(1))}
    onward = _onward(Step(stay, [(1, leaves)], shift), goal, cost=1)
    return _at(_solve(_leaky(stay), onward), state)


def _at(outlook: Outlook, state: int) -> tuple[arb, arb]:
    return arb(outlook.time[state]), arb(outlook.chance[state]) * arb(2) ** outlook.scale


def _leaky(rates: Floats) -> Floats:
    return np.where(rates > NEGLIGIBLE, rates * (1 - LEAK), 0)


def _onward(step: Step, outlooks: dict[int, Outlook], cost: int) -> Outlook:
    """What a generation costs, and what its moves to higher levels bring."""
    time = np.full(len(step.stay), cost + UNDERFLOW)
    chances = []
    for level, rates in step.moves:
        rates, there = _leaky(rates), outlooks[level]
        time += rates @ there.time
        gained = rates @ there.chance * (1 - ERROR) - UNDERFLOW
        if gained.max() > 0:
            chances.append((np.maximum(gained, 0), there.scale))
    scale = max((math.frexp(x.max())[1] + power for x, power in chances), default=0)
    chance = sum((np.ldexp(x, max(power - scale, -3000)) for x, power in chances), 0 * time)
    total_error = ERROR * (1 + len(step.moves) / 500)
    chance = np.maximum(chance * (1 - total_error) - UNDERFLOW, 0)
    return Outlook(time * (1 + 2 * total_error), chance, scale - step.shift)


def _solve(stay: Floats, onward: Outlook) -> Outlook:
    """Solve x = stay·x + onward, from above for the time and from below for the chance."""

    def solution(factor: float, known: Floats) -> Floats:
        # The transpose needs no pivoting, which keeps small entries of the solution accurate.
        lapack, matrix = scipy.linalg.lapack, stay * -factor
        matrix.flat[:: len(stay) + 1] += 1
        factors, pivots, _ = lapack.dgetrf(matrix.T, overwrite_a=True)
        return lapack.dgetrs(factors, pivots, factor * known, trans=1)[0]

    time = solution(1 + SLACK, onward.time)
    chance = np.maximum(solution(1 - SLACK, onward.chance) - NEGLIGIBLE, 0)
    enough_time = (stay @ time + onward.time) * (1 + ERROR) + UNDERFLOW
    safe_chance = np.maximum((stay @ chance + onward.chance) * (1 - ERROR) - UNDERFLOW, 0)
    if not (np.all(time >= np.maximum(enough_time, 0)) and np.all(chance <= safe_chance)):
        raise ArithmeticError("a chain's solution failed its verification; please report this")
    power = math.frexp(chance.max())[1]
    return Outlook(time, np.ldexp(chance, -power), onward.scale + power)
