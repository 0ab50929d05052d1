import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import sim
from sim.rare import WIDEST
from sim.rare.coarse import CoarseChain
from sim.rare.rounds import LEAST_GROWTH, WILD_ERROR, Round, Rounds, has_converged
from tests.atlas import ATLAS
from tests.sim.rare_cases import case, hard_case
from theory import (
    EA,
    NK,
    UMDA,
    Cliff,
    FlipLaw,
    Flips,
    Funnel,
    GaussianNoise,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Noisy,
    Objective,
    OneBitNoise,
    OneCommaLambda,
    OneMax,
    PowerLaw,
    Proportionate,
    Tournament,
    Truncation,
    Unitation,
    runtime_bound,
)
from verify.statistics import ALPHA, mean, share

SPLITTING = [row for row in ATLAS if row.source == "splitting"]


def assert_covers(estimate, exact):
    low, high = estimate.interval(1 - ALPHA)
    assert estimate.settled
    assert low <= exact <= high < 3 * low


def ones(strings):
    return strings.sum(axis=1)


def test_the_coarse_chain_is_solved_whichever_rows_are_sampled():
    chances = np.random.default_rng(0).dirichlet(np.ones(7), size=7)
    visits = np.linalg.solve((np.eye(6) - chances[:-1, :-1]).T, chances[-1, :-1])
    for sampled in ([0, 1, 2, 3, 4, 5, 6], [1, 4, 6]):
        coarse = CoarseChain(np.log(chances), np.array(sampled))
        assert math.exp(coarse.generations(coarse.rows)) == pytest.approx(visits.sum())
        assert np.exp(coarse.solution().visits) == pytest.approx(visits)


def true_runtime(ea, problem):
    if isinstance(ea.selection, Truncation) and (both := runtime_bound(ea, problem, "exact")):
        return both.value
    return sim.exact_runtime(ea, problem)


@pytest.mark.parametrize("row", [SPLITTING[2], SPLITTING[13]], ids=str)
def test_the_atlas(row):
    estimate = sim.estimate_runtime(row.ea, row.problem, precision=0.1)
    assert estimate.high <= 1.1 * estimate.mean
    error = math.hypot((estimate.high / estimate.mean - 1) / 2, row.error)
    assert abs(estimate.mean / row.mean - 1) < 5 * error


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (EA(PowerLaw(0.5), 2, 0.05), Jump(24, 4)),  # drifts slowly
        (EA(Tournament(2), 2, 1e-6), Jump(16, 3)),
        (EA(Tournament(40), 2, 0.5), Jump(12, 8)),  # the worst rank has a chance of 1e-12
        (EA(Truncation(4), 8), Cliff(30)),
        (EA(PowerLaw(0.5), 1), Jump(30, 4)),
        # The gap is crossed only after three of the four children have entered it at once.
        (EA(Truncation(2), 4, mutation=FlipLaw({0: 1, 1: 1e-3})), Jump(8, 3)),
        (EA(Proportionate(4), 4, 0.3), Jump(9, 3)),
        (EA(Truncation(12), 12, 0.1), Noisy(Cliff(9, 3), GaussianNoise(0.35))),
    ],
    ids=str,
)
def test_against_the_exact_chain(ea, problem):
    estimate = sim.estimate_runtime(ea, problem, precision=0.15)
    assert not estimate.is_exact
    assert_covers(estimate, true_runtime(ea, problem))


@pytest.mark.full
@pytest.mark.parametrize(("kind_of_case", "cases"), [(case, 100), (hard_case, 100)])
def test_the_intervals_cover_the_exact_runtime(kind_of_case, cases):
    outcomes, worst = Counter(), 1
    for number in range(cases):
        kind, ea, problem = kind_of_case(number)
        estimate = sim.estimate_runtime(ea, problem, seed=number, precision=0.15, effort=0.15)
        true = true_runtime(ea, problem)
        covers = estimate.low <= true * (1 + 1e-8) and true <= estimate.high * (1 + 1e-8)
        outcomes[kind, "no number" if not estimate else "covered" if covers else "missed"] += 1
        worst = worst if covers else max(worst, estimate.mean / true, true / estimate.mean)
    print(sorted(outcomes.items()), f"the worst miss is by a factor of {worst:.2f}")
    found = Counter(outcome for _, outcome in outcomes.elements())
    assert found["covered"] >= 0.85 * cases
    assert share(found["missed"], cases, 0.99).low < 0.05
    assert worst < 2


