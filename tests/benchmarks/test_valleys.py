"""Both sides in valleys, over the file's settings and over random ones. Run with ``-n0 -s``."""

import resource
import time
from collections import defaultdict
from statistics import geometric_mean, median

import numpy as np

import sim
import theory
from tests.valleys import VALLEYS, Row, random_setting

#: The geometric means of upper/mean and of mean/lower.
TARGETS = {
    "λ ≥ 1000": (3.5, 10),
    "λ ≥ 1000, on Cliff, Trap and OffsetJump": (2.2, 6),
    "λ from 20 to 200": (10, 150),
}
RANDOM_LAMS = [20, 50, 100, 200, 1000, 2000, 5000, 20000] * 3


def groups_of(row):
    size = "λ ≥ 1000" if row.ea.lam >= 1000 else "λ from 20 to 200"
    if row.ea.lam < 20:
        return ["the (2,8) EA"]
    is_steep = row.ea.lam >= 1000 and row.problem.name in ("cliff", "trap", "offsetjump")
    steep = [f"{size}, on Cliff, Trap and OffsetJump"] if is_steep else []
    return [size, f"{size}, on {type(row.problem).__name__}", *steep]


def summary(rows):
    """Print each group's geometric means and worst cases, and return the former."""
    theory.runtime_enclosure(VALLEYS[0].ea, VALLEYS[0].problem)  # the kernels load
    groups, seconds, figures = defaultdict(list), [], {}
    for row in rows:
        started = time.process_time()
        both = theory.runtime_enclosure(row.ea, row.problem)
        seconds.append(time.process_time() - started)
        ratios = both.mean.most / row.mean, row.mean / both.mean.least
        rounding = 1e-8 if row.source == "exact" else 5e-4  # the file's other means have 4 digits
        assert min(ratios) > 1 - 4 * row.error - rounding, row
        if row.released_upper:  # a ratio with 3 digits
            assert ratios[0] <= 1.015 * row.released_upper, row
            assert ratios[1] <= 1.015 * row.released_lower, row
        for name in groups_of(row):
            groups[name].append(ratios)
    for name, group in sorted(groups.items()):
        uppers, lowers = zip(*group, strict=True)
        figures[name] = geometric_mean(uppers), geometric_mean(lowers)
        print(
            f"\n{name} ({len(group)}): upper/mean {figures[name][0]:.3g} ({max(uppers):.3g}), "
            f"mean/lower {figures[name][1]:.3g} ({max(lowers):.3g})",
            end="",
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"\nseconds: median {median(seconds):.2f}, most {max(seconds):.2f}; {peak} MB so far")
    return figures


def random_row(rng, lam):
    """A setting with its mean: from runs where they are short, and else from the estimator."""
    while True:
        ea, problem = random_setting(rng, lam)
        if theory.runtime_bound(ea, problem).value < 2000 * lam:
            times = sim.run(ea, problem, runs=200, seed=1, budget=10**12).runtime
            return Row(ea, problem, times.mean(), times.std() / times.mean() / 14, "runs", 0, 0)
        if (found := sim.estimate_runtime(ea, problem, precision=0.15)).settled:
            return Row(ea, problem, found.mean, found.high / found.mean / 2 - 0.5, "estimate", 0, 0)


def test_the_file():
    figures = summary(VALLEYS)
    for name, targets in TARGETS.items():
        assert all(np.less_equal(figures[name], targets)), name


def test_settings_drawn_at_random():
    rng = np.random.default_rng(2027)
    summary([random_row(rng, lam) for lam in RANDOM_LAMS])
