"""What is proved of a user's β, against mpmath at high precision."""

import itertools
import math
import random

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from sympy import Max, Min, Rational, exp, log, pi, sin, sqrt, tanh

import theory
from theory import ExponentialRanking, LinearRanking, PowerLaw, Ranking, Tournament, Truncation
from theory.model.shape import Shape, shape_of
from theory.support.curves.germs import germ
from theory.support.curves.properties import end_slope, is_concave, obstacle_to_rising
from theory.support.curves.signs import taylor_enclosure
from theory.support.numeric import ball, interval, precision
from theory.symbols import gamma as g

LOGARITHMIC, RATIO = log(1 + 9 * g) / log(10), 3 * g / (1 + 2 * g)
CONCAVE = [
    LOGARITHMIC,
    RATIO,
    sqrt(g),
    1 - (1 - g) ** 2,
    1 - (1 - g) ** 3,
    (1 - exp(-3 * g)) / (1 - exp(-3)),
    tanh(3 * g) / tanh(3),
    sin(pi * g / 2),
    g * (1 - log(g)),
    2 * g - g ** Rational(3, 2),
]
NOT_CONCAVE = [g**2, exp(1 - 1 / g), g ** (Rational(1, 2) + g), 3 * g**2 - 2 * g**3]
TINY = mpmath.mpf(10) ** -60


def precise(formula):
    return sympy.lambdify(g, formula, [{"Min": min, "Max": max}, "mpmath"])


def assert_slope(claimed, chord):
    if claimed == sympy.oo:
        assert chord > 100
    else:
        assert float(claimed) == pytest.approx(float(chord), rel=1e-14, abs=1e-25)


@pytest.mark.parametrize("kink", [Min, Max])
def test_the_end_slopes_of_every_pair(kink):
    with mpmath.workdps(200):
        for a, b in itertools.combinations(CONCAVE + NOT_CONCAVE, 2):
            formula = kink(a, b, evaluate=False)
            beta = precise(formula)
            assert_slope(end_slope(formula, 0), beta(TINY) / TINY)
            assert_slope(end_slope(formula, 1), (1 - beta(1 - TINY)) / TINY)


@pytest.mark.full
@pytest.mark.parametrize("kink", [Min, Max, lambda a, b: (a + b) / 2])
def test_concavity_of_every_pair_agrees_with_second_differences(kink):
    for a, b in itertools.combinations(CONCAVE + NOT_CONCAVE, 2):
        selection = Ranking(lambda _, a=a, b=b: kink(a, b))
        bends = np.diff(selection.cumulative(np.linspace(0, 1, 4001)), 2)
        assert shape_of(selection).is_concave == (bends.max() < 1e-14), selection


def test_a_kink_at_the_start_gets_the_right_threshold_and_sparsity():
    lower, upper = (Ranking(lambda _, x=x: x(LOGARITHMIC, RATIO)) for x in (Min, Max))
    assert theory.error_threshold(lower) == pytest.approx(math.log(3))
    assert theory.max_sparsity(upper, alpha=1, chi=1.3).lower > 0.1


def test_a_slope_too_close_to_tell_certifies_no_zero():
    # With β = γ + aγ(1 − γ) and α = 1, the greatest ε tends to a/2.
    found = theory.max_sparsity(Ranking(lambda _: g + exp(-200) * g * (1 - g)), alpha=1)
    assert found.lower <= math.exp(-200) / 2 <= found.upper


@pytest.mark.parametrize(
    "formula",
    [
        *CONCAVE,
        Min(LOGARITHMIC, RATIO),
        sympy.expand(1 - (1 - g) ** 60),
        (sympy.expand(1 - (1 - g) ** 20) + sqrt(g)) / 2,
        (exp(800) - exp(800 * (1 - g))) / (exp(800) - 1),
        sqrt(1 - (1 - g) ** 2),
        g + sin(pi * g) / pi,
        1 - (1 - Min(1, Rational(137, 100) * g)) ** 3,
        (1 + 2 * g - abs(1 - 2 * g)) / 2,
        Max(sqrt(g), g),
        sqrt(3 * g**2 - 2 * g**3),
        sum(Min(1, k * g) for k in range(2, 12)) / 10,
    ],
    ids=lambda x: str(x)[:30],
)
def test_concave_rankings_are_proved_so(formula):
    assert shape_of(Ranking(lambda _: formula)).is_concave


@pytest.mark.parametrize(
    "formula",
    [
        *NOT_CONCAVE,
        Max(LOGARITHMIC, RATIO),
        g + sin(2 * pi * g) / (2 * pi),
        sympy.floor(2 * g) / 2,
        Min(1, 2 * g) ** 2,
        RATIO.subs(g, exp(1 - 1 / g)),
        # Kinks that bend up: between grid points, at the end of a box, and under a minus sign.
        sqrt(g) + Max(0, g - Rational(1, 3)) / 10**20,
        (g + 2 * Max(0, g - Rational(1, 2))) / 2,
        2 * g - Min(1, 2 * g) / 2 - g / 2,
        sqrt(g) + exp(-(10**18) * (g - Rational(1, 7)) ** 2) / 10**15,
    ],
    ids=lambda x: str(x)[:30],
)
def test_other_rankings_rise_and_are_not_called_concave(formula):
    assert obstacle_to_rising(formula) == ""
    assert not is_concave(formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (g + exp(-(10**18) * (g - Rational(33_334, 10**5)) ** 2), "falls near γ = 0.333"),
        (g + Max(0, 1 - 10**9 * abs(g - Rational(612_345, 10**6))), "falls near γ = 0.612"),
        (g + Rational(1, 10**30) / (Rational(3, 10) - g), "unbounded near γ = 0.3"),
        (g + sqrt((g - Rational(1, 3)) ** 2 - Rational(1, 10**20)) / 10**15, "undefined"),
        (g - sympy.floor(2 * g) / 10**15, "steps"),
        (1 + log(g), "β.0. = -inf"),
    ],
    ids=range(6),
)
def test_a_fault_narrower_than_any_grid_is_refused(formula, message):
    with pytest.raises(ValueError, match=message):
        Ranking(lambda _: formula)


