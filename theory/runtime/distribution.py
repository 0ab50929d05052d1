"""What bounds on the mean and on the tails prove of the runtime's distribution.

Time is counted in generations, and τ is the first that holds an optimum. Everything here runs
inside `precision`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

from flint import arb

LATEST = 2**1200  # a curve's rate is a float, so by now it has fallen
CLOSE = 36  # the binary digits to which a generation is found, where it has more


class Tail(Protocol):
    """A curve on one side of P(τ > t), or on both. Only that side's end of a ball counts."""

    def at(self, t: int) -> arb:
        """The bound on P(τ > t)."""

    def solved_by(self, t: int) -> arb:
        """One minus `at`, with all its digits where that is tiny."""


@dataclass(frozen=True)
class Distribution:
    """What is known of τ: curves ``below`` and ``above`` P(τ > t), and that E[τ] ≤ ``mean``.

    Without curves, all that is known is Markov's inequality, P(τ > t) ≤ E[τ]/(t + 1).
    """

    below: Sequence[Tail]
    above: Sequence[Tail]
    mean: arb

    def least_solved(self, t: int) -> arb:
        """P(τ ≤ t), from below."""
        markov = 1 - self.mean / (t + 1) if self.mean.is_finite() else arb(0)
        ends = (curve.solved_by(t).lower() for curve in self.above)
        return reduce(arb.max, ends, markov.lower().max(0)).lower()

    def most_solved(self, t: int) -> arb:
        """P(τ ≤ t), from above."""
        return reduce(arb.min, (curve.solved_by(t).upper() for curve in self.below), arb(1)).upper()

    def latest(self, failure: arb) -> arb:
        """A generation t with P(τ > t) ≤ ``failure``; infinite if none is proved."""

        def suffices(t: int) -> bool:
            return any(x.at(t) <= failure or x.solved_by(t) >= 1 - failure for x in self.above)

        by_markov = ((self.mean / failure).upper().ceil() - 1).max(0).upper()
        found = [by_markov] if self.mean.is_finite() else []
        if (t := _boundary(suffices)[1]) < LATEST:
            found.append(arb(t))
        return min(found, default=arb("inf"))

    def earliest(self, failure: arb) -> arb:
        """A generation before which P(τ > t) exceeds ``failure``."""

        def may_suffice(t: int) -> bool:
            return not any(x.at(t) > failure or x.solved_by(t) < 1 - failure for x in self.below)

        return arb(_boundary(may_suffice)[0] + 1)


def _boundary(holds: Callable[[int], bool]) -> tuple[int, int]:
    """Two generations close together: ``holds`` fails at the first, or that is −1, and holds at
    the second, or that is `LATEST`. It looks from the start on, as late times cost an exact chain
    more."""
    low, high = -1, 1
    while high < LATEST and not holds(high):
        low, high = high, 16 * high
    while high - low > max(1, high >> CLOSE):
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return low, high
