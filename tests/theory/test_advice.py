import pytest
import sympy

import theory
from theory import (
    EA,
    Jump,
    Levels,
    OneMax,
    PowerLaw,
    Tournament,
    advise,
    runtime_bound,
)
from theory.advice import cheapest_restarts


def test_advice_beats_a_grid_and_names_its_edge():
    problem = Jump(10, 2)
    advice = advise(problem)
    grid = [
        EA(PowerLaw(c), lam, chi) for c in (0.1, 0.5) for lam in (5, 20, 80) for chi in (0.5, 1, 2)
    ]
    assert advice.evaluations <= min(runtime_bound(ea, problem).value + ea.lam for ea in grid)
    assert advice.evaluations >= advice.bound.value + advice.ea.lam
    assert (float(advice.ea.selection.c), advice.edges) == (0.1, ("c",))
    assert advice.restarts == 1
    assert advice.enclosure.solved_by(advice.budget - advice.ea.lam).least >= 0.99
    assert advice.budget >= advice.restarts * advice.budget_each
    assert "not the true runtime" in repr(advice)


def test_what_is_held_fixed_stays_fixed():
    advice = advise(OneMax(6), Tournament(3), lam=12)
    assert (advice.ea.selection, advice.ea.lam) == (Tournament(3), 12)
    assert advise(OneMax(6), "Truncation", lam=12, chi=1).ea.selection.name == "truncation"


def test_advice_keeps_to_theorem_9():
    advice = advise(OneMax(30), lam=2000, alpha=0.5, epsilon=0.01)
    assert theory.max_sparsity(advice.ea.selection, alpha=0.5).value > 0.01
    assert advice.escape.holds
    with pytest.raises(ValueError, match="Theorem 9"):
        advise(OneMax(30), PowerLaw(0.3), alpha=0.5, epsilon=0.01)


def test_advice_on_a_users_levels_finds_their_best_chi():
    chi = sympy.Symbol("chi")
    levels = Levels([chi * sympy.exp(-chi) / 1000], [1])
    assert float(advise(levels, PowerLaw(0.5), lam=10).ea.chi) == pytest.approx(1, abs=0.1)


def test_restarts_pay_where_only_the_mean_is_known():
    both = theory.runtime_enclosure(theory.OnePlusOne(), OneMax(30), start="any")
    restarts, each = cheapest_restarts(both, sympy.Rational(1, 100))
    assert (restarts, (both.upper.value / each) ** restarts <= 0.01) == (5, True)


def test_advice_under_another_mutation():
    advice = advise(Jump(8, 2), PowerLaw(0.3), mutation="heavy-tailed:1.5")
    assert (advice.ea.mutation, advice.threshold_distance) == (theory.HeavyTailed(1.5), None)
    assert "heavy-tailed:1.5" in repr(advice)


def test_selections_on_a_wide_gap_are_ranked_as_they_run():
    # The gap is crossed by way of its members, which strong selection discards.
    problem, strong = Jump(60, 5), EA(PowerLaw(0.1), 1000)
    advice = advise(problem, lam=1000, chi=1)
    assert 0.4 < advice.ea.selection.c < 0.7
    assert advice.restarts == 1
    found = theory.compare(strong, advice.ea, problem)
    assert (found.faster, found.factor > 3) == (advice.ea, True)


@pytest.mark.full
def test_long_climbs_do_not_lure_the_search():
    # They are bounded by the chains, whose free riders would make them look twice as good.
    problem, good = theory.LeadingOnes(100), EA(PowerLaw(0.1), 26, 1.23)
    assert advise(problem).evaluations < 1.05 * runtime_bound(good, problem).value


def test_small_populations_are_searched_too():
    advice = advise(theory.Cliff(30), selection="truncation", chi=1)
    assert advice.evaluations <= 51_805
    assert "search is local" in repr(advice)


@pytest.mark.parametrize(
    ("problem", "options", "best"),
    [
        (OneMax(100), {}, 1.170),
        (theory.LeadingOnes(100), {}, 1.5936),  # Böttcher et al. 2010, as n grows
        (Jump(60, 20), {}, 20),  # the jump is likeliest at χ = r
        (Jump(100, 20), {"target": 99}, None),
    ],
    ids=str,
)
def test_a_single_parents_best_chi(problem, options, best):
    advice = advise(problem, algorithm=theory.OnePlusOne(), **options)
    chi, problem = float(advice.ea.chi), problem.until(options.get("target"))
    assert best is None or chi == pytest.approx(best, rel=0.01)
    for other in (0.995 * chi, 1.005 * chi):
        assert runtime_bound(theory.OnePlusOne(other), problem).value > advice.bound.value
    assert advice.bound.problem == problem
    assert "(1+1) EA" in repr(advice)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": theory.OnePlusOne(), "chi": 1}, "without selection"),
        ({"algorithm": theory.OnePlusOne(theory.Flips(1))}, "must have a χ"),
        ({"algorithm": "one-plus-one"}, "must have a χ"),
        ({"algorithm": theory.MuPlusLambda(2, 1, crossover=0.5)}, "crossover"),
        ({"target": 9}, "target must be at most 8"),
    ],
)
def test_advice_names_what_it_cannot_search(options, message):
    with pytest.raises(ValueError, match=message):
        advise(OneMax(8), **options)
