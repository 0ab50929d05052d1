"""Leading terms as n grows and the other symbols stay fixed, and the signs that they need.

sympy's own limits can take minutes or fail on such formulas. These rules walk a formula once, and
raise `NoRule` where they cannot tell.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce

import sympy
from sympy import Max, Min, Ne, exp, log

from theory.runtime.proofs.rates import NoRule

#: The signs of left − right at which a relation holds.
SIGNS = {">": {1}, ">=": {0, 1}, "<": {-1}, "<=": {-1, 0}, "!=": {-1, 1}}


@dataclass
class Limits:
    """Takes leading terms in ``n``, and notes in ``provided`` what must not vanish for them."""

    n: sympy.Symbol
    provided: list[sympy.Basic] = field(default_factory=list)

    def leading(self, formula: sympy.Expr) -> sympy.Expr:
        """A simpler formula whose ratio to this one tends to 1.

        >>> n = sympy.Symbol("n", positive=True)
        >>> Limits(n).leading((1 + log(3 * n)) * (n - 1) / (1 - 1 / n) ** n)
        E*n*log(n)
        """
        if not formula.has(self.n) or formula == self.n:
            return formula
        if formula.is_Mul:
            return sympy.Mul(*map(self.leading, formula.args))
        if formula.is_Add:
            return self._of_sum(formula)
        if isinstance(formula, Min | Max):
            return reduce(lambda a, b: self._extreme(formula.func, a, b), self._each(formula))
        if isinstance(formula, log):
            return self._of_log(formula.args[0])
        if formula.is_Pow or isinstance(formula, exp):
            return self._of_power(*formula.as_base_exp())
        if isinstance(formula, sympy.floor | sympy.ceiling):
            (inner,) = self._each(formula)
            if self.trend(inner) == 1:
                return inner
        if isinstance(formula, sympy.binomial) and not formula.args[1].has(self.n):
            top, bottom = self._each(formula)
            if self.trend(top) == 1:
                return top**bottom / sympy.factorial(bottom)
        raise NoRule(f"No rule gives the leading term of {formula}.")

    def trend(self, term: sympy.Expr) -> int | None:
        """1 if a leading term grows, −1 if it vanishes, 0 if it is constant; else None."""
        for power in self._order(term) or [sympy.nan]:
            if not power.is_zero:
                return 1 if power.is_positive else -1 if power.is_negative else None
        return 0

    def holds_in_the_end(self, relation: sympy.Basic, fractions: list[sympy.Expr]) -> bool:
        """Whether the relation is seen to hold for all large n. False proves nothing."""
        if not isinstance(relation, sympy.Rel) or not relation.has(self.n):
            return False
        try:
            gap = self.leading(relation.lhs - relation.rhs)
        except NoRule:
            return False
        constant, growth = self._split(gap)
        needed = [relation.func(constant, 0), Ne(constant, 0), *self.provided]
        return self.trend(growth) is not None and all(is_implied(x, fractions) for x in needed)

    def _split(self, term: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
        """The factor without n, and the rest."""
        return term.as_independent(self.n, as_Add=False)

    def _each(self, formula: sympy.Expr) -> list[sympy.Expr]:
        return [self.leading(x) for x in formula.args]

    def _order(self, term: sympy.Expr) -> list[sympy.Expr] | None:
        """a, b and c, if the term is a constant times n^a (ln n)^b (ln ln n)^c."""
        powers = dict.fromkeys((self.n, log(self.n), log(log(self.n))), sympy.S.Zero)
        for factor in sympy.Mul.make_args(term):
            base, power = factor.as_base_exp()
            if base in powers and not power.has(self.n):
                powers[base] += power
            elif factor.has(self.n):
                return None
        return list(powers.values())

    def _of_sum(self, formula: sympy.Expr) -> sympy.Expr:
        terms: dict[sympy.Expr, sympy.Expr] = defaultdict(int)  # the constant of each scale
        for part in self._each(formula):
            for constant, scale in map(self._split, sympy.Add.make_args(part)):
                terms[scale] += constant
        kept = {x: terms[x] for x in terms if not any(self.trend(y / x) == 1 for y in terms)}
        if any(constant.is_zero for constant in kept.values()):
            raise NoRule(f"The leading terms of {formula} cancel.")
        # The others are dropped only if this one is not 0. Where a symbol decides which of several
        # is the greatest, none may cancel another.
        self.provided += [x > 0 if len(kept) > 1 else Ne(x, 0) for x in kept.values()]
        return sympy.Add(*(constant * scale for scale, constant in kept.items()))

    def _extreme(self, kind: type, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
        """The Min or Max of two leading terms."""
        trend = self.trend(a / b)
        (first, scale), (second, _) = self._split(a), self._split(b)
        if trend == 0:
            return kind(first, second) * scale
        if trend is None:
            self.provided += [first > 0, second > 0]
            return kind(a, b, evaluate=False)
        small, large = (b, a) if trend == 1 else (a, b)
        self.provided.append(self._split(large)[0] > 0)
        return small if kind is Min else large

    def _of_log(self, argument: sympy.Expr) -> sympy.Expr:
        inner = self.leading(argument)
        if inner == 1 and sympy.S.One in sympy.Add.make_args(argument):
            return self.leading(argument - 1)  # ln(1 + x) is about x
        if not inner.has(self.n) and inner != 1:
            self.provided.append(Ne(inner, 1))
            return log(inner)
        scale = self.n
        for power in self._order(inner) or [self._degree(inner)]:
            scale = log(scale)
            if not power.is_zero:
                self.provided.append(Ne(power, 0))
                return power * scale
        raise NoRule(f"No rule gives the leading term of {log(argument)}.")

    def _degree(self, term: sympy.Expr) -> sympy.Expr:
        """The a at which a leading term with positive parts is n^(a + o(1))."""
        if order := self._order(term):
            self.provided.append(self._split(term)[0] > 0)
            return order[0]
        if term.is_Pow and not term.exp.has(self.n):
            return term.exp * self._degree(term.base)
        if term.is_Mul:
            return sympy.Add(*map(self._degree, term.args))
        if term.is_Add or isinstance(term, Max):
            return Max(*map(self._degree, term.args))
        if isinstance(term, Min):
            return -Max(*(-self._degree(x) for x in term.args))
        raise NoRule(f"No rule gives the leading term of {log(term)}.")

    def _of_power(self, base: sympy.Expr, power: sympy.Expr) -> sympy.Expr:
        if not power.has(self.n):
            inner = self.leading(base)
            constant, scale = self._split(inner)
            if self._order(scale) is None:
                return inner**power
            return constant**power * sympy.Mul(*(x**power for x in sympy.Mul.make_args(scale)))
        exponent = self.leading(power) * self._of_log(base)
        trend = self.trend(exponent)
        if trend not in (0, -1):
            raise NoRule(f"No rule gives the leading term of {base**power}.")
        return exp(exponent) if trend == 0 else sympy.S.One


def is_implied(relation: sympy.Basic, fractions: list[sympy.Expr]) -> bool:
    """Whether a relation is seen to hold where each of ``fractions`` lies strictly between 0 and 1.

    False proves nothing.

    >>> c, x = sympy.symbols("c x", positive=True)
    >>> relation = (1 + x) ** (c / (c - 1)) < 1
    >>> is_implied(relation, [c]), is_implied(relation, [])
    (True, False)
    """
    if not isinstance(relation, sympy.Rel):
        return relation is sympy.true
    gap = relation.lhs - relation.rhs
    # With each fraction as 1/(1 + u), sympy can tell signs.
    capped = (x for x in gap.atoms(Min) if 1 in x.args and x.is_positive)
    fractions = [*fractions, *(x for x in gap.atoms(exp) if x.exp.is_negative)]
    swaps = {x: 1 / (1 + sympy.Dummy(nonnegative=True)) for x in capped}
    swaps |= {x: 1 / (1 + sympy.Dummy(positive=True)) for x in fractions}
    gap = gap.xreplace(swaps).replace(
        lambda x: x.is_Pow and not x.exp.is_Atom, lambda x: x.base ** sympy.together(x.exp)
    )
    return _possible_signs(gap) <= SIGNS.get(relation.rel_op, set())


def _possible_signs(gap: sympy.Expr) -> set[int]:
    """Those that the formula may have. A difference a − b has the sign of ln a − ln b."""
    forms = [gap, sympy.together(gap), sympy.expand_log(gap)]
    terms = sympy.Add.make_args(gap)
    added = sympy.Add(*(x for x in terms if x.is_positive))
    if added not in (0, gap) and all(x.is_positive or x.is_negative for x in terms):
        forms.append(sympy.expand_log(log(added / (added - gap))))
    real = [form for form in forms if form.is_real]
    answers = {1: "is_positive", 0: "is_zero", -1: "is_negative"}
    return {x for x, name in answers.items() if all(getattr(y, name) is not False for y in real)}
