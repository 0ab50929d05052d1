"""Mutations. Each is a law for the number of bits that flip; which bits they are is uniform."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.checker.margins import ROUNDING
from theory.support.arguments import MAX_N, Named, integer, listed, plain, rational, set_fields
from theory.support.numeric import ball, precision

__all__ = ["Bitwise", "FlipLaw", "Flips", "HeavyTailed", "Mutation"]

MAX_HEAVY_TERMS = 10**9  # numbers of flips times rates, in a heavy-tailed law


class Mutation(Named):
    """Base of the mutations: a law for the number of flips in a string of n bits."""

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            raise TypeError(
                f"{cls.__base__ and cls.__base__.__name__} cannot be subclassed, since bounds and "
                "engines work from its parameters alone; give your own law as a FlipLaw"
            )

    def require_unchanged(self, n: int) -> None:
        """Raise a ValueError if a user's function no longer gives the law that was read from it."""

    def require_length(self, n: int) -> None:
        """Raise a ValueError if the mutation is not defined on n bits."""
        raise NotImplementedError

    def chance(self, n: int, flips: int) -> arb:
        """A ball around the chance that exactly so many bits flip. Call it in `precision`."""
        raise NotImplementedError

    def law(self, n: int, most: int | None = None) -> list[arb]:
        """Balls around the chances of 0, 1, … flips, up to ``most`` or n.

        Parameters
        ----------
        n
            The number of bits.
        most
            The last number of flips that is wanted.

        Examples
        --------
        >>> [float(chance) for chance in Bitwise(chi=1).law(n=2)]
        [0.25, 0.5, 0.25]
        """
        self.require_length(n)
        with precision():
            return [self.chance(n, k) for k in range((n if most is None else min(most, n)) + 1)]

    def support(self, n: int) -> NDArray[np.bool_]:
        """Whether 0, 1, …, n flips can happen at all."""
        return np.ones(n + 1, bool)

    def usual_flips(self, n: int) -> int:
        """A number of flips that is rarely passed. It steers work, and proves nothing."""
        return int(np.flatnonzero(self.support(n))[-1])

    def obstacle(self, n: int) -> str:
        """Why no sequence of mutations leads from some strings to others; empty if one always does.

        >>> Flips(k=2).obstacle(n=10)
        'flips:2 never changes whether the number of ones is even, so an optimum may be out of reach.'
        """  # noqa: E501
        flips = np.flatnonzero(self.support(n))
        if not np.any(flips % 2):
            cause = "never changes whether the number of ones is even"
        elif n > 1 and np.all(flips % n == 0):
            cause = "flips either every bit or none"
        else:
            return ""
        return f"{self} {cause}, so an optimum may be out of reach."

    @property
    def label(self) -> str:
        """The mutation in an algorithm's title."""
        return str(self)

    @property
    def keyword(self) -> str:
        """The mutation as an argument of an algorithm, in Python."""
        return f"mutation={self!r}"


@dataclass(frozen=True, repr=False)
class Bitwise(Mutation):
    """Each bit flips by itself with probability χ/n, which must not exceed 1/2.

    Parameters
    ----------
    chi
        χ, a positive number or a sympy symbol.
    """

    chi: sympy.Rational = 1
    name = "bitwise"

    def __post_init__(self) -> None:
        set_fields(self, chi=rational("chi", self.chi, above=0, symbolic=True))

    def rate(self, n: int) -> sympy.Rational:
        """χ/n."""
        self.require_length(n)
        return self.chi / n

    def require_length(self, n: int) -> None:
        self.require_numbers()
        if 2 * self.chi > n:
            most = plain(sympy.Rational(n, 2))
            raise ValueError(
                f"chi must be a number with 0 < chi ≤ {most}, not {plain(self.chi):.60} "
                "(at most n/2)"
            )

    def chance(self, n: int, flips: int) -> arb:
        return _binomial(n, ball(self.chi) / n, flips)

    def usual_flips(self, n: int) -> int:
        return min(n, math.ceil(float(self.chi) + 8 * math.sqrt(self.chi) + 10))

    @property
    def label(self) -> str:
        return f"χ={plain(self.chi)}"

    @property
    def keyword(self) -> str:
        return f"chi={plain(self.chi)}"


