"""Statistical assertions, each at the level at which the claims refute."""

import numpy as np
from scipy import stats

from theory import LinearRanking, PowerLaw, Ranking, Tournament, Truncation
from verify.statistics import ALPHA, mean

OWN = Ranking(lambda g: (g + g**0.5) / 2)
SELECTIONS = [PowerLaw(0.4), Tournament(3), LinearRanking(1.7), Truncation(2.5), OWN]


def assert_mean(sample, expected):
    assert expected in mean(sample, 1 - ALPHA)


def assert_same_law(one, other):
    assert stats.ks_2samp(one, other, method="asymp").pvalue > ALPHA
    assert stats.ttest_ind(one, other, equal_var=False).pvalue > ALPHA


def assert_frequencies(counts, probabilities):
    """Pearson's test, with the rare outcomes pooled. Impossible ones must not occur."""
    counts, expected = np.asarray(counts), np.asarray(probabilities) * np.sum(counts)
    assert not counts[expected == 0].any()
    rare = expected < 20
    rare[np.where(rare, np.inf, expected).argmin()] = True
    counts, expected = (np.r_[x[~rare], x[rare].sum()] for x in (counts, expected))
    assert stats.chisquare(counts, expected).pvalue > ALPHA
