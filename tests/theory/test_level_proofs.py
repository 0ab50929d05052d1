import functools
import math
import random
import shutil
import subprocess

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sympy import E, Eq, Min, Piecewise, log, sqrt

import theory
from theory import (
    EA,
    HeavyTailed,
    Jump,
    LeadingOnes,
    LevelProof,
    Levels,
    OneMax,
    PowerLaw,
    Tournament,
    level_proof,
    runtime_bound,
    symbols,
)
from theory.runtime.proofs.limits import Limits, is_implied
from theory.runtime.proofs.rates import NoRule

n, lam, r, a, c, k, chi = sympy.symbols("n lambda r a c k chi")

#: z as a user writes it, and in plain floats at r = 3.
RATES = {
    "constant": (lambda j: 1 / (40 * n), lambda j, n: 1 / (40 * n)),
    "falling": (lambda j: (n - j) / (30 * n), lambda j, n: (n - j) / (30 * n)),
    "rising": (lambda j: (j + 0.5) / (30 * n), lambda j, n: (j + 0.5) / (30 * n)),
    "square": (lambda j: (1 - j / n) ** 2 / 9, lambda j, n: (1 - j / n) ** 2 / 9),
    "root": (lambda j: 0.1 / sqrt(j + 1), lambda j, n: 0.1 / math.sqrt(j + 1)),
    "geometric": (lambda j: (1 - 1 / n) ** j / (9 * n), lambda j, n: (1 - 1 / n) ** j / (9 * n)),
    "product": (lambda j: (n - j) / (9 * n * 2**j), lambda j, n: (n - j) / (9 * n * 2**j)),
    "min": (lambda j: Min(0.02, (n - j) / (9 * n)), lambda j, n: min(0.02, (n - j) / (9 * n))),
    "jump": (
        lambda j: Piecewise(((n - j) / (9 * n), j < n - 1), (n**-r / 9, True)),
        lambda j, n: (n - j) / (9 * n) if j < n - 1 else n**-3 / 9,
    ),
    "last": (
        lambda j: Piecewise((n**-r / 9, Eq(j, n - 1)), (1 / (9 * n), True)),
        lambda j, n: n**-3 / 9 if j == n - 1 else 1 / (9 * n),
    ),
    "half": (
        lambda j: Piecewise((0.1, 2 * j <= n), ((n - j) / (9 * n), True)),
        lambda j, n: 0.1 if 2 * j <= n else (n - j) / (9 * n),
    ),
    "overlong": (
        lambda j: Piecewise(((n - j) / (9 * n), j < n + 5), (1e-9, True)),
        lambda j, n: (n - j) / (9 * n),
    ),
}
each_rate = pytest.mark.parametrize("name", RATES)


def classic(z, members=lam):
    return LevelProof("classic", m=n + 1, z=z, delta=0.5, gamma0=0.1, lam=members)


def power_law(z, members=lam, d=None):
    return LevelProof("power-law", n + 1, z, delta=0.5, gamma0=0.1, lam=members, c=0.5, d=d)


def plain_rates(name, bits):
    return np.array([RATES[name][1](j, bits) for j in range(bits)])


def values_for(proof, bits, members):
    values = {"n": bits, "lambda": members, "r": 3}
    return {x.name: values[x.name] for x in proof.free_symbols}


def put(formula, values):
    return formula.subs({x: values[x.name] for x in formula.free_symbols})


@each_rate
@pytest.mark.parametrize("bits", [3, 20])
def test_the_classic_theorem_against_plain_floats(name, bits):
    proof, z, members = classic(RATES[name][0]), plain_rates(name, bits), 6000
    values = values_for(proof, bits, members)
    plain = 32 * np.sum(members * np.log(3 * members / (4 + z * members / 2)) + 1 / z)
    assert plain <= proof.at(values).value <= plain * (1 + 1e-8)
    assert float(put(proof.formula, values)) == pytest.approx(plain)
    assert proof.subs(values).rates() == pytest.approx(z)
    assert proof.closed_form.status == "proved"
    assert all(put(x, values) for x in proof.closed_form.provided)
    assert plain <= put(proof.closed_form.formula, values) <= 8 * plain


