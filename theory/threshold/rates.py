"""Reproductive rates, and the mutation rate above which the best cannot replace itself."""

import heapq
import math
from typing import Any

import sympy
from flint import arb

from theory.model.shape import Shape, shape_of
from theory.selections import Selection, is_family, is_power_law, require_selection
from theory.support.arguments import MAX_LAM, integer_or_symbolic, is_symbolic
from theory.support.curves.germs import derivative
from theory.support.numeric import Real, evaluate, precision, real
from theory.symbols import gamma

ALPHA0 = sympy.Symbol("alpha_0", positive=True)
BITS = 512
TOLERANCE = 1e-12  # relative, between the most favoured rank found and the ceiling on all
MAX_BLOCKS = 20_000
#: Where β is not concave, α0 has no limit if it still grows from one of these λ to the other.
HUGE_LAMS = (10**40, 10**60)


def critical_chi(rate: Any, n: Any = None) -> sympy.Expr:
    """The χ at which α0·p0 = 1, for a reproductive rate α0: ln α0 in the limit of large n."""
    if n is None:
        return sympy.log(rate)
    return n * (1 - sympy.exp(-sympy.log(rate) / n))


def reproductive_rate(selection: Selection, lam: Any = None) -> Real | sympy.Expr:
    """α0: how often the most favoured member is selected in a generation, on average.

    For a concave β that is λβ(1/λ), and β′(0) where no λ is given; the latter is infinite for
    the power law. For another β it is the greatest over all ranks. With a symbol in λ or in the
    selection, the result is a formula.

    Parameters
    ----------
    selection
        A ranking selection.
    lam
        The population's size; None for its limit. It may be a sympy symbol.

    Examples
    --------
    >>> from theory import PowerLaw, Tournament
    >>> reproductive_rate(PowerLaw(c=0.5), lam=10_000), reproductive_rate(Tournament(k=3))
    (100.0, 3.0)
    """
    lam = None if lam is None else integer_or_symbolic("lam", lam, least=1, most=MAX_LAM)
    if is_symbolic(require_selection(selection), lam):
        return _rate_formula(selection, lam)
    if lam is None:
        return _limiting_rate(selection)
    return _rate_at(selection, lam)


def error_threshold(selection: Selection, lam: Any = None, n: Any = None) -> Real | sympy.Expr:
    """ln α0, the rate χ of bitwise mutation above which selection cannot keep what it has found.

    With a constant α0, any χ ≥ (1 + δ) ln α0 makes the runtime exponential on every function
    with polynomially many optima. For the power law, ln α0 = (1 − c) ln λ. Symbols give a formula.
    For other mutations see `predict_threshold`, and for noise `noisy_threshold`.

    Parameters
    ----------
    selection
        A ranking selection.
    lam
        The population's size; None for its limit. It may be a sympy symbol.
    n
        The number of bits. With it, the result is the χ at which α0·p0 = 1: a heuristic, not a
        theorem.

    References
    ----------
    Lehre 2010; Dang, Eremeev, Lehre and Qin, GECCO 2022, Eq. (4).

    Examples
    --------
    >>> from theory import PowerLaw, Tournament
    >>> error_threshold(PowerLaw(c=0.5), lam=10_000), error_threshold(Tournament(k=2))
    (4.60517..., 0.693147...)
    >>> error_threshold(PowerLaw(sympy.Symbol("c")), lam=sympy.Symbol("lambda"))
    (1 - c)*log(lambda)
    """
    n = None if n is None else integer_or_symbolic("n", n, least=1)
    rate = reproductive_rate(selection, lam)
    if rate == math.inf and n is not None:
        raise ValueError(f"lam must be given beside n for {selection}, whose α0 grows with it")
    if rate == math.inf:
        return math.inf
    if not is_symbolic(rate, n):
        return evaluate(critical_chi(ALPHA0, n), {ALPHA0: rate})
    logarithm = sympy.log(rate)
    if is_power_law(selection):
        logarithm = (1 - selection.c) * sympy.log(integer_or_symbolic("lam", lam))
    elif lam is None and _has_formula(selection):
        logarithm = sympy.log(_rate_formula(selection, lam))
    return critical_chi(ALPHA0, n).subs(sympy.log(ALPHA0), logarithm)


def rate_enclosure(selection: Selection, lam: int) -> arb:
    """A ball around α0, proved over all λ ranks."""
    shape = shape_of(selection)
    rate = _rate_of(shape, lam, 1, 1) if shape.is_concave else _greatest_rate(shape, lam)
    return rate.max(1)  # the mean over all ranks is 1


def _rate_of(shape: Shape, lam: int, first: int, last: int) -> arb:
    """How often the ranks from ``first`` to ``last`` are selected in a generation, together."""
    return lam * (shape.beta(arb(last) / lam) - shape.beta(arb(first - 1) / lam))


def _greatest_rate(shape: Shape, lam: int) -> arb:
    """Branch and bound: no rank gets more than its whole block, nor than the steepest β′ there."""

    def block(first: int, last: int) -> tuple[arb, int, int]:
        ceiling = _rate_of(shape, lam, first, last)
        ceiling = ceiling.upper() if ceiling.is_finite() else arb(lam)
        if shape.is_continuous:
            slope = shape.slope_ceiling((arb(first - 1) / lam).union(arb(last) / lam))
            ceiling = slope if slope < ceiling else ceiling
        return -ceiling, first, last

    best, blocks = arb(1), [block(1, lam)]
    for _ in range(MAX_BLOCKS):
        ceiling, first, last = -blocks[0][0], *blocks[0][1:]
        middle = (first + last) // 2
        if (found := _rate_of(shape, lam, middle, middle).lower()) > best:
            best = found
        if first == last or ceiling <= best * (1 + TOLERANCE):
            break
        heapq.heapreplace(blocks, block(first, middle))
        heapq.heappush(blocks, block(middle + 1, last))
    return best.union(-blocks[0][0])


def _rate_at(selection: Selection, lam: int) -> Real:
    with precision(BITS):
        rate = rate_enclosure(selection, lam)
        if not rate.rel_accuracy_bits() > 30:
            raise ValueError(f"the most favoured rank of {selection} could not be determined")
        return real(rate.lower())


def _limiting_rate(selection: Selection) -> Real:
    shape = shape_of(selection)
    if not shape.is_continuous or shape.starts_vertically:
        return math.inf
    first = evaluate(shape.initial_slope)
    if shape.is_concave:
        return first
    with precision():
        last = real(shape.final_slope)
    if last == math.inf:
        return last
    earlier, later = (_rate_at(selection, lam) for lam in HUGE_LAMS)
    return math.inf if later > earlier * 1.000001 else max(first, last, later)


def _has_formula(selection: Selection) -> bool:
    return is_family(selection) or (not is_symbolic(selection) and shape_of(selection).is_concave)


def _rate_formula(selection: Selection, lam: Any) -> Real | sympy.Expr:
    if not _has_formula(selection):
        raise ValueError(
            f"α0 is a formula only for a β that is proved concave, unlike {selection}: give numbers"
        )
    if is_power_law(selection):
        return math.inf if lam is None else lam ** (1 - selection.c)
    if lam is None and is_symbolic(selection):
        return derivative(selection.formula).subs(gamma, 0)
    if lam is None:
        return shape_of(selection).initial_slope
    return lam * selection.formula.subs(gamma, sympy.S.One / lam)
