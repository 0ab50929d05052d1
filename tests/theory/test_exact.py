from fractions import Fraction
from itertools import product
from math import comb, inf

import numpy as np
import pytest
import sympy
from flint import arb, fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st

import sim
from sim.exact import exact_distribution
from tests.sim.comparisons import assert_mean
from theory import (
    EA,
    Cliff,
    FlipLaw,
    Flips,
    GaussianNoise,
    HeavyTailed,
    Hurdle,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Noisy,
    OffsetJump,
    OneBitNoise,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    Plateau,
    PowerLaw,
    Tournament,
    Trap,
    Truncation,
    Unitation,
    one_plus_one_runtime,
    runtime_bound,
    runtime_enclosure,
)
from theory.checker.exact.wide import Wide
from theory.runtime.exact import exact_progress, expected_generations
from theory.runtime.methods import ask
from theory.support.numeric import precision


def rational_times(algorithm, problem, weights):
    """Generations from each string, in exact fractions, by listing every brood of masks."""
    n, lam = problem.n, algorithm.lam
    fitness = problem.fitness(np.arange(2**n)[:, None] >> np.arange(n) & 1)
    mask = [
        fmpq(weights[x.bit_count()], sum(weights) * comb(n, x.bit_count())) for x in range(2**n)
    ]
    unsolved = [x for x in range(2**n) if fitness[x] < problem.optimum]
    system = fmpq_mat(len(unsolved), len(unsolved))
    for row, parent in enumerate(unsolved):
        system[row, row] += 1
        for masks in product(range(2**n), repeat=lam):
            best = max(fitness[parent ^ x] for x in masks)
            heirs = [parent ^ x for x in masks if fitness[parent ^ x] == best]
            if isinstance(algorithm, MuPlusLambda) and best < fitness[parent]:
                heirs = [parent]
            for heir in set(heirs) & set(unsolved):
                share = fmpq(heirs.count(heir), len(heirs))
                system[row, unsolved.index(heir)] -= share * np.prod([mask[x] for x in masks])
    return system.solve(fmpq_mat([[1]] * len(unsolved))).entries()


@given(
    st.lists(st.integers(0, 2), min_size=4, max_size=4).filter(lambda x: len(set(x)) > 1),
    st.lists(st.sampled_from([1, 3, 10**9]), min_size=4, max_size=4),
    st.integers(1, 3),
    st.booleans(),
)
def test_the_unrounded_balls_hold_the_exact_fractions(values, weights, lam, is_elitist):
    mutation = FlipLaw(weights)
    algorithm = MuPlusLambda(1, lam, mutation) if is_elitist else OneCommaLambda(lam, mutation)
    problems = [Unitation(values), *([LeadingOnes(3)] if is_elitist else [])]
    for problem in problems:
        times = rational_times(algorithm, problem, weights)
        least, most = expected_generations(ask(algorithm, problem))
        is_chain = problem.by_ones is not None or lam == 1
        worst = is_chain and expected_generations(ask(algorithm, problem, "any"))[1]
        with precision():
            assert least.lower() <= arb(sum(times) / 8) <= most.upper() < least * (1 + 1e-11)
            assert not is_chain or worst.upper() >= arb(max(times))


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(-3000, 3000)), min_size=1, max_size=40))
def test_wide_numbers_count_enough_roundings(parts):
    exact = [Fraction(top, 7) * Fraction(2) ** power for top, power in parts]
    with precision():
        wide = Wide.of(arb(top) / 7 * arb(2) ** power for top, power in parts)
        cubes = (wide * wide * wide / Wide.of([arb(3)])).running_totals()
        for index in range(len(parts)):
            true = sum(x**3 / 3 for x in exact[: index + 1])
            assert cubes[index].ball().contains(arb(fmpq(*true.as_integer_ratio())))
    assert cubes.error < 1e-14


