"""`check_proof` on proofs whose true constants are known in closed form."""

import numpy as np
import pytest
import sympy

import sim
import verify
from theory import (
    EA,
    UMDA,
    Jump,
    LeadingOnes,
    LevelProof,
    Objective,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Proportionate,
    Sampler,
    Tournament,
    Truncation,
    level_proof,
)
from verify.proofs.probes import Group, Probe

N, LAM = 6, 600
PROBLEM, TRUNCATION = LeadingOnes(N), EA(Truncation(8), LAM)
#: The chances of keeping all bits but the last, and of also flipping that one.
KEEP = (1 - 1 / N) ** (N - 1)
RISE = KEEP / N


def classic(m=N + 1, z=RISE, delta=1, gamma0=1 / 8, lam=LAM):
    return LevelProof("classic", m=m, z=z, delta=delta, gamma0=gamma0, lam=lam)


def check(proof, algorithm=TRUNCATION, problem=PROBLEM, level_of=PROBLEM.fitness, **options):
    return verify.check_proof(proof, algorithm, problem, level_of, **options)


def test_a_tight_proof_in_symbols_is_consistent():
    n, lam = sympy.symbols("n lambda", positive=True)
    proof = classic(n + 1, lambda j: (1 - 1 / n) ** j / n, lam=lam)
    verdict = check(proof)
    assert (verdict.status, verdict.untested) == ("consistent", ())
    assert verdict.conclusion.status == "consistent"
    assert verdict.conclusion.runs.runtime.min() > 0, "a random start would hold an optimum"
    assert verdict.conclusion.bound.value == proof.at(n=N, lam=LAM).value


def test_one_wrong_rate_is_named_with_a_population_that_meets_the_premise():
    rates = [RISE] * N
    rates[2] = 1.1 * (1 - 1 / N) ** 2 / N
    verdict = check(classic(z=rates))
    assert (verdict.status, verdict.condition, verdict.level) == ("refuted", "G1", 2)
    assert verdict.population.shape == (LAM, N)
    assert (PROBLEM.fitness(verdict.population) >= 2).sum() >= LAM / 8


def test_growth_that_saturates_breaks_g2_at_the_greatest_share():
    # 8γ·KEEP covers 2γ only until selection runs out of room, at γ = 1/8.
    verdict = check(classic(gamma0=1 / 4))
    assert (verdict.status, verdict.condition, verdict.share) == ("refuted", "G2", 0.25)
    assert (PROBLEM.fitness(verdict.population) > verdict.level).sum() == LAM / 4


@pytest.mark.parametrize(("c", "status"), [(0.5, "not applicable"), (0.1, "refuted")])
def test_the_power_law_form_is_tested_at_small_shares_too(c, status):
    # At γ0 both claims ask 0.03 of β = √γ. For one member c = 0.1 asks 0.025, and gets 0.021.
    proof = LevelProof("power-law", m=N + 1, z=RISE / 10, delta=2, gamma0=0.01, lam=LAM, c=c)
    verdict = check(proof, EA(PowerLaw(0.5), LAM))
    assert verdict.status == status
    if status == "refuted":
        assert (verdict.condition, verdict.share < 0.01) == ("G2", True)
    else:
        assert (verdict.premises, "(G3) fails" in verdict.detail) == ("consistent", True)


@pytest.mark.parametrize("problem", [OneMax(16), LeadingOnes(16)], ids=str)
def test_evobounds_own_proofs_pass(problem):
    ea = EA(PowerLaw(0.3), 2000)
    proof = level_proof(ea, problem, "power-law").subs(delta=4)
    assert check(proof, ea, problem, problem.fitness).status == "consistent"


def test_one_bad_string_among_thousands_is_found():
    # One string of 4096 counts as level 5 with two ones, so that no few flips raise it.
    odd = np.eye(12, dtype=int)[[3, 7]].sum(axis=0)

    def level_of(x):
        return np.where((x == odd).all(axis=1), 5, x.sum(axis=1))

    proof = classic(m=13, z=1 / 36, delta=0.5)
    assert check(proof, problem=OneMax(12), level_of=OneMax(12).fitness).premises == "consistent"
    verdict = check(proof, problem=Objective(12, level_of, 12), level_of=level_of)
    assert verdict.status == "refuted"
    assert (verdict.population == odd).all(axis=1).any()


