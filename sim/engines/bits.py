"""Whole strings that lie side by side: how any algorithm breeds them, and the engine for the EA
and the UMDA."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import int64, types, uint32, uint64

from sim.engines.compiling import address_of, callee, caller, lowest_bit, on_stack, scaled
from sim.engines.draws import Array, hits_for, random_word, shuffle, split, step
from sim.engines.flips import Flipper, call_draw_masks, flipper_for
from sim.engines.loop import Engine, compiled_loop
from sim.engines.scores import SCORE, Disturbance, Scale, call_score, disturbance_for, with_gaussian
from sim.engines.selection import MEMBER, Selector, call_rank, call_select, selectors, tied_with
from sim.engines.strings import first_generation, prefix, unpack_rows
from theory.compiling import inner, kernel
from theory.model.algorithms import EA, UMDA
from theory.model.problems import Population, Problem


class Recipe(NamedTuple):
    """An algorithm on n bits as the kernels take it, with the arrays that one run writes."""

    #: The address of its kernel, for `call_breed`.
    breed: int
    flipper: Flipper
    selector: Selector
    crossover: float = 0.0
    #: The UMDA's μ.
    mu: int = 0


_RECIPE = numba.typeof(Recipe(0, Flipper(1), Selector()))
#: ``(rng, recipe, parents, scores, children)`` makes the children.
BREED = types.void(uint64[::1], _RECIPE, uint64[::1], int64[::1], uint64[::1])
call_breed = caller(BREED)


def recipes(algorithm: Any, n: int, scale: Scale) -> Any:
    """A function that gives each run its `Recipe`, for any algorithm but a `Sampler`."""
    selector, crossover = selectors(algorithm, scale), float(algorithm.crossover)
    if isinstance(algorithm, UMDA):
        address, flipper = address_of(_sample, BREED), Flipper(n)
        return lambda: Recipe(address, flipper, selector(), mu=algorithm.mu)
    address, flipper = address_of(_vary, BREED), flipper_for(algorithm.mutation, n, True)
    return lambda: Recipe(address, flipper, selector(), crossover)


@kernel
def breed_each(rng: Array, recipe: Recipe, parents: Array, scores: Array, children: Array) -> None:
    """One generation from each population. The arrays have a row for each."""
    for i in range(len(scores)):
        call_breed(recipe.breed, (rng, recipe, parents[i], scores[i], children[i]))


@callee
def _vary(rng: Array, recipe: Recipe, parents: Array, scores: Array, children: Array) -> None:
    """Selection, crossover and mutation. The children with two parents come first."""
    members, words = len(scores), len(parents) // len(scores)
    lam = len(children) // words
    crossed = split(rng, lam, recipe.crossover, 1 - recipe.crossover)
    drawn = recipe.selector.ranks.scratch.view(uint32)[: lam + crossed]
    call_select(recipe.selector.select, (rng, recipe.selector, scores, drawn))
    shuffle(rng, drawn, 2 * crossed)
    mates, chosen = drawn[:crossed], drawn[crossed:]
    call_draw_masks(recipe.flipper.masks, (rng, recipe.flipper, children))
    for word in range(words):
        old, new = parents[word * members :], children[word * lam :]
        for i in range(lam):
            new[i] ^= old[chosen[i]]
        for i in range(crossed):
            new[i] ^= (old[chosen[i]] ^ old[mates[i]]) & random_word(rng)


@callee
def _sample(rng: Array, recipe: Recipe, parents: Array, scores: Array, children: Array) -> None:
    """The UMDA. Children are the commoner value of each bit, plus exceptions that soon are few."""
    n, mu, ranks, lam = recipe.flipper.n, recipe.mu, recipe.selector.ranks, len(scores)
    call_rank(ranks.rank, (scores, ranks))
    first, end = tied_with(ranks, uint64(mu - 1))
    shuffle(rng, ranks.order[first:end], mu - int64(first))
    margin = 1 / n if n > 1 else 1 / 2
    unlike_best = on_stack(64, uint32)
    for word in range(len(parents) // lam):
        old, new = parents[word * lam :], children[word * lam :]
        common = old[ranks.order[0] & MEMBER]
        unlike_best[:] = 0
        for i in range(mu):
            unlike = old[ranks.order[i] & MEMBER] ^ common
            while unlike:
                unlike_best[lowest_bit(unlike)] += 1
                unlike &= unlike - uint64(1)
        new[:lam] = 0
        for position in range(lowest_bit(~prefix(n, word))):
            mask, rare = uint64(1) << uint64(position), int64(unlike_best[position])
            if 2 * rare > mu:
                common, rare = common ^ mask, mu - rare
            hits = hits_for(rng, rare / mu if rare / mu > margin else margin, lam)
            state = rng[0], rng[1], rng[2], rng[3]
            for _ in range(hits):
                state, draw = step(state)
                new[scaled(draw, lam)] |= mask
            rng[0], rng[1], rng[2], rng[3] = state
        for i in range(lam):
            new[i] ^= common


class State(NamedTuple):
    """A run on whole strings."""

    rng: Array
    recipe: Recipe
    noise: Disturbance | None
    #: The address of the problem's kernel, and its constants.
    score: int
    constants: Array
    #: Two populations, of which ``turn[0]`` is the present one.
    strings: tuple[Array, Array]
    turn: Array
    scores: Array
    best_row: Array


class Bits(Engine):
    """The EA or the UMDA. A generation's time grows with n·λ, but mostly in vector registers."""

    def __init__(self, algorithm: EA | UMDA, problem: Problem) -> None:
        super().__init__(algorithm, problem, _next_generation)
        self.recipe = recipes(algorithm, self.n, self.scorer.scale)
        self.noise = disturbance_for(problem, self.scorer.scale, masks=True)
        self.kernel = address_of(self.scorer.score, SCORE), self.scorer.constants

    def begin(self, rng: Array, start: Population | None) -> tuple[State, int, int]:
        parents = first_generation(rng, self.n, self.lam, start)
        scores, strings = self.scorer.scores(parents, self.lam), (parents, np.empty_like(parents))
        leader, turn = scores.argmax(), np.zeros(1, np.int64)
        best_row = parents[leader :: self.lam].copy()
        state = State(rng, self.recipe(), self.noise, *self.kernel, strings, turn, scores, best_row)
        return state, scores.item(0), scores.item(leader)

    def finish(self, state: State, solved: bool) -> tuple[Array, Any]:
        return unpack_rows(state.best_row, self.n), ()


