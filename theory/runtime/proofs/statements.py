"""What a paper's theorem states: the least λ, a closed form of the bound, and its leading term."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import sympy
from sympy import Min, log

from theory.runtime.proofs.limits import Limits
from theory.runtime.proofs.rates import Stretch, stretches
from theory.runtime.proofs.sums import NoRule, Sums, least_of, sums_over
from theory.runtime.theorems import THEOREMS, classic, power_law
from theory.runtime.theorems.power_law import phi, scale
from theory.runtime.theorems.theorem import z, z_least
from theory.support.display import Result, Table
from theory.symbols import c, d, delta, gamma0, lam, m

#: The signs of left − right at which a relation holds.
SIGNS = {">": {1}, ">=": {0, 1}, "<": {-1}, "<=": {-1, 0}, "!=": {-1, 1}}


@dataclass(frozen=True)
class Facts:
    """What is known of positive symbols: each of ``fractions`` lies strictly between 0 and 1."""

    fractions: tuple[sympy.Expr, ...] = ()

    def prove(self, relation: sympy.Basic) -> bool:
        """Whether the relation is seen to follow. False proves nothing.

        >>> c, x = sympy.symbols("c x", positive=True)
        >>> relation = (1 + x) ** (c / (c - 1)) < 1
        >>> Facts((c,)).prove(relation), Facts().prove(relation)
        (True, False)
        """
        if not isinstance(relation, sympy.Rel):
            return relation is sympy.true
        gap = self._in_positive_terms(relation.lhs - relation.rhs)
        return _possible_signs(gap) <= SIGNS.get(relation.rel_op, set())

    def _in_positive_terms(self, formula: sympy.Expr) -> sympy.Expr:
        """The formula with each fraction as 1/(1 + u), in which sympy can tell signs."""
        capped = (x for x in formula.atoms(sympy.Min) if 1 in x.args and x.is_positive)
        fractions = [*self.fractions, *(x for x in formula.atoms(sympy.exp) if x.exp.is_negative)]
        swaps = {x: 1 / (1 + sympy.Dummy(nonnegative=True)) for x in capped}
        swaps |= {x: 1 / (1 + sympy.Dummy(positive=True)) for x in fractions}
        return formula.xreplace(swaps).replace(
            lambda x: x.is_Pow and not x.exp.is_Atom, lambda x: x.base ** sympy.together(x.exp)
        )


def _possible_signs(gap: sympy.Expr) -> set[int]:
    """Those that the formula may have. A difference a − b has the sign of ln a − ln b."""
    forms = [gap, sympy.together(gap), sympy.expand_log(gap)]
    terms = sympy.Add.make_args(gap)
    if all(x.is_positive or x.is_negative for x in terms):
        added = sympy.Add(*(x for x in terms if x.is_positive))
        if added != 0 and added != gap:
            forms.append(sympy.expand_log(sympy.log(added / (added - gap))))
    answers = {1: "is_positive", 0: "is_zero", -1: "is_negative"}
    return {
        sign
        for sign, question in answers.items()
        if not any(getattr(form, question) is False and form.is_real for form in forms)
    }


class Standing(StrEnum):
    PROVED = "proved"
    ASYMPTOTIC = "asymptotic"
    UNKNOWN = "unknown"


@dataclass(frozen=True, repr=False)
class Statement(Result):
    """A formula whose ``status`` is "proved" or "asymptotic"; or "unknown", with no formula.

    It holds for positive values of its symbols that meet the relations in ``provided``.
    """

    subject: str
    formula: Any  # a sympy expression, or None
    status: Standing
    provided: tuple[sympy.Basic, ...] = ()
    note: str = ""
    _fractions: tuple[sympy.Expr, ...] = field(default=(), compare=False)

    def __bool__(self) -> bool:
        return self.formula is not None

    def leading_term(self, n: Any = None) -> "Statement":
        """The formula's leading term as ``n`` grows: by default, the symbol named n."""
        if self.formula is None:
            return self
        symbols = PositiveSymbols([self.formula, *self.provided], self._fractions)
        limits = Limits(symbols.named(n))
        try:
            formula = limits.leading(symbols.positive(self.formula))
        except NoRule as reason:
            return unknown(self.subject, reason)
        note = f"Up to a factor 1 + o(1), as {limits.n} grows and the other symbols stay fixed."
        found = replace(self, formula=formula, status=Standing.ASYMPTOTIC, note=note)
        lasting = symbols.lasting(map(symbols.positive, self.provided), limits.n)
        return symbols.restored(found, lasting, limits.provided)

    def table(self) -> Table:
        rows = [(self.subject, self.formula), ("status", self.status)]
        rows += [("provided", relation) for relation in self.provided]
        return Table("", rows, notes=[self.note] if self.note else ())


