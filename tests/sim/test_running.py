import json
import pickle
import re

import numpy as np
import pytest

import sim
from tests.sim.comparisons import assert_same_law
from theory import (
    EA,
    NK,
    UMDA,
    BitwiseNoise,
    HeavyTailed,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Noisy,
    Objective,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Schedule,
    Tournament,
)

POWER_LAW = EA(PowerLaw(0.3), lam=30)
settings = pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (POWER_LAW, OneMax(40)),
        (POWER_LAW, LeadingOnes(20)),
        (UMDA(30, 3), NK(70, 4)),
        (OnePlusOne(), LeadingOnes(70)),
        (POWER_LAW, Objective(12, lambda x: x @ np.arange(12) / 4, optimum=16.5)),
    ],
    ids=str,
)


@settings
def test_a_seed_fixes_each_run_however_it_is_reached(algorithm, problem):
    before = np.random.get_state()[1].copy()
    runs = sim.run(algorithm, problem, runs=6, seed=3, budget=3000)
    shared = sim.run(algorithm, problem, runs=9, seed=3, budget=3000, workers=2)
    singles = [sim.single_run(algorithm, problem, 3, index, 3000) for index in range(6)]
    for field in ("runtime", "solved", "evaluations", "best_fitness"):
        values = list(getattr(runs, field))
        assert values == list(getattr(shared, field)[:6]) == [getattr(s, field) for s in singles]
    assert len({*singles, sim.single_run(algorithm, problem, 4, 0, 3000)}) == 7
    assert pickle.loads(pickle.dumps(singles)) == singles
    assert (np.random.get_state()[1] == before).all()


@settings
def test_a_larger_budget_continues_the_same_run(algorithm, problem):
    whole = sim.single_run(algorithm, problem, 1, 0, 30_000)
    evaluations, fitness = np.transpose(whole.improvements)
    assert evaluations[0] == 1
    assert (np.diff(evaluations) > 0).all()
    assert (np.diff(fitness) > 0).all()
    assert fitness[-1] == whole.best_fitness
    for count, (needed, _) in enumerate(whole.improvements[2:], 2):
        for budget, known in ((needed - 1, count), (needed, count + 1)):
            part = sim.single_run(algorithm, problem, 1, 0, budget)
            assert part.improvements == whole.improvements[:known]
            assert part.evaluations == budget // algorithm.lam * algorithm.lam


@settings
def test_runs_give_their_improvements_as_arrays(algorithm, problem):
    runs = sim.run(algorithm, problem, runs=3, budget=3000)
    singles = [sim.single_run(algorithm, problem, 1, index, 3000) for index in range(3)]
    for gathered in runs, sim.Runs.of(algorithm, problem, 1, 3000, singles):
        assert [tuple(x.tolist()) for x in gathered.improvements] == [
            x.improvements for x in singles
        ]
        assert [x["fitness"][-1] for x in gathered.improvements] == runs.best_fitness.tolist()


def test_improvements_that_would_fill_the_memory_are_left_out(monkeypatch):
    monkeypatch.setattr("sim.results.MAX_KEPT_ROWS", 100)
    runs = sim.run(OnePlusOne(), OneMax(40), runs=10)
    with pytest.raises(ValueError, match="kept no improvements"):
        _ = runs.improvements


@settings
def test_a_run_ends_at_the_first_fitness_that_reaches_its_target(algorithm, problem):
    whole = sim.run(algorithm, problem, runs=400, budget=3000)
    target = np.quantile(
        [x["fitness"][len(x) // 2] for x in whole.improvements], 0.5, method="lower"
    )
    runs = sim.run(algorithm, problem, runs=400, budget=3000, target=target)
    assert (runs.solved == (runs.best_fitness >= target)).all()
    assert (problem.fitness(runs.best_string) == runs.best_fitness).all()
    firsts = [
        x["evaluations"][x["fitness"] >= target].min(initial=3000) for x in whole.improvements
    ]
    assert_same_law(runs.evaluations, np.maximum(firsts, algorithm.first_cost))


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (EA(Tournament(900), 50, mutation=HeavyTailed(1.5)), Jump(1200, 3)),
        (EA(PowerLaw(0.5), 50, 1e-90), Noisy(LeadingOnes(30), BitwiseNoise(1e-80))),
        (MuPlusLambda(1, 3, 0.01), OneMax(2000)),
        (OnePlusOne(), NK(40, 3)),
    ],
    ids=str,
)
def test_numpy_may_be_told_to_raise_every_error(algorithm, problem):
    with np.errstate(all="raise"):
        assert str(sim.run(algorithm, problem, runs=2, budget=500))
        assert sim.generation(algorithm, problem, np.zeros(problem.n)).shape[0] == algorithm.lam
        assert 0.99 < sim.exact_takeover(Schedule(ratio=3, size=400, start=0.25)).chance <= 1


@pytest.mark.parametrize("engine", ["histogram", "bits"])
def test_returns_to_python_leave_a_run_unchanged(engine, monkeypatch):
    whole = sim.run(POWER_LAW, OneMax(70), runs=5, engine=engine)
    monkeypatch.setattr("sim.running.LOG_ROWS", 2)
    monkeypatch.setattr("sim.running.STRIDE_SECONDS", 0)
    assert (sim.run(POWER_LAW, OneMax(70), runs=5, engine=engine).runtime == whole.runtime).all()


