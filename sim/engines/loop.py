"""The one generation loop, and what an engine gives it."""

from collections.abc import Callable
from typing import Any, TypeAlias

from sim.engines.compiling import kernel, merged
from sim.engines.draws import Array
from sim.engines.scores import scorer_for
from theory.model.problems import Population, Problem

#: ``step(state, best, left)`` makes the next generation, or skips ahead to the next one in which
#: something happens. It returns how many of the ``left`` generations that took, or 0 if they do not
#: suffice, and a score that is the best so far if it is above ``best``. The string with such a
#: score is kept in the state.
Step: TypeAlias = Callable[[Any, Any, int], tuple[int, Any]]


def generation_loop(step: Step) -> Callable[..., tuple[int, int, bool]]:
    """The loop that repeats a step, at most ``steps`` times, so that Python can notice Ctrl-C.

    It counts on from ``spent`` evaluations, at ``cost`` for each generation. To the ``rows`` of
    ``log`` it adds one, (evaluations, score), for each generation that beats the last. It returns
    both new counts, and whether the run has ended, at the ``target`` score or with its ``budget``.
    """

    def loop(
        state: Any, cost: int, budget: int, target: Any, spent: int, steps: int, log: Any, rows: int
    ) -> tuple[int, int, bool]:
        best, left = log[rows - 1, 1], (budget - spent) // cost
        while steps and rows < len(log):
            if best >= target or not left:
                return spent, rows, True
            taken, score = step(state, best, left)
            if not taken:
                return spent, rows, True
            spent, left, steps = spent + taken * cost, left - taken, steps - 1
            if score > best:
                best = score
                log[rows, 0], log[rows, 1] = spent, best
                rows += 1
        return spent, rows, False

    loop.__module__, loop.__qualname__ = step.__module__, step.__qualname__  # for the disk cache
    return loop


def compiled_loop(step: Step) -> Any:
    """The `generation_loop` of a step that numba can compile, as one kernel."""
    return kernel(generation_loop(merged(step)))


class Engine:
    """One algorithm on one problem, set up for any number of runs, also at the same time."""

    #: Whether the loop is compiled, and thus leaves the interpreter to other threads.
    compiled = True

    def __init__(self, algorithm: Any, problem: Problem, loop: Any) -> None:
        self.loop, self.n, self.lam = loop, problem.n, algorithm.lam
        self.scorer = scorer_for(problem)
        #: The evaluations of what the loop counts as one generation.
        self.cost: int = algorithm.step_cost(problem)
        #: Scores order strings as their true fitness does, and this one ends a run.
        self.target: Any = self.scorer.scale.reaching(problem.optimum)
        self.fitness: Callable[[Array], Array] = self.scorer.scale.fitness

    def begin(self, rng: Array, start: Population | None) -> tuple[Any, Any, Any]:
        """Make generation 0. Returns the state, and the scores of the first and the best string.

        ``start`` has a row for each member, or one row for all.
        """
        raise NotImplementedError

    def finish(self, state: Any, solved: bool) -> tuple[Array, Any]:
        """A string with the best score of a run that has ended, and what the run recorded."""
        raise NotImplementedError
