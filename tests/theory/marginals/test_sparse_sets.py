"""Levels that a sparse set outranks: a user's, Funnel's, and those of all of SparseLocalOpt."""

from math import log

import numpy as np
import pytest
import sympy

import sim
import theory
from tests.theory.marginals.literal import upper_recursion
from theory import (
    EA,
    Flips,
    Funnel,
    HeavyTailed,
    Levels,
    Objective,
    PowerLaw,
    SparseLocalOpt,
    SparseSet,
    Tournament,
    Truncation,
    Unitation,
    runtime_bound,
)
from theory.checker.floors import NONE
from theory.model.problems.problem import all_strings
from theory.runtime.method import Question
from verify import check_levels
from verify.verdicts import Status


def ones(strings):
    return strings.sum(axis=1)


def peak(n, height):
    """OneMax, but for a local optimum at the string of zeros."""
    return Unitation([height, *range(1, n + 1)])


def member(rng, n, most):
    """OneMax with a few strings lifted, and the class that `theory.deception` puts it in."""
    values = ones(all_strings(n)).astype(float)
    lifted = rng.choice(np.flatnonzero(values < most), rng.integers(1, 3))
    values[lifted] = rng.integers(1, most + 1, len(lifted))
    problem = Objective(n, lambda x: values[x @ (1 << np.arange(n))], optimum=n)
    low = np.isin(np.arange(2**n), lifted)

    def partition(x):
        return np.where(low[x @ (1 << np.arange(n))], -1, ones(x))

    found = theory.deception(problem, partition)
    assert found.top_is_optimal
    whole = SparseLocalOpt(
        n, found.alpha, found.epsilon, found.levels, found.distance, found.inflow
    )
    return problem, whole, np.unique(partition(all_strings(n)), return_inverse=True)[1], low


def funnel_levels(problem, strings):
    n, u = problem.n, problem.u
    leading, fitness = theory.LeadingOnes(n).fitness(strings), problem.fitness(strings)
    on_ridge = (leading > u) & (leading <= problem.v) & (ones(strings) == leading)
    return np.where(fitness > n, n + leading - u, fitness).astype(int), on_ridge


def excess_of_the_floors(rng, ea, described, fitness, level, in_sparse):
    """The most by which a floor passes its chance, in populations of a function's own strings."""
    n, lam = int(log(len(level), 2) + 0.5), ea.lam
    apart = ones((all_strings(n)[:, None] ^ all_strings(n)).reshape(-1, n)).reshape(2**n, -1)
    each = [float(x) / sympy.binomial(n, k) for k, x in enumerate(ea.mutation.law(n))]
    moves, worst = np.array(each, float)[apart], -1
    recursion = upper_recursion(Question(ea, described), 0.1, grades=[0.3], stride=0.01)
    floors, tube, inside = (
        recursion.floors,
        recursion.tube,
        level >= np.arange(1, level.max() + 1)[:, None],
    )
    sources = np.r_[np.flatnonzero(floors.front != NONE), floors.outranked.source]
    for _ in range(40):
        weights = rng.dirichlet(np.full(2**n, 0.02)) + in_sparse * rng.random() ** 3 / 5
        weights[level == level.max()] = 0
        members = rng.choice(2**n, lam, p=weights / weights.sum())
        better, as_fit = (
            (x(fitness[members], fitness[members, None])).sum(axis=1)
            for x in (np.greater, np.greater_equal)
        )
        chances = (
            ea.selection.cumulative(as_fit / lam) - ea.selection.cumulative(better / lam)
        ) / (as_fit - better)
        law, rivals = chances @ moves[members], in_sparse[members].sum()
        box = tube.widest._replace(class_caps=np.array([rivals, lam, 0.0]))
        worst = max(worst, law @ in_sparse - tube.chances(box, np.eye(3)[:1])[0])
        tube.caps = lambda chances, _, cap=rivals: (
            np.full((1, len(chances)), cap),
            np.zeros((1, len(chances))),
        )
        values = np.pad(recursion._caps(box, box, 0.0, False).values, ((0, 0), (1, 0)))
        counts = inside[:, members].sum(axis=1)[recursion.counted][recursion.laws]
        terms = [
            np.interp(x, recursion.grid.counts, row) for x, row in zip(counts, values, strict=True)
        ]
        worst = max(worst, (floors.constant + terms @ floors.weights[sources] - inside @ law).max())
    return worst


