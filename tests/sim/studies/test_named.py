"""A user's own problems, rankings and samplers, and ioh's problems, in stores."""

import csv

import numpy as np
import pytest

import sim
from reports.exports import export_csv, export_ioh
from reports.figures.study import study_charts
from sim.studies import Named, Study, collect, open_store, run_study
from tests.stores import contents, query, small, stored
from theory import (
    EA,
    FlipLaw,
    Noisy,
    Objective,
    OneBitNoise,
    OneMax,
    PowerLaw,
    PriorNoise,
    Ranking,
    Sampler,
)
from theory.runtime import runtime_enclosure
from verify.studies import examine

EA_ = EA(PowerLaw(0.3), 20)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs.db"


def zeros(n, bonus=1):
    return Objective(n, lambda x: bonus * (1 - x).sum(axis=1), optimum=bonus * n)


def sampler(lam=10, rate=0.1, late_rate=None):
    def step(population, fitness, rng, state):
        state["t"] += 1
        chance = late_rate if late_rate and state["t"] > 4 else rate
        return population[fitness.argmax()] ^ (rng.random(population.shape) < chance)

    return Sampler(step, lam, state={"t": 0})


def root(power=0.5):
    return Ranking(lambda g: g**power)


def test_named_parts_run_resume_and_are_read_without_their_code(store, tmp_path):
    keys = {
        "problem": Named("zeros", zeros),
        "bonus": [1, 2.5],
        "n": 8,
        "algorithm": ["ea", Named("mine", lambda lam: sampler(lam))],
        "selection": Named("root", root()),
        "lam": "n+2",
        "runs": 3,
    }
    assert [run_study(small(**keys), store) for _ in range(2)] == [12, 0]
    with export_csv(store, tmp_path / "runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        algorithm = sampler() if row["algorithm"] == "mine" else EA(root(), 10)
        run = sim.single_run(algorithm, zeros(8, float(row["bonus"])), 1, int(row["run"]), 10**5)
        assert (row["problem"], float(row["runtime"])) == ("zeros", run.runtime)
    assert len(list(export_ioh(store, tmp_path / "ioh").rglob("*.json"))) == 4
    curves, _ = study_charts(examine(store))
    assert [x.get_text().split(",")[0] for x in curves.figure.legends[0].texts] == ["root", "mine"]
    with open_store(store) as opened, pytest.raises(ValueError, match="keeps no code"):
        Study(tuple(entry.cell for entry in opened.entries()), 5)


def test_a_named_ranking_has_bounds_when_its_code_is_at_hand(store):
    study = small(selection=Named("root", root()), lam=20)
    run_study(study, store)
    assert examine(store).points[0].bound is None
    (point,) = examine(store, only=study).points
    assert (point.lower_bound, point.bound) == runtime_enclosure(EA(root(), 20), OneMax(20)).mean


def needle_at_the_back(x):
    return (1 - x).sum(axis=1) + 0.5 * (x[:, -3:].all(axis=1) & (x.sum(axis=1) == 3))


@pytest.mark.parametrize(
    ("role", "before", "after"),
    [
        ("problem", zeros(20), zeros(20, 2)),
        ("problem", zeros(20), Objective(20, needle_at_the_back, 20)),
        ("problem", zeros(20), Objective(20, zeros(20).fitness, target=19)),
        ("selection", root(), root(0.5001)),
        ("mutation", FlipLaw(lambda k, n: k == 1), FlipLaw(lambda k, n: 1 <= k <= 2)),
        ("algorithm", EA(root(), 20), EA(root(), 20, chi=2)),
        ("algorithm", sampler(), sampler(rate=0.2)),
        ("algorithm", sampler(), sampler(late_rate=0.05)),
    ],
)
def test_the_same_name_with_other_behaviour_is_refused(store, role, before, after):
    unused = {"problem": ["n"], "algorithm": ["selection", "lam"]}.get(role, [])
    keys = {"lam": 20, "runs": 2, "budget": 2000} | dict.fromkeys(unused)
    stored(store, **keys, **{role: Named("mine", before)})
    kept = store.read_bytes()
    with pytest.raises(ValueError, match=f"{role} mine behaves differently"):
        stored(store, **keys | {"runs": 3}, **{role: Named("mine", after)})
    assert store.read_bytes() == kept
    assert run_study(small(**keys, **{role: Named("mine", before)}), store) == 0


def test_a_name_is_free_until_it_has_a_run(store):
    collect([(EA_, Named("mine", zeros(8)))], 2, 1, 999, store)
    with pytest.raises(ValueError, match="behaves differently"):
        collect([(EA(PowerLaw(0.5), 9), Named("mine", zeros(8, 2)))], 2, 5, 999, store)
    query(store, "DELETE FROM runs")
    (runs,) = collect([(EA_, Named("mine", zeros(8, 2)))], 2, 1, 999, store)
    assert runs.best_fitness.tolist() == [16, 16]


def with_own_noise():
    rng = np.random.default_rng(1)
    return Objective(8, lambda x: x.sum(axis=1) + rng.random(len(x)))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (lambda: [(EA_, Named("a", zeros(8, x))) for x in (1, 2)], "two things .* named a"),
        (lambda: [(EA(PowerLaw(0.3), x), Named("a", zeros(8, x))) for x in (1, 2)], "two problems"),
        (lambda: [(EA_, Named("a", with_own_noise()))], "other values each time"),
        (lambda: [(EA_, Named("a/../b", zeros(8)))], "name must be"),
        (lambda: [(EA_, Named("a", lambda seed: zeros(8)))], "cannot be called seed"),
        (lambda: [(EA_, Named("a", zeros))], "needs a value for n"),
        (lambda: [(Named("a", root()), OneMax(8))], "must be the study's algorithm"),
    ],
)
def test_mistakes_are_named(store, pairs, message):
    with pytest.raises(ValueError, match=message):
        collect(pairs(), 2, 1, 999, store)


