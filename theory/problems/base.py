"""What every problem has."""

from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theory.problems.levels import Levels

#: Strings as the rows of a matrix of zeros and ones.
Population: TypeAlias = NDArray[np.integer[Any]]


class Problem:
    """A function on bit strings of length ``n``, to be maximised."""

    name: ClassVar[str]
    n: int

    @property
    def optimum(self) -> float | None:
        """The best fitness, or None where it is unknown."""
        raise NotImplementedError

    def fitness(self, population: Population) -> NDArray[Any]:
        """The fitness of each row, in plain numpy."""
        raise NotImplementedError

    def levels(self, chi: Any = 1) -> Levels:
        """The problem's fitness levels, with proved rates of mutation at χ/n."""
        raise ValueError(
            f"problem must be one with known levels (OneMax, LeadingOnes, Jump, Unitation, or "
            f"your own Levels), not {self}"
        )
