"""From the upper side's generations to a bound for all time (§2, "Long waits" and "Records")."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from flint import arb

from theory.checker.floors import Floors, floors_of, level_floors
from theory.checker.margins import CONVERSION, SMALLEST, summed
from theory.checker.setting import Setting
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

    def __init__(self, recursion: Recursion, start: Generation, choices: Witness) -> None:
        super().__init__()
        self.recursion, self.least = recursion, number(choices, "least", 0.0, 1.0)
        self.spacing, self.waited = number(choices, "spacing", 1, 1000), 0
        self.witness = {**choices, "grid": recursion.grid.name, "rough": 0, "fine": 0, "knots": 0}
        self._enter(start, self.least)

    def step(self, is_rough: bool) -> None:
        """One more generation. The rough ones, which drop small tails, come first."""
        self.witness["rough" if is_rough else "fine"] += 1
        self._enter(self.later, self.least if is_rough else 0)

    @cached_property
    def loss(self) -> arb:
        """At least the share to give up in all, for the next generation's laws to be no worse."""
        ratios = self.recursion.ratios(self.now, self.later)
        rounding = 2 * summed(ratios.shape[1] + 4)
        return arb(max(1 - ratios.min(), 0) + rounding) + self.recursion.given_up

    def wait(self) -> None:
        """Repeat the next generation up to one more knot. After giving up, the laws are as now."""
        if not self.loss < 1:
            raise ValueError("the witness repeats a generation that loses all runs")
        generations = 1 + self.waited // self.spacing
        self.advance(self.later.hazard, self.loss, generations)
        self.waited += generations
        self.witness["knots"] += 1

    def _enter(self, now: Generation, least: float) -> None:
        self.advance(now.hazard, self.recursion.given_up)
        self.now, self.later = now, self.recursion.next(now.tails, least)
        vars(self).pop("loss", None)


def with_restarts(run: Run, knot: int, restart: Run, block: int) -> Proved:
    """The run's curve up to a ``knot``, and then blocks that each start from the worst population.

    ``restart`` starts from `Recursion.empty`, and a block lasts until its knot ``block``.
    """
    length = restart.times[block]
    rate = _under(arb(restart.exposure[block]) / max(length, 1))
    if not rate > SMALLEST:
        raise ValueError("the witness's block has no chance to finish")
    times, exposure = run.times[: knot + 1], run.exposure[: knot + 1]
    survival = Survival((*times, times[-1] + length), (*exposure, exposure[-1]), rate)
    witness = {"run": run.witness, "knot": knot, "restart": restart.witness, "block": block}
    return Proved(survival.generations(), witness, survival)


def start_of(setting: Setting, recursion: Recursion) -> Generation:
    """The first population: uniform where it is and its laws are known, and else the worst."""
    chances = recursion.floors.uniform
    return (
        recursion.first(chances) if setting.uniform and chances is not None else recursion.empty()
    )


def by_counts(setting: Setting, witness: Witness) -> Proved:
    """At least E[τ], by the recursion from the first population."""
    floors = floors_of(setting, entry(witness, "thinning"))
    proved = replay(floors, grids_of(setting, witness), witness, lambda x: start_of(setting, x))
    return proved._replace(witness=witness)


def record_floors(setting: Setting, end: int, thinning: Witness) -> Floors:
    """The floors on the way to ``end`` leading ones. They also hold for each earlier record."""
    return level_floors(setting.level_rates()[:end, :end], None, thinning)


def halved(setting: Setting, ends: Sequence[int], blocks: Sequence[Proved]) -> arb:
    """At least E[τ] on LeadingOnes: half the times to beat each record.

    The records up to each of the ``ends`` take no longer than the last of them, whose time from a
    `Recursion.lone` member is in ``blocks``.
    """
    if not (setting.uniform and setting.free_riders):
        raise ValueError("records are proved only for LeadingOnes from a uniform start")
    if list(ends) != sorted(set(ends)) or ends[-1] != len(setting.level_rates()):
        raise ValueError("the witness's ends must rise to the optimum")
    sizes = [end - first for first, end in pairwise([0, *ends])]
    return sum(size * x.generations for size, x in zip(sizes, blocks, strict=True)) / arb(2)


def by_records(setting: Setting, witness: Witness) -> Proved:
    """`halved`, from a witness."""
    ends = numbers(witness, "ends", 1, len(setting.level_rates()), MOST_BLOCKS)
    grids, thinning = grids_of(setting, witness), entry(witness, "thinning")
    blocks = [
        replay(record_floors(setting, end, thinning), grids, block, Recursion.lone)
        for end, block in zip(ends, entry(witness, "blocks", list), strict=True)
    ]
    return Proved(halved(setting, ends, blocks), witness)


def grids_of(setting: Setting, witness: Witness) -> dict[str, Grid]:
    """The grids that a witness's runs name."""
    grids = entry(witness, "grids")
    number({"number of grids": len(grids)}, "number of grids", 1, MOST_GRIDS)
    return {name: Grid(setting, name, grid) for name, grid in grids.items()}


def replay(
    floors: Floors,
    grids: Mapping[str, Grid],
    witness: Witness,
    start: Callable[[Recursion], Generation],
) -> Proved:
    """`with_restarts`, from a witness."""
    run = replay_run(floors, grids, entry(witness, "run"), start)
    restart = replay_run(floors, grids, entry(witness, "restart"), Recursion.empty)
    knot = number(witness, "knot", 0, len(run.times) - 1)
    return with_restarts(run, knot, restart, number(witness, "block", 0, len(restart.times) - 1))


def replay_run(
    floors: Floors,
    grids: Mapping[str, Grid],
    witness: Witness,
    start: Callable[[Recursion], Generation],
) -> Run:
    """The `Run` that recorded this witness."""
    recursion = Recursion(floors, entry(grids, entry(witness, "grid", str), Grid))
    most = min(MOST_GENERATIONS, MOST_TAILS // (recursion.shape[0] * recursion.shape[1]))
    rough = number(witness, "rough", 0, most)
    fine, knots = number(witness, "fine", 0, most - rough), number(witness, "knots", 0, MOST_KNOTS)
    run = Run(recursion, start(recursion), witness)
    for step in range(rough + fine):
        run.step(is_rough=step < rough)
    for _ in range(knots):
        run.wait()
    return run


def _under(value: arb) -> float:
    """A float from 0 on that is at most the ball."""
    least = float(value.lower())
    return min(least, 1 / SMALLEST) * (1 - CONVERSION) if least > SMALLEST else 0.0
