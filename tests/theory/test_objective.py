"""A value of `Objective.fitness` reaches the optimum just when the string is optimal."""

import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

from theory import Objective


def binval(x):
    return [int("".join(map(str, row)), 2) for row in x]


def last_bit_wrong(n):
    return np.array([[1] * (n - 1) + [0], [1] * n, [0] * n])


def reaches(problem, strings):
    return (problem.fitness(strings) >= problem.optimum).tolist()


@pytest.mark.parametrize("n", [20, 53, 54, 62, 64, 100, 1100, 20_000])
def test_integers_of_any_size_compare_exactly(n):
    problem = Objective(n, binval, optimum=2**n - 1)
    assert reaches(problem, last_bit_wrong(n)) == [False, True, False]
    assert len(repr(problem)) < 100
    cost = Objective(n, lambda x: [2**n - v for v in binval(x)], optimum=1, minimise=True)
    assert reaches(cost, last_bit_wrong(n)) == [False, True, False]


@pytest.mark.parametrize(
    ("n", "weights"),
    [(62, 2 ** np.arange(62)), (52, 2.0 ** np.arange(52)), (46, 0.5 ** np.arange(46)[::-1])],
    ids=["int64", "whole floats", "fractions of one"],
)
def test_the_least_weight_is_not_taken_for_rounding(n, weights):
    problem = Objective(n, lambda x: x @ weights[::-1], optimum=weights.sum())
    assert reaches(problem, last_bit_wrong(n)) == [False, True, False]


def test_floats_too_large_to_tell_the_optimum_are_refused():
    problem = Objective(100, lambda x: x @ 2.0 ** np.arange(100)[::-1], optimum=2**100 - 1)
    with pytest.raises(ValueError, match="return Python integers"):
        problem.fitness(last_bit_wrong(100)[:1])


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("scale", [1e-30, 1, 1e3])
def test_rounding_neither_hides_the_optimum_nor_exceeds_it(kind, scale):
    for seed in range(30):
        w = (np.random.default_rng(seed).uniform(0.1, 1, 100) * scale).astype(kind)

        def total(x, w=w):
            return np.cumsum(x.astype(kind) * w, axis=1)[:, -1]

        for goal in ({"optimum": w.sum()}, {"target": w.sum()}):
            assert reaches(Objective(100, total, **goal), last_bit_wrong(100)) == [0, 1, 0]
        if kind is np.float64:  # 0 has no last place, so what cancels needs a tolerance
            cost = Objective(
                100, lambda x, w=w: w.sum() - total(x), 0, minimise=True, tolerance=1e-9 * scale
            )
            assert reaches(cost, last_bit_wrong(100)) == [False, True, False]


def wrong_bits(n, most):
    return np.tri(most + 1, n, -1, dtype=int) ^ 1


def test_a_float_near_the_optimum_is_not_it_where_a_neighbour_is_fitter():
    problem = Objective(40, lambda x: (1e5 + x.sum(axis=1) / 64).astype(np.float32), 1e5 + 40 / 64)
    assert reaches(problem, wrong_bits(40, 10)) == [True] + [False] * 10


def test_a_large_penalty_does_not_widen_the_rule_for_floats():
    worth, weight = np.float32([3000, 527.79, 527.59]), np.array([1, 1, 1])

    def knapsack(x):
        return np.where(x @ weight > 2, np.float32(-1e9), x.astype(np.float32) @ worth)

    assert reaches(Objective(3, knapsack, 3527.79), np.array([[1, 0, 1], [1, 1, 0]])) == [0, 1]


@pytest.mark.parametrize("kind", [Fraction, Decimal, sympy.Rational])
def test_exact_types_compare_exactly(kind):
    def fitness(x):
        return [kind("0.3") + kind("1e-20") * int(ones) for ones in x.sum(axis=1)]

    problem = Objective(20, fitness, optimum=kind("0.3") + 20 * kind("1e-20"))
    assert reaches(problem, wrong_bits(20, 8)) == [True] + [False] * 8
    tenths = Objective(3, lambda x: [kind("0.1") * int(k) for k in x.sum(axis=1)], optimum=0.3)
    assert reaches(tenths, last_bit_wrong(3)) == [False, True, False]


