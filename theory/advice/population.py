"""The least population with which a certified bound meets a budget."""

import math
from typing import Any

from theory.model.algorithms import EA
from theory.runtime.bound import Bound
from theory.runtime.methods import runtime_bound
from theory.selections import Selection
from theory.support.arguments import MAX_LAM, rational

RESOLUTION = 1.05  # of λ


def least_lam(selection: Selection, problem: Any, budget: Any, chi: Any = 1) -> Bound | None:
    """The bound at about the least λ for which E[T + λ] ≤ budget is certified, or None.

    λ doubles until the budget is met, or until it only slows a quick run down. It is then bisected
    to 5%. The bound is certified, and that no smaller λ has one is not.

    Parameters
    ----------
    selection, chi
        Those of the EA. The λ that is found is the result's ``ea.lam``.
    problem
        Anything with an upper bound. For `SparseLocalOpt`, this puts a number on (SM3).
    budget
        The expected number of evaluations that is allowed.

    Examples
    --------
    >>> from theory import SparseLocalOpt, Tournament
    >>> least_lam(Tournament(k=3), SparseLocalOpt(40, alpha=1, epsilon=0, m=8), 1e6).ea.lam
    1248
    """
    most = float(rational("budget", budget, above=0, most=1e300))

    def tried(lam: int) -> tuple[float, Bound]:
        bound = runtime_bound(EA(selection, lam, chi), problem)
        return (float(bound) + lam if bound else math.inf), bound

    low, high, before = 0, 1, math.inf
    while (found := tried(high))[0] > most:
        if before < found[0] < 1e4 * high or 2 * high > min(most, MAX_LAM):
            return None
        low, high, before = high, 2 * high, found[0]
    while high > max(low + 1, low * RESOLUTION):
        if (middle := tried((low + high) // 2))[0] <= most:
            high, found = (low + high) // 2, middle
        else:
            low = (low + high) // 2
    return found[1]
