"""The runtime's distribution: of simulated runs, in a certified band, or as an estimate has it."""

import math
from typing import Any

import mpmath
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from reports.chart import COLOURS, COLUMN, Chart, canvas, legend_below, literal, series
from reports.figures import chart
from sim import Runs, RuntimeEstimate
from theory.model.spec import choose
from theory.runtime import Comparison, Enclosure
from theory.support.display import digits
from verify.bounds import CLAIMED, BoundVerdict
from verify.statistics import EXACT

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
    return Chart("record", figure)


@chart.register(list)
@chart.register(tuple)
def runs_chart(samples: list[Runs]) -> Chart:
    """A curve for each sample of runs. It is of the best fitness where no run can or did finish."""
    if type(samples) not in (list, tuple):  # such as a Range
        return chart.dispatch(object)(samples)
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
LARGEST_MARK = 1e200  # that matplotlib can put on an axis


@chart.register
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
        marked = _mark(axes, mean.value, LARGEST_MARK, f"{kind} {mean}, 95% interval", series(2))
        if marked:
            ends = max(mean.low, 0), min(mean.high, 2 * mean.value)
            axes.axvspan(*ends, color=COLOURS[2], alpha=0.2, linewidth=0)
        shown += marked
    limit = min(FARTHEST * max([*shown, 1]), LARGEST_MARK)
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


STEPS = 240  # at which the band is drawn
LARGEST = 1e290  # an axis holds no more, so larger runtimes are shown in a unit


@chart.register
def enclosure_chart(enclosure: Enclosure, runs: Runs | None = None) -> Chart:
    """The certified band of the chance to have finished, against the runtime.

    Parameters
    ----------
    enclosure
        From `theory.runtime_enclosure`.
    runs
        Runs of the same setting, whose distribution is drawn inside the band.
    """
    setting = f"{enclosure.ea} on {enclosure.problem}"
    if runs is not None and (runs.algorithm, runs.problem) != (enclosure.ea, enclosure.problem):
        raise ValueError(f"runs must be of {setting}, not of {runs.algorithm} on {runs.problem}")
    ends = [end for end in enclosure.mean if 0 < end < math.inf]
    if not ends:
        raise ValueError(f"there is nothing to draw for {setting}. {' '.join(enclosure.notes)}")
    figure, axes = canvas(width=1.4 * COLUMN, height=2.6)
    last = enclosure.quantile(0.99 if enclosure.has_tails else 0.9).most
    last = max(last if last < math.inf else 5 * ends[-1], ends[-1])
    power = 0 if last < LARGEST else int(mpmath.log10(last)) - 2
    unit = mpmath.mpf(10) ** power
    first = max(float(min(ends[0], enclosure.quantile(0.3).least or ends[0]) / unit), 1 / LARGEST)
    scale_runtimes(axes, first / 2, float(last / unit))
    spaced = np.geomspace if axes.get_xscale() == "log" else np.linspace
    (left, right), step = axes.get_xlim(), enclosure.ea.step_cost(enclosure.problem)
    times = spaced(left, right, STEPS)
    if not power:  # runtimes are multiples of the step, and the band changes only there
        times = np.unique([*np.floor(times / step), np.ceil(right / step)]) * step
    least, most = np.array([enclosure.solved_by(x * unit) for x in times.tolist()], float).T
    # Between two times, the band is as wide as the least of the first and the most of the second.
    is_every_step = power == 0 and np.all(np.diff(times) <= step)
    above = most if is_every_step else np.append(most[1:], 1)
    look: dict[str, Any] = {"color": COLOURS[2], "alpha": 0.35, "lw": 2}
    axes.fill_between(times, least, above, step="post", label="certified band", **look)
    sides = enclosure.lower, enclosure.upper
    means = {f"{x.side.sign} {x.text}": x.value for x in sides if x.applies}
    if enclosure.ratio <= 1 + EXACT:
        means = {f"= {digits(ends[-1], 6)}": ends[-1]}
    for index, (text, value) in enumerate(means.items()):
        if value in ends:
            axes.axvline(float(value / unit), label=f"E[T] {text}", **series(3 - 2 * index))
    if runs is not None and power == 0:
        draw_finished(axes, runs, label=f"{len(runs)} runs", **series(0))
    in_unit = f" in units of $10^{{{power}}}$" if power else ""
    axes.set(xlabel=f"runtime $T${in_unit}", ylabel="chance to have finished")
    axes.set(xlim=(left, right), ylim=(-0.02, 1.02), title=literal(setting))
    legend_below(figure)
    rows = [
        {"runtime": time * unit if power else time, "least": low, "most": high}
        for time, low, high in zip(times.tolist(), least.tolist(), most.tolist(), strict=True)
    ]
    caption = f"The certified range of the chance that {setting} has found an optimum."
    return Chart("enclosure", figure, caption, rows)


