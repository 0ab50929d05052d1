"""Floors: for each tracked set, at most the chance that a child is in it (§2, "Floors")."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from theory.checker.margins import summed
from theory.checker.setting import (
    Floats,
    Order,
    Setting,
    below,
    by_place,
    into_sets,
    nearness_of,
    uniform_tails,
)
from theory.checker.witness import Witness, number


@dataclass(frozen=True)
class Floors:
    """P(a child is in set a) ≥ constant[a] + Σ_b ranked[b, a]·β̃(x_b) + even[b, a]·x_b.

    Here x_b is set b's share of the population, and β̃(x) = β(x) − αx. The last set is the optima.
    ``uniform[a]`` is at most the chance that a uniform string is in set a, where that is known.
    """

    alpha: float
    constant: Floats
    ranked: Any  # sparse, as is the next
    even: Any
    uniform: Floats | None
    #: Under noise: for a grid of chances, gives the `noise.bend` of each set's chance.
    bending: Any = None


class Sums(NamedTuple):
    """Rates that rise with the parent's set, summed by parts."""

    constant: Floats
    weights: Any


def floors_of(setting: Setting, thinning: Witness) -> Floors:
    """The floors of a problem's levels, or of the case that fits a function of |x|."""
    level = setting.level
    if level is None:
        return level_floors(setting.level_rates(), setting.level_shares, thinning)
    moves, nearness = setting.moves().low, nearness_of(level)
    best_outside = np.maximum.accumulate(by_place(np.maximum, level, nearness))
    worst_inside = np.minimum.accumulate(by_place(np.minimum, level, nearness)[::-1])[::-1]
    rises = np.append(worst_inside[1:], level.max()) - best_outside
    if rises.min() >= 0:
        return _floors_with_ties(moves, nearness, rises > 0, thinning)
    (alpha,) = below([setting.final_slope]).tolist()
    if alpha == 0:
        return level_floors(least_rates(moves, level, level), uniform_tails(level), thinning)
    return _floors_below_the_front(moves, level, alpha, thinning)


def level_floors(rates: Floats, shares: Any, thinning: Witness) -> Floors:
    """Case 1: a level and those above it hold the best ranks, and so get β of their share."""
    constant, weights = by_parts(rates, thinning)
    weights = _with_optima(weights)
    return Floors(0, constant, weights, 0 * weights, None if shares is None else below(shares[1:]))


def by_parts(rates: Floats, thinning: Witness) -> Sums:
    """Sum by parts rates that rise with j and are at most ``rates[j, a]``.

    Those hold for the parents in the j-th of nested sets, of which the first is everything. A rate
    is kept where its log-odds pass a multiple of the witness's ``step``, up to ± its ``limit``.
    Elsewhere the rate before stands in, so no choice can raise one.
    """
    step, limit = number(thinning, "step", 1e-6, 1e3), number(thinning, "limit", 0.0, 1e3)
    rates = np.maximum.accumulate(rates, axis=0)
    log_odds = np.nan_to_num(np.log(rates / (rates[-1] - rates)))
    steps = np.floor(log_odds.clip(-limit, limit) / step)
    kept = np.where(np.diff(steps, axis=0, prepend=-np.inf) > 0, rates, 0)
    return Sums(rates[0], sparse.csr_array(np.diff(np.maximum.accumulate(kept, axis=0), axis=0)))


def least_rates(moves: Floats, parents: Order, children: Order) -> Floats:
    """R(j, l): at most the chance of set l + 1, for every parent in set j that is no optimum."""
    reached = into_sets(moves, children) * (1 - summed(len(moves)))
    return np.minimum.accumulate(by_place(np.minimum, reached, parents)[::-1], axis=0)[::-1]


def _floors_with_ties(moves: Floats, nearness: Order, is_strict: Any, thinning: Witness) -> Floors:
    """Case 2: where fitness never falls towards the optima, a set with ties gets its share."""
    constant, weights = by_parts(least_rates(moves, nearness, nearness), thinning)
    weights, strict = _with_optima(weights), is_strict[:, None]
    uniform = below(uniform_tails(nearness)[1:])
    return Floors(0, constant, (weights * strict).tocsr(), (weights * ~strict).tocsr(), uniform)


def _floors_below_the_front(moves: Floats, level: Order, alpha: float, thinning: Witness) -> Floors:
    """Case 3: the levels, then the sets near the optima, which the uniform part of β also feeds."""
    nearness = nearness_of(level)
    among_levels = by_parts(least_rates(moves, level, level), thinning)
    by_rank = by_parts(least_rates(moves, level, nearness), thinning)
    by_chance = by_parts(least_rates(moves, nearness, nearness), thinning)
    levels = among_levels.weights[:, :-1]  # the optima are the last of the near sets
    near = _with_optima(by_chance.weights)
    ranked = sparse.block_array([[levels, by_rank.weights], [None, 0 * near]], format="csr")
    even = sparse.block_diag([levels, near], format="csr") * alpha
    mixed = (1 - alpha) * by_rank.constant + alpha * by_chance.constant
    uniform = below([*uniform_tails(level)[1:-1], *uniform_tails(nearness)[1:]])
    return Floors(alpha, np.r_[among_levels.constant[:-1], mixed], ranked, even, uniform)


def _with_optima(weights: Any) -> Any:
    """The weights with an empty row for the optima, which feed nothing."""
    return sparse.vstack([weights, sparse.csr_array((1, weights.shape[1]))], format="csr")
