"""The theorems' conditions, measured one generation at a time on the worst populations allowed.

"Mean ≤ bound" is a weak test of a bound that is twenty times too high; these are sharp.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import stats

import sim
import theory
from theory import EA, Bound, Jump, LeadingOnes, OneMax, PowerLaw, Tournament, Unitation
from theory.model.problems import Population, Problem
from theory.support.display import digits
from verify import statistics
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, Status, claim
from verify.levels import check_levels
from verify.statistics import ALPHA

PROBLEM = LeadingOnes(n=10)
C = 0.3
POWER_LAW = EA(PowerLaw(C), lam=1000, chi=1)
CLASSIC = EA(Tournament(k=8), lam=3000, chi=1)


def _level_faults(problem: Problem, chi: float) -> Iterator[str]:
    levels = problem.levels(chi)
    values = np.unique(problem.fitness(np.tri(problem.n + 1, problem.n, -1, dtype=int)))

    def is_refuted(upgrade: Sequence[Any]) -> bool:
        claimed = theory.Levels(upgrade, levels.stay)
        found = check_levels(
            problem, claimed, lambda x: values.searchsorted(problem.fitness(x)), chi=chi
        )
        return found.status is Status.REFUTED

    if len(levels) != len(values) - 1 or is_refuted(levels.upgrade):
        yield f"{problem} at χ = {chi} has a wrong level or too high a rate."
        return
    for j, raised in enumerate(levels.upgrade * (1 + 1e-6 * np.eye(len(levels)))):
        if not is_refuted(raised):
            yield f"{problem} at χ = {chi} has a needlessly low upgrade[{j}]."


@claim(DANG, Kind.IDENTITY, Evidence.COMPUTATION)
def levels_are_exact(lab: Lab) -> Outcome:
    """The built-in levels rise strictly, and their rates are exact."""
    problems = [LeadingOnes(9), OneMax(9), Jump(9, 3), Unitation([2, 0, 2, 2, 1, 3, 0, 4, 1, 1])]
    faults = [
        x for problem in problems for chi in (0.3, 1, 4.5) for x in _level_faults(problem, chi)
    ]
    return Outcome(
        not faults,
        "to 1e-6",
        " ".join(faults) or "Every string of four problems at n = 9, at three rates.",
    )


def _children(ea: EA, counts: dict[int, int], lab: Lab) -> Population:
    """The levels of many broods of a population that has ``counts[j]`` members at level j."""
    levels = np.repeat([*counts, 0], [*counts.values(), ea.lam - sum(counts.values())])
    parents = (np.arange(PROBLEM.n) < levels[:, None]).astype(np.int8)
    repeats = 10**6 // ea.lam
    return PROBLEM.fitness(sim.generation(ea, PROBLEM, parents, lab.seed, repeats=repeats))


def _one_generation(bound: Bound, asked: Callable[[float], float], lab: Lab) -> Outcome:
    """(G1) on the last level, and (G2), which ``asked`` states, at three shares below it."""
    ea, last = bound.ea, PROBLEM.n - 1
    members = math.ceil(bound.parameters["gamma0"] * ea.lam)
    trials: list[tuple[Any, Any]] = [
        (_children(ea, {last: members}, lab) > last, bound.conditions["G1"].right)
    ]
    for i in (1, members // 4, members - 1):
        children = _children(ea, {last: i, last - 1: members - i}, lab)
        trials.append((children >= last, asked(i / ea.lam)))
    shares = [(statistics.share(x.sum(), x.size, 1 - ALPHA), least) for x, least in trials]
    return Outcome(
        all(x.high >= least for x, least in shares),
        f"measured/claimed ≥ {digits(min(x.value / least for x, least in shares), 3)}",
        f"A million children of each population, for {ea} on {PROBLEM}.",
    )


@claim(f"{DANG}, Theorem 1", Kind.FINITE_BOUND, Evidence.SIMULATION)
def power_law_conditions(lab: Lab) -> Outcome:
    """(G1) and (G2) hold for one generation from the worst populations."""
    bound = theory.runtime_bound(POWER_LAW, PROBLEM, "power-law")
    scale = (1 + bound.parameters["delta"]) * bound.parameters["gamma0"] ** (1 - C)
    return _one_generation(bound, lambda share: scale * share**C, lab)


@claim("Corus et al. 2018, Theorem 1", Kind.FINITE_BOUND, Evidence.SIMULATION)
def classic_conditions(lab: Lab) -> Outcome:
    """(G1) and (G2) hold for one generation from the worst populations."""
    bound = theory.runtime_bound(CLASSIC, PROBLEM, "classic")
    growth = 1 + bound.parameters["delta"]
    return _one_generation(bound, lambda share: growth * share, lab)


@claim(f"{DANG}, Theorem 1", Kind.IDENTITY, Evidence.COMPUTATION)
def drift_is_least(lab: Lab) -> Outcome:
    """φ is the least drift of (LB) over all 1 ≤ i ≤ γ0λ."""

    def least(exponent: float, growth: float, base: float, lam: int) -> float:
        i, x = np.arange(1, int(base * lam + 1e-9) + 1)[:, None], np.arange(lam + 1)
        p = (1 + growth) * base ** (1 - exponent) * (i / lam) ** exponent
        return float((stats.binom.pmf(x, lam, p) * np.log((1 + x) / (1 + i))).sum(axis=1).min())

    # In the third case the least lies inside the range of i.
    cases = [(0.5, 0.1, 0.1, 50), (0.9, 0.2, 0.3, 1500), (0.94, 0.02, 0.14, 39), (1, 0.3, 0.5, 100)]
    errors = [theory.least_drift(*case) - least(*case) for case in cases]
    chosen = theory.runtime_bound(POWER_LAW, PROBLEM, "power-law").parameters
    errors.append(chosen["phi"] - least(C, chosen["delta"], chosen["gamma0"], POWER_LAW.lam))
    worst = max(map(abs, errors))
    return Outcome(
        worst < 1e-8, f"error {digits(worst, 2)}", "Against the sum over every count and every i."
    )