ALGORITHMS = [
    EA(PowerLaw(0.7), 40, 0.8),
    EA(Tournament(3), 25, 0.3),
    EA(Truncation(3), 30, mutation=HeavyTailed()),
]


@pytest.mark.parametrize("ea", ALGORITHMS, ids=str)
def test_the_floors_of_the_class_hold_on_measured_members(ea):
    rng = np.random.default_rng(1)
    for _ in range(3):
        problem, whole, level, low = member(rng, 6, most=4)
        assert (
            excess_of_the_floors(rng, ea, whole, problem.fitness(all_strings(6)), level, low)
            < 1e-12
        )


@pytest.mark.parametrize("ea", ALGORITHMS, ids=str)
def test_the_floors_of_funnel_hold(ea):
    problem, strings = Funnel(8, 2, 5, 7), all_strings(8)
    arguments = problem.fitness(strings), *funnel_levels(problem, strings)
    assert -1e-3 < excess_of_the_floors(np.random.default_rng(2), ea, problem, *arguments) < 1e-12


@pytest.mark.parametrize("problem", [Funnel(12), Funnel(11, 1, 7, 8), Funnel(4, 1, 2, 3)], ids=repr)
@pytest.mark.parametrize(
    "mutation", [theory.Bitwise(0.7), theory.Bitwise(2), HeavyTailed()], ids=str
)
def test_funnel_has_its_levels_on_every_string(problem, mutation):
    levels = Question(EA(PowerLaw(0.5), 9, mutation=mutation), problem).sparse_levels.levels
    level_of, in_sparse = (lambda x, i=i: funnel_levels(problem, x)[i] for i in range(2))
    verdict = check_levels(problem, levels, level_of, mutation=mutation, in_sparse=in_sparse)
    assert verdict.status is Status.CONSISTENT, verdict


@pytest.mark.parametrize("members", [3, pytest.param(30, marks=pytest.mark.full)])
def test_the_class_is_no_faster_than_its_members(members):
    """The runs start on a local optimum."""
    rng, ea, ratios = np.random.default_rng(3), EA(Tournament(6), 10000, 1.6), []
    for _ in range(members):
        problem, whole, _, low = member(rng, 14, most=2)
        start = all_strings(14)[[low.argmax()] * ea.lam]
        mean = sim.run(ea, problem, runs=3, seed=1, start=start).runtime.mean()
        ratios.append(runtime_bound(ea, whole).value / mean)
    assert 1 < min(ratios) < 100


def test_the_class_covers_the_exact_time_from_a_peak():
    problem, ea = peak(5, 3.5), EA(Tournament(2), 7, 0.4)
    found = theory.deception(problem, ones)
    whole = SparseLocalOpt(
        5, found.alpha, found.epsilon, found.levels, found.distance, found.inflow
    )
    own, of_class = (runtime_bound(ea, x, "marginals", start="any").value for x in (problem, whole))
    assert sim.exact_runtime(ea, problem) < own < of_class