@each_rate
def test_the_least_lam_is_where_g3_begins_to_hold(name):
    proof = classic(RATES[name][0])
    least = int(put(proof.least_lam.formula, values_for(proof, 20, None)))
    assert least == math.ceil(160 * math.log(512 * 21 / plain_rates(name, 20).min()))
    assert proof.at(values_for(proof, 20, least)).applies
    assert proof.at(values_for(proof, 20, least - 1)).conditions["G3"].status == "fails"


@each_rate
def test_the_power_law_theorem_against_plain_floats(name):
    proof, z, members = power_law(RATES[name][0]), plain_rates(name, 12), 6000
    values = values_for(proof, 12, members)
    bound = proof.at(values)
    values |= {name: bound.parameters[name] for name in ("phi", "d")}
    scale, leak = 1.5 * 0.1**0.5, -math.expm1(-0.5)
    climb = np.log((1 + members) / (1 + members * (z / scale) ** 2)) / values["phi"]
    waits = -1 / np.expm1(members * np.log1p(-z))
    plain = members / ((1 - values["d"]) * leak) * np.sum(climb + waits)
    assert bound.value == pytest.approx(plain, rel=1e-8)
    assert float(put(proof.formula, values)) == pytest.approx(plain)
    assert all(put(x, values) for x in proof.closed_form.provided)
    assert plain <= put(proof.closed_form.formula, values) <= 8 * plain


def test_phi_is_computed_and_d_is_the_least_that_g3_allows():
    proof, members = power_law(lambda j: 1 / (40 * n)), 2800
    bound = proof.at(n=10, lam=members)
    i, x = np.arange(1, 281)[:, None], np.arange(members + 1)
    chances = stats.binom.pmf(x, members, 1.5 * np.sqrt(0.1 * i / members))
    drift = (chances * np.log((1 + x) / (1 + i))).sum(axis=1).min()
    assert bound.parameters["phi"] == pytest.approx(drift)
    d = bound.parameters["d"]
    assert not power_law(proof.z, d=0.99 * d).at(n=10, lam=members).applies
    assert power_law(proof.z, d=1.01 * d).at(n=10, lam=members).value > bound.value
    assert (bound.parameters["delta"], bound.parameters["gamma0"]) == (0.5, 0.1)
    assert "Assumes (G1) and (G2)" in repr(bound)


def test_the_power_laws_least_lam_is_only_asymptotic_but_close():
    proof = power_law(lambda j: 1 / (40 * n))
    least = int(proof.least_lam.formula.subs(n, 100))
    assert proof.least_lam.status == "asymptotic"
    assert proof.at(n=100, lam=least + 2).applies
    assert not proof.at(n=100, lam=least - 1).applies


def test_a_rate_above_k_is_lowered_so_that_the_bound_stays_true():
    proof = LevelProof("power-law", 2, 1, delta=1, gamma0=0.1, lam=200, c=0.5, d=0.5)
    assert proof.at().value >= 200  # the runtime; as printed, the theorem gives −243.73
    assert not proof.closed_form


def test_a_harmonic_sum_gives_e_n_ln_n():
    proof = classic(lambda j: (n - j) / (E * n))
    term = proof.leading_term()
    assert (term.status, term.formula.subs(lam, 0)) == ("asymptotic", 32 * E * n * log(n))
    assert proof.least_lam.leading_term().formula == 320 * log(n)


