"""The compiled loop of `binomial.Tails`. Released certificates rest on its order of operations."""

from theory.checker.margins import ROUNDOFF
from theory.checker.setting import Floats, Indices
from theory.compiling import kernel


@kernel
def write_tails(
    lam: int, odds: Floats, windows: Indices, counts: Indices, space: Floats, tails: Floats
) -> None:
    """For each of the ``windows``, P(X ≥ count) given that X is within its width of its centre.

    A window is a row of ``tails``, a centre and a width. ``space`` has two rows that hold any.
    """
    misses, hits = space[0], space[1]
    for window in range(len(windows)):
        row, centre, width = windows[window, 0], windows[window, 1], windows[window, 2]
        misses[0], misses[width + 1], hits[2 * width + 2] = 0, 1, 0
        higher = lower = 1.0
        for k in range(width):
            higher *= max(lam - centre - k, 0) / (centre + k + 1) * odds[row]
            lower *= max(centre - k, 0) / (lam - centre + k + 1) / odds[row]
            misses[width + 2 + k], misses[width - k] = higher, lower
        for place in range(2 * width + 1, 0, -1):
            hits[place] = hits[place + 1] + misses[place]
        for place in range(1, 2 * width + 2):
            misses[place] += misses[place - 1]
        inflation = 1 + 16 * (width + 1) * ROUNDOFF
        for column in range(len(counts)):
            place = min(max(counts[column] - centre + width, 0), 2 * width + 1)
            tails[row, column] = hits[place + 1] / (hits[place + 1] + misses[place] * inflation)
