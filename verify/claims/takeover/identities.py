"""Noever and Baskaran's formulas against sympy's solution, and against direct sums and limits."""

from collections.abc import Sequence

import mpmath
import sympy
from sympy import log

import theory
from theory.support.display import digits
from theory.symbols import n
from theory.takeover import formulas
from theory.takeover.formulas import DECAY, EXACT, GROWTH, NEUTRAL, P0, P, Pf, X, r, t
from verify.claims import NOEVER, Evidence, Kind, Lab, Outcome, claim


def _all_zero(differences: Sequence[sympy.Expr]) -> Outcome:
    failed = sum(sympy.cancel(x) != 0 and sympy.simplify(x) != 0 for x in differences)
    detail = f"{len(differences) - failed} of {len(differences)} differences simplify to 0."
    return Outcome(not failed, "exact", detail)


def _power_of(time: sympy.Expr) -> sympy.Expr:
    """r^time, which is free of logarithms."""
    return sympy.exp(time * log(r))


@claim(f"{NOEVER}, Eqs. 1–4, 14–17, 34", Kind.IDENTITY, Evidence.SYMBOLIC)
def recursion_solved(lab: Lab) -> Outcome:
    """The exact share and times solve the recursion.

    The closed forms against the solution that sympy finds for the recursion.
    """
    solved = formulas.solve_recursion()
    return _all_zero(
        [
            formulas.STEP - r * P / (r * P + (1 - P)),  # a share of the total fitness
            formulas.INVERSE_STEP - 1 / formulas.STEP.subs(P, 1 / X),
            theory.proportion(r, P0, t) - solved,
            theory.proportion(r, P0, t, complement=True) - (1 - solved),
            formulas.share_from_series(r, P0, t, formulas.SERIES_BEFORE) - solved,
            solved.subs(t, theory.takeover_time(r, start=P0, end=Pf)) - Pf,
            solved.subs({P0: 1 / n, t: theory.takeover_time(r, n)}) - (1 - 1 / n),
            solved.subs({P0: sympy.S.Half, t: theory.takeover_time(r, n, case="average")})
            - (1 - 1 / n),
            NEUTRAL.share - solved.subs(r, 1),
        ]
    )


@claim(f"{NOEVER}, Eqs. 5, 12, 13, 25–33", Kind.IDENTITY, Evidence.SYMBOLIC)
def doubling_sums(lab: Lab) -> Outcome:
    """Doubling gives both series exactly.

    The series, their product form and their intervals against term-by-term sums.
    """

    def terms(first: int, stop: int) -> sympy.Expr:
        return sum((r**-i for i in range(first, stop)), sympy.S.Zero)

    differences = []
    for k in range(12):
        differences += [
            theory.series_before(r, k) - terms(0, k),
            theory.series_through(r, k) - terms(0, k + 1),
            theory.series_before(r, t).subs(t, k) - terms(0, k),
            formulas.SERIES_THROUGH.subs(t, k) - terms(0, k + 1),
            theory.series_before(1, k) - k,
            theory.interval_sum(r, k + 1) - terms(k + 1, 2 * k + 2),
            theory.proportion_by_doubling(r, P0, k) - formulas.solve_recursion().subs(t, k),
        ]
    differences += [sympy.prod(theory.doubling_factors(r, q)) - terms(0, 2**q) for q in range(6)]
    return _all_zero(differences)


@claim(f"{NOEVER}, Eqs. 7–11, 18–20", Kind.IDENTITY, Evidence.SYMBOLIC)
def long_time_forms(lab: Lab) -> Outcome:
    """The long-time forms err by what they state.

    The approximations follow from the limits of the series, and err by what they state.
    """
    power = sympy.Dummy(positive=True)
    rising = formulas.SERIES_BEFORE.subs(r**-t, 0)  # r > 1
    falling = sympy.cancel((r ** (t - 1) * formulas.SERIES_BEFORE).expand().subs(r**t, power))
    differences = [
        rising - r / (r - 1),
        GROWTH.share - formulas.share_from_series(r, P0, t, rising),
        DECAY.share - formulas.share_from_series(r, P0, t, falling.subs(power, 0) / r ** (t - 1)),
        _power_of(GROWTH.time_error) - 1 / (1 - P0),
        _power_of(theory.takeover_time(r, n, regime="growth")) - n * (n - 1),
        _power_of(theory.takeover_time(r, n, case="average", regime="growth")) - 2 * (n - 1),
    ]
    for regime in (GROWTH, DECAY):
        share: sympy.Expr = theory.proportion(r, P0, t, regime=regime.name)
        error = theory.proportion_error(r, P0, t, regime=regime.name)
        differences += [
            share.subs(t, regime.time) - Pf,
            share - error - formulas.solve_recursion(),
            _power_of(regime.time) - _power_of(EXACT.time) * _power_of(regime.time_error),
        ]
    return _all_zero(differences)


@claim(f"{NOEVER}, Eqs. 13–16", Kind.IDENTITY, Evidence.COMPUTATION)
def extremes_keep_their_digits(lab: Lab) -> Outcome:
    """Shares and times keep their digits at the extremes.

    Where floats fail, against the plain formulas in 1000-digit arithmetic.
    """
    with mpmath.workdps(1000):
        mpf, ratio, size = mpmath.mpf, "1.000000000001", 10**17
        slow, far = mpf(ratio), mpf(2) ** 2000 / 100
        errors = [
            abs(mpf(value) / true - 1)
            for value, true in (
                (theory.takeover_time(ratio, size).value, mpmath.log((size - 1) ** 2, slow)),
                (theory.proportion(2, 0.01, 2000, complement=True), 1 - far / (far + mpf("0.99"))),
                (theory.proportion(ratio, 0.5, 10**12), 1 - 1 / (1 + slow**10**12)),
            )
        ]
        with mpmath.workdps(15):
            near = 1 + mpf(2) ** -52
            doubled = theory.series_before(near, 10**15)
        errors.append(abs(doubled * (1 - 1 / near) / (1 - near ** -(10**15)) - 1))
    worst = float(max(errors))
    return Outcome(
        worst < 1e-15,
        f"relative error {digits(worst, 1)}",
        "At r = 1 + 1e-12, at size 1e17, for 1 − P near 1e-600, and for 1e15 terms by doubling.",
    )
