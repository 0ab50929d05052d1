"""The simulator's speed and memory. Run with ``-n0 -s`` to see the figures.

Speeds are evaluations per CPU-second through `sim.run`, warm, and the best of a few tries.
"""

import time
import tracemalloc

import pytest

import sim
from tests.benchmarks import baselines
from tests.benchmarks.baselines import CHI, C, K, N
from theory import EA, NK, UMDA, Funnel, Jump, LeadingOnes, OneMax, OnePlusOne, PowerLaw

TRIES = 3


def power_law(lam):
    return EA(PowerLaw(C), lam, CHI)


def speed(algorithm, problem, runs, budget, workers=1, clock=time.process_time):
    def once():
        started = clock()
        done = sim.run(algorithm, problem, runs, budget=budget, workers=workers)
        return done.evaluations.sum() / (clock() - started)

    sim.run(algorithm, problem, runs=1, budget=2 * algorithm.lam)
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
        (LeadingOnes(N), baselines.leading_ones, 1000, 5, 15),
        (NK(N, K), baselines.nk, 20_000, 1, 8),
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


def test_a_histogram_generation_is_bounded_in_lam():
    times = {
        lam: 1e6 * lam / speed(power_law(lam), Jump(N, 30), 1, 20_000 * lam)
        for lam in (1e3, 1e6, 1e9)
    }
    print("\nJump:", ", ".join(f"{us:.1f} µs at λ={lam:.0e}" for lam, us in times.items()))
    assert times[1e9] <= 4 * times[1e3]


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