@pytest.mark.parametrize("name", [name for name in RATES if name != "product"])
@pytest.mark.parametrize("make", [classic, power_law])
def test_the_closed_form_approaches_its_leading_term(name, make):
    proof = make(RATES[name][0], a * log(n))
    term = proof.leading_term()
    ratio = sympy.lambdify(
        [n, a, r, *sympy.symbols("phi d", positive=True)],
        proof.closed_form.formula / term.formula,
        "mpmath",
    )
    with mpmath.workdps(400):
        gaps = [abs(ratio(mpmath.mpf(10) ** x, 10**4, 3, math.log(1.5), 0) - 1) for x in (3, 300)]
    # Where ln λ is a factor, it comes in as slowly as ln(a)/ln ln n falls.
    assert gaps[1] < (gaps[0] if term.formula.has(log(log(n))) else 0.01)


@pytest.mark.parametrize(
    ("formula", "leading"),
    [
        (lambda n: (1 - 2 / n) ** n * (n + log(n)), lambda n: n / E**2),
        (lambda n: log(1 + 3 / n), lambda n: 3 / n),
        (lambda n: log(n**2 * log(n) + n), lambda n: 2 * log(n)),
        (lambda n: log(5 * log(n)), lambda n: log(log(n))),
        (lambda n: sympy.binomial(n, 3) + n**2, lambda n: n**3 / 6),
        (lambda n: Min(n / log(n), 7 * sqrt(n)), lambda n: 7 * sqrt(n)),
        (lambda n: sqrt(n + 1) - sqrt(n), None),
        (lambda n: log(n + 1) - log(n), None),
        (lambda n: (1 + 1 / n) ** (n**2), None),
        (lambda n: sympy.exp(n + 1 / n + log(n)), None),
        (lambda n: n * sympy.sin(n), None),
    ],
)
def test_a_leading_term_is_right_or_refused(formula, leading):
    limits = Limits(symbols.n)
    if leading:
        assert limits.leading(formula(symbols.n)) == leading(symbols.n)
    else:
        with pytest.raises(NoRule):
            limits.leading(formula(symbols.n))


X, SHARE = sympy.symbols("x share", positive=True)
formulas = st.recursive(
    st.sampled_from([X, SHARE, 1 - SHARE, sympy.S.One, sympy.exp(-X), Min(1, X), log(SHARE)]),
    lambda parts: st.builds(
        lambda combine, x, y: combine(x, y),
        st.sampled_from([sympy.Add, sympy.Mul, lambda x, y: x - y, lambda x, y: x * (1 + X) ** y]),
        parts,
        parts,
    ),
    max_leaves=4,
)


@settings(max_examples=30)
@given(formulas, formulas, st.sampled_from([sympy.Lt, sympy.Ge, sympy.Ne]))
def test_a_side_condition_is_dropped_only_if_it_is_true(left, right, kind):
    if is_implied(kind(left, right, evaluate=False), [SHARE]):
        for x in ("1/9", "1", "9"):
            for share in ("1/50", "49/50"):
                assert kind((left - right).subs({X: x, SHARE: share}), 0)


def test_what_no_rule_covers_is_unknown_but_still_has_its_numbers():
    proof = classic(lambda j: 1 / (n * log(j + 3)))
    for statement in (proof.least_lam, proof.closed_form, proof.leading_term()):
        assert (statement.status, statement.formula) == ("unknown", None)
        assert "No rule" in statement.note
    assert proof.at(n=10, lam=4000).applies


def test_no_leading_term_is_given_for_a_lam_that_g3_forbids():
    z = RATES["constant"][0]
    for members in (log(log(n)), 240 * log(n)):
        assert "too slowly" in classic(z, members).leading_term().note
    (needed,) = classic(z, a * log(n)).leading_term().provided
    assert (bool(needed.subs(a, 319)), bool(needed.subs(a, 321))) == (False, True)


def test_a_users_own_d_stays_in_the_statements():
    d = sympy.Symbol("d")
    proof = power_law(RATES["constant"][0], d=d)
    assert proof.leading_term().formula.has(d)
    assert proof.least_lam.formula.has(d)


