"""The runtime over λ and χ, and the share of runs that finish around the error threshold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke

from reports.chart import COLOUR_MAP, COLOURS, COLUMN, Chart, canvas, legend_below, literal, styled
from reports.figures import chart
from theory.support.arguments import plain
from verify import statistics
from verify.claims.threshold import BUDGET, HeatMap, N
from verify.threshold import SimulatedThreshold


def draw_cells(axes: Any, grid: Any, runtimes: Any, scale: LogNorm) -> Any:
    """Runtimes over the ``lams`` and ``chis`` of a grid, under its threshold's ``line``."""
    mesh = axes.pcolormesh(grid.lams, grid.chis, runtimes, cmap=COLOUR_MAP, norm=scale)
    mesh.set(edgecolor="face", linewidth=0.5)  # or viewers show seams between the cells
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim(), title=f"$c={plain(grid.selection.c)}$")
    axes.set(xlabel=r"population size $\lambda$", ylabel=r"mutation rate $\chi$")
    outline, label = [withStroke(linewidth=2.8, foreground="white")], r"$\chi=(1-c)\,\ln\lambda$"
    axes.plot(grid.lams, grid.line, "k--", path_effects=outline, label=label)
    return mesh


@styled()
def heat_map_chart(maps: Sequence[HeatMap]) -> Chart:
    """Figure 2 of Dang et al. 2022. A cell whose median run was capped is hatched."""
    figure, panels = canvas(columns=len(maps), height=3.2)
    scale = LogNorm(min(x.median.min() for x in maps), BUDGET)
    capped: Any = {"facecolor": "white", "edgecolor": "0.6", "hatch": "////", "linewidth": 0}
    for axes, found in zip(panels, maps, strict=True):
        axes.add_artist(Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=0, **capped))
        mesh = draw_cells(axes, found, np.ma.masked_invalid(found.median), scale)
    figure.colorbar(mesh, ax=panels, label="median runtime")
    key = Patch(label=f"capped at $10^{{{np.log10(BUDGET):g}}}$ evaluations", **capped)
    figure.legend(handles=[*axes.lines, key], loc="outside upper center", ncols=2)
    runs = maps[0].runtime.shape[-1]
    rows = [
        {"c": float(x.selection.c), "lam": x.lams[j], "chi": x.chis[i], "threshold": x.line[j]}
        | {"median": median, "finished": x.finished[i, j], "runs": runs}
        for x in maps
        for (i, j), median in np.ndenumerate(x.median)
    ]
    caption = (
        f"The median runtime of {runs} runs of the power law on OneMax(n={N}), as in Figure 2 "
        "of Dang et al. 2022. The dashed line is the threshold of Eq. (4)."
    )
    return Chart("threshold", figure, caption, rows)


@chart.register
def bisection_chart(found: SimulatedThreshold) -> Chart:
    """The share of runs that finished at each χ tried, with both thresholds."""
    figure, axes = canvas(width=COLUMN, height=2.5)
    shares = [statistics.share(x, found.runs) for x in found.probes.values()]
    errors = np.transpose([(x.value - x.low, x.high - x.value) for x in shares])
    values = [x.value for x in shares]
    axes.errorbar(list(found.probes), values, errors, fmt="o", color="black", elinewidth=0.7)
    axes.axvline(found.predicted, color=COLOURS[3], linestyle="--", label="predicted")
    if found.estimate:
        low, high = found.estimate.low, found.estimate.high
        axes.axvspan(low, high, color=COLOURS[4], alpha=0.3, linewidth=0, label="simulated")
    axes.set(xlabel=r"mutation rate $\chi$", ylabel="share of runs that finish")
    noise = f"\nnoise {found.noise}" if found.noise else ""
    axes.set_title(literal(f"{found.selection}, λ={found.lam}, n={found.n}{noise}"))
    legend_below(figure)
    return Chart("simulated-threshold", figure)
