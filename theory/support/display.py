"""Results as text, LaTeX and plain data: numbers, formulas, and the table that each prints as.

pdflatex compiles the LaTeX with amsmath alone. Nothing here prints.
"""

import dataclasses
import decimal
import html
import numbers
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal, dataclass_transform

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from theory.support.numeric import real, rounded

_MODES = {
    "nearest": decimal.ROUND_HALF_EVEN,
    "up": decimal.ROUND_CEILING,
    "down": decimal.ROUND_FLOOR,
}


def digits(
    value: Any, significant: int = 6, rounding: Literal["nearest", "up", "down"] = "nearest"
) -> str:
    """A number as text. Round a bound away from the truth, so that its text is a bound too.

    >>> digits(1234.5678), digits(11494001, 4, "up"), digits(0.00001234)
    ('1234.57', '1.15e7', '1.234e-5')
    """
    number = rounded(real(value), significant, _MODES[rounding])
    if not number.is_finite():
        return str(float(number))
    return f"{number:f}" if -4 <= number.adjusted() < 6 else f"{number:e}".replace("e+", "e")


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

    Parameters
    ----------
    value
        A formula, or a result, which gives its own ``latex()``.

    Examples
    --------
    >>> latex(sympy.log(sympy.Symbol("lambda")))
    '\\ln{\\left(\\lambda \\right)}'
    """
    if hasattr(value, "latex"):  # a result, as a whole fragment
        return value.latex()
    symbols = value.atoms(sympy.Symbol) if isinstance(value, sympy.Basic) else ()
    names = {x: x.name.translate(_NAME) for x in symbols}
    renamed = {x: name for x, name in names.items() if name != x.name}
    return _Latex({"ln_notation": True, "symbol_names": renamed}).doprint(value)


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
    pattern = r"(?:([a-zT])|(alpha|beta|gamma|delta|epsilon|sigma|phi|chi|psi))(\d?)"
    found = re.fullmatch(pattern, name)
    return found and "$" + (found[1] or "\\" + found[2]) + (found[3] and f"_{found[3]}") + "$"


def latex_math(text: str) -> str:
    """Numbers, symbols and signs as the inside of a math environment."""
    text = re.sub(r"(?<![^\W\d])e([-+]?\d+)", lambda x: rf" \times 10^{{{int(x[1])}}}", text)
    text = re.sub(r"\b([^\W\d])(\d)\b", r"\1_\2", text).replace("E[T]", r"\mathrm{E}[T]")
    spelled = "".join(f"{_MATH[x]} " if x in _MATH else x for x in text)
    return re.sub(r" +(?=[=/_ ]|$)", "", spelled)


#: A cell that starts with a number: its whole part, the rest of the number, and what follows.
_NUMBER = re.compile(r"(-?\d+)((?:\.\d+)?(?:e[-+]?\d+)?)((?:[ /%].*)?)")
#: In characters: a line of LaTeX's article, and the longest text that a column does not wrap.
_LINE, _LONGEST = 68, 40


class Verbatim(str):
    """A user's text in a table. LaTeX shows it as it is, also if it looks like a number."""


def is_formula(cell: Any) -> bool:
    """Whether a table's cell is mathematics, as opposed to a number or text."""
    return isinstance(cell, sympy.Basic) and not cell.is_Number


def cell_text(cell: Any) -> str:
    """A table's cell as text."""
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, numbers.Integral) and abs(int(cell)) < 10**15:
        return str(cell)
    if isinstance(cell, numbers.Number):
        return digits(cell)
    return formula_text(cell) if isinstance(cell, sympy.Basic) else str(cell)


def _cell_latex(cell: Any, powers: bool = True) -> str:
    if is_formula(cell):
        return f"${latex(cell)}$"
    if isinstance(cell, Verbatim):
        return latex_text(cell)
    return latex_symbol(cell_text(cell)) or latex_prose(cell_text(cell), powers)


def _width(cell: Any) -> int:
    """About how many characters a cell takes in LaTeX, where e7 becomes × 10⁷."""
    return 0 if is_formula(cell) else len(re.sub(r"\de-?\d", "0 × 10 ", cell_text(cell)))


