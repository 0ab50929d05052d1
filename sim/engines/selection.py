"""Ranking a population and drawing parents from it, both in time linear in λ."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import float64, int32, int64, types, uint32, uint64

from sim.engines.compiling import address_of, bit_length, callee, caller, inlined, scaled
from sim.engines.draws import GOLDEN, Array, random_word, seeded_word, split, step
from sim.engines.scores import Scale, fitness_of
from theory.compiling import inner, kernel, merged
from theory.selections import Proportionate, Selection

DIGIT_BITS = 12
#: Ranks are drawn a block at a time, so that all that a draw reads is in the processor's cache.
BLOCK = 1 << DIGIT_BITS
FEW = 200  # members, for whom a second kind of draw would cost more than it saves
DRAWS_A_GROUP = 16  # from which on it pays to draw group by group
MOVES_A_MEMBER = 4  # after which sorting by insertion is given up
SPREAD_BITS = 3  # of a member's number, which choose among the counters of its score
MEMBER = np.uint64(2 ** (32 - SPREAD_BITS) - 1)  # the member's bits in an entry of `Ranks.order`


class Ranks(NamedTuple):
    """A ranked population. Members with equal scores form a group, and some groups are empty."""

    #: Best first, each member in the lowest bits of a word, and its group in the upper half.
    order: Array
    #: Group g is ``order[starts[g] : starts[g + 1]]``.
    starts: Array
    scratch: Array
    #: The address of `rank`, which many kernels call.
    rank: int


NO_RANKS = Ranks(np.zeros(0, np.uint64), np.zeros(0, np.uint32), np.zeros(0, np.uint64), 0)
RANK = types.void(int64[::1], numba.typeof(NO_RANKS))
call_rank = caller(RANK)


def new_ranks(members: int) -> Ranks:
    """The arrays that `rank` needs for at most so many members."""
    order, scratch = np.empty(members, np.uint64), np.empty(members, np.uint64)
    return Ranks(order, np.empty(members + BLOCK, np.uint32), scratch, _rank_address())


_rank_address = cache(lambda: address_of(rank, RANK))


@kernel
def rank(scores: Array, ranks: Ranks) -> None:
    """Sort members by radix, best first. The order of equals depends on nothing but the scores.

    If the scores have one digit, its values are the groups. Else the first two digits nearly
    always sort so well that insertion can do the rest.
    """
    members, starts = len(scores), ranks.starts
    order, scratch = ranks.order[:members], ranks.scratch[:members]
    best = worst = scores[0]
    for i in range(members):
        best = scores[i] if scores[i] > best else best
        worst = scores[i] if scores[i] < worst else worst
    span = uint64(best) - uint64(worst)
    length, width = bit_length(span), bit_length(members | 64) if members < BLOCK else DIGIT_BITS
    if length <= width:
        # Neighbours often tie, and would wait for their common counter. So a score has several.
        spread = width - length - (length < width) if width - length <= SPREAD_BITS else SPREAD_BITS
        for i in range(members):
            scratch[i] = (best - scores[i]) << 32 | i << (32 - spread) & 0xFFFFFFFF | i
        counters = starts[: ((int64(span) + 1) << spread) + 1]
        _sort_by_digit(scratch, order, uint64(32 - spread), MEMBER, counters)
        for i in range(int64(span) + 2):
            starts[i] = counters[uint64(i << spread)]
        return
    for i in range(members):
        order[i] = i
    top = length - 2 * width if length > 2 * width else 0
    for shift in (top, 0):
        while shift < length:
            for i in range(members):
                member = order[i] & MEMBER
                order[i] = (uint64(best - scores[member]) >> uint64(shift)) << uint64(32) | member
            mask, places = uint64((1 << width) - 1), starts[: (1 << width) + 1]
            _sort_by_digit(order, scratch, uint64(32), mask, places)
            _sort_by_digit(scratch, order, uint64(32 + width), mask, places)
            shift += 2 * width
        for i in range(members):
            scratch[i] = best - scores[order[i] & MEMBER]
        if _sort_by_insertion(scratch, order):
            break
    group, previous, starts[0] = uint64(0), scratch[0], 0
    for i in range(members):
        starts[group + uint64(1)] = i
        group, previous = group + uint64(scratch[i] != previous), scratch[i]
        order[i] = group << uint64(32) | order[i] & MEMBER
    starts[group + uint64(1)] = members


@inner
def _sort_by_digit(source: Array, target: Array, shift: Any, mask: Any, starts: Array) -> None:
    """A stable counting sort, which leaves in ``starts`` where each value of the digit begins."""
    places, total = starts[1:], 0
    starts[:] = 0
    for i in range(len(source)):
        places[(source[i] >> shift) & mask] += 1
    for digit in range(len(places)):
        places[digit], total = total, total + places[digit]
    for i in range(len(source)):
        entry = source[i]
        place = places[(entry >> shift) & mask]
        places[(entry >> shift) & mask], target[place] = place + 1, entry


@inner
def _sort_by_insertion(keys: Array, order: Array) -> bool:
    """Sort both by rising keys, unless that takes more than a few moves for each member."""
    moves = MOVES_A_MEMBER * len(keys)
    for i in range(1, len(keys)):
        here, before = uint64(i), uint64(i - 1)
        while here and keys[before] > keys[here]:
            keys[before], keys[here] = keys[here], keys[before]
            order[before], order[here] = order[here], order[before]
            here, before, moves = before, before - uint64(1), moves - 1
            if not moves:
                return False
    return True


@inlined
def tied_with(ranks: Ranks, place: Any) -> tuple[Any, Any]:
    """Where the group of a place in the order begins and ends."""
    group = ranks.order[place] >> uint64(32)
    return uint64(ranks.starts[group]), uint64(ranks.starts[group + uint64(1)])


class Selector(NamedTuple):
    """A selection as the kernels take it, with the arrays that one run writes."""

    ranks: Ranks = NO_RANKS
    #: The address of its kernel, for `call_select`.
    select: int = 0
    #: What `alias_table` makes of the ranks' weights.
    table: Array = np.zeros(0, np.uint64)
    totals: Array = np.zeros(0)
    #: What proportionate selection needs.
    exponent: float = 0.0
    scale: Scale = Scale()


#: ``(rng, selector, scores, chosen)`` draws each of ``chosen`` independently, though it does
#: not list them in a random order.
SELECT = types.void(uint64[::1], numba.typeof(Selector()), int64[::1], uint32[::1])
call_select = caller(SELECT)


def selectors(algorithm: Any, scale: Scale) -> Callable[[], Selector]:
    """A function that gives each run its `Selector`.

    The parents of a (μ+λ) EA are uniform, and the UMDA only ranks. The ranks' scratch has room for
    two parents of each child.
    """
    selection, members = getattr(algorithm, "selection", None), algorithm.first_cost
    ranks = partial(new_ranks, max(members, algorithm.lam))
    if algorithm.mutation is None:
        return lambda: Selector(ranks())

    table, totals = np.empty(members, np.uint64), np.zeros(members + 2)
    if isinstance(selection, Proportionate):
        address = address_of(_select_in_proportion, SELECT)
        rule = float(selection.exponent), scale.in_floats()
        return lambda: Selector(ranks(), address, table.copy(), totals.copy(), *rule)
    weights = np.diff(beta_table(selection, members)) if selection else np.ones(members)
    alias_table(weights, table, totals)
    address = address_of(_select, SELECT)
    return lambda: Selector(ranks(), address, table, totals)


def beta_table(selection: Selection, lam: int) -> Array:
    """β(i/λ) for i = 0, …, λ."""
    table = np.maximum.accumulate(selection.cumulative(np.arange(lam + 1) / lam).clip(0, 1))
    table[0], table[-1] = 0, 1
    return table


@callee
def _select(rng: Array, selector: Selector, scores: Array, chosen: Array) -> None:
    call_rank(selector.ranks.rank, (scores, selector.ranks))
    _draw(rng, selector, chosen)


@callee
def _select_in_proportion(rng: Array, selector: Selector, scores: Array, chosen: Array) -> None:
    """The ranks get new weights in each generation."""
    call_rank(selector.ranks.rank, (scores, selector.ranks))
    order, weights = selector.ranks.order, selector.ranks.scratch.view(float64)
    best = last = fitness_of(selector.scale, scores[order[0] & MEMBER])
    weight = 1.0
    for i in range(len(order)):
        value = fitness_of(selector.scale, scores[order[i] & MEMBER])
        if value != last:
            weight, last = (value / best) ** selector.exponent, value
        weights[i] = weight
    alias_table(weights, selector.table, selector.totals)
    _draw(rng, selector, chosen)


@merged
def _draw(rng: Array, selector: Selector, chosen: Array) -> None:
    """Share out ``chosen`` among stretches of ranks, and draw members within each.

    The first stretch is the whole population, with the weight that all ranks have in common. The
    others are the groups if those are few, and else blocks, in which each draw takes a rank from
    the alias table and then a uniform member of that rank's group. The words that give one rank
    form intervals, which GOLDEN spreads evenly for that second draw.
    """
    ranks, totals, members = selector.ranks, selector.totals, len(selector.table)
    groups = int64(ranks.order[members - 1] >> uint64(32)) + 1
    by_groups = DRAWS_A_GROUP * groups * totals[0] < len(chosen) * totals[1]
    first, end, left, later, is_common = 0, members, totals[0], totals[1], True
    while len(chosen):
        part = chosen[: split(rng, len(chosen), left - later, later)]
        if is_common or by_groups:
            seed, unit = random_word(rng), (end - first) * 2.0**-52
            for i in range(len(part)):
                part[i] = first + int32(int64(seeded_word(seed, i) >> uint64(12)) * unit)
        else:
            state, table = (rng[0], rng[1], rng[2], rng[3]), selector.table[first:end]
            for i in range(len(part)):
                state, word = step(state)
                column = scaled(word, len(table))
                alias = table[column] & uint64(BLOCK - 1)
                is_kept = word * uint64(len(table)) | uint64(BLOCK - 1) < table[column]
                place = alias ^ (alias ^ column) & uint64(-int64(is_kept))
                start, stop = tied_with(ranks, uint64(first) + place)
                part[i] = start + scaled(word * uint64(GOLDEN), stop - start)
            rng[0], rng[1], rng[2], rng[3] = state
        for i in range(0 if is_common else len(part)):  # by itself, it overlaps its cache misses
            part[i] = ranks.order[part[i]] & MEMBER
        chosen, first, is_common = chosen[len(part) :], 0 if is_common else end, False
        end = first + BLOCK if first + BLOCK < members else members
        if by_groups and first < members:
            end = int64(tied_with(ranks, uint64(first))[1])
        left, later = later, totals[end + 1]


@kernel
def alias_table(weights: Array, table: Array, totals: Array) -> None:
    """Take the least weight off many, and make Walker's table for each block of what is left.

    An entry has the chance that its column stands for itself in its upper 52 bits, and the column
    that it otherwise stands for in the lower 12. Light columns are filled up from heavy ones.
    ``totals`` gets the whole weight, and then what is left from each rank on.
    """
    least = weights[0] if len(weights) > FEW else 0.0
    for i in range(len(weights)):
        least = weights[i] if weights[i] < least else least
    for i in range(len(weights) - 1, -1, -1):
        weights[i] -= least
        totals[i + 1], table[i] = totals[i + 2] + weights[i], i % BLOCK
    for first in range(0, len(weights), BLOCK):
        own, columns = weights[first : first + BLOCK], table[first:]
        mean, heavy = sum(own) / len(own), 0
        while own[heavy] < mean and heavy + 1 < len(own):
            heavy += 1
        left, scanned = own[heavy], heavy + 1
        for light in range(len(own)):
            if own[light] < mean:
                columns[light] = int64(own[light] / mean * 2.0**52) << DIGIT_BITS | heavy
                left -= mean - own[light]
            while left < mean and scanned < len(own):  # a heavy column has become light
                if own[scanned] >= mean:
                    columns[heavy] = int64(left / mean * 2.0**52) << DIGIT_BITS | scanned
                    heavy, left = scanned, own[scanned] - (mean - left)
                scanned += 1
    totals[0] = totals[1] + least * len(weights)
