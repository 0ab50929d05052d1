import re

import numpy as np
import pytest
import sympy

import reports
import sim
from theory import (
    EA,
    UMDA,
    GaussianNoise,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Noisy,
    Objective,
    OneBitNoise,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Sampler,
)
from theory.runtime import runtime_enclosure
from verify import Status, sweep

EA_ = EA(PowerLaw(0.3), 20)
ONEMAX = [OneMax(n) for n in (20, 10)]
QUICK = {"certify": False, "runs": 12}


def cases(result):
    return {name: [(x.case.x, x.case.ea) for x in curve] for name, curve in result.curves.items()}


def step(population, fitness, rng):
    return population[fitness.argmax()] ^ (rng.random(population.shape) < 0.1)


def test_several_algorithms_and_functions_of_n():
    mine = Sampler(step, 8)
    result = sweep([lambda n: EA(PowerLaw(0.3), 2 * n), OnePlusOne(), mine], ONEMAX, runs=30)
    assert cases(result) == {
        "power-law:0.3, λ=20/40, χ=1": [(10, EA_), (20, EA(PowerLaw(0.3), 40))],
        "(1+1) EA, χ=1": [(10, OnePlusOne()), (20, OnePlusOne())],
        "sampler step, λ=8": [(10, mine), (20, mine)],
    }
    for point in result.points:
        runs = sim.run(point.case.ea, point.problem, runs=30)
        assert point.verdict.mean.value == runs.runtime.mean()
        assert point.enclosure.mean == runtime_enclosure(point.case.ea, point.problem).mean
    axes = reports.draw(result, per="n ln n", width="column").axes[0]
    expected = [x.verdict.mean.value / x.case.x / np.log(x.case.x) for x in result.points[:2]]
    assert axes.lines[0].get_ydata() == pytest.approx(expected)
    exact = [x.exact / x.case.x / np.log(x.case.x) for x in result.points[2:4]]
    assert any(list(line.get_ydata()) == pytest.approx(exact) for line in axes.lines)


@pytest.mark.parametrize(
    ("ea", "problems", "over", "parameter", "curves"),
    [
        (EA_, [Jump(8, 2), Jump(8, 1)], None, "r", {"power-law:0.3, λ=20, χ=1": [1, 2]}),
        ({"a": EA_}, OneMax(9), {"target": [7, 9]}, "target", {"a": [7, 9]}),
        ({"a": EA_}, [OneMax(9).until(x) for x in (7, 9)], None, "target", {"a": [7, 9]}),
        (
            {"a": EA_},
            [Noisy(OneMax(9), OneBitNoise(q)) for q in (0, 0.5)],
            None,
            "q",
            {"a": [0, 0.5]},
        ),
        ({"a": EA_}, OneMax, {"n": range(4, 6)}, "n", {"a": [4, 5]}),
        (
            lambda c: EA(PowerLaw(c), 20),
            OneMax(9),
            {"c": np.array([0.2, 0.4])},
            "c",
            {"power-law:c, λ=20, χ=1": [0.2, 0.4]},
        ),
        (
            [EA(PowerLaw(c), 20, chi) for c in (0.2, 0.4) for chi in (1, 0.5, "3/4")],
            OneMax(9),
            None,
            "chi",
            {"power-law:0.2": [0.5, 0.75, 1], "power-law:0.4": [0.5, 0.75, 1]},
        ),
    ],
)
def test_any_parameter(ea, problems, over, parameter, curves):
    result = sweep(ea, problems, over=over, **QUICK)
    assert result.parameter == parameter
    assert {name: [x for x, _ in curve] for name, curve in cases(result).items()} == curves
    assert len(result.table().rows) == len(result.points)


@pytest.mark.parametrize("bound", ["n^2/2", sympy.Symbol("n") ** 2 / 2, lambda n: n**2 / 2])
def test_a_claimed_formula_is_judged_at_each_n(bound):
    problems = [LeadingOnes(2), LeadingOnes(30)]
    result = sweep(OnePlusOne(), problems, bound=bound, certify=False, runs=300, budget="1e3 n^2")
    assert [x.verdict.bound.value for x in result.points] == [2, 450]
    assert [x["claimed_bound"] for x in result.record()["points"]] == [2, 450]
    assert result.points[1].verdict.status is Status.REFUTED
    assert result.points[1].verdict.runs.budget == 900_000


