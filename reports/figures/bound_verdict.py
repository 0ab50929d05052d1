"""The runs behind one verdict, with their mean or its estimate, and the bounds."""

from typing import Any

from matplotlib.axes import Axes

from reports.chart import COLOURS, COLUMN, Chart, canvas, legend_below, literal, series, styled
from reports.figures import chart
from reports.figures.runs import draw_finished, longest, scale_runtimes
from verify.bounds import BoundVerdict
from verify.bounds.verdict import CLAIMED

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
    times: list[float] = [] if runs is None else runs.runtime.tolist()
    rows = [{"run": index, "runtime": runtime} for index, runtime in enumerate(times)]
    return Chart("verdict", figure, f"The runs of {setting}, and the bounds on their mean.", rows)


def _mark(axes: Axes, value: Any, limit: float, label: str, look: dict[str, Any]) -> list[float]:
    """A vertical line, or only its label if it lies beyond ``limit``. Returns what is drawn."""
    if value > limit:
        axes.plot([], [], " ", label=f"{label}, off the scale")
        return []
    axes.axvline(float(value), label=label, **look)
    return [float(value)]
