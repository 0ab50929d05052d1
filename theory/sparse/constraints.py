"""The constraints of Dang et al. 2022, Theorem 9, and their proof at a witness."""

from typing import Any

import sympy
from flint import arb

from theory import symbols
from theory.model.shape import Shape, continuous_shape, least_value
from theory.selections import Selection, require_selection
from theory.support.arguments import integer, plain, rational
from theory.support.conditions import Condition, Conditions, Truth, decide
from theory.support.display import Result, Table
from theory.support.numeric import Real, ball, enclose, precision, real
from theory.support.search import infimum
from theory.symbols import chi, delta, gamma, lam

alpha, epsilon, psi, psi0 = sympy.symbols("alpha varepsilon psi psi_0", positive=True)
p0, C = sympy.symbols("p_0 C", positive=True)

MAX_LENGTH = 10**18
MAX_CHI = 10**5
SMALLEST = "1e-100"  # of α and χ

ODDS = epsilon / (1 - epsilon)
#: The right-hand sides, divided by γ: undivided, (SM2a) and (SM2b) read 0 ≥ 0 as γ → 0.
SIDES = {
    "SM0": 1 / (ODDS + p0),
    "SM2a": (1 + delta) / p0,
    "SM2b": (1 + delta) / (p0 * (1 + alpha * chi)),
}
RANGES = {"SM0": "ψ0 ≤ γ ≤ 1", "SM2a": "0 < γ ≤ γ0", "SM2b": "0 < γ ≤ γ0, 0 ≤ ψ ≤ ψ0"}


def no_flip(n: Any) -> sympy.Expr:
    """p0 as a formula in χ, at a length ``n`` or in the limit (None)."""
    return sympy.exp(-chi) if n is None else symbols.p0.xreplace({symbols.n: sympy.S(n)})


def sparsity_odds(sparsity: Any) -> arb:
    """A ball around ε/(1 − ε)."""
    return enclose(ODDS, {epsilon: sparsity})


def sparse_constraints(selection: Selection | None = None) -> dict[str, sympy.Rel]:
    """(SM0), (SM2a), (SM2b) and (SM3) of Theorem 9 of Dang et al. 2022, for one β or for any.

    They must hold for γ ∈ [ψ0, 1]; for γ ∈ (0, γ0]; for γ ∈ (0, γ0] and ψ ∈ [0, ψ0]; and for
    a large enough C, with λ polynomial in n. p_0 is the chance that no bit flips.

    Parameters
    ----------
    selection : Selection, optional
        Without it, β is an unknown function.

    Examples
    --------
    >>> from theory import PowerLaw
    >>> sparse_constraints(PowerLaw(c=0.5))["SM2a"]
    1/sqrt(gamma) >= (delta + 1)/p_0
    """
    beta: Any = sympy.Function("beta") if selection is None else require_selection(selection).beta
    rise = beta(psi + gamma) - beta(psi)
    return {
        "SM0": sympy.Le(beta(gamma) / gamma, SIDES["SM0"], evaluate=False),
        "SM2a": sympy.Ge(beta(gamma) / gamma, SIDES["SM2a"], evaluate=False),
        "SM2b": sympy.Ge(rise / gamma, SIDES["SM2b"], evaluate=False),
        "SM3": sympy.Ge(lam, C * sympy.log(symbols.n), evaluate=False),
    }


class Witness(Result):
    """Values of ε, χ, ψ0, γ0 and δ for Theorem 9. Every digit counts, so all are shown."""

    epsilon: Real
    chi: Real
    psi0: Real
    gamma0: Real
    delta: Real

    def __post_init__(self) -> None:
        for name, value in super().record().items():
            ends: dict[str, Any] = {"least": 0} if name == "epsilon" else {"above": 0}
            ends |= {"most": MAX_CHI} if name == "chi" else {"below": 1}
            is_tiny = isinstance(value, sympy.Float) and 0 < value < 1  # perhaps for any rational
            if not is_tiny:
                rational(name, value, **ends)

    def record(self) -> dict[str, Any]:
        fields = super().record().items()
        return {name: str(x) if isinstance(x, sympy.Float) else x for name, x in fields}

    def table(self) -> Table:
        names = ("ε", "χ", "ψ0", "γ0", "δ")
        texts = (x if isinstance(x, str) else plain(x) for x in self.record().values())
        return Table("Witness", list(zip(names, texts, strict=True)))


def require_alpha(value: Any) -> sympy.Rational:
    """The density α, in (0, 1]."""
    return rational("alpha", rational("alpha", value, above=0, most=1), least=SMALLEST)


def require_length(n: Any) -> int | None:
    """The length n, or None for the limit of large n."""
    is_limit = n is None or str(n).strip().casefold() in ("inf", "infinity", "oo", "∞")
    return None if is_limit else integer("n", n, least=1, most=MAX_LENGTH)


