"""Noise with a law, as the kernels take it: bits to flip, or a Gaussian to add.

Where there is no noise, a step gets None in its place, and numba leaves out what concerns it.
"""

from typing import Any, NamedTuple

import numpy as np

from sim.engines.compiling import inlined, inner
from sim.engines.draws import Array, normal
from sim.engines.flips import Flipper, flipper_for
from sim.engines.scores import NEVER, Scale, fitness_of
from theory.model.problems import Problem

#: So many σ are added to all Gaussian values. Floats are slower to rank if they lie around 0.
LIFT = 32


class Disturbance(NamedTuple):
    """Gaussian noise if ``sigma`` is above 0, and else prior noise."""

    flipper: Flipper
    sigma: float
    scale: Scale


def disturbance_for(problem: Problem, scale: Scale, masks: bool) -> Disturbance | None:
    """The problem's noise, if it can change a value. ``masks`` is as for `flipper_for`."""
    if problem.noise is None:
        return None
    if flips := problem.noise.flips(problem.n):
        return Disturbance(flipper_for(flips, problem.n, masks), 0.0, Scale())
    sigma = float(problem.noise.sigma)
    return Disturbance(Flipper(problem.n), sigma, scale.in_floats()) if sigma else None


def float_score(bits: Any) -> Any:
    """From the bits of floats, as signed integers, integers in the order of the floats."""
    return bits ^ ((bits >> 63) & NEVER)


_float_score = inner(float_score)


@inlined
def with_gaussian(rng: Array, noise: Disturbance, score: int) -> int:
    """A score that stands for the fitness plus a draw from N(0, σ²)."""
    value = fitness_of(noise.scale, score) + noise.sigma * (LIFT + normal(rng))
    return _float_score(np.float64(value).view(np.int64))
