"""What mutation does to |x|, the number of ones."""

import math

import numpy as np
from numpy.typing import NDArray


def reach(n: int, rate: float, log_negligible: float) -> int:
    """A number of flips that mutation exceeds with a negligible chance, by Chernoff's bound."""
    mean = n * rate
    flips = math.floor(mean) + 1
    while flips < n and flips - mean + flips * math.log(mean / flips) > log_negligible:
        flips += 1
    return flips


def binomial_law(trials: NDArray[np.int64], p: float, most: int) -> NDArray[np.float64]:
    """P(Bin(trials[i], p) = j) at [i, j] for j ≤ most. Tiny entries keep their digits."""
    counts = np.arange(most)
    logs = np.empty((len(trials), most + 1))
    logs[:, 0] = trials * math.log1p(-p)
    with np.errstate(divide="ignore"):
        logs[:, 1:] = np.log((trials[:, None] - counts).clip(0) / (counts + 1) * (p / (1 - p)))
    return np.exp(logs.cumsum(axis=1, out=logs), out=logs)


def band(n: int, rate: float, flips: int) -> NDArray[np.float64]:
    """P(a string with i ones gets a child with i + d) at [i, flips + d], for |d| ≤ flips."""
    law = binomial_law(np.arange(n + 1), rate, flips)
    rows = np.empty((n + 1, 2 * flips + 1))
    for ones in range(n + 1):
        rows[ones] = np.convolve(law[ones, ::-1], law[n - ones])
    return rows
