"""Noever and Baskaran's Figure 6."""

import numpy as np

import theory
from reports.chart import Chart, canvas, series, styled
from reports.figures.takeover.series import RATIO


@styled()
def cost_chart() -> Chart:
    """The worst case in both of its units."""
    n = np.array([3, 5, 10, 30, 100, 1000, 10**4, 10**5, 10**6])
    time = np.array([float(theory.takeover_time(RATIO, size)) for size in n])
    costs = {"takeover, in generations": time, "takeover, in evaluations": n * time}
    costs |= {r"$n\,\ln n$": n * np.log(n), "$n^2$": n**2}
    figure, axis = canvas(width=4.2)
    for i, (label, cost) in enumerate(costs.items()):
        axis.loglog(n, cost, label=label, **series(i))
    axis.set(xlabel="population size $n$", ylabel="number of steps")
    axis.legend(loc="upper left")
    caption = (
        f"Noever and Baskaran's Figure 6, at r = {RATIO}. A generation costs n evaluations, so "
        "takeover costs of the order of n ln n, like a good sort. It says nothing of the time to "
        "find a good string."
    )
    return Chart("takeover-cost", figure, caption)
