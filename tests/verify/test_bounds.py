import dataclasses
import math
from contextlib import nullcontext

import numpy as np
import pytest

import reports
import sim
import theory
from theory import (
    EA,
    NK,
    UMDA,
    Bound,
    Cliff,
    Flips,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Objective,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Sampler,
    Truncation,
    Unitation,
)
from theory.checker.survival import Survival
from theory.runtime.bound import Side
from verify import check_bound
from verify.bounds import tail_by_runs
from verify.statistics import ALPHA, ESTIMATE_ALPHA, mean_exceeds

EA_ = EA(PowerLaw(0.3), 200)


def ones(strings):
    return strings.sum(axis=1)


def test_a_true_bound_is_consistent_and_a_low_one_refuted():
    verdict = check_bound(EA_, LeadingOnes(30))
    assert (verdict.status, verdict.estimate) == ("consistent", None)
    assert verdict.mean.low < verdict.mean.value < verdict.mean.high
    assert verdict.ratio == verdict.bound.value / verdict.mean.value
    assert verdict.false_alarm_rate == pytest.approx(ALPHA)
    assert check_bound(EA_, LeadingOnes(30), bound=0.75 * verdict.mean.value).status == "refuted"


def test_capped_runs_can_refute_but_never_support():
    capped = check_bound(EA_, Jump(50, 8), 1e20, budget=10**4, estimate=False)
    assert (capped.status, capped.mean, capped.ratio) == ("inconclusive", None, None)
    assert check_bound(EA_, Jump(50, 8), bound=1000, budget=10**4).status == "refuted"


def test_few_runs_and_missing_bounds_decide_nothing():
    assert check_bound(EA_, OneMax(10), 1e4, runs=1).status == "inconclusive"
    assert check_bound(EA_, OneMax(100), method="power-law").status == "not applicable"


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: rng.exponential(size=size),
        lambda rng, size: (rng.random(size) < 0.97) / 0.97,
    ],
    ids=["skewed", "nearly constant"],
)
def test_false_alarms_stay_below_their_level(draw):
    rng = np.random.default_rng(0)
    assert np.mean([mean_exceeds(draw(rng, 50), 1, alpha=0.05) for _ in range(1000)]) <= 0.05


@pytest.mark.parametrize(
    ("side", "factor", "status"),
    [
        ("upper", 0.5, "refuted"),
        ("upper", 1.1, "consistent"),
        ("lower", 2, "refuted"),
        ("lower", 0.9, "consistent"),
    ],
)
def test_an_estimate_judges_where_no_run_finishes(side, factor, status):
    ea, jump = EA(PowerLaw(0.3), 2), Jump(20, 8)
    verdict = check_bound(ea, jump, factor * sim.exact_runtime(ea, jump), side=side, budget=1000)
    assert (verdict.status, verdict.mean.value) == (status, verdict.estimate.mean)
    assert verdict.false_alarm_rate >= ESTIMATE_ALPHA
    assert "as an estimate had a say" in str(verdict)


def test_runs_that_would_not_end_are_not_waited_for():
    ea, cliff = EA(Truncation(8), 8, 0.1), Cliff(30)
    verdict = check_bound(ea, cliff, 1e30)
    assert verdict.status == "consistent"
    assert verdict.runs.evaluations.sum() < 10**7
    assert verdict.mean.value == pytest.approx(sim.exact_runtime(ea, cliff), rel=1e-6)


def test_quick_runs_do_not_refute_a_lower_bound_that_a_rare_trap_makes_true():
    ea = OnePlusOne()
    trapped = Unitation([50, *range(19), 100])
    exact = sim.exact_runtime(ea, trapped)
    verdict = check_bound(ea, trapped, exact, side="lower", estimate=False)
    assert verdict.mean.high < exact / 10**10
    assert verdict.status == "inconclusive"
    assert check_bound(ea, trapped, exact, side="lower").status == "consistent"
    assert check_bound(ea, trapped, 2 * exact, side="lower").status == "refuted"


