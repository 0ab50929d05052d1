"""Exact expected runtimes of the (1+1) EA, the hill climber that populations are compared with."""

from typing import Any

from theory import symbols
from theory.model import Bitwise, OnePlusOne, Problem
from theory.runtime.exact import EXACT_UPPER, expected_generations
from theory.runtime.methods import ask
from theory.support.numeric import Real, evaluate, real

_p = symbols.chi / symbols.n
#: Böttcher, Doerr and Neumann 2010.
ON_LEADING_ONES = ((1 - _p) ** (1 - symbols.n) - (1 - _p)) / (2 * _p**2)


def one_plus_one_runtime(problem: Problem, chi: Any = 1) -> Real:
    """The expected number of iterations of the (1+1) EA after its first evaluation.

    The start is uniform.
    LeadingOnes has a closed form (Böttcher, Doerr and Neumann 2010). On a function of |x| with
    n ≤ 2000, the chain on |x| is solved, to about ten digits at any magnitude. `runtime_enclosure`
    gives the same number with certified ends.

    Parameters
    ----------
    problem
        LeadingOnes, or a function of |x|.
    chi
        The rate χ of bitwise mutation, or any `Mutation`.

    Examples
    --------
    >>> from theory import Jump, LeadingOnes, OneMax
    >>> round(one_plus_one_runtime(LeadingOnes(n=100)), 5)
    8573.39518
    >>> round(one_plus_one_runtime(OneMax(n=100)), 6)
    1069.538497
    >>> f"{one_plus_one_runtime(Jump(n=500, r=150)):.3e}"
    '1.412e+405'
    """
    if not isinstance(problem, Problem) or not (problem.free_riders or problem.by_ones is not None):
        raise ValueError(
            f"problem must be LeadingOnes or a function of the number of ones, not {problem!r:.80}"
        )
    climber = OnePlusOne(chi)
    climber.require_length(problem.n)
    is_plain = problem is problem.plain and problem.noise is None
    if problem.free_riders and is_plain and isinstance(climber.mutation, Bitwise):
        return evaluate(ON_LEADING_ONES, {symbols.chi: climber.chi, symbols.n: problem.n})
    question = ask(climber, problem)
    if reason := EXACT_UPPER.obstacle(question):
        raise ValueError(reason)
    return real(expected_generations(question)[1])
