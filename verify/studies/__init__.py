"""What a user's stored study shows, and whether its runs respect the proved bounds."""

import logging
import math
from dataclasses import astuple, dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim import Runs
from sim.studies import Entry, Store, Study, open_store, settings
from sim.studies.behaviour import checked_samples
from sim.studies.plan import MAX_RUNS
from theory.runtime.enclosure import Enclosure, has_bounds, runtime_enclosure
from theory.runtime.exact import EXACT_UPPER, MAX_CHAIN_N, Chain, keeps_few_parents
from theory.runtime.methods import ask
from theory.support.arguments import integer
from theory.support.display import Result, Table, Verbatim
from theory.support.numeric import Real
from theory.support.progress import Progress, counted, silent
from verify.bounds import judge
from verify.statistics import Mark, Statistics
from verify.studies.layout import Place, with_targets
from verify.verdicts import Verdict

#: How many bounds are sought by default. Each takes seconds.
MOST_BOUNDS = 48
ECDF_STEPS = 200
#: An exact chain of more states takes over two seconds, and its time grows as their cube.
SLOW = 2500


@dataclass(frozen=True, eq=False)
class Point(Place):
    """The runs of one combination of settings; a problem's instances are pooled.

    ``ecdf`` has rows (x, share of runs): evaluations to the optimum at most x or, where the
    optimum is unknown, best fitness at most x. ``lower_bound`` and ``bound`` enclose the expected
    runtime, and ``median_bounds`` its median. ``verdict`` is None if no bound was sought.
    """

    has_optimum: bool
    statistics: Statistics
    ecdf: NDArray[np.float64]
    bound: Real | None = None
    verdict: Any = None
    lower_bound: Real | None = None
    median_bounds: tuple[Real | None, Real | None] = (None, None)

    @classmethod
    def of(cls, place: Place, runs: Runs, both: Enclosure | None = None, **fields: Any) -> Any:
        """The point of some runs, with the certified bounds if there are any."""
        has_optimum = runs.problem.optimum is not None
        values = runs.evaluations[runs.solved] if has_optimum else runs.best_fitness
        steps, counts = np.unique(values, return_counts=True)
        ecdf = np.column_stack([steps, counts.cumsum() / len(runs)])[spread(len(steps), ECDF_STEPS)]
        if both is not None:
            least, most = both.quantile(0.5)
            fields["median_bounds"] = least or None, None if most == math.inf else most
            fields["bound"] = both.upper.value if both.upper.applies else None
            fields["lower_bound"] = both.lower.value or None
        found = has_optimum, Statistics.of(runs), ecdf
        return cls(place.settings, place.curve, *found, line=place.line, **fields)

    def mark(self, x: float, statistic: str) -> Mark:
        """The "mean" or the "median" runtime with the bounds on it, or else the best fitness."""
        found = self.statistics
        if not self.has_optimum:
            return Mark(x, *astuple(found.median_best_fitness))
        if statistic == "mean":
            mark = Mark(x, at_least=found.least_mean)
            mark = Mark(x, *astuple(found.mean_runtime)) if found.mean_runtime else mark
            lower, upper = self.lower_bound, self.bound
        else:
            value, low, high = astuple(found.median_runtime)
            mark = Mark(x, at_least=found.budget)
            mark = mark if math.isinf(value) else Mark(x, value, low, min(high, found.budget))
            lower, upper = self.median_bounds
        return mark._replace(lower=lower or math.nan, upper=math.nan if upper is None else upper)

    def row(self) -> dict[str, Any]:
        """The point as flat data. An infinite median is one above the budget."""
        found = self.statistics
        row = settings.as_numbers(settings.with_mu(self.settings))
        row |= {"label": self.label, "runs": found.runs}
        if self.curve.formulas:
            row["formulas"] = settings.phrase(dict(self.curve.formulas))
        estimates = ["median_best_fitness"]
        if self.has_optimum:
            row.update(successes=found.successes, bound=self.bound, lower_bound=self.lower_bound)
            row["median_lower_bound"], row["median_upper_bound"] = self.median_bounds
            estimates += ["success_rate", "median_runtime", "mean_runtime", "ert"]
        for name in estimates:
            for part, suffix in (("value", ""), ("low", "_low"), ("high", "_high")):
                row[name + suffix] = getattr(getattr(found, name), part, None)
        return row


class Findings(Result):
    """The points of a study, with remarks on what they leave out."""

    title: str
    points: tuple[Point, ...]
    remarks: tuple[str, ...] = ()

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """The verdict on each bound that was sought, by the settings of its point."""
        return {
            settings.phrase(x.settings): x.verdict for x in self.points if x.verdict is not None
        }

    def record(self) -> dict[str, Any]:
        points = [point.row() for point in self.points]
        return {"title": self.title, "points": points, "remarks": self.remarks}

    def table(self) -> Table:
        stated, rows = [point.stated for point in self.points], []
        columns = {settings.symbol(key): key for key in settings.differing(stated)}
        formulas = settings.shared([dict(point.curve.formulas) for point in self.points])
        for point in self.points:
            row = {x: settings.value_text(k, point.stated.get(k, "")) for x, k in columns.items()}
            own = settings.phrase({k: x for k, x in point.curve.formulas if k not in formulas})
            found = point.statistics.cells(point.has_optimum)
            rows.append({"label": Verbatim(point.label), **row, "from": own, **found})
        common = settings.phrase(settings.shared(stated) | formulas)
        notes = [f"Settings: {common}. Brackets hold 95% intervals.", *self.remarks]
        return table_of(Verbatim(self.title or "Study"), rows, notes)


