# ruff: noqa: F403
"""What is proved: algorithms and problems as data, formulas in sympy, and certified bounds."""

from theory import symbols as symbols
from theory.algorithms import EA as EA
from theory.algorithms import UMDA as UMDA
from theory.algorithms import OnePlusOne as OnePlusOne
from theory.conditions import Condition as Condition
from theory.conditions import Conditions as Conditions
from theory.display import latex as latex
from theory.problems import *
from theory.runtime import *
from theory.selections import LinearRanking as LinearRanking
from theory.selections import PowerLaw as PowerLaw
from theory.selections import Ranking as Ranking
from theory.selections import Tournament as Tournament
from theory.selections import Truncation as Truncation
from theory.sparse import *
from theory.takeover import *
from theory.threshold import *
