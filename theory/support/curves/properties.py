"""What is proved of a formula in γ on [0, 1]: its ends, that it rises, that it is concave."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from flint import arb

from theory.support.curves import signs
from theory.support.curves.germs import Germ, NoGerm, derivative, germ, is_zero
from theory.support.curves.signs import KINKS, Box, all_pieces, has_sign, pieces, values, with_kinks
from theory.support.display import digits
from theory.support.numeric import ball, precision
from theory.symbols import gamma

BITS = 512
#: A limit holds for every reach, and on one so short even γ^(10^-30) has all but vanished.
REACH = arb((1, -(2**128)))
BoxTest = Callable[[sympy.Expr, Box], bool]

STEPS = (sympy.floor, sympy.ceiling, sympy.Heaviside)
MAX_BOXES = 2000
NARROWEST = Fraction(1, 2**200)


@lru_cache(maxsize=1024)
def end_value(formula: sympy.Expr, end: int) -> sympy.Expr:
    """The value at ``end``, 0 or 1. Where the formula has none there, its limit."""
    with precision(BITS):
        if values(formula, arb(end)).is_finite():
            return formula.subs(gamma, end)
        return _shared_limit(formula, end, "value", _end_pieces(formula, end))


@lru_cache(maxsize=1024)
def end_slope(formula: sympy.Expr, end: int) -> sympy.Expr:
    """The one-sided derivative at ``end``, 0 or 1, of a continuous formula. It may be infinite."""
    with precision(BITS):
        return _shared_limit(formula, end, "slope", map(derivative, _end_pieces(formula, end)))


def _germ_at(formula: sympy.Expr, end: int) -> Germ:
    return germ(signs.seen_from(formula, Fraction(end), -1 if end else 1), REACH)


def _end_pieces(formula: sympy.Expr, end: int) -> Iterator[sympy.Expr]:
    """The smooth formulas that it may follow next to an end."""

    def sign_of(difference: sympy.Expr) -> signs.Sign:
        try:
            return signs.sign_of_ball(_germ_at(difference, end).factor)
        except NoGerm:
            return None

    return pieces(with_kinks(formula), sign_of)


def _limit(smooth: sympy.Expr, end: int) -> sympy.Expr:
    if values(smooth, arb(end)).is_finite():
        return smooth.subs(gamma, end)
    return _germ_at(smooth, end).limit


def _shared_limit(formula: sympy.Expr, end: int, what: str, candidates: Iterable[Any]) -> Any:
    with suppress(NoGerm):
        limit, *others = {_limit(candidate, end) for candidate in candidates}
        if all(not (x - limit).has(sympy.oo, -sympy.oo) and is_zero(x - limit) for x in others):
            return limit
    raise ValueError(f"the {what} of {formula} at γ = {end} could not be determined")


def has_steps(formula: sympy.Expr) -> bool:
    """Whether the formula may jump."""
    return formula.has(*STEPS)


@lru_cache(maxsize=1024)
def obstacle_to_rising(formula: sympy.Expr) -> str:
    """No text if the formula is proved real and never to fall on (0, 1), and otherwise why not."""
    with precision(BITS):
        for part in _rising_parts(with_kinks(formula)):
            if has_steps(part):
                return "has steps that are not proved to go up"
            if box := _unproved(part, _is_continuous, _is_undefined):
                return f"is undefined or unbounded near γ = {_place(box)}"
            if box := _unproved(part, _rises, _falls):
                verb = "falls" if part == with_kinks(formula) and _falls(part, box) else "may fall"
                return f"{verb} near γ = {_place(box)}"
    return ""


@lru_cache(maxsize=1024)
def is_concave(formula: sympy.Expr) -> bool:
    """Whether a formula that is known to be continuous inside its steps is proved concave."""
    with precision(BITS):
        return not (has_steps(formula) or _unproved(with_kinks(formula), _bends_down, _sags))


def _unproved(formula: sympy.Expr, holds: BoxTest, fails: BoxTest) -> Box | None:
    """A box where a property fails or stays open, or None if boxes where it holds cover [0, 1]."""
    boxes = deque([Box(Fraction(0), Fraction(1))])
    for _ in range(MAX_BOXES):
        box = boxes.popleft()
        if not holds(formula, box):
            if box.width < NARROWEST or fails(formula, box):
                return box
            boxes.extend(box.halves())
        if not boxes:
            return None
    return boxes[0]


def _place(box: Box) -> str:
    return digits(ball(box.low + box.width / 2), 3)


def _rising_parts(formula: sympy.Expr) -> Iterator[sympy.Expr]:
    """Formulas whose rising proves that of this one, and that have no steps if possible."""
    factor, rest = formula.as_independent(gamma, as_Add=False)
    parts: tuple[sympy.Expr, ...]
    if not has_steps(formula):
        parts = ()
    elif formula.is_Add:
        stepped = [term for term in formula.args if has_steps(term)]
        parts = (*stepped, formula - sum(stepped))
    elif isinstance(formula, (*KINKS, sympy.exp, sympy.tanh)):
        parts = formula.args
    elif isinstance(formula, STEPS):
        parts = formula.args[:1]
    elif formula.is_Pow and formula.exp.is_Rational and formula.exp > 0:
        parts = (formula.base,) if values(formula.base, arb(0)) >= 0 else ()
    else:
        parts = (rest,) if factor != 1 and ball(factor) > 0 else ()
    if not parts:
        yield formula
    for part in parts:
        yield from _rising_parts(part)


def _is_bounded(formula: sympy.Expr, box: Box) -> bool:
    """Whether it has no pole in the box, nor at its ends other than 0 and 1."""
    if values(formula, box.shares).is_finite():
        return True
    ends = [end for end in (box.low, box.high) if end in (0, 1)]
    return bool(ends) and all_pieces(lambda x: bool(box.germ(x, ends[0])), formula, box)


def _is_continuous(formula: sympy.Expr, box: Box) -> bool:
    # An enclosure takes a root to be real, so that is proved here.
    return all(has_sign(1, x, box) for x in _radicands(formula)) and _is_bounded(formula, box)


def _radicands(formula: sympy.Expr) -> list[sympy.Expr]:
    return [power.base for power in formula.atoms(sympy.Pow) if not power.exp.is_Integer]


def _is_undefined(formula: sympy.Expr, box: Box) -> bool:
    return not values(formula, ball(box.low + box.width / 2)).is_finite()


def _rises(formula: sympy.Expr, box: Box) -> bool:
    return all_pieces(lambda piece: has_sign(1, derivative(piece), box), formula, box)


def _falls(formula: sympy.Expr, box: Box) -> bool:
    return values(formula, ball(box.low)) > values(formula, ball(box.high))


def _bends_down(formula: sympy.Expr, box: Box) -> bool:
    def is_concave_piece(piece: sympy.Expr) -> bool:
        slope = derivative(piece)
        return _is_bounded(slope, box) and has_sign(-1, derivative(slope), box)

    if not all_pieces(is_concave_piece, formula, box):
        return False
    return _kinks_bend_down(formula, sympy.S.One, box)


def _kinks_bend_down(formula: sympy.Expr, weight: sympy.Expr, box: Box) -> bool:
    """Whether the slope of weight × formula can only drop at kinks, in the box or at its ends.

    A Min's slope drops where it changes sides, so the whole must rise with it, and fall with a Max.
    """
    for kink in _outermost_kinks(formula):
        response = weight * _response(formula, kink)
        value = values(kink, box.shares)
        sides = [side for side in kink.args if values(side, box.shares).overlaps(value)]
        wanted = 1 if isinstance(kink, sympy.Min) else -1
        if len(sides) > 1 and not (has_sign(wanted, response, box) or _keeps_side(kink, box)):
            return False
        if not all(_kinks_bend_down(side, response, box) for side in sides):
            return False
    return True


def _keeps_side(kink: sympy.Expr, box: Box) -> bool:
    """Whether the kink follows one smooth formula in the box and a little beyond it."""
    wider = Box(max(box.low - box.width, Fraction(0)), min(box.high + box.width, Fraction(1)))
    return len(set(pieces(kink, lambda x: signs.sign(x, wider)))) == 1


def _outermost_kinks(formula: sympy.Expr) -> set[sympy.Expr]:
    if isinstance(formula, KINKS):
        return {formula}
    return set().union(*map(_outermost_kinks, formula.args))


@lru_cache(maxsize=1024)
def _response(formula: sympy.Expr, kink: sympy.Expr) -> sympy.Expr:
    """The derivative by the value of one outermost kink, with the others held."""
    held = {x: sympy.Dummy(real=True) for x in _outermost_kinks(formula)}
    slope = formula.xreplace(held).diff(held[kink])
    return slope.xreplace({name: x for x, name in held.items()})


def _sags(formula: sympy.Expr, box: Box) -> bool:
    """Whether it is proved to lie below its chord."""
    low, middle, high = (values(formula, ball(box.low + box.width * i / 4)) for i in (1, 2, 3))
    return 2 * middle < low + high
