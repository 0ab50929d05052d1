"""The search for the upper side's witnesses. It drives the checker's steps, and so proves them."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from theory.checker import upper
from theory.checker.floors import Floors, floors_of
from theory.checker.margins import SMALLEST
from theory.checker.setting import Setting
from theory.checker.survival import Proved
from theory.checker.upper import Run
from theory.checker.upper_laws import Generation, Grid, Recursion
from theory.checker.witness import Witness
from theory.model.algorithms import EA
from theory.runtime.marginals.question import children_of_the_best
from theory.runtime.marginals.tuning import Tuning


class UpperSearch:
    """The arguments for one question, which share their grids. It runs inside `precision`."""

    def __init__(self, ea: EA, setting: Setting, tuning: Tuning) -> None:
        self.ea, self.setting, self.tuning = ea, setting, tuning
        self.grids: dict[str, Grid] = {}

    def proofs(self) -> list[Proved]:
        """What each argument that seems worth its time proves."""
        found = [counts] if (counts := self.by_counts()) else []
        if counts and (records := self.by_records(rival=float(counts.generations))):
            found.append(records)
        return found

    def by_counts(self) -> Proved | None:
        """The recursion from the first population, or None if it finds no chance to finish."""
        floors = floors_of(self.setting, self.tuning.thinning)
        found = self.with_restarts(floors, partial(upper.start_of, self.setting))
        return found and found._replace(witness=self.witness("counts", **found.witness))

    def by_records(self, rival: float) -> Proved | None:
        """Half the times to beat each record, unless that does not seem to beat the ``rival``."""
        setting, tuning = self.setting, self.tuning
        if not (setting.uniform and setting.free_riders):
            return None
        n = len(rates := setting.level_rates())
        copies = children_of_the_best(self.ea) * rates[-1, max(n - 2, 0)]
        if n > tuning.most_records or copies < tuning.least_copies:
            return None
        ends = np.unique(np.linspace(0, n, tuning.blocks + 1).astype(int)).tolist()
        blocks, total = [], 0.0
        for first, end in pairwise(ends):
            floors = upper.record_floors(setting, end, tuning.thinning)
            block = self.with_restarts(floors, Recursion.lone, share=1 / tuning.blocks)
            if block is None or total + (n - first) * float(block.generations) / 2 > rival:
                return None
            total += (end - first) * float(block.generations) / 2
            blocks.append(block)
        witness = self.witness("records", ends=ends[1:], blocks=[x.witness for x in blocks])
        return Proved(upper.halved(setting, ends[1:], blocks), witness)

    def witness(self, argument: str, **choices: object) -> Witness:
        """An argument's choices, with the grids and the thinning that they rest on."""
        grids = {name: grid.witness for name, grid in self.grids.items()}
        return {"argument": argument, **choices, "thinning": self.tuning.thinning, "grids": grids}

    def grid(self, name: str) -> Grid:
        """The grid "fine", or the grid "rough"."""
        if name not in self.grids:
            stride = self.tuning.stride if name == "fine" else self.tuning.restart_stride
            self.grids[name] = Grid(self.setting, name, grid_points(self.ea, stride, self.tuning))
        return self.grids[name]

    def with_restarts(
        self, floors: Floors, start: Callable[[Recursion], Generation], share: float = 1
    ) -> Proved | None:
        """A run from the ``start``, and one from the worst population for what that leaves."""
        tuning, recursion = self.tuning, Recursion(floors, self.grid("fine"))
        work = share * (tuning.work + tuning.upper_work_per_set * len(floors.constant))
        first = start(recursion)
        run = follow(recursion, first, tuning, work, tuning.upper_few)
        if run.exposure[-1] == 0:
            return None
        if start is not Recursion.lone and not (first.hazard or first.tails.any()):
            return best_knots(run, run)
        if run.finished > 1 - 10 * tuning.upper_few:  # then a rough bound often does for the rest
            rough = Recursion(floors, self.grid("rough"))
            restart = follow(rough, rough.empty(), tuning, work / 4, tuning.restart_few)
            found = best_knots(run, restart)
            if found and found.survival and 1 / found.survival.rate < 100 * run.times[-1]:
                return found
        restart = follow(recursion, recursion.empty(), tuning, work, tuning.restart_few)
        return best_knots(run, restart)


