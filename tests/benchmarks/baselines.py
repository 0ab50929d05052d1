"""The power-law EA as one would write it without evobound: in vectorised numpy, and in DEAP."""

import random

import numpy as np

N, K, C, CHI = 100, 10, 0.8, 1.2
TABLES = np.random.default_rng(0).random((N, 2**K))


def one_max(strings):
    return np.einsum("mb->m", strings)


def leading_ones(strings):
    lengths = strings.argmin(axis=1)
    return np.where(strings[np.arange(len(strings)), lengths], N, lengths)


def nk(strings):
    bits = strings.T.copy()
    pattern, fitness = np.zeros(len(strings), np.uint16), np.zeros(len(strings))
    for end in range(1 - K, N):
        pattern += pattern
        pattern += bits[end]
        pattern &= 2**K - 1
        if end >= 0:
            fitness += TABLES[end].take(pattern)
    return fitness


def numpy_generations(fitness, lam):
    """Yields after each generation. Ties break at every draw, and only the flips are sampled."""
    rng = np.random.default_rng(1)
    strings, spare = rng.integers(2, size=(2, lam, N), dtype=np.uint8)
    while True:
        values = fitness(strings)
        order = values.argsort(kind="quicksort" if values.dtype == float else "stable")[::-1]
        ranked = values[order]
        drops = np.concatenate([[True], ranked[1:] != ranked[:-1], [True]])
        edges = np.flatnonzero(drops)
        ends = drops.cumsum().take((lam * rng.random(lam) ** (1 / C)).astype(int))
        first = edges.take(ends - 1)
        first += (rng.random(lam) * (edges.take(ends) - first)).astype(int)
        strings, spare = strings.take(order[first], 0, spare, "clip"), strings
        plenty = int(lam * CHI + 10 * (lam * CHI) ** 0.5 + 50)
        gaps = rng.standard_exponential(plenty) * (-1 / np.log1p(-CHI / N)) + 1  # geometric
        flipped = gaps.astype(int).cumsum() - 1
        strings.reshape(-1)[flipped[: flipped.searchsorted(lam * N)]] ^= 1
        yield


def deap_generations(lam):
    """LeadingOnes from DEAP's parts, with slices as copies in place of its slow deep copy."""
    from deap import base, creator, tools

    creator.create("Maximum", base.Fitness, weights=(1.0,))
    creator.create("String", list, fitness=creator.Maximum)
    strings = [creator.String(random.choices([0, 1], k=N)) for _ in range(lam)]
    beta = [(rank / lam) ** C for rank in range(1, lam + 1)]
    while True:
        for string in strings:
            string.fitness.values = (string.index(0) if 0 in string else N,)
        parents = random.choices(tools.selBest(strings, lam), cum_weights=beta, k=lam)
        strings = [tools.mutFlipBit(creator.String(parent), CHI / N)[0] for parent in parents]
        yield
