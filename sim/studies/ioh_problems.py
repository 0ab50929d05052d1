"""The problems of IOHexperimenter's PBO suite, by their names."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sim.external import from_ioh
from theory.model.problems import Population, Problem
from theory.model.spec import choose
from theory.support.arguments import MAX_N, exact, integer, plain, rational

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
