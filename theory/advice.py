"""Searches for a setting: the one with the least certified bound, and the least λ for a budget."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple

import mpmath
import numpy as np
import scipy  # loads scipy.optimize, which is slow, at its first use

from theory.model import EA, Algorithm, Bitwise, Levels, Mutation, Problem, spec
from theory.runtime.bound import Bound, Side
from theory.runtime.enclosure import Enclosure, runtime_enclosure
from theory.runtime.exact import is_quick, keeps_few_parents
from theory.runtime.marginals import MARGINALS_UPPER, proofs
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.methods import ask, is_solved_at_once, runtime_bound
from theory.selections import PowerLaw, Selection, require_selection
from theory.sparse import escape_conditions
from theory.support.arguments import MAX_LAM, integer, listed, plain, rational, with_fields
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, precision, real, round_down, round_up
from theory.support.progress import Progress, silent
from theory.support.search import minimise
from theory.threshold import error_threshold

#: Each family's parameter, from its strongest selection to its weakest.
RANGES = {
    "power-law": (0.1, 0.9),
    "tournament": (8, 2),
    "linear-ranking": (2.0, 1.1),
    "truncation": (8.0, 1.5),
    "exponential-ranking": (8.0, 1.0),
}
CHI_RANGE = (0.02, 12.0)
SLOW_CHI = 0.2  # no search starts below, where climbs are long and bounds costly
STEPS = 100  # of the simplex search
SMALL_LAMS = range(1, 9)  # tried one by one, as a few parents behave unlike a large population
RATE_GRID, RATE_STEPS = 16, 22  # of the search over χ alone
HOPELESS = 1e300


class Family(NamedTuple):
    """Selections along a line: ``at(0)`` is the strongest and ``at(1)`` the weakest."""

    parameter: str | None
    at: Callable[[float], Selection]


def families(selection: Selection | str, c_range: Sequence[Any]) -> list[Family]:
    """What ``selection`` leaves open: one selection, one family, or "any"."""
    if isinstance(selection, str) and ":" in selection:
        selection = spec.selection_named(selection)
    if not isinstance(selection, str):
        fixed = require_selection(selection)
        return [Family(None, lambda _: fixed)]
    if len(listed("c_range", c_range, "two exponents")) != 2:
        raise ValueError(f"c_range must be a list of two exponents, not {c_range!r:.60}")
    low = rational("c_range[0]", c_range[0], above=0, below=1)
    high = rational("c_range[1]", c_range[1], least=low, below=1)
    ranges = RANGES | {"power-law": (float(low), float(high))}
    name = spec.choose("selection", selection, [*RANGES, "any"])
    return [_family(x, *ranges[x]) for x in RANGES if name in (x, "any")]


def _family(name: str, strong: float, weak: float) -> Family:
    kind: Any = spec.SELECTIONS[name]
    (parameter,) = kind.__dataclass_fields__

    def at(place: float) -> Selection:
        value = strong + place * (weak - strong)
        return kind(round(value) if isinstance(strong, int) else f"{value:.3g}")

    return Family(parameter, at)


def _bitwise(log_chi: float, most_chi: float, digits: int) -> Bitwise:
    return Bitwise(min(float(f"{math.exp(log_chi):.{digits}g}"), most_chi))


class Space(NamedTuple):
    """The settings that a search may try. A λ or a mutation that is given stays fixed."""

    family: Family
    lam: int | None
    mutation: Mutation | None
    most_chi: float

    def ea_at(self, place: float, log_chi: float, scale: float) -> EA:
        """The setting at a place in the family, a value of ln χ, and a scale for λ."""
        selection = self.family.at(place)
        mutation = self.mutation or _bitwise(log_chi, self.most_chi, digits=3)
        log_lam = 2 * scale
        if isinstance(selection, PowerLaw):  # the best member gets about e^scale copies
            chi = mutation.chi if isinstance(mutation, Bitwise) else 1
            log_lam = float((scale + chi) / (1 - selection.c))
        lam = self.lam or min(MAX_LAM, round(math.exp(np.clip(log_lam, 0, 30))))
        return EA(selection, lam, mutation=mutation)

    def search(
        self, allowed: Callable[[EA], bool], cost: Callable[[EA], float], progress: Progress
    ) -> EA | None:
        """The cheapest allowed setting that the search finds."""
        limits = np.array([(0, 1), np.log([CHI_RANGE[0], self.most_chi]), (-15, 11)])
        starts = self._starts(allowed, limits[1])
        if not starts:
            return None
        task, tried = "searching settings", count()

        def score(at: Sequence[float]) -> float:
            progress(task, min(next(tried), STEPS + len(starts)), STEPS + len(starts) + 1)
            ea = self.ea_at(*at)
            return cost(ea) if allowed(ea) else HOPELESS

        best = np.array(min(starts, key=score))
        free = np.array([self.family.parameter is not None, not self.mutation, self.lam is None])

        if free.any():
            strides = np.diag([0.1, 0.3, 0.4]) * np.where(best < limits.mean(axis=1), 1, -1)
            simplex = np.vstack([best, best + strides[free]])[:, free]
            options = {"initial_simplex": simplex, "maxfev": STEPS, "xatol": 0.2, "fatol": 0.01}
            held, axes = best * ~free, np.eye(3)[free]
            search = partial(
                scipy.optimize.minimize, method="Nelder-Mead", bounds=limits[free], options=options
            )
            best[free] = search(lambda moved: score(held + moved @ axes), best[free]).x
        progress(task, 1, 1)
        ea = self.ea_at(*best)
        if self.lam is not None:
            return ea
        mild = starts[0][0], min(best[1], 0), 0
        small = filter(allowed, (self._replace(lam=lam).ea_at(*mild) for lam in SMALL_LAMS))
        if (rival := min([ea, *small], key=cost)) == ea:
            return ea
        refined = self._replace(lam=rival.lam).search(allowed, cost, progress)
        return min(rival, refined or rival, key=cost)

    def edges(self, ea: EA) -> list[str]:
        """The searched parameters that lie on an edge of their range."""
        ends = (self.family.at(0), self.family.at(1))
        on_edge = {
            self.family.parameter: ea.selection in ends,
            "χ": not self.mutation and float(ea.chi) in (CHI_RANGE[0], self.most_chi),
            "λ": self.lam is None and ea.lam in (1, MAX_LAM),
        }
        return [name for name, is_on in on_edge.items() if name and is_on]

    def _starts(self, allowed: Callable[[EA], bool], log_chis: Any) -> list[tuple[float, ...]]:
        """A few settings with the strongest selection that is allowed at some χ."""
        line = np.linspace(log_chis[0], log_chis[1], 40).tolist()
        for place in np.linspace(0, 1, 9).tolist():
            found = [x for x in line if allowed(self.ea_at(place, x, 2))]
            if found:
                found = [x for x in found if x > math.log(SLOW_CHI)] or found
                few = found[len(found) // 12 :: 1 + len(found) // 5]
                return [(place, x, scale) for x in few for scale in (1.5, 3)]
        return []


class Rates(NamedTuple):
    """An algorithm at every χ from the least of `CHI_RANGE` to ``most_chi``."""

    algorithm: Algorithm
    most_chi: float

    def search(
        self, allowed: Callable[[Any], bool], cost: Callable[[Any], float], progress: Progress
    ) -> Any:
        """The best of a grid over ln χ, refined to four digits."""
        if not isinstance(getattr(self.algorithm, "mutation", None), Bitwise):
            raise ValueError(
                f"algorithm must have a χ to search, like OnePlusOne(), not {self.algorithm!r:.60}"
            )
        tried = count(1)

        def at(log_chi: float) -> Algorithm:
            return with_fields(self.algorithm, mutation=_bitwise(log_chi, self.most_chi, digits=4))

        def score(log_chi: float) -> float:
            progress("searching χ", next(tried), RATE_GRID + RATE_STEPS)
            return cost(at(log_chi)) if allowed(at(log_chi)) else HOPELESS

        low, high = np.log([CHI_RANGE[0], self.most_chi])
        return at(minimise(score, low, high, RATE_GRID, RATE_STEPS))

    def edges(self, ea: Any) -> list[str]:
        """χ, if it lies on an edge of its range."""
        return ["χ"] if float(ea.chi) in (CHI_RANGE[0], self.most_chi) else []


GUARANTEE = "This minimises a guarantee, not the true runtime."
LOCAL = "The search is local, so a better setting may exist."
ROUGH_STRIDE = 0.15
WORTH_RESTARTING = 0.95  # restarts are advised where they cost at most this share of one run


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
        mutation = None if spec.leaves_rate_to_chi(mutation) else spec.mutation_named(mutation)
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
