"""Bit-string problems from IOHexperimenter, which only their users need to install."""

import math
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from theory.model.problems import Objective, Population, Problem
from theory.support.arguments import set_fields

TRAP_BLOCK = 5  # bits in a block of ioh's ConcatenatedTrap


class IOHProblem(Objective):
    """An ``ioh`` problem as an `Objective`; see `from_ioh`."""

    original: Any
    name = "ioh"
    is_logged = True

    def __init__(self, original: Any, optimum: float | None, **options: Any) -> None:
        about = original.meta_data
        minimise = about.optimization_type.name == "MIN"
        super().__init__(about.n_variables, original, optimum, minimise=minimise, **options)
        set_fields(self, original=original)

    def _returned(self, population: Population) -> Any:
        return np.array(self.original(population.tolist()), float)

    def _advice(self) -> str:
        return "give the right one with sim.from_ioh(problem, optimum=…), or a target="

    def __repr__(self) -> str:
        about = self.original.meta_data
        return f"ioh {about.name}(n={self.n}, instance={about.instance})"


def from_ioh(problem: Any, optimum: float | None = None, **options: Any) -> IOHProblem:
    """A bit-string problem of ioh, with another ``optimum`` than ioh states or with noise.

    Parameters
    ----------
    problem
        A problem of ioh whose variables are 0 or 1.
    optimum
        Its best value, or ``math.inf`` if that is unknown. Where the one that ioh states is known
        to be wrong, this or ``target`` is required.
    **options
        ``target``, ``noise``, ``reevaluate``, ``optima`` and ``tolerance``, as for an `Objective`.
    """
    if not _is_ioh(problem):
        raise ValueError(f"problem must be a bit-string problem of ioh, not {problem!r:.80}")
    if np.any(problem.bounds.lb != 0) or np.any(problem.bounds.ub != 1):
        raise ValueError(f"problem must have variables from 0 to 1, unlike {problem!r}")
    if optimum is None and options.get("target") is None:
        optimum = _stated_optimum(problem)
    unknown = isinstance(optimum, float) and not math.isfinite(optimum)
    return IOHProblem(problem, None if unknown else optimum, **options)


def as_problem(problem: Any) -> Problem:
    """The problem itself, or its `IOHProblem`, or an error that says what can be simulated."""
    if _is_ioh(problem):
        return from_ioh(problem)
    if not isinstance(problem, Problem):
        raise ValueError(
            "problem must be one of theory's, such as OneMax(n), an Objective, or a "
            f"bit-string problem of ioh, not {problem!r:.80}"
        )
    return problem


def counted_apart(problem: Problem) -> AbstractContextManager[None]:
    """For one run. An ioh problem is reset around it, which is how its loggers tell runs apart."""
    plain = problem.plain
    return _resetting(plain.original) if isinstance(plain, IOHProblem) else nullcontext()


@contextmanager
def _resetting(original: Any) -> Iterator[None]:
    if original.state.evaluations:
        original.reset()
    try:
        yield
    finally:
        original.reset()


def _is_ioh(problem: Any) -> bool:
    ioh = sys.modules.get("ioh")  # whoever holds one of its problems has imported it
    return ioh is not None and isinstance(problem, ioh.problem.IntegerSingleObjective)


def _stated_optimum(problem: Any) -> float:
    """The optimum that ioh states, unless it is one of the wrong ones.

    A run can meet a wrong optimum exactly before it sees anything better, so waiting for a
    fitness that exceeds it would not be safe.
    """
    ioh, about, stated = sys.modules["ioh"], problem.meta_data, float(problem.optimum.y)
    n, kinds = about.n_variables, ioh.problem

    def transformed(value: int) -> float:
        """An instance scales and shifts every problem alike, so OneMax shows how."""
        return float(kinds.OneMax(about.instance, value).optimum.y)

    if isinstance(problem, kinds.MIS) and n > 1:  # its optimum is transformed twice
        right = transformed(int(kinds.MIS(1, n).optimum.y))
    elif isinstance(problem, kinds.NQueens) and n in (4, 9):  # such boards have no solution
        right = transformed(math.isqrt(n) - 1)
    elif isinstance(problem, kinds.ConcatenatedTrap) and n > TRAP_BLOCK and n % TRAP_BLOCK:
        right = None
    else:
        return stated
    if right == stated:
        return stated
    raise ValueError(
        f"the optimum {stated:.6g} that ioh states for {about.name}(n={n}, instance="
        f"{about.instance}) is wrong; give the right one with sim.from_ioh(problem, optimum="
        + ("…), or math.inf to use the whole budget" if right is None else f"{right!r})")
    )
