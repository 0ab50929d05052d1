"""Noise and proportionate selection in every engine, against the literal algorithms."""

import numpy as np
import pytest
from scipy import stats

import sim
from sim.running import setup_for
from tests import reference
from tests.sim.comparisons import assert_frequencies, assert_mean, assert_same_law
from theory import (
    EA,
    NK,
    UMDA,
    BinVal,
    BitwiseNoise,
    GaussianNoise,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Needle,
    Noisy,
    Objective,
    OneBitNoise,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    PowerLaw,
    PriorNoise,
    Proportionate,
    Tournament,
    Truncation,
    Unitation,
)

NOISES = [OneBitNoise(0.7), BitwiseNoise(0.2), GaussianNoise(1.5)]
noises = pytest.mark.parametrize("noise", NOISES, ids=str)


def in_python(problem):
    """The same problem as a user's function."""
    plain = Objective(problem.n, problem.plain.fitness, problem.optimum)
    return Noisy(plain, problem.noise, problem.reevaluate) if problem.noise else plain


def engines_of(algorithm, problem):
    for engine in "histogram", "bits":
        try:
            yield setup_for(algorithm, problem, engine).name
        except ValueError:
            assert engine == "histogram"


def assert_literal_law(algorithm, problem, budget):
    literal, _ = reference.runs(algorithm, problem, 200, budget=budget)
    settings = [(problem, engine, 1500) for engine in engines_of(algorithm, problem)]
    for ours, engine, count in [*settings, (in_python(problem), None, 100)]:
        runs = sim.run(algorithm, ours, count, budget=budget, engine=engine)
        assert (problem.fitness(runs.best_string) == runs.best_fitness).all()
        assert (runs.solved == (runs.best_fitness == problem.optimum)).all()
        assert_same_law(runs.runtime.clip(max=budget), literal.clip(max=budget))


@noises
@pytest.mark.parametrize(
    ("algorithm", "plain", "reevaluate"),
    [
        (EA(Truncation(4), 8, 0.5), OneMax(7), False),
        pytest.param(UMDA(12, 4), LeadingOnes(6), False, marks=pytest.mark.full),
        (OnePlusOne(), LeadingOnes(4), False),
        (MuPlusLambda(1, 4), OneMax(6), False),
        (MuPlusLambda(3, 4, crossover=0.5), OneMax(6), False),
        (MuPlusLambda(3, 2), LeadingOnes(4), True),
    ],
    ids=str,
)
def test_noisy_runs_have_the_literal_law(algorithm, plain, reevaluate, noise):
    problem = Noisy(plain, noise, reevaluate)
    assert_literal_law(algorithm, problem, budget=12 * algorithm.step_cost(problem))


@noises
@pytest.mark.parametrize(
    ("algorithm", "plain"),
    [
        (EA(Tournament(4), 3, 0.5), Jump(5, 2)),
        (OneCommaLambda(6, 0.5), OneMax(9)),
        (MuPlusLambda(1, 3), Unitation([1, 3, 1, 1, 2, 0, 3, 4])),
        (OnePlusOne(0.5), OneMax(8).until(7)),
    ],
    ids=str,
)
@pytest.mark.usefixtures("long_strings")
def test_noisy_means_are_those_of_the_exact_chain(algorithm, plain, noise):
    problem = Noisy(plain, noise, reevaluate=True)
    exact = sim.exact_runtime(algorithm, problem)
    for engine in engines_of(algorithm, problem):
        assert_mean(sim.run(algorithm, problem, 2000, engine=engine).runtime, exact)


@pytest.mark.full
@noises
def test_noise_on_strings_of_several_words_has_the_literal_law(noise):
    for algorithm in EA(Truncation(8), 16), MuPlusLambda(1, 16):
        problem = Noisy(NK(70, 3), noise)
        _, literal = reference.runs(algorithm, problem, 100, budget=80)
        assert_same_law(sim.run(algorithm, problem, 1000, budget=80).best_fitness, literal)


def test_your_own_prior_noise_has_the_literal_law():
    def erased(strings, rng):
        return strings * (rng.random(strings.shape) < 0.7)

    assert_literal_law(EA(Tournament(4), 8), Noisy(LeadingOnes(5), PriorNoise(erased)), budget=96)


