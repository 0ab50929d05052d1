"""The runs behind one verdict, with their mean and the bound."""

import numpy as np

from reports.chart import COLOURS, COLUMN, Chart, canvas, literal, series, styled
from reports.figures import chart
from verify.bounds import BoundVerdict


@chart.register
@styled()
def bound_verdict(verdict: BoundVerdict) -> Chart:
    runs, bound, mean = verdict.runs, verdict.bound, verdict.mean
    figure, axes = canvas(width=1.3 * COLUMN, height=3.2)
    finished = np.sort(runs.runtime[runs.solved])
    longest = np.minimum(runs.runtime, runs.evaluations).max()
    shares = np.arange(len(finished) + 1) / len(runs)
    label = f"{len(finished)} of {len(runs)} runs finished"
    axes.step(
        [0, *finished, longest], [*shares, shares[-1]], where="post", label=label, **series(0)
    )
    if mean:
        axes.axvspan(
            max(mean.low, 0), min(mean.high, 2 * longest), color=COLOURS[2], alpha=0.2, lw=0
        )
        axes.axvline(mean.value, label=f"mean {mean}, 95% interval", **series(2))
    if bound.applies:
        kind = "claimed" if bound.method == "claimed" else "certified"
        label = f"{kind} bound on the mean: {bound.text}"
        if bound.value < 1e12 * longest:
            axes.axvline(float(bound), label=label, **series(1))
        else:
            axes.plot([], [], " ", label=f"{label}, off the scale")
        if 10 * longest < bound.value < 1e12 * longest:
            axes.set_xscale("log")
            axes.set_xlim(
                max(min(finished, default=longest), runs.algorithm.lam) / 2, 2 * float(bound)
            )
    if axes.get_xscale() == "linear":
        axes.set_xlim(left=0)
        axes.ticklabel_format(axis="x", scilimits=(-3, 4), useMathText=True)
    axes.set(xlabel="runtime $T$", ylabel="share of runs finished", ylim=(-0.02, 1.02))
    setting = f"{runs.algorithm} on {runs.problem}"
    axes.set_title(literal(f"{setting}\nverdict: {verdict.status}"), wrap=True)
    figure.legend(loc="outside lower center")
    rows = [{"run": index, "runtime": runtime} for index, runtime in enumerate(runs.runtime)]
    return Chart("verdict", figure, f"The runs of {setting}, and the bound on their mean.", rows)
