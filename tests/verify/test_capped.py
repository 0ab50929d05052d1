import math

import numpy as np
import pytest

from sim import Runs
from theory import OneMax, OnePlusOne
from verify.statistics import Statistics, ert, median


def statistics(runtime, budget=100):
    runtime = np.array(runtime, float)
    arrays = runtime, np.isfinite(runtime), np.minimum(runtime + 1, budget), np.zeros(len(runtime))
    return Statistics.of(Runs(OnePlusOne(), OneMax(5), 1, budget, *arrays))


def test_the_median_interval_has_the_tabulated_ranks():
    # Exact 95% intervals: ranks 40 and 61 of 100, the extremes of 6, and none for 5.
    assert str(median(range(1, 101))) == "50.5 [40, 61]"
    assert str(median(range(1, 7))) == "3.5 [1, 6]"
    assert (median(range(5)).low, median(range(5)).high) == (-math.inf, math.inf)


def test_unsolved_runs_count():
    found = statistics([9] * 6 + [math.inf] * 4)
    assert (found.success_rate.value, found.ert.value) == (0.6, pytest.approx(460 / 6))
    assert found.cells()["median runtime"] == "9 [9, above the budget]"


def test_the_median_is_above_the_budget_when_half_the_runs_are():
    assert statistics([9] * 5 + [math.inf] * 5).cells()["median runtime"] == "above the budget"


def test_few_successes_are_said_to_be_few():
    assert statistics([9] * 4 + [math.inf] * 96).cells()["ERT, evaluations"] == "too few successes"
    assert statistics([1, 2, 3]).cells()["median runtime"] == "2 (few runs)"


@pytest.mark.parametrize("budget", [0.15, 1, 10])
def test_the_ert_interval_covers_the_mean_of_a_memoryless_runtime(budget):
    samples = np.random.default_rng(1).exponential(size=(400, 100))
    found = [ert(np.minimum(x, budget), x <= budget) for x in samples]
    assert 0.91 < np.mean([1 in x for x in found if x]) < 0.995


def test_a_mean_needs_every_run():
    assert (
        statistics([10, 20, 60]).cells()["mean runtime"] == "30 [0, 95.72]"
    )  # 30 ± 4.303·√(700/3)
    capped = statistics([10, 20, math.inf])
    assert (capped.mean_runtime, capped.cells()["mean runtime"]) == (
        None,
        "at least 43.33",
    )  # (10+20+100)/3
