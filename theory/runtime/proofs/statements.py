"""What a paper's theorem states: the least λ, a closed form of the bound, and its leading term."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import sympy
from sympy import Min, log

from theory.runtime.proofs.limits import Limits, is_implied
from theory.runtime.proofs.rates import NoRule, Stretch, Sums, least_of, stretches, sums_over
from theory.runtime.theorems import THEOREMS, classic, power_law
from theory.runtime.theorems.power_law import phi, scale
from theory.runtime.theorems.theorem import z, z_least
from theory.support.display import Result, Table
from theory.symbols import c, d, delta, gamma0, lam, m


class Standing(StrEnum):
    PROVED = "proved"
    ASYMPTOTIC = "asymptotic"
    UNKNOWN = "unknown"


class Statement(Result):
    """A formula, with what is known of it.

    Attributes
    ----------
    formula : sympy expression or None
        It holds for positive values of its symbols that meet the relations in ``provided``.
    status : {"proved", "asymptotic", "unknown"}
        An unknown statement has no formula, and is false in an ``if``.
    note : str
        What the formula assumes, or why there is none.
    """

    subject: str
    formula: Any
    status: Standing
    provided: tuple[sympy.Basic, ...] = ()
    note: str = ""
    _forms: Any = field(default=None, compare=False)

    def __bool__(self) -> bool:
        return self.formula is not None

    def leading_term(self, n: Any = None) -> "Statement":
        """The formula up to a factor 1 + o(1), while the other symbols stay fixed.

        Parameters
        ----------
        n : symbol or str, optional
            The symbol that grows. By default it is the one named n.
        """
        return self._forms.leading_term_of(self, n) if self else self

    def table(self) -> Table:
        rows = [(self.subject, self.formula), ("status", self.status)]
        rows += [("provided", relation) for relation in self.provided]
        return Table("", rows, notes=[self.note] if self.note else ())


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

#: A formula, the relations that it needs, and a note on it.
Derivation = tuple[sympy.Expr, Iterable[sympy.Basic], str]


@dataclass
class Forms:
    """The statements of a theorem whose symbols, z among them, have the given values.

    Inside, the user's symbols have positive twins, so that sympy can tell signs. ``fractions`` lie
    strictly between 0 and 1. If ``chooses_d``, d takes its best value. Notes end in ``assumed``.
    """

    theorem: str
    values: dict[sympy.Symbol, sympy.Expr]
    fractions: list[sympy.Expr]
    chooses_d: bool
    assumed: str

    def __post_init__(self) -> None:
        self.twins = {
            x: x if x.is_nonnegative else sympy.Symbol(x.name, positive=True, integer=x.is_integer)
            for x in sympy.Tuple(*self.values.values()).free_symbols
        }
        self.values = {x: _renamed(value, self.twins) for x, value in self.values.items()}
        self.fractions = [_renamed(x, self.twins) for x in self.fractions]
        self.factor = RELAXED[self.theorem].factor.xreplace(self.values)
        self.has_drift = scale in self.values

    def least_rate(self) -> Statement:
        """min z_j, or a bound below it."""
        return self._stated("z_min ≥", lambda: (self._least_rate, self._summable, ""), True)

    def least_lam(self) -> Statement:
        """The right side of (G3), rounded up."""

        def derive() -> Derivation:
            needed, notes = self._needed_lam(), []
            if self.values[lam].is_Symbol and needed.has(self.values[lam]):
                raise NoRule("The constants depend on λ, so (G3) is not solved for it.")
            if not all(sums.is_attained for _, sums in self._stretches):
                notes.append("It rests on a bound below the least z_j, so a smaller λ may do too.")
            if self.has_drift:
                notes.append("φ is taken at ln(1+δ), its limit as γ0λ grows.")
            if self.chooses_d:
                notes.append("d is taken near 1.")
            return sympy.ceiling(needed, evaluate=needed.is_number), self._provided, " ".join(notes)

        return self._stated("λ ≥", derive, is_proved=not self.has_drift)

    def closed_form(self) -> Statement:
        """The relaxed bound, summed over the levels."""
        note = "At least the theorem's bound, wherever its conditions hold."

        def derive() -> Derivation:
            return sympy.Mul(self.factor, self._total, evaluate=False), self._provided, note

        return self._stated("E[T] ≤", derive, is_proved=True)

    def leading_term(self, n: Any) -> Statement:
        """The closed form's leading term, with φ and an open d at their limits."""
        limits = self._limits(n)
        note = (
            f"The closed form up to a factor 1 + o(1), as {limits.n} grows, λ meets (G3), and the "
            f"other symbols stay fixed. At a finite {limits.n} it is no bound."
        )

        def derive() -> Derivation:
            formula = self._leading(limits)
            needs = self._lasting(self._provided, limits.n) + limits.provided
            if self.chooses_d and not formula.has(d):
                return formula, needs, f"{note} d is at 0, which needs λ a factor above its least."
            return formula, needs, note

        return self._stated("E[T] ≲", derive, is_proved=False)

    def leading_term_of(self, statement: Statement, n: Any) -> Statement:
        """The leading term of another of these statements."""
        limits = self._limits(n)
        note = f"Up to a factor 1 + o(1), as {limits.n} grows and the other symbols stay fixed."

        def derive() -> Derivation:
            formula = limits.leading(_renamed(statement.formula, self.twins))
            needs = [_renamed(x, self.twins) for x in statement.provided]
            return formula, self._lasting(needs, limits.n) + limits.provided, note

        return self._stated(statement.subject, derive, is_proved=False)

    def _stated(self, subject: str, derive: Callable[[], Derivation], is_proved: bool) -> Statement:
        """A derivation in the user's symbols, with those of its relations that are still open."""
        try:
            formula, needs, note = derive()
            if sympy.false in needs:
                raise NoRule("The rule for this formula does not apply to it.")
        except NoRule as reason:
            return Statement(subject, None, Standing.UNKNOWN, note=str(reason))
        back = {twin: x for x, twin in self.twins.items()}
        unproved = (x for x in dict.fromkeys(needs) if not is_implied(x, self.fractions))
        left = tuple(_renamed(x, back) for x in unproved)
        status = Standing.PROVED if is_proved else Standing.ASYMPTOTIC
        note = f"{note} {self.assumed}".strip()
        return Statement(subject, _renamed(formula, back), status, left, note, self)

    def _limits(self, n: Any) -> Limits:
        name = "n" if n is None else str(n)
        found = {twin for twin in self.twins.values() if twin.name == name}
        if len(found) != 1:
            names = ", ".join(sorted(set(map(str, self.twins)) - {"j"})) or "none"
            raise ValueError(f"n must name the one symbol that grows ({names}), not {name}")
        return Limits(found.pop())

    def _lasting(self, relations: list[sympy.Basic], n: sympy.Symbol) -> list[sympy.Basic]:
        """The relations that are not seen to hold for all large n."""
        return [x for x in relations if not Limits(n).holds_in_the_end(x, self.fractions)]

    @cached_property
    def _stretches(self) -> list[tuple[Stretch, Sums]]:
        found = stretches(self.values[z], self.values[m])
        if found is None:
            raise NoRule("Each piece of z must hold below or above some level.")
        sums = [sums_over(stretch) for stretch in found]
        if any(x.least.is_nonpositive or x.greatest.has(sympy.zoo) for x in sums):
            raise NoRule("z_j must be a positive number at each level.")
        return list(zip(found, sums, strict=True))

    @property
    def _summable(self) -> list[sympy.Basic]:
        """What the sums need, and that no stretch is empty."""
        needs = [x for _, sums in self._stretches for x in sums.provided]
        return needs + [x.levels >= 1 for x, _ in self._stretches if len(self._stretches) > 1]

    @property
    def _provided(self) -> list[sympy.Basic]:
        """The same, and that the power-law theorem lowers no z_j to K."""
        tops = [sums.greatest for _, sums in self._stretches if self.has_drift]
        return self._summable + [sympy.powsimp(x / self.values[scale]) <= 1 for x in tops]

    @property
    def _least_rate(self) -> sympy.Expr:
        return least_of([sums.least for _, sums in self._stretches])

    @property
    def _wait(self) -> sympy.Expr:
        return sympy.Add(*(sums.inverse for _, sums in self._stretches))

    @property
    def _climbs(self) -> Counter[tuple[sympy.Expr, ...]]:
        """How many levels share each list of bounds on the climb. The one in λ comes last."""
        _, by_lam, by_rate = RELAXED[self.theorem]
        levels: Counter[tuple[sympy.Expr, ...]] = Counter()
        for stretch, sums in self._stretches:
            climbs = (by_lam,) if sums.typical is None else (by_rate, by_lam)
            values = self.values | {z: sums.typical}
            levels[tuple(x.xreplace(values) for x in climbs)] += stretch.levels
        return levels

    @property
    def _total(self) -> sympy.Expr:
        """The closed form without its factor."""
        climbs = (count * Min(*each, evaluate=False) for each, count in self._climbs.items())
        return sympy.Add(*(self.values[lam] * climb for climb in climbs)) + self._wait

    def _needed_lam(self) -> sympy.Expr:
        """The right side of (G3), with φ at its limit and an open d at 1."""
        if self.has_drift and (1 - self.values[c]).is_zero:
            raise NoRule("At c = 1, the limit of φ is not ln(1+δ).")
        values = self.values | {z_least: self._least_rate}
        if self.chooses_d:
            values[d] = sympy.S.One
        needed = THEOREMS[self.theorem].written.conditions["G3"].rhs
        return needed.xreplace({phi: LIMIT_OF_PHI}).xreplace(values)

    def _leading(self, limits: Limits) -> sympy.Expr:
        members = self.values[lam]
        is_free = not members.has(limits.n)
        others = (value for x, value in self.values.items() if x != lam)
        if is_free and not (members.is_Symbol and not any(x.has(members) for x in others)):
            raise NoRule(f"λ must be a function of {limits.n}, or a symbol that nothing else uses.")
        if limits.trend(limits.leading(self.values[m])) != 1:
            raise NoRule(f"The number of levels must grow with {limits.n}.")
        at_limit = self._limit_of_phi(limits)
        if (is_free or self._exceeds_least_lam(limits)) and self.chooses_d:
            at_limit[d] = sympy.S.Zero
        factor = limits.leading(self.factor.xreplace(at_limit))
        if not is_free:
            return factor * limits.leading(self._total.xreplace(at_limit))
        climb = sympy.S.Zero
        for each, count in self._climbs.items():
            each = tuple(x.xreplace(at_limit) for x in each)
            climb += limits.leading(count) * self._leading_climb(each, limits)
        rest, in_lam = climb.as_independent(members, as_Add=True)
        climbing = factor * members * (limits.leading(rest) + in_lam)
        return climbing + factor * limits.leading(self._wait)

    def _leading_climb(self, climbs: tuple[sympy.Expr, ...], limits: Limits) -> sympy.Expr:
        """The leading term of the least climb, however fast λ grows beside n."""
        by_rate = [limits.leading(x) for x in climbs[:-1]]
        if by_rate and not by_rate[0].has(limits.n):
            return by_rate[0]  # (G3) makes δλ grow, so a bounded climb is the lesser in the end
        if limits.leading(self.values[delta]).has(limits.n):
            raise NoRule(f"Where δ depends on {limits.n}, λ must be a function of it.")
        by_lam = Limits(self.values[lam], limits.provided).leading(climbs[-1])
        return Min(*by_rate, limits.leading(by_lam), evaluate=False)

    def _exceeds_least_lam(self, limits: Limits) -> bool:
        """Whether λ stays a constant factor above what (G3) asks. Refuses one that stays below."""
        members, needed = self.values[lam], self._needed_lam()
        ratio = limits.leading(members) / limits.leading(needed)
        trend = limits.trend(ratio)
        if trend == -1 or (trend == 0 and (ratio - 1).is_negative):
            raise NoRule(f"λ grows too slowly with {limits.n} to stay above what (G3) asks.")
        if ratio != 1 and trend != 1:
            limits.provided.append(ratio > 1)
        elif ratio == 1 and members != sympy.ceiling(needed):
            limits.provided.append(members >= needed)
        return bool(ratio != 1)

    def _limit_of_phi(self, limits: Limits) -> dict[sympy.Symbol, sympy.Expr]:
        if not self.has_drift:
            return {}
        if any(limits.leading(self.values[x]).has(limits.n) for x in (delta, gamma0, c)):
            raise NoRule("The limit of φ is known only where δ, γ0 and c tend to constants.")
        limits.provided.append(limits.leading(self.values[c]) < 1)
        return {phi: LIMIT_OF_PHI.xreplace(self.values)}


def _renamed(formula: Any, names: Mapping[sympy.Symbol, sympy.Symbol]) -> Any:
    """The formula in other symbols, without sympy's comparison of each pair in a long Min."""
    long_ones = [x for x in formula.atoms(Min) if len(x.args) > 3]
    kept = {x: Min(*(part.xreplace(names) for part in x.args), evaluate=False) for x in long_ones}
    return formula.xreplace({**names, **kept})
