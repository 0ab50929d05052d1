"""Claims on NK landscapes, and on the orderings of Figure 4 of Dang et al. 2022."""

import numpy as np
from scipy.linalg import hadamard

import sim
from theory import NK
from theory.model.problems.problem import all_strings
from verify.claims import DANG, OURS, Evidence, Kind, Lab, Outcome, claim
from verify.nk import CLIMBER, COMMA, ESTIMATOR, POWER_LAW, TOURNAMENT, contest, contestants
from verify.orderings import judge_orderings


@claim(f"{DANG}, Figure 4", Kind.IDENTITY, Evidence.SAMPLING)
def bits_interact_within_windows(lab: Lab) -> Outcome:
    """In an NK landscape, bits interact exactly within cyclic windows of k."""
    # A sum of functions of k neighbours has a Walsh coefficient just where the bits fit a window.
    n, k = 10, 4
    present = np.abs(hadamard(2**n, float) @ NK(n, k, lab.seed).fitness(all_strings(n))) > 1e-9
    windows = [sum(1 << (i + j) % n for j in range(k)) for i in range(n)]
    expected = [any(bits & ~window == 0 for window in windows) for bits in range(2**n)]
    detail = f"{present.sum()} Walsh coefficients at n = {n}, k = {k}; expected {sum(expected)}."
    return Outcome(np.array_equal(present, expected), "exact", detail)


@claim(OURS, Kind.IDENTITY, Evidence.SIMULATION)
def runs_report_true_values(lab: Lab) -> Outcome:
    """The best fitness of a run on NK is the plain fitness of some string."""
    problem = NK(n=16, k=10, seed=lab.seed)
    found = [sim.run(x, problem, 20, lab.seed, 400).best_fitness for x in contestants(40).values()]
    true = np.isin(found, problem.fitness(all_strings(problem.n)))
    detail = f"{true.sum()} of {true.size} runs of the five algorithms, against all 2^16 strings."
    return Outcome(true.all(), "exact", detail)


def _beats(lab: Lab, winner: str, loser: str) -> Outcome:
    return judge_orderings(contest(lab).orderings(winner, loser), contest(lab).scale)


in_figure_4 = claim(f"{DANG}, Figure 4", Kind.EXPERIMENT, Evidence.SIMULATION, is_scaled_down=True)


@in_figure_4
def power_law_beats_climber(lab: Lab) -> Outcome:
    """On NK with k ≥ 10, the power law beats the (1+1) EA."""
    return _beats(lab, POWER_LAW, CLIMBER)


@in_figure_4
def power_law_beats_umda(lab: Lab) -> Outcome:
    """On NK with k ≥ 10, the power law beats the UMDA."""
    return _beats(lab, POWER_LAW, ESTIMATOR)


@in_figure_4
def truncation_beats_power_law(lab: Lab) -> Outcome:
    """On NK with k ≥ 10, the (μ,λ) EA beats the power law."""
    return _beats(lab, COMMA, POWER_LAW)


@in_figure_4
def tournament_beats_power_law(lab: Lab) -> Outcome:
    """On NK with k ≥ 10, the 3-tournament beats the power law."""
    return _beats(lab, TOURNAMENT, POWER_LAW)
