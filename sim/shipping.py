"""Whether a user's functions do the same in a copy, such as each worker process gets."""

import pickle
import random
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from sim.engines.stepwise import Sampling, as_objective
from sim.limits import has_compiled_loop
from sim.workers import pickled
from theory.model.algorithms import Algorithm, Sampler
from theory.model.problems import Population, Problem

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
TRIAL_STRINGS, TRIAL_STEPS = 8, 3


def must_stay(algorithm: Algorithm, problem: Problem) -> bool:
    """Whether runs have to stay in this process.

    An ioh problem counts and logs here. A fitness with a generator of its own would draw the same
    numbers in each worker.
    """
    if has_compiled_loop(algorithm, problem):
        return False

    def evaluate(twin: Problem, rng: np.random.Generator) -> list[Any]:
        strings = rng.integers(2, size=(TRIAL_STRINGS, twin.n), dtype=np.int8)
        return twin.observed(as_objective(twin).fitness(strings), rng, strings).tolist()

    return problem.is_logged or _is_erratic(problem, evaluate)


def require_repeatable(algorithm: Algorithm, n: int) -> None:
    """Refuse a step that a seed does not fix, or that carries something from run to run."""

    def take_steps(twin: Sampler, rng: np.random.Generator) -> list[Any]:
        strings: Population = rng.integers(2, size=(twin.lam, n), dtype=np.int8)
        sampling = Sampling(twin, rng)
        for _ in range(TRIAL_STEPS):
            strings = sampling.step(strings, strings.sum(axis=1, dtype=float))
        return [strings.tobytes()]

    if isinstance(algorithm, Sampler):
        Sampling(algorithm, np.random.default_rng(0))  # which checks the step's arguments
        if _is_erratic(algorithm, take_steps):
            raise ValueError(
                f"the step of {algorithm!r} gave different strings for the same arguments; it must "
                "draw only from the rng that it is given, and keep what it changes in state="
            )


def _is_erratic(thing: Any, trial: Callable[[Any, np.random.Generator], list[Any]]) -> bool:
    """Whether the same trial of a copy ends differently twice, or moves a generator in it."""
    generators: list[Any] = []

    def note(generator: Any) -> Any:
        generators.append(generator)
        return int, ()

    # What cannot be copied or called is left to the pool and to the run, whose errors say why.
    with suppress(Exception):
        twin = pickle.loads(pickled(thing))
        pickled(twin, reducers=dict.fromkeys(GENERATORS, note))
        function = twin.step if isinstance(twin, Sampler) else as_objective(twin).function
        in_module = getattr(function, "__globals__", {}).values()
        generators += [value for value in in_module if type(value) in GENERATORS]
        before = pickle.dumps(generators)
        first, second = (trial(twin, np.random.default_rng(0)) for _ in range(2))
        return first != second or pickle.dumps(generators) != before
    return False
