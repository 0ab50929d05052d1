"""Takeover: Noever and Baskaran's six figures from the corrected formulas, and two of ours."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.colors import BoundaryNorm

import theory
from reports.chart import COLOUR_MAP, COLOURS, Chart, canvas, legend_below, series, styled
from theory.selections import Selection
from theory.support.numeric import fast
from theory.takeover.formulas import DECAY, EXACT, GROWTH, P0, r, t
from theory.takeover.regimes import USUAL_SELECTIONS
from verify import Lab
from verify.claims.takeover import populations

RATIO, START, DOUBLINGS = 1.1, 0.01, 7


def _curve(law: Any, *arguments: float) -> Any:
    return np.array([float(law(RATIO, *arguments, t)) for t in range(2**DOUBLINGS)])


@styled()
def series_chart() -> Chart:
    """The curves, marked where the product form gives them."""
    marks = [2**q - 1 for q in range(1, DOUBLINGS + 1)]
    marked = {"marker": "o", "markevery": marks, "markerfacecolor": COLOURS[1], **series(0)}
    figure, (left, right) = canvas(1, 2, height=2.5)
    left.plot(_curve(theory.proportion, START), label="$P_t$", **marked)
    right.plot(_curve(theory.series_through), label="$G_t$, $t+1$ terms", **marked)
    right.plot(_curve(theory.series_before), label="$H_t$, $t$ terms", **series(2))
    left.set(xlabel="generation $t$", ylabel="share $P_t$")
    right.set(xlabel="generation $t$", ylabel="sum of $r^{-i}$")
    right.legend(loc="lower right")
    caption = (
        f"Noever and Baskaran's Figure 1, at r = {RATIO} and P_0 = {START}. Dots mark t = 2^q − "
        "1, where G_t is a product of q factors."
    )
    return Chart("takeover-series", figure, caption)


@styled()
def intervals_chart() -> Chart:
    """Each interval with what it adds to the share and to the series."""
    shares, sums = _curve(theory.proportion, START), _curve(theory.series_through)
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


@styled()
def plane_chart() -> Chart:
    """The relative error of the long-time share on either side of r = 1."""
    start, levels = 0.5, np.array([-6, -4, -2, -1])  # powers of ten
    figure, axis = canvas(width=5.2, height=3)
    norm, rows = BoundaryNorm(levels, 256, extend="both"), []
    for regime, ratios in ((GROWTH, np.geomspace(1, 2, 41)), (DECAY, np.geomspace(0.5, 1, 41))):
        times, ratio = np.meshgrid(np.arange(0, 61, 1.0), ratios)
        error = abs(fast(regime.share_error / EXACT.share, r, P0, t)(ratio, start, times))
        look = {"cmap": COLOUR_MAP, "norm": norm, "extend": "both"}
        bands = axis.contourf(times, ratio, np.log10(error), levels, **look)
        rows += [
            {"regime": regime.name, "t": x, "ratio": y, "relative_error": z}
            for x, y, z in zip(times.flat, ratio.flat, error.flat, strict=True)
        ]
    axis.axhline(1, color="black", linewidth=1)
    axis.text(58, 1.7, "growth (Eq. 8): takeover", color="white", ha="right")
    axis.text(58, 0.57, "decay (Eq. 19): loss", color="white", ha="right")
    axis.text(1, 1.02, "$r=1$: no change", va="bottom")
    axis.set(xlabel="generation $t$", ylabel="fitness ratio $r$", yscale="log")
    axis.minorticks_off()
    axis.set_yticks([0.5, 0.7, 1, 1.4, 2], ["0.5", "0.7", "1", "1.4", "2"])
    bar = figure.colorbar(bands, label="relative error of the long-time share")
    bar.set_ticks(levels.tolist(), labels=[f"$10^{{{x}}}$" for x in levels])
    caption = (
        f"Noever and Baskaran's Figure 3, at P_0 = {start}. The long-time forms hold in the dark "
        "regions. Early on, and near r = 1, only the exact law does."
    )
    return Chart("takeover-regimes", figure, caption, rows)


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


@styled()
def times_chart() -> Chart:
    """Takeover for r > 1 and loss for r < 1, in the worst and the average case."""
    figure, axes = canvas(1, 2, sharey=True)
    sizes = (3, 4, 6, 10, 20, 50, 100, 300, 1000, 10_000)
    for axis, (ratio, outcome) in zip(axes, ((1.1, "takeover"), (0.9, "loss")), strict=True):
        for (i, case), (j, regime) in product(
            enumerate(("worst", "average")), enumerate(("exact", "long-time"))
        ):
            times = [float(theory.takeover_time(ratio, n, case=case, regime=regime)) for n in sizes]
            axis.plot(sizes, times, label=f"{case} case, {regime}", **series(2 * i + j))
        axis.set(title=f"$r={ratio}$: {outcome}", xlabel="population size $n$", xscale="log")
    axes[0].set(ylabel="generations", ylim=(0, None))
    axes[0].legend(loc="upper left")
    caption = (
        "Noever and Baskaran's Figure 5. Every time grows as ln n. From one half, the long-time "
        "takeover stays ln 2/ln r generations late at any size."
    )
    return Chart("takeover-times", figure, caption)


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


@styled()
def selections_chart() -> Chart:
    """The share from one copy, and the takeover generation against the size."""
    size, last, sizes = 1000, 28, [10**k for k in range(1, 10)]
    tables = [theory.takeover_table(n) for n in sizes]
    figure, (left, right) = canvas(1, 2, height=2.6)
    for i, each in enumerate(USUAL_SELECTIONS):
        law = {"selection": each} if isinstance(each, Selection) else {"ratio": each}
        schedule, name = theory.Schedule(size=size, **law), tables[0].times[i].selection
        shares = [schedule.proportion(t) for t in range(last + 1)]
        times = [table.times[i].generation for table in tables]
        left.plot(shares, label=name, markersize=3, **series(i, markers=True))
        right.semilogx(sizes, times, label=name, markersize=3, **series(i, markers=True))
    left.set(xlabel="generation $t$", ylabel=f"share, from one copy in {size}")
    right.set(xlabel="population size $n$", ylabel="generation of takeover", ylim=(0, None))
    legend_below(figure)
    caption = (
        "Takeover from one copy in an infinite population. The power law lifts a rare allele "
        "fastest and then displaces the last rivals slowly; a tournament does the opposite."
    )
    return Chart("takeover-selections", figure, caption)


@styled()
def finite_chart(lab: Lab) -> Chart:
    """The error of both shares by size, and what becomes of a single copy."""
    errors, copy = populations.mean_errors(lab), populations.single_copy(lab)
    assert copy.runs
    figure, (left, right) = canvas(1, 2)
    for i, regime in enumerate(("exact", "long-time")):
        sizes, means = zip(
            *((x["size"], x["value"]) for x in errors if x["regime"] == regime), strict=True
        )
        left.loglog(sizes, means, label=f"{regime} law", **series(i, markers=True))
    left.set(xlabel="population size $n$", ylabel="mean distance of a run from the law")
    left.legend(loc="lower left")
    rows = [
        {"series": f"error of the {x['regime']} law", "size": x["size"], "value": x["value"]}
        | {"generation": populations.TIME}
        for x in errors
    ]
    ends = {
        "lost": copy.runs.loss[copy.runs.lost],
        "took over": copy.runs.takeover[copy.runs.took_over],
    }
    edges = np.arange(0, max(times.max() for times in ends.values()) + 6, 5)
    for (end, times), colour, hatch in zip(ends.items(), COLOURS[3:], ("////", ""), strict=False):
        label = f"{end}: {len(times)} runs"
        counts, *_ = right.hist(times, edges, color=colour, hatch=hatch, label=label, log=True)
        rows += [
            {"series": f"runs that {end}", "size": copy.schedule.size_at(0), "value": int(count)}
            | {"generation": int(edge)}
            for edge, count in zip(edges, counts, strict=False)
        ]
    right.axvline(float(copy.law), ymax=0.68, label="Eq. 16", **series(0))
    right.set(xlabel="generation of loss or takeover", ylabel="runs")
    right.legend(loc="upper right")
    caption = (
        f"Left: at r = {populations.RATIO}, P_0 = {populations.START} and t = {populations.TIME}, "
        "the exact law's error falls with the size and the long-time form's does not. Right: every "
        f"run from a single copy among {copy.schedule.size_at(0)}, in bins of five generations."
    )
    return Chart("takeover-finite", figure, caption, rows)
