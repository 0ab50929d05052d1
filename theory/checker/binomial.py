"""Binomial laws from +, −, × and / alone, so that every rounding can be counted (§4)."""

from functools import partial

import numpy as np

from theory.checker.margins import BINOMIAL_CUT, FEW_ROUNDINGS, ODDS_ROUNDING
from theory.checker.setting import Floats
from theory.compiling import kernel


@partial(kernel, boundscheck=True)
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
    odds, mode = hit / miss, min(lam, int((lam + 1) * (hit / (hit + miss))))
    count, last = mode, middle
    while count < lam and weights[last] > cut:
        weights[last + 1] = weights[last] * ((lam - count) / (count + 1) * odds)
        count, last = count + 1, last + 1
    count, first = mode, middle
    while count > 0 and weights[first] > cut:
        weights[first - 1] = weights[first] * (count / ((lam - count + 1) * odds))
        count, first = count - 1, first - 1
    return count, first, last + 1


def buffer_for(mean: float) -> Floats:
    """Space for the `window` of any law up to this mean: 13 standard deviations on each side."""
    return np.empty(2 * int(13 * np.sqrt(mean) + 60))


@kernel
def spread_tails(lam: int, chances: Floats, counts: Floats, weights: Floats, table: Floats) -> None:
    """Write, for each chance, at most the tails of Bin(λ, chance) spread onto ``counts`` (F5).

    The counts run from 0 to λ. Column k of the ``table`` is the tail at ``counts[k + 1]``.
    """
    for row in range(len(chances)):
        least, first, end = window(lam, chances[row], 1 - chances[row], BINOMIAL_CUT, weights)
        masses, cell = np.zeros(len(counts)), 0
        for place in range(first, end):
            count = least + place - first
            while counts[cell + 1] < count:
                cell += 1
            width = counts[cell + 1] - counts[cell]
            masses[cell] += weights[place] * ((counts[cell + 1] - count) / width)
            masses[cell + 1] += weights[place] * ((count - counts[cell]) / width)
        hits = 0.0
        for cell in range(len(counts) - 2, -1, -1):
            hits += masses[cell + 1]
            table[row, cell] = hits
        misses, inflation = 0.0, 1 + (end - first + len(counts)) * ODDS_ROUNDING
        for cell in range(len(counts) - 1):
            misses += masses[cell]
            hits = table[row, cell]
            table[row, cell] = hits / (hits + misses * inflation) * (1 - FEW_ROUNDINGS)
