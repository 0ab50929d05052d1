"""What the simulator and the exact chain share: a population is its count of one allele."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.takeover import Schedule
from theory.takeover.schedule import Piece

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
