"""A population followed through injections, withdrawals and changes of selection."""

import operator
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

import sympy
from flint import arb

from theory.model import Selection
from theory.model.spec import choose, selection_named
from theory.support.arguments import integer, rational, set_fields
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, precision, real
from theory.support.search import least_whole
from theory.takeover import laws
from theory.takeover.laws import BITS, Law, Outcome, TakeoverTime, elapsed, odds_of, shares_of

COUNTS = ("inject", "withdraw", "inject_others", "withdraw_others")


@dataclass(frozen=True)
class At:
    """What is done to generation ``t``, once it has been made, before parents are selected from it.

    Parameters
    ----------
    t : int
    inject, withdraw : int
        Strings with the allele that are added or removed. The size changes by as many.
    inject_others, withdraw_others : int
        The same for strings without it.
    ratio, selection : optional
        The fitness ratio or the ranking selection from then on.

    Examples
    --------
    >>> At.parse("10:inject=50,ratio=1.5") == At(10, inject=50, ratio=1.5)
    True
    """

    t: int
    _: KW_ONLY
    inject: int = 0
    withdraw: int = 0
    inject_others: int = 0
    withdraw_others: int = 0
    ratio: sympy.Rational | None = None
    selection: Selection | None = None

    def __post_init__(self) -> None:
        set_fields(self, t=int(elapsed("t", self.t, whole=True)))
        set_fields(self, **{name: integer(name, getattr(self, name), least=0) for name in COUNTS})
        if self.law:
            set_fields(self, ratio=self.law.ratio)

    @property
    def law(self) -> Law | None:
        """The new law, if the event sets one."""
        is_set = self.ratio is not None or self.selection is not None
        return Law(self.ratio, self.selection) if is_set else None

    @classmethod
    def parse(cls, text: str) -> "At":
        """An event as the command writes it."""
        t, _, rest = text.partition(":")
        changes: dict[str, Any] = {}
        for change in rest.split(","):
            key, equals, value = change.partition("=")
            if not equals:
                raise ValueError(
                    "an event must be written GENERATION:NAME=VALUE, such as 10:inject=50 or "
                    f"20:ratio=1.5 (no commas in numbers), not {text!r}"
                )
            key = choose("an event's name", key, (*COUNTS, "ratio", "selection"))
            if key in changes:
                raise ValueError(f"an event must give {key} once, not as in {text!r}")
            changes[key] = selection_named(value) if key == "selection" else value
        return cls(int(elapsed("an event's generation", t, whole=True)), **changes)


@dataclass(frozen=True)
class Piece:
    """A stretch with one size and one law. At its start ``t``, each allele gains some strings."""

    t: int
    size: int
    law: Law
    gain: int = 0
    others_gain: int = 0


def cut(law: Law, size: int, events: Iterable[At]) -> tuple[Piece, ...]:
    """The first piece, then one for each generation that has events."""
    pieces = [Piece(0, size, law)]
    for t, group in groupby(sorted(events, key=lambda event: event.t), lambda event: event.t):
        together = list(group)
        new = {event.law for event in together if event.law}
        if len(new) > 1:
            named = " and ".join(sorted(map(str, new)))
            raise ValueError(f"generation {t} must have one selection, not {named}")
        gain = sum(event.inject - event.withdraw for event in together)
        others_gain = sum(event.inject_others - event.withdraw_others for event in together)
        law, size = new.pop() if new else law, size + gain + others_gain
        pieces.append(Piece(t, size, law, gain, others_gain))
    return tuple(pieces)


MAX_INJECTION = 10**18  # times the size


class Injection(Result):
    """The fewest strings to inject ``at`` one generation for a takeover ``by`` another.

    ``value`` is None where no number suffices. ``others_left`` counts the strings of the other
    allele at generation ``by``, after that injection or else after an enormous one.
    """

    at: int
    by: int
    value: int | None
    others_left: Real

    def table(self) -> Table:
        title = f"Injection at generation {self.at} for a takeover by generation {self.by}"
        if self.value is not None:
            return Table(title, [("strings", self.value), ("others left", self.others_left)])
        note = (
            "No injection suffices. It removes none of the other strings: even one of 1e18 "
            f"times the size leaves {digits(self.others_left)} of them, and takeover allows 1."
        )
        return Table(title, [], notes=[note])


