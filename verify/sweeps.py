"""Bounds against simulation as a problem grows."""

from collections.abc import Iterable
from dataclasses import dataclass

from theory import EA, Bounds, leading_term, one_plus_one_runtime, runtime_bounds
from theory.display import Result, Table, digits
from theory.numeric import Real
from theory.problems import Problem
from theory.progress import Progress, silent
from theory.runtime.asymptotics import has_leading_term
from verify.bounds import BoundVerdict, check_bound

MAX_CLIMBER_N = 1000


@dataclass(frozen=True)
class Point:
    """One problem: every bound, the verdict on the least, and two numbers to compare with."""

    problem: Problem
    bounds: Bounds
    verdict: BoundVerdict
    leading_term: Real | None
    hill_climber: Real | None


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """One algorithm on problems of growing size."""

    ea: EA
    points: tuple[Point, ...]

    def table(self) -> Table:
        rows = [
            (
                x.problem.n,
                str(x.verdict.mean or "unknown"),
                x.verdict.bound.text,
                x.verdict.ratio and digits(x.verdict.ratio, 3),
                x.verdict.status,
            )
            for x in self.points
        ]
        header = ("n", "mean [95% interval]", "certified bound", "ratio", "verdict")
        return Table(f"{self.ea} on {type(self.points[0].problem).__name__}", rows, header)


def sweep(
    ea: EA,
    problems: Iterable[Problem],
    *,
    runs: int = 100,
    seed: int = 1,
    budget: int | None = None,
    workers: int = 1,
    progress: Progress = silent,
) -> Sweep:
    """`check_bound` on each problem; `reports.save` draws the result against n.

    Beside each stand Theorem 3's leading term and the exact runtime of the (1+1) EA at χ = 1.

    >>> from theory import OneMax, PowerLaw
    >>> result = sweep(EA(PowerLaw(c=0.5), lam=100), [OneMax(n) for n in (10, 20)])
    >>> [str(point.verdict.status) for point in result.points]
    ['consistent', 'consistent']
    """
    problems = list(problems)
    if not problems:
        raise ValueError("problems must hold at least one problem, not none")
    points = []
    for problem, bounds in [(problem, runtime_bounds(ea, problem)) for problem in problems]:
        verdict = check_bound(
            ea,
            problem,
            bounds.best,
            runs=runs,
            seed=seed,
            budget=budget,
            workers=workers,
            progress=progress,
        )
        term = leading_term(ea, problem).value if has_leading_term(ea, problem) else None
        climber = one_plus_one_runtime(problem) if 2 <= problem.n <= MAX_CLIMBER_N else None
        points.append(Point(problem, bounds, verdict, term, climber))
    return Sweep(ea, tuple(sorted(points, key=lambda point: point.problem.n)))
