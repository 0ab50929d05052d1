"""What the checker proves: a bound on the mean, and on P(T > tλ) from the same side."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from flint import arb

from theory.checker.margins import SMALLEST
from theory.checker.witness import Witness


@dataclass(frozen=True)
class Survival:
    """The curve e^−Λ(t), where the exposure Λ is linear between knots and after the last.

    ``times`` rise from 0, ``exposure`` is Λ at each, and ``rate`` > 0 is its slope after the last.
    With K ``optima``, the curve is max(0, 1 − K(1 − e^−Λ)). Call its methods inside `precision`.

    >>> float(Survival((0, 2), (0.0, 0.0), rate=1.0).generations())  # 2 + 1/(1 − 1/e)
    3.58197...
    """

    times: tuple[int, ...]
    exposure: tuple[float, ...]
    rate: float
    optima: int = 1

    def at(self, t: int) -> arb:
        """The bound on P(T > tλ)."""
        return (1 - self.solved_by(t)) if self.optima > 1 else (-self._exposure_at(t)).exp()

    def solved_by(self, t: int) -> arb:
        """One minus `at`, with all its digits where that is tiny."""
        return (-self.optima * (-self._exposure_at(t)).expm1()).min(1)

    def generations(self) -> arb:
        """The sum of the curve over all t ≥ 0, which bounds E[T]/λ."""
        if self.optima > 1:
            return self._generations_of_several()
        spans = zip(self.times, [*self.times[1:], None], strict=True)
        return sum((self._sum(knot, *span) for knot, span in enumerate(spans)), arb(0))

    def _generations_of_several(self) -> arb:
        """At most the sum: it stops where the curve seems to reach 0, and any end is sound."""
        limit = -(-1 / arb(self.optima)).log1p()
        below = bisect_right(self.exposure, float(limit)) - 1
        if below < 0:
            return arb(0)
        span = (limit - self.exposure[below]) / self._slope(below).max(SMALLEST)
        steps = int(float(span.mid())) if span.is_finite() else 0
        end = self.times[below] + max(steps, 0) + 1
        ends = [*self.times[: below + 1], min([end, *self.times[below + 1 : below + 2]])]
        kept = sum(self._sum(knot, *span) for knot, span in enumerate(pairwise(ends)))
        return ends[-1] - self.optima * (ends[-1] - kept)

    def _sum(self, knot: int, first: int, end: int | None) -> arb:
        """Σ e^−Λ(t) over first ≤ t < end, where ``first`` is the time of the knot."""
        height, slope = (-arb(self.exposure[knot])).exp(), self._slope(knot)
        if end is None:
            return height / -(-slope).expm1()
        if end == first + 1 or slope == 0:
            return height * (end - first)
        return height * (-slope * (end - first)).expm1() / (-slope).expm1()

    def _exposure_at(self, t: int) -> arb:
        knot = bisect_right(self.times, t) - 1
        since = t - self.times[knot]
        return self.exposure[knot] + (self._slope(knot) * since if since else arb(0))

    def _slope(self, knot: int) -> arb:
        if knot + 1 == len(self.times):
            return arb(self.rate)
        rise = arb(self.exposure[knot + 1]) - self.exposure[knot]
        return rise / (self.times[knot + 1] - self.times[knot])


class Proved(NamedTuple):
    """One side's bound on E[T]/λ, the witness that proves it, and its curve if it has one.

    On the upper side the bound is the ball's upper end, and on the lower side its lower end.
    """

    generations: arb
    witness: Witness
    survival: Survival | None = None
