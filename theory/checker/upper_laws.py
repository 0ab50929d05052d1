"""The upper side's recursion: each count's law, from below in the concave order (§2)."""

from typing import NamedTuple

import numpy as np
from flint import arb

from theory.checker import binomial, comonotone, margins
from theory.checker.floors import NONE, Floors
from theory.checker.margins import FEW_ROUNDINGS, MOST_HAZARD, NARROWEST_CELL, SMALLEST, summed
from theory.checker.setting import Floats, Setting, below
from theory.checker.tube import Box, Tube
from theory.checker.witness import Witness, number, numbers

MOST_POINTS = 2000  # of a grid
MOST_GRADES = 6
#: Unsigned, so that a kernel need not test for an index from the end. That halves its time.
INDEX = np.uint32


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
        betas = np.array([setting.beta(arb(count) / lam) for count in counts.tolist()])
        #: At most the slope of β's chord on each cell, for one member.
        self.slopes = below(np.diff(betas) / np.diff(counts).tolist())
        self.table = table = binomial.spread_tails(lam, self.chances[1:-1], self.counts)
        flat, positive = table == table[:, :1], table > 0
        self.bands = np.c_[flat.cumprod(axis=1).sum(axis=1), positive.sum(axis=1)].astype(INDEX)


class Caps(NamedTuple):
    """What is known of the members that outrank, in one generation.

    The followed runs are in the ``box``. Each law had only ``kept`` of its mass left above 0, and
    each term has its ``values`` on the grid. If it ``is_fixed``, it can follow itself.
    """

    box: Box | None
    leaving: float
    kept: Floats
    values: Floats
    is_fixed: bool


class Generation(NamedTuple):
    """The laws of a generation without an optimum.

    Of the runs that were followed, ``hazard`` have finished, and ``given_up`` of the others.
    """

    tails: Floats
    hazard: float
    given_up: float
    caps: Caps


