"""The published level-based theorems: their formulas, and their certified application."""

from theory.runtime.theorems.classic import ClassicApplication
from theory.runtime.theorems.power_law import PowerLawApplication
from theory.runtime.theorems.theorem import Application

THEOREMS: dict[str, type[Application]] = {
    kind.method: kind for kind in (PowerLawApplication, ClassicApplication)
}