def unknown(subject: str, reason: Any) -> Statement:
    """The statement that nothing was found."""
    return Statement(subject, None, Standing.UNKNOWN, note=str(reason))


class PositiveSymbols:
    """Positive twins of the user's symbols, so that sympy can tell signs.

    ``fractions`` are expressions in them that are known to lie strictly between 0 and 1.
    """

    def __init__(self, formulas: Iterable[sympy.Basic], fractions: Iterable[sympy.Expr]) -> None:
        self._twins = {
            x: x if x.is_nonnegative else sympy.Symbol(x.name, positive=True, integer=x.is_integer)
            for formula in formulas
            for x in formula.free_symbols
        }
        self._fractions = tuple(fractions)
        self._facts = Facts(tuple(map(self.positive, self._fractions)))

    def positive(self, formula: sympy.Basic) -> sympy.Basic:
        return _renamed(formula, self._twins)

    def named(self, symbol: Any) -> sympy.Symbol:
        """The twin of a symbol that is given itself or by name; by default, of n."""
        name = "n" if symbol is None else str(symbol)
        found = {twin for twin in self._twins.values() if twin.name == name}
        if len(found) != 1:
            names = ", ".join(sorted(map(str, self._twins))) or "none"
            raise ValueError(f"n must name the one symbol that grows ({names}), not {name}")
        return found.pop()

    def lasting(self, relations: Iterable[sympy.Basic], n: sympy.Symbol) -> list[sympy.Basic]:
        """The relations that are not seen to hold for all large n."""
        return [x for x in relations if not self._holds_in_the_end(x, n)]

    def _holds_in_the_end(self, relation: sympy.Basic, n: sympy.Symbol) -> bool:
        if not isinstance(relation, sympy.Rel) or not relation.has(n):
            return False
        limits = Limits(n)
        try:
            gap = limits.leading(relation.lhs - relation.rhs)
        except NoRule:
            return False
        constant, growth = gap.as_independent(n, as_Add=False)
        needed = [relation.func(constant, 0), sympy.Ne(constant, 0), *limits.provided]
        return limits.trend(growth) is not None and all(map(self._facts.prove, needed))

    def restored(self, statement: Statement, *provided: Iterable[sympy.Basic]) -> Statement:
        """The statement in the user's symbols, with those of the relations that are not settled."""
        relations = list(dict.fromkeys(x for group in provided for x in group))
        if sympy.false in relations:
            return unknown(statement.subject, "The rule for this formula does not apply to it.")
        back = {twin: x for x, twin in self._twins.items()}
        unsettled = tuple(_renamed(x, back) for x in relations if not self._facts.prove(x))
        formula = _renamed(statement.formula, back)
        return replace(statement, formula=formula, provided=unsettled, _fractions=self._fractions)


def _renamed(formula: Any, names: Mapping[sympy.Symbol, sympy.Symbol]) -> Any:
    """The formula in other symbols, without sympy's comparison of each pair in a long Min."""
    long_ones = {
        x: sympy.Min(*(part.xreplace(names) for part in x.args), evaluate=False)
        for x in formula.atoms(sympy.Min)
        if len(x.args) > 3
    }
    return formula.xreplace({**names, **long_ones})


class Relaxed(NamedTuple):
    """A theorem's bound is at most factor · Σ_j (λ·climb + 1/z_j), for either ``climb``."""

    factor: sympy.Expr
    climb_by_lam: sympy.Expr
    climb_by_rate: sympy.Expr


RELAXED = {
    "classic": Relaxed(classic.THEOREM.factor, log(3 * delta * lam / 2), log(6 / z)),
    # λ/q_j ≤ λ + 1/z_j by Lemma 14 of Dang et al. 2022, and (1+λ)/(1+λr) ≤ 1/r for r ≤ 1.
    "power-law": Relaxed(
        power_law.THEOREM.factor / lam, 1 + log(1 + lam) / phi, 1 + log(scale / z) / (c * phi)
    ),
}
#: Where φ goes as γ0λ grows, for c < 1.
LIMIT_OF_PHI = log(1 + delta)


