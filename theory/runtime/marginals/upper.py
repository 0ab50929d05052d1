"""The search for the upper side's witnesses. It drives the checker's steps, and so proves them."""

import math
from collections.abc import Callable
from itertools import pairwise, product
from typing import Any

import numpy as np

from theory.checker import upper
from theory.checker.floors import Floors, floors_of
from theory.checker.margins import SMALLEST
from theory.checker.setting import Floats, Setting, by_place, nearness_of
from theory.checker.survival import Proved
from theory.checker.upper import Run
from theory.checker.upper_laws import Generation, Grid, Recursion
from theory.checker.witness import Witness
from theory.model import EA
from theory.model.shape import shape_of
from theory.runtime.marginals.question import children_of_the_best
from theory.runtime.marginals.tuning import Choices, Tuning


class UpperSearch:
    """The arguments for one question, which share their grids. It runs inside `precision`."""

    def __init__(self, ea: EA, setting: Setting, tuning: Tuning) -> None:
        self.ea, self.setting, self.tuning = ea, setting, tuning
        self.grids: dict[str, Grid] = {}
        self.loosely = tuning._replace(upper_loss=tuning.graded_loss)

    def proofs(self) -> list[Proved]:
        """What each argument that seems worth its time proves."""
        found = []
        if not self.tuning.format_1:
            found = [stages := self.by_stages(), self.across(is_alone=stages is None)]
        rival = min((float(x.generations) for x in found if x), default=math.inf)
        if rival == math.inf or not self.setting.sparse:
            found.append(counts := self.by_counts(rival))
            found.append(counts and self.by_records(rival=float(counts.generations)))
        return [proved for proved in found if proved]

    def by_counts(self, rival: float = math.inf) -> Proved | None:
        """The recursion with no caps, or None if it finds no chance to finish.

        If β ends flat, the near sets then gain next to nothing, and only the levels are followed.
        """
        thinning = self.thinning(self.setting)
        level, is_flat = self.setting.level, not shape_of(self.ea.selection).final_slope > 0
        if level is not None and is_flat and _before_the_valleys(self.setting) >= 0:
            thinning["far"] = int(nearness_of(level).max()) - 1
        found = self.with_restarts(floors_of(self.setting, thinning), upper.start_of, rival=rival)
        return self.named("counts", found, thinning)

    def across(self, is_alone: bool = True) -> Proved | None:
        """The best run and the best restart with graded caps: in a tube, or by themselves.

        Unless it ``is_alone``, stages have answered, and it gets less work and no tube.
        """
        setting, tuning = self.setting, self.tuning
        gain = math.inf if setting.sparse else _gain(self.ea, setting, tuning)
        if gain < tuning.least_gains[0]:
            return None
        floors = floors_of(setting, thinning := self.thinning(setting, is_graded=True))
        work = self.work(floors) * (tuning.sparse_work if setting.sparse else tuning.graded_work)
        work *= 1 if is_alone else tuning.graded_work
        is_known = setting.uniform and floors.uniform is not None
        few = tuning.restart_few if is_known else tuning.graded_loss
        is_small = np.less_equal((len(floors.constant), setting.lam), tuning.tube_limits).all()
        has_tube = is_alone and is_small and gain > tuning.least_gains[1]
        tubes = [True] if setting.sparse else [True, False] if has_tube else [False]
        runs, restarts, best, rival = [], [], None, math.inf
        for is_tube in tubes if floors.outranked else []:
            recursion = self.graded(setting, floors, is_tube)
            run = follow(recursion, recursion.holding(), self.loosely, work, few, rival)
            run.witness["start"] = "any"
            restarts.append(run)
            runs.append(run)
            if is_known and (run.now.hazard > 1e-4 or not is_tube):  # else it would leave the tube
                start = upper.start_of(recursion)
                runs.append(follow(recursion, start, self.loosely, work, tuning.upper_few, rival))
            found = filter(None, (best_knots(*pair) for pair in product(runs, restarts)))
            if best := min(found, key=lambda x: x.generations.upper(), default=None):
                rival = float(best.generations)
        return self.named("counts", best, thinning)

    def graded(self, setting: Setting, floors: Floors, is_tube: bool) -> Recursion:
        """The recursion with graded caps. Near a sparse set's threshold, it needs the fine grid."""
        tuning = self.tuning
        choices = tuning.run | tuning.graded | (tuning.tube if is_tube else {})
        if setting.sparse:
            return Recursion(setting, floors, self.grid("fine"), choices | tuning.sparse)
        choices |= tuning.more_grades if setting.lam < tuning.small_lam else {}
        return Recursion(setting, floors, self.grid("graded"), choices)

    def by_stages(self) -> Proved | None:
        """A stage up to each long barrier but the last, and one for the takeover behind it."""
        setting, tuning = self.setting, self.tuning
        if setting.level is None or _before_the_valleys(setting) < 0:
            return None
        waits = 1 / (setting.lam * by_place(np.minimum, _upwards(setting), setting.level))
        long = np.argsort(-waits)[: tuning.most_barriers]
        if not (ends := (np.sort(long[waits[long] > tuning.long_wait])[:-1] + 1).tolist()):
            return None
        stages, choices = upper.Stages(setting), []
        for end in [*ends, stages.top]:
            thinning = self.thinning(part := stages.until(end), is_graded=True)
            floors, choice = floors_of(part, thinning), {"end": end, "thinning": thinning}
            recursion = self.graded(part, floors, is_tube=False)
            work = self.work(floors) * tuning.graded_work
            if stages.count and (takeover := _takeover(recursion, stages, tuning)):
                choices.append(choice | takeover)
            run = follow(recursion, stages.start(recursion), self.loosely, work, tuning.upper_few)
            spent = float(stages.generations) + _spent(run)
            knot = int(np.argmin((spent + 1) / -np.expm1(-np.array(run.exposure))))
            if not run.exposure[knot] > 0:
                return None
            stages.reach(run, knot)
            choices.append(choice | {"run": run.witness, "knot": knot})
        return stages.proved(self.witness("stages", stages=choices))

    def thinning(self, setting: Setting, is_graded: bool = False) -> Choices:
        """The tuning's, with no near sets far before the first string that lies in a valley."""
        far = 0 if self.tuning.format_1 else _before_the_valleys(setting) - self.tuning.approach
        step = {"step": self.tuning.graded_step} if is_graded and not setting.sparse else {}
        return self.tuning.thinning | step | {"far": max(far, 0)}

    def work(self, floors: Floors) -> float:
        """What one run may spend."""
        return self.tuning.work + self.tuning.upper_work_per_set * len(floors.constant)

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
            block = self.with_restarts(floors, upper.lone, share=1 / tuning.blocks)
            if block is None or total + (n - first) * float(block.generations) / 2 > rival:
                return None
            total += (end - first) * float(block.generations) / 2
            blocks.append(block)
        return self.named("records", upper.halved(setting, ends[1:], blocks), tuning.thinning)

    def witness(self, argument: str, **choices: object) -> Witness:
        """An argument's choices, with the grids and the thinning that they rest on."""
        grids = {name: grid.witness for name, grid in self.grids.items()}
        return {"argument": argument, "thinning": self.tuning.thinning, **choices, "grids": grids}

    def named(self, argument: str, found: Proved | None, thinning: Witness) -> Proved | None:
        """What was found, with its whole witness."""
        return found and found._replace(
            witness=self.witness(argument, **found.witness, thinning=thinning)
        )

    def grid(self, name: str) -> Grid:
        """The grid "fine", "graded" or "rough"."""
        if name not in self.grids:
            tuning = self.tuning
            strides = {"fine": tuning.stride, "graded": tuning.graded_stride}
            points = grid_points(self.ea, strides.get(name, tuning.restart_stride), tuning)
            self.grids[name] = Grid(self.setting, name, points)
        return self.grids[name]

    def with_restarts(
        self,
        floors: Floors,
        start: Callable[[Recursion], Generation],
        share: float = 1,
        rival: float = math.inf,
    ) -> Proved | None:
        """A run from the ``start``, and one from the worst population for what that leaves."""
        tuning = self.tuning
        choices = tuning.run | (tuning.uncapped if floors.outranked else {})
        recursion = Recursion(self.setting, floors, self.grid("fine"), choices)
        work, first = share * self.work(floors), start(recursion)
        run = follow(recursion, first, tuning, work, tuning.upper_few, rival)
        if run.exposure[-1] == 0:
            return None
        if start is not upper.lone and not (first.hazard or first.tails.any()):
            return best_knots(run, run)
        if run.finished > 1 - 10 * tuning.upper_few:  # then a rough bound often does for the rest
            rough = Recursion(self.setting, floors, self.grid("rough"), choices)
            restart = follow(rough, rough.holding(), tuning, work / 4, tuning.restart_few)
            found = best_knots(run, restart)
            if found and found.survival and 1 / found.survival.rate < 100 * run.times[-1]:
                return found
        restart = follow(recursion, recursion.holding(), tuning, work, tuning.restart_few)
        return best_knots(run, restart)


