"""Strings as rows, where a child costs about as much as its flips, however long the strings are.

A child is its parent's row and one random word, its seed, which fixes the bits in which it differs.
It is scored from those, and written out only if it becomes a parent. Children are independent and
alike, so taking the earliest of equally good ones breaks their tie uniformly.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from sim.engines.compiling import address_of, inlined, inner, lowest_bit, merged, scaled
from sim.engines.draws import Array, random_word, seeded_word, uniform
from sim.engines.flips import Flipper, flip_count, flipper_for, list_flips, skip_idle
from sim.engines.lookahead import Batch, batches, look_ahead
from sim.engines.loop import Engine, compiled_loop
from sim.engines.scores import RESCORE, Disturbance, call_rescore, disturbance_for, with_gaussian
from sim.engines.selection import MEMBER, Selector, call_rank, call_select, new_ranks, selectors
from sim.engines.strings import as_rows, copy_row, first_generation, flip_all, unpack_rows
from theory.model.algorithms import EA, MuPlusLambda
from theory.model.problems import Population, Problem

#: A member differs from ``row`` in ``flips`` bits. ``mate`` is the row of its other parent, or
#: ``row`` again if it has only one. ``seen`` is the score that selection sees, or `UNSEEN`.
_ORIGIN = [("row", "u4"), ("mate", "u4"), ("seed", "u8"), ("flips", "i8")]
RECORD = np.dtype([*_ORIGIN, ("score", "i8"), ("tally", "i8"), ("seen", "i8")], align=True)
UNSEEN = 1 - 2**63  # below all that can be seen
SELDOM = 1e-3  # the chance to flip anything, below which the tails of `skip_idle` would be long


class Lister(NamedTuple):
    """What it takes to list a child's flips, and to evaluate it."""

    rng: Array
    flipper: Flipper
    noise: Disturbance | None
    #: The address of the problem's kernel, and its constants.
    rescore: int
    constants: Array
    #: What `list_flips` needs, and the positions that noise flips.
    marks: Array
    misread: Array
    #: A string with the best score. It is empty where the first parent always is one.
    best_row: Array


class State(NamedTuple):
    """A run on rows."""

    lister: Lister
    lam: int
    elitist: bool
    reevaluates: bool
    crossover: float
    #: For `_one_plus_one`, the tails of the number of children in a row that flip nothing.
    idling: Array
    strings: Array
    #: The parents of a (μ+λ) EA are sorted, best first.
    parents: Array
    #: Two lists of flips, and the lister's `misread` as a third.
    positions: Array
    #: The generations since a single parent changed, in one cell. If it has few bits and meets no
    #: noise, it has a batch to `look_ahead` with.
    waited: Array
    batch: Batch | None
    #: What only many parents need: their children, scores to rank, and the spare rows of a (μ+λ) EA
    #: or the members that the EA has selected.
    children: Any = None
    selector: Any = None
    keys: Any = None
    indices: Any = None


