"""The algorithms as their definitions read: real tournaments, real sorts, one coin for each bit.

Nothing here uses a selection's β or any part of `sim`.
"""

import math

import numpy as np

from theory import EA, LinearRanking, OnePlusOne, PowerLaw, Tournament, Truncation


def best_first(rng, fitness, times):
    """So many independent sorts of the population, each with its own order among equals."""
    coins = rng.random((times, len(fitness)))
    return np.lexsort((coins, np.broadcast_to(-np.asarray(fitness, float), coins.shape)))


def select(rng, selection, fitness, draws):
    lam, rows = len(fitness), np.arange(draws)
    if isinstance(selection, Tournament):
        entrants = rng.integers(lam, size=(draws, selection.k))
        return entrants[rows, fitness[entrants].argmax(axis=1)]
    if isinstance(selection, PowerLaw):
        place = rng.random(draws) ** (1 / float(selection.c))
    elif isinstance(selection, Truncation):
        place = rng.random(draws) / float(selection.ratio)
    elif isinstance(selection, LinearRanking):  # a duel with chance η − 1, else anyone
        one, other, coin = rng.random((3, draws))
        place = np.where(coin < float(selection.eta) - 1, np.minimum(one, other), one)
    else:  # the tests' own ranking, β(γ) = (γ + √γ)/2
        place = rng.random(draws) ** rng.integers(1, 3, draws)
    return best_first(rng, fitness, draws)[rows, (place * lam).astype(int)]


def mutate(rng, strings, chi):
    return strings ^ (rng.random(strings.shape) < float(chi) / strings.shape[-1])


def next_population(rng, algorithm, problem, population, fitness):
    lam, n = population.shape
    if isinstance(algorithm, EA):
        return mutate(
            rng, population[select(rng, algorithm.selection, fitness, lam)], algorithm.chi
        )
    if isinstance(algorithm, OnePlusOne):
        child = mutate(rng, population, algorithm.chi)
        return child if problem.fitness(child) >= fitness else population
    best = population[best_first(rng, fitness, 1)[0, : algorithm.mu]]
    return (rng.random((lam, n)) < best.mean(axis=0).clip(1 / n, 1 - 1 / n)).astype(int)


def run(rng, algorithm, problem, start=None, budget=math.inf):
    """The runtime and the best fitness of one run."""
    lam = algorithm.lam
    population = rng.integers(2, size=(lam, problem.n)) if start is None else np.array(start)
    generation, best = 0, -math.inf
    while True:
        fitness = problem.fitness(population)
        best = max(best, fitness.max())
        if problem.optimum is not None and best >= problem.optimum:
            return generation * lam, best
        if (generation + 2) * lam > budget:
            return math.inf, best
        population = next_population(rng, algorithm, problem, population, fitness)
        generation += 1


def runs(algorithm, problem, count, **settings):
    """Arrays of the runtimes and the best fitness values."""
    rng = np.random.default_rng(0)
    return np.transpose([run(rng, algorithm, problem, **settings) for _ in range(count)])
