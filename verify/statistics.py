"""Estimates with intervals, and the suite's false-alarm rates."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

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


def false_alarm_text() -> str:
    """The suite's total rate of false alarms, as a sentence."""
    total = FALSE_ALARM_RATE + ESTIMATE_FALSE_ALARM_RATE
    return (
        f"Chance refutes a true claim in about {total:.1%} of all reports: in at most "
        f"{FALSE_ALARM_RATE:.1%} through plain runs, and in about {ESTIMATE_FALSE_ALARM_RATE:.1%} "
        "through estimates of runtimes that no run reaches."
    )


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


def mean(sample: ArrayLike, confidence: float = CONFIDENCE) -> Estimate:
    """The mean with Student's interval. One value alone bounds nothing."""
    values = np.asarray(sample, float)
    centre = float(values.mean())
    if len(values) < 2:
        return Estimate(centre, -np.inf, np.inf)
    half = float(stats.t.isf((1 - confidence) / 2, len(values) - 1) * stats.sem(values))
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
