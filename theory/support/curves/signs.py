"""The sign of a formula in γ on a box, and the smooth pieces that it is made of there."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, partial, reduce

import sympy
from flint import arb, arb_series

from theory.support.curves.germs import Germ, NoGerm, germ
from theory.support.numeric import ball, enclosure, interval
from theory.symbols import gamma

KINKS = (sympy.Min, sympy.Max)
MAX_PIECES = 16  # on one box; a box with more is cut
MAX_DEGREE = 500  # of a polynomial that is factored

#: 1 where f ≥ 0 is proved, −1 where f ≤ 0 is, 0 where f is 0, and None where nothing is proved.
Sign = int | None


@dataclass(frozen=True)
class Box:
    """The shares strictly between two fractions."""

    low: Fraction
    high: Fraction

    @property
    def width(self) -> Fraction:
        return self.high - self.low

    @cached_property
    def shares(self) -> arb:
        """A ball around the box and both its ends."""
        return interval(self.low, self.high)

    def halves(self) -> tuple["Box", "Box"]:
        """Cut at a strikingly simple fraction, as kinks and zeros lie there, or else midway."""
        middle = (self.low + self.high) / 2
        simple = middle.limit_denominator(max(1, math.isqrt(int(1 / self.width)) // 2))
        cut = simple if self.low < simple < self.high else middle
        return Box(self.low, cut), Box(cut, self.high)

    def germ(self, formula: sympy.Expr, end: Fraction) -> Germ | None:
        """A smooth formula's germ at one end, if there is one that reaches across the box."""
        if self.width > Fraction(1, 3):
            return None
        try:
            return germ(seen_from(formula, end, 1 if end == self.low else -1), ball(self.width))
        except NoGerm:
            return None


@lru_cache(maxsize=1024)
def seen_from(formula: sympy.Expr, share: Fraction, direction: int) -> sympy.Expr:
    """The formula with γ as the distance from ``share``, to the right (1) or the left (−1)."""
    return formula.xreplace({gamma: sympy.Rational(share) + direction * gamma})


@lru_cache(maxsize=1024)
def with_kinks(formula: sympy.Expr) -> sympy.Expr:
    """The same formula with exact numbers, and with Min and Max as its only kinks."""
    formula = formula.xreplace({x: sympy.Rational(x) for x in formula.atoms(sympy.Float)})
    return formula.replace(sympy.Abs, lambda x: sympy.Max(x, -x))


def values(formula: sympy.Expr, shares: arb) -> arb:
    """A ball around the formula's values, which is NaN if it has a function with no enclosure."""
    try:
        return enclosure(formula, gamma)(shares)
    except ValueError:
        return arb("nan")


def sign(formula: sympy.Expr, box: Box) -> Sign:
    """What is proved of the formula's sign, wherever in the box it has a real value."""
    if formula == 0:
        return 0
    for attempt in (_by_balls, _by_factors, _by_parts, _by_pieces, _by_taylor, _by_germs):
        if (found := attempt(formula, box)) is not None:
            return found
    return None


def strict_sign(formula: sympy.Expr, shares: arb) -> Sign:
    """The sign of a smooth formula that is proved not to vanish at a ball's positive shares."""
    value, reach = values(formula, shares), shares.upper()
    if value.contains(0) and 0 < 3 * reach < 1 and shares.lower() < reach / 2:
        with suppress(NoGerm):
            value = germ(formula, reach).factor
    return None if value.contains(0) else sign_of_ball(value)


def has_sign(wanted: int, formula: sympy.Expr, box: Box) -> bool:
    """Whether the formula is proved to be ≥ 0 (for 1) or ≤ 0 (for −1) in the box."""
    return sign(formula, box) in (0, wanted)


def pieces(formula: sympy.Expr, sign_of: Callable[[sympy.Expr], Sign]) -> Iterator[sympy.Expr]:
    """The smooth formulas that it may follow, where ``sign_of`` compares the sides of its kinks."""
    kink = _innermost_kink(formula)
    if kink is None:
        yield formula
        return
    outwards = 1 if isinstance(kink, sympy.Max) else -1

    def beats(a: sympy.Expr, b: sympy.Expr) -> bool:
        return sign_of(a - b) in (0, outwards)

    sides: list[sympy.Expr] = []
    for side in kink.args:
        if not any(beats(other, side) for other in sides):
            sides = [other for other in sides if not beats(side, other)] + [side]
    for side in sides:
        yield from pieces(replaced(formula, kink, side), sign_of)


def all_pieces(test: Callable[[sympy.Expr], bool], formula: sympy.Expr, box: Box) -> bool:
    """Whether each smooth piece in the box is proved to pass a test."""
    found = list(itertools.islice(pieces(formula, lambda x: sign(x, box)), MAX_PIECES + 1))
    return len(found) <= MAX_PIECES and all(map(test, found))


@lru_cache(maxsize=4096)
def replaced(formula: sympy.Expr, part: sympy.Expr, by: sympy.Expr) -> sympy.Expr:
    """The formula with one part exchanged. It is kept, as sympy is slow to build a Min."""
    return formula.xreplace({part: by})


@lru_cache(maxsize=4096)
def _innermost_kink(formula: sympy.Expr) -> sympy.Expr | None:
    return next((x for x in sympy.postorder_traversal(formula) if isinstance(x, KINKS)), None)


