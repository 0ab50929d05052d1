import time
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
import sympy
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from theory.support.arguments import exact, integer, plain
from theory.support.conditions import certify
from theory.support.display import Table, digits
from theory.support.numeric import (
    ball,
    below,
    enclose,
    evaluate,
    interval,
    precision,
    round_down,
    round_up,
)

x, y = sympy.symbols("x y", positive=True)
FORMULAS = [
    1 - (1 - x) ** y,
    sympy.log(1 + x) / (1 - sympy.exp(-y)),
    sympy.Min(x, sympy.Rational(1, 3)) + sympy.Max(y, sympy.sqrt(x)),
    sympy.LambertW(-x / 3, -1),
]


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
@given(st.fractions("1/1000", "999/1000"), st.fractions("1/10", 100))
def test_enclosures_hold_what_mpmath_finds(formula, a, b):
    with precision():
        enclosed = enclose(formula, {x: a, y: b})
        assert enclosed.rel_accuracy_bits() > 90
    with precision(400), mpmath.workprec(400):
        found = sympy.lambdify((x, y), formula, "mpmath")(
            *(mpmath.mpf(v.numerator) / v.denominator for v in (a, b))
        )
        assert enclosed.overlaps(ball(found) * arb(1, "1e-100"))


def test_a_ball_that_touches_zero_has_a_root():
    assert enclose(sympy.sqrt(x), {x: interval(0, 4)}).contains(interval(0.001, 1.999))


def test_unknown_nodes_are_rejected():
    with pytest.raises(ValueError, match="zeta"):
        enclose(sympy.zeta(x), {x: 2})


@given(st.integers(1, 10**30), st.integers(-3000, 3000))
def test_rounding_goes_outwards_at_any_size(mantissa, exponent):
    with precision():
        value = arb((mantissa, exponent))
        assert ball(round_down(value)) <= value <= ball(round_up(value))
        assert arb(digits(round_up(value), 3, "up")) >= value
        assert ball(round_up(value)) / value < 1 + 2e-9


def test_no_global_precision_is_left_changed():
    before = ctx.prec, mpmath.mp.prec
    assert digits(evaluate(1 - (1 - x) ** y, {x: "1e-400", y: 10**9})) == "1e-391"
    assert (ctx.prec, mpmath.mp.prec) == before


def test_a_condition_holds_fails_or_is_undecided():
    status = [
        certify("", 3 * x >= 1, {x: v}).status
        for v in (1, 0.1, interval(0, 1), sympy.Rational(1, 3))
    ]
    assert status == ["holds", "fails", "undecided", "holds"]


def test_text_stays_text_in_latex_and_notebooks():
    table = Table(r"\input{x} $_50% <b>", [("a|b", sympy.log(x))])
    assert r"\textbackslash{}input\{x\} \$\_50\%" in table.latex()
    assert r"\ln" in table.latex()
    assert not {"<b>", "a|b", "$_"} & set(table._repr_markdown_().split())


def test_each_thread_gets_its_precision_and_the_users_returns():
    def work(bits):
        with precision(bits):
            time.sleep(0.002)
            return ctx.prec >= bits, round_up(arb(1) / 3)

    before, wanted = (ctx.prec, mpmath.mp.prec), list(range(100, 120))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, wanted)) == [(True, 0.3333333334)] * len(wanted)
    assert (ctx.prec, mpmath.mp.prec) == before


def test_a_users_low_mpmath_precision_changes_no_result():
    with mpmath.workdps(3):
        assert (evaluate(1 / x, {x: 3}), round_up(arb(1) / 3)) == (1 / 3, 0.3333333334)


def test_what_is_unknown_stays_unknown():
    assert not enclose(sympy.sqrt(1 / x), {x: interval(0, 1)}).is_finite()
    assert not enclose(sympy.sqrt(sympy.log(x)), {x: interval(0, 2)}).is_finite()
    assert certify("", x >= 1, {x: 1 - sympy.exp(-800)}).status != "holds"
    assert below(arb(10) ** 400) < 10**400


def test_integers_of_any_length_have_a_text():
    huge = sympy.Rational(10**5000, 3**11000)
    assert exact(plain(huge)) == huge
    table = Table("", [(huge, 7**6000, huge * x + 1 / huge)])
    assert len(repr(table) + table.latex()) < 500
    with pytest.raises(ValueError, match="≤ 5, not 1e5000"):
        integer("n", 10**5000, most=5)
