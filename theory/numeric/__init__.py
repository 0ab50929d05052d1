"""Three ways to get numbers from one sympy formula: enclosed, accurate, or fast."""

from theory.numeric.balls import ball, enclose, enclosure, interval, precision
from theory.numeric.reals import Real, below, evaluate, floor_of, real, round_down, round_up
from theory.numeric.stable import fast

__all__ = [
    "Real",
    "ball",
    "below",
    "enclose",
    "enclosure",
    "evaluate",
    "fast",
    "floor_of",
    "interval",
    "precision",
    "real",
    "round_down",
    "round_up",
]
