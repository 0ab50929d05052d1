"""The search for the witnesses of the wait before a valley, and of that on a plateau.

States come from paths on which every count stays a *slack* of some standard deviations under its
mean: one slack for the first set, and one for the others. Each round then adds states where the
potential found so far expects its losses, and drops those that are never visited.
"""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement, groupby
from typing import Any, NamedTuple

import numpy as np
from scipy.special import lambertw

from theory.checker.drift import MOST_SETS, States, Valley, rises
from theory.checker.plateau import by_plateau
from theory.checker.setting import Floats, Indices, Setting
from theory.checker.survival import Proved
from theory.model.algorithms import EA
from theory.runtime.marginals.tuning import Tuning


class Barrier(NamedTuple):
    """A run of tied classes, and the ends: the optima, and all from the nearest fitter class on."""

    run: Indices  # the one that is nearest to the ends comes last
    ends: Indices
    is_peak: bool


class Potential(NamedTuple):
    promise: float  # about the generations that it proves
    states: States
    weights: Floats
    dangers: Floats
    excess: Floats
    loss: float  # about the share of the runs that is given up on arrival
    steps: int


def drift_proofs(ea: EA, setting: Setting, tuning: Tuning, rival: float) -> list[Proved]:
    """The waits on plateaus, and before the worst valley if that may beat ``rival`` generations."""
    moves = setting.moves().high
    hardest = sorted(barriers(setting.level), key=lambda x: moves[x.run[0], x.ends].sum())
    plateaus = [
        {"plateau": run.tolist(), "ends": ends.tolist(), "steps": tuning.drift_steps}
        for run, ends, _ in hardest
        if len(run) > 1
    ]
    found = [by_plateau(setting, {"argument": "plateau", **x}) for x in plateaus[: tuning.barriers]]
    peaks = [barrier for barrier in hardest if barrier.is_peak][: tuning.barriers]
    searches = [x for peak in peaks for x in searches_at(ea, setting, peak, tuning)]
    work = tuning.drift_work
    for search in sorted(searches, key=lambda x: x.rough_hazard * x.handicap)[:2]:
        if (
            work > 0
            and search.rough_hazard * rival * (0.3 if work == tuning.drift_work else 10) < 1
        ):
            found.append(search.proved(work))
            work, rival = work - search.work, max(rival, float(found[-1].generations))
    return found