class Forms:
    """The statements of a theorem whose symbols, z among them, have the given values.

    ``fractions`` lie strictly between 0 and 1. If ``chooses_d``, d takes its best value.
    """

    def __init__(
        self,
        theorem: str,
        values: Mapping[sympy.Symbol, sympy.Expr],
        fractions: Iterable[sympy.Expr],
        chooses_d: bool,
    ) -> None:
        self.theorem, self.chooses_d = theorem, chooses_d
        self.symbols = PositiveSymbols(values.values(), fractions)
        self.values = {x: self.symbols.positive(value) for x, value in values.items()}
        self.has_drift = scale in values

    @cached_property
    def _stretches(self) -> list[tuple[Stretch, Sums]]:
        found = stretches(self.values[z], self.values[m])
        if found is None:
            raise NoRule("Each piece of z must hold below or above some level.")
        return [(stretch, sums_over(stretch)) for stretch in found]

    def _provided(self) -> list[sympy.Basic]:
        relations = [x for _, sums in self._stretches for x in sums.provided]
        if len(self._stretches) > 1:
            relations += [stretch.levels >= 1 for stretch, _ in self._stretches]
        return relations

    def _uncapped(self) -> list[sympy.Basic]:
        """That the power-law theorem takes each z_j as it is."""
        if not self.has_drift:
            return []
        return [_at_most(sums.greatest, self.values[scale]) for _, sums in self._stretches]

    def _least_rate(self) -> sympy.Expr:
        return least_of([sums.least for _, sums in self._stretches])

    def least_rate(self) -> Statement:
        """min z_j, or a bound below it."""
        try:
            found = Statement("z_min ≥", self._least_rate(), Standing.PROVED)
        except NoRule as reason:
            return unknown("z_min ≥", reason)
        return self.symbols.restored(found, self._provided())

    def least_lam(self) -> Statement:
        try:
            needed = self._needed_lam()
        except NoRule as reason:
            return unknown("λ ≥", reason)
        notes = []
        if not all(sums.is_attained for _, sums in self._stretches):
            notes.append("It rests on a bound below the least z_j, so a smaller λ may do too.")
        if self.has_drift:
            notes.append("φ is taken at ln(1+δ), its limit as γ0λ grows.")
        if self.chooses_d:
            notes.append("d is taken near 1.")
        status = Standing.ASYMPTOTIC if self.has_drift else Standing.PROVED
        formula = sympy.ceiling(needed, evaluate=needed.is_number)
        found = Statement("λ ≥", formula, status, note=" ".join(notes))
        return self.symbols.restored(found, self._provided(), self._uncapped())

    def _needed_lam(self) -> sympy.Expr:
        """The right side of (G3), with φ at its limit and an open d at 1."""
        if self.has_drift and (1 - self.values[c]).is_zero:
            raise NoRule("At c = 1, the limit of φ is not ln(1+δ).")
        values = self.values | {z_least: self._least_rate()}
        if self.chooses_d:
            values[d] = sympy.S.One
        needed = THEOREMS[self.theorem].written.conditions["G3"].rhs
        needed = needed.xreplace({phi: LIMIT_OF_PHI}).xreplace(values)
        if values[lam].is_Symbol and needed.has(values[lam]):
            raise NoRule("The constants depend on λ, so (G3) is not solved for it.")
        return needed

    def closed_form(self) -> Statement:
        try:
            climb, wait = self._climb(lambda a, b: Min(a, b, evaluate=False)), self._wait()
        except NoRule as reason:
            return unknown("E[T] ≤", reason)
        factor = RELAXED[self.theorem].factor.xreplace(self.values)
        formula = sympy.Mul(factor, self.values[lam] * climb + wait, evaluate=False)
        note = "At least the theorem's bound, wherever its conditions hold."
        found = Statement("E[T] ≤", formula, Standing.PROVED, note=note)
        return self.symbols.restored(found, self._provided(), self._uncapped())

    def leading_term(self, n: Any) -> Statement:
        limits = Limits(self.symbols.named(n))
        try:
            formula = self._leading(limits)
        except NoRule as reason:
            return unknown("E[T] ≲", reason)
        note = (
            f"The closed form up to a factor 1 + o(1), as {limits.n} grows, λ stays a constant "
            "factor above the least that (G3) allows or grows faster, and the other symbols are "
            f"fixed. At a finite {limits.n} it is no bound."
        )
        found = Statement("E[T] ≲", formula, Standing.ASYMPTOTIC, note=note)
        lasting = self.symbols.lasting(self._provided() + self._uncapped(), limits.n)
        return self.symbols.restored(found, lasting, limits.provided)

    def _leading(self, limits: Limits) -> sympy.Expr:
        members = self.values[lam]
        is_free = not members.has(limits.n)
        others = (value for x, value in self.values.items() if x != lam)
        if is_free and not (members.is_Symbol and not any(x.has(members) for x in others)):
            raise NoRule(f"λ must be a function of {limits.n}, or a symbol that nothing else uses.")
        if limits.trend(limits.leading(self.values[m])) != 1:
            raise NoRule(f"The number of levels must grow with {limits.n}.")
        at_the_limit = self._limits_of_drift(limits)
        if not is_free:
            self._require_g3_in_the_end(limits)

        def lesser(by_lam: sympy.Expr, by_rate: sympy.Expr) -> sympy.Expr:
            # (G3) makes λ grow, so a climb that stays bounded is the lesser in the end.
            return (
                by_lam if limits.leading(by_rate.xreplace(at_the_limit)).has(limits.n) else by_rate
            )

        factor = limits.leading(RELAXED[self.theorem].factor.xreplace(self.values | at_the_limit))
        climb = self._climb(lesser).xreplace(at_the_limit)
        wait = limits.leading(self._wait())
        if not is_free:
            return factor * limits.leading(members * climb + wait)
        return factor * members * self._leading_in_lam(climb, limits) + factor * wait

    def _require_g3_in_the_end(self, limits: Limits) -> None:
        room = limits.leading(self.values[lam]) / limits.leading(self._needed_lam())
        trend = limits.trend(room)
        if trend == -1 or (trend == 0 and (room - 1).is_nonpositive):
            raise NoRule(f"λ grows too slowly with {limits.n} to stay above what (G3) asks.")
        if trend == 0:
            limits.provided.append(room > 1)

    def _leading_in_lam(self, climb: sympy.Expr, limits: Limits) -> sympy.Expr:
        """The leading term of each stretch's climb, where λ and n both grow."""
        members = self.values[lam]
        if not climb.has(members):
            return limits.leading(climb)
        if limits.leading(self.values[delta]).has(limits.n):
            raise NoRule(f"Where δ depends on {limits.n}, λ must be a function of it.")
        terms = []
        for term in sympy.Add.make_args(climb):
            rest, in_lam = term.as_independent(members, as_Add=False)
            in_lam = Limits(members, limits.provided).leading(in_lam)
            terms.append(limits.leading(rest) * limits.leading(in_lam))
        return sympy.Add(*terms)

    def _limits_of_drift(self, limits: Limits) -> dict[sympy.Symbol, sympy.Expr]:
        if not self.has_drift:
            return {}
        constants = (limits.leading(self.values[x]) for x in (delta, gamma0, c))
        if any(x.has(limits.n) for x in constants):
            raise NoRule("The limit of φ is known only where δ, γ0 and c tend to constants.")
        limits.provided.append(limits.leading(self.values[c]) < 1)
        drift = {phi: LIMIT_OF_PHI.xreplace(self.values)}
        return drift | {d: sympy.S.Zero} if self.chooses_d else drift

    def _wait(self) -> sympy.Expr:
        return sympy.Add(*(sums.inverse for _, sums in self._stretches))

    def _climb(self, lesser: Callable[[sympy.Expr, sympy.Expr], sympy.Expr]) -> sympy.Expr:
        _, by_lam, by_rate = RELAXED[self.theorem]
        by_lam = by_lam.xreplace(self.values)
        levels: dict[sympy.Expr, Any] = {}
        for stretch, sums in self._stretches:
            climb = by_lam
            if sums.typical is not None:
                climb = lesser(by_lam, by_rate.xreplace(self.values | {z: sums.typical}))
            levels[climb] = levels.get(climb, 0) + stretch.levels
        return sympy.Add(*(count * climb for climb, count in levels.items()))


def _at_most(small: sympy.Expr, large: sympy.Expr) -> sympy.Basic:
    """small ≤ large for positive numbers, without the factors that they share."""
    return sympy.Le(sympy.powsimp(small / large), 1)
