"""Noise, targets and proportionate selection in the model, against their definitions."""

import itertools
import json
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from theory import (
    EA,
    BinVal,
    BitwiseNoise,
    Cliff,
    GaussianNoise,
    Hurdle,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Needle,
    Noisy,
    Objective,
    OffsetJump,
    OneBitNoise,
    OneMax,
    PosteriorNoise,
    PowerLaw,
    PriorNoise,
    Proportionate,
    Tournament,
    Unitation,
    error_threshold,
    runtime_bounds,
)
from theory.model.problems.problem import all_strings
from theory.model.spec import from_spec, has_spec, problem_named, spec_of
from theory.model.transitions import ones_matrix

STRINGS = all_strings(6)


@pytest.mark.parametrize("problem", [OneMax(6), Cliff(6), LeadingOnes(6), BinVal(6)], ids=str)
def test_a_target_ends_a_run_at_just_the_strings_that_reach_it(problem):
    values = problem.fitness(STRINGS)
    for target in np.arange(0.5, problem.optimum, 1.5):
        cut = problem.until(target)
        assert np.array_equal(cut.fitness(STRINGS) >= cut.optimum, values >= target)
        assert cut.optima == np.count_nonzero(values >= target)
        assert cut.plain is problem
        assert len(cut.uniform_start()) == len(cut.levels()) + 1
        assert float(cut.uniform_start()[-1]) <= np.mean(values >= target) * (1 + 1e-12)


def test_a_fraction_as_a_target_names_its_class():
    for r, zeros in itertools.product(range(2, 13), range(13)):
        target = -math.ceil(zeros / r) - Fraction(zeros % r, r)
        values = [-math.ceil(z / r) - Fraction(z % r, r) for z in range(13)]
        expected = sum(math.comb(12, z) for z, value in enumerate(values) if value >= target)
        assert Hurdle(12, r).until(target).optima == expected


@pytest.mark.parametrize(
    ("problem", "target"),
    [
        (Needle(30), "1e-400"),
        (LeadingOnes(10), "7.00000000000000000001"),
        (Cliff(6), "3.50000000000000000001"),
        (Unitation([0, 2.0**53, 2.0**54]), 2**53 + 1),
        (BinVal(60), Fraction(2**56 + 1, 2)),
    ],
    ids=str,
)
def test_a_target_is_never_rounded_onto_a_lesser_value(problem, target):
    with pytest.raises(ValueError, match="no more digits than a float"):
        problem.until(target)


def test_a_target_keeps_noise_and_costs_and_stays_below_the_optimum():
    noisy = Noisy(OneMax(6), OneBitNoise(1))
    assert noisy.until(4) == Noisy(OneMax(6).until(4), OneBitNoise(1))
    assert noisy.until(6) is noisy.until(None) is noisy
    three = np.tile([1, 1, 1, 0, 0, 0], (50, 1))
    seen = noisy.until(3.5).observed(np.full(50, 3), np.random.default_rng(1), three)
    assert set(seen.tolist()) == {2, 4}, "noise evaluates the function beyond the target"
    with pytest.raises(ValueError, match=r"target must be at most 6, .* not 7"):
        noisy.until(7)
    cost = Objective(6, lambda x: x.sum(axis=1), optimum=0, minimise=True)
    assert np.count_nonzero(cost.until(1).fitness(STRINGS) >= cost.until(1).optimum) == 7
    with pytest.raises(ValueError, match="target must be at least 0"):
        cost.until(-1)


@pytest.mark.parametrize("noise", [OneBitNoise(0.3), BitwiseNoise(0.2)], ids=str)
def test_prior_noise_draws_from_the_law_that_it_states(noise):
    strings = np.tile(np.int8([1, 1, 0, 0, 0, 0]), (20_000, 1))
    seen = Noisy(OneMax(6), noise).observed(np.full(20_000, 2), np.random.default_rng(1), strings)
    law = ones_matrix(noise.flips(6), 6).low[2]
    counts = np.bincount(seen, minlength=7)
    assert not counts[law == 0].any()
    assert stats.chisquare(counts[law > 0], 20_000 * law[law > 0]).pvalue > 1e-3


def test_own_noise_sees_strings_or_values_and_is_checked():
    def seen(noise):
        return Noisy(OneMax(6), noise).observed(STRINGS.sum(axis=1), None, STRINGS)

    assert np.array_equal(seen(PriorNoise(lambda x, rng: 1 - x)), 6 - STRINGS.sum(axis=1))
    assert np.array_equal(seen(PosteriorNoise(lambda v, rng: 2 * v)), 2 * STRINGS.sum(axis=1))
    with pytest.raises(ValueError, match="zeros and ones"):
        seen(PriorNoise(lambda x, rng: 2 * x))
    with pytest.raises(ValueError, match="shape"):
        seen(PriorNoise(lambda x, rng: x[0]))
    with pytest.raises(ValueError, match="PriorNoise or PosteriorNoise"):
        seen(lambda x, rng: x)
    assert not has_spec(Noisy(OneMax(6), PriorNoise(lambda x, rng: x)))


@pytest.mark.parametrize(
    "thing",
    [
        Noisy(Jump(9, 2).until("17/2"), OneBitNoise("1/3"), reevaluate=True),
        Noisy(Hurdle(9, 2), GaussianNoise(2)),
        OffsetJump(9, 3, 2).until(8),
        BinVal(70).until(2**70 - 9),
        EA(Proportionate(2), 10),
        MuPlusLambda(2, 1, crossover=0.5),
    ],
    ids=str,
)
def test_a_spec_gives_back_an_equal_object(thing):
    spec = json.loads(json.dumps(spec_of(thing)))
    assert from_spec(next(iter(spec)), spec) == thing


def test_bad_keys_of_a_variant_are_named():
    with pytest.raises(ValueError, match="did you mean one-bit"):
        problem_named("onemax", n=5, noise="onebits:0.1")
    with pytest.raises(ValueError, match="reevaluate needs noise"):
        problem_named("onemax", n=5, reevaluate=True)
    assert problem_named("onemax", n=5, noise="None") == OneMax(5)


def test_shares_are_those_of_real_tournaments_and_of_a_roulette_wheel():
    members = [5, 5, 2, 0]
    winners = Counter(max(a, b) for a in members for b in members)
    sizes, values = [0, 2, 1, 1], [9, 5, 2, 0]
    assert Tournament(2).shares(sizes, values) == pytest.approx([winners[v] / 16 for v in values])
    assert Proportionate(2).shares(sizes, values) == pytest.approx([0, 50 / 54, 4 / 54, 0])
    assert Proportionate().shares([[0, 4], [1, 3]], [7, 0]).tolist() == [[0, 1], [1, 0]]
    assert Proportionate(1e4).shares([1, 1], [1e300, 1e299]).tolist() == [1, 0]
    with pytest.raises(ValueError, match="at least 0, not -1"):
        Proportionate().shares([1, 1], [1, -1])
    with pytest.raises(ValueError, match="needs a ranking selection with a β"):
        error_threshold(Proportionate())


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (EA(Proportionate(), 500), OneMax(10)),
        (EA(PowerLaw(0.3), 500), Noisy(LeadingOnes(10), OneBitNoise(0.5))),
        (EA(PowerLaw(0.3), 500), Noisy(OneMax(10), PosteriorNoise(lambda v, rng: -v))),
    ],
)
def test_no_upper_bound_for_a_ranking_by_true_fitness_leaks(ea, problem):
    assert all(not bound.applies and bound.explanation for bound in runtime_bounds(ea, problem))
