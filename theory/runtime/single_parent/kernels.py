"""The two loops that take time cubic in n, on the mantissas and exponents of `Wide` numbers."""

import math
from typing import Any

import numpy as np

from theory.checker.compiling import kernel

#: A term this many binary places below another is dropped, which is far less than a rounding.
PLACES = 200
_HALVINGS = np.append(0.5 ** np.arange(PLACES), 0.0)


@kernel
def sum_over_losses(
    ways: Any, ways_power: Any, mask: Any, mask_power: Any, total: Any, total_power: Any
) -> None:
    """total[i, j] = Σ_l ways[i, l]·ways[n−i, l+j−i]·mask[2l+j−i], for i ≤ j ≤ n − i.

    That costs two roundings for the products, and under four for Kahan's sum.
    """
    n = len(mask) - 1
    powers = np.empty(n + 1, np.int64)
    for i in range(n // 2 + 1):
        for j in range(i, n - i + 1):
            rise, peak = j - i, -(2**62)
            for lost in range(i + 1):
                power = ways_power[i, lost] + ways_power[n - i, lost + rise]
                powers[lost] = power + mask_power[2 * lost + rise]
                peak = max(peak, powers[lost])
            summed = missing = 0.0
            for lost in range(i + 1):
                if peak - powers[lost] < PLACES:
                    term = ways[i, lost] * ways[n - i, lost + rise] * mask[2 * lost + rise]
                    term = term * _HALVINGS[peak - powers[lost]] + missing
                    longer = summed + term
                    summed, missing = longer, term - (longer - summed)
            total[i, j], total_power[i, j] = summed, peak


@kernel
def add_detours(moves: Any, power: Any, state: int) -> None:
    """moves[i, j] += moves[i, state]·moves[state, j], for i and j past ``state``.

    That costs two roundings. The row of ``state`` must be normal; the others do not stay so.
    """
    onward, onward_power = moves[state, state + 1 :], power[state, state + 1 :]
    for i in range(state + 1, len(moves)):
        into, shift = math.frexp(moves[i, state])
        if into == 0:
            continue
        into_power = power[i, state] + shift
        row, row_power = moves[i, state + 1 :], power[i, state + 1 :]
        for j in range(len(row)):
            if onward[j] == 0:
                continue
            lead = into_power + onward_power[j] - row_power[j]
            if lead <= 0:
                row[j] += into * onward[j] * _HALVINGS[min(-lead, PLACES)]
            else:
                row[j] = into * onward[j] + row[j] * _HALVINGS[min(lead, PLACES)]
                row_power[j] += lead
