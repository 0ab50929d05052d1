"""A user's own level-based proof, and its statement as a theorem in LaTeX."""

from collections.abc import Mapping
from dataclasses import field
from functools import cached_property
from typing import Any

import sympy
from sympy import Ge

from theory import symbols
from theory.model.spec import choose
from theory.runtime.bound import Bound
from theory.runtime.proofs import rates
from theory.runtime.proofs.rates import RateFunction, expression
from theory.runtime.proofs.statements import Forms, Statement
from theory.runtime.theorems import THEOREMS, classic, power_law
from theory.runtime.theorems.power_law import i, phi, scale
from theory.runtime.theorems.theorem import Premises, Sum, Theorem, z, z_least
from theory.runtime.theorems.theorem import z as z_j
from theory.support.arguments import MAX_LAM, MAX_N, integer, is_symbolic, set_fields
from theory.support.conditions import Condition, Conditions, Truth, certify
from theory.support.display import Result, Table, formula_text, latex, latex_text
from theory.support.numeric import Real, ball, enclose, precision, real
from theory.symbols import gamma, j

#: The chance that a child is on level j + 1 or above.
CHANCE = sympy.Symbol("p_j", positive=True)
ASSUMED = "Assumes (G1) and (G2), and children that are drawn independently."


class LevelProof(Result):
    """A proof by a level-based theorem, for any algorithm that draws its children independently.

    The levels are 0 … m − 1, and the last holds the optima. The proof asserts, for each population
    with at least γ0λ members on level j or above:

    - (G1) a child is above level j with probability at least ``z(j)``;
    - (G2) if also γλ members are above level j < m − 2, with γ ≤ γ0, that is at least `growth`.

    Both are taken on trust: `verify.check_proof` tests them. All the rest is proved.

    Parameters
    ----------
    theorem : {"classic", "power-law"}
    m, delta, gamma0, lam : number or sympy expression
        The number of levels, δ, γ0 and λ.
    z : function of j, expression in a symbol named j, number, or list
        Numbers use a function's own value at every level. Formulas use what it gives for a symbol.
    c, d : number or sympy expression, optional
        The power-law theorem needs ``c``, and chooses ``d`` unless it is given.

    References
    ----------
    Theorem 1 of Corus et al. 2018 is the classic one, and Theorem 1 of Dang et al. 2022 the other.

    Examples
    --------
    >>> n, lam = sympy.symbols("n lambda")
    >>> proof = LevelProof("classic", n + 1, lambda j: 1 / (40 * n), 0.5, 0.1, lam)
    >>> proof.least_lam.formula
    ceiling(160*log(20480*n*(n + 1)))
    >>> proof.at(n=100, lam=4000).text
    '1.1378e8'
    """

    theorem: str
    m: Any
    z: Any
    delta: Any
    gamma0: Any
    lam: Any
    c: Any = None
    d: Any = None
    _function: RateFunction | None = field(default=None, init=False, compare=False)

    def __post_init__(self) -> None:
        set_fields(self, theorem=choose("theorem", self.theorem, THEOREMS))
        if self.theorem == "classic" and (self.c, self.d) != (None, None):
            raise ValueError("c and d belong to the power-law theorem, not to the classic one")
        if self.theorem == "power-law" and self.c is None:
            raise ValueError("the power-law theorem needs a value for c")
        set_fields(self, **{x: expression(x, y) for x, y in self._given.items() if x != "z"})
        if not is_symbolic(self.m):
            integer("m", self.m, least=2, most=MAX_N + 1)
        if not is_symbolic(self.lam):
            set_fields(self, lam=sympy.Integer(_whole_lam(self.lam)))
        is_function = callable(self.z) and not isinstance(self.z, sympy.Expr)
        z = rates.read_function(self.z, self.m) if is_function else self.z
        function, z = (z, z.formula) if isinstance(z, RateFunction) else (None, z)
        set_fields(self, z=rates.read_rates(z, self.m), _function=function)
        self._require_own_names()
        self._require_ranges({})

    @property
    def written(self) -> Theorem:
        """The theorem as its paper writes it."""
        return THEOREMS[self.theorem].written

    @property
    def constants(self) -> dict[sympy.Symbol, sympy.Expr]:
        """What stands for each of the theorem's symbols. A d that is left open stays a symbol."""
        values = {symbols.m: self.m, z_j: self.z, symbols.lam: self.lam}
        values |= {symbols.delta: self.delta, symbols.gamma0: self.gamma0}
        if self.c is None:
            return values
        values |= {symbols.c: self.c, symbols.d: symbols.d if self.d is None else self.d}
        return values | {scale: power_law.K.xreplace(values)}

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        """The symbols that `at` needs."""
        return sympy.Tuple(*self._given.values()).free_symbols - {j}

    def growth(self, share: Any = gamma) -> sympy.Expr:
        """What (G2) asks at a share γ: (1+δ)γ, or (1+δ)γ0^(1−c)·γ^c in the power-law theorem.

        Parameters
        ----------
        share : number or sympy expression
            γ, which is a symbol by default.
        """
        share = expression("gamma", share)
        return (1 + self.delta) * share if self.c is None else self.constants[scale] * share**self.c

    @cached_property
    def formula(self) -> sympy.Expr:
        """The bound on E[T], as a sum over the levels. The power-law theorem's has φ and d."""
        term = self._instantiated(self.written.factor * self.written.term)
        return Sum(term, (j, 0, self.m - 2))

    @cached_property
    def conditions(self) -> Conditions:
        """The theorem's conditions in the proof's symbols, where p_j is a child's chance."""
        least = self._forms.least_rate().formula
        known = {} if least is None else {z_least: self._capped(least)}
        found = []
        for name, relation in {**self.written.conditions, **self.written.ranges}.items():
            if name in ("G1", "G2"):
                found.append(self._premise(name))
                continue
            sides = (self._instantiated(side, known) for side in relation.args)
            relation = relation.func(*sides, evaluate=False)
            if relation.free_symbols:
                found.append(Condition(name, relation, Truth.UNDECIDED))
            elif name in self.written.conditions or not certify(name, relation, {}):
                found.append(certify(name, relation, {}))
        return Conditions(tuple(found))

    @cached_property
    def least_lam(self) -> Statement:
        """The least λ that (G3) allows."""
        return self._forms.least_lam()

    @cached_property
    def closed_form(self) -> Statement:
        """An upper bound on `formula` with no sum in it."""
        return self._forms.closed_form()

    def leading_term(self, n: Any = None) -> Statement:
        """`closed_form` up to a factor 1 + o(1), with the other symbols fixed. It is no bound.

        Parameters
        ----------
        n : symbol or str, optional
            The symbol that grows. By default it is the one named n.
        """
        return self._forms.leading_term(n)

    def subs(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> "LevelProof":
        """The proof with values for some symbols, by name. λ is rounded down.

        Parameters
        ----------
        values, **named
            Numbers or expressions, by symbol or by name: ``proof.subs(n=100)``.
        """
        given = self._by_symbol(values, named)
        proof = LevelProof(self.theorem, **{x: y.xreplace(given) for x, y in self._given.items()})
        set_fields(proof, _function=self._function and self._function.subs(given))
        return proof

    def rates(self) -> list[Real]:
        """z_0 … z_{m−2} as numbers, for a proof with no symbols."""
        require_numbers(self.free_symbols)
        z, values = self._own_rates({})
        with precision():
            return [real(rate) for rate in rates.rate_balls(z, int(self.m), values)]

    def at(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Bound:
        """The bound at a number for each symbol. It is certified, given (G1) and (G2).

        Parameters
        ----------
        values, **named
            The numbers, by symbol or by name: ``proof.at(n=100, lam=4000)``. λ is rounded down.
        """
        given = self._by_symbol(values, named)
        require_numbers({x for x in self.free_symbols if is_symbolic(given.get(x, x))})
        self._require_ranges(given)
        m = integer("m", self.m.xreplace(given), least=2, most=MAX_N + 1)
        lam = _whole_lam(self.lam.xreplace(given))
        kind, (z, values) = THEOREMS[self.theorem], self._own_rates(given)
        assumed = [ASSUMED, kind.assumption]
        assumed += [] if isinstance(z, RateFunction) else self._assumed
        with precision():
            delta, gamma0 = enclose(self.delta, given), enclose(self.gamma0, given)
            each = [(rate, 1) for rate in rates.rate_balls(z, m, values)]
            premises = Premises(lam, delta, gamma0, enclose(self.gamma0 * lam, given), each)
            if self.c is None:
                conclusion = classic.conclude(premises)
            else:
                d = None if self.d is None else enclose(self.d, given)
                conclusion = power_law.conclude(premises._replace(c=enclose(self.c, given)), d)
            levels: Any = f"{m} levels"
            unproved = Bound(f"An algorithm with λ={lam}", levels, self.theorem)
            return kind.expanded.proves(conclusion, unproved, lam, *assumed)

    def table(self) -> Table:
        rows = [(str(x), value) for x, value in self._definitions.items()]
        rows += [*((f"({x.name})", x.relation) for x in self.conditions), ("E[T] ≤", self.formula)]
        return Table(f"A proof by {self.written.source}", rows, notes=self._assumed)

    def latex(self) -> str:  # type: ignore[override]
        """The proof as a theorem with its conditions, for a document that loads amsmath."""
        taken = set(map(short_name, self._definitions)) & set(map(short_name, self.free_symbols))
        if taken:
            raise ValueError(f"the theorem's {min(taken)} is not your symbol; rename yours")
        ranges = [sympy.Gt(x, 0, evaluate=False) for x in self._fractions if not x.is_Symbol]
        ranges += [x < 1 for x in self._fractions if x.is_Symbol and x != self.gamma0]
        return theorem_in_latex(self, self._definitions, ranges)

    def _own_rates(self, given: dict[sympy.Symbol, Any]) -> tuple[Any, dict[sympy.Symbol, Any]]:
        """The function z with the values of its symbols; or the formula, where it must do."""
        if self._function is None or self._function.has_changed:
            return self.z, given
        return self._function, self._function.subs(given).values

    @property
    def _assumed(self) -> list[str]:
        """What the formulas assume of a function z."""
        if self._function is None:
            return []
        return [f"Assumes z_j = {formula_text(self.z)} at every level, as z gave it for a symbol."]

    @property
    def _given(self) -> dict[str, sympy.Expr]:
        always = {name: getattr(self, name) for name in ("m", "z", "delta", "gamma0", "lam")}
        return always | {name: x for name, x in (("c", self.c), ("d", self.d)) if x is not None}

    @property
    def _definitions(self) -> dict[sympy.Symbol, sympy.Expr]:
        """The constants that are not simply called by the theorem's name."""
        items = self.constants.items()
        named = {x for x, y in items if y.is_Symbol and short_name(y) == short_name(x)}
        return {x: y for x, y in items if x not in named}

    @property
    def _fractions(self) -> list[sympy.Expr]:
        """The expressions that are known to lie strictly between 0 and 1."""
        return [self.gamma0] if self.gamma0.is_Symbol else []

    @cached_property
    def _forms(self) -> Forms:
        chooses_d, assumed = self.c is not None and self.d is None, "".join(self._assumed)
        return Forms(self.theorem, self.constants, self._fractions, chooses_d, assumed)

    def _premise(self, name: str) -> Condition:
        asked = self.z if name == "G1" else self.growth()
        return Condition(name, Ge(CHANCE, asked, evaluate=False), Truth.UNDECIDED, note="assumed")

    def _capped(self, rate: sympy.Expr) -> sympy.Expr:
        return rate if self.c is None else sympy.Min(rate, self.constants[scale], evaluate=False)

    def _instantiated(self, formula: sympy.Basic, more: Mapping[Any, Any] = {}) -> sympy.Basic:
        """One of the theorem's formulas, with all of the proof's values put in at once."""
        abbreviations = {x: full for x, full in self.written.where.items() if x != scale}
        values = self.constants | {z_j: self._capped(self.z)} | dict(more)
        return formula.xreplace(abbreviations).xreplace(values)

    def _by_symbol(self, values: Any, named: Mapping[str, Any]) -> dict[sympy.Symbol, sympy.Expr]:
        given = {short_name(x): value for x, value in {**(values or {}), **named}.items()}
        names = set(map(short_name, self._symbols()))
        if unknown := ", ".join(sorted(given.keys() - names)):
            known = ", ".join(sorted(names)) or "none"
            raise ValueError(f"the proof's symbols are {known}, not {unknown}")
        named = {x: short_name(x) for x in self._symbols() if short_name(x) in given}
        return {x: expression(name, given[name]) for x, name in named.items()}

    def _symbols(self) -> set[sympy.Symbol]:
        return self.free_symbols

    def _require_own_names(self) -> None:
        taken = {"gamma", "p_j", "z_min"}
        if self.c is not None:
            taken |= {"phi", "i", "x"} | ({"d"} if self.d is None else set())
        if clashes := taken & set(map(str, self.free_symbols)):
            raise ValueError(f"the proof must not use {min(clashes)}, the theorem's symbol")
        for name, value in self._given.items():
            if name != "z" and "j" in map(str, value.free_symbols):
                raise ValueError(f"{name} must not depend on the level j; only z may")

    def _require_ranges(self, given: Mapping[sympy.Symbol, Any]) -> None:
        """Refuse each constant that has a value, unless it is proved to lie in its range."""
        most_delta = sympy.S.One if self.c is None else 1 / self.gamma0 - 1
        ranges = [
            ("gamma0", self.gamma0, "0 < gamma0 < 1", sympy.Lt, 1),
            ("delta", self.delta, f"0 < delta ≤ {most_delta}", sympy.Le, most_delta),
            ("c", self.c, "0 < c ≤ 1", sympy.Le, 1),
            ("d", self.d, "0 < d < 1", sympy.Lt, 1),
        ]
        for name, value, allowed, sign, top in ranges:
            if value is None:
                continue
            ends = (sympy.Gt(value, 0, evaluate=False), sign(value, top, evaluate=False))
            if not all(certify(name, x, given) for x in ends if x.free_symbols <= given.keys()):
                with precision():
                    shown = enclose(value, given).str(6, radius=False)
                raise ValueError(f"{name} must be a number with {allowed}, not {shown}")


def require_numbers(missing: set[sympy.Symbol]) -> None:
    """Refuse to go on while some symbols have no value."""
    if missing:
        raise ValueError(f"give a number for {', '.join(sorted(map(short_name, missing)))}")


def _whole_lam(value: sympy.Expr) -> int:
    with precision():
        whole = sympy.floor(value) if ball(value).is_finite() else value
    return integer("lam", whole, least=1, most=MAX_LAM)


LEVELS = (
    r"Let $A_0, \ldots, A_{m-1}$ partition the search space, and let $A_{\ge j}$ be the union of "
    r"the levels from $j$ on. An algorithm draws each of $\lambda$ children independently, and $T$ "
    r"is $\lambda$ times the first generation with a member in $A_{m-1}$. Let"
)
BASE = r"at least $\gamma_0 \lambda$ members are in $A_{\ge j}$"
RISES = r"a child is in $A_{\ge j+1}$ with probability at least"
#: The names under which a symbol is found too.
ALIASES = {"lambda": "lam", "lamda": "lam", "λ": "lam", "χ": "chi", "δ": "delta"}
ALIASES |= dict.fromkeys(("gamma_0", "γ0", "γ_0"), "gamma0")


def short_name(symbol: Any) -> str:
    """A symbol's name as a keyword."""
    return ALIASES.get(str(symbol), str(symbol))


def theorem_in_latex(proof: Any, definitions: dict[Any, Any], ranges: list[sympy.Basic]) -> str:
    """A `LevelProof` with its constants, conditions and any closed form, which needs ``ranges``."""
    theorem, growth, closed_form = proof.written, proof.growth(), proof.closed_form
    base, power = proof.gamma0.as_base_exp()

    def short(formula: Any) -> Any:
        """The formula with each power of a long γ0 written as one."""
        return formula.replace(
            lambda x: x.is_Pow and x.base == base and not (base.is_Atom or power.is_Number),
            lambda x: symbols.gamma0 ** sympy.cancel(x.exp / power),
        )

    has_drift = scale in theorem.where
    items = {
        "G1": rf"For $j \le m - 2$: if {BASE}, {RISES} $z_j$.",
        "G2": rf"For $j \le m - 3$ and $0 < \gamma \le \gamma_0$: if {BASE} and at least "
        rf"$\gamma \lambda$ in $A_{{\ge j+1}}$, {RISES} ${latex(growth)}$.",
        "G3": rf"With $z_{{min}}$ the least $z_j$, \[ {latex(theorem.conditions['G3'])}. \]",
    }
    given = [_equation(x, short(y) if x == z else y) for x, y in definitions.items()]
    supposed = ", ".join(f"${latex(relation)}$" for relation in theorem.ranges.values())
    bound = theorem.factor * Sum(theorem.term, (symbols.j, 0, symbols.m - 2))
    where = [_equation(x, full) for x, full in theorem.where.items() if x.name.endswith("_j")]
    if has_drift:
        items["LB"] = (
            rf"For each whole $1 \le i \le \gamma_0 \lambda$ and $X \sim \mathrm{{Bin}}(\lambda, "
            rf"{latex(scale * (i / symbols.lam) ** symbols.c)})$, "
            rf"$\mathrm{{E}}[\ln((1 + X)/(1 + i))] \ge {latex(phi)}$."
        )
        given.append(rf"\text{{with each }} {latex(z)} \text{{ lowered to at most }} K")
        supposed += ", $d > 0$"
    parts = [
        rf"\noindent\textbf{{Theorem}} (by {latex_text(theorem.source)}). {LEVELS}",
        _lines(given),
        f"Suppose that {supposed}, and that the following hold.",
        r"\begin{description}",
        *(rf"\item[({name})] {text}" for name, text in items.items()),
        r"\end{description}",
        "Then",
        _lines([rf"\mathrm{{E}}[T] \le {latex(bound)}", *where]),
    ]
    if closed_form:
        parts.append("In particular, where all symbols are positive,")
        if provided := [latex(short(x)) for x in (*ranges, *closed_form.provided)]:
            parts += ["if", _lines(provided, ","), "then"]
        parts.append(_sum(short(closed_form.formula)))
    return "\n".join(parts)


def _sum(closed_form: Any) -> str:
    """A bound with a line for its factor, and one for each term of its sum."""
    total = max(sympy.Mul.make_args(closed_form), key=lambda x: (x.is_Add, x.count_ops()))
    signed = [x if x.startswith("-") else f"+ {x}" for x in map(latex, total.as_ordered_terms())]
    body = " \\\\\n&".join(signed).removeprefix("+ ")
    if (factor := closed_form / total) != 1:
        body = rf"{latex(factor)} \\ &\cdot \Bigl( {body} \Bigr)"
    return "\n".join([r"\begin{align*}", rf"\mathrm{{E}}[T] \le {{}} &{body}.", r"\end{align*}"])


def _equation(symbol: sympy.Symbol, value: sympy.Expr) -> str:
    return f"{latex(symbol)} = {latex(value)}"


def _lines(lines: list[str], end: str = ".") -> str:
    return "\n".join([r"\begin{gather*}", ", \\\\\n".join(lines) + end, r"\end{gather*}"])
