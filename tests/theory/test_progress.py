"""Fixed targets and fixed budgets, against exact chains and runs."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

import sim
import theory
from sim.exact import exact_distribution
from tests.theory.marginals.literal import concave_case
from theory import EA, Jump, LeadingOnes, OneMax, OnePlusOne, PowerLaw, Tournament
from theory.model.problems import FunctionOfOnes
from theory.runtime.marginals.progress import unreached
from theory.runtime.method import Question
from theory.support.numeric import precision

EXACT = 1e-9
TIMES = [0, 1, 2, 4, 9, 30, 200]


def tiny_questions(seeds):
    for seed in seeds:
        rng = np.random.default_rng([13, seed])
        question = concave_case(rng, by_ones=True)
        if seed % 5 == 0:
            ea = EA(question.ea.selection, 4, round(rng.uniform(0.05, 1.4), 2))
            question = Question(ea, LeadingOnes(3))
        yield question


@pytest.mark.parametrize(
    "seeds", [range(8), pytest.param(range(8, 400), marks=pytest.mark.full)], ids=str
)
def test_both_curves_and_their_tables_enclose_the_exact_ones(seeds):
    for question in tiny_questions(seeds):
        ea, problem = question.ea, question.problem
        bounds = theory.progress_bounds(ea, problem)
        lowest, *targets = bounds.targets
        left = [exact_distribution(ea, problem.until(x), TIMES[-1]).unsolved for x in targets]
        left = np.transpose(left)
        with precision(), np.errstate(all="ignore"):
            least, most, _ = (table[: len(left)] for table in unreached(question))
        assert np.all(least <= left[: len(least)] + EXACT), question
        assert np.all(most >= left[: len(most)] - EXACT), question
        for target in targets:
            mean, (low, high) = sim.exact_runtime(ea, problem.until(target)), bounds.runtime(target)
            assert low * (1 - EXACT) <= mean <= high * (1 + EXACT), (question, target)
        for t in TIMES:
            best = lowest + np.diff(bounds.targets) @ (1 - left[t])
            low, high = bounds.best_fitness((t + 2) * ea.lam - 1)
            assert low - EXACT <= best <= high + EXACT, (question, t)


def test_a_record_that_dies_out_still_counts_as_reached():
    """Far above the error threshold, most generations hold no member of the best level so far."""
    question = Question(EA(Tournament(2), 3, 2.5), OneMax(5))
    with precision(), np.errstate(all="ignore"):
        least = unreached(question).least
    left = exact_distribution(question.ea, OneMax(5).until(4), len(least) - 1).unsolved
    assert np.all(least[:, 3] <= left + EXACT)
    assert least[1, 3] > 0.5 * left[1]


@pytest.mark.parametrize(
    "ea", [EA(PowerLaw(0.5), 1000), EA(Tournament(4), 500, 0.7), OnePlusOne()], ids=str
)
def test_the_band_on_onemax_is_narrow_and_holds_the_runs(ea):
    problem = OneMax(120)
    bounds = theory.progress_bounds(ea, problem)
    for budget in ea.lam * np.array([3, 12, 25, 300]):
        low, high = bounds.best_fitness(budget)
        best = sim.run(ea, problem, runs=400, seed=3, budget=budget).best_fitness
        noise = 4 * best.std() / 20
        assert low - noise <= best.mean() <= high + noise
        assert high - low < 3
    for target in 86, 100, 120:
        assert bounds.runtime(target).most <= 1.25 * bounds.runtime(target).least
        assert theory.runtime_enclosure(ea, problem, target=target).ratio <= 1.25


def test_a_long_wait_is_bounded_at_every_budget():
    ea, problem = EA(PowerLaw(0.5), 200), Jump(30, 8)
    mean = theory.runtime_enclosure(ea, problem).mean
    low, high = theory.fixed_budget(ea, problem, budget=round(mean.least))
    # The wait is all but exponential, with its mean in that range.
    assert 29.5 < low <= 30 - np.exp(-1)
    assert 30 - np.exp(-mean.least / mean.most) <= high < 29.75


def test_a_target_between_two_values_is_that_of_the_higher():
    bounds = theory.progress_bounds(OnePlusOne(), OneMax(10))
    assert bounds.runtime(7.5) == bounds.runtime(8) != bounds.runtime(7)
    assert bounds.runtime(-3) == (0, 0)
    with pytest.raises(ValueError, match="target"):
        bounds.runtime(11)
    with pytest.raises(ValueError, match="budget"):
        theory.fixed_budget(EA(PowerLaw(0.5), 50), OneMax(10), budget=49)


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (theory.UMDA(20, 2), OneMax(10)),
        (EA(PowerLaw(0.5), 20), theory.BinVal(10)),
        (EA(PowerLaw(0.5), 20), theory.Noisy(OneMax(10), theory.OneBitNoise(0.3))),
        (EA(theory.Proportionate(1), 20), OneMax(10)),
    ],
    ids=str,
)
def test_what_no_curve_covers_is_refused(ea, problem):
    with pytest.raises(theory.DoesNotApply):
        theory.progress_bounds(ea, problem)


def test_exact_curves_name_their_limit():
    with pytest.raises(ValueError, match="at most 1024 states"):
        theory.progress_bounds(OnePlusOne(), OneMax(2000))


def test_a_users_values_may_be_fractions():
    @dataclass(frozen=True)
    class Thirds(FunctionOfOnes):
        n: int

        @property
        def values(self):
            return [Fraction(ones, 3) for ones in range(self.n + 1)]

    thirds, whole = (theory.fixed_budget(OnePlusOne(), x(9), 5) for x in (Thirds, OneMax))
    assert 3 * thirds.least == pytest.approx(whole.least)
