"""Each member's chance to be selected, in many populations at once, with tiny chances kept."""

from bisect import bisect_left
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from sim.mutation import Floats
from theory.model.shape import shape_of
from theory.selections import Selection
from theory.support.numeric import precision

MAX_TABLE = 2**20  # for a larger λ, β is evaluated where it is needed
MAX_WORST = 20_000  # ranks whose small chances of selection are worked out one by one


class Selector:
    """A selection among λ members, whose fitness is one of ``values`` plus N(0, ``sigma``²)."""

    def __init__(self, selection: Any, lam: int, values: NDArray[Any], sigma: float) -> None:
        self.selection, self.lam, self.table = selection, lam, None
        if selection.has_beta:
            self.worst = _worst_shares(selection, lam)
            self.table = self._best(np.arange(lam + 1)) if lam <= MAX_TABLE else None
        elif sigma:
            raise ValueError(f"{selection} needs values of at least 0, unlike Gaussian noise's")
        else:
            selection.require_fitness(values)

    def chances(self, values: NDArray[Any], counts: NDArray[Any]) -> Floats:
        """The chance of one member of each group, from the groups' ``values`` and ``counts``.

        Both have a row for each population. Groups may tie, be empty, and come in any order.
        """
        if not self.selection.has_beta:
            shares = self.selection.shares(counts, values) if len(counts) else counts
            return shares / np.maximum(counts, 1)
        rows = np.arange(len(values))[:, None]
        order = rows, np.argsort(-values, axis=1)
        values, begins = values[order], np.ones(values.shape, bool)
        begins[:, 1:] = values[:, 1:] != values[:, :-1]
        # The first of some tied groups takes the ranks of them all, and shares them out.
        ends = np.where(np.roll(begins, -1, axis=1), counts[order].cumsum(axis=1), self.lam)
        ends = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
        each = self.shares(ends) / np.maximum(np.diff(ends, prepend=0), 1)
        chances = np.empty(values.shape)
        chances[order] = each[
            rows, np.maximum.accumulate(begins * np.arange(ends.shape[1]), axis=1)
        ]
        return chances

    def shares(self, ends: NDArray[Any]) -> Floats:
        """Under a ranking, the chance of each group, where the groups end at these ranks."""
        edges = np.zeros((len(ends), ends.shape[1] + 1), np.int64)
        edges[:, 1:] = ends
        best, worst = self._best(edges), self.worst.take(self.lam - edges, mode="clip")
        is_low = edges[:, :-1] > self.lam - len(self.worst)
        return np.where(is_low, worst[:, :-1] - worst[:, 1:], best[:, 1:] - best[:, :-1]).clip(0)

    def selected_ranks(self) -> int:
        """How many ranks, from the best, are ever selected, as far as floats tell."""
        if not self.selection.has_beta:
            return self.lam
        return bisect_left(range(self.lam), True, key=lambda rank: self._best(np.array(rank)) == 1)

    def _best(self, ranks: NDArray[Any]) -> Floats:
        """The chance to select among so many of the best."""
        if self.table is None:
            return self.selection.cumulative(ranks / self.lam)
        return self.table[ranks]


def _worst_shares(selection: Selection, lam: int) -> Floats:
    """The chance to select among the i worst members, for as long as 1 − β would lose digits."""
    rough = 1 - selection.cumulative(1 - np.arange(1, min(lam, MAX_WORST)) / lam)
    count = int(np.sum(rough < np.clip(0.1 / lam, 1e-6, 1e-3)))
    shares, beta = np.zeros(count + 1), shape_of(selection).beta
    with precision(128 if rough.all() else 1200):  # the more resolves the least float beside 1
        for i in range(count, 0, -1):
            shares[i] = max(0.0, float((1 - beta(arb(lam - i) / lam)).mid()))
            if shares[i] == 0:
                break
    return shares