class Rows(Engine):
    """The (μ+λ) and the (1,λ) EA, and on long strings the EA without crossover."""

    def __init__(self, algorithm: Any, problem: Problem) -> None:
        self.mu, self.elitist = algorithm.first_cost, isinstance(algorithm, MuPlusLambda)
        super().__init__(algorithm, problem, _one_parent if self.mu == 1 else _many_parents)
        self.held, scale = max(self.mu, self.lam), self.scorer.scale
        self.selector = lambda: Selector(new_ranks(self.held))
        if isinstance(algorithm, EA):
            self.loop, self.selector = _non_elitist, selectors(algorithm, scale)
        flipper, idling = flipper_for(algorithm.mutation, self.n), np.zeros(0, np.int64)
        noise = disturbance_for(problem, scale, masks=False)
        self.keeps_best = self.elitist and not noise
        is_plain = self.loop is _one_parent and not noise
        self.batch = batches(algorithm, self.n, self.scorer) if is_plain else None
        if self.keeps_best and self.held == 1 and flipper.tails[0] > SELDOM * 2**62:
            self.loop, (flipper, idling) = _one_plus_one, skip_idle(flipper)
        self.fixed = flipper, noise, address_of(self.scorer.rescore, RESCORE), self.scorer.constants
        self.rule = self.lam, self.elitist, self.cost > self.lam, float(algorithm.crossover), idling

    def begin(self, rng: Array, start: Population | None) -> tuple[State, int, int]:
        n, mu, scorer = self.n, self.mu, self.scorer
        first, parents = first_generation(rng, n, mu, start), np.zeros(mu, RECORD)
        scores, strings = scorer.scores(first, mu), as_rows(first, n)
        order = (-scores).argsort()
        parents["row"], parents["score"] = order, scores[order]
        if scorer.tally:
            parents["tally"] = scorer.scores(first, mu, scorer.tally)[order]
        best_row = strings[order[0], : 0 if self.keeps_best else n].copy()
        marks, lists = np.zeros(strings.shape[1], np.uint64), np.empty((3, n), np.int64)
        lister, many = Lister(rng, *self.fixed, marks, lists[2], best_row), []
        parents["seen"] = UNSEEN if lister.noise else parents["score"]
        if mu > 1 or self.loop is _non_elitist:
            strings = np.concatenate([strings, strings[: self.lam]]) if self.elitist else strings
            keys, spare = np.empty(self.held, np.int64), np.arange(mu, 2 * mu, dtype=np.uint32)
            many = [np.empty(self.held, RECORD), self.selector(), keys, spare]
        waiting = np.zeros(1, np.int64), self.batch and self.batch()
        state = State(lister, *self.rule, strings, parents, lists, *waiting, *many)
        return state, scores.item(0), scores.item(order[0])

    def finish(self, state: State, solved: bool) -> tuple[Array, Any]:
        row = state.strings[state.parents["row"][0]] if self.keeps_best else state.lister.best_row
        return unpack_rows(row, self.n), ()


@inlined
def _evaluate(lister: Lister, row: Array, flips: Array, known: Any, best: int) -> Any:
    """The score, the tally and what is seen of a row with flips, from the row's score and tally."""
    score, tally = known
    if len(flips):
        score, tally = call_rescore(lister.rescore, (row, lister.constants, flips, score, tally))
    if score > best and len(lister.best_row):
        copy_row(row, lister.best_row)
        flip_all(lister.best_row, flips)
    return score, tally, _seen(lister, lister.noise, row, flips, score, tally)


@inlined
def _seen(lister: Lister, noise: Any, row: Array, flips: Array, score: int, tally: int) -> int:
    """What selection sees of a row with these flips."""
    if noise is None:
        return score
    if noise.sigma:
        return with_gaussian(lister.rng, noise, score)
    count = list_flips(noise.flipper, random_word(lister.rng), lister.marks, lister.misread)
    if count:
        flip_all(row, flips)
        misread = lister.misread[:count]
        score, _ = call_rescore(lister.rescore, (row, lister.constants, misread, score, tally))
        flip_all(row, flips)
    return score


@merged
def _observe_parents(state: State) -> bool:
    """Give the parents their noisy scores, in generation 0 and if they are evaluated again."""
    lister, is_due = state.lister, state.reevaluates | (state.parents[0].seen == UNSEEN)
    for i in range(len(state.parents) if is_due else 0):
        one, row = state.parents[i], state.strings[state.parents[i].row]
        one.seen = _seen(lister, lister.noise, row, lister.misread[:0], one.score, one.tally)
    return is_due


