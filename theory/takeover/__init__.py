"""How fast the better allele wins in an infinite population: Noever and Baskaran's report."""

from theory.takeover.alleles import allele_proportions, allele_takeover_time
from theory.takeover.doubling import (
    doubling_factors,
    interval_sum,
    proportion_by_doubling,
    series_before,
    series_through,
)
from theory.takeover.laws import Outcome, TakeoverTime
from theory.takeover.regimes import (
    TakeoverTable,
    proportion,
    proportion_error,
    takeover_regimes,
    takeover_table,
    takeover_time,
)
from theory.takeover.schedule import At, Injection, Schedule

__all__ = [
    "At",
    "Injection",
    "Outcome",
    "Schedule",
    "TakeoverTable",
    "TakeoverTime",
    "allele_proportions",
    "allele_takeover_time",
    "doubling_factors",
    "interval_sum",
    "proportion",
    "proportion_by_doubling",
    "proportion_error",
    "series_before",
    "series_through",
    "takeover_regimes",
    "takeover_table",
    "takeover_time",
]
