"""Problems on bit strings, as frozen data. `theory` exports the classes that are imported here."""

# ruff: noqa: F401
from theory.model.levels import Levels, NoLevels, Reach, SparseLocalOpt, SparseSet
from theory.model.problems.objective import Objective
from theory.model.problems.positional import NK, BinVal, Funnel, LeadingOnes
from theory.model.problems.problem import Population, Problem
from theory.model.problems.unitation import (
    Cliff,
    FunctionOfOnes,
    Hurdle,
    Jump,
    Needle,
    OffsetJump,
    OneMax,
    Plateau,
    Trap,
    TwoMax,
    Unitation,
)
from theory.model.problems.variants import Noisy, Until

#: The problems that the command, study files and certificates know by name.
BUILT_IN = (
    *(OneMax, LeadingOnes, Jump, Unitation, Funnel, NK, Cliff, Plateau, Trap, TwoMax, Needle),
    *(BinVal, Hurdle, OffsetJump),
)