def test_iohs_problems_by_name(store, tmp_path):
    ioh = pytest.importorskip("ioh")
    keys = {"n": 10, "instance": [1, 3], "lam": 20, "runs": 4}
    stored(store, problem="ioh:IsingRing", **keys)
    assert run_study(small(problem=["IOH: ising-ring", "ioh:19"], **keys), store) == 0
    problems = [ioh.get_problem(19, x, 10, ioh.ProblemClass.PBO) for x in (1, 3)]
    expected = [t for x in problems for t in sim.run(EA_, x, 4, budget=10**5).runtime]
    assert [row[4] for row in contents(store)] == expected
    assert examine(store).points[0].statistics.successes == 8
    (index,) = export_ioh(store, tmp_path / "ioh").rglob("*.json")
    assert index.name == "IOHprofiler_f19_IsingRing.json"
    with pytest.raises(ValueError, match="did you mean IsingRing"):
        small(problem="ioh:IsingRng")
    with pytest.raises(ValueError, match="with the key optimum = …, or inf"):
        small(problem="ioh:ConcatenatedTrap", n=16)
    stored(store, problem="ioh:ConcatenatedTrap", n=16, optimum=np.inf, budget=100)
    assert not examine(store).points[-1].has_optimum
    assert "inf" in export_csv(store, tmp_path / "runs.csv").read_text().splitlines()[-1]
    with pytest.raises(ValueError, match="workers=1"):
        collect([(EA_, problems[0])], 2, 1, 999, workers=2)


@pytest.mark.full
def test_iohs_problems_go_to_workers(store, tmp_path):
    pytest.importorskip("ioh")
    study = small(problem="ioh:LABS", n=8, budget=200)
    run_study(study, store, workers=2)
    run_study(study, tmp_path / "alone.db")
    assert contents(store) == contents(tmp_path / "alone.db")


@pytest.mark.parametrize(
    ("role", "before", "after"),
    [
        ("problem", zeros, lambda n: zeros(n, 2)),
        ("selection", root(), root(0.6)),
        ("mutation", FlipLaw(lambda k, n: k == 1), FlipLaw(lambda k, n: 1 <= k <= 2)),
        ("noise", OneBitNoise(0.1), OneBitNoise(0.9)),
    ],
)
def test_changed_code_is_refused_at_another_n(store, role, before, after):
    keys = {"lam": 20, "runs": 2, "budget": 200}
    stored(store, n=8, **keys, **{role: Named("mine", before)})
    with pytest.raises(ValueError, match=f"{role} mine behaves differently"):
        stored(store, n=10, **keys, **{role: Named("mine", after)})
    assert run_study(small(n=10, **keys, **{role: Named("mine", before)}), store) == 2


def test_an_object_of_another_size_cannot_be_compared(store):
    collect([(EA_, Named("mine", zeros(8)))], 2, 1, 999, store)
    with pytest.raises(ValueError, match=r"mine with n=8.*give Named a function"):
        collect([(EA_, Named("mine", zeros(10)))], 2, 1, 999, store)
    collect([(EA_, Named("mine", zeros(n))) for n in (8, 10)], 2, 1, 999, store)
    collect([(EA_, Named("mine", lambda n=12: zeros(n)))], 2, 1, 999, store)
    assert [x.settings["n"] for x in examine(store).points] == [8, 10, 12]


@pytest.mark.parametrize("key", ["w", "r", "k", "mu", "offset", "target", "noise", "instance"])
def test_a_functions_parameter_is_its_own_and_is_not_rounded(store, key):
    make = eval(f"lambda n, {key}: zeros(n, {key})")
    stored(store, problem=Named("hurdle", make), n="sqrt(110)", lam=20, **{key: "5/n"})
    (point,) = examine(store).points
    assert point.statistics.median_best_fitness.value == 5
    assert point.row()["problem"] == "own:hurdle"
    assert study_charts(examine(store))


def test_noise_and_targets_on_your_own_parts(store):
    def forget_the_first_bit(strings, rng):
        strings[:, 0] &= rng.random(len(strings)) < 0.5
        return strings

    mine = PriorNoise(forget_the_first_bit)
    keys = {"problem": ["onemax", Named("zeros", zeros)], "n": 8, "target": 7, "lam": 20}
    stored(store, **keys, noise=["one-bit:0.3", Named("forgetful", mine)])
    expected = [
        sim.run(EA_, Noisy(problem.until(7), noise), 8, budget=10**5).runtime.mean()
        for problem in (OneMax(8), zeros(8))
        for noise in (OneBitNoise(0.3), mine)
    ]
    points = examine(store, bounds=0).points
    assert [x.statistics.mean_runtime.value for x in points] == expected
    assert [(x.row()["target"], x.row()["noise"]) for x in points[2:]] == [
        (7, "one-bit:0.3"),
        (7, "forgetful"),
    ]
