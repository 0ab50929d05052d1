"""An algorithm on a problem with its engine, and the course of one run."""

import math
import time
import uuid
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sim.engines import bits, histogram, rows, skipping, stepwise
from sim.engines.draws import Array, stream
from sim.engines.flips import flipper_for
from sim.engines.scores import scorer_for
from sim.external import counted_apart
from sim.limits import engine_name, has_compiled_loop
from sim.results import IMPROVEMENT, Run
from sim.workers import stop_if_abandoned
from theory.model.algorithms import EA, UMDA, Algorithm
from theory.model.problems import BUILT_IN, Population, Problem
from theory.model.spec import seed_digest

LOG_ROWS = 128  # at first
#: The loop returns to Python, which alone can notice Ctrl-C, after about so long or so many steps.
#: When it does so has no effect on a run.
STRIDE_SECONDS, MAX_STRIDE = 0.02, 2**16


class Setup:
    """An algorithm on a problem, ready to run. ``wanted`` is the name of an engine, or None."""

    @np.errstate(under="ignore")
    def __init__(self, algorithm: Algorithm, problem: Problem, wanted: str | None) -> None:
        self.algorithm, self.problem, self.stride = algorithm, problem, 1
        self.name = engine_name(algorithm, problem, wanted)
        self.engine = _engine_kind(algorithm, problem, self.name)(algorithm, problem)
        self.digest = seed_digest(algorithm, problem)

    def __reduce__(self) -> Any:
        """Another process sets itself up, from its own cache of compiled kernels."""
        return setup_for, (self.algorithm, self.problem, self.name)

    def rng(self, seed: int | None, index: int) -> Array:
        """The stream of one run; with no seed, a fresh one."""
        return stream(uuid.uuid4() if seed is None else seed, self.digest, index)

    @cached_property
    @np.errstate(under="ignore")
    def breeding(self) -> Any:
        """An engine that can give the ``children`` of given parents."""
        on_histograms = self.name == "histogram" and isinstance(self.algorithm, EA)
        can = on_histograms or not self.engine.compiled
        return self.engine if can else stepwise.Stepwise(self.algorithm, self.problem)

    def play(self, seed: int, index: int, budget: int, start: Population | None) -> Run:
        """One whole run, with its improvements as an array."""
        engine, first_cost = self.engine, self.algorithm.first_cost
        with counted_apart(self.problem):
            state, first, best = engine.begin(self.rng(seed, index), start)
            evaluations, log = self._advance(state, first, best, budget)
            solved = bool(log.item(-1) >= engine.target)
            string, recorded = engine.finish(state, solved)
        improvements = np.empty(len(log), IMPROVEMENT)
        improvements["evaluations"], improvements["fitness"] = log[:, 0], engine.fitness(log[:, 1])
        runtime = float(evaluations - first_cost) if solved else math.inf
        best = improvements.item(-1)[1]
        return Run(runtime, solved, evaluations, best, improvements, string, recorded)

    def _advance(self, state: Any, first: Any, best: Any, budget: int) -> tuple[int, Array]:
        """Go from generation 0 to the run's end. Returns its evaluations, and the loop's log."""
        engine, spent, has_ended = self.engine, self.algorithm.first_cost, False
        log: Array = np.empty((LOG_ROWS, 2), np.int64 if engine.compiled else object)
        log[0, 0], log[0, 1], log[1, 0], log[1, 1] = 1, first, spent, best
        logged, rules = 2 if best > first else 1, (engine.cost, budget, engine.target)
        while not has_ended:
            stop_if_abandoned()
            started, stride = time.perf_counter(), self.stride
            spent, logged, has_ended = engine.loop(state, *rules, spent, stride, log, logged)
            if logged == len(log):
                log = np.concatenate([log, log])
            elif time.perf_counter() - started > STRIDE_SECONDS:
                self.stride = max(stride // 2, 1)
            elif not has_ended:
                self.stride = min(2 * stride, MAX_STRIDE)
        return spent, log[:logged]


def setup_for(algorithm: Algorithm, problem: Problem, engine: str | None) -> Setup:
    """The setup, once it is checked. It is kept unless the problem has a user's function in it."""
    is_built_in = type(problem.plain) in BUILT_IN and (not problem.noise or problem.noise.has_law)
    kept = is_built_in and isinstance(algorithm, Algorithm)
    return (_kept_setup if kept else Setup)(algorithm, problem, engine)


_kept_setup = lru_cache(maxsize=4)(Setup)


def _engine_kind(algorithm: Any, problem: Problem, name: str) -> Any:
    is_ea = isinstance(algorithm, EA)
    if not has_compiled_loop(algorithm, problem):
        return stepwise.Stepwise
    if name == "histogram":
        return histogram.Histogram if is_ea or histogram.misreading(problem) else skipping.Skipping
    if is_ea and not algorithm.crossover:
        is_long = scorer_for(problem).prefers_flips(flipper_for(algorithm.mutation, problem.n))
        return rows.Rows if is_long else bits.Bits
    return bits.Bits if isinstance(algorithm, EA | UMDA) else rows.Rows
