"""The shares of two or more alleles, and their takeover times.

Two alleles have the regimes of Noever and Baskaran. More have only the exact law.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray

from theory.model import LinearRanking, PowerLaw, Selection, Tournament, Truncation
from theory.model.spec import choose
from theory.support.arguments import is_symbolic, listed, plain, rational
from theory.support.display import Result, Table
from theory.support.numeric import Real, ball, enclose, evaluate, precision, real
from theory.takeover import formulas, laws
from theory.takeover.formulas import DECAY, EXACT, GROWTH, NEUTRAL, P0, REGIMES, Pf, Regime, r
from theory.takeover.laws import BITS, Law, Outcome, TakeoverTime, elapsed, odds_of, shares_of
from theory.takeover.schedule import Schedule

CASES = ("worst", "average")


def proportion(
    ratio: Any = None,
    start: Any = None,
    t: Any = None,
    *,
    regime: str = "exact",
    selection: Selection | None = None,
    complement: bool = False,
) -> Real | sympy.Expr | NDArray[np.float64]:
    """The share P_t of an allele that is ``ratio`` times as fit, in an infinite population.

    Numbers give a number, and symbols an expression. Lists or arrays are broadcast together, and
    give an array of floats.

    Parameters
    ----------
    ratio : number or symbol
        How many times as fit the allele is as its rival.
    start, t : number or symbol
        The first share, and the number of generations.
    regime : {"exact", "long-time", "growth", "decay", "neutral"}
        All but the first are approximations. "long-time" is "growth" for r > 1, "decay" for r < 1
        and "neutral" for r = 1.
    selection : Selection, optional
        A ranking selection, in place of proportionate selection. The fitter share P moves to β(P).
    complement : bool
        Give 1 − P_t instead, to full accuracy.

    References
    ----------
    Eqs. 14 (exact), 8 (growth), 19 (decay) and 34 (neutral) of Noever and Baskaran.

    Examples
    --------
    >>> proportion(ratio=3, start=0.5, t=[0, 1, 2])
    array([0.5 , 0.75, 0.9 ])
    >>> proportion(ratio=2, start=0.5, t=3)
    0.8888888888888888
    >>> proportion(ratio=2, start=0.01, t=2000, complement=True)
    8.62271171805...e-601
    """
    if any(np.ndim(x) for x in (ratio, start, t)):
        return _on_arrays(np.broadcast_arrays(ratio, start, t), regime, selection, complement)
    chosen = _regime(regime, ratio, selection)
    if selection is None and (chosen is not EXACT or is_symbolic(ratio, start, t)):
        return _value(chosen, "complement" if complement else "share", ratio, start, t)
    if is_symbolic(start, t, selection):
        return _ranking_share(selection, _share("start", start), _time(t), complement)
    law, start, t = Law(ratio, selection), _share("start", start), _time(t)
    with precision(BITS):
        own, rest = shares_of(law.advance(odds_of(start, 1 - start), t))
        return real(rest if complement else own)


def _on_arrays(arrays: Any, regime: str, selection: Any, complement: bool) -> NDArray[np.float64]:
    if is_symbolic(selection, *(x for each in arrays if each.dtype == object for x in each.flat)):
        raise ValueError("ratio, start, t and selection must hold no symbol beside an array")
    is_plain = all(array.dtype.kind in "iuf" and array.size for array in arrays)
    if is_plain and _regime(regime, arrays[0].min(), selection) is EXACT:
        for extreme in (np.min, np.max):  # each range holds all values if it holds these
            _checked(*map(extreme, arrays))
        ratios, starts, times = (array.astype(float) for array in arrays)
        with np.errstate(all="ignore"):
            log_odds = np.log(starts) - np.log1p(-starts) + times * np.log(ratios)
            return 1 / (1 + np.exp(log_odds if complement else -log_odds))
    each = partial(proportion, regime=regime, selection=selection, complement=complement)
    shares = [float(each(*point)) for point in zip(*(array.flat for array in arrays), strict=True)]
    return np.reshape(shares, arrays[0].shape)


def proportion_error(
    ratio: Any, start: Any, t: Any, *, regime: str = "long-time"
) -> Real | sympy.Expr:
    """An approximate share less the exact one, to full accuracy however small it is.

    Parameters
    ----------
    ratio, start, t, regime
        As in `proportion`.

    Examples
    --------
    >>> proportion_error(ratio=2, start=0.5, t=3)
    -0.08888888888888889
    """
    return _value(_regime(regime, ratio, None), "share_error", ratio, start, t)


def takeover_time(
    ratio: Any = None,
    size: Any = None,
    *,
    case: str = "worst",
    start: Any = None,
    end: Any = None,
    regime: str = "exact",
    selection: Selection | None = None,
) -> TakeoverTime | sympy.Expr:
    """How long an allele needs to take over all but one of ``size`` strings.

    For r < 1 the allele is lost instead, and the time is that down to one copy. For r = 1 it never
    gets there. Symbols give an expression, which is a time only where it is not negative.

    Parameters
    ----------
    ratio, regime, selection
        As in `proportion`.
    size : int or symbol
    case : {"worst", "average"}
        The worst case starts from one copy, or from all but one if the allele is lost. The average
        case starts from one half.
    start, end : number or symbol, optional
        Other shares to go from and to. With both, no size is needed.

    References
    ----------
    Eqs. 15 to 17 of Noever and Baskaran.

    Examples
    --------
    >>> takeover_time(ratio=1.1, size=1000)
    Infinite population, proportionate, r=1.1: exact law
      share                   0.001 → 0.999
      the allele              takes over
      generations             144.932
      first whole generation  145
    >>> takeover_time(ratio=0.5, size=100).outcome
    <Outcome.LOST: 'is lost'>
    """
    chosen, case = _regime(regime, ratio, selection), choose("case", case, CASES)
    if case == "average" and start is not None:
        raise ValueError(f"start must be left out in the average case, which sets it, not {start}")
    symbolic = is_symbolic(ratio, size, start, end, selection)
    falls = chosen is DECAY or (selection is None and (_ratio(ratio) - 1).is_negative)
    if size is not None or start is None or end is None:
        size = size if is_symbolic(size) else sympy.Integer(laws.population_size(size))
        first, last = (1 - 1 / size, 1 / size) if falls else (1 / size, 1 - 1 / size)
        if start is None:
            start = first if case == "worst" else sympy.S.Half
        if end is None and not symbolic:
            exact = Schedule(ratio, size, start, selection=selection).takeover_time()
            return _approximated(exact, chosen, ratio)
        end = last if end is None else end
    start, end = _share("start", start), _share("end", end)
    if not symbolic:
        return _approximated(_between(Law(ratio, selection), start, end), chosen, ratio)
    if selection is not None:
        odds = [sympy.cancel(share / (1 - share)) for share in (start, end)]
        time = _closed_form(selection).time_between(*odds)
        return time.replace(sympy.log, lambda argument: sympy.log(sympy.together(argument)))
    return NEUTRAL.time if _ratio(ratio) == 1 else chosen.time_between(start, end, _ratio(ratio))


def _between(law: Law, start: sympy.Rational, end: sympy.Rational) -> TakeoverTime:
    with precision(BITS):
        odds = odds_of(start, 1 - start)
        outcome = Outcome.LOST if law.direction(odds) < 0 else Outcome.TAKES_OVER
        return TakeoverTime.of(str(law), start, end, outcome, law.time(odds, odds_of(end, 1 - end)))


def _approximated(exact: TakeoverTime, regime: Regime, ratio: Any) -> TakeoverTime:
    """The exact result in another regime. Where there is no way to go, they agree."""
    if regime is EXACT or exact.outcome is Outcome.NEVER or exact.value == 0:
        return replace(exact, regime=regime.name)
    values = {r: _ratio(ratio), P0: exact.start, Pf: exact.end}
    with precision(BITS):
        time = enclose(regime.time, values)
        result = TakeoverTime.of(exact.selection, exact.start, exact.end, exact.outcome, time)
    return replace(result, regime=regime.name, error=evaluate(regime.time_error, values))


def _regime(name: str, ratio: Any, selection: Selection | None) -> Regime:
    name = choose("regime", name, [*REGIMES, "long-time"])
    if selection is not None or ratio is None:
        if ratio is not None or not is_symbolic(selection):
            Law(ratio, selection)
        if name != "exact":
            raise ValueError(f"regime must be exact under a ranking selection, not {name!r}")
    if name == "exact":
        return EXACT
    fitting = {1: GROWTH, -1: DECAY, 0: NEUTRAL}.get(sympy.sign(_ratio(ratio) - 1))
    if name == "long-time":
        if fitting is None:
            raise ValueError(f"regime must say growth or decay for ratio {ratio}, not {name!r}")
        return fitting
    if fitting not in (None, REGIMES[name]):
        shown = ratio if is_symbolic(ratio) else plain(ratio)
        raise ValueError(f"regime must be exact or {fitting.name} at ratio {shown}, not {name!r}")
    return REGIMES[name]


def _checked(ratio: Any, start: Any, t: Any) -> dict[sympy.Symbol, sympy.Expr]:
    return {r: _ratio(ratio), P0: _share("start", start), formulas.t: _time(t)}


def _value(regime: Regime, part: str, ratio: Any, start: Any, t: Any) -> Real | sympy.Expr:
    values = _checked(ratio, start, t)
    if regime is DECAY and values[P0] == 1:
        raise ValueError("start must be below 1 in the decay regime, not 1")
    if is_symbolic(ratio, start, t):
        return getattr(regime, part).subs(values, simultaneous=True)
    return evaluate(getattr(regime, part), values)


def _ranking_share(selection: Any, start: Any, t: Any, complement: bool) -> sympy.Expr:
    own, rest = sympy.symbols("own rest", positive=True)
    odds = _closed_form(selection).odds_after(own / rest, t)
    share = sympy.simplify(sympy.simplify(odds / (1 + odds)).subs(own + rest, 1))
    share = share.subs({own: start, rest: 1 - start}, simultaneous=True)
    share = sympy.Min(1, share) if isinstance(selection, Truncation) else share
    return 1 - share if complement else share


def _closed_form(selection: Any) -> laws.Scale:
    scale = laws.scale_of(selection)
    if scale is None:
        raise ValueError(f"selection {selection} has no closed form: give numbers, not symbols")
    return scale


def _ratio(ratio: Any) -> sympy.Expr:
    return ratio if is_symbolic(ratio) else Law(ratio).ratio


def _share(name: str, share: Any) -> sympy.Expr:
    return share if is_symbolic(share) else rational(name, share, least=0, most=1)


def _time(t: Any) -> sympy.Expr:
    return t if is_symbolic(t) else elapsed("t", t)


#: A number is the fitness ratio of proportionate selection.
USUAL_SELECTIONS = (2, Tournament(k=2), LinearRanking(eta=1.5), Truncation(ratio=2), PowerLaw(0.3))


class TakeoverTable(Result):
    """Takeover times at one size."""

    size: int
    times: tuple[TakeoverTime, ...]

    def table(self) -> Table:
        rows = [
            (x.selection, x.regime, x.span, x.outcome, x.value, x.generation, x.error or None)
            for x in self.times
        ]
        header = ("selection", "law", "share", "the allele", "generations", "whole", "error")
        columns = len(header) if any(time.error for time in self.times) else len(header) - 1
        title = f"Takeover in the laws of an infinite population, n={self.size}"
        return Table(title, [row[:columns] for row in rows], header[:columns])


def takeover_table(
    size: Any, selections: Iterable[Any] = USUAL_SELECTIONS, **shares: Any
) -> TakeoverTable:
    """The exact takeover time under each selection.

    Parameters
    ----------
    size : int
    selections : list
        Ranking selections, and numbers, which stand for fitness ratios.
    **shares
        ``case``, ``start`` and ``end``, as in `takeover_time`.

    Examples
    --------
    >>> [time.generation for time in takeover_table(size=1000).times]
    [20, 13, 28, 10, 8]
    """
    given = listed("selections", selections, "ranking selections or fitness ratios")
    named = ({"selection" if isinstance(x, Selection) else "ratio": x} for x in given)
    times = (takeover_time(size=size, **law, **shares) for law in named)
    return TakeoverTable(laws.population_size(size), tuple(times))


def takeover_regimes(
    ratio: Any = None, size: Any = None, *, start: Any = None, selection: Selection | None = None
) -> TakeoverTable:
    """The exact and the long-time law, in the worst and the average case or from a ``start``.

    A ranking ``selection`` has only the exact law.

    Parameters
    ----------
    ratio, size, start, selection
        As in `takeover_time`.

    Examples
    --------
    >>> [round(time.value, 2) for time in takeover_regimes(ratio=1.1, size=1000).times]
    [144.93, 144.94, 72.47, 79.74]
    """
    times = (
        takeover_time(ratio, size, case=case, start=start, regime=regime, selection=selection)
        for case in (CASES if start is None else CASES[:1])
        for regime in (("exact",) if selection else ("exact", "long-time"))
    )
    return TakeoverTable(laws.population_size(size), tuple(times))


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
    alleles = _alleles(fitness, start, selection, symbolic=True)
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


def _alleles(fitness: Any, start: Any, selection: Any, symbolic: bool = False) -> list[Any]:
    """Each allele's fitness and share, checked."""
    read = partial(rational, symbolic=symbolic)
    fitness = listed("fitness", fitness, "numbers, one for each allele")
    start = listed("start", start, "shares, one for each allele")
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
