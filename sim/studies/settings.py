"""Settings side by side: their order, which of them differ, their numbers, and their words."""

import math
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from sim.studies.named import IOH_KEYS, OWN, PARTS, ROLES, UNKNOWN, Named, is_ioh
from theory.model import spec
from theory.model.problems import Problem
from theory.model.spec import ALGORITHMS, KINDS, PROBLEMS, VARIANT_KEYS, from_spec, parameters
from theory.support.arguments import exact, plain

Settings: TypeAlias = Mapping[str, Any]

#: The built-in classes of each role, by their names.
CLASSES = KINDS | {"selection": spec.SELECTIONS, "mutation": spec.MUTATIONS, "noise": spec.NOISES}
_OF_PROBLEMS = (key for kind in PROBLEMS.values() for key in parameters(kind))
_OF_ALGORITHMS = (key for kind in ALGORITHMS.values() for key in parameters(kind))
PROBLEM_KEYS = tuple(dict.fromkeys(["problem", *_OF_PROBLEMS, *IOH_KEYS, *VARIANT_KEYS]))
ALGORITHM_KEYS = tuple(dict.fromkeys(["algorithm", *_OF_ALGORITHMS]))
#: Every setting that a built-in cell can have.
KEYS = (*PROBLEM_KEYS, *ALGORITHM_KEYS, "seed", "budget")

MOST_VALUES = 8  # of a Unitation, that a phrase gives in full
_SYMBOLS = {"lam": "λ", "chi": "χ", "mu": "μ", "ratio": "λ/μ", "sigma": "σ"}


def keys_of(role: str, name: Any) -> tuple[str, ...]:
    """The parameters of a problem, an algorithm or a part, by its name."""
    if isinstance(name, Named):
        return tuple(name.parameters)
    return IOH_KEYS if is_ioh(name) else tuple(parameters(CLASSES[role][name]))


def keys_in(rows: Iterable[Settings]) -> list[str]:
    """The rows' keys in their order. A user's own come before the seed and the budget."""
    present = dict.fromkeys(key for row in rows for key in row)
    order = (*KEYS[:-2], *(key for key in present if key not in KEYS), *KEYS[-2:])
    return [key for key in order if key in present]


def differing(rows: Sequence[Settings]) -> list[str]:
    """The keys that have more than one value, or that some row lacks.

    >>> differing([dict(n=10, lam=8, chi=1), dict(n=10, lam=9, chi=1), dict(n=10, lam=9)])
    ['lam', 'chi']
    """
    return [key for key in keys_in(rows) if len({row.get(key) for row in rows}) > 1]


def shared(rows: Sequence[Settings]) -> dict[str, Any]:
    """The settings that every row has, with the same value."""
    return {key: x for key, x in rows[0].items() if all(row.get(key) == x for row in rows)}


def variant_of(problem: Problem) -> dict[str, Any]:
    """The settings of a problem's target and noise."""
    target = getattr(problem.noiseless, "target", None)
    found = {} if target is None else {"target": plain(target)}
    found |= {"noise": str(problem.noise)} if problem.noise else {}
    return found | {"reevaluate": True} if problem.reevaluate else found


def without_defaults(row: Settings) -> dict[str, Any]:
    """The row without the settings that its problem takes from n by itself, as Funnel's shape."""
    taken = parameters(PROBLEMS[row["problem"]]) if row["problem"] in PROBLEMS else {}
    derived = [key for key, parameter in taken.items() if parameter.default is None]
    bare = {key: value for key, value in row.items() if key not in derived}
    with suppress(ValueError):  # a tiny n has no default shape
        if derived and from_spec("problem", bare) == from_spec("problem", row):
            return bare
    return dict(row)


def with_mu(row: Settings) -> dict[str, Any]:
    """The row with a UMDA's μ, which its settings only imply."""
    is_umda = row["algorithm"] == "umda"
    return {**row, "mu": from_spec("algorithm", row).mu} if is_umda else dict(row)


