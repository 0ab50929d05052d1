"""Claims on the error threshold: Dang et al. 2022, Eq. (4), Theorem 12 and Figure 2."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

import sim
import theory
from sim.studies import collect
from theory import EA, HeavyTailed, LinearRanking, OneMax, PowerLaw, Ranking, Tournament, Truncation
from theory.selections import Selection
from theory.support.display import digits
from verify import statistics
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, claim, most_runs, status_of
from verify.statistics import ALPHA
from verify.threshold import SimulatedThreshold, simulated_threshold


@claim(f"{DANG}, Eq. (4)", Kind.IDENTITY, Evidence.COMPUTATION)
def equation_4_is_the_threshold(lab: Lab) -> Outcome:
    """The threshold is (1 − c) ln λ, or ln k, ln η, ln(λ/μ)."""
    errors, decided = [], []
    for c, lam in product((0.1, 0.5, 0.75, 0.99), (2, 250, 10**4, 10**9)):
        line = (1 - c) * math.log(lam)
        errors.append(abs(theory.error_threshold(PowerLaw(c), lam) / line - 1))
        for factor in (1.099, 1.101):
            above = theory.threshold_conditions(EA(PowerLaw(c), lam, factor * line), 0.1)["above"]
            decided.append(above.holds == (factor > 1.1))
    constant: dict[Selection, float] = {Tournament(3): 3, LinearRanking(1.5): 1.5, Truncation(8): 8}
    constant[theory.ExponentialRanking(2)] = 2 / (1 - math.exp(-2))
    # Both sides of this kink start at 0, and the flatter one comes first.
    constant[Ranking(lambda g: sympy.Min(sympy.log(1 + 9 * g, 10), 3 * g / (1 + 2 * g)))] = 3
    errors += [abs(theory.error_threshold(x) / math.log(rate) - 1) for x, rate in constant.items()]
    tightness = f"relative error {digits(max(errors), 2)}"
    detail = "ln(λβ(1/λ)) and ln β′(0), as computed from β, against the closed forms."
    return Outcome(np.max(errors) < 1e-12 and all(decided), tightness, detail)


@claim("α0·p0 = 1", Kind.IDENTITY, Evidence.SIMULATION)
def best_replaces_itself(lab: Lab) -> Outcome:
    """At the threshold, the best member leaves one copy on average."""
    n, lam, generations = 12, 12, 40_000
    # No two members tie, and the best, 1^n, is too far from the others for their children.
    parents = np.arange(lam)[:, None] >> np.arange(n) & 1
    parents[-1] = 1
    problem = theory.Objective(n, lambda x: x @ (1 << np.arange(n)))
    mixed = Ranking(lambda g: (g + g**0.5) / 2)
    shares = []
    for selection in (PowerLaw(0.5), Tournament(3), LinearRanking(2), Truncation(4), mixed):
        ea = EA(selection, lam, theory.error_threshold(selection, lam, n))
        children = sim.generation(ea, problem, parents, lab.seed, repeats=generations)
        shares.append(statistics.share(children.all(axis=-1).sum(), generations * lam, 1 - ALPHA))
    copies = [lam * x.value for x in shares]
    return Outcome(
        all(1 / lam in x for x in shares),
        f"{min(copies):.3f} to {max(copies):.3f} copies",
        f"{generations} generations for each of {len(shares)} selections, at n = {n}, λ = {lam}.",
    )


@claim("α0·p0, with p0 the chance of no flip", Kind.IDENTITY, Evidence.SIMULATION)
def prediction_fits_other_mutations(lab: Lab) -> Outcome:
    """Under any mutation, the best member leaves α0·p0 copies."""
    n, lam, generations = 40, 12, 40_000
    parents = np.tri(lam, n, -1, dtype=int)  # no two tie, and all are far from the best, 1^n
    parents[-1] = 1
    agreed = []
    for mutation in (HeavyTailed(1.5), theory.FlipLaw({0: 1, 1: 2, 3: 1}), theory.Flips(1)):
        ea = EA(Tournament(3), lam, mutation=mutation)
        children = sim.generation(ea, OneMax(n), parents, lab.seed, repeats=generations)
        share = statistics.share(children.all(axis=-1).sum(), generations * lam, 1 - ALPHA)
        agreed.append(theory.predict_threshold(ea, n).copies / lam in share)
    detail = f"{generations} generations of a 3-tournament for each, at n = {n}, λ = {lam}."
    return Outcome(all(agreed), f"{sum(agreed)} of {len(agreed)} mutations", detail)


@claim("evobound's prediction", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def heavy_tailed_runs_follow_the_prediction(lab: Lab) -> Outcome:
    """With heavy-tailed mutation, runs stall where α0·p0 < 1."""
    n, runs = 300, 5
    outcomes = []
    for k in (4, 8):  # on either side of 1/p0, which is about 5.7
        ea = EA(Tournament(k), 500, mutation=HeavyTailed(1.5))
        finished = int(sim.run(ea, OneMax(n), runs, lab.seed, 5000 * n).solved.sum())
        outcomes.append((k, theory.predict_threshold(ea, n), finished))
    agrees = all(finished == (0 if x.exceeded else runs) for _, x, finished in outcomes)
    return Outcome(
        agrees,
        ", ".join(f"{finished} of {runs} at {x.copies:.2f}" for _, x, finished in outcomes),
        f"The runs that finish on OneMax({n}) within 5000n evaluations, at the α0·p0 of a "
        f"{outcomes[0][0]}- and of an {outcomes[1][0]}-tournament. This is not a theorem.",
    )


def _printed_conditions(c: float, lam: int, chi: float, n: int, a: int, b: int) -> list[bool]:
    psi = (1 - c) * math.log(lam) / chi + 0.05
    return [
        b <= n / chi,
        lam < (0.9 * (b - a) / (2.9 * 1.9)) ** (1 / (1 - c)),
        psi < 1,
        psi < 1 and b / n < min(1 / 5, (1 - math.sqrt(psi * (2 - psi))) / 2),
    ]


@claim(f"{DANG}, Theorem 12", Kind.IDENTITY, Evidence.ENCLOSURE)
def theorem_12_conditions(lab: Lab) -> Outcome:
    """Theorem 12's conditions are as printed, and exclude Figure 2."""
    agreed, applies = [], 0
    for c, lam, chi, b in product((0.3, 0.75), (5, 200), (1.1, 4.3, 9.7), (23, 131, 431)):
        found = theory.negative_drift_conditions(EA(PowerLaw(c), lam, chi), 2000, 3, b, 0.05, 0.9)
        holds = [found[name].holds for name in "b123"]
        agreed.append(holds == _printed_conditions(c, lam, chi, 2000, 3, b))
        applies += all(holds)
    # b = 19 is the most that (3) allows at n = 100, and λ = 250 the least of Figure 2.
    ea = EA(PowerLaw(0.5), 250, 4.7)
    on_lam = theory.negative_drift_conditions(ea, 100, b=19)["1"]
    tightness = f"n = 100, c = 0.5 needs λ < {digits(on_lam.right, 2, 'up')}"
    detail = f"{len(agreed)} settings against plain floats; all four conditions hold in {applies}."
    return Outcome(all(agreed) and not on_lam.holds, tightness, detail)


