import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

import sim
from sim.exact import exact_distribution
from tests.sim.comparisons import assert_frequencies, assert_mean
from theory import (
    EA,
    NK,
    UMDA,
    BitwiseNoise,
    FlipLaw,
    Flips,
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
    Proportionate,
    Tournament,
    Truncation,
    TwoMax,
    Unitation,
    runtime_enclosure,
)


@pytest.mark.parametrize(
    ("ea", "problem", "expected"),
    [
        (EA(PowerLaw(0.5), 6), OneMax(5), 22.84744993),
        (EA(PowerLaw(0.5), 6), Jump(5, 2), 43.20229155),
        (EA(PowerLaw(0.5), 4), LeadingOnes(3), 6.35197875),
        (EA(Tournament(2), 4, 0.5), LeadingOnes(3), 9.167644202),
        (EA(PowerLaw(0.5), 6, mutation=HeavyTailed(1.5)), OneMax(5), 23.67251886),
        (MuPlusLambda(1, 10), OneMax(100), 1275.206754),
        (OneCommaLambda(5), OneMax(100), 8176.265686),
        (OneCommaLambda(12), OneMax(100), 1342.663793),
        (OnePlusOne(mutation=Flips(1)), OneMax(100), 449.423034),
        (OnePlusOne(mutation=HeavyTailed(1.5)), Jump(20, 4), 69361.76128),
    ],
    ids=str,
)
def test_values_computed_elsewhere(ea, problem, expected):
    assert sim.exact_runtime(ea, problem) == pytest.approx(expected, rel=1e-9)


def in_fractions(values, k, p, start):
    """λ = 2 in exact arithmetic, over ordered pairs of |x|, by listing every tournament."""
    n = len(values) - 1
    mutation = np.zeros((n + 1, n + 1), object)
    for ones, flips in itertools.product(range(n + 1), range(2**n)):
        chance = p ** flips.bit_count() * (1 - p) ** (n - flips.bit_count())
        mutation[ones, ((2**ones - 1) ^ flips).bit_count()] += chance
    states = list(itertools.product([i for i in range(n + 1) if values[i] < max(values)], repeat=2))
    tournaments = {s: itertools.product(s, repeat=k) for s in states}
    laws = [
        sum(mutation[max(entrants, key=values.__getitem__)] for entrants in tournaments[s]) / 2**k
        for s in states
    ]
    staying = sympy.Matrix([[law[i] * law[j] for i, j in states] for law in laws])
    times = (sympy.eye(len(states)) - staying).to_DM().to_field().inv().to_Matrix()
    return 2 * sum(times[states.index(start), :])


@pytest.mark.parametrize("chi", [Fraction(2), Fraction(1, 10), Fraction(1, 10**20)])
@pytest.mark.parametrize("values", [[3, 2, 1, 0, 4], [1, 1, 2, 0, 2]], ids=str)
def test_against_exact_arithmetic_at_any_magnitude(chi, values):
    runtime = sim.exact_runtime(EA(Tournament(3), 2, chi), Unitation(values), np.tri(2, 4, -1))
    assert runtime == pytest.approx(float(in_fractions(values, 3, chi / 4, (0, 1))), rel=1e-11)


def test_a_random_walk_across_many_panels_returns_by_kacs_formula():
    # At λ = 1 the walk is uniform in the long run, so it returns to 1^n after 2^n steps.
    n, ea = 600, EA(PowerLaw(0.5), 1, chi=300)
    assert sim.exact_runtime(ea, OneMax(n), np.zeros(n)) == pytest.approx(2.0**n, rel=1e-10)


@pytest.mark.parametrize(
    "ea",
    [
        EA(PowerLaw(0.3), 3, 0.7),
        EA(Tournament(2), 2, mutation=FlipLaw({0: 1, 1: 2, 3: 1})),
        EA(Truncation(3), 3),  # on histograms, a chain of one parent
        OneCommaLambda(3, mutation=HeavyTailed(2)),
        MuPlusLambda(1, 2),
    ],
    ids=str,
)
def test_strings_and_histograms_give_the_same_chain(ea):
    jump = Jump(4, 2)
    by_strings = sim.exact_runtime(ea, Objective(4, jump.fitness, jump.optimum))
    assert by_strings == pytest.approx(sim.exact_runtime(ea, jump), rel=1e-12)


