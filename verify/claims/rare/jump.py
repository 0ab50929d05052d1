"""Theorem 4 of Dang et al. 2022: the runtime on Jump, and its best mutation rate."""

from dataclasses import dataclass
from functools import cache

import numpy as np

import sim
import theory
from theory import EA, Jump, PowerLaw
from theory.support.display import digits
from verify.bounds import BoundVerdict
from verify.claims import OURS, Outcome, claim, summary_of
from verify.claims.rare.estimates import enclosed, estimated
from verify.verdicts import Evidence, Kind, Lab

N, C, LAM = 100, 0.3, 10**9
NARROWEST, WIDEST = 8, 20  # of the gaps
#: The rates that are tried, as multiples of the one at which the theorem's rate is least.
MULTIPLES = (0.5, 1, 1.5, 2, 2.5)
SOURCE = "Dang et al. 2022, Theorem 4"
PROPORTIONAL = 1.5  # χ/r may vary by this factor while r grows by a factor of 2.5


@dataclass(frozen=True)
class Gap:
    """The estimates on one Jump function, at each of the `MULTIPLES` of the theorem's χ."""

    r: int
    chis: tuple[float, ...]
    estimates: tuple[sim.RuntimeEstimate, ...]

    @property
    def advised(self) -> sim.RuntimeEstimate:
        """The estimate at the theorem's χ."""
        return self.estimates[MULTIPLES.index(1)]

    @property
    def advised_chi(self) -> float:
        return self.chis[MULTIPLES.index(1)]

    def rate(self, chi: float) -> float:
        """What stands inside the theorem's O(·)."""
        return float(theory.jump_rate(C, chi, N, self.r, LAM))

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
        chis = tuple(round(x * float(theory.best_jump_chi(C, r)), 2) for x in MULTIPLES)
        estimates = (estimated(lab, EA(PowerLaw(C), LAM, chi), Jump(N, r)) for chi in chis)
        found.append(Gap(r, chis, tuple(estimates)))
    return found


@cache
def verdicts(lab: Lab) -> list[BoundVerdict]:
    """The enclosure of each gap at the theorem's χ, judged by its estimate."""
    return [enclosed(gap.advised) for gap in gaps(lab)]


@claim(SOURCE, Kind.ASYMPTOTIC, Evidence.SIMULATION)
def runtime_keeps_below_theorem_4s_rate(lab: Lab) -> Outcome:
    """On Jump, the runtime is at most a constant times Theorem 4's rate."""
    first, *others = found = gaps(lab)
    constant = first.advised.high / first.rate(first.advised_chi)
    holds = all(gap.advised.high <= constant * gap.rate(gap.advised_chi) for gap in others)
    ratios = [digits(gap.advised.mean / gap.rate(gap.advised_chi), 2) for gap in found]
    return Outcome(
        holds and first.advised,
        f"mean/rate {ratios[0]} to {ratios[-1]}",
        f"At n = {N}, c = {C}, λ = {digits(LAM)} and the theorem's best χ, mean/rate is "
        f"{', '.join(ratios)} for r = {', '.join(str(gap.r) for gap in found)}. It must not rise "
        "above its first value.",
    )


@claim(SOURCE, Kind.ASYMPTOTIC, Evidence.SIMULATION)
def best_chi_grows_with_the_gap(lab: Lab) -> Outcome:
    """On Jump, the best χ grows in proportion to the gap r."""
    found = gaps(lab)
    multiples = [gap.best_chi / gap.advised_chi for gap in found if all(gap.estimates)]
    holds = len(multiples) == len(found) and max(multiples) <= PROPORTIONAL * min(multiples)
    inside = all(MULTIPLES[0] < multiple < MULTIPLES[-1] for multiple in multiples)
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
    return summary_of(verdicts(lab))
