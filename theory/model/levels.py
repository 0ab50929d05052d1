"""All that a runtime bound needs to know of a problem."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.model.mutations import Bitwise, Mutation, as_mutation
from theory.model.noise import Noise
from theory.support.arguments import Named, integer, listed, plain, rational, set_fields
from theory.support.numeric import ball, precision, real, round_down, round_up

GIVEN_RATES = "Assumes the given rates, and fitness that rises strictly from level to level."
GIVEN_SPARSE_SET = "Assumes the given rates, and that only the sparse set outranks higher levels."
MOST_LEVELS = 2001  # of SparseLocalOpt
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


class SparseSet(NamedTuple):
    """A set B of strings that may outrank strings on higher `Levels`, as a local optimum does.

    Parameters
    ----------
    stay, inflow
        A child of a member of B is in B with probability at most ``stay``, and any other child with
        at most ``inflow``. Like the levels' rates, they may be expressions in ``chi``.
    levels
        The levels l for which a member of B below l may be as fit as a string on l or above. By
        default, all between the lowest and the optimum's.
    """

    stay: Any
    inflow: Any
    levels: Sequence[int] | None = None


class SparseLevels(NamedTuple):
    """Levels with a sparse set.

    For each pair (j, l) of ``lifted``, a string on level j or above that is no fitter than one
    below j has a child on level l or above with at least ``lift`` times ``stay[l]``. No
    upgrade rate may exceed such a ``stay[l]``, which `Levels.balls` would then raise.
    """

    levels: Any
    lift: Any = 1
    lifted: Sequence[tuple[int, int]] = ()


class HasLevels:
    """What an upper bound asks of a problem, or of bare `Levels`. None means "not offered"."""

    #: Whether level j is j leading ones, and the bits after the first zero never affect fitness.
    free_riders: bool = False
    #: What selection sees in place of the true fitness.
    noise: Noise | None = None

    @property
    def string_length(self) -> Any:
        """The n of a problem. Bare levels know nothing of strings."""
        return getattr(self, "n", None)

    @property
    def noiseless(self) -> Any:
        """The same without its noise. It keeps its target."""
        return self

    @property
    def has_levels(self) -> bool:
        """Whether it has levels under some mutation."""
        return True

    @property
    def has_upper_side(self) -> bool:
        """Whether it has levels, or else `sparse_levels`."""
        return self.has_levels or type(self).sparse_levels is not HasLevels.sparse_levels

    @property
    def level_by_ones(self) -> Any:
        """The level of each number of ones, if fitness depends on nothing else."""
        return None

    def levels_under(self, mutation: Mutation) -> "Levels":
        """The levels with their rates under a mutation. Raises `NoLevels` if there are none."""
        raise NotImplementedError

    def sparse_levels(self, mutation: Mutation) -> SparseLevels | None:
        """Levels that a sparse set outranks. Call it in `precision`."""
        return None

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


@dataclass(frozen=True, init=False, repr=False)
class Levels(HasLevels):
    """Mutation's rates between fitness levels: one entry for each level below the optimum.

    Levels count from 0, and fitness must rise strictly from each to the next, but for ``sparse``.

    Parameters
    ----------
    upgrade, stay
        For every parent on level j or above that is not an optimum, a child is above level j with
        probability at least ``upgrade[j]``, and on level j or above with at least ``stay[j]``. An
        entry is a number or a sympy expression, in which a symbol named ``chi`` takes the
        algorithm's χ.
    sparse
        A `SparseSet`, whose members alone may be as fit as strings on higher levels. Only the
        method "marginals" covers such levels.

    Examples
    --------
    >>> chi = sympy.Symbol("chi")
    >>> Levels(upgrade=[chi / 10, chi / 20], stay=[1, 1 - chi / 10]).at(2)
    Levels(upgrade=[1/5, 1/10], stay=[1, 4/5])
    """

    upgrade: tuple[Any, ...]
    stay: tuple[Any, ...]
    sparse: SparseSet | None

    def __init__(
        self, upgrade: Iterable[Any], stay: Iterable[Any], sparse: SparseSet | None = None
    ) -> None:
        set_fields(self, upgrade=_rates("upgrade", upgrade), stay=_rates("stay", stay))
        set_fields(self, sparse=None if sparse is None else _sparse(sparse, len(self)))
        if len(self.upgrade) != len(self.stay):
            raise ValueError(
                "upgrade and stay must each have one entry for every level below the optimum, "
                f"not {len(self.upgrade)} and {len(self.stay)} entries"
            )

    def __len__(self) -> int:
        return len(self.upgrade)

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        rates = (*self.upgrade, *self.stay, *(self.sparse or ())[:2])
        return {x for rate in rates if not isinstance(rate, float) for x in rate.free_symbols}

    def at(self, chi: Any = None, **others: Any) -> "Levels":
        """The levels with numbers for their symbols, by name: ``levels.at(chi=1, n=100)``.

        Parameters
        ----------
        chi
            The rate χ, or a mutation.
        **others
            A value for each other symbol.
        """
        named = {name: rational(name, value, symbolic=True) for name, value in others.items()}
        mutation = None if chi is None else as_mutation(chi)
        if isinstance(mutation, Bitwise):
            named |= dict.fromkeys(CHI_NAMES, mutation.chi)
        elif mutation and any(x.name in CHI_NAMES for x in self.free_symbols):
            raise NoLevels(f"the given rates are in χ, so they do not hold for {mutation}")
        values = {x: named[x.name] for x in self.free_symbols if x.name in named}
        upgrade, stay, of_set = (
            [rate if isinstance(rate, float) else rate.subs(values) for rate in rates]
            for rates in (self.upgrade, self.stay, (self.sparse or ())[:2])
        )
        return Levels(upgrade, stay, self.sparse and SparseSet._make([*of_set, self.sparse.levels]))

    def levels_under(self, mutation: Mutation) -> "Levels":
        if self.sparse:
            raise NoLevels("This bound needs fitness that rises strictly, with no sparse set.")
        return self.at(mutation)

    def sparse_levels(self, mutation: Mutation) -> SparseLevels | None:
        return SparseLevels(self.at(mutation)) if self.sparse else None

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What a bound takes on trust, since the user stated it."""
        return (GIVEN_SPARSE_SET if self.sparse else GIVEN_RATES,)

    def balls(self) -> tuple[list[arb], list[arb]]:
        """The rates as balls, with ``stay`` raised to what the upgrade rates imply."""
        upgrade = [ball(rate) for rate in self.upgrade]
        implied = [arb(1), *map(arb.max, upgrade, upgrade[1:])]
        return upgrade, [ball(k).max(least) for k, least in zip(self.stay, implied, strict=False)]

    def __repr__(self) -> str:
        sparse = f", sparse={self.sparse}" if self.sparse else ""
        return f"Levels(upgrade={list(self.upgrade)}, stay={list(self.stay)}{sparse})"

    def __str__(self) -> str:
        return f"{len(self)} given levels"