def table_of(title: str, rows: list[dict[str, Any]], notes: list[str]) -> Table:
    """A table of rows that name their columns. A column that is empty throughout is left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    header = [name for name in names if any(row.get(name, "") != "" for row in rows)]
    return Table(title, [[row.get(name, "") for name in header] for row in rows], header, notes)


def spread(count: int, most: int) -> list[int]:
    """At most so many indices below ``count``, evenly spread and ending at the last."""
    return np.linspace(count - 1, 0, min(count, most)).round().astype(int)[::-1].tolist()


class Pooled(NamedTuple):
    """The entries of one curve that differ only in their instance, and whether to seek bounds."""

    place: Place
    entries: list[Entry]
    is_chosen: bool = False

    @property
    def has_bounds(self) -> bool:
        """Whether some method covers it."""
        cell = self.entries[0].cell
        return len(self.entries) == 1 and has_bounds(cell.algorithm, cell.problem)

    def runs(self, store: Store, most: int, traced: bool = False) -> Runs:
        """The first runs of each instance."""
        runs = chain(*(store.first_runs(entry.id, most, traced) for entry in self.entries))
        return self.entries[0].cell.runs_of(runs)


def contents(store: Store, only: Study | None, bounds: Any) -> tuple[str, list[Pooled], list[str]]:
    """The title and the combinations of a store, or ``only`` of one study, and what they lack.

    At most ``bounds`` of them are chosen, evenly among those that theory covers.
    """
    entries, lacking, bounds = store.entries(), 0, integer("bounds", bounds, least=0)
    if only is not None:
        checked_samples(only, store)
        stored = {entry.cell.key: entry for entry in entries}
        found = {cell: stored[cell.key] for cell in only.cells if cell.key in stored}
        entries = [
            Entry(x.id, c, only.runs, only.title or x.title, "", only.curves_of(c) or x.curves)
            for c, x in found.items()
        ]
        lacking = (len(only.cells) - len(entries)) * only.runs
    lacking += sum(x.planned - store.count(x.id, x.planned) for x in entries)
    remarks = [f"The study is unfinished: {lacking:,} of its runs are missing."] if lacking else []
    if biased := sum(entry.id in store.biased for entry in entries):
        remarks.append(f"Configurations that a change of budget biased are left out: {biased}.")
    title = " / ".join(dict.fromkeys(entry.title for entry in entries if entry.title))
    entries = [entry for entry in entries if store.count(entry.id, 1)]
    if not entries:
        raise ValueError(f"the store holds no runs{'' if only is None else ' of this study'} yet")
    rows = [{k: x for k, x in entry.cell.settings.items() if k != "instance"} for entry in entries]
    optima = [entry.cell.problem.optimum for entry in entries]
    pools: dict[Any, Pooled] = {}
    for entry, row, optimum in zip(entries, with_targets(rows, optima), optima, strict=True):
        for curve in entry.curves:
            key = curve, tuple(row.items()), optimum is None
            pools.setdefault(key, Pooled(Place(row, curve), [])).entries.append(entry)
    covered = [key for key, pool in pools.items() if bounds and pool.has_bounds]
    for i in spread(len(covered), bounds):
        pools[covered[i]] = pools[covered[i]]._replace(is_chosen=True)
    if bounds < len(covered):
        remarks.append(f"Bounds were sought for {bounds} of {len(covered)} configurations.")
    return title, list(pools.values()), remarks


def announce_slow_chain(ea: Any, problem: Any, way_out: str) -> None:
    """Log a line before an exact chain that takes seconds, in which no bar would move."""
    question = ask(ea, problem)
    is_chain = keeps_few_parents(ea) and not EXACT_UPPER.refusal(question)
    if is_chain and problem.n <= MAX_CHAIN_N and (states := Chain.of(question).states) > SLOW:
        said = "evobound: solving a slow chain of %d states for %s on %s; %s skips the bounds"
        logging.getLogger("evobound").warning(said, states, ea, problem, way_out)


def examine(
    store: str | Path,
    bounds: int = MOST_BOUNDS,
    only: Study | None = None,
    progress: Progress = silent,
) -> Findings:
    """The statistics of a store, with certified bounds that are judged against its runs.

    Parameters
    ----------
    store
        The store's file, which is only read.
    bounds
        Bounds are sought for at most so many points, spread evenly over those that theory covers.
    only
        Keeps to one study in the store. A `Named` part has bounds only if this brings its code.
    progress
        Called with the number of points that are done.
    """
    with open_store(store) as opened:
        (title, pools, remarks), points = contents(opened, only, bounds), []
        for pool in counted(progress, "configurations", pools, len(pools)):
            runs, both = pool.runs(opened, MAX_RUNS if only is None else only.runs), None
            if pool.is_chosen:
                announce_slow_chain(runs.algorithm, runs.problem, "--bounds 0 or bounds=0")
                both = runtime_enclosure(runs.algorithm, runs.problem)
            points.append(Point.of(pool.place, runs, both, verdict=both and judge(both, runs)))
    return Findings(title, tuple(points), tuple(remarks))


def check_study(
    store: str | Path, bounds: int = MOST_BOUNDS, progress: Progress = silent
) -> dict[str, Verdict]:
    """The verdict on the certified bounds against the stored runs, by the settings of the runs.

    An algorithm and a problem that no method covers have no bound, and no verdict.

    Parameters
    ----------
    store, bounds, progress
        As for `verify.studies.examine`.
    """
    return examine(store, bounds, progress=progress).verdicts