@pytest.mark.parametrize(
    ("algorithm", "problem", "expected"),
    [
        (MuPlusLambda(1, 10), OneMax(100), 1275.206754),
        (OneCommaLambda(5), OneMax(100), 8176.265686),
        (OneCommaLambda(12), OneMax(100), 1342.663793),
        (OnePlusOne(Flips(1)), OneMax(100), 449.423034),
        (OnePlusOne(HeavyTailed(1.5)), Jump(20, 4), 69361.76128),
        (OnePlusOne(), LeadingOnes(100), 8573.39518),
        (OnePlusOne(Flips(1)), LeadingOnes(100), 5000),
    ],
    ids=str,
)
def test_independent_values(algorithm, problem, expected):
    assert runtime_enclosure(algorithm, problem).mean == pytest.approx((expected,) * 2, rel=2e-9)


def test_truncation_to_one_parent_is_that_chain_unless_values_tie():
    ea = EA(Truncation(8), 8)
    both = runtime_enclosure(ea, Cliff(90))
    assert (both.lower.method, both.upper.method) == ("exact", "exact")
    assert both.upper.value == pytest.approx(sim.exact_runtime(ea, Cliff(90)), rel=1e-8)
    assert "ties in fitness" in runtime_bound(ea, Plateau(9, 3), "exact").reason
    walk = EA(PowerLaw(0.5), 1)
    assert runtime_bound(walk, Plateau(5, 3), "exact").value == pytest.approx(
        sim.exact_runtime(walk, Plateau(5, 3))
    )


def test_a_comma_ea_that_waits_for_one_bad_brood_after_another():
    # With n = 3 and one flip, it must fall from 1 to 2 ones: all λ children go that way.
    lam, problem = 5000, Unitation([1, 2, 0, 3])
    least, most = runtime_enclosure(OneCommaLambda(lam, Flips(1)), problem).mean
    expected = lam * sympy.Rational(4, 8) * 2 * sympy.Rational(3, 2) ** lam
    assert least <= expected * (1 + sympy.Rational(1, 10**100))
    assert expected <= most < least * (1 + 1e-8)


@pytest.mark.parametrize("problem", [OneMax(10), LeadingOnes(10)], ids=str)
def test_an_optimum_out_of_reach_takes_for_ever(problem):
    both = runtime_enclosure(OnePlusOne(Flips(2)), problem)
    assert (both.lower.value, both.upper.applies) == (inf, False)
    assert "never reach" in repr(both)
    assert one_plus_one_runtime(problem, Flips(2)) == inf


@pytest.mark.full
def test_the_largest_chain_is_still_sharp():
    both = runtime_enclosure(OneCommaLambda(20, HeavyTailed()), Cliff(2000))
    assert both.ratio < 1 + 1e-6
    assert "n ≤ 2000" in runtime_bound(OnePlusOne(), OneMax(2001)).reason


@pytest.mark.parametrize(
    ("algorithm", "problem", "expected"),
    [
        (EA(Truncation(4), 8), Cliff(30, 10), 191603671),
        (EA(Truncation(4), 8), Hurdle(40, 4), 3386186.683),
        (EA(Truncation(4), 8), Trap(20), 1.170489661e24),
        (MuPlusLambda(2, 1), OneMax(40), 350.3852175),
        (MuPlusLambda(3, 1), Cliff(12, 3), 3767.773041),
        pytest.param(EA(Truncation(4), 12), Cliff(21, 7), 1598470084, marks=pytest.mark.full),
        pytest.param(EA(Truncation(4), 8), Cliff(60, 6), 7781510661, marks=pytest.mark.full),
        pytest.param(
            EA(Truncation(4), 8), OffsetJump(60, 6, 45), 28471102.19, marks=pytest.mark.full
        ),
    ],
    ids=str,
)
def test_a_few_parents_match_independent_values(algorithm, problem, expected):
    assert runtime_enclosure(algorithm, problem).mean == pytest.approx((expected,) * 2, rel=3e-9)


