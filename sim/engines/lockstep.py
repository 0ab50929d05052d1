"""Generations that Python calls for, of one population or of many at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.engines.bits import breed_each, recipes
from sim.engines.draws import Array
from sim.engines.noise import float_score
from sim.engines.scores import Scale, has_scorer, scorer_for
from sim.engines.strings import first_generation, pack, unpack, words_for
from theory.model.algorithms import EA, Sampler
from theory.model.problems import Objective, Population, Problem
from theory.selections import Proportionate


def as_objective(problem: Problem) -> Objective:
    """The true fitness under the checks of a user's function, which also make its optimum exact."""
    plain = problem.plain
    if isinstance(plain, Objective):
        return plain
    return Objective(plain.n, plain.fitness, plain.optimum)


def as_scores(values: Array) -> Array:
    """Machine integers in the order of the values, and equal where they are."""
    if values.dtype == object:
        return np.unique(values, return_inverse=True)[1].astype(np.int64).reshape(values.shape)
    return float_score(np.add(values, 0.0, dtype=float, order="C").view(np.int64))  # 0.0 for −0.0


class Lockstep:
    """Populations are the rows of two arrays: their packed strings, and their fitness values.

    The fitness function is called once a generation for all of them. The values that it returns are
    the true ones, and those that it is given are what selection sees.
    """

    def __init__(self, algorithm: Any, problem: Problem) -> None:
        self.n, self.lam, self.objective = problem.n, algorithm.lam, as_objective(problem)
        self.scorer = scorer_for(problem) if has_scorer(problem) else None
        self.selection = algorithm.selection if isinstance(algorithm, EA) else None
        if not isinstance(algorithm, Sampler):
            self.recipe = recipes(algorithm, self.n, Scale())

    def breeder(self, rng: Array) -> Callable[[Array, Array], Array]:
        """The function from populations and their values to the children of each, for one run."""
        recipe, size = self.recipe(), words_for(self.n) * self.lam

        def breed(strings: Array, values: Array) -> Array:
            children, own = np.empty((len(strings), size), np.uint64), recipe
            if isinstance(self.selection, Proportionate):
                self.selection.require_fitness(values)
                distinct, scores = np.unique(values, return_inverse=True)
                scale = Scale(distinct / (distinct[-1] or 1)).in_floats()
                own = recipe._replace(selector=recipe.selector._replace(scale=scale))
            else:
                scores = as_scores(values)
            breed_each(rng, own, strings, scores.reshape(values.shape), children)
            return children

        return breed

    def evaluate(self, strings: Population) -> Array:
        """The true fitness of each row of a matrix, by the problem's kernel if it has one."""
        if self.scorer is None:
            return self.objective.fitness(strings)
        return self.scorer.scale.fitness(self.scorer.scores(pack(strings), len(strings)))

    def first_generations(self, rng: Array, count: int) -> tuple[Array, Array]:
        """So many uniform populations."""
        strings = first_generation(rng, self.n, count * self.lam, None)
        strings = strings.reshape(-1, count, self.lam).swapaxes(0, 1).reshape(count, -1).copy()
        return strings, self._values(strings)

    def next_generations(self, rng: Array, strings: Array, values: Array) -> tuple[Array, Array]:
        """An independent next generation of each population, which is left as it is."""
        children = self.breeder(rng)(np.ascontiguousarray(strings), values)
        return children, self._values(children)

    def members(self, strings: Array) -> Population:
        """The members of all populations, one population after another, as zeros and ones."""
        return unpack(strings, self.n).reshape(-1, self.n)

    def _values(self, strings: Array) -> Array:
        if self.scorer is None:
            return self.evaluate(self.members(strings)).reshape(-1, self.lam)
        side_by_side = strings.reshape(len(strings), -1, self.lam).swapaxes(0, 1).ravel()
        scores = self.scorer.scores(side_by_side, len(strings) * self.lam)
        return self.scorer.scale.fitness(scores).reshape(-1, self.lam)
