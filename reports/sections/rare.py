"""The report's section on runtimes that no run reaches."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from reports.chart import COLOURS, COLUMN, Chart, canvas, legend_below, series
from reports.figures.threshold import draw_cells
from reports.sections import Lab, Section
from sim import RuntimeEstimate
from theory.runtime.theorems.asymptotics import CLIMB_RATE, JUMP_RATE
from theory.support.display import Table, digits
from verify.bounds import BoundVerdict
from verify.claims import rare
from verify.claims.threshold import N
from verify.statistics import ESTIMATE_ALPHA


def section(lab: Lab) -> Section:
    gaps, growth = rare.gaps(lab), rare.growth(lab)
    maps, widest, multiple = rare.filled_maps(lab), gaps[-1], max(growth)
    advised = widest.advised.mean
    on_jump = (
        f"On Jump with a gap of {widest.r}, the mutation rate that Theorem 4 of Dang et al. 2022 "
        f"suggests, χ = {widest.advised_chi:.1f}, needs an estimated {digits(advised, 2)} "
        f"evaluations. The best rate is near χ = {widest.best_chi:.1f}, and about "
        f"{digits(widest.loss, 2)} times as fast."
    )
    above = (
        f"At {multiple} times the error threshold, each further bit multiplies the estimated "
        f"runtime on OneMax by {rare.factor_per_bit(growth[multiple]):.2f}."
    )
    paragraphs = [
        "No run can wait for the runtimes of this section. They are estimated from weighted "
        "populations, which are kept on purpose in every stage on the way to the optimum, however "
        "rare. Each interval comes from independent repeats, so its level is approximate. An "
        f"estimate refutes a true bound with a chance of about {digits(ESTIMATE_ALPHA)}.",
        f"{on_jump} Theorem 4 bounds the runtime from above, and here by a margin that widens with "
        "the gap, so the χ at which its bound is least need not be the best one. For the wider "
        "gaps it also asks for a larger population than the simulator holds.",
        f"{above} Below the threshold, the runtime grows about linearly.",
    ]
    title = f"The best mutation rate on Jump(n={rare.JUMP_N}), at c = {rare.C}"
    rows = [
        (gap.r, gap.advised_chi, f"{gap.best_chi:.1f}", gap.advised.text.partition(" (")[0])
        for gap in gaps
    ]
    header = ("r", "Theorem 4's χ", "best χ", "mean runtime at Theorem 4's χ [95% interval]")
    notes = ["The best χ is read off a parabola through three estimates."]
    best = Table(title, rows, header, notes)
    formulas = {"Theorem 4's rate": JUMP_RATE + CLIMB_RATE}
    verdicts = rare.gap_verdicts(lab)
    charts = [jump_chart(gaps, verdicts), growth_chart(growth), filled_map_chart(maps)]
    findings = [f"{on_jump} {above}"]
    return Section("Runtimes that no run reaches", paragraphs, formulas, [best], charts, findings)


MEAN = r"mean runtime $\mathrm{E}[T]$"
RATE = r"mutation rate $\chi$"
RATIOS = (0.8, 1, 2, 4, 6)  # of runtimes, to mark on an axis


def _draw_estimates(
    axes: Axes, places: Sequence[float], estimates: Sequence[RuntimeEstimate], **look: Any
) -> None:
    mean, low, high = np.array([(x.mean, x.low, x.high) for x in estimates], float).T
    axes.errorbar(places, mean, [mean - low, high - mean], elinewidth=0.7, **look)
    axes.set(yscale="log", ylabel=MEAN)


def _ends(verdict: BoundVerdict) -> tuple[float, float]:
    """The certified bounds, with nan for a side that has none."""
    lower, upper = verdict.lower, verdict.bound
    return float(lower) if lower else np.nan, float(upper) if upper else np.nan


def _draw_band(axes: Axes, places: Sequence[float], verdicts: Sequence[BoundVerdict]) -> None:
    lower, upper = np.reshape([_ends(verdict) for verdict in verdicts], (-1, 2)).T
    look: dict[str, Any] = {"color": COLOURS[2], "linewidth": 0.8}
    axes.fill_between(places, lower, upper, alpha=0.25, label="certified bounds", **look)
    axes.plot(places, np.transpose([lower, upper]), **look)


def _row(estimate: RuntimeEstimate) -> dict[str, Any]:
    setting = {"algorithm": str(estimate.algorithm), "problem": str(estimate.problem)}
    return setting | {"mean": estimate.mean, "low": estimate.low, "high": estimate.high}


def jump_chart(gaps: Sequence[rare.Gap], verdicts: Sequence[BoundVerdict]) -> Chart:
    """The runtime against r at Theorem 4's χ, and against χ for each r."""
    figure, (by_gap, by_rate) = canvas(columns=2, height=2.7)
    widths = [gap.r for gap in gaps]
    _draw_band(by_gap, widths, verdicts)
    advised = [gap.advised for gap in gaps]
    _draw_estimates(by_gap, widths, advised, fmt="o", color="black", label="estimate")
    rates = [gap.rate(gap.advised_chi) for gap in gaps]
    by_gap.plot(widths, rates, "--", color=COLOURS[3], label="Theorem 4's rate")
    by_gap.set(xlabel="gap $r$", xticks=widths, title=r"at Theorem 4's best $\chi$")
    for index, gap in enumerate(gaps):
        ratios = [float(estimate.mean / gap.advised.mean) for estimate in gap.estimates]
        marked = series(index + 4, markers=True)
        by_rate.plot(rare.OF_ADVISED, ratios, label=f"$r={gap.r}$", **marked)
    by_rate.set(yscale="log", ylabel=r"runtime / that at Theorem 4's $\chi$")
    by_rate.set(xlabel=r"$\chi$ / Theorem 4's $\chi$", title=r"at other $\chi$")
    by_rate.set_yticks(RATIOS, map(str, RATIOS))
    by_rate.set_yticks([], minor=True)
    legend_below(figure)
    rows = [
        _row(estimate) | {"rate": gap.rate(chi)}
        for gap in gaps
        for chi, estimate in zip(gap.chis, gap.estimates, strict=True)
    ]
    caption = (
        f"Estimates for the power law with c = {rare.C} and λ = {rare.JUMP_LAM:,} on "
        f"Jump(n={rare.JUMP_N}). The 95% intervals are smaller than the markers, and the certified "
        "band is as narrow as a line. The rate has an unknown constant."
    )
    return Chart("rare-jump", figure, caption, rows)


