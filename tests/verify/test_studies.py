import numpy as np
import pytest

import sim
import theory
from tests.stores import query, small, stored
from theory import EA, NK, OneMax, PowerLaw
from verify import Status
from verify.studies import check_study, examine


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs.db"


def statuses(store):
    return [verdict.status for verdict in check_study(store).values()]


def test_points_have_the_statistics_and_the_bound_of_their_runs(store):
    point = examine(stored(store, runs=40, budget=400)).points[1]
    ea = EA(PowerLaw(0.3), 40)
    runs = sim.run(ea, OneMax(20), runs=40, budget=400)
    assert point.statistics.successes == runs.solved.sum() < 40
    assert point.statistics.ert.value == runs.evaluations.sum() / runs.solved.sum()
    assert point.bound == theory.runtime_bound(ea, OneMax(20)).value
    for x, share in point.ecdf:
        assert share == np.mean(runs.solved & (runs.evaluations <= x))
    assert point.ecdf[-1, 1] == runs.solved.mean()


def test_verdicts_come_from_the_stored_runs(store):
    assert statuses(stored(store, runs=60)) == [Status.CONSISTENT] * 2
    query(store, "UPDATE runs SET runtime = 90000, evaluations = 90020 WHERE cell = 1")
    query(store, "UPDATE runs SET runtime = NULL WHERE cell = 2 AND run = 0")
    assert statuses(store) == [Status.REFUTED, Status.INCONCLUSIVE]


def test_only_what_the_theorems_cover_has_a_verdict(store):
    stored(
        store,
        problem=["onemax", "nk", "funnel"],
        k=3,
        algorithm=["ea", "umda"],
        ratio=2,
        lam=20,
        budget=900,
    )
    assert list(check_study(store)) == [
        f"{problem}, ea, power-law:0.3, λ=20, χ=1, seed=1, budget=900"
        for problem in ("onemax, n=20", "funnel (our reconstruction), n=20, u=10, v=12, w=14")
    ]


def test_bounds_are_spread_over_a_large_study(store):
    findings = examine(stored(store, lam=[20, 25, 30, 35, 40]), bounds=2)
    assert [x.bound is not None for x in findings.points] == [True, False, False, False, True]
    assert findings.remarks == ("Bounds were sought for 2 of 5 configurations.",)


def test_instances_are_pooled(store):
    (point,) = examine(
        stored(store, problem="nk", k=3, instance=[1, 2, 3], lam=20, budget=99)
    ).points
    runs = [sim.run(EA(PowerLaw(0.3), 20), NK(20, 3, i), runs=8, budget=99) for i in (1, 2, 3)]
    assert point.statistics.runs == 24
    assert point.statistics.median_best_fitness.value == np.median([x.best_fitness for x in runs])


def test_an_unfinished_study_says_so(store):
    query(stored(store), "DELETE FROM runs WHERE cell = 2 OR run = 6")
    findings = examine(store, bounds=0)
    assert "unfinished: 9 of its runs are missing" in repr(findings)
    assert [point.statistics.runs for point in findings.points] == [6]
    query(store, "DELETE FROM runs")
    with pytest.raises(ValueError, match="holds no runs"):
        examine(store)


def test_one_study_of_several_in_a_store(store):
    (point,) = examine(stored(store), bounds=0, only=small(lam=40, runs=3)).points
    assert (point.settings["lam"], point.statistics.runs) == (40, 3)


def test_instances_with_different_labels_are_not(store):
    keys = {"problem": "nk", "k": 3, "lam": 20, "budget": 99}
    stored(stored(store, instance=[1, 2], label="A", **keys), instance=3, label="B", **keys)
    assert [(x.label, x.statistics.runs) for x in examine(store).points] == [("A", 16), ("B", 8)]


def test_the_table_has_a_column_for_each_setting_that_differs(store):
    stored(stored(store, lam=20, chi=1), lam=40, chi=2, budget=10**4)
    table = examine(store, bounds=0).table()
    assert table.header[:3] == ["λ", "χ", "budget"]
    assert [row[:3] for row in table.rows] == [["20", "1", "100000"], ["40", "2", "10000"]]


def test_runs_below_the_lower_bound_refute_it(store):
    stored(store, lam=20, runs=60)
    assert statuses(store) == [Status.CONSISTENT]
    query(store, "UPDATE runs SET runtime = 20, evaluations = 40")
    assert statuses(store) == [Status.REFUTED]


def test_a_setting_that_a_row_lacks_is_not_among_the_shared(store):
    keys = {"algorithm": ["ea", "one-comma-lambda"], "crossover": 0.99, "lam": 20}
    table = examine(stored(store, **keys), bounds=0).table()
    assert "crossover" not in table.notes[0]
    assert [row[table.header.index("crossover")] for row in table.rows] == ["0.99", ""]


def test_proportionate_selection_and_an_elitists_crossover_under_noise(store):
    keys = {
        "algorithm": ["ea", "mu-plus-lambda"],
        "selection": "proportionate:9",
        "mu": 2,
        "lam": 9,
    }
    stored(
        store, problem="offset-jump", n=9, r=2, offset=4, crossover=0.5, noise="one-bit:0.1", **keys
    )
    problem = theory.Noisy(theory.OffsetJump(9, 2, 4), theory.OneBitNoise(0.1))
    algorithms = (
        EA(theory.Proportionate(9), 9, crossover=0.5),
        theory.MuPlusLambda(2, 9, crossover=0.5),
    )
    assert [point.statistics.least_mean for point in examine(store).points] == [
        sim.run(algorithm, problem, runs=8).runtime.mean() for algorithm in algorithms
    ]
