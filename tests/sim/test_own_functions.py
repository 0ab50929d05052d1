"""A user's fitness, noise and step: a run is solved just when it has found an optimum."""

import functools
import random
import re
import types

import numpy as np
import pytest
from scipy import stats

import sim
from sim.shipping import must_stay
from tests import reference
from tests.sim.comparisons import assert_mean, assert_same_law
from theory import (
    EA,
    UMDA,
    BinVal,
    LeadingOnes,
    MuPlusLambda,
    Objective,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Sampler,
)

POWER_LAW = EA(PowerLaw(0.3), lam=20)
MODULES_OWN = np.random.default_rng(0)


def ones(x):
    return x.sum(axis=1)


def gaussian(values, rng):
    return values + rng.normal(0, 1, len(values))


def self_adjusting(population, fitness, rng, state):
    """A (1,λ) EA whose first half mutates at half the rate, and its second at twice."""
    lam, n = population.shape
    best = fitness.argmax()
    state["chi"] = np.clip(state["chi"] * (0.5 if best < lam // 2 else 2), 0.5, n / 4)
    rates = state["chi"] / n * np.repeat([0.5, 2], lam // 2)
    return population[best] ^ (rng.random((lam, n)) < rates[:, None])


@pytest.mark.parametrize("algorithm", [OnePlusOne(), POWER_LAW, MuPlusLambda(2, 3)], ids=str)
@pytest.mark.parametrize("n", [62, 100, 1100])
def test_binval_is_solved_only_by_the_string_of_ones(algorithm, n):
    start = np.ones(n, int)
    start[np.argsort(BinVal(n).fitness(np.eye(n, dtype=int)))[:1]] = 0
    runs = sim.run(algorithm, BinVal(n), runs=1 if n > 100 else 3, start=start)
    assert runs.solved.all()
    assert (runs.runtime > 0).all()
    assert runs.best_string.all()


def test_a_cost_is_refused_until_it_is_minimised():
    def zeros(x):
        return (1 - x).sum(axis=1)

    with pytest.raises(ValueError, match="exceeds the optimum"):
        sim.run(OnePlusOne(), Objective(8, zeros, optimum=0))
    runs = sim.run(OnePlusOne(), Objective(8, zeros, optimum=0, minimise=True), runs=300)
    assert runs.best_string.all()
    assert_mean(runs.runtime, sim.exact_runtime(OnePlusOne(), OneMax(8)))


def test_a_target_ends_a_run_when_it_is_passed():
    runs = sim.run(POWER_LAW, Objective(30, lambda x: 2 * ones(x), target=51), runs=5)
    assert runs.solved.all()
    assert (runs.best_fitness >= 52).all()


def test_a_sum_of_floats_reaches_its_optimum():
    for seed in range(8):
        w = np.random.default_rng(seed).random(30)
        runs = sim.run(POWER_LAW, Objective(30, lambda x, w=w: x @ w, w.sum()), 1, budget=10**5)
        assert runs.solved.all()
        assert runs.best_string.all()


@pytest.mark.parametrize("algorithm", [OnePlusOne(), POWER_LAW, UMDA(20, 4)], ids=str)
def test_a_random_fitness_that_never_exceeds_the_optimum_is_refused(algorithm):
    rng = np.random.default_rng(1)

    def misread(x):
        return ones(x ^ (rng.random(x.shape) < 0.01))

    with pytest.raises(ValueError, match=r"gave both .* at [01]{12}, .* noise="):
        sim.run(algorithm, Objective(12, misread, optimum=12), runs=3)
    assert sim.run(algorithm, Objective(12, misread, target=12), runs=3).solved.all()


def test_rounding_that_differs_between_calls_is_not_taken_for_noise():
    rng = np.random.default_rng(1)
    w = rng.random(30).astype(np.float32)

    def cost(x):
        order = rng.permutation(30)
        return np.cumsum(((1 - x).astype(np.float32) * w)[:, order], axis=1)[:, -1]

    assert sim.run(POWER_LAW, Objective(30, cost, 0, minimise=True), runs=5).best_string.all()


def test_runs_that_stall_under_a_rounded_optimum_say_so():
    problem = Objective(2, lambda x: x @ [400, 81.069368], optimum=481.0694)
    runs = sim.run(POWER_LAW, problem, runs=2, budget=100)
    assert not runs.solved.any()
    assert "stall just short of 481.0694, at 481.069368." in str(runs)


def test_a_subclass_is_run_with_its_own_fitness():
    class ZeroMax(OneMax):
        def fitness(self, population):
            return self.n - population.sum(axis=1)

    for algorithm in (POWER_LAW, OnePlusOne()):
        runs = sim.run(algorithm, ZeroMax(10), runs=3)
        assert runs.solved.all()
        assert not runs.best_string.any()


@pytest.mark.parametrize(
    ("algorithm", "reevaluate"),
    [
        (OnePlusOne(), False),
        (OnePlusOne(), True),
        (MuPlusLambda(3, 2), True),
        (OneCommaLambda(4), True),
        (EA(PowerLaw(0.3), 6), False),
    ],
    ids=str,
)
def test_noise_misleads_selection_but_not_success(algorithm, reevaluate):
    seen = []

    def counted(x):
        seen.append(len(x))
        return ones(x)

    problem = Objective(5, counted, optimum=5, noise=gaussian, reevaluate=reevaluate)
    runs = sim.run(algorithm, problem, runs=300, budget=100)
    assert runs.evaluations.sum() == sum(seen)
    assert (runs.solved == runs.best_string.all(axis=1)).all()
    literal, _ = reference.runs(algorithm, problem, 300, budget=100)
    assert_same_law(runs.runtime.clip(max=100), literal.clip(max=100))


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.longdouble, np.int8])
def test_noise_may_have_any_type_of_number(kind):
    def runtimes(noise):
        return sim.run(POWER_LAW, Objective(20, ones, 20, noise=noise), 5, budget=2000).runtime

    assert (runtimes(lambda f, _: (f - 12).astype(kind)) == runtimes(lambda f, _: f - 12)).all()


def test_an_elitist_parent_keeps_its_noisy_value_unless_it_is_evaluated_again():
    def lucky_once(values, rng):
        calls.append(1)
        return values + (100 if len(calls) == 1 else 0)

    for reevaluate in (False, True):
        calls, problem = [], Objective(20, ones, 20, noise=lucky_once, reevaluate=reevaluate)
        assert sim.run(OnePlusOne(), problem, runs=1, budget=2000).solved == [reevaluate]


def rarely_wrong(x):
    return ones(x) + (MODULES_OWN.random(len(x)) < 1e-9)


def test_a_fitness_with_its_own_generator_gives_independent_runs():
    rng, plain = np.random.default_rng(1), random.Random(1)
    noisy = Objective(5, lambda x: rng.normal(size=len(x)))
    runs = sim.run(POWER_LAW, noisy, runs=100, budget=40, workers=2)
    assert len(set(runs.best_fitness)) == 100
    for erratic in (
        Objective(5, rarely_wrong),
        Objective(5, lambda x: ones(x) + (plain.random() < 1e-9)),
        Objective(5, lambda x: np.random.rand(len(x))),
        Objective(5, ones, noise=lambda values, _: values + rng.random()),
    ):
        assert must_stay(POWER_LAW, erratic)
    holds_one_but_never_draws = Objective(5, lambda x, rng=rng: ones(x), noise=gaussian)
    assert not must_stay(POWER_LAW, holds_one_but_never_draws)


def test_a_function_that_cannot_go_to_a_worker_is_refused_in_one_line():
    cached = functools.cache(lambda bits: sum(bits))
    problem = Objective(5, lambda x: cached(tuple(x)), 5, vectorized=False)
    assert sim.run(POWER_LAW, problem, runs=2).solved.all()
    with pytest.raises(ValueError, match=r"^[^\n]*use workers=1$"):
        sim.run(POWER_LAW, problem, runs=2, workers=2)


def test_a_sampler_runs_as_its_literal_loop_with_a_fresh_state_and_any_workers():
    step = types.FunctionType(self_adjusting.__code__, {"np": np})  # workers cannot import tests
    sampler, problem = Sampler(step, 6, state={"chi": 1.0}), LeadingOnes(6)
    runs = sim.run(sampler, problem, runs=300)
    assert sampler.state == {"chi": 1.0}
    assert_same_law(runs.runtime, reference.runs(sampler, problem, 300)[0])
    assert (sim.run(sampler, problem, runs=20, workers=2).runtime == runs.runtime[:20]).all()
    assert sim.single_run(sampler, problem, 1, 7, 10**6).runtime == runs.runtime[7]


def test_a_sampler_that_is_the_umda_has_its_runtimes():
    def umda(population, fitness, rng):
        best = population[np.lexsort((rng.random(12), -fitness))[:4]]
        return rng.random(population.shape) < best.mean(axis=0).clip(1 / 8, 7 / 8)

    ours, theirs = (sim.run(x, OneMax(8), 400).runtime for x in (UMDA(12, 3), Sampler(umda, 12)))
    assert_same_law(ours, theirs)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x, f, rng: x.T, "with 6 columns and one row or more, not one of shape (6, 4)"),
        (lambda x, f, rng: x[:0], "not one of shape (0, 6)"),
        (lambda x, f, rng: ~(0 * x), "but it holds -1"),
        (lambda x, f, rng: 0 * x + 0.5, "but it holds 0.5"),
        (lambda x, f, rng: x * np.nan, "but it holds nan"),
        (lambda x, f, rng: None, "not None"),
        (lambda x, f, rng: (x, 0.5), "keep its state in state="),
        (lambda x, f: x, "step must take (population, fitness, rng)"),
        (lambda x, f, rng, state: x, "given state="),
        (lambda x, f, rng: np.random.randint(2, size=x.shape), "only from the rng"),
    ],
)
def test_a_wrong_step_is_named(step, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        sim.run(Sampler(step, 4), OneMax(6), start=np.zeros(6))


@pytest.mark.parametrize(
    "draw",
    [
        (np.random.default_rng(1), lambda held: held.random()),
        (np.random.RandomState(1), lambda held: held.random()),
        (random.Random(1), lambda held: held.random()),
        (np.random.SeedSequence(1), lambda held: held.spawn(1)),
        (stats.norm(), lambda held: held.rvs()),
    ],
    ids=lambda draw: type(draw[0]).__name__,
)
def test_a_generator_in_the_state_is_refused_when_it_is_drawn_from(draw):
    def step(population, fitness, rng, state):
        state["steps"] += 1
        if state["steps"] > 20:
            draw[1](state["held"][0])
        return population

    sampler = Sampler(step, 2, state={"steps": 0, "held": [draw[0]]})
    assert sim.run(sampler, OneMax(50), runs=2, budget=30).evaluations.tolist() == [30, 30]
    with pytest.raises(ValueError, match="a generator in its state, which every run would repeat"):
        sim.single_run(sampler, OneMax(50), 1, 0, 100)


def varying(population, fitness, rng, state):
    """A (1,λ) EA that halves λ after a success, and else doubles it."""
    best = fitness.argmax()
    state["lam"] = max(1, state["lam"] // 2) if fitness[best] > state["f"] else 2 * state["lam"]
    state["f"], n = fitness[best], population.shape[1]
    return population[best] ^ (rng.random((state["lam"], n)) < 1 / n)


VARYING = Sampler(varying, 1, state={"lam": 1, "f": -1}, record=lambda state: state["lam"])


def test_each_string_of_a_step_counts_as_an_evaluation():
    sizes = []

    def counted(x):
        sizes.append(len(x))
        return ones(x)

    runs = sim.run(VARYING, Objective(7, counted, optimum=7), runs=400, budget=40)
    assert runs.evaluations.sum() == sum(sizes)
    assert runs.evaluations.max() == 40
    assert 100 < runs.solved.sum() < 380
    literal, _ = reference.runs(VARYING, OneMax(7), 400, budget=40)
    assert_same_law(runs.runtime.clip(max=40), literal.clip(max=40))
    for rows, evaluations in zip(runs.recorded, runs.evaluations, strict=True):
        assert rows["generation"].tolist() == list(range(len(rows)))
        assert [*rows["evaluations"], evaluations] == np.cumsum([1, *rows["value"]]).tolist()


def test_a_long_record_keeps_evenly_spaced_generations(monkeypatch):
    def count(population, fitness, rng, state):
        state[0] += 1
        return population

    monkeypatch.setattr("sim.engines.stepwise.MAX_RECORDED", 16)
    sampler = Sampler(count, 2, state=[0], record=lambda state: state[0])
    (rows,) = sim.run(sampler, OneMax(9), runs=1, budget=202, start=np.tri(2, 9)).recorded
    assert rows.tolist() == [(t, 2 * t + 2, 2, t + 1) for t in range(0, 100, 8)]
    with pytest.raises(ValueError, match="record must return one number, not"):
        sim.run(Sampler(count, 2, state=[0], record=list), OneMax(30))
    with pytest.raises(ValueError, match="kept no records"):
        _ = sim.run(POWER_LAW, OneMax(9), runs=1).recorded


def test_a_generation_without_a_seed_is_fresh_and_with_one_repeats():
    sampler = Sampler(self_adjusting, 20, state={"chi": 4.0})
    for algorithm in (POWER_LAW, UMDA(20, 4), sampler, MuPlusLambda(3, 20)):

        def children(algorithm=algorithm, **seed):
            return sim.generation(algorithm, LeadingOnes(50), np.zeros(50), **seed).tolist()

        assert children() != children()
        assert children(seed=1) == children(seed=1)
