"""For tests that hold a step to its formula from both sides, where slack cannot hide a fault."""

from dataclasses import replace
from functools import cache

import numpy as np
from flint import arb

from theory.checker.setting import Enclosed
from theory.compiling import kernel

NOISE = 1e-13  # of the literal versions, which work in plain floats
BLUR = 2.0**-12


def just_above(found, exact, within=1e-6):
    """Whether values from 0 on are at least the exact ones, and hardly more."""
    found, exact = np.broadcast_arrays(np.asarray(found, float), np.asarray(exact, float))
    return np.all((exact * (1 - NOISE) <= found) & (found <= exact * (1 + within) + 1e-25))


def just_below(found, exact, within=1e-6):
    return just_above(exact, found, within)


def blurred(setting):
    """With enclosures so wide that it shows which end a step takes."""
    low, high = setting.moves()
    moves = Enclosed(low * (1 - BLUR), high * (1 + BLUR))
    return replace(setting, moves=lambda: moves, beta=lambda x: setting.beta(x) * arb(1, BLUR))


def ends(balls):
    """The lower ends of some balls, and the upper ones."""
    return np.array([[float(x.lower()), float(x.upper())] for x in balls]).T


@cache
def opened(inner):
    """A function that only kernels may call, compiled so that Python can."""
    return kernel(inner.py_func)
