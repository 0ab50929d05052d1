"""Where a mutation takes a string: its number of ones, and its prefix. All of it is certified.

The floats here are sums and products of positive numbers, so a count of their roundings bounds
their relative error.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb
from numpy.typing import ArrayLike, NDArray

from theory.checker.margins import NEGLIGIBLE_FLIPS, ROUNDING, SMALLEST, UNDERFLOW
from theory.checker.setting import Enclosed, Floats
from theory.model.mutations import Bitwise, Mutation
from theory.support.arguments import exact, integer, is_symbolic
from theory.support.numeric import ball, precision, round_down

MAX_MATRIX_N = 5000
PARENTS = 64  # that are taken at a time, to stay in the processor's cache


class PrefixRates(NamedTuple):
    """For each j < n, the chance to keep j given bits, and to keep them and flip the next."""

    keep: list[arb]
    extend: list[arb]


@lru_cache(maxsize=1)
def ones_matrix(mutation: Mutation, n: int) -> Enclosed:
    """P(a parent with i ones has a child with j ones), as read-only matrices.

    They are within about 1e-11 of each other down to 1e-290. Below that, ``low`` is 0. ``high``
    is 0 exactly where the move is impossible.

    >>> ones_matrix(Bitwise(chi=1), n=2).low.round(9)[0]
    array([0.25, 0.5 , 0.25])
    """
    n = integer("n", n, least=1, most=MAX_MATRIX_N)
    law, error = _in_floats(mutation.law(n))
    # To flip k > n/2 bits is to flip n − k of them, and then all.
    few, many = law[: n // 2 + 1], law[: n // 2 : -1]
    width = int(max(np.flatnonzero(part).max(initial=0) for part in (few, many)))
    matrix = np.zeros((n + 1, n + 1))
    for first in range(0, n // 2 + 1, PARENTS):
        parents = np.arange(first, min(first + PARENTS, n // 2 + 1))
        near, far = _bands([few[: width + 1], many[: width + 1]], n, parents, width)
        for column, ones in enumerate(parents.tolist()):
            least, most = max(0, ones - width), min(n, ones + width)
            changes = slice(least - ones + width, most - ones + width + 1)
            matrix[ones, least : most + 1] += near[changes, column]
            matrix[ones, ::-1][least : most + 1] += far[changes, column]
    matrix[n // 2 + 1 :] = matrix[(n - 1) // 2 :: -1, ::-1]  # swap zeros and ones
    error += (4 * width + 8) * ROUNDING
    low, high = matrix * (1 - error), np.minimum(matrix * (1 + error) + UNDERFLOW, 1)
    low[high < SMALLEST] = 0
    if not mutation.support(n).all():
        high *= can_move(mutation, n, *np.ogrid[: n + 1, : n + 1])
    low.flags.writeable = high.flags.writeable = False
    return Enclosed(low, high)


def ones_band(mutation: Mutation, n: int, parents: NDArray[np.intp], width: int) -> Floats:
    """P(a child has d more ones than its parent) for |d| ≤ width, from below: a row a parent.

    It counts the children that lose at most ``width`` ones and gain at most as many. The sum of
    any part of a row, in floats, is still a lower bound.
    """
    law, error = _first_flips(mutation, n, 2 * width)
    (band,) = _bands([law], n, parents, width)
    band *= 1 - error - (10 * width + 8) * ROUNDING
    return np.where(band > SMALLEST, band, 0).T


def exchange(mutation: Mutation, n: int, ones: int, lost: int, gained: int) -> arb:
    """The chance that a parent loses and gains exactly so many ones. Call it in `precision`."""
    ways = arb.bin_uiui(ones, lost) * arb.bin_uiui(n - ones, gained)
    return mutation.chance(n, lost + gained) * ways / arb.bin_uiui(n, lost + gained)


def can_move(mutation: Mutation, n: int, ones: ArrayLike, target: ArrayLike) -> NDArray[np.bool_]:
    """Whether a parent with ``ones`` ones can have a child with ``target``; arrays broadcast."""
    # The least number of flips that can happen among k, k + 2, k + 4, …
    next_flips = np.where(mutation.support(n), np.arange(n + 1), n + 1)
    for same_parity in (next_flips[::2], next_flips[1::2]):
        same_parity[::-1] = np.minimum.accumulate(same_parity[::-1])
    most = n - abs(n - np.add(ones, target))
    return next_flips.take(abs(np.subtract(ones, target)).astype(np.intp)) <= most


def prefix_rates(mutation: Mutation, n: int) -> PrefixRates:
    """Balls around the chances to keep a prefix of j bits, and to keep it and flip the next."""
    mutation.require_length(n)
    with precision():
        if isinstance(mutation, Bitwise):
            rate = ball(mutation.rate(n))
            keep = [(1 - rate) ** j for j in range(n)]
            return PrefixRates(keep, [rate * kept for kept in keep])
        known = mutation.law(n, max(100, 10**8 // n))
        beyond = arb(0).union(1 - sum(known, arb(0))) if len(known) <= n else arb(0)
        law, error = _in_floats(known)
        free = n - np.arange(n)
        missed, kept, extended = np.ones(n), np.zeros(n), np.zeros(n)
        for flips, chance in enumerate(law):  # ``missed``: that so many flips miss the prefix
            if flips:
                missed *= np.maximum(free - flips + 1, 0) / (n - flips + 1)
            kept += chance * missed
            extended += chance * missed * flips / free
        relative = arb(1, error + (3 * len(law) + 8) * ROUNDING)
        unsure = [arb(0, UNDERFLOW) + beyond * relative * x for x in missed.tolist()]
        keeps = [relative * x + rest for x, rest in zip(kept.tolist(), unsure, strict=True)]
        extends = [relative * x + rest for x, rest in zip(extended.tolist(), unsure, strict=True)]
        return PrefixRates(keeps, extends)


def keeps(chi: sympy.Expr, n: Any, bits: Any) -> sympy.Expr:
    """(1 − χ/n)^bits; with no symbol in it, a short decimal just below."""
    if is_symbolic(chi, n, bits):
        return (1 - chi / n) ** bits
    with precision():
        return exact(round_down(ball(1 - chi / n) ** bits))


def _in_floats(law: list[arb]) -> tuple[Floats, float]:
    """The law without its negligible entries, and a bound on the others' relative error."""
    with precision():
        kept = [arb(0) if chance < NEGLIGIBLE_FLIPS else chance for chance in law]
        errors = [float((x.rad() / x.lower()).upper()) for x in kept if not x.is_zero()]
    return np.array([float(x.mid()) for x in kept]), 1.01 * max(errors, default=0) + 2 * ROUNDING


