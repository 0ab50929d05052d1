"""Leading terms and rates from Theorems 3 and 4 of Dang et al. 2022. None is a bound."""

import math
from typing import Any

import sympy
from sympy import exp, log

from theory import symbols
from theory.model import EA, Bitwise, Jump, LeadingOnes, OneMax, Problem
from theory.runtime.theorems.theorem import MOST_DELTA
from theory.selections import is_power_law
from theory.support.arguments import is_symbolic, rational
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, evaluate
from theory.support.search import minimise
from theory.symbols import c, chi, delta, lam, n, r

L = exp((2 - c) / (1 - c)) * (1 + delta) ** (c / (1 - c)) / (1 - exp(-delta))
#: The two terms inside Theorem 4's O(·).
JUMP_RATE = exp(chi * (1 + 1 / (1 - c))) * (n / chi) ** r
CLIMB_RATE = lam * (log(lam) + n * log(n * exp(chi)))

# On OneMax, Theorem 1 waits (L/e)·n ln n for upgrades and spends M·λn on spreading them. As (G3)
# asks for λ ≥ ln n/(γ0δ)², the second part is never of a lower order.
_LOG_GAMMA0 = -(1 + log(1 + delta)) / (1 - c)
M = (1 + (1 / c - _LOG_GAMMA0) / log(1 + delta)) / (1 - exp(-delta))
LAM_BY_LOG_N = exp(-2 * _LOG_GAMMA0) / delta**2
ONEMAX_CONSTANT = L / sympy.E + M * LAM_BY_LOG_N

# L is stationary where κ(e^δ − 1) = 1 + δ, with κ = c/(1−c). The positive root lies on the lower
# branch of Lambert's W.
_KAPPA = c / (1 - c)
BEST_DELTA = -sympy.LambertW(-_KAPPA * exp(-1 - _KAPPA), -1, evaluate=False) - 1 - _KAPPA

_DOMAINS: dict[str, dict[str, Any]] = {
    "c": {"above": 0, "below": 1},
    "delta": {"above": 0},
    "chi": {"above": 0},
    "r": {"least": 2, "whole": True},
    "n": {"least": 2, "whole": True},
    "lam": {"least": 1, "whole": True},
}


def _at(formula: sympy.Expr, **arguments: Any) -> Real | sympy.Expr:
    """A number for numbers, and an expression where an argument has symbols."""
    values = {
        getattr(symbols, name): rational(name, value, symbolic=True, **_DOMAINS[name])
        for name, value in arguments.items()
    }
    return formula.xreplace(values) if is_symbolic(*values.values()) else evaluate(formula, values)


def leading_constant(c: Any, delta: Any = None) -> Real | sympy.Expr:
    """L(c, δ), the constant of the leading terms on LeadingOnes and Jump. Symbols give a formula.

    Parameters
    ----------
    c : number or symbol
        The power law's exponent, with 0 < c < 1.
    delta : number or symbol, optional
        By default, the δ at which the constant is least.

    References
    ----------
    Theorem 3 of Dang et al. 2022.

    Examples
    --------
    >>> round(leading_constant(c=0.5), 6)
    63.19298
    """
    return _at(L, c=c, delta=best_delta(c) if delta is None else delta)


def best_delta(c: Any) -> Real | sympy.Expr:
    """The δ at which L(c, δ) is least.

    Parameters
    ----------
    c : number or symbol
        The power law's exponent, with 0 < c < 1.

    References
    ----------
    Theorem 3 of Dang et al. 2022.

    Examples
    --------
    >>> round(best_delta(c=0.5), 9)
    1.146193221
    """
    return _at(BEST_DELTA, c=c)


def onemax_constant(c: Any, delta: Any = None) -> Real | sympy.Expr:
    """The C in C·n ln n, Theorem 1's leading term on OneMax at χ = 1 and the least λ.

    It is no bound. Dang et al. 2022 do not state it, and its derivation is not peer-reviewed.

    Parameters
    ----------
    c : number or symbol
        The power law's exponent, with 0 < c < 1.
    delta : number or symbol, optional
        By default, the δ up to 10⁹ at which the constant is least.

    References
    ----------
    Theorem 1 of Dang et al. 2022.

    Examples
    --------
    >>> round(onemax_constant(c=0.3))
    600
    """
    return _at(ONEMAX_CONSTANT, c=c, delta=_best_onemax_delta(c) if delta is None else delta)


def _best_onemax_delta(c: Any) -> float:
    if is_symbolic(c):
        raise ValueError("with a symbol for c, give delta too: the best δ has no closed form")

    def cost(log_delta: float) -> Real:
        return _at(ONEMAX_CONSTANT, c=c, delta=math.exp(log_delta))

    least = (1 - rational("c", c, **_DOMAINS["c"])) / 10
    best = minimise(cost, math.log(least), math.log(MOST_DELTA), grid=12, steps=30)
    return float(f"{math.exp(best):.6g}")


