"""Figure 3 of Dang et al. 2022 on our reconstruction of Funnel, and who escapes its trap."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from sim import Runs
from sim.studies import collect
from theory import EA, Funnel, LeadingOnes, OneMax, OnePlusOne, PowerLaw, Tournament, Truncation
from theory.model.algorithms import Algorithm
from theory.runtime import runtime_enclosure
from theory.selections import Selection
from verify.bounds import BoundVerdict, judge
from verify.orderings import Ordering
from verify.verdicts import Lab

POWER_LAWS = ((PowerLaw(c=0.3), 4.5), (PowerLaw(c=0.8), 1.2))
TOURNAMENTS = ((Tournament(k=2), 0.693), (Tournament(k=3), 1.09812))
TRUNCATION = (Truncation(ratio=8), 2.07)
BUDGET = 10**9  # the paper has none; this one only guards against a run without end
#: The share of runs that must escape, or stay, for the claim that an algorithm does.
NEARLY_ALL = 0.9
#: Qin and Lehre's medians for the 3-tournament on the original Funnel, over n² ln n, by n.
ORIGINAL_MEDIANS = {100: 702, 130: 718, 160: 868, 190: 928}


def population_size(n: int) -> int:
    """λ = 10⁴ ln n, rounded down."""
    return int(10**4 * math.log(n))


def short_name(algorithm: Algorithm) -> str:
    """An algorithm without its λ, which follows from n."""
    return str(algorithm).replace(f" λ={algorithm.lam},", "")


def scaled_runtime(runtime: Any, n: int) -> Any:
    """Runtimes in units of n² ln n, as Figure 3 shows them."""
    return runtime / (n**2 * math.log(n))


def fates(runs: Runs) -> tuple[int, int]:
    """How many runs ended at the local optimum 1^v 0^(n−v), and how many beat it."""
    funnel = runs.problem
    assert isinstance(funnel, Funnel)
    local_optimum = funnel.fitness((np.arange(funnel.n) < funnel.v).astype(int))
    stayed, escaped = runs.best_fitness == local_optimum, runs.best_fitness > local_optimum
    return int(stayed.sum()), int(escaped.sum())


@dataclass(frozen=True)
class Race:
    """Figure 3's runs: for each n, those of the power laws and then of the tournaments."""

    by_n: dict[int, list[Runs]]
    scale: str

    @property
    def everything(self) -> list[Runs]:
        return [runs for group in self.by_n.values() for runs in group]

    @cached_property
    def verdicts(self) -> list[BoundVerdict]:
        """The certified bounds on the mean of `everything`, each judged by its runs."""
        return [judge(runtime_enclosure(x.algorithm, x.problem), x) for x in self.everything]

    def gains_on_original(self) -> dict[int, float]:
        """By what share the 3-tournament's median lies below that on the original Funnel."""
        return {
            n: 1 - float(np.median(scaled_runtime(self.by_n[n][-1].runtime, n))) / original
            for n, original in ORIGINAL_MEDIANS.items()
            if n in self.by_n
        }

    def orderings(self) -> list[Ordering]:
        """At each n, each power law against each tournament."""
        split, found = len(POWER_LAWS), []
        for n, group in self.by_n.items():
            for fast, slow in product(group[:split], group[split:]):
                names = short_name(fast.algorithm), short_name(slow.algorithm)
                found.append(Ordering.test(f"n={n}", *names, -fast.runtime, -slow.runtime))
        return found


@cache
def race(lab: Lab) -> Race:
    """The runtimes of two power laws and two tournaments on our reconstruction of Funnel.

    Parameters
    ----------
    lab
        A full one makes 100 runs at each n = 100, 110, …, 190; any other, 12 runs at n = 100.

    References
    ----------
    Dang et al. 2022, Figure 3.
    """
    lengths, runs = (range(100, 200, 10), 100) if lab.full else (range(100, 101), 12)
    settings = POWER_LAWS + TOURNAMENTS
    pairs = [(EA(x, population_size(n), chi), Funnel(n)) for n in lengths for x, chi in settings]
    found = collect(pairs, runs, lab.seed, BUDGET, lab.store, lab.workers, lab.progress)
    small = f"Small: {runs} runs at n = {lengths[0]}; the paper has 100 at each n up to 190."
    scale = "The paper's size: 100 runs at each n from 100 to 190." if lab.full else small
    return Race({n: [x for x in found if x.problem.n == n] for n in lengths}, scale)


@cache
def trapped(lab: Lab) -> list[Runs]:
    """Truncation and the (1+1) EA at n = 100, for longer than Figure 3's slowest setting needs.

    Parameters
    ----------
    lab
        A full one makes 100 runs of 10^8 evaluations; any other, 10 runs of half as many.
    """
    runs, budget = (100, 10**8) if lab.full else (10, 5 * 10**7)
    algorithms = _large_ea(*TRUNCATION), OnePlusOne()
    pairs = [(algorithm, Funnel(n=100)) for algorithm in algorithms]
    return collect(pairs, runs, lab.seed, budget, lab.store, lab.workers, lab.progress)


@cache
def published_medians(lab: Lab) -> dict[float, Runs]:
    """Our runs of two settings on OneMax and LeadingOnes, by the median that Qin and Lehre report.

    These functions are not in doubt. The medians are of 30 runs at n = 100, read off Figure 3 of
    Qin and Lehre (PPSN 2022).

    Parameters
    ----------
    lab
        A full one makes 400 runs of each setting; any other, 40.
    """
    n, tournament, truncation = 100, _large_ea(*TOURNAMENTS[1]), _large_ea(*TRUNCATION)
    theirs = {
        (tournament, OneMax(n)): 6800 * n * math.log(n),
        (truncation, OneMax(n)): 3500 * n * math.log(n),
        (tournament, LeadingOnes(n)): 700 * n**2,
        (truncation, LeadingOnes(n)): 357 * n**2,
    }
    runs = 400 if lab.full else 40
    found = collect(list(theirs), runs, lab.seed, BUDGET, lab.store, lab.workers, lab.progress)
    return dict(zip(theirs.values(), found, strict=True))


def _large_ea(selection: Selection, chi: float) -> EA:
    return EA(selection, population_size(100), chi)
