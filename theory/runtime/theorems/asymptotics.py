"""Leading terms and rates from Theorems 3 and 4 of Dang et al. 2022. None is a bound."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import sympy
from sympy import exp, log

from theory import symbols
from theory.model.algorithms import EA
from theory.model.mutations import Bitwise
from theory.model.problems import Jump, LeadingOnes, OneMax, Problem
from theory.runtime.theorems.theorem import MOST_DELTA
from theory.selections import is_power_law
from theory.support.arguments import is_symbolic, rational
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, evaluate
from theory.support.numeric.golden_section import minimise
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
        getattr(symbols, name): value
        if is_symbolic(value)
        else rational(name, value, **_DOMAINS[name])
        for name, value in arguments.items()
    }
    symbolic = any(value.free_symbols for value in values.values())
    return formula.xreplace(values) if symbolic else evaluate(formula, values)


def leading_constant(c: Any, delta: Any = None) -> Real | sympy.Expr:
    """L(c, δ) in Theorem 3 of Dang et al. 2022, at the best δ unless one is given.

    >>> round(leading_constant(c=0.5), 6)
    63.19298
    """
    return _at(L, c=c, delta=best_delta(c) if delta is None else delta)


def best_delta(c: Any) -> Real | sympy.Expr:
    """The δ at which L(c, δ) is least.

    >>> round(best_delta(c=0.5), 9)
    1.146193221
    """
    return _at(_best_delta(), c=c)


@cache
def _best_delta() -> sympy.Expr:
    kappa = sympy.Symbol("kappa", positive=True)
    slope = sympy.diff(sympy.expand_log(log(L), force=True), delta).subs(c, kappa / (1 + kappa))
    real_delta = sympy.Symbol("x", real=True)
    (root, *_) = sympy.solve(sympy.numer(sympy.simplify(slope)).subs(delta, real_delta), real_delta)
    # The equation has a root on each real branch of Lambert's W; the positive one is meant.
    branches = [
        root.replace(sympy.LambertW, lambda x, *_, k=k: sympy.LambertW(x, k)) for k in (0, -1)
    ]
    (positive,) = (branch for branch in branches if branch.subs(kappa, 1).evalf() > 0)
    return positive.subs(kappa, c / (1 - c))


def onemax_constant(c: Any, delta: Any = None) -> Real | sympy.Expr:
    """The C in C·n ln n, Theorem 1's leading term on OneMax at χ = 1 and the least λ.

    It is at the best δ up to 10⁹ unless one is given. Dang et al. 2022 do not state it.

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


@cache
def least_leading_constant() -> sympy.Expr:
    """The limit of L as c → 0 and δ → ∞. Neither limit alone reaches it.

    >>> least_leading_constant()
    exp(2)
    """
    return sympy.limit(sympy.limit(L, c, 0), delta, sympy.oo)


@dataclass(frozen=True, repr=False)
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

    It is L n² on LeadingOnes and L n^r on Jump with r ≥ 2 (Theorem 3 of Dang et al. 2022), and
    (L/e) n ln n + M λn on OneMax.

    >>> from theory import PowerLaw
    >>> round(leading_term(EA(PowerLaw(c=0.5), lam=1000), LeadingOnes(n=100)).value)
    631930
    """
    if is_symbolic(ea, problem):
        raise ValueError("with symbols, use level_proof(ea, problem).leading_term()")
    if type(problem) is OneMax and _is_the_papers(ea):
        return _onemax_term(ea, problem, delta)
    if not has_leading_term(ea, problem):
        raise ValueError(
            "the leading term is known for power-law selection and bitwise mutation at chi = 1, "
            f"on OneMax, LeadingOnes, or Jump with r ≥ 2, not {ea} on {problem}"
        )
    if isinstance(problem, Jump):
        power, regime = problem.r, "for λ ≥ a·r·ln n and λ = o(n); the rest is O(nλ)."
    else:
        power, regime = 2, "for λ ≥ a·ln n and λ ln λ = o(n); the rest is O(nλ ln λ)."
    constant = leading_constant(ea.selection.c, delta)  # type: ignore[attr-defined]
    formula = sympy.Symbol("L") * n**power
    value = evaluate(formula, {sympy.Symbol("L"): constant, n: problem.n})
    return LeadingTerm(value, formula, constant, f"By Theorem 3 of Dang et al. 2022, {regime}")


def _onemax_term(ea: EA, problem: Problem, delta: Any) -> LeadingTerm:
    exponent = ea.selection.c  # type: ignore[attr-defined]
    delta = _best_onemax_delta(exponent) if delta is None else delta
    wait, spread = (_at(x, c=exponent, delta=delta) for x in (L, M))
    names = sympy.symbols("L M")
    formula = names[0] / sympy.E * n * log(n) + names[1] * lam * n
    value = evaluate(formula, {names[0]: wait, names[1]: spread, n: problem.n, lam: ea.lam})
    regime = (
        f"From Theorem 1 of Dang et al. 2022, with δ = {digits(delta)} and M = {digits(spread)}, "
        "for a λ that stays a constant factor above the least that (G3) allows."
    )
    return LeadingTerm(value, formula, wait, regime)


def jump_rate(c: Any, chi: Any, n: Any, r: Any, lam: Any = None) -> Real | sympy.Expr:
    """What stands inside the O(·) in Theorem 4 of Dang et al. 2022. Its constant is unknown.

    Without ``lam``, only the first term. For a number that is a bound, use `runtime_bound`.

    >>> round(jump_rate(c=0.5, chi=1, n=10, r=2))
    2009
    """
    if lam is None:
        return _at(JUMP_RATE, c=c, chi=chi, n=n, r=r)
    return _at(JUMP_RATE + CLIMB_RATE, c=c, chi=chi, n=n, r=r, lam=lam)


def best_jump_chi(c: Any, r: Any) -> Real | sympy.Expr:
    """The χ at which the first term of Theorem 4's rate is least.

    >>> best_jump_chi(c=0.5, r=3)
    1.0
    """
    return _at(_best_jump_chi(), c=c, r=r)


@cache
def _best_jump_chi() -> sympy.Expr:
    (root,) = sympy.solve(sympy.diff(sympy.expand_log(log(JUMP_RATE), force=True), chi), chi)
    return root
