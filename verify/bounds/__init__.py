"""A bound against simulation: plain runs, and an estimate where those would not finish."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sim
from sim import rare
from sim.external import as_problem
from sim.limits import MAX_RUNS, default_budget, has_compiled_loop
from sim.rare.strings import Measure
from theory import Bound, Levels, runtime_bound
from theory.model.algorithms import EA, Algorithm
from theory.model.problems import Problem
from theory.model.spec import choose
from theory.runtime.bound import Side
from theory.runtime.enclosure import Enclosure, runtime_enclosure
from theory.support.arguments import integer, rational
from theory.support.display.bar import watched
from theory.support.numeric import real
from theory.support.progress import Progress
from verify.bounds.judging import LEAST_RUNS, has_seen_optimum, judge, stalls
from verify.bounds.verdict import CLAIMED, BoundVerdict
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


PATIENCE = 30  # by default, a run may take this many times the upper bound
#: So many runs go first. If they last `PATIENCE` times a bound, they suffice to refute it.
FIRST_RUNS = 6
#: Where a quick estimate is at hand, the first runs get this many generations times n, and the
#: others ten times that.
QUICK_WORK = 4 * 10**6
#: A function in Python gets no more than this before anything suggests that runs will end.
PYTHON_GENERATIONS, PYTHON_EVALUATIONS = 5 * 10**4, 5 * 10**6
SPLITTING_EFFORT = 0.5
#: Of an estimate. That refutes a bound which is off by a factor of 1.7.
PRECISION = 0.1


@dataclass(frozen=True)
class Simulator:
    """An algorithm on a problem, and how to simulate it."""

    algorithm: Algorithm
    problem: Any
    seed: int
    workers: int
    progress: Progress
    measure: Measure | None

    def run(self, runs: int, budget: int) -> sim.Runs:
        return sim.run(
            self.algorithm,
            self.problem,
            runs,
            self.seed,
            budget,
            self.workers,
            progress=self.progress,
        )

    @property
    def is_direct(self) -> bool:
        """Whether an estimate is quick and sure to reach the optimum."""
        return rare.is_direct(self.algorithm, self.problem)

    @property
    def can_estimate(self) -> bool:
        """An ioh problem would log an estimate's evaluations as if they were runs."""
        return not (self.problem.is_logged or rare.refusal(self.algorithm, self.problem))

    def estimate(self) -> sim.RuntimeEstimate:
        return sim.estimate_runtime(
            self.algorithm,
            self.problem,
            seed=self.seed,
            precision=PRECISION,
            workers=self.workers,
            measure=self.measure,
            effort=1 if self.is_direct else SPLITTING_EFFORT,
            progress=self.progress,
        )

    def runs_worth_having(self, runs: int, upper: float, may_estimate: bool) -> sim.Runs:
        """All the runs; or only the first few, if those show that the others would not end."""
        algorithm, lam = self.algorithm, self.algorithm.lam
        wanted = max(PATIENCE * upper, 100 * lam)
        budget = algorithm.first_cost + int(min(wanted, default_budget(lam)))
        if self.problem.is_logged:
            return self.run(runs, budget)
        if may_estimate and self.is_direct and isinstance(algorithm, EA):
            quick = lam * (QUICK_WORK // (self.problem.n + 30))
            first = self.run(min(runs, FIRST_RUNS), min(budget, quick))
            is_promising, budget = first.solved.all(), min(budget, 10 * quick)
        elif wanted < default_budget(lam):
            first = self.run(min(runs, FIRST_RUNS), budget)
            is_promising = first.solved.any()
        else:
            first = self.run(min(runs, 2), min(budget, self._unpromised_budget()))
            is_promising = first.solved.any()
        return self.run(runs, budget) if is_promising else first

    def _unpromised_budget(self) -> int:
        lam = self.algorithm.lam
        if has_compiled_loop(self.algorithm, self.problem):
            return default_budget(lam)
        evaluations = min(PYTHON_GENERATIONS * lam, PYTHON_EVALUATIONS)
        return self.algorithm.first_cost + max(evaluations, 100 * lam)

    def finds_optimum(self, beyond: int, most: float) -> bool:
        """Whether 0^n, 1^n or one longer run, of at most ``most`` evaluations, has the optimum."""
        if self.problem.is_logged:
            return False
        ends = np.arange(2).repeat(self.problem.n).reshape(2, -1)
        if self.problem.fitness(ends).max() >= self.problem.optimum:
            return True
        budget = int(min(most, self._unpromised_budget()))
        return budget > beyond and bool(self.run(1, budget).solved.any())
