"""The search for the witnesses of the wait before a valley, and of that on a plateau.

States come from paths on which every count stays a *slack* of some standard deviations under its
mean: one slack for the first set, and one for the others. Each round then adds states where the
potential found so far expects its losses, and drops those that are never visited.
"""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import lambertw

from theory.checker.drift import MOST_SETS, MOST_STATES, States, Valley, by_drift, rises
from theory.checker.plateau import by_plateau
from theory.checker.setting import Floats, Indices, Order, Setting
from theory.checker.survival import Proved
from theory.checker.witness import Witness
from theory.model import EA
from theory.runtime.marginals.tuning import Tuning


class Potential(NamedTuple):
    promise: float  # about the generations that it proves
    loss: float  # about the share of the runs that is given up on arrival
    excess: Floats
    states: States
    weights: Floats
    dangers: Floats
    steps: int


def drift_proofs(ea: EA, setting: Setting, tuning: Tuning, rival: float) -> list[Proved]:
    """The waits on plateaus, and before the worst valley if that may beat ``rival`` generations."""
    level: Any = setting.level
    moves, work, found = setting.moves().high, tuning.drift_work, []
    searches: list[Search] = []
    for run, ends in sorted(barriers(level), key=lambda x: moves[x[0][0], x[1]].sum())[:2]:
        plateau = {"plateau": run.tolist(), "ends": ends.tolist(), "steps": tuning.drift_steps}
        if len(run) > 1:
            found.append(by_plateau(setting, {"argument": "plateau", **plateau}))
        if 1 < abs(ends - run[-1]).min() <= MOST_SETS:
            searches += searches_at(ea, setting, run[-1], ends, tuning)
    searches.sort(key=lambda search: min(search.rough_hazard, 1e-4) * search.handicap)
    for search, least_gain in zip(searches, tuning.least_promises, strict=False):
        if work > 0 and min(search.rough_hazard, search.least_hazard) * rival * least_gain < 1:
            best, work = search.best(work), work - search.work
            if best.promise > rival / 2:
                found.append(by_drift(setting, search.witness(best)))
                rival = max(rival, float(found[-1].generations))
    return found


