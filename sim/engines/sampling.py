"""A user's own step: its state, the checks of what it returns, and what it records."""

import copy
import inspect
import numbers
import pickle
import random
from typing import Any

import numpy as np

from sim.engines.draws import Array
from theory.model.algorithms import Sampler
from theory.model.values import Population, as_floats

GENERATORS = (np.random.BitGenerator, np.random.SeedSequence, np.random.RandomState, random.Random)
MAX_RECORDED = 4096  # rows of a run
RECORDED = [("generation", "i8"), ("evaluations", "i8"), ("fitness", "f8"), ("value", "f8")]


class Sampling:
    """A `Sampler` in one run, with its own copy of the state."""

    def __init__(self, sampler: Sampler, generator: np.random.Generator) -> None:
        names = ["population", "fitness", "rng"] + ([] if sampler.state is None else ["state"])
        try:
            inspect.signature(sampler.step).bind(*names)
        except TypeError as error:
            raise ValueError(
                f"step must take ({', '.join(names)}): {error}. It gets a fourth argument just "
                "when the Sampler is given state="
            ) from None
        copies: dict[int, Any] = {}
        self.sampler, self.generator = sampler, generator
        self.state = () if sampler.state is None else (copy.deepcopy(sampler.state, copies),)
        self.held = [part for part in copies.values() if isinstance(part, GENERATORS)]
        self.untouched = pickle.dumps(self.held)
        self.rows: list[tuple[Any, ...]] = []
        self.generation, self.evaluations, self.spacing = 0, 0, 1

    def step(self, population: Population, values: Array) -> Population:
        """The next strings."""
        strings = population.astype(np.int64)  # the step can neither overflow nor change ours
        returned = self.sampler.step(strings, values.copy(), self.generator, *self.state)
        if self.held and pickle.dumps(self.held) != self.untouched:
            raise ValueError(
                f"the step of {self.sampler!r} draws from a generator in its state, which every "
                "run would repeat; it must draw only from the rng that it is given"
            )
        return _checked(returned, population.shape[1])

    def record(self, members: int, fitness: Any) -> None:
        """Note the state after a step from so many members. Half the rows go when they are full."""
        self.evaluations += members
        if self.sampler.record and self.generation % self.spacing == 0:
            value = self.sampler.record(*self.state)
            if not isinstance(value, numbers.Real | np.bool_):
                raise ValueError(f"record must return one number, not {value!r:.60}")
            if len(self.rows) == MAX_RECORDED:
                self.rows, self.spacing = self.rows[::2], 2 * self.spacing
            self.rows.append((self.generation, self.evaluations, *as_floats([fitness, value])))
        self.generation += 1


def _checked(returned: Any, n: int) -> Population:
    wanted = f"step must return a matrix of zeros and ones, with {n} columns and one row or more"
    try:
        matrix = np.asarray(returned)
    except ValueError:
        raise ValueError(f"{wanted}, and nothing else; keep its state in state=") from None
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"{wanted}, not {returned!r:.60}")
    if matrix.shape[1:] != (n,) or not matrix.size:
        raise ValueError(f"{wanted}, not one of shape {matrix.shape}")
    if matrix.dtype.kind == "f" or np.bitwise_or.reduce(matrix, axis=None) not in (0, 1):
        wrong = matrix[(matrix != 0) & (matrix != 1)]
        if len(wrong):
            raise ValueError(f"{wanted}, but it holds {wrong[0]}")
    return matrix.astype(np.int8, order="C")
