"""Any algorithm, a generation at a time in Python, which a user's function needs.

The fitness function is called once a generation, on the strings that count as evaluations.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sim.engines.draws import Array, generator_from
from sim.engines.lockstep import Lockstep
from sim.engines.loop import Engine, generation_loop
from sim.engines.sampling import RECORDED, Sampling
from sim.engines.strings import first_generation, pack, unpack, words_for
from theory.model.algorithms import MuPlusLambda, OneCommaLambda, Sampler
from theory.model.problems import Population, Problem
from theory.model.values import as_floats

MUTATED_BITS = 2**14  # for which one parent draws its flips in advance
WITNESSES = 256  # the last strings of a solved run, whose repeats must have had the same value


class Rated(NamedTuple):
    """Strings with their values."""

    strings: Population
    values: Array


class Stepwise(Engine):
    """Its scores are the true values themselves, so integers of any size stay exact.

    A step may make any number of strings, so each evaluation counts as a generation in the loop.
    """

    compiled, cost = False, 1

    def __init__(self, algorithm: Any, problem: Problem) -> None:
        self.algorithm, self.problem, self.fitness = algorithm, problem, as_floats
        self.lockstep, self.loop = Lockstep(algorithm, problem), generation_loop(State.step)
        self.target = math.nan if problem.optimum is None else problem.optimum

    def begin(self, rng: Array, start: Population | None) -> tuple["State", Any, Any]:
        n = self.problem.n
        strings = unpack(first_generation(rng, n, self.algorithm.first_cost, start), n)
        state = State(self, rng, Rated(strings, self.lockstep.evaluate(strings)))
        return state, state.latest[0].values.item(0), state.fittest

    def finish(self, state: "State", solved: bool) -> tuple[Array, Any]:
        if solved and not self.lockstep.scorer and self.target == self.lockstep.objective.optimum:
            latest = map(np.concatenate, zip(*state.latest, strict=True))
            self.lockstep.objective.confirm(state.best_string, *latest)
        records = getattr(self.algorithm, "record", None)
        return state.best_string.copy(), np.array(state.sampling.rows, RECORDED) if records else ()

    def children(self, rng: Array, parents: Population, repeats: int) -> Population:
        """So many independent generations of the same parents. Each meets fresh noise."""
        generator, values = generator_from(rng), self.lockstep.evaluate(parents)
        seen = np.array([self.problem.observed(values, generator, parents) for _ in range(repeats)])
        if not isinstance(self.algorithm, Sampler):
            strings = np.tile(pack(parents), (repeats, 1))
            return unpack(self.lockstep.breeder(rng)(strings, seen), self.problem.n)
        made = [Sampling(self.algorithm, generator).step(parents, row) for row in seen]
        if len(set(map(len, made))) > 1:
            raise ValueError("repeats needs a step that makes as many strings each time")
        return np.array(made)


class State:
    """A run in Python."""

    def __init__(self, engine: Stepwise, rng: Array, first: Rated) -> None:
        self.algorithm, self.problem = engine.algorithm, engine.problem
        self.generator, self.evaluate = generator_from(rng), engine.lockstep.evaluate
        is_own = isinstance(self.algorithm, Sampler)
        self.sampling: Any = Sampling(self.algorithm, self.generator) if is_own else None
        self.breed: Any = None if is_own else engine.lockstep.breeder(rng)
        self.again = self.algorithm.step_cost(self.problem) - self.algorithm.lam
        #: The parents as selection sees them, and packed while they are just the last children.
        self.parents, self.packed = self._observed(*first), None
        self.masks: list[Population] = []
        #: The latest generations with their true values, and the best of those in the last.
        self.latest, leader = [first], first.values.argmax()
        self.fittest, self.best_string = first.values.item(leader), first.strings[leader]

    def step(self, best: Any, left: int) -> tuple[int, Any]:
        """The `Step` of the generation loop."""
        children = self.sampling.step(*self.parents) if self.sampling else self._children()
        if len(children) + self.again > left:
            return 0, best
        if self.sampling:
            self.sampling.record(len(self.parents.strings), self.fittest)
        values = self.evaluate(children)
        self.latest = [*self.latest[-1 - WITNESSES // len(values) :], Rated(children, values)]
        if self.again:
            self.parents = self._observed(self.parents.strings, self.evaluate(self.parents.strings))
        seen, leader = self._observed(children, values), values.argmax()
        if isinstance(self.algorithm, MuPlusLambda | OneCommaLambda):
            seen, self.packed = survivors(self.algorithm, self.generator, self.parents, seen), None
        self.parents, self.fittest = seen, values.item(leader)
        if self.fittest > best:
            self.best_string = children[leader]
        return len(children) + self.again, self.fittest

    def _children(self) -> Population:
        (strings, values), n = self.parents, self.parents.strings.shape[1]
        if self.algorithm.has_one_parent:  # its flips are the children of zeros
            if not self.masks:
                zeros = np.zeros((1 + MUTATED_BITS // (n * self.algorithm.lam), words_for(n)), "u8")
                self.masks = list(unpack(self.breed(zeros, zeros[:, :1]), n))
            return strings ^ self.masks.pop()
        packed = pack(strings[None]) if self.packed is None else self.packed
        self.packed = self.breed(packed, values[None])
        return unpack(self.packed[0], n)

    def _observed(self, strings: Population, values: Array) -> Rated:
        return Rated(strings, self.problem.observed(values, self.generator, strings))


def survivors(algorithm: Any, generator: Any, parents: Rated, children: Rated) -> Rated:
    """The next parents of a (μ+λ) or a (1,λ) EA."""
    mu, lam = algorithm.mu, algorithm.lam
    if mu == 1:  # its children are independent and alike, so the earliest of the best is uniform
        best = children.values.argmax()
        is_worse = children.values.item(best) < parents.values.item()
        if is_worse and isinstance(algorithm, MuPlusLambda):
            return parents
        return Rated(children.strings[best : best + 1], children.values[best : best + 1])
    strings, values = map(np.concatenate, zip(children, parents, strict=True))
    places = np.concatenate([generator.permutation(lam), lam + generator.permutation(mu)])
    places = places[np.argsort(-values[places], kind="stable")[:mu]]
    return Rated(strings[places], values[places])
