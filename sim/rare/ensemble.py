"""Weighted populations, and what a way of breeding them must offer."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sim.engines.draws import Array
from sim.mutation import Floats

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


def totals_and_shares(logs: Floats, firsts: Any) -> tuple[Floats, Floats]:
    """The logarithm of the sum of each run of rows, and each entry's share of that sum.

    The runs begin at the rows ``firsts``.
    """
    sizes = np.diff(firsts, append=len(logs))
    peaks = np.maximum.reduceat(logs, firsts).clip(min=-1e300)
    scaled = np.exp(logs - peaks.repeat(sizes, axis=0))
    sums = np.add.reduceat(scaled, firsts)
    return peaks + np.log(sums), scaled / sums.clip(min=1).repeat(sizes, axis=0)


def resampled(generator: Any, logs: Floats, firsts: Array, quotas: Array) -> tuple[Array, ...]:
    """From each run of rows and each column, its quota of rows, at equal steps along their weights.

    Returns the row and the column of each draw, and ln(quota/weight) for each run and column.
    """
    totals, shares = totals_and_shares(logs, firsts)
    quotas = quotas * (totals > -np.inf)
    # The running sum of all shares grows by 1 in each run that has any weight.
    before = (totals > -np.inf).T.cumsum() - 1
    each = quotas.T.ravel()
    run = np.arange(len(each)).repeat(each)
    draw = np.arange(len(run)) - (each.cumsum() - each)[run]
    offsets = generator.uniform(1e-4, 1 - 1e-4, len(each))  # rounding must not leave a run
    found = shares.T.cumsum().searchsorted(before[run] + (draw + offsets[run]) / each[run])
    columns, rows = np.divmod(found, len(logs))
    return rows, columns, np.where(quotas > 0, np.log(quotas) - totals, -np.inf)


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