@pytest.mark.parametrize("algorithm", [POWER_LAW, UMDA(30, 3), OnePlusOne()], ids=str)
def test_a_function_sees_just_the_evaluations_that_are_counted(algorithm):
    seen = []

    def fitness(strings):
        seen.extend(-strings.sum(axis=1))
        return -strings.sum(axis=1)

    run = sim.single_run(algorithm, Objective(20, fitness, optimum=0), 1, 0, 10**5)
    assert run.evaluations == len(seen) == run.runtime + algorithm.lam
    assert seen.index(0) >= run.runtime
    assert all(best == max(seen[:evaluations]) for evaluations, best in run.improvements)


@pytest.mark.parametrize("engine", ["histogram", "bits"])
def test_an_optimum_in_generation_zero_takes_no_time(engine):
    runs = sim.run(EA(PowerLaw(0.5), 4), OneMax(4), runs=2, start=np.tri(4), engine=engine)
    assert (list(runs.runtime), list(runs.evaluations)) == ([0, 0], [4, 4])


def test_capped_runs_never_enter_a_mean():
    runs = sim.run(POWER_LAW, OneMax(20), runs=50, budget=250)
    capped = ~runs.solved
    assert 25 < capped.sum() < 50
    assert np.isinf(runs.runtime[capped]).all()
    assert (runs.evaluations[capped] == 240).all()
    assert f"unknown: {capped.sum()} of 50 runs hit the budget" in str(runs)
    assert "above the budget" in str(runs)


def test_a_hopeless_run_ends_by_default():
    assert not sim.run(EA(PowerLaw(0.5), 10**5), Jump(100, 50), runs=1).solved.any()


def test_progress_counts_the_runs():
    calls = []
    sim.run(POWER_LAW, OneMax(9), runs=3, progress=lambda _, *count: calls.append(count))
    assert calls == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_a_band_that_is_too_wide_falls_to_the_bit_engine():
    ea, problem = EA(PowerLaw(0.5), 2, chi=2500), OneMax(5000)
    assert sim.run(ea, problem, runs=1, budget=4).evaluations == [4]
    with pytest.raises(ValueError, match="n·flips² ≤ 2e"):
        sim.run(ea, problem, engine="histogram")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"runs": 0}, "runs must be a whole number with 1 ≤ runs"),
        ({"seed": -1}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"budget": 29}, "30 ≤ budget"),
        ({"budget": float("inf")}, "budget must be"),
        ({"engine": "histogram"}, "functions of |x|"),
        ({"engine": "gpu"}, "one of histogram, bits"),
        ({"start": np.zeros((30, 9))}, "not of shape (30, 9)"),
        ({"start": [2] * 10}, "but holds 2"),
        ({"start": [[0], [0, 1]]}, "different lengths"),
        ({"algorithm": PowerLaw(0.5)}, "algorithm must be"),
        ({"algorithm": EA(PowerLaw(0.5), 5, chi=6)}, "0 < chi ≤ 5, not 6"),
        ({"algorithm": EA(PowerLaw(0.5), 10**7), "problem": LeadingOnes(1001)}, "n·lam ≤ 1e+10"),
        ({"algorithm": EA(PowerLaw(0.5), 2e9), "problem": OneMax(9)}, "lam ≤ 1000000000"),
        ({"target": 11}, "target must be at most 10"),
        ({"problem": "onemax"}, "problem must be"),
        ({"problem": Objective(4, lambda x: x[:, 0] * np.nan)}, "NaN at"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        sim.run(**{"algorithm": POWER_LAW, "problem": LeadingOnes(10)} | arguments)


def test_require_runnable_checks_without_running():
    sim.require_runnable(EA(PowerLaw(0.5), 10**8), LeadingOnes(100), 10**18)
    with pytest.raises(ValueError, match="budget"):
        sim.require_runnable(POWER_LAW, OneMax(5), 10)


@pytest.mark.parametrize(
    ("line", "algorithm", "problem"),
    [
        ("Leading-Ones --n 20 --selection PowerLaw:0.3 --lam 3e1", POWER_LAW, LeadingOnes(20)),
        ("jump --n 30 --r 4 --algorithm OnePlusOne --chi 2", OnePlusOne(2), Jump(30, 4)),
        (
            "nk --n 20 --k 3 --instance 5 --algorithm umda --lam 9 --ratio 3",
            UMDA(9, 3),
            NK(20, 3, 5),
        ),
    ],
)
def test_the_command_gives_the_runs_of_the_library(evobound, line, algorithm, problem):
    status, out, _ = evobound(f"simulate {line} --runs 4 --seed 2 --budget 1e4 --json")
    runs, record = sim.run(algorithm, problem, runs=4, seed=2, budget=10**4), json.loads(out)
    assert status == 0
    assert record["best_fitness"] == list(runs.best_fitness)
    assert [list(map(int, text)) for text in record["best_string"]] == runs.best_string.tolist()
    assert record["runtime"] == [t if t < np.inf else None for t in runs.runtime]


def test_the_command_labels_the_funnel(evobound):
    _, out, _ = evobound("simulate funnel --n 20 --algorithm one-plus-one --runs 2 --budget 99")
    assert "our reconstruction" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("onemax --n 9 --lam 5", "ea needs a value for selection"),
        ("onemax --n 9 --selection tournament:2 --lam 2.5", "not 2.5"),
        ("onemax --n 9 --algorithm one-plus-one --lam 5", "not lam = 5"),
        ("onemax --n 9 --algorithm one-plus-one --instance 5", "not instance = 5"),
        ("unitation --values 0,2,1 --algorithm one-plus-one --chi 3", "at most n/2"),
        ("nk --n 50 --k 33 --algorithm one-plus-one", "1 ≤ k ≤ 32, not 33"),
        ("onemax --n 9 --algorithm cma", "ea, one-plus-one, "),
    ],
)
def test_the_command_refuses_in_one_line(evobound, line, message):
    status, out, err = evobound(f"simulate {line}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
