"""Which settings become axes, which curves and which panels, and what each is called.

Studies, sweeps and progress curves all name things in this one way. A setting that differs between
two points is always one of the three, and all others stand in the subtitle.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from sim.studies.formulas import Formula, latex_name
from sim.studies.named import PARTS, ROLES
from sim.studies.plan import Curve
from sim.studies.settings import (
    PROBLEM_KEYS,
    Settings,
    differing,
    is_name,
    keys_in,
    numbers_of,
    part_parameter,
    phrase,
    value_text,
    with_mu,
    without_defaults,
)
from theory.model.spec import PROBLEMS, SYNONYMS, choose
from theory.support.arguments import exact
from theory.support.display import digits

#: A setting that changes in step with n over so many points is taken to depend on n.
LEAST_IN_STEP = 3
_NEVER_AXES = (*ROLES, "values", "optimum", "reevaluate", "seed", "budget")
#: Where one of these differs, a curve is called after its algorithm.
_KINDS = {"algorithm", "selection", "mutation", "crossover", "noise"}
_TITLES = {
    "ea": "",  # it goes by its selection
    "one-plus-one": "(1+1) EA",
    "mu-plus-lambda": "(μ+λ) EA",
    "one-comma-lambda": "(1,λ) EA",
    "umda": "UMDA",
}


@dataclass(frozen=True, eq=False)
class Place:
    """Settings, and the curve on which they lie.

    In a study, the settings decide which places form one line. A sweep says so by ``line``.
    """

    settings: Settings
    curve: Curve
    line: int | None = field(default=None, kw_only=True)

    @property
    def label(self) -> str:
        """The user's name for the curve, if it has one."""
        return self.curve.label

    @cached_property
    def stated(self) -> dict[str, Any]:
        """The settings that a person needs to see."""
        return with_mu(without_defaults(self.settings))


class InStep(str):
    """The values of a setting that changes along a curve, as one text."""


P = TypeVar("P", bound=Place)
Item = TypeVar("Item")


