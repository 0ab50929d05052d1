from math import inf

import numpy as np
import pytest
import sympy
from flint import arb

import sim
import theory
from sim.exact import exact_distribution
from theory import (
    EA,
    HeavyTailed,
    Jump,
    LeadingOnes,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Tournament,
    compare,
    runtime_bound,
    runtime_enclosure,
)
from theory.checker.survival import Survival
from theory.runtime.distribution import Distribution
from theory.runtime.enclosure import enclosure_with, has_bounds
from theory.support.numeric import precision


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (EA(PowerLaw(0.5), 6), Jump(5, 2)),
        (EA(Tournament(3), 4, mutation=HeavyTailed(1.5)), theory.TwoMax(5)),
        (EA(Tournament(2), 4, 0.5), LeadingOnes(3)),
        (theory.OneCommaLambda(3), OneMax(8)),
    ],
    ids=str,
)
def test_the_whole_distribution_is_enclosed(algorithm, problem):
    both, lam = runtime_enclosure(algorithm, problem), algorithm.lam
    assert 0 < both.lower.value <= sim.exact_runtime(algorithm, problem) * (1 + 1e-12)
    assert both.upper.value >= sim.exact_runtime(algorithm, problem) * (1 - 1e-12)
    unsolved, solved = exact_distribution(algorithm, problem, 3000)
    for t in (0, 1, 2, 5, 20, 100):
        least, most = both.solved_by(t * lam)
        assert least <= solved[t] <= most
        assert both.solved_by((t + 1) * lam - 0.5) == (least, most)
    for share in (0.01, 0.5, 0.9):
        least, most = both.quantile(share)
        assert least <= lam * np.argmax(solved >= share) <= most
        runtime = both.budget(1 - share) - algorithm.first_cost
        assert unsolved[runtime // lam] <= 1 - share
        assert runtime == 0 or both.solved_by(runtime - lam).least <= share


@pytest.mark.parametrize("rate", [0.3, 1e-5, 1e-200])
def test_quantiles_of_a_geometric_wait(rate):
    curve, failure = Survival((0,), (0.0,), rate), arb(1) / 100
    with precision():
        known = Distribution([curve], [curve], arb("inf"))
        true = float((-failure.log() / rate).ceil())
        assert float(known.earliest(failure)) <= true <= float(known.latest(failure))
        assert float(known.latest(failure) / known.earliest(failure)) < 1 + 1e-10


def test_where_only_the_mean_is_known_the_budget_is_markovs():
    both = runtime_enclosure(OnePlusOne(), Jump(500, 150))
    assert not both.has_tails
    assert float(both.budget(0.01) / both.upper.value) == pytest.approx(100)
    assert both.solved_by(4 * both.upper.value) == pytest.approx((0.75, 1))


def test_a_known_tail_beats_markov():
    both = runtime_enclosure(EA(PowerLaw(0.5), 100), OneMax(20))
    assert both.budget(0.01) < 3 * both.upper.value


def step(population, fitness, rng):
    return population


@pytest.mark.parametrize(
    ("algorithm", "problem", "cause"),
    [
        (EA(PowerLaw(0.5), 10, crossover=0.5), OneMax(5), "crossover"),
        (theory.MuPlusLambda(20, 1), OneMax(5), "mu=20"),
        (theory.Sampler(step, 10), OneMax(5), "Sampler"),
        (theory.UMDA(10, 2), OneMax(5), "UMDA"),
        (theory.OneCommaLambda(2), LeadingOnes(5), "function of the number of ones"),
        (EA(PowerLaw(0.5), 10), theory.Objective(5, np.sum, 5, noise=step), "noise"),
        (EA(PowerLaw(0.5), 10), theory.NK(8, 2), "known levels"),
    ],
    ids=str,
)
def test_what_is_not_covered_says_so(algorithm, problem, cause):
    both = runtime_enclosure(algorithm, problem)
    assert (both.mean, both.ratio, both.solved_by(100)) == ((0, inf), inf, (0, 1))
    assert cause in both.upper.reason
    assert runtime_bound(algorithm, problem, side="Lower").reason == both.lower.reason != ""
    assert not has_bounds(algorithm, problem)
    with pytest.raises(theory.DoesNotApply, match=cause):
        both.budget()


def test_given_levels_and_any_start_have_only_an_upper_side():
    ea = EA(PowerLaw(0.5), 20)
    for both in (
        runtime_enclosure(ea, theory.Levels([0.1, 0.01], [1, 0.5])),
        runtime_enclosure(ea, OneMax(5), start="any"),
    ):
        assert (both.lower.value, both.upper.applies) == (0, True)
        assert "No lower bound above 0" in repr(both)


def test_a_constant_function_is_solved_at_once():
    both = runtime_enclosure(EA(PowerLaw(0.5), 20), theory.Unitation([1, 1, 1]))
    assert (both.mean, both.ratio, both.solved_by(0), both.budget()) == ((0, 0), 1, (1, 1), 20)


def test_text_is_rounded_away_from_the_truth():
    both = runtime_enclosure(OnePlusOne(), OneMax(100))
    assert (both.lower.text, both.upper.text) == ("1069.5", "1069.6")
    assert "E[T] ≥" in repr(both.lower)
    assert "E[T] ≥" in repr(theory.runtime_bounds(OnePlusOne(), OneMax(100), side="lower"))


def test_the_new_method_comes_last_and_the_default_is_the_best():
    ea, problem = EA(Tournament(3), 40, 0.6), OneMax(12)
    bounds = theory.runtime_bounds(ea, problem)
    assert [x.method for x in bounds.members] == ["power-law", "classic", "chain", "marginals"]
    assert runtime_bound(ea, problem).value == bounds.best.value
    assert enclosure_with(bounds).mean == runtime_enclosure(ea, problem).mean


def test_a_comparison_counts_the_first_strings():
    # Nearly every large first population holds the optimum: T is about 0, but it costs λ.
    large, climber, problem = EA(theory.Truncation(200), 200), OnePlusOne(), OneMax(3)
    for found in compare(large, climber, problem), compare(climber, large, problem):
        assert (found.faster, found.slower) == (climber, large)
        assert found.factor == pytest.approx(200 / (1 + sim.exact_runtime(climber, problem)))


def test_neither_is_faster_where_the_ranges_overlap():
    for other in (OnePlusOne(), theory.UMDA(2, 2)):
        found = compare(OnePlusOne(), other, OneMax(10))
        assert (found.faster, found.factor) == (None, None)
        assert "Neither" in repr(found)


def test_a_power_law_is_proved_faster_than_a_tournament_on_a_wide_gap():
    power_law, tournament = EA(PowerLaw(0.5), 1000, 2), EA(Tournament(2), 1000, 0.6)
    found = compare(tournament, power_law, Jump(30, 5))
    assert (found.faster, found.factor > 10) == (power_law, True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.solved_by(-1), "0 ≤ runtime"),
        (lambda x: x.solved_by(sympy.Symbol("t")), "runtime must be a number"),
        (lambda x: x.budget(1), "0 < failure < 1"),
        (lambda x: x.quantile(50), "0 < share < 1"),
        (lambda x: compare(x.ea, x.problem, x.ea), "before the problem"),
        (lambda x: runtime_bound(x.ea, x.problem, side="both"), "upper, lower"),
        (lambda x: runtime_bound(x.ea, x.problem, "chain", side="lower"), "not 'chain'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(runtime_enclosure(OnePlusOne(), OneMax(5)))


def test_several_long_barriers_are_crossed_in_stages():
    """The chains alone give 3860 times the mean of 815,100 ± 26,000."""
    bound = runtime_bound(EA(theory.LinearRanking(1.6), 2000, 0.3), theory.Hurdle(40, 4))
    assert 8e5 < bound.value < 20 * 8e5