def test_members_below_that_outrank_the_front_are_found():
    problem = Jump(N, 2)
    verdict = check(classic(z=1e-3), TRUNCATION, problem, lambda x: x.sum(axis=1))
    assert (verdict.status, verdict.level >= N - 2) == ("refuted", True)


def test_crossover_with_a_mate_from_below_spoils_the_growth():
    proof = classic(z=1e-2, gamma0=1 / 32, lam=3000)
    assert check(proof, EA(Tournament(8), 3000)).status == "consistent"
    ga = EA(Tournament(8), 3000, crossover=0.75)
    verdict = check(proof, ga)
    children = sim.generation(ga, PROBLEM, verdict.population, seed=2, repeats=50).reshape(-1, N)
    assert verdict.condition == "G2"
    assert (PROBLEM.fitness(children) > verdict.level).mean() < 1.9 * verdict.share


@pytest.mark.parametrize(("deviation", "status"), [(0.1, "consistent"), (5, "refuted")])
def test_noise_hides_the_best_from_selection(deviation, status):
    def noise(values, rng):
        return values + rng.normal(0, deviation, len(values))

    verdict = check(classic(z=RISE / 2), problem=Objective(N, PROBLEM.fitness, N, noise=noise))
    assert verdict.status == status
    assert status == "refuted" or "averages over the noise" in verdict.detail


@pytest.mark.parametrize(("z", "status"), [(RISE, "consistent"), (1 / N, "refuted")])
def test_the_umda_has_its_margins(z, status):
    assert check(classic(z=z), UMDA(LAM, 8)).status == status


