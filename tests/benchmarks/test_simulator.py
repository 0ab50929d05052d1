"""The simulator's speed and memory. Run with ``-n0 -s`` to see the figures.

Speeds are evaluations per CPU-second through `sim.run`, warm, and the best of a few tries.
"""

import os
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.engines.flips import flipper_for
from tests.benchmarks import baselines
from tests.benchmarks.baselines import CHI, C, K, N
from theory import (
    EA,
    NK,
    UMDA,
    Bitwise,
    BitwiseNoise,
    Funnel,
    GaussianNoise,
    HeavyTailed,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Noisy,
    Objective,
    OneBitNoise,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Sampler,
)

TRIES = 3
RELEASED = os.environ.get("EVOBOUND_RELEASED")


def power_law(lam):
    return EA(PowerLaw(C), lam, CHI)


def speed(algorithm, problem, runs, budget, workers=1, clock=time.process_time, engine=None):
    def once():
        started = clock()
        done = sim.run(algorithm, problem, runs, budget=budget, workers=workers, engine=engine)
        return done.evaluations.sum() / (clock() - started)

    sim.run(
        algorithm, problem, runs=1, budget=2 * algorithm.first_cost + algorithm.lam, engine=engine
    )
    return max(once() for _ in range(TRIES))


def speed_of(generations, lam):
    def once():
        started = time.process_time()
        for done, _ in enumerate(generations, 1):
            if (elapsed := time.process_time() - started) > 0.5:
                return done * lam / elapsed

    return max(once() for _ in range(TRIES))


@pytest.mark.parametrize(
    ("problem", "fitness", "lam", "runs", "target"),
    [
        (OneMax(N), baselines.one_max, 10_000, 1000, 100),
        (LeadingOnes(N), baselines.leading_ones, 1000, 5, 33),
        (NK(N, K), baselines.nk, 20_000, 1, 20),
    ],
    ids=["OneMax", "LeadingOnes", "NK"],
)
def test_against_numpy(problem, fitness, lam, runs, target):
    ours = speed(power_law(lam), problem, runs, 10**7)
    theirs = speed_of(baselines.numpy_generations(fitness, lam), lam)
    print(f"\n{problem}, λ={lam}: {ours:.3g}/s, numpy {theirs:.3g}/s, {ours / theirs:.1f}×")
    assert ours >= target * theirs


def test_against_deap():
    ours = speed(power_law(1000), LeadingOnes(N), 5, 10**7)
    theirs = speed_of(baselines.deap_generations(1000), 1000)
    print(f"\nLeadingOnes, λ=1000: {ours:.3g}/s, DEAP {theirs:.3g}/s, {ours / theirs:.0f}×")
    assert ours >= 100 * theirs


@pytest.mark.parametrize(
    ("problem", "flips", "budget", "target"),
    [
        (OneMax(10**6), [baselines.flip_one_max], 10**9, 2),
        (LeadingOnes(10**4), [baselines.flip_leading_ones], 5 * 10**6, 2.5),
        (NK(10**4, K), [baselines.flip_nk, baselines.flip_nk], 5 * 10**6, 1),
    ],
    ids=["OneMax", "LeadingOnes", "NK"],
)
def test_against_a_loop_on_lists_of_flips(problem, flips, budget, target):
    loop, n = baselines.flip_list_loop(*flips), problem.n

    def once(budget):
        tables = np.random.default_rng(0).integers(
            2**20, size=(min(n, 10**4), 2**K + 1), dtype="i4"
        )
        tables[:, -1] = 0
        started = time.process_time()
        return loop(n, tables, problem.optimum or -(2**62), budget) / (
            time.process_time() - started
        )

    once(2)
    ours, theirs = speed(OnePlusOne(), problem, 1, budget), max(once(budget) for _ in range(2))
    print(f"\n(1+1) EA, {problem}: {1e9 / ours:.3g} ns", end=", ")
    print(f"the loop {1e9 / theirs:.3g} ns, {ours / theirs:.1f}×")
    assert ours >= target * theirs


