"""The method "exact": with a few parents, the runtime's mean and distribution are computed.

This file says where the method applies, and hands the checker its inputs. docs/exact-proof.md is
the proof, and `theory.checker.exact` has its steps.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.checker.exact import absorption, moves
from theory.checker.exact.absorption import Means, Powers
from theory.checker.exact.wide import Wide
from theory.checker.margins import NODE_REACH, SMALLEST
from theory.checker.setting import Enclosed
from theory.model import EA, Algorithm, MuPlusLambda, OneCommaLambda
from theory.model.problems.problem import ranks
from theory.model.shape import shape_of
from theory.model.transitions import prefix_rates
from theory.runtime.bound import Bound, Side
from theory.runtime.method import Method, Parameters, Question, needs_plain_ea
from theory.support.arguments import is_symbolic
from theory.support.numeric import ball, precision
from theory.symbols import gamma

MAX_CHAIN_N = 2000
MAX_STATES = 6000
MAX_PARENTS = 16
MAX_NODES = 4 * 10**6  # of the trapezoid rule under Gaussian noise, times n + 1
#: Up to here a chain takes about a second, and gives the distribution too.
FEW_STATES = 1024
#: The chances to have reached each level are refined until they are this close, or until the cubes
#: of the chains' sizes add up to so much. That suffices for every level at n = 500.
CLOSE, MAX_WORK = 1e-9, 2 * 10**10


def parents_of(ea: Any) -> moves.Parents | None:
    """The few strings from which all of a step's children come, or None if there are more."""
    if is_symbolic(ea) or ea.crossover:
        return None
    with precision():
        if isinstance(ea, EA):
            weights = _rank_weights(ea) if ea.selection.has_beta else []
        elif isinstance(ea, MuPlusLambda | OneCommaLambda) and ea.mu <= MAX_PARENTS:
            weights = [1 / arb(ea.mu)] * ea.mu
        else:
            return None
    is_elitist = isinstance(ea, MuPlusLambda)
    return moves.Parents(weights, ea.first_cost, ea.lam, is_elitist) if weights else None


def _rank_weights(ea: EA) -> list[arb]:
    """The chance of each rank up to the last that is ever selected, if that is among the first."""
    tops, formula = [arb(0)], ea.selection.formula
    # A smooth β cannot end flat, and the exact value of a high power would take for ever.
    may_end_flat = formula.has(sympy.Min, sympy.Max, sympy.Piecewise, sympy.Abs)
    for rank in range(1, min(ea.lam, MAX_PARENTS) + 1):
        share = sympy.Rational(rank, ea.lam)
        top = shape_of(ea.selection).beta(ball(share))
        if rank == ea.lam or (may_end_flat and not top < 1 and formula.subs(gamma, share) == 1):
            weights = [after - before for before, after in pairwise([*tops, arb(1)])]
            return weights if all(weight > 0 for weight in weights) else []
        tops.append(top)
    return []


def keeps_few_parents(ea: Algorithm) -> bool:
    """Whether the method is tried unasked. An `EA` that may select all its members must name it."""
    parents = parents_of(ea)
    return parents is not None and (not isinstance(ea, EA) or len(parents.weights) < max(2, ea.lam))


