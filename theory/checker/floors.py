"""Floors: for each tracked set, at most the chance that a child is in it.

See §2 of docs/marginals-proof.md for plain levels, and §2 and §7 of docs/valleys-upper-proof.md.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from theory.checker.margins import SMALLEST, summed
from theory.checker.setting import (
    Enclosed,
    Floats,
    Indices,
    Order,
    Setting,
    below,
    by_place,
    into_sets,
    nearness_of,
    uniform_tails,
)
from theory.checker.tube import Classes
from theory.checker.witness import Witness, number

NONE = -1  # in place of a set


class Outranked(NamedTuple):
    """The sources whose parents may be outranked, with an entry for each.

    Source ``source[i]`` also has the parents in set ``rest[i]``. Outside that set, only the
    classes ``rivals[i]`` are as fit as any of its members, and if ``is_tied[i]``, none is fitter.
    A parent that is outranked counts ``lift[i]`` times.
    """

    classes: Classes
    source: Indices
    rest: Indices
    rivals: Floats
    is_tied: Any
    lift: Floats


class Floors(NamedTuple):
    """P(a child is in set a) ≥ constant[a] + Σ_s weights[s, a]·P(the parent is in source s).

    Source s has the parents in set ``front[s]``, who hold the best ranks, and perhaps others who
    are ``outranked``. The last set is the optima. Set a has all strings on level ``whole[a]`` or
    above, and none under level ``worst[a]``. ``uniform[a]`` is at most the chance that a uniform
    string is in it, where that is known.
    """

    constant: Floats
    weights: Any  # sparse
    front: Indices
    outranked: Outranked | None
    whole: Indices
    worst: Indices
    uniform: Floats | None
    #: Under noise: for a grid of chances, gives the `noise.bend` of each set's chance.
    bending: Any = None


def floors_of(setting: Setting, thinning: Witness) -> Floors:
    """The floors of a function of |x|, or else of a problem's levels."""
    if setting.level is not None:
        return _floors_by_ones(setting.level, setting.moves(), thinning)
    if setting.sparse is None:
        return level_floors(setting.level_rates(), setting.level_shares, thinning)
    rates, (stay, inflow, levels, lift, lifted) = setting.level_rates(), setting.sparse
    is_lifted = np.zeros((len(rates) - 1, len(rates)), bool)
    is_lifted[*(np.array(lifted, int).reshape(-1, 2).T - 1)] = True
    rates = np.minimum(rates, np.where(is_lifted.any(axis=0), np.r_[rates.diagonal(-1), 1], 1))
    floors = level_floors(rates, None, thinning)
    weights = sparse.vstack([floors.weights * ~is_lifted, floors.weights * is_lifted], "csr")
    weights.eliminate_zeros()
    sets, lifts = np.tile(floors.front, 2), np.repeat([1, lift], len(floors.front))
    source = np.flatnonzero(is_behind := np.isin(sets + 1, levels))
    # The classes are the sparse set, the other strings and the optima. Their ranks are unknown.
    classes = Classes(np.array([0, 0, 1]), np.array([[stay, 1, 1], [inflow, 1, 1], [1, 1, 1]]))
    rivals = np.eye(3)[0 * source]
    outranked = Outranked(classes, source, sets[source], rivals, source < 0, lifts[source])
    front = np.where(is_behind, NONE, sets)
    return floors._replace(weights=weights, front=front, outranked=outranked)


def level_floors(rates: Floats, shares: Any, thinning: Witness) -> Floors:
    """A level and those above it are a set, and a source that holds the best ranks."""
    levels, uniform = np.arange(1, len(rates) + 1), None if shares is None else below(shares[1:])
    weights = by_parts(np.maximum.accumulate(rates, axis=0), thinning)
    return Floors(rates[0], weights, levels[:-1] - 1, None, levels, levels, uniform)


