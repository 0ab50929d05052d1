"""The runtime's exact mean and distribution, from the algorithm's whole Markov chain."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.exact.chains import BLOCK, chain_for
from sim.mutation import Floats
from theory.model.algorithms import Algorithm
from theory.support.arguments import integer

MAX_RUNTIME = 1e280  # beyond it, probabilities that a float cannot hold would matter
MAX_GENERATIONS = 10**7


@np.errstate(all="ignore")
def exact_runtime(ea: Algorithm, problem: Any, start: ArrayLike | None = None) -> float:
    """E[T] from a uniform start or from ``start``, by solving the algorithm's chain.

    A state is a population without an optimum: a histogram over |x| for a function of |x|, and a
    multiset of strings for any other problem. Where only the best member matters, it is the whole
    state. There may be 20,000 states. The solver never subtracts, so the result has about twelve
    right digits even if it is astronomical; for a population under Gaussian noise, about seven.

    Parameters
    ----------
    ea
        The EA without crossover, with any selection, or a (1+1), (1+λ) or (1,λ) EA.
    problem
        Any problem with a known optimum. It may have a target and a built-in noise; an elitist
        under noise needs ``reevaluate=True``.
    start
        The first string or population. By default it is uniform.

    Returns
    -------
    float
        The mean, or inf where a run may never reach an optimum.

    Examples
    --------
    >>> from theory import EA, Flips, OneCommaLambda, OneMax, OnePlusOne, PowerLaw
    >>> round(exact_runtime(EA(PowerLaw(c=0.5), lam=6, chi=1), OneMax(n=5)), 8)
    22.84744993
    >>> round(exact_runtime(OneCommaLambda(lam=5), OneMax(n=100)), 6)
    8176.265686
    >>> exact_runtime(OnePlusOne(mutation=Flips(2)), OneMax(n=10))
    inf
    """
    chain = chain_for(ea, problem, start)
    if chain.may_never_end:
        return math.inf
    runtime = _expected_cost(chain.rows())
    if not runtime < MAX_RUNTIME:
        raise ValueError(f"the exact chain needs runtimes below {MAX_RUNTIME}, unlike {problem}'s")
    return runtime


def _expected_cost(chain: Floats) -> float:
    """Eliminate every state; the last row, which is the start, is left with its total cost.

    As in the method of Grassmann, Taksar and Heyman, 1 − P(stay) is the sum of the ways to leave.
    The checker and the estimator have eliminations of their own, since this one checks them.
    """
    states = len(chain) - 1
    for first in range(0, states, BLOCK):
        end = min(first + BLOCK, states)
        width, onward = end - first, chain[first:end, end:]
        panel = np.c_[chain[first:end, first:end], onward[:, :-1].sum(axis=1), np.eye(width)]
        for state in range(width):
            rest = panel[:, state + 1 :]
            pivot = rest[state] / rest[state, : width - state].sum()
            rest += np.outer(panel[:, state], pivot)
            rest[state] = pivot
        leaving = panel[:, width + 1 :] @ onward  # expected visits, times what a visit leads to
        for row in range(end, states + 1, 4 * BLOCK):
            rows = chain[row : row + 4 * BLOCK]
            rows[:, end:] += rows[:, first:end] @ leaving
    return float(chain[-1, -1])


class ExactDistribution(NamedTuple):
    """P(T > tλ) and P(T ≤ tλ) for t = 0, 1, …. Each keeps its digits where it is tiny."""

    unsolved: Floats
    solved: Floats


@np.errstate(all="ignore")
def exact_distribution(
    ea: Algorithm, problem: Any, generations: int, start: ArrayLike | None = None
) -> ExactDistribution:
    """The runtime's distribution up to so many generations, from the chain of `exact_runtime`.

    Parameters
    ----------
    ea, problem, start
        As for `exact_runtime`.
    generations
        The last t, at most 10⁷.

    Examples
    --------
    >>> from theory import OneMax, OnePlusOne
    >>> exact_distribution(OnePlusOne(chi=0.5), OneMax(n=1), generations=2).unsolved.round(12)
    array([0.5  , 0.25 , 0.125])
    """
    generations = integer("generations", generations, least=0, most=MAX_GENERATIONS)
    chain = chain_for(ea, problem, start)
    rows = chain.rows()[:, :-1]
    unsolved, ending = np.ones(generations + 1), np.zeros(generations + 1)
    law = rows[-1]
    for generation in range(chain.first_generation, generations + 1):
        unsolved[generation], ending[generation] = law[:-1].sum(), law[-1]
        law = law[:-1] @ rows[:-1]
    return ExactDistribution(unsolved.clip(max=1), ending.cumsum().clip(max=1))
