"""Results as text, LaTeX and plain data. Nothing here prints."""

from theory.display.digits import digits
from theory.display.latex import latex
from theory.display.tables import Result, Table

__all__ = ["Result", "Table", "digits", "latex"]