@chart.register
def comparison_chart(comparison: Comparison) -> Chart:
    """The certified ranges of two algorithms' expected evaluations, one above the other."""
    enclosures = comparison.enclosures
    figure, axes = canvas(width=1.4 * COLUMN, height=2.0)
    _draw_ranges(axes, enclosures)
    title = f"On {enclosures[0].problem}, {comparison.conclusion[0].lower()}"
    axes.set_title(literal(title + comparison.conclusion[1:]))
    return Chart("comparison", figure)


def _draw_ranges(axes: Axes, enclosures: tuple[Enclosure, ...]) -> None:
    """A bar for each, on an axis of logarithms, which holds numbers of any size."""
    ranges = [[float(mpmath.log10(end)) for end in x.evaluations] for x in enclosures]
    finite = [end for ends in ranges for end in ends if end < math.inf] or [0.0]
    margin = max(0.15 * (max(finite) - min(finite)), 0.08)
    left, right = min(finite) - margin, max(finite) + margin
    for index, (enclosure, ends) in enumerate(zip(enclosures, ranges, strict=True)):
        colour, shown = COLOURS[2 + index], np.minimum(ends, right)
        axes.plot(shown, [-index] * 2, color=colour, lw=7, solid_capstyle="butt")
        for end, place in zip(ends, shown, strict=True):
            marker = "|" if end < math.inf else ">"
            axes.plot(place, -index, marker, color=colour, ms=12, mew=1.5, clip_on=False)
        cost, is_exact = enclosure.evaluations, enclosure.ratio <= 1 + EXACT
        label = literal(f"{enclosure.ea}: {digits(cost.most, 4) if is_exact else cost.text(3)}")
        axes.text(left, 0.2 - index, label, fontsize="small", va="bottom", in_layout=False)
    axes.spines["left"].set_visible(False)
    if right - left > 2:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(lambda x, _: f"$10^{{{x:.0f}}}$")
    else:
        unit = mpmath.mpf(10) ** (power := math.floor(left))
        locator = LogLocator(subs=(1, 2, 5)) if right - left > 0.9 else MaxNLocator(4)
        ticks = [x for x in locator.tick_values(*10 ** (np.array([left, right]) - power)) if x > 0]
        axes.set_xticks(power + np.log10(ticks), [digits(x * unit, 4) for x in ticks])
    axes.set(xlim=(left, right), ylim=(-1.3, 0.7), yticks=[], xlabel="expected evaluations")


DECADES_SHOWN = 3  # below a single visit


@chart.register
def estimate_chart(estimate: RuntimeEstimate) -> Chart:
    setting = f"{estimate.algorithm} on {estimate.problem}"
    if not estimate.visits:
        why = estimate.reason or "It is exact, and so has no rounds to draw."
        raise ValueError(f"the estimate for {setting} has no picture. {why}")
    figure, (rounds, visits) = canvas(columns=2, width=2 * COLUMN, height=2.7)
    _draw_rounds(rounds, estimate)
    _draw_visits(visits, estimate)
    figure.suptitle(literal(f"{setting}\n{estimate.text}"))
    return Chart("estimate", figure)


def _draw_rounds(axes: Axes, estimate: RuntimeEstimate) -> None:
    shown = [found for found in estimate.rounds if math.isfinite(found.time)]
    lengths = [found.generations for found in shown]
    # As ratios, since the runtime itself may lie beyond a float's range.
    logs = np.array([found.time - shown[-1].time for found in shown]).clip(-50, 50)
    widths = np.array([found.half_width() for found in shown]).clip(max=5)
    ratio, low, high = np.exp([logs, logs - widths, logs + widths])
    axes.axhline(1, color=COLOURS[2], linewidth=0.8)
    axes.errorbar(lengths, ratio, [ratio - low, high - ratio], fmt="o", color="black", capsize=2)
    axes.set(xscale="log", xlabel="generations in the round", ylabel="answer / last answer")
    axes.set_xticks(lengths, map(str, lengths))
    axes.set_xticks([], minor=True)
    if high.max() > 10 * low.min():
        axes.set_yscale("log")


def _draw_visits(axes: Axes, estimate: RuntimeEstimate) -> None:
    shown = {value: log for value, log in estimate.visits.items() if log > -DECADES_SHOWN}
    axes.plot(list(shown), list(shown.values()), "o-", color="black", markersize=2)
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(lambda log, _: f"$10^{{{log:g}}}$")
    axes.set(xlabel=estimate.measure, ylabel="expected generations")