@pytest.mark.parametrize(
    ("small", "large", "most"),
    [
        ((OnePlusOne(), LeadingOnes(100)), (OnePlusOne(), LeadingOnes(10**4)), 3),
        ((OnePlusOne(), NK(100, K)), (OnePlusOne(), NK(10**4, K)), 3),
        ((power_law(1000), NK(100, K)), (power_law(1000), NK(2000, K)), 3),
        ((power_law(100), LeadingOnes(10**4)), (power_law(10**4), LeadingOnes(10**4)), 2),
    ],
    ids=["(1+1) LeadingOnes by n", "(1+1) NK by n", "EA NK by n", "EA LeadingOnes by λ"],
)
def test_an_evaluation_costs_little_more_on_long_strings(small, large, most):
    # Many runs where one would find the optimum long before its budget ends.
    runs = 500 if small[1] == LeadingOnes(100) else 1
    quick, slow = speed(*small, runs, 5 * 10**6), speed(*large, 1, 5 * 10**6)
    print(f"\n{large[0]} on {large[1]}: {1e9 / slow:.3g} ns", end=", ")
    print(f"{quick / slow:.2f}× the {1e9 / quick:.3g} ns of {small[0]} on {small[1]}")
    assert quick <= most * slow


@pytest.mark.parametrize("n", [100, 10**4])
@pytest.mark.parametrize("kind", ["EA", "(1+1) EA"])
def test_a_heavy_tailed_flip_costs_no_more_than_a_bitwise_one(kind, n):
    def nanoseconds_a_flip(mutation):
        ea = (
            EA(PowerLaw(C), 1000, mutation=mutation)
            if kind == "EA"
            else OnePlusOne(mutation=mutation)
        )
        return 1e9 / speed(ea, Funnel(n), 1, 10**6) / flipper_for(mutation, n).mean

    heavy = HeavyTailed(1.5)
    as_many = Bitwise(round(flipper_for(heavy, n).mean, 2))
    ours, usual, alike = map(nanoseconds_a_flip, (heavy, Bitwise(1), as_many))
    print(f"\n{kind}, n={n}, a flip: {heavy} {ours:.2g} ns", end=", ")
    print(f"χ=1 {usual:.2g} ns, {as_many.label} {alike:.2g} ns")
    assert ours <= usual


@pytest.mark.parametrize("lam", [100, 1000])
@pytest.mark.parametrize("kind", ["Objective", "Sampler"])
def test_a_users_function_takes_most_of_the_time(kind, lam):
    spent = 0.0

    def slowly(function):
        """The function, padded to a microsecond a string."""

        def padded(strings, *more):
            nonlocal spent
            started, result = time.process_time(), function(strings)
            while (elapsed := time.process_time() - started) < 1e-6 * len(strings):
                pass
            spent += elapsed
            return result

        return padded

    if kind == "Objective":
        weights = np.random.default_rng(0).random(N)
        setting = power_law(lam), Objective(N, slowly(lambda x: x @ weights), optimum=N)
    else:
        setting = Sampler(slowly(lambda x: x), lam), LeadingOnes(N)
    sim.run(*setting, runs=1, budget=2 * lam)
    spent, started = 0.0, time.process_time()
    sim.run(*setting, runs=1, budget=5 * 10**5)
    share = 1 - spent / (time.process_time() - started)
    print(f"\n{kind}, λ={lam}: evobound's share of the time is {share:.0%}")
    assert share < 1 / 3


def test_two_workers():
    one, two = (
        speed(power_law(1000), LeadingOnes(N), 64, 5 * 10**6, workers, time.perf_counter)
        for workers in (1, 2)
    )
    print(f"\ntwo workers: {two / one:.2f}× one")
    assert two >= 1.8 * one


@pytest.mark.parametrize("problem", [LeadingOnes(N), NK(N, K)], ids=str)
def test_an_evaluation_takes_as_long_at_any_lam(problem):
    times = {lam: 1e9 / speed(power_law(lam), problem, 1, 3e7) for lam in (1e3, 1e4, 1e5, 1e6)}
    print(f"\n{problem}:", ", ".join(f"{ns:.1f} ns at λ={lam:.0e}" for lam, ns in times.items()))
    assert max(times.values()) <= 4 * times[1e3]  # the room is for the processor's caches


