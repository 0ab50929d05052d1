"""Reproductive rates and the conditions for exponential runtime, against formulas and runs."""

import math
from itertools import product

import numpy as np
import sympy

import sim
import theory
from theory import EA, HeavyTailed, LinearRanking, OneMax, PowerLaw, Ranking, Tournament, Truncation
from theory.selections import Selection
from theory.support.display import digits
from verify import statistics
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, claim
from verify.statistics import ALPHA


@claim(f"{DANG}, Eq. (4)", Kind.IDENTITY, Evidence.COMPUTATION)
def equation_4_is_the_threshold(lab: Lab) -> Outcome:
    """The threshold is (1 − c) ln λ, or ln k, ln η, ln(λ/μ)."""
    errors, decided = [], []
    for c, lam in product((0.1, 0.5, 0.75, 0.99), (2, 250, 10**4, 10**9)):
        line = (1 - c) * math.log(lam)
        errors.append(abs(theory.error_threshold(PowerLaw(c), lam) / line - 1))
        for factor in (1.099, 1.101):
            above = theory.threshold_conditions(EA(PowerLaw(c), lam, factor * line), 0.1)["above"]
            decided.append(above.holds == (factor > 1.1))
    constant: dict[Selection, float] = {Tournament(3): 3, LinearRanking(1.5): 1.5, Truncation(8): 8}
    constant[theory.ExponentialRanking(2)] = 2 / (1 - math.exp(-2))
    # Both sides of this kink start at 0, and the flatter one comes first.
    constant[Ranking(lambda g: sympy.Min(sympy.log(1 + 9 * g, 10), 3 * g / (1 + 2 * g)))] = 3
    errors += [abs(theory.error_threshold(x) / math.log(rate) - 1) for x, rate in constant.items()]
    return Outcome(
        max(errors) < 1e-12 and all(decided),
        f"relative error {digits(max(errors), 2)}",
        "ln(λβ(1/λ)) and ln β′(0), as computed from β, against the closed forms.",
    )


@claim("α0·p0 = 1", Kind.IDENTITY, Evidence.SIMULATION)
def best_replaces_itself(lab: Lab) -> Outcome:
    """At the threshold, the best member leaves one copy on average."""
    n, lam, generations = 12, 12, 40_000
    # No two members tie, and the best, 1^n, is too far from the others for their children.
    parents = np.arange(lam)[:, None] >> np.arange(n) & 1
    parents[-1] = 1
    problem = theory.Objective(n, lambda x: x @ (1 << np.arange(n)))
    mixed = Ranking(lambda g: (g + g**0.5) / 2)
    shares = []
    for selection in (PowerLaw(0.5), Tournament(3), LinearRanking(2), Truncation(4), mixed):
        ea = EA(selection, lam, theory.error_threshold(selection, lam, n))
        children = sim.generation(ea, problem, parents, lab.seed, repeats=generations)
        shares.append(statistics.share(children.all(axis=-1).sum(), generations * lam, 1 - ALPHA))
    copies = [lam * x.value for x in shares]
    return Outcome(
        all(1 / lam in x for x in shares),
        f"{min(copies):.3f} to {max(copies):.3f} copies",
        f"{generations} generations for each of {len(shares)} selections, at n = {n}, λ = {lam}.",
    )


@claim("α0·p0, with p0 the chance of no flip", Kind.IDENTITY, Evidence.SIMULATION)
def prediction_fits_other_mutations(lab: Lab) -> Outcome:
    """Under any mutation, the best member leaves α0·p0 copies."""
    n, lam, generations = 40, 12, 40_000
    parents = np.tri(lam, n, -1, dtype=int)  # no two tie, and all are far from the best, 1^n
    parents[-1] = 1
    agreed = []
    for mutation in (HeavyTailed(1.5), theory.FlipLaw({0: 1, 1: 2, 3: 1}), theory.Flips(1)):
        ea = EA(Tournament(3), lam, mutation=mutation)
        children = sim.generation(ea, OneMax(n), parents, lab.seed, repeats=generations)
        share = statistics.share(children.all(axis=-1).sum(), generations * lam, 1 - ALPHA)
        agreed.append(theory.predict_threshold(ea, n).copies / lam in share)
    return Outcome(
        all(agreed),
        f"{sum(agreed)} of {len(agreed)} mutations",
        f"{generations} generations of a 3-tournament for each, at n = {n}, λ = {lam}.",
    )


