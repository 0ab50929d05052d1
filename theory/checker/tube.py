"""Caps on those who outrank a set, from floors and caps on all counts (valleys proof, §3 and §4).

The proof is docs/valleys-upper-proof.md. A *box* holds limits on a population's counts, and the
*tube* is a box for each generation. A run that leaves it is given up.
"""

from typing import NamedTuple

import numpy as np
from flint import arb

from theory.checker import binomial
from theory.checker.margins import BINOMIAL_CUT, ODDS_ROUNDING, summed
from theory.checker.setting import Floats, Indices, Order, Setting, above, below
from theory.checker.witness import Witness, number
from theory.compiling import inner, kernel, merged

#: At least 1/(1 − 1/e), the factor of Lemma 5.
SIZE_BIAS = 1.582


class Classes(NamedTuple):
    """A partition of the strings: each class's rank in fitness, and at least each move's chance."""

    level: Order
    moves: Floats


class Ranks:
    """Bounds on b(i), the chance to select the i-th best member, on cells a ``stride`` wide.

    As b falls, it lies between the mean values on the cells before and after that of i.
    """

    def __init__(self, setting: Setting, stride: float) -> None:
        lam, points = setting.lam, [0]
        while points[-1] < lam:
            points.append(points[-1] + max(1, int(stride * min(points[-1], lam - points[-1]))))
        self.points, widths = np.array(points, float), np.diff(points)
        betas = np.array([setting.beta(arb(point) / lam) for point in points])
        means = np.diff(betas) / widths.tolist()
        low, high, self.betas = below(means), above(means), below(betas)
        self.least = np.where(widths == 1, low, np.r_[low[1:], 0])
        most = np.where(widths == 1, high, np.r_[1, high[:-1]])
        self.sums = np.pad(widths * np.array([self.least, most]), ((0, 0), (1, 0))).cumsum(axis=1)

    def single(self, ranks: Floats) -> Floats:
        """At most b at these ranks, from 1 to λ."""
        return self.least[self.points.searchsorted(ranks) - 1]

    def mean(self, ranks: Floats) -> Floats:
        """At most the mean of b up to these ranks, but for a few roundings."""
        return np.interp(ranks, self.points, self.betas) / ranks


class Box(NamedTuple):
    """Limits on a population without an optimum.

    From ``floors[l]`` to ``caps[l]`` members are on level l or above, and class k has at most
    ``class_caps[k]``.
    """

    floors: Floats
    caps: Floats
    class_caps: Floats


class Tube:
    """From one generation's box to the next's, each of whose limits fails with the ``risk``."""

    def __init__(self, setting: Setting, classes: Classes, witness: Witness) -> None:
        self.lam, self.classes = setting.lam, classes
        self.risk, self.lumped = (number(witness, key, 0.0, 0.1) for key in ("risk", "lumped"))
        self.ranks = Ranks(setting, number(witness, "stride", 1e-3, 0.1))
        top, everyone = classes.level.max(), float(setting.lam)
        self.tops = classes.level >= np.arange(top)[:, None]
        self.widest = Box(np.zeros(top), np.full(top, everyone), everyone * (classes.level < top))
        self.widest.floors[0] = everyone
        self._weights = binomial.buffer_for(setting.lam)

    def chances(self, box: Box, sets: Floats) -> Floats:
        """At least the chance that a population in the box has a child in each set (Lemma 4)."""
        level, moves = self.classes
        parents = level < level.max()
        rates = sets @ moves[parents].T
        order = np.argsort(-rates, axis=1, kind="stable")
        gaps = -np.diff(np.take_along_axis(rates, order, axis=1))
        chances, limits = rates.min(axis=1), (box.floors, box.caps, box.class_caps[parents])
        ranks, on_level = (self.ranks.points, *self.ranks.sums), np.empty(level.max())
        add_layers(chances, gaps, order, level[parents], limits, ranks, self.lumped, on_level)
        return np.minimum(chances + summed(16 * (len(level) + 1) * len(ranks[0])), 1)

    def caps(self, chances: Floats, risks: Floats) -> tuple[Floats, Floats]:
        """For each risk and chance, a cap on Bin(λ, chance), and at least the chance to pass it."""
        caps, tails = np.zeros((2, len(risks), len(chances)))
        caps[:] = self.lam
        if risks[-1] > 0:
            quantiles(self.lam, chances, risks, self._weights, caps, tails)
        return caps, tails

    def after(self, box: Box) -> tuple[Box, float]:
        """The next generation's box, and the η of Lemma 5 for leaving it."""
        if self.risk == 0:
            return self.widest, 0.0
        lam, top = self.lam, len(self.tops)
        sets = np.r_[~self.tops[1:], self.tops[1:], np.eye(len(box.class_caps))]
        (caps,), (tails,) = self.caps(self.chances(box, sets), np.array([self.risk]))
        caps = np.minimum(caps + 1, lam)  # one child may be anywhere
        outside, inside, of_class = np.split(caps, [top - 1, 2 * top - 2])
        later = Box(np.r_[lam, lam - outside], np.r_[lam, inside], of_class)
        return later, SIZE_BIAS * tails[caps < lam].sum() * (1 + summed(len(tails)))


