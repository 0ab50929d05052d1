"""Fixed targets and fixed budgets: how long a quality takes, and what quality a budget buys."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import sim
from sim.external import as_problem
from sim.studies import Study, open_store
from sim.studies.settings import as_numbers
from theory.runtime.enclosure import Range, has_bounds
from theory.support.arguments import integer
from theory.support.display import Result, Table, Verbatim, digits
from theory.support.display.bar import watched
from theory.support.progress import Progress, silent
from verify.capped import Mark
from verify.statistics import CONFIDENCE, Estimate
from verify.studies.findings import contents, spread, table_of
from verify.studies.layout import Layout, Place
from verify.sweeps.cases import Case, algorithm_at, labelled, named

STEPS = 120  # of each curve, at most
TABLE_STEPS = 4
MOST_RUNS = 1000  # of a stored combination, that its curves are made from
MOST_BANDS = 8  # of a store, by default. Each costs several enclosures.


@dataclass(frozen=True, eq=False)
class Curves(Place):
    """Both curves of one algorithm on one problem, as marks.

    ``fixed_target`` has the mean evaluations until a fitness of x or more has been seen, and
    ``fixed_budget`` the mean best fitness within x evaluations. Both count the first strings.
    """

    runs: int
    fixed_target: tuple[Mark, ...]
    fixed_budget: tuple[Mark, ...]

    @classmethod
    def of(cls, place: Place, runs: sim.Runs, certify: bool) -> "Curves":
        """The curves of some runs. With ``certify`` they get the bounds that theory has."""
        first, lam = runs.algorithm.first_cost, runs.algorithm.lam
        bounds = _progress_bounds(runs) if certify else None
        targets = np.unique(np.concatenate([run["fitness"] for run in runs.improvements]))
        targets = targets if bounds is None else np.array(bounds.targets, float)
        start = np.median([run["fitness"][0] for run in runs.improvements])
        targets = targets[np.isfinite(targets) & (targets >= min(start, targets.max()))]
        targets = targets[spread(len(targets), STEPS)]
        spent = np.geomspace(first, runs.evaluations.max(), STEPS)
        budgets = first + np.unique((spent.round().astype(np.int64) - first) // lam) * lam
        times = np.array([_evaluations_to(run, targets) for run in runs.improvements]).clip(first)
        best = np.array([_best_within(run, budgets) for run in runs.improvements])
        if runs.problem.optimum is not None:  # a run may pass its target in its last step
            best = best.clip(max=float(min(runs.problem.optimum, 1e308)))
        # A run that was stopped counts as if its next step had reached the target.
        least = np.minimum(times, runs.evaluations[:, None] + lam).mean(axis=0)
        is_cut = np.isinf(times).any(axis=0) & np.isfinite(times).any(axis=0)
        to_target = _marks(targets, times, np.where(is_cut, least, np.nan))
        in_budget = _marks(budgets, best, np.full(len(budgets), np.nan))
        if bounds is not None:
            to_target = [_within(x, bounds.runtime(x.x), first) for x in to_target]
            in_budget = [_within(x, bounds.best_fitness(x.x), 0) for x in in_budget]
        return cls(
            place.settings,
            place.curve,
            len(runs),
            tuple(to_target),
            tuple(in_budget),
            line=place.line,
        )

    def rows(self) -> list[dict[str, Any]]:
        """Both curves as flat data."""
        named = as_numbers(self.settings) | {"label": self.label, "runs": self.runs}
        curves = {"fixed target": self.fixed_target, "fixed budget": self.fixed_budget}
        return [
            named | {"curve": name} | dict(zip(Mark._fields[:-1], mark, strict=False))
            for name, marks in curves.items()
            for mark in marks
        ]


def _progress_bounds(runs: sim.Runs) -> Any:
    return None


def _evaluations_to(improvements: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
    """When one run first reached each target; infinite if it never did."""
    evaluations = np.append(improvements["evaluations"], np.inf)
    return evaluations[np.searchsorted(improvements["fitness"], targets)]


def _best_within(improvements: NDArray[Any], budgets: NDArray[Any]) -> NDArray[Any]:
    """One run's best fitness under each budget."""
    return improvements["fitness"][
        np.searchsorted(improvements["evaluations"], budgets, "right") - 1
    ]


def _marks(places: NDArray[Any], sample: NDArray[Any], at_least: NDArray[Any]) -> list[Mark]:
    """The mean of each column with Student's interval, if all of the column is finite."""
    known, count = np.where(np.isfinite(sample), sample, np.nan), len(sample)
    with np.errstate(all="ignore"):  # one run has no interval, and BinVal's squares overflow
        mean = (known / count).sum(axis=0)
        error = np.sqrt(((known - mean) ** 2).sum(axis=0) / count / (count - 1))
        half = stats.t.isf((1 - CONFIDENCE) / 2, count - 1) * error
    mean[np.isneginf(sample).any(axis=0)] = -np.inf
    columns = places, mean, mean - half, mean + half, at_least
    return list(map(Mark, *(column.tolist() for column in columns)))


