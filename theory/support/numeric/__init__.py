"""Three ways to get numbers from one sympy formula: enclosed, accurate, or fast."""

# ruff: noqa: F401

from theory.support.numeric.balls import ball, enclose, enclosure, interval, precision
from theory.support.numeric.reals import Real, below, evaluate, floor_of, real, round_down, round_up
from theory.support.numeric.stable import fast
