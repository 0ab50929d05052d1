"""A user's own problem, as a Python function."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory.model.noise import Noise, PosteriorNoise
from theory.model.problems.problem import Problem
from theory.model.values import (
    WHOLE_IN_A_FLOAT,
    Population,
    as_array,
    as_fitness,
    as_floats,
    by_row,
    comparable,
    string_text,
    turned,
    value_text,
)
from theory.support.arguments import integer, rational, set_fields, with_fields

LAST_PLACES = 8  # units in the last place by which a float may miss the optimum
NEIGHBOURS_AT_A_TIME = 256
REPEATS = 32  # evaluations of a run's last string, where its fitness may be random
ONE_STRING_HINT = "for a function of one string, give vectorized=False"


@dataclass(frozen=True, init=False, repr=False)
class Objective(Problem):
    """Your own problem, as a Python function.

    Integers, Fractions and Decimals are compared with the optimum exactly, at any size. A float
    counts as the optimum if it is within 8 units in its last place, unless it is below and a
    neighbouring string is fitter. That look at the neighbours is not counted as evaluations.

    Parameters
    ----------
    n
        The number of bits.
    fitness
        A function from a matrix of zeros and ones, with a row for each string, to their values.
    optimum
        The best value there is. A run ends at it, and a value beyond it is an error.
    target
        In place of ``optimum``, a value that ends a run and may be passed. With neither, a run
        uses its whole budget.
    minimise
        Whether the function is a cost. `fitness` and `optimum` then have their signs turned.
    noise, reevaluate
        As for `Noisy`. A function ``noise(values, rng)`` stands for its `PosteriorNoise`.
    vectorized
        False for a function of one string.
    optima
        The number of strings that end a run, which a lower bound on the runtime needs.
    tolerance
        How far from the optimum or target a value may be and still end a run. It takes the place
        of the rule for floats.

    Examples
    --------
    >>> Objective(n=3, fitness=lambda x: x.sum(axis=1), optimum=3).fitness(np.eye(3, dtype=int))
    array([1., 1., 1.])
    >>> Objective(3, sum, optimum=0, minimise=True, vectorized=False).fitness(np.tri(2, 3))
    array([-1., -2.])
    """

    n: int
    function: Callable[[Population], ArrayLike]
    _optimum: float | None
    is_target: bool
    minimise: bool
    noise: Noise | None
    reevaluate: bool
    vectorized: bool
    _optima: int | None
    tolerance: float | None
    name = "objective"

    def __init__(
        self,
        n: int,
        fitness: Callable[[Population], ArrayLike],
        optimum: float | None = None,
        *,
        target: float | None = None,
        minimise: bool = False,
        noise: Noise | Callable[[NDArray[Any], Any], ArrayLike] | None = None,
        reevaluate: bool = False,
        vectorized: bool = True,
        optima: int | None = None,
        tolerance: float | None = None,
    ) -> None:
        n = integer("n", n, least=1)
        if not callable(fitness):
            raise ValueError(f"fitness must be a function of a population, not {fitness!r}")
        noise = noise if noise is None or isinstance(noise, Noise) else PosteriorNoise(noise)
        if tolerance is not None:
            tolerance = float(rational("tolerance", tolerance, least=0))
        switches = {"minimise": minimise, "reevaluate": reevaluate, "vectorized": vectorized}
        for name, switch in switches.items():
            if switch not in (True, False):
                raise ValueError(f"{name} must be True or False, not {switch!r:.60}")
        if reevaluate and noise is None:
            raise ValueError("reevaluate needs noise: without it, a parent's value cannot change")
        if optimum is not None and target is not None:
            raise ValueError(
                "give optimum or target, not both: a run ends at the one that is given"
            )
        goal = as_fitness("optimum", optimum) if target is None else as_fitness("target", target)
        if optima is not None:
            if goal is None:
                raise ValueError("optima counts the strings that end a run, so it needs an optimum")
            optima = integer("optima", optima, least=1, most=2**n if n < 64 else None)
        set_fields(self, n=n, function=fitness, noise=noise, _optima=optima, **switches)
        set_fields(self, is_target=target is not None, tolerance=tolerance)
        set_fields(self, _optimum=None if goal is None else self._turned(goal))

    @property
    def optimum(self) -> float | None:
        """The fitness that ends a run: the optimum or the target."""
        return self._optimum

    @property
    def optima(self) -> int | None:
        return self._optima

    @property
    def has_given_optima(self) -> bool:
        return self._optima is not None

    def fitness(self, population: Population) -> NDArray[Any]:
        """The true values, to be maximised. One that counts as the optimum is made equal to it."""
        given, goal = self._returned(population), self._optimum
        values = self._turned(comparable("fitness", given, population))
        if goal is None:
            return values
        if not isinstance(goal, float):
            values = values.astype(object)
        if self.tolerance is not None:
            values[abs(values - goal) <= self.tolerance] = goal
        elif given.dtype.kind == "f":
            self._forgive_rounding(values, goal, float(np.finfo(given.dtype).eps), population)
        elif given.dtype == object and isinstance(goal, float):
            self._read_as_written(values, goal)
        leader = values.argmax()
        if not self.is_target and values.item(leader) > goal:
            raise self._beyond_optimum(values[leader], population[leader])
        return values

    @property
    def noiseless(self) -> "Objective":
        return self if self.noise is None else with_fields(self, noise=None, reevaluate=False)

    def _until(self, target: Any) -> "Objective":
        goal = self._turned(as_fitness("target", target))
        return with_fields(self, _optimum=goal, is_target=True, _optima=None)

    def confirm(self, string: Population, latest: Population, values: NDArray[Any]) -> None:
        """Refuse a random fitness, which can equal the optimum at a string that is not optimal.

        ``string`` ended a run, and ``latest`` are the run's last strings, with their ``values``.
        If one of those had two values, ``string`` is evaluated again. Only a value other than the
        optimum raises a ValueError, so rounding that differs between calls does no harm.
        """
        seen = set(zip(map(bytes, np.packbits(latest, axis=1)), values.tolist(), strict=True))
        if self.is_target or len(dict(seen)) == len(seen):
            return
        least = self.fitness(np.tile(string, (REPEATS, 1))).min()
        if least < self._optimum:
            one, other = (value_text(self._turned(value)) for value in (self._optimum, least))
            raise ValueError(
                f"fitness gave both {one} and {other} at {string_text(string)}, so a value that "
                "equals the optimum does not show an optimal string; give its true value and "
                "noise=, or target= to end a run at the first such value, or tolerance= if the "
                "two differ only by rounding"
            )

    def _turned(self, values: Any) -> Any:
        return turned(values, self.minimise)

    def _returned(self, population: Population) -> NDArray[Any]:
        """The function's own values, in its own type."""
        if not self.vectorized:
            return as_array([self._on_string(row) for row in np.array(population, np.int64)])
        try:
            return by_row("fitness", self._on_matrix, population)
        except (IndexError, ValueError) as error:
            raise ValueError(f"{error} ({ONE_STRING_HINT})") from error.__cause__ or error

    def _on_matrix(self, strings: Population) -> NDArray[Any]:
        values = self.function(strings)
        # DEAP's functions of one string return such a tuple, which only two rows can expose.
        doubtful = isinstance(values, tuple) and len(strings) == 1
        if doubtful and np.shape(self.function(np.repeat(strings, 2, axis=0))) != (2,):
            raise ValueError("fitness must take a matrix, and return one value for each row")
        return as_array(values)

    def _on_string(self, string: Population) -> Any:
        value = self.function(string)
        if np.size(value) != 1:
            raise ValueError(f"fitness must return one number for a string, not {value!r:.60}")
        value = np.ravel(value)
        return value[0] if value.dtype.kind == "f" else value.item()

    def _forgive_rounding(
        self, values: NDArray[Any], goal: Any, epsilon: float, population: Population
    ) -> None:
        """Replace by the goal each float in its last places, unless a neighbour is fitter."""
        if abs(goal) >= WHOLE_IN_A_FLOAT:
            if not self.is_target and values.max() >= goal - abs(goal) // 2**40:
                raise ValueError(
                    "fitness returns floats, which from 2^53 on cannot tell the optimum from the "
                    "values beside it; return Python integers, or give target= in place of optimum="
                )
            return
        width = math.ldexp(LAST_PLACES * epsilon, math.frexp(goal)[1] - 1) if goal else 0
        if values.item(values.argmax()) < goal - width:  # the usual case, decided quickly
            return
        for member in np.flatnonzero((values != goal) & (abs(values - goal) <= width)):
            value = values[member]
            are_whole = goal % 1 == 0 == value % 1
            if not are_whole and (value > goal or self._is_peak(population[member], value)):
                values[member] = goal

    def _is_peak(self, string: Population, value: float) -> bool:
        """Whether no string that differs in one bit is fitter."""
        bits = np.arange(self.n)
        for first in range(0, self.n, NEIGHBOURS_AT_A_TIME):
            flipped = bits == bits[first : first + NEIGHBOURS_AT_A_TIME, None]
            if np.any(self._turned(self._returned((string != flipped).astype(np.int8))) > value):
                return False
        return True

    def _read_as_written(self, values: NDArray[Any], goal: float) -> None:
        """Beside exact values, a goal of 0.3 is 3/10. No other value may round to it."""
        for member in np.flatnonzero((values != goal) & (as_floats(values) == goal)):
            if Fraction(values[member]) != Fraction(repr(goal)):
                if goal != Fraction(repr(goal)):
                    raise ValueError(
                        f"fitness gave {self._turned(values[member])}, which the float "
                        f"{self._turned(goal)} may or may not mean; give the optimum as a Fraction"
                    )
                continue
            values[member] = goal

    def _beyond_optimum(self, value: Any, string: Population) -> ValueError:
        found, stated = value_text(self._turned(value)), value_text(self._turned(self._optimum))
        verb = "is below" if self.minimise else "exceeds"
        fault = f"a fitness of {found} {verb} the optimum {stated}, at {string_text(string)}"
        return ValueError(f"{fault}; {self._advice()}")

    def _advice(self) -> str:
        causes = ["for a value that may be passed, give target=", "for rounding, tolerance="]
        if not self.minimise:
            causes.append("for a cost, give minimise=True")
        causes.append("for a random fitness, give its true value and noise=")
        if self.vectorized:
            causes.append(ONE_STRING_HINT)
        return f"correct the optimum, or: {'; '.join(causes)}"

    def __repr__(self) -> str:
        goal = None if self._optimum is None else self._turned(self._optimum)
        goal = float(goal) if isinstance(goal, Fraction) else goal  # as the seeds of stored runs
        goal_name = "target" if self.is_target else "optimum"
        arguments = [f"n={self.n}", f"{goal_name}={value_text(goal)}"]
        if self.minimise:
            arguments.append("minimise=True")
        if self.noise is not None:
            arguments.append("noise=…")
        if self.reevaluate:
            arguments.append("reevaluate=True")
        if self.tolerance is not None:
            arguments.append(f"tolerance={self.tolerance}")
        return f"Objective({', '.join(arguments)})"
