"""The error threshold under noise, predicted from an infinite population on OneMax."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from theory.model.mutations import Bitwise, Mutation
from theory.model.noise import Noise
from theory.model.transitions import Floats, ones_matrix
from theory.selections import Selection
from theory.support.arguments import MAX_LAM, integer
from theory.support.display import Result, Table
from theory.threshold.rates import error_threshold

MAX_N = 2000
CLASSES = 100  # numbers of ones from the optimum down; a population that keeps it lies within them
HALVINGS, MOST_GENERATIONS = 12, 2000


@dataclass(frozen=True, repr=False)
class NoisyThreshold(Result):
    """Three rates χ, of which ``predicted`` is the threshold. All are heuristics, not theorems."""

    selection: Selection
    lam: int
    n: int
    noise: Noise
    safe: float
    predicted: float
    noise_free: float

    def __float__(self) -> float:
        return self.predicted

    def table(self) -> Table:
        rows = [
            ("a lone member, one level ahead, replaces itself up to χ", self.safe),
            ("predicted threshold χ", self.predicted),
            ("the same without noise", self.noise_free),
        ]
        title = f"Error threshold of {self.selection}, λ={self.lam}, on OneMax(n={self.n})"
        note = "A prediction: above it, less than one of λ members stays on the optimum."
        return Table(f"{title} with noise {self.noise}", rows, notes=[note])


def noisy_threshold(selection: Selection, lam: Any, n: Any, noise: Noise) -> NoisyThreshold:
    """Predict the rate χ above which the EA cannot keep the optimum of OneMax under noise.

    It is the χ at which an infinite population, once mutation and selection balance, has the share
    1/λ on the optimum. With no noise and for a large n, that is ln α0.

    Parameters
    ----------
    selection, lam
        A ranking selection, and the population's size.
    n
        The number of bits, up to 2000.
    noise
        `OneBitNoise`, `BitwiseNoise` or `GaussianNoise`.

    Examples
    --------
    >>> from theory import GaussianNoise, Tournament
    >>> found = noisy_threshold(Tournament(k=3), 1000, 100, GaussianNoise(sigma=3))
    >>> round(found.safe, 2), round(found.predicted, 2), round(found.noise_free, 2)
    (0.26, 0.95, 1.28)
    """
    lam, n = integer("lam", lam, least=2, most=MAX_LAM), integer("n", n, least=2, most=MAX_N)
    most = min(2 * float(error_threshold(selection, lam)) + 2, n / 2)
    if not (isinstance(noise, Noise) and noise.has_law):
        raise ValueError(f"noise must be one-bit, bitwise or Gaussian here, not {noise!r:.60}")
    with np.errstate(under="ignore"):
        seen = _seen(noise, n)
        rates = (_threshold(selection, lam, n, x, most) for x in (seen, np.eye(len(seen))))
        safe = math.log(max(_lone_rate(selection, lam, seen), 1))
        return NoisyThreshold(selection, lam, n, noise, safe, *rates)


def _lone_rate(selection: Selection, lam: int, seen: Floats) -> float:
    """How often a member is selected, on average, if all others are one level below it."""
    others = seen[1] * (1 - 1 / lam)
    fitter, group = others.cumsum() - others, others + 1 / lam
    return float(
        seen[0] @ ((selection.cumulative(fitter + group) - selection.cumulative(fitter)) / group)
    )


def _threshold(selection: Selection, lam: int, n: int, seen: Floats, most: float) -> float:
    """Bisect for the χ at which a population that starts on the optimum keeps 1/λ there."""

    def keeps_optimum(chi: float) -> bool:
        moves, shares = _near_optimum(Bitwise(chi), n), np.eye(len(seen))[0]
        for _ in range(MOST_GENERATIONS):
            before, groups = shares[0], shares @ seen
            each = selection.shares(groups, ()) / np.maximum(groups, 1e-300)
            shares = shares * (seen @ each) @ moves
            if lam * shares[0] < 1 or abs(shares[0] - before) < 1e-6 * before:
                break
        return bool(lam * shares[0] >= 1)

    low, high = 0.0, most
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if keeps_optimum(middle) else (low, middle)
    return high


def _near_optimum(mutation: Mutation, n: int) -> Floats:
    """The moves between 0, 1, … zeros. The last class stands for all later ones."""
    moves = ones_matrix(mutation, n).low[:CLASSES]  # zeros move as ones do
    return np.add.reduceat(moves, np.arange(len(moves)), axis=1)


def _seen(noise: Noise, n: int) -> Floats:
    """For 0, 1, … zeros, the chance of each group of noisy values, from the fittest down."""
    zeros, sigma = np.arange(min(n + 1, CLASSES)), float(noise.sigma)
    if sigma:
        from scipy.special import ndtr  # slow to import

        edges = np.linspace(-6 * sigma, CLASSES + 6 * sigma, 4 * CLASSES)
        return np.diff(ndtr((edges - zeros[:, None]) / sigma), prepend=0, append=1)
    flips = noise.flips(n)
    return ones_matrix(flips, n).low[:CLASSES] if flips else np.eye(len(zeros))
