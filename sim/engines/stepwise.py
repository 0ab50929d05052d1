"""Any algorithm, a generation at a time in Python, which a user's function needs.

The function is called once a generation, on just the strings that count as evaluations.
"""

import copy
import inspect
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sim.engines.breeding import Breeder
from sim.engines.draws import Array, generator_from
from sim.engines.engine import WORK_A_STRIDE, Engine, Walk
from sim.engines.evaluating import as_floats, as_objective, as_scores, evaluator
from sim.engines.flips import flipper_for, mask_drawer
from sim.engines.ranking import new_ranks, rank
from sim.engines.strings import first_generation, pack, unpack, words_for
from theory.model.algorithms import EA, UMDA, MuPlusLambda, OneCommaLambda, Sampler
from theory.model.problems import Population, Problem

#: From a population and the values that selection sees, the next strings to evaluate.
Step: TypeAlias = Callable[[Population, Array], Population]

WITNESSES = 256  # the last strings of a solved run, whose repeats must have had the same value


class Rated(NamedTuple):
    """Strings with their values."""

    strings: Population
    values: Array


class Rule:
    """How an algorithm makes children, and who survives. By default, all children do."""

    def step(self, rng: Array, generator: np.random.Generator) -> Step:
        """The step of one run."""
        raise NotImplementedError

    def order(self, rng: Array, members: int) -> Array | slice:
        """The order in which the step needs the members of a given population."""
        return slice(None)

    def survivors(self, generator: np.random.Generator, parents: Rated, children: Rated) -> Rated:
        return children

    def broods(
        self, rng: Array, generator: np.random.Generator, parents: Rated
    ) -> Iterator[Population]:
        """The first steps of independent runs from these parents, without end."""
        while True:
            order = self.order(rng, len(parents.strings))
            yield self.step(rng, generator)(parents.strings[order], parents.values[order])


class Breeding(Rule):
    """The EA and the UMDA."""

    def __init__(self, algorithm: EA | UMDA, n: int) -> None:
        self.breeder, self.n, self.lam = Breeder(algorithm, n), n, algorithm.lam

    def step(self, rng: Array, generator: np.random.Generator) -> Step:
        kernel, recipe, ranks = self.breeder.kernel, self.breeder.recipe, new_ranks(self.lam)
        packed: Array | None = None  # the last children, who are the next population

        def breed(population: Population, values: Array) -> Population:
            nonlocal packed
            parents, scores = pack(population) if packed is None else packed, as_scores(values)
            packed = np.empty_like(parents)
            groups = rank(scores, ranks.order, ranks.chosen, ranks.starts)
            kernel(rng, recipe, parents, packed, ranks, groups, scores)
            return unpack(packed, self.n)

        return breed

    def order(self, rng: Array, members: int) -> Array | slice:
        return self.breeder.order(rng, members)

    def broods(
        self, rng: Array, generator: np.random.Generator, parents: Rated
    ) -> Iterator[Population]:
        """The EA breaks ties at every draw, so one ranking serves all broods."""
        if isinstance(self.breeder.algorithm, UMDA):
            yield from super().broods(rng, generator, parents)
        strings, scores = pack(parents.strings), as_scores(parents.values)
        children, ranks = np.empty_like(strings), new_ranks(self.lam)
        groups = rank(scores, ranks.order, ranks.chosen, ranks.starts)
        while True:
            self.breeder.kernel(rng, self.breeder.recipe, strings, children, ranks, groups, scores)
            yield unpack(children, self.n)


class Climbing(Rule):
    """The (μ+λ) and the (1,λ) EA."""

    def __init__(self, algorithm: MuPlusLambda | OneCommaLambda, n: int) -> None:
        self.n, self.mu, self.lam = n, algorithm.mu, algorithm.lam
        self.elitist = isinstance(algorithm, MuPlusLambda)
        self.flipper = flipper_for(algorithm.mutation, n)

    def step(self, rng: Array, generator: np.random.Generator) -> Step:
        masks, draw = np.empty(words_for(self.n) * self.lam, np.uint64), mask_drawer(self.flipper)

        def mutate(parents: Population, values: Array) -> Population:
            if self.mu > 1:
                parents = parents[generator.integers(self.mu, size=self.lam)]
            draw(rng, self.flipper, masks)
            return parents ^ unpack(masks, self.n)

        return mutate

    def survivors(self, generator: np.random.Generator, parents: Rated, children: Rated) -> Rated:
        # Children are independent and alike, so only the parents' order needs shuffling.
        if self.mu == 1:
            best = children.values.argmax()
            if self.elitist and children.values.item(best) < parents.values.item():
                return parents
            return Rated(children.strings[best : best + 1], children.values[best : best + 1])
        strings, values = map(np.concatenate, zip(children, parents, strict=True))
        places = np.concatenate([np.arange(self.lam), self.lam + generator.permutation(self.mu)])
        places = places[np.argsort(-values[places], kind="stable")[: self.mu]]
        return Rated(strings[places], values[places])