def follow(
    recursion: Recursion,
    start: Generation,
    tuning: Tuning,
    work: float,
    few: float,
    rival: float = math.inf,
) -> Run:
    """Step until ``few`` runs are followed, the laws repeat or the ``work`` is spent; then wait.

    It also stops once it has taken longer than a ``rival`` bound.
    """
    run, is_rough, check, floor = Run(recursion, start), True, 4, 0
    links, barrier, all_work = np.diff(recursion.starts) + 10, _barrier(recursion), work
    while True:
        t, hazard = run.times[-1], run.later.hazard
        work -= 7 * links[recursion.terms].sum() + 8 * start.tails.size + 6e4
        work -= 0 if run.now.caps.is_fixed else 60 * start.tails.size + 1e6
        if run.followed < few or work < 0 or t * run.followed > rival:
            break
        if t == check:
            check, spent = t + 2 + t // 16, 1 - work / all_work
            is_late = spent > max(tuning.patience, run.now.tails[:, 0].mean())
            if is_late and hazard == 0 and recursion.setting.free_riders:
                break  # the later levels are slower still
            gain = recursion.ratios(run.now, run.later).max() - 1
            if barrier is not None and (box := run.now.caps.box):
                allowed = tuning.entry_risk + 3 * float(run.given_up / run.followed)
                cells = int((run.short_of(barrier) < min(allowed, 0.4)).sum())
                before, floor = floor, recursion.grid.counts[cells]
                level = recursion.floors.worst[barrier]
                if 2 * box.floors[level] < floor < 1.2 * before:
                    run.enter(barrier, cells - 1)
                    barrier, gain = None, math.inf
            if is_rough and gain < tuning.stalled and run.least > 1e-5 * hazard:
                is_rough = False  # the hazard needs the small tails
            elif gain < tuning.upper_loss * max(hazard, 1 / t) and _loses_little(run, tuning):
                break
        run.step(is_rough)
    while run.loss < 1 and run.followed > tuning.upper_few * (run.given_up + tuning.upper_few):
        run.wait()
    return run


