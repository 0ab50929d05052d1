import itertools
from fractions import Fraction

import numpy as np
import pytest

import theory


def test_a_subcube_is_as_dense_and_as_sparse_as_its_free_bits():
    cube = [[*bits, *[0] * 12] for bits in itertools.product((0, 1), repeat=4)]
    measures = theory.measure_set(cube)
    assert (measures.density, measures.sparsity) == (Fraction(1, 4), Fraction(1, 4))
    assert measures.inflow == 4  # from 12 bits away, 4 of the 16 strings at r = 15 are in it


def test_levels_by_fitness_deceive_nobody():
    found = theory.deception(theory.OneMax(16), lambda x: x.sum(axis=1))
    assert (found.pairs, found.alpha, found.epsilon, found.distance) == ((), 1, 0, 1)
    assert found.top_is_optimal


def test_jump_under_its_own_fitness_needs_r_flips():
    problem = theory.Jump(9, 3)
    assert theory.deception(problem, problem.fitness).distance == 3


def test_equal_fitness_deceives_and_labels_are_kept():
    found = theory.deception(theory.Unitation([0, 1, 1, 2]), lambda x: 10 * x.sum(axis=1))
    assert found.pairs == ((10, 20),)
    assert not theory.deception(theory.OneMax(3), lambda x: -x.sum(axis=1)).top_is_optimal


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.deception(theory.OneMax(17), np.sum), "n ≤ 16"),
        (lambda: theory.deception(theory.OneMax(4), np.sum), "partition"),
        (lambda: theory.deception(theory.OneMax(4), lambda x: x.mean(axis=1)), "whole number"),
        (lambda: theory.deception(theory.OneMax(12), lambda x: np.arange(len(x))), "1024"),
        (lambda: theory.measure_set([[0, 2]]), "zeros and ones"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
