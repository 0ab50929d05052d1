"""Where mutation outweighs selection: reproductive rates, and the error threshold.

Eq. (4) and the conditions of Theorem 12 of Dang et al. 2022 are proved only for bitwise mutation
without crossover. Under other mutations, and under noise, the threshold is a prediction.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from flint import arb

from theory import symbols
from theory.model import EA, Bitwise, Mutation, Noise, Problem
from theory.model.shape import Shape, shape_of
from theory.model.transitions import Floats, ones_matrix
from theory.runtime import Bound, runtime_bound
from theory.selections import Selection, is_family, is_power_law, require_selection
from theory.support.arguments import MAX_LAM, MAX_N, integer, is_symbolic, rational
from theory.support.conditions import Condition, Conditions, Truth, at_least, certify
from theory.support.curves.germs import derivative
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, evaluate, floor_of, precision, real
from theory.support.search import minimum
from theory.symbols import c, chi, delta, gamma, lam

__all__ = [
    "NoisyThreshold",
    "ThresholdPrediction",
    "error_threshold",
    "lower_bound_for_every_function",
    "negative_drift_conditions",
    "noisy_threshold",
    "predict_threshold",
    "reproductive_rate",
    "threshold_conditions",
]

ALPHA0 = sympy.Symbol("alpha_0", positive=True)
BITS = 512
MAX_BLOCKS = 20_000
#: Where β is not concave, α0 has no limit if it still grows from one of these λ to the other.
HUGE_LAMS = (10**40, 10**60)


def _require_plain_ea(ea: Any) -> EA:
    """An EA with numbers for its parameters and no crossover, or an error that says why not."""
    if not isinstance(ea, EA):
        raise ValueError(f"ea must be an EA, not {ea!r}")
    ea.require_numbers()
    if ea.crossover:
        raise ValueError(f"the error threshold is known only without crossover, unlike {ea!r}")
    integer("lam", ea.lam, least=1, most=MAX_LAM)
    return ea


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
    lam = None if lam is None else integer("lam", lam, least=1, most=MAX_LAM, symbolic=True)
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
    n = None if n is None else integer("n", n, least=1, symbolic=True)
    rate = reproductive_rate(selection, lam)
    if rate == math.inf and n is not None:
        raise ValueError(f"lam must be given beside n for {selection}, whose α0 grows with it")
    if rate == math.inf:
        return math.inf
    if not is_symbolic(rate, n):
        return evaluate(critical_chi(ALPHA0, n), {ALPHA0: rate})
    logarithm = sympy.log(rate)
    if is_power_law(selection):
        logarithm = (1 - selection.c) * sympy.log(integer("lam", lam, symbolic=True))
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

    def floor(first: int, last: int) -> arb:
        ceiling = _rate_of(shape, lam, first, last)
        ceiling = ceiling.upper() if ceiling.is_finite() else arb(lam)
        if shape.is_continuous:
            slope = shape.slope_ceiling((arb(first - 1) / lam).union(arb(last) / lam))
            ceiling = slope if slope < ceiling else ceiling
        return -ceiling

    return -minimum(floor, lambda rank: -_rate_of(shape, lam, rank, rank), lam, MAX_BLOCKS)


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


class ThresholdPrediction(Result):
    """Whether the EA is predicted to keep what it finds. This is a heuristic, not a theorem.

    The most favoured member leaves ``copies`` = α0·p0 exact copies on average, with p0 the chance
    ``no_flip``. The threshold is ``exceeded`` if that is at most 1. Below it, the population must
    still be large enough: from ``least_lam`` on, a generation with no copy has a chance of at most
    1/n. That is None without n, or if no child is ever a copy.
    """

    ea: EA
    n: int | None
    reproductive_rate: Real
    no_flip: Real
    copies: Real
    exceeded: bool
    least_lam: int | None

    @property
    def keeps_best(self) -> bool:
        """Whether the threshold is not exceeded, and λ is not known to be too small."""
        return not self.exceeded and self.ea.lam >= (self.least_lam or 1)

    def table(self) -> Table:
        rows: list[Any] = [
            ("reproductive rate α0", self.reproductive_rate),
            ("chance of no flip p0", self.no_flip),
            ("copies of the best, α0·p0", self.copies),
        ]
        if self.least_lam:
            rows.append(("least λ with (1 − p0)^λ ≤ 1/n", self.least_lam))
        length = "n → ∞" if self.n is None else f"n={self.n}"
        return Table(f"Prediction for {self.ea}, {length}", rows, notes=[self._verdict()])

    def _verdict(self) -> str:
        if self.no_flip == 0:
            return "Above the threshold at any α0: no child is a copy, so the best is never kept."
        if self.exceeded:
            needed = digits(1 / self.no_flip, 4, "up")
            return f"Above the threshold: the best is lost. Keeping it needs α0 > {needed}."
        if not self.keeps_best:
            return (
                "Below the threshold, but λ is too small for this n: generations with no copy of "
                "the best are too frequent, so it is lost all the same."
            )
        if self.n is None:
            return "Below the threshold. To keep the best, λ must also be large against ln n."
        return "Below the threshold: the best is predicted to be kept. That promises no runtime."


def predict_threshold(ea: EA, n: Any = None) -> ThresholdPrediction:
    """Which side of the error threshold an EA is predicted to be on, under any mutation.

    Selection keeps the best if α0·p0 > 1, with p0 the chance that mutation flips no bit.

    Parameters
    ----------
    ea
        An `EA` with a ranking selection and no crossover.
    n
        The number of bits. Without it, p0 is e^−χ, which needs bitwise mutation.

    Examples
    --------
    >>> from theory import HeavyTailed, Tournament
    >>> found = predict_threshold(EA(Tournament(k=3), 1000, mutation=HeavyTailed(1.5)), n=100)
    >>> round(found.copies, 2), found.exceeded
    (0.55, True)
    """
    mutation = _require_plain_ea(ea).mutation
    n = None if n is None else integer("n", n, least=1, most=MAX_N)
    with precision(BITS):
        if n is not None:
            ea.require_length(n)
            no_flip = mutation.chance(n, 0)
        elif isinstance(mutation, Bitwise):
            no_flip = (-ball(mutation.chi)).exp()
        else:
            raise ValueError(f"n must be given for {mutation}, whose chance of no flip needs it")
        rate = rate_enclosure(ea.selection, ea.lam)
        copies = rate * no_flip
        least_lam = _least_lam(no_flip, n) if n and no_flip > 0 else None
        return ThresholdPrediction(
            ea, n, real(rate), real(no_flip), real(copies), not copies > 1, least_lam
        )


def _least_lam(no_flip: arb, n: int) -> int:
    """At χ = 1, this is the threshold of the (1,λ) EA on OneMax (Rowe and Sudholt 2014)."""
    if not no_flip < 1:
        return 1
    return max(1, -floor_of(arb(n).log() / (-no_flip).log1p()))


MAX_NOISY_N = 2000
CLASSES = 100  # numbers of ones from the optimum down; a population that keeps it lies within them
HALVINGS, MOST_GENERATIONS = 12, 2000


class NoisyThreshold(Result):
    """Three rates χ, of which ``predicted`` is the threshold. All are heuristics, not theorems."""

    selection: Selection
    lam: int
    n: int
    noise: Noise
    safe: float
    predicted: float
    noise_free: float

    def __float__(self) -> float:
        return self.predicted

    def table(self) -> Table:
        rows = [
            ("a lone member, one level ahead, replaces itself up to χ", self.safe),
            ("predicted threshold χ", self.predicted),
            ("the same without noise", self.noise_free),
        ]
        title = f"Error threshold of {self.selection}, λ={self.lam}, on OneMax(n={self.n})"
        note = "A prediction: above it, less than one of λ members stays on the optimum."
        return Table(f"{title} with noise {self.noise}", rows, notes=[note])


def noisy_threshold(selection: Selection, lam: Any, n: Any, noise: Noise) -> NoisyThreshold:
    """Predict the rate χ above which the EA cannot keep the optimum of OneMax under noise.

    It is the χ at which an infinite population, once mutation and selection balance, has the share
    1/λ on the optimum. With no noise and for a large n, that is ln α0.

    Parameters
    ----------
    selection, lam
        A ranking selection, and the population's size.
    n
        The number of bits, up to 2000.
    noise
        `OneBitNoise`, `BitwiseNoise` or `GaussianNoise`.

    Examples
    --------
    >>> from theory import GaussianNoise, Tournament
    >>> found = noisy_threshold(Tournament(k=3), 1000, 100, GaussianNoise(sigma=3))
    >>> round(found.safe, 2), round(found.predicted, 2), round(found.noise_free, 2)
    (0.26, 0.95, 1.28)
    """
    lam, n = integer("lam", lam, least=2, most=MAX_LAM), integer("n", n, least=2, most=MAX_NOISY_N)
    most = min(2 * float(error_threshold(selection, lam)) + 2, n / 2)
    if not (isinstance(noise, Noise) and noise.has_law):
        raise ValueError(f"noise must be one-bit, bitwise or Gaussian here, not {noise!r:.60}")
    with np.errstate(under="ignore"):
        seen = _seen(noise, n)
        rates = (_threshold(selection, lam, n, x, most) for x in (seen, np.eye(len(seen))))
        safe = math.log(max(_lone_rate(selection, lam, seen), 1))
        return NoisyThreshold(selection, lam, n, noise, safe, *rates)


def _lone_rate(selection: Selection, lam: int, seen: Floats) -> float:
    """How often a member is selected, on average, if all others are one level below it."""
    others = seen[1] * (1 - 1 / lam)
    fitter, group = others.cumsum() - others, others + 1 / lam
    selected = selection.cumulative(fitter + group) - selection.cumulative(fitter)
    return float(seen[0] @ (selected / group))


def _threshold(selection: Selection, lam: int, n: int, seen: Floats, most: float) -> float:
    """Bisect for the χ at which a population that starts on the optimum keeps 1/λ there."""

    def keeps_optimum(chi: float) -> bool:
        moves, shares = _near_optimum(Bitwise(chi), n), np.eye(len(seen))[0]
        for _ in range(MOST_GENERATIONS):
            before, groups = shares[0], shares @ seen
            each = selection.shares(groups, ()) / np.maximum(groups, 1e-300)
            shares = shares * (seen @ each) @ moves
            if lam * shares[0] < 1 or abs(shares[0] - before) < 1e-6 * before:
                break
        return bool(lam * shares[0] >= 1)

    rates = np.linspace(0, most, 2**HALVINGS + 1).tolist()
    return rates[bisect_left(rates, True, 1, 2**HALVINGS, key=lambda chi: not keeps_optimum(chi))]


def _near_optimum(mutation: Mutation, n: int) -> Floats:
    """The moves between 0, 1, … zeros. The last class stands for all later ones."""
    moves = ones_matrix(mutation, n).low[:CLASSES]  # zeros move as ones do
    return np.add.reduceat(moves, np.arange(len(moves)), axis=1)


def _seen(noise: Noise, n: int) -> Floats:
    """For 0, 1, … zeros, the chance of each group of noisy values, from the fittest down."""
    zeros, sigma = np.arange(min(n + 1, CLASSES)), float(noise.sigma)
    if sigma:
        from scipy.special import ndtr  # slow to import

        edges = np.linspace(-6 * sigma, CLASSES + 6 * sigma, 4 * CLASSES)
        return np.diff(ndtr((edges - zeros[:, None]) / sigma), prepend=0, append=1)
    flips = noise.flips(n)
    return ones_matrix(flips, n).low[:CLASSES] if flips else np.eye(len(zeros))


a, b = sympy.symbols("a b", positive=True, integer=True)
psi, delta_prime = sympy.symbols("psi deltaprime", positive=True)
distance = sympy.Symbol("H", nonnegative=True)

POWER_LAW_THRESHOLD = (1 - c) * sympy.log(lam)
EQUATION_4 = at_least(chi, (1 + delta) * POWER_LAW_THRESHOLD)
CONSTANT_RATE = at_least(chi, (1 + delta) * critical_chi(ALPHA0))

PSI = POWER_LAW_THRESHOLD / chi + delta
_WIDTH = delta_prime * (b - a) / ((2 + delta_prime) * (1 + delta_prime))
_FARTHEST = sympy.Min(sympy.Rational(1, 5), (1 - sympy.sqrt(psi * (2 - psi))) / 2, evaluate=False)
THEOREM_12 = {
    "b": sympy.Le(b, symbols.n / chi, evaluate=False),
    "1": sympy.Lt(lam, _WIDTH ** (1 / (1 - c)), evaluate=False),
    "2": sympy.Lt(PSI, 1, evaluate=False),
    "3": sympy.Lt(b / symbols.n, _FARTHEST, evaluate=False),
}


def threshold_conditions(ea: EA, delta: Any = 0.01) -> Conditions:
    """Whether χ exceeds the error threshold by the factor 1 + δ, under bitwise mutation.

    For the power law this is Eq. (4) of Dang et al. 2022, whose upper limit on χ is asymptotic and
    so stays undecided. For other selections it is χ ≥ (1 + δ) ln α0, with α0 at the EA's λ.

    Parameters
    ----------
    ea
        An `EA` with a ranking selection, bitwise mutation and no crossover.
    delta
        The margin δ > 0.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Eq. (4).

    Examples
    --------
    >>> from theory import PowerLaw
    >>> threshold_conditions(EA(PowerLaw(c=0.5), lam=1000, chi=4))["above"].holds
    True
    """
    values = {chi: _require_bitwise(ea).chi, symbols.delta: rational("delta", delta, above=0)}
    if not is_power_law(ea.selection):
        with precision(BITS):
            rate = rate_enclosure(ea.selection, ea.lam)
        return Conditions((certify("above", CONSTANT_RATE, values | {ALPHA0: rate}),))
    above = certify("above", EQUATION_4, values | {c: ea.selection.c, lam: ea.lam}, "Eq. (4)")
    limit = sympy.Le(chi, symbols.n / sympy.Function("b")(symbols.n))
    return Conditions((above, Condition("limit", limit, Truth.UNDECIDED, note="b(n) = ω(ln n)")))


def negative_drift_conditions(
    ea: EA, n: Any, a: Any = 1, b: Any = None, delta: Any = 0.001, delta_prime: Any = 0.999
) -> Conditions:
    """The conditions of Theorem 12 of Dang et al. 2022, for the power law and bitwise mutation.

    Under them, the chance of coming within distance ``a`` of a string x* in e^(Cd) generations is
    e^−Ω(d), with d = b − a. The defaults are the most favourable: ``b`` is the largest allowed.
    Two conditions stay undecided: d = ω(ln n), and that P_0 starts far from x*.

    Parameters
    ----------
    ea, n
        An `EA` with the power law and bitwise mutation, and the number of bits.
    a, b
        The near and the far distance from x*.
    delta, delta_prime
        The theorem's δ and δ′, between 0 and 1.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Theorem 12.

    Examples
    --------
    >>> from theory import PowerLaw
    >>> conditions = negative_drift_conditions(EA(PowerLaw(c=0.5), lam=100, chi=10), n=10_000)
    >>> [x.name for x in conditions if x.holds]
    ['b', '1', '2', '3']
    """
    if not is_power_law(_require_bitwise(ea).selection):
        raise ValueError(f"selection must be a PowerLaw for Theorem 12, not {ea.selection}")
    length = integer("n", n, least=2)
    ea.require_length(length)
    near = integer("a", a, least=1, most=length - 1)
    far = None if b is None else integer("b", b, least=near + 1, most=length)
    slack = rational("delta", delta, above=0, below=1)
    prime = rational("delta_prime", delta_prime, above=0, below=1)
    return _theorem_12(ea, length, near, far, slack, prime)


def _theorem_12(ea: Any, n: int, near: int, far: int | None, slack: Any, prime: Any) -> Conditions:
    values = {c: ea.selection.c, lam: ea.lam, chi: ea.chi, symbols.n: n, a: near}
    values |= {delta: slack, delta_prime: prime}
    # From ψ = 1 on, (2) fails and (3) allows no b.
    relations = {name: x.xreplace({psi: sympy.Min(1, PSI)}) for name, x in THEOREM_12.items()}
    if far is None:
        widest = evaluate(symbols.n * relations["3"].rhs, values)
        far = max(near + 1, min(int(n / ea.chi), int(sympy.ceiling(widest)) - 1))
    notes = {"b": f"a = {near}, b = {far}"}
    proved = (certify(x, relations[x], values | {b: far}, notes.get(x, "")) for x in relations)
    wide, away = b - a > sympy.log(symbols.n), distance >= b
    width = Condition("d", wide, Truth.UNDECIDED, note="b − a = ω(ln n)")
    start = Condition("start", away, Truth.UNDECIDED, note="P_0 lies at a distance H from x*")
    return Conditions((*proved, width, start))


def _require_bitwise(ea: Any) -> EA:
    if not isinstance(_require_plain_ea(ea).mutation, Bitwise):
        raise ValueError(
            f"this is proved only for bitwise mutation, not for {ea.mutation}; "
            "predict_threshold gives a prediction for any mutation"
        )
    return ea


@dataclass(frozen=True, repr=False)
class AnyFunction(Problem):
    """A function on n bits of which only the number of optima is known."""

    n: int
    count: int

    optimum = None

    @property
    def optima(self) -> int:
        return self.count

    def __repr__(self) -> str:
        optima = "one optimum" if self.count == 1 else f"{self.count} optima"
        return f"every function of {self.n} bits with {optima}"


def lower_bound_for_every_function(ea: EA, n: Any, optima: Any = 1) -> Bound:
    """A certified lower bound on E[T] for every function of n bits with that many optima.

    Above the error threshold it grows exponentially in n. It holds for every mutation, from a
    uniform start. Where nothing is proved, its value is 0 and its ``reason`` says why.

    Parameters
    ----------
    ea
        An `EA` without crossover, whose ranking has a concave β.
    n, optima
        The number of bits, and the number of optimal strings.

    References
    ----------
    Dang, Eremeev, Lehre and Qin, GECCO 2022, Theorem 12, says so for large n. The number rests on
    evobound's own proof.
    """
    n = integer("n", n, least=1, most=MAX_N)
    count = integer("optima", optima, least=1, most=2**n if n < 64 else None)
    return runtime_bound(ea, AnyFunction(n, count), side="lower")
