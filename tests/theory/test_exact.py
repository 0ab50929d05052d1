from fractions import Fraction
from itertools import product
from math import comb, inf

import numpy as np
import pytest
import sympy
from flint import arb, fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st

import sim
from theory import (
    EA,
    Cliff,
    FlipLaw,
    Flips,
    HeavyTailed,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    Plateau,
    PowerLaw,
    Truncation,
    Unitation,
    one_plus_one_runtime,
    runtime_bound,
    runtime_enclosure,
)
from theory.checker.exact.wide import Wide
from theory.runtime.exact import expected_generations
from theory.runtime.methods import ask
from theory.support.numeric import precision


def rational_times(algorithm, problem, weights):
    """Generations from each string, in exact fractions, by listing every brood of masks."""
    n, lam = problem.n, algorithm.lam
    fitness = problem.fitness(np.arange(2**n)[:, None] >> np.arange(n) & 1)
    mask = [
        fmpq(weights[x.bit_count()], sum(weights) * comb(n, x.bit_count())) for x in range(2**n)
    ]
    unsolved = [x for x in range(2**n) if fitness[x] < problem.optimum]
    system = fmpq_mat(len(unsolved), len(unsolved))
    for row, parent in enumerate(unsolved):
        system[row, row] += 1
        for masks in product(range(2**n), repeat=lam):
            best = max(fitness[parent ^ x] for x in masks)
            heirs = [parent ^ x for x in masks if fitness[parent ^ x] == best]
            if isinstance(algorithm, MuPlusLambda) and best < fitness[parent]:
                heirs = [parent]
            for heir in set(heirs) & set(unsolved):
                share = fmpq(heirs.count(heir), len(heirs))
                system[row, unsolved.index(heir)] -= share * np.prod([mask[x] for x in masks])
    return system.solve(fmpq_mat([[1]] * len(unsolved))).entries()


@given(
    st.lists(st.integers(0, 2), min_size=4, max_size=4).filter(lambda x: len(set(x)) > 1),
    st.lists(st.sampled_from([1, 3, 10**9]), min_size=4, max_size=4),
    st.integers(1, 3),
    st.booleans(),
)
def test_the_unrounded_balls_hold_the_exact_fractions(values, weights, lam, is_elitist):
    mutation = FlipLaw(weights)
    algorithm = MuPlusLambda(1, lam, mutation) if is_elitist else OneCommaLambda(lam, mutation)
    problems = [Unitation(values), *([LeadingOnes(3)] if is_elitist else [])]
    for problem in problems:
        times = rational_times(algorithm, problem, weights)
        least, most = expected_generations(ask(algorithm, problem))
        is_chain = problem.by_ones is not None or lam == 1
        worst = is_chain and expected_generations(ask(algorithm, problem, "any"))[1]
        with precision():
            assert least.lower() <= arb(sum(times) / 8) <= most.upper() < least * (1 + 1e-11)
            assert not is_chain or worst.upper() >= arb(max(times))


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(-3000, 3000)), min_size=1, max_size=40))
def test_wide_numbers_count_enough_roundings(parts):
    exact = [Fraction(top, 7) * Fraction(2) ** power for top, power in parts]
    with precision():
        wide = Wide.of(arb(top) / 7 * arb(2) ** power for top, power in parts)
        cubes = (wide * wide * wide / Wide.of([arb(3)])).running_totals()
        for index in range(len(parts)):
            true = sum(x**3 / 3 for x in exact[: index + 1])
            assert cubes[index].ball().contains(arb(fmpq(*true.as_integer_ratio())))
    assert cubes.error < 1e-14


@pytest.mark.parametrize(
    ("algorithm", "problem", "expected"),
    [
        (MuPlusLambda(1, 10), OneMax(100), 1275.206754),
        (OneCommaLambda(5), OneMax(100), 8176.265686),
        (OneCommaLambda(12), OneMax(100), 1342.663793),
        (OnePlusOne(Flips(1)), OneMax(100), 449.423034),
        (OnePlusOne(HeavyTailed(1.5)), Jump(20, 4), 69361.76128),
        (OnePlusOne(), LeadingOnes(100), 8573.39518),
        (OnePlusOne(Flips(1)), LeadingOnes(100), 5000),
    ],
    ids=str,
)
def test_independent_values(algorithm, problem, expected):
    assert runtime_enclosure(algorithm, problem).mean == pytest.approx((expected,) * 2, rel=2e-9)


def test_truncation_to_one_parent_is_that_chain_unless_values_tie():
    ea = EA(Truncation(8), 8)
    both = runtime_enclosure(ea, Cliff(90))
    assert (both.lower.method, both.upper.method) == ("exact", "exact")
    assert both.upper.value == pytest.approx(sim.exact_runtime(ea, Cliff(90)), rel=1e-8)
    assert "equal fitness" in runtime_bound(ea, Plateau(9, 3), "exact").reason
    walk = EA(PowerLaw(0.5), 1)
    assert runtime_bound(walk, Plateau(5, 3), "exact").value == pytest.approx(
        sim.exact_runtime(walk, Plateau(5, 3))
    )


def test_a_comma_ea_that_waits_for_one_bad_brood_after_another():
    # With n = 3 and one flip, it must fall from 1 to 2 ones: all λ children go that way.
    lam, problem = 5000, Unitation([1, 2, 0, 3])
    least, most = runtime_enclosure(OneCommaLambda(lam, Flips(1)), problem).mean
    expected = lam * sympy.Rational(4, 8) * 2 * sympy.Rational(3, 2) ** lam
    assert least <= expected * (1 + sympy.Rational(1, 10**100))
    assert expected <= most < least * (1 + 1e-8)


@pytest.mark.parametrize("problem", [OneMax(10), LeadingOnes(10)], ids=str)
def test_an_optimum_out_of_reach_takes_for_ever(problem):
    both = runtime_enclosure(OnePlusOne(Flips(2)), problem)
    assert (both.lower.value, both.upper.applies) == (inf, False)
    assert "never reach" in repr(both)
    assert one_plus_one_runtime(problem, Flips(2)) == inf


@pytest.mark.full
def test_the_largest_chain_is_still_sharp():
    both = runtime_enclosure(OneCommaLambda(20, HeavyTailed()), Cliff(2000))
    assert both.ratio < 1 + 1e-6
    assert "n ≤ 2000" in runtime_bound(OnePlusOne(), OneMax(2001)).reason
