"""Seeded runs of an algorithm on a problem."""

import math
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.course import setup_for
from sim.external import as_problem
from sim.limits import (
    MAX_BITS,
    MAX_RUNS,
    checked_budget,
    checked_population,
    engine_name,
)
from sim.results import Run, Runs
from sim.shipping import must_stay, require_repeatable
from sim.workers import MAX_WORKERS, open_pool
from theory.model.algorithms import Algorithm
from theory.model.problems import Population
from theory.support.arguments import integer
from theory.support.progress import Progress, silent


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

    A run ends with the first generation that holds an optimum, or before one that would exceed
    ``budget`` evaluations (by default 10^8, or 1000 generations if that is more). ``start`` is
    P_0: a matrix of zeros and ones with a row for each member, or one string for all. ``engine``
    is "histogram" or "bits"; by default the first that applies. The same seed gives the same runs,
    whatever ``workers`` is.

    >>> from theory import EA, LeadingOnes, PowerLaw
    >>> runs = run(EA(PowerLaw(c=0.5), lam=100), LeadingOnes(n=20), runs=10)
    >>> bool(runs.solved.all()), set((runs.evaluations - runs.runtime).tolist())
    (True, {100.0})
    """
    problem = as_problem(problem).until(target)
    engine = engine_name(algorithm, problem, engine)
    runs, seed = integer("runs", runs, least=1, most=MAX_RUNS), integer("seed", seed, least=0)
    workers = min(runs, integer("workers", workers, least=1, most=MAX_WORKERS))
    limit = checked_budget(budget, algorithm)
    first = None
    if start is not None:
        first = checked_population("start", start, algorithm.first_cost, problem.n)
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
        played = pool.map(lambda index: setup.play(seed, index, limit, first, True), range(runs))
        return Runs.of(algorithm, problem, seed, limit, map(reported, count(1), played))


def single_run(algorithm: Algorithm, problem: Any, seed: int, index: int, budget: int) -> Run:
    """Run number ``index`` (from 0) of `run`, with its improvements.

    A larger budget continues the same run.

    >>> from theory import OneMax, OnePlusOne
    >>> single_run(OnePlusOne(), OneMax(n=10), seed=1, index=0, budget=1000).best_fitness
    10.0
    """
    setup = setup_for(algorithm, as_problem(problem), None)
    seed, index = (
        value if type(value) is int and value >= 0 else integer(name, value, least=0)
        for name, value in (("seed", seed), ("index", index))
    )
    return setup.play(seed, index, checked_budget(budget, algorithm), None, history=True)


def require_runnable(algorithm: Algorithm, problem: Any, budget: int | None = None) -> None:
    """Raise the ValueError that `run` would raise for these arguments, without running."""
    problem = as_problem(problem)
    engine_name(algorithm, problem, None)
    checked_budget(budget, algorithm)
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

    With no ``seed``, each call draws fresh numbers. With ``repeats``, that many independent
    generations of the same parents are stacked on a first axis. For an EA, the histogram engine
    knows only |x|: it returns strings 1^|x| 0^(n−|x|), sorted by |x|.

    >>> from theory import EA, OneMax, Tournament
    >>> generation(EA(Tournament(k=2), lam=4), OneMax(n=6), np.eye(4, 6), repeats=3).shape
    (3, 4, 6)
    """
    problem = as_problem(problem)
    setup = setup_for(ea, problem, engine_name(ea, problem, engine))
    members, shape = (ea.first_cost, problem.n), (ea.lam, problem.n)
    most = MAX_BITS // math.prod(shape)
    wanted = integer("repeats", 1 if repeats is None else repeats, least=1, most=most)
    parents = np.broadcast_to(checked_population("population", population, *members), members)
    rng = setup.rng(None if seed is None else integer("seed", seed, least=0), 0)
    broods = setup.broods(rng, parents)
    children: Population = np.fromiter(islice(broods, wanted), (np.int8, shape), wanted)
    return children[0] if repeats is None else children
