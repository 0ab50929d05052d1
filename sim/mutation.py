"""How many bits a mutation flips, and what that does to |x|, the number of ones.

All of it is in floats, and none comes from `theory`'s laws, which it serves to check.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from sim.engines.compiling import kernel
from theory.model.mutations import Bitwise, HeavyTailed, Mutation, WeightedFlips

Floats = NDArray[np.float64]

LOG_TINY = math.log(5e-324)  # of the least positive float
LOG_NEGLIGIBLE = math.log(1e-30)  # a budget of 1e18 would meet such a mutation once in 1e12 runs
LOG_ROUNDING = -40.0  # a term this far below a sum does not change it


@np.errstate(under="ignore")
def flip_law(mutation: Mutation, n: int) -> Floats:
    """The chances that 0, 1, …, n bits flip.

    >>> flip_law(Bitwise(chi=1), n=2).round(12)
    array([0.25, 0.5 , 0.25])
    """
    most = most_flips(mutation, n, LOG_TINY)
    return np.pad(np.exp(log_flip_law(mutation, n, most)), (0, n - most))


@np.errstate(under="ignore")
def log_flip_law(mutation: Mutation, n: int, most: int) -> Floats:
    """The logarithms of the chances that 0, 1, …, ``most`` bits flip."""
    mutation.require_length(n)
    if isinstance(mutation, Bitwise):
        return log_binomial_law(np.array([n]), float(mutation.chi / n), most)[0]
    if isinstance(mutation, HeavyTailed):
        return _log_heavy_tailed_law(float(mutation.exponent), n, most).copy()
    logs = np.full(n + 1, -np.inf)
    for flips, weight in _weights(mutation, n).items():
        logs[flips] = math.log(weight)
    return logs[: most + 1] - logsumexp(logs)


def most_flips(mutation: Mutation, n: int, log_negligible: float) -> int:
    """A number of flips that is exceeded with a negligible chance."""
    if isinstance(mutation, Bitwise):
        return reach(n, float(mutation.chi / n), log_negligible)
    if isinstance(mutation, HeavyTailed):
        return reach(n, 1 / 2, log_negligible)
    return max(_weights(mutation, n))


def reach(n: int, rate: float, log_negligible: float) -> int:
    """A number that Bin(n, rate) exceeds with a negligible chance, by Chernoff's bound."""
    mean = n * rate
    flips = math.floor(mean) + 1
    while flips < n and flips - mean + flips * math.log(mean / flips) > log_negligible:
        flips += 1
    return flips


def _weights(mutation: Mutation, n: int) -> dict[int, float]:
    if not isinstance(mutation, WeightedFlips):
        raise ValueError(
            f"mutation must be a Bitwise, HeavyTailed, Flips or FlipLaw, not {mutation!r:.60}"
        )
    weights = mutation.weights_at(n)
    if not all(0 < float(weight) < math.inf for weight in weights.values()):
        raise ValueError(f"the weights of {mutation!r:.60} must lie within a float's range")
    return {flips: float(weight) for flips, weight in weights.items()}


