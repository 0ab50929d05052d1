import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from verify import Status
from verify.orderings import Ordering, judge_orderings, orderings_summary


def ordering(high, low):
    return Ordering.test("k=5", "a", "b", list(high), list(low))


def test_the_p_value_counts_the_splits_that_are_as_extreme():
    high, low = [3, 6, 8, 9], [1, 2, 4, 5, 7]
    sums = [sum(chosen) for chosen in combinations(high + low, 4)]
    found = ordering(high, low)
    assert found.p_for == pytest.approx(sum(x >= sum(high) for x in sums) / len(sums))
    assert found.p_against == pytest.approx(sum(x <= sum(high) for x in sums) / len(sums))
    assert found.wins == 16 / 20


@pytest.mark.parametrize(
    ("high", "low", "status"),
    [
        (range(12, 24), range(12), Status.CONSISTENT),
        (range(12), range(12, 24), Status.REFUTED),
        ([-math.inf] * 12, range(12), Status.REFUTED),
        (range(6), range(6, 12), Status.INCONCLUSIVE),
        (range(0, 24, 2), range(1, 25, 2), Status.INCONCLUSIVE),
        ([1] * 12, [1] * 12, Status.INCONCLUSIVE),
    ],
)
def test_an_experiment_is_as_good_as_its_worst_ordering(high, low, status):
    found = [ordering(range(9, 18), range(9)), ordering(high, low)]
    verdict = judge_orderings(found, "Small.")
    assert verdict.holds is status
    assert ("At k=5" in verdict.detail) == (status is not Status.CONSISTENT)


def test_the_summary_counts_reversals_at_the_papers_level():
    found = [ordering(range(6, 12), range(6)), ordering(range(6), range(6, 12)), ordering([1], [2])]
    assert "1 find the paper's order, 1 the opposite, and 1 no" in orderings_summary(found)


@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=3),
    st.lists(st.integers(0, 3), min_size=1, max_size=3),
)
def test_ties_never_lower_a_p_value(high, low):
    ranks = stats.rankdata(high + low)
    own, found = ranks[: len(high)].sum(), ordering(high, low)
    splits = [
        ordering([(high + low)[i] for i in chosen], np.delete(high + low, chosen)).p_for
        for chosen in combinations(range(len(ranks)), len(high))
    ]
    assert np.mean(np.less_equal(splits, found.p_for)) <= found.p_for + 1e-12
    assert found.wins == pytest.approx(
        (own - len(high) * (len(high) + 1) / 2) / len(high * len(low))
    )


def test_one_low_value_among_many_ties_refutes_nothing():
    assert ordering([0, 1], [1] * 200).status is Status.INCONCLUSIVE


def test_large_samples_agree_with_the_normal_law():
    high, low = np.random.default_rng(1).normal([[0.2], [0]], size=(2, 100))
    expected = stats.mannwhitneyu(high, low, alternative="greater").pvalue
    assert ordering(high, low).p_for == pytest.approx(expected, rel=0.02)
