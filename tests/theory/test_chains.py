from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import sim
import theory
from theory import (
    EA,
    Jump,
    LeadingOnes,
    Levels,
    OneMax,
    PowerLaw,
    Tournament,
    Unitation,
    runtime_bound,
)
from theory.model.problems import Reach
from theory.runtime import chains
from theory.runtime.chains import excursions, front, ladder
from theory.runtime.chains.binomial import Tails
from verify import Lab
from verify.claims.runtime.chains import chains_follow_their_proof, every_chain
from verify.claims.runtime.exact import tiny_case


def worst_start(ea, problem):
    """The largest exact E[T] over all first populations, on a function of |x|."""
    strings = np.tri(problem.n + 1, problem.n, -1, dtype=int)
    starts = combinations_with_replacement(range(problem.n + 1), ea.lam)
    return max(sim.exact_runtime(ea, problem, strings[list(start)]) for start in starts)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(x, marks=pytest.mark.full) for x in range(1, 75))]
)
def test_no_chain_is_below_the_exact_runtime(seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        ea, problem = tiny_case(rng)
        exact = sim.exact_runtime(ea, problem)
        assert all(x.value >= exact for x in every_chain(ea, problem, "uniform")), (ea, problem)
        if problem.by_ones is not None and comb(problem.n + ea.lam, ea.lam) <= 35:
            worst = worst_start(ea, problem)
            assert all(x.value >= worst for x in every_chain(ea, problem, "any")), (ea, problem)


@pytest.mark.parametrize("lam", [1, 2, 3])
def test_only_a_uniform_start_counts_on_free_riders(lam):
    ea, problem = EA(PowerLaw(0.1), lam, chi=0.2), LeadingOnes(4)
    from_zeros = sim.exact_runtime(ea, problem, start=[0] * 4)
    uniform, anywhere = (runtime_bound(ea, problem, "chain", start=x) for x in ("uniform", "any"))
    assert sim.exact_runtime(ea, problem) <= uniform.value < anywhere.value
    assert anywhere.value >= from_zeros
    assert "uniform" in repr(uniform)
    assert "any start" in repr(anywhere)


def test_every_step_is_that_of_the_proof():
    assert chains_follow_their_proof(Lab())


def test_a_halved_risk_of_collapse_is_noticed(monkeypatch):
    risk = excursions.collapse_risk
    monkeypatch.setattr(excursions, "collapse_risk", lambda tails: risk(tails) / 2)
    assert "excursions: 0." in chains_follow_their_proof(Lab()).detail


def test_free_riders_halved_without_lone_records_are_noticed(monkeypatch):
    whole = front.front_generations
    monkeypatch.setattr(front, "front_generations", lambda *given, lone: whole(*given))
    assert "free-riders: 0." in chains_follow_their_proof(Lab()).detail


def ordinary_case(rng, most_n):
    """A concave selection below its error threshold, where a base can sustain itself."""
    selections = [PowerLaw(0.6), PowerLaw(0.8), Tournament(2), Tournament(5), theory.Truncation(4)]
    selection, lam = rng.choice(selections), int(10 ** rng.uniform(1, rng.choice([3, 7])))
    n = int(rng.integers(4, most_n))
    chi = min(round(float(theory.error_threshold(selection, lam)) * rng.uniform(0.1, 0.7), 2), 2)
    problems = [OneMax(n), LeadingOnes(n), Jump(n, 3), theory.Plateau(n, 3)]
    return EA(selection, lam, chi), problems[rng.integers(4)]


@pytest.mark.parametrize(
    ("cases", "most_n"), [(8, 12), pytest.param(150, 80, marks=pytest.mark.full)]
)
def test_sparing_the_chains_costs_the_default_at_most_five_percent(cases, most_n):
    rng = np.random.default_rng(cases)
    for _ in range(cases):
        case = ordinary_case(rng, most_n)
        assert runtime_bound(*case).value <= 1.05 * theory.runtime_bounds(*case).best.value, case


def test_the_chains_are_searched_only_where_the_marginals_have_no_answer(monkeypatch):
    assert runtime_bound(EA(theory.Ranking(bent), 100, 0.5), OneMax(10)).method == "chain"
    monkeypatch.setattr(chains, "generations", None)
    assert runtime_bound(EA(Tournament(2), 100, 0.41), OneMax(30)).method == "marginals"


def bent(g):
    return (sympy.Min(1, 6 * g) + g**4) / 2


@pytest.mark.parametrize(
    ("chain", "ea", "problem"),
    [
        ("front", EA(theory.Ranking(lambda g: (3 * g**0.3 + g**4) / 4), 200), OneMax(20)),
        ("free-riders", EA(PowerLaw(0.2), 30, 0.003), LeadingOnes(30)),
        ("base", EA(theory.Ranking(bent), 2000, 0.7), OneMax(20)),
        ("excursions", EA(theory.Ranking(bent), 60, 0.7), OneMax(50)),
    ],
    ids=str,
)
def test_each_chain_is_the_default_somewhere(chain, ea, problem):
    assert runtime_bound(ea, problem).parameters["chain"] == chain


class Offering(theory.Problem):
    """A user's problem that offers all that a built-in one does."""

    def __init__(self, model):
        self.n, self.model, self.free_riders = model.n, model, model.free_riders

    def levels(self, chi=1):
        return self.model.levels(chi)

    def reach(self, mutation):
        rows = self.model.reach(mutation)
        return rows and [Reach.of(row(np.arange(len(rows) + 1))) for row in rows]

    def uniform_start(self):
        return [float(x) * (1 - 1e-15) for x in self.model.uniform_start()]


@pytest.mark.parametrize("mutation", [theory.Bitwise(1), theory.HeavyTailed(1.5)], ids=str)
@pytest.mark.parametrize("built_in", [OneMax(30), LeadingOnes(20)], ids=str)
def test_a_users_problem_gets_the_same_bound(built_in, mutation):
    ea = EA(PowerLaw(0.3), 50, mutation=mutation)
    own, usual = (runtime_bound(ea, x, "chain") for x in (Offering(built_in), built_in))
    assert own.value == pytest.approx(usual.value, rel=1e-3)
    assert ("Assumes the given rates" in repr(own), "Assumes" in repr(usual)) == (True, False)


def test_an_offer_of_the_wrong_length_is_refused():
    problem = Offering(OneMax(5))
    problem.uniform_start = lambda: [1, 0.5]
    with pytest.raises(ValueError, match="uniform_start must have 6 entries"):
        runtime_bound(EA(PowerLaw(0.3), 5), problem, "chain")


def test_a_beta_with_a_narrow_spike_gets_no_bound():
    def spiked(g):
        return g + 9 * sympy.Max(0, 1 - 10**9 * abs(g - sympy.Rational(1, 7)))

    with pytest.raises(ValueError, match="beta must rise"):
        runtime_bound(EA(theory.Ranking(spiked), 7), OneMax(10))


def test_calls_from_several_threads_leave_the_blas_as_it_was():
    def bound(n):
        return runtime_bound(EA(Tournament(3), 30, 0.5), OneMax(n), "chain").value

    with threadpool_limits(2):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(bound, [4, 5, 6, 7] * 2))
        assert threadpool_info() == before
    assert found[:4] == found[4:]


