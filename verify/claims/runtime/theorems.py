"""The theorems' conditions, one generation at a time, and their formulas, evaluated a second time.

"Mean ≤ bound" is a weak test of a bound that is twenty times too high; these are sharp.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy
from scipy import stats
from scipy.optimize import minimize_scalar
from sympy import E, exp

import sim
import theory
from theory import EA, Bound, Jump, LeadingOnes, LevelProof, OneMax, PowerLaw, Tournament, Unitation
from theory.model.problems import Population, Problem
from theory.runtime.theorems import asymptotics, power_law
from theory.runtime.theorems.theorem import k
from theory.support.display import digits
from theory.symbols import c, chi, delta, j, lam, n, p0, r
from verify import statistics
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, Status, claim
from verify.claims.runtime.bounds import SWEPT, sweeps
from verify.levels import check_levels
from verify.statistics import ALPHA

PROBLEM = LeadingOnes(n=10)
C = 0.3
POWER_LAW = EA(PowerLaw(C), lam=1000, chi=1)
CLASSIC = EA(Tournament(k=8), lam=3000, chi=1)


def _level_faults(problem: Problem, chi: float) -> Iterator[str]:
    levels = problem.levels(chi)
    values = np.unique(problem.fitness(np.tri(problem.n + 1, problem.n, -1, dtype=int)))

    def is_refuted(upgrade: Sequence[Any]) -> bool:
        claimed = theory.Levels(upgrade, levels.stay)
        found = check_levels(
            problem, claimed, lambda x: values.searchsorted(problem.fitness(x)), chi=chi
        )
        return found.status is Status.REFUTED

    if len(levels) != len(values) - 1 or is_refuted(levels.upgrade):
        yield f"{problem} at χ = {chi} has a wrong level or too high a rate."
        return
    for level, raised in enumerate(levels.upgrade * (1 + 1e-6 * np.eye(len(levels)))):
        if not is_refuted(raised):
            yield f"{problem} at χ = {chi} has a needlessly low upgrade[{level}]."


@claim(DANG, Kind.IDENTITY, Evidence.COMPUTATION)
def levels_are_exact(lab: Lab) -> Outcome:
    """The built-in levels rise strictly, and their rates are exact."""
    problems = [LeadingOnes(9), OneMax(9), Jump(9, 3), Unitation([2, 0, 2, 2, 1, 3, 0, 4, 1, 1])]
    faults = [
        x for problem in problems for chi in (0.3, 1, 4.5) for x in _level_faults(problem, chi)
    ]
    detail = " ".join(faults) or "Every string of four problems at n = 9, at three rates."
    return Outcome(not faults, "to 1e-6", detail)


def _children(ea: EA, counts: dict[int, int], lab: Lab) -> Population:
    """The levels of many broods of a population that has ``counts[j]`` members at level j."""
    levels = np.repeat([*counts, 0], [*counts.values(), ea.lam - sum(counts.values())])
    parents = (np.arange(PROBLEM.n) < levels[:, None]).astype(np.int8)
    repeats = 10**6 // ea.lam
    return PROBLEM.fitness(sim.generation(ea, PROBLEM, parents, lab.seed, repeats=repeats))


def _one_generation(bound: Bound, asked: Callable[[float], float], lab: Lab) -> Outcome:
    """(G1) on the last level, and (G2), which ``asked`` states, at three shares below it."""
    ea, last = bound.ea, PROBLEM.n - 1
    members = math.ceil(bound.parameters["gamma0"] * ea.lam)
    trials: list[tuple[Any, Any]] = [
        (_children(ea, {last: members}, lab) > last, bound.conditions["G1"].right)
    ]
    for i in (1, members // 4, members - 1):
        children = _children(ea, {last: i, last - 1: members - i}, lab)
        trials.append((children >= last, asked(i / ea.lam)))
    shares = [(statistics.share(x.sum(), x.size, 1 - ALPHA), least) for x, least in trials]
    tightness = f"measured/claimed ≥ {digits(min(x.value / least for x, least in shares), 3)}"
    detail = f"A million children of each population, for {ea} on {PROBLEM}."
    return Outcome(all(x.high >= least for x, least in shares), tightness, detail)


@claim(f"{DANG}, Theorem 1", Kind.FINITE_BOUND, Evidence.SIMULATION)
def power_law_conditions(lab: Lab) -> Outcome:
    """(G1) and (G2) hold for one generation from the worst populations."""
    bound = theory.runtime_bound(POWER_LAW, PROBLEM, "power-law")
    scale = (1 + bound.parameters["delta"]) * bound.parameters["gamma0"] ** (1 - C)
    return _one_generation(bound, lambda share: scale * share**C, lab)


@claim("Corus et al. 2018, Theorem 1", Kind.FINITE_BOUND, Evidence.SIMULATION)
def classic_conditions(lab: Lab) -> Outcome:
    """(G1) and (G2) hold for one generation from the worst populations."""
    bound = theory.runtime_bound(CLASSIC, PROBLEM, "classic")
    growth = 1 + bound.parameters["delta"]
    return _one_generation(bound, lambda share: growth * share, lab)


@claim(f"{DANG}, Theorem 1", Kind.IDENTITY, Evidence.COMPUTATION)
def drift_is_least(lab: Lab) -> Outcome:
    """φ is the least drift of (LB) over all 1 ≤ i ≤ γ0λ."""

    def least(exponent: float, growth: float, base: float, lam: int) -> float:
        i, x = np.arange(1, int(base * lam + 1e-9) + 1)[:, None], np.arange(lam + 1)
        p = (1 + growth) * base ** (1 - exponent) * (i / lam) ** exponent
        return float((stats.binom.pmf(x, lam, p) * np.log((1 + x) / (1 + i))).sum(axis=1).min())

    # In the third case the least lies inside the range of i.
    cases = [(0.5, 0.1, 0.1, 50), (0.9, 0.2, 0.3, 1500), (0.94, 0.02, 0.14, 39), (1, 0.3, 0.5, 100)]
    errors = [theory.least_drift(*case) - least(*case) for case in cases]
    chosen = theory.runtime_bound(POWER_LAW, PROBLEM, "power-law").parameters
    errors.append(chosen["phi"] - least(C, chosen["delta"], chosen["gamma0"], POWER_LAW.lam))
    worst = np.abs(errors).max()
    detail = "Against the sum over every count and every i."
    return Outcome(worst < 1e-8, f"error {digits(worst, 2)}", detail)


def _agreement(pairs: list[tuple[Any, Any]]) -> Outcome:
    """A certified number may lie a little above the plain one, but never below it."""
    errors = [certified / plain - 1 for certified, plain in pairs]
    holds = all(-1e-12 <= error < 1e-7 for error in errors)
    tightness = f"error {digits(max(map(abs, errors)), 2)}"
    return Outcome(holds, tightness, "Against a separate evaluation in floats.")


def _upgrades(bits: int) -> np.ndarray:
    return (1 - 1 / bits) ** np.arange(bits) / bits


@claim(f"{DANG}, Theorem 1", Kind.IDENTITY, Evidence.COMPUTATION)
def power_law_formula(lab: Lab) -> Outcome:
    """The certified bound and (G3) are the theorem's formulas, rounded up."""
    members, exponent, growth, risk = 20_000, 0.5, 1.5, 0.1
    ea = EA(PowerLaw(exponent), members)
    bound = theory.runtime_bound(ea, LeadingOnes(100), "power-law", delta=growth, d=risk)
    stay, drift = bound.parameters["k"], bound.parameters["phi"]
    base = (stay / (1 + growth)) ** (1 / (1 - exponent))
    rates, leak = base**exponent * _upgrades(100), -np.expm1(-growth)
    climb = np.log((1 + members) / (1 + members * (rates / stay) ** (1 / exponent))) / drift
    value = members / ((1 - risk) * leak) * np.sum(climb - 1 / np.expm1(members * np.log1p(-rates)))
    odds = (stay / (drift * exponent) + 2) * 100 / (risk * leak * rates.min()) + 1 / risk
    needed = np.log(odds) / (2 * (base * growth) ** 2)
    pairs = [(bound.value if bound.applies else 0, value), (bound.conditions["G3"].right, needed)]
    return _agreement(pairs)


