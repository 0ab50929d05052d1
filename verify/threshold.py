"""The error threshold as simulation finds it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import sim
import theory
from theory import EA, Noise, Noisy, OneMax, Problem, Selection
from theory.support.arguments import integer
from theory.support.display import Result, Table, digits
from theory.support.progress import Progress, silent
from verify import statistics
from verify.statistics import CONFIDENCE, Estimate

STRIDE = 1.25  # between the rates tried on the way to a bracket
STRIDES, HALVINGS = 10, 5
PILOT_RUNS = 5
AMPLE = 10  # the default budget over the pilot runs' median
MAX_PROBES = 1 + 2 * STRIDES + 3 * HALVINGS


class SimulatedThreshold(Result):
    """The rate χ of bitwise mutation at which half the runs on OneMax finish within ``budget``.

    ``estimate`` has a 95% interval, and is None where no such χ was found. ``probes`` maps each χ
    tried to the number of runs that finished.
    """

    selection: Selection
    lam: int
    n: int
    budget: int
    runs: int
    predicted: float
    estimate: Estimate | None
    probes: dict[float, int]
    noise: Noise | None = None

    def __float__(self) -> float:
        if self.estimate is None:
            raise ValueError(self._note())
        return self.estimate.value

    def _note(self) -> str:
        if self.estimate:
            return (
                f"Half of {self.runs} runs finish within {self.budget} evaluations there. "
                f"The interval has {CONFIDENCE:.0%} confidence. On short strings, lucky "
                "mutations find the optimum somewhat above the prediction."
            )
        tried = f"from χ = {digits(min(self.probes), 3)} to {digits(max(self.probes), 3)}"
        if 2 * self.probes[max(self.probes)] >= self.runs:
            return f"Most runs finish at every rate {tried}: raise n, or lower the budget."
        return f"At no rate {tried} do clearly most runs finish: raise the budget or the runs."

    def table(self) -> Table:
        rows = [("predicted χ", self.predicted), ("simulated χ", str(self.estimate or "not found"))]
        title = f"Error threshold of {self.selection}, λ={self.lam}, on OneMax(n={self.n})"
        title += f" with noise {self.noise}" if self.noise else ""
        return Table(title, rows, notes=[self._note()])


def simulated_threshold(
    selection: Selection,
    lam: Any,
    n: Any = 100,
    budget: Any = None,
    runs: Any = 100,
    seed: Any = 1,
    workers: Any = 1,
    progress: Progress = silent,
    noise: Noise | None = None,
) -> SimulatedThreshold:
    """Bisect on χ for the rate above which fewer than half the runs on OneMax finish in budget.

    The interval reaches from a rate at which significantly more than half finish to one at which
    significantly fewer do, with Bonferroni's correction for all rates that could be tried. It
    assumes that the share falls with χ between them. The result depends on n and the budget.
    By default, that is ten times what runs need at half the predicted rate, and at least 10^6
    evaluations and 2n generations.

    Parameters
    ----------
    selection, lam, n
        The EA's selection and size, and the number of bits.
    budget, runs, seed, workers, progress
        As for `sim.run`, at each χ.
    noise
        A built-in noise. The prediction is then that of `theory.noisy_threshold`.

    Examples
    --------
    >>> found = simulated_threshold(theory.PowerLaw(c=0.5), lam=10_000, runs=30)
    >>> round(found.predicted, 2), 4.5 < float(found) < 5.5
    (4.61, True)
    """
    problem = OneMax(n) if noise is None else Noisy(OneMax(n), noise)
    runs = integer("runs", runs, least=11)  # fewer are never significant
    ea = EA(selection, lam, 0.5)
    if noise:
        predicted = float(theory.noisy_threshold(selection, lam, n, noise))
    else:
        predicted = float(theory.error_threshold(selection, lam))
    guess = max(predicted, 0.01)
    if budget is None:
        budget = _ample_budget(EA(selection, lam, _short(min(guess, problem.n) / 2)), problem, seed)
    budget = integer("budget", budget, least=ea.lam)
    probes: dict[float, int] = {}

    def finished(chi: float) -> Estimate:
        if chi not in probes:
            progress("bisection on χ", len(probes), MAX_PROBES)
            found = sim.run(EA(selection, lam, chi), problem, runs, seed, budget, workers)
            probes[chi] = int(found.solved.sum())
        return statistics.share(probes[chi], runs, 1 - (1 - CONFIDENCE) / MAX_PROBES)

    estimate = _locate(finished, guess, problem.n / 2)
    progress("bisection on χ", MAX_PROBES, MAX_PROBES)
    tried = dict(sorted(probes.items()))
    return SimulatedThreshold(
        selection, ea.lam, problem.n, budget, runs, predicted, estimate, tried, noise
    )


def _ample_budget(ea: EA, problem: Problem, seed: Any) -> int:
    """A budget in which the climb fits, so that runs fail by the threshold and not by the clock."""
    least = max(10**6, 2 * problem.n * ea.lam)
    pilot = sim.run(ea, problem, PILOT_RUNS, seed, max(least, 100 * problem.n * ea.lam))
    typical = float(np.median(pilot.runtime))
    return least if math.isinf(typical) else max(least, AMPLE * int(typical))


def _locate(finished: Callable[[float], Estimate], guess: float, most: float) -> Estimate | None:
    """Step up to a rate that is clearly too high, down to one that is clearly not, and bisect."""
    steps = range(-STRIDES, STRIDES + 1)
    rates = [_short(min(guess * STRIDE**i, most)) for i in steps]
    high = next((x for x in rates[STRIDES:] if finished(x).high < 0.5), None)
    low = next((x for x in rates[::-1] if high and x < high and finished(x).low > 0.5), None)
    if low is None or high is None:
        return None
    low = _bisect(lambda x: finished(x).low > 0.5, low, high)[0]
    high = _bisect(lambda x: finished(x).high >= 0.5, low, high)[1]
    return Estimate(sum(_bisect(lambda x: finished(x).value >= 0.5, low, high)) / 2, low, high)


def _short(chi: float) -> float:
    return float(digits(chi, 5, "down"))


def _bisect(is_below: Callable[[float], bool], low: float, high: float) -> tuple[float, float]:
    for _ in range(HALVINGS):
        middle = _short((low + high) / 2)
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return low, high
