"""Estimates with intervals, also from runs that a budget cut short, and the false-alarm rates."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from sim import Runs
from theory import Sampler
from theory.support.display import digits

#: The chance that, in a run of all claims, plain runs or samples refute a true one.
FALSE_ALARM_RATE = 1e-3
#: The level of each statistical comparison: by Bonferroni, there is room for 1000 of them.
ALPHA = FALSE_ALARM_RATE / 1000
#: What verdicts from estimates add to that. Their intervals, and so both rates, are approximate.
ESTIMATE_FALSE_ALARM_RATE = 1e-3
#: The level of each comparison with an estimate: there is room for 100 of them.
ESTIMATE_ALPHA = ESTIMATE_FALSE_ALARM_RATE / 100
#: The level of the intervals that are shown.
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """An estimate with its confidence interval."""

    value: float
    low: float
    high: float

    def __float__(self) -> float:
        return self.value

    def __contains__(self, number: float) -> bool:
        return bool(self.low <= number <= self.high)

    def __str__(self) -> str:
        return f"{digits(self.value, 4)} [{digits(self.low, 4)}, {digits(self.high, 4)}]"


def half_width(sample: NDArray[Any], confidence: float = CONFIDENCE, count: Any = None) -> Any:
    """That of Student's interval for each column's mean, if ``count`` of its values tell."""
    quantile = -special.stdtrit((count or len(sample)) - 1, (1 - confidence) / 2)
    return quantile * np.sqrt(sample.var(axis=0) / (len(sample) - 1))


def mean(sample: ArrayLike, confidence: float = CONFIDENCE) -> Estimate:
    """The mean with Student's interval. One value alone bounds nothing."""
    values = np.asarray(sample, float)
    centre = float(values.mean())
    if len(values) < 2:
        return Estimate(centre, -np.inf, np.inf)
    half = float(half_width(values, confidence))
    return Estimate(centre, centre - half, centre + half)


@np.errstate(under="ignore")
def share(successes: int, trials: int, confidence: float = CONFIDENCE) -> Estimate:
    """A probability with its exact (Clopper–Pearson) interval."""
    failures, tail = trials - successes, (1 - confidence) / 2
    low = special.betaincinv(successes, failures + 1, tail) if successes else 0
    high = special.betainccinv(successes + 1, failures, tail) if failures else 1
    return Estimate(successes / trials, float(low), float(high))


@np.errstate(under="ignore")
def mean_exceeds(sample: ArrayLike, limit: float, alpha: float = ALPHA) -> bool:
    """Whether non-negative values show that their expectation is above ``limit``.

    If it is not, the answer is yes with probability at most ``alpha``, whatever the distribution:
    staking a fixed share of one's wealth on each value/limit gains nothing in expectation, and
    Markov's inequality limits the chance of ending rich.
    """
    values = np.asarray(sample, float)
    if limit <= 0:
        return bool(values.max() > limit)
    stakes = np.array([0.01, 0.03, 0.1, 0.3, 0.6, 0.99])[:, None]
    log_wealth = np.log1p(stakes * (values / limit - 1)).sum(axis=1)
    return bool(special.logsumexp(log_wealth, b=1 / len(stakes)) > -np.log(alpha))


#: With fewer successes than this, no ERT is given.
FEW = 5
#: With fewer runs than this, a median has no interval.
FEW_RUNS = 6
#: Two certified bounds that are relatively so close are one exact value.
EXACT = 1e-6