@given(st.integers(1, 400), st.integers(-40, 12), st.integers(512, 1023))
def test_tails_are_below_exact_arithmetic(lam, exponent, mantissa):
    odds = Fraction(mantissa, 1024) * Fraction(2) ** exponent
    a, b = odds.numerator, odds.denominator
    weights = [comb(lam, x) * a**x * b ** (lam - x) for x in range(lam + 1)]
    counts = ladder.count_grid(lam, 12)
    # Just above a step of the odds' grid, so that their rounding hides nothing.
    tails = Tails(lam, np.array([float(odds) * (1 + 1e-13)]), counts)[0]
    for count, tail in zip(counts, tails, strict=True):
        assert 0 <= Fraction(sum(weights[count:]), sum(weights)) - Fraction(tail) < 1e-11


def test_scaled_rates_give_what_plain_ones_do(monkeypatch):
    def bounds():
        cases = [
            (EA(PowerLaw(0.3), 200), Jump(180, 66)),
            (EA(Tournament(4), 400, 0.7), Jump(200, 65)),
        ]
        return [runtime_bound(*case, "chain").value for case in cases]

    plain = bounds()
    monkeypatch.setattr(ladder, "HARD", -490)
    assert bounds() == pytest.approx(plain, rel=1e-3)


def test_one_hard_level_is_a_geometric_wait():
    bound = runtime_bound(EA(Tournament(2), 1000), Levels(["1e-700"], [1]), "chain")
    assert 1 <= bound.value * mpmath.mpf("1e-700") < 1.03


def test_deceptive_functions_get_a_finite_bound():
    trap = Unitation([*range(300, 0, -1), 301])
    assert 700 < mpmath.log10(runtime_bound(EA(PowerLaw(0.3), 200), trap, "chain").value) < 750


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        pytest.param(EA(PowerLaw(0.5), 10**9), OneMax(60), marks=pytest.mark.full),
        pytest.param(EA(Tournament(3), 10**5, 0.5), OneMax(30), marks=pytest.mark.full),
        (EA(Tournament(3), 150, 0.8), OneMax(40)),
        pytest.param(EA(Tournament(3), 300, 0.7), LeadingOnes(40), marks=pytest.mark.full),
    ],
    ids=str,
)
def test_large_populations_against_simulation(ea, problem):
    runtime = sim.run(ea, problem, runs=100).runtime
    low = runtime.mean() - 5 * runtime.std() / 10
    assert low <= runtime_bound(ea, problem, "chain").value <= 6 * runtime.mean()
