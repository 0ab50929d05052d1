"""Random settings that are small enough for the simulator's exact chain."""

from typing import Any

import numpy as np

import theory
from theory import EA, Jump, LeadingOnes, OneMax, PowerLaw, Unitation
from theory.model.mutations import Mutation
from theory.model.problems import Problem

_OWN_SELECTIONS = (theory.Ranking(lambda g: (g + g**0.5) / 2), theory.Ranking(lambda g: g**2))


def tiny_case(rng: np.random.Generator) -> tuple[EA, Problem]:
    """An EA and a problem, which may be deceptive, or have ties or several optima."""
    n = int(rng.integers(1, 6))
    selections = [
        PowerLaw(round(rng.uniform(0.05, 0.95), 2)),
        theory.Tournament(int(rng.integers(1, 9))),
        theory.LinearRanking(round(rng.uniform(1.05, 2), 2)),
        theory.Truncation(round(rng.uniform(1, 6), 1)),
        theory.ExponentialRanking(round(rng.uniform(0.5, 8), 1)),
        *_OWN_SELECTIONS,
    ]
    problems = [
        Unitation(rng.permutation(n + 1)),
        Unitation(rng.integers(0, 3, n + 1)),
        OneMax(n),
        Jump(n, int(rng.integers(1, n + 1))),
        LeadingOnes(min(n, 3)),
        theory.BinVal(min(n, 3)),
    ]
    problem = _one_of(rng, problems)
    lam = int(rng.integers(1, 5 if problem.by_ones is None else 8))
    return EA(_one_of(rng, selections), lam, mutation=tiny_mutation(rng, problem.n)), problem


def tiny_mutation(rng: np.random.Generator, n: int) -> Mutation:
    """Bitwise mutation half of the time, and otherwise any other that n bits allow."""
    if n == 1 or rng.random() < 0.5:
        share = rng.choice([1, rng.uniform(0.01, 1), rng.uniform(0.01, 0.3)])
        return theory.Bitwise(max(0.01, round(n / 2 * share, 2)))
    weights = rng.integers(0, 4, n + 1) + np.eye(n + 1, dtype=int)[rng.integers(1, n + 1)]
    others = [
        theory.HeavyTailed(round(rng.uniform(1.1, 4), 1)),
        theory.Flips(int(rng.integers(1, 3))),
        theory.FlipLaw(weights.tolist()),
    ]
    return _one_of(rng, others)


def _one_of(rng: np.random.Generator, choices: list[Any]) -> Any:
    return choices[rng.integers(len(choices))]