@kernel
def add_layers(
    chances: Floats,
    gaps: Floats,
    orders: Indices,
    level: Order,
    box: tuple[Floats, Floats, Floats],
    ranks: tuple[Floats, ...],
    lumped: float,
    on_level: Floats,
) -> None:
    """Add each gap between sorted rates, times the `selected` chance of the classes above it.

    Gaps are added up until they exceed ``lumped``, and then all count as the last of them.
    ``on_level`` is space to work in.
    """
    floors, caps, class_caps = box
    for target in range(len(chances)):
        on_level[:], gap = 0, 0.0
        for place in range(gaps.shape[1]):
            joining = orders[target, place]
            on_level[level[joining]] += class_caps[joining]
            gap += gaps[target, place]
            if gap > lumped or place == gaps.shape[1] - 1:
                chances[target] += gap * selected(on_level, floors, caps, ranks)
                gap = 0.0


@merged
def selected(on_level: Floats, floors: Floats, caps: Floats, ranks: tuple[Floats, ...]) -> float:
    """At least the chance of a parent in a set U with at most so many members on each level.

    They take the best ranks that the box allows, and the others get at least the rest (Lemma 3).
    """
    least, most = (ranks[0], ranks[1]), (ranks[0], ranks[2])
    inside = outside = counted = of_inside = of_outside = 0.0
    for level in range(len(floors) - 1, -1, -1):
        inside = max(inside, min(inside + on_level[level], caps[level] - outside))
        forced = max(outside, floors[level] - inside)
        if forced > outside or level == 0:
            of_inside += up_to(most, inside + outside) - up_to(most, counted + outside)
            of_outside += up_to(least, inside + forced) - up_to(least, inside + outside)
            counted, outside = inside, forced
    return min(of_inside, 1 - of_outside)


@inner
def up_to(curve: tuple[Floats, Floats], rank: float) -> float:
    """Interpolate between the sums of b up to some ranks."""
    points, sums = curve
    cell = np.searchsorted(points[:-1], rank, "right") - 1
    part = min((rank - points[cell]) / (points[cell + 1] - points[cell]), 1.0)
    return sums[cell] + (sums[cell + 1] - sums[cell]) * part


@kernel
def quantiles(
    lam: int, chances: Floats, risks: Floats, weights: Floats, caps: Floats, tails: Floats
) -> None:
    """Write caps that Bin(λ, chance) passes with at most the rising ``risks``, and those tails."""
    for column in range(len(chances)):
        chance = chances[column]
        least, first, end = binomial.window(lam, chance, 1 - chance, BINOMIAL_CUT, weights)
        scale = (1 + (end - first + 1) * ODDS_ROUNDING) / weights[first:end].sum()
        place, beyond = end - 1, lam * BINOMIAL_CUT
        for row in range(len(risks)):
            while place > first and (beyond + weights[place]) * scale <= risks[row]:
                place, beyond = place - 1, beyond + weights[place]
            if beyond * scale <= risks[row]:
                caps[row, column], tails[row, column] = least + place - first, beyond * scale
