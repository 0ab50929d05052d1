"""The greatest ε that Theorem 9 allows at each χ, a witness below it, and its maximum over χ.

(SM2b) keeps ψ0 below every share ψ where β′(ψ) ≤ 1/(p0(1 + αχ)). (SM0) then limits the odds
E = ε/(1 − ε) to γ/β(γ) − p0 at every γ ≥ ψ, and (SM2a) asks for p0·β′(0) > 1. None of this needs
concavity.
"""

import heapq
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy
from flint import arb, ctx

from theory.model import Selection
from theory.model.shape import continuous_shape
from theory.sparse import constraints
from theory.sparse.constraints import MAX_CHI, SIDES, Witness, alpha, check_witness, no_flip
from theory.support.arguments import exact, plain, rational
from theory.support.conditions import Conditions
from theory.support.curves.germs import derivative
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, enclose, enclosure, precision, real
from theory.support.search import decimal, digits_between, share_crossing
from theory.symbols import chi, delta, gamma
from theory.threshold import critical_chi

GAP = 1e-12  # relative, between the best point and the proved ceiling
TRUNCATING = (
    "β is a straight line as far as (SM2b) lets ψ0 go. There (SM0) needs β(γ)/γ < 1/p0 and "
    "(SM2a) needs β(γ)/γ > 1/p0: whatever lets the best spread also lets a local optimum take over."
)


@dataclass(frozen=True)
class FrontierPoint:
    """At the rate ``chi``, ψ0 must end between ``low`` and ``high``, and E + p0 ≤ ``ratio``."""

    chi: arb
    p0: arb
    slope: arb
    low: arb
    high: arb
    ratio: arb

    @property
    def odds(self) -> arb:
        return self.ratio - self.p0


class Frontier:
    """Theorem 9 for one selection, α and n, which it checks. So it does a χ that is ``given``.

    Use it inside ``with precision(frontier.bits)``.
    """

    def __init__(self, selection: Selection, density: Any, n: Any, given: Any = None) -> None:
        self.selection, self.shape = selection, continuous_shape(selection)
        self.alpha, self.n = constraints.require_alpha(density), constraints.require_length(n)
        self.given: Any = None if given is None else constraints.require_chi(given, self.n)
        # E can be as small, beside p0, as the last digit of any of these.
        numbers = {self.alpha, *self.shape.formula.atoms(sympy.Rational)}
        sizes = sorted(max(abs(x.p), x.q).bit_length() for x in numbers)
        self.bits = 128 + 2 * sum(sizes[-2:]) + (self.n or 0).bit_length()
        self.bits += 0 if self.given is None else 2 * self.given.q.bit_length()
        #: The chance that no bit flips, as a function of χ.
        self.p0 = enclosure(no_flip(self.n), chi)
        self._slope = enclosure(_needed_slope(self.n), alpha, chi)

    def copies(self, rate: arb) -> arb:
        """p0·β′(0), which (SM2a) needs above 1."""
        if self.shape.starts_vertically:
            return arb("inf")
        return self.p0(rate) * ball(self.shape.initial_slope)

    def hopeless(self, rate: arb) -> str:
        """Why no ε is feasible at this χ or above, where β shows it at once; else no text."""
        if (copies := self.copies(rate)) <= 1:
            advice = "lower χ" if self.n is None else "lower χ, or raise n"
            if self.copies(arb(0)) <= 1:
                advice = "the best must be favoured"
            return f"(SM2a) needs p0·β′(0) > 1, but it is {digits(copies, 9, 'down')}: {advice}."
        return TRUNCATING if self.shape.is_truncating else ""

    def at(self, rate: arb) -> FrontierPoint:
        """The limits that (SM2b) and (SM0) set at one χ."""
        slope = self._slope(ball(self.alpha), rate)
        low, high = self.shape.reach(slope)
        ratio = self.shape.thinnest(high) if high > 0 else arb(0)
        return FrontierPoint(rate, self.p0(rate), slope, low, high, ratio)

    def last_chi(self) -> arb:
        """The χ above which (SM2a) fails or χ/n exceeds 1/2. It may be infinite."""
        last = arb("inf") if self.n is None else arb(self.n) / 2
        if self.shape.starts_vertically:
            return last
        return min(last, enclose(critical_chi(self.shape.initial_slope, self.n)).upper())

    def summit(self) -> tuple[FrontierPoint, arb]:
        """The best point over all χ, and a proved ceiling on E, by branch and bound."""
        last = self.last_chi()
        left, right = self.at(arb(0)), self.at(last) if last <= MAX_CHI else None
        best = right if right and right.odds > left.odds else left
        boxes = [(-self._ceiling(left, right), 0, left, right)]
        for count in range(1, 4 * ctx.prec):
            if -boxes[0][0] <= (best.odds * (1 + GAP)).max(0):
                break
            _, _, left, right = heapq.heappop(boxes)
            rate = (left.chi + right.chi) / 2 if right else (2 * left.chi + 1).min(last)
            if left.chi > MAX_CHI:
                raise ValueError(
                    f"alpha must be large enough for a best χ below {MAX_CHI} with "
                    f"{self.selection}, not {float(self.alpha):g}"
                )
            middle = self.at(rate.mid())
            best = middle if middle.odds > best.odds else best
            heapq.heappush(boxes, (-self._ceiling(left, middle), count, left, middle))
            if middle.chi < last:
                heapq.heappush(boxes, (-self._ceiling(middle, right), -count, middle, right))
        return best, (-boxes[0][0]).max(best.odds.upper())

    def _ceiling(self, left: FrontierPoint, right: FrontierPoint | None) -> arb:
        """An upper bound on E for all χ between two points; no right one means all larger χ."""
        if not left.ratio.is_finite():  # a NaN would hide anywhere in the heap
            return arb("inf")
        if right is None:
            return left.ratio.upper()
        # The limit on ψ0 and p0 both fall as χ grows.
        stair, smooth = (left.ratio - right.p0).upper(), self._smooth_ceiling(left, right)
        return smooth.upper() if smooth < stair else stair

    def _smooth_ceiling(self, left: FrontierPoint, right: FrontierPoint) -> arb:
        """A bound from dE/dχ, whose error is quadratic in the width. NaN where it has no proof."""
        shape, shares = self.shape, right.low.union(left.high)
        piece, *others = shape.pieces(shares)
        bends = shape.is_concave or enclosure(derivative(derivative(piece)), gamma)(shares) < 0
        ends = all(shape.slope(x.low) > x.slope >= shape.slope(x.high) for x in (left, right))
        if others or not (bends and ends and right.low <= left.low and right.high <= left.high):
            return arb("nan")
        elasticity, response = _elasticity(piece)
        gain, growth = _along_frontier(self.n)
        density, rates = ball(self.alpha), left.chi.union(right.chi)
        first, last = (
            x.p0 * gain(density, x.chi, elasticity(x.low.union(x.high))) for x in (left, right)
        )
        rise = growth(density, rates, elasticity(shares), response(shares))
        if rise >= 0:
            return last
        return first + left.p0 * rise.upper().max(0) * (right.chi - left.chi)