def growth_chart(growth: Mapping[float, Sequence[RuntimeEstimate]]) -> Chart:
    """The runtime against n on a logarithmic axis, where exponential growth is a line."""
    figure, axes = canvas(width=1.3 * COLUMN, height=2.6)
    for index, (multiple, estimates) in enumerate(growth.items()):
        label = rf"$\chi$ at {multiple} times the threshold"
        look = series(index, markers=True)
        _draw_estimates(axes, rare.LENGTHS, estimates, label=label, **look)
    axes.set(xlabel="length $n$", xticks=rare.LENGTHS)
    legend_below(figure)
    caption = (
        f"Estimates for {rare.SELECTION} with λ = {rare.LAM} on OneMax, "
        "with 95% intervals. A straight line means exponential growth."
    )
    return Chart("rare-growth", figure, caption, [_row(x) for row in growth.values() for x in row])


def filled_map_chart(maps: Sequence[rare.FilledMap]) -> Chart:
    """Figure 2 of Dang et al. 2022 without a cap: the bounds at its least λ, under any map."""
    has_map, dots = len(maps[0].lams) > 1, {"marker": "o", "color": "black", "linestyle": "none"}
    figure, panels = canvas(1 + has_map, len(maps), height=2.4 * (1 + has_map), squeeze=False)
    means = np.concatenate([panel.mean.ravel() for panel in maps])
    scale, rows = LogNorm(np.nanmin(means), np.nanmax(means)), []
    for panel, axes, cut in zip(maps, panels[0], panels[-1], strict=True):
        if has_map:
            mesh = draw_cells(axes, panel, panel.mean, scale)
            axes.set_xticks(panel.lams[:: 1 + len(panel.lams) // 5])
            at_chi, at_lam = np.nonzero(panel.is_estimated)
            axes.plot(panel.lams[at_lam], panel.chis[at_chi], markeredgecolor="white", **dots)
        chis, verdicts = list(panel.verdicts), list(panel.verdicts.values())
        _draw_band(cut, chis, verdicts)
        cut.plot(chis, panel.mean[panel.is_estimated[:, 0], 0], label="estimate", **dots)
        ran = ~panel.is_estimated[:, 0]
        cut.plot(panel.chis[ran], panel.mean[ran, 0], "s", color=COLOURS[1], label="mean of runs")
        cut.axvline(panel.line[0], color="black", linestyle="--", label=r"$\chi=(1-c)\,\ln\lambda$")
        title = rf"$c={float(panel.selection.c)}$, $\lambda={panel.lams[0]}$"
        cut.set(yscale="log", xlabel=RATE, ylabel=MEAN, title=title)
        rows += _cells(panel)
    caption = (
        f"The mean runtime of the power law on OneMax(n={N}), at the least λ of Figure 2 of Dang "
        "et al. 2022. Where runs were capped, a dot marks an estimate, with the certified bounds."
    )
    if has_map:
        figure.colorbar(mesh, ax=panels[0], label=MEAN)
        caption += " The maps above cover the figure's range."
    legend_below(figure)
    return Chart("rare-threshold", figure, caption, rows)


def _cells(panel: rare.FilledMap) -> list[dict[str, Any]]:
    rows = []
    for (row, column), mean in np.ndenumerate(panel.mean):
        chi = float(panel.chis[row])
        verdict = panel.verdicts.get(chi) if column == 0 else None
        lower, upper = (None, None) if verdict is None else _ends(verdict)
        cell = {"c": float(panel.selection.c), "lam": int(panel.lams[column]), "chi": chi}
        found = {"mean": float(mean), "estimated": bool(panel.is_estimated[row, column])}
        rows.append(cell | found | {"lower": lower, "upper": upper})
    return rows
