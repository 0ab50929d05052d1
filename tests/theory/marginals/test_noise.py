"""Both sides under noise and the roulette wheel: docs/noise-proof.md against literal versions."""

import itertools
import math

import numpy as np
import pytest
from flint import arb
from scipy import stats

import sim
import theory
from theory import (
    EA,
    BitwiseNoise,
    ExponentialRanking,
    GaussianNoise,
    Jump,
    LeadingOnes,
    LinearRanking,
    Noisy,
    OneBitNoise,
    OneMax,
    PowerLaw,
    Proportionate,
    Tournament,
    Truncation,
    Unitation,
    runtime_bound,
)
from theory.checker import noise
from theory.checker.marginals import prove
from theory.checker.setting import below
from theory.model.problems.problem import all_strings
from theory.runtime.marginals import unranked
from theory.runtime.methods import ask
from theory.support.numeric import precision

GRID = np.r_[np.linspace(0, 1, 21), np.inf]
CAPS = np.linspace(0, 1, 41)[1:, None]
MIXTURES = [Tournament(1), Tournament(3), LinearRanking(1.5), PowerLaw(0.4), ExponentialRanking(3)]


def both_sides(ea, problem):
    lower = runtime_bound(ea, problem, "marginals", side="lower")
    upper = runtime_bound(ea, problem, "marginals")
    return float(lower.value), float(upper.value) if upper else math.inf


def literal_shares(selection, lam, q, inside, outside):
    """The law of the set's chance of selection, over all populations with three noisy values."""
    counts = np.array([x for x in itertools.product(range(lam + 1), repeat=5) if sum(x) <= lam])
    counts = np.c_[counts, lam - counts.sum(axis=1)]
    chances = stats.multinomial.pmf(counts, lam, np.r_[q * inside, (1 - q) * outside])
    ours, groups = counts[:, 2::-1], counts[:, 2::-1] + counts[:, :2:-1]
    return (selection.shares(groups, ()) * ours / np.maximum(groups, 1)).sum(axis=1), chances


def random_laws(rng):
    """Often with the first above the second, as on OneMax, and else in no order."""
    outside = rng.dirichlet([1, 1, 1])
    inside = outside * rng.uniform(1, 9) ** np.arange(3) if rng.random() < 0.6 else rng.random(3)
    return inside / inside.sum(), outside


def as_tails(inside, outside):
    return noise.tails(*(law[:0:-1].cumsum()[::-1] for law in (inside, outside)))


def assert_above_the_binomial(selection, lam, laws, blocks, m, weight=1):
    assert m[0] == 0
    assert np.all(np.diff(m) >= -1e-12)
    assert np.all(np.diff(m, 2) <= 1e-12)
    wins = np.arange(blocks + 1)
    for point in (1, 6, 14, 19):
        shares, chances = literal_shares(selection, lam, GRID[point], *laws)
        floor = np.minimum(wins / blocks, CAPS) @ stats.binom.pmf(wins, blocks, m[point])
        assert np.all(np.minimum(shares, CAPS) @ chances >= weight * floor - 1e-12)


@pytest.mark.parametrize("selection", MIXTURES, ids=str)
def test_a_selection_is_the_mixture_of_tournaments_that_it_states(selection):
    with precision():
        sizes = below(unranked._mixture(selection, 200))
    shares = np.linspace(0.2, 1, 9)
    losses = (1 - shares[:, None]) ** np.arange(1, 201) @ sizes
    assert 1 - losses == pytest.approx(selection.cumulative(shares), abs=1e-12)


