import math
import pickle

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import theory
from theory import (
    EA,
    Jump,
    LeadingOnes,
    Levels,
    OneMax,
    PowerLaw,
    Ranking,
    Tournament,
    Truncation,
    runtime_bound,
    symbols,
)
from theory.runtime.theorems import THEOREMS, power_law
from theory.runtime.theorems.drift import expected_log
from theory.support.numeric import ball, precision


def summed_drift(c, delta, gamma0, lam):
    i, x = np.arange(1, int(gamma0 * lam + 1e-9) + 1)[:, None], np.arange(lam + 1)
    p = np.minimum((1 + delta) * gamma0 ** (1 - c) * (i / lam) ** c, 1)
    return (stats.binom.pmf(x, lam, p) * np.log((1 + x) / (1 + i))).sum(axis=1)


def papers_bound(problem, c, lam, delta, d):
    """Theorem 1 with the paper's own γ0, s and z, at χ = 1."""
    n = problem.n
    s = np.full(n, 1 / (math.e * n))
    if isinstance(problem, Jump):
        s = np.r_[(n - np.arange(1, n) + 1) / (math.e * n), 1 / (math.e * n**problem.r)]
    p0 = (1 - 1 / n) ** n
    gamma0 = (p0 / (1 + delta)) ** (1 / (1 - c))
    z, phi = (1 + delta) * gamma0 * s, summed_drift(c, delta, gamma0, lam).min()
    terms = np.log((1 + lam) / (1 + lam * (z / p0) ** (1 / c))) / phi + 1 / (1 - (1 - z) ** lam)
    return lam / ((1 - d) * (1 - math.exp(-delta))) * terms.sum()


@given(st.integers(5, 100), st.integers(1, 200), st.integers(2, 33), st.integers(50, 900))
def test_phi_is_the_least_drift(c, delta, gamma0, lam):
    case = c / 100, delta / 100, gamma0 / 100, lam
    assert theory.least_drift(*case) == pytest.approx(summed_drift(*case).min(), abs=1e-9)


def test_phi_at_known_values():
    assert theory.least_drift(0.5, 0.1, 0.1, 50) == pytest.approx(0.01547817, abs=1e-8)
    assert theory.least_drift(0.5, 0.1, 0.1, 10) == pytest.approx(-0.06344924, abs=1e-8)
    assert theory.least_drift(0.5, 1e-6, 1e-3, 10**9) == pytest.approx(5.00499582834e-7, rel=1e-9)
    assert theory.least_drift(0.5, 0.1, 0.29, 100) == pytest.approx(
        summed_drift(0.5, 0.1, 0.29, 100)[28]
    )


@pytest.mark.parametrize(
    ("lam", "p"), [(5, 1), (40, 0.9), (10**9, 9e-8), (10**9, 1.1e-7), (300, 0.5)]
)
def test_the_expected_log_is_enclosed(lam, p):
    with mpmath.workdps(60), precision():
        q = mpmath.mpf(str(p))
        exact = mpmath.fsum(
            mpmath.binomial(lam, x) * q**x * (1 - q) ** (lam - x) * mpmath.log(1 + x)
            for x in range(min(lam, 500) + 1)
        )
        enclosed = expected_log(lam, ball(p))
        assert enclosed.overlaps(arb(str(exact), "1e-50"))
        assert enclosed.rad() < 1e-10


def test_never_above_the_papers_choice():
    known = papers_bound(LeadingOnes(100), 0.5, 10255, 2.1441, 0.0573544)
    assert known == pytest.approx(1.1495e7, rel=1e-4)
    for problem in (LeadingOnes(100), LeadingOnes(3), Jump(30, 3)):
        for c, lam, delta, d in ((0.5, 20_000, 2.1441, 0.0573544), (0.2, 3000, 3, 0.5)):
            ea = EA(PowerLaw(c), lam)
            fixed = runtime_bound(ea, problem, delta=delta, d=d)
            assert (fixed.method, fixed.parameters["delta"], fixed.parameters["d"]) == (
                "power-law",
                delta,
                d,
            )
            best = runtime_bound(ea, problem, "power-law")
            assert best.value <= fixed.value <= papers_bound(problem, c, lam, delta, d)


def test_the_search_beats_a_grid():
    ea, problem = EA(PowerLaw(0.5), 9000), OneMax(30)
    grid = [
        runtime_bound(ea, problem, delta=delta, d=d)
        for delta in (1, 1.5, 2, 3)
        for d in (0.001, 0.03, 0.3)
    ]
    assert runtime_bound(ea, problem, "power-law").value <= min(x.value for x in grid if x.applies)