class Recursion:
    """Keeps statement (I) from one generation to the next.

    There is a law for each set's count. For each of the witness's ``grades``, an outranked source
    has one more: that of its count if its rivals keep to a cap, and of 0 if they do not.
    """

    def __init__(self, setting: Setting, floors: Floors, grid: Grid, witness: Witness) -> None:
        self.setting, self.floors, self.grid, self.witness = setting, floors, grid, witness
        sets, fronts = np.arange(len(floors.constant)), np.flatnonzero(floors.front != NONE)
        self.tube, sources, self.counted = None, fronts, sets
        if outranked := floors.outranked:
            self.tube = Tube(setting, outranked.classes, witness)
            self.grades = np.sort(numbers(witness, "grades", 0.0, 1.0, MOST_GRADES))
            self.slack = number(witness, "slack", 0.0, 1.0) * setting.lam
            sources = np.r_[fronts, np.tile(outranked.source, len(self.grades))]
            self.counted = np.r_[sets, np.tile(outranked.rest, len(self.grades))]
        self.laws = np.r_[floors.front[fronts], len(sets) : len(self.counted)]
        self.shape, links = (len(self.counted), len(grid.counts) - 1), floors.weights[sources]
        terms = (np.bincount(links.indices).max(initial=0) + 1) * len(grid.counts)
        self.shrink = margins.shrinkage(terms, len(grid.chances))
        self.rounding_loss = margins.rounding_loss(self.shrink, 1 - grid.chances[-3])
        self.rounding_loss *= number(witness, "give_up", 1e-3, 10.0)
        if not self.rounding_loss < 0.25:
            raise ValueError("the witness's last cell of chances is too narrow")
        self._bend = floors.bending and floors.bending(grid.chances[:-1])
        areas = np.zeros((len(sets), len(grid.chances)))
        self._bands = np.empty((2, len(sets)), INDEX)
        self._sums = comonotone.Sums(floors.constant, areas, *self._bands)
        self.starts, cells = links.indptr.astype(INDEX), len(self.laws) * self.shape[1]
        self._links = self.starts, links.indices.astype(INDEX), links.data * self.shrink
        self._terms, self._steps = np.empty(cells, INDEX), np.empty((2, cells))
        #: The term of each step of the quantile functions that were last summed.
        self.terms = self._terms[:0]
        has_caps = self.tube and (self.tube.risk or self.grades.any())
        self.unknown = self._caps(None, None, 0.0, is_fixed=not has_caps)

    def holding(self, level: int = 0, count: int = 0) -> Generation:
        """A population with so many members on a level or above. By default, any population."""
        is_held = (self.floors.whole[self.counted] <= level)[:, None]
        tails = (is_held & (self.grid.counts[1:] <= count)).astype(float)
        return Generation(tails, 0.0, self.rounding_loss, self.unknown)

    def first(self, chances: Floats) -> Generation:
        """Independent members, each in the sets with at least these chances."""
        return self._bred(chances, 0, 0, self.unknown)

    def next(self, now: Generation, least: float) -> Generation:
        """The generation after this one. Tails under ``least`` are dropped."""
        caps = now.caps
        steps = comonotone.steps_of(now.tails, self.laws, caps.values, self._terms, self._steps)
        self.terms = self._terms[:steps]
        if self.tube and not caps.is_fixed:
            box = caps.box or self.tube.widest
            later, leaving = self.tube.after(box)
            gains = np.r_[later[0] - box[0], box[1] - later[1], box[2] - later[2]]
            is_fixed = bool(gains.min() >= 0 and gains.max() <= self.slack)
            caps = self._caps(box, box if is_fixed else later, leaving, is_fixed)
        return self._bred(self.floors.constant, steps, least, caps)

    def short_of(self, now: Generation, which: int, given_up: float) -> Floats:
        """At least P(N < a) over the followed mass, for a set and each count a > 0 of the grid.

        The mass that was given up is ``given_up`` times the followed. This is Lemma 7.
        """
        counts, widths = self.grid.counts[1:], np.diff(self.grid.counts)
        deficits = ((1 - now.tails[which]) * widths).cumsum() + given_up * counts
        risks = deficits / (counts - counts[:, None] + 1).clip(min=0) + SMALLEST
        return np.fmin.reduce(risks, axis=1) * (1 + summed(len(counts) + 8))

    def entered(self, now: Generation, which: int, cell: int, risk: float) -> Generation:
        """The same generation, less the ``risk`` of runs with too few members in a set."""
        if self.tube is None or self.setting.level is None:
            raise ValueError("the witness sets a floor that the tube does not have")
        box = now.caps.box or self.tube.widest
        floors, level = box.floors.copy(), self.floors.worst[which]
        floors[: level + 1] = floors[: level + 1].clip(min=self.grid.counts[cell + 1])
        tails = (now.tails - _small(risk)).clip(min=0) * ((1 - FEW_ROUNDINGS) / (1 - risk))
        caps = now.caps._replace(box=box._replace(floors=floors), is_fixed=False)
        return Generation(tails, 0.0, risk, caps)

    def ratios(self, now: Generation, later: Generation) -> Floats:
        """E min(N, c) in the later laws over that in the present ones, at each count of the grid.

        Equal laws may be left out. Each is a quotient of two sums with a term for each count.
        """
        widths, changed = np.diff(self.grid.counts), (now.tails != later.tails).any(axis=1)
        changed[-1] = True
        before, after = ((x.tails[changed] * widths).cumsum(axis=1) for x in (now, later))
        return np.where((before > 0) | (after > 0), after / before, 1)

    def _caps(self, before: Box | None, box: Box | None, leaving: float, is_fixed: bool) -> Caps:
        """The terms of Lemma 2, for the children of a population in the box ``before``."""
        counts, widths, floors = self.grid.counts[1:], np.diff(self.grid.counts), self.floors
        fronts = np.tile(self.grid.slopes, (len(floors.front), 1))
        rests, risks = [], [np.zeros(len(floors.constant))]
        if self.tube and (outranked := floors.outranked):
            tube, rivals = self.tube, outranked.rivals
            chances = tube.chances(before, rivals) if before else np.ones(len(rivals))
            caps, tails = tube.caps(chances, self.grades * (before is not None))
            ranks = np.minimum(counts + caps[:, :, None], tube.lam)
            single, cap = tube.ranks.single(ranks), caps[:, :, None]
            behind = np.minimum(tube.ranks.single(counts), outranked.lift[:, None] * single)
            tied = ((ranks - cap) * single + cap * tube.ranks.mean(ranks)) / ranks
            slopes = np.where(outranked.is_tied[:, None], tied, behind) * (1 - 2 * FEW_ROUNDINGS)
            used = np.zeros(slopes.shape[1:])
            for slope in np.minimum.accumulate(slopes[::-1])[::-1]:
                rests.append(np.minimum.accumulate((slope - used).clip(min=0), axis=1))
                used += rests[-1]
            fronts[outranked.source] -= used * (1 + FEW_ROUNDINGS)
            risks.append(tails.ravel())
        slopes = np.vstack([fronts[floors.front != NONE].clip(min=0), *rests])
        values = (np.minimum.accumulate(slopes, axis=1) * widths).cumsum(axis=1)
        values[np.diff(self.starts) == 0] = 0  # a term that enters no sum needs no steps
        kept = (1 - leaving - np.concatenate(risks) - FEW_ROUNDINGS).clip(min=0)
        return Caps(box, leaving, kept, values * (1 - summed(len(counts) + 4)), is_fixed)

    def _bred(self, constant: Floats, steps: int, least: float, caps: Caps) -> Generation:
        """Breeding, thinning, finishing and giving up."""
        grid, order = self.grid, np.argsort(-self._steps[0, :steps])
        sums = self._sums._replace(totals=constant * self.shrink)
        comonotone.sum_and_spread(order, self._terms, self._steps, self._links, grid.chances, sums)
        if self._bend:
            self._bend(sums)
        tails, bands = np.empty((len(constant), self.shape[1])), self._bands
        flat = np.zeros(len(grid.counts))
        comonotone.breed(sums, grid.chances, grid.table, grid.bands, self.shrink, flat, tails)
        found = tails[-1, sums.firsts[-1]] * caps.kept[len(constant) - 1]
        hazard = min(found * (found > SMALLEST), MOST_HAZARD, 1 - 2 * _small(caps.leaving))
        given_up = self.rounding_loss + caps.leaving / (1 - hazard)
        if self.tube:
            tails, bands = tails[self.counted], bands.take(self.counted, axis=1)
        ends, least = (hazard, given_up), max(least, SMALLEST)
        comonotone.renormalise(tails, bands, caps.kept, ends, least, grid.negligible)
        return Generation(tails, hazard, given_up, caps)


def _small(leaving: float) -> float:
    if not leaving < 0.5:
        raise ValueError("in the witness, half of the runs may leave the tube at once")
    return leaving