@dataclass(frozen=True, repr=False)
class HeavyTailed(Mutation):
    """Bitwise mutation at a rate χ/n that is drawn for each child (Doerr et al. 2017).

    χ is a whole number from 1 to ⌊n/2⌋, with a probability in proportion to χ^−exponent.

    Parameters
    ----------
    exponent
        Above 1, and at most 100.

    References
    ----------
    Doerr, Le, Makhmara and Nguyen, GECCO 2017.
    """

    exponent: sympy.Rational = 1.5
    name = "heavy-tailed"

    def __post_init__(self) -> None:
        set_fields(self, exponent=rational("exponent", self.exponent, above=1, most=100))

    def require_length(self, n: int) -> None:
        if n < 2:
            raise ValueError(f"n must be at least 2 for heavy-tailed mutation, not {n}")

    def chance(self, n: int, flips: int) -> arb:
        most = max(63, 2 ** flips.bit_length() - 1)  # so that few tables are made
        return _heavy_tailed_law(self.exponent, n, min(n, most))[flips]


class WeightedFlips(Mutation):
    """Base of the mutations that list their numbers of flips, each with a weight."""

    def weights_at(self, n: int) -> Mapping[int, Any]:
        """The positive weights, by the number of flips. They need not add up to 1."""
        raise NotImplementedError

    def require_length(self, n: int) -> None:
        most = max(self.weights_at(n))
        if most > n:
            raise ValueError(f"{self} flips {most} bits, so n must be at least that, not {n}")

    def chance(self, n: int, flips: int) -> arb:
        return _normalised(self, n).get(flips, arb(0))

    def support(self, n: int) -> NDArray[np.bool_]:
        return np.isin(np.arange(n + 1), list(self.weights_at(n)))


@dataclass(frozen=True, repr=False)
class Flips(WeightedFlips):
    """Exactly k bits flip. With k = 1, the (1+1) EA is randomised local search.

    Parameters
    ----------
    k
        The number of flips, from 1 to n.
    """

    k: int = 1
    name = "flips"

    def __post_init__(self) -> None:
        set_fields(self, k=integer("k", self.k, least=1, most=MAX_N))

    def weights_at(self, n: int) -> Mapping[int, Any]:
        return {self.k: 1}


@dataclass(frozen=True, init=False, repr=False)
class FlipLaw(WeightedFlips):
    """Your own law for the number of flips, from weights that are scaled to add up to 1.

    Parameters
    ----------
    weights
        A dict by the number of flips, a list that starts at no flip, or a function of the number
        of flips and n. Each `FlipLaw` reads its function anew, and keeps what it has read.

    Examples
    --------
    >>> FlipLaw({1: 0.9, 3: 0.1})
    FlipLaw({1: 0.9, 3: 0.1})
    >>> [float(chance) for chance in FlipLaw(lambda k, n: n - k).law(n=4)]
    [0.4, 0.3, 0.2, 0.1, 0.0]
    """

    weights: tuple[tuple[int, sympy.Rational], ...] | Callable[[int, int], Any]
    #: What a function gave, by n. It compares by identity: the function's state may have changed.
    _tables: Any
    name = "flip-law"

    def __init__(self, weights: Mapping[int, Any] | Iterable[Any] | Callable[[int, int], Any]):
        if callable(weights):
            set_fields(self, weights=weights, _tables=_Tables())
            return
        if not isinstance(weights, Mapping):
            weights = dict(enumerate(listed("weights", weights, "the weights of 0, 1, … flips")))
        given = {
            integer("flips", k, least=0, most=MAX_N): rational(f"weights[{k}]", weight, least=0)
            for k, weight in weights.items()
        }
        if len(given) < len(weights):
            raise ValueError(f"weights must name each number of flips once, not {weights!r:.60}")
        set_fields(self, weights=tuple(sorted(_positive(given).items())), _tables=None)

    def weights_at(self, n: int) -> Mapping[int, Any]:
        if not callable(self.weights):
            return dict(self.weights)
        if n not in self._tables.by_length:
            self._tables.by_length[n] = _tabulated(self.weights, n)
        return self._tables.by_length[n]

    def require_unchanged(self, n: int) -> None:
        if callable(self.weights) and self.weights_at(n) != _tabulated(self.weights, n):
            raise ValueError(
                f"{self!r} was made for other weights than its function now gives at n = {n}; "
                "make a new FlipLaw after each change"
            )

    def __repr__(self) -> str:
        if callable(self.weights):
            return f"FlipLaw({name_of(self.weights)})"
        return "FlipLaw({" + ", ".join(f"{k}: {plain(x)}" for k, x in self.weights) + "})"

    def __str__(self) -> str:
        if callable(self.weights):
            return repr(self)
        return f"{self.name}:" + ",".join(f"{k}={plain(x)}" for k, x in self.weights)


