"""Three ways to get numbers from one sympy formula: `fast`, `enclose` and `evaluate`.

Formulas are written as papers print them, and `stable` rewrites the parts that would cancel.

Enclosures are arb's balls. Overlapping balls compare False both ways, and a NaN ball compares False
with everything, so only a comparison that comes out True proves anything.

What `theory` returns is a `Real`: a float, or a sympy Float where a float would overflow.
"""

import decimal
import operator
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce
from typing import Any, TypeAlias

import mpmath
import numpy as np
import sympy
from flint import arb, ctx, fmpq
from sympy.codegen.cfunctions import expm1, log1p

from theory.support.arguments import exact


class AtLeastOnce(sympy.Function):
    """1 − (1 − p)^k: the chance of a success in k trials."""


def stable(formula: sympy.Expr) -> sympy.Expr:
    """The same formula, with 1 − (1 − p)^k, 1 − e^x and ln(1 + x) as single operations."""
    return sympy.bottom_up(formula, _fuse)


def _fuse(node: sympy.Basic) -> sympy.Basic:
    if isinstance(node, sympy.log) and _starts_with_one(node.args[0]):
        return log1p(node.args[0] - 1, evaluate=False)
    if _starts_with_one(node):
        rest = 1 - node
        if isinstance(rest, sympy.exp):
            return -expm1(rest.args[0], evaluate=False)
        if rest.is_Pow and _starts_with_one(rest.base) and rest.exp.is_positive:
            return AtLeastOnce(1 - rest.base, rest.exp)
    return node


def _starts_with_one(node: sympy.Basic) -> bool:
    return node.is_Add and sympy.S.One in node.args


def _at_least_once_in_floats(p: Any, k: Any) -> Any:
    with np.errstate(all="ignore"):
        return np.where(p < 0.5, -np.expm1(k * np.log1p(-p)), 1 - (1 - p) ** k)[()]


@lru_cache(maxsize=1024)
def fast(formula: sympy.Expr, *symbols: sympy.Symbol) -> Callable[..., Any]:
    """The formula as a numpy function of ``symbols``, for searches and drawings. Not certified."""
    modules = [{"AtLeastOnce": _at_least_once_in_floats}, "numpy"]
    return sympy.lambdify(symbols, stable(formula), modules)


BITS = 128
_PRECISION_LOCK = threading.Lock()
_asked: list[int] = []  # the user's own precision, and then that of each open block


@contextmanager
def precision(bits: int = BITS) -> Iterator[None]:
    """Work at ``bits`` of precision or more inside a ``with`` block, and restore the old one after.

    flint has one precision for the whole process, so the greatest of all open blocks holds.
    """
    with _PRECISION_LOCK:
        _asked.extend([bits] if _asked else [ctx.prec, bits])
        ctx.prec = max(_asked[1:])
    try:
        yield
    finally:
        with _PRECISION_LOCK:
            del _asked[_asked.index(bits, 1)]
            ctx.prec = max(_asked[1:]) if _asked[1:] else _asked.pop()


def ball(value: Any) -> arb:
    """A ball around a number. A float is read as its decimal: 0.29 is 29/100."""
    if isinstance(value, arb | int):
        return arb(value)
    if isinstance(value, float):
        return arb(value) if value.is_integer() and abs(value) < 2**53 else arb(str(value))
    if hasattr(value, "_mpf_") and not isinstance(value, sympy.Rational | sympy.NumberSymbol):
        sign, mantissa, exponent, _ = value._mpf_  # may lie far outside a float's range
        return arb(((-1) ** sign * int(mantissa), int(exponent)))
    if isinstance(value, sympy.Expr) and not value.is_Rational:
        return enclosure(value)()
    number = exact(value)
    return arb(fmpq(number.p, number.q))


def interval(low: Any, high: Any) -> arb:
    """A ball that holds every number from ``low`` to ``high``."""
    return ball(low).union(ball(high))


def enclose(formula: Any, values: Mapping[sympy.Symbol, Any] | None = None) -> arb:
    """A ball that holds the formula's value, at the current precision."""
    values = values or {}
    return enclosure(sympy.S(formula), *values)(*map(ball, values.values()))


@lru_cache(maxsize=4096)
def enclosure(formula: sympy.Expr, *symbols: sympy.Symbol) -> Callable[..., arb]:
    """The formula as a function from balls, one for each symbol, to a ball."""
    compiled = _compile(stable(formula), symbols)
    return lambda *balls: compiled(balls)


def _compile(node: sympy.Basic, symbols: Sequence[sympy.Symbol]) -> Callable[[Sequence[arb]], arb]:
    if node in symbols:
        return operator.itemgetter(symbols.index(node))
    if node.is_Integer:
        whole = arb(int(node))
        return lambda _: whole
    if node.is_Rational:
        fraction = fmpq(node.p, node.q)
        return lambda _: arb(fraction)
    if node.is_Float:
        return lambda _: ball(node)
    if node.is_Symbol:
        raise ValueError(f"{node} has no value")
    if node.func not in _OPERATIONS:
        raise ValueError(f"{node} cannot be enclosed: {node.func.__name__} is not supported")
    operation = _OPERATIONS[node.func]
    parts = [_compile(argument, symbols) for argument in node.args]
    return lambda balls: operation(*[part(balls) for part in parts])


def _power(base: arb, exponent: arb) -> arb:
    # A NaN contains 0 too, and must stay NaN.
    if exponent > 0 and base.is_finite() and base.contains(0) and not exponent.is_integer():
        # arb gives NaN here. The power is real only where base ≥ 0, and rises from 0.
        return arb(0).union(base.upper() ** exponent) if base.upper() > 0 else arb(0)
    return base**exponent


def _at_least_once(p: arb, k: arb) -> arb:
    return -(k * (-p).log1p()).expm1() if p < 0.5 else 1 - _power(1 - p, k)


def _heaviside(x: arb, at_zero: arb) -> arb:
    return arb(1) if x > 0 else arb(0) if x < 0 else interval(0, 1)


_OPERATIONS: dict[type, Callable[..., arb]] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Min: lambda *balls: reduce(arb.min, balls),
    sympy.Max: lambda *balls: reduce(arb.max, balls),
    sympy.Pow: _power,
    AtLeastOnce: _at_least_once,
    sympy.Heaviside: _heaviside,
    sympy.Abs: abs,
    sympy.exp: arb.exp,
    sympy.log: arb.log,
    expm1: arb.expm1,
    log1p: arb.log1p,
    sympy.sin: arb.sin,
    sympy.cos: arb.cos,
    sympy.tanh: arb.tanh,
    sympy.floor: arb.floor,
    sympy.ceiling: arb.ceil,
    sympy.factorial: lambda n: (n + 1).gamma(),
    sympy.binomial: lambda n, k: (n - k + 1).rising(k) / (k + 1).gamma(),
    sympy.LambertW: lambda x, branch=0: x.lambertw(int(arb(branch).unique_fmpz())),
    type(sympy.E): arb.const_e,
    type(sympy.pi): arb.pi,
}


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
