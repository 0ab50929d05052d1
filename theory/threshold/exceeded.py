"""When the error threshold is exceeded: Eq. (4) and Theorem 12 of Dang et al. 2022.

Their conditions are proved only for bitwise mutation without crossover. Theorem 12 with a number,
the lower bound that knows no fitness, holds for every mutation.
"""

from dataclasses import dataclass
from typing import Any

import sympy

from theory import symbols
from theory.model.algorithms import EA
from theory.model.mutations import Bitwise
from theory.model.problems import Problem
from theory.runtime import Bound, runtime_bound
from theory.selections import is_power_law
from theory.support.arguments import MAX_N, integer, rational
from theory.support.conditions import (
    Condition,
    Conditions,
    Truth,
    at_least,
    at_most,
    certify,
    is_below,
)
from theory.support.numeric import evaluate, precision
from theory.symbols import c, chi, delta, lam
from theory.threshold.rates import ALPHA0, BITS, critical_chi, rate_enclosure, require_plain_ea

a, b = sympy.symbols("a b", positive=True, integer=True)
psi, delta_prime = sympy.symbols("psi deltaprime", positive=True)
distance = sympy.Symbol("H", nonnegative=True)

POWER_LAW_THRESHOLD = (1 - c) * sympy.log(lam)
EQUATION_4 = at_least(chi, (1 + delta) * POWER_LAW_THRESHOLD)
CONSTANT_RATE = at_least(chi, (1 + delta) * critical_chi(ALPHA0))

PSI = POWER_LAW_THRESHOLD / chi + delta
_WIDTH = delta_prime * (b - a) / ((2 + delta_prime) * (1 + delta_prime))
_FARTHEST = (1 - sympy.sqrt(psi * (2 - psi))) / 2
THEOREM_12 = {
    "b": at_most(b, symbols.n / chi),
    "1": is_below(lam, _WIDTH ** (1 / (1 - c))),
    "2": is_below(PSI, 1),
    "3": is_below(b / symbols.n, sympy.Min(sympy.Rational(1, 5), _FARTHEST, evaluate=False)),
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
    if not isinstance(require_plain_ea(ea).mutation, Bitwise):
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
