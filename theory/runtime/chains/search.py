"""Which chain to solve, and with what base."""

import math
from typing import NamedTuple

import numpy as np
from flint import arb

from theory.model.algorithms import EA
from theory.runtime.chains.excursions import excursion_generations
from theory.runtime.chains.firm_base import base_generations
from theory.runtime.chains.front import free_rider_generations, front_generations
from theory.runtime.chains.ladder import Ladder, count_grid, selected
from theory.support.numeric.search import minimise

FRONT_POINTS = 80
MAX_POINTS = 400
MAX_ENTRIES = 3e7  # levels × points², which is what a chain costs
FIRM_MARGIN = 5  # standard deviations: with fewer, a base dips often enough to track its dips
BASE_SHARES = (0.8, 0.3, 0.55)  # of the largest base, for one that dips
FLOOR_SHARES = (0.05, 0.2, 0.5)  # of that base


class Choice(NamedTuple):
    """A chain, the size of its grid of counts, and its base and floor if it has them."""

    chain: str
    points: int
    g: int | None = None
    floor: int | None = None


class Bases(NamedTuple):
    """The largest base that can sustain itself, and a grid fine enough to show its growth.

    ``margin`` is the most standard deviations by which any base's offspring exceed it.
    """

    largest: int
    points: int
    margin: float


def most_points(ladder: Ladder) -> int:
    """The finest grid on which a chain is solved in seconds."""
    return int(np.clip(math.sqrt(MAX_ENTRIES / ladder.top), FRONT_POINTS, MAX_POINTS))


def generations(ea: EA, ladder: Ladder, choice: Choice) -> arb:
    """One chain's upper bound on the expected number of generations."""
    match choice:
        case Choice("front", points):
            return front_generations(ea, ladder, ladder.uniform, points)
        case Choice("free-riders", points):
            return free_rider_generations(ea, ladder, points)
        case Choice("base", points, int(g)):
            return base_generations(ea, ladder, ladder.uniform, g, points)
        case Choice("excursions", points, int(g), int(floor)):
            return excursion_generations(ea, ladder, ladder.uniform, g, floor, points)
    raise ValueError(f"{choice} is no chain")


class Search:
    """The chains that were tried for one algorithm and ladder. It runs inside `precision`."""

    def __init__(self, ea: EA, ladder: Ladder) -> None:
        self.ea, self.ladder = ea, ladder
        self.tried: dict[Choice, arb] = {}

    @property
    def best(self) -> Choice:
        return min(self.tried, key=self.score)

    def score(self, choice: Choice) -> float:
        """The logarithm of a chain's bound."""
        if choice not in self.tried:
            self.tried[choice] = generations(self.ea, self.ladder, choice)
        value = self.tried[choice]
        return float(value.log()) if value.is_finite() else math.inf

    def try_fronts(self, has_riders: bool) -> None:
        self.score(Choice("front", FRONT_POINTS))
        if has_riders:
            self.score(Choice("free-riders", FRONT_POINTS))

    def try_bases(self) -> None:
        if self._front_is_safe() or not (bases := self._bases()):
            return
        if bases.margin > FIRM_MARGIN:
            self._try_firm(bases, span=6, grid=4, steps=5)
        else:
            self._try_firm(bases, span=2, grid=3, steps=2)
            self._try_dipping(bases)

    def _try_firm(self, bases: Bases, span: float, grid: int, steps: int) -> None:
        def score(log_g: float) -> float:
            return self.score(Choice("base", bases.points, round(math.exp(log_g))))

        high = math.log(bases.largest)
        minimise(score, max(high - span, 0), high, grid=grid, steps=steps)

    def _try_dipping(self, bases: Bases) -> None:
        def score(g_share: float, floor_share: float) -> float:
            g = math.ceil(g_share * bases.largest)
            return self.score(Choice("excursions", bases.points, g, math.ceil(floor_share * g)))

        floor_share = min(FLOOR_SHARES, key=lambda share: score(max(BASE_SHARES), share))
        for g_share in BASE_SHARES:
            score(g_share, floor_share)

    def _front_is_safe(self) -> bool:
        """Whether a lone leader so rarely dies out that a base could not help."""
        copies = self.ea.lam * self.ea.selection.cumulative(1 / self.ea.lam)
        return bool(copies * self.ladder.stay.min() > math.log(self.ladder.top) + 4)

    def _bases(self) -> Bases | None:
        counts = count_grid(self.ea.lam, 200)
        growth = self.ea.lam * selected(self.ea, counts) * self.ladder.stay.min() / counts
        if not growth.max() > 1:
            return None
        largest = int(counts[growth > 1][-1])
        wanted = 8 * math.log(min(largest, 10**5)) / math.log(growth.max())
        affordable = math.sqrt(MAX_ENTRIES / self.ladder.top)
        margin = np.max((growth - 1) * np.sqrt(counts / np.maximum(growth, 1)))
        return Bases(largest, int(np.clip(min(wanted, affordable), 64, MAX_POINTS)), float(margin))
