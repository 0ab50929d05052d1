"""The algorithms, as frozen data. All maximise over bit strings from a uniform start."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import sympy

from theory.model.mutations import Bitwise, Mutation, name_of
from theory.selections import Selection, require_selection
from theory.support.arguments import Parameterised, integer, plain, rational, set_fields

__all__ = ["EA", "UMDA", "Algorithm", "MuPlusLambda", "OneCommaLambda", "OnePlusOne", "Sampler"]

#: How far, relatively, a ratio that was computed in floats may lie from the λ/μ that is meant.
RATIO_ROUNDING = 1e-14


class Algorithm(Parameterised):
    """Base of the algorithms. One evaluates its first strings, and then ``lam`` in every step.

    Its runtime is T = tλ, with t the first step that yields an optimum. The first strings are
    free, so a run costs ``first_cost`` + T evaluations.
    """

    name: ClassVar[str]
    lam: int
    #: None for an algorithm that makes its strings in another way.
    mutation: Mutation | None
    #: The probability that a child comes from the uniform crossover of two parents.
    crossover: sympy.Rational = sympy.S.Zero

    @property
    def first_cost(self) -> int:
        """The evaluations before the first step."""
        return self.lam

    def step_cost(self, problem: Any) -> int:
        """The evaluations of a step: λ, and an elitist's parents if the problem re-evaluates."""
        evaluates_again = isinstance(self, MuPlusLambda) and getattr(problem, "reevaluate", False)
        return self.lam + self.first_cost if evaluates_again else self.lam

    @property
    def has_one_parent(self) -> bool:
        """Whether it keeps one string from step to step, as the (1+λ) and (1,λ) EAs do."""
        return self.first_cost == 1 and isinstance(self, MuPlusLambda | OneCommaLambda)

    @property
    def chi(self) -> sympy.Rational:
        """The χ of bitwise mutation. With any other mutation, it raises a ValueError."""
        if not isinstance(self.mutation, Bitwise):
            raise ValueError(f"this needs bitwise mutation at a rate χ/n, which {self!r} lacks")
        return self.mutation.chi

    @property
    def _crossover_text(self) -> str:
        return f", crossover={plain(self.crossover)}" if self.crossover else ""

    def require_length(self, n: int) -> None:
        """Raise a ValueError if the algorithm is not defined on n bits, or has symbols."""
        self.require_numbers()
        integer("n", n, least=1)
        if self.mutation is not None:
            self.mutation.require_length(n)
            self.mutation.require_unchanged(n)


@dataclass(frozen=True, init=False, repr=False)
class EA(Algorithm):
    """The non-elitist EA: each of λ children is a selected parent, mutated.

    Its runtime is T = tλ, with t the first generation that holds an optimum. Generation 0 is
    free, so a run costs T + λ evaluations.

    Parameters
    ----------
    selection
        How a parent is chosen, such as `PowerLaw` or `Tournament`.
    lam
        The population's size λ, or a sympy symbol.
    chi, mutation
        The rate χ of bitwise mutation, or any `Mutation`. Give at most one; the default is χ = 1.
    crossover
        The probability that what is mutated is the uniform crossover of two selected parents.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022.
    """

    selection: Selection
    lam: int
    mutation: Mutation
    crossover: sympy.Rational
    name = "ea"

    def __init__(
        self,
        selection: Selection,
        lam: Any,
        chi: Any = None,
        mutation: Mutation | None = None,
        crossover: Any = 0,
    ) -> None:
        set_fields(self, selection=require_selection(selection))
        set_fields(self, lam=integer("lam", lam, least=1, symbolic=True))
        set_fields(self, mutation=_mutation(chi, mutation))
        set_fields(self, crossover=rational("crossover", crossover, least=0, most=1))

    def __repr__(self) -> str:
        mutation = self.mutation.keyword
        return f"EA({self.selection!r}, lam={self.lam}, {mutation}{self._crossover_text})"

    def __str__(self) -> str:
        return f"{self.selection}, λ={self.lam}, {self.mutation.label}{self._crossover_text}"


@dataclass(frozen=True, init=False, repr=False)
class MuPlusLambda(Algorithm):
    """The (μ+λ) EA: λ children of uniform parents, and the best μ of all μ + λ survive.

    Ties favour children, and then break uniformly. The μ first strings are free.

    Parameters
    ----------
    mu, lam
        The numbers of parents and of children.
    chi, mutation
        The rate χ of bitwise mutation, or any `Mutation`. Give at most one; the default is χ = 1.
    crossover
        The probability that what is mutated is the uniform crossover of two parents, which are
        drawn uniformly and independently. Above 0, this is the (μ+λ) GA.
    """

    mu: int
    lam: int
    mutation: Mutation
    crossover: sympy.Rational
    name = "mu-plus-lambda"

    def __init__(
        self,
        mu: Any,
        lam: Any,
        chi: Any = None,
        mutation: Mutation | None = None,
        crossover: Any = 0,
    ) -> None:
        set_fields(self, mu=integer("mu", mu, least=1), lam=integer("lam", lam, least=1))
        set_fields(self, mutation=_mutation(chi, mutation))
        set_fields(self, crossover=rational("crossover", crossover, least=0, most=1))

    @property
    def first_cost(self) -> int:
        return self.mu

    def __repr__(self) -> str:
        variation = f"{self.mutation.keyword}{self._crossover_text}"
        return f"MuPlusLambda(mu={self.mu}, lam={self.lam}, {variation})"

    def __str__(self) -> str:
        kind = "GA" if self.crossover else "EA"
        return f"({self.mu}+{self.lam}) {kind}, {self.mutation.label}{self._crossover_text}"


