"""How many bits a mutation flips, and what that does to |x|, the number of ones.

All of it is in floats, and none comes from `theory`'s laws, which it serves to check.
"""

import math
from functools import lru_cache

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from sim.engines.compiling import kernel
from theory.model.mutations import Bitwise, HeavyTailed, Mutation, WeightedFlips

Floats = NDArray[np.float64]

LOG_TINY = math.log(5e-324)  # of the least positive float
LOG_NEGLIGIBLE = math.log(1e-30)  # a budget of 1e18 would meet such a mutation once in 1e12 runs
LOG_ROUNDING = -40.0  # a term this far below a sum does not change it


def flip_law(mutation: Mutation, n: int) -> Floats:
    """The chances that 0, 1, …, n bits flip.

    >>> flip_law(Bitwise(chi=1), n=2).round(12)
    array([0.25, 0.5 , 0.25])
    """
    law = kept_law(mutation, n, LOG_TINY)
    return np.pad(law, (0, n + 1 - len(law)))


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
    return logs[: most + 1] - np.logaddexp.reduce(logs)


def most_flips(mutation: Mutation, n: int, log_negligible: float) -> int:
    """A number of flips that is exceeded with a negligible chance, by Chernoff's bound."""
    if not isinstance(mutation, Bitwise | HeavyTailed):
        return max(_weights(mutation, n))
    mean = float(mutation.chi) if isinstance(mutation, Bitwise) else n / 2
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
    from scipy.special import gammaln, logsumexp  # which is slow to load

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


def kept_law(mutation: Mutation, n: int, log_negligible: float = LOG_NEGLIGIBLE) -> Floats:
    """The chances of 0, 1, … flips, as far as they are not negligible."""
    with np.errstate(under="ignore"):
        return np.exp(log_flip_law(mutation, n, most_flips(mutation, n, log_negligible)))


def band(mutation: Mutation, n: int) -> Floats:
    """P(a string with i ones gets a child with i + d) at [i, f + d], for the f flips that count."""
    law = kept_law(mutation, n)
    return _child_laws(law, n, np.arange(n + 1) + 1 - len(law), 2 * len(law) - 1)


def transitions(mutation: Mutation, n: int) -> Floats:
    """P(a string with i ones gets a child with j) at [i, j]."""
    return _child_laws(kept_law(mutation, n, LOG_TINY), n, np.zeros(n + 1, int), n + 1)


def _child_laws(law: Floats, n: int, lows: NDArray[np.int64], width: int) -> Floats:
    """The `child_law` of each |x|, from its entry in ``lows`` on."""
    rows, scratch = np.empty((n + 1, width)), np.empty((2, len(law) + 1))
    for ones, row in enumerate(rows):
        child_law(law, n, ones, lows[ones], row, scratch)
    return rows


@kernel
def child_law(law: Floats, n: int, ones: int, low: int, chances: Floats, scratch: Floats) -> None:
    """P(a child has ``low`` + i ones) at i, by drawing the bits that flip one after another.

    ``law`` is that of the number of flips, and ``scratch`` has two rows that are longer than it.
    ``now`` has the chances of hitting the rarer kind of bit 0, 1, … times in the flips so far.
    """
    rare, sign = (ones, -1) if 2 * ones < n else (n - ones, 1)
    chances[:] = 0
    now, then, scratch[0, 0] = scratch[0], scratch[1], 1
    for flips in range(len(law)):
        most, left = flips if flips < rare else rare, 1 / (n - flips)
        least = flips - (n - rare) if flips > n - rare else 0
        for hits in range(least, most + 1):
            child = uint64(ones - low + sign * (2 * hits - flips))
            chances[child] += law[flips] * now[uint64(hits)]
        then[least], now[most + 1] = now[least] * (n - rare - flips + least) * left, 0
        for hits in range(least + 1, most + 2):
            missed, hit = n - rare - flips + hits, rare - hits + 1
            then[uint64(hits)] = (now[uint64(hits)] * missed + now[uint64(hits - 1)] * hit) * left
        now, then = then, now


def log_transitions(mutation: Mutation, n: int) -> Floats:
    """The logarithms of `transitions`, also of those that no float can hold."""
    flips = most_flips(mutation, n, -math.inf)
    choices = log_binomial_law(np.arange(n + 1), 1 / 2, flips)
    choices -= choices[:, :1].copy()  # ln C(i, a) at [i, a]
    rows = np.empty((n + 1, n + 1))
    _sum_over_flips(choices, log_flip_law(mutation, n, flips) - choices[n], rows)
    return rows


@kernel
def _sum_over_flips(choices: Floats, by_flips: Floats, rows: Floats) -> None:
    """Add up the sets of flips that lose so many ones and gain so many, all in logarithms.

    ``by_flips`` is the chance of one particular set of 0, 1, … bits.
    """
    n, flips = len(choices) - 1, len(by_flips) - 1
    for ones in range(n // 2 + 1):
        losing, gaining = choices[ones], choices[n - ones]
        for gain in range(-ones, n - ones + 1):
            losses = range(max(0, -gain), min(ones, n - ones - gain, (flips - gain) // 2) + 1)
            peak, total = -np.inf, 0.0
            for lost in losses:
                peak = max(peak, losing[lost] + gaining[lost + gain] + by_flips[2 * lost + gain])
            for lost in losses:
                term = losing[lost] + gaining[lost + gain] + by_flips[2 * lost + gain]
                if term > peak + LOG_ROUNDING:
                    total += math.exp(term - peak)
            # Ones and zeros may swap their roles.
            rows[ones, ones + gain] = rows[n - ones, n - ones - gain] = peak + math.log(total)
