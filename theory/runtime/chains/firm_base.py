"""The base chain, whose base of members never dips, for weak selection.

State (j, i): at least g members on level j or above, and at least i < g above level j. The chain
with excursions builds its steps from the same `Offspring`.
"""

from collections.abc import Iterator

import numpy as np
from flint import arb
from numpy.typing import NDArray

from theory.checker.margins import ROUNDOFF
from theory.model import EA
from theory.model.transitions import Floats
from theory.runtime.chains.binomial import Tails, odds_among_rest
from theory.runtime.chains.ladder import Ladder, count_grid, selected
from theory.runtime.chains.solver import Step, cells, expected_generations


class Offspring:
    """The tails of the counts that a base of g members leads to, on a grid that ends at g."""

    def __init__(self, ea: EA, ladder: Ladder, g: int, points: int) -> None:
        self.lam, self.ladder = ea.lam, ladder
        self.counts = count_grid(g, points)
        self.beta = selected(ea, self.counts)
        #: β(i/λ) for the states: i = 0, and every count but g.
        self.ahead = np.concatenate([[0], self.beta[:-1]])
        # On a hard level the scaled rate is not a true one, so nothing can be built on it.
        self.upgrade = np.where(np.array(ladder.shift, bool), 0, ladder.jumps[:, 0])
        self.upgrade[-1] = ladder.jumps[-1, 0]

    def tails(self, chances: Floats, counts: NDArray[np.int64] | None = None) -> Tails:
        odds = odds_among_rest(chances * (1 - 8 * ROUNDOFF))
        return Tails(self.lam, odds, self.counts if counts is None else counts)

    def from_base(self, beta: float) -> Floats:
        """For each level, the chance of a parent on it or above; on level 0 that is certain."""
        return np.where(np.arange(self.ladder.top) == 0, 1, beta)

    def rises(self, beta: float) -> Tails:
        """By level and state, the count above the level, if the base is selected with ``beta``."""
        keeps = np.maximum(np.append(self.ladder.stay[1:], 0), self.upgrade)
        arrivals = (self.from_base(beta) * self.upgrade)[:, None]
        return self.tails(arrivals + (keeps - self.upgrade)[:, None] * self.ahead)

    def within(self, j: int, risen: Floats, holds: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The moves among the states of level j, and each state's chance of leaving upwards."""
        leaves = risen[:, :1] if j == self.ladder.top - 1 else risen[:, -1:]
        remains = np.maximum(holds * from_zero(risen), leaves)
        return -np.diff(remains, append=leaves), leaves

    def shift(self, j: int) -> int:
        return self.ladder.shift[j] if j == self.ladder.top - 1 else 0

    def uniform_start(self, uniform: Floats) -> Floats:
        """For each level, the chance that it is the highest with g members of a uniform P_0."""
        return cells(np.minimum.accumulate(self.tails(uniform, self.counts[-1:])[:][:, 0]))


def from_zero(tails: Floats) -> Floats:
    """Tails at the counts 1, …, g as tails at the states 0, …, the last count below g."""
    return np.pad(tails[:, :-1], ((0, 0), (1, 0)), constant_values=1)


def base_generations(ea: EA, ladder: Ladder, uniform: Floats | None, g: int, points: int) -> arb:
    """An upper bound on the expected number of generations, with a base of g members."""
    base = Offspring(ea, ladder, g, points)
    holds = base.tails(base.from_base(base.beta[-1]) * ladder.stay, base.counts[-1:])
    rises, seeds = base.rises(base.beta[-1]), base.tails(base.upgrade[:, None] * base.ahead)

    def steps() -> Iterator[tuple[int, Step]]:
        for j in reversed(range(ladder.top)):
            stay, leaves = base.within(j, rises[j], holds[j])
            # Members two levels up give the next level a head start, unless they end the run.
            head_start = seeds[j + 1] if j + 2 < ladder.top else 0 * stay
            yield j, Step(stay, [(j + 1, leaves * cells(from_zero(head_start)))], base.shift(j))

    start = None
    if uniform is not None:
        empty = np.eye(1, len(base.counts))
        moves = [(j, chance * empty) for j, chance in enumerate(base.uniform_start(uniform))]
        start = Step(np.zeros((1, 1)), moves)
    return expected_generations(steps(), ladder.top, 0, start)
