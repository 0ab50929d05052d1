"""The level-based theorems on an EA and a problem with known levels: as proofs, and as methods."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import sympy

from theory import symbols
from theory.model import EA, Bitwise, Levels, NoLevels, Problem
from theory.model.levels import RateFormulas, require_problem
from theory.model.spec import choose
from theory.runtime.bound import Bound, Remedy, Side
from theory.runtime.method import Method, Parameters, Question, needs_levels, needs_plain_ea
from theory.runtime.proofs.proof import LevelProof, require_numbers, short_name
from theory.runtime.proofs.rates import expression, least_of, rate_balls, read_rates
from theory.runtime.theorems import THEOREMS, classic, power_law
from theory.runtime.theorems.theorem import Application, k, s
from theory.selections import is_power_law
from theory.support.arguments import MAX_LAM, MAX_N, integer, is_symbolic, rational, set_fields
from theory.support.conditions import Condition, Conditions, Truth
from theory.support.numeric import BITS, ball, below, precision

#: The constants that each theorem leaves open.
OPEN = {
    "classic": {"delta": symbols.delta, "gamma0": symbols.gamma0},
    "power-law": {"delta": symbols.delta, "d": symbols.d},
}


def level_proof(
    ea: EA, problem: Problem | Levels, method: str = "power-law", **constants: Any
) -> "DerivedProof":
    """The proof that `runtime_bound` gives by a level-based theorem, in your own symbols.

    Parameters
    ----------
    ea : EA
        Its λ, its χ and its selection's parameter may be symbols.
    problem : Problem or Levels
        The n and r of OneMax, LeadingOnes and Jump may be symbols.
    method : {"power-law", "classic"}
    **constants
        ``delta`` and ``d`` (power-law), or ``delta`` and ``gamma0`` (classic). Those that you leave
        out stay symbols, and the proof's `at` chooses them.

    Returns
    -------
    LevelProof
        One whose (G1) and (G2) follow from the problem's rates, and are not taken on trust.

    Examples
    --------
    >>> from theory import LeadingOnes, PowerLaw
    >>> n, lam = sympy.symbols("n lambda")
    >>> proof = level_proof(EA(PowerLaw(c=0.5), lam), LeadingOnes(n))
    >>> proof.at(n=100, lam=20_000).text
    '1.4402e7'
    """
    method = choose("method", method, THEOREMS)
    require_problem(problem)
    if reason := needs_plain_ea(Question(ea, problem)) or _selection_obstacle(ea, method):
        raise ValueError(reason)
    if unknown := constants.keys() - OPEN[method].keys():
        raise ValueError(f"{min(unknown)} is not a parameter of the method {method}")
    return DerivedProof(method, ea, problem, constants)


def _selection_obstacle(ea: EA, method: str) -> str:
    """Why a theorem does not cover the EA's selection; empty if it does."""
    if method == "power-law" and not is_power_law(ea.selection):
        return (
            f"{power_law.THEOREM.source} covers only power-law selection, not {ea.selection}. "
            "The methods classic and chain cover every ranking selection."
        )
    return ""


def _derivation_obstacle(ea: EA, problem: Problem | Levels) -> str:
    """Why the levels' rates are not known as formulas; empty if they are."""
    try:
        _rates(ea, problem)
    except NoLevels as reason:
        return str(reason)
    return ""


def _rates(ea: EA, problem: Problem | Levels) -> RateFormulas:
    mutation, n = ea.mutation, problem.string_length
    if n is not None and not is_symbolic(problem, mutation):
        mutation.require_length(integer("n", n, least=1, most=MAX_N))
    formulas = problem.rate_formulas(mutation.chi) if isinstance(mutation, Bitwise) else None
    if formulas is not None:
        return formulas
    if n is not None and is_symbolic(problem, mutation):
        raise NoLevels(
            "Rates are known as formulas only for bitwise mutation on OneMax, LeadingOnes and "
            f"Jump, not for {mutation} on {problem}. State your own in a LevelProof."
        )
    levels = problem.levels_under(mutation)
    if not levels:
        raise NoLevels("Every string is an optimum, so there is nothing to prove.")
    upgrade = read_rates(levels.upgrade, sympy.Integer(len(levels) + 1))
    stay = least_of([expression("stay", x) for x in levels.stay[1:]] or [sympy.S.One])
    return RateFormulas(len(levels), upgrade, stay)


