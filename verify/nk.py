"""DELQ's Figure 4: the best fitness that five algorithms reach on NK landscapes."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

import sim
from sim.studies import collect
from theory import EA, NK, UMDA, OnePlusOne, PowerLaw, Tournament, Truncation
from theory.algorithms import Algorithm
from theory.problems.base import all_strings
from verify.claims import Kind, Lab, Method, Verdict, consistent_if
from verify.orderings import Ordering, judge_orderings

N = 100
KS = (5, 10, 15, 20, 25)
POWER_LAW, CLIMBER, ESTIMATOR = "power law", "(1+1) EA", "UMDA"
COMMA, TOURNAMENT = "(μ,λ) EA", "3-tournament"


def contestants(lam: int) -> dict[str, Algorithm]:
    """Figure 4's algorithms, by name."""
    return {
        POWER_LAW: EA(PowerLaw(c=0.8), lam, chi=1.2),
        CLIMBER: OnePlusOne(chi=1),
        ESTIMATOR: UMDA(lam, ratio=8),
        COMMA: EA(Truncation(ratio=8), lam, chi=2.07),
        TOURNAMENT: EA(Tournament(k=3), lam, chi=1.09812),
    }


@dataclass(frozen=True)
class Size:
    """The scale of the experiment: each algorithm runs once on each instance of each k."""

    instances: int
    lam: int
    budget: int

    def __str__(self) -> str:
        return (
            f"{self.instances} instances for each k, λ = {self.lam:,} "
            f"and {self.budget:,} evaluations"
        )


PAPER = Size(instances=100, lam=20_000, budget=10**8)
SMALL = Size(instances=12, lam=2000, budget=10**6)


@dataclass(frozen=True)
class Contest:
    """``best[k][name]`` holds an algorithm's best fitness on instances 1, 2, …"""

    size: Size
    best: dict[int, dict[str, NDArray[np.float64]]]

    @property
    def scale(self) -> str:
        if self.size == PAPER:
            return f"The paper's size: {PAPER}."
        return f"Smaller than the paper's: {self.size}, where the paper has {PAPER}."

    def orderings(self, winner: str, loser: str) -> list[Ordering]:
        """The paper's tests of two algorithms, for each k ≥ 10."""
        return [
            Ordering.test(f"k={k}", winner, loser, best[winner], best[loser])
            for k, best in self.best.items()
            if k >= 10
        ]


#: Who beats whom, as the paper reports it.
REPORTED = (
    (POWER_LAW, CLIMBER),
    (POWER_LAW, ESTIMATOR),
    (COMMA, POWER_LAW),
    (TOURNAMENT, POWER_LAW),
)


@cache
def contest(lab: Lab, size: Size | None = None) -> Contest:
    """Figure 4, by default at the lab's size. Runs go instance by instance."""
    size = size or (PAPER if lab.full else SMALL)
    algorithms = contestants(size.lam)
    pairs = [
        (algorithm, NK(N, k, seed=instance))
        for instance in range(1, size.instances + 1)
        for k in KS
        for algorithm in algorithms.values()
    ]
    found = collect(pairs, 1, lab.seed, size.budget, lab.store, lab.workers, lab.progress)
    best = np.reshape([runs.best_fitness for runs in found], (-1, len(KS), len(algorithms)))
    by_k = {k: dict(zip(algorithms, best[:, i].T, strict=True)) for i, k in enumerate(KS)}
    return Contest(size, by_k)


def _all_values(problem: NK) -> NDArray[np.float64]:
    return problem.fitness(all_strings(problem.n))


def bits_interact_within_windows(lab: Lab) -> Verdict:
    # A sum of functions of k neighbours has a Walsh coefficient just where the bits fit a window.
    n, k = 10, 4
    present = np.abs(hadamard(2**n, float) @ _all_values(NK(n, k, lab.seed))) > 1e-9
    windows = [sum(1 << (i + j) % n for j in range(k)) for i in range(n)]
    expected = [any(bits & ~window == 0 for window in windows) for bits in range(2**n)]
    return Verdict(
        "In an NK landscape, bits interact exactly within cyclic windows of k",
        "DELQ, Figure 4",
        Kind.IDENTITY,
        Method.SAMPLING,
        consistent_if(np.array_equal(present, expected)),
        "exact",
        f"{present.sum()} Walsh coefficients at n = {n}, k = {k}; expected {sum(expected)}.",
    )


def runs_report_true_values(lab: Lab) -> Verdict:
    problem = NK(n=16, k=10, seed=lab.seed)
    found = [sim.run(x, problem, 20, lab.seed, 400).best_fitness for x in contestants(40).values()]
    true = np.isin(found, _all_values(problem))
    return Verdict(
        "The best fitness of a run on NK is the plain fitness of some string",
        "evobound",
        Kind.IDENTITY,
        Method.SIMULATION,
        consistent_if(true.all()),
        "exact",
        f"{true.sum()} of {true.size} runs of the five algorithms, against all 2^16 strings.",
    )


def _beats(lab: Lab, winner: str, loser: str) -> Verdict:
    found = contest(lab)
    return judge_orderings(
        f"On NK with k ≥ 10, the {winner} beats the {loser}" + ("" if lab.full else " (small)"),
        "DELQ, Figure 4",
        found.orderings(winner, loser),
        found.scale,
    )


def power_law_beats_climber(lab: Lab) -> Verdict:
    return _beats(lab, POWER_LAW, CLIMBER)


def power_law_beats_umda(lab: Lab) -> Verdict:
    return _beats(lab, POWER_LAW, ESTIMATOR)


def truncation_beats_power_law(lab: Lab) -> Verdict:
    return _beats(lab, COMMA, POWER_LAW)


def tournament_beats_power_law(lab: Lab) -> Verdict:
    return _beats(lab, TOURNAMENT, POWER_LAW)


CLAIMS = (
    bits_interact_within_windows,
    runs_report_true_values,
    power_law_beats_climber,
    power_law_beats_umda,
    truncation_beats_power_law,
    tournament_beats_power_law,
)
