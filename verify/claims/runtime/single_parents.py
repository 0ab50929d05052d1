"""The exact runtimes of single parents, and two published results that they show."""

import math

import numpy as np

import sim
import theory
from theory import EA, HeavyTailed, Jump, MuPlusLambda, OneCommaLambda, OneMax, OnePlusOne
from theory.model.algorithms import Algorithm
from theory.model.problems import Problem
from theory.support.display import digits
from verify.claims import OURS, Evidence, Kind, Lab, Outcome, claim
from verify.claims.runtime.tiny import tiny_mutation

SIMS_ROUNDING = 1e-9
#: 1/ln(e/(e−1)): the children that the (1,λ) EA needs for each unit of ln n.
THRESHOLD_SLOPE = 1 / math.log(math.e / (math.e - 1))


def _exact(algorithm: Algorithm, problem: Problem) -> float:
    return float(theory.runtime_bound(algorithm, problem, "exact"))


@claim(OURS, Kind.IDENTITY, Evidence.SAMPLING)
def single_parents_are_exact(lab: Lab) -> Outcome:
    """With a single parent, both sides are the exact E[T]."""
    rng, faults, cases = np.random.default_rng(lab.seed), [], 400 if lab.full else 60
    for _ in range(cases):
        n, lam = int(rng.integers(2, 16)), int(rng.integers(1, 9))
        mutation = tiny_mutation(rng, n)
        tied = theory.Unitation(rng.integers(0, 5, n + 1))
        choices = [
            (MuPlusLambda(1, lam, mutation), tied),
            (OneCommaLambda(lam, mutation), tied),
            (EA(theory.Truncation(lam), lam, mutation), theory.Unitation(rng.permutation(n + 1))),
        ]
        algorithm, problem = choices[rng.integers(len(choices))]
        least, most = theory.runtime_enclosure(algorithm, problem).mean
        true = sim.exact_runtime(algorithm, problem)
        if not most * (1 - 1e-8) <= true * (1 + SIMS_ROUNDING) <= least * (1 + 1e-8):
            faults.append(f"{algorithm} on {problem}: {least} to {most}, against {true}.")
    return Outcome(
        not faults,
        "to 1e-8",
        " ".join(faults[:3]) or f"{cases} random cases, against the simulator's own exact chain.",
    )


@claim("Rowe and Sudholt 2014", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def comma_threshold(lab: Lab) -> Outcome:
    """On OneMax, the (1,λ) EA is efficient from λ = log_{e/(e−1)} n, and not well below that."""
    lengths = (25, 50, 100, 200, *([400, 800] if lab.full else []))
    above: list[float] = []
    below: list[float] = []
    for n in lengths:
        threshold = THRESHOLD_SLOPE * math.log(n)
        for ratios, lam in ((above, math.ceil(threshold)), (below, math.floor(0.4 * threshold))):
            comma, plus = OneCommaLambda(lam), MuPlusLambda(1, lam)
            ratios.append(_exact(comma, OneMax(n)) / _exact(plus, OneMax(n)))
    is_shown = max(above) < 1.1 and below[-1] > lengths[-1] ** 2 > below[0]
    return Outcome(
        is_shown,
        f"(1,λ)/(1+λ) ≤ {digits(max(above), 3, 'up')} there",
        f"Exact runtimes at n = {', '.join(map(str, lengths))}. At 0.4 of that λ, the ratio to "
        f"the (1+λ) EA is {', '.join(digits(x, 2) for x in below)}. No finite n could refute this.",
    )


@claim("Doerr et al. 2017", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def heavy_tails_gain_on_jump(lab: Lab) -> Outcome:
    """On Jump, heavy-tailed mutation is within O(r^(exponent − 1/2)) of the best rate, and gains
    r^Θ(r) on the rate 1/n.
    """
    n, exponent, gaps = 100, 1.5, (3, 5, 10, 20)
    gains, prices = [], []
    for r in gaps:
        usual, heavy, tuned = (
            _exact(OnePlusOne(mutation), Jump(n, r)) for mutation in (1, HeavyTailed(exponent), r)
        )
        gains.append(usual / heavy)
        prices.append(heavy / tuned / r ** (exponent - 0.5))
    least_gains = [(r / math.e) ** r / r ** (exponent - 0.5) for r in gaps]
    is_shown = max(prices) < 1.5 * min(prices) and all(np.greater(gains, least_gains))
    return Outcome(
        is_shown,
        f"constant {digits(min(prices), 2)} to {digits(max(prices), 2)}",
        f"Exact runtimes of the (1+1) EA at n = {n}, with the exponent {exponent}, against χ = r. "
        f"At r = {', '.join(map(str, gaps))} it is {', '.join(digits(x, 2) for x in gains)} "
        "times as fast as χ = 1. No finite n could refute this.",
    )
