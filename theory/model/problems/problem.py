"""What every problem has."""

from inspect import isfunction
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sympy import SympifyError

from theory.model.levels import GIVEN_RATES, HasLevels, Levels, NoLevels
from theory.model.mutations import Bitwise, Mutation
from theory.model.values import Population, as_fitness, turned, value_text
from theory.support.arguments import Parameterised, exact, plain

_DEFINITION = ("fitness", "optimum")
#: What a problem may offer, and what each offer rests on. A subclass that overrides one of the
#: latter does not inherit the former.
RESTS_ON = {
    "by_ones": _DEFINITION,
    "kernel": (*_DEFINITION, "entries", "from_total"),
    "optima": _DEFINITION,
    "levels": _DEFINITION,
    "sparse_levels": _DEFINITION,
    "prefix_reaching": (*_DEFINITION, "levels"),
    "reach": (*_DEFINITION, "levels"),
    "uniform_start": (*_DEFINITION, "levels"),
    "free_riders": (*_DEFINITION, "levels"),
    "rate_formulas": (*_DEFINITION, "levels", "values"),
}


class Problem(HasLevels, Parameterised):
    """A function on bit strings of length ``n``, to be maximised.

    A subclass needs ``n``, `fitness` and `optimum`, which suffice to simulate it. All else is an
    *offer*: an optional statement about the function, which gives it bounds or speed. Offers are
    true only of the function that they were made for. So a subclass or an object that replaces
    `fitness` or `optimum` inherits no offer, and one that replaces `levels` inherits none that
    speaks of levels.
    """

    name: ClassVar[str] = "problem"
    #: A remark that stands beside the problem's name wherever it is shown.
    note: ClassVar[str] = ""
    #: The name of the simulator's compiled fitness function, if it has one.
    kernel: ClassVar[str | None] = None
    #: Whether it counts and logs its own evaluations, so that each must be of a run, made here.
    is_logged: ClassVar[bool] = False
    #: Whether `fitness` is a cost with its sign turned.
    minimise: bool = False
    #: Whether an elitist's parents are evaluated again, under noise, in each generation.
    reevaluate: bool = False
    n: int

    if not TYPE_CHECKING:  # a type checker would take every name for an attribute

        def __getattribute__(self, name: str) -> Any:
            if name in RESTS_ON and not _offers(self, name):
                default = getattr(Problem, name)
                return default.__get__(self) if hasattr(default, "__get__") else default
            return object.__getattribute__(self, name)

    @property
    def optimum(self) -> float | None:
        """The best fitness, or None where it is unknown."""
        raise NotImplementedError

    def fitness(self, population: Population) -> NDArray[Any]:
        """The fitness of each row, in plain numpy.

        Parameters
        ----------
        population
            A matrix of zeros and ones, with a row for each string.
        """
        raise NotImplementedError

    @property
    def plain(self) -> "Problem":
        """The function beneath `Noisy` and `until`, which is the one that noise evaluates."""
        return self.noiseless

    def observed(self, values: NDArray[Any], rng: Any, strings: Population) -> NDArray[Any]:
        """What selection sees of ``strings``, whose true fitness is ``values``."""
        if self.noise is None:
            return values
        return self.noise.observe(self.plain, strings, values, rng)

    def until(self, target: Any) -> "Problem":
        """The same problem, but a run ends at a true fitness of ``target`` or more.

        Parameters
        ----------
        target
            A fitness, or a cost if the problem is to be minimised. One beyond the optimum is an
            error. None, or the optimum itself, gives the problem back.

        Examples
        --------
        >>> from theory import OneMax
        >>> OneMax(n=4).until(3), OneMax(n=4).until(3).optima
        (OneMax(n=4).until(3), 5)
        """
        if target is None:
            return self
        self.require_numbers()
        goal = turned(as_fitness("target", target), self.minimise)
        if self.optimum is not None and goal > self.optimum:
            best = value_text(turned(self.optimum, self.minimise)).removesuffix(".0")
            raise ValueError(
                f"target must be at {'least' if self.minimise else 'most'} {best}, "
                f"where the runs on {self} end, not {plain(target)}"
            )
        return self if goal == self.optimum else self._until(exact(turned(goal, self.minimise)))

    def _until(self, target: Any) -> "Problem":
        from theory.model.problems.variants import OnesUntil, Until

        return (Until if self.by_ones is None else OnesUntil)(self, target)

    def prefix_reaching(self, fitness: Any) -> tuple[int, int] | None:
        """If level j is j leading ones: the first on which all reach a fitness, and all that do."""
        return None

    @property
    def optima(self) -> int | None:
        """How many strings are optimal, or None where that is unknown."""
        return None

    @property
    def by_ones(self) -> NDArray[Any] | None:
        """The fitness at 0, 1, …, n ones, or None unless it depends on nothing else."""
        return None

    @property
    def level_by_ones(self) -> Any:
        """The rank of each entry of `by_ones`, from 0, or None. Equal values share a rank."""
        values = self.by_ones
        return None if values is None else ranks(values)

    def levels(self, chi: Any = 1) -> Levels:
        """The problem's fitness levels, with proved rates of mutation at χ/n.

        Parameters
        ----------
        chi
            The rate χ of bitwise mutation, or any `Mutation`.
        """
        raise NoLevels(
            f"problem must be one with known levels (such as OneMax, LeadingOnes, Jump, Unitation, "
            f"or your own Levels), not {self}; to check a bound on it, give levels= or bound="
        )

    @property
    def has_levels(self) -> bool:
        """Whether the problem offers `levels`."""
        return _offers(self, "levels")

    def levels_under(self, mutation: Mutation) -> Levels:
        if isinstance(mutation, Bitwise):
            return self.levels(mutation.chi)
        try:
            return self.levels(mutation)
        except (TypeError, SympifyError) as error:
            raise NoLevels(
                f"The levels of {self} take a rate χ, and not {mutation}: {error}"
            ) from error

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What a bound takes on trust, since the user stated it."""
        is_given = any(self._is_the_users(offer) for offer in RESTS_ON if offer != "optima")
        return (GIVEN_RATES,) if is_given else ()

    @property
    def has_given_optima(self) -> bool:
        """Whether `optima` is the user's word, which a lower bound takes on trust."""
        return self._is_the_users("optima")

    def _is_the_users(self, offer: str) -> bool:
        is_built_in = _author(type(self), offer).__module__.startswith("theory.")
        return _offers(self, offer) and (offer in vars(self) or not is_built_in)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(n={self.n})"

    def __str__(self) -> str:
        return f"{self!r}, {self.note}" if self.note else repr(self)


def _author(kind: type, name: str) -> type:
    """The class from which ``kind`` takes an attribute."""
    return next(base for base in kind.__mro__ if name in vars(base))


def _offers(problem: Problem, offer: str) -> bool:
    """Whether the problem makes an offer, with nothing replaced that the offer rests on."""
    if offer in vars(problem):
        return True
    author = _author(type(problem), offer)
    if getattr(author, offer) is getattr(Problem, offer):
        return False
    return not any(_has_replaced(problem, ground, author) for ground in RESTS_ON[offer])


def _has_replaced(problem: Problem, name: str, author: type) -> bool:
    """Whether the problem or its class replaces what the class ``author`` had defined."""
    undefined = getattr(Problem, name, None)
    before = getattr(author, name, undefined)
    if before is undefined:
        return False
    is_hidden = isfunction(before) and name in vars(problem)
    return is_hidden or before is not getattr(type(problem), name)


def ranks(values: ArrayLike) -> NDArray[np.intp]:
    """The rank of each value among the distinct ones, from 0."""
    return np.unique(values, return_inverse=True)[1]


def all_strings(n: int) -> Population:
    """Every string of n bits. Row x holds the binary digits of x, the lowest first."""
    return np.arange(2**n)[:, None] >> np.arange(n) & 1
