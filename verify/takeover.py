"""A schedule's law beside what a finite population does."""

from contextlib import suppress
from typing import Any

import numpy as np

from sim import wright_fisher
from sim.wright_fisher import MAX_GENERATIONS, MAX_SIZE, ExactTakeover, TakeoverRuns
from theory.support.arguments import integer
from theory.support.display import Result, Table
from theory.support.progress import Progress, silent
from theory.takeover import Schedule, TakeoverTime
from theory.takeover.laws import share_text
from verify import statistics
from verify.statistics import Estimate

BAND = (0.05, 0.5, 0.95)
POINTS = 200  # of a band


class FiniteTakeover(Result, eq=False):
    """The ``law`` of a schedule, its ``exact`` chain and its ``runs``; None past their limits."""

    schedule: Schedule
    law: TakeoverTime
    exact: ExactTakeover | None
    runs: TakeoverRuns | None

    def estimates(self) -> dict[str, dict[str, Any]]:
        """For each end: its number of runs, its chance and its mean time, with 95% intervals."""
        if self.runs is None:
            return {}
        runs = self.runs

        def summary(ended: Any, times: Any = None) -> dict[str, Any]:
            time: Estimate | None = None
            if times is not None and ended.any():
                time = statistics.mean(times[ended])
                time = Estimate(time.value, max(time.low, 0), time.high)
            chance = statistics.share(ended.sum(), len(ended))
            return {"runs": int(ended.sum()), "chance": chance, "generation": time}

        return {
            "takes over": summary(runs.took_over, runs.takeover),
            "is lost": summary(runs.lost, runs.loss),
            "undecided": summary(runs.undecided),
        }

    def band(self) -> list[dict[str, float]]:
        """By generation: the law's share, the runs' mean share, the share of the runs with no
        copy, and the 5% quantile, median and 95% quantile of the others."""
        if self.runs is None:
            raise ValueError(f"a band needs runs, and {_BEYOND}")
        rows = []
        for t, shares in zip(self.runs.recorded, self.runs.shares, strict=True):
            alive = shares[shares > 0]
            low, median, high = np.quantile(alive if len(alive) else [np.nan], BAND)
            rows.append(
                {"generation": t, "law": float(self.schedule.proportion(t)), "mean": shares.mean()}
                | {"lost": 1 - len(alive) / len(shares), "low": low, "median": median, "high": high}
            )
        return rows

    def record(self) -> dict[str, Any]:
        solved = {"schedule": self.schedule, "law": self.law, "exact": self.exact}
        return solved | {"simulated": self.estimates() or None}

    def table(self) -> Table:
        size, start = self.schedule.pieces[0].size, share_text(self.schedule.start)
        title = f"Finite population of {size} from a share of {start}: {self.law.selection}"
        if self.runs is None:
            return Table(title, [], notes=[f"Not computed: {_BEYOND}."])
        estimates = self.estimates()
        rows: list[tuple[Any, ...]] = []
        if self.exact:
            rows += [
                ("takes over", "exact chain", self.exact.chance, self.exact.takeover),
                ("is lost", "exact chain", self.exact.loss_chance, self.exact.loss),
            ]
        for end, x in estimates.items():
            if x["runs"] or end != "undecided":
                count = f"{x['runs']} of {len(self.runs.loss)} runs"
                rows.append((end, count, x["chance"], x["generation"]))
        notes = [
            "Takeover is the first generation with all strings but one, in the runs that go on to "
            "hold them all. Loss is the generation with no copy left. Brackets are 95% intervals."
        ]
        if self.schedule.start * size >= size - 1:
            notes.append(
                "This start is already all but one: the chance is that of holding them all."
            )
        if estimates["undecided"]["runs"]:
            notes.append(
                "The undecided runs were stopped early, so the simulated chances and times of "
                "the other two ends are too low. Allow more generations."
            )
        return Table(title, rows, ("the allele", "from", "chance", "mean generation"), notes)


_BEYOND = f"the simulator stops at size {MAX_SIZE:.0e} and generation {MAX_GENERATIONS:.0e}"


def check_takeover(
    schedule: Schedule,
    runs: Any = 2000,
    seed: Any = 1,
    generations: Any = 100_000,
    progress: Progress = silent,
) -> FiniteTakeover:
    """What a real population does under a schedule, beside the law of an infinite one.

    It is simulated, and also solved exactly up to a size of 2000. `reports.save` draws it.

    Parameters
    ----------
    schedule
        The selection, the size, the start and any events.
    runs, seed
        How many populations to simulate. The same seed gives the same runs.
    generations
        A run that is still undecided this long after the last event is stopped.
    progress
        Called with the task, the steps done and the steps in all.

    Examples
    --------
    >>> result = check_takeover(Schedule(ratio=1.1, size=100))
    >>> round(result.law.value, 1), round(result.exact.takeover, 1), round(result.exact.chance, 3)
    (96.4, 67.3, 0.176)
    """
    if not isinstance(schedule, Schedule):
        raise ValueError(f"schedule must be a theory.Schedule, not {schedule!r}")
    runs = integer("runs", runs, least=1, most=wright_fisher.MAX_RUNS)
    seed = integer("seed", seed, least=0)
    generations = integer("generations", generations, least=0, most=MAX_GENERATIONS)
    law, last = schedule.takeover_time(), schedule.pieces[-1].t
    size = max(piece.size for piece in schedule.pieces)
    exact = simulated = None
    if size <= wright_fisher.MAX_CHAIN_SIZE and last <= wright_fisher.MAX_CHAIN_GENERATIONS:
        with suppress(wright_fisher.TooSlow):
            exact = wright_fisher.exact_takeover(schedule, progress)
    if size <= MAX_SIZE and last <= MAX_GENERATIONS:
        # Drift alone ends most runs within 4n generations.
        horizon = 1.15 * max(last, min(float(law), last + 4 * size)) + 3
        horizon = min(horizon, last + generations, MAX_GENERATIONS)
        points = min(POINTS, wright_fisher.MAX_RECORDED // (2 * runs))
        jumps = [t for piece in schedule.pieces[1:] for t in (max(piece.t - 1, 0), piece.t)]
        record = sorted({*np.linspace(0, horizon, points).astype(int).tolist(), *jumps[:points]})
        more = generations - max(record[-1] - last, 0)
        simulated = wright_fisher.takeover_runs(schedule, runs, seed, more, record, progress)
    return FiniteTakeover(schedule, law, exact, simulated)
