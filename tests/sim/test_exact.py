import itertools
from fractions import Fraction

import numpy as np
import pytest
import sympy

import sim
from theory import EA, NK, Jump, LeadingOnes, Objective, OneMax, PowerLaw, Tournament, Unitation


@pytest.mark.parametrize(
    ("ea", "problem", "expected"),
    [
        (EA(PowerLaw(0.5), 6), OneMax(5), 22.84744993),
        (EA(PowerLaw(0.5), 6), Jump(5, 2), 43.20229155),
        (EA(PowerLaw(0.5), 4), LeadingOnes(3), 6.35197875),
        (EA(Tournament(2), 4, 0.5), LeadingOnes(3), 9.167644202),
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


def test_strings_and_histograms_give_the_same_chain():
    ea, jump = EA(PowerLaw(0.3), 3, 0.7), Jump(4, 2)
    by_strings = sim.exact_runtime(ea, Objective(4, jump.fitness, jump.optimum))
    assert by_strings == pytest.approx(sim.exact_runtime(ea, jump), rel=1e-12)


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
