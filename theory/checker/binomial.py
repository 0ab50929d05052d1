"""Binomial laws from +, −, × and / alone, so that every rounding can be counted (§4)."""

import numpy as np

from theory.checker.margins import BINOMIAL_CUT, FEW_ROUNDINGS, ODDS_ROUNDING
from theory.checker.setting import Floats
from theory.compiling import inner, integer, kernel


@inner(boundscheck=True)
def window(lam: int, hit: float, miss: float, cut: float, weights: Floats) -> tuple[int, int, int]:
    """Write weights proportional to the binomial law at the odds hit/miss, with 1 at its mode.

    They go on in both directions until one is at most ``cut``; all later ones are smaller still.
    Returns the first count, and where its weight and the end of the weights lie in ``weights``.
    A weight that is d places from the mode has at most 6d roundings.
    """
    middle = len(weights) // 2
    weights[middle] = 1
    if miss <= 0:
        return lam, middle, middle + 1
    odds, mode = hit / miss, min(lam, integer((lam + 1) * (hit / (hit + miss))))
    count, last, weight = mode, middle, 1.0
    while count < lam and weight > cut:
        weights[last + 1] = weight = weight * ((lam - count) / (count + 1) * odds)
        count, last = count + 1, last + 1
    count, first, weight = mode, middle, 1.0
    while count > 0 and weight > cut:
        weights[first - 1] = weight = weight * (count / ((lam - count + 1) * odds))
        count, first = count - 1, first - 1
    return count, first, last + 1


def buffer_for(mean: float) -> Floats:
    """Space for the `window` of any law up to this mean: 13 standard deviations on each side."""
    return np.empty(2 * int(13 * np.sqrt(mean) + 60))


def spread_tails(lam: int, chances: Floats, counts: Floats) -> Floats:
    """For each chance, at most the tails of Bin(λ, chance) spread onto ``counts`` (F5).

    The counts run from 0 to λ. Column k is the tail at ``counts[k + 1]``.
    """
    masses, sizes = np.zeros((len(chances), len(counts))), np.empty(len(chances))
    _spread(lam, chances, counts, buffer_for(lam), masses, sizes)
    hits, misses = masses[:, :0:-1].cumsum(axis=1)[:, ::-1], masses[:, :-1].cumsum(axis=1)
    inflation = 1 + (sizes[:, None] + len(counts)) * ODDS_ROUNDING
    return hits / (hits + misses * inflation) * (1 - FEW_ROUNDINGS)


@kernel
def _spread(
    lam: int, chances: Floats, counts: Floats, weights: Floats, masses: Floats, sizes: Floats
) -> None:
    for row in range(len(chances)):
        least, first, end = window(lam, chances[row], 1 - chances[row], BINOMIAL_CUT, weights)
        sizes[row], cell = end - first, 0
        for place in range(first, end):
            count = least + place - first
            while counts[cell + 1] < count:
                cell += 1
            width = counts[cell + 1] - counts[cell]
            masses[row, cell] += weights[place] * ((counts[cell + 1] - count) / width)
            masses[row, cell + 1] += weights[place] * ((count - counts[cell]) / width)
