"""Any algorithm, a generation at a time in Python, which a user's function or step needs.

The fitness function is called once a generation, on the strings that count as evaluations. The
estimator breeds many populations at once in the same way.
"""

import copy
import inspect
import math
import numbers
import pickle
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sim.engines.bits import breed_each, recipes
from sim.engines.draws import Array, generator_from
from sim.engines.loop import Engine, generation_loop
from sim.engines.scores import Scale, float_score, has_scorer, scorer_for
from sim.engines.strings import first_generation, pack, unpack, words_for
from theory import EA, MuPlusLambda, OneCommaLambda, Proportionate, Sampler
from theory.model.problems import Objective, Population, Problem
from theory.model.values import as_floats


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


GENERATORS = (np.random.BitGenerator, np.random.SeedSequence, np.random.RandomState, random.Random)
MAX_RECORDED = 4096  # rows of a run
RECORDED = [("generation", "i8"), ("evaluations", "i8"), ("fitness", "f8"), ("value", "f8")]


class Sampling:
    """A `Sampler` in one run, with its own copy of the state."""

    def __init__(self, sampler: Sampler, generator: np.random.Generator) -> None:
        names = ["population", "fitness", "rng"] + ([] if sampler.state is None else ["state"])
        try:
            inspect.signature(sampler.step).bind(*names)
        except TypeError as error:
            raise ValueError(
                f"step must take ({', '.join(names)}): {error}. It gets a fourth argument just "
                "when the Sampler is given state="
            ) from None
        copies: dict[int, Any] = {}
        self.sampler, self.generator = sampler, generator
        self.state = () if sampler.state is None else (copy.deepcopy(sampler.state, copies),)
        self.held = [part for part in copies.values() if isinstance(part, GENERATORS)]
        self.untouched = pickle.dumps(self.held)
        self.rows: list[tuple[Any, ...]] = []
        self.generation, self.evaluations, self.spacing = 0, 0, 1

    def step(self, population: Population, values: Array) -> Population:
        """The next strings."""
        strings = population.astype(np.int64)  # the step can neither overflow nor change ours
        returned = self.sampler.step(strings, values.copy(), self.generator, *self.state)
        if self.held and pickle.dumps(self.held) != self.untouched:
            raise ValueError(
                f"the step of {self.sampler!r} draws from a generator in its state, which every "
                "run would repeat; it must draw only from the rng that it is given"
            )
        return _checked(returned, population.shape[1])

    def record(self, members: int, fitness: Any) -> None:
        """Note the state after a step from so many members. Half the rows go when they are full."""
        self.evaluations += members
        if self.sampler.record and self.generation % self.spacing == 0:
            value = self.sampler.record(*self.state)
            if not isinstance(value, numbers.Real | np.bool_):
                raise ValueError(f"record must return one number, not {value!r:.60}")
            if len(self.rows) == MAX_RECORDED:
                self.rows, self.spacing = self.rows[::2], 2 * self.spacing
            self.rows.append((self.generation, self.evaluations, *as_floats([fitness, value])))
        self.generation += 1


def _checked(returned: Any, n: int) -> Population:
    wanted = f"step must return a matrix of zeros and ones, with {n} columns and one row or more"
    try:
        matrix = np.asarray(returned)
    except ValueError:
        raise ValueError(f"{wanted}, and nothing else; keep its state in state=") from None
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"{wanted}, not {returned!r:.60}")
    if matrix.shape[1:] != (n,) or not matrix.size:
        raise ValueError(f"{wanted}, not one of shape {matrix.shape}")
    if matrix.dtype.kind == "f" or np.bitwise_or.reduce(matrix, axis=None) not in (0, 1):
        wrong = matrix[(matrix != 0) & (matrix != 1)]
        if len(wrong):
            raise ValueError(f"{wanted}, but it holds {wrong[0]}")
    return matrix.astype(np.int8, order="C")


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
