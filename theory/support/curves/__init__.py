"""Proofs about a formula in γ on all of [0, 1]: that it rises, that it is concave, its ends.

Nothing here rests on a grid, or on sympy's limits and assumptions. The interval is cut into boxes
until ball arithmetic settles each of them.
"""

# ruff: noqa: F401

from theory.support.curves.germs import derivative, floor_near_zero
from theory.support.curves.properties import (
    end_slope,
    end_value,
    has_steps,
    is_concave,
    obstacle_to_rising,
)
from theory.support.curves.signs import pieces, strict_sign, taylor_enclosure, with_kinks