@lru_cache(maxsize=4)
def _first_flips(mutation: Mutation, n: int, most: int) -> tuple[Floats, float]:
    return _in_floats(mutation.law(n, most))


def _bands(laws: list[Floats], n: int, parents: NDArray[np.intp], width: int) -> Floats:
    """For each law of the number of flips, the chances of −width … width more ones by parent."""
    bands = np.zeros((len(laws), 2 * width + 1, len(parents)))
    steps = _losses(n, parents, width)
    for flips, (least, chances) in zip(range(max(map(len, laws))), steps, strict=False):
        top = width + flips - 2 * least
        for band, law in zip(bands, laws, strict=True):
            if flips < len(law) and law[flips]:
                band[top::-2][: len(chances)] += law[flips] * chances
    return bands


def _losses(n: int, parents: NDArray[np.intp], width: int) -> Iterator[tuple[int, Floats]]:
    """For 0, 1, … flips, the hypergeometric law of how many of them hit ones, a column a parent.

    Each comes with the number of ones that its first row stands for. Rows in which more than
    ``width`` ones or zeros are hit are left out. A step costs each entry three roundings.
    """
    most_lost, most_gained = min(width, parents.max()), min(width, n - parents.min())
    hits = np.arange(width + 1.0)[:, None]
    ones_left, zeros_left = np.maximum(parents - hits, 0), np.maximum(n - parents - hits, 0)
    least, chances = 0, np.ones((1, len(parents)))
    for flips in range(most_lost + most_gained):
        yield least, chances
        rows = len(chances)
        after = np.zeros((rows + 1, len(parents)))
        np.multiply(chances, zeros_left[flips - least :: -1][:rows], out=after[:-1])
        after[1:] += chances * ones_left[least : least + rows]
        after /= n - flips
        first = max(least, flips + 1 - most_gained)
        least, chances = first, after[first - least : most_lost + 1 - least]
    yield least, chances
