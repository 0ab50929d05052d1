"""A proof's z_j as one expression in j: reading it, cutting it into stretches, and its numbers."""

import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise
from traceback import walk_stack
from typing import Any, NamedTuple

import sympy
from flint import arb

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
