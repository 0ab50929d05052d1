"""The rugged problem in the experiments of Dang et al. 2022."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.model.problems.leading_ones import LeadingOnes
from theory.model.problems.problem import Population, Problem
from theory.support.arguments import integer, set_fields


@dataclass(frozen=True, init=False)
class Funnel(Problem):
    """A funnel to a sparse ridge, then a dense valley, then a slope to the optimum.

    This is evobound's own reconstruction of the function that Dang et al. 2022 use: compare
    orderings with the paper, not values. By default u, v and w are 0.5n, 0.6n and 0.7n, rounded
    down.
    """

    n: int
    u: int
    v: int
    w: int
    name = "funnel"
    note = "our reconstruction"
    kernel = "funnel"
    optima = 1

    def __init__(
        self, n: int, u: int | None = None, v: int | None = None, w: int | None = None
    ) -> None:
        n = integer("n", n, least=4)
        u = integer("u", 5 * n // 10 if u is None else u, least=1, most=n - 3)
        v = integer("v", 6 * n // 10 if v is None else v, least=u + 1, most=n - 2)
        w = integer("w", 7 * n // 10 if w is None else w, least=v + 1, most=n - 1)
        set_fields(self, n=n, u=u, v=v, w=w)

    @property
    def optimum(self) -> float:
        return 2 * self.n + self.v - self.u

    def fitness(self, population: Population) -> NDArray[Any]:
        n, u, v, w = self.n, self.u, self.v, self.w
        leading = LeadingOnes(n).fitness(population)
        on_ridge = (leading > u) & (np.sum(population, axis=-1) == leading)
        return np.select(
            [leading > w, leading > v, on_ridge],
            [n + leading + (v - u), n + leading - (v - u), n + leading + (w - v)],
            np.sum(population == (np.arange(n) < u), axis=-1),
        )