class Mark(NamedTuple):
    """What is known at one place ``x`` on a curve. NaN stands for a number that is not known.

    ``value`` is a statistic of runs, with its interval from ``low`` to ``high``. Where the budget
    cut runs short, ``at_least`` takes its place. ``lower`` and ``upper`` are certified bounds.
    """

    x: Any
    value: Any = math.nan
    low: Any = math.nan
    high: Any = math.nan
    at_least: Any = math.nan
    lower: Any = math.nan
    upper: Any = math.nan
    #: Whether the value is a rare-event estimate.
    is_estimated: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether the bounds meet, but for their rounding."""
        return bool(self.upper - self.lower <= EXACT * abs(self.lower) < math.inf)

    def over(self, divisor: Any) -> "Mark":
        """The mark divided by a number, in floats. Both may be of any size."""
        x, *numbers, is_estimated = self
        return Mark._make([x, *(float(y / divisor) for y in numbers), is_estimated])


def least_runtimes(runs: Runs) -> NDArray[np.float64]:
    """The runtimes, in which a run that was stopped counts as if its next step had succeeded."""
    algorithm = runs.algorithm
    # A Sampler's next step may be of any size: all that is known is that it passed the budget.
    spent = runs.budget + 1 if isinstance(algorithm, Sampler) else runs.evaluations + algorithm.lam
    return np.minimum(runs.runtime, spent - algorithm.first_cost)


def median(sample: ArrayLike, confidence: float = CONFIDENCE) -> Estimate:
    """The median, with the interval between two order statistics, valid for any distribution.

    Unsolved runs count as infinite, so the median is infinite once half the runs are.

    >>> median([1, 2, 3, 4, 5, 6, math.inf]), median([1, math.inf]).value
    (Estimate(value=4.0, low=1.0, high=inf), inf)
    """
    values = np.asarray(sample, float)
    ordered = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    count, tail = len(values), (1 - confidence) / 2
    rank = bisect_left(range(count), tail, key=lambda k: special.bdtr(k, count, 0.5))
    return Estimate(float(np.median(values)), float(ordered[rank]), float(ordered[-1 - rank]))


def ert(evaluations: ArrayLike, solved: ArrayLike) -> Estimate | None:
    """Evaluations spent for each success: the expected cost of restarting at the budget.

    The interval is approximate (the delta method, on the logarithm). None with few successes.

    >>> ert([10] * 5 + [100] * 5, [True] * 5 + [False] * 5).value
    110.0
    """
    spent, hits = np.asarray(evaluations, float), np.asarray(solved, bool)
    if hits.sum() < FEW:
        return None
    value = float(spent.sum() / hits.sum())
    factor = math.exp(half_width(spent - value * hits, count=hits.sum()) / spent.mean())
    return Estimate(value, value / factor, value * factor)


@dataclass(frozen=True)
class Statistics:
    """What a cell's runs show. Where the optimum is unknown, only the best fitness counts.

    ``mean_runtime`` is None unless all runs ended. Had they, it would be ``least_mean`` or more.
    """

    runs: int
    successes: int
    success_rate: Estimate
    median_runtime: Estimate
    ert: Estimate | None
    median_best_fitness: Estimate
    mean_runtime: Estimate | None
    least_mean: float
    budget: int

    @classmethod
    def of(cls, runs: Runs) -> "Statistics":
        """The statistics of some runs."""
        count, successes = len(runs.solved), int(runs.solved.sum())
        average = mean(runs.runtime) if successes == count else None
        if average and -math.inf < average.low < 0:  # Student's interval of few runs reaches there
            average = replace(average, low=0.0)
        found = share(successes, count), median(runs.runtime), ert(runs.evaluations, runs.solved)
        least = float(least_runtimes(runs).mean())
        return cls(count, successes, *found, median(runs.best_fitness), average, least, runs.budget)

    def cells(self, has_optimum: bool = True) -> dict[str, str]:
        """The statistics for a person, by their headings."""

        def text(found: Estimate, least_runs: int = FEW_RUNS) -> str:
            return str(found) if self.runs >= least_runs else f"{digits(found.value, 4)} (few runs)"

        if not has_optimum:
            return {"runs": str(self.runs), "median best fitness": text(self.median_best_fitness)}
        at_least = f"at least {digits(self.least_mean, 4, 'down')}"
        middle = "inf" if math.isinf(self.median_runtime.value) else text(self.median_runtime)
        return {
            "solved": f"{self.successes}/{self.runs}",
            "mean runtime": text(self.mean_runtime, 2) if self.mean_runtime else at_least,
            "median runtime": middle.replace("inf", "above the budget"),
            "ERT, evaluations": str(self.ert or "too few successes"),
        }