def test_a_problem_without_levels_still_has_its_means():
    problems = [Objective(n, lambda x: x.sum(axis=1), n) for n in (6, 8)]
    result = sweep(EA_, problems, runs=12)
    assert result.table().header == ["n", "mean [95% interval]"]


def test_where_runs_cannot_finish_the_mean_is_estimated():
    ea, problem = EA(PowerLaw(0.3), 3), Jump(20, 9)
    result = sweep(ea, [problem], runs=10, budget=300, certify=False)
    (point,) = result.points
    assert point.is_estimated
    assert point.verdict.mean.value == pytest.approx(sim.exact_runtime(ea, problem), rel=0.1)
    assert "rare-event estimate" in [x.get_text() for x in reports.draw(result).legends[0].texts]


def test_a_setting_of_one_algorithm_is_in_its_name_and_not_among_the_shared():
    result = sweep([EA(PowerLaw(0.3), 20, crossover=0.5), UMDA(20, 4)], ONEMAX, **QUICK)
    assert list(result.curves) == ["power-law:0.3, χ=1, crossover=0.5", "UMDA, λ/μ=4"]
    assert result.table().notes == ["Settings: λ=20."]


def test_a_latex_table_writes_its_numbers_one_way():
    result = sweep(OnePlusOne(), [Jump(20, r) for r in (6, 8)], runs=2, budget=50, bound="2e3*n^r")
    assert result.table().header == ["r", "exact mean", "claim", "claim/mean", "verdict"]
    table = result.latex().partition("end{tabular}")[0]
    assert not re.search(r"\de\d", table)
    assert table.count(r"\times 10^") == 4


@pytest.mark.parametrize(
    ("ea", "problems", "options", "message"),
    [
        (EA_, [OneMax(5), LeadingOnes(6)], {}, "one kind"),
        (EA_, [OneMax(5), OneMax(5)], {}, "different n"),
        (EA_, [], {}, "one kind"),
        (EA_, OneMax, {}, "needs its values"),
        (EA_, OneMax(5), {"over": {"n": [5, 6]}}, "as a function of n"),
        (EA_, OneMax(5), {"over": {"lam": [5, 6]}}, "as a function of lam"),
        (EA_, OneMax, {"over": {"n": [5], "r": [2]}}, "one parameter"),
        (EA_, Jump, {"over": {"n": [5]}}, "takes n, r"),
        (PowerLaw(0.3), ONEMAX, {}, "ea must be an algorithm"),
        (EA_, ONEMAX, {"bound": "n^r"}, "uses r"),
    ],
)
def test_mistakes_are_named(ea, problems, options, message):
    with pytest.raises(ValueError, match=message):
        sweep(ea, problems, **options)


def test_a_noisy_problem_is_swept_without_the_noiseless_hill_climber():
    found = sweep(EA_, [Noisy(OneMax(n), GaussianNoise(1)) for n in (4, 5)], runs=10)
    assert [point.hill_climber for point in found.points] == [None, None]
    assert all(point.verdict.runs.solved.all() for point in found.points)


def test_a_target_may_be_a_formula():
    result = sweep(OnePlusOne(), ONEMAX, target="0.8*n", runs=10)
    problems = [OneMax(10).until(8), OneMax(20).until(16)]
    assert [x.exact for x in result.points] == [
        runtime_enclosure(OnePlusOne(), x).mean.most for x in problems
    ]
    assert (result.name, [row[1] for row in result.table().rows]) == (
        "OneMax, target=8/16",
        ["target=8", "target=16"],
    )
    assert not {"lower bound", "upper bound", "upper/mean"} & set(result.table().header)


def test_the_line_to_compare_with_spans_a_sweep_over_chi():
    result = sweep([OnePlusOne(chi) for chi in (1, 2, 3)], OneMax(10), runs=10)
    assert [x.hill_climber for x in result.points] == pytest.approx([result.points[0].exact] * 3)


def test_a_slow_chain_is_announced_with_the_way_out(monkeypatch, caplog):
    monkeypatch.setattr("verify.studies.SLOW", 20)  # two parents have 10 and then 21 states
    sweep(MuPlusLambda(2, 1), [OneMax(4), OneMax(6)], runs=10)
    (said,) = caplog.messages
    assert "21 states" in said
    assert "certify=False" in said
