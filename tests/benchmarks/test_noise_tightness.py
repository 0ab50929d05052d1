"""How far both sides lie from the mean of runs under noise: the table in docs/noise.md."""

import math

import numpy as np
import pytest

import sim
import theory
from theory import (
    EA,
    BitwiseNoise,
    Cliff,
    GaussianNoise,
    Jump,
    LeadingOnes,
    Noisy,
    OneBitNoise,
    OneMax,
    PowerLaw,
    Tournament,
    Truncation,
)

RUNS = 50


def ratios(selection, lam, problem, noise, share=0.5):
    """upper/mean and mean/lower, at that share of the χ at which a lone member replaces itself."""
    safe = theory.noisy_threshold(selection, lam, problem.n, noise).safe
    ea, noisy = EA(selection, lam, round(share * safe, 3)), Noisy(problem, noise)
    least, most = map(float, theory.runtime_enclosure(ea, noisy).mean)
    runtimes = sim.run(ea, noisy, RUNS).runtime
    mean, error = runtimes.mean(), runtimes.std() / math.sqrt(RUNS)
    assert least - 5 * error < mean < most + 5 * error
    return most / mean, mean / least


def show(title, found):
    ends = np.quantile(found, [0, 0.5, 1], axis=0, method="lower").T
    print(
        f"\n{title} ({len(found)}):",
        *(" / ".join(f"{x:.3g}" for x in side) for side in ends),
        sep="  |  ",
    )


NOISES = {
    "one-bit, q from 0.05 to 0.95": lambda u, n: OneBitNoise(round(0.05 + 0.9 * u, 2)),
    "bitwise, rate from 0.2/n to 5/n": lambda u, n: BitwiseNoise(round(0.2 * 25**u / n, 4)),
    "Gaussian, σ from 0.3 to 3": lambda u, n: GaussianNoise(round(0.3 * 10**u, 1)),
    "Gaussian, σ from 3 to 10": lambda u, n: GaussianNoise(round(3 * (10 / 3) ** u, 1)),
}


@pytest.mark.parametrize("name", NOISES)
def test_tournaments_on_onemax(name):
    rng, found = np.random.default_rng(1), []
    for _ in range(15):
        n, lam = int(rng.choice([20, 40, 60, 100])), int(rng.choice([200, 300, 500, 1000, 3000]))
        selection, share = Tournament(int(rng.choice([2, 3, 4, 8]))), rng.choice([0.1, 0.25, 0.5])
        found.append(ratios(selection, lam, OneMax(n), NOISES[name](rng.random(), n), share))
    show(name, found)
    assert "3 to 10" in name or np.max(found) < 3


def test_other_selections_and_problems():
    mild = OneBitNoise(0.5), BitwiseNoise(0.02), GaussianNoise(1)
    for selection in Truncation(4), PowerLaw(0.3), PowerLaw(0.5), PowerLaw(0.8):
        show(selection, [ratios(selection, 1000, OneMax(60), x, 0.25) for x in mild])
    show("power-law:0.5, σ=3", [ratios(PowerLaw(0.5), 1000, OneMax(60), GaussianNoise(3), 0.25)])
    for problem in LeadingOnes(30), Cliff(30, 2), Jump(30, 2):
        for noise in mild:
            show(f"{problem}, {noise}", [ratios(Tournament(3), 500, problem, noise)])
