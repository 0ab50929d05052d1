"""Which settings become axes, which curves and which panels, and what each is called.

Studies, sweeps and progress curves all name things in this one way. A setting that differs between
two points is always one of the three, and all others stand in the subtitle.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from sim.studies import settings
from sim.studies.formulas import Formula, latex_name
from sim.studies.named import PARTS, ROLES
from sim.studies.plan import Curve
from theory.model.spec import PROBLEMS, SYNONYMS, choose
from theory.support.arguments import exact
from theory.support.display import digits

#: A setting that changes in step with n over so many points is taken to depend on n.
LEAST_IN_STEP = 3
_NEVER_AXES = (*ROLES, "values", "optimum", "reevaluate", "seed", "budget")
_TITLE_KEYS = ("algorithm", "selection")
#: Where one of these differs, a curve is called after its algorithm.
_KINDS = {*_TITLE_KEYS, "mutation", "crossover", "noise"}
_TITLES = {
    "ea": "",  # it goes by its selection
    "one-plus-one": "(1+1) EA",
    "mu-plus-lambda": "(μ+λ) EA",
    "one-comma-lambda": "(1,λ) EA",
    "umda": "UMDA",
} | {name: kind.__name__ for name, kind in PROBLEMS.items()}


@dataclass(frozen=True, eq=False)
class Place:
    """Settings, and the curve on which they lie.

    In a study, the settings decide which places form one line. A sweep says so by ``line``.
    """

    settings: Mapping[str, Any]
    curve: Curve
    line: int | None = field(default=None, kw_only=True)

    @property
    def label(self) -> str:
        """The user's name for the curve, if it has one."""
        return self.curve.label

    @cached_property
    def stated(self) -> dict[str, Any]:
        """The settings that a person needs to see."""
        return settings.with_mu(settings.without_defaults(self.settings))


class InStep(str):
    """The values of a setting that changes along a curve, as one text."""


Item = TypeVar("Item")