class DerivedProof(LevelProof, init=False, kw_only=True):
    """A proof in which (G1) follows from the problem's rates, and (G2) from its stay rate."""

    ea: EA
    problem: Problem | Levels
    fixed: tuple[tuple[str, sympy.Expr], ...]
    stay: sympy.Expr

    def __init__(self, method: str, ea: EA, problem: Any, constants: dict[str, Any]) -> None:
        fixed = {name: expression(name, value) for name, value in constants.items()}
        levels, upgrade, stay = _rates(ea, problem)
        own = {short_name(x) for x in ea.free_symbols | upgrade.free_symbols | stay.free_symbols}
        if clashes := own & (OPEN[method].keys() - fixed.keys()):
            raise ValueError(f"the levels must not use {min(clashes)}, the theorem's symbol")
        set_fields(self, ea=ea, problem=problem, fixed=tuple(fixed.items()), stay=stay)
        chosen: dict[str, Any] = OPEN[method] | fixed
        if method == "classic":
            selected = ea.selection.formula.xreplace({symbols.gamma: chosen["gamma0"]})
        else:
            values = {symbols.c: ea.selection.c, symbols.delta: chosen["delta"], k: stay}  # type: ignore[attr-defined]
            chosen |= {"gamma0": power_law.GAMMA0.xreplace(values), "c": values[symbols.c]}
            chosen["d"] = fixed.get("d")
            selected = power_law.Z.xreplace({symbols.gamma0: power_law.GAMMA0, s: 1})
            selected = sympy.powdenest(selected, force=True).xreplace(values)
        super().__init__(method, levels + 1, _times(selected, upgrade), lam=ea.lam, **chosen)

    @property
    def constants(self) -> dict[sympy.Symbol, sympy.Expr]:
        found = super().constants
        return found | {power_law.scale: self.stay} if power_law.scale in found else found

    @cached_property
    def conditions(self) -> Conditions:
        """The theorem's conditions, and χ ≤ n/2 where the rates need it and it is open."""
        if self._flip_rate is None:
            return super().conditions
        at_most_half = sympy.Le(self._flip_rate, sympy.S.Half, evaluate=False)
        return Conditions((*super().conditions, Condition("χ", at_most_half, Truth.UNDECIDED)))

    @property
    def _flip_rate(self) -> sympy.Expr | None:
        """χ/n, if it has symbols."""
        n = self.problem.string_length
        return self.ea.chi / n if n is not None and is_symbolic(n, self.ea.mutation) else None

    @property
    def _fractions(self) -> list[sympy.Expr]:
        known = super()._fractions + ([self.c] if is_symbolic(self.c) else [])
        return known if self._flip_rate is None else [*known, 1 - self._flip_rate]

    def subs(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> LevelProof:
        ea, problem, constants = self._with(self._by_symbol(values, named))
        return level_proof(ea, problem, self.theorem, **constants)

    def at(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Bound:
        """The certified bound, with the best of the constants that have no value."""
        ea, problem, constants = self._with(self._by_symbol(values, named))
        levels, upgrade, stay = _rates(ea, problem)
        missing = ea.free_symbols | sympy.Tuple(upgrade, stay, *constants.values()).free_symbols
        require_numbers(missing - {symbols.j})
        integer("lam", ea.lam, least=1, most=MAX_LAM)
        kind = THEOREMS[self.theorem]
        ranges = {"gamma0": {"above": 0, "below": 1}} | kind.free
        fixed = {name: rational(name, x, **ranges[name]) for name, x in constants.items()}
        with precision():
            rates = [below(rate) for rate in rate_balls(upgrade, levels + 1, {})]
            bound = kind(ea, problem, Levels(rates, [stay] * levels), fixed).bound(ea.lam)
        return replace(bound, assumptions=(*bound.assumptions, *problem.assumptions))

    def as_formula(self) -> Bound:
        """The proof as a bound with no value."""
        names = sorted(map(str, self._symbols() - set(OPEN[self.theorem].values())))
        reason = (
            f"With {', '.join(names)} unknown there is no number. The bound is .formula, at any "
            "positive parameters that meet .conditions for all 0 < γ ≤ γ0 and 1 ≤ i ≤ γ0λ. "
            "theory.level_proof gives its closed form and leading term."
        )
        formula = self.formula
        if isinstance(self.problem, Levels) and not self.z.has(symbols.j):
            term = self._instantiated(self.written.term)
            formula = self._instantiated(self.written.factor) * ((self.m - 1) * term)
        unproved = Bound(self.ea, self.problem, self.theorem, None, self.conditions, reason=reason)
        return replace(unproved, formula=formula, assumptions=(THEOREMS[self.theorem].assumption,))

    def _symbols(self) -> set[sympy.Symbol]:
        left_open = {x for name, x in OPEN[self.theorem].items() if name not in dict(self.fixed)}
        return self.free_symbols | self.ea.free_symbols | self.stay.free_symbols | left_open

    def _with(self, given: Mapping[sympy.Symbol, Any]) -> tuple[EA, Any, dict[str, sympy.Expr]]:
        """The EA, the problem and the fixed constants, with values for some symbols."""
        constants = {name: given[x] for name, x in OPEN[self.theorem].items() if x in given}
        constants |= {name: value.xreplace(given) for name, value in self.fixed}
        lam = self.lam.xreplace(given)
        ea = replace(self.ea, lam=lam if is_symbolic(lam) else sympy.floor(lam)).at(given)
        if isinstance(self.problem, Levels):
            return ea, self.problem.at(**{x.name: value for x, value in given.items()}), constants
        return ea, self.problem.at(given), constants

    def _premise(self, name: str) -> Condition:
        if name == "G2" and self.c is None:
            relation = classic.THEOREM.conditions[name]
            values = {classic.beta(symbols.gamma): self.ea.selection.formula, k: self.stay}
            sides = (side.xreplace(values | {symbols.delta: self.delta}) for side in relation.args)
            return Condition(name, relation.func(*sides, evaluate=False), Truth.UNDECIDED)
        note = "by the choice of constants"
        return replace(super()._premise(name), status=Truth.HOLDS, note=note)


def _times(factor: sympy.Expr, rate: sympy.Expr) -> sympy.Expr:
    if isinstance(rate, sympy.Piecewise):
        return sympy.Piecewise(*((factor * x, where) for x, where in rate.args), evaluate=False)
    return factor * rate


def _obstacle(kind: type[Application], question: Question) -> str:
    reason = needs_plain_ea(question) or _selection_obstacle(question.ea, kind.method)
    if question.free_symbols:
        return reason or _derivation_obstacle(question.ea, question.problem)
    return reason or needs_levels(question)


def _search(kind: type[Application], question: Question, rival: Any = None, **given: Any) -> Bound:
    ea, problem = question.ea, question.problem
    if question.free_symbols or question.levels.free_symbols:
        return level_proof(ea, problem, kind.method, **given).as_formula()
    fixed = {name: rational(name, value, **kind.free[name]) for name, value in given.items()}
    application = kind(ea, problem, question.levels, fixed)
    if rival and application.least_value(ea.lam) > ball(rival.value):
        return Bound(ea, problem, kind.method, reason=f"It cannot beat the method {rival.method}.")
    bound = application.bound(ea.lam)
    return bound or replace(bound, _find_remedy=partial(_remedy, kind, question, fixed))


def _remedy(kind: type[Application], question: Question, fixed: dict[str, Any]) -> Remedy | None:
    # φ is a difference of logarithms that is as small as δ.
    with precision(BITS + 2 * int(1 / fixed.get("delta", 1)).bit_length()):
        return kind(question.ea, question.problem, question.levels, fixed).remedy()


def _certify(kind: type[Application], question: Question, parameters: Parameters) -> Bound:
    application = kind(question.ea, question.problem, question.levels, {})
    return application.certify(question.ea.lam, dict(parameters))


def _method(kind: type[Application]) -> Method:
    obstacle, search = partial(_obstacle, kind), partial(_search, kind)
    method = Method(kind.method, Side.UPPER, obstacle, search, partial(_certify, kind), kind.saved)
    return replace(method, free=tuple(kind.free), challenge=search, takes_symbols=True)


POWER_LAW, CLASSIC = _method(THEOREMS["power-law"]), _method(THEOREMS["classic"])
