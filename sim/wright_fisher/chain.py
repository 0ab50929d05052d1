"""The Wright–Fisher population as a Markov chain on the count, solved without sampling."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sim.wright_fisher.model import (
    after_events,
    chance_of_allele,
    first_count,
    milestones,
    require_within,
)
from theory.support.display import Result, Table
from theory.support.progress import Progress, silent
from theory.takeover import Schedule
from theory.takeover.schedule import Piece

MAX_SIZE = 2000
MAX_GENERATIONS = 10_000  # before the last event
NEGLIGIBLE = 1e-250  # below it, underflow eats into a chance

Matrix = NDArray[np.floating]


class TooSlow(ValueError):
    """The chain holds both alleles for longer than floats can resolve."""


@dataclass(frozen=True, repr=False)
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


def exact_takeover(schedule: Schedule, progress: Progress = silent) -> ExactTakeover:
    """The chance of takeover and its expected time in a finite population, exact up to rounding.

    >>> round(exact_takeover(Schedule(ratio=1, size=20, start=0.25)).chance, 12)
    0.25
    """
    pieces = require_within(schedule, MAX_SIZE, MAX_GENERATIONS, "the exact chain")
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
    """The expected visits to each state from each. Transposed, elimination exchanges no rows,
    so that the smallest chances keep their digits."""
    try:
        return np.linalg.inv(np.eye(len(transient)) - transient.T).T
    except np.linalg.LinAlgError:
        return np.full_like(transient, np.nan)
