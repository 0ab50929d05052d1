"""How long each fitness takes, and what fitness a budget buys, from both sides."""

import math
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Any

import numpy as np
from flint import arb

from theory.checker.margins import summed
from theory.checker.setting import Enclosed, above, below
from theory.model import Algorithm, Problem
from theory.runtime.bound import DoesNotApply, Side
from theory.runtime.enclosure import Range, runtime_enclosure
from theory.runtime.exact import EXACT_UPPER, FEW_STATES, exact_progress, keeps_few_parents
from theory.runtime.marginals import MARGINALS_LOWER
from theory.runtime.method import OWN_PROOF, Question, needs_plain_ea
from theory.runtime.methods import ask
from theory.support.arguments import integer
from theory.support.display import Result, Table, digits
from theory.support.numeric import ball, precision, round_down, round_up

LOOSE = 4  # an upper/lower at which a level is worth an enclosure of its own


class ProgressBounds(Result):
    """Certified fixed-target and fixed-budget curves, for a uniform first population.

    ``targets`` are all values of the fitness, rising, and ``runtimes`` the range of E[T] for each.
    """

    ea: Algorithm
    problem: Problem
    targets: tuple[float, ...]
    runtimes: tuple[Range, ...]
    #: Bounds on the chance that each target has been reached by each of some generations.
    _reached: Callable[[Sequence[int]], Any] = field(compare=False)

    def runtime(self, target: Any) -> Range:
        """The range of the expected runtime until a fitness of ``target`` or more."""
        least: Any = self.problem.until(target).optimum
        return self.runtimes[np.searchsorted(self.targets, least)]

    def best_fitness(self, budget: Any) -> Range:
        """The range of the expected best fitness within ``budget`` evaluations.

        As in ``sim.run``, the first strings count, and no generation exceeds the budget.
        """
        return self.best_fitnesses([budget])[0]

    def best_fitnesses(self, budgets: Sequence[Any]) -> list[Range]:
        """`best_fitness` for each of several budgets, which an exact chain finds in one pass."""
        first, step = self.ea.first_cost, self.ea.step_cost(self.problem)
        generations = [(integer("budget", x, least=first) - first) // step for x in budgets]
        with precision(), np.errstate(all="ignore"):
            values = np.array([arb(x) if isinstance(x, float) else ball(x) for x in self.targets])
            lows, highs = (
                values[0] + np.asarray(chances)[:, 1:].astype(object) @ np.diff(values)
                for chances in self._reached(generations)
            )
            ends = zip(map(round_down, lows), map(round_up, highs), strict=True)
            return [Range(low, min(high, self.targets[-1])) for low, high in ends]

    def table(self) -> Table:
        shown = np.unique(np.linspace(0, len(self.targets) - 1, 11).round().astype(int))
        rows = [(digits(self.targets[i], 10), self.runtimes[i].text()) for i in shown]
        header = "target", "E[T] (certified)"
        return Table(f"{self.ea} on {self.problem}", rows, header, [OWN_PROOF])


def progress_bounds(ea: Algorithm, problem: Problem) -> ProgressBounds:
    """Certified bounds on the time to every fitness, and on the fitness after every budget.

    Parameters
    ----------
    ea
        The `EA` with a concave ranking selection, or an algorithm with a few parents.
    problem
        A function of the number of ones, or LeadingOnes, without noise.

    Raises
    ------
    DoesNotApply
        For any other algorithm or problem.

    References
    ----------
    "Every target" in docs/marginals-proof.md, and docs/exact-proof.md. Neither is peer-reviewed.

    Examples
    --------
    >>> from theory import OneMax, OnePlusOne
    >>> progress_bounds(OnePlusOne(), OneMax(n=100)).runtime(90).text()
    '308.2'
    """
    question = ask(ea, problem)
    targets = _targets(question)
    with precision(), np.errstate(all="ignore"):
        if exact := exact_progress(question):
            runtimes = _runtimes(ea, *[exact.generations()] * 2)
            return ProgressBounds(ea, problem, targets, runtimes, exact.reached)
        reason = needs_plain_ea(question)
        if reason and keeps_few_parents(ea):
            too_many = f"Exact curves need a chain of at most {FEW_STATES} states, unlike this one."
            reason = EXACT_UPPER.refusal(question) or too_many
        if reason := reason or MARGINALS_LOWER.refusal(question):
            raise DoesNotApply(reason)
        return _from_marginals(question, problem, targets)


def fixed_budget(ea: Algorithm, problem: Problem, budget: Any) -> Range:
    """The certified range of the expected best fitness within a budget of evaluations.

    Parameters
    ----------
    ea, problem
        As for `progress_bounds`, which gives many budgets at the cost of one.
    budget
        The evaluations, counted as in ``sim.run``: with the first strings, in whole generations.

    Examples
    --------
    >>> from theory import EA, OneMax, PowerLaw
    >>> fixed_budget(EA(PowerLaw(c=0.5), lam=1000), OneMax(n=120), budget=10**4).text(3)
    '9... to 9...'
    """
    integer("budget", budget, least=ask(ea, problem).ea.first_cost)
    return progress_bounds(ea, problem).best_fitness(budget)


def _targets(question: Question) -> tuple[float, ...]:
    problem: Any = question.problem
    if question.free_symbols or problem.noise is not None:
        raise DoesNotApply("Curves of progress need numbers for all parameters, and no noise.")
    if question.level_by_ones is not None:
        if not question.level_by_ones.any():
            raise DoesNotApply("Every string is an optimum, so there is no progress to bound.")
        return tuple(np.unique(problem.by_ones).tolist())
    if not problem.free_riders:
        raise DoesNotApply("Curves of progress need a function of |x|, or LeadingOnes.")
    prefixes = np.tri(len(question.levels) + 1, problem.n, -1, np.int8)
    return tuple(problem.fitness(prefixes).tolist())


def _runtimes(ea: Algorithm, least: Sequence[Any], most: Sequence[Any]) -> tuple[Range, ...]:
    return tuple(
        Range(Side.LOWER.round(ea.lam * arb(low)), Side.UPPER.round(ea.lam * arb(high)))
        for low, high in zip(least, most, strict=True)
    )


def _from_marginals(
    question: Question, problem: Problem, targets: Sequence[float]
) -> ProgressBounds:
    """The tables of the climb, and for what outlasts them the enclosures of up to three levels.

    A higher level is reached no sooner, so each enclosure also bounds the levels on one side.
    """
    from theory.runtime.marginals.progress import unreached

    ea = question.ea
    least, most, anywhere = (np.pad(x, ((0, 0), (1, 0))) for x in unreached(question))
    margin = summed(len(most) + len(anywhere) + 8)
    # What is left at any time is finished in blocks, each from the worst population.
    blocks = (np.arange(len(anywhere))[:, None] / (1 - anywhere))[1:].min(axis=0, initial=np.inf)
    upper = np.fmin.reduce(most.cumsum(axis=0) + most * blocks, initial=np.inf) * (1 + margin)
    runtimes = list(_runtimes(ea, least.sum(axis=0) * (1 - margin), upper))
    loose = [i for i, x in enumerate(runtimes[:-1]) if x.most > LOOSE * (x.least + ea.lam)]
    anchors = {
        level: runtime_enclosure(ea, problem.until(targets[level]))
        for level in (*loose[:1], *loose[len(loose) // 2 :][:1], len(targets) - 1)
    }
    for level, both in anchors.items():
        for other, (low, high) in enumerate(runtimes):
            runtimes[other] = Range(
                max(low, both.mean.least if other >= level else 0),
                min(high, both.mean.most if other <= level else math.inf),
            )

    def reached(t: int) -> Enclosed:
        low = below(1 - arb(x) for x in most[min(t, len(most) - 1)])
        high = above(1 - arb(x) for x in least[t]) if t < len(least) else np.ones(len(low))
        for level, both in anchors.items():
            at_least, at_most = map(ball, both.solved_by(t * ea.lam))
            low[: level + 1] = low[: level + 1].clip(min=below([at_least]))
            high[level:] = high[level:].clip(max=above([at_most]))
        return Enclosed(low, high)

    def by_each(generations: Sequence[int]) -> Any:
        return zip(*map(reached, generations), strict=True)

    return ProgressBounds(ea, problem, tuple(targets), tuple(runtimes), by_each)
