"""Searches in one variable: for a least score, for a crossing, and for a proved minimum."""

import heapq
import math
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
import sympy
from flint import arb, ctx

from theory.support.numeric import Real

MAX_BOXES = 3000
TOLERANCE = 1e-12  # relative, between the least value found and the floor under all
GOLDEN = (3 - 5**0.5) / 2


def minimise(
    score: Callable[[float], Any], low: float, high: float, grid: int, steps: int
) -> float:
    """The best of a grid, refined by golden section.

    Scores may be tuples, so that (shortfall, cost) first makes a point feasible and then cheap.
    """
    score = cache(score)
    points = np.linspace(low, high, grid).tolist()
    index = min(range(grid), key=lambda i: score(points[i]))
    low, best, high = points[max(index - 1, 0)], points[index], points[min(index + 1, grid - 1)]
    for _ in range(steps):
        far = low if best - low > high - best else high
        trial = best + GOLDEN * (far - best)
        if score(trial) < score(best):
            best, trial = trial, best
        low, high = (trial, high) if trial < best else (low, trial)
    return best


def least_whole(holds: Callable[[int], bool], start: int, most: int) -> int | None:
    """Where a test starts to hold, from ``start`` to ``most``, by doubling and bisection."""
    low = high = start
    while not holds(high):
        if high == most:
            return None
        low, high = high + 1, min(2 * high + 1, most)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle + 1, high)
    return high


def crossing(excess: Callable[[arb], arb], low: arb, high: arb, width: arb) -> tuple[arb, arb]:
    """Narrow [low, high] to ``width`` around the point where ``excess`` stops being positive.

    The upper end moves only to points where excess ≤ 0 is proved. This is regula falsi with the
    Illinois rule, and a bisection whenever three steps have not halved the interval.
    """
    ends, values, last = [low, high], [excess(low).mid(), excess(high).mid()], None
    spans = [arb("inf")] * 3
    while (span := (ends[1] - ends[0]).mid()) > width:
        step = (span * values[0] / (values[0] - values[1])).mid()
        if not (step.is_finite() and 2 * span < spans[-3]):
            step = span / 2
        spans.append(span)
        point = (ends[0] + step.max(width / 4).min(span - width / 4)).mid()
        value = excess(point)
        side = int(value <= 0)
        if side == last:
            values[1 - side] /= 2
        ends[side], values[side], last = point, value.mid(), side
    return ends[0], ends[1]


def share_crossing(excess: Callable[[arb], arb], start: arb, stride: float = 1) -> tuple[arb, arb]:
    """Two shares around the first `crossing` below ``start``, to half the working precision.

    The search is on a logarithmic scale; ``excess`` must be positive for small enough shares.
    """

    def at(logarithm: arb) -> arb:
        return excess(logarithm.exp().mid())

    high, step, width = start.log().upper(), arb(stride), arb(2) ** -(ctx.prec // 2)
    while at(low := (high - step).mid()) <= 0:
        high, step = low, 2 * step
    low, high = crossing(at, low, high, width)
    return (low - width).exp().mid(), high.exp().mid()


def infimum(
    floor: Callable[[arb, arb], arb], value: Callable[[arb], arb], low: arb, high: arb, target: arb
) -> tuple[arb, arb]:
    """Bounds on a function's infimum over (low, high], refined until they tell it from ``target``.

    ``floor`` bounds the function from below on an interval, and ``value`` encloses it at a point.
    """

    def box(start: arb, end: arb) -> tuple[arb, arb, arb]:
        bound = floor(start, end)  # a NaN would hide anywhere in the heap
        return bound.lower() if bound.is_finite() else arb("-inf"), start, end

    boxes = [box(low, high)]
    least = value(high).upper()
    for _ in range(MAX_BOXES):
        if boxes[0][0] >= target or least < target:
            break
        _, a, b = heapq.heappop(boxes)
        middle = (b / 16 if a == 0 else (a * b).sqrt()).mid()
        if (found := value(middle).upper()) < least or least.is_nan():
            least = found
        heapq.heappush(boxes, box(a, middle))
        heapq.heappush(boxes, box(middle, b))
    return boxes[0][0], least


def minimum(
    floor: Callable[[int, int], arb], value: Callable[[int], arb], last: int, most_blocks: int
) -> arb:
    """A ball around the least ``value`` of the whole numbers from 1 to ``last``.

    ``floor(a, b)`` bounds those from a to b from below. The block with the lowest floor is split.
    """

    def block(a: int, b: int) -> tuple[arb, int, int]:
        return (value(a).min(value(b)) if b - a <= 1 else floor(a, b)).lower(), a, b

    attained, blocks = value(1).min(value(last)), [block(1, last)]
    for _ in range(most_blocks):
        bound, a, b = blocks[0]
        if b - a <= 1 or not bound < attained - TOLERANCE * abs(attained):
            break
        middle = max(a + 1, math.isqrt(a * b))
        attained = attained.min(value(middle))
        heapq.heapreplace(blocks, block(a, middle))
        heapq.heappush(blocks, block(middle, b))
    return reduce(arb.min, (bound for bound, _, _ in blocks)).union(attained)


def digits_between(magnitude: arb, gap: arb) -> int:
    """Enough digits to place a number of this size well inside a gap."""
    return 4 + math.ceil(float((magnitude / gap).log()) / math.log(10))


def decimal(value: arb, digits: int) -> Real:
    """The nearest decimal with that many digits: a float where one is wide and fine enough."""
    text = value.mid().str(digits, radius=False)
    if digits <= 15 and value > 1e-300:
        return float(text)
    return sympy.Float(text, max(digits, 15))
