"""The definitions and the solver against Theorem 9 as printed, brute force and closed forms.

The formulas are written out again here, on purpose: a fault in `theory` must not agree with itself.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, count, product
from typing import Any

import mpmath
import numpy as np
import sympy

import theory
from theory import PowerLaw, Ranking, Sparsity, Tournament, Truncation
from theory.sparse import constraints, power_law
from theory.support.display import digits
from theory.symbols import c, chi, gamma
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, claim

N, TRIALS = 6, 30
PLACES = 1 << np.arange(N)


def _literally(fitness: Any, level: Any) -> tuple[Any, ...]:
    strings = range(2**N)
    levels = {i: [x for x in strings if level[x] == i] for i in sorted(set(level))}
    pairs = tuple(
        (i, j)
        for i, j in combinations(levels, 2)
        if any(fitness[x] >= fitness[y] for x, y in product(levels[i], levels[j]))
    )

    def share(x: int, r: int, members: Any) -> Fraction:
        return Fraction(sum((x ^ y).bit_count() == r for y in members), math.comb(N, r))

    dense = [[x for x in strings if level[x] >= j] for j in {j for _, j in pairs}]
    sparse = {x for i, _ in pairs for x in levels[i]}
    fullest = {x: max(share(x, r, sparse) for r in range(1, N)) for x in strings}
    higher = [[(x ^ y).bit_count() for y in strings if level[y] > level[x]] for x in strings]
    return (
        pairs,
        min((share(x, 1, members) for members in dense for x in members), default=1),
        max((fullest[x] for x in sparse), default=0),
        N * max(fullest[x] for x in strings if x not in sparse),
        max(min(distances, default=0) for distances in higher),
    )


def _agrees(rng: np.random.Generator) -> bool:
    level = np.bitwise_count(np.arange(2**N)) + rng.choice([0, 1], 2**N, p=[0.9, 0.1])
    fitness = level + rng.choice([0, 1, 2], 2**N, p=[0.96, 0.02, 0.02])
    problem = theory.Objective(N, lambda x: fitness[x @ PLACES])
    found = theory.deception(problem, lambda x: level[x @ PLACES])
    measured = (found.pairs, found.alpha, found.epsilon, found.inflow, found.distance)
    return measured == _literally(fitness.tolist(), level.tolist())


@claim(f"{DANG}, Definitions 5–8", Kind.IDENTITY, Evidence.SAMPLING)
def definitions_by_enumeration(lab: Lab) -> Outcome:
    """Density, sparsity and deceptive pairs follow their definitions."""
    rng = np.random.default_rng(lab.seed)
    agreed = sum(_agrees(rng) for _ in range(TRIALS))
    return Outcome(
        agreed == TRIALS,
        f"{agreed} of {TRIALS} equal",
        f"Random functions and partitions at n = {N}, against loops over all pairs of strings.",
    )


EXPONENTS, DENSITIES = (0.3, 0.5, 0.9), (0.025, 0.1, 0.5, 1)
SOLVED = ("SM0", "SM2a", "SM2b")


@cache
def solutions(lab: Lab) -> list[Sparsity]:
    """The solver's answer for each kind of selection, with two that are not concave."""
    selections = (
        PowerLaw(0.5),
        PowerLaw(0.9),
        Tournament(2),
        Tournament(4),
        theory.LinearRanking(1.5),
        theory.ExponentialRanking(3),
        Truncation(8),
        Ranking(lambda g: (g + g**0.5) / 2),
        Ranking(lambda g: g + sympy.sin(4 * sympy.pi * g) / 14),
        Ranking(lambda g: 0.6 * (1 - (1 - g) ** 4) + 0.4 * (g + sympy.sin(6 * sympy.pi * g) / 19)),
    )
    settings = ((0.5, None), (1, 100))
    return [theory.max_sparsity(x, alpha, n=n) for x, (alpha, n) in product(selections, settings)]


