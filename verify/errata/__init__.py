"""Where the two papers print something other than what evobound computes with.

The printed forms live only in this package. A paper's module has a function ``erratum_…`` for each.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import sympy

from theory.model.spec import choose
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
        said = {"Printed": self.printed, "Right": self.right, "Counterexample": self.finding}
        return Table(self.source, [], notes=[f"{key}: {text}" for key, text in said.items()])


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    return str(value) if isinstance(value, sympy.Rational) else cell_text(value)


#: Each paper's module, by its first author and by its authors' initials.
PAPERS = {"dang": "dang_et_al", "noever": "noever_baskaran"}
PAPERS |= {"DELQ": PAPERS["dang"], "NB": PAPERS["noever"]}
CAVEAT = (
    "These errata were found in machine-read copies of the papers, and the authors have not "
    "confirmed them. Check the printed page before you cite one."
)


def catalogue(paper: str | None = None) -> tuple[Erratum, ...]:
    """The errata of both papers, with counterexamples computed afresh.

    Parameters
    ----------
    paper
        Only one: "dang" or "DELQ" for Dang et al. 2022, "noever" or "NB" for Noever and Baskaran.

    Examples
    --------
    >>> first = catalogue("noever")[0]
    >>> first.printed_value, first.true_value, first.stands
    (4/7, 2/3, True)
    """
    if paper is None:
        return catalogue("dang") + catalogue("noever")
    module = import_module(f"{__name__}.{PAPERS[choose('paper', paper, PAPERS)]}")
    return tuple(find() for name, find in vars(module).items() if name.startswith("erratum_"))


def errata_table(errata: Sequence[Erratum] | None = None) -> Table:
    """The errata as one table of plain text, with the caveat that they are unconfirmed.

    Parameters
    ----------
    errata
        Some from `catalogue`; by default all.
    """
    errata = catalogue() if errata is None else errata
    rows = [(x.source, x.printed, x.right, x.finding) for x in errata]
    return Table("Errata", rows, ("source", "printed", "right", "counterexample"), [CAVEAT])
