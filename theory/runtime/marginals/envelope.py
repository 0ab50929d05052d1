"""β from above, at any count, for the kernels of the lower side."""

from itertools import pairwise

import numpy as np
from flint import arb

from theory.checker.compiling import kernel
from theory.model.algorithms import EA
from theory.model.shape import shape_of
from theory.model.transitions import Floats
from theory.runtime.marginals.ceilings import above

DIGITS = 6  # of a float's mantissa, that tell knots apart
WHOLE = 2**DIGITS  # up to here, every whole number is a knot


def envelope_of(ea: EA) -> Floats:
    """A row for each knot: its count, β there, and a slope that β stays under until the next.

    Between whole numbers β is taken to be linear. Elsewhere it lies under the chord before.
    """
    counts = [0]
    while counts[-1] < ea.lam:
        step = 1 << max(counts[-1].bit_length() - 1 - DIGITS, 0)
        counts.append(min(counts[-1] + step, ea.lam))
    beta = shape_of(ea.selection).beta
    values = [beta(arb(count) / ea.lam) for count in counts]
    gaps = np.diff(counts).tolist()
    chords = above([(b - a) / gap for (a, b), gap in zip(pairwise(values), gaps, strict=True)])
    slopes = np.where(np.equal(gaps, 1), chords, np.r_[1, chords[:-1]])
    return np.c_[counts, np.r_[0, above(values[1:])], np.r_[slopes, slopes[-1]]]


@kernel
def octaves(value: float, digits: int) -> int:
    """A float's exponent and first binary digits: about 2^digits times its logarithm."""
    return int(np.float64(value).view(np.int64)) >> (52 - digits)


@kernel
def share_of(envelope: Floats, slope: float, count: float) -> float:
    """β(count/λ) from above, or ``slope``·count/λ unless that is NaN; to within three roundings."""
    if not np.isnan(slope):
        return slope * (count / envelope[-1, 0])
    knot = int(count)
    if count > WHOLE:
        knot = WHOLE + octaves(count, DIGITS) - octaves(WHOLE, DIGITS)
    return min(envelope[knot, 1] + envelope[knot, 2] * (count - envelope[knot, 0]), 1.0)