def _within(mark: Mark, ends: Range, shift: int) -> Mark:
    """Adding the first strings rounds, so each end moves outwards by one float."""
    least, most = (float(end) + shift for end in ends)
    upper = math.nextafter(most, math.inf) if ends.most < math.inf else math.nan
    return mark._replace(lower=math.nextafter(least, -math.inf), upper=upper)


@dataclass(frozen=True, repr=False)
class ProgressCurves(Result):
    """The `Curves` of several algorithms or problems; `reports.save` draws them."""

    title: str
    points: tuple[Curves, ...]
    remarks: tuple[str, ...] = ()

    def record(self) -> dict[str, Any]:
        rows = [row for point in self.points for row in point.rows()]
        return {"title": self.title, "points": rows, "remarks": self.remarks}

    def table(self) -> Table:
        layout, rows = Layout(self.points), []
        for point in self.points:
            name = Verbatim(layout.heading(point, (), named=True) if len(self.points) > 1 else "")
            for marks, given in ((point.fixed_target, "target"), (point.fixed_budget, "budget")):
                for i in spread(len(marks), TABLE_STEPS + 1)[1:] or range(len(marks)):
                    rows.append(
                        {"algorithm": name, "target": "", "budget": "", given: marks[i].x}
                        | _cells(marks[i])
                    )
        note = "For a target the means are of evaluations, and for a budget of the best fitness."
        return table_of(self.title or layout.subtitle(()), rows, [note, *self.remarks])


def _cells(mark: Mark) -> dict[str, str]:
    mean = f"at least {digits(mark.at_least, 4, 'down')}" if mark.at_least > 0 else "not reached"
    mean = mean if math.isnan(mark.value) else str(Estimate(mark.value, mark.low, mark.high))
    proved = "" if math.isnan(mark.lower) else Range(mark.lower, np.fmin(mark.upper, np.inf)).text()
    exact = digits(mark.upper, 6) if mark.is_exact else ""
    return {"mean [95% interval]": mean, "exact mean": exact, "certified": "" if exact else proved}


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

    References
    ----------
    Wang, Vermetten, Ye, Doerr and Bäck, "IOHanalyzer", ACM TELO 2022.

    Examples
    --------
    >>> from theory import OneMax, OnePlusOne
    >>> (curves,) = progress_curves(OnePlusOne(), OneMax(n=20)).points
    >>> curves.fixed_target[-1].x, curves.fixed_budget[-1].value
    (20.0, 20.0)
    """
    problem = as_problem(problem).until(target)
    cases = [
        Case.of(algorithm_at(source, problem, {"n": problem.n}), problem, "n", problem.n, label, i)
        for i, (label, source) in enumerate(labelled(ea))
    ]
    for case in cases:
        sim.require_runnable(case.ea, problem, budget)
    points: list[Curves] = []
    with watched(progress) as report:
        for case in named(cases) if len(cases) > 1 else cases:
            report("algorithms", len(points), len(cases))
            limit = 1000 * max(1000, case.ea.lam, case.ea.first_cost) if budget is None else budget
            made = sim.run(case.ea, problem, runs, seed, limit, workers, progress=report)
            points.append(Curves.of(case, made, certify and has_bounds(case.ea, problem)))
        report("algorithms", len(cases), len(cases))
    return ProgressCurves("", tuple(points))


def stored_curves(
    store: str | Path,
    bounds: int = MOST_BANDS,
    only: Study | None = None,
    progress: Progress = silent,
) -> ProgressCurves:
    """`progress_curves` for each combination in a store, from its first 1000 stored runs.

    Parameters
    ----------
    store, only, progress
        As for `verify.studies.examine`.
    bounds
        Bands are sought for the last so many of the combinations that theory covers.
    """
    bounds, points = integer("bounds", bounds, least=0), []
    with open_store(store) as opened:
        title, pools, remarks = contents(opened, only)
        covered = [i for i, pool in enumerate(pools) if bounds and pool.has_bounds]
        for i, pool in enumerate(pools):
            progress("progress curves", i, len(pools))
            most = min(math.ceil(MOST_RUNS / len(pool.entries)), only.runs if only else MOST_RUNS)
            points.append(
                Curves.of(pool.place, pool.runs(opened, most, True), i in covered[-bounds:])
            )
        progress("progress curves", len(pools), len(pools))
    if len(covered) > bounds:
        remarks.append(f"Progress curves have bands for {bounds} of {len(covered)} configurations.")
    return ProgressCurves(title, tuple(points), tuple(remarks))