class Sampling(Rule):
    """A user's own step."""

    def __init__(self, sampler: Sampler, n: int) -> None:
        self.sampler, self.shape = sampler, (sampler.lam, n)
        names = ["population", "fitness", "rng"] + ([] if sampler.state is None else ["state"])
        try:
            inspect.signature(sampler.step).bind(*names)
        except TypeError as error:
            raise ValueError(
                f"step must take ({', '.join(names)}): {error}. It gets a fourth argument just "
                "when the Sampler is given state="
            ) from None

    def step(self, rng: Array, generator: np.random.Generator) -> Step:
        state = () if self.sampler.state is None else (copy.deepcopy(self.sampler.state),)

        def sample(population: Population, values: Array) -> Population:
            strings = population.astype(np.int64)  # the step can neither overflow nor change ours
            return self._checked(self.sampler.step(strings, values.copy(), generator, *state))

        return sample

    def _checked(self, returned: Any) -> Population:
        wanted = f"step must return a {self.shape} matrix of zeros and ones"
        try:
            matrix = np.asarray(returned)
        except ValueError:
            raise ValueError(f"{wanted}, and nothing else; keep its state in state=") from None
        if matrix.dtype.kind not in "biuf":
            raise ValueError(f"{wanted}, not {returned!r:.60}")
        if matrix.shape != self.shape:
            raise ValueError(f"{wanted}, not one of shape {matrix.shape}")
        if matrix.dtype.kind == "f" or np.bitwise_or.reduce(matrix, axis=None) not in (0, 1):
            wrong = matrix[(matrix != 0) & (matrix != 1)]
            if len(wrong):
                raise ValueError(f"{wanted}, but it holds {wrong[0]}")
        return matrix.astype(np.int8, order="C")


def rule_for(algorithm: Any, n: int) -> Rule:
    if isinstance(algorithm, Sampler):
        return Sampling(algorithm, n)
    return Breeding(algorithm, n) if isinstance(algorithm, EA | UMDA) else Climbing(algorithm, n)


def reevaluates(algorithm: Any, problem: Problem) -> bool:
    """Whether the parents are evaluated again in every generation."""
    return isinstance(algorithm, MuPlusLambda) and as_objective(problem).reevaluate


class Stepwise(Engine):
    """Its scores are the true values themselves, so integers of any size stay exact."""

    score_type, stride, compiled = object, WORK_A_STRIDE, False

    def __init__(self, algorithm: Any, problem: Problem) -> None:
        self.n, self.members, self.lam = problem.n, algorithm.first_cost, algorithm.lam
        self.rule = rule_for(algorithm, problem.n)
        self.evaluate, self.objective = evaluator(problem), as_objective(problem)
        self.reevaluates, self.fitness = reevaluates(algorithm, problem), as_floats
        self.target = math.nan if self.objective.optimum is None else self.objective.optimum

    def begin(self, rng: Array, start: Population | None) -> Walk:
        if start is not None:
            start = start[self.rule.order(rng, len(start))]
        strings = unpack(first_generation(rng, self.n, self.members, start), self.n)
        generator, first = generator_from(rng), self.evaluate(strings)
        step, best_string = self.rule.step(rng, generator), strings[first.argmax()].copy()
        parents = self._as_seen(generator, strings, first)
        latest = deque([Rated(strings, first)], maxlen=2 + WITNESSES // self.lam)

        def advance(best: Any, steps: int, log: Array) -> tuple[int, int]:
            nonlocal parents, best_string
            rows = 0
            for done in range(1, steps + 1):
                children = step(*parents)
                values = self.evaluate(children)
                latest.append(Rated(children, values))
                if self.reevaluates:
                    again = self.evaluate(parents.strings)
                    parents = self._as_seen(generator, parents.strings, again)
                seen = self._as_seen(generator, children, values)
                parents, leader = self.rule.survivors(generator, parents, seen), values.argmax()
                if values.item(leader) > best:
                    best, best_string = values.item(leader), children[leader].copy()
                    log[rows, 0], log[rows, 1] = done, best
                    rows += 1
                    if best >= self.target:
                        witnesses, given = map(np.concatenate, zip(*latest, strict=True))
                        self.objective.confirm(best_string, witnesses, given)
                    if best >= self.target or rows == len(log):
                        return done, rows
            return steps, rows

        return Walk(first.item(0), first.item(first.argmax()), advance, lambda: best_string)

    def broods(self, rng: Array, parents: Population) -> Iterator[Population]:
        """Independent children of the same parents, without end. Each brood meets fresh noise."""
        generator, values = generator_from(rng), self.evaluate(parents)
        while True:
            broods = self.rule.broods(rng, generator, self._as_seen(generator, parents, values))
            yield from broods if self.objective.noise is None else [next(broods)]

    def _as_seen(self, generator: np.random.Generator, strings: Population, values: Array) -> Rated:
        return Rated(strings, self.objective.observed(values, generator, strings))
