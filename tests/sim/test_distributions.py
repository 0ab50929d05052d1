"""The engines are exact in distribution: against the exact chain and the literal algorithms."""

import numpy as np
import pytest
from scipy import stats

import sim
from sim.engines.histogram import MAX_TABLE
from tests import reference
from tests.sim.comparisons import SELECTIONS, assert_frequencies, assert_mean, assert_same_law
from theory import (
    EA,
    NK,
    UMDA,
    Funnel,
    Jump,
    LeadingOnes,
    Objective,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Tournament,
    Truncation,
    Unitation,
)
from theory.hill_climber import one_plus_one_runtime
from verify.statistics import ALPHA

NEEDLE = Unitation([0, 0, 0, 0, 0, 1])
engines = pytest.mark.parametrize("engine", ["histogram", "bits"])
selections = pytest.mark.parametrize("selection", SELECTIONS, ids=str)


@engines
@pytest.mark.parametrize(
    ("ea", "problem", "start"),
    [
        *[(EA(selection, 5, 0.8), Jump(5, 2), None) for selection in SELECTIONS],
        (EA(PowerLaw(0.5), 1, 1), OneMax(4), None),
        (EA(PowerLaw(0.5), 3, 2.5), OneMax(5), None),
        (EA(Tournament(4), 4, 0.3), NEEDLE, None),
        (EA(PowerLaw(0.2), 4, 0.5), Unitation([2, 0, 2, 3, 1]), None),
        (EA(Truncation(3), 3, 0.5), OneMax(5), np.tri(3, 5)),
        (EA(PowerLaw(0.3), 6, 1), Unitation([4, 1, 2, 3]), [1, 1, 1]),
    ],
    ids=lambda value: " ".join(str(value).split()),
)
def test_mean_runtime_is_that_of_the_exact_chain(engine, ea, problem, start):
    runs = sim.run(ea, problem, runs=4000, start=start, engine=engine)
    assert_mean(runs.runtime, sim.exact_runtime(ea, problem, start))


@pytest.mark.parametrize(
    "problem", [LeadingOnes(3), Objective(3, lambda x: x @ [1.5, -2, 1.5], optimum=3)], ids=str
)
def test_problems_that_are_no_function_of_ones_match_the_chain(problem):
    ea = EA(Tournament(2), 4, 0.5)
    assert_mean(sim.run(ea, problem, runs=2000).runtime, sim.exact_runtime(ea, problem))


@pytest.mark.parametrize(
    ("algorithm", "problem", "start"),
    [
        *[(EA(selection, 8, 0.5), Jump(6, 1), None) for selection in SELECTIONS],
        (EA(PowerLaw(0.5), 1, 1), OneMax(3), None),
        (EA(Truncation(8), 8, 0.5), NEEDLE, None),
        (EA(PowerLaw(0.3), 6, 1), OneMax(7), np.tri(6, 7, -2, dtype=int)),
        (EA(PowerLaw(0.3), 10, 0.7), LeadingOnes(7), None),
        (EA(PowerLaw(0.3), 30, 1.5), Funnel(7, 2, 3, 5), None),
        (UMDA(12, 3), LeadingOnes(8), None),
        (UMDA(6, 3), NEEDLE, np.tri(6, 5, -2, dtype=int)),
        (OnePlusOne(1), NEEDLE, [[0, 1, 1, 1, 1]]),
    ],
    ids=lambda value: " ".join(str(value).split()),
)
def test_runtimes_have_the_law_of_the_literal_algorithm(algorithm, problem, start):
    literal, _ = reference.runs(algorithm, problem, 500, start=start)
    for engine in [None, "bits"]:
        runs = sim.run(algorithm, problem, runs=1500, start=start, engine=engine)
        assert_same_law(runs.runtime, literal)


@pytest.mark.parametrize(
    "algorithm", [EA(PowerLaw(0.5), 20, 2), UMDA(20, 4), OnePlusOne(3)], ids=str
)
def test_best_fitness_on_long_strings_has_the_literal_law(algorithm):
    problem, budget = NK(70, 3), 8 * algorithm.lam
    _, literal = reference.runs(algorithm, problem, 400, budget=budget)
    assert_same_law(sim.run(algorithm, problem, runs=2000, budget=budget).best_fitness, literal)


