"""A user's own problem, as a Python function."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory.model.noise import Noise, as_noise
from theory.model.problems.problem import Problem
from theory.model.values import (
    WHOLE_IN_A_FLOAT,
    Population,
    as_array,
    as_fitness,
    by_row,
    comparable,
    string_text,
    turned,
    value_text,
)
from theory.support.arguments import integer, rational, set_fields

SURELY_ROUNDING = 4  # units in the last place
CLEAR_STEP = 16  # times a gap to the optimum that counts as rounding
MOST_NEIGHBOURS = 256
SURELY_RANDOM = 1e-4  # a change, relative to the function's values, beyond even float32's rounding
ONE_STRING_HINT = "for a function of one string, give vectorized=False"


@dataclass(frozen=True, init=False, repr=False)
class Objective(Problem):
    """A function from a (λ, n) matrix of zeros and ones to λ fitness values.

    A run ends at ``optimum``, the best value there is, or at ``target``, a value that may be
    passed. With neither, it uses its whole budget. A value beyond ``optimum`` is an error. Whole
    numbers are compared exactly at any size, and other values up to their rounding.

    With ``minimise``, the function is a cost, and `fitness` and `optimum` have their signs turned.
    With ``vectorized=False``, it takes one string. Selection sees ``noise(values, rng)`` in place
    of the true values, which alone decide success. An elitist parent keeps its noisy value, unless
    ``reevaluate`` has it evaluated again, and counted, in each generation. ``optima`` is the number
    of strings that end a run, which a lower bound on the runtime needs.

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
        noise = None if noise is None else as_noise(noise)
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
        """The true values, to be maximised. One that is the optimum but for rounding is made so."""
        given, goal = self._values(population), self._optimum
        values = given if given.dtype == object else given.astype(float)
        if goal is None:
            return values
        if abs(goal) >= WHOLE_IN_A_FLOAT:
            values = values.astype(object)
            if given.dtype != object and not self.is_target:
                _require_far_below(values.max(), goal)
        if self.tolerance is not None:
            values[abs(values - goal) <= self.tolerance] = goal
        elif values.dtype != object:
            self._round_to(goal, values, float(np.finfo(given.dtype).eps), population)
        leader = values.argmax()
        if not self.is_target and values.item(leader) > goal:
            raise self._beyond_optimum(values[leader], population[leader])
        return values

    @property
    def noiseless(self) -> "Objective":
        return self if self.noise is None else self._with(noise=None, reevaluate=False)

    @property
    def plain(self) -> "Objective":
        return self.noiseless

    def _until(self, target: Any) -> "Objective":
        goal = self._turned(as_fitness("target", target))
        return self._with(_optimum=goal, is_target=True, _optima=None)

    def _with(self, **fields: Any) -> "Objective":
        other = copy.copy(self)
        set_fields(other, **fields)
        return other

    def require_one_value_a_string(
        self, strings: Population, values: NDArray[Any], usual: NDArray[Any]
    ) -> None:
        """Refuse a random fitness, which can equal the optimum at a string that is not optimal.

        ``usual`` are some more of its values, which show how large its rounding may be.
        """
        if self.is_target:
            return
        packed = np.packbits(strings, axis=1)
        names = packed.view(f"V{packed.shape[1]}").ravel()
        _, earliest, kinds = np.unique(names, return_index=True, return_inverse=True)
        before = values[earliest[kinds]]
        sizes = np.abs(np.concatenate([values, usual]))
        scale = 0 if values.dtype == object else sizes[sizes < np.inf].max()
        for i in np.flatnonzero(values != before):
            if not scale or abs(values[i] - before[i]) > SURELY_RANDOM * scale:
                one, other = (value_text(self._turned(value)) for value in (before[i], values[i]))
                raise ValueError(
                    f"fitness gave both {one} and {other} at {string_text(strings[i])}, so a "
                    "value that equals the optimum does not show an optimal string; give its true "
                    "value and noise=, or give target= to end a run at the first such value"
                )

    def _turned(self, values: Any) -> Any:
        return turned(values, self.minimise)

    def _values(self, population: Population) -> NDArray[Any]:
        """The function's own values, with the sign turned if they are costs."""
        return self._turned(comparable("fitness", self._on_rows(population), population))

    def _on_rows(self, population: Population) -> NDArray[Any]:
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
        return np.asarray(value).item()

    def _round_to(
        self, goal: float, values: NDArray[Any], epsilon: float, population: Population
    ) -> None:
        """Replace by the goal each value that differs from it only by rounding.

        How much a sum was rounded depends on its terms. What flipping each bit changes shows their
        size, and also whether the function has real steps as small as the gap.
        """
        small, last_places = epsilon**0.6 * max(abs(goal), 1), SURELY_ROUNDING * epsilon * abs(goal)
        if values.item(values.argmax()) < goal - small:  # the usual case, decided quickly
            return
        gaps = np.abs(values - goal)
        for member in np.flatnonzero((gaps > 0) & (gaps <= small)):
            if goal % 1 == 0 == values[member] % 1:
                continue
            if gaps[member] > last_places:
                steps = np.abs(self._values(_neighbours(population[member])) - values[member])
                terms = abs(goal) + self.n * steps.mean()
                if gaps[member] > (SURELY_ROUNDING + self.n**0.5) * epsilon * terms:
                    continue
                if np.any((steps > last_places) & (steps < CLEAR_STEP * gaps[member])):
                    continue
            values[member] = goal

    def _beyond_optimum(self, value: Any, string: Population) -> ValueError:
        found, stated = value_text(self._turned(value)), value_text(self._turned(self._optimum))
        verb = "is below" if self.minimise else "exceeds"
        return ValueError(
            f"a fitness of {found} {verb} the optimum {stated}, at {string_text(string)}; "
            f"{self._advice()}"
        )

    def _advice(self) -> str:
        causes = ["for a value that may be passed, give target="]
        if not self.minimise:
            causes.append("for a cost, give minimise=True")
        causes.append("for a random fitness, give its true value and noise=")
        if self.vectorized:
            causes.append(ONE_STRING_HINT)
        return f"correct the optimum, or: {'; '.join(causes)}"

    def __repr__(self) -> str:
        goal = None if self._optimum is None else self._turned(self._optimum)
        arguments = [
            f"n={self.n}",
            f"{'target' if self.is_target else 'optimum'}={value_text(goal)}",
        ]
        if self.minimise:
            arguments.append("minimise=True")
        if self.noise is not None:
            arguments.append("noise=…")
        if self.reevaluate:
            arguments.append("reevaluate=True")
        if self.tolerance is not None:
            arguments.append(f"tolerance={self.tolerance}")
        return f"Objective({', '.join(arguments)})"


def _require_far_below(value: float, optimum: float) -> None:
    if value >= optimum - abs(optimum) // 2**40:
        raise ValueError(
            "fitness returns floats, which from 2^53 on cannot tell the optimum from the values "
            "beside it; return Python integers, or give target= in place of optimum="
        )


def _neighbours(string: Population) -> Population:
    """The strings that differ in one bit; of a long string, an evenly spread choice of them."""
    n = len(string)
    positions = np.linspace(0, n - 1, min(n, MOST_NEIGHBOURS)).round()
    return (string != (np.arange(n) == positions[:, None])).astype(np.int8)
