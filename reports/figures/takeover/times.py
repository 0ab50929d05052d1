"""Noever and Baskaran's Figure 5."""

from itertools import product

import theory
from reports.chart import Chart, canvas, legend_below, series, styled


@styled()
def times_chart() -> Chart:
    """Takeover for r > 1 and loss for r < 1, in the worst and the average case."""
    figure, axes = canvas(1, 2, height=2.4, sharey=True)
    sizes = (3, 4, 6, 10, 20, 50, 100, 300, 1000, 10_000)
    for axis, (ratio, outcome) in zip(axes, ((1.1, "takeover"), (0.9, "loss")), strict=True):
        for (i, case), (j, regime) in product(
            enumerate(("worst", "average")), enumerate(("exact", "long-time"))
        ):
            times = [float(theory.takeover_time(ratio, n, case=case, regime=regime)) for n in sizes]
            axis.plot(sizes, times, label=f"{case} case, {regime}", **series(2 * i + j))
        axis.set(title=f"$r={ratio}$: {outcome}", xlabel="population size $n$", xscale="log")
    axes[0].set(ylabel="generations", ylim=(0, None))
    legend_below(figure)
    caption = (
        "Noever and Baskaran's Figure 5. Every time grows as ln n. From one half, the long-time "
        "takeover stays ln 2/ln r generations late at any size."
    )
    return Chart("takeover-times", figure, caption)