def split(items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    """The items in groups, in order of first appearance."""
    groups: dict[Any, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def with_targets(rows: list[dict[str, Any]], optima: Iterable[Any]) -> list[dict[str, Any]]:
    """Where some problems have a target, the optimum is that of the others."""
    pairs, has_any = zip(rows, optima, strict=True), any("target" in row for row in rows)
    return [{"target": digits(x, 15)} | y if has_any and x is not None else y for y, x in pairs]


class Layout:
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

    def __init__(self, points: Sequence[Any], x: Any = None, per: Any = None, literal: Any = str):
        self.points, self._literal = points, literal
        self.per = None if per is None else Formula(per)
        keys = settings.keys_in(point.settings for point in points)
        #: What an axis or a formula may name at each point.
        self.numbers = {p: settings.numbers_of({**p.settings, **p.stated}, keys) for p in points}
        self._x = x and choose("x", SYNONYMS.get(x, x), settings.keys_in(self.numbers.values()))
        #: Each point's settings in words: by formulas and ranges where these say more.
        self.rows = {point: self._with_formulas(point, self._x or "n") for point in points}
        self._choose_mu_or_ratio()
        for line in split(points, self._line).values():
            self._tie(line, self._x or "n")
        self._keys = settings.differing(list(self.rows.values()))

    def position(self, point: Place, key: str) -> float | None:
        """A point's value of a number, if it has that number."""
        value = self.numbers[point].get(key)
        return value if value is None or isinstance(value, int) else float(exact(value))

    def positions(self, key: str, points: Iterable[Any] = ()) -> list[float]:
        """The values that a number takes, in order; by default at all points."""
        found = {self.position(point, key) for point in points or self.points}
        return sorted(x for x in found if x is not None)

    def _with_formulas(self, point: Place, leader: str) -> dict[str, Any]:
        """The settings with their formulas. A leader such as c is taken out of its part's text."""
        row, numbers = dict(point.stated), self.numbers[point]
        for key, text in point.curve.formulas:
            if key != "instance" and (key != leader or key == "n"):
                row[key] = text if settings.is_name(key, text) else Formula(text)
        if leader not in row and leader in numbers:
            row[leader] = numbers[leader]
            for role in PARTS:
                name, _ = settings.part_parameter(role, point.settings.get(role)) or ("", None)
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

    def _line(self, point: Place) -> Hashable:
        inferred = point.curve, *map(self.rows[point].get, (*ROLES, "seed"))
        return inferred if point.line is None else point.line

    def _tie(self, points: list[Place], leader: str) -> None:
        """Word each setting that changes in step with the leader by its range."""
        places = {point: self.position(point, leader) for point in points}
        if None in places.values():
            return
        rows = [self.rows[point] for point in sorted(points, key=lambda x: places[x] or 0)]
        for key in settings.differing(rows):
            values = list(dict.fromkeys(row[key] for row in rows if key in row))
            pairs = {(places[point], self.rows[point].get(key)) for point in points}
            is_tied = len(set(places.values())) == len(pairs) == len(values) >= LEAST_IN_STEP
            if key != leader and (points[0].line is not None or (is_tied and key != "values")):
                texts = [settings.value_text(key, value) for value in values]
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
        keys = [key for key in self._swept if key not in _NEVER_AXES]
        values = {key: {row[key] for row in self.rows.values() if key in row} for key in keys}
        counts = {k: sum(not isinstance(x, Formula | InStep) for x in values[k]) for k in keys}
        ranked = sorted((key for key in keys if counts[key] > 1), key=lambda key: -counts[key])
        plain = [key for key in ranked if counts[key] == len(values[key])]
        if self.per is None and plain == ranked:
            return ranked
        divisors = [key for key in ranked if self.per and key in self.per.names]
        return (divisors or plain or ranked)[:1]

    def _heads_panels(self, key: str) -> bool:
        if key in ("seed", "budget"):
            return key in self._swept
        return key in settings.PROBLEM_KEYS and key not in ("noise", "reevaluate")

    @cached_property
    def _titles(self) -> dict[str, set[str]]:
        """The algorithms that each label stands for."""
        groups = split(self.points, lambda point: point.label).items()
        return {label: {self._words(x, _TITLE_KEYS) for x in group} for label, group in groups}

    def name(self, point: Place, axes: Sequence[str]) -> str:
        """What tells a point's curve from the others. A sweep's label says all."""
        keys = [key for key in self._keys if not self._heads_panels(key) and key not in axes]
        is_named = len(self._titles[point.label]) > 1 if point.label else _KINDS.intersection(keys)
        keys = [*(_TITLE_KEYS if is_named else ()), *(x for x in keys if x not in _TITLE_KEYS)]
        said = "" if point.label and point.line is not None else self._words(point, keys)
        return _joined(self._literal(point.label), said)

    def names(self, axes: Sequence[str]) -> list[str]:
        """The curves, in order of first appearance."""
        return list(dict.fromkeys(self.name(point, axes) for point in self.points))

    def heading(self, point: Place, axes: Sequence[str], named: bool = False) -> str:
        """What tells a point's panel from the others; if ``named``, with its curve's name."""
        keys = [key for key in self._keys if self._heads_panels(key) and key not in axes]
        return _joined(self.name(point, axes) if named else "", self._words(point, keys))

    def common(self, axes: Sequence[str]) -> tuple[str, str]:
        """What all points share: of the problem, and of all else."""
        first, elsewhere = self.points[0], (*self._keys, *axes)
        keys = [key for key in settings.keys_in([self.rows[first]]) if key not in elsewhere]
        parts = split(keys, settings.PROBLEM_KEYS.__contains__)
        return self._words(first, parts.get(True, [])), self._words(first, parts.get(False, []))

    def subtitle(self, axes: Sequence[str]) -> str:
        """`common`, and the algorithms that a study's labels stand for."""
        parts = list(self.common(axes))
        if self.points[0].line is None and set(_TITLE_KEYS).intersection(self._keys):
            single = {label: x for label, (x, *more) in self._titles.items() if label and not more}
            parts += [f"{self._literal(label)}: {title}" for label, title in single.items()]
        return "; ".join(filter(None, parts))

    def _words(self, point: Place, keys: Iterable[str]) -> str:
        def word(key: str, value: Any) -> str:
            if isinstance(value, Formula):
                return f"${latex_name(key)}={value.latex}$"
            if key == "budget" and isinstance(value, int) and exact(digits(value)) == value:
                return f"budget={digits(value)}"
            text = settings.phrase({key: value})
            if key in ("algorithm", "problem") and value in _TITLES:
                text = text.replace(value, _TITLES[value])
            return self._literal(text)

        row = self.rows[point]
        return _joined(*(word(key, row[key]) for key in keys if key in row))


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))