@pytest.mark.parametrize(("side", "wrong"), [(Side.UPPER, 3), (Side.LOWER, 1 / 3)])
def test_a_wrong_tail_is_refuted(side, wrong):
    # On one bit, P(T > t) = 0.5·0.9^t.
    ea, problem, rate = OnePlusOne(0.1), OneMax(1), -math.log(0.9)
    true = Survival((0,), (math.log(2),), rate)
    value = 100.0 if side is Side.UPPER else 1.0
    bound = Bound(ea, problem, "own", value, side=side, survival=true)
    assert check_bound(ea, problem, bound, runs=1000).status == "consistent"
    false = dataclasses.replace(bound, survival=Survival((0,), (math.log(2),), wrong * rate))
    verdict = check_bound(ea, problem, false, runs=1000)
    assert verdict.status == "refuted"
    assert "runs took" in verdict.detail


@pytest.mark.parametrize("side", Side)
def test_false_alarms_on_an_exact_tail_stay_below_their_level(side):
    samples = (sim.run(OnePlusOne(0.1), OneMax(1), 30, seed, budget=20) for seed in range(200))
    findings = [tail_by_runs(side, lambda t: 1 - 0.5 * 0.9**t, runs, 0.1) for runs in samples]
    assert np.mean([finding.status == "refuted" for finding in findings]) <= 0.1


def test_both_sides_of_an_enclosure_are_judged():
    ea, problem = OneCommaLambda(8), OneMax(30)
    verdict = check_bound(ea, problem)
    assert (verdict.status, verdict.lower.side, verdict.bound.side) == (
        "consistent",
        "lower",
        "upper",
    )
    both = theory.runtime_enclosure(ea, problem)
    raised = dataclasses.replace(both.lower, _value=2 * both.lower.value)
    assert check_bound(ea, problem, dataclasses.replace(both, lower=raised)).status == "refuted"


def test_an_optimum_out_of_reach_refutes_every_upper_bound():
    ea = EA(PowerLaw(0.5), 2, mutation=Flips(2))
    verdict = check_bound(ea, OneMax(6), 1e30, budget=1000)
    assert verdict.status == "refuted"
    assert "never reaches" in verdict.detail


def test_runs_that_stall_under_a_stated_optimum_refute_nothing():
    weights = np.random.default_rng(0).uniform(10, 50, 12)
    stated = math.ceil(weights.sum() * 1e4) / 1e4
    verdict = check_bound(EA_, Objective(12, lambda x: x @ weights, stated), 1000, runs=20)
    assert verdict.status == "inconclusive"
    assert "stall just short of the stated optimum" in verdict.detail
    far = check_bound(EA_, Objective(12, ones, 20), 1000, runs=20, estimate=False)
    assert far.status == "inconclusive"
    assert "No run reached the stated optimum 20; the best found was 12" in far.detail


def test_a_cost_is_judged_by_its_least_value():
    def zeros(strings):
        return 1 + (1 - strings).sum(axis=1)

    with pytest.raises(ValueError, match="minimise=True"):
        check_bound(EA_, Objective(20, zeros, 1), 5)
    assert check_bound(EA_, Objective(20, zeros, 1, minimise=True), 5).status == "refuted"
    rounded_down = Objective(12, zeros, 0.9999, minimise=True)
    verdict = check_bound(EA_, rounded_down, 1000, estimate=False)
    assert verdict.status == "inconclusive"
    assert "stated optimum 0.9999: 6 reach 1." in verdict.detail


def test_integers_beyond_a_float_are_compared_exactly():
    # In floats the last 47 bits would not count, and runs would seem to end within the bound.
    weights = np.array([2**i for i in range(100)], object)
    binary_value = Objective(100, lambda x: x @ weights, 2**100 - 1)
    assert check_bound(OnePlusOne(), binary_value, 700, runs=60).status == "refuted"


def test_a_bar_is_drawn_unless_the_caller_watches(monkeypatch):
    drawn, watched = [], []
    monkeypatch.setenv("FORCE_COLOR", "1")
    bar = nullcontext(lambda *step: drawn.append(step))
    monkeypatch.setattr("theory.support.progress._in_terminal", lambda console: bar)
    check_bound(EA_, OneMax(10), 1e4, progress=lambda *step: watched.append(step))
    assert (drawn, watched[-1][1:]) == ([], (100, 100))
    check_bound(EA_, OneMax(10), 1e4)
    assert drawn[-1] == watched[-1]


def test_a_stated_optimum_that_a_longer_run_finds_does_refute():
    goal = np.arange(40) % 2
    problem = Objective(40, lambda x: (x == goal).sum(axis=1), 40)
    verdict = check_bound(EA_, problem, 5, budget=400)
    assert (verdict.status, verdict.runs.solved.any()) == ("refuted", False)


