"""Seeded settings whose exact runtime is known, for measuring the estimates' coverage."""

import numpy as np

from theory import (
    EA,
    Bitwise,
    BitwiseNoise,
    Cliff,
    ExponentialRanking,
    FlipLaw,
    Flips,
    GaussianNoise,
    HeavyTailed,
    Jump,
    LinearRanking,
    Needle,
    Noisy,
    OneBitNoise,
    OneMax,
    Plateau,
    PowerLaw,
    Proportionate,
    Tournament,
    Trap,
    Truncation,
    TwoMax,
    Unitation,
)

KINDS = ("slow drift", "two peaks", "above the threshold", "ties", "rugged")
HARD_KINDS = ("rare steps", "a few parents", "noise", "proportionate")
LONGEST = {2: 40, 3: 16, 4: 10, 5: 8}  # n by λ, for about a thousand states


def case(number):
    """Its kind, and an EA and a problem of that kind."""
    rng, kind = np.random.default_rng([13, number]), KINDS[number % len(KINDS)]
    lam = int(rng.choice([2, 3] if kind == "slow drift" else list(LONGEST)))
    n = int(rng.integers(max(6, LONGEST[lam] // 2), LONGEST[lam] + 1))
    selection = _pick(
        rng,
        PowerLaw(round(rng.uniform(0.1, 0.8), 2)),
        Tournament(int(rng.integers(2, 6))),
        LinearRanking(round(rng.uniform(1.2, 2), 2)),
        ExponentialRanking(int(rng.integers(2, 8))),
        Truncation(round(rng.uniform(1.2, 1.9), 2)),
    )
    usual = _pick(
        rng,
        Bitwise(round(10 ** rng.uniform(-1, 0.2), 2)),
        Bitwise(1),
        HeavyTailed(round(rng.uniform(1.2, 3), 1)),
        _pick(rng, Flips(1), FlipLaw({0: 6, 1: 2, 3: 1})),
    )
    gap = int(rng.integers(2, max(3, n // 3)))
    if kind == "slow drift":
        mutation = Bitwise(float(f"{10 ** rng.uniform(-4, -1):.1g}"))
        problem = _pick(rng, Jump(n, gap), OneMax(n), Trap(n))
    elif kind == "two peaks":
        mutation = _pick(rng, usual, Bitwise(round(rng.uniform(0.02, 0.3), 2)))
        problem = _pick(rng, Cliff(n), _two_peaks(rng, n), _two_peaks(rng, n))
    elif kind == "above the threshold":
        mutation = Bitwise(round(rng.uniform(1.5, 3), 1))
        problem = _pick(rng, OneMax(n), Jump(n, gap))
    elif kind == "ties":
        mutation, problem = usual, _pick(rng, Needle(n), Plateau(n, gap), TwoMax(n))
    else:
        values = rng.integers(n, size=n + 1)
        values[_pick(rng, 0, n, [0, n], n - 1)] = n
        mutation, problem = usual, Unitation(values)
    return kind, EA(selection, lam, mutation=mutation), problem


def hard_case(number):
    """The same, where a run's way leads through populations that their leader does not tell."""
    rng, kind = np.random.default_rng([29, number]), HARD_KINDS[number % len(HARD_KINDS)]
    rare, chi = float(f"{10 ** rng.uniform(-10, -2):.1g}"), _pick(rng, 0.02, 0.3, 1)
    lam = int(rng.integers(3, 6))
    n = {3: 12, 4: 9, 5: 7}[lam]
    selection = _pick(rng, Tournament(3), PowerLaw(0.5), Truncation(lam / 2), Truncation(1.3))
    mutation, noise = Bitwise(chi), None
    if kind == "rare steps":
        laws = {0: 1, 1: rare}, {2: 1, 1: rare}, {2: 1, 1: 0.02}, {0: 1, 1: 0.01, 3: rare}
        mutation = FlipLaw(_pick(rng, *laws))
    elif kind == "a few parents":
        mu, ratio = int(rng.integers(2, 7)), int(rng.integers(2, 7))
        selection, lam, n = Truncation(ratio), ratio * mu, {2: 36, 3: 16, 4: 10, 5: 8, 6: 7}[mu]
    elif kind == "proportionate":
        selection = Proportionate(_pick(rng, 1, 4, 20))
    elif rng.random() < 0.5:
        lam, n, noise = 3, 7, _pick(rng, OneBitNoise, BitwiseNoise)(_pick(rng, rare, 0.1))
    else:
        selection, noise = (
            Truncation(lam := _pick(rng, 3, 8, 20)),
            GaussianNoise(round(10 ** rng.uniform(-0.8, 0.5), 2)),
        )
    problem = _pick(rng, Jump(n, 3), OneMax(n), Cliff(n, max(3, n // 3)), Trap(n))
    return kind, EA(selection, lam, mutation=mutation), Noisy(problem, noise) if noise else problem


def _pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def _two_peaks(rng, n):
    """Two local optima of random heights, either side of the start, and the optimum beyond."""
    ones, peaks = np.arange(n + 1), (rng.integers(0, n // 2), rng.integers(n // 2 + 1, n - 1))
    values = np.max([rng.uniform(0, 3) - abs(ones - peak) for peak in peaks], axis=0).round(2)
    return Unitation([*values[:-1], 4])
