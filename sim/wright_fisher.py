"""Two alleles in a finite population, which is its count of one of them.

Each generation is drawn afresh from the last. `takeover_runs` simulates that, and `exact_takeover`
solves it as a Markov chain on the count.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.support.arguments import integer
from theory.support.display import Result, Table
from theory.support.progress import Progress, silent
from theory.takeover import Schedule
from theory.takeover.schedule import Piece

MAX_SIZE = 10**12  # a float resolves the chance of one string among as many to four digits
MAX_RUNS = 10**7
MAX_GENERATIONS = 10**7
MAX_RECORDED = 10**8
MAX_CHAIN_SIZE = 2000
MAX_CHAIN_GENERATIONS = 10_000  # before the last event
NEGLIGIBLE = 1e-250  # below it, underflow eats into a chance

Matrix = NDArray[np.floating]
Counts = NDArray[np.int64]


def require_within(schedule: Any, size: int, generation: int, what: str) -> tuple[Piece, ...]:
    """The pieces of a schedule whose sizes and events are within the limits."""
    if not isinstance(schedule, Schedule):
        raise ValueError(f"schedule must be a theory.Schedule, not {schedule!r}")
    largest, last = max(piece.size for piece in schedule.pieces), schedule.pieces[-1].t
    if largest > size:
        raise ValueError(f"size must be at most {size} for {what}, not {largest}")
    if last > generation:
        raise ValueError(
            f"the last event must be by generation {generation} for {what}, not {last}"
        )
    return schedule.pieces


def first_count(schedule: Schedule) -> tuple[int, float]:
    """The whole copies at the start, and the chance of one more that keeps the mean share."""
    whole, part = divmod(schedule.start * schedule.pieces[0].size, 1)
    return int(whole), float(part)


def chance_of_allele(piece: Piece, counts: Counts) -> NDArray[np.float64]:
    """The chance that a selected parent carries the allele."""
    if piece.law.selection:
        return np.clip(piece.law.selection.cumulative(counts / piece.size), 0, 1)
    return counts / (counts + (piece.size - counts) / float(piece.law.ratio or 1))


def after_events(piece: Piece, counts: Counts) -> Counts:
    """A population with too few strings of one kind to withdraw gives up the other kind."""
    return np.clip(counts + piece.gain, 0, piece.size)


def milestones(piece: Piece, counts: Counts) -> NDArray[np.bool_]:
    """Three rows: whether the allele holds all strings but one, all, and none."""
    return np.array([counts >= piece.size - 1, counts == piece.size, counts == 0])


class TakeoverRuns(Result, eq=False):
    """What became of the allele in each run. A time is inf in the runs that it does not concern.

    ``fixation`` is the generation from which it holds every string, and ``loss`` that from which
    it holds none. ``takeover`` is, in the runs that fix, the first generation with all strings
    but one, counted anew after an event that leaves it with fewer. ``shares`` has a row for each
    of the ``recorded`` generations and a column for each run.
    """

    takeover: NDArray[np.float64]
    fixation: NDArray[np.float64]
    loss: NDArray[np.float64]
    recorded: tuple[int, ...]
    shares: NDArray[np.float64]

    @property
    def took_over(self) -> NDArray[np.bool_]:
        return np.isfinite(self.fixation)

    @property
    def lost(self) -> NDArray[np.bool_]:
        return np.isfinite(self.loss)

    @property
    def undecided(self) -> NDArray[np.bool_]:
        """The runs that still held both alleles when they were stopped."""
        return ~(self.took_over | self.lost)

    def table(self) -> Table:
        ends = {"takes over": self.takeover[self.took_over], "is lost": self.loss[self.lost]}
        rows = [(end, len(t), float(t.mean()) if len(t) else None) for end, t in ends.items()]
        rows.append(("undecided", int(self.undecided.sum()), None))
        return Table("Wright–Fisher runs", rows, ("the allele", "runs", "mean generation"))


@np.errstate(under="ignore")
def takeover_runs(
    schedule: Schedule,
    runs: int = 1000,
    seed: int = 1,
    generations: int = 100_000,
    record: Iterable[int] = (),
    progress: Progress = silent,
) -> TakeoverRuns:
    """Simulate a schedule in a finite population, where the allele can be lost by chance.

    Each string of the next generation copies a parent that is selected independently, so a
    generation costs the same at any size.

    Parameters
    ----------
    schedule
        The population, its selection and its events.
    runs, seed, progress
        As for `sim.run`.
    generations
        A run ends when one allele is left, or else so many generations after the last event or
        recorded generation.
    record
        The generations whose shares are kept.

    Examples
    --------
    >>> takeover_runs(Schedule(ratio=2, size=10**9, start=0.5), runs=100).took_over.all()
    np.True_
    """
    pieces = require_within(schedule, MAX_SIZE, MAX_GENERATIONS, "a simulation")
    runs = integer("runs", runs, least=1, most=MAX_RUNS)
    generations = integer("generations", generations, least=0, most=MAX_GENERATIONS)
    recorded = tuple(integer("record", t, least=0, most=MAX_GENERATIONS) for t in record)
    if runs * len(recorded) > MAX_RECORDED:
        raise ValueError(
            f"record must list at most {MAX_RECORDED // runs} generations for {runs} runs, "
            f"not {len(recorded)}"
        )
    rng = np.random.default_rng(integer("seed", seed, least=0))
    whole, part = first_count(schedule)
    counts = whole + rng.binomial(1, part, runs)
    since = np.where(milestones(pieces[0], counts), 0.0, np.inf)
    starting, piece = {piece.t: piece for piece in pieces}, pieces[0]
    stops = sorted({*starting, *recorded})
    shares, rows = np.empty((len(recorded), runs)), np.array(recorded)
    end = stops[-1] + generations

    def report(done: int) -> None:
        progress("generations", done, end)

    for t, stop in pairwise([*stops, end]):
        if t in starting:
            piece = starting[t]
            counts = after_events(piece, counts)
            since = np.where(milestones(piece, counts), np.minimum(since, t), np.inf)
        shares[rows == t] = counts / piece.size
        _advance(rng, piece, counts, since, range(t + 1, stop + 1), report)
    report(end)
    takeover, fixation, loss = since
    takeover[np.isinf(fixation)] = np.inf
    return TakeoverRuns(takeover, fixation, loss, recorded, shares)


def _advance(
    rng: Any, piece: Piece, counts: Counts, since: Matrix, generations: range, report: Any
) -> None:
    """Advance ``counts`` in place, and note in ``since`` when each milestone is first reached."""
    live = np.flatnonzero((counts > 0) & (counts < piece.size))
    now = counts[live]
    for t in generations:
        if not len(live):
            break
        now = rng.binomial(piece.size, chance_of_allele(piece, now))
        reached = milestones(piece, now)
        if reached.any():
            milestone, run = reached.nonzero()
            since[milestone, live[run]] = np.minimum(since[milestone, live[run]], t)
            ended = reached[1] | reached[2]
            counts[live[ended]] = now[ended]
            live, now = live[~ended], now[~ended]
        if t % 64 == 0:
            report(t - 1)
    counts[live] = now


class TooSlow(ValueError):
    """The chain holds both alleles for longer than floats can resolve."""


class ExactTakeover(Result):
    """The chances that the allele takes over and that it is lost, and the mean times given each.

    The times are those of `TakeoverRuns`. A chance below 1e-250 is 0 here, and has no time.
    """

    chance: float
    loss_chance: float
    takeover: float | None
    fixation: float | None
    loss: float | None

    def table(self) -> Table:
        rows = [
            ("takes over", self.chance, self.takeover),
            ("holds every string", self.chance, self.fixation),
            ("is lost", self.loss_chance, self.loss),
        ]
        return Table("Wright–Fisher chain", rows, ("the allele", "chance", "mean generation"))


@np.errstate(under="ignore")
def exact_takeover(schedule: Schedule, progress: Progress = silent) -> ExactTakeover:
    """The chance of takeover and its expected time in a finite population, exact up to rounding.

    Parameters
    ----------
    schedule
        The population, of at most 2000, with its selection and its events.
    progress
        As for `sim.run`.

    Examples
    --------
    >>> round(exact_takeover(Schedule(ratio=1, size=20, start=0.25)).chance, 12)
    0.25
    """
    pieces = require_within(schedule, MAX_CHAIN_SIZE, MAX_CHAIN_GENERATIONS, "the exact chain")
    whole, part = first_count(schedule)
    # For each milestone and count: the chance of not having reached the milestone, the chance
    # of having reached it, and the latter weighted by the generation in which that was.
    state: Matrix = np.zeros((3, 3, pieces[0].size + 1))
    np.add.at(state[0].T, [whole, min(whole + 1, pieces[0].size)], [[1 - part], [part]])
    _arrive(state, pieces[0], 0)
    for earlier, piece in pairwise(pieces):
        step = _transitions(earlier)
        for t in range(earlier.t + 1, piece.t + 1):
            state = (state.reshape(9, -1) @ step).reshape(state.shape)
            _arrive(state, earlier, t)
            progress("generations of the chain", t, pieces[-1].t)
        state = _intervene(state, piece)
        _arrive(state, piece, piece.t)
    return _absorb(state, pieces[-1])


def _transitions(piece: Piece) -> Matrix:
    """Row i is the binomial distribution of the count that follows i."""
    n, counts = piece.size, np.arange(piece.size + 1)
    chance = chance_of_allele(piece, counts)[:, None]
    ways = np.cumsum(np.log(np.r_[1, counts[:0:-1] / counts[1:]]))
    with np.errstate(divide="ignore", invalid="ignore"):
        own = np.where(counts > 0, counts * np.log(chance), 0)
        rest = np.where(counts < n, (n - counts) * np.log1p(-chance), 0)
    step = np.exp(ways + own + rest)
    step[step < 1e-300] = 0  # subnormal floats are slow
    return step / step.sum(axis=1, keepdims=True)


def _arrive(state: Matrix, piece: Piece, t: int) -> None:
    arriving = state[0] * milestones(piece, np.arange(piece.size + 1))
    state += [-arriving, arriving, t * arriving]


def _intervene(state: Matrix, piece: Piece) -> Matrix:
    moved = np.zeros((3, 3, piece.size + 1))
    np.add.at(moved.T, after_events(piece, np.arange(state.shape[-1])), state.T)
    undone = ~milestones(piece, np.arange(piece.size + 1))
    moved[0] += moved[1] * undone
    moved[1:] *= ~undone
    return moved


def _absorb(state: Matrix, piece: Piece) -> ExactTakeover:
    """Follow the last piece for ever."""
    n, step = piece.size, _transitions(piece)
    visits = _visits(step[1:n, 1:n])
    fixes, dies = np.r_[0, visits @ step[1:n, n], 1], np.r_[1, visits @ step[1:n, 0], 0]
    if not np.allclose(fixes + dies, 1, rtol=0, atol=1e-7):
        raise TooSlow(f"selection {piece.law} keeps both alleles too long for the exact chain")
    chances, times = [], []
    for (pending, reached, when), there, ends in zip(
        state.swapaxes(0, 1), milestones(piece, np.arange(n + 1)), (fixes, fixes, dies), strict=True
    ):
        # The generations to the milestone, weighted by the chance of the end that it belongs to.
        short, wait = 1 + np.flatnonzero(~there[1:n]), np.zeros(n + 1)
        stays = visits if len(short) == n - 1 else _visits(step[np.ix_(short, short)])
        wait[short] = stays @ ends[short]
        chance = float((pending + reached) @ ends)
        total = float(pending @ (piece.t * ends + wait) + when @ ends)
        chances.append(min(chance, 1.0) if chance > NEGLIGIBLE else 0.0)
        times.append(total / chance if chance > NEGLIGIBLE else None)
    return ExactTakeover(chances[1], chances[2], *times)


def _visits(transient: Matrix) -> Matrix:
    """The expected visits to each state from each.

    Transposed, elimination exchanges no rows, so that the smallest chances keep their digits.
    """
    try:
        return np.linalg.inv(np.eye(len(transient)) - transient.T).T
    except np.linalg.LinAlgError:
        return np.full_like(transient, np.nan)