@lru_cache(maxsize=4)
def _log_heavy_tailed_law(exponent: float, n: int, most: int) -> Floats:
    """The mixture over χ, summed for each block of flips over the χ that matter to it."""
    half, logs = n // 2, np.empty(most + 1)
    first = 0
    while first <= most:
        flips = np.arange(first, min(first + 64 + math.isqrt(first), most + 1))
        margin = 9 * math.isqrt(min(flips[-1], half)) + 50 + math.ceil(exponent)
        low, high = max(1, min(first, half) - margin), min(half, flips[-1] + margin)
        # A whole bell may be summed in steps of half its width: the error is below rounding.
        step = math.isqrt(low // 8) if low > 8 and high < half else 1
        chi = np.arange(low, high + 1, step)
        by_chi = n * np.log1p(-chi / n) - exponent * np.log(chi)
        logs[flips] = logsumexp(np.outer(flips, np.log(chi / (n - chi))) + by_chi, axis=1)
        logs[flips] += math.log(step) + gammaln(n + 1) - gammaln(flips + 1) - gammaln(n - flips + 1)
        first = flips[-1] + 1
    return logs - math.log(np.sum(np.arange(1.0, half + 1) ** -exponent))


def log_binomial_law(trials: NDArray[np.int64], p: float, most: int) -> Floats:
    """ln P(Bin(trials[i], p) = j) at [i, j] for j ≤ most."""
    counts = np.arange(most)
    logs = np.empty((len(trials), most + 1))
    logs[:, 0] = trials * math.log1p(-p)
    with np.errstate(divide="ignore"):
        logs[:, 1:] = np.log((trials[:, None] - counts).clip(0) / (counts + 1) * (p / (1 - p)))
    return logs.cumsum(axis=1, out=logs)


def log_uniform_law(n: int) -> Floats:
    """The logarithms of the chances that a uniform string has 0, 1, …, n ones."""
    return log_binomial_law(np.array([n]), 1 / 2, n)[0]


@np.errstate(under="ignore")
def band(mutation: Mutation, n: int, flips: int) -> Floats:
    """P(a string with i ones gets a child with i + d) at [i, flips + d], for |d| ≤ flips."""
    if not isinstance(mutation, Bitwise):
        return np.exp(_log_band(mutation, n, flips))
    # The ones that are lost and those that are gained are independent, which is far quicker.
    law = log_binomial_law(np.arange(n + 1), float(mutation.chi / n), flips)
    np.exp(law, out=law)
    rows = np.empty((n + 1, 2 * flips + 1))
    for ones in range(n + 1):
        rows[ones] = np.convolve(law[ones, ::-1], law[n - ones])
    return rows


def transitions(mutation: Mutation, n: int) -> Floats:
    """P(a string with i ones gets a child with j) at [i, j]."""
    return _square(band(mutation, n, most_flips(mutation, n, LOG_TINY)), outside=0)


def log_transitions(mutation: Mutation, n: int) -> Floats:
    """The logarithms of `transitions`, also of those that no float can hold."""
    return _square(_log_band(mutation, n, most_flips(mutation, n, -math.inf)), outside=-np.inf)


def _square(rows: Floats, outside: float) -> Floats:
    n, flips = len(rows) - 1, rows.shape[1] // 2
    matrix = np.full((n + 1, n + 1), float(outside))
    for ones in range(n + 1):
        low, high = max(0, ones - flips), min(n, ones + flips)
        matrix[ones, low : high + 1] = rows[ones, flips + low - ones : flips + high - ones + 1]
    return matrix


def _log_band(mutation: Mutation, n: int, flips: int) -> Floats:
    # ln C(i, a) at [i, a]
    choices = log_binomial_law(np.arange(n + 1), 1 / 2, flips)
    choices -= choices[:, :1].copy()
    rows = np.empty((n + 1, 2 * flips + 1))
    _sum_over_flips(choices, log_flip_law(mutation, n, flips) - choices[n], rows[: n // 2 + 1])
    rows[n // 2 + 1 :] = rows[(n - 1) // 2 :: -1, ::-1]  # ones and zeros may swap their roles
    return rows


@kernel
def _sum_over_flips(choices: Floats, by_flips: Floats, rows: Floats) -> None:
    """Add up the sets of flips that lose so many ones and gain so many, all in logarithms.

    ``by_flips`` is the chance of one particular set of 0, 1, … bits.
    """
    n, flips = len(choices) - 1, len(by_flips) - 1
    for ones in range(len(rows)):
        losing, gaining = choices[ones], choices[n - ones]
        for change in range(-flips, flips + 1):
            losses = range(max(0, -change), min(ones, n - ones - change, (flips - change) // 2) + 1)
            peak, total = -np.inf, 0.0
            for lost in losses:
                peak = max(
                    peak, losing[lost] + gaining[lost + change] + by_flips[2 * lost + change]
                )
            for lost in losses:
                term = losing[lost] + gaining[lost + change] + by_flips[2 * lost + change]
                if term > peak + LOG_ROUNDING:
                    total += math.exp(term - peak)
            rows[ones, flips + change] = peak + math.log(total)