class _Tables:
    def __init__(self) -> None:
        self.by_length: dict[int, dict[int, Any]] = {}


def as_mutation(value: Any) -> Mutation:
    """A mutation itself, or the bitwise mutation for a number χ."""
    return value if isinstance(value, Mutation) else Bitwise(value)


def name_of(function: Callable[..., Any]) -> str:
    """A name for a user's function that is the same in every process."""
    return getattr(function, "__name__", type(function).__name__)


def _binomial(n: int, rate: arb, flips: int) -> arb:
    return arb.bin_uiui(n, flips) * rate**flips * (1 - rate) ** (n - flips)


@lru_cache(maxsize=32)
def _heavy_tailed_law(exponent: sympy.Rational, n: int, most: int) -> list[arb]:
    """The chances of up to ``most`` flips: C(n, k) Σ_χ weight(χ) (1 − χ/n)^n (χ/(n − χ))^k.

    The terms are floats with their exponents kept apart, so that none underflows.
    """
    last = min(n // 2, 2 * most + 200)
    if most * last > MAX_HEAVY_TERMS:
        raise ValueError(
            f"the heavy-tailed law of up to {most} flips is too large to compute at n = {n}"
        )
    with precision():
        power = ball(exponent)
        total = power.zeta() - power.zeta(n // 2 + 1)
        firsts = (arb(chi) ** -power * (1 - arb(chi) / n) ** n for chi in range(1, last + 1))
        mantissas, exponents = map(np.array, zip(*map(_split, firsts), strict=True))
        odds = np.arange(1, last + 1) / (n - np.arange(1, last + 1))
        # Past the last χ, both the weight and the chance of at most ``most`` flips fall.
        others = arb(0).union((n // 2 - last) * arb(last) ** -power)
        law = []
        for flips in range(most + 1):
            peak = int(exponents.max())
            summed = arb(np.ldexp(mantissas, exponents - peak).sum()) * arb(2) ** peak
            summed *= arb(1, (2 * flips + last + 4) * ROUNDING) * arb.bin_uiui(n, flips)
            law.append((summed + others * _binomial(n, arb(last) / n, flips)) / total)
            mantissas, shifts = np.frexp(mantissas * odds)
            exponents += shifts
    return law


def _split(value: arb) -> tuple[float, int]:
    """A ball's centre as a mantissa from 1/2 to 1 and a binary exponent."""
    mantissa, exponent = map(int, value.mid().man_exp())
    return mantissa / 2 ** mantissa.bit_length(), exponent + mantissa.bit_length()


@lru_cache(maxsize=8)
def _normalised(mutation: WeightedFlips, n: int) -> dict[int, arb]:
    with precision():
        weights = {flips: ball(weight) for flips, weight in mutation.weights_at(n).items()}
        total = sum(weights.values(), arb(0))
        return {flips: weight / total for flips, weight in weights.items()}


def _tabulated(function: Callable[[int, int], Any], n: int) -> dict[int, Any]:
    weights: dict[int, Any] = {}
    for flips in range(n + 1):
        try:
            weight = function(flips, n)
        except (TypeError, ArithmeticError) as error:
            raise ValueError(
                "weights must be a function of the number of flips and n, "
                f"but at {flips} flips and n = {n} it raised: {error}"
            ) from error
        if isinstance(weight, bool | np.bool_):
            weight = int(weight)
        is_plain = isinstance(weight, numbers.Real) and not weight < 0 and weight < math.inf
        weights[flips] = weight if is_plain else rational(f"weights({flips}, {n})", weight, least=0)
    return _positive(weights)


def _positive(weights: Mapping[int, Any]) -> dict[int, Any]:
    positive = {flips: weight for flips, weight in weights.items() if weight > 0}
    if not positive.keys() - {0}:
        raise ValueError("weights must be positive for some number of flips other than 0")
    return positive
