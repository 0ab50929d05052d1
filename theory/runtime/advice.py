"""The setting with the least certified bound on evaluations."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import mpmath

from theory.model.algorithms import EA
from theory.model.mutations import Bitwise, Mutation
from theory.model.problems import Levels, Problem
from theory.model.spec import leaves_rate_to_chi, mutation_named
from theory.runtime.bound import Bound, Side
from theory.runtime.enclosure import Enclosure, runtime_enclosure
from theory.runtime.marginals import MARGINALS_UPPER, proofs
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.method import needs_levels, needs_no_noise
from theory.runtime.methods import ask, is_solved_at_once, runtime_bound
from theory.runtime.search_space import CHI_RANGE, HOPELESS, RANGES, Space, families
from theory.selections import PowerLaw, Selection
from theory.sparse import escape_conditions
from theory.support.arguments import MAX_LAM, integer, plain, rational
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, precision, real, round_down, round_up
from theory.support.progress import Progress, silent
from theory.threshold import error_threshold

ROUGH_STRIDE = 0.15
WORTH_RESTARTING = 0.95  # restarts are advised where they cost at most this share of one run


@dataclass(frozen=True, repr=False)
class Advice(Result):
    """A setting that minimises a guarantee, which need not minimise the true runtime.

    ``evaluations`` bounds E[T + λ]. ``restarts`` independent runs of ``budget_each`` evaluations
    find an optimum, except with probability ``failure``. ``threshold`` is the predicted error
    threshold on χ, and ``edges`` names the parameters that ended on an edge of their range.
    ``enclosure`` has both sides of the advised setting's runtime.
    """

    ea: EA
    bound: Bound
    evaluations: Real
    threshold: Real
    failure: Real
    restarts: int
    budget_each: Real
    budget: Real
    edges: tuple[str, ...]
    escape: Any = None
    enclosure: Enclosure | None = None

    @property
    def threshold_distance(self) -> Real | None:
        """How far χ lies below the error threshold; None for a mutation that has no χ."""
        mutation = self.ea.mutation
        return self.threshold - float(mutation.chi) if isinstance(mutation, Bitwise) else None

    def record(self) -> dict[str, Any]:
        return super().record() | {"threshold_distance": self.threshold_distance}

    def table(self) -> Table:
        each, total = (digits(x, 4, "up") for x in (self.budget_each, self.budget))
        runs = "in one run" if self.restarts == 1 else f"as {self.restarts} × {each} with restarts"
        rows = [
            ("selection", str(self.ea.selection)),
            ("λ", self.ea.lam),
            ("mutation", str(self.ea.mutation)),
            ("E[T+λ] ≤", f"{digits(self.evaluations, 5, 'up')} (certified, {self.bound.method})"),
            ("budget", f"{total} evaluations, {runs}"),
            ("fails with", f"probability at most {digits(self.failure, rounding='up')}"),
        ]
        if self.threshold_distance is not None:
            side = "below" if self.threshold_distance > 0 else "above"
            distance = f"χ is {digits(abs(self.threshold_distance), 3)} {side} it"
            rows[2] = ("χ", plain(self.ea.chi))
            rows.insert(
                4, ("error threshold", f"{digits(self.threshold, 3)} (predicted); {distance}")
            )
        notes = ["This minimises a guarantee, not the true runtime.", *self.bound.assumptions]
        notes += [f"The best {name} lies on an edge of the range searched." for name in self.edges]
        if self.escape is not None:
            notes.append("Theorem 9's (SM0), (SM2a) and (SM2b) are certified; (SM3) is undecided.")
        return Table(f"Advice for {self.bound.problem}", rows, notes=notes)


def advise(
    problem: Problem | Levels,
    selection: Selection | str = "power-law",
    lam: Any = None,
    chi: Any = None,
    *,
    mutation: Mutation | str | None = None,
    alpha: Any = None,
    epsilon: Any = None,
    c_range: tuple[Any, Any] = RANGES["power-law"],
    failure: Any = 0.01,
    progress: Progress = silent,
) -> Advice:
    """Search the selection, λ and χ for the least certified bound on evaluations, T + λ.

    ``selection`` is a selection to hold fixed, the name of a family whose parameter is searched,
    or "any" for all families. ``lam`` and ``chi``, or another ``mutation``, are held fixed if
    given. With ``alpha`` and ``epsilon``, only settings count that also meet Theorem 9 of Dang et
    al. 2022, and so escape ε-sparse local optima into α-dense valleys. The search is local: the
    bound is certified, its optimality is not.

    >>> from theory import OneMax
    >>> advice = advise(OneMax(n=10), PowerLaw(c=0.5), chi=1)
    >>> advice.ea.chi, round(advice.evaluations, -1), advice.restarts
    (1, 140.0, 1)
    """
    failure = rational("failure", failure, above=0, below=1)
    lam = None if lam is None else integer("lam", lam, least=1, most=MAX_LAM)
    fixed = _fixed_mutation(chi, mutation)
    probe = ask(EA(PowerLaw(0.5), 1, mutation=fixed or Bitwise(CHI_RANGE[0])), problem)
    n = problem.string_length  # None for given levels
    if n is not None and (reason := needs_levels(probe) or needs_no_noise(probe)):
        raise ValueError(reason)
    if n is None and fixed is None and not problem.free_symbols:
        raise ValueError("chi must be given for levels whose rates do not depend on it")
    if (alpha is None) != (epsilon is None):
        raise ValueError("alpha and epsilon must be given together, or not at all")
    if alpha is not None and not isinstance(probe.ea.mutation, Bitwise):
        raise ValueError(f"alpha and epsilon need bitwise mutation, as Theorem 9 does, not {fixed}")

    @cache
    def escape(selection: Selection, chi: Any) -> Any:
        return escape_conditions(selection, chi, alpha, epsilon, n)

    def allowed(ea: EA) -> bool:
        return _has_rates(problem, ea) and (alpha is None or escape(ea.selection, ea.chi).holds)

    cost = cache(partial(_rough_cost, problem=problem))
    most_chi = min(CHI_RANGE[1], n / 2 if n else math.inf)
    spaces = [Space(family, lam, fixed, most_chi) for family in families(selection, c_range)]
    found = {ea: space for space in spaces if (ea := space.search(allowed, cost, progress))}
    if not found:
        raise ValueError(
            f"epsilon must be within reach of the settings searched, but none meets Theorem 9 at "
            f"alpha = {alpha} and epsilon = {epsilon}; max_sparsity gives the most that one can"
            if alpha is not None
            else "the levels must have rates in (0, 1] at some chi that is searched"
        )
    ea = min(found, key=partial(_cost, problem=problem))
    enclosure = runtime_enclosure(ea, problem)
    restarts, each = cheapest_restarts(enclosure, failure)
    with precision():
        return Advice(
            ea,
            enclosure.upper,
            enclosure.evaluations.most,
            float(error_threshold(ea.selection, ea.lam)),
            real(failure),
            restarts,
            each,
            each * restarts if isinstance(each, int) else round_up(ball(each) * restarts),
            tuple(found[ea].edges(ea)),
            None if alpha is None else escape(ea.selection, ea.chi),
            enclosure,
        )


def cheapest_restarts(enclosure: Enclosure, failure: Any) -> tuple[int, Real]:
    """The number of independent runs, and the budget of each, that cost least in all.

    One run is as good as any where the tail is known. Where only the mean is, about
    ln(1/failure) runs are best.
    """
    with precision():
        rarity = -float(ball(failure).log())
        budgets = {1: enclosure.budget(failure)}
        for runs in {math.floor(rarity), math.ceil(rarity)} - {0, 1}:
            budgets[runs] = enclosure.budget(round_down(ball(failure).root(runs)))
    runs = min(budgets, key=lambda runs: runs * budgets[runs])
    if runs * budgets[runs] > WORTH_RESTARTING * budgets[1]:
        return 1, budgets[1]
    return runs, budgets[runs]


def _rough_cost(ea: EA, problem: Problem | Levels) -> float:
    """`_cost` from the marginals alone, on a coarse grid: it ranks alike, and is much quicker."""
    # The rough bound leaves out the free riders' halving, so the one in its place must too.
    question = ask(ea, problem, "any" if problem.free_riders else "uniform")
    if not (MARGINALS_UPPER.refusal(question) or is_solved_at_once(question)):
        with precision():
            if found := proofs(Side.UPPER, question, TODAY._replace(stride=ROUGH_STRIDE)):
                return min(float(((x.generations + 1) * ea.lam).log()) for x in found)
    return _cost(ea, problem, question.start)


def _cost(ea: EA, problem: Problem | Levels, start: str = "uniform") -> float:
    """The logarithm of the certified bound on evaluations."""
    bound = runtime_bound(ea, problem, start=start)
    return float(mpmath.log(bound.value + ea.lam)) if bound.applies else HOPELESS


def _fixed_mutation(chi: Any, mutation: Mutation | str | None) -> Mutation | None:
    """The mutation that the arguments fix, or None if χ is to be searched."""
    if isinstance(mutation, str):
        mutation = None if leaves_rate_to_chi(mutation) else mutation_named(mutation)
    if chi is None and mutation is None:
        return None
    return EA(PowerLaw(0.5), 1, chi, mutation).mutation


def _has_rates(problem: Problem | Levels, ea: EA) -> bool:
    """Whether given levels are still probabilities at this χ."""
    if isinstance(problem, Levels):
        try:
            problem.at(ea.mutation)
        except ValueError:
            return False
    return True
