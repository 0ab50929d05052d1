"""What a store knows only by its name: a user's own parts, and the problems of ioh's PBO suite."""

import functools
import inspect
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from sim.external import as_problem, from_ioh
from theory import Algorithm, Mutation, Noise, Selection
from theory.model.problems import Population, Problem
from theory.model.spec import choose
from theory.support.arguments import MAX_N, exact, integer, plain, rational

#: Stands before a user's name in a store, so that no built-in name can clash with it.
OWN = "own:"
#: The parts of an algorithm or a problem. Each is written as NAME:VALUE.
PARTS = {"selection": Selection, "mutation": Mutation, "noise": Noise}
ROLES = {"problem": Problem, "algorithm": Algorithm} | PARTS
#: These have a meaning of their own in a study or in its export.
RESERVED = (
    *(ROLES.keys() - {"noise"}),
    *("seed", "budget", "runs", "title", "label", "curve", "note", "values"),
    *("run", "runtime", "solved", "evaluations", "best_fitness", "exact_fitness", "version"),
)

#: For each named part at each n, what it makes of fixed inputs.
Samples: TypeAlias = dict[str, list[float]]


def is_function(source: Any) -> bool:
    """Whether it makes the thing, and is not the thing. An ioh problem can be called too."""
    return inspect.isroutine(source) or isinstance(source, type | functools.partial)


@dataclass(frozen=True, eq=False)
class Named:
    """Your own problem, noise, algorithm, selection or mutation, under a name that a store keeps.

    Before a store adds runs under the name, it compares the behaviour with that of all it holds
    under that name, and refuses a change.

    Parameters
    ----------
    name
        At most 60 letters, digits, spaces and ``. + - _``.
    source
        The object, or a function that makes it. The function's parameters become keys of the
        study, and get its numbers.

    Examples
    --------
    >>> from theory import Objective
    >>> Named("zeros", lambda n: Objective(n, lambda x: (1 - x).sum(axis=1), optimum=n))
    Named('zeros')
    """

    name: str
    source: Any

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch(r"\w[\w .+-]{0,59}", self.name)):
            raise ValueError(f"name must be 1-60 letters, digits, spaces or .+-_: {self.name!r}")
        if taken := [key for key in self.parameters if key in RESERVED]:
            raise ValueError(f"a parameter of {self.name} cannot be called {taken[0]}")

    def __repr__(self) -> str:
        return f"Named({self.name!r})"

    @functools.cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """The keys that it takes."""
        found = inspect.signature(self.source).parameters if is_function(self.source) else {}
        return {k: x for k, x in found.items() if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)}

    def made(self, role: str, settings: Mapping[str, Any]) -> "Own":
        """The object for these settings, as the study's ``role``."""
        numbers = {key: rational(key, settings[key]) for key in self.parameters if key in settings}
        for key, parameter in self.parameters.items():
            if key not in numbers and parameter.default is parameter.empty:
                raise ValueError(f"{role} {self.name} needs a value for {key}")
        arguments = {key: int(x) if x.is_Integer else float(x) for key, x in numbers.items()}
        thing = self.source(**arguments) if is_function(self.source) else self.source
        thing = as_problem(thing) if role == "problem" else thing
        if not isinstance(thing, ROLES[role]):
            raise ValueError(f"{self.name} must be the study's {role}, not {thing!r:.80}")
        spec: dict[str, Any] = {role: OWN + self.name}
        spec |= {key: int(x) if x.is_Integer else plain(x) for key, x in numbers.items()}
        size = {"problem": "n", "algorithm": "lam"}.get(role)
        if size and spec.setdefault(size, getattr(thing, size)) != getattr(thing, size):
            raise ValueError(
                f"{self.name} must have the {size} that it is given, {spec[size]}, not "
                f"{getattr(thing, size)}: call its parameter something else"
            )
        return Own(role, tuple(spec.items()), thing=thing, named=self)


