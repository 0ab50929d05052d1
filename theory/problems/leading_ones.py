"""The length of the prefix of ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.arguments import integer, settle
from theory.problems.base import Population, Problem


@dataclass(frozen=True)
class LeadingOnes(Problem):
    """The number of ones before the first zero."""

    n: int
    name = "leadingones"

    def __post_init__(self) -> None:
        settle(self, n=integer("n", self.n, least=1))

    @property
    def optimum(self) -> float:
        return self.n

    def fitness(self, population: Population) -> NDArray[Any]:
        return np.logical_and.accumulate(population, axis=-1).sum(axis=-1)