@pytest.mark.full
def test_a_misjudgement_that_plain_draws_would_never_meet():
    ea, problem = EA(Truncation(3), 3, 1e-10), Noisy(Jump(6, 2), OneBitNoise(1e-7))
    estimate, true = sim.estimate_runtime(ea, problem, precision=0.4), true_runtime(ea, problem)
    low, high = estimate.interval(1 - ALPHA)
    assert low <= true <= high < true_runtime(ea, problem.noiseless)


def test_a_rare_trap_of_one_parity_is_solved_exactly_or_not_at_all():
    ea = EA(Tournament(4), 3, mutation=FlipLaw({2: 1, 1: 1e-9}))
    assert sim.estimate_runtime(ea, OneMax(8)).mean == pytest.approx(1.169e9, rel=1e-3)
    assert "odd number of bits" in sim.estimate_runtime(ea, OneMax(80)).reason


def test_a_long_climb_is_declined_before_any_work(monkeypatch):
    monkeypatch.delattr(Rounds, "play")
    estimate = sim.estimate_runtime(EA(PowerLaw(0.5), 100), OneMax(2000))
    assert not estimate
    assert "takes an effort of" in estimate.reason


def test_a_target_ends_a_run_whatever_the_floating_point_settings():
    ea, problem = EA(PowerLaw(0.5), 3, 2), OneMax(12)
    with np.errstate(all="raise"):
        estimate = sim.estimate_runtime(ea, problem, precision=0.3, target=11, workers=2)
    assert_covers(estimate, sim.exact_runtime(ea, problem.until(11)))


def test_a_runtime_beyond_every_float():
    # Only the parent on the local optimum is ever selected, and it needs these 30 flips.
    n, r, lam, chi = 40, 30, 2000, 1e-10
    estimate = sim.estimate_runtime(EA(Truncation(lam), lam, chi), Jump(n, r), precision=0.3)
    # A uniform start lies in the gap, but slides out of it long before it could jump.
    expected = r * math.log10(n / chi) - (n - r) * math.log10(1 - chi / n)
    assert estimate.visits[n - r] + math.log10(lam) == pytest.approx(expected, abs=1e-6)
    assert f"e{int(expected)}" in estimate.text
    assert float(estimate.mean) == math.inf


def test_a_seed_fixes_the_estimate_whatever_the_workers():
    ea, problem, seen = EA(PowerLaw(0.5), 50, 3), OneMax(20), []
    one = sim.estimate_runtime(ea, problem, precision=0.3, progress=lambda *x: seen.append(x))
    assert one.mean == sim.estimate_runtime(ea, problem, precision=0.3, workers=2).mean
    assert one.mean != sim.estimate_runtime(ea, problem, precision=0.3, seed=2).mean
    assert seen[-1][1] == seen[-1][2]


def test_what_needs_no_sampling_is_exact():
    ea = EA(PowerLaw(0.5), 10, mutation=Flips(2))
    never = sim.estimate_runtime(ea, OneMax(10))
    assert never.mean == never.low == math.inf
    assert "never reaches" in never.reason
    assert sim.estimate_runtime(ea, Unitation([1, 1, 1])).mean == 0
    single = sim.estimate_runtime(OneCommaLambda(5), OneMax(100))
    assert single.mean == pytest.approx(8176.265686)
    assert single.text.endswith("(exact)")


def test_a_drift_is_told_from_chance():
    steady = Round(generations=100, time=10.0, error=0.01, drift=0.02)
    assert has_converged([Round(50, 10.03, 0.02, 0), steady], tolerance=0.03)
    assert not has_converged([Round(50, 10.3, 0.02, 0), steady], tolerance=0.03)
    assert not has_converged([steady, Round(100, 10.0, 0.01, drift=0.1)], tolerance=0.03)


def test_an_answer_that_still_drifts_is_withheld(monkeypatch):
    play = Rounds.play

    def drifting(self, *arguments):
        return replace(play(self, *arguments), drift=1.0)

    monkeypatch.setattr(Rounds, "play", drifting)
    estimate = sim.estimate_runtime(EA(PowerLaw(0.5), 50, 3), OneMax(10), effort=0.03)
    assert not estimate
    assert "still drifting" in estimate.reason
    assert len(estimate.rounds) > 2