@pytest.mark.parametrize(
    "formula",
    [
        exp(1 - 1 / g),
        g * (1 - log(g)),
        sympy.expand(1 - (1 - g) ** 20),
        (exp(800 * g) - 1) / (exp(800) - 1),
        (exp(800) - exp(800 * (1 - g))) / (exp(800) - 1),
        Max(g ** (Rational(1, 2) + g), 1 - (1 - g) ** 2),
    ],
    ids=range(6),
)
def test_forms_that_floats_cannot_evaluate_have_their_values(formula):
    selection, shares = Ranking(lambda _: formula), [0.001, 0.5, 0.999]
    with mpmath.workdps(500):
        expected = [0, *(float(precise(formula)(mpmath.mpf(x))) for x in shares), 1]
    assert selection.cumulative([0, *shares, 1]) == pytest.approx(expected, rel=1e-12, abs=1e-15)
    assert sum(selection.probability(rank, 5) for rank in range(1, 6)) == pytest.approx(1)
    assert theory.error_threshold(selection) > 0
    with precision():
        assert shape_of(selection).beta(interval(0, 0.5)).contains(ball(expected[2]) * 0.999)


def test_a_slope_that_is_undefined_at_zero_still_gets_a_witness():
    selection = Ranking(lambda _: Max(g ** (Rational(1, 2) + g), 1 - (1 - g) ** 2))
    assert theory.max_sparsity(selection, 0.5).certified


@pytest.mark.parametrize(
    ("selection", "slope"),
    [
        (PowerLaw(0.3), 0.3),
        (Tournament(10**9), 0),
        (Tournament(1), 1),
        (LinearRanking(1.5), 0.5),
        (ExponentialRanking(2), 2 / math.expm1(2)),
        (ExponentialRanking(1e-30), 1),
        (Truncation(8), 0),
        (Truncation(1), 1),
    ],
    ids=str,
)
def test_the_families_are_concave_with_their_final_slopes(selection, slope):
    assert Shape(selection.formula).is_concave  # which `shape_of` takes as known
    with precision():
        assert float(shape_of(selection).final_slope) == pytest.approx(slope, rel=1e-14, abs=0)


def nested(rng, depth):
    """A random β: kinks inside kinks, under weights of both signs, and inside other formulas."""
    if depth == 0:
        k, corner = Rational(rng.choice([5, 6, 8, 12]), 4), Rational(rng.choice([3, 4, 6, 9]), 12)
        ramp = Max(0, (g - corner) / (1 - corner))
        return rng.choice([g, g**corner, 1 - (1 - g) ** k, Min(1, k * g), RATIO, g**k, ramp])
    a, b = nested(rng, depth - 1), nested(rng, rng.randrange(depth))
    w = rng.choice([Rational(1, 2), 1 - Rational(1, 10**12), Rational(11, 10), 2])
    joins = [Min, Max, lambda a, b: w * a + (1 - w) * b, lambda a, b: a.subs(g, b)]
    return rng.choice(joins)(a, b)


@pytest.mark.parametrize("count", [20, pytest.param(300, marks=pytest.mark.full)])
def test_no_random_formula_is_wrongly_proved_to_rise_or_to_be_concave(count):
    rng, seen = random.Random(1), set()
    with mpmath.workdps(100):
        shares = [mpmath.mpf(i) / 120 for i in range(1, 120)]
        for formula in (nested(rng, rng.choice([1, 2])) for _ in range(count)):
            if not obstacle_to_rising(formula):
                values = np.array([0, *map(precise(formula), shares), 1])
                assert np.diff(values).min() > -1e-80, formula
                assert not is_concave(formula) or np.diff(values, 2).max() < 1e-80, formula
                seen.add(is_concave(formula))
    assert seen == {True, False}


SMOOTH = st.sampled_from([*CONCAVE, *NOT_CONCAVE, g, g ** Rational(5, 2), g * log(g) ** 2])


@given(SMOOTH, SMOOTH, st.integers(2, 30), st.integers(0, 40))
def test_a_germ_holds_the_values_within_its_reach(a, b, reach, further):
    formula = a - b
    with precision(512), mpmath.workdps(300):
        found, share = germ(formula, arb(2) ** -reach), mpmath.mpf(2) ** -(reach + further)
        scale = share**found.power * mpmath.log(1 / share) ** found.logs
        value = ball(precise(formula)(share) / scale)
        assert found.factor.overlaps(value * arb(1, "1e-100"))


@given(SMOOTH, SMOOTH, st.integers(0, 99), st.integers(1, 100), st.integers(1, 10))
def test_a_taylor_enclosure_holds_the_values(a, b, start, width, tenths):
    with precision(), mpmath.workdps(60):
        found = taylor_enclosure(
            a - b, interval(Rational(start, 100), Rational(start + width, 100))
        )
        value = ball(precise(a - b)(mpmath.mpf(10 * start + tenths * width) / 1000).real)
        assert found.overlaps(value + arb(0, "1e-50"))
