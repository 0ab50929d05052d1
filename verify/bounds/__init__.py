"""A bound against simulation: plain runs, and an estimate where those would not finish."""

import math
from typing import Any

import sim
from sim.external import as_problem
from sim.limits import MAX_RUNS
from sim.rare.strings import Measure
from theory import Bound, Levels, runtime_bound
from theory.model.algorithms import Algorithm
from theory.model.problems import Problem
from theory.model.spec import choose
from theory.runtime.bound import Side
from theory.runtime.enclosure import Enclosure, runtime_enclosure
from theory.support.arguments import integer, rational
from theory.support.display.bar import watched
from theory.support.numeric import real
from theory.support.progress import Progress
from verify.bounds.evidence import Simulator
from verify.bounds.findings import LEAST_RUNS
from verify.bounds.judging import CLAIMED, BoundVerdict, has_seen_optimum, judge, stalls
from verify.verdicts import Status

__all__ = ["BoundVerdict", "check_bound", "judge"]


def check_bound(
    ea: Algorithm,
    problem: Any,
    bound: Any = None,
    *,
    method: str | None = None,
    levels: Levels | None = None,
    runs: int = 100,
    seed: int = 1,
    budget: int | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    side: str | None = None,
    estimate: bool = True,
    measure: Measure | None = None,
) -> BoundVerdict:
    """Simulate the algorithm, and judge bounds on its runtime.

    By default they are both sides of `theory.runtime_enclosure`, with their tails. ``side``,
    ``method`` or ``levels`` picks one of `theory.runtime_bound`'s. Or give ``bound``: a
    `theory.Bound`, an enclosure, or a number that you claim, which is an upper bound on E[T] unless
    ``side`` is "lower".

    Plain runs refute true bounds with probability at most one in a million. Where they would not
    finish, or cast doubt on a lower bound, `sim.estimate_runtime` decides unless ``estimate`` is
    False; it gets ``measure``, and the verdict says so and gives its approximate rate. Without a
    ``progress`` function, a terminal or notebook shows a bar.

    >>> from theory import EA, LeadingOnes, PowerLaw
    >>> ea, problem = EA(PowerLaw(c=0.3), lam=200), LeadingOnes(n=30)
    >>> print(check_bound(ea, problem).status, check_bound(ea, problem, bound=1000).status)
    consistent refuted
    """
    problem = as_problem(problem)
    sim.require_runnable(ea, problem, budget)
    if problem.optimum is None:
        raise ValueError(
            f"problem must have a known optimum, since a runtime ends there, unlike {problem}; "
            "give an Objective its optimum= or a target="
        )
    runs = integer("runs", runs, least=1, most=MAX_RUNS)
    claim = _claim(ea, problem, bound, method, levels, side)
    with watched(progress) as report:
        simulator = Simulator(ea, problem, seed, workers, report, measure)
        if budget is None:
            simulated = simulator.runs_worth_having(runs, _upper_value(claim), estimate)
        else:
            simulated = simulator.run(runs, budget)
        most = math.inf if budget is None else runs * simulated.budget
        is_seen = has_seen_optimum(simulated) or simulator.finds_optimum(simulated.budget, most)
        verdict = judge(claim, simulated, optimum_seen=is_seen)
        # A given budget asks for little work, and a rounded optimum would only waste it.
        may_split = budget is None and simulator.can_estimate and (is_seen or not stalls(simulated))
        may_estimate = simulator.is_direct or may_split
        if estimate and may_estimate and _leaves_doubt(verdict, simulated):
            verdict = judge(claim, simulated, simulator.estimate(), optimum_seen=is_seen)
    return verdict


def _claim(
    ea: Algorithm, problem: Problem, bound: Any, method: str | None, levels: Any, side: str | None
) -> Bound | Enclosure:
    """What the arguments ask to have judged."""
    chosen = Side(choose("side", "upper" if side is None else side, list(Side)))
    if bound is None:
        if levels is not None:
            return runtime_bound(ea, levels.at(ea.mutation, n=problem.n), method, side=chosen)
        if method is None and side is None:
            both = runtime_enclosure(ea, problem)
            if problem.has_levels or both.lower.value > 0:
                return both
        return runtime_bound(ea, problem, method, side=chosen)
    if not isinstance(bound, Bound | Enclosure):
        return Bound(ea, problem, CLAIMED, real(rational("bound", bound, least=0)), side=chosen)
    is_foreign = isinstance(bound.ea, Algorithm) and bound.ea != ea
    if is_foreign or (isinstance(bound.problem, Problem) and bound.problem != problem):
        raise ValueError(
            f"bound must be for {ea} on {problem}, not for {bound.ea} on {bound.problem}; "
            "to test its number here, pass bound.value"
        )
    if isinstance(bound, Enclosure):
        return bound if side is None else getattr(bound, chosen)
    if side is not None and bound.side is not chosen:
        raise ValueError(f"side must be {bound.side}, which is that of the bound, not {side}")
    return bound


def _upper_value(claim: Bound | Enclosure) -> float:
    upper = claim.upper if isinstance(claim, Enclosure) else claim
    return float(upper) if upper.applies and upper.side is Side.UPPER else math.inf


def _leaves_doubt(verdict: BoundVerdict, runs: sim.Runs) -> bool:
    """Whether an estimate could add to what the runs have shown."""
    if not runs.solved.all():
        return verdict.status is not Status.REFUTED
    is_lower_doubted = any(
        finding.status is Status.INCONCLUSIVE and not finding.alpha for finding in verdict.findings
    )
    return is_lower_doubted and len(runs) >= LEAST_RUNS and verdict.status is not Status.REFUTED
