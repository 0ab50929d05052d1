"""A user's `numpy.seterr(all="raise")` changes no result."""

import numpy as np
import pytest

import theory
import verify
from theory import EA, LeadingOnes, Levels, OneMax, PowerLaw, Ranking, Tournament
from verify import statistics


def levels_with_rare_flips():
    problem = LeadingOnes(6)
    levels = Levels([1e-101] * 6, [0.9] * 6)
    return verify.check_levels(problem, levels, problem.fitness, chi=1e-99).status


@pytest.mark.parametrize(
    "result",
    [
        lambda: theory.proportion(ratio=2, start=0.5, t=[0, 5000]).tolist(),
        lambda: theory.level_proof(EA(Tournament(8), 10**5), OneMax(9), "classic").at().value,
        lambda: theory.runtime_bound(EA(PowerLaw(0.9), 99, 40), OneMax(99), "classic").remedy,
        lambda: theory.max_sparsity(Ranking(lambda g: 1 - (1 - g) ** 400), alpha=0.5).value,
        lambda: statistics.mean_exceeds(np.ones(1000), 1e9),
        lambda: statistics.share(3, 10**5),
        levels_with_rare_flips,
    ],
)
def test_underflow_is_no_error(result):
    with np.errstate(all="raise"):
        strict = result()
    assert strict == result()