@dataclass(frozen=True, repr=False)
class SparseLocalOpt(HasLevels, Named):
    """The functions of SparseLocalOpt(α, ε) with given constants, for a bound that holds on all.

    The paper's class allows any constant ``distance`` and ``inflow``. A bound holds only for the
    functions that keep to those given here, which `theory.deception` measures.

    Parameters
    ----------
    n, m
        The numbers of bits and of levels, the optima's included.
    alpha, epsilon
        The density of the valleys, and the sparsity (SP1) of the local optima.
    distance
        Every string but an optimum is within so many flips of a higher level.
    inflow
        The constant of (SP2): around any other string, the local optima fill at most inflow/n of
        each sphere.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Definition 8 and Theorem 9. The rates are derived in
    §7 of docs/valleys-upper-proof.md.
    """

    n: int
    alpha: Any
    epsilon: Any
    m: int
    distance: int = 1
    inflow: Any = 1

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (
            f"Holds for the functions of the class that have {self.m} levels, a higher level at a "
            f"distance of at most {self.distance} from each string, and an (SP2) constant of at "
            f"most {plain(self.inflow)}.",
        )

    def __post_init__(self) -> None:
        set_fields(
            self,
            n=(n := integer("n", self.n, least=1)),
            alpha=rational("alpha", self.alpha, least=0, most=1),
            epsilon=rational("epsilon", self.epsilon, least=0, most=1),
            m=integer("m", self.m, least=2, most=MOST_LEVELS),
            distance=integer("distance", self.distance, least=1, most=n),
            inflow=rational("inflow", self.inflow, least=0, most=n),
        )

    def levels_under(self, mutation: Mutation) -> Levels:
        raise NoLevels("Of the bounds with numbers, only the marginals cover the whole class.")

    def sparse_levels(self, mutation: Mutation) -> SparseLevels:
        n, law = self.n, mutation.law(self.n, self.distance)
        copy, inverse = law[0], mutation.chance(n, n)
        upgrade = min(round_down(x / arb.bin_uiui(n, flips)) for flips, x in enumerate(law))
        upgrades, stays = [max(upgrade, 0)] * (self.m - 1), [round_down(copy)] * (self.m - 1)
        levels = proved_levels(upgrades, stays, self, mutation)
        stay, inflow = (
            (1 - copy - inverse) * ball(x) + inverse for x in (self.epsilon, self.inflow / n)
        )
        sparse = SparseSet(min(round_up(copy + stay), 1), min(round_up(inflow), 1))
        lift = 1 + ball(self.alpha) * law[1] / copy
        return SparseLevels(
            replace(levels, sparse=sparse), lift, [(j, j) for j in range(1, self.m - 1)]
        )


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


def _sparse(given: Any, top: int) -> SparseSet:
    if not isinstance(given, SparseSet):
        raise ValueError(f"sparse must be a SparseSet(stay, inflow), not {given!r:.60}")
    rates = [
        sympy.S.Zero if x == 0 else _rate(f"sparse.{key}", x)
        for key, x in zip(("stay", "inflow"), given, strict=False)
    ]
    levels = range(1, top) if given.levels is None else listed("levels", given.levels, "levels")
    checked = tuple(integer("levels", x, least=1, most=top - 1) for x in levels)
    return SparseSet._make([*rates, checked])


def _rates(name: str, rates: Iterable[Any]) -> tuple[Any, ...]:
    rates = listed(name, rates, "one rate for each level")
    return tuple(_rate(f"{name}[{level}]", rate) for level, rate in enumerate(rates))


def _rate(name: str, rate: Any) -> Any:
    if isinstance(rate, float) and 0 < rate <= 1:
        return float(rate)
    if hasattr(rate, "_mpf_") and not isinstance(rate, sympy.Basic):
        rate = real(rate)
    if not isinstance(rate, sympy.Expr):
        return rational(name, rate, above=0, most=1)
    if rate.free_symbols or _is_probability(rate):
        return rate
    raise ValueError(f"{name} must be a number with 0 < {name} ≤ 1, not {rate}")


def _is_probability(rate: sympy.Expr) -> bool:
    with precision():
        return bool(rate.is_finite and ball(rate) > 0 and not ball(rate) > 1)
