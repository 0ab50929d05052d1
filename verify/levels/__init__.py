"""A user's levels against the problem itself: the claimed rates, and the strict order."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.external import as_problem
from sim.mutation import flip_law
from theory import EA, Levels, OnePlusOne, PowerLaw
from theory.model.algorithms import Algorithm
from theory.model.mutations import Mutation
from theory.model.problems import Problem
from theory.support.arguments import integer
from verify.levels.rates import Claimed, can_list, on_all_strings, on_some_strings
from verify.levels.strings import LevelMap, Partition, StringSampler, sampled, visited
from verify.verdicts import Evidence, Kind, Verdict

MAX_SAMPLED_N = 2000
USUAL_STRINGS = 200
MOST_BITS = 500_000  # in the strings that are tested by default, beyond the usual number


@dataclass(frozen=True, repr=False)
class LevelsVerdict(Verdict):
    """Where it is refuted, ``level`` and ``string`` say which claim breaks, and on what."""

    level: int | None = None
    string: str | None = None


def check_levels(
    problem: Problem,
    levels: Levels,
    level_of: LevelMap,
    ea: Algorithm | None = None,
    *,
    chi: Any = None,
    mutation: Mutation | None = None,
    sampler: StringSampler | None = None,
    strings: int | None = None,
    seed: int = 1,
) -> LevelsVerdict:
    """Test that fitness rises strictly from level to level, and that mutation has the given rates.

    Up to about n = 20, every string is checked exactly. Beyond, a sample is, spread over the
    levels. A level that stays untested makes the verdict inconclusive.

    Parameters
    ----------
    problem : Problem
    levels : Levels
    level_of : callable
        Maps the rows of a matrix of strings to levels: 0 is the lowest, and ``len(levels)`` is
        that of the optima.
    ea, chi, mutation : optional
        One of them names the mutation. By default it is bitwise, at χ = 1.
    sampler : callable, optional
        ``sampler(rng, count)`` returns strings to test. Without it they come from runs of ``ea``.
        A search adds strings on the levels that are still missing.
    strings : int, optional
        How many strings of the sample have their rates tested.
    seed : int

    Examples
    --------
    >>> from theory import Objective
    >>> ones = lambda x: x.sum(axis=1)
    >>> problem = Objective(n=4, fitness=ones, optimum=4)
    >>> verdict = check_levels(problem, Levels([0.3, 0.3, 0.2, 0.2], [0.3] * 4), ones)
    >>> print(verdict.status, verdict.level, verdict.string)
    refuted 3 1110
    """
    problem = as_problem(problem)
    if not isinstance(levels, Levels):
        raise ValueError(f"levels must be a Levels, not {levels!r:.60}")
    if ea is not None and (chi is not None or mutation is not None):
        raise ValueError("chi and mutation must not be given beside ea, which has its own")
    mutation = getattr(ea or OnePlusOne(chi, mutation), "mutation", None)
    if not isinstance(mutation, Mutation):
        raise ValueError(
            f"ea must have a mutation, whose rates the levels give, unlike {ea!r:.60}; "
            "check_proof tests a level-based proof for other algorithms"
        )
    ea = ea or EA(PowerLaw(c=0.3), lam=100, chi=chi)
    n = integer("n", problem.n, least=1, most=MAX_SAMPLED_N)
    mutation.require_length(n)
    partition = Partition(problem, level_of, len(levels))
    claimed = Claimed(partition, levels.at(mutation, n=n), flip_law(mutation, n))
    if sampler is None and can_list(claimed, mutation):
        method, found = Evidence.COMPUTATION, on_all_strings(claimed, mutation)
    else:
        if strings is None:
            strings = max(USUAL_STRINGS, min(len(levels), MOST_BITS // n))
        count = integer("strings", strings, least=1, most=10**5)
        rng = np.random.default_rng(integer("seed", seed, least=0))
        pool = sampled(sampler, 10 * count, n, rng) if sampler else visited(problem, ea, seed)
        pool = partition.completed(pool, rng)
        method, found = Evidence.SAMPLING, on_some_strings(claimed, pool, count, rng)
    statement = f"The levels of {problem} rise strictly and have the given rates"
    return LevelsVerdict(statement, "your levels", Kind.FINITE_BOUND, method, **found._asdict())