def least_leading_constant() -> sympy.Expr:
    """The limit of L as c → 0 and δ → ∞. Neither limit alone reaches it.

    References
    ----------
    Theorem 3 of Dang et al. 2022.

    Examples
    --------
    >>> least_leading_constant()
    exp(2)
    """
    return sympy.limit(sympy.limit(L, c, 0), delta, sympy.oo)


class LeadingTerm(Result):
    """The leading term of a bound as n grows. At a finite n it may be below the runtime."""

    value: Real
    formula: sympy.Expr
    constant: Real
    regime: str

    def __float__(self) -> float:
        return float(self.value)

    def table(self) -> Table:
        rows = [("leading term", self.value), ("formula", self.formula), ("L", self.constant)]
        return Table("A leading term, not a bound", rows, notes=[self.regime])


def has_leading_term(ea: EA, problem: Any) -> bool:
    """Whether Theorem 3 speaks of this algorithm and problem, and not of a subclass."""
    is_covered = type(problem) is LeadingOnes or (type(problem) is Jump and problem.r >= 2)
    return is_covered and _is_the_papers(ea)


def _is_the_papers(ea: EA) -> bool:
    is_plain = isinstance(ea, EA) and not ea.crossover
    return is_plain and is_power_law(ea.selection) and ea.mutation == Bitwise(1)


def leading_term(ea: EA, problem: Problem, delta: Any = None) -> LeadingTerm:
    """The leading term for a power-law EA with bitwise mutation at χ = 1.

    It is L n² on LeadingOnes and L n^r on Jump with r ≥ 2, and (L/e) n ln n + M λn on OneMax.
    At a finite n it may lie below the runtime.

    Parameters
    ----------
    ea : EA
    problem : OneMax, LeadingOnes or Jump
    delta : number, optional
        By default, the δ at which the constant is least.

    References
    ----------
    Theorem 3 of Dang et al. 2022.

    Examples
    --------
    >>> from theory import PowerLaw
    >>> round(leading_term(EA(PowerLaw(c=0.5), lam=1000), LeadingOnes(n=100)).value)
    631930
    """
    if is_symbolic(ea, problem):
        raise ValueError("with symbols, use level_proof(ea, problem).leading_term()")
    is_onemax = type(problem) is OneMax and _is_the_papers(ea)
    if not (is_onemax or has_leading_term(ea, problem)):
        raise ValueError(
            "the leading term is known for power-law selection and bitwise mutation at chi = 1, "
            f"on OneMax, LeadingOnes, or Jump with r ≥ 2, not {ea} on {problem}"
        )
    exponent, (wait, spread) = ea.selection.c, sympy.symbols("L M")  # type: ignore[attr-defined]
    values: dict[sympy.Symbol, Any] = {n: problem.n, lam: ea.lam}
    paper = "By Theorem 3 of Dang et al. 2022, for"
    if is_onemax:
        delta = _best_onemax_delta(exponent) if delta is None else delta
        values[spread] = _at(M, c=exponent, delta=delta)
        formula = wait / sympy.E * n * log(n) + spread * lam * n
        regime = (
            f"From Theorem 1 of Dang et al. 2022, with δ = {digits(delta)} and "
            f"M = {digits(values[spread])}, for a λ that stays a constant factor above the least "
            "that (G3) allows."
        )
    elif isinstance(problem, Jump):
        formula = wait * n**problem.r
        regime = f"{paper} λ ≥ a·r·ln n and λ = o(n); the rest is O(nλ)."
    else:
        formula = wait * n**2
        regime = f"{paper} λ ≥ a·ln n and λ ln λ = o(n); the rest is O(nλ ln λ)."
    values[wait] = leading_constant(exponent, delta)
    return LeadingTerm(evaluate(formula, values), formula, values[wait], regime)


def jump_rate(c: Any, chi: Any, n: Any, r: Any, lam: Any = None) -> Real | sympy.Expr:
    """What stands inside the O(·) in Theorem 4 of Dang et al. 2022. Its constant is unknown.

    For a number that is a bound, use `runtime_bound`.

    Parameters
    ----------
    c, chi, n, r : number or symbol
        The power law's exponent, the mutation rate times n, the length, and Jump's gap.
    lam : number or symbol, optional
        Without it, only the first term is given, which is the time to cross the gap.

    Examples
    --------
    >>> round(jump_rate(c=0.5, chi=1, n=10, r=2))
    2009
    """
    if lam is None:
        return _at(JUMP_RATE, c=c, chi=chi, n=n, r=r)
    return _at(JUMP_RATE + CLIMB_RATE, c=c, chi=chi, n=n, r=r, lam=lam)


def best_jump_chi(c: Any, r: Any) -> Real | sympy.Expr:
    """The χ at which the first term of Theorem 4's rate is least.

    Parameters
    ----------
    c, r : number or symbol
        The power law's exponent, and Jump's gap.

    References
    ----------
    Theorem 4 of Dang et al. 2022.

    Examples
    --------
    >>> best_jump_chi(c=0.5, r=3)
    1.0
    """
    return _at(symbols.r * (1 - symbols.c) / (2 - symbols.c), c=c, r=r)
