"""The steps under noise against their formulas (docs/noise-proof.md)."""

from dataclasses import replace

import numpy as np
import pytest
from flint import arb
from scipy.stats import binom, norm

from tests.theory.marginals.literal import setting
from tests.theory.marginals.sharp import just_above, just_below
from theory import EA, OneMax, PowerLaw
from theory.checker import noise
from theory.checker.comonotone import Sums
from theory.checker.setting import Enclosed, Noise
from theory.runtime.marginals.tuning import TODAY

GRID = np.linspace(0, 1, 11)
WITNESS = {"thinning": TODAY.thinning, "bins": 9, "reach": 3, "share": 0.5, "size": 3}


@pytest.mark.parametrize("parents", [None, (3, 4)], ids=str)
def test_each_sets_chance_is_bent_for_whole_blocks_and_pays_the_risk(parents):
    sizes, rates = [arb(0.25), arb(0.25), arb(0.5, 0.125)], np.array([[0.1, 0.01], [0.5, 0.1]])
    law = Noise(rates, None, lambda _: sizes, parents, gaps=[1.0])
    given = replace(setting(EA(PowerLaw(0.5), 17), OneMax(2)), noise=law)
    blocks, floors = noise.blocks_of(given, WITNESS)
    assert (blocks.lam, blocks.beta(arb(0.25))) == (3 if parents else 5, 0.25)
    with pytest.raises(ValueError, match="witness's"):
        noise.blocks_of(given, WITNESS | {"size": 18, "share": 1.5})
    rivals = noise.gaussian(9, 3.0, 1.0)
    if parents:
        m, risk = noise.among_the_best(0.5, *rivals, GRID), (8.5 / 4) ** 4 * (8.5 / 13) ** 13
    else:
        entrants = noise.distinct_entrants(np.array([0.25, 0.25, 0.375]), 17)
        m, risk = noise.in_a_tournament(entrants, *rivals, GRID), 0
    bends = np.array([m, 1 - (1 - GRID) ** (17 // blocks.lam)])
    for point in 1, 4, 9:  # the chance is at this point of the grid, or with ¼ at the next
        sums = Sums(np.zeros(2), np.zeros((2, 12)), *np.full((2, 2), point))
        sums.areas[:, point], sums.areas[:, 10:] = 0.025, 0.01
        floors.bending(GRID)(sums)
        exact = [0.75, 0.25] @ np.minimum(bends[:, point : point + 2, None], GRID)
        assert just_below(sums.areas, np.pad(np.diff(exact), ((0, 0), (0, 2))) * (1 - risk))
        assert not sums.firsts.any()
        assert sums.lasts.tolist() == [np.flatnonzero(x)[-1] for x in sums.areas]


def test_rivals_are_the_worst_of_all_levels_inside_and_outside():
    rng, level = np.random.default_rng(1), np.array([0, 1, 0, 2, 3, 1, 3, 4])
    low = -np.sort(-rng.random((8, 4)))
    law = Noise(None, None, None, level=level, seen=Enclosed(0.9 * low, low))
    for first, (inside, outside) in zip([1, 2, 3], noise.rivals(law, {}), strict=True):
        assert just_below(inside, [1, *0.9 * low[(first <= level) & (level < 4)].min(axis=0), 0])
        assert just_above(outside, [1, *low[level < first].max(axis=0), 0])


def test_tails_are_moved_only_against_the_set():
    low, high = noise.tails(np.array([0.5, 0.6, 0.1]), np.array([1.5, 1e-99, 1e-90]))
    assert (low.tolist(), high.tolist()) == ([1, 0.5, 0.5, 0.1, 0], [1, 1, 1e-90, 1e-90, 0])


@pytest.mark.parametrize(("gap", "used"), [(0.5, 0.5), (9, 4)])
def test_gaussian_tails_are_those_of_the_edges(gap, used):
    (low, high), edges = noise.gaussian(5, 2.0, gap), np.linspace(-2, used + 2, 5)
    assert just_below(low, [1, *norm.sf(edges - used), 0])
    assert just_above(high, [1, *norm.sf(edges), 0])


@pytest.mark.parametrize(("share", "parents"), [(0.3, 2), (0.3, 11), (0.3, 13), (0.99, 35)])
def test_too_few_is_chernoffs_bound(share, parents):
    tilts = np.geomspace(1e-3, 1, 10**4)
    least = (((1 - share + share * tilts) ** 40) / tilts**parents).min()
    assert just_below(float(noise.too_few(40, share, parents)), least, within=1e-4)
    assert noise.too_few(40, share, parents) >= binom.cdf(parents, 40, share)


def test_both_bends_are_concave_and_under_the_truth_for_laws_in_no_order():
    rng, grid, places = np.random.default_rng(2), np.linspace(0, 1, 41), np.linspace(0, 1, 41)[1:]
    for _ in range(40):
        ours, others = rng.dirichlet(np.full(4, 0.5), 2)  # from the best value down
        others[0] *= rng.integers(2)
        others /= others.sum()
        rivals = noise.tails(*(law.cumsum()[-2::-1] for law in (ours, others)))
        share = rng.choice([0.1, 0.4, 0.9])
        best = noise.among_the_best(share, *rivals, grid)
        wins = noise.in_a_tournament(np.array([0, 0, 0, 1.0]), *rivals, grid)
        for m in best, wins:
            assert m[0] == 0
            assert np.diff(m).min() >= -1e-12
            assert np.diff(m, 2).max() <= 1e-12
        for point, q in enumerate(grid[1:-1], 1):
            both = np.r_[0, (q * ours + (1 - q) * others).cumsum()]
            among = np.interp(share * places, both, np.r_[0, (q * ours).cumsum()])
            assert best[point] <= (among / (share * places)).min() + 1e-12
            assert wins[point] <= -np.diff((1 - both) ** 4) @ (q * ours / np.diff(both)) + 1e-9


def test_a_bend_that_falls_is_lowered():
    grid = np.array([0, 0.25, 0.5, 1])
    found, lowered = (noise.bent(grid, np.array([0, x, 0.6, 0.9])).toarray() for x in (0.7, 0.6))
    assert np.array_equal(found, lowered)