@pytest.mark.parametrize(
    ("selection", "method", "most"),
    [
        (PowerLaw(0.5), "power-law", 6457),
        (PowerLaw(0.3), "power-law", 677),
        (PowerLaw(0.8), "power-law", 3.28e7),
        (Tournament(4), "classic", 1e6),
    ],
    ids=str,
)
def test_where_g3_fails_the_answer_says_what_would_do(selection, method, most):
    def at(lam):
        return runtime_bound(EA(selection, lam), LeadingOnes(100), method)

    bound = at(100)
    assert (bound.applies, bound.conditions["G3"].status) == (False, "fails")
    least, best = bound.remedy.least_lam, bound.remedy.best_lam
    with pytest.raises(ValueError, match=f"λ = {least}"):
        _ = bound.value
    assert least <= most
    assert not at(int(0.995 * least)).applies
    others = [at(lam) for lam in (least, int(0.9 * best), int(1.2 * best))]
    assert at(best).value <= min(x.value for x in others if x.applies) <= at(least).value
    assert pickle.loads(pickle.dumps(at(100))).remedy == bound.remedy


def test_other_selections_are_told_that_they_are_not_covered():
    with pytest.raises(ValueError, match="covers only power-law"):
        _ = runtime_bound(EA(Tournament(3), 10**4), OneMax(10), "power-law").value


def test_the_classic_theorem_fails_above_the_error_threshold():
    bound = runtime_bound(EA(Tournament(2), 10**6, chi=1), OneMax(50), "classic")
    assert (bound.conditions["G2"].status, bound.remedy) == ("fails", None)


def test_the_classic_theorem_bounds_a_users_beta_on_its_whole_range():
    def classic(selection):
        return runtime_bound(EA(selection, 10**5), OneMax(20), "classic")

    same = classic(Ranking(lambda g: sympy.Min(1, 5 * g))).value / classic(Truncation(5)).value
    assert 1 <= same < 1.05
    # Strong at γ = 0.1, but too weak below: the end of the range alone would not show it.
    assert not classic(Ranking(lambda g: sympy.Min(1, 100 * g**2))).applies


def test_an_easy_level_cannot_make_the_bound_negative():
    assert runtime_bound(EA(PowerLaw(0.5), 200), Levels([1], [1]), "power-law").value >= 200


@pytest.mark.parametrize("method", ["power-law", "classic", "chain"])
def test_an_astronomical_bound_keeps_its_size(method):
    bound = runtime_bound(EA(PowerLaw(0.5), 10**6), Jump(1000, 150), method)
    assert 450 < mpmath.log10(bound.value) < 453


def test_conditions_are_relations_to_substitute_into():
    bound = runtime_bound(EA(PowerLaw(0.5), 20_000), LeadingOnes(100), "power-law")
    assert [x.name for x in bound.conditions] == ["LB", "G1", "G2", "G3"]
    g3 = bound.conditions["G3"]
    known = {
        "c": 0.5,
        "m": 101,
        "z_min": bound.conditions["G1"].right,
        "gamma_0": bound.parameters["gamma0"],
    }
    values = {x: (known | bound.parameters).get(x.name) for x in g3.relation.rhs.free_symbols}
    assert float(g3.relation.rhs.subs(values)) == pytest.approx(g3.right)
    assert not g3.relation.subs(values).subs(symbols.lam, 100)
    assert r"\ln" in bound.latex()


@pytest.mark.parametrize("method", ["power-law", "classic"])
def test_symbolic_levels_give_the_same_bound_as_a_formula(method):
    a, chi = sympy.symbols("a chi")
    ea = EA(PowerLaw(0.5), 50_000, chi=0.5)
    symbolic = runtime_bound(ea, Levels([a, a * chi], [1, 1 - chi / 2]), method)
    numeric = runtime_bound(ea, Levels([0.01, 0.005], [1, 0.75]), method)
    values = {"a": 0.01, "gamma_0": numeric.parameters["gamma0"], **numeric.parameters}
    formula = symbolic.formula.subs({x: values[x.name] for x in symbolic.formula.free_symbols})
    assert float(formula) == pytest.approx(numeric.value, rel=1e-6)
    assert not symbolic.applies
    assert "rises strictly" in repr(symbolic)


def test_the_default_is_the_least_that_applies():
    ea, problem = EA(PowerLaw(0.3), 2000), OneMax(20)
    assert runtime_bound(ea, problem).value == min(
        x.value for x in theory.runtime_bounds(ea, problem).members if x.method != "chain"
    )
    assert runtime_bound(ea, LeadingOnes(5001)).method == "power-law"


@pytest.mark.parametrize(
    ("lam", "chi", "problem", "options", "message"),
    [
        (10**9 + 1, 1, OneMax(5), {}, "lam ≤ 1000000000"),
        (10, 1, OneMax(10**6 + 1), {}, "n ≤ 1000000"),
        (10, 1, OneMax(5001), {"method": "chain"}, "n ≤ 5000"),
        (10, 3, OneMax(5), {}, "chi ≤ 2.5"),
        (10, 1, theory.NK(20, 2), {}, "known levels"),
        (10, 1, OneMax(5), {"method": "classic", "d": 0.5}, "d is not a parameter"),
        (10, 1, OneMax(5), {"d": 1}, "0 < d < 1"),
    ],
)
def test_refusals(lam, chi, problem, options, message):
    with pytest.raises(ValueError, match=message):
        runtime_bound(EA(PowerLaw(0.5), lam, chi), problem, **options)