@claim("Corus et al. 2018, Theorem 1", Kind.IDENTITY, Evidence.COMPUTATION)
def classic_formula(lab: Lab) -> Outcome:
    """The certified bound and (G3) are the theorem's formulas, rounded up."""
    members = 50_000
    bound = theory.runtime_bound(EA(Tournament(5), members), LeadingOnes(100), "classic")
    growth, base = bound.parameters["delta"], bound.parameters["gamma0"]
    rates = (1 - (1 - base) ** 5) * _upgrades(100)
    terms = members * np.log(6 * growth * members / (4 + rates * growth * members)) + 1 / rates
    needed = 4 / (base * growth**2) * np.log(128 * 101 / (rates.min() * growth**2))
    value = bound.value if bound.applies else 0
    pairs = [(value, 8 / growth**2 * terms.sum()), (bound.conditions["G3"].right, needed)]
    return _agreement(pairs)


def _papers_proof(upgrade: sympy.Expr) -> LevelProof:
    """The proof of Theorems 3 and 4, with the paper's γ0 and its z_j = (1+δ)γ0·s_j."""
    base = power_law.GAMMA0.xreplace({k: p0})
    return LevelProof("power-law", n + 1, (1 + delta) * base * upgrade, delta, base, lam, c)


def _jump_upgrade() -> sympy.Expr:
    climb, leap = p0 * (n - 1 - j) / n, p0 * (chi / n) ** r
    return sympy.Piecewise((climb, j < n - 1), (leap, True))


