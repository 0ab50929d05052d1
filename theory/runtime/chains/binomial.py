"""Lower bounds on binomial tails, from +, −, × and / alone, so that every rounding is counted."""

import numpy as np
from numpy.typing import NDArray

from theory.checker.margins import ROUNDOFF
from theory.model.transitions import Floats

NEGLIGIBLE = 2.0**-900  # dropped, since smaller numbers lose their relative accuracy
MANTISSA = 2**10  # odds round down to this many steps an octave or half, and so repeat
MAX_REACH = 2000  # a wider window is under 5% of its mean, so counts inside it are given up
BLOCK = 2**20  # probabilities that are held at a time


def odds_among_rest(chance: Floats, excluded: Floats | float = 0.0) -> Floats:
    """The odds of an event among the trials that miss a smaller event inside it."""
    return (chance - excluded) / np.maximum(1 - chance, 2.0**-80)


class Tails:
    """``tails[index]`` holds lower bounds on P(X ≥ count), for X ~ Bin(λ) at ``odds[index]``.

    They fall along the counts. Odds may be too high by up to 50 roundings.
    """

    def __init__(self, lam: int, odds: Floats, counts: NDArray[np.int64]) -> None:
        mantissa, exponent = np.frexp(np.where(odds > NEGLIGIBLE, odds, 0) * (1 - 64 * ROUNDOFF))
        coarse = np.ldexp(np.floor(mantissa * MANTISSA) / MANTISSA, exponent)
        distinct, self._rows = np.unique(coarse, return_inverse=True)
        self._table = _tails(lam, distinct, counts)

    def __getitem__(self, index: int | slice | tuple[int | slice, ...]) -> Floats:
        return self._table[self._rows[index]]


def _tails(lam: int, odds: Floats, counts: NDArray[np.int64]) -> Floats:
    mean = lam * odds / (1 + odds)
    centre = np.minimum(np.floor(mean), lam).astype(np.int64)
    # By Bernstein's inequality, X falls this far below its mean with a chance under 2^-58.
    reach = np.ceil(9 * np.sqrt(mean / (1 + odds)) + 30).astype(np.int64)
    tails = (counts <= (centre - reach)[:, None]).astype(float)
    unsettled = (np.abs(counts - centre[:, None]) <= reach[:, None]).any(axis=1) & (odds > 0)
    unsettled &= reach <= MAX_REACH
    widths = np.ceil(2 ** (np.ceil(2 * np.log2(reach)) / 2)).astype(np.int64) + 1
    for width in np.unique(widths[unsettled]).tolist():
        rows = np.flatnonzero(unsettled & (widths == width))
        for part in np.array_split(rows, 1 + len(rows) * width // BLOCK):
            tails[part] = _window(lam, odds[part, None], centre[part, None], width, counts)
    tails = np.minimum.accumulate(tails, axis=1) * (1 - 8 * ROUNDOFF)
    return np.where(tails > NEGLIGIBLE, tails, 0)


def _window(
    lam: int, odds: Floats, centre: NDArray[np.int64], width: int, counts: NDArray[np.int64]
) -> Floats:
    """P(X ≥ count), given that X is within ``width`` of the centre."""
    up, down = centre + np.arange(width), centre - np.arange(width)
    higher = (np.maximum(lam - up, 0) / (up + 1) * odds).cumprod(axis=1)
    lower = (np.maximum(down, 0) / (lam - down + 1) / odds).cumprod(axis=1)
    zero = np.zeros_like(odds)
    weights = np.hstack([zero, lower[:, ::-1], zero + 1, higher, zero])
    place = np.clip(counts - centre + width, 0, 2 * width + 1)
    misses = np.take_along_axis(weights.cumsum(axis=1), place, axis=1)
    hits = np.take_along_axis(weights[:, ::-1].cumsum(axis=1)[:, ::-1], place + 1, axis=1)
    return hits / (hits + misses * (1 + 16 * (width + 1) * ROUNDOFF))