@claim(f"{DANG}, Eq. (4)", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def runs_stall_above_the_threshold(lab: Lab) -> Outcome:
    """Above the threshold, the runtime is exponential."""
    lengths, lam, runs = (50, 200, 800), 2000, 10
    selections = (PowerLaw(0.5), Tournament(3), Truncation(8))

    def finished(factor: float, n: int) -> int:
        eas = (EA(x, lam, factor * theory.error_threshold(x, lam)) for x in selections)
        return sum(int(sim.run(x, OneMax(n), runs, lab.seed, 10**4 * n).solved.sum()) for x in eas)

    below, above = (tuple(finished(factor, n) for n in lengths) for factor in (0.7, 1.3))
    total = runs * len(selections)
    return Outcome(
        (below[-1], above[-1]) == (total, 0),
        f"{above[-1]} of {total} runs finish at n = {lengths[-1]}",
        f"On OneMax with n = {lengths} and 10,000n evaluations, {above} runs finish at 1.3 times "
        f"the threshold, and {below} at 0.7 times. Simulation cannot refute a rate of growth.",
    )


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
    detail = (
        f"{len(ratio)} cells of {runs} runs. Of these, {len(expected)} lie a factor {NEAR} or more "
        "from the line: those below it must finish, and those above it must be capped."
    )
    place = "at {:.2f} to {:.2f} times that χ".format(*transition(lab))
    return most_runs(expected, runs, detail)._replace(tightness=place)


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
    tightness = f"simulated/predicted {min(ends):.2f} to {max(ends):.2f}" if ends else ""
    detail = " ".join(f"{x.selection}: {x.estimate} against {x.predicted:.4g}." for x in found)
    return Outcome(status_of(near, far), tightness, detail)


@claim("χ = ln α0", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def tournament_threshold_nears_ln_k(lab: Lab) -> Outcome:
    """A tournament's simulated threshold nears ln k as n grows."""
    short, long = (x for x in bisections(lab) if isinstance(x.selection, Tournament))
    nears, ratios, early, late = False, "", short.estimate, long.estimate
    if early and late:
        nears = long.predicted / NEAR < late.low and late.high < early.low
        ratios = ", ".join(f"{float(x) / x.predicted:.2f} at n = {x.n}" for x in (short, long))
    detail = (
        f"Simulated over predicted, for {short.selection}, λ = {short.lam}. On short strings a "
        "population past the threshold still comes within a lucky mutation of the optimum."
    )
    return Outcome(nears, ratios, detail)
