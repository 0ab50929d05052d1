"""A level-based proof as a theorem in LaTeX."""

from typing import Any

import sympy

from theory import symbols
from theory.runtime.theorems.power_law import i, phi, scale
from theory.runtime.theorems.theorem import Sum, z
from theory.support.display.latex import latex, latex_text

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
