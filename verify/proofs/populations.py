"""Hostile populations: each just meets the premise of (G1) or (G2), and gives nothing more."""

from enum import Enum, auto
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from theory.model.problems import Population
from theory.model.problems.problem import ranks
from verify.levels.strings import Partition, as_text

VARIETY = 16  # different strings of one level in a varied population
LONGEST_TEXT = 40  # of a string that is always written in full
REMOTE = 2  # strings of each level that are moved away from the best one


class Group(NamedTuple):
    """So many members, who take these strings in turn."""

    members: int
    strings: Population


class Layout(Enum):
    """How the members that a premise counts are chosen, and all the others."""

    #: Copies of the string with the worst neighbours, and the rest on the lowest level.
    STRANDED = auto()
    #: Copies of the string farthest from the best, and the rest on the current level.
    CROWDED = auto()
    #: The least fit strings that count, and as the rest the fittest that do not.
    OUTRANKED = auto()
    #: Varied strings, and the rest just below.
    VARIED = auto()


class Stock:
    """Strings that are not optima, to make populations of. The arrays have one entry for each."""

    def __init__(self, pool: Population, partition: Partition, rng: np.random.Generator) -> None:
        """The pool's strings, with varied ones and remote ones on each of their levels."""
        level = partition.level_of(pool)
        best = pool[np.lexsort((ranks(partition.problem.fitness(pool)), level))[-1]]

        def from_each_level(count: int) -> Population:
            return np.concatenate([rng.choice(pool[level == x], count) for x in np.unique(level)])

        many, few = from_each_level(VARIETY), from_each_level(REMOTE)
        varied = _moved(many, rng.integers(2, size=many.shape, dtype=np.int8), partition, rng)
        remote = _moved(few, np.broadcast_to(1 - best, few.shape), partition, rng)
        strings = rng.permutation(np.unique(np.concatenate([pool, varied, remote]), axis=0))
        strings = strings[~partition.is_optimal(strings)]
        if not len(strings):
            raise ValueError(f"problem must have strings other than optima: {partition.problem}")
        self.strings, self.level = strings, partition.level_of(strings)
        self.fitness_rank = ranks(partition.problem.fitness(strings))
        self.distance = (strings != best).sum(axis=1)  # from the best string that was found
        flips = np.eye(len(best), dtype=np.int8)
        neighbours = np.array([partition.level_of(strings ^ flip) for flip in flips])
        self.ways_up = (neighbours > self.level).sum(axis=0)  # single flips that raise the level
        self.ways_down = (neighbours < self.level).sum(axis=0)

    def groups(self, layout: Layout, level: int, ahead: int, front: int, lam: int) -> list[Group]:
        """λ members, of whom ``front`` are on ``level`` or above, and ``ahead`` of those higher."""
        level_below = self.level[self.level < level].max(initial=-1)
        if layout is Layout.CROWDED or level_below < 0:
            front = lam
        groups = []
        if ahead:
            groups.append(Group(ahead, self._counted(layout, level + 1, self.ways_down)))
        if front > ahead:
            groups.append(Group(front - ahead, self._counted(layout, level, -self.ways_up)))
        if lam > front:
            groups.append(Group(lam - front, self._rest(layout, level_below)))
        # A sampler may favour the first rows or the last, so the best members take both places.
        return groups[::-1] if layout is Layout.VARIED else groups

    def lowest(self) -> Population:
        """The most remote string of the lowest level, as a matrix with one row."""
        return self._one(self.level == self.level.min(), self.distance)

    def _counted(self, layout: Layout, level: int, hardship: NDArray[np.intp]) -> Population:
        if layout is Layout.VARIED:
            return self.strings[self.level == level][:VARIETY]
        if layout is Layout.OUTRANKED:
            return self._one(self.level >= level, -self.fitness_rank)
        score = self.distance if layout is Layout.CROWDED else hardship
        return self._one(self.level == level, score)

    def _rest(self, layout: Layout, level_below: int) -> Population:
        if layout is Layout.OUTRANKED:
            return self._one(self.level <= level_below, self.fitness_rank)
        if layout is Layout.VARIED:
            return self.strings[self.level == level_below][:VARIETY]
        return self.lowest()

    def _one(self, allowed: NDArray[np.bool_], score: NDArray[np.intp]) -> Population:
        """The allowed string with the highest score, and of those the most remote."""
        rows = np.flatnonzero(allowed)
        return self.strings[rows[np.lexsort((self.distance[rows], score[rows]))[-1:]]]


def _moved(strings: Population, goals: Population, partition: Partition, rng: Any) -> Population:
    """Each string with as many bits of its goal as it takes, one at a time, on its own level."""
    strings, level = strings.copy(), partition.level_of(strings)
    for bit in rng.permutation(strings.shape[1]):
        before = strings[:, bit].copy()
        strings[:, bit] = goals[:, bit]
        has_left = partition.level_of(strings) != level
        strings[has_left, bit] = before[has_left]
    return strings


def population_of(groups: list[Group]) -> Population:
    """The members as the rows of a matrix."""
    return np.concatenate([x.strings[np.arange(x.members) % len(x.strings)] for x in groups])


def described(groups: list[Group], partition: Partition) -> str:
    """The members in words."""

    def text(group: Group) -> str:
        first, level = _in_short(group.strings[0]), partition.level_of(group.strings)[0]
        kind = first if min(group.members, len(group.strings)) == 1 else f"strings such as {first}"
        return f"{group.members} × {kind} (level {level})"

    return ", ".join(map(text, groups))


def _in_short(string: Population) -> str:
    """A long string by its runs, such as 1^98 0^2, where that is shorter."""
    runs = " ".join(f"{bit}^{len(list(run))}" for bit, run in groupby(string))
    return runs if len(string) > max(LONGEST_TEXT, len(runs)) else as_text(string)
