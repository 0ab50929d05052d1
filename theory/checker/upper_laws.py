"""The upper side's recursion: each count's law, from below in the concave order (§2)."""

from typing import NamedTuple

import numpy as np
from flint import arb

from theory.checker import binomial, comonotone, margins
from theory.checker.floors import Floors
from theory.checker.margins import MOST_HAZARD, NARROWEST_CELL, SMALLEST
from theory.checker.setting import Floats, Setting, below
from theory.checker.witness import Witness, number, numbers

MOST_POINTS = 2000  # of a grid


class Grid:
    """Counts from 0 to λ, chances from 0 to 1, and at most the binomial tails between them.

    The witness has the ``counts``, and the small ``means`` λ·chance, after which the counts serve
    as means. A tail under the share ``negligible`` of its law's first is dropped.
    """

    def __init__(self, setting: Setting, name: str, witness: Witness) -> None:
        lam, self.name, self.witness = setting.lam, name, witness
        self.negligible = number(witness, "negligible", 0.0, 1.0)
        counts = np.unique([0, 1, lam, *numbers(witness, "counts", 0, lam, MOST_POINTS)])
        means = numbers(witness, "means", 0.0, lam, MOST_POINTS)
        self.counts = counts.astype(float)
        self.chances = np.r_[0, means, counts[counts > means[-1]], np.inf] / lam
        if np.diff(self.chances).min() < NARROWEST_CELL:
            raise ValueError(f"the witness's means must rise by λ·{NARROWEST_CELL} or more")
        self.shares = [arb(count) / lam for count in counts.tolist()]
        self.betas = [setting.beta(share) for share in self.shares]
        self.table = table = np.empty((len(self.chances) - 2, len(counts) - 1))
        binomial.spread_tails(lam, self.chances[1:-1], self.counts, binomial.buffer_for(lam), table)
        flat, positive = table == table[:, :1], table > 0
        self.bands = np.c_[flat.cumprod(axis=1).sum(axis=1), positive.sum(axis=1)]

    def selected(self, alpha: float) -> Floats:
        """At most β̃(x) = β(x) − αx, and at most x, at each count: two rising rows."""
        ranked = below(beta - alpha * x for beta, x in zip(self.betas, self.shares, strict=True))
        return np.array([np.maximum.accumulate(ranked), below(self.shares)])


class Generation(NamedTuple):
    """The laws of a generation without an optimum, and at most the chance that it had one."""

    tails: Floats
    hazard: float


class Recursion:
    """Keeps statement (I) from one generation to the next, in which it gives up ``given_up``."""

    def __init__(self, floors: Floors, grid: Grid) -> None:
        self.floors, self.grid, self.shares = floors, grid, grid.selected(floors.alpha)
        self.shape = len(floors.constant), len(grid.counts) - 1
        sources, targets = (floors.ranked + floors.even).tocsr().nonzero()
        terms = (np.bincount(targets).max(initial=0) + 1) * len(grid.counts)
        self.shrink = margins.shrinkage(terms, len(grid.chances))
        self.given_up = margins.rounding_loss(self.shrink, 1 - grid.chances[-3])
        if not self.given_up < 0.5:
            raise ValueError("the witness's last cell of chances is too narrow")
        self._bend = floors.bending and floors.bending(grid.chances[:-1])
        self.starts = sources.searchsorted(np.arange(len(floors.constant) + 1))
        weights = [part.toarray()[sources, targets] for part in (floors.ranked, floors.even)]
        self._links = self.starts, targets.astype(np.intp), np.column_stack(weights) * self.shrink
        cells = self.shape[0] * self.shape[1]
        self._sets, self._steps = np.empty(cells, np.intp), np.empty((3, cells))
        areas, ends = (
            np.zeros((self.shape[0], len(grid.chances))),
            np.empty((2, self.shape[0]), np.intp),
        )
        self._sums = comonotone.Sums(floors.constant, areas, *ends)
        #: The set of each step of the quantile functions that were last summed.
        self.sources = self._sets[:0]

    def empty(self) -> Generation:
        """Every count is at least 0: true of any population."""
        return Generation(np.zeros(self.shape), 0.0)

    def lone(self) -> Generation:
        """One member in every set but the optima."""
        generation = self.empty()
        generation.tails[:-1, 0] = 1
        return generation

    def first(self, chances: Floats) -> Generation:
        """Independent members, each in the sets with at least these chances."""
        return self._bred(chances, steps=0, least=0)

    def next(self, tails: Floats, least: float) -> Generation:
        """The generation after one with these laws. Tails under ``least`` are dropped."""
        steps = comonotone.steps_of(tails, self.shares, self._sets, self._steps)
        self.sources = self._sets[:steps]
        return self._bred(self.floors.constant, steps, least)

    def ratios(self, now: Generation, later: Generation) -> Floats:
        """E min(N, c) in the later laws over that in the present ones, at each count of the grid.

        Equal laws may be left out. Each is a quotient of two sums with a term for each count.
        """
        widths, changed = np.diff(self.grid.counts), (now.tails != later.tails).any(axis=1)
        changed[-1] = True
        before, after = ((x.tails[changed] * widths).cumsum(axis=1) for x in (now, later))
        return np.where((before > 0) | (after > 0), after / before, 1)

    def _bred(self, constant: Floats, steps: int, least: float) -> Generation:
        """Breeding, finishing and giving up."""
        grid, order, tails = self.grid, np.argsort(-self._steps[0, :steps]), np.empty(self.shape)
        sums = self._sums._replace(totals=constant * self.shrink)
        comonotone.sum_and_spread(order, self._sets, self._steps, self._links, grid.chances, sums)
        if self._bend:
            self._bend(sums)
        comonotone.breed(sums, grid.chances, grid.table, grid.bands, self.shrink, tails)
        found, least = tails[-1, sums.firsts[-1]], max(least, SMALLEST)
        hazard = min(found, MOST_HAZARD) if found > SMALLEST else 0.0
        comonotone.renormalise(tails, sums, hazard, self.given_up, least, grid.negligible)
        return Generation(tails, hazard)
