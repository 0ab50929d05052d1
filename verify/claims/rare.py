"""Claims on runtimes that no run reaches: Theorems 4 and 12 of Dang et al. 2022, and the bounds.

They rest on estimates, so the first claim is on the estimator itself.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sim
import theory
from theory import EA, Cliff, HeavyTailed, Jump, OneMax, PowerLaw, Problem, Tournament, Truncation
from theory.support.display import digits
from verify.bounds import BoundVerdict, judge
from verify.claims import DANG, OURS, Evidence, Kind, Lab, Outcome, claim, status_of, summary_of
from verify.claims.threshold import HeatMap, N, heat_maps
from verify.statistics import ESTIMATE_ALPHA

#: The claims span dozens of orders of magnitude, so a rough estimate serves a quick lab.
ROUGH, FINE = 0.25, 0.05


def estimated(lab: Lab, ea: EA, problem: Problem) -> sim.RuntimeEstimate:
    """An estimate at the lab's precision."""
    return sim.estimate_runtime(ea, problem, precision=FINE if lab.full else ROUGH, **lab.options)


def enclosed(estimate: sim.RuntimeEstimate) -> BoundVerdict:
    """The estimate's verdict on the certified bounds of its setting."""
    return judge(theory.runtime_enclosure(estimate.algorithm, estimate.problem), None, estimate)


SOLVABLE = (
    (EA(PowerLaw(0.5), lam=2, chi=0.05), Jump(20, 4)),  # drifts slowly
    (EA(Tournament(2), lam=3, chi=3), OneMax(16)),  # above the threshold
    (EA(Truncation(12), lam=12), Cliff(30)),  # has two peaks
    (EA(PowerLaw(0.3), lam=3, mutation=HeavyTailed()), Jump(16, 6)),
)


@claim(OURS, Kind.IDENTITY, Evidence.SIMULATION)
def estimates_match_the_exact_chain(lab: Lab) -> Outcome:
    """Weighted populations estimate the exact expected runtime."""
    pairs = [(estimated(lab, *setting), sim.exact_runtime(*setting)) for setting in SOLVABLE]
    ends = [(*estimate.interval(1 - ESTIMATE_ALPHA), exact) for estimate, exact in pairs]
    are_inside = all(low <= exact <= high for low, high, exact in ends)
    errors = [abs(estimate.mean / exact - 1) for estimate, exact in pairs if estimate]
    return Outcome(
        status_of(len(errors) == len(pairs), not are_inside),
        f"within {max(errors, default=0):.1%}",
        f"{len(pairs)} settings with runtimes up to {digits(max(x for _, x in pairs), 2)}, among "
        "them a slowly drifting population and a function with two peaks.",
    )


JUMP_N, C, JUMP_LAM = 100, 0.3, 10**9
NARROWEST, WIDEST = 8, 20  # of the gaps
#: The rates that are tried, as multiples of the one at which the theorem's rate is least.
OF_ADVISED = (0.5, 1, 1.5, 2, 2.5)
PROPORTIONAL = 1.5  # χ/r may vary by this factor while r grows by a factor of 2.5


@dataclass(frozen=True)
class Gap:
    """The estimates on one Jump function, at each of the `OF_ADVISED` of the theorem's χ."""

    r: int
    chis: tuple[float, ...]
    estimates: tuple[sim.RuntimeEstimate, ...]

    @property
    def advised(self) -> sim.RuntimeEstimate:
        """The estimate at the theorem's χ."""
        return self.estimates[OF_ADVISED.index(1)]

    @property
    def advised_chi(self) -> float:
        return self.chis[OF_ADVISED.index(1)]

    def rate(self, chi: float) -> float:
        """What stands inside the theorem's O(·)."""
        return float(theory.jump_rate(C, chi, JUMP_N, self.r, JUMP_LAM))

    @property
    def loss(self) -> float:
        """The runtime at the theorem's χ, over the least one."""
        return float(self.advised.mean / np.nanmin([x.mean for x in self.estimates]))

    @property
    def best_chi(self) -> float:
        """The vertex of a parabola through the three logarithms around the least."""
        logs = np.log([float(estimate.mean) for estimate in self.estimates])
        middle = int(np.clip(logs.argmin(), 1, len(logs) - 2))
        around = slice(middle - 1, middle + 2)
        curvature, slope, _ = np.polyfit(self.chis[around], logs[around], 2)
        return float(np.clip(-slope / (2 * curvature), self.chis[0], self.chis[-1]))


@cache
def gaps(lab: Lab) -> list[Gap]:
    """The measurements behind the claims and the figure."""
    found = []
    for r in range(NARROWEST, WIDEST + 1, 2 if lab.full else 6):
        chis = tuple(round(x * float(theory.best_jump_chi(C, r)), 2) for x in OF_ADVISED)
        eas = (EA(PowerLaw(C), JUMP_LAM, chi) for chi in chis)
        found.append(Gap(r, chis, tuple(estimated(lab, ea, Jump(JUMP_N, r)) for ea in eas)))
    return found