def test_the_one_plus_one_ea_on_leading_ones_has_its_closed_form():
    n, p = 6, 1 / 6  # Böttcher, Doerr and Neumann 2010
    expected = ((1 - p) ** (1 - n) - (1 - p)) / (2 * p**2)
    assert sim.exact_runtime(OnePlusOne(), LeadingOnes(n)) == pytest.approx(expected, rel=1e-12)


def test_truncation_to_one_parent_is_solved_at_any_size():
    ea, zeros = EA(Truncation(10**4), 10**4, 3), np.zeros(60)
    assert_mean(sim.run(ea, OneMax(60), 2000).runtime, sim.exact_runtime(ea, OneMax(60)))
    assert sim.exact_runtime(ea, Jump(60, 9), zeros) == pytest.approx(
        sim.exact_runtime(OneCommaLambda(10**4, 3), Jump(60, 9), zeros), rel=1e-12
    )


def test_an_optimum_out_of_reach_takes_for_ever():
    ea = EA(PowerLaw(0.5), 2, mutation=Flips(2))
    assert sim.exact_runtime(ea, OneMax(4)) == math.inf
    assert sim.exact_runtime(ea, OneMax(4), [1, 0, 0, 0]) == math.inf
    assert sim.exact_runtime(OnePlusOne(mutation=Flips(1)), Jump(6, 2)) == math.inf
    assert exact_distribution(ea, OneMax(4), 500).unsolved[-1] > 1 / 4  # both start odd
    for problem, start in [(OneMax(4), np.zeros(4)), (TwoMax(5), None)]:
        runs = sim.run(ea, problem, 2000, start=start)
        assert_mean(runs.runtime, sim.exact_runtime(ea, problem, start))


@pytest.mark.parametrize("start", [None, np.zeros(5)], ids=["uniform", "zeros"])
@pytest.mark.parametrize("mutation", [HeavyTailed(1.5), Flips(1), FlipLaw([1, 0, 2, 1])], ids=str)
def test_the_histogram_engine_has_the_exact_distribution(mutation, start):
    ea, problem = EA(Tournament(2), 3, mutation=mutation), Jump(5, 2)
    unsolved, solved = exact_distribution(ea, problem, 3000, start)
    assert unsolved + solved == pytest.approx(1)
    assert 3 * unsolved.sum() == pytest.approx(sim.exact_runtime(ea, problem, start), rel=1e-10)
    runs = sim.run(ea, problem, 2000, start=start, engine="histogram")
    counts = np.bincount((runs.runtime / 3).astype(int), minlength=len(solved))
    assert_frequencies(counts, np.diff(solved, prepend=0))


@pytest.mark.parametrize(
    "algorithm", [UMDA(4, 2), MuPlusLambda(2, 2), EA(PowerLaw(0.5), 2, crossover=1)], ids=str
)
def test_other_algorithms_are_refused(algorithm):
    with pytest.raises(ValueError, match="ea must be an EA without crossover"):
        sim.exact_runtime(algorithm, OneMax(4))


def test_an_optimum_in_generation_zero_takes_no_time():
    ea = EA(PowerLaw(0.5), 2)
    assert sim.exact_runtime(ea, LeadingOnes(2), [[0, 0], [1, 1]]) == 0
    assert sim.exact_runtime(ea, Unitation([1, 1, 1])) == 0


@pytest.mark.parametrize(
    ("lam", "problem", "message"),
    [
        (10, OneMax(10), "20000 states, not 92378"),
        (2, LeadingOnes(10**6), "20000 states"),
        (10**9, OneMax(100), "lam must be at most 20000"),
        (2, NK(4, 2), "needs an optimum"),
        (2, Objective(2, lambda x: x[:, 0], optimum=5), "optimum must be at most 1"),
        (1, OneMax(1100), "runtimes below 1e\\+280"),
    ],
)
def test_refusals_name_the_limit(lam, problem, message):
    with pytest.raises(ValueError, match=message):
        sim.exact_runtime(EA(PowerLaw(0.5), lam), problem)