def _barrier(recursion: Recursion) -> int | None:
    """The set of the level that is hardest to leave upwards, if a floor on it can serve."""
    tube, floors = recursion.tube, recursion.floors
    if not (tube and tube.risk and recursion.setting.level is not None):
        return None
    level = recursion.setting.level[_upwards(recursion.setting).argmin()]
    sets = np.flatnonzero((floors.worst == level) & (floors.whole == level))
    return int(sets[0]) if len(sets) else None


def _before_the_valleys(setting: Setting) -> int:
    """The near sets before the first string that a farther one outranks; −1 if none does."""
    if setting.level is None:
        return -1
    nearness = nearness_of(setting.level)
    best, worst = (by_place(x, setting.level, nearness) for x in (np.maximum, np.minimum))
    falls = np.flatnonzero(worst[1:] < np.maximum.accumulate(best)[:-1])
    return int(falls[0]) if len(falls) else -1


def _upwards(setting: Setting) -> Floats:
    """For each number of ones, the chance of a fitter child; 1 at an optimum."""
    level: Any = setting.level
    fitter = (setting.moves().high * (level > level[:, None])).sum(axis=1)
    return np.where(level < level.max(), fitter, 1)


def _gain(ea: EA, setting: Setting, tuning: Tuning) -> float:
    """About the factor that caps can gain, in an infinite population at the hardest barrier.

    It compares the flow across with the flow if each member in the valley ranked last.
    """
    if (level := setting.level) is None or (level == (nearness := nearness_of(level))).all():
        return 1
    moves, stuck, beta = setting.moves().high, _upwards(setting).argmin(), ea.selection.cumulative
    is_beyond, is_valley = level > level[stuck], nearness > nearness[stuck]
    shares = np.eye(len(level))[stuck]
    last, one = float(shape_of(ea.selection).final_slope), 1 / ea.lam
    at_worst = shares
    least, most = tuning.gain_generations
    for _ in range(min(least + nearness.max() - nearness[stuck], most)):
        sizes = np.bincount(level, shares)
        widths = sizes.clip(one, 1)  # a lone member is selected as a whole one
        ends = np.minimum(sizes[::-1].cumsum()[::-1] - sizes + widths, 1)
        parents = shares * ((beta(ends) - beta((ends - widths).clip(min=0))) / widths)[level]
        children, fewer = np.array([parents, np.where(is_valley, last * at_worst, parents)]) @ moves
        shares, at_worst = children * ~is_beyond / (children @ ~is_beyond), fewer * ~is_beyond
    return float(np.nan_to_num((children @ is_beyond) / (fewer @ is_beyond), nan=math.inf))


def _takeover(recursion: Recursion, stages: upper.Stages, tuning: Tuning) -> Choices | None:
    """Add a stage from the first member on a level to a fifth of their mean in the long run."""
    which = int(np.argmax(recursion.floors.worst >= stages.level))
    run, widths, mean = Run(recursion, stages.start(recursion)), np.diff(recursion.grid.counts), 0.0
    while run.times[-1] < tuning.long_wait and run.now.tails[which] @ widths > 1.01 * mean:
        mean = run.now.tails[which] @ widths
        run.step(is_rough=True)
    cell = int(recursion.grid.counts.searchsorted(mean / 5)) - 1
    if not (mean > 0 and cell > 0 and run.followed * run.short_of(which)[cell] < 0.99):
        return None
    stages.hold(run, which, cell)
    return {"run": run.witness, "set": which, "cell": cell}


def _spent(run: Run) -> Floats:
    """About the generations that a run has spent by each knot, on average."""
    spans, heights = np.diff(np.array(run.times, float)), np.exp(-np.array(run.exposure))
    return np.r_[0, (spans * heights[:-1]).cumsum()]


def _loses_little(run: Run, tuning: Tuning) -> bool:
    loss, allowed = float(run.loss) - 2 * run.later.given_up, tuning.upper_loss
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
    costs = _spent(run) + np.exp(-np.array(run.exposure)) * (times[block] + 1 / rate)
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
