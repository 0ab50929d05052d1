"""The short table that every result prints as."""

import dataclasses
import html
import numbers
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from theory.support.display.digits import digits
from theory.support.display.latex import (
    formula_text,
    latex,
    latex_math,
    latex_prose,
    latex_symbol,
    latex_text,
)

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


class Result:
    """Base of results. A subclass is a ``@dataclass(frozen=True, repr=False)`` with a `table`."""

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


@dataclass(frozen=True, repr=False)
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
            return (
                "| " + " | ".join(f"${latex(x)}$" if is_formula(x) else text(x) for x in row) + " |"
            )

        columns = len(self.rows[0]) if self.rows else 0
        head = [line(self.header or [""] * columns), "|" + "---|" * columns] if columns else []
        body = "\n".join([*head, *map(line, self.rows)])
        return "\n\n".join([f"**{text(self.title)}**", body, *map(text, self.notes)])