class Schedule(Result, init=False):
    """A population of ``size`` strings, a share ``start`` of which carry the allele, and events.

    Between events the share follows the law of an infinite population, in closed form. Noever and
    Baskaran propose their doubling device for this.

    Parameters
    ----------
    ratio : number
        How many times as fit the allele is as its rival.
    size : int
    start : number, optional
        By default, the share of one copy.
    events : list of At
    selection : Selection, optional
        A ranking selection, in place of proportionate selection. The fitter share P moves to β(P).

    Examples
    --------
    >>> plan = Schedule(ratio=1.1, size=1000, events=[At(10, inject=50), At(20, ratio=1.5)])
    >>> plan.size_at(10), round(plan.proportion(20), 4), plan.takeover_time().generation
    (1050, 0.1203, 43)
    """

    start: sympy.Rational
    events: tuple[At, ...]
    pieces: tuple[Piece, ...]

    def __init__(
        self,
        ratio: Any = None,
        size: Any = None,
        start: Any = None,
        events: Iterable[At] = (),
        selection: Selection | None = None,
    ) -> None:
        law, size = Law(ratio, selection), laws.population_size(size)
        start = rational("start", f"1/{size}" if start is None else start, least=0, most=1)
        listed = tuple(events) if isinstance(events, Iterable) else (events,)
        if not all(isinstance(event, At) for event in listed):
            raise ValueError(f"events must be a list such as [At(10, inject=50)], not {events!r}")
        set_fields(self, start=start, events=listed, pieces=cut(law, size, listed))
        with precision(BITS):
            _require_enough(self.start, self.pieces)

    def with_events(self, *events: At) -> "Schedule":
        """The same schedule with more events.

        Parameters
        ----------
        *events : At
        """
        law, size = self.pieces[0].law, self.pieces[0].size
        return Schedule(law.ratio, size, self.start, self.events + events, law.selection)

    def size_at(self, t: Any) -> int:
        """The size of generation t, after its events.

        Parameters
        ----------
        t : number
        """
        return self.pieces[_index(self.pieces, elapsed("t", t))].size

    def proportion(self, t: Any, complement: bool = False) -> Real:
        """The allele's share at time t, after the events of that time.

        Parameters
        ----------
        t : number
        complement : bool
            Give 1 less the share, to full accuracy.
        """
        with precision(BITS):
            own, rest = shares_of(_odds_at(self.start, self.pieces, elapsed("t", t)))
            return real(rest if complement else own)

    def takeover_time(self) -> TakeoverTime:
        """When the share reaches 1 − 1/n for good, n being the size at that time.

        If it falls in the end, the result is the loss: when it reaches 1/n for good.
        """
        first, last = self.pieces[0], self.pieces[-1]
        with precision(BITS):
            odds = _starting_odds(self.start, self.pieces)
            vanished = odds[-1].is_zero() and not all(each.is_zero() for each in odds)
            lost = vanished or last.law.direction(odds[-1]) < 0
            time = _arrival(self.pieces, odds, lost)
            one = sympy.Rational(1, last.size)
            end, outcome = (one, Outcome.LOST) if lost else (1 - one, Outcome.TAKES_OVER)
            label = f"{first.law}, then as scheduled" if self.events else str(first.law)
            return TakeoverTime.of(label, self.start, end, outcome, time)

    def injection_needed(self, at: Any, by: Any) -> Injection:
        """How many more strings to inject at one generation, to have taken over at a later one.

        The number suffices and one fewer does not. It is the least, too, whenever the selections
        in between favour the allele (r ≥ 1, or a concave β).

        Parameters
        ----------
        at, by : int
            The generation of the injection, and that of the takeover.

        Examples
        --------
        >>> Schedule(ratio=1.1, size=1000).injection_needed(at=10, by=100).value
        228
        """
        at = int(elapsed("at", at, whole=True))
        by = integer("by", by, least=at, most=laws.LARGEST)
        law, size = self.pieces[0].law, self.pieces[0].size

        def others_left(strings: int) -> arb:
            pieces = cut(law, size, [*self.events, At(at, inject=strings)])
            return pieces[_index(pieces, by)].size * shares_of(_odds_at(self.start, pieces, by))[1]

        with precision(BITS):
            most = MAX_INJECTION * self.size_at(at)
            enough = least_whole(lambda strings: not others_left(strings) > 1, 0, most)
            if enough is not None:
                self.with_events(At(at, inject=enough))  # later withdrawals must remain possible
            return Injection(at, by, enough, real(others_left(most if enough is None else enough)))

    def record(self) -> dict[str, Any]:
        keys = ("generation", "selection", "allele", "others", "size", "share")
        return {"pieces": [dict(zip(keys, row, strict=True)) for row in self.table().rows]}

    def table(self) -> Table:
        with precision(BITS):
            shares = iter([real(shares_of(x)[0]) for x in _starting_odds(self.start, self.pieces)])
        rows = [(x.t, str(x.law), x.gain, x.others_gain, x.size, next(shares)) for x in self.pieces]
        header = ("generation", "selection", "copies added", "others added", "size", "share")
        return Table("Schedule", rows, header)


