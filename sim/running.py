"""Seeded runs of an algorithm on a problem: the engine that suits them, and the course of each."""

import math
import time
import uuid
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim import limits
from sim.engines import bits, histogram, rows, skipping, stepwise
from sim.engines.draws import Array, stream
from sim.engines.scores import scorer_for
from sim.external import as_problem, counted_apart
from sim.results import IMPROVEMENT, Run, Runs
from sim.shipping import must_stay, require_repeatable
from sim.workers import MAX_WORKERS, open_pool, stop_if_abandoned
from theory.model.algorithms import EA, UMDA, Algorithm, Sampler
from theory.model.problems import BUILT_IN, Population, Problem
from theory.model.spec import seed_digest
from theory.support.arguments import integer
from theory.support.progress import Progress, silent

LOG_ROWS = 128  # at first
#: The loop returns to Python, which alone can notice Ctrl-C, after about so long or so many steps.
#: When it does so has no effect on a run.
STRIDE_SECONDS, MAX_STRIDE = 0.02, 2**16


class Setup:
    """An algorithm on a problem, ready to run. ``wanted`` is the name of an engine, or None."""

    @np.errstate(under="ignore")
    def __init__(self, algorithm: Algorithm, problem: Problem, wanted: str | None) -> None:
        self.algorithm, self.problem, self.stride = algorithm, problem, 1
        self.name = limits.engine_name(algorithm, problem, wanted)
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
    if not limits.has_compiled_loop(algorithm, problem):
        return stepwise.Stepwise
    if name == "histogram":
        return histogram.Histogram if is_ea or histogram.misreading(problem) else skipping.Skipping
    if is_ea and not algorithm.crossover:
        is_long = scorer_for(problem).prefers_flips(algorithm.mutation, problem.n, overhead=4)
        return rows.Rows if is_long else bits.Bits
    return bits.Bits if isinstance(algorithm, EA | UMDA) else rows.Rows


CHUNK = 2**18  # members that `generation` breeds at a time


def run(
    algorithm: Algorithm,
    problem: Any,
    runs: int = 100,
    seed: int = 1,
    budget: int | None = None,
    workers: int = 1,
    start: ArrayLike | None = None,
    engine: str | None = None,
    progress: Progress = silent,
    target: Any = None,
) -> Runs:
    """Simulate independent runs, exactly in distribution.

    Parameters
    ----------
    algorithm, problem
        Those of `theory`, a `Sampler`, an `Objective`, or a problem of ioh.
    runs, seed
        The same seed gives the same runs, whatever ``workers`` is.
    budget
        A run ends with the first generation that holds an optimum, or before one that would exceed
        so many evaluations. The default is 10^8, or 1000 generations if that is more.
    workers
        The cores to use.
    start
        Generation 0: a matrix of zeros and ones with a row for each member, or one string for all.
        By default it is uniform.
    engine
        "histogram" or "bits". By default it is the first that applies.
    progress
        Is called with a text, the runs that are done, and their total.
    target
        A true fitness at which a run ends in place of the optimum, as in `Problem.until`.

    Examples
    --------
    >>> from theory import EA, LeadingOnes, PowerLaw
    >>> runs = run(EA(PowerLaw(c=0.5), lam=100), LeadingOnes(n=20), runs=10)
    >>> bool(runs.solved.all()), set((runs.evaluations - runs.runtime).tolist())
    (True, {100.0})
    """
    problem = as_problem(problem).until(target)
    engine = limits.engine_name(algorithm, problem, engine)
    runs = integer("runs", runs, least=1, most=limits.MAX_RUNS)
    seed = integer("seed", seed, least=0)
    workers = min(runs, integer("workers", workers, least=1, most=MAX_WORKERS))
    limit = limits.checked_budget(budget, algorithm)
    shape = algorithm.first_cost, problem.n
    first = None if start is None else limits.checked_population("start", start, *shape)
    require_repeatable(algorithm, problem.n)
    if workers > 1 and must_stay(algorithm, problem):
        workers = 1

    task = f"simulating {problem}"
    progress(task, 0, runs)
    setup = setup_for(algorithm, problem, engine)

    def reported(done: int, one: Run) -> Run:
        progress(task, done, runs)
        return one

    with open_pool(workers, compiled=setup.engine.compiled) as pool:
        played = pool.map(lambda index: setup.play(seed, index, limit, first), range(runs))
        return Runs.of(algorithm, problem, seed, limit, map(reported, count(1), played))


def single_run(algorithm: Algorithm, problem: Any, seed: int, index: int, budget: int) -> Run:
    """Run number ``index`` (from 0) of `run`, with its improvements.

    A larger budget continues the same run.

    Parameters
    ----------
    algorithm, problem, seed, budget
        As for `run`.
    index
        Which of its runs.

    Examples
    --------
    >>> from theory import OneMax, OnePlusOne
    >>> single_run(OnePlusOne(), OneMax(n=10), seed=1, index=0, budget=1000).best_fitness
    10.0
    """
    setup = setup_for(algorithm, as_problem(problem), None)
    seed, index = integer("seed", seed, least=0), integer("index", index, least=0)
    one = setup.play(seed, index, limits.checked_budget(budget, algorithm), None)
    return replace(one, improvements=tuple(one.improvements.tolist()))


def require_runnable(algorithm: Algorithm, problem: Any, budget: int | None = None) -> None:
    """Raise the ValueError that `run` would raise for these arguments, without running.

    Parameters
    ----------
    algorithm, problem, budget
        As for `run`.
    """
    problem = as_problem(problem)
    limits.engine_name(algorithm, problem, None)
    limits.checked_budget(budget, algorithm)
    require_repeatable(algorithm, problem.n)


def generation(
    ea: Algorithm,
    problem: Any,
    population: ArrayLike,
    seed: int | None = None,
    engine: str | None = None,
    repeats: int | None = None,
) -> Population:
    """The λ children that one step of any algorithm makes of a population.

    Parameters
    ----------
    ea, problem
        As ``algorithm`` and ``problem`` of `run`.
    population
        A matrix of zeros and ones with a row for each parent, or one string for all.
    seed
        With none, each call draws fresh numbers.
    engine
        For an EA, the histogram engine knows only |x|: it returns strings 1^|x| 0^(n−|x|), sorted
        by |x|.
    repeats
        So many independent generations of the same parents are stacked on a first axis. Each meets
        fresh noise.

    Examples
    --------
    >>> from theory import EA, OneMax, Tournament
    >>> generation(EA(Tournament(k=2), lam=4), OneMax(n=6), np.eye(4, 6), repeats=3).shape
    (3, 4, 6)
    """
    problem = as_problem(problem)
    setup = setup_for(ea, problem, engine)
    members, most = (ea.first_cost, problem.n), limits.MAX_BITS // (ea.lam * problem.n)
    wanted = integer("repeats", 1 if repeats is None else repeats, least=1, most=most)
    given = limits.checked_population("population", population, *members)
    parents = np.broadcast_to(given, members)
    rng = setup.rng(None if seed is None else integer("seed", seed, least=0), 0)
    size = wanted if isinstance(ea, Sampler) else 1 + CHUNK // (ea.lam + ea.first_cost)
    chunks = [min(size, wanted - done) for done in range(0, wanted, size)]
    children = np.concatenate([setup.breeding.children(rng, parents, chunk) for chunk in chunks])
    return children[0] if repeats is None else children
