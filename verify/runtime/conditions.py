"""The theorems' conditions, measured one generation at a time on the worst populations allowed.

"Mean ≤ bound" is a weak test of a bound that is twenty times too high; these are sharp.
"""

import math
from typing import Any

import numpy as np
from scipy import stats

import sim
import theory
from theory import EA, Jump, LeadingOnes, OneMax, PowerLaw, Tournament, Unitation
from theory.display import digits
from theory.numeric import evaluate
from theory.problems import Population, Problem
from theory.runtime import power_law
from theory.runtime.theorem import k, s
from theory.symbols import c, delta, gamma0
from verify import statistics
from verify.claims import Kind, Lab, Method, Status, Verdict, consistent_if
from verify.levels import check_levels
from verify.statistics import ALPHA

PROBLEM = LeadingOnes(n=10)
POWER_LAW = EA(PowerLaw(c=0.3), lam=1000, chi=1)
CLASSIC = EA(Tournament(k=8), lam=3000, chi=1)


def levels_are_exact(lab: Lab) -> Verdict:
    problems = [LeadingOnes(9), OneMax(9), Jump(9, 3), Unitation([2, 0, 2, 2, 1, 3, 0, 4, 1, 1])]
    faults = []
    for problem, chi in ((problem, chi) for problem in problems for chi in (0.3, 1, 4.5)):
        levels = problem.levels(chi)
        values = np.unique(problem.fitness(np.tri(problem.n + 1, problem.n, -1, dtype=int)))

        def status(
            levels: theory.Levels,
            chi: float = chi,
            problem: Problem = problem,
            values: Any = values,
        ) -> Status:
            return check_levels(
                problem, levels, lambda x: values.searchsorted(problem.fitness(x)), chi=chi
            ).status

        if len(levels) != len(values) - 1 or status(levels) is Status.REFUTED:
            faults.append(f"{problem} at χ = {chi} has a wrong level or too high a rate.")
            continue
        for j in range(len(levels)):
            raised = [rate * (1 + 1e-6 * (i == j)) for i, rate in enumerate(levels.upgrade)]
            if status(theory.Levels(raised, levels.stay)) is not Status.REFUTED:
                faults.append(f"{problem} at χ = {chi} has a needlessly low upgrade[{j}].")
    return Verdict(
        "The built-in levels rise strictly, and their rates are exact",
        "DELQ",
        Kind.IDENTITY,
        Method.COMPUTATION,
        consistent_if(not faults),
        "to 1e-6",
        " ".join(faults) or "Every string of four problems at n = 9, at three rates.",
    )


def _children(ea: EA, counts: dict[int, int], lab: Lab) -> Population:
    """The levels of many broods of a population that has ``counts[j]`` members at level j."""
    levels = np.repeat([*counts, 0], [*counts.values(), ea.lam - sum(counts.values())])
    parents = (np.arange(PROBLEM.n) < levels[:, None]).astype(np.int8)
    repeats = 10**6 // ea.lam
    return PROBLEM.fitness(sim.generation(ea, PROBLEM, parents, lab.seed, repeats=repeats))


def _one_generation(ea: EA, base: float, z: Any, asked: Any, lab: Lab) -> tuple[bool, float]:
    """(G1) on the last level, and (G2) at three shares below it: if they stand, and how closely."""
    last, members = PROBLEM.n - 1, math.ceil(base * ea.lam)
    trials = [(_children(ea, {last: members}, lab) > last, z)]
    for i in (1, members // 4, members - 1):
        children = _children(ea, {last: i, last - 1: members - i}, lab)
        trials.append((children >= last, asked(i / ea.lam)))
    shares = [(statistics.share(x.sum(), x.size, 1 - ALPHA), least) for x, least in trials]
    return all(x.high >= least for x, least in shares), min(x.value / least for x, least in shares)


def power_law_conditions(lab: Lab) -> Verdict:
    bound = theory.runtime_bound(POWER_LAW, PROBLEM, "power-law")
    chosen, exponent = bound.parameters, 0.3
    values = {c: exponent, delta: chosen["delta"], gamma0: chosen["gamma0"], k: chosen["k"]}
    scale = evaluate(power_law.K, values)
    z = evaluate(power_law.Z, values | {s: PROBLEM.levels().upgrade[-1]})
    stand, closest = _one_generation(
        POWER_LAW, chosen["gamma0"], z, lambda g: scale * g**exponent, lab
    )
    return Verdict(
        "(G1) and (G2) hold for one generation from the worst populations",
        "DELQ, Theorem 1",
        Kind.FINITE_BOUND,
        Method.SIMULATION,
        consistent_if(stand and bound.applies),
        f"measured/claimed ≥ {digits(closest, 3)}",
        f"A million children of each population, for {POWER_LAW} on {PROBLEM}.",
    )


def classic_conditions(lab: Lab) -> Verdict:
    bound = theory.runtime_bound(CLASSIC, PROBLEM, "classic")
    base, growth = bound.parameters["gamma0"], 1 + bound.parameters["delta"]
    stand, closest = _one_generation(
        CLASSIC, base, bound.conditions["G1"].right, lambda g: growth * g, lab
    )
    return Verdict(
        "(G1) and (G2) hold for one generation from the worst populations",
        "CDEL, Theorem 1",
        Kind.FINITE_BOUND,
        Method.SIMULATION,
        consistent_if(stand and bound.applies),
        f"measured/claimed ≥ {digits(closest, 3)}",
        f"A million children of each population, for {CLASSIC} on {PROBLEM}.",
    )


def drift_is_least(lab: Lab) -> Verdict:
    def least(exponent: float, growth: float, base: float, lam: int) -> float:
        i, x = np.arange(1, int(base * lam + 1e-9) + 1)[:, None], np.arange(lam + 1)
        p = (1 + growth) * base ** (1 - exponent) * (i / lam) ** exponent
        return float((stats.binom.pmf(x, lam, p) * np.log((1 + x) / (1 + i))).sum(axis=1).min())

    cases = [(0.5, 0.1, 0.1, 50), (0.9, 0.2, 0.3, 1500), (0.97, 0.5, 0.4, 200), (1, 0.3, 0.5, 100)]
    errors = [theory.least_drift(*case) - least(*case) for case in cases]
    chosen = theory.runtime_bound(POWER_LAW, PROBLEM, "power-law").parameters
    errors.append(chosen["phi"] - least(0.3, chosen["delta"], chosen["gamma0"], POWER_LAW.lam))
    worst = max(map(abs, errors))
    return Verdict(
        "φ is the least drift of (LB) over all 1 ≤ i ≤ γ0λ",
        "DELQ, Theorem 1",
        Kind.IDENTITY,
        Method.COMPUTATION,
        consistent_if(worst < 1e-8),
        f"error {digits(worst, 2)}",
        "Against the sum over every count and every i.",
    )


CLAIMS = (levels_are_exact, power_law_conditions, classic_conditions, drift_is_least)