@claim("evobound's prediction", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def heavy_tailed_runs_follow_the_prediction(lab: Lab) -> Outcome:
    """With heavy-tailed mutation, runs stall where α0·p0 < 1."""
    n, runs = 300, 5
    outcomes = []
    for k in (4, 8):  # on either side of 1/p0, which is about 5.7
        ea = EA(Tournament(k), 500, mutation=HeavyTailed(1.5))
        finished = int(sim.run(ea, OneMax(n), runs, lab.seed, 5000 * n).solved.sum())
        outcomes.append((k, theory.predict_threshold(ea, n), finished))
    agrees = all(finished == (0 if x.exceeded else runs) for _, x, finished in outcomes)
    return Outcome(
        agrees,
        ", ".join(f"{finished} of {runs} at {x.copies:.2f}" for _, x, finished in outcomes),
        f"The runs that finish on OneMax({n}) within 5000n evaluations, at the α0·p0 of a "
        f"{outcomes[0][0]}- and of an {outcomes[1][0]}-tournament. This is not a theorem.",
    )


def _printed_conditions(c: float, lam: int, chi: float, n: int, a: int, b: int) -> list[bool]:
    psi = (1 - c) * math.log(lam) / chi + 0.05
    return [
        b <= n / chi,
        lam < (0.9 * (b - a) / (2.9 * 1.9)) ** (1 / (1 - c)),
        psi < 1,
        psi < 1 and b / n < min(1 / 5, (1 - math.sqrt(psi * (2 - psi))) / 2),
    ]


@claim(f"{DANG}, Theorem 12", Kind.IDENTITY, Evidence.ENCLOSURE)
def theorem_12_conditions(lab: Lab) -> Outcome:
    """Theorem 12's conditions are as printed, and exclude Figure 2."""
    agreed, applies = [], 0
    for c, lam, chi, b in product((0.3, 0.75), (5, 200), (1.1, 4.3, 9.7), (23, 131, 431)):
        found = theory.negative_drift_conditions(EA(PowerLaw(c), lam, chi), 2000, 3, b, 0.05, 0.9)
        holds = [found[name].holds for name in "b123"]
        agreed.append(holds == _printed_conditions(c, lam, chi, 2000, 3, b))
        applies += all(holds)
    # b = 19 is the most that (3) allows at n = 100, and λ = 250 the least of Figure 2.
    ea = EA(PowerLaw(0.5), 250, 4.7)
    on_lam = theory.negative_drift_conditions(ea, 100, b=19)["1"]
    return Outcome(
        all(agreed) and not on_lam.holds,
        f"n = 100, c = 0.5 needs λ < {digits(on_lam.right, 2, 'up')}",
        f"{len(agreed)} settings against plain floats; all four conditions hold in {applies}.",
    )


@claim(f"{DANG}, Eq. (4)", Kind.ASYMPTOTIC, Evidence.SIMULATION)
def runs_stall_above_the_threshold(lab: Lab) -> Outcome:
    """Above the threshold, the runtime is exponential."""
    lengths, lam, runs = (50, 200, 800), 2000, 10
    selections = (PowerLaw(0.5), Tournament(3), Truncation(8))

    def finished(factor: float, n: int) -> int:
        eas = (EA(x, lam, factor * theory.error_threshold(x, lam)) for x in selections)
        return sum(int(sim.run(x, OneMax(n), runs, lab.seed, 10**4 * n).solved.sum()) for x in eas)

    below, above = ([finished(factor, n) for n in lengths] for factor in (0.7, 1.3))
    total = runs * len(selections)
    return Outcome(
        (below[-1], above[-1]) == (total, 0),
        f"{above[-1]} of {total} runs finish at n = {lengths[-1]}",
        f"On OneMax with n = {lengths} and 10,000n evaluations, {above} runs finish at 1.3 times "
        f"the threshold, and {below} at 0.7 times. Simulation cannot refute a rate of growth.",
    )
