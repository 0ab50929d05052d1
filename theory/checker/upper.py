"""From the upper side's generations to a bound for all time (§2, "Long waits" and "Records")."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from flint import arb

from theory.checker.floors import Floors, floors_of, level_floors
from theory.checker.margins import CONVERSION, SMALLEST, summed
from theory.checker.setting import Floats, Setting
from theory.checker.survival import Proved, Survival
from theory.checker.upper_laws import Generation, Grid, Recursion
from theory.checker.witness import Witness, entry, number, numbers

MOST_GENERATIONS = 10**6  # of a run
MOST_TAILS = 10**10  # that a run computes: generations × sets × counts
MOST_KNOTS = 10**5  # of a wait
MOST_GRIDS, MOST_BLOCKS = 4, 50


class Ledger:
    """The shares of all runs that are followed, given up and finished, with a knot for each step.

    At each of the ``times`` t, P(τ > t) ≤ followed + given up ≤ e^−exposure.
    """

    def __init__(self) -> None:
        self.followed, self.given_up, self.finished = arb(1), arb(0), arb(0)
        self.times: list[int] = []
        self.exposure: list[float] = []

    def advance(self, hazard: float, loss: arb | float, generations: int = 1) -> None:
        """Generations in which ``hazard`` of the followed finish, and then ``loss`` are given up.

        What is left is a constant plus a geometric term, so its logarithm is convex between knots.
        """
        given_up = (1 - arb(hazard)) * loss
        decay = generations * (-hazard - given_up).log1p()
        followed_in_all = self.followed * -decay.expm1() / (hazard + given_up)
        self.finished += followed_in_all * hazard
        self.given_up += followed_in_all * given_up
        self.followed *= decay.exp()
        left = self.followed + self.given_up
        exposure = -(-self.finished).log1p() if self.finished < 0.5 else -left.log()
        self.times.append(self.times[-1] + generations if self.times else 0)
        self.exposure.append(_under(exposure))


class Run(Ledger):
    """The recursion from a start: some generations, and then a wait that repeats the last.

    In the first steps, tails under ``least`` are dropped. The wait's knots lie ever further apart,
    by one generation for each ``spacing`` that it has lasted. `witness` records all choices.
    """

    def __init__(self, recursion: Recursion, start: Generation) -> None:
        super().__init__()
        self.recursion, choices = recursion, recursion.witness
        self.least, self.waited = number(choices, "least", 0.0, 1.0), 0
        self.spacing = number(choices, "spacing", 1, 1000)
        self.witness = {**choices, "grid": recursion.grid.name, "rough": 0, "fine": 0, "knots": 0}
        self.advance(start.hazard, start.given_up)
        self._look_ahead(start, self.least)

    def step(self, is_rough: bool) -> None:
        """One more generation. The rough ones, which drop small tails, come first."""
        self.witness["rough" if is_rough else "fine"] += 1
        self.advance(self.later.hazard, self.later.given_up)
        self._look_ahead(self.later, self.least if is_rough else 0)

    def short_of(self, which: int) -> Floats:
        """At least P(τ > t, and a set has under a members) over the followed mass, for a > 0."""
        odds = float((self.given_up / self.followed).upper()) * (1 + CONVERSION)
        return self.recursion.short_of(self.now, which, odds)

    def enter(self, which: int, cell: int) -> None:
        """Give up the runs in which a set has fewer members than the end of a cell of the grid."""
        risk = self.short_of(which)[cell]
        self._look_ahead(self.recursion.entered(self.now, which, cell, risk), 0)
        self.given_up += self.followed * risk
        self.followed *= 1 - arb(risk)
        self.witness["entry"] = {"time": self.times[-1], "set": which, "cell": cell}

    @cached_property
    def loss(self) -> arb:
        """At least the share to give up in all, for the next generation's laws to be no worse.

        It is 1 while the caps still change.
        """
        if self.now.caps is not self.later.caps:
            return arb(1)
        ratios = self.recursion.ratios(self.now, self.later)
        rounding = 2 * summed(ratios.shape[1] + 4)
        return arb(max(1 - ratios.min(), 0) + rounding) + self.later.given_up

    def wait(self) -> None:
        """Repeat the next generation up to one more knot. After giving up, the laws are as now."""
        if not self.loss < 1:
            raise ValueError("the witness repeats a generation that loses all runs")
        generations = 1 + self.waited // self.spacing
        self.advance(self.later.hazard, self.loss, generations)
        self.waited += generations
        self.witness["knots"] += 1

    def _look_ahead(self, now: Generation, least: float) -> None:
        self.now, self.later = now, self.recursion.next(now, least)
        vars(self).pop("loss", None)


def with_restarts(run: Run, knot: int, restart: Run, block: int) -> Proved:
    """The run's curve up to a ``knot``, and then blocks that each start from the worst population.

    ``restart`` starts from `Recursion.holding` nothing, and a block lasts until its knot ``block``.
    """
    length = restart.times[block]
    rate = _under(arb(restart.exposure[block]) / max(length, 1))
    if not rate > SMALLEST:
        raise ValueError("the witness's block has no chance to finish")
    times, exposure = run.times[: knot + 1], run.exposure[: knot + 1]
    survival = Survival((*times, times[-1] + length), (*exposure, exposure[-1]), rate)
    witness = {"run": run.witness, "knot": knot, "restart": restart.witness, "block": block}
    return Proved(survival.generations(), witness, survival)


def start_of(recursion: Recursion) -> Generation:
    """The first population: uniform where it is and its laws are known, and else the worst."""
    chances = recursion.floors.uniform
    is_any = not recursion.setting.uniform
    return recursion.holding() if is_any or chances is None else recursion.first(chances)


def lone(recursion: Recursion) -> Generation:
    """One member on the last level below the optimum."""
    return recursion.holding(recursion.floors.whole[-1] - 1, count=1)


def by_counts(setting: Setting, witness: Witness) -> Proved:
    """At least E[τ], by the recursion from the first population, or else from the worst."""
    floors = floors_of(setting, entry(witness, "thinning"))
    start = Recursion.holding if entry(witness, "run").get("start") == "any" else start_of
    proved = replay(setting, floors, grids_of(setting, witness), witness, start)
    return proved._replace(witness=witness)


def record_floors(setting: Setting, end: int, thinning: Witness) -> Floors:
    """The floors on the way to ``end`` leading ones. They also hold for each earlier record."""
    return level_floors(setting.level_rates()[:end, :end], None, thinning)


def halved(setting: Setting, ends: Sequence[int], blocks: Sequence[Proved]) -> Proved:
    """At least E[τ] on LeadingOnes: half the times to beat each record.

    The records up to each of the ``ends`` take no longer than the last of them, whose time from a
    `lone` member is in ``blocks``.
    """
    if not (setting.uniform and setting.free_riders) or setting.sparse:
        raise ValueError("records are proved only for LeadingOnes from a uniform start")
    if list(ends) != sorted(set(ends)) or ends[-1] != len(setting.level_rates()):
        raise ValueError("the witness's ends must rise to the optimum")
    sizes = [end - first for first, end in pairwise([0, *ends])]
    total = sum(size * x.generations for size, x in zip(sizes, blocks, strict=True))
    return Proved(total / arb(2), {"ends": list(ends), "blocks": [x.witness for x in blocks]})


def by_records(setting: Setting, witness: Witness) -> Proved:
    """`halved`, from a witness."""
    ends = numbers(witness, "ends", 1, len(setting.level_rates()), MOST_BLOCKS)
    grids, thinning = grids_of(setting, witness), entry(witness, "thinning")
    blocks = [
        replay(setting, record_floors(setting, end, thinning), grids, block, lone)
        for end, block in zip(ends, entry(witness, "blocks", list), strict=True)
    ]
    return halved(setting, ends, blocks)._replace(witness=witness)


class Stages:
    """At least the time from any population to ``count`` members on ``level`` or above (Lemma 8).

    A stage starts where the one before has ended. If it fails, all stages start again.
    """

    def __init__(self, setting: Setting) -> None:
        if setting.level is None:
            raise ValueError("stages are proved only for a function of |x|")
        self.setting, self.levels, self.top = setting, setting.level, int(setting.level.max())
        self.generations, self.level, self.count = arb(0), 0, 0
        self.ends = range(1, self.top + 1)

    def until(self, end: int) -> Setting:
        """The problem whose optima are the level ``end`` and those above."""
        if end not in self.ends:
            raise ValueError(f"the witness's stage cannot end at level {end}")
        return replace(self.setting, level=np.minimum(self.levels, end))

    def start(self, recursion: Recursion) -> Generation:
        """What is known when the next stage starts."""
        return recursion.holding(self.level, self.count)

    def reach(self, run: Run, knot: int) -> None:
        """A stage that succeeds if the run has ended by a knot."""
        self._add(run, knot, -arb(-run.exposure[knot]).expm1())
        self.level, self.count = int(run.recursion.floors.worst[-1]), 1
        self.ends = range(self.level + 1, self.top + 1)

    def hold(self, run: Run, which: int, cell: int) -> None:
        """A stage that succeeds if the run has ended, or a set fills a cell of the grid now."""
        worst = run.recursion.floors.worst
        if run.waited:
            raise ValueError("the witness counts members after a wait")
        self._add(run, len(run.times) - 1, 1 - run.followed * run.short_of(which)[cell])
        self.level, self.count = int(worst[which]), int(run.recursion.grid.counts[cell + 1])
        self.ends = range(worst[-1], worst[-1] + 1)

    def proved(self, witness: Witness) -> Proved:
        """At least E[τ], once a stage has reached the optimum."""
        if self.ends:
            raise ValueError("the witness's last stage must reach the optimum")
        return Proved(self.generations, witness)

    def _add(self, run: Run, knot: int, chance: arb) -> None:
        if not chance > 0:
            raise ValueError("the witness's stage has no chance to succeed")
        times, exposure = tuple(run.times[: knot + 1]), tuple(run.exposure[: knot + 1])
        curve = Survival(times, exposure, rate=1 / SMALLEST)  # it ends at the knot
        self.generations = (self.generations + curve.generations()) / chance


def by_stages(setting: Setting, witness: Witness) -> Proved:
    """At least E[τ], from `Stages` of which the last reaches the optimum."""
    stages, grids = Stages(setting), grids_of(setting, witness)
    choices = entry(witness, "stages", list)
    number({"number of stages": len(choices)}, "number of stages", 1, MOST_BLOCKS)
    for choice in choices:
        part = stages.until(number(choice, "end", 1, stages.top))
        floors = floors_of(part, entry(choice, "thinning"))
        run = replay_run(part, floors, grids, entry(choice, "run"), stages.start)
        if "knot" in choice:
            stages.reach(run, number(choice, "knot", 0, len(run.times) - 1))
        else:
            stages.hold(run, *_set_and_cell(choice, run.recursion))
    return stages.proved(witness)


def grids_of(setting: Setting, witness: Witness) -> dict[str, Grid]:
    """The grids that a witness's runs name."""
    grids = entry(witness, "grids")
    number({"number of grids": len(grids)}, "number of grids", 1, MOST_GRIDS)
    return {name: Grid(setting, name, grid) for name, grid in grids.items()}