@cache
def gap_verdicts(lab: Lab) -> list[BoundVerdict]:
    """The enclosure of each gap at the theorem's χ, judged by its estimate."""
    return [enclosed(gap.advised) for gap in gaps(lab)]


@claim(f"{DANG}, Theorem 4", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def runtime_keeps_below_theorem_4s_rate(lab: Lab) -> Outcome:
    """On Jump, the runtime is at most a constant times Theorem 4's rate."""
    first, *others = found = gaps(lab)
    constant = first.advised.high / first.rate(first.advised_chi)
    holds = all(gap.advised.high <= constant * gap.rate(gap.advised_chi) for gap in others)
    ratios = [digits(gap.advised.mean / gap.rate(gap.advised_chi), 2) for gap in found]
    detail = (
        f"At n = {JUMP_N}, c = {C}, λ = {digits(JUMP_LAM)} and the theorem's best χ, mean/rate is "
        f"{', '.join(ratios)} for r = {', '.join(str(gap.r) for gap in found)}. It must not rise "
        "above its first value."
    )
    return Outcome(holds and first.advised, f"mean/rate {ratios[0]} to {ratios[-1]}", detail)


@claim(f"{DANG}, Theorem 4", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def best_chi_grows_with_the_gap(lab: Lab) -> Outcome:
    """On Jump, the best χ grows in proportion to the gap r."""
    found = gaps(lab)
    multiples = [gap.best_chi / gap.advised_chi for gap in found if all(gap.estimates)]
    holds = len(multiples) == len(found) and max(multiples) <= PROPORTIONAL * min(multiples)
    inside = all(OF_ADVISED[0] < multiple < OF_ADVISED[-1] for multiple in multiples)
    return Outcome(
        holds and inside,
        f"{min(multiples, default=0):.1f} to {max(multiples, default=0):.1f} times the theorem's χ",
        f"The theorem's rate is least at χ = r(1 − c)/(2 − c). For r from {NARROWEST} to "
        f"{WIDEST}, the best χ over that one must stay within a factor of {PROPORTIONAL}. The "
        "minimum is flat: the theorem's χ costs at most "
        f"{max(gap.loss for gap in found):.2f} times the least runtime that was found.",
    )


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION)
def enclosures_hold_on_wide_gaps(lab: Lab) -> Outcome:
    """The certified bounds hold on Jump up to r = 20, against estimates."""
    return summary_of(gap_verdicts(lab))


SELECTION, LAM = PowerLaw(0.5), 100
LENGTHS = (30, 60, 90, 120)
OF_THRESHOLD = (0.75, 1.5, 2)  # of the threshold
#: From the first step in n to the last, ln T keeps this much of its gain; a power of n, 0.42.
KEPT = 0.75


@cache
def growth(lab: Lab) -> dict[float, list[sim.RuntimeEstimate]]:
    """Estimates on OneMax of each length, by the multiple of the threshold."""
    threshold = float(theory.error_threshold(SELECTION, LAM))
    eas = {x: EA(SELECTION, LAM, round(x * threshold, 2)) for x in OF_THRESHOLD}
    return {x: [estimated(lab, ea, OneMax(n)) for n in LENGTHS] for x, ea in eas.items()}


def factor_per_bit(estimates: list[sim.RuntimeEstimate]) -> float:
    """By how much a further bit multiplies the runtime, at the greatest lengths."""
    return float(estimates[-1].mean / estimates[-2].mean) ** (1 / (LENGTHS[-1] - LENGTHS[-2]))


def _is_exponential(estimates: list[sim.RuntimeEstimate]) -> bool:
    first, second, *_, before, last = estimates
    return math.log(last.low / before.high) >= KEPT * math.log(second.high / first.low) > 0


@claim(f"{DANG}, Theorem 12 and Eq. (4)", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def runtime_grows_exponentially(lab: Lab) -> Outcome:
    """Above χ = (1 − c) ln λ, and not below, the runtime on OneMax is exponential in n."""
    found = growth(lab)
    holds = all(all(row) and _is_exponential(row) == (x > 1) for x, row in found.items())
    factors = [f"{factor_per_bit(estimates):.2f}" for x, estimates in found.items() if x > 1]
    detail = (
        f"{SELECTION}, λ = {LAM}, at {', '.join(map(str, OF_THRESHOLD))} times the threshold. "
        f"Above it, ln E[T] must gain from n = {LENGTHS[-2]} to {LENGTHS[-1]} at least {KEPT:.0%} "
        f"of what it gains from {LENGTHS[0]} to {LENGTHS[1]}, which no power of n does."
    )
    return Outcome(holds, f"{' and '.join(factors)} times for each bit", detail)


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
    """Both panels of Figure 2, on a part of its grid: in a lab that is not full, the least λ."""
    return [_filled(lab, runs) for runs in heat_maps(lab)]


def _filled(lab: Lab, runs: HeatMap) -> FilledMap:
    rows, columns = slice(None, None, 2), slice(3, None, 4) if lab.full else slice(1)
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
    return summary_of([x for panel in filled_maps(lab) for x in panel.verdicts.values()])
