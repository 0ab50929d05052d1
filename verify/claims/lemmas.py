"""Claims on the lemmas of Dang et al. 2022: proved by sympy where it can, and sampled."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy

from theory import least_drift, lemmas
from theory.lemmas import a, b, x
from theory.support import conditions
from theory.support.display import digits
from theory.support.numeric import evaluate
from theory.symbols import c, chi, delta, n
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, claim, status_of

SAMPLES = 300
DRIFT = {"c": 0.5, "delta": 0.1, "gamma0": 0.1}
LAMS = (10, 20, 50, 100, 200, 500, 10**3, 10**4, 10**5, 10**6)

Values = Mapping[sympy.Symbol, Any]
odds = sympy.Symbol("t", positive=True)  # t/(1 + t) is any number in (0, 1)


@cache
def drifts(lab: Lab) -> dict[int, float]:
    """The true φ of (LB) at each λ."""
    return {lam: least_drift(**DRIFT, lam=lam) for lam in LAMS}


@claim(f"{DANG}, Lemma 2", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def drift_reaches_its_limit(lab: Lab) -> Outcome:
    """For large γ0λ, φ is at least ln(1 + abδ/(1 + b))."""
    # At i = γ0λ the term of (LB) tends to ln(1 + δ), so no limit of φ can be greater.
    slack = (1 + delta - sympy.exp(lemmas.LIMITING_DRIFT)).subs(a, odds / (1 + odds))
    limit, found = lemmas.limiting_drift(DRIFT["delta"]), drifts(lab)
    short = [lam for lam, phi in found.items() if phi < limit]
    is_below = sympy.factor(slack).is_positive  # None where sympy does not know
    corners = ({delta: 1, odds: t, b: value} for t in (1, 1000) for value in (2, 1000))
    is_too_high = any(evaluate(slack, corner) < 0 for corner in corners)
    return Outcome(
        status_of(is_below and LAMS[-1] not in short, is_too_high),
        f"φ/limit = {digits(found[LAMS[-1]] / limit, 3)}",
        f"With c = 0.5, δ = γ0 = 0.1, a = 3/4 and b = 2, up to λ = {LAMS[-1]}. It is only a "
        f"limit: φ falls short of it at λ = {', '.join(map(str, short)) or 'none of these'}.",
    )


def rises_from_zero(gap: sympy.Expr, *variables: sympy.Symbol) -> bool:
    """Whether sympy proves gap > 0 by differentiating in each variable in turn.

    Before each step the expression must vanish where that variable does; the last is positive.
    """
    for variable in variables:
        gap = sympy.simplify(gap)
        if sympy.simplify(gap.subs(variable, 0)) != 0:
            return False
        gap = gap.diff(variable)
    return bool(sympy.factor(sympy.simplify(gap).subs(c, odds / (1 + odds))).is_positive)


def _gap(relation: sympy.Rel) -> sympy.Expr:
    return (relation.gts - relation.lts).doit()


def _sampled(
    lab: Lab,
    lemma: int,
    relations: Sequence[sympy.Rel],
    point: Callable[[np.random.Generator], Values],
    proved: bool | None = None,
) -> Outcome:
    """Sample the relations in ball arithmetic. ``proved`` is None where no proof was tried."""
    rng = np.random.default_rng([lab.seed, lemma])
    explicit = [y.func(y.lhs.doit(), y.rhs.doit(), evaluate=False) for y in relations]
    found = [conditions.certify("", y, point(rng)).status for _ in range(SAMPLES) for y in explicit]
    held = found.count(conditions.Truth.HOLDS)
    is_shown = held == len(found) if proved is None else proved
    how = "Proved by the sign of a derivative, and" if proved else "Not proved symbolically, but"
    tightness = "proved" if proved else f"{held} of {len(found)} points"
    detail = f"{how} certified at {held} of {len(found)} random points."
    return Outcome(status_of(is_shown, conditions.Truth.FAILS in found), tightness, detail)


@claim(f"{DANG}, Lemma 13", Kind.FINITE_BOUND, Evidence.SAMPLING)
def no_flip_is_likely(lab: Lab) -> Outcome:
    """(1 − χ/n)^n ≥ (1 − δ)e^−χ once n ≥ (χ + δ)χ/δ."""

    def point(rng: np.random.Generator) -> Values:
        values = {chi: 10 ** rng.uniform(-1, 2), delta: 10 ** rng.uniform(-4, 0)}
        least = int(np.ceil(evaluate(lemmas.LONG_ENOUGH.lts, values)))
        return values | {n: least * int(rng.choice([1, 1, 2, 100]))}

    return _sampled(lab, 13, [lemmas.NO_FLIP], point)


@claim(f"{DANG}, Lemma 14", Kind.FINITE_BOUND, Evidence.SYMBOLIC)
def success_is_likely(lab: Lab) -> Outcome:
    """1 − (1 − x)^n ≥ 1 − e^−xn ≥ xn/(1 + xn) for 0 ≤ x ≤ 1."""

    def point(rng: np.random.Generator) -> Values:
        trials = int(10 ** rng.uniform(0, 6))
        return {n: trials, x: min(1, 10 ** rng.uniform(-4, 1) / trials)}

    first, second = lemmas.AT_LEAST_ONCE
    # The first compares two positive powers, so compare their logarithms, with x = t/(1 + t).
    sides = ((1 - side).subs(x, odds / (1 + odds)) for side in (first.lts, first.gts))
    larger, smaller = (sympy.expand_log(sympy.log(sympy.factor(y)), force=True) for y in sides)
    proved = rises_from_zero(larger - smaller, odds)
    proved &= rises_from_zero(_gap(second) * (1 + x * n) * sympy.exp(x * n), x, x)
    return _sampled(lab, 14, lemmas.AT_LEAST_ONCE, point, proved)


def _any_chord(rng: np.random.Generator) -> Values:
    return {a: 10 ** rng.uniform(-4, 2), b: 10 ** rng.uniform(-4, 2), c: rng.uniform(0.001, 0.999)}


@claim(f"{DANG}, Lemma 15", Kind.FINITE_BOUND, Evidence.SYMBOLIC)
def chord_lies_between_slopes(lab: Lab) -> Outcome:
    """A chord of γ^c lies between the slopes at its ends."""
    upper, lower = (sympy.expand_mul(_gap(y) * b) for y in lemmas.CHORD_BETWEEN_SLOPES)
    proved = rises_from_zero(upper, b, b) and rises_from_zero(lower, b)
    return _sampled(lab, 15, lemmas.CHORD_BETWEEN_SLOPES, _any_chord, proved)


@claim(f"{DANG}, Lemma 16", Kind.FINITE_BOUND, Evidence.SYMBOLIC)
def chord_falls(lab: Lab) -> Outcome:
    """A chord of γ^c flattens as it moves right or grows."""
    in_a, in_b = map(_gap, lemmas.CHORD_FALLS)
    proved = all(rises_from_zero(sympy.expand_mul(y), b) for y in (in_a * b, in_b * b**2))
    return _sampled(lab, 16, lemmas.CHORD_FALLS, _any_chord, proved)


@claim(f"{DANG}, Lemma 17", Kind.FINITE_BOUND, Evidence.SYMBOLIC)
def power_is_subadditive(lab: Lab) -> Outcome:
    """(a + b)^c ≤ a^c + b^c."""
    proved = rises_from_zero(_gap(lemmas.SUBADDITIVE), b, a)
    return _sampled(lab, 17, [lemmas.SUBADDITIVE], _any_chord, proved)
