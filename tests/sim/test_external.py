import numpy as np
import pytest

import sim
from tests.sim.comparisons import assert_same_law
from theory import EA, LeadingOnes, OneMax, PowerLaw

ioh = pytest.importorskip("ioh")
POWER_LAW = EA(PowerLaw(0.3), lam=20)


def theirs(name, n, instance=1):
    return ioh.get_problem(name, instance, n, ioh.ProblemClass.PBO)


@pytest.mark.parametrize("kind", [OneMax, LeadingOnes])
def test_our_problems_are_theirs(kind):
    ours, other = kind(8), theirs(kind.__name__, 8)
    strings = np.arange(256)[:, None] >> np.arange(8) & 1
    assert list(ours.fitness(strings)) == list(other(strings.tolist()))
    assert ours.optimum == other.optimum.y


@pytest.mark.parametrize("kind", [OneMax, LeadingOnes])
def test_a_shifted_and_scaled_instance_runs_like_ours(kind):
    problem = theirs(kind.__name__, 8, instance=2)
    runs = sim.run(POWER_LAW, problem, runs=300, workers=2)
    assert (runs.best_fitness == problem.optimum.y).all()
    assert problem.state.evaluations == runs.evaluations[-1]
    assert_same_law(runs.runtime, sim.run(POWER_LAW, kind(8), runs=1000).runtime)


def test_an_unknown_optimum_uses_the_budget():
    runs = sim.run(POWER_LAW, theirs("LABS", 12), runs=1, budget=100)
    assert (runs.solved, runs.evaluations) == ([False], [100])


def test_a_problem_to_minimise_is_minimised():
    problem = ioh.wrap_problem(
        lambda x: 3.0 + sum(x), "few-ones", ioh.ProblemClass.INTEGER, dimension=10, lb=0, ub=1
    )
    assert sim.run(POWER_LAW, problem, runs=1, budget=2000).best_fitness == [-3]
    assert problem.state.current_best.y == 3


def test_real_variables_are_refused():
    with pytest.raises(ValueError, match="bit-string problem of ioh"):
        sim.run(POWER_LAW, ioh.get_problem(1, 1, 5, ioh.ProblemClass.BBOB))
