"""What the chains know of a problem: its rates as floats, all from below."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from theory.model import EA, Reach
from theory.model.shape import shape_of
from theory.model.transitions import Floats
from theory.runtime.chains.binomial import NEGLIGIBLE
from theory.runtime.method import Question
from theory.support.numeric import ball, below, precision

# An upgrade rate below 2^HARD is scaled up to there, and its moves back down. The proof needs
# (λ·2^HARD)² to be negligible.
HARD = -500
MOVES = 12  # the most levels above its own that a level may jump to


@dataclass(frozen=True)
class Ladder:
    """Rates for every parent on level j or above that is not on the top level, the optimum's.

    A child is on ``targets[j, t]`` or above with a chance of at least ``jumps[j, t]``, divided by
    2^shift[j]. Targets rise with t from j + 1. ``uniform[l]`` is the same chance for a uniform
    string and level l, where the start is uniform and that chance is known.
    """

    stay: Floats
    targets: NDArray[np.intp]
    jumps: Floats
    shift: list[int]
    uniform: Floats | None

    @property
    def top(self) -> int:
        return len(self.stay)


def ladder_of(question: Question) -> Ladder:
    """The ladder from all that the problem offers."""
    ea, problem, top = question.ea, question.problem, len(question.levels)
    with precision():
        upgrade, stay = question.levels.balls()
        shift = [max(0, HARD - _binary_exponent(rate)) for rate in upgrade]
        scaled = [rate * arb(2) ** by for rate, by in zip(upgrade, shift, strict=True)]
        moves = [[(j + 1, rate)] for j, rate in enumerate(_floats(scaled))]
        # The proof for free riders climbs one level at a time.
        reach = None if problem.free_riders else problem.reach(ea.mutation)
        for j, row in enumerate(_offered("reach", reach, top)):
            if not shift[j]:
                moves[j] += _further(row, *moves[j][0], top, ea.lam)
        shares = problem.uniform_start() if question.uniform else None
        chances = _floats(map(ball, _offered("uniform_start", shares, top + 1)))
        uniform = None if shares is None else np.minimum.accumulate(chances)
        width = max(map(len, moves))
        padded = np.array([row + [(top, 0.0)] * (width - len(row)) for row in moves])
        return Ladder(_floats(stay), padded[..., 0].astype(np.intp), padded[..., 1], shift, uniform)


def selected(ea: EA, counts: NDArray[np.int64]) -> Floats:
    """β(count/λ), from below."""
    with precision():
        beta = shape_of(ea.selection).beta
        return _floats([beta(arb(count) / ea.lam) for count in counts.tolist()])


def count_grid(last: int, points: int) -> NDArray[np.int64]:
    """At most ``points`` counts from 1 to ``last``: every whole number at first, then geometric."""
    counts = [1]
    while counts[-1] < last:
        ratio = (last / counts[-1]) ** (1 / max(points - len(counts), 1))
        counts.append(min(last, max(counts[-1] + 1, round(counts[-1] * ratio))))
    return np.array(counts, np.int64)


def _further(reach: Reach, level: int, rate: float, top: int, lam: int) -> list[tuple[int, float]]:
    """The jumps past ``level`` that are likely enough to matter."""
    ends, chances = reach.starts[1:] - 1, np.minimum(reach.chances[:-1], rate)
    last_at_its_level = (np.diff(reach.starts) > 0) & (ends <= top)
    matter = last_at_its_level & (ends > level) & (chances > 1e-5 * min(rate, 1 / lam))
    found = list(zip(ends[matter].tolist(), chances[matter].tolist(), strict=True))
    return found[:: -(1 + len(found) // MOVES)][::-1]


def _offered(name: str, entries: Sequence[Any] | None, levels: int) -> Sequence[Any]:
    if entries is not None and len(entries) != levels:
        raise ValueError(f"{name} must have {levels} entries, one a level, not {len(entries)}")
    return [] if entries is None else entries


def _floats(balls: Iterable[arb]) -> Floats:
    return np.array([min(below(x), 1.0) if x > NEGLIGIBLE else 0.0 for x in balls])


def _binary_exponent(rate: arb) -> int:
    """An e with 2^(e−1) ≤ rate < 2^e, to within the ball's radius."""
    mantissa, exponent = rate.upper().man_exp()
    return int(mantissa).bit_length() + int(exponent)