def replay(
    setting: Setting,
    floors: Floors,
    grids: Mapping[str, Grid],
    witness: Witness,
    start: Callable[[Recursion], Generation],
) -> Proved:
    """`with_restarts`, from a witness."""
    run = replay_run(setting, floors, grids, entry(witness, "run"), start)
    restart = replay_run(setting, floors, grids, entry(witness, "restart"), Recursion.holding)
    knot = number(witness, "knot", 0, len(run.times) - 1)
    return with_restarts(run, knot, restart, number(witness, "block", 0, len(restart.times) - 1))


def replay_run(
    setting: Setting,
    floors: Floors,
    grids: Mapping[str, Grid],
    witness: Witness,
    start: Callable[[Recursion], Generation],
) -> Run:
    """The `Run` that recorded this witness."""
    grid = entry(grids, entry(witness, "grid", str), Grid)
    recursion = Recursion(setting, floors, grid, witness)
    most = min(MOST_GENERATIONS, MOST_TAILS // (recursion.shape[0] * recursion.shape[1]))
    rough = number(witness, "rough", 0, most)
    fine, knots = number(witness, "fine", 0, most - rough), number(witness, "knots", 0, MOST_KNOTS)
    run, entering = Run(recursion, start(recursion)), witness.get("entry")
    for step in range(rough + fine):
        if entering and number(entering, "time", 0, most) == step:
            run.enter(*_set_and_cell(entering, recursion))
        run.step(is_rough=step < rough)
    for _ in range(knots):
        run.wait()
    return run


def _set_and_cell(witness: Witness, recursion: Recursion) -> tuple[int, int]:
    which = number(witness, "set", 0, len(recursion.floors.constant) - 2)
    return which, number(witness, "cell", 0, recursion.shape[1] - 1)


def _under(value: arb) -> float:
    """A float from 0 on that is at most the ball."""
    least = float(value.lower())
    return min(least, 1 / SMALLEST) * (1 - CONVERSION) if least > SMALLEST else 0.0
