"""The numbers that `theory` returns: floats, or sympy Floats where a float would overflow."""

import decimal
from collections.abc import Mapping
from typing import Any, TypeAlias

import mpmath
import sympy
from flint import arb

from theory.support.numeric.balls import BITS, enclose, precision

Real: TypeAlias = float | sympy.Float

CERTIFIED_DIGITS = 10
MAX_BITS = 2**16

# mpmath's global precision belongs to the user, and to every thread at once.
_MP = mpmath.MPContext()
_MP.prec = BITS


def real(value: Any) -> Real:
    """The nearest `Real` to a number, or to the centre of a ball."""
    number = _mpf(value)
    if number == 0 or not _MP.isfinite(number) or 1e-300 < abs(number) < 1e300:
        return float(number)
    return sympy.Float(number, precision=53)


def evaluate(formula: Any, values: Mapping[sympy.Symbol, Any] | None = None) -> Real:
    """The formula's value, with the precision raised until every digit of the result is right.

    >>> x = sympy.Symbol("x")
    >>> evaluate(1 - (1 - x) ** 10**9, {x: "1e-400"})
    1.00000000000000e-391
    """
    bits = BITS
    while bits <= MAX_BITS:
        with precision(bits):
            value = enclose(formula, values)
            if value.is_finite() and value.rel_accuracy_bits() >= 60:
                return real(value)
        bits *= 2
    if value.is_finite() and value.contains(0) and value.rad() < arb(2) ** (-MAX_BITS // 2):
        return 0.0  # an exact cancellation, which no precision resolves
    raise ValueError(f"{formula} has no finite real value at {values}")


def round_up(value: arb) -> Real:
    """A short decimal that is at least every number in the ball."""
    if not value.is_finite():
        return float("inf")
    top = _mpf(value.upper())
    top += abs(top) * 2**-50  # a margin for the conversions to decimal and back
    return real(_MP.mpf(str(rounded(top, CERTIFIED_DIGITS, decimal.ROUND_CEILING))))


def round_down(value: arb) -> Real:
    """A short decimal that is at most every number in the ball."""
    return 0 - round_up(-value)


def below(value: arb) -> Real:
    """A number just under a ball of non-negative numbers; quicker and closer than `round_down`."""
    nearest = float(value.lower())
    if 1e-300 < nearest < 1e300:
        return nearest * (1 - 2**-50)
    return round_down(value) if value > 0 else 0.0


def floor_of(value: arb) -> int:
    """The floor of the ball's upper end, at any size."""
    mantissa, exponent = map(int, value.upper().man_exp())
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent


def rounded(value: Any, digits: int, rounding: str) -> decimal.Decimal:
    """A number of any size, cut to ``digits`` significant digits in one of decimal's modes."""
    context = decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX)
    return context.create_decimal(str(value)).normalize(context)


def _mpf(value: Any) -> Any:
    if isinstance(value, arb):
        if not value.mid().is_finite():
            return _MP.mpf(float(value.mid()))
        return _MP.mpf(tuple(map(int, value.mid().man_exp())))
    return _MP.mpf(sympy.N(value, 20) if isinstance(value, sympy.Basic) else _MP.convert(value))