def _least_slack(selection: Any, alpha: Any, witness: theory.Witness, n: int | None) -> Any:
    """The least relative slack of the undivided constraints on a grid, in mpmath."""
    with mpmath.workdps(120):
        epsilon, rate, psi0, gamma0, delta = (mpmath.mpf(str(x)) for x in witness.record().values())
        beta = sympy.lambdify(gamma, selection.formula, "mpmath")
        p0 = mpmath.exp(-rate) if n is None else (1 - rate / n) ** n
        kept = p0 * (1 + mpmath.mpf(str(alpha)) * rate)
        ratios = [
            g / (epsilon / (1 - epsilon) + p0) / beta(g) for g in mpmath.linspace(psi0, 1, 99)
        ]
        for g in (gamma0, gamma0 / 1000):
            ratios.append(beta(g) * p0 / (g * (1 + delta)))
            rises = (beta(psi + g) - beta(psi) for psi in mpmath.linspace(0, psi0, 30))
            ratios.append(min(rises) * kept / (g * (1 + delta)))
        return min(ratios) - 1


@claim(f"{DANG}, Theorem 9", Kind.FINITE_BOUND, Evidence.COMPUTATION)
def witnesses_meet_the_theorem(lab: Lab) -> Outcome:
    """Each witness meets (SM0), (SM2a) and (SM2b)."""
    found = [
        _least_slack(x.selection, x.alpha, x.witness, x.n) for x in solutions(lab) if x.witness
    ]
    slack = min(found)
    return Outcome(
        slack >= 0 and all(x.certified for x in solutions(lab)),
        f"least slack {digits(slack, 2)}",
        f"{len(found)} witnesses, put into the undivided constraints at 120 digits.",
    )


def _brute_force(solution: Sparsity) -> float:
    """The greatest ε on a grid of χ and ψ0, from differences of β alone."""
    shares = np.linspace(0, 1, 200_001) ** 2
    beta = solution.selection.cumulative(shares)
    flattest = np.minimum.accumulate(np.diff(beta) / np.diff(shares))
    thinnest = np.minimum.accumulate((shares[1:] / beta[1:])[::-1])[::-1]
    rate, n = np.linspace(0, 8, 200_000), solution.n
    p0 = np.exp(-rate) if n is None else (1 - rate / n) ** n
    psi0 = np.searchsorted(-flattest, -1 / (p0 * (1 + solution.alpha * rate))) - 3
    odds = np.max(thinnest[psi0] - p0, where=(psi0 >= 0) & (p0 * flattest[0] > 1), initial=0)
    return float(odds / (1 + odds))


@claim(f"{DANG}, Theorem 9", Kind.FINITE_BOUND, Evidence.COMPUTATION)
def nothing_lies_above_the_ceiling(lab: Lab) -> Outcome:
    """No ε above the ceiling is feasible; truncation admits none."""
    pairs = [(_brute_force(x), x.upper) for x in solutions(lab)]
    gap = max(1 - found / upper for found, upper in pairs if upper)
    return Outcome(
        all(found <= upper for found, upper in pairs) and gap < 0.01,
        f"grid within {gap:.2%}",
        f"A search of a grid over χ and ψ0 in {len(pairs)} settings, concave or not.",
    )


@claim(f"{DANG}, Theorem 9", Kind.IDENTITY, Evidence.COMPUTATION)
def least_n_is_least(lab: Lab) -> Outcome:
    """The least n is where (SM2a) starts to hold."""

    def first(k: int, rate: float) -> int:
        return next(n for n in count(3) if k * (1 - rate / n) ** n > 1)

    rates = {2: 0.693, 3: 1.09812}
    found = {k: theory.least_n(Tournament(k), x, 0.5, 0.05) for k, x in rates.items()}
    return Outcome(
        found == {k: first(k, x) for k, x in rates.items()},
        f"n = {found[2]} and {found[3]}",
        "For the 2- and 3-tournament at the rates of the paper's experiments, α = 0.5, ε = 0.05.",
    )


