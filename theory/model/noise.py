"""Noise: what selection sees of a string in place of its fitness.

Prior noise disturbs the string before it is evaluated, and posterior noise the value afterwards.
Every evaluation draws its own noise. Success always goes by the true fitness.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from theory.model.mutations import Bitwise, FlipLaw, Mutation, name_of
from theory.model.values import Population, as_array, comparable, turned
from theory.support.arguments import Named, rational, set_fields

__all__ = ["BitwiseNoise", "GaussianNoise", "Noise", "OneBitNoise", "PosteriorNoise", "PriorNoise"]


class Noise:
    """Base of the noises.

    `observe` draws what selection sees. A noise that ``has_law`` also states its law, which the
    fast engines, the exact chains and the bounds need: the string is mutated by `flips`, and a
    Gaussian with the standard deviation ``sigma`` is added to its fitness. No noise does both.
    """

    name: ClassVar[str]
    has_law: ClassVar[bool] = False
    #: Whether it evaluates other strings than those of the run.
    is_prior: ClassVar[bool] = False
    sigma: Any = sympy.S.Zero

    def flips(self, n: int) -> Mutation | None:
        """The mutation that disturbs a string of n bits, or None if no bit ever flips."""
        return None

    def observe(
        self, problem: Any, strings: Population, values: NDArray[Any], rng: Any
    ) -> NDArray[Any]:
        """What selection sees of ``strings``, whose true fitness on ``problem`` is ``values``."""
        raise NotImplementedError


class _Standard(Noise, Named):
    """Base of the built-in noises, which have one number each."""

    has_law = True

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            raise TypeError("give your own noise as a PriorNoise or a PosteriorNoise")


@dataclass(frozen=True, repr=False)
class OneBitNoise(_Standard):
    """With probability q, a uniformly chosen neighbour is evaluated in place of the string.

    Parameters
    ----------
    q
        From 0 to 1.

    References
    ----------
    Lehre and Qin, GECCO 2021.
    """

    q: sympy.Rational
    name = "one-bit"
    is_prior = True

    def __post_init__(self) -> None:
        set_fields(self, q=rational("q", self.q, least=0, most=1))

    def flips(self, n: int) -> Mutation | None:
        return FlipLaw({0: 1 - self.q, 1: self.q}) if self.q else None

    def observe(self, problem: Any, strings: Population, values: NDArray[Any], rng: Any) -> Any:
        rows, n = strings.shape
        hit = np.where(rng.random(rows) < float(self.q), rng.integers(n, size=rows), n)
        return problem.fitness(strings ^ (np.arange(n) == hit[:, None]))


@dataclass(frozen=True, repr=False)
class BitwiseNoise(_Standard):
    """The string is evaluated with each bit flipped by itself with probability ``rate``.

    Parameters
    ----------
    rate
        From 0 to 1/2. It is the probability itself, and is not divided by n.

    References
    ----------
    Lehre and Qin, GECCO 2021.
    """

    rate: sympy.Rational
    name = "bitwise"
    is_prior = True

    def __post_init__(self) -> None:
        set_fields(self, rate=rational("rate", self.rate, least=0, most=0.5))

    def flips(self, n: int) -> Mutation | None:
        return Bitwise(self.rate * n) if self.rate else None

    def observe(self, problem: Any, strings: Population, values: NDArray[Any], rng: Any) -> Any:
        return problem.fitness(strings ^ (rng.random(strings.shape) < float(self.rate)))


@dataclass(frozen=True, repr=False)
class GaussianNoise(_Standard):
    """A draw from N(0, σ²) is added to the fitness.

    Parameters
    ----------
    sigma
        The standard deviation σ, in units of fitness.

    References
    ----------
    Lehre and Qin, GECCO 2021.
    """

    sigma: sympy.Rational = 1
    name = "gaussian"

    def __post_init__(self) -> None:
        set_fields(self, sigma=rational("sigma", self.sigma, least=0, most=1e300))

    def observe(self, problem: Any, strings: Population, values: NDArray[Any], rng: Any) -> Any:
        return values + rng.normal(0, float(self.sigma), len(values))


@dataclass(frozen=True, repr=False)
class _Own(Noise):
    """Base of the noises that are a user's function."""

    function: Callable[[NDArray[Any], Any], ArrayLike]

    def __post_init__(self) -> None:
        if not callable(self.function) or isinstance(self.function, type):
            raise ValueError(
                "noise must be a function of an array and a generator, or a noise such as "
                f"OneBitNoise(0.3), not {self.function!r:.60}"
            )

    def _called(self, given: NDArray[Any], rng: Any) -> NDArray[Any]:
        noisy = as_array(self.function(given, rng))
        if noisy.shape != given.shape:
            raise ValueError(
                f"noise must return one value for each of the {given.size} that it is given, "
                f"in an array of shape {given.shape}, not {noisy.shape}"
            )
        return noisy

    def __repr__(self) -> str:
        return f"{type(self).__name__}({name_of(self.function)})"


class PriorNoise(_Own):
    """Your own noise on the strings, before they are evaluated.

    Parameters
    ----------
    function
        ``function(strings, rng)`` takes a copy of a matrix of zeros and ones, with a row for each
        string, and the run's numpy generator. It returns the matrix to evaluate in its place.
    """

    is_prior = True

    def observe(self, problem: Any, strings: Population, values: NDArray[Any], rng: Any) -> Any:
        noisy = self._called(np.array(strings, np.int64), rng)
        if not np.all((noisy == 0) | (noisy == 1)):
            raise ValueError("prior noise must return strings of zeros and ones")
        return problem.fitness(noisy.astype(np.int8))


class PosteriorNoise(_Own):
    """Your own noise on the values, after the strings are evaluated.

    Parameters
    ----------
    function
        ``function(values, rng)`` takes a copy of the true values, which are costs if the problem
        is to be minimised, and the run's numpy generator. It returns those that selection sees.
    """

    def observe(self, problem: Any, strings: Population, values: NDArray[Any], rng: Any) -> Any:
        noisy = self._called(turned(values.copy(), problem.minimise), rng)
        return turned(comparable("noise", noisy, strings), problem.minimise)
