"""How tight and how costly the default enclosure is. Run with ``-n0 -s`` to see the figures."""

import math
import resource
import time
from collections import defaultdict
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np
import pytest

import sim
import theory
from tests.atlas import ATLAS, Row
from theory import EA, HeavyTailed, Jump, LeadingOnes, OneMax, PowerLaw, Tournament

#: For each group: the geometric mean and the worst case of upper/mean, and of mean/lower.
TARGETS = {
    "OneMax, up to 0.95 of the threshold": (1.15, 1.75, 1.4, 7),
    "Jump": (1.06, 1.2, 1.15, 1.8),
    "OneMax, above the threshold": (1.6, 2, 3.5, 5),
    "LeadingOnes, up to 0.6 of the threshold": (2.2, 4, 2.8, 4),
}


class Measured(NamedTuple):
    row: Row
    upper: float
    lower: float
    seconds: float


def timed(ea, problem):
    started = time.process_time()
    both = theory.runtime_enclosure(ea, problem)
    return both, time.process_time() - started


def measured(row):
    both, seconds = timed(row.ea, row.problem)
    found = Measured(row, both.mean.most / row.mean, row.mean / both.mean.least, seconds)
    row.assert_enclosed(both)
    return found


def group_of(row):
    if isinstance(row.problem, Jump):
        return "Jump"
    if isinstance(row.problem, OneMax):
        side = "above" if row.of_threshold > 1 else "up to 0.95 of"
        return f"OneMax, {side} the threshold"
    side = "0.6 to 0.95" if row.of_threshold > 0.62 else "up to 0.6"
    return f"LeadingOnes, {side} of the threshold"


def summary(rows):
    """Print a table by group, and return each group's four figures."""
    timed(EA(PowerLaw(0.5), 100), OneMax(20))  # the kernels load
    groups, figures = defaultdict(list), {}
    for row in rows:
        groups[group_of(row)].append(measured(row))
    for name, group in sorted(groups.items()):
        uppers, lowers, seconds = ([x[column] for x in group] for column in (1, 2, 3))
        figures[name] = geometric_mean(uppers), max(uppers), geometric_mean(lowers), max(lowers)
        print(
            f"\n{name} ({len(group)}): upper/mean %.3g (%.3g), mean/lower %.3g (%.3g)"
            % figures[name],
            f"  within 1.25: {sum(x.upper * x.lower <= 1.25 for x in group)}",
            f"  seconds: median {median(seconds):.2f}, most {max(seconds):.2f}",
            f"  loosest above: {max(group, key=lambda x: x.upper).row}",
            f"  loosest below: {max(group, key=lambda x: x.lower).row}",
            sep="\n",
        )
    return figures


def test_the_atlas():
    figures = summary(ATLAS)
    for name, targets in TARGETS.items():
        assert all(np.less_equal(figures[name], targets)), name


def random_row(rng, kind):
    """A setting under the threshold, with its mean from runs or from the estimator."""
    selection = [
        PowerLaw(round(rng.uniform(0.1, 0.9), 2)),
        Tournament(int(rng.integers(2, 9))),
        theory.LinearRanking(round(rng.uniform(1.3, 2), 2)),
        theory.Truncation(round(rng.uniform(2, 10), 1)),
        theory.ExponentialRanking(round(rng.uniform(2, 10), 1)),
    ][rng.integers(5)]
    is_prefix, n = kind is LeadingOnes, int(rng.integers(20, 121))
    lam = round(10 ** rng.uniform(1.7, 3.3 if is_prefix else 5))
    share = rng.uniform(0.1, 0.95 if kind is OneMax else 0.6)
    ea = EA(selection, lam, round(share * float(theory.error_threshold(selection, lam)), 3))
    problem = Jump(n, int(rng.integers(2, min(10, n // 4) + 1))) if kind is Jump else kind(n)
    if kind is Jump:
        found = sim.estimate_runtime(ea, problem, precision=0.02)
        return Row(ea, problem, found.mean, found.high / found.mean / 2 - 0.5, "splitting")
    runtimes = sim.run(ea, problem, runs=50 if is_prefix else 1000, seed=1, budget=10**12).runtime
    error = runtimes.std() / runtimes.mean() / math.sqrt(len(runtimes))
    return Row(ea, problem, runtimes.mean(), error, "runs")


def test_settings_drawn_at_random():
    rng = np.random.default_rng(2027)
    summary([random_row(rng, kind) for kind in (OneMax, Jump, LeadingOnes) for _ in range(40)])


@pytest.mark.parametrize("lam", [10**3, 10**6, 10**9])
@pytest.mark.parametrize(
    "kind", [OneMax, LeadingOnes, lambda n: Jump(n, 5)], ids=["onemax", "leadingones", "jump"]
)
@pytest.mark.parametrize(
    "parts",
    [
        (PowerLaw(0.5), theory.Bitwise(1)),
        (Tournament(2), theory.Bitwise(0.4)),
        (PowerLaw(0.3), HeavyTailed(1.5)),
    ],
    ids=["power-law", "tournament", "heavy-tailed"],
)
def test_ten_times_the_size(parts, kind, lam):
    selection, mutation = parts
    ea = EA(selection, lam, mutation=mutation)
    timed(ea, kind(20))
    (_, usual), (both, large) = timed(ea, kind(100)), timed(ea, kind(1000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"\n{ea} on {both.problem}: {usual:.2f} s, then {large:.1f} s; ratio {both.ratio:.3g} "
        f"({both.upper.method}); {peak} MB so far",
        end="",
    )
    assert large <= 100 * usual
