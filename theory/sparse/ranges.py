"""Where Theorem 9 of Dang et al. 2022 applies: up to which ε, at which c and χ, from which n."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy
from flint import arb

from theory import symbols
from theory.model import Selection
from theory.sparse import constraints
from theory.sparse.constraints import MAX_LENGTH, Witness, no_flip, sparsity_odds
from theory.sparse.frontier import Escape, Frontier, FrontierPoint, escape_at, subject
from theory.sparse.power_law import best_rate, odds_limit
from theory.support.arguments import rational
from theory.support.conditions import Conditions
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, enclosure, precision, real, round_down, round_up
from theory.support.search import crossing, decimal, digits_between, least_whole

AGREEMENT = 1e-6  # relative, between the two sides of a certified result
MARGINS = (2e-7, 1e-5, 1e-3, 0.1)  # how far inside the supremum a witness is sought, in turn
STEPS = 16  # on each side of the best χ, at which a gap in its range would be seen


class Sparsity(Result):
    """The supremum ``value`` of the ε that Theorem 9 admits, approached at the rate ``chi``.

    ``lower`` is the ε of the certified ``witness``, or 0 without one, and no ε above ``upper``
    is feasible. The result is ``certified`` if the two agree to 1e-6 relative.
    """

    selection: Selection
    alpha: Real
    n: int | None
    value: Real = 0.0
    lower: Real = 0.0
    upper: Real = 0.0
    certified: bool = True
    chi: Real | None = None
    witness: Witness | None = None
    conditions: Conditions | None = None
    reason: str = ""

    def __float__(self) -> float:
        return float(self.value)

    def table(self) -> Table:
        status = "certified" if self.certified else "not certified"
        rows = [("sup ε", f"{digits(self.value, 10)} ({status})")]
        if self.upper > 0:
            rows += [("no ε above", digits(self.upper, 10, "up"))]
        if self.witness:
            rows += [(f"witness {name}", value) for name, value in self.witness.table().rows]
        return Table(f"Greatest sparsity for {subject(self)}", rows, notes=[self.reason])


def max_sparsity(selection: Selection, alpha: Any, chi: Any = None, n: Any = None) -> Sparsity:
    """The supremum of the ε for which Theorem 9 of Dang et al. 2022 covers SparseLocalOpt(α, ε).

    Both sides are proved: a witness just inside the supremum, and a ceiling just above it. β need
    not be concave. The supremum itself is not attained.

    Parameters
    ----------
    selection : Selection
        A ranking selection with a continuous β.
    alpha : number
        The density of the valleys, with 0 < α ≤ 1.
    chi : number, optional
        The mutation rate times n. By default it is the best one up to n/2.
    n : int, optional
        The length of the strings. Without it, p0 is its limit e^−χ.

    References
    ----------
    Theorem 9 and Figure 1 of Dang et al. 2022.

    Examples
    --------
    >>> from theory import Tournament, Truncation
    >>> best = max_sparsity(Tournament(k=2), alpha=0.5)
    >>> round(best.value, 10), best.certified, best.lower < best.value <= best.upper
    (0.0687684112, True, True)
    >>> max_sparsity(Truncation(ratio=8), alpha=0.5).value
    0.0
    """
    frontier = Frontier(selection, alpha, n, chi)
    given, none = frontier.given, Sparsity(selection, real(frontier.alpha), frontier.n)
    with precision(frontier.bits):
        if reason := frontier.hopeless(ball(given or 0)):
            return replace(none, reason=reason)
        if given is None:
            best, ceiling = frontier.summit()
        else:
            best = frontier.at(ball(given))
            ceiling = best.odds.upper()
        if ceiling <= 0:
            rates = "any χ up to n/2 that (SM2a) allows" if given is None else "this χ"
            return replace(none, reason=f"(SM0) and (SM2b) cannot both hold at {rates}.")
        noise = best.p0 * arb(2) ** -(frontier.bits // 2)
        is_reached = best.low > 0 and frontier.shape.thinnest(best.low) - best.p0 > noise
        value = real(_sparsity(best.odds)) if is_reached else 0.0
        found = replace(none, value=value, upper=round_up(_sparsity(ceiling)), certified=False)
        escape = _just_inside(frontier, best) if is_reached else None
    if not (escape and escape.witness):
        return replace(found, reason="No witness was certified, so only the ceiling is proved.")
    found = replace(found, lower=escape.witness.epsilon, chi=real(best.chi))
    found = replace(found, witness=escape.witness, conditions=escape.conditions)
    if found.upper <= found.lower * (1 + AGREEMENT):
        return replace(found, certified=True)
    return replace(found, reason="The witness and the ceiling are proved, but do not meet.")


def _sparsity(odds: arb) -> arb:
    return odds / (1 + odds)


def _just_inside(frontier: Frontier, best: FrontierPoint) -> Escape | None:
    for margin in MARGINS:
        rate = frontier.given or _short_rate(frontier, best, best.odds * (1 - margin / 2))
        escape = escape_at(frontier, rate, round_down(_sparsity(best.odds * (1 - margin))))
        if escape.holds:
            return escape
    return None


def _short_rate(frontier: Frontier, best: FrontierPoint, odds: arb) -> Real:
    """A short decimal a little below the best χ, which meets (SM2a) and admits ``odds``."""
    for places in range(3, frontier.bits // 4):
        rate = decimal(best.chi * (1 - arb(10) ** -places), places + 2)
        if frontier.at(ball(rate)).odds > odds:
            break
    return rate


class Span(Result):
    """The values of a parameter that work. It is false, and both ends are None, if none does."""

    parameter: str
    low: Real | None = None
    high: Real | None = None
    note: str = ""

    def __bool__(self) -> bool:
        return self.low is not None

    def table(self) -> Table:
        below = "<" if self.parameter == "c" else "≤"  # c = 1 is no power law
        text = f"{self.low} ≤ {self.parameter} {below} {self.high}"
        return Table(text if self else f"no {self.parameter}", [], notes=[self.note])


def exponent_range(alpha: Any, epsilon: Any, n: Any = None) -> Span:
    """The exponents c with which the power law covers SparseLocalOpt(α, ε) at some χ.

    The limit that Eq. (2) of Dang et al. 2022 sets at χ* rises with c, so the range ends at 1. Its
    start is rounded up.

    Parameters
    ----------
    alpha : number
        The density of the valleys, with 0 < α ≤ 1.
    epsilon : number
        The sparsity of the local optima, below 1.
    n : int, optional
        The length of the strings. Without it, p0 is its limit e^−χ.

    Examples
    --------
    >>> exponent_range(alpha=0.5, epsilon=0.05)
    0.693256... ≤ c < 1
    """
    density, length = constraints.require_alpha(alpha), constraints.require_length(n)
    sparsity = rational("epsilon", epsilon, above=0, below=1)
    rate = best_rate(length is not None)
    limit = odds_limit().subs(constraints.p0, no_flip(length)).subs(symbols.chi, rate)
    most = enclosure(limit, constraints.alpha, symbols.n, symbols.c)
    with precision(1024):

        def excess(c: arb) -> arb:
            return sparsity_odds(sparsity) - most(ball(density), arb(length or 1), c)

        least = round_up(crossing(excess, arb(2) ** -60, arb(1), arb(2) ** -80)[1])
        if least < 1:
            return Span("c", least, 1)
        odds = most(ball(density), arb(length or 1), arb(1))
        return Span("c", note=f"Even as c → 1, Eq. (2) needs ε < {round_up(_sparsity(odds))}.")


def chi_range(selection: Selection, alpha: Any, epsilon: Any, n: Any = None) -> Span:
    """The rates χ around the best one at which Theorem 9 covers SparseLocalOpt(α, ε).

    Both ends are rounded inwards, and certified by a witness. Between them the search found no
    gap; `escape_conditions` certifies any one χ.

    Parameters
    ----------
    selection : Selection
        A ranking selection with a continuous β.
    alpha : number
        The density of the valleys, with 0 < α ≤ 1.
    epsilon : number
        The sparsity of the local optima, below 1.
    n : int, optional
        The length of the strings. Without it, p0 is its limit e^−χ.

    References
    ----------
    Theorem 9 of Dang et al. 2022.

    Examples
    --------
    >>> from theory import Tournament
    >>> chi_range(Tournament(k=3), alpha=0.5, epsilon=0.05)
    1.002266... ≤ χ ≤ 1.0986122...
    """
    frontier = Frontier(selection, alpha, n)
    sparsity = rational("epsilon", epsilon, above=0, below=1)
    with precision(frontier.bits):
        if reason := frontier.hopeless(arb(0)):
            return Span("χ", note=reason)
        odds, last = sparsity_odds(sparsity), frontier.last_chi()
        best, ceiling = frontier.summit()
        if not best.odds > odds:
            most = round_up(_sparsity(ceiling.max(0)))
            return Span("χ", note=f"{selection} admits no ε above {most}.")

        def excess(rate: arb) -> arb:
            return frontier.at(rate).odds - odds

        far = best.chi
        while far < last and excess(far) > 0:
            far = min(2 * far, last)
        low = -_edge(lambda x: excess(-x), -best.chi, arb(0), frontier.bits)
        high = _edge(excess, best.chi, far, frontier.bits)
        inset = (high - low).min(low) * 1e-8
        ends = [decimal(x, digits_between(high, inset) - 2) for x in (low + inset, high - inset)]
    is_proved = all(escape_at(frontier, end, sparsity) for end in ends)
    return Span("χ", ends[0], ends[1], "" if is_proved else "The ends are not certified.")


def _edge(excess: Callable[[arb], arb], start: arb, end: arb, bits: int) -> arb:
    """How far ``excess`` stays positive on the way up from ``start`` to ``end``."""
    steps = [(start + (end - start) * i / STEPS).mid() for i in range(STEPS + 1)]
    for here, there in itertools.pairwise(steps):
        if not excess(there) > 0:
            return crossing(excess, here, there, arb(2) ** -(bits // 2 - 16))[0]
    return end


def least_n(selection: Selection, chi: Any, alpha: Any, epsilon: Any) -> int | None:
    """The least n ≥ 2χ at which (SM0), (SM2a) and (SM2b) hold, or None if none is found.

    They are certified at that n. (SM2a) eases as n grows, and the search starts where it first
    holds. From there n is doubled and then bisected, which is exact for the power law. For other
    selections a larger n can be harder, so check the n that you use with `escape_conditions`.

    Parameters
    ----------
    selection : Selection
        A ranking selection with a continuous β.
    chi : number
        The mutation rate times n.
    alpha : number
        The density of the valleys, with 0 < α ≤ 1.
    epsilon : number
        The sparsity of the local optima, below 1.

    References
    ----------
    Theorem 9 of Dang et al. 2022.

    Examples
    --------
    >>> from theory import Tournament
    >>> least_n(Tournament(k=3), chi=1.09812, alpha=0.5, epsilon=0.05)
    1226
    """
    rate = constraints.require_chi(chi, None)
    sparsity = rational("epsilon", epsilon, least=0, below=1)

    def spreads(n: int) -> bool:
        frontier = Frontier(selection, alpha, n, rate)
        with precision(frontier.bits):
            return bool(frontier.copies(ball(rate)) > 1)

    def holds(n: int) -> bool:
        return escape_at(Frontier(selection, alpha, n, rate), rate, sparsity).holds

    start = least_whole(spreads, int(sympy.ceiling(2 * rate)), MAX_LENGTH)
    return start and least_whole(holds, start, MAX_LENGTH)
