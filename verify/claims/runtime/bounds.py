"""The truth lies between the two sides: exact where that can be had, and simulated elsewhere."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import stats

import sim
import theory
from sim.exact import exact_distribution
from theory import EA, Enclosure, HeavyTailed, Jump, LeadingOnes, OneMax, PowerLaw, Tournament
from theory.model.problems import Problem
from theory.runtime.enclosure import enclosure_with
from theory.support.display import digits
from verify.bounds import BoundVerdict, check_bound, judge
from verify.claims import DANG, OURS, Outcome, claim, span, summary_of
from verify.claims.runtime.exact import tiny_case
from verify.statistics import ALPHA
from verify.sweeps import Checked, Sweep, sweep
from verify.verdicts import Evidence, Kind, Lab, status_of

#: λ is large enough here for both theorems to apply.
SWEPT = EA(PowerLaw(c=0.3), lam=2000, chi=1)

#: With a small λ and a small c, the EA comes close to a hill climber.
SMALL = EA(PowerLaw(c=0.1), lam=50, chi=1)

#: The cases on which tightness is measured: strong and weak selection, light and heavy mutation.
CASES: tuple[tuple[EA, Problem], ...] = (
    (EA(PowerLaw(0.3), 200), OneMax(100)),
    (EA(PowerLaw(0.5), 8000), OneMax(100)),
    (EA(PowerLaw(0.8), 10_000, 1.47), OneMax(100)),
    (EA(PowerLaw(0.5), 1000, 3.28), OneMax(100)),
    (EA(Tournament(2), 100, 0.65), OneMax(100)),
    (EA(theory.Truncation(8), 200, mutation=HeavyTailed(1.5)), OneMax(50)),
    (EA(PowerLaw(0.5), 8000), Jump(40, 3)),
    (EA(PowerLaw(0.3), 200), Jump(40, 3)),
    (EA(Tournament(3), 50, 0.86), Jump(30, 2)),
    (EA(PowerLaw(0.5), 500, mutation=HeavyTailed(1.5)), Jump(30, 3)),
    (EA(PowerLaw(0.5), 500), theory.Plateau(30, 3)),
    (EA(PowerLaw(0.3), 200), LeadingOnes(100)),
    (EA(PowerLaw(0.5), 8000), LeadingOnes(100)),
    (EA(PowerLaw(0.5), 1000, 2.76), LeadingOnes(60)),
    (EA(Tournament(4), 1000, 0.7), LeadingOnes(100)),
)


class Measured(NamedTuple):
    """A case's upper bounds by method, its enclosure, and the verdict of runs on that."""

    bounds: theory.Bounds
    enclosure: Enclosure
    verdict: BoundVerdict


@cache
def sweeps(lab: Lab) -> tuple[Sweep, ...]:
    """Runtime against n on LeadingOnes, OneMax and Jump."""
    lengths = [25, 50, 100, 200, 400, 800] if lab.full else [25, 50, 100, 200]
    series: list[tuple[EA, list[Problem], int]] = [
        (SWEPT, [LeadingOnes(n) for n in lengths], 100),
        (SWEPT, [OneMax(n) for n in lengths], 2000),
        (SWEPT, [Jump(n, r=3) for n in (20, 30, 45, 70, 100)], 300),
        (SMALL, [LeadingOnes(n) for n in lengths], 200),
    ]
    scale = 5 if lab.full else 1
    return tuple(sweep(ea, group, runs=runs * scale, **lab.options) for ea, group, runs in series)


@cache
def tightness(lab: Lab) -> list[Measured]:
    """Each of the cases, bounded and run."""
    measured = []
    for ea, problem in CASES:
        bounds = theory.runtime_bounds(ea, problem)
        enclosure = enclosure_with(bounds)
        runs = (200 if problem.by_ones is None else 2000) * (5 if lab.full else 1)
        verdict = check_bound(ea, problem, enclosure, runs=runs, **lab.options)
        measured.append(Measured(bounds, enclosure, verdict))
    return measured


CHAINS_ERROR = 1 + 1e-10  # for the rounding in the simulator's exact chain
GENERATIONS = (0, 1, 2, 3, 5, 8, 15, 30, 60, 120)


def mean_faults(enclosure: Enclosure) -> Iterator[str]:
    """Each method's bound that is on the wrong side of the exact E[T]."""
    exact = sim.exact_runtime(enclosure.ea, enclosure.problem)
    for bound in filter(None, enclosure.bounds):
        low, high = (exact, bound.value) if bound.side == "upper" else (bound.value, exact)
        if not low <= high * CHAINS_ERROR:
            yield f"{bound.method} has E[T] {bound.side.sign} {bound.text}, and it is {exact}"


def tail_faults(enclosure: Enclosure) -> Iterator[str]:
    """Each generation at which the exact P(T ≤ tλ) is outside its band."""
    _, solved = exact_distribution(enclosure.ea, enclosure.problem, max(GENERATIONS))
    for t in GENERATIONS:
        least, most = enclosure.solved_by(t * enclosure.ea.lam)
        if not (least <= solved[t] * CHAINS_ERROR and solved[t] <= most * CHAINS_ERROR):
            yield f"P(T ≤ {t}λ) is {solved[t]}, not from {least} to {most}"


