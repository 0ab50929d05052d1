"""All that a runtime bound needs to know of a problem."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.model.mutations import Bitwise, Mutation, as_mutation
from theory.model.noise import Noise
from theory.support.arguments import (
    exact,
    is_symbolic,
    listed,
    rational,
    rational_or_symbolic,
    set_fields,
)
from theory.support.numeric import ball, precision, real, round_down

GIVEN_RATES = "Assumes the given rates, and fitness that rises strictly from level to level."
CHI_NAMES = ("chi", "χ")


class NoLevels(ValueError):
    """A problem has no levels with positive rates under a mutation."""


@dataclass(frozen=True)
class Reach:
    """A falling step function: a child is on level l or above with a chance of ``self(l)``.

    Parameters
    ----------
    starts, chances
        From level ``starts[i]`` on, the chance is ``chances[i]``. The first start is 0, and the
        last chance holds for all later levels.
    """

    starts: NDArray[np.intp]
    chances: NDArray[np.float64]

    @classmethod
    def of(cls, chances: Iterable[float]) -> "Reach":
        """From the chances of level 0 or above, level 1 or above, …; later ones are 0."""
        falling = np.minimum.accumulate([*map(float, chances), 0.0])
        return cls(np.arange(len(falling)), falling)

    def __call__(self, level: Any) -> Any:
        """The chance at a level, or at an array of levels."""
        return self.chances[self.starts.searchsorted(level, "right") - 1]

    def __and__(self, other: "Reach") -> "Reach":
        """The lower of two."""
        starts = np.concatenate([self.starts, other.starts])
        order = starts.argsort(kind="stable")
        chances = np.minimum.accumulate(np.concatenate([self.chances, other.chances])[order])
        falls = np.concatenate([[True], chances[1:] < chances[:-1]])
        return Reach(starts[order][falls], chances[falls])


class RateFormulas(NamedTuple):
    """Levels as formulas: their number below the optimum, and bounds on their rates.

    ``upgrade`` is an expression in `theory.symbols.j`, and ``stay`` holds for every level.
    """

    levels: Any
    upgrade: sympy.Expr
    stay: sympy.Expr


def keeps(chi: sympy.Expr, n: Any, bits: Any) -> sympy.Expr:
    """(1 − χ/n)^bits; with no symbol in it, a short decimal just below."""
    if is_symbolic(chi, n, bits):
        return (1 - chi / n) ** bits
    with precision():
        return exact(round_down(ball(1 - chi / n) ** bits))


class HasLevels:
    """What an upper bound asks of a problem, or of bare `Levels`. None means "not offered"."""

    #: Whether level j is j leading ones, and the bits after the first zero never affect fitness.
    free_riders: bool = False
    #: What selection sees in place of the true fitness.
    noise: Noise | None = None

    @property
    def string_length(self) -> Any:
        """The n of a problem. Bare levels know nothing of strings."""
        return None

    @property
    def noiseless(self) -> Any:
        """The same without its noise."""
        return self

    @property
    def has_levels(self) -> bool:
        """Whether it has levels under some mutation."""
        return True

    @property
    def level_by_ones(self) -> Any:
        """The level of each number of ones, if fitness depends on nothing else."""
        return None

    def levels_under(self, mutation: Mutation) -> "Levels":
        """The levels with their rates under a mutation. Raises `NoLevels` if there are none."""
        raise NotImplementedError

    def reach(self, mutation: Mutation) -> Sequence[Reach] | None:
        """For each level j below the optimum, the rates to every level, from below.

        They hold for each parent on level j or above that is not an optimum.
        """
        return None

    def uniform_start(self) -> Sequence[Any] | None:
        """P(a uniform string is on level l or above), for l from 0 to the optimum's level."""
        return None

    def rate_formulas(self, chi: sympy.Expr) -> RateFormulas | None:
        """The levels under bitwise mutation, as formulas that may hold symbols."""
        return None

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What a bound takes on trust, since the user stated it."""
        return (GIVEN_RATES,)


@dataclass(frozen=True, init=False, repr=False)
class Levels(HasLevels):
    """Mutation's rates between fitness levels: one entry for each level below the optimum.

    Levels count from 0, and fitness must rise strictly from each to the next.

    Parameters
    ----------
    upgrade, stay
        For every parent on level j or above that is not an optimum, a child is above level j with
        probability at least ``upgrade[j]``, and on level j or above with at least ``stay[j]``. An
        entry is a number or a sympy expression, in which a symbol named ``chi`` takes the
        algorithm's χ.

    Examples
    --------
    >>> chi = sympy.Symbol("chi")
    >>> Levels(upgrade=[chi / 10, chi / 20], stay=[1, 1 - chi / 10]).at(2)
    Levels(upgrade=[1/5, 1/10], stay=[1, 4/5])
    """

    upgrade: tuple[Any, ...]
    stay: tuple[Any, ...]

    def __init__(self, upgrade: Iterable[Any], stay: Iterable[Any]) -> None:
        set_fields(self, upgrade=_rates("upgrade", upgrade), stay=_rates("stay", stay))
        if len(self.upgrade) != len(self.stay):
            raise ValueError(
                "upgrade and stay must each have one entry for every level below the optimum, "
                f"not {len(self.upgrade)} and {len(self.stay)} entries"
            )

    def __len__(self) -> int:
        return len(self.upgrade)

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        rates = (*self.upgrade, *self.stay)
        return {x for rate in rates if not isinstance(rate, float) for x in rate.free_symbols}

    def at(self, chi: Any = None, **others: Any) -> "Levels":
        """The levels with numbers for their symbols, by name: ``levels.at(chi=1, n=100)``.

        ``chi`` may also be a mutation.
        """
        named = {name: rational_or_symbolic(name, value) for name, value in others.items()}
        mutation = None if chi is None else as_mutation(chi)
        if isinstance(mutation, Bitwise):
            named |= dict.fromkeys(CHI_NAMES, mutation.chi)
        elif mutation and any(x.name in CHI_NAMES for x in self.free_symbols):
            raise NoLevels(f"the given rates are in χ, so they do not hold for {mutation}")
        values = {x: named[x.name] for x in self.free_symbols if x.name in named}
        upgrade, stay = (
            [rate if isinstance(rate, float) else rate.subs(values) for rate in rates]
            for rates in (self.upgrade, self.stay)
        )
        return Levels(upgrade, stay)

    def levels_under(self, mutation: Mutation) -> "Levels":
        return self.at(mutation)

    def balls(self) -> tuple[list[arb], list[arb]]:
        """The rates as balls, with ``stay`` raised to what the upgrade rates imply."""
        upgrade = [ball(rate) for rate in self.upgrade]
        implied = [arb(1), *map(arb.max, upgrade, upgrade[1:])]
        return upgrade, [ball(k).max(least) for k, least in zip(self.stay, implied, strict=False)]

    def __repr__(self) -> str:
        return f"Levels(upgrade={list(self.upgrade)}, stay={list(self.stay)})"

    def __str__(self) -> str:
        return f"{len(self)} given levels"


def require_problem(problem: Any) -> None:
    """Raise a ValueError unless it is a problem or bare `Levels`."""
    if not isinstance(problem, HasLevels):
        raise ValueError(f"problem must be a problem such as OneMax(n=100), not {problem!r:.60}")


def proved_levels(
    upgrade: Sequence[Any], stay: Sequence[Any], problem: Any, mutation: Mutation
) -> Levels:
    """Levels from rates that were computed, of which some may be 0."""
    stuck = [level for level, rate in enumerate(upgrade) if not rate]
    if stuck:
        raise NoLevels(
            f"Under {mutation}, no chance to rise from level {stuck[-1]} of {problem} in one step "
            f"is proved. {mutation.obstacle(problem.n) or 'The optimum may be out of reach.'}"
        )
    return Levels(upgrade, stay)


def _rates(name: str, rates: Iterable[Any]) -> tuple[Any, ...]:
    rates = listed(name, rates, "one rate for each level")
    return tuple(_rate(name, level, rate) for level, rate in enumerate(rates))


def _rate(name: str, level: int, rate: Any) -> Any:
    if isinstance(rate, float) and 0 < rate <= 1:
        return float(rate)
    if hasattr(rate, "_mpf_") and not isinstance(rate, sympy.Basic):
        rate = real(rate)
    if not isinstance(rate, sympy.Expr):
        return rational(f"{name}[{level}]", rate, above=0, most=1)
    if rate.free_symbols or _is_probability(rate):
        return rate
    raise ValueError(f"{name}[{level}] must be a number with 0 < {name}[{level}] ≤ 1, not {rate}")


def _is_probability(rate: sympy.Expr) -> bool:
    with precision():
        return bool(rate.is_finite and ball(rate) > 0 and not ball(rate) > 1)
