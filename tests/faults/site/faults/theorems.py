from dataclasses import replace

import sympy

from faults.planting import replaces, wraps_calls

THEOREMS = "theory.runtime.theorems"


@replaces(f"{THEOREMS}.asymptotics:L", "a wrong exponent in L", "runtime.leading_constant_follows")
def exponent_in_l(constant, module):
    c = module.c
    return constant.xreplace({c / (1 - c): 1 / (1 - c)})


@replaces(
    f"{THEOREMS}.power_law:GAMMA0", "a wrong exponent in γ0", "runtime.leading_constant_follows"
)
def exponent_in_gamma0(share, module):
    return share**module.c


@replaces(f"{THEOREMS}.power_law:WRITTEN", "a dropped 1/q_j", "runtime.bounds_above_random_search")
def no_wait(theorem, module):
    return replace(theorem, term=theorem.term - 1 / module._q)


@replaces(f"{THEOREMS}.power_law:_risk", "(G3) without its m − 1", "runtime.power_law_formula")
def one_level_only(risk, module):
    return risk.subs(module.m, 2)


@replaces(
    f"{THEOREMS}.power_law:Z", "z_j too large by a factor of 1 + δ", "runtime.power_law_conditions"
)
def larger_z(z, module):
    return z * (1 + module.delta)


@replaces(
    f"{THEOREMS}.power_law:CAPPED",
    "Theorem 1 as printed, with r_j above 1",
    "errata.errata_stand",
)
def no_cap(capped, module):
    return module.z


@wraps_calls(
    f"{THEOREMS}.drift:expected_log",
    "φ too large: ln(1 + E[X]) for E[ln(1 + X)]",
    "runtime.drift_is_least",
)
def log_of_mean(expected_log, lam, p):
    return (lam * p).log1p()


@replaces(
    f"{THEOREMS}.drift:least", "φ taken at the ends of its range only", "runtime.drift_is_least"
)
def ends_only(least, module):
    return lambda growth, last: module.drift(growth, 1).min(module.drift(growth, last))


@wraps_calls(
    "theory.support.numeric:round_up",
    "a bound rounded to nearest",
    "runtime.power_law_formula",
)
def to_nearest(round_up, value):
    rounded = round_up(value)
    return float(f"{rounded:.4g}") if isinstance(rounded, float) else rounded


@replaces(
    f"{THEOREMS}.classic:THEOREM",
    "the classic theorem with 8/δ for 8/δ²",
    "runtime.classic_formula",
)
def square_dropped(theorem, module):
    return replace(theorem, factor=theorem.factor * module.delta)


@wraps_calls(
    f"{THEOREMS}.theorem:Application.__init__",
    "the classic (G2) without the stay rate",
    "runtime.classic_conditions",
)
def always_stays(initialise, application, *arguments):
    initialise(application, *arguments)
    application.least_stay = 1.0


@replaces(
    f"{THEOREMS}.asymptotics:JUMP_RATE",
    "Theorem 4's rate with e^(χ/(1−c))",
    "runtime.jump_rate_follows",
)
def cheaper_jump(rate, module):
    return sympy.powsimp(rate / sympy.exp(module.chi))


@replaces(f"{THEOREMS}.asymptotics:BEST_DELTA", "δ* with c for c/(1−c)", "runtime.optima_are_least")
def c_for_its_odds(best_delta, module):
    return best_delta.subs(module.c, module.c / (1 + module.c))


@wraps_calls(
    "theory.runtime.distribution:Distribution.latest",
    "a budget from Markov's inequality upside down",
    "runtime.advice_keeps_its_promise",
)
def upside_down(latest, distribution, failure):
    return (distribution.mean * failure).upper().ceil()