def sign_of_ball(value: arb) -> Sign:
    """The sign of every number in a ball."""
    return 1 if value >= 0 else -1 if value <= 0 else None


def _by_balls(formula: sympy.Expr, box: Box) -> Sign:
    return sign_of_ball(values(formula, box.shares))


def _by_parts(formula: sympy.Expr, box: Box) -> Sign:
    if formula.is_Pow:
        is_odd = formula.exp.is_Integer and formula.exp % 2 == 1
        return sign(formula.base, box) if is_odd else 1
    if isinstance(formula, sympy.exp):
        return 1
    if isinstance(formula, sympy.tanh | sympy.LambertW) and len(formula.args) == 1:
        return sign(formula.args[0], box)
    signs = (sign(part, box) for part in formula.args)
    if formula.is_Add:
        return _shared(signs)
    if formula.is_Mul:
        known = list(itertools.takewhile(lambda x: x is not None, signs))
        return math.prod(filter(None, known)) if len(known) == len(formula.args) else None
    if isinstance(formula, KINKS):
        outwards = 1 if isinstance(formula, sympy.Max) else -1
        return outwards if any(x in (0, outwards) for x in signs) else None
    return None


def _shared(signs: Iterable[Sign]) -> Sign:
    shared = 0
    for each in signs:
        if each is None or each * shared < 0:
            return None
        shared = each or shared
    return shared


def _by_pieces(formula: sympy.Expr, box: Box) -> Sign:
    if formula.has(*KINKS):
        for wanted in (1, -1):
            if all_pieces(partial(has_sign, wanted, box=box), formula, box):
                return wanted
    return None


def _by_factors(formula: sympy.Expr, box: Box) -> Sign:
    if not formula.is_Add or formula.has(*KINKS):
        return None
    product = _factored(formula)
    sums = [x.as_base_exp()[0] for x in sympy.Mul.make_args(product)]
    if product.is_Add or formula in sums or -formula in sums:
        return None  # no progress
    return sign(product, box)


@lru_cache(maxsize=4096)
def _factored(formula: sympy.Expr) -> sympy.Expr:
    """A sum as a product, so that a zero of high order gets a factor of its own."""
    others: dict[sympy.Expr, sympy.Dummy] = defaultdict(sympy.Dummy)
    ratio = _as_ratio(formula, others)
    if _degree(ratio) * len(ratio.free_symbols) ** 2 <= MAX_DEGREE:
        return sympy.factor(ratio).xreplace({name: part for part, name in others.items()})
    common = sympy.factor_terms(formula)
    _, rest = common.as_coeff_Mul()
    return formula if rest.is_Add else common


def _as_ratio(formula: sympy.Expr, names: dict[sympy.Expr, sympy.Dummy]) -> sympy.Expr:
    """The formula as a ratio of polynomials, in γ and in ``names`` for all else that it holds."""
    if formula.is_Rational or formula == gamma:
        return formula
    if formula.is_Add or formula.is_Mul:
        return formula.func(*(_as_ratio(part, names) for part in formula.args))
    if formula.is_Pow and formula.exp.is_Rational and formula.has(gamma):
        whole, fraction = divmod(formula.exp, 1)
        root = names[formula.base**fraction] if fraction else 1
        return _as_ratio(formula.base, names) ** whole * root
    return names[formula]


def _degree(ratio: sympy.Expr) -> int:
    """A bound on the degree of a ratio of polynomials."""
    if ratio.is_Pow:
        return abs(int(ratio.exp)) * _degree(ratio.base)
    if ratio.is_Add and ratio.is_polynomial():
        return max(map(_degree, ratio.args))
    return sum(map(_degree, ratio.args)) if ratio.args else int(ratio.is_Symbol)


def _by_taylor(formula: sympy.Expr, box: Box) -> Sign:
    return sign_of_ball(taylor_enclosure(formula, box.shares))


def _by_germs(formula: sympy.Expr, box: Box) -> Sign:
    for end in (box.low, box.high):
        value = values(formula, ball(end))
        found = None if value > 0 or value < 0 else box.germ(formula, end)
        if found and (proved := sign_of_ball(found.factor)):
            return proved
    return None


TERMS = 10  # as many as flint's series keep

_FUNCTIONS = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.exp: arb_series.exp,
    sympy.log: arb_series.log,
    sympy.sin: arb_series.sin,
    sympy.cos: arb_series.cos,
    sympy.tanh: lambda x: 1 - 2 / ((2 * x).exp() + 1),
    sympy.Pow: operator.pow,
}


def taylor_enclosure(formula: sympy.Expr, shares: arb) -> arb:
    """A ball around the formula's values at these shares. NaN unless it is analytic there."""
    centre = shares.mid()
    try:
        polynomial, remainder = (_series(formula, x) for x in (centre, shares))
    except (KeyError, ValueError, ZeroDivisionError):
        return arb("nan")
    order = min(polynomial.prec, remainder.prec) - 1
    value = remainder[order]
    for k in reversed(range(order)):
        value = value * (shares - centre) + polynomial[k]
    return value


def _series(formula: sympy.Expr, at: arb) -> arb_series:
    if formula == gamma:
        return arb_series([at, 1], prec=TERMS)
    if not formula.has(gamma):
        return arb_series([ball(formula)], prec=TERMS)
    return _FUNCTIONS[formula.func](*(_series(part, at) for part in formula.args))
