"""The Markov chain on strata, solved in logarithms and without a subtraction.

If the populations of each stratum are weighted by how often a run visits them, this small chain
has exactly the expected runtime of the chain on populations.

A chain is a square matrix of logarithms. It has a row for each stratum and then one for the start,
and a column for each stratum and then one for the end, which is a population with an optimum.
"""

from typing import NamedTuple

import numpy as np

from sim.engines.compiling import kernel
from sim.engines.draws import Array
from sim.mutation import LOG_ROUNDING, Floats
from sim.rare.ensemble import log_sum


class Solution(NamedTuple):
    """For each stratum, the logarithms of a run's expected visits and of the stratum's relevance.

    The relevance is about the relative change in the runtime that a wrong row could make.
    """

    visits: Floats
    relevance: Floats


class CoarseChain:
    """A chain whose ``sampled`` rows, the start's last, may be exchanged for others.

    All other strata are eliminated once. A stratum that has no row yet is passed over.
    """

    def __init__(self, chain: Floats, sampled: Array) -> None:
        self.strata, self.sampled = len(chain) - 1, sampled
        fixed = np.setdiff1d(np.flatnonzero(chain.max(axis=1) > -np.inf), sampled)
        self.order, self.fixed = np.r_[fixed, sampled], len(fixed)
        costs = np.r_[np.zeros(len(self.order) - 1), -np.inf]  # a visit is one generation
        self.matrix = np.c_[chain[np.ix_(self.order, self.order)], costs]
        self.rows = chain[sampled]
        self.matrix[self.fixed :, self.fixed : -1] = -np.inf
        eliminate(self.matrix, 0, self.fixed)

    def generations(self, rows: Floats) -> float:
        """The logarithm of the expected number of generations, with these as the sampled rows."""
        return float(self._solved(rows)[-1, -1])

    def _solved(self, rows: Floats) -> Floats:
        matrix = self.matrix[self.fixed :, self.fixed :].copy()
        matrix[:, :-1] = np.logaddexp(matrix[:, :-1], rows[:, self.sampled])
        eliminate(matrix, 0, len(matrix) - 1)
        return matrix

    def solution(self) -> Solution:
        """The visits and the relevance, where the expected runtime is finite."""
        home = self.fixed + int(_visits(self._solved(self.rows))[:-1].argmax())
        matrix, order, last = self.matrix.copy(), self.order.copy(), len(self.order) - 2
        own = matrix[self.fixed :, self.fixed : -1]
        np.logaddexp(own, self.rows[:, self.sampled], out=own)
        for lines in (matrix, matrix.T, order):
            lines[[home, last]] = lines[[last, home]]
        eliminate(matrix, self.fixed, last + 1)

        # The time to go differs from that at home, the most visited stratum, by the time to get
        # there, or by all of it if the end comes first.
        at_stake = np.logaddexp(matrix[:last, -1], matrix[:last, -2] + matrix[last, -1])
        for stratum in reversed(range(last)):
            onward = matrix[stratum, stratum + 1 : last] + at_stake[stratum + 1 :]
            at_stake[stratum] = log_sum(onward, initial=at_stake[stratum])
        visits, relevance = np.full((2, self.strata), -np.inf)
        visits[order[:-1]] = _visits(matrix)[:-1]
        relevance[order[:last]] = visits[order[:last]] + at_stake - matrix[-1, -1]
        relevance[order[last]] = 0
        return Solution(visits, relevance)


def _visits(eliminated: Floats) -> Floats:
    visits = np.zeros(len(eliminated))
    for stratum in reversed(range(len(eliminated) - 1)):
        arrivals = log_sum(visits[stratum + 1 :] + eliminated[stratum + 1 :, stratum])
        visits[stratum] = arrivals - eliminated[stratum, stratum] if arrivals > -np.inf else -np.inf
    return visits


@kernel
def eliminate(matrix: Floats, first: int, stop: int) -> None:
    """Remove these states in turn, as Grassmann, Taksar and Heyman do. The last column is a cost.

    A state's row becomes where it leads among the later ones, and its diagonal the chance to go.
    """
    for state in range(first, stop):
        onward = matrix[state, state + 1 :]
        leaving = -np.inf
        for way in range(len(onward) - 1):
            leaving = np.logaddexp(leaving, onward[way])
        matrix[state, state] = leaving
        if leaving == -np.inf:
            onward[-1] = np.inf
        else:
            for way in range(len(onward)):
                onward[way] -= leaving
        for source in range(state + 1, len(matrix)):
            entering, row = matrix[source, state], matrix[source, state + 1 :]
            if entering > -np.inf:
                for way in range(len(onward)):
                    if entering + onward[way] > row[way] + LOG_ROUNDING:
                        row[way] = np.logaddexp(row[way], entering + onward[way])
