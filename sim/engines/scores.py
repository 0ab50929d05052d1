"""Fitness on packed strings, as integer scores that order strings as fitness does.

A problem has two kernels. ``score`` takes whole strings that lie side by side. ``rescore`` takes a
row and a list of flips, and gives the score that the row would have with them, at the cost of the
flips. It is told the row's score, and its *tally*: whatever else it needs to know of the row.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64, types, uint64

from sim.engines import nk
from sim.engines.compiling import caller, inlined, inner, kernel, lowest_bit, ones_in
from sim.engines.draws import Array, normal
from sim.engines.flips import Flipper, flipper_for
from sim.engines.strings import bit, flip_all, prefix
from theory import Mutation, Problem

SCORE = types.void(uint64[::1], int64[::1], int64[::1])  # strings, constants, scores
#: row, constants, flips, score, tally -> score, tally
RESCORE = types.UniTuple(int64, 2)(uint64[::1], int64[::1], int64[::1], int64, int64)
call_score, call_rescore = caller(SCORE), caller(RESCORE)
NEVER = 2**63 - 1  # the target where the optimum is unknown


class Scale(NamedTuple):
    """The fitness of a score is its entry in ``values``, or with none, the score times ``unit``."""

    values: Array = np.zeros(0)
    unit: float = 1.0

    def fitness(self, scores: Array) -> Array:
        return self.values.take(scores) if len(self.values) else scores * self.unit

    def reaching(self, fitness: Any) -> int:
        """The least score with that fitness or more."""
        if len(self.values):
            return int(self.values[:-1].searchsorted(fitness))
        return NEVER if fitness is None else math.ceil(np.clip(fitness, -1, 2**30) / self.unit)

    def in_floats(self) -> "Scale":
        """As the kernels take it."""
        return Scale(self.values.astype(float), self.unit)


@inlined
def fitness_of(scale: Scale, score: int) -> float:
    return scale.values[uint64(score)] if len(scale.values) else score * scale.unit


class Scorer(NamedTuple):
    """A problem's kernels with their constants, and the way back to fitness."""

    score: Any
    rescore: Any
    constants: Array
    scale: Scale = Scale()
    #: A kernel like ``score`` that gives the tallies, if ``rescore`` needs any.
    tally: Any = None
    #: A flip costs ``rescore`` about as much as so many bits cost a child among whole strings.
    bits_a_flip: int = 400

    def prefers_flips(self, mutation: Mutation, n: int, overhead: int) -> bool:
        """Whether the strings are so long that lists of flips beat whole strings.

        A child that is kept as a list costs as much as ``overhead`` flips beside its own.
        """
        return n > self.bits_a_flip * (overhead + flipper_for(mutation, n).mean)

    def scores(self, strings: Array, members: int, kernel: Any = None) -> Array:
        """The scores of strings that lie side by side, or what another such ``kernel`` gives."""
        scores = np.empty(members, np.int64)
        (kernel or self.score)(strings, self.constants, scores)
        return scores


def has_scorer(problem: Any) -> bool:
    """Whether the problem's true fitness is compiled here."""
    return problem.plain.kernel in SCORERS or problem.plain.by_ones is not None


def scorer_for(problem: Any) -> Scorer:
    """The kernels of the true fitness, which a target does not cut off."""
    return SCORERS.get(problem.plain.kernel, _by_ones_scorer)(problem.plain)


def _by_ones_scorer(problem: Any) -> Scorer:
    """A score is the rank of a value, from 0, and the constants are the scores by |x|."""
    values, levels = np.unique(problem.by_ones, return_inverse=True)
    return Scorer(by_ones, by_ones_flipped, levels.astype(np.int64), Scale(values), count_ones)


SCORERS = {
    "leading-ones": lambda _: Scorer(leading_ones, leading_ones_flipped, np.zeros(0, np.int64)),
    "funnel": lambda f: Scorer(
        funnel, funnel_flipped, np.array([f.n, f.u, f.v, f.w], np.int64), tally=funnel_tally
    ),
    "nk": lambda f: Scorer(
        nk.nk, nk.nk_flipped, nk.nk_constants(f), Scale(unit=nk.UNIT), bits_a_flip=96
    ),
}