@pytest.mark.parametrize("selection", [Truncation(2), Truncation(1.6), PowerLaw(0.5)], ids=str)
def test_any_ranking_of_a_few_parents_is_the_whole_populations_chain(selection):
    ea, problem = EA(selection, 4, mutation=HeavyTailed()), Unitation([3, 1, 9, 0, 2, 4, 5])
    assert runtime_bound(ea, problem, "exact", target=5).value == pytest.approx(
        sim.exact_runtime(ea, problem.until(5)), rel=2e-9
    )


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (MuPlusLambda(3, 2), Jump(7, 2)),
        (MuPlusLambda(1, 6, HeavyTailed()), LeadingOnes(12).until(9)),
        (OnePlusOne(Flips(2)), LeadingOnes(12).until(11)),
        (MuPlusLambda(1, 3), Noisy(OneMax(12), OneBitNoise(0.5), reevaluate=True)),
    ],
    ids=str,
)
def test_runs_follow_the_exact_mean_and_median(algorithm, problem):
    both, runtimes = (
        runtime_enclosure(algorithm, problem),
        sim.run(algorithm, problem, 1500).runtime,
    )
    assert both.ratio < 1 + 1e-8
    assert_mean(runtimes, both.upper.value)
    median = both.quantile(0.5).most
    assert_mean(1.0 * (runtimes <= median), both.solved_by(median).least)


def test_a_near_target_on_a_long_string_builds_no_matrix():
    assert exact_progress(ask(OnePlusOne(), LeadingOnes(2001).until(10))) is None


def test_the_one_plus_lambda_ea_on_leading_ones():
    assert runtime_bound(MuPlusLambda(1, 100), LeadingOnes(100)).value == pytest.approx(
        11246.6, abs=0.05
    )


def test_a_runtime_of_1e100_has_its_distribution():
    # Only the jump takes any time, so the runtime is exponential.
    problem = Unitation([*range(51), *range(-1, -50, -1), 51])
    rate = 0.01**50 * 0.99**50
    both = runtime_enclosure(OnePlusOne(), problem)
    for share in (1e-9, 0.5, 1 - 1e-9):
        assert both.quantile(share) == pytest.approx((-np.log1p(-share) / rate,) * 2, rel=1e-5)
    assert both.solved_by(1e90) == pytest.approx((1e90 * rate,) * 2, rel=1e-5)
    assert both.budget(1e-30) == pytest.approx(30 * np.log(10) / rate, rel=1e-5)


@pytest.mark.parametrize("algorithm", [OneCommaLambda(3), MuPlusLambda(1, 2), EA(Truncation(2), 4)])
def test_the_progress_to_each_level_is_the_runtime_until_it(algorithm):
    problem, times = Cliff(7, 3), [0, 3, 40]
    progress = exact_progress(ask(algorithm, problem))
    low, high = progress.reached(times)
    for level, value in enumerate(np.unique(problem.by_ones).tolist()):
        cut = problem.until(value)
        solved = exact_distribution(algorithm, cut, 40).solved[times]
        assert (low[:, level], high[:, level]) == (pytest.approx(solved, rel=1e-8),) * 2
        mean = float(progress.generations()[level]) * algorithm.lam
        assert mean == pytest.approx(sim.exact_runtime(algorithm, cut))


@pytest.mark.parametrize(
    ("algorithm", "problem", "cause"),
    [
        (MuPlusLambda(2, 1), Plateau(9, 3), "ties in fitness"),
        (EA(Truncation(3), 3), Noisy(OneMax(9), OneBitNoise(0.1)), "ties in fitness"),
        (MuPlusLambda(2, 1, crossover=0.5), OneMax(9), "crossover"),
        (MuPlusLambda(2, 1), OneMax(110), "6000 states"),
        (MuPlusLambda(2, 1), LeadingOnes(9), "number of ones"),
        (MuPlusLambda(2, 1), Noisy(OneMax(9), OneBitNoise(0.1), True), "single parent"),
        (OnePlusOne(), Noisy(OneMax(9), OneBitNoise(0.1)), "reevaluate=True"),
        (OnePlusOne(), Noisy(LeadingOnes(9), OneBitNoise(0.1), True), "number of ones"),
        (OneCommaLambda(2), Noisy(OneMax(9), GaussianNoise(1e-9)), "σ"),
        (OneCommaLambda(2), Noisy(OneMax(9), GaussianNoise("1e-400")), "σ"),
    ],
    ids=str,
)
def test_what_is_no_small_chain_is_refused(algorithm, problem, cause):
    assert cause in runtime_bound(algorithm, problem, "exact").reason


def test_a_huge_tournament_is_not_taken_for_a_single_parent():
    assert runtime_bound(EA(Tournament(10**9), 50), OneMax(6)).method != "exact"
