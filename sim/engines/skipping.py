"""One parent on a function of |x|, where the parent is just its number of ones.

While it changes often, each child's |x| is drawn. Once waiting has cost as much as working out the
law of a child, the run skips straight to the parent's next change. Generations are independent
while the parent stays, so both ways are exact, and so is any switch between them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from sim.engines.compiling import merged, scaled
from sim.engines.draws import Array, pick, random_word, uniform
from sim.engines.flips import flip_count, flipper_for
from sim.engines.loop import Engine, compiled_loop
from sim.engines.selection import MEMBER, Ranks, call_rank, new_ranks, tied_with
from sim.engines.strings import first_generation, ones_first
from sim.mutation import child_law, kept_law
from theory.model.algorithms import MuPlusLambda
from theory.model.problems import Population, Problem

FOREVER = 2**62  # generations, which is beyond every budget
#: Work is counted in terms of a child's law. These are a rough guide, and affect only the speed.
CHILD_WORK, FLIP_WORK, ROW_WORK, SKIP_WORK = 10, 4, 20, 400
MOST_SKIP_WORK = 2**31  # a second or so, during which Ctrl-C would go unnoticed
#: The cells of a run: the parent's |x|, the work spent on waiting there, and the best string's |x|.
ONES, WAITED, RECORD = range(3)


class State(NamedTuple):
    """A run of a single parent."""

    rng: Array
    lam: int
    elitist: bool
    #: The scores by |x|.
    levels: Array
    #: The chances of 0, 1, … flips, and the `Flipper.tails`.
    law: Array
    tails: Array
    generation_work: float
    cells: Array
    scratch: Array
    ranks: Ranks


class Skipping(Engine):
    """The (1+λ) or the (1,λ) EA without noise. Its best string is 1^|x| 0^(n−|x|)."""

    def __init__(self, algorithm: Any, problem: Problem) -> None:
        super().__init__(algorithm, problem, _next_change)
        law, flipper = kept_law(algorithm.mutation, self.n), flipper_for(algorithm.mutation, self.n)
        self.work = self.lam * (CHILD_WORK + FLIP_WORK * flipper.mean)
        elitist, self.reach = isinstance(algorithm, MuPlusLambda), min(2 * len(law), self.n + 2)
        self.fixed = self.lam, elitist, self.scorer.constants, law, flipper.tails

    def begin(self, rng: Array, start: Population | None) -> tuple[State, int, int]:
        ones = int.from_bytes(first_generation(rng, self.n, 1, start)).bit_count()
        cells, score = np.array([ones, 0, ones], np.int64), self.scorer.constants.item(ones)
        scratch = np.empty((3, self.reach)), new_ranks(self.reach)
        return State(rng, *self.fixed, self.work, cells, *scratch), score, score

    def finish(self, state: State, solved: bool) -> tuple[Array, Any]:
        return ones_first(self.n, state.cells[RECORD]), ()


@compiled_loop
def _next_change(state: State, best: int, left: int) -> tuple[int, int]:
    cells, ones, flips = state.cells, state.cells[ONES], len(state.law)
    zeros = len(state.levels) - 1 - ones
    rarer = ones if ones < zeros else zeros
    skip_work = SKIP_WORK + flips * (ROW_WORK + (rarer if rarer < flips >> 1 else flips >> 1))
    if cells[WAITED] + state.generation_work < skip_work or skip_work > MOST_SKIP_WORK:
        taken, heir = 1, _one_generation(state, ones)
        cells[WAITED] = cells[WAITED] + int64(state.generation_work) if heir == ones else 0
    else:
        taken, heir, chance = _skip(state, ones)
        if taken > left:
            return left, best
        # A skip that was worth its work is followed by another at once.
        cells[WAITED] = MOST_SKIP_WORK if state.generation_work > chance * skip_work else 0
    cells[ONES], score = heir, state.levels[uint64(heir)]
    cells[RECORD] = heir if score > best else cells[RECORD]
    return taken, score


@merged
def _one_generation(state: State, ones: int) -> int:
    """The next parent's |x|. The earliest of equally good children is a uniform one of them."""
    rng, levels, n, heir = state.rng, state.levels, len(state.levels) - 1, ones
    bar = levels[uint64(ones)] if state.elitist else 0
    for _ in range(state.lam):
        count, lost = flip_count(random_word(rng), state.tails), 0
        for flipped in range(count):
            lost += int64(scaled(random_word(rng), n - flipped)) < ones - lost
        child = ones + count - 2 * lost
        if levels[uint64(child)] >= bar:
            heir, bar = child, levels[uint64(child)] + 1
    return heir


@merged
def _skip(state: State, ones: int) -> Any:
    """The generations until |x| changes, what it then is, and its chance to change in one."""
    rng, ranks, lam = state.rng, state.ranks, state.lam
    flips, n = len(state.law) - 1, len(state.levels) - 1
    low, high = ones - flips if ones > flips else 0, ones + flips if ones + flips < n else n
    chances, ranked = state.scratch[0][: high - low + 1], state.scratch[1]
    child_law(state.law, n, ones, low, chances, state.scratch[1:])
    stay, chances[ones - low] = chances[ones - low], 0

    # The chances of a child's |x|, best first, without the parent's own.
    call_rank(ranks.rank, (state.levels[low : high + 1], ranks))
    own = 0
    for place in range(len(chances)):
        index = int64(ranks.order[place] & MEMBER)
        ranked[place], own = chances[index], place if index == ones - low else own
    first, end = tied_with(ranks, uint64(own))
    better, worse = ranked[:first], ranked[end : len(chances)]
    above, equal, below = sum(better), sum(ranked[first:end]), sum(worse)

    # The best of λ children is above the parent, beside it on its level, or below.
    level = equal + stay
    log_none_above = lam * math.log1p(-above) if above < 1 else -math.inf
    log_then_below = lam * math.log1p(-level / (level + below)) if level > 0 else 0.0
    up, none_above = -math.expm1(log_none_above), math.exp(log_none_above)
    beside = none_above * -math.expm1(log_then_below) * equal / level if level > 0 else 0.0
    down = 0.0 if state.elitist or below == 0 else none_above * math.exp(log_then_below)
    chance = up + beside + down
    if chance == 0:
        return FOREVER, ones, 0.0
    waiting = math.log(uniform(rng)) / math.log1p(-chance) if chance < 1 else 0.0
    place, way = own, uniform(rng) * chance
    if way < up:  # the mass of the children that are better than the best of λ, by inversion
        place = pick(better, -math.expm1(math.log1p(-uniform(rng) * up) / lam))
    elif way >= up + beside and down > 0:
        place = int64(end) + pick(worse, -below * math.expm1(math.log(uniform(rng)) / lam))
    first, end = tied_with(ranks, uint64(place))
    place = int64(first) + pick(ranked[first:end], uniform(rng) * sum(ranked[first:end]))
    heir = low + int64(ranks.order[place] & MEMBER)
    return 1 + int64(waiting) if waiting < FOREVER else FOREVER, heir, chance
