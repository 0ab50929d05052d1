"""Bounds against simulation, along a parameter of the problem or of the algorithm."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any

from sim.studies.formulas import Formula
from sim.studies.named import is_function
from sim.studies.settings import ALGORITHM_KEYS, differing, phrase, symbol
from theory import EA, Bound, Bounds, Levels, OnePlusOne, leading_term, runtime_bounds
from theory.hill_climber import one_plus_one_runtime
from theory.model.algorithms import Algorithm
from theory.model.problems import Problem
from theory.runtime.bound import Side
from theory.runtime.enclosure import Enclosure, enclosure_with, has_bounds, runtime_enclosure
from theory.runtime.theorems.asymptotics import has_leading_term
from theory.support.display import Result, Table, Verbatim, digits
from theory.support.display.bar import watched
from theory.support.numeric import Real
from theory.support.progress import Progress
from verify.bounds import check_bound
from verify.capped import EXACT, Mark
from verify.studies.findings import Point, table_of
from verify.studies.layout import Layout, split
from verify.sweeps.cases import Case, cases_of, value_of

MAX_CLIMBER_N = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class Checked(Point):
    """One case of a sweep: its certified bounds, the verdict, and two numbers to compare with.

    ``verdict`` is on the claimed bound if there is one, and else on both sides of the
    ``enclosure``. ``bounds`` are the upper ones: every method's in a sweep with one curve.
    """

    case: Case
    bounds: Bounds
    enclosure: Enclosure
    leading_term: Real | None
    hill_climber: Real | None

    @property
    def problem(self) -> Problem:
        """The case's problem."""
        return self.case.problem

    @property
    def is_estimated(self) -> bool:
        """Whether the mean comes from `sim.estimate_runtime`, since runs could not finish."""
        return self.verdict.mean is not None and self.statistics.mean_runtime is None

    @property
    def exact(self) -> Real | None:
        """The expected runtime, where it is known."""
        if self.enclosure.ratio <= 1 + EXACT:
            return self.bound
        is_solved = self.is_estimated and self.verdict.estimate.is_exact
        return self.verdict.mean.value if is_solved else None

    def mark(self, x: float, statistic: str) -> Mark:
        mark = super().mark(x, statistic)
        if statistic != "mean" or not self.is_estimated:
            return mark
        if self.exact is not None:
            return Mark(x, lower=self.exact, upper=self.exact)
        value, low, high = astuple(self.verdict.mean)
        return Mark(x, value, low, high, math.nan, mark.lower, mark.upper, is_estimated=True)

    def cells(self, has_claim: bool) -> dict[str, Any]:
        """The case for a person, by headings. An exact value is one number."""
        verdict, both, is_open = self.verdict, self.enclosure, self.exact is None
        mean = f"{verdict.mean} *" if self.is_estimated else self.statistics.cells()["mean runtime"]
        ratio = digits(verdict.ratio, 3) if verdict.ratio and (is_open or has_claim) else ""
        return {
            "mean [95% interval]": mean if is_open or not self.is_estimated else "",
            "exact mean": "" if is_open else digits(self.exact, 6),
            "lower bound": both.lower.text if is_open and both.lower.value else "",
            "upper bound": both.upper.text if is_open and both.upper.applies else "",
            "claim": verdict.bound.text if has_claim else "",
            "claim/mean" if has_claim else "upper/mean": ratio,
            "verdict": verdict.status if verdict.findings else "",
        }

    def row(self) -> dict[str, Any]:
        """The case as flat data."""
        case, mean = self.case, self.verdict.mean
        row: dict[str, Any] = {"curve": self.label, "algorithm": str(case.ea)}
        row |= {case.parameter: case.x, "n": case.problem.n}
        row["mean"], row["mean_low"], row["mean_high"] = astuple(mean) if mean else [None] * 3
        row |= {"estimated": self.is_estimated, "lower_bound": self.lower_bound}
        row |= {f"{x.method}_bound": x.value if x.applies else None for x in self.bounds.members}
        if self.verdict.bound is not self.enclosure.upper:
            row["claimed_bound"] = self.verdict.bound.value
        return row | {"leading_term": self.leading_term, "one_plus_one": self.hill_climber}


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """Algorithms along one parameter. ``ea`` is the first, and ``claim`` the user's bound."""

    ea: Algorithm
    points: tuple[Checked, ...]
    claim: Formula | str = ""

    @property
    def parameter(self) -> str:
        """What is swept."""
        return self.points[0].case.parameter

    @property
    def curves(self) -> dict[str, list[Checked]]:
        """The points of each curve, by its name."""
        return split(self.points, lambda point: point.label)

    @property
    def name(self) -> str:
        """The kind of problem, with the settings that are not swept."""
        return Layout(self.points, self.parameter).common([self.parameter])[0]

    def record(self) -> dict[str, Any]:
        points = [point.row() | {"verdict": point.verdict.status} for point in self.points]
        return {"problem": self.name, "parameter": self.parameter, "points": points}

    def table(self) -> Table:
        title, common = Layout(self.points, self.parameter).common([self.parameter])
        is_alone, key, rows = len(self.curves) == 1, self.parameter, []
        for name, curve in self.curves.items():
            changing = set(differing([point.stated for point in curve])) - {key}
            along = [x for x in (*ALGORITHM_KEYS, "target") if x in changing]  # as λ with n
            for point in curve:
                row = {"algorithm": "" if is_alone else Verbatim(name), symbol(key): point.case.x}
                row["with"] = phrase(point.stated, along) if key in point.stated else ""
                rows.append(row | point.cells(bool(self.claim)))
        notes = [f"Settings: {common}."] if common and not is_alone else []
        if self.claim:
            notes.append(f"The verdicts are on the claimed bound, {self.claim}.")
        if any(point.is_estimated and point.exact is None for point in self.points):
            notes.append("* Runs cannot finish, so this is an estimate of rare events.")
        return table_of(f"{self.points[0].label} on {title}" if is_alone else title, rows, notes)


