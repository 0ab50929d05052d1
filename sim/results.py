"""What runs return."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory import Algorithm, Problem
from theory.support.display import Result, Table, digits

MAX_KEPT_BITS = 10**9  # runs·n, up to which each run's best string is kept
MAX_KEPT_ROWS = 10**7  # of improvements and records in all runs; a run itself counts as 8
IMPROVEMENT = np.dtype([("evaluations", np.int64), ("fitness", np.float64)])


@dataclass(frozen=True)
class Run:
    """One run.

    Attributes
    ----------
    runtime
        The evaluations after generation 0, which is T = tλ, or inf if the budget ran out first.
    improvements
        A pair (evaluations, best true fitness so far) for the very first evaluation, and one for
        the end of each generation that beat all before.
    best_string
        A string with the best fitness. Where an engine knows only |x|, it is 1^|x| 0^(n−|x|).
    recorded
        For a `Sampler` with ``record=``, an array with a row for each step: the ``generation`` that
        the step was given, the ``evaluations`` up to its end and its best true ``fitness``, and the
        recorded ``value`` after the step. Past 4096 rows it keeps every second step, then every
        fourth, and so on.
    """

    runtime: float
    solved: bool
    evaluations: int
    best_fitness: float
    improvements: Any
    best_string: NDArray[np.int8] | None = field(default=None, compare=False, repr=False)
    recorded: Any = field(default=(), compare=False, repr=False)


class Runs(Result, eq=False):
    """Independent runs, as arrays with one entry a run, which `Run` explains."""

    algorithm: Algorithm
    problem: Problem
    seed: int
    budget: int
    runtime: NDArray[np.float64]
    solved: NDArray[np.bool_]
    evaluations: NDArray[np.int64]
    best_fitness: NDArray[np.float64]
    #: As far as they were kept: the best strings, eight bits to a byte, and of each run a pair of
    #: its improvements and its records.
    packed_strings: bytes = b""
    traces: Sequence[tuple[Any, Any]] = ()

    @classmethod
    def of(
        cls, algorithm: Algorithm, problem: Problem, seed: int, budget: int, runs: Iterable[Run]
    ) -> "Runs":
        """Single runs, gathered."""
        packed, traces, rows = bytearray(), [], 0

        def numbers(run: Run) -> tuple[float, bool, int, float]:
            nonlocal rows
            if run.best_string is not None and 8 * len(packed) < MAX_KEPT_BITS:
                packed.extend(np.packbits(run.best_string).data)
            rows += 8 + len(run.improvements) + len(run.recorded)
            if len(run.improvements) and rows <= MAX_KEPT_ROWS:
                traces.append((run.improvements, run.recorded))
            return run.runtime, run.solved, run.evaluations, run.best_fitness

        table = np.fromiter(map(numbers, runs), "f8, ?, i8, f8")
        parts: list[Any] = [*(table[f"f{i}"].copy() for i in range(4)), bytes(packed), traces]
        return cls(algorithm, problem, seed, budget, *parts)

    @property
    def best_string(self) -> NDArray[np.int8]:
        """A matrix with each run's `Run.best_string` as a row."""
        self._require_kept("best strings", len(self.packed_strings) // -(-self.problem.n // 8))
        packed = np.frombuffer(self.packed_strings, np.uint8).reshape(len(self), -1)
        return np.unpackbits(packed, axis=1, count=self.problem.n).view(np.int8)

    @cached_property
    def improvements(self) -> tuple[NDArray[Any], ...]:
        """Each run's `Run.improvements`, as an array with fields "evaluations" and "fitness"."""
        self._require_kept("improvements", len(self.traces))
        rows = (list(pairs) if isinstance(pairs, tuple) else pairs for pairs, _ in self.traces)
        return tuple(np.asarray(pairs, IMPROVEMENT) for pairs in rows)

    @property
    def recorded(self) -> tuple[NDArray[Any], ...]:
        """Each run's `Run.recorded`. Runs that come from a store have none."""
        self._require_kept("records", sum(not isinstance(rows, tuple) for _, rows in self.traces))
        return tuple(rows for _, rows in self.traces)

    def _require_kept(self, what: str, runs: int) -> None:
        if runs < len(self):
            raise ValueError(f"these runs kept no {what}; sim.single_run gives all of any one run")

    def __len__(self) -> int:
        return len(self.runtime)

    def record(self) -> dict[str, Any]:
        """The fields, with each best string as a text of zeros and ones."""
        record, texts = super().record(), None
        del record["packed_strings"], record["traces"]
        with suppress(ValueError):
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
            worst, middle, best = np.quantile(self.best_fitness, [0, 0.5, 1], method="lower")
            spread, goal = f"from {digits(worst)} to {digits(best)}", self.problem.optimum
            rows.append(("best fitness", f"median {digits(middle)}, {spread}"))
            if goal is not None and best < goal and digits(best) == digits(goal):
                wanted, found = digits(goal, 15), digits(best, 15)
                notes.append(f"The runs stall just short of {wanted}, at {found}.")
            if self.problem.minimise:
                notes.append("The problem is minimised: fitness is a cost with its sign turned.")
        return Table(f"{self.algorithm} on {self.problem}, seed {self.seed}", rows, notes=notes)

    def _mean_runtime(self) -> str:
        if not self.solved.all():
            return f"unknown: {np.sum(~self.solved)} of {len(self)} runs hit the budget"
        if len(self) == 1:
            return f"{digits(self.runtime[0])} (one run)"
        error = self.runtime.std(ddof=1) / np.sqrt(len(self))
        return f"{digits(self.runtime.mean())} ± {digits(error, 2)} (standard error)"