@dataclass(frozen=True)
class Chain:
    """All that the chain depends on, as plain data that a cache can go by.

    ``values`` is the fitness by |x|, or None on LeadingOnes. ``goal`` counts the classes, or the
    numbers of leading ones, that end no run. As a `Tail`, it gives the runtime's distribution.
    """

    ea: Any
    n: int
    values: tuple[float, ...] | None
    goal: int
    noise: Any = None

    @staticmethod
    def of(question: Question) -> "Chain":
        """For a function of |x| or LeadingOnes, with any target and any noise that has a law."""
        problem: Any = question.problem
        levels, noise = problem.noiseless.level_by_ones, problem.noise
        if levels is None:
            goal, _ = problem.plain.prefix_reaching(problem.optimum)
            return Chain(question.ea, problem.n, None, goal)
        values, goal = tuple(problem.plain.by_ones.tolist()), int(np.sum(levels < levels.max()))
        is_noisy = noise is not None and (noise.sigma or noise.flips(problem.n))
        return Chain(question.ea, problem.n, values, goal, noise if is_noisy else None)

    @property
    def parents(self) -> Any:
        return parents_of(self.ea)

    @property
    def states(self) -> int:
        mu = len(self.parents.weights)
        return math.comb(self.goal + mu - 1, mu)

    @property
    def levels(self) -> NDArray[np.intp]:
        """The rank of each class's fitness, rising. All optimal classes share the last."""
        levels = np.sort(ranks(self.values or range(self.n + 1)))
        return np.minimum(levels, levels[self.goal])

    def moves(self) -> Wide:
        """The checker's chain."""
        with precision():
            law = self.ea.mutation.law(self.n)
            if self.values is None:
                return moves.chain_on_leading_ones(law, self.ea.lam, self.goal)
            ones, seen = np.argsort(ranks(self.values), kind="stable"), None
            values = np.array(self.values)[ones]
            if self.noise is not None and self.noise.sigma:
                seen = moves.gaussian_noise(values, ball(self.noise.sigma), self.ea.lam)
            elif self.noise is not None:
                seen = moves.prior_noise(self.noise.flips(self.n).law(self.n), ones, ranks(values))
            return moves.chain_by_ones(self.parents, law, ones, self.levels, seen)

    def at(self, t: int) -> arb:
        """A ball around P(τ > t), where generation τ is the first with an optimum."""
        return self._balls(t)[0]

    def solved_by(self, t: int) -> arb:
        """A ball around P(τ ≤ t)."""
        return self._balls(t)[1]

    def _balls(self, t: int) -> tuple[arb, arb]:
        least, most, least_left, most_left = (arb(x[0, -1]) for x in _powers(self).at([t]))
        left = least_left.max(1 - most).union(most_left.min(1 - least))
        return left, least.max(1 - most_left).union(most.min(1 - least_left))


@lru_cache(maxsize=4)  # both sides ask
def _means(chain: Chain) -> Means:
    with precision():
        return absorption.mean_times(chain.moves()) if chain.goal else Means([arb(0)], arb(0))


@lru_cache(maxsize=2)
def _powers(chain: Chain) -> Powers:
    return Powers(chain.moves(), chain.states)


def expected_generations(question: Question) -> tuple[arb, arb]:
    """Balls below and above E[τ], from the question's start, if it meets no obstacle.

    Both are infinite if a run may never end.
    """
    chain, mutation, n = Chain.of(question), question.ea.mutation, question.n
    with precision():
        if chain.values is not None or chain.ea.lam > 1:
            means = _means(chain)
            if question.uniform or not means.worst.is_finite():
                return means.until[-1], means.until[-1]
            return arb(0), means.worst
        # The (1+1) EA on LeadingOnes needs no matrix, and so has no limit on n.
        flips = 1 + np.flatnonzero(mutation.support(n)[1 : n - chain.goal + 2])
        if not len(flips):  # none can leave the last level
            return arb("inf"), arb("inf")
        one_mask = mutation.chance(n, int(flips[0])) / arb.bin_uiui(n, int(flips[0]))
        rates = prefix_rates(mutation, n).extend[: chain.goal]
        least, most = absorption.waits_on_leading_ones(rates, one_mask)
        return (least / 2, most / 2) if question.uniform else (arb(0), most)


class ExactProgress(NamedTuple):
    """When the best string so far reaches each level: a rank of fitness, counted from 0."""

    chain: Chain

    def _firsts(self) -> NDArray[np.intp]:
        """For each level, the first state whose best member is on it or above."""
        levels, chain = self.chain.levels, self.chain
        best = moves.parent_states(chain.goal, len(chain.parents.weights))[:, 0]
        return levels[best].searchsorted(np.arange(levels[-1] + 1))

    def generations(self) -> list[arb]:
        """For each level, a ball around the mean generations until it or a higher one is met."""
        return [_means(self.chain).until[first] for first in self._firsts()]

    def reached(self, generations: Sequence[int]) -> Enclosed:
        """At [t, l], bounds on P(level l or a higher one is met by ``generations[t]``)."""
        whole, firsts, chain = _powers(self.chain), self._firsts(), self.chain.moves()
        low, high = (bound[:, firsts] for bound in whole.at(generations)[:2])
        # Where the parents may fall back from a level, it takes a chain that ends there. Its chance
        # lies between its neighbours', so the levels that are least well known come first.
        levels, work = np.arange(len(firsts)), 0
        distance = np.abs(levels[:, None] - levels[whole.is_closed[firsts]]).min(axis=1)
        while True:
            low = np.maximum.accumulate(low[:, ::-1], axis=1)[:, ::-1]
            high = np.minimum.accumulate(high, axis=1)
            doubt = distance * (high - low).max(axis=0)
            work += firsts[level := doubt.argmax()] ** 3
            if doubt[level] < CLOSE or work > MAX_WORK:
                return Enclosed(low, high)
            found = Powers(chain, firsts[level]).at(generations)
            low[:, level], high[:, level] = found.least_reached[:, -1], found.most_reached[:, -1]
            distance = np.minimum(distance, abs(levels - level))


