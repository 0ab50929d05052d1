"""The method "exact": with a single parent, E[T] itself is computed, and bounded from both sides.

docs/chain-proof.md explains the arithmetic.
"""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb

from theory.model.algorithms import EA, Algorithm, MuPlusLambda
from theory.model.mutations import Mutation
from theory.model.shape import shape_of
from theory.model.transitions import prefix_rates
from theory.runtime.bound import Bound, Side
from theory.runtime.method import Method, Parameters, Question, needs_no_noise, needs_plain_ea
from theory.runtime.single_parent.chain import best_of, hitting_times, mutation_matrix
from theory.runtime.single_parent.wide import Wide
from theory.support.arguments import is_symbolic
from theory.support.numeric import ball, precision
from theory.symbols import gamma

MAX_CHAIN_N = 2000


class Generations(NamedTuple):
    """Two balls: the expected number of generations lies from the first's least to the other's."""

    least: arb
    most: arb


ENDLESS = Generations(arb("inf"), arb("inf"))


def breeds_from_one(algorithm: Algorithm) -> bool:
    """Whether all children of a step come from the best of the step before, or from an elite."""
    if isinstance(algorithm, EA):
        if is_symbolic(algorithm.selection, algorithm.lam) or algorithm.crossover:
            return False
        if not algorithm.selection.has_beta:
            return False
        first = sympy.Rational(1, algorithm.lam)
        with precision():
            if shape_of(algorithm.selection).beta(ball(first)) < 1:
                return False
        return bool(algorithm.selection.formula.subs(gamma, first) == 1)
    return algorithm.has_one_parent


def expected_generations(question: Question) -> Generations:
    """From a uniform start, or else from the worst. It is infinite if a run may never end."""
    with precision():
        if question.level_by_ones is None:
            return _on_leading_ones(question.ea.mutation, question.n, question.uniform)
        return _by_ones(question.ea, tuple(question.level_by_ones), question.uniform)


@lru_cache(maxsize=4)  # both sides ask
def _by_ones(ea: Any, level_by_ones: tuple[int, ...], uniform: bool) -> Generations:
    n, order = len(level_by_ones) - 1, np.argsort(level_by_ones, kind="stable")
    levels = np.sort(level_by_ones)
    parents = order[levels < levels[-1]]
    if not len(parents):
        return Generations(arb(0), arb(0))
    moves = best_of(ea.lam, mutation_matrix(ea.mutation, n)[np.ix_(parents, order)], levels)
    if isinstance(ea, MuPlusLambda):  # a worse child leaves its parent in place
        moves = moves.only(levels >= levels[: len(parents), None])
    times = hitting_times(moves)
    if times is None:
        return ENDLESS
    if not uniform:
        worst = np.lexsort((times.mantissa, times.exponent))[-1]
        return Generations(arb(0), times[worst].ball())
    first = Wide.of(arb.bin_uiui(n, ones) / arb(2) ** n for ones in order.tolist())
    expected = (best_of(ea.first_cost, first, levels) * times).total().ball()
    return Generations(expected, expected)


def _on_leading_ones(mutation: Mutation, n: int, uniform: bool) -> Generations:
    """Level j is left at the rate s_j, and a uniform start visits it half of the time."""
    one_given_bit = mutation.chance(n, 1) / n  # the last level's rate, and the least
    if one_given_bit.is_zero():
        return ENDLESS
    rates = prefix_rates(mutation, n).extend
    least = sum(1 / rate.upper() for rate in rates)
    most = sum(1 / rate.lower().max(one_given_bit.lower()) for rate in rates)
    return Generations(least / 2, most / 2) if uniform else Generations(arb(0), most)


def _obstacle(question: Question) -> str:
    ea, levels = question.ea, question.level_by_ones
    if not breeds_from_one(ea):
        return needs_plain_ea(question) or (
            "The runtime is exact only with a single parent: for the (1+λ) and (1,λ) EAs, and "
            "for a selection that takes only the best member."
        )
    if reason := needs_no_noise(question):
        return reason
    if is_symbolic(ea, question.problem):
        return "The exact runtime needs numbers."
    if levels is None:
        if isinstance(ea, MuPlusLambda) and ea.lam == 1 and question.problem.free_riders:
            return ""
        return (
            "The runtime of a single parent is exact only on a function of the number of ones, "
            "and for the (1+1) EA on LeadingOnes."
        )
    if question.n > MAX_CHAIN_N:
        return f"The exact runtime is limited to n ≤ {MAX_CHAIN_N}."
    has_ties = np.count_nonzero(levels < levels.max()) > levels.max()
    if isinstance(ea, EA) and ea.lam > 1 and has_ties:
        return "Members of equal fitness share the children, so there is no single parent."
    return ""


def _bound(side: Side, question: Question, saved: Parameters | None = None) -> Bound:
    ea, problem = question.ea, question.problem
    found = expected_generations(question)
    start = "for a uniform start" if question.uniform else "from any start"
    assumed = [f"Holds {start}. It is the exact E[T], but for rounding."]
    if found is not ENDLESS:
        value = side.round(ea.lam * (found.most if side is Side.UPPER else found.least))
    else:
        reason = f"E[T] is infinite: under {ea.mutation}, some runs never reach an optimum."
        if side is Side.UPPER:
            return Bound(ea, problem, "exact", reason=reason)
        value, assumed = float("inf"), [f"Holds {start}. {reason}"]
    parameters = {"start": question.start}
    return Bound(
        ea, problem, "exact", value, parameters=parameters, assumptions=tuple(assumed), side=side
    )


def _method(side: Side) -> Method:
    bound = partial(_bound, side)
    return Method("exact", side, _obstacle, bound, bound, ("start",), is_for=breeds_from_one)


EXACT_UPPER, EXACT_LOWER = _method(Side.UPPER), _method(Side.LOWER)
