"""A problem with noise, or with a target below its optimum. Noise is always the outer one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from theory.model.levels import Levels, require_problem
from theory.model.noise import Noise
from theory.model.problems.problem import Population, Problem
from theory.model.problems.unitation import FunctionOfOnes
from theory.model.values import as_fitness, turned
from theory.support.arguments import MAX_N, exact, plain, set_fields


class _Variant(Problem):
    """Base of the problems that are made of another."""

    problem: Problem

    def __post_init__(self) -> None:
        shared = ("n", "name", "note", "minimise", "is_logged")
        set_fields(self, **{key: getattr(self.problem, key) for key in shared})

    @property
    def plain(self) -> Problem:
        return self.problem.plain

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.problem.assumptions

    @property
    def has_given_optima(self) -> bool:
        return self.problem.has_given_optima


@dataclass(frozen=True, init=False, repr=False)
class Noisy(_Variant):
    """A problem on which selection sees noisy values, while success goes by the true fitness.

    Each string is evaluated once, when it is made. A noisy problem makes no offer but `optima`, so
    that no result for selection by the true fitness can be applied to it by mistake. Whatever
    covers noise asks `noiseless` for the rest.

    Parameters
    ----------
    problem
        Any problem without noise.
    noise
        `OneBitNoise`, `BitwiseNoise`, `GaussianNoise`, `PriorNoise` or `PosteriorNoise`.
    reevaluate
        Whether an elitist's parents are evaluated again, and counted, in each generation. If not,
        a parent keeps its noisy value.

    Examples
    --------
    >>> from theory import OneBitNoise, OneMax
    >>> print(Noisy(OneMax(n=100), OneBitNoise(q=0.3)))
    OneMax(n=100) with noise one-bit:0.3
    """

    problem: Problem
    noise: Noise
    reevaluate: bool

    def __init__(self, problem: Problem, noise: Noise, reevaluate: bool = False) -> None:
        require_problem(problem)
        if not isinstance(problem, Problem):
            raise ValueError(f"problem must have a fitness for noise to disturb, unlike {problem}")
        if problem.noise is not None:
            raise ValueError(f"problem must be a problem without noise, not {problem!r:.80}")
        if not isinstance(noise, Noise):
            raise ValueError(
                "noise must be a OneBitNoise, BitwiseNoise or GaussianNoise, or your function in "
                f"a PriorNoise or PosteriorNoise, not {noise!r:.60}"
            )
        if reevaluate not in (True, False):
            raise ValueError(f"reevaluate must be True or False, not {reevaluate!r:.60}")
        problem.require_numbers()
        set_fields(self, problem=problem, noise=noise, reevaluate=bool(reevaluate))
        self.__post_init__()

    @property
    def optimum(self) -> float | None:
        return self.problem.optimum

    def fitness(self, population: Population) -> NDArray[Any]:
        return self.problem.fitness(population)

    @property
    def optima(self) -> int | None:
        return self.problem.optima

    @property
    def noiseless(self) -> Problem:
        return self.problem

    def _until(self, target: Any) -> Problem:
        return Noisy(self.problem.until(target), self.noise, self.reevaluate)

    def __repr__(self) -> str:
        again = ", reevaluate=True" if self.reevaluate else ""
        return f"Noisy({self.problem!r}, {self.noise!r}{again})"

    def __str__(self) -> str:
        again = ", re-evaluated" if self.reevaluate else ""
        return f"{self.problem} with noise {self.noise}{again}"


@dataclass(frozen=True, repr=False)
class Until(_Variant):
    """What `Problem.until` returns: a problem whose fitness is cut off at a target.

    The cut changes nothing before a run ends. Its optima are the strings that reach the target,
    and its last level is theirs. So with ``free_riders`` it has fewer levels than bits.
    """

    problem: Problem
    target: sympy.Rational
    _goal: float = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        goal = turned(as_fitness("target", self.target), self.minimise)
        values = self.problem.by_ones
        is_exact = isinstance(goal, int) and (values is None or values.dtype.kind != "f")
        if values is not None and values.dtype == object:  # a user's Fractions
            goal, is_exact = Fraction(str(exact(goal))), True
        if not (is_exact or _is_named_by_its_float(goal)):
            raise ValueError(
                f"target must have no more digits than a float, not {plain(self.target):.60}"
            )
        set_fields(self, _goal=goal if is_exact else float(goal))

    @property
    def free_riders(self) -> bool:  # type: ignore[override]
        return self.problem.free_riders and self._prefix is not None

    @property
    def optimum(self) -> float:
        return self._goal

    def fitness(self, population: Population) -> NDArray[Any]:
        values = np.asarray(self.problem.fitness(population))
        values = values.astype(object) if isinstance(self.optimum, int) else values
        return np.where(values < self.optimum, values, self.optimum)

    @cached_property
    def _prefix(self) -> tuple[int, int] | None:
        return self.problem.prefix_reaching(self.optimum)

    @property
    def optima(self) -> int | None:
        return self._prefix[1] if self._prefix else None

    @property
    def has_levels(self) -> bool:
        return bool(self._prefix) or self.by_ones is not None

    def levels(self, chi: Any = 1) -> Levels:
        if not self._prefix:
            return super().levels(chi)
        whole, last = self.problem.levels(chi), self._prefix[0]
        return Levels(whole.upgrade[:last], whole.stay[:last])

    def uniform_start(self) -> Sequence[Any] | None:
        whole = self.problem.uniform_start()
        return whole[: self._prefix[0] + 1] if whole and self._prefix else None

    def _until(self, target: Any) -> Problem:
        return self.problem.until(target)

    def __repr__(self) -> str:
        return f"{self.problem!r}.until({plain(self.target)})"

    def __str__(self) -> str:
        return f"{self.problem} until {plain(self.target)}"


class OnesUntil(FunctionOfOnes, Until):
    """The same for a function of |x|, which stays one."""

    @property
    def values(self) -> NDArray[Any]:
        return np.minimum(np.asarray(self.problem.by_ones), self._goal)


def _is_named_by_its_float(goal: Any) -> bool:
    """Whether a value that is the nearest float can only mean the goal, as with 0.3 or 11/6."""
    is_small_fraction = abs(goal) <= MAX_N and exact(goal).q <= MAX_N
    return is_small_fraction or (abs(goal) < 1e308 and exact(goal) == exact(float(goal)))
