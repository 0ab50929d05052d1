"""The strings that an exact chain tells apart: by |x| where that is enough, and else all."""

import math
from functools import cached_property
from itertools import permutations, product
from typing import Any

import numpy as np
import scipy  # loads its parts, which are slow, at their first use
from numpy.typing import NDArray

from sim.mutation import (
    LOG_TINY,
    Floats,
    log_flip_law,
    log_transitions,
    log_uniform_law,
    most_flips,
    transitions,
)
from theory.model.mutations import Bitwise, Mutation
from theory.model.problems import Population, Problem
from theory.model.problems.problem import all_strings

MAX_STATES = 20_000
MAX_MUTATION_WORK = 10**10  # n·(the most flips that count)², unless mutation is bitwise
MAX_NODES = 10**7  # at which Gaussian noise is integrated, times the kinds
NODE_REACH = 12  # standard deviations beyond the least and the greatest fitness

Marks = NDArray[np.bool_]


class Kinds:
    """The kinds of string of a problem: their fitness, and what mutation and noise do to them.

    ``shown`` has a row for each kind and a column for each value that selection may see. These
    are the levels of fitness or, under Gaussian noise, ``nodes`` for each standard deviation.
    """

    def __init__(self, problem: Problem, mutation: Mutation, nodes: float) -> None:
        self.n, self.mutation, noise = problem.n, mutation, problem.noise
        self.by_ones = problem.noiseless.by_ones is not None
        if problem.optimum is None:
            raise ValueError(f"the exact chain needs an optimum, and that of {problem} is unknown")
        if noise is not None and not noise.has_law:
            raise ValueError(f"the exact chain needs a built-in noise, unlike {problem}'s")
        if (self.n if self.by_ones else 2 ** min(self.n, 64)) > MAX_STATES:
            raise ValueError(
                f"the exact chain may have {MAX_STATES} states, and n = {self.n} gives more"
            )
        work = self.n * most_flips(mutation, self.n, LOG_TINY) ** 2
        if work > MAX_MUTATION_WORK and not isinstance(mutation, Bitwise):
            raise ValueError(
                f"the exact chain needs n·flips² ≤ {MAX_MUTATION_WORK:.0e}, "
                f"unlike {mutation} at n = {self.n}"
            )
        if self.by_ones:
            self.values = np.asarray(problem.plain.by_ones)
            self.uniform = np.exp(log_uniform_law(self.n))
        else:
            self.values = problem.plain.fitness(all_strings(self.n))
            self.uniform = np.full(2**self.n, 0.5**self.n)
        self.distinct, self.levels = np.unique(self.values, return_inverse=True)
        self.optimal = np.asarray(self.values >= problem.optimum, bool)
        if not self.optimal.any():
            raise ValueError(f"optimum must be at most {self.values.max()}, not {problem.optimum}")
        self.sigma, flips = (float(noise.sigma), noise.flips(self.n)) if noise else (0.0, None)
        self.is_noisy = bool(self.sigma or flips)
        self.shown = scipy.sparse.eye_array(len(self.distinct), format="csr")[self.levels]
        if flips:
            self.shown = self._mutated(flips) @ self.shown
        elif self.sigma:
            self._integrate(nodes)

    def _integrate(self, nodes: float) -> None:
        """The trapezoid rule, whose error on Gaussians falls like e^−nodes²."""
        means = (self.values - self.values.min()).astype(float) / self.sigma
        if len(self) * (means.max() + 2 * NODE_REACH) * nodes > MAX_NODES:
            raise ValueError("the exact chain needs a smaller n or lam, or a larger sigma")
        gaps = np.arange(-NODE_REACH, means.max() + NODE_REACH, 1 / nodes) - means[:, None]
        self.shown = np.exp(-(gaps**2) / 2) / (nodes * math.sqrt(2 * math.pi))
        self._sides = scipy.special.ndtr(gaps), scipy.special.ndtr(-gaps)

    def __len__(self) -> int:
        return len(self.levels)

    def of(self, population: Population) -> NDArray[Any]:
        """The kind of each string."""
        return population.sum(axis=1) if self.by_ones else population @ (1 << np.arange(self.n))

    def seen(self, law: Floats) -> tuple[Floats, ...]:
        """For each value that selection may see: the chance of it, of no more, and of more.

        The string's kind has this ``law``.
        """
        at = law @ self.shown
        if self.sigma:
            return at, *(law @ side for side in self._sides)
        return at, at.cumsum(), np.r_[at[:0:-1].cumsum()[::-1], 0]

    def views(self, members: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
        """Each way in which noise may show these kinds: its chance, and the values that are seen.

        Under Gaussian noise the values are ranks, whose chance is an iterated integral.
        """
        if not self.sigma:
            levels = np.array(list(product(*(self.shown[x].nonzero()[0] for x in members))))
            return self.shown[members, levels].prod(axis=1), self.distinct[levels]
        orders = np.array(list(permutations(range(len(members)))))  # each from the worst up
        in_order = self._sides[0][members[orders[:, 0]]]
        for kinds in members[orders].T[1:]:
            in_order = scipy.integrate.cumulative_simpson(self.shown[kinds] * in_order, initial=0)
        return in_order[:, -1].clip(0), orders.argsort(axis=1)

    @cached_property
    def children(self) -> Floats:
        """The chance of each kind of child, with a row for each kind of parent."""
        return self._mutated(self.mutation)

    def _mutated(self, mutation: Mutation) -> Floats:
        if self.by_ones:
            return transitions(mutation, self.n)
        sets = [math.comb(self.n, flips) for flips in range(self.n + 1)]
        return (np.exp(log_flip_law(mutation, self.n, self.n)) / sets)[self._distances()]

    def possible_children(self) -> Marks:
        """Where `children` is positive in truth, though perhaps too small for a float."""
        possible = log_flip_law(self.mutation, self.n, self.n) > -np.inf
        if possible.all():
            return np.ones((len(self), len(self)), bool)
        if self.by_ones:
            return log_transitions(self.mutation, self.n) > -np.inf
        return possible[self._distances()]

    def may_replace(self) -> Marks:
        """At [i, j], whether a string of kind j may be seen as no worse than one of kind i."""
        if not self.is_noisy:
            return self.levels[:, None] <= self.levels
        is_shown = (self.shown > 0) | bool(self.sigma)
        return is_shown.argmax(axis=1)[:, None] <= (is_shown * is_shown.cumsum(1)).argmax(axis=1)

    def _distances(self) -> NDArray[np.uint8]:
        strings = np.arange(2**self.n, dtype=np.uint16)
        return np.bitwise_count(strings[:, None] ^ strings)


def closure(marked: Marks, moves: Marks) -> Marks:
    """The kinds to which any number of moves leads from the marked ones."""
    reached, new = marked.copy(), marked
    while new.any():
        new = moves[new].any(axis=0) & ~reached
        reached |= new
    return reached
