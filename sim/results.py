"""What runs return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.model.algorithms import Algorithm
from theory.model.problems import Problem
from theory.support.display import Result, Table, digits

MAX_KEPT_BITS = 10**9  # runs·n, up to which each run's best string is kept
MAX_KEPT_ROWS = 10**7  # of improvements in all runs together; a run's own array counts as 8 more
IMPROVEMENT = np.dtype([("evaluations", np.int64), ("fitness", np.float64)])


@dataclass(frozen=True)
class Run:
    """One run. Its ``runtime`` is T = tλ, or inf if the budget ran out first.

    ``improvements`` has a pair (evaluations, best fitness so far) for the very first evaluation,
    and one for the end of each generation that beat all before. ``best_string`` has the best
    fitness. Where an engine knows only |x|, it is 1^|x| 0^(n−|x|).
    """

    runtime: float
    solved: bool
    evaluations: int
    best_fitness: float
    improvements: tuple[tuple[int, float], ...]
    best_string: NDArray[np.int8] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, repr=False, eq=False)
class Runs(Result):
    """Independent runs, as arrays with one entry a run. ``runtime`` is inf where unsolved."""

    algorithm: Algorithm
    problem: Problem
    seed: int
    budget: int
    runtime: NDArray[np.float64]
    solved: NDArray[np.bool_]
    evaluations: NDArray[np.int64]
    best_fitness: NDArray[np.float64]
    #: The best strings, eight bits to a byte, or None where they were not kept.
    packed_strings: NDArray[np.uint8] | None = None
    kept_improvements: tuple[NDArray[Any], ...] | None = None

    @classmethod
    def of(
        cls, algorithm: Algorithm, problem: Problem, seed: int, budget: int, runs: Iterable[Run]
    ) -> "Runs":
        """Single runs, gathered."""
        packed: bytearray | None = bytearray()
        improvements, size = [], 0

        def numbers(run: Run) -> tuple[float, bool, int, float]:
            nonlocal packed, size
            size += len(run.improvements) + 8
            if size <= MAX_KEPT_ROWS and len(run.improvements):
                improvements.append(np.fromiter(run.improvements, IMPROVEMENT))
            if packed is None or run.best_string is None or 8 * len(packed) >= MAX_KEPT_BITS:
                packed = None
            else:
                packed += np.packbits(run.best_string).data
            return run.runtime, run.solved, run.evaluations, run.best_fitness

        rows = np.fromiter(map(numbers, runs), "f8, ?, i8, f8")
        runtime, solved, evaluations, best = (rows[f"f{i}"].copy() for i in range(4))
        strings = np.frombuffer(packed, np.uint8).reshape(len(rows), -1) if packed else None
        kept = tuple(improvements) if len(improvements) == len(rows) else None
        arrays = runtime, solved, evaluations, best
        return cls(algorithm, problem, seed, budget, *arrays, strings, kept)

    @property
    def improvements(self) -> tuple[NDArray[Any], ...]:
        """Each run's `Run.improvements`, as an array with fields "evaluations" and "fitness"."""
        if self.kept_improvements is None:
            raise ValueError(
                "these runs' improvements were not kept; sim.single_run gives those of any one"
            )
        return self.kept_improvements

    @property
    def best_string(self) -> NDArray[np.int8]:
        """A matrix with each run's `Run.best_string` as a row."""
        if self.packed_strings is None:
            raise ValueError(
                "the best strings of these runs were not kept; sim.single_run gives that of any one"
            )
        return np.unpackbits(self.packed_strings, axis=1, count=self.problem.n).view(np.int8)

    def __len__(self) -> int:
        return len(self.runtime)

    def record(self) -> dict[str, Any]:
        """The fields, with each best string as a text of zeros and ones."""
        record, texts = super().record(), None
        del record["kept_improvements"]
        if record.pop("packed_strings") is not None:
            texts = [(string + ord("0")).tobytes().decode() for string in self.best_string]
        return record | {"best_string": texts}

    def table(self) -> Table:
        rows: list[tuple[str, Any]] = [("runs", len(self)), ("budget", self.budget)]
        notes = []
        if self.problem.optimum is None:
            notes.append("The optimum is unknown, so every run used its whole budget.")
        else:
            median = np.median(self.runtime)
            rows += [
                ("solved", int(self.solved.sum())),
                ("mean runtime", self._mean_runtime()),
                ("median runtime", median if np.isfinite(median) else "above the budget"),
            ]
        if not self.solved.all():
            low, middle, high = map(
                digits, np.quantile(self.best_fitness, [0, 0.5, 1], method="lower")
            )
            rows.append(("best fitness", f"median {middle}, from {low} to {high}"))
            best, goal = self.best_fitness.max(), self.problem.optimum
            if goal is not None and best < goal and digits(best) == digits(goal):
                notes.append(
                    f"The runs stall just short of {digits(goal, 15)}, at {digits(best, 15)}."
                )
            if self.problem.minimise:
                notes.append(
                    "The problem is minimised, so a fitness is a cost with its sign turned."
                )
        return Table(f"{self.algorithm} on {self.problem}, seed {self.seed}", rows, notes=notes)

    def _mean_runtime(self) -> str:
        if not self.solved.all():
            return f"unknown: {np.sum(~self.solved)} of {len(self)} runs hit the budget"
        if len(self) == 1:
            return f"{digits(self.runtime[0])} (one run)"
        error = self.runtime.std(ddof=1) / np.sqrt(len(self))
        return f"{digits(self.runtime.mean())} ± {digits(error, 2)} (standard error)"
