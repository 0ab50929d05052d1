"""How selection moves the share of an allele in an infinite population, and how long it takes.

A share P travels as its odds W = P/(1 − P), which keep the digits of both P and 1 − P. Odds are
balls of `BITS` bits, and two balls that overlap count as equal.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import sympy
from flint import arb
from sympy import log
from sympy.codegen.cfunctions import expm1

from theory.model.shape import shape_of
from theory.selections import PowerLaw, Selection, Tournament, Truncation, is_family
from theory.support.arguments import integer, plain, rational, set_fields
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, enclosure, real

BITS = 4096
LARGEST = 10**300  # size, time or ratio
MAX_STEPS = 10**5  # of a selection that has no closed form
FIXED = arb("inf")  # the odds of an allele without a rival

W = sympy.Symbol("W", positive=True)


def population_size(size: Any) -> int:
    """The number of strings, checked."""
    return integer("size", size, least=2, most=LARGEST)


def elapsed(name: str, t: Any, whole: bool = False) -> sympy.Rational:
    """A time in generations, checked."""
    return rational(name, t, least=0, most=LARGEST, whole=whole)


def odds_of(own: Any, rest: Any) -> arb:
    """The odds of two shares or counts. One that cannot be told from 0 is 0."""
    own, rest = ball(own), ball(rest)
    if not own > 0:
        return arb(0)
    return own / rest if rest > 0 else FIXED


def shares_of(odds: arb) -> tuple[arb, arb]:
    """P and 1 − P."""
    return (odds / (1 + odds), 1 / (1 + odds)) if odds.is_finite() else (arb(1), arb(0))


@dataclass(frozen=True)
class Scale:
    """A function of the odds that a generation multiplies by ``factor``, and its inverse."""

    of_odds: sympy.Expr
    to_odds: sympy.Expr
    factor: sympy.Expr

    def odds_after(self, odds: Any, t: Any) -> sympy.Expr:
        return self.to_odds.rewrite(sympy.exp).subs(W, self.factor**t * self.of_odds.subs(W, odds))

    def time_between(self, odds: Any, goal: Any) -> sympy.Expr:
        growth = self.of_odds.subs(W, goal) / self.of_odds.subs(W, odds)
        return sympy.oo if self.factor == 1 else log(growth) / log(self.factor)


def scale_of(selection: Selection) -> Scale | None:
    """The scale on which P′ = β(P) is a multiplication, where one is known."""
    match selection if is_family(selection) else None:  # a subclass may have another β
        case Tournament(k):
            return Scale(log(1 + W), expm1(W), sympy.S(k))
        case PowerLaw(c):
            return Scale(log(1 + 1 / W), 1 / expm1(W), c)
        case Truncation(ratio):
            return Scale(W / (1 + W), W / (1 - W), ratio)
    return None


@dataclass(frozen=True)
class Law:
    """Proportionate selection at a fitness ``ratio``, or a ranking ``selection``.

    Under a ranking the allele is the fitter one, so its share moves by P′ = β(P).
    """

    ratio: sympy.Rational | None = None
    selection: Selection | None = None

    def __post_init__(self) -> None:
        if (self.ratio is None) == (self.selection is None):
            given = "neither" if self.ratio is None else "both"
            raise ValueError(f"one of ratio and selection must be given, not {given}")
        if self.selection is not None:
            shape_of(self.selection)  # refuses what has no β
            return
        if isinstance(self.ratio, Selection):
            raise ValueError(f"ratio must be a number: write selection={self.ratio!r}")
        ratio = rational("ratio", self.ratio, above=0, most=LARGEST)
        if ratio != 1 and min(ratio, abs(ratio - 1)) * LARGEST < 1:
            raise ValueError(
                f"ratio must be 1, or at least 1e-300 from 0 and 1, not {self.ratio!s:.60}"
            )
        set_fields(self, ratio=ratio)

    def __str__(self) -> str:
        return str(self.selection or f"proportionate, r={plain(self.ratio)}")

    @property
    def scale(self) -> Scale | None:
        return scale_of(self.selection) if self.selection else Scale(W, W, self.ratio)

    def direction(self, odds: arb) -> int:
        """1 where the share rises, −1 where it falls and 0 where it stays."""
        if odds.is_zero() or not odds.is_finite():
            return 0
        if self.ratio is not None:
            return int(sympy.sign(self.ratio - 1))
        if scale := self.scale:
            return int(scale.factor != 1)
        after = next(self._orbit(odds), odds)
        return int(after > odds) - int(after < odds)

    def advance(self, odds: arb, t: Any) -> arb:
        """The odds t generations later."""
        if t == 0 or self.direction(odds) == 0:
            return odds
        if scale := self.scale:
            scaled = ball(scale.factor) ** ball(t) * enclosure(scale.of_odds, W)(odds)
            after = enclosure(scale.to_odds, W)(scaled)
            # Truncation overshoots, and a tournament's odds outgrow any exponent.
            return after if after > 0 and after.rel_accuracy_bits() > 100 else FIXED
        steps, after = elapsed("t", t, whole=True), odds
        for step, after in enumerate(self._orbit(odds), 1):
            if step == steps:
                return after
        return after

    def time(self, odds: arb, goal: arb) -> arb | None:
        """The generations until the odds reach or pass ``goal``; None if they never do."""
        if not (odds < goal or odds > goal):
            return arb(0)
        way = 1 if odds < goal else -1
        if self.direction(odds) != way:
            return None
        if type(self.selection) is Truncation and not goal.is_finite():
            return -shares_of(odds)[0].log() / ball(self.selection.ratio).log()
        if scale := self.scale:
            if goal.is_zero() or not goal.is_finite():
                return None
            scaled = enclosure(scale.of_odds, W)
            return (scaled(goal) / scaled(odds)).log() / ball(scale.factor).log()
        for step, after in enumerate(self._orbit(odds), 1):
            if not (after < goal if way > 0 else after > goal):
                # The ends are reached by a jump of β, not by fading below the precision.
                if goal.is_finite() and not goal.is_zero():
                    return arb(step)
                return arb(step) if min(shares_of(self.advance(odds, step - 1))) > 1e-30 else None
        return None

    def _orbit(self, odds: arb) -> Iterator[arb]:
        """The odds in each later generation, by iterating β, until they stop changing."""
        assert self.selection
        beta, share = shape_of(self.selection).beta, shares_of(odds)[0].mid()
        noise, still = arb(0, "1e-1000"), arb("1e-330")
        for _ in range(MAX_STEPS):
            before, share = share, beta(share).mid()
            if abs(share - before) <= still * min(before, 1 - before):
                return
            blurred = share + noise if share < before else share * (1 + noise)
            yield odds_of(blurred, 1 - blurred)
            if not 0 < blurred < 1:
                return
        raise ValueError(
            f"selection {self} has no closed form, and needs more than the {MAX_STEPS} "
            "generations for which it is followed"
        )


class Outcome(StrEnum):
    TAKES_OVER = "takes over"
    LOST = "is lost"
    NEVER = "never gets there"


class TakeoverTime(Result):
    """The time in which a share goes from ``start`` to ``end`` in an infinite population.

    ``value``, which ``float()`` also gives, is the time in generations to the ``outcome``: a
    takeover, or a loss where the share falls. It is infinite for `Outcome.NEVER`.
    ``generation`` is the first whole generation at or after it, and ``error`` is ``value`` less
    the exact time.
    """

    selection: str
    start: sympy.Rational
    end: sympy.Rational
    outcome: Outcome
    value: Real
    generation: int | None
    regime: str = "exact"
    error: Real = 0.0

    @classmethod
    def of(cls, selection: str, start: Any, end: Any, outcome: Outcome, time: arb | None) -> Self:
        """The result for a time given as a ball; None is never."""
        if time is None:
            return cls(selection, start, end, Outcome.NEVER, math.inf, None)
        generation = int(time.lower().ceil().unique_fmpz())
        return cls(selection, start, end, outcome, real(time), generation)

    def __float__(self) -> float:
        return float(self.value)

    @property
    def span(self) -> str:
        """The two shares, as text."""
        return f"{share_text(self.start)} → {share_text(self.end)}"

    def table(self) -> Table:
        rows: list[Any] = [("share", self.span), ("the allele", self.outcome)]
        if self.outcome is not Outcome.NEVER:
            rows += [("generations", self.value), ("first whole generation", self.generation)]
            if self.regime != "exact":
                rows.append(("excess over the exact law", self.error))
        return Table(f"Infinite population, {self.selection}: {self.regime} law", rows)


def share_text(share: sympy.Rational) -> str:
    """A share as text in which 1 − 1e-17 is not 1."""
    return f"1 − {digits(1 - share)}" if 0 < 1 - share < 1e-5 else digits(share)
