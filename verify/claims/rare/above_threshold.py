"""Above the error threshold: Theorem 12, Eq. (4), and the capped cells of Figure 2."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sim
import theory
from theory import EA, OneMax, PowerLaw
from verify.bounds import BoundVerdict
from verify.claims import DANG, OURS, Outcome, claim, summary_of
from verify.claims.rare.estimates import enclosed, estimated
from verify.claims.threshold.simulated import HeatMap, N, heat_maps
from verify.verdicts import Evidence, Kind, Lab

SELECTION, LAM = PowerLaw(0.5), 100
LENGTHS = (30, 60, 90, 120)
MULTIPLES = (0.75, 1.5, 2)  # of the threshold
#: From the first step in n to the last, ln T keeps this much of its gain; a power of n, 0.42.
KEPT = 0.75


@cache
def growth(lab: Lab) -> dict[float, list[sim.RuntimeEstimate]]:
    """Estimates on OneMax of each length, by the multiple of the threshold."""
    threshold = float(theory.error_threshold(SELECTION, LAM))
    return {
        multiple: [
            estimated(lab, EA(SELECTION, LAM, round(multiple * threshold, 2)), OneMax(n))
            for n in LENGTHS
        ]
        for multiple in MULTIPLES
    }


def factor_per_bit(estimates: list[sim.RuntimeEstimate]) -> float:
    """By how much a further bit multiplies the runtime, at the greatest lengths."""
    return float(estimates[-1].mean / estimates[-2].mean) ** (1 / (LENGTHS[-1] - LENGTHS[-2]))


def _is_exponential(estimates: list[sim.RuntimeEstimate]) -> bool:
    first, second, *_, before, last = estimates
    early = math.log(second.high / first.low) if all(estimates) else math.inf
    return early < math.inf and math.log(last.low / before.high) >= KEPT * early > 0


@claim(f"{DANG}, Theorem 12 and Eq. (4)", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def runtime_grows_exponentially(lab: Lab) -> Outcome:
    """Above χ = (1 − c) ln λ, and not below, the runtime on OneMax is exponential in n."""
    found = growth(lab)
    holds = all(_is_exponential(estimates) == (x > 1) for x, estimates in found.items())
    factors = [f"{factor_per_bit(estimates):.2f}" for x, estimates in found.items() if x > 1]
    return Outcome(
        holds,
        f"{' and '.join(factors)} times for each bit",
        f"{SELECTION}, λ = {LAM}, at {', '.join(map(str, MULTIPLES))} times the threshold. Above "
        f"it, ln E[T] must gain from n = {LENGTHS[-2]} to {LENGTHS[-1]} at least {KEPT:.0%} of "
        f"what it gains from {LENGTHS[0]} to {LENGTHS[1]}, which no power of n does.",
    )


@dataclass(frozen=True)
class FilledMap:
    """Mean runtimes by χ and λ: of the runs where all finished, and elsewhere estimates.

    ``verdicts`` judge the enclosures of the estimated cells at the least λ, by their χ.
    """

    selection: PowerLaw
    chis: NDArray[Any]
    lams: NDArray[Any]
    line: NDArray[Any]
    mean: NDArray[Any]
    is_estimated: NDArray[Any]
    verdicts: dict[float, BoundVerdict]


@cache
def filled_maps(lab: Lab) -> list[FilledMap]:
    """Both panels of Figure 2, on a part of its grid."""
    return [_filled(lab, runs) for runs in heat_maps(lab)]


def _filled(lab: Lab, runs: HeatMap) -> FilledMap:
    rows, columns = slice(None, None, 2), slice(3, None, 4) if lab.full else slice(None, None, 4)
    chis, lams = runs.chis[rows], runs.lams[columns]
    mean, verdicts = runs.runtime[rows, columns].mean(axis=-1), {}
    is_estimated = np.isinf(mean)
    for row, column in np.argwhere(is_estimated):
        estimate = estimated(lab, EA(runs.selection, lams[column], chis[row]), OneMax(N))
        mean[row, column] = estimate.mean
        if column == 0:
            verdicts[float(chis[row])] = enclosed(estimate)
    return FilledMap(runs.selection, chis, lams, runs.line[columns], mean, is_estimated, verdicts)


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION)
def enclosures_hold_in_capped_cells(lab: Lab) -> Outcome:
    """The certified bounds hold where Figure 2's runs are capped."""
    verdicts = [verdict for panel in filled_maps(lab) for verdict in panel.verdicts.values()]
    return summary_of(verdicts)
