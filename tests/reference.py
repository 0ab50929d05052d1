"""The algorithms as their definitions read: real tournaments, real sorts, one coin for each bit.

Nothing here uses a selection's β or any part of `sim`.
"""

import copy
import math

import numpy as np

from theory import (
    EA,
    UMDA,
    Bitwise,
    BitwiseNoise,
    GaussianNoise,
    HeavyTailed,
    LinearRanking,
    MuPlusLambda,
    OneBitNoise,
    PowerLaw,
    Proportionate,
    Sampler,
    Tournament,
    Truncation,
)


def best_first(rng, fitness, times):
    """So many independent sorts of the population, each with its own order among equals."""
    coins = rng.random((times, len(fitness)))
    return np.lexsort((coins, np.broadcast_to(-np.asarray(fitness, float), coins.shape)))


def select(rng, selection, fitness, draws):
    lam, rows = len(fitness), np.arange(draws)
    if isinstance(selection, Tournament):
        entrants = rng.integers(lam, size=(draws, selection.k))
        return entrants[rows, fitness[entrants].argmax(axis=1)]
    if isinstance(selection, Proportionate):  # a roulette wheel
        wheel = np.cumsum(fitness ** float(selection.exponent) if fitness.any() else np.ones(lam))
        return wheel.searchsorted(rng.random(draws) * wheel[-1], side="right")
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


def mutate(rng, strings, mutation):
    members, n = strings.shape
    if isinstance(mutation, Bitwise):
        return strings ^ (rng.random(strings.shape) < float(mutation.chi) / n)
    if isinstance(mutation, HeavyTailed):
        weights = np.arange(1, n // 2 + 1) ** -float(mutation.exponent)
        chi = 1 + rng.choice(n // 2, (members, 1), p=weights / weights.sum())
        return strings ^ (rng.random(strings.shape) < chi / n)
    weights = mutation.weights_at(n)
    chances = np.array(list(weights.values()), float)
    flips = rng.choice(list(weights), (members, 1), p=chances / chances.sum())
    return strings ^ (rng.random(strings.shape).argsort(axis=1) < flips)


def children_of(rng, algorithm, population, fitness, state=None):
    lam, n = algorithm.lam, population.shape[1]
    if isinstance(algorithm, Sampler):
        return algorithm.step(population, fitness, rng, *([] if state is None else [state]))
    if isinstance(algorithm, UMDA):
        best = population[best_first(rng, fitness, 1)[0, : algorithm.mu]]
        return (rng.random((lam, n)) < best.mean(axis=0).clip(1 / n, 1 - 1 / n)).astype(int)

    def draw_parents():
        if isinstance(algorithm, EA):
            return population[select(rng, algorithm.selection, fitness, lam)]
        return population[rng.integers(algorithm.mu, size=lam)]

    parents = draw_parents()
    if algorithm.crossover:
        mates = draw_parents()
        crossed = rng.random((lam, 1)) < float(algorithm.crossover)
        parents = np.where(crossed & (rng.random((lam, n)) < 1 / 2), mates, parents)
    return mutate(rng, parents, algorithm.mutation)


def survivors(rng, algorithm, parents, children):
    """Both are pairs of strings and the values that selection sees, as is the result."""
    if isinstance(algorithm, EA | UMDA | Sampler):
        return children
    strings, fitness = children
    if isinstance(algorithm, MuPlusLambda):
        strings, fitness = (np.concatenate(pair) for pair in zip(children, parents, strict=True))
    is_parent = np.arange(len(strings)) >= algorithm.lam
    best = np.lexsort((rng.random(len(strings)), is_parent, -fitness))[: algorithm.mu]
    return strings[best], fitness[best]


def seen(rng, problem, strings):
    """What selection sees of some strings."""
    noise, function = problem.noise, problem.plain.fitness
    if noise is None:
        return function(strings)
    if isinstance(noise, OneBitNoise):
        strings = strings.copy()
        for string in strings:
            string[rng.integers(problem.n)] ^= rng.random() < float(noise.q)
        return function(strings)
    if isinstance(noise, BitwiseNoise):
        return function(strings ^ (rng.random(strings.shape) < float(noise.rate)))
    if isinstance(noise, GaussianNoise):
        return function(strings) + float(noise.sigma) * rng.standard_normal(len(strings))
    if noise.is_prior:
        return function(noise.function(strings.copy(), rng))
    return noise.function(function(strings), rng)


def run(rng, algorithm, problem, start=None, budget=math.inf):
    """The runtime and the best true fitness of one run."""
    members, state = algorithm.first_cost, copy.deepcopy(getattr(algorithm, "state", None))
    population = rng.integers(2, size=(members, problem.n)) if start is None else np.array(start)
    again = isinstance(algorithm, MuPlusLambda) and problem.reevaluate
    runtime, best, fitness = (
        0,
        problem.plain.fitness(population).max(),
        seen(rng, problem, population),
    )
    while problem.optimum is None or best < problem.optimum:
        children = children_of(rng, algorithm, population, fitness, state)
        runtime += len(children) + (members if again else 0)
        if members + runtime > budget:
            return math.inf, best
        parents = population, seen(rng, problem, population) if again else fitness
        rivals = children, seen(rng, problem, children)
        population, fitness = survivors(rng, algorithm, parents, rivals)
        best = max(best, problem.plain.fitness(children).max())
    return runtime, best


def runs(algorithm, problem, count, **settings):
    """Arrays of the runtimes and the best fitness values."""
    rng = np.random.default_rng(0)
    return np.transpose([run(rng, algorithm, problem, **settings) for _ in range(count)])
