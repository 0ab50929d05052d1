"""The certified band around the runtime's distribution, and two enclosures side by side."""

import math
from typing import Any

import mpmath
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from reports.chart import COLOURS, COLUMN, Chart, canvas, legend_below, literal, series
from reports.figures import chart
from reports.figures.runs import draw_finished, scale_runtimes
from sim import Runs
from theory.runtime import Comparison, Enclosure
from theory.support.display import digits
from verify.statistics import EXACT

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
    rows = [{"algorithm": str(x.ea)} | x.evaluations._asdict() for x in enclosures]
    caption = "The certified ranges of the two algorithms' expected evaluations."
    return Chart("comparison", figure, caption, rows)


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
