"""Theorem 9 in closed form for β(γ) = γ^c: Dang et al. 2022, Theorems 10 and 11."""

from functools import cache
from typing import Any

import sympy

from theory import symbols
from theory.model import PowerLaw
from theory.sparse import constraints
from theory.sparse.constraints import MAX_LENGTH, SIDES, Witness, no_flip, p0, psi
from theory.support.arguments import is_symbolic, plain, rational
from theory.support.conditions import Conditions
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, enclose, evaluate, precision
from theory.support.search import decimal
from theory.symbols import c, chi, delta

SIGMA = sympy.Symbol("sigma", positive=True)


@cache
def odds_limit() -> sympy.Expr:
    """Eq. (2)'s limit on ε/(1 − ε), derived from (SM0) and (SM2b) as γ0 and δ tend to 0.

    >>> odds_limit()
    p_0*(alpha*c*chi + c - 1)
    """
    beta, mean, odds = psi**c, sympy.Dummy(), sympy.Dummy()
    # Both constraints bind at ψ0, which enters only through the mean slope β(ψ0)/ψ0.
    slope = sympy.powsimp(beta.diff(psi) / (beta / psi)) * mean
    (binding,) = sympy.solve(slope - SIDES["SM2b"].subs(delta, 0), mean)
    (limit,) = sympy.solve(binding - SIDES["SM0"].subs(constraints.ODDS, odds), odds)
    return sympy.factor(limit)


@cache
def best_rate(finite: bool = False) -> sympy.Expr:
    """Eq. (3)'s χ*, the stationary point of `odds_limit`; at a finite n, n/2 at most."""
    keep = no_flip(symbols.n if finite else None)
    gain = odds_limit() / p0
    (rate,) = sympy.solve(sympy.simplify(keep.diff(chi) / keep) * gain + gain.diff(chi), chi)
    return sympy.Min(sympy.factor(rate), symbols.n / 2) if finite else sympy.factor(rate)


def optimal_chi(alpha: Any, c: Any, n: Any = None) -> Real | sympy.Expr:
    """The rate χ* at which the power law admits the greatest ε: Eq. (3) of Dang et al. 2022.

    Numbers give a number, and symbols an expression. With ``n``, χ* is at most n/2.

    Parameters
    ----------
    alpha : number or symbol
        The density of the valleys, with 0 < α ≤ 1.
    c : number or symbol
        The power law's exponent, with 0 < c < 1.
    n : int, optional
        The length of the strings. Without it, p0 is its limit e^−χ.

    Examples
    --------
    >>> optimal_chi(alpha=0.5, c=0.5), optimal_chi(alpha=1, c=symbols.c)
    (3.0, 1/c)
    """
    values = _checked(alpha, c, n)
    rate = sympy.S(best_rate(values[symbols.n] is not None).xreplace(values))
    return rate if rate.free_symbols else evaluate(rate)


def _checked(alpha: Any, c: Any, n: Any) -> dict[sympy.Symbol, Any]:
    """The arguments by their symbols. Numbers are in range, and n is None in the limit."""
    return {
        constraints.alpha: alpha if is_symbolic(alpha) else constraints.require_alpha(alpha),
        symbols.c: PowerLaw(c).c,
        symbols.n: n if is_symbolic(n) else constraints.require_length(n),
    }


def power_law_sparsity(alpha: Any, c: Any, chi: Any = None, n: Any = None) -> Real | sympy.Expr:
    """The supremum of the ε that the power law admits, in closed form.

    By Theorem 11, (SM0) and (SM2b) cannot both hold at this ε or above. Symbols give a formula.

    Parameters
    ----------
    alpha : number or symbol
        The density of the valleys, with 0 < α ≤ 1.
    c : number or symbol
        The power law's exponent, with 0 < c < 1.
    chi : number or symbol, optional
        The mutation rate times n. By default it is `optimal_chi`.
    n : int, optional
        The length of the strings. Without it, p0 is its limit e^−χ.

    References
    ----------
    Eq. (2) and Theorem 11 of Dang et al. 2022.

    Examples
    --------
    >>> power_law_sparsity(alpha=0.5, c=0.5)
    0.0122937496533...
    >>> power_law_sparsity(alpha=1, c=symbols.c)
    c/(c + exp(1/c))
    """
    values = _checked(alpha, c, n)
    length = values[symbols.n]
    if chi is None and length is None:  # at χ* the odds are αc·e^−χ*, which is positive
        gain = sympy.cancel((odds_limit() / p0).subs(symbols.chi, best_rate()))
        sparsity = gain / (gain + sympy.exp(best_rate()))
    else:
        keep = no_flip(None if length is None else symbols.n)
        odds = sympy.Max(0, odds_limit().subs(p0, keep), evaluate=False)
        sparsity = odds / (1 + odds)
        rate = optimal_chi(alpha, c, n) if chi is None else chi
        if not is_symbolic(rate):
            rate = constraints.require_chi(rate, None if is_symbolic(length) else length)
        values[symbols.chi] = rate
    given = {symbol: x for symbol, x in values.items() if x is not None}
    return sparsity.xreplace(given) if is_symbolic(*given.values()) else evaluate(sparsity, given)


