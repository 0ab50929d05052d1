import math

import numpy as np
import pytest

import reports
import sim
from sim.studies import Named, collect
from tests.stores import stored
from theory import EA, NK, UMDA, BinVal, Jump, Objective, OneMax, OnePlusOne, PowerLaw
from verify import progress_curves
from verify.progress import stored_curves

EA_ = EA(PowerLaw(0.3), 20)


@pytest.mark.parametrize("ea", [EA_, OnePlusOne()])
def test_the_means_are_those_of_runs_that_stop_there(ea):
    (curves,) = progress_curves(ea, OneMax(16), runs=20, certify=False).points
    traces = [sim.single_run(ea, OneMax(16), 1, i, 10**6).improvements for i in range(20)]
    for mark in curves.fixed_target:
        times = [next(max(t, ea.first_cost) for t, f in trace if f >= mark.x) for trace in traces]
        assert mark.value == pytest.approx(np.mean(times))
    for mark in curves.fixed_budget[::7]:
        best = sim.run(ea, OneMax(16), runs=20, budget=mark.x).best_fitness
        assert mark.value == pytest.approx(best.mean())
        assert mark.high - mark.low == pytest.approx(2 * 2.093 * best.std(ddof=1) / 20**0.5, 1e-3)


def test_the_runs_lie_in_the_bands():
    found = progress_curves(
        {"mine": EA_, "one": OnePlusOne(), "umda": UMDA(20, 4)}, OneMax(20), runs=400
    )
    mine, one, umda = found.points
    # Four standard errors. Where all runs agree, 14 expected rare ones stay unseen once in 10^6.
    for kind, step in (("target", EA_.lam), ("budget", 1)):
        for mark in mine.by_kind[kind] + one.by_kind[kind]:
            slack = 2 * (mark.high - mark.value) + 14 * step / 400
            assert mark.lower - slack <= mark.value <= mark.upper + slack
    assert all(mark.is_exact for mark in one.fixed_target)
    assert all(math.isnan(mark.lower) for mark in umda.fixed_target)
    figure = reports.draw(found)
    assert [text.get_text() for text in figure.legends[0].texts][:3] == ["mine", "one", "umda"]
    assert [axes.get_xlabel() for axes in figure.axes] == [
        "target fitness",
        "budget in evaluations",
    ]
    assert "certified" in found.table().header


def test_a_target_that_some_runs_miss_has_only_a_least_mean():
    (curves,) = progress_curves(OnePlusOne(), Jump(10, 2), runs=40, budget=150).points
    runs = sim.run(OnePlusOne(), Jump(10, 2), runs=40, budget=150)
    last = curves.fixed_target[-1]
    assert math.isnan(last.value)
    assert last.at_least == pytest.approx(np.where(runs.solved, runs.evaluations, 151).mean())
    assert last.at_least < last.lower


@pytest.mark.parametrize("certify", [True, False])
def test_a_target_ends_both_curves(certify):
    assert sim.run(EA_, OneMax(20), target=17, runs=30).best_fitness.max() > 17  # one passes it
    (curves,) = progress_curves(EA_, OneMax(20), target=17, runs=30, certify=certify).points
    assert (curves.fixed_target[-1].x, curves.fixed_budget[-1].value) == (17, 17)
    with pytest.raises(ValueError, match="target must be at most 20"):
        progress_curves(EA_, OneMax(20), target=21)


def mostly_infeasible(x):
    return np.where(x[:, :6].all(axis=1), x.sum(axis=1), -np.inf)


@pytest.mark.parametrize(
    "problem", [NK(12, 3), BinVal(1100), Objective(12, mostly_infeasible), OneMax(1)], ids=str
)
def test_any_problem_is_drawn_from_a_store(tmp_path, problem):
    named = Named("mine", problem) if isinstance(problem, Objective) else problem
    ea = EA(PowerLaw(0.3), 10, 0.5)
    collect([(ea, named)], 5, 1, 300, tmp_path / "runs.db")
    found, direct = (
        stored_curves(tmp_path / "runs.db"),
        progress_curves(ea, problem, runs=5, budget=300),
    )
    np.testing.assert_equal(found.points[0].by_kind, direct.points[0].by_kind)
    assert len(reports.draw(found).axes) == 2
    assert repr(found)


def test_a_store_has_a_row_of_panels_for_each_problem(evobound, tmp_path):
    store = stored(tmp_path / "runs.db", n=[10, 12])
    found = stored_curves(store, bounds=2)
    assert [x.fixed_target[-1].lower > 0 for x in found.points] == [True, False, False, True]
    assert [axes.get_title() for axes in reports.draw(found).axes] == ["n=10"] * 2 + ["n=12"] * 2
    out = tmp_path / "curves.svg"
    assert evobound("plot --figure progress --bounds 0", store, "--out", out)[:2] == (0, f"{out}\n")
    assert "budget in evaluations" in out.read_text()


def test_many_curves_get_a_row_for_each_algorithm(tmp_path):
    keys = {"selection": ["tournament:2", "tournament:3"], "lam": [4, 5, 6, 7], "n": 6, "runs": 2}
    figure = reports.draw(stored_curves(stored(tmp_path / "runs.db", **keys), bounds=0))
    assert [axes.get_title() for axes in figure.axes[::2]] == keys["selection"]
    assert [x.get_text() for x in figure.legends[0].texts] == ["λ=4", "λ=5", "λ=6", "λ=7"]