def _index(pieces: Sequence[Piece], t: Any) -> int:
    return bisect_right(pieces, t, key=lambda piece: piece.t) - 1


def _counts_before(piece: Piece, earlier: Piece, odds: arb) -> tuple[arb, arb]:
    """The strings of both alleles that a piece's events find, from the earlier piece's odds."""
    own, rest = shares_of(earlier.law.advance(odds, piece.t - earlier.t))
    return own * earlier.size, rest * earlier.size


@lru_cache(maxsize=64)
def _starting_odds(start: sympy.Rational, pieces: tuple[Piece, ...]) -> tuple[arb, ...]:
    odds = [odds_of(start, 1 - start)]
    for earlier, piece in pairwise(pieces):
        own, rest = _counts_before(piece, earlier, odds[-1])
        odds.append(odds_of(own + piece.gain, rest + piece.others_gain))
    return tuple(odds)


def _odds_at(start: sympy.Rational, pieces: tuple[Piece, ...], t: Any) -> arb:
    i = _index(pieces, t)
    return pieces[i].law.advance(_starting_odds(start, pieces)[i], t - pieces[i].t)


def _require_enough(start: sympy.Rational, pieces: tuple[Piece, ...]) -> None:
    starts = _starting_odds(start, pieces)
    for (earlier, piece), odds in zip(pairwise(pieces), starts, strict=False):
        gains = {"withdraw": piece.gain, "withdraw_others": piece.others_gain}
        counts = _counts_before(piece, earlier, odds)
        for (name, gain), count in zip(gains.items(), counts, strict=True):
            if count + gain < 0:
                raise ValueError(
                    f"{name} at generation {piece.t} must be at most the "
                    f"{digits(count, rounding='down')} such strings that there are, not {-gain}"
                )
        if piece.size < 2:
            raise ValueError(f"size must stay at least 2, not {piece.size} at generation {piece.t}")


def _arrival(pieces: Sequence[Piece], odds: Sequence[arb], lost: bool) -> arb | None:
    """The time from which the rarer allele stays at or below one string."""

    is_short = operator.gt if lost else operator.lt
    for i, piece in reversed(list(enumerate(pieces))):
        goal = odds_of(1, piece.size - 1) if lost else odds_of(piece.size - 1, 1)
        later = pieces[i + 1] if i + 1 < len(pieces) else None
        if later and is_short(piece.law.advance(odds[i], later.t - piece.t), goal):
            return arb(later.t)
        if is_short(odds[i], goal):
            time = piece.law.time(odds[i], goal)
            return None if time is None else piece.t + time
    return arb(0)
