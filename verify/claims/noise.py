"""Claims on selection that does not rank by the true fitness: noise, and the roulette wheel."""

from functools import cache
from typing import NamedTuple

import numpy as np

import sim
import theory
from theory import EA, GaussianNoise, Noisy, NoisyThreshold, OneMax, Proportionate, Tournament
from verify import statistics
from verify.claims import NOEVER, OURS, Evidence, Kind, Lab, Outcome, claim, most_runs
from verify.statistics import ALPHA

SELECTION, LAM, N, GENERATIONS = Tournament(3), 200, 100, 1000
NEAR = 1.35  # within this factor, a rate counts as at the threshold


class Probe(NamedTuple):
    """How many runs finished at a rate ``chi``, beside the threshold that is predicted."""

    threshold: NoisyThreshold
    chi: float
    finished: int
    runs: int


@cache
def probes(lab: Lab) -> list[Probe]:
    """Runs on OneMax under Gaussian noise, at rates around each predicted threshold."""
    # With fewer runs, a cell in which one of 30 finishes would often fail to refute the claim.
    runs, steps, found = *((100, 9) if lab.full else (48, 3)), []
    for sigma in (0.5, 1, 2, 4):
        problem = Noisy(OneMax(N), GaussianNoise(sigma))
        threshold = theory.noisy_threshold(SELECTION, LAM, N, problem.noise)
        for chi in (threshold.predicted * np.geomspace(1 / NEAR, NEAR, steps)).round(3).tolist():
            ea = EA(SELECTION, LAM, chi)
            solved = sim.run(ea, problem, runs, budget=LAM * GENERATIONS, **lab.options).solved
            found.append(Probe(threshold, chi, int(solved.sum()), runs))
    return found


@claim(OURS, Kind.EXPERIMENT, Evidence.SIMULATION)
def threshold_is_as_predicted(lab: Lab) -> Outcome:
    """Under noise, runs on OneMax stop finishing within a factor 1.35 of the predicted χ."""
    found = probes(lab)
    steps = len(found) // len({probe.threshold for probe in found})
    expected = [x.finished for x in found[::steps]]
    expected += [x.runs - x.finished for x in found[steps - 1 :: steps]]
    return most_runs(
        expected,
        found[0].runs,
        f"{SELECTION} with λ = {LAM} on OneMax(n={N}), at four strengths of Gaussian noise. Within "
        f"{GENERATIONS} generations, most runs must finish that far below it, and fail above.",
    )


@claim(f"{NOEVER}, Eq. 1", Kind.IDENTITY, Evidence.SIMULATION)
def roulette_wheel_follows_the_takeover_law(lab: Lab) -> Outcome:
    """On two values, the EA with proportionate selection follows Noever and Baskaran's law."""
    lam, generations, ratio = 50_000, 10, 1.5**2
    ea, two_values = EA(Proportionate(2), lam, "1e-20"), theory.Unitation([2, 3, 4])
    strings, shares = np.c_[np.arange(lam) < lam // 50, np.zeros(lam)], [1 / 50]
    holds = True
    for t in range(generations):
        strings = sim.generation(ea, two_values, strings, seed=lab.seed * generations + t)
        share = statistics.share(strings.sum(), lam, 1 - ALPHA / generations)
        holds &= bool(share.low <= theory.proportion(ratio, shares[-1], 1) <= share.high)
        shares.append(share.value)
    by_law = theory.proportion(ratio, shares[0], range(generations + 1))
    error = np.abs(np.array(shares) - by_law).max()
    detail = (
        f"{ea}, on the values 2 and 3, so that r = {ratio}. Each of {generations} generations "
        "must be a binomial draw around the law's next share."
    )
    return Outcome(holds, f"shares within {error:.1g}", detail)


@claim(OURS, Kind.EXPERIMENT, Evidence.SIMULATION)
def roulette_wheel_needs_a_small_rate(lab: Lab) -> Outcome:
    """Proportionate selection fails on OneMax at χ = 1, and succeeds at χ = 1/n."""
    n, lam, generations, runs = 60, 1000, 3000, 100 if lab.full else 40
    eas = [EA(Proportionate(), lam, chi) for chi in (1, f"1/{n}")]
    budget = lam * generations
    usual, small = (sim.run(ea, OneMax(n), runs, budget=budget, **lab.options) for ea in eas)
    return most_runs(
        [runs - usual.solved.sum(), small.solved.sum()],
        runs,
        f"n = {n} and λ = {lam}. At χ = 1, the best of {generations} generations has a median of "
        f"{np.median(usual.best_fitness):g} ones. At χ = 1/n, the median run takes "
        f"{np.median(small.runtime) / lam:.0f} generations.",
    )