def test_noise_of_no_strength_only_costs_the_reevaluations():
    for noise in OneBitNoise(0), BitwiseNoise(0), GaussianNoise(0):
        runs = sim.run(OnePlusOne(), Noisy(OneMax(9), noise, reevaluate=True), 1000)
        assert_mean(runs.runtime, 2 * sim.exact_runtime(OnePlusOne(), OneMax(9)))


def test_a_billion_members_under_prior_noise_follow_the_infinite_population():
    # Of two kinds in equal numbers, the one that is seen with more ones wins a duel.
    n, rate, ea = 6, 0.2, EA(Tournament(2), 10**9, 1e-30)
    setup = setup_for(ea, Noisy(OneMax(n), BitwiseNoise(rate)), None)
    state, *_ = setup.engine.begin(setup.rng(1, 0), np.tri(2, n, 2, dtype=np.int8))
    setup.engine.loop(state, 1, 1, n, 0, 1, np.full((2, 2), 4), 1)
    three, four = (
        np.convolve(
            stats.binom.pmf(range(k + 1), k, 1 - rate),
            stats.binom.pmf(range(n - k + 1), n - k, rate),
        )
        for k in (3, 4)
    )
    wins = four @ (three.cumsum() - three / 2)
    assert state.counts[4] / 1e9 == pytest.approx(1 / 4 + wins / 2, abs=1e-4)
    for algorithm in EA(PowerLaw(0.5), 10**9), OneCommaLambda(10**9):
        assert sim.run(algorithm, Noisy(OneMax(100), OneBitNoise(0.5)), 5).solved.all()


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (EA(Proportionate(), 4, 0.5), OneMax(4)),
        (EA(Proportionate(3), 3, 0.5), Unitation([0, 0, 2, 1, 2.5])),
        (EA(Proportionate(0.5), 3), Needle(4)),
        (EA(Proportionate(2), 3, 0.5), Noisy(OneMax(4), OneBitNoise(0.5))),
        (EA(Proportionate(2), 3, 0.5), LeadingOnes(3)),
    ],
    ids=str,
)
@pytest.mark.parametrize("is_long", [False, True], ids=["whole strings", "flips"])
def test_proportionate_selection_matches_the_exact_chain(ea, problem, is_long, request):
    if is_long:
        request.getfixturevalue("long_strings")
    for engine in ["bits"] if is_long else engines_of(ea, problem):
        assert_mean(
            sim.run(ea, problem, 2000, engine=engine).runtime, sim.exact_runtime(ea, problem)
        )


def test_proportionate_runs_have_the_literal_law():
    assert_literal_law(EA(Proportionate(4), 10, 0.3, crossover=0.5), OneMax(8), budget=120)
    ea, problem = EA(Proportionate(30), 20), NK(70, 3)
    _, literal = reference.runs(ea, problem, 200, budget=100)
    assert_same_law(sim.run(ea, problem, 1000, budget=100).best_fitness, literal)


@pytest.mark.parametrize("copies", [1, 100, 3000])
@pytest.mark.parametrize("problem", [LeadingOnes(3), BinVal(3), OneMax(3)], ids=str)
def test_each_member_is_selected_in_proportion_to_its_fitness(problem, copies):
    kinds = np.tri(4, 3, -1, dtype=int)
    for first in 0, 1:  # with and without a member of fitness 0
        parents = np.repeat(kinds[first:], copies, axis=0)
        ea, repeats = EA(Proportionate(2), len(parents), 1e-30), 1 + 5000 // copies
        ones = sim.generation(ea, problem, parents, 1, repeats=repeats).sum(axis=2)
        weights = problem.fitness(kinds).astype(float) ** 2
        assert_frequencies(np.bincount(ones.ravel()), weights / weights.sum())


@pytest.mark.parametrize(
    "problem",
    [
        Unitation([-1, 2, 3]),
        Objective(20, lambda x: x.sum(axis=1) - 12),
        Noisy(LeadingOnes(20), GaussianNoise(1)),
    ],
    ids=str,
)
def test_proportionate_selection_refuses_a_negative_fitness(problem):
    with pytest.raises(ValueError, match="needs a finite fitness of at least 0, not -"):
        sim.run(EA(Proportionate(), 20), problem)
