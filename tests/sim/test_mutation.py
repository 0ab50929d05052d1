import math

import numpy as np
import pytest
from scipy import stats

from sim.mutation import band, flip_law, log_transitions, most_flips, transitions
from theory import Bitwise, FlipLaw, Flips, HeavyTailed

MUTATIONS = [
    Bitwise(0.01),
    Bitwise(3.5),
    HeavyTailed(1.5),
    Flips(1),
    Flips(4),
    FlipLaw({0: 1, 2: 3, 7: 0.5}),
    FlipLaw(lambda k, n: n - k),
]


@pytest.mark.parametrize("mutation", MUTATIONS, ids=str)
@pytest.mark.parametrize("n", [7, 100])
def test_the_law_is_theorys(mutation, n):
    theirs = [float(chance) for chance in mutation.law(n)]
    assert flip_law(mutation, n) == pytest.approx(theirs, rel=1e-10, abs=1e-300)


@pytest.mark.parametrize("exponent", [1.01, 3, 100])
def test_the_heavy_tailed_law_of_a_long_string_is_the_whole_mixture(exponent):
    n, chi = 20_000, np.arange(1, 10_001)
    weights, law = chi ** -float(exponent), flip_law(HeavyTailed(exponent), n)
    assert law.sum() == pytest.approx(1, rel=1e-10)
    for flips in [0, 1, 70, 400, 1001, 5000, 9400, 10_000, 10_500]:
        mixture = weights @ stats.binom.pmf(flips, n, chi / n) / weights.sum()
        assert law[flips] == pytest.approx(mixture, rel=1e-9, abs=1e-290)


@pytest.mark.parametrize("mutation", MUTATIONS, ids=str)
@pytest.mark.parametrize("n", [7, 8])
def test_transitions_are_mutation_on_all_strings(mutation, n):
    strings, sets = np.arange(2**n), [math.comb(n, k) for k in range(n + 1)]
    by_distance = flip_law(mutation, n) / sets
    laws = [
        np.bincount(np.bitwise_count(strings), by_distance[np.bitwise_count(strings ^ (2**i - 1))])
        for i in range(n + 1)
    ]
    for matrix in (transitions(mutation, n), np.exp(log_transitions(mutation, n))):
        assert matrix == pytest.approx(np.array(laws), rel=1e-12, abs=0)


@pytest.mark.parametrize("mutation", MUTATIONS, ids=str)
def test_the_band_is_the_matrix_around_its_diagonal(mutation):
    rows, matrix = band(mutation, 90), np.exp(log_transitions(mutation, 90))
    padded = np.pad(matrix, [(0, 0), (rows.shape[1] // 2,) * 2])
    around = [row[ones : ones + rows.shape[1]] for ones, row in enumerate(padded)]
    assert rows == pytest.approx(np.array(around), rel=1e-10, abs=1e-30)


def test_logarithms_reach_below_every_float():
    assert log_transitions(Bitwise(1), 300)[0, 300] == pytest.approx(-300 * math.log(300))


@pytest.mark.parametrize(("n", "chi"), [(100, 1), (100, 50), (10**6, 4.5), (1000, 1e-9)])
def test_only_what_is_negligible_is_dropped(n, chi):
    assert stats.binom.sf(most_flips(Bitwise(chi), n, np.log(1e-30)), n, chi / n) <= 1e-30
