"""Formulas as text and as LaTeX, and any text as LaTeX that pdflatex compiles with amsmath."""

import re
import unicodedata
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

LONGEST = 10**100  # a number with a longer numerator or denominator is shown as a decimal


def _is_long(number: sympy.Rational) -> bool:
    return max(abs(number.p), number.q) > LONGEST


class _Text(StrPrinter):
    def _print(self, expr: Any, **options: Any) -> str:
        is_long = isinstance(expr, sympy.Rational) and _is_long(expr)
        return super()._print(expr.evalf() if is_long else expr, **options)


class _Latex(LatexPrinter):
    def _print_Rational(self, expr: sympy.Rational) -> str:
        return self._print(expr.evalf()) if _is_long(expr) else super()._print_Rational(expr)


def formula_text(formula: Any) -> str:
    """A sympy formula as text."""
    return _Text().doprint(formula)


def formula_latex(formula: Any, names: dict[sympy.Symbol, str]) -> str:
    r"""A sympy formula as LaTeX, with ``\ln`` for the logarithm, and these names for symbols."""
    return _Latex({"ln_notation": True, "symbol_names": names}).doprint(formula)


_MATH = (
    {"α": r"\alpha", "β": r"\beta", "γ": r"\gamma", "δ": r"\delta", "ε": r"\varepsilon"}
    | {"η": r"\eta", "θ": r"\theta", "κ": r"\kappa", "λ": r"\lambda", "μ": r"\mu", "π": r"\pi"}
    | {"ρ": r"\rho", "σ": r"\sigma", "τ": r"\tau", "φ": r"\phi", "χ": r"\chi", "ψ": r"\psi"}
    | {"ω": r"\omega", "…": r"\ldots"}
    | {"Γ": r"\Gamma", "Δ": r"\Delta", "Σ": r"\Sigma", "Ω": r"\Omega", "Θ": r"\Theta", "ℓ": r"\ell"}
    | {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "∈": r"\in", "→": r"\to"}
    | {"×": r"\times", "·": r"\cdot", "±": r"\pm", "−": "-", "∞": r"\infty", "√": r"\surd"}
    | {"⌊": r"\lfloor", "⌋": r"\rfloor", "′": "'", "½": "1/2", "¾": "3/4"}
    | {"⌈": r"\lceil", "⌉": r"\rceil", "ν": r"\nu", "ξ": r"\xi", "ζ": r"\zeta", "Φ": r"\Phi"}
    | {"Λ": r"\Lambda", "Π": r"\Pi", "Ψ": r"\Psi", "∑": r"\sum", "∂": r"\partial", "∉": r"\notin"}
    | {"⊂": r"\subset", "⇒": r"\Rightarrow", "↑": r"\uparrow", "∗": r"\ast", "⁻": "^-"}
    | {"∧": r"\wedge", "∨": r"\vee", "¬": r"\neg", "⊕": r"\oplus", "∀": r"\forall", "∩": r"\cap"}
    | {"∪": r"\cup", "∃": r"\exists", "⊆": r"\subseteq", "←": r"\leftarrow", "∼": r"\sim"}
    | {raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {lowered: f"_{digit}" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {"<": "<", ">": ">", "|": "|"}
)
_ESCAPES = (
    {letter: f"${command}$" for letter, command in _MATH.items()}
    | {special: "\\" + special for special in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "[": "{[}", "*": "{*}"}
    | {'"': r"\texttt{\char34}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}"}
    | {letter: letter for letter in "ßæÆœŒøØłŁ–—‘’“”"}
)
#: LaTeX's command for each combining accent.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308", "`'^~=u.\"", strict=True)
) | {"\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c"}
#: For `str.translate`, inside math mode.
MATH_SIGNS = {ord(letter): f"{{{x}}}" for letter, x in _MATH.items() if not letter.isascii()}
_NAME = MATH_SIGNS | {ord(special): "\\" + special for special in "#$%&"}
#: A number with an exponent, as `digits` writes it.
_POWER = r"[1-9](?:\.\d+)?e[-+]?\d+"
_SYMBOL = r"(?:E\[T\]|[A-Za-zα-ωΓ-Ωℓ](?:\d|_[^\W_])?)"
_TERM = rf"(?:{_SYMBOL}|-?{_POWER}|-?\d+(?:\.\d+)?|∞)"
#: Such as λ/μ=8, n = 1e6 or E[T] ≤ 5.
_RELATION = (
    rf"{_SYMBOL}(?:/{_SYMBOL})? ?[=≤≥<>] ?{_TERM}(?:/{_TERM})*|E\[T\]|[α-ω]\d|[A-Za-z]_[^\W_]"
)


def latex(value: Any) -> str:
    r"""A sympy formula as the inside of a math environment, with ``\ln`` for the logarithm.

    >>> latex(sympy.log(sympy.Symbol("lambda")))
    '\\ln{\\left(\\lambda \\right)}'
    """
    if hasattr(value, "latex"):  # a result, as a whole fragment
        return value.latex()
    symbols = value.atoms(sympy.Symbol) if isinstance(value, sympy.Basic) else ()
    names = {x: x.name.translate(_NAME) for x in symbols}
    return formula_latex(value, {x: name for x, name in names.items() if name != x.name})


def latex_text(text: str) -> str:
    r"""Any text as LaTeX that shows it as it was written, and does nothing else.

    A character that pdflatex lacks shows there as its code point. XeLaTeX and LuaLaTeX get the
    character itself.

    >>> print(latex_text("commit 41e7 --all, a∧b"))
    commit 41e7 -\kern0pt-all, a$\wedge$b
    """
    shown = "".join(_character(x) or _foreign(x) for x in unicodedata.normalize("NFC", text))
    shown = re.sub(r"(?<=\w)\\textquotesingle\{\}(?=\w)", "'", shown)  # an apostrophe
    return re.sub(r"([-,–‘’])(?=[-,‘’])", r"\1\\kern0pt", shown)  # TeX would join these


def is_settable(text: str) -> bool:
    """Whether pdflatex has every character of the text."""
    return all(map(_character, text))


def _character(character: str) -> str | None:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isspace() or unicodedata.category(character) == "Cc":
        return " "
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if len(marks) == 1 and letter.isascii() and letter.isalpha() and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return character if character.isascii() else None


def _foreign(character: str) -> str:
    return rf"\ifdefined\Umathchar {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


def latex_prose(text: str, powers: bool = True) -> str:
    r"""evobound's own text as LaTeX, with its relations and its ``powers`` of ten in math mode.

    >>> print(latex_prose("λ=2000 on Jump, n=30, takes 1.5e7"))
    $\lambda=2000$ on Jump, $n=30$, takes $1.5 \times 10^{7}$
    """
    formula = f"{_RELATION}|-?{_POWER}" if powers else _RELATION
    parts = re.split(rf"(?<![\w.])({formula})(?!\w|\.\d)", text)  # text and formulas by turns
    parts[::2] = map(latex_text, parts[::2])
    parts[1::2] = [f"${latex_math(part)}$" for part in parts[1::2]]
    return "".join(parts)


def latex_symbol(name: str) -> str | None:
    """A parameter such as n, delta or gamma0 in math mode; None for any other text."""
    found = re.fullmatch(
        r"(?:([a-zT])|(alpha|beta|gamma|delta|epsilon|sigma|phi|chi|psi))(\d?)", name
    )
    return found and "$" + (found[1] or "\\" + found[2]) + (found[3] and f"_{found[3]}") + "$"


def latex_math(text: str) -> str:
    """Numbers, symbols and signs as the inside of a math environment."""
    text = re.sub(r"(?<![^\W\d])e([-+]?\d+)", lambda x: rf" \times 10^{{{int(x[1])}}}", text)
    text = re.sub(r"\b([^\W\d])(\d)\b", r"\1_\2", text).replace("E[T]", r"\mathrm{E}[T]")
    spelled = "".join(f"{_MATH[x]} " if x in _MATH else x for x in text)
    return re.sub(r" +(?=[=/_ ]|$)", "", spelled)
