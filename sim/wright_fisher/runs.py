"""The Wright–Fisher simulator: a generation is one binomial draw for each run."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sim.wright_fisher.model import (
    Counts,
    after_events,
    chance_of_allele,
    first_count,
    milestones,
    require_within,
)
from theory.support.arguments import integer
from theory.support.display import Result, Table
from theory.support.progress import Progress, silent
from theory.takeover import Schedule
from theory.takeover.schedule import Piece

MAX_SIZE = 10**12  # a float resolves the chance of one string among as many to four digits
MAX_RUNS = 10**7
MAX_GENERATIONS = 10**7
MAX_RECORDED = 10**8


@dataclass(frozen=True, repr=False, eq=False)
class TakeoverRuns(Result):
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
        rows = [
            (name, len(times), float(times.mean()) if len(times) else None)
            for name, times in (
                ("takes over", self.takeover[self.took_over]),
                ("is lost", self.loss[self.lost]),
            )
        ]
        rows.append(("undecided", int(self.undecided.sum()), None))
        return Table("Wright–Fisher runs", rows, ("the allele", "runs", "mean generation"))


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
    generation costs the same at any size. A run ends when one allele is left, or else
    ``generations`` after the last event or recorded generation. ``record`` lists the generations
    whose shares are kept.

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
    for t, stop in pairwise([*stops, end := stops[-1] + generations]):
        if t in starting:
            piece = starting[t]
            counts = after_events(piece, counts)
            since = np.where(milestones(piece, counts), np.minimum(since, t), np.inf)
        shares[rows == t] = counts / piece.size
        _breed(rng, piece, counts, since, range(t + 1, stop + 1), end, progress)
    progress("generations", end, end)
    takeover, fixation, loss = since
    takeover[np.isinf(fixation)] = np.inf
    return TakeoverRuns(takeover, fixation, loss, recorded, shares)


def _breed(
    rng: np.random.Generator,
    piece: Piece,
    counts: Counts,
    since: NDArray[np.float64],
    generations: range,
    end: int,
    progress: Progress,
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
            progress("generations", t - 1, end)
    counts[live] = now