@pytest.mark.parametrize("noise", [None, OneBitNoise(0.5), BitwiseNoise(1 / N)], ids=str)
def test_a_histogram_generation_is_bounded_in_lam(noise):
    problem = Noisy(Jump(N, 30), noise) if noise else Jump(N, 30)
    times = {
        lam: 1e6 * lam / speed(power_law(lam), problem, 1, 10_000 * lam) for lam in (1e3, 1e6, 1e9)
    }
    print(f"\n{problem}:", ", ".join(f"{us:.1f} µs at λ={lam:.0e}" for lam, us in times.items()))
    assert times[1e9] <= 4 * times[1e3]


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (power_law(1000), LeadingOnes(N)),
        (power_law(1000), OneMax(1000)),
        (power_law(20_000), NK(N, K)),
        (power_law(1000), LeadingOnes(10**4)),
        (UMDA(1000, 8), NK(N, K)),
        (OnePlusOne(), LeadingOnes(10**4)),
        (OneCommaLambda(10), NK(N, K)),
        (MuPlusLambda(10, 10), LeadingOnes(1000)),
    ],
    ids=str,
)
def test_noise_costs_at_most_three_times_as_much(algorithm, problem):
    noises = OneBitNoise(0.5), BitwiseNoise(1 / problem.n), GaussianNoise(1)
    plain, *noisy = (
        speed(algorithm, x, 1, 2 * 10**6, engine="bits")
        for x in (problem, *(Noisy(problem, noise) for noise in noises))
    )
    ratios = (f"{noise} {plain / x:.1f}×" for noise, x in zip(noises, noisy, strict=True))
    print(f"\n{algorithm} on {problem}: {1e9 / plain:.3g} ns,", ", ".join(ratios))
    assert plain <= 3 * min(noisy)


SMALL_JOBS = """
import time, sim, timeit
from theory import *
ea = EA(PowerLaw(0.8), 20)
cases = [(a, p) for a in (ea, OnePlusOne()) for p in (OneMax(5), LeadingOnes(4))]
started = time.process_time()
for case in [*cases, (ea, NK(20, 3)), (UMDA(20, 4), NK(20, 3))]:
    sim.run(*case, 1, budget=100)
print(time.process_time() - started)
runs = lambda: [sim.run(*case, 1000) for case in cases]
print(min(timeit.repeat(runs, timer=time.process_time, number=1)) / 4000)
step = lambda: [sim.generation(a, p, [0] * p.n, 1) for a, p in cases]
print(min(timeit.repeat(step, timer=time.process_time, number=100)) / 400)
"""


@pytest.mark.skipif(not RELEASED, reason="needs EVOBOUND_RELEASED")
def test_small_jobs_are_quicker_than_in_the_release(tmp_path):
    def seconds(tree, cache):
        env = os.environ | {"PYTHONPATH": str(tree), "NUMBA_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, "-c", SMALL_JOBS]
        first, later = (subprocess.check_output(command, cwd=tree, env=env).split() for _ in "12")
        return np.array([first[0], *later], float)

    then, now = seconds(RELEASED, "then"), seconds(Path(__file__).parents[2], "now")
    for job, a, b in zip(
        ["compiling", "loading", "a short run", "sim.generation"], then, now, strict=True
    ):
        print(f"\n{job}: {b:.3g} s, in the release {a:.3g} s, {a / b:.2f}×", end="")
    assert (now < then).all()


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (EA(PowerLaw(C), 52_470, CHI), Funnel(190)),
        (power_law(20_000), NK(N, 25)),
        (UMDA(20_000, 8), NK(N, 25)),
        (OnePlusOne(), NK(N, 25)),
    ],
    ids=str,
)
def test_the_papers_experiments_outrun_numpy_on_its_easier_nk(algorithm, problem):
    # Figure 4's whole budget: the UMDA is three times slower until its frequencies settle.
    ours = speed(algorithm, problem, 1, 10**8)
    print(f"\n{algorithm} on {problem}: {ours:.3g}/s")
    assert ours >= 5 * speed_of(baselines.numpy_generations(baselines.nk, 20_000), 20_000)


@pytest.mark.parametrize(("n", "lam"), [(100, 10**5), (100, 10**6), (1000, 10**5)])
def test_memory_is_two_populations_and_a_few_words_a_member(n, lam):
    sim.run(power_law(10), LeadingOnes(n), runs=1, budget=20)
    peaks = []
    for generations in (5, 100):
        tracemalloc.start()
        sim.run(power_law(lam), LeadingOnes(n), runs=1, budget=generations * lam)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    words = peaks[0] / 8 / lam - 2 * -(-n // 64)
    print(f"\nn={n}, λ={lam}: {peaks[0] / 1e6:.1f} MB, two populations and {words:.1f} words each")
    assert words <= 6
    assert peaks[1] <= peaks[0]
