"""How long an estimate takes, beside the plain runs that it replaces; and the exact chains."""

import math
import time

import numpy as np
import pytest

import sim
from tests.atlas import ATLAS
from theory import (
    EA,
    Cliff,
    Funnel,
    Hurdle,
    Jump,
    LeadingOnes,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Truncation,
    runtime_bound,
    runtime_enclosure,
)
from verify import check_bound

YEAR = 365 * 24 * 3600
RUNS_FOR_3_PERCENT = (1.96 / 0.03) ** 2  # of an exponential runtime


@pytest.fixture(autouse=True, scope="module")
def compiled():
    check_bound(EA(PowerLaw(0.5), 10), Jump(12, 6), budget=100)
    sim.estimate_runtime(EA(PowerLaw(0.5), 10), LeadingOnes(5), precision=0.5)


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def plain_seconds(ea, problem, runtime):
    """What runs would take for ±3%, judging by their first thousands of generations."""
    runs, seconds = timed(sim.run, ea, problem, 4, budget=5000 * ea.lam)
    return RUNS_FOR_3_PERCENT * float(runtime) * seconds / runs.evaluations.sum()


@pytest.mark.parametrize("row", [row for row in ATLAS if row.source == "splitting"], ids=str)
def test_the_atlas_within_three_percent(row):
    estimate, seconds = timed(sim.estimate_runtime, row.ea, row.problem)
    half_width, plain = (
        estimate.high / estimate.mean - 1,
        plain_seconds(row.ea, row.problem, row.mean),
    )
    print(
        f"\n{row}: {seconds:.1f} s (target 5), ±{half_width:.1%}, {estimate.mean / row.mean:.3f} "
        f"times the atlas; plain runs {plain:.1e} s, or {plain / YEAR:.1e} years"
    )
    assert half_width <= 0.03
    error = math.hypot(half_width / 2, row.error)
    assert abs(estimate.mean / row.mean - 1) < 5 * error + 1e-3  # the atlas has four digits


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (EA(PowerLaw(0.5), 8), Cliff(30)),
        (EA(PowerLaw(0.3), 10**4), Jump(100, 10)),
        (EA(PowerLaw(0.5), 1000, 6), OneMax(100)),
    ],
    ids=str,
)
def test_a_verdict_where_no_run_ends(ea, problem):
    verdict, seconds = timed(check_bound, ea, problem)
    print(f"\n{ea} on {problem}: {verdict.status} in {seconds:.1f} s")
    assert verdict.status == "consistent"


def ones(strings):
    return np.sum(strings, axis=1)


@pytest.mark.parametrize(
    ("ea", "problem", "measure"),
    [
        (EA(PowerLaw(0.5), 10, 2.5), LeadingOnes(40), ones),
        (EA(Truncation(5), 10, 0.5), Funnel(30), None),
    ],
    ids=["LeadingOnes", "Funnel"],
)
def test_splitting_on_strings(ea, problem, measure):
    estimate, seconds = timed(sim.estimate_runtime, ea, problem, precision=0.2, measure=measure)
    print(f"\n{ea} on {problem}: {estimate.text} in {seconds:.0f} s. {estimate.reason}")
    assert estimate.settled
    print(f"plain runs for ±3%: {plain_seconds(ea, problem, estimate.mean):.0f} s")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_two_parents_on_a_cliff_within_three_percent_in_a_minute(seed):
    ea, problem = EA(Truncation(4), 8), Cliff(30)
    estimate, seconds = timed(sim.estimate_runtime, ea, problem, seed=seed)
    exact, half_width = runtime_bound(ea, problem).value, estimate.high / estimate.mean - 1
    print(f"\n±{half_width:.1%} in {seconds:.1f} s, at {estimate.mean / exact:.3f} times the truth")
    assert not estimate.is_exact
    assert half_width <= 0.03
    assert seconds < 60
    assert abs(estimate.mean / exact - 1) < 2 * half_width


def test_a_few_parents_chain_at_its_limit():
    both, seconds = timed(runtime_bound, EA(Truncation(4), 8), Cliff(109, 10), "exact")
    print(f"\n5995 states: {both.text} in {seconds:.1f} s (target 30)")
    assert seconds < 30


def test_the_distribution_of_a_runtime_beyond_1e100():
    both = runtime_enclosure(OnePlusOne(), Hurdle(500, 40))
    (least, most), seconds = timed(both.quantile, 0.99)
    print(f"\nthe 99% quantile to {float(most / least - 1):.0e} in {seconds:.1f} s")
    assert most / least < 1.001