def is_name(key: str, value: Any) -> bool:
    """Whether a setting names something. ``noise`` may also be a `Named` function's number."""
    return key in ROLES and (key != "noise" or ":" in str(value))


def numbers_of(row: Settings, keys: Collection[str] = ()) -> dict[str, Any]:
    """What a formula or an axis may name.

    These are the numeric settings, and each part's parameter, as ``selection_k``. That also goes
    by its bare name, unless another part, the row or the study's ``keys`` have that name.

    >>> numbers_of(dict(n=9, k=3, selection="tournament:2", noise="gaussian:1"))
    {'selection_k': 2, 'noise_sigma': 1, 'sigma': 1, 'n': 9, 'k': 3}
    """
    numbers: dict[str, Any] = {"n": len(row["values"]) - 1} if "values" in row else {}
    found = [(role, *pair) for role in PARTS if (pair := part_parameter(role, row.get(role)))]
    taken = [*keys, *row, *(name for _, name, _ in found)]
    for role, name, value in found:
        numbers[f"{role}_{name}"] = value
        if taken.count(name) == 1 or name == "chi":  # "bitwise:2" is the key chi, spelt otherwise
            numbers[name] = value
    others = ("values", "optimum", "reevaluate")
    given = {key: x for key, x in row.items() if key not in others and not is_name(key, x)}
    return numbers | {key: x for key, x in given.items() if x != "none"}


@lru_cache(maxsize=1024)
def part_parameter(role: str, text: Any) -> tuple[str, Any] | None:
    """The name and the value of the one number of a built-in part, if it has one."""
    if not isinstance(text, str) or not is_name(role, text) or text.startswith(OWN):
        return None
    part = getattr(spec, f"{role}_named")(text)
    (name,) = parameters(part.__class__)
    return None if name == "weights" else (name, getattr(part, name))


def as_numbers(row: Settings) -> dict[str, Any]:
    """The settings for a spreadsheet or a plot: rationals as floats, and values as one text."""

    def number(key: str, value: Any) -> Any:
        if key == "values":
            return " ".join(map(repr, value))
        if is_name(key, value):
            return _shown_name(key, value)
        if value == UNKNOWN:
            return math.inf
        return float(exact(value)) if isinstance(value, str) else value

    numbers = {key: number(key, row[key]) for key in keys_in([row])}
    note = _note(row["problem"])
    return numbers | {"note": note} if note else numbers


def phrase(row: Settings, keys: Iterable[str] | None = None) -> str:
    """A row's settings, or some of them, for a person.

    >>> phrase(dict(problem="onemax", n=9, algorithm="ea", selection="tournament:2", lam=50))
    'onemax, n=9, ea, tournament:2, λ=50'
    """

    def words(key: str) -> str:
        text = value_text(key, row[key])
        if key in ROLES and key != "noise":
            return text
        return "re-evaluated" if row[key] is True else f"{symbol(key)}={text}"

    return ", ".join(words(key) for key in (keys_in([row]) if keys is None else keys) if key in row)


def symbol(key: str) -> str:
    """A key for a person."""
    return _SYMBOLS.get(key, key)


def value_text(key: str, value: Any) -> str:
    """One setting's value for a person."""
    if key == "problem" and (note := _note(value)):
        return f"{value} ({note})"
    if key == "values" and isinstance(value, tuple) and len(value) > MOST_VALUES:
        checksum = zlib.crc32(repr(value).encode())  # two problems must never read the same
        return f"({value[0]}, {value[1]}, …, {value[-1]}; {checksum:08x})"
    return _shown_name(key, str(value)) if key in ROLES else str(value)


def _shown_name(role: str, name: str) -> str:
    """A user's name keeps its prefix only where a built-in one is the same."""
    bare = name.removeprefix(OWN)
    return name if bare.casefold() in CLASSES[role] else bare


def _note(problem: str) -> str:
    """What must be said wherever a problem is named."""
    return PROBLEMS[problem].note if problem in PROBLEMS else ""
