"""The topic `comparison`: on Jump, where the power law is proved faster or slower than others.

Dang et al. 2022 leave that open, since they have upper bounds only.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import sim
import theory
from theory import EA, Algorithm, Comparison, Enclosure, Jump, OnePlusOne, PowerLaw, Tournament
from theory.support.display import digits
from verify import statistics
from verify.claims import DANG, OURS, Evidence, Kind, Lab, Outcome, claim, span, status_of

LAM = 10_000
#: Tournaments of three, just below their error threshold, as in the paper's experiments.
TOURNAMENT = EA(Tournament(k=3), LAM, chi=1.09)
#: The power law's rivals, by the width of the gap.
RIVALS: dict[str, Callable[[int], Algorithm]] = {
    "3-tournament, χ=1.09": lambda r: TOURNAMENT,
    "(1+1) EA, χ=1": lambda r: OnePlusOne(),
    "(1+1) EA, χ=r": OnePlusOne,
}
#: What stays fixed while another parameter varies.
USUAL_C, USUAL_R = 0.5, 6


def tuned(c: float, r: int) -> EA:
    """The power law at the χ that Theorem 4 recommends."""
    return EA(PowerLaw(c), LAM, chi=round(theory.best_jump_chi(c, r), 2))


@dataclass(frozen=True, eq=False)
class Rivalry:
    """The settings that are compared, and their enclosures, each computed once."""

    n: int
    gaps: tuple[int, ...]
    exponents: tuple[float, ...]
    rates: tuple[float, ...]

    @cache  # noqa: B019 - a lab has one rivalry, and keeps it
    def enclosure(self, algorithm: Algorithm, r: int) -> Enclosure:
        return theory.runtime_enclosure(algorithm, Jump(self.n, r))

    def against(self, rival: str, c: float, r: int) -> Comparison:
        """The tuned power law, first, and a rival."""
        return Comparison((self.enclosure(tuned(c, r), r), self.enclosure(RIVALS[rival](r), r)))

    def outcomes(self, rival: str) -> dict[tuple[int, float], Comparison]:
        """By r and c."""
        return {(r, c): self.against(rival, c, r) for c in self.exponents for r in self.gaps}


@cache
def rivalry(lab: Lab) -> Rivalry:
    if lab.full:
        exponents, rates = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8), tuple(x / 2 for x in range(1, 13))
        return Rivalry(100, tuple(range(2, 11)), exponents, rates)
    return Rivalry(50, (2, 4, 6, 8), (0.2, 0.5, 0.65, 0.8), (0.5, 1, 2, 3, 4, 5))


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION)
def comparisons_agree_with_runs(lab: Lab) -> Outcome:
    """An algorithm that is proved faster is so in runs, by at least the proved factor."""
    pairs = [
        (EA(PowerLaw(0.5), 1000, 1.3), EA(Tournament(3), 1000, 1.09), Jump(20, 4)),
        (EA(PowerLaw(0.5), 1000, 1.3), OnePlusOne(), Jump(20, 4)),
        (EA(PowerLaw(0.3), 1000, 1.0), OnePlusOne(2), Jump(20, 2)),
    ]
    found, is_kept = [], []
    for first, second, problem in pairs:
        proved = theory.compare(first, second, problem)
        if proved.faster is None or proved.slower is None or proved.factor is None:
            continue
        runs, pair = 2000 if lab.full else 400, (proved.faster, proved.slower)
        samples = (sim.run(x, problem, runs, **lab.options).evaluations for x in pair)
        fast, slow = (statistics.mean(sample, 1 - statistics.ALPHA) for sample in samples)
        is_kept.append(slow.high >= proved.factor * fast.low)
        found.append(f"{digits(proved.factor, 3, 'down')} and {digits(slow.value / fast.value, 3)}")
    status = status_of(len(found) == len(pairs), not all(is_kept))
    detail = f"The proved and the measured factors: {'; '.join(found)}."
    return Outcome(status, f"{len(found)} of {len(pairs)} pairs decided", detail)


@claim(f"{DANG}, Theorem 3", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def theorem_3_covers_the_enclosure(lab: Lab) -> Outcome:
    """At χ = 1, E[T] ≤ (1+ε)L·n^r on Jump."""
    known, ea = rivalry(lab), EA(PowerLaw(USUAL_C), LAM)
    terms = {r: theory.leading_term(ea, Jump(known.n, r)).value for r in known.gaps}
    ratios = [term / known.enclosure(ea, r).mean.most for r, term in terms.items()]
    return _covers(ratios, known.n)


@claim(f"{DANG}, Theorem 4", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def theorem_4_covers_the_enclosure(lab: Lab) -> Outcome:
    """At its best χ, E[T] on Jump is at most the rate of Theorem 4."""
    known = rivalry(lab)
    settings = [(tuned(c, r), r) for c in known.exponents for r in known.gaps]
    ratios = [rate_of(ea, known.n, r) / known.enclosure(ea, r).mean.most for ea, r in settings]
    return _covers(ratios, known.n)


def rate_of(ea: EA, n: int, r: int) -> float:
    """What stands inside Theorem 4's O(·)."""
    return float(theory.jump_rate(ea.selection.parameters["c"], ea.chi, n, r, ea.lam))


def _covers(ratios: list[float], n: int) -> Outcome:
    return Outcome(
        all(1 <= ratio < math.inf for ratio in ratios),
        f"term/upper {span(ratios, 2)}",
        f"Against the certified upper bound, on {len(ratios)} settings with n = {n} and "
        f"λ = {LAM}. No finite n could refute this.",
    )
