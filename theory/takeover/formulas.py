"""Two alleles under proportionate selection, after Noever and Baskaran.

Allele 1 is r times as fit as allele 0, P_t is its share, and n is the population size.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import sympy
from sympy import log

r, P, X, P0, Pf = sympy.symbols("r P X P_0 P_f", positive=True)
t = sympy.Symbol("t", nonnegative=True)

#: Eq. 1: the share that follows a share P.
STEP = r * P / (1 + (r - 1) * P)
#: Eq. 2: the same step for X = 1/P, in which it is linear.
INVERSE_STEP = 1 - 1 / r + X / r
#: Eq. 13: H_t = Σ_{i<t} r^−i, with t terms, for r ≠ 1.
SERIES_BEFORE = (1 - r**-t) / (1 - 1 / r)
#: Eq. 5: G_t = Σ_{i≤t} r^−i, with t + 1 terms, for r ≠ 1.
SERIES_THROUGH = SERIES_BEFORE.subs(t, t + 1)


def share_from_series(r: Any, start: Any, t: Any, series: Any) -> Any:
    """Eq. 4: P_t from H_t, in the arithmetic of its arguments."""
    return start * r**t / (1 + start * series * r ** (t - 1) * (r - 1))


@cache
def solve_recursion() -> sympy.Expr:
    """P_t as sympy derives it from Eq. 2 alone.

    >>> solve_recursion().subs({r: 2, P0: sympy.Rational(1, 2), t: 3})
    8/9
    """
    inverse, i = sympy.Function("X"), sympy.Symbol("i", integer=True)
    recursion = inverse(i + 1) - INVERSE_STEP.subs(X, inverse(i))
    return 1 / sympy.rsolve(recursion, inverse(i), {inverse(0): 1 / P0}).subs(i, t)


@dataclass(frozen=True)
class Regime:
    """The share at time t, and the time from P_0 to P_f."""

    name: str
    share: sympy.Expr
    time: sympy.Expr

    @property
    def complement(self) -> sympy.Expr:
        """1 − P_t, without the subtraction that would lose its digits."""
        return _factored(1 - self.share)

    @property
    def share_error(self) -> sympy.Expr:
        """This share less the exact one."""
        return _factored(self.share - EXACT.share)

    @property
    def time_error(self) -> sympy.Expr:
        """This time less the exact one."""
        excess = sympy.exp(self.time * log(r)) / sympy.exp(EXACT.time * log(r))
        return log(sympy.cancel(excess)) / log(r)

    def time_between(self, start: Any, end: Any, ratio: Any = r) -> sympy.Expr:
        """The time for given shares; Eqs. 10, 11, 16 and 17 are cases of it.

        >>> n = sympy.Symbol("n")
        >>> EXACT.time_between(1 / n, 1 - 1 / n)
        log((n - 1)**2)/log(r)
        """
        time = self.time.subs({P0: start, Pf: end, r: ratio}, simultaneous=True)
        return time.replace(log, lambda argument: log(sympy.factor(argument)))


def _factored(formula: sympy.Expr) -> sympy.Expr:
    power = sympy.Dummy()
    return sympy.factor(formula.subs(r**t, power)).subs(power, r**t)


#: Eqs. 14 and 15.
EXACT = Regime(
    "exact", P0 * r**t / (1 - P0 + P0 * r**t), log(Pf * (1 - P0) / (P0 * (1 - Pf))) / log(r)
)
#: Eqs. 8 and 9: long times with r > 1, where H_t is taken for its limit r/(r − 1).
GROWTH = Regime("growth", P0 * r**t / (1 + P0 * r**t), log(Pf / (P0 * (1 - Pf))) / log(r))
#: Eqs. 19 and 20: long times with r < 1, where r^(t−1) H_t is taken for its limit 1/(1 − r).
DECAY = Regime("decay", P0 * r**t / (1 - P0), log(Pf * (1 - P0) / P0) / log(r))
#: Eq. 34: r = 1, where H_t = t.
NEUTRAL = Regime("neutral", P0, sympy.oo)

REGIMES = {regime.name: regime for regime in (EXACT, GROWTH, DECAY, NEUTRAL)}
