"""The published level-based theorems: their formulas, and their certified application."""

from theory.runtime.theorems.classic import ClassicApplication
from theory.runtime.theorems.power_law import PowerLawApplication

THEOREMS = {kind.method: kind for kind in (PowerLawApplication, ClassicApplication)}
