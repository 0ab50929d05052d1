"""Figure 4 of Dang et al. 2022: the best fitness that five algorithms reach on NK landscapes."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sim.studies import collect
from theory import EA, NK, UMDA, Algorithm, OnePlusOne, PowerLaw, Tournament, Truncation
from verify.orderings import Ordering
from verify.verdicts import Lab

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
        rugged = [(k, best) for k, best in self.best.items() if k >= 10]
        return [Ordering.test(f"k={k}", winner, loser, x[winner], x[loser]) for k, x in rugged]


#: Who beats whom, as the paper reports it.
REPORTED = (
    (POWER_LAW, CLIMBER),
    (POWER_LAW, ESTIMATOR),
    (COMMA, POWER_LAW),
    (TOURNAMENT, POWER_LAW),
)


@cache
def contest(lab: Lab, size: Size | None = None) -> Contest:
    """The best fitness of five algorithms on NK landscapes, instance by instance.

    Parameters
    ----------
    lab
        The seed, the workers, and any store from which the runs resume.
    size
        By default `PAPER` in a full lab, and otherwise `SMALL`.

    References
    ----------
    Dang et al. 2022, Figure 4.
    """
    size = size or (PAPER if lab.full else SMALL)
    algorithms = contestants(size.lam)
    problems = [NK(N, k, seed=instance) for instance in range(1, size.instances + 1) for k in KS]
    pairs = [(algorithm, problem) for problem in problems for algorithm in algorithms.values()]
    found = collect(pairs, 1, lab.seed, size.budget, lab.store, lab.workers, lab.progress)
    best = np.reshape([runs.best_fitness for runs in found], (-1, len(KS), len(algorithms)))
    by_k = {k: dict(zip(algorithms, best[:, i].T, strict=True)) for i, k in enumerate(KS)}
    return Contest(size, by_k)
