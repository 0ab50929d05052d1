"""The next generations of many histograms, drawn given that some rare event happens.

Here a class is a number of ones that is not optimal, and classes are numbered from the fittest.
Once the law of a child's class is known, so is the chance of each of these events, for each class
c, and a generation can be drawn given any of them. No event lets a child be optimal.

`LEADER`
    The fittest child is of class c.
`ALIKE`
    All children are. Where this event is in use, `LEADER` leaves it out.
`PRESENT`
    Some child is. This follows a lineage that is rare and unfit, as across a gap.
`RANKED`
    Some child is, and just so many are fitter. This follows a population that loses its best.

All chances are logarithms, as a run may rest on some that no float can hold.
"""

from typing import Any

import numpy as np
from scipy.special import gammaln

from sim.engines.draws import Array
from sim.mutation import Floats

LEADER, ALIKE, PRESENT, RANKED = range(4)
TINY = 1e-300  # stands in for a 0 by which a formula would divide


class Brood:
    """The λ children of each of many populations.

    ``laws`` has a row for each population and a column for each class. Where it is too small to
    be right, ``faint`` has the true logarithm, and elsewhere it has −inf. ``optimal`` is the chance
    that a child is an optimum. ``ranks`` is how many are fitter, in each class's `RANKED` event.
    """

    def __init__(
        self, lam: int, laws: Floats, faint: Floats, optimal: Floats, ranks: Array, has_alike: bool
    ) -> None:
        self.lam, self.laws, self.faint, self.ranks = lam, laws, faint, ranks
        self.has_alike, self.later = has_alike, np.full(laws.shape, TINY)
        self.later[:, :-1] += laws[:, :0:-1].cumsum(axis=1)[:, ::-1]
        #: For each class, the chance that a child is no fitter. Its factors keep their digits.
        self.no_fitter = np.empty(laws.shape)
        self.no_fitter[:, 0] = -np.log1p(optimal / (laws[:, 0] + self.later[:, 0]))
        self.no_fitter[:, 1:] = -np.log1p(laws[:, :-1] / self.later[:, :-1])
        self.no_fitter.cumsum(axis=1, out=self.no_fitter)

    def chances(self, event: int, classes: Array | slice) -> Floats:
        """The chance of an event, for each population and each of these classes."""
        here, others, faint = (x[:, classes] for x in (self.laws, self.later, self.faint))
        trials: Any = self.lam
        allowed, ways = self.no_fitter[:, classes], 0.0
        if event == ALIKE:
            return trials * np.where(faint > -np.inf, faint, allowed - np.log1p(others / here))
        if event != LEADER:
            fitter = np.c_[np.zeros(len(here)), self.laws[:, :-1].cumsum(axis=1)][:, classes]
            if event == PRESENT:
                allowed, others = self.no_fitter[:, :1], others + fitter
            else:
                trials = self.lam - (ranks := self.ranks[classes])
                ways = gammaln(self.lam + 1) - gammaln(ranks + 1) - gammaln(trials + 1)
                ways = ways + ranks * np.log(fitter)
        if event == LEADER and self.has_alike:  # some of the rarer kind, but not only those
            odds = np.minimum(here / others, others / here)
            some = -np.expm1(-trials * np.log1p(odds)) - (odds / (1 + odds)) ** trials
            some *= others > TINY
        else:
            some = -np.expm1(-trials * np.log1p(here / others))
        some = np.where(faint > -np.inf, np.log(trials) + faint - allowed, np.log(some))
        return ways + trials * allowed + some

    def draw(self, generator: Any, events: Array, parents: Array, classes: Array) -> Array:
        """For each of these events, the counts by class of a generation in which it happens."""
        laws, place = self.laws[parents], np.arange(self.laws.shape[1]) - classes[:, None]
        here = np.maximum(self.laws[parents, classes], TINY)
        is_other = np.where((events == PRESENT)[:, None], place != 0, place > 0)
        others = laws * (is_other & (events != ALIKE)[:, None])
        total, ranks = others.sum(axis=1), self.ranks[classes] * (events == RANKED)
        is_mixed = (events == LEADER) & self.has_alike
        first = _some(generator, self.lam - ranks, here, total, is_mixed)
        counts = generator.multinomial(self.lam - ranks - first, others / (total + TINY)[:, None])
        fitter = laws[ranks > 0] * (place[ranks > 0] < 0)
        counts[ranks > 0] += generator.multinomial(ranks[ranks > 0], (fitter.T / fitter.sum(1)).T)
        counts[np.arange(len(counts)), classes] += first
        return counts


def _some(generator: Any, trials: Array, this: Floats, other: Floats, is_mixed: Array) -> Array:
    """How many trials go to ``this``, given that some do, and where ``is_mixed`` that some do not.

    The first success is geometric, and the trials after it are free.
    """
    is_turned = is_mixed & (other < this)
    log_miss = -np.log1p(np.where(is_turned, other / this, this / other))
    found, is_open = np.empty(len(trials), np.int64), np.ones(len(trials), bool)
    while is_open.any():
        tried, miss = trials[is_open], log_miss[is_open]
        misses = np.log1p(generator.random(len(tried)) * np.expm1(tried * miss)) / miss
        free = np.maximum(tried - 1 - misses.astype(np.int64), 0)
        found[is_open] = 1 + generator.binomial(free, -np.expm1(miss))
        is_open = is_mixed & (found == trials)
    return np.where(is_turned, trials - found, found)
