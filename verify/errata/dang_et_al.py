"""Errata of Dang, Eremeev, Lehre and Qin, 2022."""

import math

import numpy as np
import sympy

import sim
import theory
from theory import lemmas, symbols
from theory.model.problems.problem import all_strings
from theory.runtime.theorems import power_law
from theory.runtime.theorems.theorem import k, z, z_least
from theory.support.conditions import certify
from theory.support.numeric import evaluate
from theory.symbols import c, d, delta, gamma0, lam, m
from verify.errata import Erratum

HALF = sympy.S.Half


def erratum_negative_bound() -> Erratum:
    runtime, theorem = 200, power_law.THEOREM
    values = {m: 2, c: HALF, delta: 1, gamma0: sympy.Rational(1, 10), d: HALF, lam: runtime}
    values[power_law.phi] = theory.least_drift(HALF, 1, values[gamma0], runtime) * (1 - 1e-12)
    # Every child is optimal, so (G1) holds at z = 1, (G2) is void, and T = λ.
    applies = certify("G3", theorem.conditions["G3"], values | {z_least: 1}).holds
    lowered = power_law.CAPPED.subs(z, 1)
    printed = evaluate(theorem.factor * theorem.term.subs(z, 1), values)
    right = evaluate(theorem.factor * theorem.term.subs(z, lowered), values)
    source = "Dang et al. 2022, Theorem 1"
    claim = (
        "Any z_j in (0, 1] that meets (G1) may be used, although r_j = (z_j/K)^(1/c) can exceed 1."
    )
    remedy = "Lower z_j to min(z_j, K), which keeps (G1), and require γ0λ ≥ 1."
    example = (
        "The bound against E[T] where every child is optimal: m = 2, z = 1, c = 1/2, δ = 1, "
        "γ0 = 0.1, d = 1/2, λ = 200 meet every condition"
    )
    stands = applies and printed < runtime <= right
    return Erratum(source, claim, remedy, example, printed, runtime, stands)


def erratum_upgrade_inside_the_gap() -> Erratum:
    n, j, jump, p = 3, 2, theory.Jump(n=3, r=3), sympy.Rational(1, 3)
    strings = all_strings(n)
    fitness = jump.fitness(strings)
    value = np.unique(fitness)[j - 1]
    flips = (strings[fitness > value] != strings[fitness == value][0]).sum(axis=1).tolist()
    printed, true = (n - j + 1) / (math.e * n), sum(p**x * (1 - p) ** (n - x) for x in flips)
    upgrade = jump.levels_under(theory.Bitwise(chi=1)).upgrade
    source = "Dang et al. 2022, Jump's levels for Theorem 3"
    claim = "On Jump, level j < n is left upwards with probability at least s_j = (n − j + 1)/(en)."
    remedy = (
        "Inside the gap only n − j single flips improve. No case was found in which Theorem 3 "
        "fails for it, as its z_j has a spare factor p0."
    )
    example = "The chance at n = r = 3, j = 2, χ = 1"
    stands = bool(upgrade[j - 1] <= true < printed)
    return Erratum(source, claim, remedy, example, printed, true, stands)


def erratum_population_for_wide_gaps() -> Erratum:
    n, gaps = 10**4, (2, 20, 200)
    values = {m: n + 1, c: HALF, delta: 1, d: HALF, power_law.phi: lemmas.limiting_drift(1)}
    values[k] = evaluate(symbols.p0, {symbols.n: n, symbols.chi: 1})

    def constant(gap: int) -> float:
        rate = (1 + delta) * gamma0 / (sympy.E * sympy.Integer(n) ** gap)
        needed = power_law.THEOREM.conditions["G3"].rhs.subs(z_least, rate)
        needed = needed.subs(gamma0, power_law.GAMMA0)
        return float(evaluate(needed / (sympy.exp(2 / (1 - c)) * sympy.log(n)), values))

    printed = [constant(gap) for gap in gaps]
    right = [
        x * math.log(n) / (gap * math.log(n) + 1) for x, gap in zip(printed, gaps, strict=True)
    ]
    source = "Dang et al. 2022, Theorem 4"
    claim = "λ ≥ c_λ e^(2χ/(1−c)) ln n meets (G3) for any gap r, with a constant c_λ."
    remedy = "(G3) needs r ln n + χ in place of ln n."
    example = (
        "The c_λ that (G3) needs for r = 2, 20 and 200 at c = 1/2, n = 10000, χ = δ = 1, d = 1/2"
    )
    stands = printed[-1] > 10 * printed[0] and max(right) == right[0]
    rounded = tuple(round(x) for x in printed)
    return Erratum(source, claim, remedy, example, "one constant", rounded, stands)