def peak_levels(n, **changes):
    chi = sympy.Symbol("chi")
    copy, flip = (1 - chi / n) ** n, chi / n * (1 - chi / n) ** (n - 1)
    sparse = SparseSet(stay=copy, inflow=flip, levels=range(1, n // 2 + 1))._replace(**changes)
    return Levels([flip] * n, [copy] * n, sparse)


def is_peak(strings):
    return ones(strings) == 0


@pytest.mark.parametrize("n", [10, 30])
@pytest.mark.parametrize(
    ("changes", "refutation"),
    [
        ({}, None),
        ({"stay": 0.3}, "sparse.stay = 0.3"),
        ({"inflow": 0.01}, "sparse.inflow = 0.01"),
        ({"levels": [1, 2, 3]}, "is no fitter than"),
    ],
)
def test_check_levels_tests_the_sparse_set(n, changes, refutation):
    def sampler(rng, count):
        return np.tri(n + 1, n, -1)

    options = {"in_sparse": is_peak, "sampler": sampler if n > 20 else None}
    verdict = check_levels(peak(n, n / 2), peak_levels(n, **changes), ones, **options)
    assert verdict.status is (Status.REFUTED if refutation else Status.CONSISTENT)
    assert refutation is None or refutation in verdict.detail


def test_only_the_sparse_set_may_break_the_order():
    verdict = check_levels(
        peak(8, 4), peak_levels(8, stay=1, inflow=1), ones, in_sparse=lambda x: ones(x) == 1
    )
    assert (verdict.status, verdict.level) == (Status.REFUTED, 1)
    with pytest.raises(ValueError, match="in_sparse must be given"):
        check_levels(peak(8, 4), peak_levels(8), ones)


def test_only_the_marginals_cover_a_sparse_set():
    ea = EA(PowerLaw(0.5), 3000, 1)
    for problem in peak_levels(12), SparseLocalOpt(12, 0.5, 0, 13):
        assert [x.method for x in theory.runtime_bounds(ea, problem) if x] == ["marginals"]
        assert theory.runtime_enclosure(ea, problem).lower.value == 0
    with pytest.raises(ValueError, match="sparse set"):
        theory.level_proof(ea, peak_levels(12))
    assert (
        "no chance to rise"
        in runtime_bound(EA(PowerLaw(0.5), 9, mutation=Flips(2)), Funnel(9), "marginals").reason
    )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Levels([0.1] * 3, [0.5] * 3, SparseSet(2, 0)), "sparse.stay"),
        (lambda: Levels([0.1] * 3, [0.5] * 3, SparseSet(0.5, 0, [3])), "levels"),
        (lambda: Levels([0.1] * 3, [0.5] * 3, (0.5, 0.1)), "must be a SparseSet"),
        (lambda: SparseLocalOpt(10, 1.5, 0, 11), "alpha"),
        (lambda: SparseLocalOpt(10, 0.5, 0, 1), "m must"),
    ],
)
def test_wrong_arguments_are_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_the_least_population_meets_its_budget_and_a_smaller_one_does_not():
    whole = SparseLocalOpt(40, alpha=1, epsilon=0, m=8)
    lam = theory.least_lam(Tournament(3), whole, 1e6).ea.lam
    costs = [runtime_bound(EA(Tournament(3), x), whole).value + x for x in (lam, int(lam / 1.05))]
    assert costs[0] <= 1e6 < costs[1]
    assert theory.least_lam(Tournament(3), whole, 100) is None


@pytest.mark.parametrize(
    ("ea", "problem", "mean", "most"),
    [
        (EA(Tournament(3), 2000, 0.95), peak(60, 30.5), 1.3e5, 1.3),
        *(
            pytest.param(*row, marks=pytest.mark.full)
            for row in [
                (EA(PowerLaw(0.8), 10**4, 1.2), peak(60, 30.5), 5.3e5, 1.3),
                (EA(Tournament(2), 46051, 0.693), Funnel(100), 920 * 46052, 6),
                (EA(Tournament(3), 46051, 1.09812), Funnel(100), 480 * 46052, 6),
            ]
        ),
    ],
    ids=str,
)
def test_sparse_peaks_are_left_about_as_fast_as_in_runs(ea, problem, mean, most):
    assert 1 < runtime_bound(ea, problem, start="any").value / mean < most