def random_search(population, fitness, rng):
    return rng.integers(2, size=population.shape)


@pytest.mark.parametrize(
    "algorithm", [MuPlusLambda(3, 2), UMDA(10, 2), Sampler(random_search, 10)], ids=str
)
def test_any_algorithm_takes_a_claimed_bound(algorithm):
    assert check_bound(algorithm, LeadingOnes(6), 1000).status == "consistent"
    assert check_bound(algorithm, LeadingOnes(6), 3).status == "refuted"
    assert check_bound(algorithm, LeadingOnes(6), 3, side="lower").status == "consistent"


def test_estimates_and_their_verdicts_have_pictures(tmp_path):
    verdict = check_bound(EA(PowerLaw(0.5), 10), Jump(12, 6), 1e12, budget=100)
    for result in (verdict, verdict.estimate):
        assert reports.save(result, tmp_path / "a.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (Objective(10, sum, 10), {"bound": 1000}, "one string a row"),
        (Objective(10, ones), {"bound": 1000}, "known optimum"),
        (NK(10, 2), {"bound": 1000}, "known optimum"),
        (Objective(10, ones, 10), {}, "give levels= or bound="),
        (OneMax(9), {"bound": theory.runtime_bound(EA_, OneMax(3), "classic")}, "not for"),
        (OneMax(9), {"bound": 5, "side": "left"}, "side"),
    ],
)
def test_mix_ups_are_refused(problem, options, message):
    with pytest.raises(ValueError, match=message):
        check_bound(EA_, problem, **options)


def test_a_target_is_judged_by_the_time_to_reach_it():
    problem, ea = LeadingOnes(20), OnePlusOne()
    exact = sum((1 - 1 / 20) ** -j * 20 / 2 for j in range(10))
    assert check_bound(ea, problem, 1.2 * exact, target=10).status == "consistent"
    assert check_bound(ea, problem, 1.2 * exact).status == "refuted"
    assert check_bound(ea, problem, 0.6 * exact, target=10).status == "refuted"
    assert check_bound(EA_, OneMax(40), target=33).status == "consistent"
    with pytest.raises(ValueError, match="target must be at most 20"):
        check_bound(ea, problem, target=21)


def test_a_target_that_no_string_may_have_refutes_nothing():
    verdict = check_bound(EA_, NK(12, 3), 1000, target=12, budget=10**5)
    assert verdict.status == "inconclusive"


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (OneCommaLambda(8), theory.Noisy(OneMax(10), theory.GaussianNoise(1))),
        (MuPlusLambda(1, 3), theory.Noisy(OneMax(10), theory.OneBitNoise(0.4), reevaluate=True)),
    ],
    ids=str,
)
def test_under_noise_the_exact_runtime_stands_and_half_of_it_falls(algorithm, problem):
    verdict = check_bound(algorithm, problem, runs=400)
    assert (verdict.status, verdict.bound.method) == ("consistent", "exact")
    assert check_bound(algorithm, problem, verdict.bound.value / 2).status == "refuted"


@pytest.mark.parametrize(
    "algorithm", [EA(theory.Proportionate(3), 30, 0.3), MuPlusLambda(2, 1, crossover=0.9)], ids=str
)
def test_a_claim_is_judged_where_evobound_has_no_upper_bound(algorithm):
    mean = sim.run(algorithm, OneMax(10), 300, seed=5).runtime.mean()
    assert check_bound(algorithm, OneMax(10), 2 * mean).status == "consistent"
    assert check_bound(algorithm, OneMax(10), mean / 2).status == "refuted"
    assert not check_bound(algorithm, OneMax(10)).bound.applies


def test_levels_give_no_bound_under_noise():
    noisy = theory.Noisy(OneMax(10), theory.GaussianNoise(3))
    with pytest.raises(ValueError, match="no bound under noise"):
        check_bound(EA_, noisy, levels=OneMax(10).levels(1))


def test_a_stopped_sampler_is_not_charged_for_more_strings_than_its_step_may_make():
    def step(population, fitness, rng, state):
        state["steps"] += 1
        return np.full((1, 40), int(state["steps"] == 11))  # so the runtime is 11

    sampler = Sampler(step, lam=1000, state={"steps": 0})
    assert check_bound(sampler, OneMax(40), 11, budget=1010).status == "inconclusive"
