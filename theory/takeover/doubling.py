"""Euler's doubling device: the series of Noever and Baskaran in O(log t) steps.

They call two sums Γ_t. Here `series_before` stops before r^−t and `series_through` includes it.
Every function answers in the kind of its ratio: symbols, exact rationals or mpmath numbers.
"""

from collections.abc import Callable
from typing import Any

import mpmath
import sympy
from flint import fmpq

from theory.support.arguments import integer, is_symbolic, plain, rational
from theory.takeover import formulas
from theory.takeover.laws import LARGEST

MAX_BITS = 10**7  # of an exact result
MAX_FACTORS = 1000


def series_before(ratio: Any, t: Any) -> Any:
    """H_t = 1 + 1/r + … + r^−(t−1), the sum of t terms in the share.

    Parameters
    ----------
    ratio : number, symbol or mpmath.mpf
        The fitness ratio r. A number gives an exact fraction, and the others their own kind.
    t : int or symbol

    References
    ----------
    Eq. 13 of Noever and Baskaran.

    Examples
    --------
    >>> series_before(2, 3), series_before(sympy.Symbol("r"), 4)
    (7/4, (1 + r**(-2))*(1 + 1/r))
    >>> series_before(mpmath.mpf(2), 10**18)
    mpf('2.0')
    """
    if is_symbolic(t):
        ratio = ratio if is_symbolic(ratio) else rational("ratio", ratio, above=0)
        closed = formulas.t if ratio == 1 else formulas.SERIES_BEFORE
        return closed.subs({formulas.r: ratio, formulas.t: t}, simultaneous=True)
    t = _generation(t)
    return _in_kind(lambda r: _double(r, t), t, ratio)


def series_through(ratio: Any, t: Any) -> Any:
    """G_t = 1 + 1/r + … + r^−t, the sum of t + 1 terms.

    Parameters
    ----------
    ratio : number, symbol or mpmath.mpf
        The fitness ratio r. A number gives an exact fraction, and the others their own kind.
    t : int or symbol

    References
    ----------
    Eq. 5 of Noever and Baskaran.

    Examples
    --------
    >>> series_through(2, 3)
    15/8
    """
    return series_before(ratio, (t if is_symbolic(t) else _generation(t)) + 1)


def doubling_factors(ratio: Any, q: int) -> list[Any]:
    """The q factors 1 + r^−1, 1 + r^−2, 1 + r^−4, … of G_t at t = 2^q − 1.

    Parameters
    ----------
    ratio : number, symbol or mpmath.mpf
        The fitness ratio r. A number gives an exact fraction, and the others their own kind.
    q : int

    References
    ----------
    Eqs. 25–29 of Noever and Baskaran.

    Examples
    --------
    >>> doubling_factors(2, 3)
    [3/2, 5/4, 17/16]
    """
    q = integer("q", q, least=0, most=MAX_FACTORS)

    # The largest is made first, so that a refusal comes at once.
    powers = [2**i for i in reversed(range(q))]
    return [_in_kind(lambda r, p=p: 1 + r**-p, p, ratio) for p in powers][::-1]


def interval_sum(ratio: Any, p: int) -> Any:
    """G_{2p−1} − G_{p−1} = r^−p G_{p−1}: the terms of one doubling.

    Parameters
    ----------
    ratio : number, symbol or mpmath.mpf
        The fitness ratio r. A number gives an exact fraction, and the others their own kind.
    p : int

    References
    ----------
    Eqs. 30 and 31 of Noever and Baskaran.

    Examples
    --------
    >>> interval_sum(2, 2)
    3/8
    """
    p = integer("p", p, least=1, most=LARGEST)
    return _in_kind(lambda r: r**-p * _double(r, p), 2 * p, ratio)


def proportion_by_doubling(ratio: Any, start: Any, t: int) -> Any:
    """P_t from the series: an exact fraction where the ratio is one.

    Parameters
    ----------
    ratio : number, symbol or mpmath.mpf
        The fitness ratio r. A number gives an exact fraction, and the others their own kind.
    start : number or symbol
        The first share.
    t : int

    References
    ----------
    Eq. 4, with H_t for G_t, of Noever and Baskaran.

    Examples
    --------
    >>> proportion_by_doubling(ratio=2, start=0.5, t=3)
    8/9
    """
    t = _generation(t)
    start = start if is_symbolic(start) else rational("start", start, least=0, most=1)

    def share(r: Any, first: Any) -> Any:
        if first == 1:  # for r < 1 the denominator would cancel
            return first
        return formulas.share_from_series(r, first, t, _double(r, t))

    return _in_kind(share, t, ratio, start)


def _double(ratio: Any, t: int) -> Any:
    """H_t, along the binary digits of t."""
    total, power = 0 * ratio, ratio**0  # H_p and r^−p, at p = 0
    for digit in f"{t:b}":
        total, power = (1 + power) * total, power * power
        if digit == "1":
            total, power = 1 + total / ratio, power / ratio
    return total


def _generation(t: Any) -> int:
    return integer("t", t, least=0, most=LARGEST)


def _in_kind(function: Callable[..., Any], t: int, ratio: Any, *shares: Any) -> Any:
    """Apply a function, of degree t in the ratio, in the arithmetic that the ratio asks for."""
    if is_symbolic(ratio):
        return function(ratio, *shares)
    exact = rational("ratio", ratio, above=0)
    if isinstance(ratio, mpmath.mpf) and not is_symbolic(*shares):
        finer = mpmath.mp.clone()  # the global precision belongs to every thread at once
        # Every squaring doubles the relative error, and 1 − P_0 may cancel.
        finer.prec += t.bit_length() + sum(x.q.bit_length() for x in shares) + 20
        return mpmath.mpf(function(finer.mpf(ratio), *(finer.mpf(x.p) / x.q for x in shares)))
    if t * (max(exact.p, exact.q) - 1).bit_length() > MAX_BITS:
        raise ValueError(
            f"the power {t} of the ratio {plain(exact)} gives an exact fraction of more than "
            f"{MAX_BITS} bits: pass the ratio as an mpmath.mpf"
        )
    if isinstance(ratio, sympy.Expr) and not ratio.is_Number:  # a constant such as e
        return function(ratio, *shares)
    if is_symbolic(*shares):
        return function(exact, *shares)
    value = function(*(fmpq(x.p, x.q) for x in (exact, *shares)))
    return sympy.Rational.from_coprime_ints(int(value.p), int(value.q))