def by_parts(rates: Floats, thinning: Witness, reach: Any = 0) -> Any:
    """The sparse differences of rates that rise down each column, and are at most these.

    A rate is kept where its log-odds pass a multiple of the witness's ``step``, up to ± its
    ``limit``, and by ``reach`` further down. Elsewhere the rate before stands in, so no choice can
    raise one.
    """
    step, limit = number(thinning, "step", 1e-6, 1e3), number(thinning, "limit", 0.0, 1e3)
    log_odds = np.nan_to_num(np.log(rates / (rates[-1] - rates)))
    steps = np.floor(log_odds.clip(-limit - reach, limit) / step)
    kept = np.where(np.diff(steps, axis=0, prepend=-np.inf) > 0, rates, 0)
    return sparse.csr_array(np.diff(np.maximum.accumulate(kept, axis=0), axis=0))


def reached_sets(moves: Floats, order: Order) -> Floats:
    """For each parent's number of ones, at most the chance of each set after the first."""
    return into_sets(moves, order) * (1 - summed(len(moves)))


def least_rates(reached: Floats, parents: Order) -> Floats:
    """R(j, a): the least of the chances of set a, over the parents at place j or above."""
    return np.minimum.accumulate(by_place(np.minimum, reached, parents)[::-1], axis=0)[::-1]


def _floors_by_ones(level: Order, moves: Enclosed, thinning: Witness) -> Floors:
    """Lemma 1: each layer of a rate goes to the level set and the near set that lie under it."""
    classes, nearness = Classes(level, moves.high), nearness_of(level)
    far = number(thinning, "far", 0, int(nearness.max()) - 1)  # so many near sets are left out
    nearness = (nearness - far).clip(min=0)
    top, nearest = level.max(), nearness.max()
    near = nearness >= np.arange(nearest + 1)[:, None]
    whole = np.where(near, 0, level + 1).max(axis=1)
    worst = np.where(near, level, top).min(axis=1)
    is_monotone = far == 0 and (whole <= worst + 1).all()  # then the near sets suffice
    tracked = [(nearness, nearest)] if is_monotone else [(level, top - 1), (nearness, nearest)]
    reached = np.hstack([reached_sets(moves.low, x)[:, :size] for x, size in tracked])
    uniform = below([p for x, size in tracked for p in uniform_tails(x)[1 : size + 1]])
    levels = np.arange(1, 1 if is_monotone else top)  # the level sets come first

    rates = np.vstack([least_rates(reached, x) for x, _ in tracked[::-1]])
    order = np.argsort(rates, axis=0, kind="stable")
    reach = np.log((rates.max(axis=0) + SMALLEST) / (rates[-1] + SMALLEST))  # to the best level
    layers = by_parts(np.take_along_axis(rates, order, axis=0), thinning, reach).tocoo()
    place = (order < nearest).cumsum(axis=0)[layers.row, layers.col]
    front = whole[place] if is_monotone else layers.row + 1 - place
    prefers_level = (layers.col < len(levels)) | ((place == 1) & (far > 0))
    is_covered = (worst[place] >= front) | (prefers_level & (front < whole[place]))
    set_of_level = worst.searchsorted(np.arange(top + 1)) - 1 if is_monotone else np.arange(-1, top)
    is_tied = ~is_covered & (whole[place] == worst[place] + 1) & (is_monotone | (front == top))
    front = np.where(is_tied | (front == top), NONE, set_of_level[front])
    keys = np.c_[front, np.where(is_covered, NONE, place), is_tied]
    sources, rows = np.unique(keys, axis=0, return_inverse=True)
    weights = sparse.csr_array((layers.data, (rows, layers.col)), (len(sources), len(uniform)))

    source = np.flatnonzero(sources[:, 1] != NONE)
    _, place, is_tied = sources[source].T
    rivals = 1.0 * (~near[place] & (level >= worst[place, None]))
    rest = len(levels) + place - 1
    outranked = Outranked(classes, source, rest, rivals, is_tied > 0, np.ones(len(source)))
    return Floors(
        rates.min(axis=0),
        weights,
        sources[:, 0],
        outranked if len(source) else None,
        np.r_[levels, whole[1:]],
        np.r_[levels, worst[1:]],
        uniform,
    )