def test_no_lucky_round_gives_a_number_straight_after_a_wild_one():
    least = Round(100, 10.0, WILD_ERROR / math.sqrt(2 * LEAST_GROWTH), drift=0)
    assert least.half_width() > math.log(WIDEST)


def test_too_little_effort_gives_no_number():
    estimate = sim.estimate_runtime(EA(Tournament(2), 200, 2), OneMax(100), effort=1e-4)
    assert not estimate
    assert "too long" in estimate.reason
    assert "unknown" in str(estimate)
    assert math.isnan(estimate.mean)
    assert (estimate.low, estimate.high) == (0, math.inf)


@pytest.mark.parametrize(
    ("n", "precision"), [(10, 0.15), pytest.param(24, 0.1, marks=pytest.mark.full)]
)
def test_splitting_on_strings_agrees_with_the_exact_chain(n, precision):
    ea, jump = EA(Tournament(2), 2, 1.5), Jump(n, 2)
    hidden = Objective(n, jump.fitness, n)
    estimate = sim.estimate_runtime(ea, hidden, precision=precision, measure=ones)
    assert estimate.method == "multilevel splitting"
    assert_covers(estimate, sim.exact_runtime(ea, jump))


@pytest.mark.full
@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (EA(PowerLaw(0.5), 50, 1.86), LeadingOnes(40)),
        (EA(Tournament(2), 20, 1, crossover=0.5), LeadingOnes(20)),
        (EA(Tournament(3), 10, 0.8), Funnel(12)),
        (UMDA(10, 2), LeadingOnes(15)),
    ],
    ids=str,
)
def test_splitting_agrees_with_plain_runs(algorithm, problem):
    estimate = sim.estimate_runtime(algorithm, problem, precision=0.15, workers=2)
    runs = mean(sim.run(algorithm, problem, 1000, workers=2).runtime, 1 - ALPHA)
    low, high = estimate.interval(1 - ALPHA)
    assert estimate
    assert low < runs.high
    assert runs.low < high


def test_splitting_says_what_it_cannot_reach():
    needle = Objective(60, lambda x: x.all(axis=1), optimum=1)
    estimate = sim.estimate_runtime(EA(PowerLaw(0.5), 10), needle, effort=0.005)
    assert not estimate
    assert "No population reached the optimum" in estimate.reason


def test_the_command_estimates_on_request_or_after_capped_runs(evobound):
    line = "simulate jump --n 12 --r 5 --selection power-law:0.5 --lam 2 --workers 1 --json"
    exact = sim.exact_runtime(EA(PowerLaw(0.5), 2), Jump(12, 5))
    asked = json.loads(evobound(line, "--estimate", "--precision", "0.2")[1])
    assert asked["mean"] == pytest.approx(exact, rel=0.2)
    capped = f"{line} --budget 10 --runs 3 --precision 0.2"
    assert json.loads(evobound(capped)[1])["estimate"] == asked
    assert "estimate" not in json.loads(evobound(capped, "--no-estimate")[1])


@pytest.mark.parametrize(
    ("algorithm", "problem", "options", "message"),
    [
        (EA(PowerLaw(0.5), 10), NK(10, 2), {}, "needs an optimum"),
        (
            EA(PowerLaw(0.5), 10),
            Objective(5, ones, 5, noise=lambda x, _: x),
            {},
            "needs a built-in noise",
        ),
        (MuPlusLambda(2, 2), OneMax(10), {}, "needs the EA"),
        (MuPlusLambda(1, 2), Noisy(OneMax(10), OneBitNoise(0.1)), {}, "reevaluate=True"),
        (EA(PowerLaw(0.5), 10), OneMax(2001), {}, "n must be at most 2000"),
        (EA(Proportionate(), 10), Noisy(OneMax(9), GaussianNoise(1)), {}, "at least 0"),
        (EA(PowerLaw(0.5), 10**6), LeadingOnes(100), {}, "lam must be at most 27962"),
        (EA(PowerLaw(0.5), 10), OneMax(10), {"precision": 3}, "precision must be"),
        (EA(PowerLaw(0.5), 10), OneMax(10), {"measure": ones}, "must be left out"),
        (EA(PowerLaw(0.5), 10), LeadingOnes(9), {"measure": lambda x: -ones(x)}, "from 0 to n"),
    ],
)
def test_refusals_name_the_cause(algorithm, problem, options, message):
    with pytest.raises(ValueError, match=message):
        sim.estimate_runtime(algorithm, problem, **options)