def truncating(population, fitness, rng, state=None):
    best = population[np.argsort(-fitness)[: LAM // 8]]
    return rng.choice(best, LAM) ^ (rng.random(population.shape) < 1 / N)


def one_mask_for_all(population, fitness, rng):
    best = population[np.argsort(-fitness)[: LAM // 8]]
    return rng.choice(best, LAM) ^ (rng.random(N) < 1 / N)


def test_samplers():
    proof = classic(z=RISE / 2)
    assert check(proof, Sampler(truncating, LAM)).status == "consistent"
    assert check(proof, Sampler(truncating, LAM, state={})).status == "inconclusive"
    dependent = check(proof, Sampler(one_mask_for_all, LAM))
    assert (dependent.status, dependent.condition) == ("refuted", "independence")


@pytest.mark.parametrize("rows", [slice(LAM // 8), slice(-LAM // 8, None)], ids=["first", "last"])
def test_a_sampler_that_forgets_to_sort_is_caught(rows):
    def unsorted(population, fitness, rng):
        return rng.choice(population[rows], LAM) ^ (rng.random(population.shape) < 1 / N)

    assert check(classic(z=RISE / 2), Sampler(unsorted, LAM)).status == "refuted"


def test_runs_refute_what_one_generation_cannot_show():
    def tiring(population, fitness, rng, state):
        state["steps"] += 1
        if state["steps"] > 1:
            return np.zeros_like(population)
        return (np.arange(2) <= fitness.max()) * np.ones_like(population)

    problem, sampler = LeadingOnes(2), Sampler(tiring, 100, state={"steps": 0})
    proof = classic(m=3, z=1, gamma0=1 / 2, lam=100)
    verdict = check(proof, sampler, problem, problem.fitness, runs=6)
    assert (verdict.status, verdict.condition) == ("refuted", None)
    assert (verdict.premises, verdict.conclusion.status) == ("inconclusive", "refuted")


def test_what_could_not_be_tested_is_inconclusive():
    starved = check(classic(), effort=1e-5)
    assert (starved.status, 0 in starved.untested) == ("inconclusive", True)

    def with_an_empty_level(x):
        return PROBLEM.fitness(x) + (PROBLEM.fitness(x) >= 3)

    gap = check(classic(m=N + 2, z=RISE / 2), level_of=with_an_empty_level)
    assert (gap.status, gap.untested) == ("inconclusive", (3,))


def test_a_chance_too_small_to_sample_is_inconclusive():
    problem = Jump(16, 8)
    values = np.unique(problem.by_ones)
    proof = classic(m=len(values), z=1e-11, delta=0.5)
    verdict = check(
        proof,
        problem=problem,
        level_of=lambda x: values.searchsorted(problem.fitness(x)),
        runs=1,
        effort=0.1,
    )
    assert (verdict.status, len(values) - 2 in verdict.untested) == ("inconclusive", True)


def test_a_last_level_with_other_strings_than_optima_is_refuted():
    verdict = check(classic(m=N), level_of=lambda x: np.minimum(PROBLEM.fitness(x), N - 1))
    assert (verdict.status, "111110" in verdict.detail) == ("refuted", True)


@pytest.mark.parametrize("is_noisy", [False, True])
def test_a_claim_that_just_holds_is_refuted_no_more_often_than_stated(is_noisy):
    rng, members = np.random.default_rng(1), [Group(50, np.zeros((1, 1)))]

    def refuted(chance):
        # Under the worst noise, a generation's children all succeed or all fail.
        shape = (300, 400)
        hits = 50 * rng.binomial(1, chance, shape) if is_noisy else rng.binomial(50, chance, shape)
        probes = (Probe("G1", 0, 0.1, 0.2, members, x) for x in hits)
        return np.mean([probe.is_refuted(0.05, is_noisy) for probe in probes])

    assert refuted(0.2) <= 0.05 + 3 * (0.05 / 300) ** 0.5
    assert refuted(0.1) > 0.9


@pytest.mark.full
def test_over_many_seeds_exact_claims_pass_and_a_tenth_too_much_fails():
    # Truncation to a quarter takes γ to exactly 4γ·KEEP on the last level but one.
    def status(seed, rate=1, growth=1):
        rates = [(1 - 1 / N) ** j / N * (rate if j == 3 else 1) for j in range(N)]
        proof = classic(z=rates, delta=4 * KEEP * growth - 1, gamma0=1 / 4)
        return check(proof, EA(Truncation(4), LAM), seed=seed).status

    assert {status(seed) for seed in range(20)} == {"consistent"}
    assert {status(seed, rate=1.1) for seed in range(20)} == {"refuted"}
    assert {status(seed, growth=1.1) for seed in range(20)} == {"refuted"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check(classic(), OnePlusOne()), "whole new population"),
        (lambda: check(classic(), EA(PowerLaw(sympy.Symbol("c")), LAM)), "runs need numbers"),
        (lambda: check(classic(), effort=0), "effort must"),
        (lambda: check(classic(lam=601)), "λ = 601, but the algorithm for 600"),
        (lambda: check(classic(z=sympy.Symbol("s"))), "needs numbers for s"),
        (lambda: check(classic(m=N)), "from 0 to 5, not 6"),
        (lambda: check(classic(), level_of=None), "level_of must be a function"),
        (lambda: check(PROBLEM.levels()), "must be a LevelProof"),
        (lambda: check(classic(), problem=Objective(N, PROBLEM.fitness)), "must have an optimum"),
        (lambda: check(classic(), problem=OneMax(201)), "n ≤ 200"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("extra", [-1, 1])
def test_a_sampler_with_another_number_of_children_is_refused(extra):
    def step(population, fitness, rng):
        return rng.integers(2, size=(len(population) + extra, N))

    with pytest.raises(ValueError, match=f"λ strings in each generation.*returned {LAM + extra}"):
        check(classic(), Sampler(step, LAM))


def test_proportionate_selection_is_tested_like_any_other():
    # The best members are only a little fitter than a level below, so they do not double.
    verdict = check(classic(z=1e-4), EA(Proportionate(1), LAM))
    assert (verdict.status, verdict.condition) == ("refuted", "G2")
