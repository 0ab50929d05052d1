"""The distribution of simulated runs, by itself or with the bounds of a verdict."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from reports.chart import COLOURS, COLUMN, Chart, canvas, legend_below, literal, series, styled
from reports.figures import chart
from sim import Runs
from theory.model.spec import choose
from verify.bounds import CLAIMED, BoundVerdict

BINS = 100  # at most, into which records are pooled


def draw_finished(axes: Axes, runs: Runs, **look: Any) -> None:
    """The share of runs that have finished by each runtime, as far as the runs went."""
    finished = np.sort(runs.runtime[runs.solved])
    shares = np.arange(len(finished) + 1) / len(runs)
    axes.step([0, *finished, longest(runs)], [*shares, shares[-1]], where="post", **look)
    axes.set(xlabel="runtime $T$", ylabel="share of runs finished", ylim=(-0.02, 1.02))


def longest(runs: Runs) -> float:
    """The longest runtime, in which an unsolved run counts with the evaluations that it had."""
    return float(np.minimum(runs.runtime, runs.evaluations).max())


def scale_runtimes(axes: Axes, least: float, most: float) -> None:
    """A logarithmic axis if the runtimes span orders of magnitude, and else one from 0."""
    if most > 30 * least > 0:
        axes.set(xscale="log", xlim=(least / 2, 2 * most))
    else:
        axes.set_xlim(0, 1.05 * max(most, 1))
        axes.ticklabel_format(axis="x", scilimits=(-3, 4), useMathText=True)


@chart.register
def _one_sample(runs: Runs, against: str | None = None, ylabel: str = "recorded value") -> Chart:
    if against is None and not getattr(runs.algorithm, "record", None):
        return runs_chart([runs])
    return record_chart(runs, choose("against", against or "time", ("time", "fitness")), ylabel)


@styled()
def record_chart(runs: Runs, against: str, ylabel: str) -> Chart:
    """What a `Sampler` recorded: its median and middle 80% over all runs, and the first run."""
    field = "evaluations" if against == "time" else "fitness"
    rows, first = np.concatenate(runs.recorded), runs.recorded[0]
    rows = rows[np.isfinite(rows[field]) & np.isfinite(rows["value"])]
    if not len(rows):
        raise ValueError("there is nothing to draw: no run recorded a finite value")
    places = np.unique(rows[field])
    if len(places) > BINS:
        places = np.unique(np.quantile(rows[field], np.arange(BINS) / BINS, method="lower"))
    bins = [rows[places.searchsorted(rows[field], "right") == i + 1] for i in range(len(places))]
    x = [np.median(part[field]) for part in bins]
    low, middle, high = np.transpose([np.quantile(part["value"], [0.1, 0.5, 0.9]) for part in bins])
    figure, axes = canvas(width=1.3 * COLUMN, height=2.7)
    axes.plot(x, middle, label=f"median over {len(runs)} runs", zorder=3, **series(0))
    axes.fill_between(x, low, high, color=COLOURS[4], alpha=0.4, linewidth=0, label="middle 80%")
    axes.plot(first[field], first["value"], ".", color=COLOURS[3], markersize=2, label="first run")
    xlabel = "evaluations" if against == "time" else "best fitness in the generation"
    axes.set(xlabel=xlabel, ylabel=literal(ylabel), title=literal(runs.problem))
    axes.set_yscale("log" if high.max() > 30 * low.min() > 0 else "linear")
    legend_below(figure)
    data = [
        {field: a, "10%": b, "median": c, "90%": d} for a, b, c, d in np.c_[x, low, middle, high]
    ]
    return Chart("record", figure, f"What {runs.algorithm} recorded, by {against}.", data)


@chart.register(list)
@chart.register(tuple)
@styled()
def runs_chart(samples: list[Runs]) -> Chart:
    """A curve for each sample of runs. It is of the best fitness where no run can or did finish."""
    if not samples or not all(isinstance(runs, Runs) for runs in samples):
        kinds = ", ".join(dict.fromkeys(type(x).__name__ for x in samples)) or "nothing"
        raise ValueError(f"a list to draw must hold Runs, not {kinds}")
    is_timed = any(runs.solved.any() for runs in samples)
    if not is_timed and not all(np.isfinite(runs.best_fitness).all() for runs in samples):
        raise ValueError("there is nothing to draw: no run finished, and the fitness is no float")
    figure, axes = canvas(width=1.3 * COLUMN, height=2.7)
    problems = list(dict.fromkeys(str(runs.problem) for runs in samples))
    for index, runs in enumerate(samples):
        name = str(runs.algorithm) if len(problems) == 1 else f"{runs.algorithm} on {runs.problem}"
        if is_timed:
            label = f"{name}: {runs.solved.sum()} of {len(runs)} runs finished"
            draw_finished(axes, runs, label=literal(label), **series(index))
        else:
            label = f"{name}: {len(runs)} runs of {runs.budget:,} evaluations"
            axes.ecdf(runs.best_fitness, label=literal(label), **series(index))
    if is_timed:
        times = np.concatenate([runs.runtime for runs in samples])
        most = max(map(longest, samples))
        scale_runtimes(axes, times[times > 0].min(initial=most), most)
    else:
        is_cost = any(runs.problem.minimise for runs in samples)
        measure = "least cost, with its sign turned" if is_cost else "best fitness"
        axes.set(xlabel=measure, ylabel="share of runs up to it", ylim=(-0.02, 1.02))
    if len(problems) == 1:
        axes.set_title(literal(problems[0]))
    legend_below(figure)
    return Chart("runs", figure)


FARTHEST = 1e12  # times the mean or the longest run; a bound beyond it would squash the rest
LARGEST = 1e200  # that matplotlib can put on an axis


@chart.register
@styled()
def bound_verdict(verdict: BoundVerdict) -> Chart:
    runs, mean = verdict.runs, verdict.mean
    figure, axes = canvas(width=1.3 * COLUMN, height=2.7)
    shown: list[float] = []
    if runs is None or (mean and not runs.solved.any()):  # they would only squash the rest
        axes.set(xlabel="expected runtime", yticks=[])
        axes.spines["left"].set_visible(False)
    else:
        label = f"{runs.solved.sum()} of {len(runs)} runs finished"
        draw_finished(axes, runs, label=label, **series(0))
        shown += [longest(runs), runs.runtime[runs.runtime > 0].min(initial=longest(runs))]
    if mean:
        kind = "mean" if runs is not None and runs.solved.all() else "estimated mean"
        marked = _mark(axes, mean.value, LARGEST, f"{kind} {mean}, 95% interval", series(2))
        if marked:
            ends = max(mean.low, 0), min(mean.high, 2 * mean.value)
            axes.axvspan(*ends, color=COLOURS[2], alpha=0.2, linewidth=0)
        shown += marked
    limit = min(FARTHEST * max([*shown, 1]), LARGEST)
    for bound in filter(None, verdict.bounds):
        kind = "claimed" if bound.method == CLAIMED else "certified"
        label = f"{kind} {bound.side} bound on the mean: {bound.text}"
        shown += _mark(axes, bound.value, limit, label, series(1 if bound.side == "upper" else 3))
    scale_runtimes(axes, min(filter(None, shown), default=1), max(shown, default=1))
    setting = verdict.statement.partition(": ")[2]
    axes.set_title(literal(f"{setting}\nverdict: {verdict.status}"))
    legend_below(figure)
    return Chart("verdict", figure)


def _mark(axes: Axes, value: Any, limit: float, label: str, look: dict[str, Any]) -> list[float]:
    """A vertical line, or only its label if it lies beyond ``limit``. Returns what is drawn."""
    if value > limit:
        axes.plot([], [], " ", label=f"{label}, off the scale")
        return []
    axes.axvline(float(value), label=label, **look)
    return [float(value)]