def barriers(level: Order) -> Iterator[tuple[Indices, Indices]]:
    """Each plateau and local optimum, in the order towards the nearest fitter class.

    It comes with its ends: the optima, and all from that class on. The start must lie before them.
    """
    ones = np.arange(len(level))
    for height, group in groupby(ones, key=level.item):
        run, fitter = np.array(list(group)), ones[level > height]
        if len(fitter):
            goal = fitter[np.maximum(fitter - run[-1], run[0] - fitter).argmin()]
            way = 1 if goal > run[0] else -1
            is_end = (way * (ones - goal) >= 0) | (level == level.max())
            if abs(run - goal).max() > 1 and not is_end[len(level) // 2]:
                yield run[::way], ones[is_end]


def searches_at(
    ea: EA, setting: Setting, peak: int, ends: Indices, tuning: Tuning
) -> Iterator["Search"]:
    """Searches whose sources reach ever further into the valley, or whose ends do.

    Sources that reach far make the bound robust where the population starts inside the valley.
    Early ends help where a fit class of the valley would take selection from the local optimum.
    """
    level: Any = setting.level
    distances = abs(np.arange(len(level))[:, None] - ends).min(axis=1)
    width, start = distances[peak], distances[len(level) // 2]
    matters = distances <= max(width, start) + 2 * len(level) ** 0.5
    matters |= np.isin(level - 1, level[distances < width])
    shared = {
        "argument": "drift",
        "levels": np.unique(level[matters & (level <= level[peak])])[-MOST_SETS:].tolist(),
        "edges": np.geomspace(0.1 / ea.lam, 0.9, round(7 * math.log(9 * ea.lam))).tolist(),
        "tangents": np.unique(np.geomspace(1, ea.lam, 150).round().astype(int)).tolist(),
        "itself": ea.lam <= tuning.few_members,
        "cut": float(np.clip(setting.moves().high[peak, ends].sum() / ea.lam**3, 1e-250, 1e-20)),
    }
    for reach, early, handicap in tuning.roles_inside if start < width else tuning.roles_outside:
        if reach <= width / 3 + 1 and level[distances == early].max() > level[peak] - 4:
            sources = np.argsort(-distances, kind="stable")[: (distances >= width - reach).sum()]
            ends = np.flatnonzero(distances <= min(early, width - reach - 1))
            roles = shared | {"sources": sources.tolist(), "ends": ends.tolist()}
            yield Search(ea, Valley(setting, roles), roles, tuning, handicap)


class Search:
    """The search for states and their potential, once the classes have their roles."""

    def __init__(self, ea: EA, valley: Valley, roles: Any, tuning: Tuning, handicap: float) -> None:
        self.ea, self.valley, self.roles, self.tuning = ea, valley, roles, tuning
        self.lam, self.handicap, self.work = ea.lam, handicap, 0.0
        self.fallback = max(float(valley.clean_start), 1e-9)  # a guess of the clean arrivals
        *_, floors = self.paths(valley.start_rows[:1].clip(min=0.5), tuning.rough_slack, 60)
        states = States(valley, floors.clip(max=ea.lam - 1))
        states.rows[:] = 1  # as if these floors never failed
        states.misses = np.zeros((states.size, len(states.rows)))
        dangers, _ = self.dangers(states, np.zeros(len(valley.sources)))
        self.least_hazard = 1e4 * ea.lam * valley.moves[valley.sources[-1]] @ valley.is_end
        self.first_weights = self.weights(states.floors[1], dangers[:, 1])
        self.rough_hazard = states.costs(self.first_weights, dangers)[1].max()

    def best(self, most_work: float) -> Potential:
        """The best potential of some rounds."""
        found = best = self.solve(self.first_states(), self.first_weights)
        for done in range(self.tuning.drift_rounds):
            needs_founders = done == 0 and found.loss > 0.3 and self.fallback > 0.01
            least, most = self.tuning.near_enough
            is_near = least < best.promise * self.rough_hazard < most
            is_near &= self.lam >= self.tuning.small_lam  # else the rough best may be far too low
            is_done = self.work > most_work or (is_near and best.loss < self.tuning.small_loss)
            if is_done and not needs_founders:
                break
            floors, weights = self.refined(found)
            if needs_founders:
                floors = np.r_[floors, self.founders()]
            found = self.solve(floors, weights)
            gain = found.promise / best.promise - 1
            best = found if gain > -self.tuning.least_gain else best
            if done and abs(gain) < self.tuning.least_gain:
                break
        return best

    def witness(self, potential: Potential) -> Witness:
        _, loss, excess, states, weights, _, steps = potential
        clean = self.tuning.drift_steps // 2 * (loss > 0.1)
        witness = self.roles | {"steps": steps, "clean steps": clean, "states": states.size - 1}
        arrays = {"floors": states.floors[1:], "weights": weights, "excess": excess}
        return witness | {key: values.ravel().tolist() for key, values in arrays.items()}

    def beta(self, counts: NDArray[Any]) -> Floats:
        whole = self.ea.selection.cumulative(counts.clip(1, self.lam) / self.lam)
        return whole * np.minimum(counts, 1)

    def noise(self, counts: NDArray[Any]) -> Floats:
        """A count's standard deviation, or more where it is huge, so that states stay few."""
        variance = counts * (1 - counts / self.lam)
        return np.maximum(np.sqrt(variance + 0.25), variance / 200)

    def paths(self, rows: Floats, slacks: Any, length: int, luck: float = 0) -> Iterator[Indices]:
        """The floors of each generation. A small count keeps the share ``luck`` of its mean."""
        z, most = np.reshape(slacks, (-1, 2)).repeat([1, rows.shape[1] - 1], 1), self.valley.trials
        for _ in range(length):
            mean, rest = most * rows, most * (1 - rows) + 1e-200
            # Where few members are outside a set, their number has a Poisson law's long tail.
            floors, few = mean - z * self.noise(mean), rest < 5
            excess = lambertw(((z * z / 2 / rest)[few] - 1) / math.e + 1e-15).real
            floors[few] = most - rest[few] * np.exp(1 + excess) + 0.2
            floors = np.maximum(floors, np.minimum(luck * mean, 30)).clip(0, most).round()
            # Each floor can fail, so one that is hardly above the one before is left out.
            marks = np.arcsin(np.sqrt(floors / self.lam)) * self.lam**0.5 // self.tuning.least_rise
            floors = np.maximum.accumulate(floors * (np.diff(marks, prepend=0) > 0), axis=1)
            yield floors.astype(int)
            rates, before = self.valley.rates, rows
            if (
                (rows := np.minimum(self.beta(floors) @ rates[:-1] + rates[-1], 1)) == before
            ).all():
                return

    def states(self, rows: Floats, slacks: Any, luck: float = 0) -> Indices:
        """The floors on the path from each row with each slack, wherever they have moved enough."""
        rows, slacks = rows.repeat(len(slacks), axis=0).clip(max=1), slacks * len(rows)
        found, last = [], np.zeros(rows.shape)
        for floors in self.paths(rows, slacks, self.tuning.drift_steps, luck):
            is_new = (abs(floors - last) > self.tuning.spacing * self.noise(floors)).any(axis=1)
            found.append(floors[is_new])
            last[is_new] = floors[is_new]
        return np.concatenate(found)

    def first_states(self) -> Indices:
        """Paths from the start and from the top. A small population is also taken to be narrow."""
        valley, lam, start = self.valley, self.lam, self.valley.start_rows[:1]
        found = [self.states(start, self.tuning.climbing)]
        found += [self.states(np.ones_like(start), self.tuning.settling)]
        found += [floors.clip(max=lam - 1) for floors in found]  # a place for a member outside
        places = (valley.levels > valley.level[valley.tracked, None]).sum(axis=1)
        behind = (np.arange(len(valley.levels)) - places[:, None] + 2).clip(0, 3)
        counts = np.unique(np.clip([0, 1, 2, 4, lam // 2, lam - 4, lam - 2, lam - 1, lam], 0, lam))
        is_narrow = valley.itself and valley.moves.diagonal().min() > 0.5
        for pair in combinations_with_replacement(counts, 2) if is_narrow else ():
            found.append(np.array([0, *pair, lam])[behind])
        return np.concatenate(found)

    def founders(self) -> Indices:
        """The states of a few members in the first set, and of their descendants."""
        rows, tuning = self.valley.cell_rows[self.tuning.first_founders :], self.tuning
        alone = np.outer(np.geomspace(1, self.valley.trials, 40).round(), np.ones(rows.shape[1]))
        later = self.states(rows[:: tuning.founders], tuning.founder_slacks, tuning.luck)
        return np.r_[alone.astype(int), next(self.paths(rows[::2], tuning.usual_slack, 1)), later]

    def weights(self, floors: Indices, dangers: Floats) -> Floats:
        """What one more source of each class adds to the future inflow, in a typical population."""
        valley, moves = self.valley, self.valley.moves[self.valley.sources]
        inflow = moves[:, valley.tracked] @ dangers + moves @ valley.is_end
        moves, ahead = moves[:, valley.sources], valley.fitter(floors[None], valley.best_level)[0]
        counts, rates = np.full(len(ahead), self.lam), rises(moves[:, ::-1].cumsum(axis=1)[:, ::-1])
        for _ in range(100):
            counts = ahead + self.lam * (self.beta(counts) - self.beta(ahead)) @ rates
        slopes, weights = self.lam * (self.beta(counts + 1) - self.beta(counts)), 0 * inflow
        for _ in range(100):
            weights = np.cumsum(slopes * rises(moves @ weights + inflow)).clip(0, 1)
        return np.maximum.accumulate(weights)

    def dangers(self, states: States, weights: Floats) -> tuple[Floats, int]:
        """The dangers once they have stopped falling, and the steps that it took."""
        for steps, (before, dangers) in enumerate(pairwise(states.dangers(weights)), start=1):
            if steps >= self.tuning.drift_steps or (dangers >= 0.995 * before).all():
                break
        return dangers, steps

    def solve(self, floors: Indices, weights: Floats) -> Potential:
        """Relative value iteration for U. Raising it a little in each step lets it end early."""
        floors, tracked = np.unique(floors, axis=0), self.valley.tracked
        most = min(MOST_STATES, len(floors), int((self.tuning.pairs / (len(tracked) + 9)) ** 0.5))
        states = States(self.valley, floors[np.linspace(0, len(floors) - 1, most).astype(int)])
        dangers, steps = self.dangers(states, weights)
        risk = self.lam * self.valley.uniform[tracked] @ dangers[:, -1]
        costs, found = states.costs(weights, dangers), []
        excess, before = np.zeros((2, states.size))
        for step in range(1, 4 * self.tuning.drift_steps + 51):
            by_cell, first = states.ahead_of(costs, excess)
            hazard = (ahead := by_cell.max(axis=1)).min()
            late = (ahead - excess) * (ahead - excess > 1.02 * hazard) * (excess < 1)
            loss = float(first + risk)
            promise = max(1 - loss, self.fallback / (1 + loss)) / max(hazard, late.max())
            if step % 50 == 0 or not late.any():
                found.append((promise, min(loss, 1), excess))
            if not late.any():
                break
            excess = np.where(excess < 1, (1.003 * (ahead - hazard)).clip(max=1), 1)
            if step % 50 == 0:  # give up the states that never get away from their costs
                excess[abs(late - before) < late * (step / 500) ** 2], before = 1, late
        tables = 1 + len(tracked) * self.valley.itself
        per_pair = steps * len(tracked) / 4 + step / 2 + floors.shape[1] * tables + 200
        self.work += states.misses.size * per_pair
        return Potential(*max(found, key=lambda x: x[0]), states, weights, dangers, steps)

    def refined(self, found: Potential) -> tuple[Indices, Floats]:
        """The next states and weights, from the visits of a settled run and of an arriving one."""
        _, loss, excess, states, _, dangers, _ = found
        valley, tuning, size, unit = self.valley, self.tuning, states.size, np.eye(len(states.rows))
        moves = self.lam * valley.moves[valley.sources[-1]]
        inflow = moves[valley.tracked] @ dangers + moves @ valley.is_end
        risk = np.pad(excess, (0, len(unit) - size), constant_values=loss) + inflow.clip(max=1) / 99
        risk += self.lam * valley.uniform[valley.tracked] @ dangers
        seeds = unit[-1] + unit[size:-1].sum(axis=0) * (loss > 0.5) * self.fallback / 10
        arriving = visits(states, risk, seeds, 2 * tuning.drift_steps).sum(axis=0) * (1 - unit[0])
        settled = visits(states, inflow, unit[inflow[:size].argmin()], 60)[20:].mean(axis=0)
        shares = settled / (settled @ inflow)
        is_kept = (shares * inflow.max() + arriving * risk.max())[:size] > tuning.least_stake
        pool = states.floors[is_kept | (np.ptp(states.floors, 1) == 0) | valley.itself]
        blame = shares * inflow + loss * arriving * risk / (arriving @ risk)
        blamed = np.argsort(-blame)[: min((blame > 1e-4).sum(), tuning.blamed)]
        rows = states.rows[blamed].repeat(len(tuning.kicks), axis=0)
        kicked = next(self.paths(rows, tuning.kicks * len(blamed), 1))
        later = [*self.paths(valley.rows_of(kicked, valley.rates), tuning.usual_slack, 2)]
        urgency = np.outer([4, 2, 1], blame[blamed].repeat(len(tuning.kicks))).ravel()
        offers, most = np.concatenate([kicked, later[0], later[-1]]), len(pool) + tuning.added
        for floors in offers[np.argsort(-urgency, kind="stable")]:
            if len(pool) < most and (abs(pool - floors) > self.noise(floors)).any(axis=1).all():
                pool = np.r_[pool, [floors]]
        typical = settled * (inflow < 30 * inflow[settled.argmax()])
        return pool, self.weights(states.floors[settled.argmax()], dangers @ typical)


def visits(states: States, values: Floats, seeds: Floats, generations: int) -> Floats:
    """The mass on each row in each generation, if a row leads to the best state that is met."""
    order, moves = np.argsort(values[: states.size]), np.zeros((len(seeds), len(seeds)))
    moves[order] = -np.diff(np.minimum.accumulate(states.misses[order]), axis=0, prepend=1)
    return np.array([seeds] + [seeds := moves @ seeds for _ in range(generations)])
