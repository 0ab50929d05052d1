"""Noever and Baskaran's Figure 2."""

import numpy as np

import theory
from reports.chart import COLOURS, Chart, canvas, series, styled
from reports.figures.takeover.series import DOUBLINGS, RATIO, START, curve_of


@styled()
def intervals_chart() -> Chart:
    """Each interval with what it adds to the share and to the series."""
    shares, sums = curve_of(theory.proportion, START), curve_of(theory.series_through)
    starts = 2 ** np.arange(DOUBLINGS)  # counted from 1, as the axis is logarithmic
    share_gains = shares[2 * starts - 1] - shares[starts - 1]
    series_gains = [float(theory.interval_sum(RATIO, p)) for p in starts.tolist()]
    rows = [
        {"from": p - 1, "to": 2 * p - 1, "series_gain": series_gain, "share_gain": share_gain}
        for p, series_gain, share_gain in zip(starts, series_gains, share_gains, strict=True)
    ]
    figure, axes = canvas(1, 2, height=2.5)
    panels = ((shares, share_gains, "share $P_t$"), (sums, series_gains, "series $G_t$"))
    look = {"align": "edge", "color": COLOURS[4], "alpha": 0.5, "label": "gain in one doubling"}
    for axis, (values, gains, label) in zip(axes, panels, strict=True):
        axis.plot(range(1, len(values) + 1), values, label="curve", **series(0))
        axis.bar(starts, gains, starts, values[starts - 1], **look)
        axis.set_xscale("log", base=2)
        axis.set_xticks([2**q for q in range(DOUBLINGS + 1)])
        axis.xaxis.set_major_formatter(lambda x, _: f"{x - 1:.0f}")
        axis.set(xlabel="generation $t$", ylabel=label, ylim=(0, 1.05 * max(values)))
    axes[0].legend(loc="upper left")
    caption = (
        f"Noever and Baskaran's Figure 2, at r = {RATIO} and P_0 = {START}. The series gains most "
        "long before the share does, so an interval's sum is not the growth of the population."
    )
    return Chart("takeover-intervals", figure, caption, rows)
