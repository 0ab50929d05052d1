"""What runs, or an estimate, say of a bound on the mean or on the distribution."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy import stats

import sim
from theory import Bound
from theory.runtime.bound import Side
from theory.runtime.enclosure import Enclosure
from theory.support.display import digits
from theory.support.numeric import precision
from verify import statistics
from verify.bounds.verdict import BoundVerdict, Finding
from verify.statistics import least_runtimes
from verify.verdicts import Evidence, Kind, Status, worst_of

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
    p_values = stats.binom.sf(ranks - 1, total, np.clip(chances, 0, 1))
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
