"""The least drift φ in condition (LB) of Theorem 1 of Dang et al. 2022, at any finite λ."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import sympy
from flint import arb

from theory.support.arguments import integer, rational
from theory.support.numeric import Real, ball, precision, real
from theory.support.search import minimum

SUMMED_MEAN = 100  # up to this mean the expectation is summed; beyond it, expanded
ORDER = 20  # of the expansion; even
MAX_BLOCKS = 1000


def least_drift(c: Any, delta: Any, gamma0: Any, lam: Any) -> Real:
    """φ: the least E[ln((1+X)/(1+i))] over 1 ≤ i ≤ γ0λ, with X ~ Bin(λ, K(i/λ)^c).

    Here K = (1+δ)γ0^(1−c). For large γ0λ, φ approaches ln(1+δ).

    Parameters
    ----------
    c, delta, gamma0, lam : number
        The theorem's constants, with 0 < c ≤ 1, 0 < δ ≤ 1/γ0 − 1 and 1/λ ≤ γ0 < 1.

    References
    ----------
    Condition (LB) of Theorem 1 of Dang et al. 2022.

    Examples
    --------
    >>> round(least_drift(c=0.5, delta=0.1, gamma0=0.1, lam=50), 8)
    0.01547817
    """
    c, lam = rational("c", c, above=0, most=1), integer("lam", lam, least=1)
    gamma0 = rational("gamma0", gamma0, least=sympy.Rational(1, lam), below=1)
    delta = rational("delta", delta, above=0, most=1 / gamma0 - 1)
    with precision():
        scale = ball(1 + delta) * ball(gamma0) ** ball(1 - c)
        return real(least(growth(scale, ball(c), lam), int(gamma0 * lam)))


def growth(scale: arb, c: arb, lam: int) -> Callable[[int], arb]:
    """i ↦ E[ln(1+X)] with X ~ Bin(λ, scale·(i/λ)^c)."""
    return cache(lambda i: expected_log(lam, scale * (arb(i) / lam) ** c))


def least(growth: Callable[[int], arb], last: int) -> arb:
    """A ball around the least growth(i) − ln(1+i) for a whole i from 1 to ``last``."""

    def floor(a: int, b: int) -> arb:
        # growth is concave, so it lies above its chord; chord − ln(1+i) is convex, so it lies
        # above each of its tangents. The best tangent is where the slopes agree.
        slope = (growth(b) - growth(a)) / (b - a)
        touch = (1 / slope - 1).mid().max(a).min(b) if slope > 0 else arb(b)
        height = growth(a) + slope * (touch - a) - touch.log1p()
        tilt = slope - 1 / (1 + touch)
        return height + (tilt * (a - touch)).min(tilt * (b - touch))

    return minimum(floor, partial(drift, growth), last, MAX_BLOCKS)


def drift(growth: Callable[[int], arb], i: int) -> arb:
    """E[ln((1+X)/(1+i))]."""
    return growth(i) - arb(i).log1p()


def expected_log(lam: int, p: arb) -> arb:
    """E[ln(1+X)] for X ~ Bin(λ, p), at a cost that is bounded in λ."""
    return _expanded(lam, p) if lam * p > SUMMED_MEAN else _summed(lam, p)


def _summed(lam: int, p: arb) -> arb:
    last = min(lam, 2 * int(float(lam * p)) + 40)
    total, mass, ways = arb(0), arb(0), arb(1)
    for x in range(last + 1):
        chance = ways * (((lam - x) * (-p).log1p()).exp() if p < 0.5 else (1 - p) ** (lam - x))
        total += chance * arb(1 + x).log()
        mass += chance
        ways *= p * (lam - x) / (x + 1)
    return total.union(total + (1 - mass) * arb(lam).log1p())


def _expanded(lam: int, p: arb) -> arb:
    # With Y = (X − mean)/(1 + mean), ln(1+Y) differs from its Taylor polynomial of odd degree
    # k − 1 by at most Y^k/(k·min(1, 1+Y)), downwards, and 1/(1+Y) ≤ 1 + mean.
    centre = 1 + lam * p
    moments = [arb(1), arb(0)]
    for k in range(2, ORDER + 1):
        steps = (lam * (1 - p) * moments[j] - moments[j + 1] for j in range(k - 1))
        moments.append(p * sum(math.comb(k - 1, j) * step for j, step in enumerate(steps)))
    taylor = centre.log() - sum(moments[k] / (k * (-centre) ** k) for k in range(2, ORDER))
    return taylor.union(taylor - moments[ORDER] / (ORDER * centre ** (ORDER - 1)))
