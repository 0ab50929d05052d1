"""The published level-based theorems: their formulas, and their certified application."""

from theory.model.spec import choose
from theory.runtime.theorems.classic import ClassicApplication
from theory.runtime.theorems.power_law import PowerLawApplication
from theory.runtime.theorems.theorem import Theorem

THEOREMS = {kind.method: kind for kind in (PowerLawApplication, ClassicApplication)}


def level_theorem(method: str = "power-law") -> Theorem:
    """A level-based theorem in sympy, as its paper writes it. ``.expanded()`` has no abbreviations.

    Parameters
    ----------
    method : {"power-law", "classic"}
        Theorem 1 of Dang et al. 2022, or Theorem 1 of Corus et al. 2018.

    Examples
    --------
    >>> level_theorem("classic").conditions["G3"]
    lambda >= 4*log(128*m/(delta**2*z_min))/(delta**2*gamma_0)
    """
    return THEOREMS[choose("method", method, THEOREMS)].written
