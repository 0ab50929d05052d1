"""Errata of Noever and Baskaran. G_t sums r^−i over i = 0..t, and H_t over i = 0..t−1."""

import mpmath
import sympy

import theory
from theory.takeover import formulas
from verify.errata import Erratum

HALF, TWO = sympy.S.Half, sympy.Integer(2)


def _iterated(ratio: sympy.Rational, share: sympy.Rational, t: int) -> sympy.Rational:
    for _ in range(t):
        share = formulas.STEP.subs({formulas.r: ratio, formulas.P: share})
    return share


def _terms(ratio: sympy.Rational, first: int, last: int) -> sympy.Rational:
    return sum(ratio**-i for i in range(first, last + 1))


def erratum_share_with_one_term_too_many() -> Erratum:
    printed = formulas.share_from_series(TWO, HALF, 1, theory.series_through(2, 1))
    true = _iterated(TWO, HALF, 1)
    source = "Noever and Baskaran, Eqs. 3 and 4 with 5"
    claim = "The share P_t uses Γ_t = G_t, the sum of t + 1 terms."
    remedy = "It needs H_t, the sum of t terms."
    example = "P_1 at r = 2, P_0 = 1/2"
    stands = printed != true == theory.proportion_by_doubling(2, HALF, 1)
    return Erratum(source, claim, remedy, example, printed, true, stands)


def erratum_value_of_the_shorter_sum() -> Erratum:
    printed, true = theory.series_before(1, 1), _terms(sympy.S.One, 0, 1)
    source = "Noever and Baskaran, Eqs. 12, 32 and 33"
    claim = "A sum of t + 1 terms is given the value of t terms, which is t at r = 1."
    remedy = "G_t = H_(t+1), which is t + 1 at r = 1."
    example = "G_1 at r = 1"
    stands = printed != true == theory.series_through(1, 1)
    return Erratum(source, claim, remedy, example, printed, true, stands)


def erratum_limit_of_a_divergent_sum() -> Erratum:
    printed, true = 1 / (1 - HALF), _terms(HALF, 0, 9)
    scaled = HALF**99 * theory.series_before(HALF, 100)
    source = "Noever and Baskaran, Eq. 18"
    claim = "For r < 1, Γ_t tends to 1/(1 − r)."
    remedy = "The sum diverges; it is r^(t−1) H_t that tends to 1/(1 − r). Eq. 19 stands."
    example = "H_10 at r = 1/2"
    stands = bool(true > printed and abs(scaled - printed) < 1e-20)  # the terms are positive
    return Erratum(source, claim, remedy, example, printed, true, stands)


def erratum_takeover_of_a_losing_allele() -> Erratum:
    n = 100
    printed = tuple(float(mpmath.log(x / n, 0.5)) for x in ((n - 1) ** 2, n - 1))
    losses = [theory.takeover_time(HALF, n, case=case) for case in ("worst", "average")]
    ends = [_iterated(HALF, loss.start, loss.generation or 0) for loss in losses]
    source = "Noever and Baskaran, Eqs. 21 and 22"
    claim = "For r < 1, ln((n − 1)²/n)/ln r and ln((n − 1)/n)/ln r are takeover times."
    remedy = (
        "The allele is lost. Its share falls to 1/n in 2 ln(n − 1)/ln(1/r) generations from "
        "1 − 1/n, and in half as many from 1/2."
    )
    example = "The worst and the average time at n = 100, r = 1/2"
    stands = printed[0] < 0 and all(end * n <= 1 for end in ends)
    true = tuple(loss.value for loss in losses)
    return Erratum(source, claim, remedy, example, printed, true, stands)


def erratum_doubling_off_by_one() -> Erratum:
    p = 2

    def share(exponent: int) -> sympy.Rational:
        doubled = (1 + TWO**-p) * theory.series_through(2, p - 1)
        return formulas.share_from_series(TWO, HALF, exponent, doubled)

    printed, true = share(2 * p - 1), _iterated(TWO, HALF, 2 * p - 1)
    source = "Noever and Baskaran, Eq. 27"
    claim = "P_(2p−1) = P_0 r^(2p−1)/(1 + P_0 (1 + r^−p) G_(p−1) r^(2p−2) (r − 1))."
    remedy = "With both exponents raised by one, the formula gives P_(2p)."
    example = "P_3 at r = 2, P_0 = 1/2, p = 2"
    stands = printed != true and share(2 * p) == _iterated(TWO, HALF, 2 * p)
    return Erratum(source, claim, remedy, example, printed, true, stands)


def erratum_sign_in_the_interval_sum() -> Erratum:
    p, z = 2, -1 / TWO
    earlier = (1 + z ** (p // 2)) * theory.series_through(2, p // 2 - 1)
    printed, true = theory.series_through(2, 2 * p - 1) - earlier, _terms(TWO, p, 2 * p - 1)
    source = "Noever and Baskaran, Eq. 30"
    claim = "The interval sum is G_(2p−1) − (1 + z^(p/2)) G_(p/2−1), with z = −1/r."
    remedy = "The sign of z is wrong at p = 2. The sum is G_(2p−1) − G_(p−1) = r^−p G_(p−1)."
    example = "The interval sum at r = 2, p = 2"
    stands = printed != true == theory.interval_sum(2, p)
    return Erratum(source, claim, remedy, example, printed, true, stands)


def erratum_interval_sum_as_growth() -> Erratum:
    printed = theory.interval_sum(2, 8)
    true = _iterated(TWO, HALF, 15) - _iterated(TWO, HALF, 7)
    right = theory.proportion_by_doubling(2, HALF, 15) - theory.proportion_by_doubling(2, HALF, 7)
    source = "Noever and Baskaran, Eq. 31"
    claim = "The difference G_(2p−1) − G_(p−1) is the growth of the population."
    remedy = "The growth is P_(2p−1) − P_(p−1), which also depends on P_0."
    example = "The growth from t = 7 to 15 at r = 2, P_0 = 1/2"
    stands = printed != true == right
    return Erratum(source, claim, remedy, example, float(printed), float(true), stands)
