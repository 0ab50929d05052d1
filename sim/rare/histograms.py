"""Strata for the EA on a function of |x|.

A stratum is the class of the fittest member, together with two things that change too rarely to be
left to chance: the basin of the function that the population last moved to, and, where mutation is
rare, whether all members are alike. A population is two rows: its classes, and their counts.
"""

import math
from typing import Any

import numpy as np
import scipy  # loads its parts, which are slow, at their first use

from sim.engines.compiling import kernel
from sim.engines.draws import Array, generator_from
from sim.exact.selecting import Selector
from sim.mutation import LOG_ROUNDING, Floats, log_transitions, log_uniform_law, transitions
from sim.rare.branching import EVENTS, FAINT, PRESENT, RANKED, Brood, breed, foresee, mutate, weigh
from sim.rare.ensemble import Ensemble, Plan, Splitting, log_sum, resampled
from sim.workers import stop_if_abandoned
from theory import EA, Bitwise
from theory.model.problems.problem import ranks

MAX_N = 2000
MAX_BASINS = 8  # neighbours are merged beyond that
MAX_CELLS = 10**6  # populations times classes or members, in one ensemble
#: Mutation's smaller chances are kept only as logarithms, so that no product underflows.
LEAST_CHANCE = 1e-200
#: Populations of equal members get their own strata if they stay so with this chance.
STAYS_ALIKE = 0.01
#: A population has moved to its leader's basin once this share of its children, or so many of
#: them, have their parent there.
MOVED_SHARE, MOVED_CHILDREN = 0.9, 30
#: However wide a gap, the `PRESENT` draws in it are about so many times its leader's draws.
GAP_DRAWS = 2
#: `RANKED`, and `PRESENT` outside a gap, get their whole quota if up to so many ranks are selected.
FEW_RANKS, LEAST_PART = 8, 0.1
#: Quotas to share out by visits: where a run lingers, its slowest changes must be averaged.
HOME_SHARE = 24
#: So that rare noise is met, these shares of the populations have about so many outliers.
OUTLIER_SHARES, OUTLIERS = np.array([0.8, 0.1, 0.1]), np.array([0, 1, 3])
#: An outlier's noise has a Laplace law of this scale times σ, or a prior noise's law to this power.
OUTLIER_SCALE, OUTLIER_POWER = 5, 0.1


def population_cost(ea: EA, problem: Any) -> float:
    """`Splitting.cost`, which is known before any work. Long strings have `faint` chances."""
    n = problem.n
    return 2.5e-8 * (max(n + 20, 2 * n - 200) + (5 * ea.lam if problem.noise else 0))


