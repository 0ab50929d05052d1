"""A user's map from strings to levels, and a search for strings on every level."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

import sim
from theory import Objective
from theory.model.algorithms import Algorithm
from theory.model.problems import Population, Problem
from theory.model.values import by_row

LevelMap: TypeAlias = Callable[[Population], ArrayLike]
StringSampler: TypeAlias = Callable[[np.random.Generator, int], ArrayLike]

PATIENCE = 10  # rounds of the search that may find no new level
MOST_WORK = 10**9  # bits that the search looks at
MOST_KEPT = 8  # of the strings that one step finds on a new level


@dataclass(frozen=True)
class Partition:
    """A problem's strings, cut into the levels 0 to ``top`` by a user's function."""

    problem: Problem
    level_map: LevelMap
    top: int

    def __post_init__(self) -> None:
        if self.problem.optimum is None:
            raise ValueError(f"problem must have an optimum, unlike {self.problem}")
        if not callable(self.level_map):
            raise ValueError(f"level_of must be a function of strings, not {self.level_map!r:.60}")

    def level_of(self, strings: Population) -> NDArray[np.intp]:
        """The level of each row."""
        found = by_row("level_of", self.level_map, strings)
        is_valid = found.dtype.kind in "iub" and 0 <= found.min() <= found.max() <= self.top
        if not is_valid and (wrong := ~np.isin(found, np.arange(self.top + 1))).any():
            raise ValueError(
                f"level_of must return whole numbers from 0 to {self.top}, "
                f"not {found[wrong][0]} at {as_text(strings[wrong][0])}"
            )
        return found.astype(np.intp)

    def is_optimal(self, strings: Population) -> NDArray[np.bool_]:
        """Whether each row ends a run."""
        return np.asarray(self.problem.fitness(strings) >= self.problem.optimum, bool)

    def missing(self, strings: Population) -> list[int]:
        """The levels below the top on which none of the strings lies."""
        return np.setdiff1d(np.arange(self.top), self.level_of(strings)).tolist()

    def completed(self, strings: Population, rng: np.random.Generator) -> Population:
        """The strings, and others on the levels that they miss, as far as a search finds them."""
        n, found = self.problem.n, [strings]
        one_of = dict(zip(self.level_of(strings).tolist(), strings, strict=True))

        def take_new(candidates: Population) -> NDArray[np.intp]:
            levels = self.level_of(candidates)
            for level in np.setdiff1d(levels, list(one_of)).tolist():
                found.append(candidates[levels == level][:MOST_KEPT])
                one_of[level] = found[-1][0]
            return levels

        take_new(np.tri(n + 1, n, -1, np.int8))  # one for each number of ones, and of leading ones
        work = idle = 0
        while idle < PATIENCE and work < MOST_WORK and len(one_of) <= self.top:
            before, known = len(one_of), {-1, *one_of, self.top + 1}
            for level in sorted(x for x in one_of if not {x - 1, x + 1} <= known):  # beside a gap
                near = _nearby(one_of[level], rng)
                sideways = near[take_new(near) == level]
                if len(sideways):
                    one_of[level] = rng.choice(sideways)
                work += near.size
                if work >= MOST_WORK:
                    break
            idle = idle + 1 if len(one_of) == before else 0
        return np.concatenate(found)

    def visited(self, algorithm: Algorithm, seed: int, runs: int = 3) -> Population:
        """Strings from a few runs: the best and one other member of each generation."""
        seen: dict[bytes, Population] = {}

        def spy(population: Population) -> NDArray[Any]:
            fitness = self.problem.fitness(population)
            chosen = [int(fitness.argmax()), len(seen) % len(population)]
            for string in population[chosen].astype(np.int8):
                seen[string.tobytes()] = string
            return fitness

        spied = Objective(self.problem.n, spy, target=self.problem.optimum)
        budget = min(3000, max(100, 3 * 10**5 // algorithm.lam)) * algorithm.lam
        sim.run(algorithm, spied, runs=runs, seed=seed, budget=algorithm.first_cost + budget)
        return np.array(list(seen.values()))

    def drawn(self, sampler: StringSampler, count: int, rng: np.random.Generator) -> Population:
        """What a user's sampler returns, checked."""
        matrix, n = np.asarray(sampler(rng, count)), self.problem.n
        is_matrix = matrix.ndim == 2 and matrix.shape[1] == n and matrix.size
        if not (is_matrix and np.isin(matrix, (0, 1)).all()):
            raise ValueError(f"sampler must return rows of {n} zeros and ones, not {matrix!r:.80}")
        return matrix.astype(np.int8)


def _nearby(string: Population, rng: np.random.Generator) -> Population:
    """All strings one flip away, and some that are a few flips away."""
    n = len(string)
    few = rng.random((max(n, 1000), n), np.float32) < min(0.5, 2.5 / n)
    return string ^ np.concatenate([np.eye(n, dtype=np.int8), few.astype(np.int8)])


def as_text(string: Population) -> str:
    """A string as its digits."""
    return "".join(map(str, string))


def as_ranges(levels: list[int]) -> str:
    """Sorted levels as short text.

    >>> as_ranges([0, 1, 2, 5, 7, 8])
    '0 to 2, 5, 7 to 8'
    """
    runs = np.split(levels, np.flatnonzero(np.diff(levels) > 1) + 1)
    texts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs]
    return ", ".join(texts if len(texts) <= 12 else [*texts[:12], "…"])
