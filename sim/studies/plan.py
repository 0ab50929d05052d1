"""What a study will run: its cells, and the curves on which they lie."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from sim import Run, Runs, require_runnable, single_run
from sim.external import as_problem
from sim.studies import named
from sim.studies.named import OWN, PARTS, ROLES, Named, Own
from sim.studies.settings import Settings, keys_of, numbers_of, variant_of
from theory import Algorithm, Problem
from theory.model.spec import VARIANT_KEYS, from_spec, spec_of, varied
from theory.support.arguments import integer, plain, rational, set_fields
from theory.support.numeric import real

MAX_CELLS = 10**5
MAX_RUNS = 10**7  # of all cells together
MAX_TEXT = 200  # characters of a title or a label


def _whole_of(role: str) -> str:
    """Whether a role belongs to the "problem" or to the "algorithm"."""
    return "problem" if role in ("problem", "noise") else "algorithm"


def keys_deciding(what: str, settings: Settings) -> list[str]:
    """The settings that make the "problem" or the "algorithm".

    Where a `Named` function has a parameter such as ``target``, that key is left to it.
    """
    own_keys = {role: x.parameters for role in ROLES if isinstance(x := settings.get(role), Named)}
    keys = [what, *keys_of(what, settings[what])]
    if what == "problem":
        keys += [key for key in VARIANT_KEYS if not any(key in x for x in own_keys.values())]
    keys += [key for role in PARTS if role in keys for key in own_keys.get(role, ())]
    return [key for key in dict.fromkeys(keys) if key in settings]


def build_once(what: str, settings: Settings, built: dict[Any, Any]) -> Any:
    """`build`, unless ``built`` already holds what the same settings made."""
    taken = {key: settings[key] for key in keys_deciding(what, settings)}
    identity = tuple((key, type(value), value) for key, value in taken.items())
    if identity not in built:
        built[identity] = build(what, taken)
    return built[identity]


def build(what: str, settings: Settings) -> tuple[Any, tuple[Own, ...]]:
    """The "algorithm" or the "problem" that the settings describe, and its named parts."""
    name = settings.get(what)
    roles = [x for x in PARTS if _whole_of(x) == what and isinstance(settings.get(x), Named)]
    parts = [settings[role].made(role, settings) for role in roles]
    given = {**settings, **{part.role: part.thing for part in parts}}
    if what == "problem" and named.is_ioh(name):
        return varied(named.IOHByName.from_spec(given), *map(given.get, VARIANT_KEYS)), tuple(parts)
    if not isinstance(name, Named):
        return from_spec(what, given), tuple(parts)
    own = name.made(what, settings)
    if what == "algorithm":
        return own.thing, (own,)
    added = {key: given[key] for key in VARIANT_KEYS if key in given and key not in name.parameters}
    problem = varied(own.thing, **added)
    variant = {key: x for key, x in variant_of(problem).items() if key in added}
    if problem.optimum != own.thing.optimum:
        variant["target"] = plain(rational("target", added["target"]))
    return problem, (replace(own, variant=tuple(variant.items())), *parts)


@dataclass(frozen=True)
class Cell:
    """A configuration with a seed and a budget. Its runs are numbered from 0.

    Parameters
    ----------
    algorithm, problem, seed, budget
        As for `sim.run`. A target or a noise belongs to the problem.
    own
        The parts that were given as a `Named`.

    Examples
    --------
    >>> settings = dict(problem="jump", n=9, r=2, algorithm="one-plus-one", seed=1, budget="1e3")
    >>> Cell.from_settings(settings)
    Cell(algorithm=OnePlusOne(chi=1), problem=Jump(n=9, r=2), seed=1, budget=1000)
    """

    algorithm: Algorithm
    problem: Problem
    seed: int
    budget: int
    own: tuple[Own, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        set_fields(self, problem=as_problem(self.problem), seed=integer("seed", self.seed, least=0))
        set_fields(self, budget=integer("budget", self.budget, least=1))

    @classmethod
    def of(cls, algorithm: Any, problem: Any, seed: int, budget: int) -> "Cell":
        """The cell of an algorithm and a problem, each of which may be `Named`."""
        (problem, own_problem), (algorithm, own_algorithm) = (
            build(what, {what: given}) if isinstance(given, Named) else (given, ())
            for what, given in (("problem", problem), ("algorithm", algorithm))
        )
        return cls(algorithm, problem, seed, budget, own_problem + own_algorithm)

    @classmethod
    def from_settings(cls, settings: Settings, built: dict[Any, Any] | None = None) -> "Cell":
        """The cell with these `settings`. Cells with one ``built`` share equal parts."""
        make = build if built is None else partial(build_once, built=built)
        problem, own = make("problem", settings)
        algorithm, more = make("algorithm", settings)
        return cls(algorithm, problem, settings["seed"], settings["budget"], own + more)

    def spec(self, what: str) -> dict[str, Any]:
        """The settings of the "algorithm" or the "problem". Rationals are exact, as text."""
        thing, parts = getattr(self, what), [x for x in self.own if _whole_of(x.role) == what]
        texts = {key: x for part in parts for key, x in part.settings + part.variant}
        if what in texts:
            return texts
        if what == "problem" and isinstance(thing.plain, named.IOHByName):
            return thing.plain.spec | variant_of(thing) | texts
        try:
            return spec_of(thing, **texts)
        except ValueError:
            remedy = f"give it as Named('my-{what}', …), or run it with store=None"
            raise ValueError(f"a store needs a name for {thing!r:.80}: {remedy}") from None

    @cached_property
    def configuration(self) -> dict[str, Any]:
        """The settings of the problem and the algorithm."""
        return self.spec("problem") | self.spec("algorithm")

    @property
    def settings(self) -> dict[str, Any]:
        """The configuration, the seed and the budget."""
        return self.configuration | {"seed": self.seed, "budget": self.budget}

    @cached_property
    def key(self) -> tuple[str, str, int]:
        """What a store knows the cell by."""
        return json.dumps(self.configuration, sort_keys=True), str(self.seed), self.budget

    def require_runnable(self) -> None:
        """Raise the ValueError that running the cell would raise."""
        for thing in (self.algorithm, self.problem):
            if isinstance(thing, named.AbsentAlgorithm | named.AbsentProblem):
                raise ValueError(f"a store keeps no code: give {thing} again, as a Named")
        try:
            require_runnable(self.algorithm, self.problem, self.budget)
        except ValueError as error:
            raise ValueError(f"{error}, for {self.algorithm} on {self.problem}") from None

    def run(self, index: int) -> Run:
        """Make one of its runs."""
        return single_run(self.algorithm, self.problem, self.seed, index, self.budget)

    def runs_of(self, runs: Iterable[Run]) -> Runs:
        """Its runs as arrays."""
        return Runs.of(self.algorithm, self.problem, self.seed, self.budget, runs)

    def outline(self) -> dict[str, Any]:
        """What `from_outline` needs, beyond the settings, to stand in for the named parts."""
        keys = {what: list(self.spec(what)) for what in {_whole_of(x.role) for x in self.own}}
        optimum = None if self.problem.optimum is None else float(real(self.problem.optimum))
        return {**keys, "optimum": optimum, "first_cost": self.algorithm.first_cost}

    @classmethod
    def from_outline(cls, settings: Settings, outline: Mapping[str, Any]) -> "Cell":
        """A cell as a store holds it. A part with a user's code can be shown, but not run."""
        things, own = {}, []
        theirs = set(VARIANT_KEYS).intersection(outline.get("algorithm", ()))
        built_in = {key: value for key, value in settings.items() if key not in theirs}
        for what in ("problem", "algorithm"):
            if what not in outline:
                things[what], _ = build(what, built_in)
                continue
            spec = {key: settings[key] for key in outline[what]}
            own.append(Own(what, tuple(spec.items())))
            name, *rest = (f"{key}={x}".replace(OWN, "") for key, x in spec.items())
            text, lam = f"{name.partition('=')[2]}({', '.join(rest)})", spec.get("lam", 1)
            if what == "problem":
                things[what] = named.AbsentProblem(text, numbers_of(spec)["n"], outline["optimum"])
            else:
                things[what] = named.AbsentAlgorithm(text, lam, outline.get("first_cost", lam))
        return cls(**things, seed=settings["seed"], budget=settings["budget"], own=tuple(own))