@dataclass(frozen=True)
class Own:
    """A named part of a cell, and the settings that stand for it. A store keeps only those.

    ``variant`` holds the target and the noise that a study has added to a named problem.
    """

    role: str
    settings: tuple[tuple[str, Any], ...]
    variant: tuple[tuple[str, Any], ...] = ()
    thing: Any = field(default=None, compare=False)
    named: Any = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return dict(self.settings)[self.role].removeprefix(OWN)

    def key_at(self, n: int) -> str:
        """What its `Samples` are kept under."""
        return json.dumps(dict(self.settings) | {"n": n}, sort_keys=True)


@dataclass(frozen=True, repr=False)
class AbsentProblem(Problem):
    """What a store knows of a user's problem."""

    text: str
    n: int
    optimum: float | None = None

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class AbsentAlgorithm(Algorithm):
    """What a store knows of an algorithm with a part of the user's."""

    text: str
    lam: int
    first_cost: int = 1
    mutation = None

    def __repr__(self) -> str:
        return self.text


PREFIX = "ioh:"
IOH_KEYS = ("n", "instance", "optimum")
UNKNOWN = "inf"  # as an optimum, it lets every run use its whole budget
INFINITY = (UNKNOWN, "infinity")
MAX_INSTANCE = 100  # ioh's suite ends here


@dataclass(frozen=True, repr=False)
class IOHByName(Problem):
    """A PBO problem as plain data, so that a store can keep it and any worker can make it."""

    function: str
    n: int
    instance: int = 1
    #: In place of ioh's own, as exact text.
    given_optimum: str | None = None
    name = "ioh"

    @classmethod
    def from_spec(cls, spec: Mapping[str, Any]) -> "IOHByName":
        if "n" not in spec:
            raise ValueError(f"problem {spec['problem']} needs a value for n")
        given = spec.get("optimum")
        if str(given).casefold() in INFINITY:
            given = UNKNOWN
        elif given is not None:
            given = plain(rational("optimum", given))
        name = spec["problem"].partition(":")[2].strip()
        suite = {str(number): x for number, x in _ioh().ProblemClass.PBO.problems.items()}
        function = suite.get(name) or choose("a problem of ioh", name, suite.values())
        instance = integer("instance", spec.get("instance", 1), least=1, most=MAX_INSTANCE)
        problem = cls(function, integer("n", spec["n"], least=1, most=MAX_N), instance, given)
        _made(problem)
        return problem

    @property
    def spec(self) -> dict[str, Any]:
        spec = {"problem": PREFIX + self.function, "n": self.n, "instance": self.instance}
        return spec if self.given_optimum is None else spec | {"optimum": self.given_optimum}

    @property
    def number(self) -> int:
        """The function's number in the suite."""
        return next(k for k, x in _ioh().ProblemClass.PBO.problems.items() if x == self.function)

    @property
    def optimum(self) -> float | None:
        return _made(self).optimum

    def fitness(self, population: Population) -> Any:
        return _made(self).fitness(population)

    def __repr__(self) -> str:
        return repr(_made(self))


def is_ioh(name: Any) -> bool:
    """Whether a problem's name asks for one of ioh's."""
    return isinstance(name, str) and name.strip().casefold().startswith(PREFIX)


def _ioh() -> Any:
    try:
        import ioh
    except ImportError:
        raise ValueError("ioh's problems need ioh: pip install '.[ioh]' in the clone") from None
    return ioh


@lru_cache(maxsize=256)
def _made(problem: IOHByName) -> Problem:
    suite = _ioh().ProblemClass.PBO
    try:
        original = _ioh().get_problem(problem.function, problem.instance, problem.n, suite)
    except ValueError as error:
        raise ValueError(f"ioh has no {problem.function} with n={problem.n}: {error}") from None
    if (given := problem.given_optimum) is not None:
        return from_ioh(original, math.inf if given == UNKNOWN else float(exact(given)))
    try:
        return from_ioh(original)
    except ValueError as error:
        call, said = r"sim.from_ioh\(problem, optimum=(.*?)\)", str(error).replace("math.", "")
        raise ValueError(re.sub(call, r"the key optimum = \1", said)) from None
