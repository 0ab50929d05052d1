"""Noever and Baskaran's Figure 3."""

import numpy as np
from matplotlib.colors import BoundaryNorm

from reports.chart import COLOUR_MAP, Chart, canvas, styled
from theory.support.numeric import fast
from theory.takeover.formulas import DECAY, EXACT, GROWTH, P0, r, t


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
