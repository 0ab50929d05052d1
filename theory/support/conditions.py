"""A theorem's conditions, each proved to hold, proved to fail, or undecided."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import Any

import sympy
from flint import arb

from theory.support.arguments import exact
from theory.support.display import Result, Table
from theory.support.numeric import Real, enclose, precision, real

#: Relations that are left unevaluated, since sympy's attempts to decide them are slow.
at_least, exceeds = partial(sympy.Ge, evaluate=False), partial(sympy.Gt, evaluate=False)


class Truth(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


class Condition(Result):
    """A sympy relation, with its two sides where they are closest, and what is proved of it."""

    name: str
    relation: sympy.Rel
    status: Truth
    left: Real | None = None
    right: Real | None = None
    note: str = ""

    @property
    def holds(self) -> bool:
        return self.status is Truth.HOLDS

    def __bool__(self) -> bool:
        return self.holds

    @property
    def sign(self) -> str:
        return {">=": "≥", "<=": "≤"}.get(self.relation.rel_op, self.relation.rel_op)

    def table(self) -> Table:
        return Conditions((self,)).table()

    def tables(self) -> list[Table]:
        return Conditions((self,)).tables()


class Conditions(Result):
    """Conditions in order, also found by name: ``conditions["G3"]``. True if all are proved."""

    members: tuple[Condition, ...] = ()

    @property
    def hold(self) -> bool:
        return all(condition.holds for condition in self)

    def __bool__(self) -> bool:
        return self.hold

    def __iter__(self) -> Iterator[Condition]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, key: int | str) -> Condition:
        return self.members[key] if isinstance(key, int) else self.record()[key.strip("()")]

    def record(self) -> dict[str, Any]:
        return {condition.name: condition for condition in self}

    def table(self) -> Table:
        if all(x.left is None for x in self):
            return Table("Conditions", [(f"({x.name})", x.status, x.relation) for x in self])
        rows = [(f"({x.name})", x.left, x.sign, x.right, x.status, x.note) for x in self]
        return Table("Conditions", rows, ("", "left", "", "right", "status", ""))

    def tables(self) -> list[Table]:
        if all(x.left is None for x in self):
            return [self.table()]
        formulas = Table("The conditions", [(f"({x.name})", x.relation) for x in self])
        return [formulas, replace(self.table(), title="Their two sides")]


def decide(relation: sympy.Rel, left: arb, right: arb) -> Truth:
    """What balls around the two sides prove of an inequality."""
    big, small = {">": (left, right), "<": (right, left)}[relation.rel_op[0]]
    strict = relation.rel_op in (">", "<")
    if big > small if strict else big >= small:
        return Truth.HOLDS
    return Truth.FAILS if (big <= small if strict else big < small) else Truth.UNDECIDED


def certify(
    name: str, relation: sympy.Rel, values: Mapping[sympy.Symbol, Any], note: str = ""
) -> Condition:
    """Decide an inequality at the given values, which may be numbers or balls."""
    with precision():
        left, right = enclose(relation.lhs, values), enclose(relation.rhs, values)
        status = decide(relation, left, right)
    if status is Truth.UNDECIDED and not any(isinstance(v, arb) for v in values.values()):
        # No ball settles an equality, but exact arithmetic may.
        point = {symbol: _as_enclosed(v) for symbol, v in values.items()}
        if (relation.lhs - relation.rhs).xreplace(point) == 0:
            status = Truth.HOLDS if relation.rel_op in (">=", "<=") else Truth.FAILS
    return Condition(name, relation, status, real(left), real(right), note)


def _as_enclosed(value: Any) -> sympy.Expr:
    """The very number that `ball` encloses, with no digit rounded."""
    if isinstance(value, sympy.Float):
        return sympy.Rational(value)
    return value if isinstance(value, sympy.Expr) else exact(value)
