"""A bound against simulation: which runs to make, and what they or an estimate say of it.

Plain runs test the mean and the distribution. An estimate decides where they would not finish.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np
from scipy import special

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
from theory.support.display import Table, digits
from theory.support.numeric import Real, precision, real
from theory.support.progress import Progress, watched
from verify import statistics
from verify.statistics import least_runtimes
from verify.verdicts import Evidence, Kind, Status, Verdict, worst_of

CLAIMED = "claimed"  # the method of a number that a user gives


@dataclass(frozen=True)
class Finding:
    """One part of a verdict. ``alpha`` is the chance that it refutes what is true."""

    claim: str
    status: Status
    detail: str
    alpha: float = 0.0
    by_estimate: bool = False


class BoundVerdict(Verdict, kw_only=True):
    """A verdict on ``bound``, and on ``lower`` if an enclosure's lower side was judged with it.

    ``mean`` is that of the ``runs`` if all ended, and else that of the ``estimate``. It and
    ``ratio`` = bound/mean are None if there is neither. ``findings`` are the verdict's parts.
    """

    bound: Bound
    mean: statistics.Estimate | None
    ratio: Real | None
    lower: Bound | None = None
    estimate: sim.RuntimeEstimate | None = None
    findings: tuple[Finding, ...] = ()
    _runs: sim.Runs | None = field(compare=False)

    @property
    def runs(self) -> sim.Runs | None:
        return self._runs

    @property
    def bounds(self) -> list[Bound]:
        """``lower``, if there is one, and ``bound``."""
        return [self.bound] if self.lower is None else [self.lower, self.bound]

    @property
    def false_alarm_rate(self) -> float:
        """The chance of refuting true bounds; approximate where an estimate had a say."""
        return sum(finding.alpha for finding in self.findings)

    def table(self) -> Table:
        rows = [("verdict", str(self.status))]
        for bound in self.bounds:
            kind = "as claimed" if bound.method == CLAIMED else f"certified, {bound.method}"
            name = "bound" if bound.side is Side.UPPER else "lower bound"
            rows.append((name, f"{bound.text} ({kind})" if bound.applies else bound.text))
        mean = f"{self.estimate.text}, by {self.estimate.method}" if self.estimate else "unknown"
        if self.runs is not None and self.runs.solved.all():
            mean = f"{self.mean} (estimate, 95% interval, {len(self.runs)} runs)"
        rows.append(("mean", mean))
        rows.append(("bound/mean", "unknown" if self.ratio is None else digits(self.ratio, 3)))
        if self.false_alarm_rate:
            is_approximate = any(x.by_estimate and x.alpha for x in self.findings)
            how = "about {}, as an estimate had a say" if is_approximate else "at most {}"
            rows.append(("false alarms", how.format(digits(self.false_alarm_rate, 2))))
        notes = [] if self else [self.detail]
        notes += dict.fromkeys(note for bound in self.bounds for note in bound.assumptions)
        return Table(self.statement, rows, notes=notes)


LEAST_RUNS = 10  # fewer support nothing
SUSPICIOUS = 0.999  # a mean beyond the bound with this confidence is no support for it
#: An estimate's interval may be too narrow, so it refutes only what it misses by this factor too.
ESTIMATE_MARGIN = 1.25
EXACT_MARGIN = 1 + 1e-9  # for the rounding in an exact chain
STALLING = 1e-3  # runs this close to a stated optimum, relatively, stall just under it
#: A bound on P(T ≤ t), as a function of t.
Tail = Callable[[float], float]
RANKS_AN_END = 12  # runs that are tested among the quickest, and among the slowest


def mean_by_runs(bound: Bound, runs: sim.Runs, alpha: float) -> Finding:
    """Runs refute an upper bound whatever their distribution, and a lower bound never.

    However short the runs, one in a trillion might be long enough to carry the mean.
    """
    claim, at_least = _claim(bound), least_runtimes(runs)
    total, capped = len(runs), int(np.sum(~runs.solved))
    seen = statistics.mean(at_least, SUSPICIOUS)
    average = f"The runs average {'at least ' if capped else ''}{digits(seen.value, 4)}."
    if bound.side is Side.LOWER:
        alpha, is_doubted = 0.0, bool((seen.value if capped else seen.high) < bound.value)
    elif statistics.mean_exceeds(at_least, float(bound), alpha):
        return Finding(claim, Status.REFUTED, average, alpha)
    else:
        is_doubted = bool(capped or seen.low > bound.value)

    if not is_doubted and total >= LEAST_RUNS:
        mean = f"the mean of {total} runs {statistics.mean(at_least)}"
        detail = average if capped else f"The bound is {bound.text}, and {mean}."
        return Finding(claim, Status.CONSISTENT, detail, alpha)
    if capped:
        detail = f"{capped} of {total} runs hit the budget of {runs.budget} evaluations."
    elif bound.side is Side.LOWER and total >= LEAST_RUNS:
        detail = f"{average} That is below the lower bound, but a rare long run could make it up."
    else:
        detail = f"{total} runs are too few to decide."
    return Finding(claim, Status.INCONCLUSIVE, detail, alpha)


def mean_by_estimate(bound: Bound, estimate: sim.RuntimeEstimate) -> Finding:
    """A settled estimate refutes either side, at an approximate level."""
    margin = EXACT_MARGIN if estimate.is_exact else ESTIMATE_MARGIN

    def is_beyond(confidence: float, margin: float) -> bool:
        low, high = estimate.interval(confidence)
        is_upper = bound.side is Side.UPPER
        return bool(low / margin > bound.value if is_upper else high * margin < bound.value)

    if is_beyond(1 - 2 * statistics.ESTIMATE_ALPHA, margin):
        status = Status.REFUTED
    else:
        status = Status.INCONCLUSIVE if is_beyond(SUSPICIOUS, EXACT_MARGIN) else Status.CONSISTENT
    detail = f"The bound is {bound.text}, and the mean {estimate.text}. {estimate.reason}".strip()
    alpha = 0.0 if estimate.is_exact else statistics.ESTIMATE_ALPHA
    return Finding(_claim(bound), status, detail, alpha, by_estimate=True)


def _claim(bound: Bound) -> str:
    return f"E[T] {bound.side.sign} {bound.text}"


def tail_by_runs(side: Side, solved_by: Tail, runs: sim.Runs, alpha: float) -> Finding:
    """Whether too many runs are slower than the upper side allows, or quicker than the lower.

    ``solved_by`` bounds P(T ≤ t): from below on the upper side, and from above on the lower. The
    number of runs beyond a time is binomial, so the test is exact for each rank that it tries.
    """
    total, lam = len(runs), runs.algorithm.lam
    spread = np.geomspace(1, (total + 1) / 2, RANKS_AN_END).round().astype(int)
    ranks = np.unique([spread, total + 1 - spread])
    if side is Side.UPPER:
        times, word = np.sort(least_runtimes(runs))[::-1][ranks - 1], "at least"
        chances = [1 - solved_by(time - lam) if time > 0 else 1 for time in times]
    else:
        times, word = np.sort(runs.runtime)[ranks - 1], "at most"
        chances = [solved_by(time) if time < np.inf else 1 for time in times]
    p_values = special.bdtrc(ranks - 1, total, np.clip(chances, 0, 1))
    worst = p_values.argmin()
    claim = f"the {side} bound on P(T > t)"
    if p_values[worst] * len(ranks) > alpha:
        return Finding(claim, Status.CONSISTENT, "", alpha)
    detail = (
        f"{ranks[worst]} of {total} runs took {word} {digits(times[worst])}, which by the bound "
        f"has a chance of at most {digits(chances[worst], 3, 'up')}."
    )
    return Finding(claim, Status.REFUTED, detail, alpha)


def judge(
    bound: Bound | Enclosure,
    runs: sim.Runs | None,
    estimate: sim.RuntimeEstimate | None = None,
    *,
    optimum_seen: bool = False,
) -> BoundVerdict:
    """The verdict of runs on a bound or an enclosure, and of an estimate where runs leave doubt.

    Parameters
    ----------
    bound : Bound or Enclosure
    runs : sim.Runs or None
    estimate : sim.RuntimeEstimate, optional
        It decides where there are no runs, or where they leave doubt.
    optimum_seen : bool
        Whether some string is known to have the optimum. If that is only a user's word, runs that
        never reached it refute nothing.
    """
    evidence = runs if runs is not None else estimate
    if evidence is None:
        raise ValueError("a verdict needs runs or an estimate")
    main, lower = (bound, None) if isinstance(bound, Bound) else (bound.upper, bound.lower)
    lower = lower if lower is not None and lower.value > 0 else None
    sides = [side for side in (main, lower) if side is not None and side.applies]
    findings = _findings(sides, bound, runs, estimate)
    if runs is not None and not (optimum_seen or estimate or has_seen_optimum(runs)):
        findings = [_withheld(finding, runs) for finding in findings]

    status = worst_of(finding.status for finding in findings)
    details = [x.detail for x in findings if x.status is status] if findings else [main.explanation]
    if status is Status.INCONCLUSIVE and estimate is not None and not estimate:
        details.append(f"An estimate was tried. {estimate.reason}")
    mean = statistics.Estimate(estimate.mean, estimate.low, estimate.high) if estimate else None
    if runs is not None and runs.solved.all():
        mean = statistics.mean(runs.runtime)
    ratio = main.value / mean.value if main.applies and mean and 0 < mean.value < math.inf else None
    tightness = ""
    if ratio and mean and mean.high < math.inf:
        tightness = f"bound/mean {digits(ratio, 3)} ± {float(mean.high / mean.value - 1):.0%}"
    where = {Side.UPPER: "at most the bound", Side.LOWER: "at least the bound"}
    claim = "between the bounds" if len(sides) == 2 else where[(*sides, main)[0].side]
    return BoundVerdict(
        f"E[T] is {claim}: {evidence.algorithm} on {evidence.problem}",
        main.method,
        Kind.FINITE_BOUND,
        Evidence.SIMULATION,
        status,
        tightness,
        " ".join(dict.fromkeys(filter(None, details))),
        bound=main,
        mean=mean,
        ratio=ratio,
        lower=lower,
        estimate=estimate,
        findings=tuple(findings),
        _runs=runs,
    )


def has_seen_optimum(runs: sim.Runs) -> bool:
    """Whether the runs' optimum is known to exist. That of a Python function is a user's word."""
    plain = runs.problem.plain
    is_built_in = plain.kernel is not None or plain.by_ones is not None
    return bool(runs.solved.any()) or (is_built_in and plain.optimum is not None)


def _findings(sides: list[Bound], claim: Any, runs: Any, estimate: Any) -> list[Finding]:
    """The parts that runs can refute share one level, so the verdict has that level too."""
    if runs is None:
        unknown = Finding("E[T]", Status.INCONCLUSIVE, "")
        return [mean_by_estimate(side, estimate) if estimate else unknown for side in sides]
    tails = _tails(claim)
    alpha = statistics.ALPHA / max(1, len(tails) + sum(x.side is Side.UPPER for x in sides))
    findings = []
    for side in sides:
        finding = mean_by_runs(side, runs, alpha)
        if estimate and finding.status is Status.INCONCLUSIVE:
            second = mean_by_estimate(side, estimate)
            finding = replace(second, alpha=second.alpha + finding.alpha)
        findings.append(finding)
    return findings + [tail_by_runs(side, tail, runs, alpha) for side, tail in tails.items()]


def _tails(bound: Bound | Enclosure) -> dict[Side, Tail]:
    """Each side's bound on P(T ≤ t), where more is claimed than a mean."""
    if isinstance(bound, Enclosure):
        if not bound.has_tails:
            return {}
        return {
            Side.UPPER: lambda time: float(bound.solved_by(time).least),
            Side.LOWER: lambda time: float(bound.solved_by(time).most),
        }
    survival = bound.survival
    if survival is None:
        return {}

    def solved_by(time: float) -> float:
        with precision():
            return float(survival.solved_by(int(time) // bound.ea.step_cost(bound.problem)))

    return {bound.side: solved_by}


def stalls(runs: sim.Runs) -> bool:
    """Whether the runs come so close to their optimum that it may be a rounded one."""
    best, optimum = runs.best_fitness.max(), cast(float, runs.problem.optimum)
    return bool(abs(optimum) < 1e300 and optimum - best <= STALLING * abs(optimum))


def _withheld(finding: Finding, runs: sim.Runs) -> Finding:
    """A finding that no longer rests on the word that the optimum exists."""
    best, optimum = runs.best_fitness.max(), cast(float, runs.problem.optimum)
    sign = -1 if runs.problem.minimise else 1
    stated, found = digits(sign * optimum, 12), digits(sign * best, 12)
    if stalls(runs):
        count = np.sum(runs.best_fitness == best)
        seen = f"The runs stall just short of the stated optimum {stated}: {count} reach {found}"
    else:
        seen = f"No run reached the stated optimum {stated}; the best found was {found}"
    detail = f"{seen}. If no string has that value, the runs say nothing about the bound."
    return replace(finding, status=Status.INCONCLUSIVE, detail=detail)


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
    claim = _to_judge(ea, problem, bound, method, levels, side)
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


def _to_judge(ea: Any, problem: Problem, bound: Any, method: Any, levels: Any, side: Any) -> Any:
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
