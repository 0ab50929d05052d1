"""What is known of a selection's β: its values as intervals, its concavity, slopes and chords."""

from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.selections import Selection, is_family, require_selection
from theory.support.curves.germs import derivative, floor_near_zero
from theory.support.curves.properties import end_slope, has_steps, is_concave
from theory.support.curves.signs import pieces, strict_sign, taylor_enclosure, with_kinks
from theory.support.numeric import ball, enclosure, fast
from theory.support.search import share_crossing
from theory.symbols import gamma


class Shape:
    """A β that rises. All but `beta` and `is_concave` need it to be continuous.

    If it ``is_known`` to be concave, as the built-in ones are, that does not pass through the
    prover of `theory.support.curves`. Methods that return a share only search: what they find is
    proved by whoever uses it.
    """

    def __init__(self, formula: sympy.Expr, is_known: bool = False) -> None:
        #: β, with its kinks in the prover's form.
        self.formula, self._is_known = with_kinks(formula), is_known
        self.is_continuous = not has_steps(formula)
        self._enclosure = enclosure(self.formula, gamma)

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
        return self._is_known or is_concave(self.formula)

    @property
    def initial_slope(self) -> sympy.Expr:
        """β′(0), exactly. It may be infinite."""
        return end_slope(self.formula, 0)

    @property
    def starts_vertically(self) -> bool:
        """Whether β′(0) is infinite."""
        return self.initial_slope == sympy.oo

    @property
    def final_slope(self) -> arb:
        """β′(1) from the left. It is finite if β is concave."""
        slope = end_slope(self.formula, 1)
        return arb("inf") if slope == sympy.oo else ball(slope)

    def pieces(self, shares: arb) -> list[sympy.Expr]:
        """The smooth formulas that β may follow at these shares."""
        return list(pieces(self.formula, lambda x: strict_sign(x, shares)))

    def slope_ceiling(self, shares: arb) -> arb:
        """An upper bound on β′ at these shares, which may be infinite."""

        def ceiling(slope: sympy.Expr) -> arb:
            balls = (enclosure(slope, gamma)(shares), taylor_enclosure(slope, shares))
            return min((x.upper() for x in balls if x.is_finite()), default=arb("inf"))

        return max(ceiling(derivative(piece)) for piece in self.pieces(shares))

    @cached_property
    def is_truncating(self) -> bool:
        """Whether β is made of straight lines, of which only the first is steeper than 1."""
        slopes = {derivative(piece) for piece in self.pieces(arb(0, "inf"))}
        return all(x == self.initial_slope or (x.is_number and ball(x) <= 1) for x in slopes)

    def slope(self, shares: arb) -> arb:
        """β′ at these shares; at a kink, the slopes of both sides."""
        slopes = (enclosure(derivative(piece), gamma)(shares) for piece in self.pieces(shares))
        return reduce(arb.union, slopes)

    def least_slope(self, low: arb, high: arb) -> arb:
        """A lower bound on β′ from ``low`` to ``high``."""
        shares = low.union(high)
        return min(least_value(derivative(piece), shares) for piece in self.pieces(shares))

    def chord(self, start: arb, length: arb) -> arb:
        """β(start, start + length)/length."""
        return (self.beta(start + length) - self.beta(start)) / length

    def reach(self, slope: arb) -> tuple[arb, arb]:
        """Shares on both sides of the first where β′ ≤ ``slope``, or zeros if that is at once.

        At the upper one, β′ ≤ slope is proved unless it is 1.
        """
        first = arb("inf") if self.starts_vertically else ball(self.initial_slope)
        if first <= slope:
            return arb(0), arb(0)
        if not first > slope:  # too close to tell, so it may lie anywhere
            return arb(0), arb(1)

        def excess(share: arb) -> arb:
            ratio = self.slope(share) / slope
            return ratio.log() if ratio > 0 else ratio - 1

        if self.is_concave:
            return share_crossing(excess, arb(1))
        shares, slopes, _ = self._grid
        flat = (arb(x) for x in shares[slopes <= float(slope)] if excess(arb(x)) <= 0)
        return share_crossing(excess, next(flat, arb(1)), stride=1e-5)

    def flattest(self, share: arb) -> arb:
        """The least β′ up to ``share``."""
        if self.is_concave:
            return self.slope(share).lower()
        shares, slopes, _ = self._grid
        before = np.nanmin(slopes[shares < float(share)], initial=np.inf)
        return self.slope(share).lower().min(arb(before))

    def thinnest(self, share: arb) -> arb:
        """γ/β(γ) at the γ ≥ ``share`` where it seems least. It is proved to be no less."""
        here = share / self.beta(share)
        if self.is_concave:
            return here
        shares, _, ratios = self._grid
        later = shares > float(share)
        if not later.any():
            return here
        best = arb(shares[later][np.nanargmin(ratios[later])])
        return here.min(best / self.beta(best))

    @cached_property
    def _grid(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Shares with β′ and γ/β(γ), in floats, made finer around the dips of both."""

        def slopes(shares: NDArray[Any]) -> NDArray[Any]:
            beta, pieces = fast(self.formula, gamma)(shares), self.pieces(arb(0, "inf"))
            misses = [abs(fast(x, gamma)(shares) - beta) for x in pieces]
            each = np.array([fast(derivative(x), gamma)(shares) + 0 * shares for x in pieces])
            return each[np.nan_to_num(misses, nan=np.inf).argmin(axis=0), np.arange(len(shares))]

        def ratios(shares: NDArray[Any]) -> NDArray[Any]:
            return shares / fast(self.formula, gamma)(shares)

        shares = np.union1d(np.geomspace(1e-7, 1e-2, 1000), np.linspace(1e-2, 1, 5000))
        with np.errstate(all="ignore"):
            for function in (slopes, ratios) * 3:
                y = function(shares)
                dips = np.flatnonzero((y[1:-1] < y[:-2] * (1 - 1e-9)) & (y[1:-1] <= y[2:]))[:20]
                shares = np.union1d(shares, np.linspace(shares[dips], shares[dips + 2], 100))
            return shares, slopes(shares), ratios(shares)


def shape_of(selection: Selection) -> Shape:
    """The shape of a selection's β. A built-in one is known to be concave."""
    require_selection(selection).require_numbers()
    return _shape(selection.formula, is_family(selection))


_shape = lru_cache(maxsize=256)(Shape)


def continuous_shape(selection: Selection) -> Shape:
    """The same, or a ValueError if β is not continuous."""
    shape = shape_of(selection)
    if not shape.is_continuous:
        raise ValueError(f"beta must be continuous, with no floor or step, not {shape.formula}")
    return shape


def least_value(formula: sympy.Expr, shares: arb) -> arb:
    """A lower bound on a smooth formula over a ball, at whose edge it may rise to infinity."""
    centre = shares.mid()
    change = enclosure(derivative(formula), gamma)(shares) * (shares - centre)
    mean_value = enclosure(formula, gamma)(centre) + change
    direct = _least_by_parts(formula, shares)
    if shares.lower() < shares.upper() / 4:
        direct = max(direct, floor_near_zero(formula, shares.upper()))
    return mean_value.lower() if mean_value > direct else direct


def _least_by_parts(formula: sympy.Expr, shares: arb) -> arb:
    if (value := enclosure(formula, gamma)(shares)).is_finite():
        return value.lower()
    if formula.is_Pow and formula.exp.is_Rational and formula.exp < 0 and formula.exp.q > 1:
        value = enclosure(formula.base, gamma)(shares).upper() ** ball(formula.exp)
    elif formula.is_Add or formula.is_Mul:
        parts = [_least_by_parts(part, shares) for part in formula.args]
        if formula.is_Add or all(part >= 0 for part in parts):
            value = reduce(arb.__add__ if formula.is_Add else arb.__mul__, parts)
    return value.lower() if value.is_finite() else arb("-inf")