def require_chi(value: Any, n: int | None) -> sympy.Rational:
    """The rate χ, which is at most n/2."""
    most = MAX_CHI if n is None else min(MAX_CHI, sympy.Rational(n, 2))
    return rational("chi", rational("chi", value, above=0, most=most), least=SMALLEST)


def check_witness(selection: Selection, alpha: Any, witness: Witness, n: Any = None) -> Conditions:
    """Decide Theorem 9's constraints at a witness, for all γ and ψ in their ranges.

    Where β is proved concave, each constraint is tightest at an end of its range. Otherwise
    the range is covered by intervals. (SM3) stays undecided, since the theorem gives no C.

    Parameters
    ----------
    selection : Selection
        A ranking selection with a continuous β.
    alpha : number
        The density of the valleys, with 0 < α ≤ 1.
    witness : Witness
    n : int, optional
        The length of the strings. Without it, p0 is its limit e^−χ.

    References
    ----------
    Theorem 9 of Dang et al. 2022.

    Examples
    --------
    >>> from theory import Tournament
    >>> witness = Witness(epsilon=0.05, chi=1, psi0=0.16, gamma0=0.01, delta=0.05)
    >>> [str(x.status) for x in check_witness(Tournament(k=3), 0.5, witness)]
    ['fails', 'holds', 'holds', 'undecided']
    """
    shape, density, n = continuous_shape(selection), require_alpha(alpha), require_length(n)
    require_chi(witness.chi, n)
    relations = sparse_constraints(selection)
    proved = (_prove(x, relations[x], shape, density, witness, n) for x in SIDES)
    unknown = Condition("SM3", relations["SM3"], Truth.UNDECIDED, note="C is not known")
    return Conditions((*proved, unknown))


def _prove(
    name: str, relation: sympy.Rel, shape: Shape, density: Any, witness: Witness, n: int | None
) -> Condition:
    values = {alpha: density, epsilon: witness.epsilon, chi: witness.chi, delta: witness.delta}
    for bits in (256, 2048, 16384) if shape.is_concave else (256,):
        with precision(bits):
            right = enclose(SIDES[name], values | {p0: enclose(no_flip(n), {chi: witness.chi})})
            share, length = ball(witness.psi0), ball(witness.gamma0)
            if name == "SM0":
                proved, attained = (-x for x in _steepest_chord(shape, share, right))
            elif name == "SM2a":
                proved, attained = _flattest_chord(shape, arb(0), length, right)
            else:
                proved, attained = _flattest_window(shape, share, length.min(1 - share), right)
            status = decide(relation, proved, right)
            if status is not Truth.HOLDS:
                fails = decide(relation, attained, right) is Truth.FAILS
                status = Truth.FAILS if fails else Truth.UNDECIDED
        if status is not Truth.UNDECIDED and attained.rel_accuracy_bits() > 50:
            break
    return Condition(name, relation, status, real(attained), real(right), RANGES[name])


def _steepest_chord(shape: Shape, start: arb, target: arb) -> tuple[arb, arb]:
    """Bounds on the least −β(γ)/γ over [start, 1]."""
    if shape.is_concave:
        return (-shape.chord(arb(0), start),) * 2

    def below(low: arb, high: arb) -> arb:
        shares = low.union(high)
        return min(least_value(-piece / gamma, shares) for piece in shape.pieces(shares))

    def at(share: arb) -> arb:
        return -shape.chord(arb(0), share.max(start))

    least, found = infimum(below, at, start.lower(), arb(1), -target)
    return least, found.min(at(start))


def _flattest_chord(shape: Shape, start: arb, length: arb, target: arb) -> tuple[arb, arb]:
    """Bounds on the least β(start, start + γ)/γ over γ ∈ (0, length]."""
    if shape.is_concave:
        chord = shape.chord(start, length)
        if not start.is_zero():  # a chord lies between the slopes at its ends, which never cancel
            slopes = shape.slope(start).union(shape.slope(start + length))
            chord = slopes if slopes.rad() < chord.rad() else chord
        return chord, chord

    def below(low: arb, high: arb) -> arb:
        slope = shape.least_slope(start + low, start + high)
        if low.is_zero() or not slope.is_finite():
            return slope
        # The chord to any point of the box is a weighted mean of the chord to its start and β′.
        first = shape.chord(start, low)
        return first.min((first * low + slope * (high - low)) / high).lower()

    def at(share: arb) -> arb:
        return shape.chord(start, share.min(length))

    return infimum(below, at, arb(0), length.upper(), target)


def _flattest_window(shape: Shape, share: arb, length: arb, target: arb) -> tuple[arb, arb]:
    """The same over every start up to ``share``: windows short of it tend to β′."""
    least, found = _flattest_chord(shape, share, length, target)
    if shape.is_concave:
        return least, found
    slope, seen = infimum(
        shape.least_slope, lambda x: shape.slope(x.min(share)), arb(0), share.upper(), target
    )
    return min(least, slope), found.min(seen)