@kernel
def count_ones(strings: Array, levels: Array, ones: Array) -> None:
    members = len(ones)
    for word in range(len(strings) // members):
        words = strings[word * members : (word + 1) * members]
        for i in range(members):
            ones[i] = (ones[i] if word else 0) + ones_in(words[i])


@kernel
def by_ones(strings: Array, levels: Array, scores: Array) -> None:
    count_ones(strings, levels, scores)
    for i in range(len(scores)):
        scores[i] = levels[uint64(scores[i])]


@kernel
def by_ones_flipped(row: Array, levels: Array, flips: Array, score: int, ones: int) -> Any:
    for i in range(len(flips)):
        ones += 1 - 2 * bit(row, flips[i])
    return levels[uint64(ones)], ones


@kernel
def leading_ones(strings: Array, constants: Array, scores: Array) -> None:
    members = len(scores)
    for word in range(len(strings) // members):
        words = strings[word * members : (word + 1) * members]
        for i in range(members):
            ones = scores[i] if word else 0
            scores[i] = ones + (lowest_bit(~words[i]) & -int64(ones == 64 * word))


@kernel
def leading_ones_flipped(row: Array, constants: Array, flips: Array, score: int, tally: int) -> Any:
    first = NEVER
    for i in range(len(flips)):
        first = flips[i] if flips[i] < first else first
    if first != score:
        return first if first < score else score, tally
    flip_all(row, flips)
    word = first >> 6
    while row[word] == ~uint64(0) and word + 1 < len(row):
        word += 1
    score = 64 * word + lowest_bit(~row[word])
    flip_all(row, flips)
    return score, tally


@kernel
def funnel_tally(strings: Array, shape: Array, tallies: Array) -> None:
    """The leading ones, and in the upper half of the word the distance to 1^u 0^(n−u)."""
    members = len(tallies)
    for word in range(len(strings) // members):
        words, mouth = strings[word * members : (word + 1) * members], prefix(shape[1], word)
        for i in range(members):
            tally = tallies[i] if word else 0
            tally += lowest_bit(~words[i]) & -int64(tally & 0xFFFFFFFF == 64 * word)
            tallies[i] = tally + (ones_in(words[i] ^ mouth) << 32)


@inlined
def _funnel_score(n: int, u: int, v: int, w: int, tally: int) -> int:
    leading, distance = tally & 0xFFFFFFFF, tally >> 32
    on_ridge = (leading > u) & (distance == leading - u)
    score = n + leading + (w - v) if on_ridge else n - distance
    score = n + leading - (v - u) if leading > v else score
    return n + leading + (v - u) if leading > w else score


@kernel
def funnel(strings: Array, shape: Array, scores: Array) -> None:
    n, u, v, w = shape[0], shape[1], shape[2], shape[3]
    funnel_tally(strings, shape, scores)
    for i in range(len(scores)):
        scores[i] = _funnel_score(n, u, v, w, scores[i])


@kernel
def funnel_flipped(row: Array, shape: Array, flips: Array, score: int, tally: int) -> Any:
    leading, distance = leading_ones_flipped(row, shape, flips, tally & 0xFFFFFFFF, tally >> 32)
    for i in range(len(flips)):
        distance += 1 - 2 * (bit(row, flips[i]) ^ (flips[i] < shape[1]))
    tally = leading + (distance << 32)
    return _funnel_score(shape[0], shape[1], shape[2], shape[3], tally), tally


#: So many σ are added to all Gaussian values. Floats are slower to rank if they lie around 0.
LIFT = 32


class Disturbance(NamedTuple):
    """Noise as the kernels take it: Gaussian if ``sigma`` is above 0, and else bits to flip.

    Where there is no noise, a step gets None in its place, and numba leaves out what concerns it.
    """

    flipper: Flipper
    sigma: float
    scale: Scale


def disturbance_for(problem: Problem, scale: Scale, masks: bool) -> Disturbance | None:
    """The problem's noise, if it can change a value. ``masks`` is as for `flipper_for`."""
    if problem.noise is None:
        return None
    if flips := problem.noise.flips(problem.n):
        return Disturbance(flipper_for(flips, problem.n, masks), 0.0, Scale())
    sigma = float(problem.noise.sigma)
    return Disturbance(Flipper(problem.n), sigma, scale.in_floats()) if sigma else None


def float_score(bits: Any) -> Any:
    """From the bits of floats, as signed integers, integers in the order of the floats."""
    return bits ^ ((bits >> 63) & NEVER)


_float_score = inner(float_score)


@inlined
def with_gaussian(rng: Array, noise: Disturbance, score: int) -> int:
    """A score that stands for the fitness plus a draw from N(0, σ²)."""
    value = fitness_of(noise.scale, score) + noise.sigma * (LIFT + normal(rng))
    return _float_score(np.float64(value).view(np.int64))