def _latex_column(head: Sequence[str], cells: Sequence[Any]) -> tuple[str, list[str]]:
    """A column's format and its entries. Under a heading, numbers meet at their decimal point."""
    found = [None if isinstance(x, Verbatim) else _NUMBER.fullmatch(cell_text(x)) for x in cells]
    entries = [_cell_latex(x) for x in (*head, *cells)]
    if not head or 2 * sum(map(bool, found)) <= sum(bool(cell_text(x)) for x in cells):
        return "l", entries
    if not any(x and x[2] + x[3] for x in found):
        return "r", entries
    return "r@{}l", [
        f"${x[1]}$&${{}}{latex_math(x[2])}${latex_prose(x[3])}"
        if x
        else rf"\multicolumn{{2}}{{c}}{{{entry}}}"
        for x, entry in zip([None, *found], entries, strict=True)
    ]


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
class Result:
    """Base of results. A subclass lists its fields and has a `table`, which is how it prints.

    It becomes a frozen dataclass, with any further options from its class statement.
    """

    def __init_subclass__(cls, **options: bool) -> None:
        dataclasses.dataclass(cls, frozen=True, repr=False, **options)

    def table(self) -> "Table":
        """The result for a person."""
        raise NotImplementedError

    def record(self) -> dict[str, Any]:
        """The result for a program: by default, its public fields."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {f.name: getattr(self, f.name) for f in fields if not f.name.startswith("_")}

    def tables(self) -> Sequence["Table"]:
        """All that a paper or a notebook shows of the result; by default, its `table`."""
        return [self.table()]

    def latex(
        self,
        *,
        booktabs: bool = False,
        caption: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> str:
        """The result as a LaTeX fragment, which pdflatex compiles with ``amsmath`` alone.

        Parameters
        ----------
        booktabs
            Use the rules of the package ``booktabs``, which the paper must then load.
        caption
            Plain text. It takes the title's place, and the fragment becomes a floating ``table``.
        columns
            The headings of the columns to keep, in their order.
        """
        first, *others = self.tables() if columns is None else [self.table().only(columns)]
        parts = [first._latex(booktabs, caption is None), *(x._latex(booktabs) for x in others)]
        if caption is None:
            return "\n\n".join(parts)
        head = rf"\caption{{{latex_prose(caption, powers=False)}}}\smallskip"
        body = "\n\n\\smallskip".join("\n\n".join(parts).split("\n\n"))
        return "\n".join([r"\begin{table}", r"\centering", head, body, r"\end{table}"])

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_markdown_(self) -> str:
        return "\n\n".join(table._markdown() for table in self.tables())


class Table(Result):
    """Rows of text, numbers and sympy formulas, under a title and above some notes."""

    title: str
    rows: Sequence[Sequence[Any]]
    header: Sequence[str] = ()
    notes: Sequence[str] = ()

    def table(self) -> "Table":
        return self

    def __repr__(self) -> str:
        rows = [[cell_text(cell) for cell in row] for row in (self.header, *self.rows) if row]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        notes = [textwrap.fill(note, 100, break_on_hyphens=False) for note in self.notes]
        return "\n".join([self.title, *lines, *notes]).strip("\n")

    def only(self, columns: Sequence[str]) -> "Table":
        """The table with these columns, by their headings; a part in brackets may be left out."""
        places = {x: i for i, name in enumerate(self.header) for x in (name.split(" [")[0], name)}
        columns = [columns] if isinstance(columns, str) else columns
        if not columns or not places.keys() >= set(columns):
            known = ", ".join(map(repr, self.header)) or "none, as this table has no headings"
            raise ValueError(f"columns must be among {known}, not {columns!r}")
        header, *rows = ([row[places[x]] for x in columns] for row in (self.header, *self.rows))
        return Table(self.title, rows, header, self.notes)

    def _latex(self, booktabs: bool, titled: bool = True) -> str:
        title = [rf"\noindent\textbf{{{_cell_latex(self.title, powers=False)}}}"] if titled else []
        body = [self._tabular(booktabs)] if self.rows else []
        return "\n\n".join(title + body + [rf"\noindent {_cell_latex(x)}" for x in self.notes])

    def _tabular(self, booktabs: bool) -> str:
        top, middle, bottom = ("toprule", "midrule", "bottomrule") if booktabs else ["hline"] * 3
        cells = list(zip(*self.rows, strict=True))
        columns = [_latex_column(self.header[i : i + 1], x) for i, x in enumerate(cells)]
        # Columns of long text wrap, and share what the others leave of the line.
        widths = [max(map(_width, each)) for each in cells]
        long = [i for i, x in enumerate(widths) if x > _LONGEST and columns[i][0] == "l"]
        left = 1 - sum(2 + (0 if i in long else x) for i, x in enumerate(widths)) / _LINE
        box = rf"\parbox[t]{{{max(0.2, left / max(1, len(long))):.2f}\linewidth}}"
        for i in long:
            columns[i] = "l", [rf"{box}{{\raggedright\strut {x}\strut}}" for x in columns[i][1]]
        lines = [" & ".join(row) + r" \\" for row in zip(*(x for _, x in columns), strict=True)]
        if self.header:
            lines.insert(1, f"\\{middle}")
        begin = rf"\noindent\begin{{tabular}}{{@{{}}{''.join(x for x, _ in columns)}@{{}}}}"
        code = "\n".join([begin, f"\\{top}", *lines, f"\\{bottom}", r"\end{tabular}"])
        is_wide = long or left < 0.2 or any(is_formula(x) for row in self.rows for x in row)
        return rf"{{\small\setlength{{\tabcolsep}}{{3pt}}{code}}}" if is_wide else code

    def _markdown(self) -> str:
        def text(cell: Any) -> str:
            escapes = {ord(special): f"&#{ord(special)};" for special in "\\`*_[]|$\n"}
            return html.escape(cell_text(cell), quote=False).translate(escapes)

        def line(row: Sequence[Any]) -> str:
            cells = (f"${latex(x)}$" if is_formula(x) else text(x) for x in row)
            return "| " + " | ".join(cells) + " |"

        columns = len(self.rows[0]) if self.rows else 0
        head = [line(self.header or [""] * columns), "|" + "---|" * columns] if columns else []
        body = "\n".join([*head, *map(line, self.rows)])
        return "\n\n".join([f"**{text(self.title)}**", body, *map(text, self.notes)])