class Histograms(Splitting):
    """Weighted histograms, bred by `sim.rare.branching`."""

    method = "stratified populations"
    measure = "ones in the fittest member"
    compiled = True
    first_generations, overhead, nobody = 16, 1.5e-4, np.empty((0, 2, 1), np.int64)

    def __init__(self, ea: EA, problem: Any) -> None:
        n, lam, levels = problem.n, ea.lam, problem.noiseless.level_by_ones
        ones, optimal = np.arange(n + 1), levels == levels.max()
        distance = np.abs(ones[:, None] - ones[optimal]).min(axis=1)
        order = np.lexsort((distance, -levels))
        self.lam, self.ones = lam, order[optimal.sum() :]
        self.by_distance = np.argsort(-distance[self.ones], kind="stable")
        self.is_simple = isinstance(ea.mutation, Bitwise) and np.all(np.diff(distance[order]) >= 0)

        # A row for each class and then the start; a column for each class and then the optima.
        logs = np.vstack([log_transitions(ea.mutation, n)[self.ones], log_uniform_law(n)])
        logs = np.c_[logs.take(self.ones, 1), log_sum(logs[:, optimal], axis=1)]
        self.mutation, self.logs = np.exp(logs) * (logs > np.log(LEAST_CHANCE)), logs.T.copy()

        noise, values = problem.noise, problem.plain.by_ones
        self.sigma, flips = (float(noise.sigma), noise.flips(n)) if noise else (0.0, None)
        self.is_noisy = bool(self.sigma or flips)
        if flips:  # the law of the |x| that is seen: in truth, and for an outlier
            self.shown = transitions(flips, n) ** np.array([1, OUTLIER_POWER])[:, None, None]
            self.shown /= self.shown.sum(axis=2, keepdims=True)
            self.steps = self.shown.cumsum()
        self.fitness = ranks(values) if ea.selection.has_beta and not self.sigma else values
        self.selector = Selector(ea.selection, lam, values, self.sigma)
        self.selected = self.selector.selected_ranks()
        self.is_ranked = ea.selection.has_beta and len(set(levels[self.ones])) == len(self.ones)

        self.has_alike = bool(lam > 1 and self.mutation.diagonal().max() ** lam > STAYS_ALIKE)
        self.basins = _hills(levels, min(MAX_BASINS, max(1, MAX_N // n)))[self.ones]
        self.first_basin = self.basins[logs[-1, :-1].argmax()]
        self.shape = (int(self.basins.max()) + 1, 1 + self.has_alike, len(self.ones))
        self.values = np.broadcast_to(self.ones, self.shape).ravel().astype(float)
        self.strata, self.cost = len(self.values), population_cost(ea, problem)
        self.capacity = MAX_CELLS // (n + 1 + lam * self.is_noisy)

    def _quotas(self, by_stratum: Array, plan: Plan) -> Array:
        """The draws by event, basin and class. A class counts if a leader at or behind it does."""
        quotas = np.zeros((EVENTS, *self.shape[::2]))
        quotas[: self.shape[1]] = by_stratum.reshape(self.shape).swapaxes(0, 1)
        if not self.is_simple:
            leaders = _in_use(plan).reshape(self.shape).max(axis=1)
            wanted = np.maximum.accumulate(leaders[:, self.by_distance], axis=1)
            in_gap = wanted > leaders[:, self.by_distance]
            part = np.clip(FEW_RANKS / self.selected, LEAST_PART, 1)
            each = np.ceil(wanted / np.maximum(in_gap.sum(axis=1, keepdims=True) / GAP_DRAWS, 1))
            quotas[PRESENT][:, self.by_distance] = each * np.where(in_gap, 1, part)
            quotas[RANKED] = leaders * part * (self.selected > 1)
        return quotas

    def shares(self, chain: Floats, relevance: Floats, dwelling: Floats) -> Floats:
        return np.sqrt(relevance) + HOME_SHARE * dwelling

    def populations(self, plan: Plan) -> int:
        return int(self._quotas(_in_use(plan), plan).sum())

    def advance(
        self, rng: Array, ensemble: Ensemble, plan: Plan, generations: int, record: bool
    ) -> tuple[Ensemble, Floats]:
        """A *block* is the strata of one basin in one repeat. A start is one more parent."""
        generator, (basins, forms, width) = generator_from(rng), self.shape
        quotas = np.tile(self._quotas(plan.quotas, plan).swapaxes(0, 1), (plan.repeats, 1, 1))
        needed = np.r_[self._quotas(_in_use(plan), plan).any(axis=(0, 1)), True]
        has_row, starts = np.r_[plan.quotas > 0, True], np.arange(plan.repeats)
        shape, row_of = (plan.repeats, has_row.sum(), self.strata + 1), has_row.cumsum() - 1
        scales, sums = np.full(math.prod(shape), -np.inf), np.zeros(math.prod(shape))
        for _ in range(generations):
            stop_if_abandoned()
            repeats, strata = np.divmod(ensemble.strata, self.strata)
            classes, shares, weights = self._parents(generator, ensemble, plan.repeats)
            repeats, basin = np.append(repeats, starts), self._basins(strata, classes, shares)
            rows = repeats * shape[1] + row_of[np.append(strata, 0 * starts - 1)]
            # Similar parents stand side by side, which spares the ensemble most of its own drift.
            means = np.vecdot(shares, self.ones.take(classes, mode="clip"))
            order = np.lexsort((means, blocks := repeats * basins + basin))
            blocks, rows, weights = blocks[order], rows[order], weights[order]
            brood, endings = self._brood(generator, classes[order], shares[order], needed)
            whole = (quotas + generator.random(quotas.shape)).astype(np.int64)
            flows = np.empty((EVENTS, width, len(blocks)))
            foresee(brood, blocks, whole, weights, flows)
            if record:
                onward = rows * shape[2] + blocks % basins * forms * width
                _add(flows[:forms].reshape(-1, len(rows)), onward, scales, sums)
                _add((weights + endings)[None], rows * shape[2] + self.strata, scales, sums)
            ensemble = self._bred(rng, brood, whole, flows, blocks)
        return ensemble, (scales + np.log(sums)).reshape(shape)

    def _parents(self, generator: Any, ensemble: Ensemble, starts: int) -> tuple[Array, ...]:
        """Selection: each population's classes, their chances to be a parent's, and its weight."""
        classes, counts = ensemble.populations.swapaxes(0, 1)
        weights, start = ensemble.weights, np.zeros((starts, classes.shape[1]), np.int64)
        if self.is_noisy:
            shares, odds = self._shares_under_noise(generator, self.ones[classes], counts)
            weights = weights - np.log(odds)
        elif self.is_ranked:
            shares = self.selector.shares(counts.cumsum(axis=1))
        else:
            shares = counts * self.selector.chances(self.fitness[self.ones[classes]], counts)
        start[:, 0] = 1
        classes, shares = np.vstack([classes, start * len(self.ones)]), np.vstack([shares, start])
        return classes, shares, np.append(weights, np.zeros(starts))

    def _shares_under_noise(self, generator: Any, ones: Array, counts: Array) -> Any:
        """Each class's chance after a draw of the noise, and how much that draw was favoured."""
        group = np.repeat(np.arange(counts.size), counts.ravel()).reshape(-1, self.lam)
        crowd = counts.take(group) * (counts > 0).sum(axis=1, keepdims=True)
        tilts = np.minimum(OUTLIERS[:, None, None] / crowd, 0.5)
        tilt = tilts[generator.choice(len(tilts), len(group), p=OUTLIER_SHARES), range(len(group))]
        is_outlier = generator.random(group.shape) < tilt
        values, odds = self._seen(generator, ones.take(group), is_outlier)
        chances = self.selector.chances(values, np.ones_like(group))
        shares = np.bincount(group.ravel(), chances.ravel(), counts.size).reshape(counts.shape)
        return shares, OUTLIER_SHARES @ np.prod(1 + tilts * (odds - 1), axis=2)

    def _seen(self, generator: Any, ones: Array, is_outlier: Array) -> tuple[Floats, Floats]:
        """The members' noisy values, and how much likelier each is for an outlier than in truth."""
        if self.sigma:
            scores = generator.normal(size=ones.shape)
            scores[is_outlier] = generator.laplace(0, OUTLIER_SCALE, is_outlier.sum()).clip(-37, 37)
            odds = np.exp(scores**2 / 2 - abs(scores) / OUTLIER_SCALE) * np.sqrt(np.pi / 2)
            return self.fitness[ones] + self.sigma * scores, odds / OUTLIER_SCALE
        rows = ones + len(self.fitness) * is_outlier
        seen = self.steps.searchsorted(rows + generator.random(ones.shape)) % len(self.fitness)
        return self.fitness[seen], self.shown[1, ones, seen] / self.shown[0, ones, seen]

    def _basins(self, strata: Array, classes: Array, shares: Floats) -> Array:
        """The basin of each population's children."""
        found = np.full(len(shares), self.first_basin)
        if self.shape[0] > 1:
            basins = self.basins[classes[: len(strata)]]
            there = np.vecdot(shares[: len(strata)], basins == basins[:, :1])
            has_moved = there >= min(MOVED_SHARE, MOVED_CHILDREN / self.lam)
            kept = strata // math.prod(self.shape[1:])
            found[: len(strata)] = np.where(has_moved, basins[:, 0], kept)
        return found

    def _brood(self, generator: Any, classes: Array, shares: Floats, needed: Array) -> Any:
        """Mutation: the children, and the chance of an optimum among them.

        ``needed`` marks the classes whose chances matter however small they are.
        """
        lam, ranks = self.lam, generator.integers(1, max(2, self.selected), len(self.ones))
        ways = -math.log(lam + 1) - scipy.special.betaln(ranks + 1, lam - ranks + 1)
        brood = Brood(lam, self.has_alike, ranks, ways, *np.zeros((4, len(shares), len(needed))))
        mutate(brood, classes, shares, self.mutation, self.logs, needed)
        optimal = brood.here[:, -1]
        endings = np.log(-np.expm1(lam * np.log1p(-np.minimum(optimal, 1))))
        return brood, np.where(optimal < FAINT, math.log(lam) + brood.faint[:, -1], endings)

    def _bred(self, rng: Array, brood: Brood, quotas: Array, flows: Floats, blocks: Array) -> Any:
        """Each event's quota of generations, from parents that are chosen by their ``flows``."""
        _, forms, width = self.shape
        edges = blocks.searchsorted(np.arange(len(quotas) + 1))
        draws, densities = resampled(rng, flows, edges, quotas)
        children = np.zeros((len(draws), 2, min(self.lam, width)), np.int64)
        widest = breed(rng, brood, draws, children, np.zeros(width, np.int64))
        children, blocks = children[:, :, :widest].copy(), blocks[draws[:, 0]]
        form, leaders = (children[:, 1, 0] == self.lam) * (forms - 1), children[:, 0, 0]
        density = densities[blocks, form, leaders]
        if not self.is_simple:
            weigh(children, blocks, brood.ranks, densities, density)
        strata = (blocks * forms + form) * width + leaders
        return Ensemble(children, -density, strata).only(quotas[blocks, form, leaders] > 0)


@kernel
def _add(logs: Floats, places: Array, scales: Floats, sums: Floats) -> None:
    """Add each ``exp(logs[i, j])`` to ``exp(scales) * sums`` at ``places[j] + i``."""
    for i in range(len(logs)):
        for j in range(len(places)):
            place = np.uint64(places[j] + i)
            term = logs[i, j] - scales[place]
            if term > 0:
                scales[place], sums[place] = logs[i, j], sums[place] * math.exp(-term) + 1
            elif term > LOG_ROUNDING:
                sums[place] += math.exp(term)


def _in_use(plan: Plan) -> Array:
    """The quotas, without those of strata that have stayed empty so far."""
    return np.where(plan.known, plan.quotas, 0) if plan.known.any() else plan.quotas


def _hills(levels: Array, most: int) -> Array:
    """Number the hills of the function from 0, leaving its optima aside."""
    ordinary = np.flatnonzero(levels < levels.max())
    slopes = np.sign(np.diff(levels[ordinary]))
    sloped = np.flatnonzero(slopes)
    rises_again = sloped[1:][np.diff(slopes[sloped]) > 0]
    basins = np.searchsorted(ordinary[rises_again], np.arange(len(levels)))
    hills = len(rises_again) + 1
    return basins * min(most, hills) // hills
