"""Ranking selections. Each is its β: the chance of a parent from the best γλ is β(γ).

Ties break uniformly at every draw: members of equal fitness share their ranks' probability.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeAlias, TypeGuard, get_args

import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from theory.support.arguments import Named, exact, integer, is_symbolic, rational, set_fields
from theory.support.curves.properties import end_value, obstacle_to_rising
from theory.support.numeric import Real, enclosure, evaluate, fast
from theory.symbols import gamma


class Selection(Named):
    """Base of the selections. ``formula`` is β as a sympy expression in `theory.symbols.gamma`.

    A parameter may be a sympy symbol. Such a selection gives formulas, and ``at(values)`` gives it
    numbers.

    Examples
    --------
    >>> c = sympy.Symbol("c")
    >>> PowerLaw(c).at({c: 0.5})
    PowerLaw(c=0.5)
    """

    #: Whether it goes by rank alone. If not, whatever asks for β gets a ValueError of one line.
    has_beta: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            for name in ("beta", "cumulative", "shares"):  # bounds and engines would not see them
                if callable(own := getattr(cls, name)) and own is not getattr(Selection, name):
                    raise TypeError(f"a selection of yours is its formula, with no other {name}()")
            # Its β may rest on more than the fields, and no cache may take it for an earlier one.
            cls.__eq__ = lambda self, other: _identity(self) == _identity(other)  # type: ignore[method-assign]
            cls.__hash__ = lambda self: hash(_identity(self))  # type: ignore[method-assign]

    @property
    def formula(self) -> sympy.Expr:
        raise NotImplementedError

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that make this selection, by name."""
        if is_dataclass(self):
            return super().parameters
        return {name: value for name, value in vars(self).items() if not hasattr(Selection, name)}

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        """The symbols among the parameters."""
        return self.formula.free_symbols - {gamma}

    def beta(self, share: Any) -> Real | sympy.Expr:
        """β at a number or at a sympy expression.

        Parameters
        ----------
        share
            γ, from 0 to 1.

        Examples
        --------
        >>> PowerLaw(c=0.5).beta(0.25), Tournament(k=2).beta(gamma)
        (0.5, 1 - (1 - gamma)**2)
        """
        if is_symbolic(share):
            return self.formula.subs(gamma, share)
        share = rational("gamma", share, least=0, most=1)
        if share in (0, 1):
            return float(share)
        if self.free_symbols:
            return self.formula.subs(gamma, share)
        return evaluate(self.formula, {gamma: share})

    def shares(self, sizes: ArrayLike, values: ArrayLike) -> NDArray[np.float64]:
        """The chance that a parent comes from each group of members with equal fitness.

        Parameters
        ----------
        sizes
            The number of members in each group, from the fittest down. It may be 0. Leading axes
            stand for several populations.
        values
            The fitness of each group.

        Examples
        --------
        >>> Tournament(k=2).shares([1, 3], [6, 2]), Proportionate().shares([1, 3], [6, 2])
        (array([0.4375, 0.5625]), array([0.5, 0.5]))
        """
        fitter = np.cumsum(sizes, axis=-1)
        return np.diff(self.cumulative(fitter / fitter[..., -1:]), prepend=0)

    def cumulative(self, shares: ArrayLike) -> NDArray[np.float64]:
        """β on an array, in floats.

        Parameters
        ----------
        shares
            Values of γ. Those outside [0, 1] count as the nearer end.
        """
        shares = np.asarray(shares, float)
        inside = self._in_floats(shares) if self.suits_floats else self._in_balls(shares)
        return np.where(shares <= 0, 0.0, np.where(shares >= 1, 1.0, inside))

    @cached_property
    def suits_floats(self) -> bool:
        """Whether floats evaluate the formula well. If it overflows or cancels, balls do."""
        if is_family(self):
            return True
        near_ends = np.geomspace(1e-9, 0.01, 15)
        shares = np.concatenate([near_ends, np.linspace(0.02, 0.98, 50), 1 - near_ends])
        try:
            return np.allclose(self._in_floats(shares), self._in_balls(shares), rtol=0, atol=1e-12)
        except (NameError, TypeError, OverflowError, NotImplementedError):
            return False  # numpy lacks one of its functions, or cannot hold one of its numbers

    def _in_floats(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(all="ignore"):
            return np.asarray(fast(self.formula, gamma)(shares), float)

    def _in_balls(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        def at(share: float) -> float:
            return float(evaluate(self.formula, {gamma: share})) if 0 < share < 1 else share

        return np.array([at(share) for share in shares.ravel().tolist()]).reshape(shares.shape)

    def probability(self, rank: int, lam: int) -> Real:
        """The chance of selecting the member at ``rank`` among ``lam``; the best has rank 1.

        Parameters
        ----------
        rank, lam
            The member's rank, from 1 to λ, and the population's size λ.
        """
        lam = integer("lam", lam, least=1)
        rank = integer("rank", rank, least=1, most=lam)
        above = sympy.Symbol("above", nonnegative=True)
        shares = {gamma: sympy.Rational(rank, lam), above: sympy.Rational(rank - 1, lam)}
        upto = 1 if rank == lam else self.formula
        before = 0 if rank == 1 else self.formula.subs(gamma, above)
        return evaluate(upto - before, shares)


@dataclass(frozen=True, repr=False)
class PowerLaw(Selection):
    """Power-law ranking: β(γ) = γ^c with 0 < c < 1. A smaller c selects harder.

    Parameters
    ----------
    c
        The exponent, or a sympy symbol.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022.
    """

    c: sympy.Rational
    name = "power-law"

    def __post_init__(self) -> None:
        set_fields(self, c=rational("c", self.c, above=0, below=1, symbolic=True))

    @cached_property
    def formula(self) -> sympy.Expr:
        return gamma**self.c


@dataclass(frozen=True, repr=False)
class Tournament(Selection):
    """The best of k members, drawn with replacement: β(γ) = 1 − (1 − γ)^k.

    Parameters
    ----------
    k
        The tournament's size, from 1 to 10^9, or a sympy symbol.
    """

    k: int
    name = "tournament"

    def __post_init__(self) -> None:
        set_fields(self, k=integer("k", self.k, least=1, most=10**9, symbolic=True))

    @cached_property
    def formula(self) -> sympy.Expr:
        return 1 - (1 - gamma) ** self.k


@dataclass(frozen=True, repr=False)
class LinearRanking(Selection):
    """Linear ranking: β(γ) = γ(η(1 − γ) + γ) with 1 < η ≤ 2.

    Parameters
    ----------
    eta
        The slope η = β′(0), or a sympy symbol.
    """

    eta: sympy.Rational
    name = "linear-ranking"

    def __post_init__(self) -> None:
        set_fields(self, eta=rational("eta", self.eta, above=1, most=2, symbolic=True))

    @cached_property
    def formula(self) -> sympy.Expr:
        return gamma * (self.eta * (1 - gamma) + gamma)


@dataclass(frozen=True, repr=False)
class ExponentialRanking(Selection):
    """Exponential ranking: β(γ) = (1 − e^−ηγ)/(1 − e^−η) with η > 0. A larger η selects harder.

    Each rank is e^(η/λ) times as likely as the next one.

    Parameters
    ----------
    eta
        η, up to 10^9, or a sympy symbol.
    """

    eta: sympy.Rational
    name = "exponential-ranking"

    def __post_init__(self) -> None:
        set_fields(self, eta=rational("eta", self.eta, above=0, most=10**9, symbolic=True))

    @cached_property
    def formula(self) -> sympy.Expr:
        return (1 - sympy.exp(-self.eta * gamma)) / (1 - sympy.exp(-self.eta))


@dataclass(frozen=True, repr=False)
class Truncation(Selection):
    """(μ,λ) selection with ``ratio`` = λ/μ: β(γ) = min(1, γλ/μ).

    Parameters
    ----------
    ratio
        λ/μ, from 1 on, or a sympy symbol. μ need not be whole.
    """

    ratio: sympy.Rational
    name = "truncation"

    def __post_init__(self) -> None:
        set_fields(self, ratio=rational("ratio", self.ratio, least=1, symbolic=True))

    @cached_property
    def formula(self) -> sympy.Expr:
        return sympy.Min(1, self.ratio * gamma)


@dataclass(frozen=True, repr=False, init=False)
class Ranking(Selection):
    """Your own β. It is proved to rise from β(0) = 0 to β(1) = 1 on all of [0, 1], or refused.

    Parameters
    ----------
    beta
        A function of one share, written with arithmetic and sympy's ``sqrt``, ``exp``, ``log``,
        ``Min`` and ``Max``. It is called once, on a symbol.

    Examples
    --------
    >>> Ranking(lambda g: (g + g**0.5) / 2)
    Ranking(sqrt(gamma)/2 + gamma/2)
    """

    _formula: sympy.Expr
    name = "ranking"

    def __init__(self, beta: Callable[[sympy.Symbol], Any]) -> None:
        try:
            formula = sympy.sympify(beta(gamma), strict=True)
            formula = formula.xreplace({x: _simplest(float(x)) for x in formula.atoms(sympy.Float)})
            enclosure(formula, gamma, *formula.free_symbols)
        except (TypeError, AttributeError, ValueError) as error:
            raise ValueError(
                "beta must be a function of one share, written with arithmetic and sympy's "
                f"sqrt, exp, log, Min or Max (not math's, numpy's or an if): {error}"
            ) from None
        if formula.free_symbols <= {gamma}:
            low, high = _require_rising(formula)
            formula = (formula - low) / (high - low)
        set_fields(self, _formula=formula)

    @property
    def formula(self) -> sympy.Expr:
        return self._formula

    def at(self, values: Mapping[sympy.Symbol, Any]) -> "Ranking":
        given = {x: rational(str(x), value, symbolic=True) for x, value in values.items()}
        return Ranking(lambda _: self.formula.subs(given | {gamma: gamma}))

    def __repr__(self) -> str:
        return f"Ranking({self.formula})"

    __str__ = __repr__


@dataclass(frozen=True, repr=False)
class Proportionate(Selection):
    """Fitness-proportionate selection: each member's chance is in proportion to fitness^exponent.

    A negative fitness is an error, and a population whose fitness is all 0 selects uniformly. It
    goes by values and not by ranks, so it has no β.

    Parameters
    ----------
    exponent
        A positive number. A larger one selects harder.
    """

    exponent: sympy.Rational = 1
    name = "proportionate"
    has_beta = False

    def __post_init__(self) -> None:
        set_fields(self, exponent=rational("exponent", self.exponent, above=0, most=10**9))

    @property
    def formula(self) -> sympy.Expr:
        raise ValueError(f"this needs a ranking selection with a β, and {self} has none")

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        return set()

    def shares(self, sizes: ArrayLike, values: ArrayLike) -> NDArray[np.float64]:
        present = np.where(np.asarray(sizes) > 0, values, 0)
        self.require_fitness(present)
        best = present.max(axis=-1, keepdims=True)
        relative = np.where(best > 0, present / np.where(best > 0, best, 1), 1).astype(float)
        with np.errstate(under="ignore"):
            weights: NDArray[np.float64] = relative ** float(self.exponent) * sizes
            return weights / weights.sum(axis=-1, keepdims=True)

    def require_fitness(self, values: ArrayLike) -> None:
        """Raise a ValueError unless all the values that selection sees are finite and ≥ 0."""
        least, most = np.min(values), np.max(values)
        if least < 0 or most == np.inf:
            raise ValueError(
                "proportionate selection needs a finite fitness of at least 0, not "
                f"{least if least < 0 else most}; add a constant, or use a ranking selection"
            )


#: They rise and are concave at every value of their parameter.
Family: TypeAlias = PowerLaw | Tournament | LinearRanking | Truncation | ExponentialRanking


def is_family(selection: Selection) -> TypeGuard[Family]:
    """Whether it is one of the five built-in rankings. A subclass may have another β."""
    return type(selection) in get_args(Family)


def _require_rising(formula: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """β(0) and β(1), once β is proved to rise. Weights given as floats may miss 1 by a digit."""
    obstacle = obstacle_to_rising(formula)
    if not obstacle:
        low, high = (end_value(formula, end) for end in (0, 1))
        start, finish = (float(x if x.is_infinite else evaluate(x)) for x in (low, high))
        if abs(start) < 1e-12 and abs(finish - 1) < 1e-12:
            return low, high
        obstacle = f"has β(0) = {start:g} and β(1) = {finish:g}"
    raise ValueError(f"beta must rise from β(0) = 0 to β(1) = 1, but {formula} {obstacle}")


def _identity(thing: Any) -> tuple[type, Any]:
    return type(thing), thing.formula if getattr(thing, "has_beta", False) else id(thing)


def _simplest(number: float) -> sympy.Rational:
    """A float's decimal, or the small fraction that Python made it from, such as 1/3."""
    fraction = exact(number).limit_denominator(1000)
    return fraction if float(fraction) == number else exact(number)


def require_selection(selection: Any) -> Selection:
    """The selection itself, with its β proved to rise, or an error that lists what one is."""
    if not isinstance(selection, Selection):
        raise ValueError(
            "selection must be a PowerLaw, Tournament, LinearRanking, ExponentialRanking, "
            f"Truncation, Ranking or Proportionate, not {selection!r}"
        )
    is_known = is_family(selection) or type(selection) is Ranking or not selection.has_beta
    if not (is_known or selection.free_symbols):
        _require_rising(selection.formula)
    return selection


def is_power_law(selection: Selection) -> TypeGuard[PowerLaw]:
    """Whether results on the power law apply: a subclass with another β loses them."""
    return isinstance(selection, PowerLaw) and selection.formula == gamma**selection.c