@inner
def _observe(
    rng: Array, noise: Any, score: int, constants: Array, strings: Any, scores: Array
) -> None:
    """Give the first ``strings`` the scores that selection sees. The others are scratch."""
    if noise is None:
        return
    if noise.sigma:
        for i in range(len(scores)):
            scores[i] = with_gaussian(rng, noise, scores[i])
        return
    parents, misread = strings
    call_draw_masks(noise.flipper.masks, (rng, noise.flipper, misread))
    for i in range(len(misread)):
        misread[i] ^= parents[i]
    call_score(score, (misread, constants, scores))


@compiled_loop
def _next_generation(state: State, best: int, left: int) -> tuple[int, int]:
    scores, turn = state.scores, state.turn[0]
    parents, children, state.turn[0] = state.strings[turn], state.strings[1 - turn], 1 - turn
    _observe(state.rng, state.noise, state.score, state.constants, (parents, children), scores)
    call_breed(state.recipe.breed, (state.rng, state.recipe, parents, scores, children))
    call_score(state.score, (children, state.constants, scores))
    top, leader = best, 0
    for i in range(len(scores)):
        top = scores[i] if scores[i] > top else top
    if top > best:
        while scores[leader] < top:
            leader += 1
        for word in range(len(state.best_row)):
            state.best_row[word] = children[word * len(scores) + leader]
    return 1, top