def follow(recursion: Recursion, start: Generation, tuning: Tuning, work: float, few: float) -> Run:
    """Step until ``few`` runs are followed, the laws repeat or the ``work`` is spent; then wait."""
    run, is_rough, check = Run(recursion, start, tuning.run), True, 4
    links = np.diff(recursion.starts) + 10
    while True:
        t, hazard = run.times[-1], run.later.hazard
        work -= 7 * links[recursion.sources].sum() + 8 * start.tails.size + 6e4
        if run.followed < few or work < 0:
            break
        if t == check:
            check = t + 2 + t // 16
            gain = recursion.ratios(run.now, run.later).max() - 1
            if is_rough and gain < tuning.stalled and run.least > 1e-5 * hazard:
                is_rough = False  # the hazard needs the small tails
            elif gain < tuning.upper_loss * max(hazard, 1 / t) and _loses_little(run, tuning):
                break
        run.step(is_rough)
    while run.loss < 1 and run.followed > tuning.upper_few * (run.given_up + tuning.upper_few):
        run.wait()
    return run


def _loses_little(run: Run, tuning: Tuning) -> bool:
    loss, allowed = float(run.loss) - 2 * run.recursion.given_up, tuning.upper_loss
    return loss < max(allowed * run.later.hazard, allowed**2 / run.times[-1] / 4)


def best_knots(run: Run, restart: Run) -> Proved | None:
    """`with_restarts` at the knots where its sum seems least."""
    times, exposure = restart.times, restart.exposure
    blocks = [knot for knot in range(len(times)) if exposure[knot] > 0]
    if not blocks:
        return None
    block = min(blocks, key=lambda knot: math.log(times[knot]) + math.log1p(1 / exposure[knot]))
    rate = exposure[block] / times[block]
    if not rate > 2 * SMALLEST:
        return None
    spans, heights = np.diff(np.array(run.times, float)), np.exp(-np.array(run.exposure))
    costs = np.r_[0, (spans * heights[:-1]).cumsum()] + heights * (times[block] + 1 / rate)
    # Where rounding hides the difference, the later knot is no worse.
    knot = int(np.flatnonzero(costs <= costs.min() * (1 + 1e-12))[-1])
    return upper.with_restarts(run, knot, restart, block)


def grid_points(ea: EA, stride: float, tuning: Tuning) -> Witness:
    """Counts and means, a ``stride`` apart on the scale of their size and their noise.

    A cell is halved until β departs from its chord by less than the stride squared, relatively.
    """

    def gap(mean: float) -> float:
        return stride * (mean + 2 * math.sqrt(mean))

    points, means = [0], [tuning.least_mean]
    while points[-1] < ea.lam:
        width = max(1, int(gap(points[-1])))
        # A narrow last cell would magnify the rounding of chances near 1.
        points.append(points[-1] + width if points[-1] + 1.5 * width <= ea.lam else ea.lam)
    while gap(means[-1]) < 1 and means[-1] + gap(means[-1]) < ea.lam:
        means.append(means[-1] + gap(means[-1]))
    counts = np.array(points)
    while True:
        middles = (counts[:-1] + counts[1:]) // 2
        true = ea.selection.cumulative(middles / ea.lam)
        chords = np.interp(middles, counts, ea.selection.cumulative(counts / ea.lam))
        bent = (true - chords > true * stride**2 / 4) & (middles > counts[:-1])
        if not bent.any():
            return {"counts": counts.tolist(), "means": means, "negligible": tuning.negligible}
        counts = np.union1d(counts, middles[bent])
