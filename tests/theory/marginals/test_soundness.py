"""Both sides and both tails against exact chains, and against many runs at large λ."""

from dataclasses import replace

import numpy as np
import pytest

import sim
import theory
from sim.exact import exact_distribution
from tests.theory.marginals.literal import (
    apart,
    ceilings_by_ones,
    concave_case,
    lower_curve,
    setting,
)
from theory import EA, HeavyTailed, Jump, LeadingOnes, OneMax, PowerLaw, Tournament, runtime_bound
from theory.checker.margins import SMALLEST
from theory.model.problems.problem import all_strings
from theory.runtime.marginals import setting_of
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.marginals.upper import UpperSearch
from theory.runtime.method import Question
from theory.support.numeric import precision
from verify.claims.runtime.exact import tiny_case, tiny_mutation

EXACT = 1e-10  # the relative error of the exact chain
TIMES = (0, 1, 2, 3, 5, 8, 15, 40, 150, 600)


def seeds(quick, full):
    return [range(quick), pytest.param(range(quick, full), marks=pytest.mark.full)]


def assert_above(curve, exact):
    with precision():
        for t in TIMES:
            assert curve.at(t).upper() >= exact.unsolved[t] * (1 - EXACT), t
            assert curve.solved_by(t).lower() <= exact.solved[t] * (1 + EXACT), t


def assert_below(curve, exact):
    with precision():
        for t in TIMES:
            assert curve.at(t).lower() <= exact.unsolved[t] * (1 + EXACT) + 1e-300, t
            assert curve.solved_by(t).upper() >= exact.solved[t] * (1 - EXACT), t


def assert_encloses(ea, problem):
    """Returns the number of sides that gave a bound."""
    mean, exact = sim.exact_runtime(ea, problem), exact_distribution(ea, problem, TIMES[-1])
    lower = runtime_bound(ea, problem, "marginals", side="lower")
    if lower:
        assert lower.value <= mean * (1 + EXACT), (ea, problem)
    if lower.survival:
        assert_below(lower.survival, exact)
    upper = runtime_bound(ea, problem, "marginals") if problem.has_levels else None
    if upper:
        assert upper.value >= mean * (1 - EXACT), (ea, problem)
    if upper and upper.survival:
        assert_above(upper.survival, exact)
    return bool(lower) + bool(upper)


@pytest.mark.parametrize("cases", seeds(120, 4000), ids=str)
def test_tiny_cases_are_enclosed(cases):
    sides = sum(assert_encloses(*tiny_case(np.random.default_rng([1, seed]))) for seed in cases)
    assert sides > 1.5 * len(cases)


@pytest.mark.parametrize("cases", seeds(25, 1000), ids=str)
def test_any_function_with_so_many_optima_takes_at_least_the_lower_bound(cases):
    for seed in cases:
        rng = np.random.default_rng([2, seed])
        n = int(rng.integers(2, 5))
        values = rng.integers(0, rng.choice([2, 4, 50]), 2**n)
        optima = int(rng.integers(1, 4))
        values[rng.choice(2**n, optima, replace=False)] = 50
        problem = theory.Objective(
            n, lambda x, f=values, n=n: f[x @ 2 ** np.arange(n)], optimum=50, optima=optima
        )
        selection = concave_case(rng).ea.selection
        ea = EA(selection, int(rng.integers(1, 7 - n)), mutation=tiny_mutation(rng, n))
        assert assert_encloses(ea, problem) == 1


@pytest.mark.parametrize("cases", seeds(10, 300), ids=str)
def test_leading_ones_is_enclosed_by_lineages_and_records(cases):
    halved = 0
    for seed in cases:
        rng = np.random.default_rng([3, seed])
        n, lam = [(2, 12), (3, 5), (4, 3), (5, 2)][seed % 4]
        rare = theory.Bitwise(round(10 ** rng.uniform(-2.5, 0), 4))
        mutation = HeavyTailed(round(rng.uniform(1.1, 3), 1)) if seed % 5 == 0 else rare
        selection = concave_case(rng).ea.selection
        ea = EA(selection, int(rng.integers(1, lam + 1)), mutation=mutation)
        assert assert_encloses(ea, LeadingOnes(n))
        search = UpperSearch(ea, setting(ea, LeadingOnes(n)), TODAY._replace(least_copies=0))
        if records := search.by_records(rival=1e300):
            assert ea.lam * records.generations.upper() >= sim.exact_runtime(ea, LeadingOnes(n))
            halved += 1
    assert halved > 0.8 * len(cases)