@pytest.mark.parametrize("selection", MIXTURES, ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_lemma_1(selection, seed):
    laws, lam, size = random_laws(np.random.default_rng(seed)), 6, [3, 3, 2, 6][seed]
    with precision():
        entrants = noise.distinct_entrants(below(unranked._mixture(selection, size)), lam)
    m = noise.in_a_tournament(entrants, *as_tails(*laws), GRID[:-1])
    assert_above_the_binomial(selection, lam, laws, lam // size, m)


def test_a_blocks_mean_is_that_of_real_tournaments_where_noise_keeps_the_order():
    laws = np.array([0.1, 0.3, 0.6]), np.array([0.3, 0.4, 0.3])
    entrants = noise.distinct_entrants(np.array([0, 0, 1.0]), 6)
    shares, chances = literal_shares(Tournament(3), 6, GRID[6], *laws)
    m = noise.in_a_tournament(entrants, *as_tails(*laws), GRID[:-1])
    assert m[6] == pytest.approx(shares @ chances, rel=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_lemma_2(seed):
    rng, lam = np.random.default_rng(seed), 7
    laws, parents, share = random_laws(rng), rng.choice([1, 1.5, 2]), rng.choice([0.5, 0.8, 1])
    with precision():
        risk = float(noise.too_few(lam, share, math.ceil(parents)))
    assert risk >= stats.binom.cdf(math.ceil(parents), lam, share)
    m = noise.among_the_best(share, *as_tails(*laws), GRID[:-1])
    assert_above_the_binomial(Truncation(lam / parents), lam, laws, int(parents), m, 1 - risk)
    for q, quantile in itertools.product(range(1, 20), np.linspace(0.01, share, 9)):
        ours, others = GRID[q] * laws[0][::-1], (1 - GRID[q]) * laws[1][::-1]
        among = np.interp(quantile, np.r_[0, (ours + others).cumsum()], np.r_[0, ours.cumsum()])
        assert m[q] <= among / quantile + 1e-12


@pytest.mark.parametrize("gap", [0, 0.3, 2])
def test_bins_lose_a_little_of_a_gaussian_lead(gap):
    with precision():
        laws = noise.gaussian(80, 5.0, gap)
    m = noise.in_a_tournament(np.array([0, 1.0]), *laws, np.array([0.5]))
    true = 1 / 4 + stats.norm.cdf(gap / math.sqrt(2)) / 2
    assert true - 1e-3 < m[0] <= true


def test_bending_moves_each_atom():
    grid, masses = np.array([0, 0.1, 0.5, 1]), np.array([0.4, 0.3, 0.2, 0.1])
    m = np.array([0, 0.3, 0.7, 0.9])
    areas = np.diff(np.minimum(grid, grid[:, None]) @ masses)
    expected = np.diff(np.minimum(m, grid[:, None]) @ masses)
    assert noise.bent(grid, m) @ areas == pytest.approx(expected, rel=1e-12)


def tiny_case(seed):
    rng = np.random.default_rng(seed)
    n, lam = int(rng.integers(2, 6)), int(rng.integers(1, 5))
    values = rng.integers(0, n + 2, n + 1) if seed % 2 else np.arange(n + 1)
    problem = Unitation((values + rng.integers(2)).tolist())
    if rng.random() < 0.3:
        problem = problem.until(problem.optimum - 1)
    strength = round(float(rng.uniform(0, 1)), 2)
    kinds = [OneBitNoise(strength), BitwiseNoise(strength / 2), GaussianNoise(3 * strength)]
    selections = [*MIXTURES, Tournament(2), Truncation(2), Truncation(lam), Proportionate(2)]
    selection, kind = selections[rng.integers(len(selections))], kinds[rng.integers(3)]
    ea = EA(selection, lam, round(float(rng.uniform(0.05, 1)), 2))
    is_clear = not selection.has_beta and (kind.sigma or seed % 3)
    return ea, problem if is_clear else Noisy(problem, kind)


@pytest.mark.parametrize(
    "seeds", [range(25), pytest.param(range(25, 1000), marks=pytest.mark.full)], ids=str
)
def test_both_sides_hold_the_exact_chain(seeds):
    enclosed = 0
    for ea, problem in map(tiny_case, seeds):
        (least, most), exact = both_sides(ea, problem), sim.exact_runtime(ea, problem)
        assert least <= exact * (1 + 1e-6), (ea, problem)
        assert exact <= most * (1 + 1e-6), (ea, problem)
        enclosed += 0 < least <= most < math.inf
    assert enclosed > len(seeds) / 2


def test_the_two_shortcuts_are_not_taken():
    ea = EA(Truncation(50), 50, 0.1)
    assert runtime_bound(ea, Jump(10, 5), "marginals", side="lower").value > 1.232e6
    assert both_sides(ea, Noisy(Jump(10, 5), GaussianNoise(10)))[0] < 1.232e6
    least, most = both_sides(EA(Truncation(100), 100, 0.1), Noisy(OneMax(10), GaussianNoise(2)))
    assert least < 2434.47 < most < math.inf


@pytest.mark.parametrize(
    ("ea", "problem", "factor"),
    [
        (EA(Tournament(2), 300, 0.2), Noisy(OneMax(30), GaussianNoise(1)), 3),
        (EA(Tournament(4), 300, 0.5), Noisy(OneMax(30), OneBitNoise(0.5)), 3),
        (EA(Truncation(4), 300, 0.4), Noisy(OneMax(30).until(28), BitwiseNoise(0.03)), 10),
        (EA(Tournament(3), 300, 0.3), Noisy(LeadingOnes(12), GaussianNoise(1)), 10),
    ],
    ids=str,
)
def test_large_populations_are_enclosed_and_certified(ea, problem, factor):
    least, most = both_sides(ea, problem)
    mean = sim.run(ea, problem, runs=100).runtime.mean()
    assert mean / factor < least < mean < most < mean * factor
    assert theory.check_certificate(theory.certificate(theory.runtime_enclosure(ea, problem)))


@pytest.mark.parametrize("problem", [Jump(8, 3), LeadingOnes(8)], ids=str)
@pytest.mark.parametrize("side", ["upper", "lower"])
def test_the_checker_refuses_a_noise_free_witness(problem, side):
    ea = EA(Tournament(4), 200, 0.2)
    witness = runtime_bound(ea, problem, "marginals", side=side).witness
    with precision():
        setting = unranked.setting_of(ask(ea, Noisy(problem, GaussianNoise(1))))
        with pytest.raises(ValueError, match="witness"):
            prove(setting, side, witness)


def test_the_roulette_wheel_is_provably_slow_where_fitness_differs_little():
    flat = Unitation(range(100, 151))
    least, most = both_sides(EA(Proportionate(), 100), flat)
    assert most == math.inf
    assert least > 1000 * runtime_bound(EA(Tournament(8), 100), flat).value
    with pytest.raises(ValueError, match="at least 0, not -1"):
        both_sides(EA(Proportionate(), 100), Unitation([-1, 0, 1]))


@pytest.mark.parametrize("problem", [OneMax(5), Jump(5, 3), OneMax(5).until(4)], ids=str)
def test_rivals_are_the_worst_laws_of_all_strings(problem):
    strings, values = all_strings(5), problem.plain.fitness(all_strings(5))
    flips = (strings[:, None] != strings).sum(axis=2)
    tails = 0.2**flips * 0.8 ** (5 - flips) @ (values[:, None] >= np.unique(values))
    with precision():
        setting = unranked.setting_of(ask(EA(Tournament(2), 9), Noisy(problem, BitwiseNoise(0.2))))
    levels = np.unique(values[values < problem.optimum])[1:]
    for level, (inside, outside) in zip(levels, noise.rivals(setting.noise, {}), strict=True):
        is_inside = (level <= values) & (values < problem.optimum)
        assert inside[:-1] == pytest.approx(tails[is_inside].min(axis=0), rel=1e-9)
        assert outside[:-1] == pytest.approx(tails[values < level].max(axis=0), rel=1e-9)


def test_the_checker_is_told_each_lead_and_the_greatest_share_on_the_wheel():
    problem = Unitation([2, 3, 7, 4, 9])
    with precision():
        noisy = unranked.setting_of(ask(EA(Truncation(4), 10), Noisy(problem, GaussianNoise(2))))
        assert (noisy.noise.gaps, noisy.noise.parents) == (pytest.approx([0.5, 0.5, 1.5]), (2, 3))
        for seen, best in (problem, 7), (Noisy(problem, OneBitNoise(0.1)), 9):
            beta = unranked.setting_of(ask(EA(Proportionate(2), 10), seen)).beta
            most = Proportionate(2).shares([3, 7], [best, 2])[0]
            assert float(beta(arb(3) / 10)) == pytest.approx(most, rel=1e-12)


def test_a_users_levels_are_not_taken_for_the_values():
    class Coarse(OneMax):
        def levels(self, chi=1):
            return theory.Levels([1e-9], [1])

    bound = runtime_bound(EA(Tournament(2), 9), Noisy(Coarse(4), GaussianNoise(1)), "marginals")
    assert "not your own levels" in bound.reason


def test_the_roulette_wheel_gets_no_bound_where_a_value_may_be_negative():
    found = runtime_bound(EA(Proportionate(), 10), Noisy(OneMax(9), GaussianNoise(1)), side="lower")
    assert found.value == 0
    assert "values of at least 0" in found.reason
