"""A proof's z_j as one expression in j: reading it, cutting it into stretches, and summing those.

The closed bounds on a stretch come from a few rules that each take a fixed number of steps. They
cover a constant, a power of a linear function of j, a geometric sequence, a product of those, and
a Min of such rates. All of them use that each z_j is positive.
"""

import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise
from traceback import walk_stack
from typing import Any, NamedTuple

import sympy
from flint import arb
from sympy import Max, Min, Ne, log

from theory.support.arguments import exact, is_symbolic, listed
from theory.support.numeric import ball, enclosure
from theory.symbols import j

MAX_PIECES = 2000  # different rates in a list
MAX_UNCUT_LEVELS = 10**4  # that sympy must evaluate one by one


class Stretch(NamedTuple):
    """The levels from ``first`` to ``last``, on which z_j is the one formula ``rate``."""

    rate: sympy.Expr
    first: sympy.Expr
    last: sympy.Expr

    @property
    def levels(self) -> sympy.Expr:
        return self.last - self.first + 1


def expression(name: str, value: Any) -> sympy.Expr:
    """A number or a sympy expression, with each float as the decimal that it shows."""
    if isinstance(value, sympy.Expr):
        floats = {x: float(x) if 1e-300 < abs(x) < 1e300 else x for x in value.atoms(sympy.Float)}
        return value.xreplace({x: exact(number) for x, number in floats.items()})
    try:
        return exact(value)
    except ValueError:
        raise ValueError(
            f"{name} must be a number or a sympy expression, not {value!r:.60}"
        ) from None


class RateFunction(NamedTuple):
    """A user's function of j, the ``formula`` that it gave for a symbol, and values for others."""

    function: Callable[[Any], Any]
    formula: sympy.Expr
    values: dict[sympy.Symbol, sympy.Expr]

    def subs(self, given: dict[sympy.Symbol, sympy.Expr]) -> "RateFunction":
        return self._replace(values=given | {x: y.xreplace(given) for x, y in self.values.items()})

    def __call__(self, level: int) -> sympy.Expr:
        try:
            rate = self.function(level)
            has_underflowed = isinstance(rate, float) and 0 <= rate < sys.float_info.min
            return _in_j(self.function(sympy.Integer(level)) if has_underflowed else rate)
        except (ArithmeticError, LookupError) as error:
            raise ValueError(f"z must be defined at j = {level}, but it raised {error!r}") from None

    @property
    def has_changed(self) -> bool:
        """Whether it gives another formula by now, as it does if it reads a loop's variable."""
        return bool(_on_symbol(self.function)[0] != self.formula)


def read_function(z: Callable[[Any], Any], m: sympy.Expr) -> RateFunction | list[sympy.Expr]:
    """A function of j with its formula; or its value at each level, where no formula is right."""
    formula, fault, is_symbolic_test = _on_symbol(z)
    if formula is None and (is_symbolic(m) or is_symbolic_test):
        raise ValueError(
            "z must take j as a symbol, since the proof has symbols: write it with sympy's "
            f"Piecewise, Eq, Min, exp and log, not with an if or math's functions; but {fault}"
        )
    function = RateFunction(z, formula, {})
    if formula is not None and (is_symbolic(m) or m > MAX_PIECES):
        return function
    rates = [function(level) for level in range(int(m) - 1)]
    errors = (formula.xreplace({j: sympy.Integer(i)}) / x - 1 for i, x in enumerate(rates))
    agrees = formula is not None and all(x.is_comparable and abs(x) < 1e-9 for x in errors)
    return function if agrees else rates


def _on_symbol(z: Callable[[Any], Any]) -> tuple[Any, str, bool]:
    """z(j), or None and why not; and whether z compared j with another symbol.

    Python's ==, ``in`` and look-ups are silently false for a symbol. So the call is watched, in a
    thread of its own, for comparisons and hashes of j that sympy did not make itself.
    """
    tested: set[sympy.Symbol] = set()

    def watch(frame: Any, event: str, _: Any) -> None:
        if event == "call" and frame.f_code.co_name in ("__eq__", "__ne__", "__hash__"):
            callers = (x.f_globals.get("__package__") for x, _ in walk_stack(frame.f_back))
            is_sympys = any(str(package).partition(".")[0] == "sympy" for package in callers)
            operands = [x for x in frame.f_locals.values() if isinstance(x, sympy.Expr)]
            if not is_sympys and any(x.has(j) for x in operands):
                tested.update(*(x.free_symbols for x in operands))
                raise TypeError  # ends the call, which might otherwise loop for ever

    with ThreadPoolExecutor(1, initializer=sys.setprofile, initargs=(watch,)) as thread:
        call = thread.submit(z, j)
    if tested:
        return None, "it singles out a level, as with ==, in or a dict", tested != {j}
    if call.exception():
        return None, f"it raised {call.exception()!r}", False
    return _in_j(call.result()), "", False


def _in_j(z: Any) -> sympy.Expr:
    rate = expression("z", z)
    return rate.xreplace({x: j for x in rate.free_symbols if x.name == "j"})