def grown(rng, question):
    """The same with as many members as an exact chain allows, and rarer mutations."""
    most = {1: 400, 2: 150, 3: 30, 4: 13, 5: 8}[question.n]
    ea = question.ea
    mutation = ea.mutation
    if isinstance(mutation, theory.Bitwise):
        mutation = theory.Bitwise(mutation.chi / int(rng.choice([1, 10, 100])))
    lam = int(rng.integers(most // 2, most))
    return Question(EA(ea.selection, lam, mutation=mutation), question.problem, uniform=False)


def all_with(ones, question):
    return np.tile(np.arange(question.n) < ones, (question.ea.lam, 1)).astype(int)


@pytest.mark.parametrize("cases", seeds(15, 600), ids=str)
def test_coarse_grids_stay_above_the_runtime_from_every_start(cases):
    tested = 0
    for seed in cases:
        rng = np.random.default_rng([4, seed])
        question = grown(rng, concave_case(rng, by_ones=True))
        ea, problem, level = question.ea, question.problem, question.level_by_ones
        start = all_with(rng.choice(np.flatnonzero(level < level.max())), question)
        mean = sim.exact_runtime(ea, problem, start)
        exact = exact_distribution(ea, problem, TIMES[-1], start)
        for stride in 0.06, 0.4, 1.5:
            search = UpperSearch(ea, setting_of(question), TODAY._replace(stride=stride))
            if found := search.by_counts():
                assert ea.lam * found.generations.upper() >= mean * (1 - EXACT), seed
                assert_above(found.survival, exact)
                tested += 1
    assert tested > 2 * len(cases)


@pytest.mark.parametrize("cases", seeds(15, 600), ids=str)
def test_coarse_bins_stay_below_the_runtime_from_the_farthest_start(cases):
    for seed in cases:
        rng = np.random.default_rng([5, seed])
        question = grown(rng, concave_case(rng, by_ones=True))
        ea, problem, level = question.ea, question.problem, question.level_by_ones
        distances = abs(np.arange(question.n + 1)[:, None] - np.flatnonzero(level == level.max()))
        start = all_with(distances.min(axis=1).argmax(), question)
        mean = sim.exact_runtime(ea, problem, start) * (1 + EXACT)
        exact = exact_distribution(ea, problem, TIMES[-1], start)
        ceilings = ceilings_by_ones(given := setting_of(question))
        ceilings = replace(ceilings, uniform=np.full_like(ceilings.uniform, SMALLEST))
        assert ea.lam * apart(given, ceilings, 20_000) <= mean, seed
        for digits in 0, 3:
            curve = lower_curve(given, ceilings, digits=digits)
            assert ea.lam * curve.generations().lower() <= mean, seed
            assert_below(curve, exact)


def test_a_trap_that_the_uniform_start_avoids_is_not_lost_to_rounding():
    values = [5, 0, 1, 2, 3, 4, 6]
    ea, problem = EA(PowerLaw(0.3), 6, 0.01), theory.Unitation(values)
    assert assert_encloses(ea, problem) == 2


def test_a_problem_that_gives_only_levels_has_no_lower_side():
    levels = OneMax(4).levels(1)
    ea = EA(PowerLaw(0.5), 5)
    worst = sim.exact_runtime(ea, OneMax(4), np.tile(all_strings(4)[0], (5, 1)))
    assert worst <= runtime_bound(ea, levels, "marginals").value <= 3 * worst
    assert "only an upper side" in runtime_bound(ea, levels, side="lower").reason


def test_a_lower_bound_says_that_it_trusts_a_stated_number_of_optima():
    class Own(theory.Problem):
        n, optimum, optima = 20, 20, 3

    ea, stated = EA(PowerLaw(0.5), 5), theory.Objective(20, np.sum, target=19, optima=21)
    for problem, count in (stated, 21), (Own(), 3):
        (_, trusted) = runtime_bound(ea, problem, side="lower").assumptions
        assert f"at most {count} of all strings" in trusted
    assert "Assumes" not in repr(runtime_bound(ea, theory.Funnel(20), side="lower"))


@pytest.mark.parametrize("side", ["lower", "upper"])
def test_a_convex_ranking_is_refused(side):
    ea = EA(theory.Ranking(lambda g: g**2), 5)
    assert "concave" in runtime_bound(ea, OneMax(4), "marginals", side=side).reason


LARGE = [
    (EA(PowerLaw(0.3), 10**4, 0.5), OneMax(40)),
    (EA(Tournament(2), 3000, 0.3), OneMax(30)),
    (EA(theory.Truncation(5), 10**6, 0.8), OneMax(60)),
    (EA(PowerLaw(0.8), 500, 1), Jump(24, 3)),
    (EA(theory.LinearRanking(1.7), 2000, 0.3), Jump(20, 2)),
    (EA(PowerLaw(0.5), 300, mutation=HeavyTailed(1.5)), Jump(22, 4)),
    (EA(PowerLaw(0.1), 200, mutation=theory.Flips(1)), theory.TwoMax(40)),
    (EA(PowerLaw(0.1), 300, 0.3), LeadingOnes(20)),
]


@pytest.mark.parametrize("runs", [400, pytest.param(10**5, marks=pytest.mark.full)])
@pytest.mark.parametrize(("ea", "problem"), LARGE, ids=str)
def test_large_populations_agree_with_many_runs(ea, problem, runs):
    runtimes = sim.run(ea, problem, runs=runs, seed=1, budget=10**13).runtime
    lower, upper = (runtime_bound(ea, problem, "marginals", side=x) for x in ("lower", "upper"))
    noise = 4.5 * runtimes.std() / runs**0.5
    assert lower.value - noise <= runtimes.mean() <= upper.value + noise
    with precision():
        for t in np.quantile(runtimes // ea.lam, [0.02, 0.2, 0.5, 0.8, 0.98]).astype(int).tolist():
            unsolved, noise = np.mean(runtimes > t * ea.lam), 4.5 * 0.5 / runs**0.5
            assert lower.survival.at(t) - noise <= unsolved <= upper.survival.at(t) + noise