@dataclass(frozen=True, init=False, repr=False)
class OnePlusOne(MuPlusLambda):
    """The (1+1) EA: one parent, replaced by its child unless the child is worse.

    Parameters
    ----------
    chi, mutation
        The rate χ of bitwise mutation, or any `Mutation`. Give at most one; the default is χ = 1.
    """

    mu: int = field(init=False)
    lam: int = field(init=False)
    crossover: sympy.Rational = field(init=False)
    name = "one-plus-one"

    def __init__(self, chi: Any = None, mutation: Mutation | None = None) -> None:
        super().__init__(1, 1, chi, mutation)

    def __repr__(self) -> str:
        return f"OnePlusOne({self.mutation.keyword})"


@dataclass(frozen=True, init=False, repr=False)
class OneCommaLambda(Algorithm):
    """The (1,λ) EA: the best of λ children replaces their parent, with ties broken uniformly.

    The one first string is free.

    Parameters
    ----------
    lam
        The number of children.
    chi, mutation
        The rate χ of bitwise mutation, or any `Mutation`. Give at most one; the default is χ = 1.
    """

    lam: int
    mutation: Mutation
    name = "one-comma-lambda"
    mu = first_cost = 1

    def __init__(self, lam: Any, chi: Any = None, mutation: Mutation | None = None) -> None:
        set_fields(self, lam=integer("lam", lam, least=1), mutation=_mutation(chi, mutation))

    def __repr__(self) -> str:
        return f"OneCommaLambda(lam={self.lam}, {self.mutation.keyword})"

    def __str__(self) -> str:
        return f"(1,{self.lam}) EA, {self.mutation.label}"


@dataclass(frozen=True, init=False, repr=False)
class UMDA(Algorithm):
    """The UMDA: sample λ strings from the bit frequencies of the best μ.

    Frequencies stay within [1/n, 1 − 1/n].

    Parameters
    ----------
    lam
        The number of samples in a generation.
    ratio, mu
        λ/μ, for μ = ⌊λ/ratio⌋, or μ itself; give one. A decimal that misses λ/μ only by a float's
        rounding counts as λ/μ.

    Examples
    --------
    >>> UMDA(100, 100 / 30) == UMDA(100, mu=30)
    True
    """

    lam: int
    ratio: sympy.Rational
    name = "umda"
    mutation = None

    def __init__(self, lam: Any, ratio: Any = None, mu: Any = None) -> None:
        lam = integer("lam", lam, least=1)
        if (ratio is None) == (mu is None):
            raise ValueError(f"umda needs a value for ratio or for mu, not {ratio=} and {mu=}")
        if mu is not None:
            ratio = sympy.Rational(lam, integer("mu", mu, least=1, most=lam))
        is_exact = isinstance(ratio, numbers.Rational)
        ratio = rational("ratio", ratio, least=1, most=lam)
        meant = sympy.Rational(lam, round(lam / ratio))
        if not is_exact and abs(ratio - meant) < RATIO_ROUNDING * meant:
            ratio = meant
        set_fields(self, lam=lam, ratio=ratio)

    @property
    def mu(self) -> int:
        return int(self.lam / self.ratio)

    def __repr__(self) -> str:
        return f"UMDA(lam={self.lam}, ratio={plain(self.ratio)})"

    def __str__(self) -> str:
        return f"UMDA, λ={self.lam}, μ={self.mu}"


@dataclass(frozen=True, repr=False, eq=False)
class Sampler(Algorithm):
    """Your own algorithm, as its step from one population to the next.

    Parameters
    ----------
    step
        ``step(population, fitness, rng)`` takes a matrix of zeros and ones with a row for each
        string, their fitness values and a numpy generator. It returns the next matrix, with any
        number of rows, each of which counts as an evaluation.
    lam
        The number of first strings.
    state
        Such as a dict. Each run gets its own deep copy as a fourth argument of the step, which may
        change it.
    record
        A function from the state to a number, which a run keeps for each generation.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Algorithm 2.
    """

    step: Callable[..., Any]
    lam: int
    state: Any = None
    record: Callable[[Any], Any] | None = None
    name = "sampler"
    mutation = None

    def __post_init__(self) -> None:
        if not callable(self.step):
            raise ValueError(
                f"step must be a function of (population, fitness, rng), not {self.step!r:.60}"
            )
        if self.record is not None and (self.state is None or not callable(self.record)):
            raise ValueError(
                "record must be a function from the state to a number, given beside state=, "
                f"not {self.record!r:.60} with the state {self.state!r:.60}"
            )
        set_fields(self, lam=integer("lam", self.lam, least=1))

    def __repr__(self) -> str:
        return f"Sampler({name_of(self.step)}, lam={self.lam})"

    def __str__(self) -> str:
        return f"sampler {name_of(self.step)}, λ={self.lam}"


def _mutation(chi: Any, mutation: Any) -> Mutation:
    if mutation is None:
        return chi if isinstance(chi, Mutation) else Bitwise(1 if chi is None else chi)
    if chi is not None:
        raise ValueError(f"give chi or mutation, not both: chi = {chi} and mutation = {mutation}")
    if not isinstance(mutation, Mutation):
        raise ValueError(
            f"mutation must be a Bitwise, HeavyTailed, Flips or FlipLaw, not {mutation!r:.60}"
        )
    return mutation
