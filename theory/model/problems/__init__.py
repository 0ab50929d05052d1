"""Problems on bit strings, as frozen data."""

# ruff: noqa: F401 - NoLevels, Population and Until are for the other packages, and not for users
from theory.model.problems.funnel import Funnel
from theory.model.problems.landscapes import (
    Cliff,
    Hurdle,
    Needle,
    OffsetJump,
    Plateau,
    Trap,
    TwoMax,
)
from theory.model.problems.leading_ones import BinVal, LeadingOnes
from theory.model.problems.levels import Levels, NoLevels, Reach
from theory.model.problems.nk import NK
from theory.model.problems.objective import Objective
from theory.model.problems.problem import Population, Problem
from theory.model.problems.unitation import FunctionOfOnes, Jump, OneMax, Unitation
from theory.model.problems.variants import Noisy, Until

#: The problems that the command, study files and certificates know by name.
BUILT_IN = (
    *(OneMax, LeadingOnes, Jump, Unitation, Funnel, NK, Cliff, Plateau, Trap, TwoMax, Needle),
    *(BinVal, Hurdle, OffsetJump),
)

__all__ = [
    "NK",
    "BinVal",
    "Cliff",
    "FunctionOfOnes",
    "Funnel",
    "Hurdle",
    "Jump",
    "LeadingOnes",
    "Levels",
    "Needle",
    "Noisy",
    "Objective",
    "OffsetJump",
    "OneMax",
    "Plateau",
    "Problem",
    "Reach",
    "Trap",
    "TwoMax",
    "Unitation",
]