def exact_progress(question: Question) -> ExactProgress | None:
    """The progress from a uniform start, if a noise-free chain of `FEW_STATES` gives it."""
    if question.uniform and is_quick(question) and question.problem.noise is None:
        return ExactProgress(chain) if (chain := Chain.of(question)).goal else None
    return None


def is_quick(question: Question) -> bool:
    """Whether the method is tried on the question, and answers from at most `FEW_STATES` states."""
    is_covered = keeps_few_parents(question.ea) and not EXACT_UPPER.refusal(question)
    return is_covered and question.n <= MAX_CHAIN_N and Chain.of(question).states <= FEW_STATES


def _obstacle(question: Question) -> str:
    ea, problem, parents = question.ea, question.problem, parents_of(question.ea)
    if parents is None:
        return (isinstance(ea, EA) and needs_plain_ea(question)) or (
            f"No bound covers {ea!r} exactly. That needs at most {MAX_PARENTS} parents and no "
            "crossover, as in the (μ+λ) and (μ,λ) EAs."
        )
    mu, noise = len(parents.weights), problem.noise
    keeps_value = parents.is_elitist and ea.step_cost(problem) == ea.lam
    if noise is not None and (mu > 1 or keeps_value or not noise.has_law):
        return (
            "Under noise, the runtime is exact only for a built-in noise and a single parent, "
            "which needs reevaluate=True if it is an elitist."
        )
    if problem.noiseless.level_by_ones is None:
        if not (problem.free_riders and parents.is_elitist and mu == 1):
            return (
                "The runtime is exact only on a function of the number of ones, and for the "
                "(1+λ) EA on LeadingOnes."
            )
        if ea.lam == 1:
            return ""
        if not question.uniform:
            return "The (1+λ) EA's runtime on LeadingOnes is exact only from a uniform start."
    if question.n > MAX_CHAIN_N:
        return f"The exact runtime is limited to n ≤ {MAX_CHAIN_N}."
    chain = Chain.of(question)
    has_ties = chain.noise is not None or chain.goal > chain.levels[-1]
    if chain.noise is not None and chain.noise.sigma:
        sigma, spread = float(chain.noise.sigma), float(np.ptp(chain.values or 0))
        nodes = (spread + 2 * NODE_REACH * sigma) / moves.node_spacing(sigma, ea.lam)
        if sigma < SMALLEST or (chain.n + 1) * nodes > MAX_NODES:
            return "The exact runtime needs a smaller n or λ, or a σ nearer the range of fitness."
    elif has_ties and (mu > 1 or (isinstance(ea, EA) and ea.lam > 1)):
        return "For this algorithm, the runtime is exact only without noise or ties in fitness."
    if chain.states > MAX_STATES:
        return f"The exact chain may have {MAX_STATES} states, and μ = {mu} needs {chain.states}."
    return ""


def _bound(side: Side, question: Question, saved: Parameters | None = None) -> Bound:
    ea, problem, chain = question.ea, question.problem, Chain.of(question)
    (least, most), tail = expected_generations(question), None
    if question.uniform and chain.states <= FEW_STATES and chain.n <= MAX_CHAIN_N:
        is_in_reach = least == arb("inf") or 100 * most < absorption.horizon(chain.states)
        tail = chain if is_in_reach else None
    assumed = "Holds from any start."
    if question.uniform:
        assumed = "Holds for a uniform start. It is the exact E[T], but for rounding."
    if least == arb("inf"):
        reason = f"E[T] is infinite: under {ea.mutation}, some runs never reach an optimum."
        if side is Side.UPPER:
            return Bound(ea, problem, "exact", reason=reason, survival=tail)
        assumed = f"Holds for a uniform start. {reason}"
    value = side.round(ea.step_cost(problem) * (most if side is Side.UPPER else least))
    bound = Bound(ea, problem, "exact", value, parameters={"start": question.start}, side=side)
    return replace(bound, assumptions=(assumed,), survival=tail)


def _method(side: Side) -> Method:
    bound = partial(_bound, side)
    return Method("exact", side, _obstacle, bound, bound, ("start",), is_for=keeps_few_parents)


EXACT_UPPER, EXACT_LOWER = _method(Side.UPPER), _method(Side.LOWER)
