"""What can be simulated, and by which engine. Everything else is refused before any work."""

from typing import Any

import numpy as np

from sim.engines.histogram import MAX_TABLE, misreading
from sim.engines.scores import has_scorer
from sim.mutation import LOG_NEGLIGIBLE, most_flips
from theory.model.algorithms import EA, UMDA, Algorithm, MuPlusLambda, OneCommaLambda, Sampler
from theory.model.mutations import Bitwise
from theory.model.problems import Population, Problem
from theory.model.spec import choose
from theory.selections import Proportionate
from theory.support.arguments import MAX_LAM, MAX_N, integer

ENGINES = ("histogram", "bits")
MAX_BITS = 10**10  # n·λ
MAX_MEMBERS = 10**8  # each costs under six words beside its bits
MAX_BAND_WORK = 2 * 10**9  # n·(the most flips that count)²
MAX_BUDGET = 10**18
MAX_RUNS = 10**7
MIN_CHI = 1e-100
FEW_CHILDREN = 64  # of one parent under noise, which the bit engine is quicker to make


def require_setting(algorithm: Any, problem: Problem) -> None:
    """The checks that hold for every engine and for the exact chain."""
    if not isinstance(algorithm, Algorithm):
        raise ValueError(
            f"algorithm must be one of theory's, such as an EA, or a Sampler, not {algorithm!r:.80}"
        )
    integer("n", problem.n, least=1, most=MAX_N)
    integer("lam", algorithm.lam, least=1, most=MAX_LAM)
    algorithm.require_length(problem.n)
    if isinstance(algorithm.mutation, Bitwise) and float(algorithm.chi) < MIN_CHI:
        raise ValueError(f"chi must be at least {MIN_CHI} here, not {algorithm.chi.evalf(3)}")


def has_compiled_loop(algorithm: Algorithm, problem: Problem) -> bool:
    """Whether a run calls no Python function of the user's or of the problem."""
    if isinstance(algorithm, Sampler) or not has_scorer(problem):
        return False
    # Gaussian noise may make any value negative, which proportionate selection has to refuse.
    noise, is_ranked = problem.noise, not isinstance(algorithm, EA) or algorithm.selection.has_beta
    return noise is None or (noise.has_law and (is_ranked or not noise.sigma))


def engine_name(algorithm: Any, problem: Problem, wanted: str | None) -> str:
    """The engine that is wanted, or else the first that can run the setting."""
    require_setting(algorithm, problem)
    if not isinstance(algorithm, EA | UMDA | MuPlusLambda | OneCommaLambda | Sampler):
        raise ValueError(f"no engine knows the step of {algorithm!r:.80}; give it as a Sampler")
    selection = getattr(algorithm, "selection", None)
    if isinstance(selection, Proportionate) and problem.plain.by_ones is not None:
        selection.require_fitness(problem.plain.by_ones)
    name = wanted if wanted is None else choose("engine", wanted, ENGINES)
    refusals = [_histogram_refusal(algorithm, problem), _bits_refusal(algorithm, problem)]
    if name is None:
        has_few = problem.noise and algorithm.has_one_parent and algorithm.lam < FEW_CHILDREN
        name = "bits" if refusals[0] or has_few else "histogram"
    if refusal := refusals[ENGINES.index(name)]:
        raise ValueError(refusal if wanted else "; ".join(refusals))
    return name


def _histogram_refusal(algorithm: Any, problem: Problem) -> str:
    is_ea, noise = isinstance(algorithm, EA), problem.noise
    goes_by_ones = problem.plain.by_ones is not None and has_compiled_loop(algorithm, problem)
    only_mutates = algorithm.has_one_parent or (is_ea and not algorithm.crossover)
    if not goes_by_ones or not only_mutates or (noise and noise.sigma):
        return (
            "the histogram engine runs only a single parent, or an EA without crossover, on "
            "functions of |x| with one-bit, bitwise or no noise"
        )
    banded = [algorithm.mutation, misreading(problem)] if is_ea or noise else []
    for mutation in filter(None, banded):
        flips = most_flips(mutation, problem.n, LOG_NEGLIGIBLE)
        if problem.n * flips**2 > MAX_BAND_WORK:
            return (
                f"the histogram engine needs n·flips² ≤ {MAX_BAND_WORK:.0e}, but at "
                f"n = {problem.n} and {mutation.label} a mutation can flip {flips} bits"
            )
    is_large = is_ea and algorithm.lam > MAX_TABLE and algorithm.selection.has_beta
    if is_large and not algorithm.selection.suits_floats:
        return f"lam must be at most {MAX_TABLE}, as floats cannot evaluate {algorithm.selection}"
    return ""


def _bits_refusal(algorithm: Algorithm, problem: Problem) -> str:
    n, lam, mu = problem.n, algorithm.lam, algorithm.first_cost
    # The compiled loop for few parents never holds all children at once.
    has_parents = isinstance(algorithm, MuPlusLambda | OneCommaLambda)
    lists_flips = has_parents and has_compiled_loop(algorithm, problem)
    name, held = ("mu", mu) if lists_flips or mu > lam else ("lam", lam)
    if n * held > MAX_BITS:
        return f"the bit engine needs n·{name} ≤ {MAX_BITS:.0e}, not {n}·{held}"
    if max(mu, lam) > MAX_MEMBERS:
        return f"the bit engine needs at most {MAX_MEMBERS:.0e} members, not {max(mu, lam)}"
    return ""


def default_budget(lam: int) -> int:
    """10^8 evaluations, or 1000 generations if that is more."""
    return max(10**8, 1000 * lam)


def checked_budget(budget: Any, algorithm: Algorithm) -> int:
    """The budget in evaluations; None means the default."""
    first_cost = algorithm.first_cost
    if budget is None:
        return default_budget(max(first_cost, algorithm.lam))
    try:
        return integer("budget", budget, least=first_cost, most=MAX_BUDGET)
    except ValueError as error:
        raise ValueError(f"{error} (generation 0 costs {first_cost} of the evaluations)") from None


def checked_population(name: str, population: Any, members: int, n: int) -> Population:
    """A matrix of zeros and ones with a row for each member, or with one row for all."""
    allowed = f"{name} must be a ({members}, {n}) matrix of zeros and ones, or one such row"
    try:
        matrix = np.atleast_2d(population)
    except ValueError:
        raise ValueError(f"{allowed}, not rows of different lengths") from None
    if matrix.shape not in {(members, n), (1, n)}:
        raise ValueError(f"{allowed}, not of shape {np.shape(population)}")
    if (wrong := (matrix != 0) & (matrix != 1)).any():
        raise ValueError(f"{allowed}, but holds {matrix[wrong].tolist()[0]!r}")
    return matrix.astype(np.int8)
