"""How fast the better allele wins in an infinite population: Noever and Baskaran's report."""

# ruff: noqa: F401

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
    allele_proportions,
    allele_takeover_time,
    proportion,
    proportion_error,
    takeover_regimes,
    takeover_table,
    takeover_time,
)
from theory.takeover.schedule import At, Injection, Schedule
