"""A study file: its keys, lists, ranges and formulas, and the cells that they stand for."""

import math
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, get_type_hints

from sim.studies import plan
from sim.studies.formulas import Formula
from sim.studies.named import INFINITY, PARTS, IOHByName, Named, is_ioh
from sim.studies.plan import MAX_CELLS, Cell, Curve, Study, require_text, require_within
from sim.studies.settings import CLASSES, KEYS, Settings, keys_of, numbers_of
from theory.model.mutations import FlipLaw
from theory.model.spec import KINDS, SYNONYMS, VARIANT_KEYS, choose, leaves_rate_to_chi
from theory.support.arguments import exact, plain, rational

_DEFAULTS: dict[str, Any] = {"algorithm": ["ea"], "seed": [1], "budget": [10**8]}
_SINGLE = {"runs": 100, "title": "", "label": ""}
_HINTS = {"chi": ' (the rate of mutation = "bitwise")', "mu": " (a UMDA takes ratio or mu)"}

#: The values of some keys. It stands for all their combinations.
Grid: TypeAlias = dict[str, list[Any]]


class Pending(NamedTuple):
    """A value that is a formula. ``prefix`` stands before it, as in ``tournament:ln(n)``."""

    formula: Formula
    is_whole: bool
    prefix: str

    def at(self, numbers: Settings) -> Any:
        value = self.formula.at(numbers)
        value = value.floor() if self.is_whole else value
        return self.prefix + plain(value) if self.prefix else value