def witness_formulas() -> dict[str, sympy.Expr]:
    """Theorem 10's odds, ψ0, δ, γ0 and sufficient n. The last two are written in δ."""
    gain, keep = odds_limit() / p0, no_flip(None)
    odds = SIGMA * gain * keep
    return {
        "odds": odds,
        "psi0": (odds + keep) ** (1 / (1 - c)),
        "delta": sympy.Min(SIGMA, (1 - SIGMA) / (3 / gain + 2 * SIGMA)),
        "gamma0": (delta * keep / (1 + 2 * delta)) ** (1 / (1 - c)),
        "n": chi / (1 - ((1 + delta) / (1 + 2 * delta)) ** (1 / chi)),
    }


class ExplicitWitness(Result):
    """Theorem 10's witness, the ``n`` that suffices for it, and the constraints at that n."""

    witness: Witness
    n: int
    conditions: Conditions

    def table(self) -> Table:
        statuses = [(f"({x.name})", x.status) for x in self.conditions]
        return Table("Theorem 10", [*self.witness.table().rows, ("n", self.n), *statuses])


def power_law_witness(alpha: Any, c: Any, chi: Any, sigma: Any) -> ExplicitWitness:
    """The witness of Theorem 10 of Dang et al. 2022.

    Its odds ε/(1 − ε) are the fraction σ of Eq. (2)'s limit. Its n is sufficient, not least: see
    `least_n`. (SM0) is an equality in the limit of large n, so ε is rounded down and ψ0 up.

    Parameters
    ----------
    alpha : number
        The density of the valleys, with 0 < α ≤ 1.
    c : number
        The power law's exponent, with 0 < c < 1.
    chi : number
        The mutation rate times n.
    sigma : number
        σ, with 0 < σ < 1.

    Examples
    --------
    >>> explicit = power_law_witness(alpha=0.5, c=0.9, chi=1.2, sigma=0.5)
    >>> explicit.n, explicit.conditions["SM2b"].holds
    (26, True)
    """
    selection, density = PowerLaw(rational("c", c)), constraints.require_alpha(alpha)
    rate, fraction = constraints.require_chi(chi, None), rational("sigma", sigma, above=0, below=1)
    values = {constraints.alpha: density, symbols.c: selection.c}
    values |= {symbols.chi: rate, SIGMA: fraction}
    if rate <= (least := (1 - selection.c) / (density * selection.c)):
        raise ValueError(f"chi must exceed (1 − c)/(αc) = {float(least):g}, not {plain(rate)}")
    formulas = witness_formulas()
    needed = evaluate(formulas["n"].subs(delta, formulas["delta"]), values)
    if needed >= MAX_LENGTH:
        raise ValueError(
            f"Theorem 10 needs n = {digits(needed, 3)} here, above the limit of {MAX_LENGTH:.0e}: "
            "move sigma away from 0 and 1, or chi away from (1 − c)/(αc)"
        )
    with precision(512):
        values[delta] = enclose(formulas["delta"], values)
        odds, psi0, slack, gamma0, length = (enclose(x, values) for x in formulas.values())
        inside = odds / (1 + odds) * (1 - 1e-14), psi0 * (1 + 1e-14), gamma0, slack
        epsilon, *others = (decimal(x, 15) for x in inside)
        witness = Witness(epsilon, rate, *others)
        n = max(int(length.upper().ceil().unique_fmpz()), int(sympy.ceiling(2 * rate)))
    return ExplicitWitness(witness, n, constraints.check_witness(selection, density, witness, n))