def _coefficient(proof: LevelProof, scale: sympy.Expr) -> sympy.Expr:
    """That of one power of n in the proof's leading term."""
    term, unit = proof.leading_term().formula, sympy.Dummy()
    return term.xreplace({scale: unit}).diff(unit) if term else sympy.S.Zero


def _built_in(problem: Problem, rate: Any = 1) -> LevelProof:
    return theory.level_proof(EA(PowerLaw(c), lam, rate), problem)


def _are_equal(one: sympy.Expr, other: sympy.Expr) -> bool:
    """Whether sympy proves two products of powers equal."""
    return sympy.cancel(sympy.expand_log(sympy.log(one / other), force=True)) == 0


@claim(f"{DANG}, Theorem 3", Kind.IDENTITY, Evidence.SYMBOLIC)
def leading_constant_follows(lab: Lab) -> Outcome:
    """L(c,δ)n² and L(c,δ)n^r are Theorem 1's leading terms, and L tends to e²."""
    constant, limit = theory.leading_constant(c, delta), theory.least_leading_constant()
    pairs = [
        (_coefficient(_papers_proof(1 / (E * n)).subs(chi=1), n**2), constant),
        (_coefficient(_papers_proof(_jump_upgrade()).subs(chi=1), n**r), constant),
        (_coefficient(_built_in(LeadingOnes(n)), n**2), constant * (E - 1) / E**2),
        (_coefficient(_built_in(Jump(n, r)), n**r), constant / E),
    ]
    detail = (
        "From the paper's z_j, as a level-based proof. Those of evobound give (e−1)/e² of L on "
        f"LeadingOnes, and 1/e of it on Jump. As c → 0 and δ → ∞, sympy finds the limit {limit}."
    )
    return Outcome(all(_are_equal(*pair) for pair in pairs) and limit == exp(2), "exact", detail)


@claim(f"{DANG}, Theorem 4", Kind.IDENTITY, Evidence.SYMBOLIC)
def jump_rate_follows(lab: Lab) -> Outcome:
    """The rate on Jump is Theorem 1's leading term, up to a constant."""
    constant = (1 + delta) ** (c / (1 - c)) / (1 - exp(-delta))
    rate = constant * asymptotics.JUMP_RATE / n**r
    pairs = [
        (_coefficient(_papers_proof(_jump_upgrade()), n**r), rate),
        (_coefficient(_built_in(Jump(n, r), chi), n**r), rate * exp(-chi)),
    ]
    detail = (
        "With the paper's z_j, the constant is (1+δ)^(c/(1−c))/(1−e^−δ) at each fixed χ. "
        "Those of evobound save a factor e^χ."
    )
    return Outcome(all(_are_equal(*pair) for pair in pairs), "exact", detail)