@claim(OURS, Kind.FINITE_BOUND, Evidence.SAMPLING)
def enclosures_hold_the_exact_chain(lab: Lab) -> Outcome:
    """Both sides, and both tails, enclose the exact chain on tiny cases."""
    rng, cases = np.random.default_rng(lab.seed), 1000 if lab.full else 60
    enclosures = [theory.runtime_enclosure(*tiny_case(rng)) for _ in range(cases)]
    faults = [
        f"For {x.ea} on {x.problem}, {fault}."
        for x in enclosures
        for fault in (*mean_faults(x), *tail_faults(x))
    ]
    ratios = [float(x.ratio) for x in enclosures if x.ratio < math.inf]
    return Outcome(
        status_of(len(ratios) > cases / 2, faults),
        f"median upper/lower {digits(np.median(ratios), 3)}",
        " ".join(faults[:3])
        or f"{cases} random cases under all mutations, {len(ratios)} of them with both sides.",
    )


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION)
def enclosures_hold_the_runs(lab: Lab) -> Outcome:
    """Both sides, and both tails, enclose the runs."""
    swept = [point.verdict for sweep in sweeps(lab) for point in sweep.points]
    verdicts = [case.verdict for case in tightness(lab)] + swept
    ratios = [case.enclosure.ratio for case in tightness(lab)]
    return summary_of(verdicts)._replace(tightness=f"upper/lower {span(ratios)}")


@claim(OURS, Kind.FINITE_BOUND, Evidence.COMPUTATION)
def bounds_above_random_search(lab: Lab) -> Outcome:
    """On a needle, no bound is below random search."""
    n, lam = 30, 1000
    needle = theory.Unitation([0] * n + [1])
    missed = math.expm1(lam * math.log1p(-(2.0**-n)))
    # At χ = n/2 the runtime is geometric. At any χ each evaluation is of a uniform string, so t
    # generations succeed with a chance of at most tλ/2^n.
    least = {n / 2: lam * (1 + missed) / -missed, 1: 2**n / 2 - lam}
    ratios = [
        float(bound) / runtime
        for chi, runtime in least.items()
        for bound in theory.runtime_bounds(EA(PowerLaw(c=0.3), lam, chi), needle).members
        if bound.applies
    ]
    detail = "At n = 30. With χ = n/2 the runtime is geometric; with χ = 1 it is at least 2^29 − λ."
    return Outcome(np.min(ratios) >= 1, f"least ratio {digits(min(ratios), 4, 'down')}", detail)


def _simulated(lab: Lab, method: str) -> list[BoundVerdict]:
    cases: list[Checked | Measured] = [point for sweep in sweeps(lab) for point in sweep.points]
    cases += tightness(lab)
    covered = [case for case in cases if case.bounds[method].applies]
    return [judge(x.bounds[method], x.verdict.runs, x.verdict.estimate) for x in covered]


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION)
def chain_bound(lab: Lab) -> Outcome:
    """The chains' bound is above E[T]."""
    return summary_of(_simulated(lab, "chain"))


@claim(f"{DANG}, Theorem 1", Kind.FINITE_BOUND, Evidence.SIMULATION)
def power_law_bound(lab: Lab) -> Outcome:
    """The power-law bound is above E[T]."""
    return summary_of(_simulated(lab, "power-law"))


@claim("Corus et al. 2018, Theorem 1", Kind.FINITE_BOUND, Evidence.SIMULATION)
def classic_bound(lab: Lab) -> Outcome:
    """The classic bound is above E[T]."""
    return summary_of(_simulated(lab, "classic"))


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION)
def advice_keeps_its_promise(lab: Lab) -> Outcome:
    """The advised setting keeps its bound and its budget."""
    problem = Jump(n=20, r=3)
    advice = theory.advise(problem, PowerLaw(c=0.3), progress=lab.progress)
    papers = theory.advise(problem, PowerLaw(c=0.3), chi=1, progress=lab.progress)
    runs, papers_runs = (sim.run(x.ea, problem, 2000, **lab.options) for x in (advice, papers))
    advised, usual = judge(advice.bound, runs), judge(papers.bound, papers_runs)
    late = int(np.sum(runs.runtime + advice.ea.lam > advice.budget_each))
    each = advice.failure ** (1 / advice.restarts)
    kept = stats.binom.sf(late - 1, len(runs), each) > ALPHA
    better = advice.evaluations <= papers.evaluations
    status, tightness, _ = summary_of([advised, usual])
    detail = (
        f"On {problem}: {advice.ea} has the bound {advice.bound.text} and the mean {advised.mean}; "
        f"the best setting at the paper's χ = 1 has {papers.bound.text} and {usual.mean}. "
        f"{late} of {len(runs)} runs took more than their budget."
    )
    return Outcome(kept and better and status, tightness, detail)
