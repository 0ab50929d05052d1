"""Rigorous enclosures of sympy formulas, in arb's ball arithmetic.

Overlapping balls compare False both ways, and a NaN ball compares False with everything, so
only a comparison that comes out True proves anything.
"""

import operator
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce
from typing import Any

import sympy
from flint import arb, ctx, fmpq
from sympy.codegen.cfunctions import expm1, log1p

from theory.support.arguments import exact
from theory.support.numeric.stable import AtLeastOnce, stable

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
