"""What is proved: algorithms and problems as data, formulas in sympy, and certified bounds.

Each package below lists its own public names, in its ``__all__``.
"""

# ruff: noqa: F401, F403
from theory import lemmas, symbols
from theory.advice import Advice, advise, least_lam
from theory.hill_climber import one_plus_one_runtime
from theory.model.algorithms import (
    EA,
    UMDA,
    Algorithm,
    MuPlusLambda,
    OneCommaLambda,
    OnePlusOne,
    Sampler,
)
from theory.model.mutations import Bitwise, FlipLaw, Flips, HeavyTailed, Mutation
from theory.model.noise import (
    BitwiseNoise,
    GaussianNoise,
    Noise,
    OneBitNoise,
    PosteriorNoise,
    PriorNoise,
)
from theory.model.problems import *
from theory.runtime import *
from theory.selections import (
    ExponentialRanking,
    LinearRanking,
    PowerLaw,
    Proportionate,
    Ranking,
    Selection,
    Tournament,
    Truncation,
)
from theory.sparse import *
from theory.support.conditions import Condition, Conditions
from theory.support.display import latex
from theory.takeover import *
from theory.threshold import *

_called = {name for name, item in globals().items() if callable(item)}
__all__ = sorted(_called - {"NoLevels", "Population", "Until"} | {"lemmas", "symbols"})