@claim(f"{DANG}, Eqs. (2) and (3)", Kind.IDENTITY, Evidence.SYMBOLIC)
def equations_are_derived(lab: Lab) -> Outcome:
    """Eq. (2) and the best rate χ* follow from the constraints."""
    alpha, best = constraints.alpha, theory.optimal_chi(constraints.alpha, c)
    limit = power_law.odds_limit().subs(constraints.p0, sympy.exp(-chi))
    differences = (
        limit - (c * (1 + alpha * chi) - 1) * sympy.exp(-chi),
        best - ((alpha - 1) * c + 1) / (alpha * c),
        limit.subs(chi, best) - alpha * c * sympy.exp(-best),
    )
    return Outcome(
        all(sympy.simplify(x) == 0 for x in differences),
        "exact",
        "sympy solves (SM0) and (SM2b) for the odds, and maximises them over χ.",
    )


def _equation_2(alpha: float, exponent: float, rate: float, n: int | None = None) -> float:
    p0 = math.exp(-rate) if n is None else (1 - rate / n) ** n
    odds = (exponent * (1 + alpha * rate) - 1) * p0
    return odds / (1 + odds)


@claim(f"{DANG}, Eqs. (2) and (3)", Kind.IDENTITY, Evidence.ENCLOSURE)
def solver_meets_closed_form(lab: Lab) -> Outcome:
    """For the power law, the solver finds Eq. (2) at χ*."""
    errors, within = [], True
    for exponent, alpha in product(EXPONENTS, DENSITIES):
        best = theory.max_sparsity(PowerLaw(exponent), alpha)
        closed = _equation_2(alpha, exponent, theory.optimal_chi(alpha, exponent))
        within &= best.certified and best.lower <= closed <= best.upper
        errors += [
            abs(x / closed - 1) for x in (best.value, theory.power_law_sparsity(alpha, exponent))
        ]
    return Outcome(
        within and max(errors) < 1e-9,
        f"relative error {digits(max(errors), 2)}",
        f"{len(errors) // 2} pairs of c and α; each closed form lies between witness and ceiling.",
    )


@claim(f"{DANG}, Theorem 10", Kind.FINITE_BOUND, Evidence.ENCLOSURE)
def explicit_witness_holds(lab: Lab) -> Outcome:
    """Theorem 10's witness holds at its sufficient n."""
    holds, lengths = [], []
    for exponent, alpha, sigma in product(EXPONENTS, (0.1, 0.5, 1), (0.01, 0.5, 0.99)):
        rate = theory.optimal_chi(alpha, exponent)
        found = theory.power_law_witness(alpha, exponent, rate, sigma)
        limit = theory.check_witness(PowerLaw(exponent), alpha, found.witness)
        holds += [x[name].holds for x in (found.conditions, limit) for name in SOLVED]
        delta = found.witness.delta  # that n must keep p0 above e^−χ(1 + δ)/(1 + 2δ)
        holds.append(
            found.n * math.log1p(-rate / found.n) + rate >= -math.log1p(delta / (1 + delta))
        )
        lengths.append(found.n)
    return Outcome(
        all(holds),
        f"n from {min(lengths)} to {max(lengths)}",
        f"{len(lengths)} choices of c, α and σ at χ*, at that n and in the limit.",
    )


@claim(f"{DANG}, Theorem 11", Kind.FINITE_BOUND, Evidence.ENCLOSURE)
def infeasible_without_equation_2(lab: Lab) -> Outcome:
    """Without Eq. (2), (SM0) and (SM2b) cannot both hold."""
    right = []
    for exponent, factor, n in product(EXPONENTS, (0.4, 1, 3), (None, 100)):
        selection, rate = PowerLaw(exponent), round(factor * theory.optimal_chi(0.5, exponent), 3)
        limit = max(0, _equation_2(0.5, exponent, rate, n))
        right.append(theory.max_sparsity(selection, 0.5, rate, n).upper <= limit * (1 + 1e-8))
        above, below = (
            theory.escape_conditions(selection, rate, 0.5, limit * x, n).holds
            for x in (1 + 1e-8, 1 - 1e-8)
        )
        right.append(not above and below == (limit > 0))
    return Outcome(
        all(right),
        "sharp to 1e-8",
        f"In {len(right) // 2} settings the proved ceiling is Eq. (2)'s, with a witness below it.",
    )