@compiled_loop
def _one_plus_one(state: State, best: int, left: int) -> tuple[int, int]:
    """The (1+1) EA without noise, up to its next child that flips something."""
    taken, score = look_ahead(state, state.batch, best, left)
    if taken:
        return taken, score
    lister, parent, row = state.lister, state.parents[0], state.strings[0]
    taken, positions = 1 + flip_count(random_word(lister.rng), state.idling), state.positions[0]
    if taken > left:
        return left, best
    count = list_flips(lister.flipper, random_word(lister.rng), lister.marks, positions)
    flips = positions[:count]
    score, tally = call_rescore(lister.rescore, (row, lister.constants, flips, best, parent.tally))
    state.waited[0] += taken
    if score >= best:
        parent.tally, state.waited[0] = tally, 0
        flip_all(row, flips)
    return taken, score


@compiled_loop
def _one_parent(state: State, best: int, left: int) -> tuple[int, int]:
    """A generation of the (1+λ) or the (1,λ) EA, which holds only its best child so far."""
    taken, score = look_ahead(state, state.batch, best, left)
    if taken:
        return taken, score
    lister, heir, row = state.lister, state.parents[0], state.strings[0]
    _observe_parents(state)
    known, bar = (heir.score, heir.tally), heir.seen if state.elitist else UNSEEN
    free, heirs_flips = 0, state.positions[0, :0]
    for _ in range(state.lam):
        positions = state.positions[uint64(free)]
        count = list_flips(lister.flipper, random_word(lister.rng), lister.marks, positions)
        score, tally, seen = _evaluate(lister, row, positions[:count], known, best)
        best = score if score > best else best
        if seen >= bar:
            heir.score, heir.tally, heir.seen, bar = score, tally, seen, seen + 1
            free, heirs_flips = 1 - free, positions[:count]
    flip_all(row, heirs_flips)
    state.waited[0] = 0 if len(heirs_flips) else state.waited[0] + 1
    return 1, best


@inlined
def _list_flips(lister: Lister, strings: Array, child: Any, positions: Array) -> int:
    """List the bits in which a child differs from its row, and return how many they are."""
    marks = lister.marks
    count = list_flips(lister.flipper, child.seed, marks, positions)
    if child.mate != child.row:
        flip_all(marks, positions[:count])
        own, other, count = strings[child.row], strings[child.mate], 0
        for word in range(len(marks)):
            unlike = marks[word] ^ (own[word] ^ other[word]) & seeded_word(child.seed, -word)
            marks[word] = 0
            while unlike:
                positions[count] = 64 * word + lowest_bit(unlike)
                unlike, count = unlike & (unlike - uint64(1)), count + 1
    return count


@merged
def _make_child(state: State, child: Any, mate: Any, seed: Any, best: int) -> int:
    """Turn a copy of a parent into its child. Returns the best score so far."""
    child.mate, child.seed = mate, seed
    child.flips = _list_flips(state.lister, state.strings, child, state.positions[0])
    row, flips = state.strings[child.row], state.positions[0][: child.flips]
    known = child.score, child.tally
    child.score, child.tally, child.seen = _evaluate(state.lister, row, flips, known, best)
    return child.score if child.score > best else best


@merged
def _write_out(state: State, child: Any, row: Any) -> None:
    """Make a child in a row, which may be its parent's."""
    count = _list_flips(state.lister, state.strings, child, state.positions[0])
    if row != child.row:
        copy_row(state.strings[child.row], state.strings[row])
    flip_all(state.strings[row], state.positions[0][:count])
    child.row, child.flips = row, 0


@compiled_loop
def _many_parents(state: State, best: int, left: int) -> tuple[int, int]:
    """A generation of the (μ+λ) EA, which holds only the children that might survive."""
    rng, parents, children, keys = state.lister.rng, state.parents, state.children, state.keys
    mu, ranks, held = len(parents), state.selector.ranks, 0
    if _observe_parents(state):
        for i in range(mu):
            children[i], keys[i] = parents[i], parents[i].seen
        call_rank(ranks.rank, (keys[:mu], ranks))
        for i in range(mu):
            parents[i] = children[ranks.order[i] & MEMBER]
    for _ in range(state.lam):
        children[held] = parents[scaled(random_word(rng), mu)]
        mate = children[held].row
        if state.crossover and uniform(rng) < state.crossover:
            mate = parents[scaled(random_word(rng), mu)].row
        best = _make_child(state, children[held], mate, random_word(rng), best)
        keys[held] = children[held].seen
        held += keys[held] >= parents[mu - 1].seen
    ranks.order[0] = 0
    if held > 1:
        call_rank(ranks.rank, (keys[:held], ranks))
    if held:
        _admit(state, ranks.order[: held if held < mu else mu])
    return 1, best


