"""More than two alleles."""

from collections.abc import Iterable
from itertools import accumulate, chain, pairwise
from typing import Any

import sympy
from flint import arb

from theory.selections import Selection
from theory.support.arguments import is_symbolic, rational, rational_or_symbolic
from theory.support.numeric import Real, ball, precision, real
from theory.takeover import laws
from theory.takeover.laws import BITS, Law, Outcome, TakeoverTime, elapsed, odds_of, shares_of
from theory.takeover.regimes import proportion
from theory.takeover.schedule import Schedule


def allele_proportions(
    fitness: Iterable[Any], start: Iterable[Any], t: Any, *, selection: Selection | None = None
) -> list[Real | sympy.Expr]:
    """The shares of any number of alleles after t generations, in an infinite population.

    Under proportionate selection allele i has P_i f_i^t / Σ_j P_j f_j^t. Under a ranking
    ``selection`` the share of the best j moves by β, and alleles of equal fitness grow alike.
    Symbols give expressions; a ranking needs the fitness in numbers, for its order.

    Parameters
    ----------
    fitness, start : list
        Each allele's fitness and first share. The shares sum to 1.
    t : number or symbol
    selection : Selection, optional
        A ranking selection, in place of proportionate selection. The fitter share P moves to β(P).

    Examples
    --------
    >>> allele_proportions(fitness=[1, 2, 3], start=[0.5, 0.25, 0.25], t=2)
    [0.13333333333333333, 0.26666666666666666, 0.6]
    """
    alleles = _alleles(fitness, start, selection, rational_or_symbolic)
    t = t if is_symbolic(t) else elapsed("t", t)
    is_formula = is_symbolic(t, selection, *chain(*alleles))
    # The same steps serve formulas and balls.
    number, result = (sympy.S, sympy.S) if is_formula else (ball, real)
    with precision(BITS):
        if selection is None:
            weights = [number(share) * number(value) ** number(t) for value, share in alleles]
            total = sum(weights)
            return [result(weight / total) for weight in weights]
        if is_symbolic(*(value for value, _ in alleles)):
            raise ValueError("fitness must be numbers under a ranking, which needs its order")
        groups = _groups(alleles)
        *tops, _ = accumulate(groups.values())
        if is_formula:
            later = [0, *(proportion(start=top, t=t, selection=selection) for top in tops), 1]
            gains = [high - low for low, high in pairwise(later)]
        else:
            odds = [Law(selection=selection).advance(odds_of(top, 1 - top), t) for top in tops]
            gains = [_share_between(*pair) for pair in pairwise([arb(0), *odds, laws.FIXED])]
        after = dict(zip(groups, gains, strict=True))
        return [result(after[f] * number(x / groups[f]) if x != 0 else 0) for f, x in alleles]


def allele_takeover_time(
    fitness: Iterable[Any], start: Iterable[Any], size: Any, *, selection: Selection | None = None
) -> TakeoverTime:
    """When the fittest of the alleles that are present holds all but one of ``size`` strings.

    Alleles that tie for the best fitness count as one.

    Parameters
    ----------
    fitness, start : list
        Each allele's fitness and first share. The shares sum to 1.
    size : int
    selection : Selection, optional
        A ranking selection, in place of proportionate selection. The fitter share P moves to β(P).

    Examples
    --------
    >>> allele_takeover_time(fitness=[1, 2, 3], start=[0.5, 0.25, 0.25], size=100).generation
    12
    """
    groups, size = _groups(_alleles(fitness, start, selection)), laws.population_size(size)
    (best, share), *others = groups.items()
    if selection is not None:
        return Schedule(size=size, start=share, selection=selection).takeover_time()
    end = 1 - sympy.Rational(1, size)
    with precision(BITS):
        # Against the best, each other allele's odds decay exponentially.
        terms = [(ball(x * (size - 1) / share), ball(best / value).log()) for value, x in others]
        time = _time_to_one(terms) if share < end else arb(0)
        return TakeoverTime.of("proportionate", share, end, Outcome.TAKES_OVER, time)


def _time_to_one(terms: list[tuple[arb, arb]]) -> arb:
    """The t with Σ weight·e^(−rate·t) = 1. Its logarithm is convex, so Newton cannot overshoot."""
    time, tolerance = arb(0), arb(2) ** (-BITS // 2)
    while True:
        parts = [(weight * (-rate * time).exp(), rate) for weight, rate in terms]
        total = sum((part for part, _ in parts), arb(0))
        step = total.log() * total / sum(part * rate for part, rate in parts)
        time = (time + step).mid()
        if not step > tolerance * time:
            return time * arb(1, tolerance)


def _share_between(lower: arb, upper: arb) -> arb:
    (own, rest), (more, less) = shares_of(lower), shares_of(upper)
    return more - own if own < 0.5 else rest - less


def _alleles(fitness: Any, start: Any, selection: Any, read: Any = rational) -> list[Any]:
    """Each allele's fitness and share, checked by ``read``."""
    for name, given in (("fitness", fitness), ("start", start)):
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise ValueError(f"{name} must list a number for each allele, not {given!r}")
    values = [read("fitness", x, above=0 if selection is None else None) for x in fitness]
    shares = [read("start", x, least=0, most=1) for x in start]
    if len(values) != len(shares):
        raise ValueError(f"start must list {len(values)} shares, like fitness, not {len(shares)}")
    total = sum(shares, sympy.S.Zero)
    # Thirds typed as floats miss 1 in their last digit.
    if not is_symbolic(total) and abs(total - 1) > 1e-9:
        raise ValueError(f"start must sum to 1, not {float(total)}")
    return [(value, share / total) for value, share in zip(values, shares, strict=True)]


def _groups(alleles: list[tuple[Any, Any]]) -> dict[sympy.Rational, sympy.Rational]:
    """The share of each fitness that is present, the best first."""
    groups: dict[sympy.Rational, sympy.Rational] = {}
    for value, share in sorted(alleles, key=lambda allele: allele[0], reverse=True):
        if share != 0:
            groups[value] = groups.get(value, 0) + share
    return groups
