"""A single parent of few bits that seldom changes has many generations made at once, side by side.

Generations are independent while the parent stays. So those up to its next change are exact, and
the later ones are dropped. A batch is no longer than the wait so far, which bounds that waste.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from sim.engines.compiling import address_of, inlined, merged
from sim.engines.draws import Array
from sim.engines.flips import Flipper, call_draw_masks, flipper_for
from sim.engines.scores import SCORE, Scorer, call_score
from sim.engines.strings import copy_row, words_for

PATIENCE = 32  # children without a change of the parent, from which on batches pay
BATCH, MAX_LAM = 512, 2**16  # children in a batch of several generations, and in one of just one


class Batch(NamedTuple):
    """What it takes to make and to score children that lie side by side."""

    flipper: Flipper
    #: The addresses of the problem's kernels. Without tallies, any numbers will do for them.
    score: int
    tally: int
    children: Array
    #: Two rows: each child's score, and a number other than 0 if it could change the parent.
    numbers: Array


def batches(algorithm: Any, n: int, scorer: Scorer) -> Any:
    """A function that gives each run its `Batch`, or None where lists of flips are quicker."""
    if algorithm.lam > MAX_LAM or scorer.prefers_flips(algorithm.mutation, n, overhead=1):
        return None
    score, tally = address_of(scorer.score, SCORE), address_of(scorer.tally or scorer.score, SCORE)
    flipper, size = flipper_for(algorithm.mutation, n, masks=True), max(BATCH, algorithm.lam)
    words = size * words_for(n)
    return lambda: Batch(flipper, score, tally, np.empty(words, "u8"), np.empty((2, size), "i8"))


@inlined
def look_ahead(state: Any, batch: Any, best: int, left: int) -> tuple[int, int]:
    """The `Step` for the `rows.State` of a parent that has waited long. Else it takes none."""
    if batch is None:
        return 0, best
    lam, waited, row, lister = state.lam, state.waited[0] + 1, state.strings[0], state.lister
    if waited * lam < PATIENCE:
        return 0, best
    generations = waited if waited * lam < BATCH else batch.numbers.shape[1] // lam
    scores, changes = batch.numbers[0][: generations * lam], batch.numbers[1]
    may_change = _breed(lister, batch, row, best if state.elitist else 0, scores, changes)
    generations = generations if generations < left else left
    for generation in range(generations if may_change else 0):
        heir, score = 0, -1
        for i in range(generation * lam, (generation + 1) * lam):
            if scores[uint64(i)] > score:  # the earliest of the best is a uniform one of them
                heir, score = i, scores[uint64(i)]
        if changes[heir]:
            for word in range(len(row)):
                row[word] = batch.children[word * len(scores) + heir]
            if score > best and len(lister.best_row):
                copy_row(row, lister.best_row)
            call_score(batch.tally, (row, lister.constants, scores[:1]))
            parent, state.waited[0] = state.parents[0], 0
            parent.score, parent.seen, parent.tally = score, score, scores[0]
            return generation + 1, score
    state.waited[0] += generations
    return generations, best


@merged
def _breed(lister: Any, batch: Batch, row: Array, bar: int, scores: Array, changes: Array) -> bool:
    """Make and score the children. Returns whether any differs from the row and reaches the bar."""
    children, found = batch.children[: len(row) * len(scores)], 0
    call_draw_masks(batch.flipper.masks, (lister.rng, batch.flipper, children))
    for word in range(len(row)):
        masks, parent = children[word * len(scores) :], row[word]
        for i in range(len(scores)):
            changes[i] = int64(masks[i]) | (changes[i] if word else 0)
            masks[i] ^= parent
    call_score(batch.score, (children, lister.constants, scores))
    for i in range(len(scores)):
        changes[i] &= -int64(scores[i] >= bar)
        found |= changes[i]
    return found != 0