@pytest.mark.parametrize(
    ("c", "delta", "constant"),
    [
        (0.3, 2.11142301907, 20.990696994),
        (0.5, 1.14619322062, 63.1929801003),
        (0.8, 0.277078215077, 4434.17585056),
    ],
)
def test_the_leading_constant(c, delta, constant):
    assert theory.best_delta(c) == pytest.approx(delta, rel=1e-10)
    assert theory.leading_constant(c) == pytest.approx(constant, rel=1e-10)
    assert float(theory.best_delta(symbols.c).subs(symbols.c, c)) == pytest.approx(delta)
    term = theory.leading_term(EA(PowerLaw(c), 100), Jump(10, 3))
    assert term.value == pytest.approx(1000 * constant)
    assert "not a bound" in repr(term)


def test_the_leading_constant_at_the_extremes():
    assert f"{theory.leading_constant(0.999, 1):.11e}" == "4.53881141153e+735"
    assert theory.best_delta(0.999) == pytest.approx(0.00100150183492, rel=1e-10)
    c, r = symbols.c, symbols.r
    assert sympy.simplify(theory.best_jump_chi(c, r) - r * (1 - c) / (2 - c)) == 0


def test_a_formula_carries_its_ranges_and_keeps_the_users_symbols_apart():
    ea, k = EA(Truncation(1000), 10**4), sympy.Symbol("k", positive=True)
    bound = runtime_bound(ea, Levels([k, k], [1, 0.9]), "classic")
    assert k in bound.formula.free_symbols
    assert not bound.conditions["δ"].relation.subs(symbols.delta, 900)
    with pytest.raises(ValueError, match="theorem's symbol"):
        runtime_bound(ea, Levels([symbols.delta], [1]), "classic")


def test_a_tiny_delta_is_answered_with_the_lam_that_it_needs():
    bound = runtime_bound(EA(PowerLaw(0.5), 1000), OneMax(20), delta=1e-30)
    needed = bound.conditions["G3"].right
    assert needed <= bound.remedy.least_lam <= 2 * needed
    assert "λ is limited to 1000000000" in repr(bound)


def test_a_remedy_of_thousands_of_digits_prints():
    bound = runtime_bound(EA(PowerLaw(0.99), 1000, chi=60), OneMax(200), "power-law")
    assert bound.remedy.least_lam > mpmath.mpf(10) ** 4300
    assert max(map(len, repr(bound).splitlines())) <= 100


def test_the_onemax_constant_is_least_and_is_the_leading_term_at_the_least_lam():
    c, delta, n = 0.3, 2, 10**6
    base = (math.e * (1 + delta)) ** (-1 / (1 - c))
    ea = EA(PowerLaw(c), round(math.log(n) / (base * delta) ** 2))
    term = theory.leading_term(ea, OneMax(n), delta).value
    assert term / (n * math.log(n)) == pytest.approx(theory.onemax_constant(c, delta), rel=1e-3)
    for c in (0.05, 0.5, 0.9):
        grid = [theory.onemax_constant(c, delta) for delta in np.geomspace(0.01, 1e4, 60)]
        assert 0.9 * min(grid) < theory.onemax_constant(c) <= min(grid)


def test_the_chosen_gamma0_and_z_make_g1_and_g2_identities():
    g1, g2 = (power_law.THEOREM.conditions[name] for name in ("G1", "G2"))
    ratio = (g2.rhs / g2.lhs).subs(power_law.gamma0, power_law.GAMMA0)
    assert sympy.simplify(sympy.expand_log(sympy.log(ratio), force=True)) == 0
    assert g1.lhs == power_law.Z


@pytest.mark.parametrize("method", THEOREMS)
def test_a_search_is_skipped_only_for_a_number_below_the_bound(method):
    rng, applied = np.random.default_rng(1), 0
    for _ in range(25):
        n, lam = int(rng.integers(2, 30)), int(10 ** rng.uniform(3, 7))
        ea = EA(PowerLaw(round(rng.uniform(0.02, 0.6), 2)), lam, round(rng.uniform(0.01, 1), 2))
        problem = [OneMax(n), LeadingOnes(n), Jump(n, 2)][rng.integers(3)]
        if bound := runtime_bound(ea, problem, method):
            with precision():
                application = THEOREMS[method](ea, problem, problem.levels_under(ea.mutation), {})
                assert application.least_value(lam) < bound.value
            applied += 1
    assert applied > 15