def erratum_order_of_the_largest_rate() -> Erratum:
    n = sympy.Symbol("n", positive=True)
    largest = (1 - HALF) / 2 * sympy.log(n / sympy.log(n))
    limit = sympy.limit(largest / sympy.log(n), n, sympy.oo)
    source = "Dang et al. 2022, Eq. (1)"
    claim = "The limit χ ≤ ((1 − c)/2) ln(λ/(c_λ ln n)) is o(ln λ)."
    remedy = "It is O(ln λ)."
    example = "That limit over ln λ as λ = n grows, at c = 1/2 and c_λ = 1"
    stands = bool(0 < limit < sympy.oo)
    return Erratum(source, claim, remedy, example, 0, limit, stands)


def erratum_start_at_the_optimum() -> Erratum:
    ea, n = theory.EA(theory.PowerLaw(c=HALF), lam=100, chi=10), 10_000
    conditions = theory.negative_drift_conditions(ea, n)
    start = np.ones((ea.lam, n), np.uint8)
    runs = sim.run(ea, theory.OneMax(n), runs=1, budget=ea.lam, start=start)
    chance = float(np.mean(runs.runtime == 0))
    applies = all(conditions[name].holds for name in ("b", "1", "2", "3"))
    source = "Dang et al. 2022, Theorem 12"
    claim = "P(T < e^(Cd)) = e^−Ω(d), with no condition on the first population."
    remedy = "P_0 must start far from x*."
    example = (
        "That chance with x* in P_0, at n = 10000, c = 1/2, λ = 100, χ = 10, where (1)–(3) hold"
    )
    stands = applies and chance == 1 and not conditions["start"].holds
    return Erratum(source, claim, remedy, example, "exponentially small", chance, stands)


def erratum_lemma_beyond_probabilities() -> Erratum:
    inequality = lemmas.AT_LEAST_ONCE[0]
    beyond, within = (certify("14", inequality, {lemmas.x: x, symbols.n: 2}) for x in (2, 1))
    source = "Dang et al. 2022, Lemma 14"
    claim = "1 − (1 − x)^n ≥ 1 − e^(−xn) for all x ≥ 0."
    remedy = "It holds for 0 ≤ x ≤ 1, which covers every probability."
    example = "The lower bound against the left side at x = n = 2"
    stands = beyond.status == "fails" and within.holds
    return Erratum(source, claim, remedy, example, beyond.right, beyond.left, stands)


def erratum_size_of_the_nk_tables() -> Erratum:
    problem, strings = theory.NK(n=6, k=3), all_strings(6)
    windows = np.lib.stride_tricks.sliding_window_view(np.c_[strings, strings[:, :2]], 3, axis=1)
    patterns = windows @ 2 ** np.arange(3)
    used = len(np.unique(patterns))
    tables = problem.entries(np.arange(used)[:, None])
    fitness = problem.from_total(tables[patterns, np.arange(6)].sum(axis=1))
    source = "Dang et al. 2022, definition of NK"
    claim = "Each function of k bits is a table of 2^(k+1) entries."
    remedy = "It has 2^k entries."
    example = "The entries of a table that all strings of 6 bits use, at k = 3"
    stands = used < 2 ** (problem.k + 1) and np.array_equal(fitness, problem.fitness(strings))
    return Erratum(source, claim, remedy, example, 2 ** (problem.k + 1), used, stands)
