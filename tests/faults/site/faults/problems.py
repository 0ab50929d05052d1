import numpy as np
import sympy

from faults.planting import wraps_calls

PROBLEMS = "theory.model.problems"


@wraps_calls(
    f"{PROBLEMS}.unitation:FunctionOfOnes._levels",
    "levels that tie in fitness",
    "runtime.bounds_above_random_search",
)
def ties_split(levels, problem):
    return problem.values.argsort(kind="stable").argsort()


@wraps_calls(
    "theory.model.transitions:prefix_rates",
    "an upgrade rate that forgets the prefix",
    "runtime.levels_are_exact",
)
def prefix_forgotten(prefix_rates, mutation, n):
    rates = prefix_rates(mutation, n)
    return rates._replace(extend=[rates.extend[0]] * n)


@wraps_calls(
    "theory.model.levels:Reach.__and__",
    "rates of a level's own parents, not of all above",
    "runtime.levels_are_exact",
)
def own_parents_only(worse_of, worst, own):
    return own


@wraps_calls(
    "theory.selections:Tournament.formula",
    "a tournament's β as γ^(1/k)",
    "runtime.selections_are_their_beta",
)
def root_for_tournament(formula, tournament):
    from theory.symbols import gamma

    return gamma ** sympy.Rational(1, tournament.k)


def _leading(strings):
    return np.cumprod(strings, axis=-1).sum(axis=-1)


@wraps_calls(
    f"{PROBLEMS}.positional:Funnel.fitness",
    "Funnel's ridge takes any suffix",
    "funnel.one_local_optimum",
)
def wide_ridge(fitness, funnel, strings):
    leading = _leading(strings)[..., None]
    ridge = (funnel.u < leading) & (leading <= funnel.v)
    return fitness(funnel, np.where(ridge, np.arange(funnel.n) < leading, strings))


@wraps_calls(
    f"{PROBLEMS}.positional:Funnel.fitness",
    "Funnel's valley lies above the ridge",
    "funnel.one_local_optimum",
)
def raised_valley(fitness, funnel, strings):
    valley = (funnel.v < _leading(strings)) & (_leading(strings) <= funnel.w)
    return fitness(funnel, strings) + 2 * (funnel.v - funnel.u) * valley


def _nk_with(nk, strings, offsets):
    bits = np.asarray(strings, np.uint32)
    patterns = sum(np.roll(bits, -offset, axis=-1) << i for i, offset in enumerate(offsets))
    return nk.from_total(nk.entries(patterns).sum(axis=-1, dtype=np.int64))


@wraps_calls(
    f"{PROBLEMS}.positional:NK.fitness",
    "NK windows of k + 1 bits, as misprinted",
    "nk.bits_interact_within_windows",
)
def wide_windows(fitness, nk, strings):
    return _nk_with(nk, strings, range(nk.k + 1))


@wraps_calls(
    f"{PROBLEMS}.positional:NK.fitness",
    "NK windows run backwards, unlike the simulator's",
    "nk.runs_report_true_values",
)
def backward_windows(fitness, nk, strings):
    return _nk_with(nk, strings, range(0, -nk.k, -1))
