"""One place where a paper prints something that a computation contradicts."""

from typing import Any

import sympy

from theory.support.display import Result, Table, cell_text


class Erratum(Result):
    """What ``source`` prints, what is right, and a counterexample.

    In the ``counterexample``, the printed form gives ``printed_value`` where the truth is
    ``true_value``. ``stands`` is whether this computation contradicted the printed form and
    agreed with the right one.
    """

    source: str
    printed: str
    right: str
    counterexample: str
    printed_value: Any
    true_value: Any
    stands: bool

    @property
    def finding(self) -> str:
        """The counterexample with both of its values."""
        printed, true = _text(self.printed_value), _text(self.true_value)
        doubt = "" if self.stands else " This computation does not bear the erratum out."
        return f"{self.counterexample}: as printed {printed}; in truth {true}.{doubt}"

    def table(self) -> Table:
        notes = (
            f"Printed: {self.printed}",
            f"Right: {self.right}",
            f"Counterexample: {self.finding}",
        )
        return Table(self.source, [], notes=notes)


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    return str(value) if isinstance(value, sympy.Rational) else cell_text(value)