def test_a_function_with_an_if_is_called_at_each_level_or_refused():
    def is_last(j, last):
        return j == last

    for z in (lambda j: 0.01 if j > 1 else 0.5, lambda j: 0.01 if is_last(j, 2) else 0.5):
        assert LevelProof("classic", 4, z, 0.5, 0.1, 4000).rates() == [0.5, 0.5, 0.01]
    for z in (
        lambda j: n**-3 if j == n // 2 else 1 / n,
        lambda j: n**-3 if j >= n - 1 else 1 / n,
        lambda j: n**-3 if is_last(j, n - 1) else 1 / n,
        lambda j: n**-3 if is_last(j, n - 1) else (n - j) / n,
        lambda j: math.exp(-j),
    ):
        with pytest.raises(ValueError, match="Piecewise"):
            classic(z)


def special(j, level=500):
    return {level: 1e-15}.get(j, 0.01)


def only_for_numbers(j):
    return 1e-15 if isinstance(j, int) and j == 500 else 0.01


SPECIAL = [
    special,
    lambda j: special(j),
    functools.partial(special, level=500),
    lambda j: special(2 * j + 1, 1001),
    lambda j: 1e-15 if j in {500} else 0.01,
    only_for_numbers,
]


@pytest.mark.parametrize("z", SPECIAL)
def test_a_z_that_is_special_at_one_level_counts_there(z):
    proof = LevelProof("classic", 1001, z, 0.5, 0.1, 10000)
    assert proof.at().value == pytest.approx(3.2e16, rel=1e-6)
    assert proof.closed_form.formula >= 3.2e16
    if z is not only_for_numbers:
        with pytest.raises(ValueError, match="singles out a level"):
            classic(z)


def test_a_special_level_that_no_symbol_shows_counts_in_numbers_and_is_assumed_away_in_formulas():
    proof, size = classic(only_for_numbers), sympy.Symbol("size")
    later = proof.subs(n=2 * size).subs(size=500)
    for bound in (proof.at(n=1000, lam=10000), later.at(lam=10000)):
        assert bound.value == pytest.approx(3.2e16, rel=1e-6)
        assert "z_j =" not in " ".join(bound.assumptions)
    assert later.subs(lam=10000).rates()[500] == 1e-15
    for result in (proof, later.closed_form, proof.leading_term(), proof.least_lam.leading_term()):
        assert "Assumes z_j = 1/100" in " ".join(repr(result).split())


def test_a_function_that_reads_a_loops_variable_keeps_the_value_that_it_had():
    proofs = [classic(lambda j: 1 / (size * n)) for size in (1000, 10)]  # noqa: B023
    for proof, size in zip(proofs, (1000, 10), strict=True):
        assert proof.at(n=9, lam=9000).value == classic(1 / (size * n)).at(n=9, lam=9000).value
    assert "Assumes z_j = 1/(1000*n)" in proofs[0].at(n=9, lam=9000).assumptions[-1]


def test_a_rate_too_small_for_a_float_keeps_its_size():
    proof = LevelProof("classic", 2101, lambda j: 0.5**j, 0.5, 0.1, 10**6)
    assert float(proof.at().value / 2**2100) == pytest.approx(32)


def test_a_loop_that_counts_the_level_down_ends():
    def halved(j):
        rate = 0.5
        while j != 0:
            j, rate = j - 1, rate / 2
        return rate

    assert LevelProof("classic", 4, halved, 0.5, 0.1, 4000).rates() == [0.5, 0.25, 0.125]


def test_a_level_that_is_compared_with_a_symbol_is_refused_even_where_m_is_a_number():
    with pytest.raises(ValueError, match="singles out a level"):
        LevelProof("classic", 11, lambda j: n**-3 if j == n - 1 else 1 / n, 0.5, 0.1, lam)


def test_a_constant_factor_of_a_product_is_kept():
    proof = classic(lambda j: (2 * n - j) / 2**j / 1000)
    least = int(proof.least_lam.formula.subs(n, 5))
    assert [proof.at(n=5, lam=x).applies for x in (least - 1, least)] == [False, True]


