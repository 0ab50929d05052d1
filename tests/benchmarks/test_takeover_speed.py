"""Costs that must not grow with the size or the time. Run with ``-s`` to see them."""

import time
import timeit

import mpmath

import theory
from sim.wright_fisher import takeover_runs


def seconds(call):
    return min(timeit.repeat(call, timer=time.process_time, number=3, repeat=3)) / 3


def test_a_generation_costs_the_same_at_any_size():
    def cost(size):
        schedule = theory.Schedule(1.01, size, 0.5)
        return seconds(lambda: takeover_runs(schedule, 10_000, generations=50)) / 500_000

    small, large = cost(10**4), cost(10**12)
    print(f"\na generation of a run: {small * 1e9:.0f} ns at size 1e4, {large * 1e9:.0f} at 1e12")
    assert large < 2 * small


def test_doubling_is_logarithmic():
    ratio = mpmath.mpf("1.000000000001")
    short, long = (seconds(lambda t=t: theory.series_before(ratio, t)) for t in (10**6, 10**18))
    print(f"\nthe series in mpmath: {short * 1e3:.2f} ms at t = 1e6, {long * 1e3:.2f} at 1e18")
    assert long < 10 * short
