"""Lower bounds on binomial tails, from +, −, × and / alone, so that every rounding is counted."""

import numpy as np
from numpy.typing import NDArray

from theory.checker.margins import ROUNDOFF
from theory.model.transitions import Floats

NEGLIGIBLE = 2.0**-900  # dropped, since smaller numbers lose their relative accuracy
MANTISSA = 2**10  # odds round down to this many steps an octave or half, and so repeat
MAX_REACH = 2000  # a wider window is under 5% of its mean, so counts inside it are given up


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
    from theory.runtime.chains.window import write_tails  # loads numba

    mean = lam * odds / (1 + odds)
    centre = np.minimum(np.floor(mean), lam).astype(np.int64)
    # By Bernstein's inequality, X falls this far below its mean with a chance under 2^-58.
    reach = np.ceil(9 * np.sqrt(mean / (1 + odds)) + 30).astype(np.int64)
    tails = (counts <= (centre - reach)[:, None]).astype(float)
    has_count = counts.searchsorted(centre + reach, "right") > counts.searchsorted(centre - reach)
    rows = np.flatnonzero(has_count & (odds > 0) & (reach <= MAX_REACH))
    widths = np.ceil(2 ** (np.ceil(2 * np.log2(reach[rows])) / 2)).astype(np.int64) + 1
    space = np.empty((2, 2 * widths.max(initial=0) + 3))
    write_tails(lam, odds, np.c_[rows, centre[rows], widths], counts, space, tails)
    np.minimum.accumulate(tails, axis=1, out=tails)
    tails *= 1 - 8 * ROUNDOFF
    return tails * (tails > NEGLIGIBLE)
