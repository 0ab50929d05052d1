"""Noever and Baskaran's Figure 4."""

import theory
from reports.chart import Chart, canvas, series, styled


@styled()
def approximations_chart() -> Chart:
    """A rising and a falling share."""
    figure, axes = canvas(1, 2, height=2.5, sharey=True)
    start, panels = 0.4, ((1.1, "growth, Eq. 8"), (0.9, "decay, Eq. 19"))
    for axis, (ratio, name) in zip(axes, panels, strict=True):
        for i, (regime, label) in enumerate((("exact", "exact, Eq. 14"), ("long-time", name))):
            shares = [theory.proportion(ratio, start, t, regime=regime) for t in range(51)]
            axis.plot(shares, label=label, **series(i))
        axis.set(title=f"$r={ratio}$", xlabel="generation $t$", ylim=(0, 1))
        axis.legend(loc="center right")
    axes[0].set_ylabel("share $P_t$")
    caption = (
        f"Noever and Baskaran's Figure 4, at P_0 = {start}. Neither long-time form starts at P_0."
    )
    return Chart("takeover-approximations", figure, caption)
