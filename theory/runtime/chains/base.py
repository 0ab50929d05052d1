"""The base chain, for weak selection.

State (j, i): at least g members on level j or above, and at least i < g above level j.
"""

import math
from collections.abc import Iterator

import numpy as np
from flint import arb

from theory.algorithms import EA
from theory.runtime.chains.binomial import ROUNDING, Tails, odds_of
from theory.runtime.chains.ladder import Ladder, count_grid, selected
from theory.runtime.chains.solver import Step, cells, expected_generations

MAX_POINTS = 400


def base_generations(ea: EA, ladder: Ladder, uniform: bool, g: int, points: int) -> arb:
    """An upper bound on the expected number of generations, with a base of g members."""
    counts = count_grid(g, points)
    beta = selected(ea, counts)
    ahead = np.concatenate([[0], beta[:-1]])  # β(i/λ) for the states i = 0 and all counts but g
    base = np.full(ladder.top, beta[-1])
    base[0] = 1  # every parent is on level 0 or above
    # On a hard level the scaled rate is not a true one, so the chain cannot build on it.
    upgrade = np.where(np.array(ladder.shift, bool), 0, ladder.jumps[:, 0])
    upgrade[-1] = ladder.jumps[-1, 0]
    keeps = np.maximum(np.append(ladder.stay[1:], 0), upgrade)

    def tails(chances: np.ndarray, at: np.ndarray = counts) -> Tails:
        return Tails(ea.lam, odds_of(chances * (1 - 8 * ROUNDING)), at)

    holds = tails(base * ladder.stay, counts[-1:])
    rises = tails((base * upgrade)[:, None] + (keeps - upgrade)[:, None] * ahead)
    seeds = tails(upgrade[:, None] * ahead)

    def steps() -> Iterator[tuple[int, Step]]:
        for j in reversed(range(ladder.top)):
            last = j == ladder.top - 1
            risen = rises[j]
            leaves = risen[:, :1] if last else risen[:, -1:]
            remains = np.maximum(holds[j] * _from_zero(risen), leaves)
            stay = -np.diff(remains, append=leaves)
            # Members two levels up give the next level a head start, unless they end the run.
            head_start = seeds[j + 1] if j + 2 < ladder.top else 0 * risen
            move = leaves * cells(_from_zero(head_start))
            yield j, Step(stay, [(j + 1, move)], ladder.shift[j] if last else 0)

    start = None
    if uniform and ladder.uniform is not None:
        reached = cells(np.minimum.accumulate(tails(ladder.uniform, counts[-1:])[:][:, 0]))
        empty = np.eye(1, len(counts))
        start = Step(np.zeros((1, 1)), [(j, chance * empty) for j, chance in enumerate(reached)])
    return expected_generations(steps(), ladder.top, 0, start)


def base_sizes(ea: EA, ladder: Ladder) -> tuple[int, int] | None:
    """The largest base that can sustain itself, and a grid fine enough to show its growth."""
    counts = count_grid(ea.lam, 200)
    growth = ea.lam * selected(ea, counts) * ladder.stay.min() / counts
    if not growth.max() > 1:
        return None
    largest = int(counts[growth > 1][-1])
    wanted = 8 * math.log(largest) / math.log(growth.max())
    affordable = math.sqrt(3e7 / ladder.top)
    return largest, int(np.clip(min(wanted, affordable), 64, MAX_POINTS))


def _from_zero(tails: np.ndarray) -> np.ndarray:
    """Tails at the counts 1, …, g as tails at the states 0, …, the last count below g."""
    return np.pad(tails[:, :-1], ((0, 0), (1, 0)), constant_values=1)
