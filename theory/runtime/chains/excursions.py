"""A base that may dip and recover, for weak selection in a small population.

A level begins with g members on it or above. It is won when g members are above it, and lost only
when fewer than ``floor`` are left on it or above.
"""

import numpy as np
from flint import arb

from theory.model import EA
from theory.model.transitions import Floats
from theory.runtime.chains.firm_base import Offspring
from theory.runtime.chains.ladder import Ladder
from theory.runtime.chains.solver import cells, one_level, one_thread


@one_thread()
def excursion_generations(
    ea: EA, ladder: Ladder, uniform: Floats | None, g: int, floor: int, points: int
) -> arb:
    """An upper bound on the expected number of generations."""
    base = Offspring(ea, ladder, g, points)
    alive = base.counts >= floor
    rises = base.rises(base.beta[alive][0])
    kept = base.tails(ladder.stay[:, None] * base.beta[alive], base.counts[alive])
    # From the start of each level: the time until the optimum or a loss, and the chance of no loss.
    outlooks = [(arb(0), arb(1))]
    for j in reversed(range(ladder.top)):
        time, chance = one_level(*base.within(j, rises[j]), state=0, shift=base.shift(j))
        wait = (time / chance).upper()
        won = (1 - wait * collapse_risk(kept[j])).lower() if j else arb(1)
        if not (wait.is_finite() and won > 0):
            return arb("inf")
        outlooks.append((wait + won * outlooks[-1][0], won * outlooks[-1][1]))
    worst = outlooks[-1][0] / outlooks[-1][1]
    if uniform is None:
        return worst
    # What the roundings of these chances leave over starts from the worst population.
    claims = [arb(chance) * (1 - 2**-50) for chance in base.uniform_start(uniform)]
    times = [time + (1 - chance) * worst for time, chance in reversed(outlooks)]
    return sum(x * time for x, time in zip(claims, times, strict=True)) + (1 - sum(claims)) * worst


def collapse_risk(tails: Floats) -> arb:
    """The chance that a base of g falls below the floor before it is g again, from above."""
    dips = cells(tails) * (np.arange(len(tails)) < len(tails) - 1)
    return 1 - one_level(dips, tails[:, -1:], state=-1)[1]