@claim(f"evobound, from {DANG}, Theorem 1", Kind.IDENTITY, Evidence.SYMBOLIC)
def onemax_constant_follows(lab: Lab) -> Outcome:
    """At the least λ, Theorem 1's leading term on OneMax is C(c,δ)·n ln n."""
    proof = _built_in(OneMax(n))
    term = proof.leading_term().formula
    least = proof.least_lam.leading_term().formula / sympy.log(n)
    spread = sympy.expand_log(term.diff(lam) / n, force=True)
    follows = [
        _are_equal(term.xreplace({lam: 0}), asymptotics.L / E * n * sympy.log(n)),
        _are_equal(least, asymptotics.LAM_BY_LOG_N),
        sympy.cancel(spread - asymptotics.M) == 0,
    ]
    detail = "C = L/e + M/(γ0δ)², where M·λn is the time that the upgrades need to spread."
    return Outcome(all(follows), "exact", detail)


@claim(f"evobound, from {DANG}, Theorem 1", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def onemax_bound_nears_its_term(lab: Lab) -> Outcome:
    """The finite bound on OneMax approaches its leading term as n grows."""
    exponent, growth = 0.3, 4
    lengths = (30, 300, 3000, 30_000) if lab.full else (30, 300, 3000)
    proof = theory.level_proof(EA(PowerLaw(exponent), lam), OneMax(n), delta=growth)
    ratios = []
    for bits in lengths:
        ea = EA(PowerLaw(exponent), 300 * bits)
        term = theory.leading_term(ea, OneMax(bits), growth)
        ratios.append(float(proof.at(n=bits, lam=ea.lam).value / term.value))
    gaps = [abs(ratio - 1) for ratio in ratios]
    is_nearing = gaps == sorted(gaps, reverse=True) and gaps[-1] < 0.05
    return Outcome(
        is_nearing,
        "bound/term " + ", ".join(digits(ratio, 3) for ratio in ratios),
        f"At n = {', '.join(map(str, lengths))}, with c = {exponent}, δ = {growth} and λ = 300n. "
        "No finite n could refute this.",
    )


@claim(f"{DANG}, Theorems 3, 4", Kind.IDENTITY, Evidence.COMPUTATION)
def optima_are_least(lab: Lab) -> Outcome:
    """δ* minimises L, and χ = r(1−c)/(2−c) the rate on Jump."""

    def error(cost: Callable[[float], Any], best: Any) -> float:
        found = minimize_scalar(cost, bounds=(0.01, 10), options={"xatol": 1e-9})
        return float(abs(found.x / best - 1))

    errors = []
    for x in (0.1, 0.3, 0.5, 0.8):
        errors.append(error(partial(theory.leading_constant, x), theory.best_delta(x)))
        errors.append(error(partial(theory.jump_rate, x, n=50, r=4), theory.best_jump_chi(x, 4)))
    detail = "sympy's solutions against a numerical search, at four values of c."
    return Outcome(np.max(errors) < 1e-6, f"error {digits(max(errors), 2)}", detail)


@claim(f"{DANG}, Theorem 3", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def leading_terms_take_over(lab: Lab) -> Outcome:
    """E[T] ≤ (1+ε)L·n² on LeadingOnes and (1+ε)L·n^r on Jump, as n grows."""
    largest = [sweep.points[-1] for sweep in sweeps(lab) if sweep.ea == SWEPT]
    ratios = {
        str(x.problem): x.leading_term / x.verdict.mean.value
        for x in largest
        if x.leading_term and x.verdict.mean
    }
    tightness = "term/mean " + ", ".join(digits(ratio, 2) for ratio in ratios.values())
    detail = f"On {' and '.join(ratios)}. No finite n could refute this."
    return Outcome(len(ratios) == 2 and min(ratios.values()) > 1, tightness, detail)