def barriers(level: Any) -> Iterator[Barrier]:
    """Each run of tied classes below the optima, unless a uniform string starts beyond it."""
    ones = np.arange(len(level))
    for height, group in groupby(ones, key=level.item):
        run, fitter = np.array(list(group)), ones[level > height]
        if len(fitter):
            goal = fitter[np.maximum(fitter - run[-1], run[0] - fitter).argmin()]
            way = 1 if goal > run[0] else -1
            is_end = (way * (ones - goal) >= 0) | (level == level.max())
            if not is_end[len(level) // 2]:
                is_peak = level[max(run[0] - 1, 0) : run[-1] + 2].max() == height
                yield Barrier(run[::way], ones[is_end], is_peak)


def searches_at(ea: EA, setting: Setting, barrier: Barrier, tuning: Tuning) -> Iterator["Search"]:
    """Searches whose sources reach ever further into the valley, or whose ends do.

    Sources that reach far make the bound robust where the population starts inside the valley.
    Elsewhere they make the arrival seem risky.
    """
    level: Any = setting.level
    distances = abs(np.arange(len(level))[:, None] - barrier.ends).min(axis=1)
    peak, farthest_first = barrier.run[-1], np.argsort(-distances, kind="stable")
    jump = float(setting.moves().high[peak, barrier.ends].sum())
    is_inside = distances[len(level) // 2] < distances[peak]
    is_visited = distances <= max(distances[[len(level) // 2, peak]]) + 2 * len(level) ** 0.5
    is_visited |= np.isin(level - 1, level[distances < distances[peak]])
    levels = np.unique(level[is_visited & (level <= level[peak])])
    for reach, early, handicap in tuning.roles_inside if is_inside else tuning.roles_outside:
        is_fit = not early or level[distances == early].max() > level[peak] - 4
        if early < distances[peak] and reach <= distances[peak] / 3 + 1 and is_fit:
            witness = {
                "argument": "drift",
                "ends": np.flatnonzero(distances <= early).tolist(),
                "sources": farthest_first[: (distances >= distances[peak] - reach).sum()].tolist(),
                "levels": levels[-MOST_SETS:].tolist(),
                "edges": np.geomspace(0.1 / ea.lam, 0.9, round(7 * math.log(9 * ea.lam))).tolist(),
                "tangents": np.unique(np.geomspace(1, ea.lam, 150).round().astype(int)).tolist(),
                "itself": ea.lam <= tuning.few_members,
                "cut": max(min(jump, 1e-9) * 1e-6 / ea.lam**2, 1e-250),
            }
            yield Search(ea, Valley(setting, witness), witness, tuning, handicap)


class Search:
    """The search for states and their potential, once the classes have their roles."""

    def __init__(self, ea: EA, valley: Valley, roles: Any, tuning: Tuning, handicap: float) -> None:
        self.ea, self.valley, self.roles, self.tuning = ea, valley, roles, tuning
        self.lam, self.handicap, self.work = ea.lam, handicap, 0.0
        *_, floors = self.paths(valley.start_rows[:1].clip(min=0.5), tuning.rough_slack, 60)
        states = States(valley, floors.astype(int))
        states.rows[:], states.misses[:] = 1, 0  # as if these floors never failed
        dangers, _ = self.dangers(states, np.zeros(len(valley.sources)))
        self.first_weights = self.weights(states.floors[1], dangers[:, 1])
        self.rough_hazard = states.costs(self.first_weights, dangers)[1].max()

    def proved(self, most_work: float) -> Proved:
        """The best potential of some rounds."""
        valley, tuning = self.valley, self.tuning
        settling, climbing = np.ones(len(valley.levels)), valley.start_rows[0]
        floors = np.r_[
            self.states(settling, tuning.settling), self.states(climbing, tuning.climbing)
        ]
        if self.roles["itself"]:
            floors = np.r_[floors, self.narrow_states()]
        found = best = self.solve(floors, self.first_weights)
        for done in range(tuning.drift_rounds):
            floors, weights = self.refined(found)
            if done == 0 and found.loss > 0.5:
                floors = np.r_[floors, self.founders()]
            found = self.solve(floors, weights)
            gain = found.promise / best.promise
            best = found if gain > 0.97 else best
            if self.work > most_work or (done and abs(gain - 1) < tuning.least_gain):
                break
        _, states, weights, dangers, excess, loss, steps = best
        clean = tuning.drift_steps // 2 * (loss > 0.1)
        witness = self.roles | {"steps": steps, "clean steps": clean, "states": states.size - 1}
        arrays = {"floors": states.floors[1:], "weights": weights, "excess": excess}
        witness |= {key: values.ravel().tolist() for key, values in arrays.items()}
        return Proved(states.generations(weights, dangers, excess, clean), witness)

    def beta(self, counts: Floats) -> Floats:
        whole = self.ea.selection.cumulative(counts.clip(1, self.lam) / self.lam)
        return whole * np.minimum(counts, 1)

    def noise(self, counts: Floats) -> Floats:
        """A count's standard deviation, or more where it is huge, so that states stay few."""
        variance = counts * (1 - counts / self.lam)
        return np.maximum(np.sqrt(variance + 0.25), variance / 200)

    def paths(self, rows: Floats, slacks: Any, length: int, luck: float = 0) -> Iterator[Floats]:
        """The floors of each generation. A small count keeps the share ``luck`` of its mean."""
        most, z = (
            self.valley.trials,
            np.repeat(np.reshape(slacks, (-1, 2)), [1, rows.shape[1] - 1], 1),
        )
        for _ in range(length):
            mean, rest = most * rows, most * (1 - rows) + 1e-200
            # Where few members are outside a set, their number has a Poisson law's long tail.
            outside = rest * np.exp(1 + lambertw((z * z / 2 / rest - 1) / math.e + 1e-15).real)
            floors = np.where(rest < 5, most - outside + 0.2, mean - z * self.noise(mean))
            floors = np.maximum(floors, np.minimum(luck * mean, 30)).clip(0, most).round()
            # Each floor can fail, so one that is hardly above the one before is left out.
            marks = np.arcsin(np.sqrt(floors / self.lam)) * self.lam**0.5 // self.tuning.least_rise
            yield (floors := np.maximum.accumulate(floors * (np.diff(marks, prepend=0) > 0), 1))
            rows = (np.c_[self.beta(floors), np.ones(len(floors))] @ self.valley.rates).clip(max=1)

    def states(self, rows: Floats, slacks: Any, luck: float = 0) -> Floats:
        """The floors along some paths, wherever they have moved far enough."""
        rows = np.broadcast_to(rows.clip(max=1), (len(slacks), rows.shape[-1]))
        found, last = [], np.zeros(rows.shape)
        for floors in self.paths(rows, slacks, self.tuning.drift_steps, luck):
            is_new = (abs(floors - last) > self.tuning.spacing * self.noise(floors)).any(axis=1)
            found.append(floors[is_new])
            last[is_new] = floors[is_new]
        return np.concatenate(found)

    def narrow_states(self) -> Floats:
        """The states of a small population on three neighbouring levels around a tracked one."""
        valley, lam = self.valley, self.lam
        counts = np.unique(np.clip([0, 1, 2, 4, lam // 2, lam - 4, lam - 2, lam - 1], 0, lam))
        steps = np.arange(len(valley.levels)) - (
            valley.levels > np.c_[valley.level[valley.tracked]]
        ).sum(axis=1, keepdims=True)
        pairs = combinations_with_replacement([*counts, lam], 2)
        return np.concatenate([np.array([0, *pair, lam])[(steps + 2).clip(0, 3)] for pair in pairs])

    def founders(self) -> Floats:
        """The states of a few members in the first set, and of their descendants."""
        alone = np.geomspace(1, self.valley.trials, 40).round()[:, None] * np.ones(
            len(self.valley.levels)
        )
        rows = self.valley.cell_rows[self.valley.cell_rows[:, 0] * self.lam > 2]
        children = next(self.paths(rows[::2], self.tuning.usual_slack, 1))
        rows = rows[:: self.tuning.founders]
        return np.r_[
            alone,
            children,
            self.states(rows, [self.tuning.founder_slack] * len(rows), self.tuning.luck),
        ]

    def weights(self, floors: Indices, dangers: Floats) -> Floats:
        """What one more source of each class adds to the future inflow, in a typical population."""
        valley, moves = self.valley, self.valley.moves[self.valley.sources]
        inflow = moves[:, valley.tracked] @ dangers + moves @ valley.is_end
        moves, ahead = moves[:, valley.sources], valley.fitter(floors[None], valley.best_level)[0]
        counts, rates = ahead * 0.0 + self.lam, rises(moves[:, ::-1].cumsum(axis=1)[:, ::-1])
        for _ in range(100):
            counts = ahead + self.lam * (self.beta(counts) - self.beta(ahead)) @ rates
        slopes, weights = self.lam * (self.beta(counts + 1) - self.beta(counts)), 0 * inflow
        for _ in range(100):
            weights = np.cumsum(slopes * rises(moves @ weights + inflow)).clip(0, 1)
        return np.maximum.accumulate(weights)

    def dangers(self, states: States, weights: Floats) -> tuple[Floats, int]:
        """The dangers once they have stopped falling, and the steps that it took."""
        before: Any = np.inf
        for steps, dangers in enumerate(states.dangers(weights)):
            if steps >= self.tuning.drift_steps or (dangers >= 0.995 * before).all():
                break
            before = dangers
        return dangers, steps

    def solve(self, floors: Floats, weights: Floats) -> Potential:
        """Relative value iteration for U. Raising it a little in each step lets it end early."""
        states = States(self.valley, np.unique(floors, axis=0).astype(int))
        dangers, steps = self.dangers(states, weights)
        costs = states.costs(weights, dangers)
        excess, before = np.zeros(states.size), np.inf
        for step in range(1, 4 * self.tuning.drift_steps):
            by_cell, first = states.ahead_of(costs, excess)
            hazard = (ahead := by_cell.max(axis=1)).min()
            late = (ahead - excess) * (ahead - excess > 1.02 * hazard) * (excess < 1)
            if not late.any():
                break
            excess = np.where(excess < 1, (1.003 * (ahead - hazard)).clip(max=1), 1)
            if step % 50 == 0:  # give up the states that never get away from their costs
                is_stuck, before = abs(late - before) < late / 100, late
                excess[is_stuck & (late > late.max() / 2)] = 1
        hazard += late.max()
        tracked, sets = self.valley.tracked, len(self.valley.levels)
        self.work += states.misses.size * (steps * len(tracked) / 4 + step / 2 + 2 * sets + 200)
        loss = min(float(first + self.lam * self.valley.uniform[tracked] @ dangers[:, -1]), 1)
        return Potential(max(1 - loss, 0.1) / hazard, states, weights, dangers, excess, loss, steps)

    def refined(self, found: Potential) -> tuple[Floats, Floats]:
        """The next states and weights, from the visits of a settled run and of an arriving one."""
        states, valley, tuning, size = found.states, self.valley, self.tuning, found.states.size
        moves, unit = self.lam * valley.moves[valley.sources[-1]], np.eye(states.misses.shape[1])
        inflow = moves[valley.tracked] @ found.dangers + moves @ valley.is_end
        settled = visits(states, inflow, unit[inflow[:size].argmin()], 60)[20:].mean(axis=0)
        risk = np.pad(found.excess, (0, len(unit) - size), constant_values=found.loss)
        risk += self.lam * valley.uniform[valley.tracked] @ found.dangers + inflow.clip(max=1) / 100
        seeds = unit[-1] + unit[size:-1].sum(axis=0) / 10 * (found.loss > 0.5)
        arriving = visits(states, risk, seeds, tuning.drift_steps).sum(axis=0) * (1 - unit[0])
        blame = settled * inflow / (settled @ inflow) + found.loss * arriving * risk / (
            arriving @ risk
        )
        stake = settled * inflow.max() / (settled @ inflow) + arriving * risk.max()
        pool = states.floors[
            (stake[:size] > tuning.least_stake)
            | (np.ptp(states.floors, 1) == 0)
            | self.roles["itself"]
        ]
        chosen = np.argsort(-blame)[: (blame > 1e-4).sum()][: tuning.blamed].repeat(
            len(tuning.kicks)
        )
        kicks = np.resize(tuning.kicks, (len(chosen), 2))
        kicked = next(self.paths(states.rows[chosen], kicks, 1))
        rows = valley.rows_of(kicked.astype(int), valley.rates)
        offers = np.concatenate([kicked, *self.paths(rows, tuning.usual_slack, 2)])
        most = len(pool) + tuning.added
        for floors in offers[
            np.argsort(-np.outer([4, 2, 1], blame[chosen]).ravel(), kind="stable")
        ]:
            if len(pool) < most and (abs(pool - floors) > self.noise(floors)).any(axis=1).all():
                pool = np.r_[pool, [floors]]
        typical = settled * (inflow < 30 * inflow[settled.argmax()])
        return pool, self.weights(states.floors[settled.argmax()], found.dangers @ typical)


def visits(states: States, values: Floats, seeds: Floats, generations: int) -> Floats:
    """The mass on each row in each generation, if a row leads to the best state that is met."""
    order, moves = np.argsort(values[: states.size]), np.zeros((len(seeds), len(seeds)))
    moves[order] = -np.diff(np.minimum.accumulate(states.misses[order]), axis=0, prepend=1)
    return np.array([seeds] + [seeds := moves @ seeds for _ in range(generations)])
