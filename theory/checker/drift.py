"""The wait before a valley, by additive drift. Each § and Lemma is of docs/valleys-lower-proof.md.

A *class* is a number of ones. A *state* is a floor on the count of each of some top sets, and a
population may meet many states. A *row* is a floor on a child's chance of each of those sets.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import islice

import numpy as np
from flint import arb

from theory.checker.binomial import window
from theory.checker.margins import DRIFT_MARGIN, NEGLIGIBLE_INFLOW, SMALLEST
from theory.checker.setting import Floats, Indices, Order, Setting, above, below, uniform_shares
from theory.checker.survival import Proved
from theory.checker.witness import Witness, entry, number, numbers
from theory.compiling import inner, kernel

MOST_SETS, MOST_STATES, MOST_STEPS, MOST_WORK = 300, 1200, 2000, 2 * 10**11
#: A child may count itself up to this λ and so many tracked classes, as each takes a table.
MOST_MEMBERS, MOST_TABLES = 100, 16
#: Up to this variance a binomial law is summed, which takes under 40 standard deviations a side.
LARGEST_VARIANCE = 10**4


class Valley:
    """The roles of the classes and the top sets (§1), and what holds whatever the states."""

    def __init__(self, setting: Setting, witness: Witness) -> None:
        if setting.level is None:
            raise ValueError("the argument by drift needs a function of |x|, and selection by rank")
        self.lam, self.level = setting.lam, setting.level
        self.beta = cache(lambda count: setting.beta(arb(count) / setting.lam))
        n, (low, self.moves) = len(self.level) - 1, setting.moves()
        self.sources = np.array(numbers(witness, "sources", 0, n, n))
        self.is_end = ends_of(self.level, witness)
        is_source = np.bincount(self.sources, minlength=n + 1) == 1
        if is_source.sum() < len(self.sources) or (is_source & self.is_end).any():
            raise ValueError("the witness's sources must differ from each other and from the ends")
        self.best_level = np.maximum.accumulate(self.level[self.sources][::-1])[::-1]
        self.tracked = np.flatnonzero(~is_source & ~self.is_end)
        self.levels = np.sort(numbers(witness, "levels", 0, n, MOST_SETS))[::-1]
        in_set = self.level[:, None] >= self.levels
        into, into_sources = (low @ x / DRIFT_MARGIN for x in (in_set, in_set & np.c_[is_source]))
        self.rates = _least_rates(into, in_set, ~self.is_end)
        self.clean_rates = _least_rates(into_sources, in_set, is_source)
        self.to_front = into_sources[self.sources, 0]
        self.leaks = (self.moves @ ~is_source)[self.sources] * DRIFT_MARGIN
        self.edges = np.sort([0, *numbers(witness, "edges", 1e-20, 1.0, MOST_SETS), 1])
        feeding = into_sources[self.sources[self.to_front > 0]]
        spread = (feeding / feeding[:, :1]).min(axis=0, initial=1 / SMALLEST)
        self.cell_rows = np.minimum(np.outer(self.edges[:-1], spread), 1) / DRIFT_MARGIN
        shares = uniform_shares(n)
        self.uniform = above(shares)
        self.start_rows = np.array([below(shares), below(shares) * is_source]) @ in_set
        self.clean_start = sum(shares[ones] for ones in self.sources) ** self.lam
        is_small = self.lam <= MOST_MEMBERS and len(self.tracked) <= MOST_TABLES
        self.itself = entry(witness, "itself", bool) and is_small
        self.own_sets, self.trials = in_set[self.tracked], self.lam - (not self.itself)
        self.cut = number(witness, "cut", 1e-250, 1e-9)
        self.lines = _lines(self.beta, numbers(witness, "tangents", 1, self.lam, MOST_SETS))

    def betas(self, counts: Indices) -> Floats:
        """At most β(count/λ), and then at most and at least 1 − β(count/λ)."""
        distinct, places = np.unique(counts, return_inverse=True)
        taken = [self.beta(count) for count in distinct.tolist()]
        left = [1 - share for share in taken]
        return np.array([below(taken), below(left), above(left)])[:, places.reshape(counts.shape)]

    def rows_of(self, floors: Indices, rates: Floats) -> Floats:
        """Lemma 1: a top set is selected with at least β of its floor, and the rest is summed."""
        return np.c_[self.betas(floors)[0], np.ones(len(floors))] @ rates / DRIFT_MARGIN

    def fitter(self, floors: Indices, level: Indices) -> Indices:
        """For each state and each given level, at most the number of members above that level."""
        return np.pad(floors, ((0, 0), (1, 0)))[:, (self.levels > level[:, None]).sum(axis=1)]

    def per_front(self, chances: Floats) -> Floats:
        """An r with chance ≤ r·``to_front`` + `NEGLIGIBLE_INFLOW` for all sources, by column."""
        ratios = np.where(chances > NEGLIGIBLE_INFLOW, chances / self.to_front[:, None], 0)
        return ratios.max(axis=0) * DRIFT_MARGIN


class States:
    """Some states, after the one that every population meets, and the rows that lead to them.

    Arrays over the rows have those of the states, then those of the cells, and last the start's.
    """

    def __init__(self, valley: Valley, floors: Indices) -> None:
        self.valley, self.size = valley, len(floors) + 1
        self.floors = np.maximum.accumulate(np.pad(floors, ((1, 0), (0, 0))), axis=1)
        self.rows = self._rows(valley.rates, valley.start_rows[0])

    @cached_property
    def misses(self) -> Floats:
        """By state and row, at least the chance that the row's children miss the state."""
        return misses(self.valley.trials, self.rows, self.floors, self.valley.cut)

    def _rows(self, rates: Floats, start: Floats) -> Floats:
        valley = self.valley
        rows = np.r_[valley.rows_of(self.floors, rates), valley.cell_rows, [start / DRIFT_MARGIN]]
        return np.where(rows > SMALLEST, rows, 0)

    def children(self) -> Floats:
        """Lemma 3: at least the mean number of children of a tracked member, by class and state."""
        valley, level = self.valley, self.valley.level[self.valley.tracked]
        ahead = valley.fitter(self.floors, level).clip(max=valley.lam - 1)
        with_ties = np.maximum(valley.fitter(self.floors, level - 1), ahead + 1)
        share = valley.betas(ahead)[2] - valley.betas(with_ties)[1]
        return (valley.lam * share / (with_ties - ahead)).T.copy()

    def dangers(self, weights: Floats) -> Iterator[Floats]:
        """Lemma 4: at least E V of a child, by class and row. Each step lowers V and keeps (1)."""
        valley, children = self.valley, self.children()
        moves, danger = valley.moves[valley.tracked], np.ones(children.shape)
        fixed = np.c_[moves @ valley.is_end + moves[:, valley.sources] @ weights] + SMALLEST
        tables = [self.misses] * len(danger)
        for place, own in enumerate(valley.own_sets if valley.itself else ()):
            tables[place] = misses(valley.lam - 1, self.rows, self.floors - own, valley.cut)
        while True:
            expected = np.reshape([*map(expectation, tables, danger)], (-1, len(self.rows)))
            yield expected
            passed_on = children * (moves[:, valley.tracked] @ expected[:, : self.size] + fixed)
            danger = np.minimum(danger, passed_on * DRIFT_MARGIN + SMALLEST)

    def costs(self, weights: Floats, dangers: Floats) -> Floats:
        """Lemma 5: at least what the sources' children add to Φ, less their own weights.

        There is a line for each state, and a column for each cell.
        """
        valley, moves = self.valley, self.valley.moves[self.valley.sources]
        inflow = moves[:, valley.tracked] @ dangers + np.c_[moves @ valley.is_end] + SMALLEST
        stay, ratios = np.c_[moves[:, valley.sources] @ weights], valley.per_front(inflow)
        by_rank, idle = (self._net(weights, x + stay) for x in (inflow[:, : self.size], SMALLEST))
        by_front = valley.edges[1:] * self.either(np.minimum, ratios) + NEGLIGIBLE_INFLOW
        return valley.lam * np.minimum(by_rank, by_front + idle) * DRIFT_MARGIN

    def _net(self, weights: Floats, gains: Floats) -> Floats:
        """At least Σ (chance of selection)·gain − weight/λ over the sources' members, by state."""
        valley, (intercepts, slopes) = self.valley, self.valley.lines
        steps = rises(gains * DRIFT_MARGIN).T
        affordable = rises(weights) / valley.lam / DRIFT_MARGIN / steps
        line = np.searchsorted(-slopes, -np.where(affordable > SMALLEST, affordable, 0))
        ahead = valley.fitter(self.floors, valley.best_level)
        taken, _, left = valley.betas(ahead)
        under_line = (intercepts[line] + slopes[line] * ahead) * DRIFT_MARGIN - taken
        return np.c_[(steps * np.minimum(under_line, left)).sum(axis=1) + SMALLEST]

    def either(self, better: np.ufunc, by_row: Floats) -> Floats:
        """For each state and cell, the better of what their two rows give."""
        return better.outer(by_row[: self.size], by_row[self.size : -1])

    def ahead_of(self, costs: Floats, excess: Floats) -> tuple[Floats, float]:
        """At least the cost and the next U, by state and cell, and E U at the start."""
        expected = expectation(self.misses, excess)
        return (costs + self.either(np.minimum, expected)) * DRIFT_MARGIN, expected[-1]

    def clean_arrival(self, by_potential: Floats, steps: int) -> arb:
        """Lemma 6: at most E Ψ(P_0), from the runs in which all are sources until Φ takes over."""
        valley, lam = self.valley, self.valley.lam
        clean_rows = self._rows(valley.clean_rates, valley.start_rows[1])
        clean_misses = misses(valley.trials, clean_rows, self.floors, valley.cut)
        (ratio,) = valley.per_front(np.c_[valley.leaks])
        leaks = np.minimum(valley.edges[1:] * ratio * DRIFT_MARGIN, min(valley.leaks.max(), 1))
        stays_clean = below((1 - arb(leak)) ** lam for leak in leaks)
        first = max(1 - lam * valley.edges[1] * ratio * DRIFT_MARGIN, 0) / (1 + ratio)
        prospects = np.zeros(self.size)
        for _ in range(steps):
            expected = 1 - expectation(clean_misses, 1 - prospects) * DRIFT_MARGIN
            cells = np.maximum(by_potential, stays_clean * self.either(np.maximum, expected))
            cells[0, 0] = max(cells[0, 0], first * prospects[self.floors[:, -1] <= 1].max())
            prospects = np.maximum(prospects, cells.min(axis=1) - (DRIFT_MARGIN - 1))
        return valley.clean_start * (expected[-1] - (DRIFT_MARGIN - 1))


