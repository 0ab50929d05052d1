"""The setting with the least certified bound on evaluations."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import mpmath

from theory.advice.search_space import CHI_RANGE, HOPELESS, RANGES, Rates, Space, families
from theory.model.algorithms import EA, Algorithm
from theory.model.mutations import Bitwise, Mutation
from theory.model.problems import Levels, Problem
from theory.model.spec import leaves_rate_to_chi, mutation_named
from theory.runtime.bound import Bound, Side
from theory.runtime.enclosure import Enclosure, runtime_enclosure
from theory.runtime.exact import is_quick, keeps_few_parents
from theory.runtime.marginals import MARGINALS_UPPER, proofs
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.methods import ask, is_solved_at_once, runtime_bound
from theory.selections import PowerLaw, Selection
from theory.sparse import escape_conditions
from theory.support.arguments import MAX_LAM, integer, plain, rational
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, precision, real, round_down, round_up
from theory.support.progress import Progress, silent
from theory.threshold import error_threshold

GUARANTEE = "This minimises a guarantee, not the true runtime."
LOCAL = "The search is local, so a better setting may exist."
ROUGH_STRIDE = 0.15
WORTH_RESTARTING = 0.95  # restarts are advised where they cost at most this share of one run


@dataclass(frozen=True, repr=False)
class Advice(Result):
    """A setting that minimises a guarantee, which need not minimise the true runtime.

    Attributes
    ----------
    ea, bound, evaluations
        The setting, its upper bound on E[T], and that on the expected evaluations.
    threshold
        The predicted error threshold on χ; None for an algorithm other than the `EA`.
    failure, restarts, budget_each, budget
        So many independent runs of ``budget_each`` evaluations, ``budget`` in all, find an
        optimum except with probability ``failure``.
    edges
        The parameters that ended on an edge of their range.
    escape
        Theorem 9's conditions, if they were asked for.
    enclosure
        Both sides of the setting's runtime.
    """

    ea: Any
    bound: Bound
    evaluations: Real
    threshold: Real | None
    failure: Real
    restarts: int
    budget_each: Real
    budget: Real
    edges: tuple[str, ...]
    escape: Any = None
    enclosure: Enclosure | None = None

    @property
    def threshold_distance(self) -> Real | None:
        """How far χ lies below the error threshold; None without either."""
        if self.threshold is None or not isinstance(self.ea.mutation, Bitwise):
            return None
        return self.threshold - float(self.ea.chi)

    def record(self) -> dict[str, Any]:
        return super().record() | {"threshold_distance": self.threshold_distance}

    def table(self) -> Table:
        ea, distance = self.ea, self.threshold_distance
        each, total = (digits(x, 4, "up") for x in (self.budget_each, self.budget))
        runs = "in one run" if self.restarts == 1 else f"as {self.restarts} × {each} with restarts"
        rows: list[tuple[str, Any]] = [("algorithm", str(ea))]
        if isinstance(ea, EA):
            rows = [("selection", str(ea.selection)), ("λ", ea.lam)]
        has_chi = isinstance(ea.mutation, Bitwise)
        rows.append(("χ", plain(ea.chi)) if has_chi else ("mutation", str(ea.mutation)))
        certified = f"{digits(self.evaluations, 5, 'up')} (certified, {self.bound.method})"
        rows.append((f"E[T+{'λ' if isinstance(ea, EA) else ea.first_cost}] ≤", certified))
        if distance is not None:
            side = f"χ is {digits(abs(distance), 3)} {'below' if distance > 0 else 'above'} it"
            rows.append(("error threshold", f"{digits(self.threshold, 3)} (predicted); {side}"))
        rows.append(("budget", f"{total} evaluations, {runs}"))
        rows.append(("fails with", f"probability at most {digits(self.failure, rounding='up')}"))
        notes = [] if self.bound.method == "exact" else [GUARANTEE]
        notes += [LOCAL, *self.bound.assumptions]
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
    algorithm: Algorithm | None = None,
    target: Any = None,
    alpha: Any = None,
    epsilon: Any = None,
    c_range: tuple[Any, Any] = RANGES["power-law"],
    failure: Any = 0.01,
    progress: Progress = silent,
) -> Advice:
    """Search the selection, λ and χ for the least certified bound on the expected evaluations.

    The search is local: the bound is certified, and its optimality is not.

    Parameters
    ----------
    problem
        A problem with known levels, or `Levels`.
    selection
        A selection to hold fixed, the name of a family whose parameter is searched, or "any".
    lam, chi, mutation
        Held fixed if given.
    algorithm
        In place of those four, an algorithm such as ``OnePlusOne()``, of which only χ is searched.
    target
        A true fitness at which a run ends, in place of the optimum.
    alpha, epsilon
        With these, only settings count that also meet Theorem 9 of Dang et al. 2022, and so
        escape ε-sparse local optima into α-dense valleys.
    c_range
        The exponents of the power law that are searched.
    failure
        The probability with which the advised budget may not suffice.
    progress
        Called as ``progress(task, done, total)``.

    Examples
    --------
    >>> from theory import OneMax, OnePlusOne
    >>> advice = advise(OneMax(n=10), PowerLaw(c=0.5), chi=1)
    >>> advice.ea.chi, round(advice.evaluations, -1), advice.restarts
    (1, 140.0, 1)
    >>> advise(OneMax(n=100), algorithm=OnePlusOne()).ea
    OnePlusOne(chi=1.17)
    """
    failure = rational("failure", failure, above=0, below=1)
    if (alpha is None) != (epsilon is None):
        raise ValueError("alpha and epsilon must be given together, or not at all")
    lam = None if lam is None else integer("lam", lam, least=1, most=MAX_LAM)
    fixed = _fixed_mutation(chi, mutation)
    slowest = fixed or Bitwise(CHI_RANGE[0])
    problem = ask(EA(PowerLaw(0.5), 1, mutation=slowest), problem, target=target).problem
    n = problem.string_length  # None for given levels
    if n is None and fixed is None and not problem.free_symbols:
        raise ValueError("chi must be given for levels whose rates do not depend on it")
    if alpha is not None and not isinstance(slowest, Bitwise):
        raise ValueError(f"alpha and epsilon need bitwise mutation, as Theorem 9 does, not {fixed}")

    @cache
    def escape(selection: Selection, chi: Any) -> Any:
        return escape_conditions(selection, chi, alpha, epsilon, n)

    def allowed(ea: Any) -> bool:
        return _has_rates(problem, ea) and (alpha is None or escape(ea.selection, ea.chi).holds)

    cost, most_chi = cache(partial(_rough_cost, problem=problem)), n / 2 if n else CHI_RANGE[1]
    spaces: list[Space] | list[Rates]
    if algorithm is None:
        most_chi = min(most_chi, CHI_RANGE[1])
        spaces = [Space(family, lam, fixed, most_chi) for family in families(selection, c_range)]
    elif (selection, lam, fixed, alpha) == ("power-law", None, None, None):
        spaces = [Rates(algorithm, most_chi)]
    else:
        raise ValueError("algorithm must be given without selection, lam, chi, mutation and alpha")
    found = {best: space for space in spaces if (best := space.search(allowed, cost, progress))}
    if not found:
        raise ValueError(
            f"epsilon must be within reach of the settings searched, but none meets Theorem 9 at "
            f"alpha = {alpha} and epsilon = {epsilon}; max_sparsity gives the most that one can"
            if alpha is not None
            else "the levels must have rates in (0, 1] at some chi that is searched"
        )
    both = min((runtime_enclosure(ea, problem) for ea in found), key=lambda x: x.evaluations.most)
    ea: Any = both.ea
    restarts, each = cheapest_restarts(both, failure)  # raises if no setting has a bound
    has_threshold = isinstance(ea, EA) and ea.selection.has_beta and problem.noise is None
    with precision():
        return Advice(
            ea,
            both.upper,
            both.evaluations.most,
            float(error_threshold(ea.selection, ea.lam)) if has_threshold else None,
            real(failure),
            restarts,
            each,
            each * restarts if isinstance(each, int) else round_up(ball(each) * restarts),
            tuple(found[ea].edges(ea)),
            None if alpha is None else escape(ea.selection, ea.chi),
            both,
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


def _rough_cost(ea: Algorithm, problem: Problem | Levels) -> float:
    """The logarithm of a bound on evaluations: exact if that is quick, and else on a coarse grid.

    The coarse marginals rank settings as the fine ones do, and are much quicker.
    """
    question, method = ask(ea, problem), None
    if is_quick(question) or not isinstance(ea, EA):
        method = "exact"
    elif keeps_few_parents(ea):  # spare the exact chain, which would be slow
        method = "chain"
    if method != "exact":
        # The rough bound leaves out the free riders' halving, so the one in its place must too.
        question = ask(ea, problem, "any" if problem.free_riders else "uniform")
        if not (MARGINALS_UPPER.refusal(question) or is_solved_at_once(question)):
            with precision():
                if found := proofs(Side.UPPER, question, TODAY._replace(stride=ROUGH_STRIDE)):
                    return min(float(((x.generations + 1) * ea.lam).log()) for x in found)
    bound = runtime_bound(ea, problem, method, start=question.start)
    return float(mpmath.log(bound.value + ea.first_cost)) if bound.applies else HOPELESS


def _fixed_mutation(chi: Any, mutation: Mutation | str | None) -> Mutation | None:
    """The mutation that the arguments fix, or None if χ is to be searched."""
    if isinstance(mutation, str):
        mutation = None if leaves_rate_to_chi(mutation) else mutation_named(mutation)
    if chi is None and mutation is None:
        return None
    return EA(PowerLaw(0.5), 1, chi, mutation).mutation


def _has_rates(problem: Problem | Levels, ea: Any) -> bool:
    """Whether given levels are still probabilities at this χ."""
    if isinstance(problem, Levels):
        try:
            problem.at(ea.mutation)
        except ValueError:
            return False
    return True
