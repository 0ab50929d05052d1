"""A runtime bound, or the reason why there is none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

import sympy
from flint import arb

from theory.model import Levels, Problem
from theory.runtime.distribution import Tail
from theory.support.arguments import MAX_LAM, is_symbolic, set_fields
from theory.support.conditions import Conditions
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, precision, round_down, round_up


class DoesNotApply(ValueError):
    """A bound's value was asked for, but its conditions are not proved."""


class Side(StrEnum):
    """The side of the truth on which a bound lies."""

    UPPER = "upper"
    LOWER = "lower"

    @property
    def sign(self) -> str:
        """What stands between E[T] and the bound."""
        return "≤" if self is Side.UPPER else "≥"

    @property
    def rounding(self) -> Literal["up", "down"]:
        """The direction away from the truth."""
        return "up" if self is Side.UPPER else "down"

    def round(self, value: arb) -> Real:
        """A short decimal on this side of every number in the ball."""
        if value == arb("inf") or (value.is_integer() and 0 <= value < 10**10):
            return float(value)
        return round_up(value) if self is Side.UPPER else max(round_down(value), 0.0)

    def implies(self, proved: Real, claimed: Real) -> bool:
        """Whether the bound ``proved`` is at least as tight as ``claimed``."""
        return bool(proved <= claimed if self is Side.UPPER else proved >= claimed)


@dataclass(frozen=True)
class Remedy:
    """Population sizes at which a theorem does apply. Beyond a float's range they are `Real`."""

    least_lam: int
    best_lam: int
    best_value: Real

    def __post_init__(self) -> None:
        if self.best_lam > 10**300:  # Python refuses to print an int of some thousand digits
            with precision():
                least, best = round_up(arb(self.least_lam)), round_up(arb(self.best_lam))
            set_fields(self, least_lam=least, best_lam=best)

    def __str__(self) -> str:
        least, best = (
            x if x < 10**15 else digits(x, 6, "up") for x in (self.least_lam, self.best_lam)
        )
        text = f"The conditions hold at λ = {least}, the least found."
        value = digits(self.best_value, 5, "up")
        if self.least_lam > MAX_LAM:
            return f"{text} The bound there is {value}, but λ is limited to {MAX_LAM}."
        return f"{text} The bound is smallest near λ = {best}, where it is {value}."


class Bound(Result):
    """A certified bound on E[T], where T = tλ and generation t is the first with an optimum.

    ``side`` is "upper" or "lower". ``formula`` is the bound as a sympy expression, ``parameters``
    is what the search chose, and ``assumptions`` says what the number rests on besides its
    ``conditions``. ``survival`` bounds P(T > tλ) from the same side, where the method gives that.
    ``witness`` is what `theory.checker` needs to prove a computed bound again.
    """

    ea: Any
    problem: Problem | Levels
    method: str
    _value: Real | None = None
    conditions: Conditions = field(default_factory=Conditions)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    formula: sympy.Expr | None = None
    assumptions: tuple[str, ...] = ()
    reason: str = ""
    _find_remedy: Callable[[], Remedy | None] | None = field(default=None, compare=False)
    side: Side = Side.UPPER
    survival: Tail | None = field(default=None, compare=False)
    witness: Mapping[str, Any] | None = field(default=None, compare=False)

    @property
    def applies(self) -> bool:
        return self._value is not None

    @property
    def value(self) -> Real:
        """The bound, rounded away from the truth. Raises `DoesNotApply` if it is unproved."""
        if self._value is None:
            raise DoesNotApply(self.explanation)
        return self._value

    def __bool__(self) -> bool:
        return self.applies

    def __float__(self) -> float:
        return float(self.value)

    @cached_property
    def remedy(self) -> Remedy | None:
        """Where λ is too small for a theorem: the least λ that will do, and the best."""
        return self._find_remedy() if self._find_remedy else None

    @property
    def explanation(self) -> str:
        """Why nothing is proved, and what would mend that; otherwise empty."""
        return f"{self.reason} {self.remedy or ''}".strip()

    @property
    def text(self) -> str:
        """The value as short text, rounded away from the truth."""
        if self.applies:
            return digits(self.value, 5, self.side.rounding)
        return "only a formula" if self._is_symbolic else "does not apply"

    @property
    def _is_symbolic(self) -> bool:
        return self.formula is not None and is_symbolic(self.ea, self.problem)

    def record(self) -> dict[str, Any]:
        answer = {"applies": self.applies, "value": self._value, "remedy": self.remedy}
        fields = super().record()
        del fields["survival"], fields["witness"]
        return answer | fields

    def table(self) -> Table:
        proved = (f"E[T] {self.side.sign}", f"{self.text} (certified)")
        rows: list[tuple[str, Any]] = [
            proved if self.applies else ("bound", self.text),
            ("method", self.method),
        ]
        if self._is_symbolic:
            rows.append(("formula", self.formula))
        rows += [
            (k, digits(x, 10) if isinstance(x, float) else x) for k, x in self.parameters.items()
        ]
        notes = [note for note in (self.explanation, *self.assumptions) if note]
        return Table(f"{self.ea} on {self.problem}", rows, notes=notes)

    def __repr__(self) -> str:
        return repr(self.table()) + (f"\n{self.conditions!r}" if len(self.conditions) else "")

    def tables(self) -> list[Table]:
        return [self.table(), *(self.conditions.tables() if len(self.conditions) else ())]


class Bounds(Result):
    """The bounds of all methods side by side, also found by name: ``bounds["chain"]``."""

    members: tuple[Bound, ...]

    @property
    def side(self) -> Side:
        return self.members[0].side

    @property
    def best(self) -> Bound:
        """The tightest that applies; if none does, the one that best says why not."""
        applying = [bound for bound in self.members if bound.applies]
        if applying:
            tightest = min if self.side is Side.UPPER else max
            return tightest(applying, key=lambda bound: bound.value)
        telling = [x for x in self.members if len(x.conditions)]
        return telling[0] if telling else self.members[-1]

    def __getitem__(self, key: int | str) -> Bound:
        return self.members[key] if isinstance(key, int) else self.record()[key]

    def record(self) -> dict[str, Any]:
        return {bound.method: bound for bound in self.members}

    def table(self) -> Table:
        first = self.members[0]
        rows = [(bound.method, bound.text) for bound in self.members]
        notes = [f"{x.method}: {x.explanation or ' '.join(x.assumptions)}" for x in self.members]
        header = ("method", f"certified E[T] {self.side.sign}")
        return Table(f"{first.ea} on {first.problem}", rows, header, notes)