def test_a_rate_of_zero_has_no_closed_form():
    assert "positive" in classic(lambda j: j / n).closed_form.note


def test_an_empty_piece_moves_no_later_one():
    j, third = symbols.j, sympy.Rational(1, 30)
    z = Piecewise((third * 3 / 2, j < r), (third, j < 1), (1 / (n**9 * (j - r + 1)), True))
    proof, values = classic(z), {"n": 20, "r": 15, "lambda": 10**4}
    assert all(put(x, values) for x in proof.closed_form.provided)
    assert 2.45e14 < proof.at(values).value <= put(proof.closed_form.formula, values) < 5e14


def random_rate(rng, may_vanish=True):
    """A z_j in up to four pieces, which may be empty, out of order, or past the last level."""
    j = symbols.j

    def piece():
        base = rng.choice(
            [n - j, j + 1, j + r, 2 * n - j, n + r - j, 2 * j + a, j - r + 1][: 6 + may_vanish]
        )
        shapes = [1, base, base**2, 1 / base, sqrt(base), (1 - 1 / n) ** j, base / 2**j]
        scale = rng.choice([n**-2, n**-4, n**-r / n, 1 / (n**2 + (a - 1) ** 2 * n**3), 1e-5])
        return rng.choice([*shapes, Min(base, r)]) * scale / 40

    def condition():
        edge = rng.choice([0, 1, 3, r, r + 2, n - r, n - 1, n / 2, n, n + r, n / a])
        return rng.choice([j < edge, j <= edge, j > edge, j >= edge, Eq(j, edge)])

    return Piecewise(*((piece(), condition()) for _ in range(rng.randrange(4))), (piece(), True))


