"""Density, sparsity and deceptive pairs, against their definitions read word for word."""

import math
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

import theory
from verify.claims import DANG, Outcome, claim
from verify.verdicts import Evidence, Kind, Lab

N, TRIALS = 6, 30
PLACES = 1 << np.arange(N)


def _literally(fitness: Any, level: Any) -> tuple[Any, ...]:
    strings = range(2**N)
    levels = {i: [x for x in strings if level[x] == i] for i in sorted(set(level))}
    pairs = tuple(
        (i, j)
        for i, j in combinations(levels, 2)
        if any(fitness[x] >= fitness[y] for x, y in product(levels[i], levels[j]))
    )

    def share(x: int, r: int, members: Any) -> Fraction:
        return Fraction(sum((x ^ y).bit_count() == r for y in members), math.comb(N, r))

    dense = [[x for x in strings if level[x] >= j] for j in {j for _, j in pairs}]
    sparse = {x for i, _ in pairs for x in levels[i]}
    fullest = {x: max(share(x, r, sparse) for r in range(1, N)) for x in strings}
    higher = [[(x ^ y).bit_count() for y in strings if level[y] > level[x]] for x in strings]
    return (
        pairs,
        min((share(x, 1, members) for members in dense for x in members), default=1),
        max((fullest[x] for x in sparse), default=0),
        N * max(fullest[x] for x in strings if x not in sparse),
        max(min(distances, default=0) for distances in higher),
    )


def _agrees(rng: np.random.Generator) -> bool:
    level = np.bitwise_count(np.arange(2**N)) + rng.choice([0, 1], 2**N, p=[0.9, 0.1])
    fitness = level + rng.choice([0, 1, 2], 2**N, p=[0.96, 0.02, 0.02])
    problem = theory.Objective(N, lambda x: fitness[x @ PLACES])
    found = theory.deception(problem, lambda x: level[x @ PLACES])
    measured = (found.pairs, found.alpha, found.epsilon, found.inflow, found.distance)
    return measured == _literally(fitness.tolist(), level.tolist())


@claim(f"{DANG}, Definitions 5–8", Kind.IDENTITY, Evidence.SAMPLING)
def definitions_by_enumeration(lab: Lab) -> Outcome:
    """Density, sparsity and deceptive pairs follow their definitions."""
    rng = np.random.default_rng(lab.seed)
    agreed = sum(_agrees(rng) for _ in range(TRIALS))
    return Outcome(
        agreed == TRIALS,
        f"{agreed} of {TRIALS} equal",
        f"Random functions and partitions at n = {N}, against loops over all pairs of strings.",
    )
