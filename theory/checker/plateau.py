"""The wait on a plateau, whose members are selected alike (§6 of docs/valleys-lower-proof.md)."""

import numpy as np
from flint import arb

from theory.checker.drift import MOST_STEPS, ends_of
from theory.checker.margins import DRIFT_MARGIN, NEGLIGIBLE_ON_PLATEAU, SMALLEST
from theory.checker.setting import Setting, above, below, uniform_shares
from theory.checker.survival import Proved
from theory.checker.witness import Witness, number, numbers


def by_plateau(setting: Setting, witness: Witness) -> Proved:
    """At most E[τ], from the classes of a ``plateau``, its edge first, and some ``ends``.

    A step keeps Lemma 8: for the next ``sizes`` and ``dangers``, the population's mean danger,
    weighted by size, is at least what is expected of that mean for the present ones. The best
    number of steps counts, up to the witness's.
    """
    if (level := setting.level) is None:
        raise ValueError("a plateau needs a function of |x|, and selection by rank")
    n, lam, (low, high) = len(level) - 1, setting.lam, setting.moves()
    plateau, is_end = numbers(witness, "plateau", 0, n, n), ends_of(level, witness)
    if len(set(plateau)) < len(plateau) or np.ptp(level[plateau]) or is_end[plateau].any():
        raise ValueError("the witness's plateau must have distinct classes that tie, and no end")
    others, shares = ~np.isin(np.arange(n + 2), plateau), uniform_shares(n)
    # The first population is bred like the children of one more parent, in the last row.
    low, high = np.r_[low, [below(shares)]], np.r_[high, [above(shares)]]
    danger, size = high @ is_end * DRIFT_MARGIN, np.ones(n + 2)
    behind = np.flatnonzero(others[:-1] & ~is_end)
    low, high, best = low[:, plateau], high[:, plateau], arb(0)
    is_near = high.sum(axis=1) * DRIFT_MARGIN > NEGLIGIBLE_ON_PLATEAU
    start = 1 / arb(DRIFT_MARGIN) - lam * arb(danger[-1])
    for steps in range(number(witness, "steps", 0, MOST_STEPS) + 1):
        dangers = np.maximum.accumulate(danger[plateau].clip(min=danger[behind].max(initial=0)))
        if not (dangers[-1] < 1 and size[plateau[0]] > NEGLIGIBLE_ON_PLATEAU):
            break
        hazard = lam * (arb(dangers[-1]) + lam * (steps + 1) * arb(NEGLIGIBLE_ON_PLATEAU))
        best, sizes = best.max(start / hazard), size[plateau]
        size = low @ sizes / DRIFT_MARGIN
        size[plateau] = np.minimum.accumulate(size[plateau][::-1])[::-1]
        danger = (high @ (sizes * dangers) + SMALLEST) * DRIFT_MARGIN / size
        danger[others & ~is_near] = 0
        start -= lam * arb(max(danger[-1], dangers[0]))
        size /= size[plateau[-1]]
    return Proved(best, witness)
