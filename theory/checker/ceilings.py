"""Ceilings: for each of nested sets, at least the chance that a child is in it (§3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from flint import arb

from theory.checker.margins import SMALLEST, summed
from theory.checker.setting import Floats, Order, Setting, above, by_place, into_sets, uniform_tails
from theory.compiling import inner, integer

#: β is tabled at every count with up to this many binary digits after its first. Its chords then
#: lie within 1e-4 of it.
TABLE_DIGITS = 6


@dataclass(frozen=True)
class Ceilings:
    """``rates[j, a]`` is at least the chance of a child in set a, from any parent outside set j.

    Sets shrink as a rises, and the last is the optima. ``uniform`` has the same chances for a
    uniform string. Set a is selected with at most β of its share, or, where ``slopes[a]`` is not
    NaN, with at most that multiple of its share. The slopes may fail, with a chance of at most
    ``risk`` in each generation.
    """

    rates: Floats
    uniform: Floats
    slopes: Floats
    risk: float = 0.0

    @classmethod
    def of(cls, rates: Floats, uniform: list[arb]) -> "Ceilings":
        """From rates for the parents at each place, with no knowledge of how they rank.

        The rates are raised until they rise with j and fall with a.
        """
        rates = np.maximum.accumulate(np.clip(rates, SMALLEST, 1), axis=0)
        rates = np.maximum.accumulate(rates[:, ::-1], axis=1)[:, ::-1]
        tails = np.maximum.accumulate(above(uniform[:0:-1]))[::-1]
        return cls(np.ascontiguousarray(rates), tails.copy(), np.full(len(rates), np.nan))

    @property
    def weights(self) -> Floats:
        """What the share of each set adds to ``rates[0]``, to within one rounding."""
        return np.diff(self.rates, axis=0, append=self.rates[-1:])


def blind_ceilings(moves: Floats, order: Order) -> Ceilings:
    """For any function whose optima are at the last place of the order ("Every function")."""
    reached = into_sets(moves, order) * (1 + summed(len(moves)))
    return Ceilings.of(by_place(np.maximum, reached, order), uniform_tails(order))


def lineage_ceilings(extensions: Sequence[arb]) -> Ceilings:
    """The labels' rates ("LeadingOnes"): a label never falls, and free riders are fair coins."""
    riders = np.arange(len(extensions)) - np.arange(len(extensions))[:, None]
    rises = np.ldexp(above(extensions)[:, None], -riders.clip(0))
    uniform = [arb(2) ** -ones for ones in range(len(extensions) + 1)]
    return Ceilings.of(np.where(riders < 0, 1, rises), uniform)


def envelope_of(setting: Setting) -> Floats:
    """A row for each knot: its count, at least β there, and a slope that β stays under after it.

    Between whole numbers β is taken to be linear. Elsewhere it lies under the chord before.
    """
    counts = [0]
    while counts[-1] < setting.lam:
        step = 1 << max(counts[-1].bit_length() - 1 - TABLE_DIGITS, 0)
        counts.append(min(counts[-1] + step, setting.lam))
    values = [setting.beta(arb(count) / setting.lam) for count in counts]
    gaps = np.diff(counts).tolist()
    chords = above((b - a) / gap for (a, b), gap in zip(pairwise(values), gaps, strict=True))
    slopes = np.where(np.equal(gaps, 1), chords, np.r_[1, chords[:-1]])
    return np.c_[counts, np.r_[0, above(values[1:])], np.r_[slopes, slopes[-1]]]


@inner
def octaves(value: float, digits: int) -> int:
    """A float's exponent and first binary digits, from 0 at 1: about 2^digits·log2(value)."""
    return (integer(np.float64(value).view(np.int64)) >> (52 - digits)) - (1023 << digits)


@inner
def share_of(envelope: Floats, slope: float, count: float) -> float:
    """At least β(count/λ), or ``slope``·count/λ unless that is NaN; to within three roundings."""
    if slope >= 0:  # so not NaN
        return slope * (count / envelope[-1, 0])
    knot = integer(count)
    if count > 1 << TABLE_DIGITS:
        knot = octaves(count, integer(TABLE_DIGITS)) - ((TABLE_DIGITS - 1) << TABLE_DIGITS)
    return min(envelope[knot, 1] + envelope[knot, 2] * (count - envelope[knot, 0]), 1.0)