def test_a_float_is_not_guessed_to_mean_a_fraction():
    def sixths(x):
        return [Fraction(int(ones), 6) for ones in x.sum(axis=1)]

    with pytest.raises(ValueError, match="give the optimum as a Fraction"):
        Objective(5, sixths, optimum=5 / 6).fitness(last_bit_wrong(5))
    assert reaches(Objective(5, sixths, Fraction(5, 6)), last_bit_wrong(5)) == [0, 1, 0]
    floats = Objective(5, lambda x: x.sum(axis=1) / 6, Fraction(5, 6))
    assert reaches(floats, last_bit_wrong(5)) == [0, 1, 0]


def test_a_tolerance_is_the_whole_rule():
    def fitness(x):
        return x @ [0.1, 0.2, 1e-6]

    assert reaches(Objective(3, fitness, 0.300001, tolerance=2e-6), last_bit_wrong(3)) == [1, 1, 0]
    assert not any(reaches(Objective(2, lambda x: x @ [0.1, 0.7], 0.8, tolerance=0), [[1, 1]]))
    assert all(reaches(Objective(2, lambda x: x @ [0.1, 0.7], 0.8), np.ones((1, 2), int)))


def test_a_small_gap_that_is_real_stays():
    needle = Objective(3, lambda x: x.all(axis=1) * 1e-12, optimum=1e-12)
    assert reaches(needle, last_bit_wrong(3)) == [False, True, False]
    subset_sum = Objective(3, lambda x: abs(x @ [0.5, 0.25, 1] - 0.75 + 1e-11), 0, minimise=True)
    assert not any(reaches(subset_sum, last_bit_wrong(3)))


def test_an_optimum_rounded_by_hand_is_not_reached():
    problem = Objective(2, lambda x: x @ [400, 81.069368], optimum=481.0694)
    assert problem.fitness(np.ones((1, 2), int)) == [481.069368]


def test_a_value_beyond_the_optimum_is_refused_but_a_target_may_be_passed():
    def zeros(x):
        return (1 - x).sum(axis=1)

    with pytest.raises(ValueError, match=r"3.0 exceeds the optimum 0.0, at 000;.*minimise=True"):
        Objective(3, zeros, optimum=0).fitness(last_bit_wrong(3))
    with pytest.raises(ValueError, match=r"0.0 is below the optimum 1.0, at 111"):
        Objective(3, zeros, optimum=1, minimise=True).fitness(last_bit_wrong(3))
    assert reaches(Objective(3, zeros, target=1), last_bit_wrong(3)) == [True, False, True]
    assert reaches(Objective(3, zeros, target=1, minimise=True), last_bit_wrong(3)) == [1, 1, 0]


@pytest.mark.parametrize(
    "of_one_string",
    [
        lambda ind: (np.sum(ind) / len(ind),),
        lambda ind: np.sum(ind) / len(ind),
        lambda ind: sum(1 for bit in ind if bit == 1) / 4,
        lambda ind: Fraction(int(ind[0] + ind[1] + ind[2] + ind[3]), 4),
    ],
)
@pytest.mark.parametrize("rows", [1, 3])
def test_a_function_of_one_string_needs_its_switch(of_one_string, rows):
    strings = last_bit_wrong(4)[:rows]
    with pytest.raises(ValueError, match="vectorized=False"):
        Objective(4, of_one_string, optimum=1).fitness(strings)
    values = Objective(4, of_one_string, optimum=1, vectorized=False).fitness(strings)
    assert values.tolist() == [0.75, 1, 0][:rows]


def test_noise_sees_costs_as_costs():
    problem = Objective(3, binval, minimise=True, noise=lambda values, rng: np.sqrt(values))
    strings = np.array([[1, 0, 0]])
    assert problem.observed(problem.fitness(strings), None, strings) == [-2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"optimum": 1, "target": 1}, "not both"),
        ({"target": float("nan")}, "target must be a number"),
        ({"noise": 0.5}, "noise must be a function"),
        ({"reevaluate": True}, "reevaluate needs noise"),
        ({"minimise": "no"}, "minimise must be True or False"),
        ({"optima": 2}, "needs an optimum"),
        ({"optimum": 7, "optima": 9}, "1 ≤ optima ≤ 8"),
        ({"fitness": lambda x: [None] * len(x)}, "is None at 110"),
        ({"fitness": lambda x: ["1"] * len(x)}, "is '1' at 110"),
        ({"fitness": lambda x: (1, 2), "vectorized": False}, "one number for a string"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Objective(**{"n": 3, "fitness": binval} | arguments).fitness(last_bit_wrong(3))