NOISES = [OneBitNoise(0.6), BitwiseNoise(0.2), GaussianNoise(1.5)]


def literal_runtimes(ea, problem, runs=20_000):
    """Runs on strings, all at once, in which selection sees what the noise itself draws."""
    rng, n, lam = np.random.default_rng(5), problem.n, ea.lam
    strings, runtimes = rng.integers(2, size=(runs, lam, n)), []
    while len(strings):
        values = problem.fitness(strings.reshape(-1, n))
        seen = problem.observed(values, rng, strings.reshape(-1, n)).reshape(-1, lam)
        going = values.reshape(-1, lam).max(axis=1) < problem.optimum
        runtimes.append(np.sum(~going))
        strings, seen = strings[going], seen[going]
        rows = np.arange(len(strings))[:, None]
        if isinstance(ea.selection, Tournament):
            first, second = rng.integers(lam, size=(2, len(strings), lam))
            parents = np.where(seen[rows, first] >= seen[rows, second], first, second)
        else:
            weights = np.where(seen.any(axis=1, keepdims=True), seen, 1).cumsum(axis=1)
            draws = rng.random((len(strings), lam, 1)) * weights[:, None, -1:]
            parents = np.sum(weights[:, None] <= draws, axis=2)
        strings = strings[rows, parents] ^ (rng.random(strings.shape) < float(ea.chi) / n)
    return np.repeat(lam * np.arange(len(runtimes)), runtimes)


@pytest.mark.parametrize(
    ("selection", "problem"),
    [
        *((Tournament(2), Noisy(Jump(4, 2), noise)) for noise in NOISES),
        (Tournament(2), Noisy(LeadingOnes(3), NOISES[0])),
        (Proportionate(), Jump(4, 2)),
        (Proportionate(), Noisy(OneMax(5).until(4), NOISES[1])),
    ],
    ids=str,
)
def test_noise_and_proportionate_selection_agree_with_literal_runs(selection, problem):
    ea = EA(selection, 3, 0.5)
    assert_mean(literal_runtimes(ea, problem), sim.exact_runtime(ea, problem))


@pytest.mark.parametrize("noise", [*NOISES, GaussianNoise(0)], ids=str)
def test_one_parent_under_noise_agrees_with_the_certified_chain(noise):
    problem = Noisy(Unitation([2, 1, 1, 3, 0.5, 4, 6]).until(4), noise, reevaluate=True)
    for ea in (OnePlusOne(), MuPlusLambda(1, 5, 0.3), OneCommaLambda(4)):
        both = runtime_enclosure(ea, problem)
        assert both.mean == pytest.approx((sim.exact_runtime(ea, problem),) * 2, rel=2e-9)
        solved = exact_distribution(ea, problem, 7).solved[-1]
        assert both.solved_by(7 * ea.step_cost(problem)) == pytest.approx((solved,) * 2, rel=1e-8)


def test_gaussian_noise_on_a_string_so_long_that_the_tails_underflow():
    problem = Noisy(OneMax(150), GaussianNoise(0.5), reevaluate=True)
    certified = runtime_enclosure(OnePlusOne(), problem).mean
    assert certified == pytest.approx((sim.exact_runtime(OnePlusOne(), problem),) * 2, rel=1e-6)


def test_the_two_chains_agree_under_gaussian_noise():
    problem, nearly = Noisy(Jump(5, 2), GaussianNoise(0.7)), Truncation("2.999999999999")
    one_parent = sim.exact_runtime(EA(Truncation(3), 3), problem)
    assert sim.exact_runtime(EA(nearly, 3), problem) == pytest.approx(one_parent, rel=1e-6)


def test_the_users_floating_point_settings_change_nothing():
    with np.errstate(all="raise"):
        assert sim.exact_runtime(OneCommaLambda(200), Jump(200, 3)) > 1e7
        assert exact_distribution(OnePlusOne(), OneMax(200), 5).solved[-1] > 0