SEEDS = [1, *(pytest.param(x, marks=pytest.mark.full) for x in range(2, 20))]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_closed_form_is_never_below_the_literal_sum(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(25):
        z = random_rate(rng)
        is_classic = rng.random() < 0.7
        proof = classic(z) if is_classic else power_law(z, d=0.5)
        for _ in range(4 if proof.closed_form else 0):
            values = {"n": rng.randint(2, 12), "r": rng.randint(1, 9), "a": rng.randint(1, 3)}
            values |= {"lambda": 10**4, "phi": sympy.Rational(2, 5)}
            rates = [put(z, values | {"j": j}) for j in range(values["n"])]
            if not all(x.is_positive and x <= 1 for x in rates):
                continue
            if not all(put(x, values) for x in proof.closed_form.provided):
                continue
            x, members = np.array(rates, float), 10**4
            if is_classic:
                plain = 32 * np.sum(members * np.log(3 * members / (4 + x * members / 2)) + 1 / x)
                least = 160 * math.log(512 * (len(x) + 1) / x.min())
                assert put(proof.least_lam.formula, values) >= least, (z, values)
            else:
                climb = np.log((1 + members) / (1 + members * x**2 / 0.225)) / 0.4
                waits = -1 / np.expm1(members * np.log1p(-x))
                plain = 2 * members / -math.expm1(-0.5) * np.sum(climb + waits)
            assert put(proof.closed_form.formula, values) >= plain * (1 - 1e-12), (z, values)
            compared += 1
    assert compared >= 10


def errors_at_vast_n(closed, term, values, lam_power):
    """How far their ratio is from 1 at n = 10^60 and at 10^600, where a free λ is a power of n."""
    ratio = closed.formula / term.formula
    names = sorted(ratio.free_symbols, key=str)
    function = sympy.lambdify(names, ratio, "mpmath")
    with mpmath.workdps(1500):
        sizes = (mpmath.mpf(10) ** digits for digits in (60, 600))
        points = (values | {"n": size, "lambda": size**lam_power} for size in sizes)
        return [abs(function(*(point[x.name] for x in names)) - 1) for point in points]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_leading_term_is_that_of_the_closed_form(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(15):
        members = rng.choice([lam, n, n**5, sqrt(n), n**a, (a - 1) ** 2 * n**3 + n])
        z = random_rate(rng, may_vanish=False)
        proof = classic(z, members)
        term = proof.leading_term()
        for size in (1, 2) if term else ():
            values = {"a": size, "r": rng.randint(1, 4), "n": 10**6}
            if all(put(x, values) for x in term.provided):
                early, late = errors_at_vast_n(
                    proof.closed_form, term, values, rng.choice([0.5, 15])
                )
                assert late < 1e-3 or late < early / 5, (z, members)  # it falls as 1/ln n
                compared += 1
    assert compared >= 3


def test_a_leading_term_says_which_coefficient_must_not_vanish():
    term = classic(1 / (n**2 + (a - 1) ** 2 * n**3)).leading_term()
    assert [all(x.subs(a, value) for x in term.provided) for value in (1, 2)] == [False, True]


def test_a_leading_term_keeps_the_lesser_climb():
    z = RATES["falling"][0]
    proof = classic(lambda j: z(j) / n, n**5)
    assert proof.leading_term().formula == 32 * n**6 * log(n)
    assert classic(1 / n, n).leading_term().formula == 32 * n**2 * log(n)
    assert proof.closed_form.leading_term().formula == 32 * n**6 * log(n)


@pytest.mark.parametrize("make", [classic, power_law])
def test_the_least_lam_has_a_leading_term(make):
    proof = make(lambda j: (n - j) / (10 * n))
    term = proof.subs(lam=proof.least_lam.formula).leading_term()
    assert (term.status, term.provided) == ("asymptotic", ())
    assert not (term.formula / (n * log(n))).simplify().has(n)
    assert term.formula.has(symbols.d) == (make is power_law)  # d cannot tend to 0 there


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LevelProof("clasic", 3, 0.1, 0.5, 0.1, 99), "did you mean classic"),
        (lambda: LevelProof("classic", 3, 0.1, 1.5, 0.1, 99), "0 < delta ≤ 1, not 1.5"),
        (lambda: LevelProof("classic", 3, 0.1, 0.5, 1, 99), "0 < gamma0 < 1"),
        (lambda: LevelProof("classic", 3, 0.1, None, 0.1, 99), "delta must be a number"),
        (lambda: LevelProof("classic", 3, "1/n", 0.5, 0.1, 99), "z must be a number or a sympy"),
        (lambda: LevelProof("classic", 3, [0.1], 0.5, 0.1, 99), "m − 1 = 2 rates"),
        (lambda: LevelProof("classic", 3, 0.1, 0.5, 0.1, 99, c=0.5), "belong to the power-law"),
        (lambda: LevelProof("power-law", 3, 0.1, 0.5, 0.1, 99), "needs a value for c"),
        (lambda: LevelProof("power-law", 3, 0.1, 10, 0.1, 99, 0.5), "0 < delta ≤ 9"),
        (lambda: classic(lambda j: (n - j - 1) / n).at(n=5, lam=99), "z_4 = 0"),
        (lambda: classic(lambda j: 9 / n).at(n=5, lam=99), "z_0 = 1.8"),
        (lambda: classic(1 / n).at(n=5), "give a number for lam"),
        (lambda: classic(1 / n).at(n=5, lam=99, mu=1), "symbols are lam, n, not mu"),
        (lambda: classic(1 / n).at(n=2.5, lam=99), "m must be a whole number"),
        (lambda: classic(1 / n).at(n=10**7, lam=99), "m ≤ 1000001"),
        (lambda: power_law(1 / n, c * log(n)).latex(), "rename yours"),
        (lambda: level_proof(EA(Tournament(k), lam), OneMax(n)), "only power-law"),
        (lambda: level_proof(EA(PowerLaw(c), lam, HeavyTailed()), OneMax(n)), "only for bitwise"),
        (lambda: level_proof(EA(PowerLaw(0.5), 99, chi), OneMax(n)).at(n=4, chi=3), "chi ≤ 2"),
        (lambda: level_proof(EA(PowerLaw(0.5), 99), Jump(n, r)).at(n=4, r=5), "r ≤ 4"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("problem", [OneMax(n), LeadingOnes(n), Jump(n, r)], ids=str)
@pytest.mark.parametrize(
    ("selection", "method"), [(PowerLaw(c), "power-law"), (Tournament(k), "classic")]
)
def test_a_built_in_formula_is_in_the_users_symbols_and_agrees_with_the_numbers(
    problem, selection, method
):
    ea = EA(selection, lam, chi)
    bound, proof = runtime_bound(ea, problem, method), level_proof(ea, problem, method)
    assert not bound.applies
    assert ea.free_symbols | problem.free_symbols < bound.formula.free_symbols
    point = {n: 12, r: 3, c: 0.3, k: 6, chi: 0.8, lam: 20_000}
    given = {x: point[x] for x in ea.free_symbols | problem.free_symbols}
    finite = proof.at(given)
    values = {x.name: value for x, value in given.items()} | finite.parameters
    values["gamma_0"] = values["gamma0"]
    assert float(put(bound.formula, values)) == pytest.approx(finite.value, rel=1e-6)
    assert all(put(x, values) for x in proof.closed_form.provided)
    assert put(proof.closed_form.formula, values) >= finite.value
    # With numbers from the start, the rates are exact and so a little better.
    exact = runtime_bound(ea.at(given), problem.at(given), method).value
    assert exact * (1 - 1e-3) <= finite.value <= 3 * exact


def test_a_built_in_proofs_bound_has_a_certificate_that_checks():
    for selection, method in ((PowerLaw(0.3), "power-law"), (Tournament(8), "classic")):
        bound = level_proof(EA(selection, lam), OneMax(n), method).at(n=12, lam=40_000)
        assert theory.check_certificate(theory.certificate(bound))


def test_the_formula_evaluates_as_any_sympy_expression_does():
    proof = classic(RATES["last"][0])
    value = proof.at(n=30, lam=6000, r=3).value
    assert float(proof.formula.evalf(subs={n: 30, lam: 6000, r: 3})) == pytest.approx(value)
    assert sympy.lambdify([n, lam, r], proof.formula)(30, 6000, 3.0) == pytest.approx(value)


def test_a_formula_states_that_chi_is_at_most_half_of_n():
    bound = runtime_bound(EA(PowerLaw(0.5), lam, chi), LeadingOnes(n), "classic")
    assert not bound.conditions["χ"].relation.subs({n: 10, chi: 6})


def test_listed_levels_print_short_and_with_ln():
    levels = Levels([(10 - j) * a for j in range(10)], [0.5] * 10)
    formula = runtime_bound(EA(PowerLaw(0.5), lam), levels, "classic").formula
    assert isinstance(formula, sympy.Sum)
    assert len(theory.latex(formula)) < 300
    assert r"\ln" in formula._repr_latex_()
    assert r"\log" not in formula._repr_latex_() + classic(1 / n).closed_form._repr_markdown_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_theorems_compile_and_fit_the_page(tmp_path):
    proofs = [
        classic(RATES["jump"][0], sympy.Symbol("λ")),
        classic(lambda j: 1 / (n * log(j + 3) * sympy.Symbol("50%_of#x"))),
        power_law(RATES["geometric"][0]),
        level_proof(EA(PowerLaw(c), lam, chi), Jump(n, r)),
        level_proof(EA(PowerLaw(0.5), lam), Jump(n, 3)),
        level_proof(EA(Tournament(k), lam, chi), Jump(n, r), "classic"),
        level_proof(EA(Tournament(k), lam), LeadingOnes(n), "classic"),
    ]
    body = "\n\n".join(x.latex() for x in [*proofs, proofs[0].least_lam])
    page = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}"
    (tmp_path / "paper.tex").write_text(page + "\n\\end{document}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Overfull" not in done.stdout