def read_study(path: str | Path) -> Study:
    """The study that a TOML file describes: the product of its lists and ranges.

    Parameters
    ----------
    path
        A file in UTF-8, with the keys of `study_from`. Nothing in it runs as code.
    """
    try:
        text = Path(os.path.expanduser(path)).read_text("utf-8-sig")
        return study_from(tomllib.loads(text, parse_float=Decimal))
    except UnicodeDecodeError:
        raise ValueError(f"{path} must be a TOML file saved as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1 if at else -1]
        hint = "; text and formulas need quotes" if re.search(r"= *[^\"'#]*[*^/(]", line) else ""
        raise ValueError(f"{path} is not valid TOML: {error}: {line!r:.100}{hint}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None


def study_from(table: Mapping[str, Any]) -> Study:
    """The study that the keys of a study file describe.

    Parameters
    ----------
    table
        A key applies to the algorithms and problems that take it, and its value may be a formula
        in the other keys. A problem, noise, algorithm, selection or mutation may be a `Named`.

    Examples
    --------
    >>> study = study_from({
    ...     "problem": "onemax", "n": [20, 40], "algorithm": "one-comma-lambda",
    ...     "lam": "3*ln(n)", "runs": 5, "budget": 1e4,
    ... })
    >>> [cell.algorithm for cell in study.cells], study.size
    ([OneCommaLambda(lam=8, chi=1), OneCommaLambda(lam=11, chi=1)], 10)
    """
    keys = (*KEYS, *(key for named in _named_in(table) for key in named.parameters))
    given = _by_key("key", table, (*keys, *_SINGLE, "curve"))
    single = {key: given.pop(key, default) for key, default in _SINGLE.items()}
    tables = _curve_tables(given.pop("curve", [{}]), keys)
    shared, taken = _grid(given), set[str]()
    labelled: list[tuple[str, Grid]] = []
    for number, own in enumerate(tables, 1):
        label = require_text("label", own.pop("label", ""))
        # A curve's μ replaces the study's ratio, which would take precedence in a UMDA.
        kept = {key: x for key, x in shared.items() if key != "ratio" or "mu" not in own}
        grids = list(_grids(_DEFAULTS | kept | _grid(own)))
        _require_taken(own, grids, f" in curve {number}")
        taken.update(*(grid.keys() - own.keys() for grid in grids))
        labelled += [(label, grid) for grid in grids]
    overridden = set.intersection(*map(set, tables))
    _require_taken(shared.keys() - taken - overridden, [grid for _, grid in labelled])
    count = sum(math.prod(map(len, grid.values())) for _, grid in labelled)
    require_within(MAX_CELLS, "configurations", count)
    curves = _cells(labelled)
    return Study(tuple(curves), **single, curves=curves)


def _named_in(value: Any) -> Iterator[Named]:
    if isinstance(value, Named):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _named_in(item)


def _by_key(what: str, table: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text, value in table.items():
        key = choose(what, text if text in keys else SYNONYMS.get(text.casefold(), text), keys)
        if key in found:
            raise ValueError(f"{key} is given twice, once as {text}")
        found[key] = value
    return found


def _curve_tables(tables: Any, keys: Iterable[str]) -> list[dict[str, Any]]:
    if not (tables and isinstance(tables, list) and all(isinstance(x, Mapping) for x in tables)):
        raise ValueError("curve must be one or more tables, each under a line [[curve]]")
    for table in tables:
        if late := [key for key in table if key.casefold() in ("runs", "title")]:
            raise ValueError(f"{late[0]} is for the whole study: put it above the first [[curve]]")
    return [_by_key("a key of a curve", table, (*keys, "label")) for table in tables]


def _grid(table: Mapping[str, Any]) -> Grid:
    return {key: _values(key, value) for key, value in table.items()}


def _values(key: str, value: Any) -> list[Any]:
    """The values of a key: one, a range, or a list of values and ranges."""
    items = list(value) if isinstance(value, list | tuple | range) else [value]
    if not items:
        raise ValueError(f"{key} must have at least one value, not []")
    if key == "values":  # one Unitation is itself a list
        lists = items if isinstance(items[0], list | tuple) else [value]
        return [tuple(x) if isinstance(x, list) else x for x in lists]
    found: list[Any] = []
    for item in items:
        found += _range(key, item) if isinstance(item, Mapping) else [_value(key, item)]
        require_within(MAX_CELLS, f"values of {key}", len(found))
    return found


def _value(key: str, item: Any) -> Any:
    if isinstance(item, list):
        raise ValueError(f"{key} must be a list of single values, not of lists")
    if key in (*KINDS, "selection", "mutation") and not isinstance(item, str | Named):
        raise ValueError(f"{key} must be a name in quotes, or in Python a Named, not {item!r:.80}")
    if key in KINDS:
        return item if isinstance(item, Named) or is_ioh(item) else choose(key, item, KINDS[key])
    if key == "ratio" and isinstance(item, Decimal) and item.is_finite():
        return float(item) if exact(float(item)) == exact(item) else item  # so rounding is allowed
    return item


def _range(key: str, table: Mapping[str, Any]) -> list[Any]:
    ends = _by_key(f"a key of the range of {key}", table, ("from", "to", "step"))
    first = rational(f"{key}.from", ends.get("from"))
    last = rational(f"{key}.to", ends.get("to"), least=first)
    if "step" not in ends and not (first.is_Integer and last.is_Integer):
        raise ValueError(f"the range of {key} needs a value for 'step'")
    step = rational(f"{key}.step", ends.get("step", 1), above=0)
    count = int((last - first) / step) + 1
    require_within(MAX_CELLS, f"values of {key}", count)
    return [_value(key, first + i * step) for i in range(count)]


def _grids(swept: Grid) -> Iterator[Grid]:
    """For each problem and algorithm with their parts, the values of the keys that they take."""
    if "problem" not in swept:
        raise ValueError("a study needs a value for problem")
    for problem, algorithm in product(swept["problem"], swept["algorithm"]):
        keys = [*keys_of("problem", problem), *VARIANT_KEYS, *keys_of("algorithm", algorithm)]
        roles = [role for role in PARTS if role in keys and role in swept]
        for parts in product(*(swept[role] for role in roles)):
            names = dict(zip(roles, parts, strict=True), problem=problem, algorithm=algorithm)
            own = [key for x in names.values() if isinstance(x, Named) for key in x.parameters]
            unused = [] if leaves_rate_to_chi(names.get("mutation", "bitwise")) else ["chi"]
            unused += ["mu"] if algorithm == "umda" and "ratio" in swept else []
            taken = [*(key for key in keys if key not in unused), *own, "seed", "budget"]
            grid = {key: swept[key] for key in taken if key in swept}
            grid |= {role: [name] for role, name in names.items()}
            whole = {"seed", "budget"}.union(*(_whole_keys(x, names[x]) for x in KINDS))
            yield {
                key: [_with_formula(key, x, key in whole, key in own) for x in values]
                for key, values in grid.items()
            }


def _whole_keys(role: str, name: Any) -> set[str]:
    """The keys of a problem, an algorithm or a part that only whole numbers can fill."""
    if isinstance(name, Named):
        return {"n" if role == "problem" else "lam"}
    hints = get_type_hints(CLASSES[role].get(name, IOHByName)) | {"mu": int, "instance": int}
    return {key for key in keys_of(role, name) if hints.get(key) is int}


def _with_formula(key: str, value: Any, is_whole: bool, is_own: bool) -> Any:
    """The value as it is, or as `Pending` if it is text that is neither a number nor a name."""
    if not isinstance(value, str) or key in (*KINDS, "reevaluate") or value.casefold() in INFINITY:
        return value
    name, colon, text = value.partition(":") if key in PARTS and not is_own else ("", "", value)
    name = colon and choose(key, name, CLASSES[key])
    if not text.strip() or name == FlipLaw.name:
        return value
    with suppress(ValueError):
        exact(text)
        return value
    try:
        is_whole = bool(_whole_keys(key, name)) if colon else is_whole
        return Pending(Formula(text.strip()), is_whole, name + colon)
    except ValueError as error:
        raise ValueError(f"{key} must be a number or a formula, but {error}") from None


def _require_taken(keys: Iterable[str], grids: list[Grid], place: str = "") -> None:
    if unused := min(set(keys).difference(*grids), default=""):
        names = dict.fromkeys(str(x) for what in KINDS for grid in grids for x in grid[what])
        hint = _HINTS.get(unused, "")
        raise ValueError(f"{unused} is not a parameter of any of {', '.join(names)}{place}{hint}")


def _cells(labelled: list[tuple[str, Grid]]) -> dict[Cell, tuple[Curve, ...]]:
    """All cells, problem by problem, each with its curves."""
    keys, built = {key for _, grid in labelled for key in grid}, dict[Any, Any]()
    by_problem: dict[Any, dict[Cell, dict[Curve, None]]] = {}
    for label, grid in labelled:
        for values in product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            pending = {key: x for key, x in settings.items() if isinstance(x, Pending)}
            formulas = tuple((key, f"{x.prefix}{x.formula}") for key, x in pending.items())
            settings = {key: x for key, x in settings.items() if key not in pending}
            try:
                while pending:
                    _evaluate_one(pending, settings, keys, built)
                cell = Cell.from_settings(settings, built)
            except ValueError as error:
                given = [f"{k} = {x!r} is {settings[k]}" for k, x in formulas if k in settings]
                raise ValueError(f"{error} ({', '.join(given)})" if given else error) from None
            curves = by_problem.setdefault(cell.problem, {}).setdefault(cell, {})
            curves[Curve(label, formulas)] = None
    return {cell: tuple(x) for cells in by_problem.values() for cell, x in cells.items()}


def _evaluate_one(pending: dict[str, Pending], known: Any, keys: set[str], built: Any) -> None:
    """Move one formula's value to the ``known``. ``keys`` are those of the whole study."""
    # Parts go first, since their parameters have names.
    order = sorted(pending, key=lambda key: key not in PARTS)
    free = [key for key in order if not pending[key].formula.names & pending.keys()]
    if not free:
        raise ValueError(f"the formulas for {' and '.join(pending)} go round in a circle")
    numbers = numbers_of(known, keys)
    if not any(pending[key].formula.names <= numbers.keys() for key in free):
        numbers = _defaults(known, pending, built) | numbers
    # One that is not ready says what it lacks.
    key = min(free, key=lambda x: not pending[x].formula.names <= numbers.keys())
    try:
        known[key] = pending.pop(key).at(numbers)
    except ValueError as error:
        raise ValueError(f"{key} = {error}") from None


def _defaults(known: Any, pending: dict[str, Any], built: Any) -> dict[str, Any]:
    """The numbers that the study does not give, of the problem and the algorithm if complete."""
    numbers: dict[str, Any] = {}
    if "chi" in keys_of("algorithm", known["algorithm"]) and "mutation" not in pending:
        numbers |= {"chi": 1} if leaves_rate_to_chi(known.get("mutation", "bitwise")) else {}
    for what, sizes in (("problem", ["n"]), ("algorithm", ["lam", "mu", "ratio"])):
        if not (pending.keys() - VARIANT_KEYS) & {*plan.keys_deciding(what, pending | known)}:
            thing, _ = plan.build_once(what, known, built)
            thing, names = getattr(thing, "plain", thing), [*sizes, *_whole_keys(what, known[what])]
            numbers |= {name: getattr(thing, name) for name in names if hasattr(thing, name)}
    return numbers
