"""Bounds against simulation, along a parameter of the problem or of the algorithm."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sim.studies.formulas import Formula
from sim.studies.named import is_function
from theory import EA, Bound, Bounds, Levels, OnePlusOne, leading_term, runtime_bounds
from theory.hill_climber import one_plus_one_runtime
from theory.model.problems import Problem
from theory.runtime.bound import Side
from theory.runtime.enclosure import Enclosure, enclosure_with, has_bounds, runtime_enclosure
from theory.runtime.theorems.asymptotics import has_leading_term
from theory.support.display.bar import watched
from theory.support.numeric import Real
from theory.support.progress import Progress
from verify.bounds import check_bound
from verify.sweeps.arguments import budget_at, cases_of, value_at
from verify.sweeps.cases import Case
from verify.sweeps.results import Checked, Sweep

__all__ = ["Checked", "Sweep", "sweep"]

MAX_CLIMBER_N = 1000


def sweep(
    ea: Any,
    problems: Any,
    *,
    over: Mapping[str, Iterable[Any]] | None = None,
    bound: Any = None,
    certify: bool = True,
    levels: Callable[[Problem], Levels] | None = None,
    runs: int = 100,
    seed: int = 1,
    budget: Any = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Sweep:
    """`check_bound` along one parameter; `reports.save` draws the result against it.

    ``ea`` is an algorithm, a function such as ``lambda n: EA(PowerLaw(0.3), lam=5 * n)``, a list of
    these, or a dict of them by their labels. The parameter is the one in which ``problems`` differ,
    or on a single problem the one in which the algorithms do. Or else ``over`` names it with its
    values, and ``problems`` is one problem or a function that gives one.

    ``bound`` is a claim to test in place of the certified upper bound. It and ``budget`` may be
    formulas, such as ``"3*n^2"``. ``certify=False`` seeks no certified bounds. For problems of your
    own, ``levels`` gives each one's levels. Where runs cannot finish, the mean is estimated.

    >>> from theory import EA, OneMax, PowerLaw
    >>> result = sweep(EA(PowerLaw(c=0.5), lam=100), [OneMax(n) for n in (10, 20)])
    >>> [str(point.verdict.status) for point in result.points]
    ['consistent', 'consistent']
    """
    cases = cases_of(ea, problems, over)
    claims = [value_at("bound", bound, case) for case in cases]
    budgets = [budget_at(budget, case) for case in cases]
    given = [
        levels(x.problem).at(x.ea.mutation or 1, n=x.problem.n) if levels else None for x in cases
    ]
    is_alone = len({case.curve for case in cases}) == 1
    points: list[Checked] = []
    with watched(progress) as report:
        for case, claim, limit, own in zip(cases, claims, budgets, given, strict=True):
            report("cases", len(points), len(cases))
            bounds, both = _certified(case, own, is_alone) if certify else _uncertified(case)
            verdict = check_bound(
                case.ea,
                case.problem,
                both if claim is None else claim,
                runs=runs,
                seed=seed,
                budget=limit,
                workers=workers,
                progress=report,
            )
            compared = _to_compare_with(case) if certify and is_alone else (None, None)
            points.append(Checked(case, bounds, both, verdict, *compared))
        report("cases", len(cases), len(cases))
    return Sweep(cases[0].ea, tuple(points), _claim(bound))


def _claim(bound: Any) -> Formula | str:
    if bound is None:
        return ""
    if isinstance(bound, str):
        return Formula(bound)
    return "your function" if is_function(bound) else str(bound)


def _certified(
    case: Case, levels: Levels | None, by_every_method: bool
) -> tuple[Bounds, Enclosure]:
    """The upper bounds and the enclosure. It is quicker to seek only the tightest."""
    known = case.problem if levels is None else levels
    if not has_bounds(case.ea, known):
        return _uncertified(case)
    if by_every_method and (levels is not None or case.problem.has_levels):
        bounds = runtime_bounds(case.ea, known)
        return bounds, enclosure_with(bounds)
    both = runtime_enclosure(case.ea, known)
    return Bounds((both.upper,)), both


def _uncertified(case: Case) -> tuple[Bounds, Enclosure]:
    reason = "No certified bound was sought or is known."
    upper = Bound(case.ea, case.problem, "none", reason=reason)
    lower = Bound(case.ea, case.problem, "none", 0.0, reason=reason, side=Side.LOWER)
    return Bounds((upper,)), Enclosure(case.ea, case.problem, lower, upper)


def _to_compare_with(case: Case) -> tuple[Real | None, Real | None]:
    """Theorem 3's leading term, and the exact runtime of the (1+1) EA at χ = 1."""
    ea, problem = case.ea, case.problem
    term = None
    if isinstance(ea, EA) and has_leading_term(ea, problem):
        term = leading_term(ea, problem).value
    is_solved = problem.noise is None and (problem.by_ones is not None or problem.free_riders)
    if ea == OnePlusOne() or not (is_solved and 2 <= problem.n <= MAX_CLIMBER_N):
        return term, None
    return term, one_plus_one_runtime(problem)