def sweep(
    ea: Any,
    problems: Any,
    *,
    over: Mapping[str, Iterable[Any]] | None = None,
    bound: Any = None,
    certify: bool = True,
    levels: Callable[[Problem], Levels] | None = None,
    target: Any = None,
    runs: int = 100,
    seed: int = 1,
    budget: Any = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Sweep:
    """`check_bound` along one parameter; `reports.save` draws the result against it.

    Where runs cannot finish, the mean is estimated.

    Parameters
    ----------
    ea
        An algorithm, a function such as ``lambda n: EA(PowerLaw(0.3), lam=5 * n)``, a list of
        these, or a dict of them by their labels.
    problems
        The parameter is the one in which they differ, or on a single problem the one in which the
        algorithms do.
    over
        Or else this names the parameter with its values, and ``problems`` is one problem or a
        function that gives one. ``{"target": [80, 90]}`` sweeps the target.
    bound
        A claim to test in place of the certified upper bound.
    certify
        Whether certified bounds are sought.
    levels
        For problems of your own, a function that gives each one's levels.
    target
        A run ends at this fitness. It, ``bound`` and ``budget`` may be formulas, as ``"3*n^2"``.
    runs, seed, budget, workers, progress
        As for `check_bound`.

    Examples
    --------
    >>> from theory import EA, OneMax, PowerLaw
    >>> result = sweep(EA(PowerLaw(c=0.5), lam=100), [OneMax(n) for n in (10, 20)])
    >>> [str(point.verdict.status) for point in result.points]
    ['consistent', 'consistent']
    """
    cases = cases_of(ea, problems, over, target, across=True)
    claims = [value_of("bound", bound, case.numbers, case.x) for case in cases]
    budgets = [value_of("budget", budget, case.numbers, case.x) for case in cases]
    given = [levels and levels(x.problem).at(x.ea.mutation or 1, n=x.problem.n) for x in cases]
    compares = certify and len({case.line for case in cases}) == 1
    has_climber = compares and any(case.ea != OnePlusOne() for case in cases)
    points: list[Checked] = []
    with watched(progress) as report:
        check = partial(check_bound, runs=runs, seed=seed, workers=workers, progress=report)
        for case, claim, limit, own in zip(cases, claims, budgets, given, strict=True):
            report("cases", len(points), len(cases))
            pair: tuple[Any, Any] = case.ea, case.problem
            limit = limit if limit is budget else int(limit)
            bounds, both = _bounds(case, own if levels else case.problem, certify, compares)
            verdict: Any = check(*pair, bound=both if claim is None else claim, budget=limit)
            has_term = compares and isinstance(case.ea, EA) and has_leading_term(*pair)
            found = {"case": case, "bounds": bounds, "enclosure": both, "verdict": verdict}
            found["leading_term"] = leading_term(*pair).value if has_term else None
            found["hill_climber"] = _hill_climber(case.problem) if has_climber else None
            points.append(Checked.of(case, verdict.runs, both, **found))
        report("cases", len(cases), len(cases))
    text = "your function" if is_function(bound) else "" if bound is None else str(bound)
    return Sweep(cases[0].ea, tuple(points), Formula(bound) if isinstance(bound, str) else text)


def _bounds(case: Case, known: Any, certify: bool, every_method: bool) -> tuple[Bounds, Enclosure]:
    """The upper bounds and the enclosure. It is quicker to seek only the tightest."""
    if not (certify and has_bounds(case.ea, known)):
        upper = Bound(case.ea, case.problem, "none", reason="No bound was sought or is known.")
        lower = Bound(case.ea, case.problem, "none", 0.0, reason=upper.reason, side=Side.LOWER)
        return Bounds((upper,)), Enclosure(case.ea, case.problem, lower, upper)
    if every_method and (isinstance(known, Levels) or known.has_levels):
        bounds = runtime_bounds(case.ea, known)
        return bounds, enclosure_with(bounds)
    both = runtime_enclosure(case.ea, known)
    return Bounds((both.upper,)), both


def _hill_climber(problem: Problem) -> Real | None:
    """The exact runtime of the (1+1) EA at χ = 1, where that is quick to find."""
    is_solved = problem.by_ones is not None or problem.free_riders
    return one_plus_one_runtime(problem) if is_solved and 2 <= problem.n <= MAX_CLIMBER_N else None