@selections
@pytest.mark.parametrize("copies", [1, 40], ids=["small groups", "large groups"])
def test_each_parent_is_chosen_as_often_as_by_real_sorts_and_tournaments(selection, copies):
    fitness = np.repeat([3, 1, 1, 1, 0, 2, 3, 3, 1, 4], copies)
    lam, digits = len(fitness), 1 << np.arange(9)
    problem = Objective(9, lambda x: fitness[x @ digits])
    parents = np.arange(lam)[:, None] & digits > 0
    children = sim.generation(EA(selection, lam, 1e-30), problem, parents, 1, repeats=40_000 // lam)
    literal = reference.select(
        np.random.default_rng(0), selection, fitness, 40_000 if copies == 1 else 3000
    )
    chosen = np.bincount((children @ digits).ravel(), minlength=lam)
    table = [chosen.reshape(10, -1).sum(axis=1), np.bincount(literal // copies, minlength=10)]
    assert stats.chi2_contingency(np.compress(np.any(table, axis=0), table, 1)).pvalue > ALPHA
    assert_frequencies(chosen[fitness == 3], np.full(3 * copies, 1 / (3 * copies)))


@selections
@pytest.mark.parametrize("tied", [100, 4], ids=["by groups", "by blocks"])
def test_members_of_several_blocks_are_chosen_by_their_ranks(selection, tied):
    lam, digits = 10_000, 1 << np.arange(14)
    numbers = np.random.default_rng(0).permutation(lam)
    problem = Objective(14, lambda x: -(x @ digits // tied))
    children = sim.generation(
        EA(selection, lam, 1e-30), problem, numbers[:, None] & digits > 0, 1, repeats=10
    )
    chosen = (children @ digits).ravel()
    assert_frequencies(
        np.bincount(chosen // 100, minlength=100),
        np.diff(selection.cumulative(np.arange(101) / 100)),
    )
    assert_frequencies(np.bincount(chosen % tied), np.full(tied, 1 / tied))


@engines
def test_ties_are_broken_at_every_draw(engine):
    # Were they broken once a generation, all children would share the one selected parent.
    ea, parents = EA(Truncation(4), 4, 1e-30), np.tri(4, 5)
    ones = sim.generation(ea, NEEDLE, parents, seed=1, engine=engine, repeats=4000).sum(axis=2)
    copies_of_first = np.bincount((ones == 1).sum(axis=1), minlength=5)
    assert_frequencies(copies_of_first, stats.binom.pmf(range(5), 4, 1 / 4))


@pytest.mark.parametrize(("n", "lam"), [(1, 5), (37, 1), (64, 33), (65, 1500), (200, 7)])
@pytest.mark.parametrize("rate", [0.01, 0.5])
def test_bits_flip_independently(n, lam, rate):
    ea, parent = EA(Tournament(2), lam, rate * n), np.arange(n) % 2
    flips = sim.generation(ea, LeadingOnes(n), parent, seed=1, repeats=6000 // lam) ^ parent
    by_string = np.bincount(flips.sum(axis=2).ravel(), minlength=n + 1)
    assert_frequencies(by_string, stats.binom.pmf(range(n + 1), n, rate))
    if n > 1:
        assert_frequencies(flips.sum(axis=(0, 1)), np.full(n, 1 / n))


@selections
def test_a_billion_members_select_by_beta(selection):
    # From a uniform start, the number of optima after one step has a known mean.
    n, lam, rate = 40, 10**9, 1 / 40
    ones = np.arange(n - 1, -1, -1)
    ranked = np.r_[0, stats.binom.pmf(ones, n, 1 / 2).cumsum()].clip(max=1)
    # The few best strings are random in number, so average over generation 0 itself.
    counts = np.random.default_rng(0).poisson(lam * np.diff(ranked), (20_000, n))
    shares = np.c_[np.zeros(len(counts)), counts.cumsum(axis=1) / counts.sum(axis=1)[:, None]]
    hit = np.diff(selection.cumulative(shares)) @ (rate ** (n - ones) * (1 - rate) ** ones)
    missed = np.mean(np.exp(-lam * (hit + 0.5**n)))
    runs = sim.run(EA(selection, lam), OneMax(n), runs=3000, budget=2 * lam)
    assert stats.binomtest(int(runs.solved.sum()), 3000, 1 - missed).pvalue > ALPHA


@selections
def test_the_compiled_beta_gives_the_runtimes_of_the_table(selection):
    by_table, compiled = (
        sim.run(EA(selection, lam), OneMax(60), runs=500).runtime / lam
        for lam in (MAX_TABLE, MAX_TABLE + 1)
    )
    assert_same_law(by_table, compiled)


@pytest.mark.parametrize(
    ("problem", "chi"),
    [(LeadingOnes(70), 1), (OneMax(100), 1), (Jump(12, 3), 2), (NEEDLE, 0.2), (OneMax(4), 2)],
    ids=str,
)
def test_the_hill_climber_meets_its_exact_runtimes(problem, chi):
    runs = sim.run(OnePlusOne(chi), problem, runs=2000)
    assert_mean(runs.runtime, one_plus_one_runtime(problem, chi))
