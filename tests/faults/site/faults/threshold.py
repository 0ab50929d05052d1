import math

import sympy

from faults.planting import replaces, wraps_calls


@replaces(
    "theory.threshold:POWER_LAW_THRESHOLD",
    "c for 1 − c in Eq. (4)",
    "threshold.equation_4_is_the_threshold",
)
def exponent_mirrored(threshold, module):
    return threshold.subs(module.c, 1 - module.c)


@wraps_calls(
    "theory.threshold:reproductive_rate",
    "β′(0) as the rate of a small population",
    "threshold.best_replaces_itself",
)
def population_ignored(rate, selection, lam=None):
    return rate(selection, lam) if rate(selection) == math.inf else rate(selection)


@replaces(
    "theory.threshold:THEOREM_12",
    "ψ(1 − ψ) in Theorem 12",
    "threshold.theorem_12_conditions",
)
def one_for_two(conditions, module):
    return conditions | {"3": conditions["3"].xreplace({2 - module.psi: 1 - module.psi})}


@wraps_calls(
    "theory.threshold:_seen",
    "a threshold that ignores the noise",
    "noise.threshold_is_as_predicted",
)
def noise_ignored(seen, noise, n):
    return seen(type(noise)(0), n)


@wraps_calls(
    "theory.checker.noise:distinct_entrants",
    "a tournament that never draws a member twice",
    "tests/theory/marginals/test_noise.py::test_lemma_1",
)
def without_replacement(entrants, tournaments, lam):
    return tournaments


@replaces(
    "theory.lemmas:LIMITING_DRIFT", "Lemma 2 without its 1 + b", "lemmas.drift_reaches_its_limit"
)
def no_denominator(drift, module):
    return drift.xreplace({1 + module.b: 1})


@replaces("theory.lemmas:LONG_ENOUGH", "Lemma 13 with χ for χ²", "lemmas.no_flip_is_likely")
def factor_dropped(relation, module):
    return sympy.Ge(relation.lhs, relation.rhs / module.chi)