def by_drift(setting: Setting, witness: Witness) -> Proved:
    """The theorem of §5: E[τ] ≥ Ψ_0/h, for the witness's roles, states and potential."""
    valley, lam = Valley(setting, witness), setting.lam
    sets, size = len(valley.levels), number(witness, "states", 1, MOST_STATES)
    most_steps = min(MOST_STEPS, MOST_WORK // (size + MOST_SETS) ** 2 // (len(valley.tracked) + 1))
    steps, clean = (number(witness, key, 0, most_steps) for key in ("steps", "clean steps"))
    floors = _exactly(witness, "floors", size * sets, 0, lam).reshape(size, sets)
    weights = np.maximum.accumulate(_exactly(witness, "weights", len(valley.sources), 0.0, 1.0))
    excess, states = _exactly(witness, "excess", size + 1, 0.0, 1.0), States(valley, floors)
    dangers = next(islice(states.dangers(weights), steps, None))
    ahead, first = states.ahead_of(states.costs(weights, dangers), excess)
    hazard = (ahead.max(axis=1) - excess)[excess < 1].max(initial=0) + lam * NEGLIGIBLE_INFLOW
    values = valley.is_end.astype(float)
    values[valley.sources], values[valley.tracked] = weights, dangers[:, -1]
    start = 1 - arb((first + lam * (valley.uniform @ values)) * DRIFT_MARGIN)
    if clean:
        start = start.max(states.clean_arrival(1 - ahead - lam * weights[-1], clean))
    return Proved(start.max(0) / (hazard * DRIFT_MARGIN), witness)


def ends_of(level: Order, witness: Witness) -> np.ndarray:
    """Whether each class ends the wait: the optima do, and those that the witness adds."""
    ends = numbers(witness, "ends", 0, len(level) - 1, len(level))
    return np.isin(np.arange(len(level)), ends) | (level == level.max())


def rises(values: Floats) -> Floats:
    """The steps, from 0, of the least rising sequence above the values."""
    return np.diff(np.maximum.accumulate(values), axis=0, prepend=0)


def _exactly(witness: Witness, key: str, length: int, least: float, most: float) -> np.ndarray:
    if len(values := numbers(witness, key, least, most, length)) < length:
        raise ValueError(f"the witness's {key} must have {length} entries")
    return np.array(values)


def _least_rates(into: Floats, in_set: np.ndarray, is_parent: np.ndarray) -> Floats:
    """R(j, ·) − R(j + 1, ·), where R is the least rate of a parent in set j, or last in any."""
    groups = np.c_[in_set, np.ones(len(into), bool)].T & is_parent
    least = np.array([into[group].min(axis=0, initial=1) for group in groups])
    return -np.diff(least, axis=0, append=0)


def _lines(beta: Callable[[int], arb], counts: list[int]) -> tuple[Floats, Floats]:
    """Intercepts and falling slopes of lines that lie above β at every count. The last is flat."""
    chords = {count: beta(count) - beta(count - 1) for count in sorted(counts)}
    slopes = np.maximum.accumulate(above(chords.values())[::-1])[::-1]
    intercepts = above(beta(count) - count * slope for count, slope in chords.items())
    return np.r_[intercepts, 1], np.r_[slopes, 0]


def misses(trials: int, rows: Floats, floors: Indices, cut: float) -> Floats:
    """Lemma 2: by state and row, at least the chance that so many children miss the state.

    A floor that is no higher than the one before it is implied, and cannot add to that chance.
    """
    table, needed = np.zeros((len(rows), len(floors))), floors.T * (rises(floors.T.clip(0)) > 0)
    sums = np.empty(80 * round(LARGEST_VARIANCE**0.5) + 1000)
    for place in np.flatnonzero(needed.any(axis=1)):
        add_floors(trials, rows[:, place].copy(), needed[place].copy(), cut, sums, table)
    return np.minimum(table * DRIFT_MARGIN + SMALLEST * needed.any(axis=0), 1).T.copy()


@kernel
def add_floors(
    trials: int, chances: Floats, floors: Indices, cut: float, sums: Floats, table: Floats
) -> None:
    """Join to the ``table`` the chance that one set's count is below each floor."""
    for row in range(len(chances)):
        chance, missed = chances[row], table[row]
        variance = trials * chance * (1 - chance)
        summed = trials if variance <= LARGEST_VARIANCE else 0
        least, first, end = window(summed, chance, 1 - chance, cut, sums)
        sums[first - 1] = least * cut  # at least all weights before the window
        for at in range(first, end):
            sums[at] += sums[at - 1]
        scale = 1 / (sums[end - 1] - sums[first - 1])
        for state in range(len(floors)):
            if variance <= LARGEST_VARIANCE:
                short = scale * sums[min(first + max(floors[state] - least, 0), end) - 1]
            else:
                short = bernstein(trials * chance / DRIFT_MARGIN - floors[state], variance)
            missed[state] += min(short, 1.0) * (1 - missed[state]) * (floors[state] > 0)


@inner
def bernstein(deficit: float, variance: float) -> float:
    """At least the chance that a count falls so far below its mean: e^−x ≤ (1 + x/256)^−256."""
    bound = 1 / (1 + deficit * deficit / (2 * variance + deficit) / 256) if deficit > 0 else 1.0
    for _ in range(8):
        bound *= bound
    return bound


def expectation(table: Floats, values: Floats) -> Floats:
    """Lemma 2: for each row, at least the expected least value of the states that are met.

    That exceeds v only if all states with at most v are missed, and so the likeliest of them.
    """
    order = np.argsort(values)[: np.count_nonzero(values < values[0]) + 1]  # state 0 is always met
    mean = np.full(table.shape[1], values[order[0]] + SMALLEST)
    add_rises(table, values, order, np.ones(len(mean)), mean)
    return mean


@kernel
def add_rises(table: Floats, values: Floats, order: Indices, missed: Floats, mean: Floats) -> None:
    """Add each rise of the ordered values, times the least chance so far to miss a state."""
    for place in range(len(order) - 1):
        rise, own = values[order[place + 1]] - values[order[place]], table[order[place]]
        for row in range(len(missed)):
            missed[row] = own[row] if own[row] < missed[row] else missed[row]
            mean[row] += rise * missed[row]
