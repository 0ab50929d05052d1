"""An estimate of the runtime: how it converged, and where a run spends its time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reports.chart import COLOURS, COLUMN, Chart, canvas, literal
from reports.figures import chart
from sim import RuntimeEstimate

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
    axes.yaxis.set_major_formatter(FuncFormatter(lambda log, _: f"$10^{{{log:g}}}$"))
    axes.set(xlabel=estimate.measure, ylabel="expected generations")
