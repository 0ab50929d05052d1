"""The threshold in runs on OneMax: Figure 2 of Dang et al. 2022, and bisection on χ."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import theory
from sim.studies import collect
from theory import EA, OneMax, PowerLaw, Tournament
from verify import statistics
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, claim, status_of
from verify.statistics import ALPHA
from verify.threshold import SimulatedThreshold, simulated_threshold

N, BUDGET = 100, 10**6
TENTHS = {0.5: range(25, 48), 0.75: range(13, 26)}  # of χ, for each c
NEAR = 1.25  # within this factor, a rate counts as at the threshold


@dataclass(frozen=True)
class HeatMap:
    """Runtimes by χ, λ and run; inf where a run was capped. ``line`` is Eq. (4) at each λ."""

    selection: PowerLaw
    chis: NDArray[Any]
    lams: NDArray[Any]
    line: NDArray[Any]
    runtime: NDArray[Any]

    @property
    def median(self) -> NDArray[Any]:
        return np.median(self.runtime, axis=-1)

    @property
    def finished(self) -> NDArray[Any]:
        return np.isfinite(self.runtime).sum(axis=-1)

    @property
    def ratio(self) -> NDArray[Any]:
        """Each cell's χ over its threshold."""
        return self.chis[:, None] / self.line


@cache
def heat_maps(lab: Lab) -> list[HeatMap]:
    """Both panels: on the paper's grid in a full lab, and else on a coarse one."""
    step, skip, runs = (250, 1, 100) if lab.full else (1000, 2, 31)
    lams, maps = np.arange(step, 10_001, step), []
    for c, tenths in TENTHS.items():
        selection, chis = PowerLaw(c), np.array(tenths[::skip]) / 10
        cells = [(EA(selection, lam, chi), OneMax(N)) for chi in chis for lam in lams.tolist()]
        found = collect(cells, runs, lab.seed, BUDGET, lab.store, lab.workers, lab.progress)
        runtime = np.reshape([x.runtime for x in found], (len(chis), len(lams), runs))
        line = np.array([theory.error_threshold(selection, lam) for lam in lams])
        maps.append(HeatMap(selection, chis, lams, line, runtime))
    return maps


def transition(lab: Lab) -> tuple[float, float]:
    """χ over its threshold, in the lowest cell that is capped and the highest that is not."""
    cells = [(x.ratio, np.isinf(x.median)) for x in heat_maps(lab)]
    first = min(ratio.min(where=capped, initial=np.inf) for ratio, capped in cells)
    return first, max(ratio.max(where=~capped, initial=0) for ratio, capped in cells)


@claim(f"{DANG}, Figure 2", Kind.EXPERIMENT, Evidence.SIMULATION)
def runtime_jumps_at_the_line(lab: Lab) -> Outcome:
    """On OneMax, the runtime passes the cap near χ = (1 − c) ln λ."""
    maps = heat_maps(lab)
    runs = maps[0].runtime.shape[-1]
    ratio = np.concatenate([x.ratio.ravel() for x in maps])
    finished = np.concatenate([x.finished.ravel() for x in maps])
    expected = np.concatenate([finished[ratio <= 1 / NEAR], runs - finished[ratio >= NEAR]])
    worst = statistics.share(expected.min(), runs, 1 - ALPHA / len(expected))
    first, last = transition(lab)
    return Outcome(
        status_of(worst.value > 0.5, worst.high < 0.5),
        f"at {first:.2f} to {last:.2f} times that χ",
        f"{len(ratio)} cells of {runs} runs. Of these, {len(expected)} lie a factor {NEAR} or more "
        "from the line: those below it must finish, and those above it must be capped.",
    )


@cache
def bisections(lab: Lab) -> list[SimulatedThreshold]:
    """Simulated thresholds for the figure's power laws, and for a tournament at two lengths."""
    runs = 100 if lab.full else 40
    settings = [*((PowerLaw(c), N) for c in TENTHS), (Tournament(3), N), (Tournament(3), 10 * N)]
    return [
        simulated_threshold(x, 5000, n, BUDGET * n // N, runs, lab.seed, progress=lab.progress)
        for x, n in settings
    ]


@claim(f"{DANG}, Eq. (4)", Kind.EXPERIMENT, Evidence.SIMULATION)
def simulated_threshold_is_near(lab: Lab) -> Outcome:
    """Half the runs finish near χ = (1 − c) ln λ."""
    found = [x for x in bisections(lab) if isinstance(x.selection, PowerLaw)]
    ends = [y / x.predicted for x in found if x.estimate for y in (x.estimate.low, x.estimate.high)]
    near = len(ends) == 2 * len(found) and min(ends) > 1 / NEAR and max(ends) < NEAR
    far = any(
        statistics.share(done, x.runs, 1 - ALPHA).low > 0.5
        for x in found
        for chi, done in x.probes.items()
        if chi >= NEAR * x.predicted
    )
    return Outcome(
        status_of(near, far),
        f"simulated/predicted {min(ends):.2f} to {max(ends):.2f}" if ends else "",
        " ".join(f"{x.selection}: {x.estimate} against {x.predicted:.4g}." for x in found),
    )


@claim("χ = ln α0", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def tournament_threshold_nears_ln_k(lab: Lab) -> Outcome:
    """A tournament's simulated threshold nears ln k as n grows."""
    short, long = (x for x in bisections(lab) if isinstance(x.selection, Tournament))
    nears, ratios, early, late = False, "", short.estimate, long.estimate
    if early and late:
        nears = long.predicted / NEAR < late.low and late.high < early.low
        ratios = ", ".join(f"{float(x) / x.predicted:.2f} at n = {x.n}" for x in (short, long))
    return Outcome(
        nears,
        ratios,
        f"Simulated over predicted, for {short.selection}, λ = {short.lam}. On short strings a "
        "population past the threshold still comes within a lucky mutation of the optimum.",
    )
