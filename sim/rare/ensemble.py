"""Weighted populations, and what a way of breeding them must offer."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.engines.compiling import kernel
from sim.engines.draws import Array, uniform
from sim.mutation import LOG_ROUNDING, Floats

log_sum = np.logaddexp.reduce


class Ensemble(NamedTuple):
    """Populations without an optimum, one a row, each with its weight and its stratum.

    The weights, which are logarithms, stand for how often a run visits such a population.
    """

    populations: Array
    weights: Floats
    strata: Array

    def only(self, rows: Array | slice) -> "Ensemble":
        return Ensemble(self.populations[rows], self.weights[rows], self.strata[rows])


def resampled(rng: Array, logs: Floats, edges: Array, quotas: Array) -> tuple[Array, Floats]:
    """Draw rows at equal steps along their weights, for each run of rows and each of their weights.

    ``logs`` has the rows on its last axis, and is overwritten. The runs lie between the ``edges``,
    and are the first axis of ``quotas``. Returns each draw's row and its place on the other axes,
    and ln(quota/weight) beside each quota.
    """
    draws, densities = np.empty((quotas.sum(), 3), np.int64), np.full(quotas.shape, -np.inf)
    return draws[: _resample(rng, logs, edges, quotas, draws, densities)], densities


@kernel
def _resample(
    rng: Array, logs: Floats, edges: Array, quotas: Array, draws: Array, densities: Floats
) -> int:
    drawn = 0
    for run in range(len(quotas)):
        for i in range(logs.shape[0]):
            for j in range(logs.shape[1]):
                quota, row, peak, total = quotas[run, i, j], edges[run], -np.inf, 0.0
                for other in range(row, edges[run + 1] if quota else row):
                    peak = max(peak, logs[i, j, np.uint64(other)])
                if peak == -np.inf:
                    continue
                for other in range(row, edges[run + 1]):
                    term = logs[i, j, np.uint64(other)] - peak
                    if term > LOG_ROUNDING:
                        total += math.exp(term)
                    logs[i, j, np.uint64(other)] = total
                densities[run, i, j], offset = math.log(quota / total) - peak, uniform(rng)
                for draw in range(quota):
                    while logs[i, j, row] < total * ((draw + offset) / quota):
                        row += 1
                    draws[drawn, 0], draws[drawn, 1], draws[drawn, 2] = row, i, j
                    drawn += 1
    return drawn


@dataclass(frozen=True)
class Plan:
    """How many populations each stratum keeps, and which strata have had any before.

    ``renewal`` is the share of each stratum's weight that a generation replaces. An ensemble holds
    so many independent ``repeats``, whose strata are numbered one repeat after the other.
    """

    quotas: Array
    known: Array
    renewal: Floats | float = 1.0
    repeats: int = 1


class Splitting:
    """One algorithm on one problem, with its populations sorted into strata."""

    method: str
    #: The number of strata, what sets them apart, and each one's value of that.
    strata: int
    measure: str
    values: Floats
    #: Whether breeding is compiled, and thus leaves the interpreter to other threads.
    compiled: bool
    #: A rough time, in seconds, for one generation of one population. It only sets the effort.
    cost: float
    overhead: float = 0.0  # of a generation, however few its populations
    #: How many populations an ensemble may hold.
    capacity: int
    #: The generations with which to begin.
    first_generations: int
    #: An array of no populations.
    nobody: Array

    def advance(
        self, rng: Array, ensemble: Ensemble, plan: Plan, generations: int, record: bool
    ) -> tuple[Ensemble, Floats]:
        """Breed so many generations, in each of which a new run of weight 1 joins each repeat.

        Returns the last one and, for each repeat, the logarithm of the weight that has flowed: a
        row for each stratum with a quota and for the start, and a column for each stratum and for
        the end.
        """
        raise NotImplementedError

    def populations(self, plan: Plan) -> int:
        """About how many populations a generation has under the plan."""
        return int(plan.quotas[plan.known].sum())

    def shares(self, chain: Floats, relevance: Floats, dwelling: Floats) -> Floats:
        """Each stratum's due of populations, given its share of the error and of a run's time."""
        raise NotImplementedError

    def paced(self, plan: Plan, chain: Floats, visits: Floats | None, generations: int) -> Plan:
        """The plan, with the renewal that suits what the rounds so far have found."""
        return plan

    def shortfall(self, chain: Floats) -> str:
        """Why a chain on these strata does not lead to the end."""
        return "Some populations were never seen to lead to an optimum."