def split(items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    """The items in groups, in order of first appearance."""
    groups: dict[Any, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def with_targets(rows: list[dict[str, Any]], optima: Iterable[Any]) -> list[dict[str, Any]]:
    """Where some problems have a target, the optimum is that of the others."""
    if not any("target" in row for row in rows):
        return rows
    pairs = zip(rows, optima, strict=True)
    return [row if x is None else {"target": digits(x, 15)} | row for row, x in pairs]


class Layout(Generic[P]):
    """Places side by side.

    Parameters
    ----------
    points
        The places.
    x, per
        The user may choose the one axis. A formula to divide by also leaves one.
    literal
        Applied to all text but formulas, which stand between dollar signs.
    """

    def __init__(
        self,
        points: Sequence[P],
        x: str | None = None,
        per: Formula | None = None,
        literal: Callable[[str], str] = str,
    ) -> None:
        self.points, self.per, self._literal = points, per, literal
        keys = keys_in(point.settings for point in points)
        #: What an axis or a formula may name at each point.
        self.numbers = {p: numbers_of({**p.settings, **p.stated}, keys) for p in points}
        self._x = x and choose("x", SYNONYMS.get(x, x), keys_in(self.numbers.values()))
        #: Each point's settings in words: by formulas and ranges where these say more.
        self.rows = {point: self._with_formulas(point, self._x or "n") for point in points}
        self._choose_mu_or_ratio()
        for line in split(points, self._line).values():
            self._tie(line, self._x or "n")
        self._keys = differing(list(self.rows.values()))
        self._titles = {
            label: list(dict.fromkeys(map(self._title, group)))
            for label, group in split(points, lambda point: point.label).items()
        }

    def position(self, point: P, key: str) -> float | None:
        """A point's value of a number, if it has that number."""
        value = self.numbers[point].get(key)
        return value if value is None or isinstance(value, int) else float(exact(value))

    def positions(self, key: str, points: Iterable[P] = ()) -> list[float]:
        """The values that a number takes, in order; by default at all points."""
        return sorted(
            {x for p in points or self.points if (x := self.position(p, key)) is not None}
        )

    def _with_formulas(self, point: P, leader: str) -> dict[str, Any]:
        """The settings with their formulas. A leader such as c is taken out of its part's text."""
        row, numbers = dict(point.stated), self.numbers[point]
        for key, text in point.curve.formulas:
            if key != "instance" and (key != leader or key == "n"):
                row[key] = text if is_name(key, text) else Formula(text)
        if leader not in row and leader in numbers:
            row[leader] = numbers[leader]
            for role in PARTS:
                name, _ = part_parameter(role, point.settings.get(role)) or ("", None)
                if leader in (name, f"{role}_{name}"):
                    row[role] = f"{row[role].partition(':')[0]}:{name}"
        return row

    def _choose_mu_or_ratio(self) -> None:
        """Keep the plainer of a UMDA's μ and λ/μ, since either says it all."""
        rows = [row for row in self.rows.values() if row["algorithm"] == "umda"]

        def plainness(key: str) -> tuple[bool, int]:
            values = {row[key] for row in rows}
            is_formula = any(isinstance(value, Formula) for value in values)
            return key == self._x or is_formula, -sum(len(str(value)) + 10 for value in values)

        dropped = "ratio" if plainness("mu") > plainness("ratio") else "mu"
        for row in rows:
            del row[dropped]

    def _line(self, point: P) -> Hashable:
        inferred = point.curve, *map(self.rows[point].get, (*ROLES, "seed"))
        return inferred if point.line is None else point.line

    def _tie(self, points: list[P], leader: str) -> None:
        """Word each setting that changes in step with the leader by its range."""
        places = {point: self.position(point, leader) for point in points}
        if None in places.values():
            return
        rows = [self.rows[point] for point in sorted(points, key=lambda x: places[x] or 0)]
        for key in differing(rows):
            values = list(dict.fromkeys(row[key] for row in rows if key in row))
            pairs = {(places[point], self.rows[point].get(key)) for point in points}
            is_tied = len(set(places.values())) == len(pairs) == len(values) >= LEAST_IN_STEP
            if key != leader and (points[0].line is not None or (is_tied and key != "values")):
                texts = [value_text(key, value) for value in values]
                text = InStep("/".join(texts) if len(texts) <= 3 else f"{texts[0]}…{texts[-1]}")
                for row in rows:
                    row[key] = text

    @cached_property
    def _swept(self) -> list[str]:
        """The settings in which two points of one label differ, and in nothing else."""

        def is_swept(key: str) -> bool:
            others = [other for other in self._keys if other != key]
            groups = split(self.points, lambda x: (x.label, *map(self.rows[x].get, others)))
            return any(len({self.rows[x].get(key) for x in group}) > 1 for group in groups.values())

        return list(filter(is_swept, self._keys))

    @cached_property
    def axes(self) -> list[str]:
        """The swept numbers, the one with most values first. There is one if the user chose."""
        if self._x:
            return [self._x]
        are_plain = {
            key: [
                not isinstance(x, Formula | InStep)
                for x in {row[key] for row in self.rows.values() if key in row}
            ]
            for key in self._swept
            if key not in _NEVER_AXES
        }
        ranked = sorted(
            (k for k, x in are_plain.items() if sum(x) > 1), key=lambda k: -sum(are_plain[k])
        )
        plain = [key for key in ranked if all(are_plain[key])]
        if self.per is None and plain == ranked:
            return ranked
        divisors = [key for key in ranked if self.per and key in self.per.names]
        return (divisors or plain or ranked)[:1]

    def _heads_panels(self, key: str) -> bool:
        if key in ("seed", "budget"):
            return key in self._swept
        return key in PROBLEM_KEYS and key not in ("noise", "reevaluate")

    def _title(self, point: P) -> str:
        return self._words(self.rows[point], ["algorithm", "selection"])

    def name(self, point: P, axes: Sequence[str]) -> str:
        """What tells a point's curve from the others. A sweep's label says all."""
        keys = [key for key in self._keys if not self._heads_panels(key) and key not in axes]
        rest = self._words(
            self.rows[point], [x for x in keys if x not in ("algorithm", "selection")]
        )
        if point.label and point.line is not None:
            return self._literal(point.label)
        is_named = len(self._titles[point.label]) > 1 if point.label else _KINDS.intersection(keys)
        return _joined(self._literal(point.label), self._title(point) if is_named else "", rest)

    def heading(self, point: P, axes: Sequence[str], named: bool = False) -> str:
        """What tells a point's panel from the others; if ``named``, with its curve's name."""
        keys = [key for key in self._keys if self._heads_panels(key) and key not in axes]
        return _joined(self.name(point, axes) if named else "", self._words(self.rows[point], keys))

    def common(self, axes: Sequence[str]) -> tuple[str, str]:
        """What all points share: of the problem, and of all else."""
        row = self.rows[self.points[0]]
        keys = [key for key in keys_in([row]) if key not in (*self._keys, *axes)]
        parts = split(keys, PROBLEM_KEYS.__contains__)
        return self._words(row, parts.get(True, [])), self._words(row, parts.get(False, []))

    def subtitle(self, axes: Sequence[str]) -> str:
        """`common`, and the algorithms that a study's labels stand for."""
        parts = list(self.common(axes))
        if self.points[0].line is None and {"algorithm", "selection"}.intersection(self._keys):
            parts += [
                f"{self._literal(k)}: {x[0]}" for k, x in self._titles.items() if k and len(x) == 1
            ]
        return "; ".join(filter(None, parts))

    def _words(self, row: Settings, keys: Iterable[str]) -> str:
        def word(key: str, value: Any) -> str:
            if isinstance(value, Formula):
                return f"${latex_name(key)}={value.latex}$"
            if key == "budget" and isinstance(value, int) and exact(digits(value)) == value:
                return f"budget={digits(value)}"
            text = (
                _TITLES.get(value, phrase(row, [key])) if key == "algorithm" else phrase(row, [key])
            )
            if key == "problem" and value in PROBLEMS:
                text = text.replace(value, PROBLEMS[value].__name__)
            return self._literal(text)

        return _joined(*(word(key, row[key]) for key in keys if key in row))


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))
