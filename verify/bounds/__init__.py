"""A bound against simulation: plain runs, and an estimate where those would not finish."""

import math
from collections.abc import Callable
from functools import partial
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


def check_bound(
    ea: Algorithm,
    problem: Any,
    bound: Any = None,
    *,
    target: Any = None,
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

    Plain runs refute true bounds with probability at most one in a million. Where they would not
    finish, or cast doubt on a lower bound, `sim.estimate_runtime` decides. The verdict then says
    so, and gives its approximate rate of false alarms.

    Parameters
    ----------
    ea, problem
        Any that `sim.run` takes, noisy problems too. The optimum must be known, or a target given.
    bound : number, Bound or Enclosure, optional
        What to judge. By default, both sides of `theory.runtime_enclosure`, with their tails.
    target : number, optional
        A run ends at a true fitness of this or more, and the bounds are on that time.
    method, levels, side : optional
        Judge the one bound that `theory.runtime_bound` gives for them. A number that you claim is
        an upper bound on E[T], unless ``side`` is "lower".
    runs, seed, budget, workers
        As in `sim.run`. Without a budget, a few runs go first, to see whether runs end at all.
    progress : callable, optional
        Without it, a terminal or notebook shows a bar.
    estimate : bool
        Whether an estimate may have a say.
    measure : callable, optional
        Passed to `sim.estimate_runtime`.

    Examples
    --------
    >>> from theory import EA, LeadingOnes, PowerLaw
    >>> ea, problem = EA(PowerLaw(c=0.3), lam=200), LeadingOnes(n=30)
    >>> print(check_bound(ea, problem).status, check_bound(ea, problem, bound=1000).status)
    consistent refuted
    """
    problem = as_problem(problem).until(target)
    sim.require_runnable(ea, problem, budget)
    if problem.optimum is None:
        raise ValueError(
            f"problem must have a known optimum, since a runtime ends there, unlike {problem}; "
            "give a target=, or give an Objective its optimum="
        )
    runs = integer("runs", runs, least=1, most=MAX_RUNS)
    claim = _claim(ea, problem, bound, method, levels, side)
    is_direct = estimate and rare.is_direct(ea, problem)
    with watched(progress) as report:
        how: dict[str, Any] = {"seed": seed, "workers": workers, "progress": report}
        run = partial(sim.run, ea, problem, **how)
        if budget is None:
            simulated = _runs_worth_having(run, ea, problem, runs, claim, is_direct)
        else:
            simulated = run(runs=runs, budget=budget)
        most = math.inf if budget is None else runs * simulated.budget
        is_seen = has_seen_optimum(simulated) or _finds_optimum(run, simulated, most)
        verdict = judge(claim, simulated, optimum_seen=is_seen)
        # A given budget asks for little work, and a rounded optimum would only waste it. An ioh
        # problem would log an estimate's evaluations as if they were runs.
        is_wanted = estimate and budget is None and (is_seen or not stalls(simulated))
        may_split = is_wanted and not (problem.is_logged or rare.refusal(ea, problem))
        if (is_direct or may_split) and _leaves_doubt(verdict, simulated):
            how |= {"precision": PRECISION, "effort": 1 if is_direct else SPLITTING_EFFORT}
            estimated = sim.estimate_runtime(ea, problem, measure=measure, **how)
            verdict = judge(claim, simulated, estimated, optimum_seen=is_seen)
    return verdict


def _claim(ea: Algorithm, problem: Problem, bound: Any, method: Any, levels: Any, side: Any) -> Any:
    """What the arguments ask to have judged: a bound, or an enclosure."""
    chosen = Side(choose("side", "upper" if side is None else side, list(Side)))
    if bound is None:
        if levels is not None and problem.noise is not None:
            raise ValueError(f"levels give no bound under noise, as on {problem}")
        if levels is not None:
            return runtime_bound(ea, levels.at(ea.mutation, n=problem.n), method, side=chosen)
        if method is None and side is None:
            both = runtime_enclosure(ea, problem)
            if problem.noiseless.has_upper_side or both.lower.value > 0:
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


def _leaves_doubt(verdict: BoundVerdict, runs: sim.Runs) -> bool:
    """Whether an estimate could add to what the runs have shown, as on a lower bound."""
    doubts = [x for x in verdict.findings if x.status is Status.INCONCLUSIVE and not x.alpha]
    is_open = not runs.solved.all() or (bool(doubts) and len(runs) >= LEAST_RUNS)
    return is_open and verdict.status is not Status.REFUTED


def _runs_worth_having(
    run: Callable[..., sim.Runs], ea: Any, problem: Problem, runs: int, claim: Any, is_direct: bool
) -> sim.Runs:
    """All the runs; or only the first few, if those show that the others would not end."""
    upper = claim.upper if isinstance(claim, Enclosure) else claim
    wanted = PATIENCE * float(upper) if upper and upper.side is Side.UPPER else math.inf
    wanted, most = max(wanted, 100 * ea.lam), default_budget(ea.lam)
    budget = ea.first_cost + int(min(wanted, most))
    if problem.is_logged:
        return run(runs, budget=budget)
    if is_direct and isinstance(ea, EA):
        quick = ea.lam * (QUICK_WORK // (problem.n + 30))
        first = run(min(runs, FIRST_RUNS), budget=min(budget, quick))
        return run(runs, budget=min(budget, 10 * quick)) if first.solved.all() else first
    if wanted < most:
        first = run(min(runs, FIRST_RUNS), budget=budget)
    else:
        first = run(min(runs, 2), budget=min(budget, _unpromised_budget(ea, problem)))
    return run(runs, budget=budget) if first.solved.any() else first


def _unpromised_budget(ea: Algorithm, problem: Problem) -> int:
    """What a run may take while nothing suggests that it will end."""
    if has_compiled_loop(ea, problem):
        return default_budget(ea.lam)
    return ea.first_cost + max(min(PYTHON_GENERATIONS * ea.lam, PYTHON_EVALUATIONS), 100 * ea.lam)


def _finds_optimum(run: Callable[..., sim.Runs], runs: sim.Runs, most: float) -> bool:
    """Whether 0^n, 1^n or one longer run, of at most ``most`` evaluations, has the optimum."""
    problem = runs.problem
    if problem.is_logged:
        return False
    if problem.fitness(np.arange(2).repeat(problem.n).reshape(2, -1)).max() >= problem.optimum:
        return True
    budget = int(min(most, _unpromised_budget(runs.algorithm, problem)))
    return budget > runs.budget and bool(run(1, budget=budget).solved.any())
