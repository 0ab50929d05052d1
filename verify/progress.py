"""Fixed targets and fixed budgets: how long a quality takes, and what quality a budget buys."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import sim
from sim.studies import Study, open_store
from sim.studies.settings import as_numbers
from theory import DoesNotApply, progress_bounds
from theory.runtime.enclosure import Range, has_bounds
from theory.support.display import Result, Table, Verbatim, digits
from theory.support.numeric import real
from theory.support.progress import Progress, counted, silent, watched
from verify.statistics import Estimate, Mark, half_width
from verify.studies import MOST_BOUNDS, contents, spread, table_of
from verify.studies.layout import Layout, Place
from verify.sweeps import cases_of

STEPS = 120  # of each curve, at most
TABLE_STEPS = 4
MOST_RUNS = 1000  # of a stored combination, that its curves are made from


@dataclass(frozen=True, eq=False)
class Curves(Place):
    """Both curves of one algorithm on one problem, as marks.

    ``fixed_target`` has the mean evaluations until a fitness of x or more has been seen, and
    ``fixed_budget`` the mean best fitness within x evaluations. Both count the first strings.
    """

    fixed_target: list[Mark]
    fixed_budget: list[Mark]

    @classmethod
    def of(cls, place: Place, runs: sim.Runs, certify: bool) -> "Curves":
        """The curves of some runs. With ``certify`` they get the bounds that theory has."""
        bounds = None
        with suppress(DoesNotApply):
            bounds = progress_bounds(runs.algorithm, runs.problem) if certify else None
        # A run may pass a target in its last step, which counts as reaching it.
        goal = math.inf if runs.problem.optimum is None else float(real(runs.problem.optimum))
        times, values = _fixed_target(runs, goal, bounds), _fixed_budget(runs, goal)
        if bounds is not None:
            ranges = dict(zip(map(float, bounds.targets), bounds.runtimes, strict=True))
            times = [_within(x, ranges[x.x], runs.algorithm.first_cost) for x in times]
            ends = bounds.best_fitnesses([mark.x for mark in values])
            values = [_within(mark, x, 0) for mark, x in zip(values, ends, strict=True)]
        return cls(place.settings, place.curve, times, values, line=place.line)

    @property
    def by_kind(self) -> dict[str, list[Mark]]:
        """Both curves, by what is fixed."""
        return {"target": self.fixed_target, "budget": self.fixed_budget}

    def rows(self) -> list[dict[str, Any]]:
        """Both curves as flat data."""
        row = as_numbers(self.settings) | {"label": self.label}
        return [row | {"fixed": k} | x._asdict() for k, y in self.by_kind.items() for x in y]


def _fixed_target(runs: sim.Runs, goal: float, bounds: Any) -> list[Mark]:
    """The targets start at the fitness of a typical first string, and end at the ``goal``."""
    traces = [(run["fitness"], np.append(run["evaluations"], np.inf)) for run in runs.improvements]
    seen = np.concatenate([fitness for fitness, _ in traces]).clip(max=goal)
    targets = np.unique(seen if bounds is None else np.array(bounds.targets, float))
    start = min(np.quantile([x[0] for x, _ in traces], 0.5, method="lower"), targets[-1])
    targets = targets[np.isfinite(targets) & (targets >= start)]
    targets = targets[spread(len(targets), STEPS)]
    times = np.array([spent[fitness.searchsorted(targets)] for fitness, spent in traces])
    times = times.clip(runs.algorithm.first_cost)
    # A run that was stopped counts as if its next step had reached the target.
    least = np.minimum(times, runs.evaluations[:, None] + runs.algorithm.lam).mean(axis=0)
    is_cut = np.isinf(times).any(axis=0) & np.isfinite(times).any(axis=0)
    return _marks(targets, times, np.where(is_cut, least, np.nan))


def _fixed_budget(runs: sim.Runs, goal: float) -> list[Mark]:
    """The budgets end generations, up to the end of the longest run."""
    first, lam = runs.algorithm.first_cost, runs.algorithm.lam
    spent = np.geomspace(first, runs.evaluations.max(), STEPS).round().astype(np.int64)
    budgets = first + np.unique((spent - first) // lam) * lam
    last = [run[run["evaluations"].searchsorted(budgets, "right") - 1] for run in runs.improvements]
    return _marks(budgets, np.array(last)["fitness"].clip(max=goal), np.full(len(budgets), np.nan))


def _marks(places: Any, sample: Any, at_least: Any) -> list[Mark]:
    """The mean of each column with Student's interval. A column with +∞ in it has none."""
    with np.errstate(all="ignore"):  # one run has no interval, and BinVal's squares overflow
        mean = np.where(sample < np.inf, sample, np.nan).mean(axis=0)
        half = half_width(sample)
        columns = places, mean, mean - half, mean + half, at_least
    return list(map(Mark, *(column.tolist() for column in columns)))


