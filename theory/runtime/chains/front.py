"""The front chain, for strong selection. State (j, i): at least i members on level j or above."""

from collections.abc import Iterator

import numpy as np
from flint import arb

from theory.checker.margins import ROUNDOFF
from theory.model import EA
from theory.model.transitions import Floats
from theory.runtime.chains.binomial import Tails, odds_among_rest
from theory.runtime.chains.ladder import Ladder, count_grid, selected
from theory.runtime.chains.solver import Step, cells, expected_generations


def front_generations(
    ea: EA, ladder: Ladder, uniform: Floats | None, points: int, lone: bool = False
) -> arb:
    """An upper bound on the expected number of generations.

    With ``lone``, the chain enters every level with one member only.
    """
    counts = count_grid(ea.lam, points)
    rates = np.minimum.accumulate(np.column_stack([ladder.stay, ladder.jumps]), axis=1)
    chances = rates[:, :, None] * selected(ea, counts) * (1 - 4 * ROUNDOFF)
    tails = Tails(ea.lam, _nested_odds(chances, axis=1), counts)

    def steps() -> Iterator[tuple[int, Step]]:
        for j in reversed(range(ladder.top)):
            used = 1 + np.count_nonzero(ladder.jumps[j])
            stay, *moves = _highest(tails[j, :used])
            if lone:
                moves = [move.sum(axis=1, keepdims=True) * (counts == 1) for move in moves]
            yield j, Step(stay, list(zip(ladder.targets[j], moves, strict=False)), ladder.shift[j])

    start = None
    if uniform is not None:
        first = _highest(Tails(ea.lam, _nested_odds(uniform[:, None], axis=0), counts)[:])
        start = Step(np.zeros((1, 1)), list(enumerate(first)))
    return expected_generations(steps(), ladder.top, len(counts) - 1, start)


def free_rider_generations(ea: EA, ladder: Ladder, points: int) -> arb:
    """The same on LeadingOnes from a uniform start, where half of the levels are skipped.

    How many members a record has when it is not skipped is unknown, so each starts with one.
    """
    return front_generations(ea, ladder, None, points, lone=True) / 2


def _nested_odds(chances: Floats, axis: int) -> Floats:
    """The odds that a child reaches each level, given that it misses the next."""
    higher = np.roll(chances, -1, axis)
    np.moveaxis(higher, axis, 0)[-1] = 0
    return odds_among_rest(chances, higher)


def _highest(tails: Floats) -> Floats:
    """For each level (first axis), the chance that it is the highest reached, with each count."""
    missed = np.cumprod(1 - tails[:0:-1, :, :1], axis=0)[::-1]
    return cells(tails) * np.concatenate([missed, np.ones_like(tails[:1, :, :1])])
