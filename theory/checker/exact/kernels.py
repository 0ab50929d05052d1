"""The two loops that take cubic time, on the mantissas and exponents of `Wide` numbers (§1)."""

import math
from typing import Any

import numpy as np

from theory.checker.margins import FAR_PLACES, ZERO_EXPONENT
from theory.compiling import inner, kernel

TILE = 1024  # columns that are finished together, inside the processor's cache


@inner
def _halved(places: int) -> Any:
    """2^−places, or 2^−FAR_PLACES if that is more. Built from its bits, it suits vector units."""
    return np.int64((1023 - min(places, FAR_PLACES)) << 52).view(np.float64)


@kernel
def sum_over_losses(splits: Any, masks: Any, powers: Any, sums: Any) -> None:
    """sums[i, j] = Σ_l splits[i, l]·splits[n−i, l+j−i]·masks[2l+j−i], for i ≤ j ≤ n − i.

    That costs two roundings for the products, and under four for Kahan's sum. ``powers`` is space
    to work in.
    """
    (split, split_power), (mask, mask_power) = splits, masks
    n = len(mask) - 1
    for i in range(n // 2 + 1):
        for j in range(i, n - i + 1):
            rise, peak = j - i, 2 * ZERO_EXPONENT
            for lost in range(i + 1):
                power = split_power[i, lost] + split_power[n - i, lost + rise]
                powers[lost] = power + mask_power[2 * lost + rise]
                peak = max(peak, powers[lost])
            summed = missing = 0.0
            for lost in range(i + 1):
                if peak - powers[lost] < FAR_PLACES:
                    term = split[i, lost] * split[n - i, lost + rise] * mask[2 * lost + rise]
                    term = term * _halved(peak - powers[lost]) + missing
                    longer = summed + term
                    summed, missing = longer, term - (longer - summed)
            sums[0][i, j], sums[1][i, j] = summed, peak


@kernel
def add_products(sums: Any, left: Any, right: Any, rows: Any, middle: Any, beyond: bool) -> None:
    """sums[i, j] += left[i, k]·right[k, j], for i in the range ``rows`` and each k in ``middle``.

    Each k costs two roundings. The rows of ``right`` must be normal, and those of ``sums`` do not
    stay so. With ``beyond``, only the columns j > k change, and ``left`` may be ``sums`` itself if
    ``middle`` is no longer than a `TILE`.
    """
    for tile in range(middle[0] if beyond else 0, sums[0].shape[1], TILE):
        for i in range(rows[0], rows[1]):
            for k in range(middle[0], middle[1]):
                if left[0][i, k] == 0:
                    continue
                factor, shift = math.frexp(left[0][i, k])
                power = left[1][i, k] + shift
                columns = slice(max(tile, k + 1) if beyond else tile, tile + TILE)
                row, row_power = sums[0][i, columns], sums[1][i, columns]
                term, term_power = right[0][k, columns], right[1][k, columns]
                for j in range(len(row)):
                    old, new = row_power[j], power + term_power[j]
                    row_power[j] = top = max(old, new)
                    row[j] = row[j] * _halved(top - old) + factor * term[j] * _halved(top - new)