def _within(mark: Mark, ends: Range, shift: int) -> Mark:
    """Adding the first strings rounds, so each end moves outwards by one float."""
    least, most = (float(end) + shift for end in ends)
    upper = math.nextafter(most, math.inf) if ends.most < math.inf else math.nan
    return mark._replace(lower=math.nextafter(least, -math.inf), upper=upper)


class ProgressCurves(Result):
    """The `Curves` of several algorithms or problems; `reports.save` draws them."""

    title: str
    points: tuple[Curves, ...]
    remarks: tuple[str, ...] = ()

    def record(self) -> dict[str, Any]:
        return super().record() | {"points": [row for x in self.points for row in x.rows()]}

    def table(self) -> Table:
        layout, rows = Layout(self.points), []
        for point in self.points:
            name = {"algorithm": Verbatim(layout.heading(point, (), named=True))}
            for kind, marks in point.by_kind.items():
                shown = [marks[i] for i in spread(len(marks), TABLE_STEPS)]
                rows += [name | {"fixed": kind, "at": mark.x} | _cells(mark) for mark in shown]
        note = "For a target the means are of evaluations, and for a budget of the best fitness."
        return table_of(Verbatim(self.title) or layout.subtitle(()), rows, [note, *self.remarks])


def _cells(mark: Mark) -> dict[str, str]:
    mean = f"at least {digits(mark.at_least, 4, 'down')}" if mark.at_least > 0 else "unknown"
    mean = mean if math.isnan(mark.value) else str(Estimate(mark.value, mark.low, mark.high))
    ends = "" if math.isnan(mark.lower) else Range(mark.lower, np.fmin(mark.upper, np.inf)).text()
    return {"mean [95% interval]": mean, "certified": digits(mark.upper) if mark.is_exact else ends}


def progress_curves(
    ea: Any,
    problem: Any,
    *,
    certify: bool = True,
    target: Any = None,
    runs: int = 100,
    seed: int = 1,
    budget: int | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> ProgressCurves:
    """The fixed-target and the fixed-budget curve of each algorithm, in their certified bands.

    The bands hold the true expectations. The means of runs are estimates, with 95% intervals.

    Parameters
    ----------
    ea
        An algorithm, a function of n that gives one, a list of these, or a dict by their labels.
    problem
        Any problem that `sim.run` takes. Where theory has no bound, a curve has no band.
    certify
        Whether the bands are sought.
    budget
        The evaluations of each run: by default 10^6, or 1000 generations if that is more.
    target, runs, seed, workers, progress
        As for `sim.run`.

    Examples
    --------
    >>> from theory import OneMax, OnePlusOne
    >>> (curves,) = progress_curves(OnePlusOne(), OneMax(n=20)).points
    >>> curves.fixed_target[-1].x, curves.fixed_budget[-1].value
    (20.0, 20.0)
    """
    cases, points = cases_of(ea, [problem], None, target, across=False), []
    for case in cases:
        sim.require_runnable(case.ea, case.problem, budget)
    with watched(progress) as report:
        for case in counted(report, "algorithms", cases, len(cases)):
            limit = 1000 * max(1000, case.ea.lam, case.ea.first_cost) if budget is None else budget
            made = sim.run(case.ea, case.problem, runs, seed, limit, workers, progress=report)
            points.append(Curves.of(case, made, certify and has_bounds(case.ea, case.problem)))
    return ProgressCurves("", tuple(points))


def stored_curves(
    store: str | Path,
    bounds: int = MOST_BOUNDS,
    only: Study | None = None,
    progress: Progress = silent,
) -> ProgressCurves:
    """`progress_curves` for each combination in a store, from its first 1000 stored runs.

    Parameters
    ----------
    store, bounds, only, progress
        As for `verify.studies.examine`.
    """
    with open_store(store) as opened:
        (title, pools, remarks), points = contents(opened, only, bounds), []
        for pool in counted(progress, "progress curves", pools, len(pools)):
            most = min(math.ceil(MOST_RUNS / len(pool.entries)), only.runs if only else MOST_RUNS)
            runs = pool.runs(opened, most, traced=True)
            points.append(Curves.of(pool.place, runs, pool.is_chosen))
    return ProgressCurves(title, tuple(points), tuple(remarks))
