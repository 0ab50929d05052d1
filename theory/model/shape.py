"""What the bounds know of a selection's β: its values as intervals, its concavity and its ends."""

from functools import cached_property, lru_cache
from typing import Any

import sympy
from flint import arb

from theory.selections import Selection, is_family, require_selection
from theory.support.curves.germs import derivative
from theory.support.curves.properties import end_slope, has_steps, is_concave
from theory.support.curves.signs import pieces, strict_sign, taylor_enclosure, with_kinks
from theory.support.numeric import ball, enclosure
from theory.symbols import gamma


class Shape:
    """A β that rises. All but `beta` and `is_concave` need it to be continuous.

    With ``end_slopes``, β′(0) and β′(1), it is stated to be continuous and concave, and only
    `pieces` and `slope_ceiling` pass through the prover of `theory.support.curves`.
    """

    def __init__(self, formula: sympy.Expr, end_slopes: tuple[Any, Any] | None = None) -> None:
        self.given, self._stated = (formula, end_slopes), end_slopes
        self.is_continuous = bool(end_slopes) or not has_steps(formula)
        self._enclosure = enclosure(formula if end_slopes else self.formula, gamma)

    @cached_property
    def formula(self) -> sympy.Expr:
        """β, with its kinks in the prover's form."""
        return with_kinks(self.given[0])

    def beta(self, shares: arb) -> arb:
        """β at these shares. It is exact at 0 and 1, where the formula may be undefined."""
        if shares == 0 or shares == 1:
            return shares
        if (value := self._enclosure(shares)).is_finite():
            return value
        low, high = shares.lower(), shares.upper()
        least = arb(0) if low <= 0 else self._enclosure(low)
        return least.union(arb(1) if high >= 1 else self._enclosure(high))

    @cached_property
    def is_concave(self) -> bool:
        """True only where it is proved on all of [0, 1]."""
        return bool(self._stated) or is_concave(self.formula)

    @property
    def initial_slope(self) -> sympy.Expr:
        """β′(0), exactly. It may be infinite."""
        return self._end_slope(0)

    @property
    def starts_vertically(self) -> bool:
        """Whether β′(0) is infinite."""
        return self.initial_slope == sympy.oo

    @property
    def final_slope(self) -> arb:
        """β′(1) from the left. It is finite if β is concave."""
        slope = self._end_slope(1)
        return arb("inf") if slope == sympy.oo else ball(slope)

    def _end_slope(self, end: int) -> sympy.Expr:
        return sympy.S(self._stated[end]) if self._stated else end_slope(self.formula, end)

    def pieces(self, shares: arb) -> list[sympy.Expr]:
        """The smooth formulas that β may follow at these shares."""
        return list(pieces(self.formula, lambda x: strict_sign(x, shares)))

    def slope_ceiling(self, shares: arb) -> arb:
        """An upper bound on β′ at these shares, which may be infinite."""

        def ceiling(slope: sympy.Expr) -> arb:
            balls = (enclosure(slope, gamma)(shares), taylor_enclosure(slope, shares))
            return min((x.upper() for x in balls if x.is_finite()), default=arb("inf"))

        return max(ceiling(derivative(piece)) for piece in self.pieces(shares))


def shape_of(selection: Selection) -> Shape:
    """The shape of a selection's β. That of a built-in one is stated, and any other is proved."""
    if require_selection(selection).free_symbols:
        raise ValueError(f"selection must have numbers for its parameters here, not {selection!r}")
    return _shape(selection.formula, selection.end_slopes if is_family(selection) else None)


_shape = lru_cache(maxsize=256)(Shape)
