"""Closed bounds on a stretch of rates, by a few rules that each take a fixed number of steps.

They cover a constant, a power of a linear function of j, a geometric sequence, a product of those,
and a Min of such rates. All of them use that each z_j is positive.
"""

from typing import NamedTuple

import sympy
from sympy import Max, Min, Ne, log

from theory.runtime.proofs.rates import Stretch
from theory.symbols import j

MAX_EXPONENT = 200  # of a number; a greater one gives fractions too long to print


class NoRule(Exception):
    """No rule here covers a formula."""


class Sums(NamedTuple):
    """Bounds that hold where the relations in ``provided`` do.

    ``inverse`` is at least Σ 1/z_j. ``least`` is at most min z_j, and equal if it ``is_attained``.
    ``typical`` is at most the geometric mean of the z_j, where that says more than ``least``.
    """

    inverse: sympy.Expr
    least: sympy.Expr
    greatest: sympy.Expr
    typical: sympy.Expr | None = None
    provided: tuple[sympy.Basic, ...] = ()
    is_attained: bool = True


def sums_over(stretch: Stretch) -> Sums:
    """The bounds on a stretch with at least one level. Raises `NoRule`."""
    rate, first, _ = stretch
    if stretch.levels == 1 or not rate.has(j):
        rate = _at(rate, first)
        return Sums(stretch.levels / rate, rate, rate, rate if rate.is_number else None)
    constant, varying = rate.as_independent(j, as_Add=False)
    if isinstance(varying, Min):
        return _of_min([stretch._replace(rate=constant * x) for x in varying.args], constant)
    factors = [x.as_base_exp() for x in sympy.Mul.make_args(varying)]
    geometric = [(base, power) for base, power in factors if not base.has(j) and _is_linear(power)]
    powers = [(base, power) for base, power in factors if _is_linear(base) and not power.has(j)]
    if len(geometric) + len(powers) < len(factors) or len(powers) > 1:
        raise NoRule(f"No rule here finds the least z_j or sums 1/z_j for z_j = {rate}.")
    if not powers:
        return _of_geometric(stretch, geometric)
    rest = _of_power(stretch, constant, *powers[0])
    if not geometric:
        return rest
    sequence = sympy.Mul(*(base**power for base, power in geometric))
    slow = _of_geometric(stretch._replace(rate=sequence), geometric)
    inverse, typical = rest.inverse / slow.least, rest.typical and rest.typical * slow.least
    ends = rest.least * slow.least, rest.greatest * slow.greatest
    return Sums(inverse, *ends, typical, rest.provided + slow.provided, is_attained=False)


def _of_min(stretches: list[Stretch], constant: sympy.Expr) -> Sums:
    """1/min(a, b) ≤ 1/a + 1/b."""
    parts = [sums_over(stretch) for stretch in stretches]
    return Sums(
        sympy.Add(*(x.inverse for x in parts)),
        least_of([x.least for x in parts]),
        least_of([x.greatest for x in parts]),
        provided=(constant > 0, *(relation for x in parts for relation in x.provided)),
        is_attained=all(x.is_attained for x in parts),
    )


def _of_geometric(stretch: Stretch, factors: list[tuple[sympy.Expr, sympy.Expr]]) -> Sums:
    if stretch.levels.is_Integer and stretch.last > MAX_EXPONENT:
        raise NoRule("The sum of a long geometric sequence needs a symbol for its length.")
    ratio = sympy.Mul(*(base ** power.diff(j) for base, power in factors))
    start, end = _at(stretch.rate, stretch.first), _at(stretch.rate, stretch.last)
    inverse = (ratio ** (1 - stretch.levels) - ratio) / ((1 - ratio) * start)
    provided = (Ne(1 - ratio, 0), *(base > 0 for base, _ in factors))
    least, greatest = _in_order(start, end, ratio - 1)
    return Sums(inverse, least, greatest, provided=provided)


def _of_power(stretch: Stretch, constant: sympy.Expr, base: sympy.Expr, power: sympy.Expr) -> Sums:
    """For constant·base^power. A monotone sum is at most its greatest term plus its integral."""
    slope = base.diff(j)
    first, last = _at(base, stretch.first), _at(base, stretch.last)
    start, end = constant * first**power, constant * last**power
    # The base keeps its sign, so either end tells whether its size grows.
    known_end = next((x for x in (first, last) if x.is_positive or x.is_negative), last)
    least, greatest = _in_order(start, end, power * slope / known_end)
    provided = [Ne(slope, 0)]
    if not power.is_odd:  # an odd power of a base that changed its sign would be no rate
        provided.append(first * last > 0)
    if power != 1:
        integral = (last / end - first / start) / ((1 - power) * slope)
        return Sums(1 / least + integral, least, greatest, None, (*provided, Ne(power, 1)))
    if (slope / known_end).is_negative:
        first, last, slope = last, first, -slope
    integral = log(last / first) / (constant * slope)
    # If it starts a whole step from 0, the i-th of N rates is at least i/N of the greatest.
    typical = greatest / sympy.E if (first / slope - 1).is_nonnegative else None
    return Sums(1 / least + integral, least, greatest, typical, tuple(provided))


def least_of(values: list[sympy.Expr]) -> sympy.Expr:
    """The Min of positive values, without sympy's comparison of each pair."""
    factors: dict[sympy.Expr, sympy.Expr] = {}
    for value in values:
        factor, rest = value.as_coeff_Mul()
        factor, rest = abs(factor), sympy.sign(factor) * rest
        factors[rest] = min(factor, factors.get(rest, factor))
    least = [factor * rest for rest, factor in factors.items()]
    return least[0] if len(least) == 1 else Min(*least, evaluate=False)


def _in_order(start: sympy.Expr, end: sympy.Expr, rise: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """The lesser and the greater end of a sequence that rises where ``rise`` is positive."""
    if rise.is_nonnegative:
        return start, end
    if rise.is_nonpositive:
        return end, start
    return Min(start, end, evaluate=False), Max(start, end, evaluate=False)


def _at(formula: sympy.Expr, level: sympy.Expr) -> sympy.Expr:
    value = formula.xreplace({j: level})
    return sympy.together(value) if formula.is_Add else value


def _is_linear(formula: sympy.Expr) -> bool:
    return bool(formula.has(j) and formula.is_polynomial(j) and not formula.diff(j).has(j))
