"""What is studied: selections, mutations, algorithms, noises and problems, as frozen data."""

# ruff: noqa: F401, F403
from theory.model.algorithms import *
from theory.model.mutations import *
from theory.model.noise import *
from theory.model.problems import *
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
