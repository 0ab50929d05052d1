"""What is proved: algorithms and problems as data, formulas in sympy, and certified bounds.

Each package below lists its own public names.
"""

# ruff: noqa: F401, F403
from theory import lemmas, symbols
from theory.advice import Advice, advise, least_lam
from theory.hill_climber import one_plus_one_runtime
from theory.model import *
from theory.runtime import *
from theory.sparse import *
from theory.support.conditions import Condition, Conditions
from theory.support.display import latex
from theory.takeover import *
from theory.threshold import *

_called = {name for name, item in globals().items() if callable(item)}
__all__ = sorted(_called - {"NoLevels", "Population", "Until"} | {"lemmas", "symbols"})