def read_rates(z: Any, m: sympy.Expr) -> sympy.Expr:
    """z_j from an expression in a symbol named j, a number, or a list."""
    if isinstance(z, sympy.Expr | str) or not hasattr(z, "__iter__"):
        return _in_j(z)
    rates = [expression("z", x) for x in listed("z", z, "one rate for each level")]
    if m != len(rates) + 1:
        raise ValueError(f"z must list m − 1 = {m - 1} rates, not {len(rates)}")
    if line := _as_line(rates):
        return line
    runs = [(rate, max(run)) for rate, run in groupby(range(len(rates)), rates.__getitem__)]
    if len(runs) > MAX_PIECES:
        raise ValueError(f"z must be a formula in j, or list at most {MAX_PIECES} different rates")
    pieces = [(rate, j <= last) for rate, last in runs[:-1]]
    return sympy.Piecewise(*pieces, (rates[-1], True), evaluate=False) if pieces else rates[0]


def _as_line(rates: list[sympy.Expr]) -> sympy.Expr | None:
    """Three or more rates as a linear function of j, if they are one."""
    if len(rates) < 3:
        return None
    step = sympy.expand_mul(rates[1] - rates[0])
    if step == 0 or any(sympy.expand_mul(b - a) != step for a, b in pairwise(rates)):
        return None
    return sympy.factor_terms(rates[0] + j * step)


def stretches(z: sympy.Expr, m: sympy.Expr) -> list[Stretch] | None:
    """The stretches of the levels 0 … m − 2, or None unless each piece cuts off an end.

    With symbols, they are right where each has at least one level: then their ends are in order.
    So only a stretch whose length is exactly 0 may be left out.
    """
    first, last = sympy.S.Zero, m - 2
    if z.has(sympy.Piecewise) and not isinstance(z, sympy.Piecewise):
        z = sympy.piecewise_fold(z)
    found = []
    for rate, condition in z.args if isinstance(z, sympy.Piecewise) else [(z, sympy.true)]:
        cut = (True, last + 1) if condition is sympy.true else _cut(condition, first, last, m)
        if cut is None or rate.has(sympy.Piecewise):
            return None
        is_below, edge = cut
        if (edge - first).is_nonpositive:
            edge = first
        if (edge - last - 1).is_nonnegative:
            edge = last + 1
        found.append(Stretch(rate, first, edge - 1) if is_below else Stretch(rate, edge, last))
        first, last = (edge, last) if is_below else (first, edge - 1)
        if first == last + 1:
            return [stretch for stretch in found if stretch.levels != 0]
    return None


def _cut(condition: Any, first: sympy.Expr, last: sympy.Expr, m: sympy.Expr) -> Any:
    """Whether the condition means j < edge or else j ≥ edge, and that whole edge; or None."""
    if not isinstance(condition, sympy.Rel):
        return None
    difference = condition.lhs - condition.rhs
    slope = difference.diff(j)
    if not slope.is_Rational or slope == 0:
        return None
    point = -difference.xreplace({j: 0}) / slope
    sign = condition.rel_op if slope > 0 else condition.reversed.rel_op
    if sign == "==":
        return {first: (True, first + 1), last: (False, last)}.get(point)
    is_whole = (point - m).is_integer  # as m is
    floor, ceiling = (point, point) if is_whole else (sympy.floor(point), sympy.ceiling(point))
    cuts = {"<": (True, ceiling), "<=": (True, floor + 1)}
    return (cuts | {">=": (False, ceiling), ">": (False, floor + 1)}).get(sign)


def rate_balls(z: Any, m: int, values: Mapping[sympy.Symbol, Any]) -> list[arb]:
    """z_0 … z_{m−2} at the values, each checked to be a probability. Call it in `precision`.

    ``z`` is an expression in j or a `RateFunction`, which is called at every level.
    """

    def decided(rate: sympy.Expr) -> sympy.Expr:
        # Values go only into the conditions: (1 − 1/n)^n as an exact fraction would be huge.
        conditions = {x: x.xreplace(values) for x in rate.atoms(sympy.Rel)}
        return rate.xreplace({x: new for x, new in conditions.items() if new != x})

    if isinstance(z, RateFunction):
        found = [Stretch(decided(z(x)), x, x) for x in range(m - 1)]
    elif not (found := stretches(z := decided(z), sympy.Integer(m)) or []):
        if m > MAX_UNCUT_LEVELS:
            raise ValueError(
                f"for m > {MAX_UNCUT_LEVELS}, each piece of z must hold below or above some level"
            )
        found = [Stretch(z.xreplace({j: x}), x, x) for x in map(sympy.Integer, range(m - 1))]
    known, rates = [ball(x) for x in values.values()], []
    for rate, first, last in sorted(found, key=lambda stretch: stretch.first):
        if rate.has(sympy.nan, sympy.zoo):
            raise ValueError(f"z must be defined at each level, but is not at j = {first}")
        at_level = enclosure(rate, j, *values)
        rates += [at_level(arb(level), *known) for level in range(first, last + 1)]
    for level, rate in enumerate(rates):
        if not rate > 0 or rate > 1:
            raise ValueError(
                f"z must have 0 < z_j ≤ 1 for j = 0 … m − 2 = {m - 2}, "
                f"but z_{level} = {rate.str(6, radius=False)}"
            )
    return rates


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
    inverse = sympy.Add(*(x.inverse for x in parts))
    least = least_of([x.least for x in parts])
    greatest = least_of([x.greatest for x in parts])
    provided = (constant > 0, *(relation for x in parts for relation in x.provided))
    is_attained = all(x.is_attained for x in parts)
    return Sums(inverse, least, greatest, provided=provided, is_attained=is_attained)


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