@merged
def _admit(state: State, order: Array) -> None:
    """The i-th best child takes the place of the i-th worst parent, unless it is worse."""
    parents, children, spare, mu = state.parents, state.children, state.indices, len(state.parents)
    staying = mu
    for i in range(len(order)):
        staying -= children[order[i] & MEMBER].seen >= parents[mu - 1 - i].seen
    first = _first_equal(parents, staying)
    for i in range(mu - staying):
        last = leaving = mu - 1 - i
        if parents[last].seen == parents[first].seen:  # a tie between staying and leaving
            leaving = first + int64(scaled(random_word(state.lister.rng), last - first + 1))
        _write_out(state, children[order[i] & MEMBER], spare[i])
        spare[i], parents[leaving] = parents[leaving].row, parents[last]
    for i in range(mu - staying - 1, -1, -1):  # merge from the back
        child = children[order[i] & MEMBER]
        while staying and parents[staying - 1].seen < child.seen:
            # Equals have no order, so a group moves back by i + 1 if that many of its first do.
            first = _first_equal(parents, staying - 1)
            for moved in range(i + 1 if i < staying - first else staying - first):
                parents[staying + i - moved] = parents[first + moved]
            staying = first
        parents[staying + i] = child


@inner
def _first_equal(parents: Array, place: int) -> int:
    """The first place of a parent that is seen to be as fit as the one at this place."""
    seen = parents[place].seen
    first, last = 0 if place and parents[place - 1].seen == seen else place, place
    while first < last:
        middle = (first + last) >> 1
        first, last = (middle + 1, last) if parents[middle].seen > seen else (first, middle)
    return first


@compiled_loop
def _non_elitist(state: State, best: int, left: int) -> tuple[int, int]:
    """A generation of the EA."""
    members, copies, keys, chosen = state.parents, state.children, state.keys, state.indices
    _observe_parents(state)
    for i in range(state.lam):
        keys[i] = members[i].seen
    call_select(state.selector.select, (state.lister.rng, state.selector, keys, chosen))
    _write_out_chosen(state)
    for i in range(state.lam):
        copies[i] = members[chosen[i]]
        copies[i].seed = random_word(state.lister.rng)
        keys[i] = flip_count(copies[i].seed, state.lister.flipper.tails)
    # In the order of their numbers of flips, the processor can foresee each child's loops.
    call_rank(state.selector.ranks.rank, (keys, state.selector.ranks))
    for i in range(state.lam):
        members[i] = copies[state.selector.ranks.order[i] & MEMBER]
        best = _make_child(state, members[i], members[i].row, members[i].seed, best)
    return 1, best


@merged
def _write_out_chosen(state: State) -> None:
    """Write out each chosen member, over its parent's row if no other chosen one needs that."""
    members, users, ranks = state.parents, state.keys, state.selector.ranks
    is_chosen, changed, found, free = ranks.starts, ranks.order, 0, 0
    for i in range(state.lam):
        users[i] = is_chosen[i] = 0
    for i in range(state.lam):
        is_chosen[state.indices[i]] = 1
    for i in range(state.lam):
        users[members[i].row] += is_chosen[i]
        changed[found] = i
        found += int64(is_chosen[i]) & (members[i].flips > 0)
    for i in range(found):
        row = int64(members[changed[i]].row)
        if users[row] > 1:
            while users[free]:
                free += 1
            users[row], row, users[free] = users[row] - 1, free, 1
        _write_out(state, members[changed[i]], row)