@dataclass(frozen=True)
class Curve:
    """How a study spoke of some of its cells: by a label, and by formulas for some keys."""

    label: str = ""
    formulas: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Study:
    """Runs 0 to ``runs`` − 1 of each cell. A study that exists has been checked in full.

    Parameters
    ----------
    cells, runs
        At most 10^5 cells, and 10^7 runs in all.
    title, label
        Plain text. The title heads the figures, and the label names their curves.
    curves
        The formulas, and the labels of their own, that a study file gave its cells.
    """

    cells: tuple[Cell, ...]
    runs: int
    title: str = ""
    label: str = ""
    curves: Mapping[Cell, tuple[Curve, ...]] = field(default_factory=dict, hash=False, repr=False)

    def __post_init__(self) -> None:
        set_fields(self, cells=tuple(dict.fromkeys(self.cells)))
        set_fields(self, runs=integer("runs", self.runs, least=1))
        require_within(MAX_CELLS, "configurations", len(self.cells))
        require_within(MAX_RUNS, "runs", self.size)
        require_text("title", self.title)
        require_text("label", self.label)
        for cell in self.cells:
            cell.require_runnable()

    @property
    def size(self) -> int:
        """The number of runs in all."""
        return len(self.cells) * self.runs

    def curves_of(self, cell: Cell) -> tuple[Curve, ...]:
        """The curves on which a cell lies; none if the study has nothing to say of that."""
        given = self.curves.get(cell, (Curve(),) if self.label else ())
        return tuple(Curve(curve.label or self.label, curve.formulas) for curve in given)


def require_within(limit: int, what: str, count: int) -> None:
    """Refuse a study that is too large."""
    if count > limit:
        raise ValueError(f"a study may have at most {limit:,} {what}, not {count:,}")


def require_text(name: str, text: Any) -> str:
    """A title or a label, if it is one short line of text."""
    if not isinstance(text, str) or len(text) > MAX_TEXT or re.search(r"[\x00-\x1f\x7f]", text):
        wanted = f"{name} must be text in quotes, one line of at most {MAX_TEXT} characters"
        raise ValueError(f"{wanted}, not {text!r:.60} (in TOML, single quotes keep a backslash)")
    return text
