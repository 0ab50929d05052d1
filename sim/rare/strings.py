"""Strata for any problem: multilevel splitting of the bit engine's populations.

A stratum is a population's progress. Nothing is known of a step before it is taken, so each step
from one stratum to the next must be common enough to be seen.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.engines.draws import Array, stream
from sim.engines.stepwise import Lockstep
from sim.engines.strings import words_for
from sim.limits import has_compiled_loop
from sim.mutation import Floats
from sim.rare.ensemble import Ensemble, Plan, Splitting, log_sum, resampled
from sim.workers import stop_if_abandoned
from theory.model.algorithms import EA, UMDA
from theory.model.problems import Population, Problem
from theory.model.values import by_row
from theory.support.display import digits
from theory.support.numeric import real

Measure = Callable[[Population], ArrayLike]

MAX_STRATA = 1000
MAX_BYTES = 2**26  # of one ensemble
#: Some of a stratum's weight always waits a generation, so that no stratum dies out.
MOST_RENEWAL = 0.95
LEAST_TURNOVERS = 8  # of each stratum's weight, in a round
STEADY = 0.5  # the relative variance that chance arrivals may give a stratum's weight
LEAST_GAIN = 1e-4  # a chance of progress below this earns no further populations
FIRST_POPULATIONS = 16  # from which the scale of fitness begins


def least_bytes(lam: int, n: int) -> int:
    """The memory of an ensemble with one population for each of n strata."""
    return 8 * lam * (words_for(n) + 1) * min(n, MAX_STRATA)


class Strings(Splitting):
    """Weighted populations of strings, by their best fitness or their best ``measure``."""

    method = "multilevel splitting"
    first_generations, overhead = 32, 3e-4

    def __init__(self, algorithm: EA | UMDA, problem: Problem, measure: Measure | None) -> None:
        if not (measure is None or callable(measure)):
            raise ValueError(f"measure must be a function of strings, not {measure!r:.60}")
        n, lam = problem.n, algorithm.lam
        self.algorithm, self.problem, self.own_measure = algorithm, problem, measure
        self.engine = Lockstep(algorithm, problem)
        self.compiled = measure is None and has_compiled_loop(algorithm, problem)
        rng = stream(0)
        strings, values = self.engine.first_generations(rng, FIRST_POPULATIONS)
        fields = [("strings", strings.dtype, strings.shape[1:]), ("values", values.dtype, (lam,))]
        self.record = np.dtype(fields)
        if measure is None:
            self.measure, self.low, self.high = "best fitness", values.min(), problem.optimum
            self.strata = min(2 * n + 1, MAX_STRATA)
        else:
            self.measure, self.low, self.high = "greatest measure", 0, n + 1
            self.strata = min(n + 1, MAX_STRATA)
        self.values = np.arange(self.strata) / self.strata * float(real(self.high - self.low))
        self.values += float(real(self.low))
        if measure is None and self.engine.objective.minimise:
            self.measure, self.values = "least cost", -self.values
        self.cost = 5e-7 + lam * (2e-8 + (3e-10 if self.compiled else 5e-9) * n)
        self.capacity, self.nobody = MAX_BYTES // self.record.itemsize, np.empty(0, self.record)

    def __reduce__(self) -> Any:
        """Another process sets itself up, from its own cache of compiled kernels."""
        return Strings, (self.algorithm, self.problem, self.own_measure)

    def shares(self, chain: Floats, relevance: Floats, dwelling: Floats) -> Floats:
        """The rarer a step ahead, the more trials it takes to measure its chance."""
        gain = np.triu(np.exp(chain[:-1]), 1).sum(axis=1)
        spare = max(1, self.overhead / self.cost / 32)  # cheap populations come almost free
        return spare * (np.sqrt(relevance / gain.clip(min=LEAST_GAIN)) + dwelling)

    def paced(self, plan: Plan, chain: Floats, visits: Floats | None, generations: int) -> Plan:
        """A stratum that is seldom entered is renewed slowly, which changes no visits.

        Else its weight would leap at each arrival and vanish soon after, and a few generations
        would outweigh all others.
        """
        if visits is None:
            return replace(plan, renewal=MOST_RENEWAL)
        held = (plan.quotas > 0) & (visits > -np.inf)
        squares = 2 * visits[held] - np.log(plan.quotas[held])
        variance = log_sum(squares[:, None] + chain[:-1, :-1][np.ix_(held, held)], axis=0)
        renewal = np.full(self.strata, MOST_RENEWAL)
        renewal[held] = STEADY * np.exp((2 * visits[held] - variance).clip(max=10))
        return replace(plan, renewal=renewal.clip(LEAST_TURNOVERS / generations, MOST_RENEWAL))

    def advance(
        self, rng: Array, ensemble: Ensemble, plan: Plan, generations: int, record: bool
    ) -> tuple[Ensemble, Floats]:
        flows = np.full((plan.repeats, self.strata + 1, self.strata + 1), -np.inf)
        starts = 2 + self.populations(plan) // 32
        renewal = np.r_[np.broadcast_to(plan.renewal, self.strata), MOST_RENEWAL]
        arriving, waiting, quotas = np.log(renewal), np.log1p(-renewal), np.r_[plan.quotas, 0]
        for _ in range(generations):
            stop_if_abandoned()
            old, (repeats, sources) = ensemble.populations, np.divmod(ensemble.strata, self.strata)
            born = [self.engine.first_generations(rng, starts * plan.repeats)]
            if len(old):
                born.append(self.engine.next_generations(rng, old["strings"], old["values"]))
            new = np.empty(starts * plan.repeats + len(old), self.record)
            new["strings"], new["values"] = map(np.concatenate, zip(*born, strict=True))
            fresh, strata = np.arange(plan.repeats).repeat(starts), self._strata(new)
            weights = np.r_[np.full(len(fresh), -math.log(starts)), ensemble.weights]
            repeats = np.r_[fresh, repeats]
            if record:
                np.logaddexp.at(flows, (repeats, np.r_[0 * fresh - 1, sources], strata), weights)
            candidates = Ensemble(
                np.concatenate([new, old]),
                np.r_[weights + arriving[strata], ensemble.weights + waiting[sources]],
                np.r_[repeats * self.strata + strata, ensemble.strata],
            )
            kept = np.flatnonzero(quotas[np.r_[strata, sources]])
            ensemble = _resampled(rng, candidates, kept, plan.quotas)
        return ensemble, flows[:, np.r_[plan.quotas > 0, True]]

    def _strata(self, populations: Array) -> Array:
        """Each population's stratum, or the end if it holds an optimum."""
        strings, values = populations["strings"], populations["values"]
        progress = best = values.max(axis=1)
        if self.own_measure is not None:
            measured = by_row("measure", self.own_measure, self.engine.members(strings)) * 1.0
            if (wrong := ~((measured >= 0) & (measured <= self.problem.n))).any():
                raise ValueError(f"measure must lie from 0 to n, not at {measured[wrong][0]}")
            progress = measured.reshape(values.shape).max(axis=1)
        span = max(self.high - self.low, np.finfo(float).tiny)
        shares = ((progress - self.low) / span).astype(float)
        strata = (shares * self.strata + 1e-9).clip(0, self.strata - 1).astype(np.int64)
        return np.where(best >= self.problem.optimum, self.strata, strata)

    def shortfall(self, chain: Floats) -> str:
        if chain[:, -1].max() > -np.inf:
            return "Some populations were caught in a trap that none was seen to leave."
        reached = self.values[np.flatnonzero(chain[:, :-1].max(axis=0) > -np.inf)[-1]]
        return (
            f"No population reached the optimum: the {self.measure} got to about "
            f"{digits(reached, 4)}. The next step may be too rare to see, and need a finer measure."
        )


def _resampled(rng: Array, candidates: Ensemble, kept: Array, quotas: Array) -> Ensemble:
    """Each stratum's quota of the ``kept`` candidates, which then share its weight equally."""
    kept = kept[candidates.strata[kept].argsort(kind="stable")]
    strata, firsts, runs = np.unique(candidates.strata[kept], True, True)
    logs, quotas = candidates.weights[kept][None, None], quotas[strata % len(quotas), None, None]
    draws, densities = resampled(rng, logs, np.r_[firsts, len(kept)], quotas)
    return candidates.only(kept[draws[:, 0]])._replace(weights=-densities.take(runs[draws[:, 0]]))
