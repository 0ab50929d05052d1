"""Problems on bit strings, as frozen data."""

from theory.problems.base import Population, Problem
from theory.problems.landscapes import Funnel
from theory.problems.leading_ones import LeadingOnes
from theory.problems.nk import NK
from theory.problems.objective import Objective
from theory.problems.unitation import FunctionOfOnes, Jump, OneMax, Unitation

__all__ = [
    "NK",
    "FunctionOfOnes",
    "Funnel",
    "Jump",
    "LeadingOnes",
    "Objective",
    "OneMax",
    "Population",
    "Problem",
    "Unitation",
]
