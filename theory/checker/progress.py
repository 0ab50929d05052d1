"""The time τ_l to every level l at once, from one run of each side (§3, "Every target").

A table has a row for each generation t and a column for each level, and bounds P(τ_l > t).
"""

from collections.abc import Iterator

import numpy as np

from theory.checker import strata
from theory.checker.margins import FEW_ROUNDINGS, STRATA_MARGIN
from theory.checker.setting import Floats, above
from theory.checker.upper import Run
from theory.compiling import kernel

take = kernel(strata.take.py_func)


def unreached_from_above(run: Run) -> Floats:
    """At least the chance that each set is empty and the run is still going, by statement (I)."""
    followed, given_up = above([run.followed, run.given_up])
    return (given_up + followed * (1 - run.now.tails[:, 0])) * (1 + FEW_ROUNDINGS)


def unreached_from_below(runs: strata.Strata) -> Iterator[tuple[Floats, int]]:
    """For generation 0, 1, …: at most the chance that each set has never had a member.

    That is the mass before the set, less all that has ever fallen back from it. Each row comes
    with the number of steps that it took.
    """
    process, masses, counts = runs.process, runs.masses, runs.counts
    spare, fallen, steps = counts.copy(), np.zeros(len(masses)), 0
    while True:
        before = masses.sum(axis=1).cumsum()
        yield before * (1 - STRATA_MARGIN) - fallen * (1 + STRATA_MARGIN), steps
        later, steps = np.zeros_like(masses), 0
        places = np.flatnonzero(masses.max(axis=1) > process.lightest).tolist()
        for best, under in zip(places[::-1], [*places[-2::-1], 0], strict=False):
            steps += take(process, best, process.lightest, masses, counts, later, spare)[1]
            fallen[under:best] += later[:best].sum(axis=1).cumsum()[under:]
        masses, counts, spare = later, spare, counts