def _needed_slope(n: int | None) -> sympy.Expr:
    return SIDES["SM2b"].xreplace({delta: 0, constraints.p0: no_flip(n)})


@lru_cache(maxsize=256)
def _elasticity(beta: sympy.Expr) -> tuple[Any, Any]:
    """e = γβ′/β, and de/d ln β′, as functions of γ."""
    slope, bend = derivative(beta), derivative(derivative(beta))
    change = (slope + gamma * bend) / beta - gamma * slope**2 / beta**2
    return enclosure(gamma * slope / beta, gamma), enclosure(change * slope / bend, gamma)


@lru_cache(maxsize=256)
def _along_frontier(n: int | None) -> tuple[Any, Any]:
    """E/p0 and (dE/dχ)/p0 where β′ is the needed slope. Written in e, neither cancels."""
    e, response = sympy.symbols("e r")
    scale = no_flip(n) * _needed_slope(n)
    gain = e / scale - 1
    decay = no_flip(n).diff(chi) / no_flip(n)
    drift = response * (scale.diff(chi) / scale - decay)  # de/dχ
    growth = decay * gain + gain.diff(chi) + drift / scale
    return enclosure(gain, alpha, chi, e), enclosure(growth, alpha, chi, e, response)


class Escape(Result):
    """Whether (SM0), (SM2a) and (SM2b) are certified, and at which witness.

    Without a witness, ``conditions`` are those of the nearest miss and ``reason`` says why.
    """

    selection: Selection
    alpha: Real
    n: int | None
    holds: bool
    witness: Witness | None
    conditions: Conditions
    reason: str

    def __bool__(self) -> bool:
        return self.holds

    def table(self) -> Table:
        rows: list[Any] = [("constraints", "certified" if self.holds else "not met")]
        rows += self.witness.table().rows if self.witness else []
        rows += [(f"({x.name})", x.status) for x in self.conditions]
        return Table(f"Theorem 9 for {subject(self)}", rows, notes=[self.reason])


