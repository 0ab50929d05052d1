"""Results as text, LaTeX and plain data. Nothing here prints."""

from theory.support.display.digits import digits
from theory.support.display.latex import formula_text, latex
from theory.support.display.tables import Result, Table, Verbatim

__all__ = ["Result", "Table", "Verbatim", "digits", "formula_text", "latex"]
