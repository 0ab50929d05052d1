"""Estimates for the claims, and the estimator itself against chains that can be solved."""

from typing import Any

import sim
from theory import EA, Cliff, HeavyTailed, Jump, OneMax, PowerLaw, Tournament, Truncation
from theory.model.problems import Problem
from theory.runtime.enclosure import runtime_enclosure
from theory.support.display import digits
from verify.bounds import BoundVerdict, judge
from verify.claims import OURS, Outcome, claim
from verify.statistics import ESTIMATE_ALPHA
from verify.verdicts import Evidence, Kind, Lab, Status

#: The claims span dozens of orders of magnitude, so a rough estimate serves a quick lab.
ROUGH, FINE = 0.25, 0.05


def estimated(lab: Lab, ea: EA, problem: Problem) -> sim.RuntimeEstimate:
    """An estimate at the lab's precision."""
    precision = FINE if lab.full else ROUGH
    return sim.estimate_runtime(
        ea, problem, seed=lab.seed, precision=precision, workers=lab.workers, progress=lab.progress
    )


def enclosed(estimate: sim.RuntimeEstimate) -> BoundVerdict:
    """The estimate's verdict on the certified bounds of its setting."""
    return judge(runtime_enclosure(estimate.algorithm, estimate.problem), None, estimate)


SETTINGS = (
    (EA(PowerLaw(0.5), lam=2, chi=0.05), Jump(20, 4)),  # drifts slowly
    (EA(Tournament(2), lam=3, chi=3), OneMax(16)),  # above the threshold
    (EA(Truncation(12), lam=12), Cliff(30)),  # has two peaks
    (EA(PowerLaw(0.3), lam=3, mutation=HeavyTailed()), Jump(16, 6)),
)


@claim(OURS, Kind.IDENTITY, Evidence.SIMULATION)
def estimates_match_the_exact_chain(lab: Lab) -> Outcome:
    """Weighted populations estimate the exact expected runtime."""
    pairs = [(estimated(lab, *setting), sim.exact_runtime(*setting)) for setting in SETTINGS]
    ends = [(*estimate.interval(1 - ESTIMATE_ALPHA), exact) for estimate, exact in pairs]
    status: Any = all(low <= exact <= high for low, high, exact in ends)
    if status and not all(estimate for estimate, _ in pairs):
        status = Status.INCONCLUSIVE
    worst = max(
        (abs(estimate.mean / exact - 1) for estimate, exact in pairs if estimate), default=0
    )
    return Outcome(
        status,
        f"within {worst:.1%}",
        f"{len(pairs)} settings with runtimes up to {digits(max(x for _, x in pairs), 2)}, among "
        "them a slowly drifting population and a function with two peaks.",
    )