def subject(result: Any) -> str:
    """The selection, α and n of a result, for its title."""
    length = "n → ∞" if result.n is None else f"n={result.n}"
    return f"{result.selection}, α={digits(result.alpha)}, {length}"


def escape_conditions(
    selection: Selection, chi: Any, alpha: Any, epsilon: Any, n: Any = None
) -> Escape:
    """Whether the EA at rate χ/n is proved to escape ε-sparse local optima over α-dense valleys.

    If the result ``holds``, Theorem 9 of Dang et al. 2022 gives a polynomial expected runtime on
    SparseLocalOpt(α, ε) for every polynomial λ ≥ C ln n, with C large enough.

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
    n : int, optional
        The length of the strings. Without it, p0 is its limit e^−χ.

    Examples
    --------
    >>> from theory import Tournament
    >>> escape_conditions(Tournament(k=3), chi=1.09, alpha=0.5, epsilon=0.05).holds
    True
    >>> escape_conditions(Tournament(k=3), chi=1.09, alpha=0.5, epsilon=0.05, n=50).reason
    '(SM2a) needs p0·β′(0) > 1, but it is 0.996...: lower χ, or raise n.'
    """
    frontier = Frontier(selection, alpha, n, constraints.require_chi(chi, None))
    sparsity = rational("epsilon", epsilon, least=0, below=1)
    return escape_at(frontier, _as_given(frontier.given), _as_given(sparsity))


def _as_given(number: Any) -> Any:
    """A rational in a form that prints shortly and stands for the same number."""
    if 0 < number < 1e-300:
        return sympy.Float(number, 20)
    return float(number) if exact(float(number)) == number else number


def escape_at(frontier: Frontier, rate: Any, sparsity: Any) -> Escape:
    """`escape_conditions` for arguments that are known to be in range."""
    with precision(frontier.bits):
        odds = constraints.sparsity_odds(sparsity)
        witness = Witness(sparsity, rate, *_search(frontier, ball(rate), odds))
        conditions = check_witness(frontier.selection, frontier.alpha, witness, frontier.n)
        holds = all(conditions[name].holds for name in SIDES)
        reason = "" if holds else _obstacle(frontier, ball(rate), odds)
    about = frontier.selection, real(frontier.alpha), frontier.n
    return Escape(*about, holds, witness if holds else None, conditions, reason)


def _obstacle(frontier: Frontier, rate: arb, odds: arb) -> str:
    """Why there is no witness at this χ and these odds."""
    if reason := frontier.hopeless(rate):
        return reason
    if (most := frontier.at(rate).odds) <= 0:
        return f"At χ = {plain(real(rate))}, (SM0) and (SM2b) cannot both hold for any ε."
    if most <= odds:
        limit = digits(most / (1 + most), rounding="up")
        return f"At χ = {plain(real(rate))}, (SM0) and (SM2b) need ε < {limit}."
    return "No witness could be certified, and none is proved impossible."


def _search(frontier: Frontier, rate: arb, odds: arb) -> tuple[Real, Real, Real]:
    """ψ0 just where (SM0) starts to hold, half the slack that is left as δ, and then γ0."""
    shape, point, copies = frontier.shape, frontier.at(rate), frontier.copies(rate)
    if not point.low > 0:
        return 0.5, 1e-6, 1e-6  # (SM2a) and (SM2b) fail whatever is chosen
    level = odds + point.p0
    if not shape.thinnest(point.low) > level:
        start = point.low * 0.99  # the nearest miss: only (SM0) fails
    elif copies * level / point.p0 > 1 or copies == arb("inf"):
        start = share_crossing(lambda x: (level / shape.thinnest(x)).log(), point.low)[1]
    else:
        start = arb(0)
    gap = (point.low - start).max(point.low * arb(2) ** -frontier.bits)
    psi0 = decimal(start + gap / 16, digits_between(point.low, gap))
    slack = shape.flattest(ball(psi0)) / point.slope
    slack = copies if 1 < copies < slack else slack
    delta = decimal(((slack - 1) / 2).min(0.5), 3) if slack > 1 else 1e-6
    grown = 1 + ball(delta)
    lengths = shape.reach(grown * point.slope)[0] - ball(psi0), shape.reach(grown / point.p0)[0]
    length = min((x.mid() for x in lengths if x > 0), default=gap / 2)
    return psi0, decimal(length * 0.99, 3), delta
