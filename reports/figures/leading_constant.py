"""The constant L(c, δ) of DELQ's Theorem 3, with its optimum."""

import numpy as np

import theory
from reports.chart import COLUMN, Chart, canvas, series, styled

EXPONENTS = (0.1, 0.3, 0.5, 0.7, 0.8)


@styled()
def leading_constant() -> Chart:
    figure, axes = canvas(width=1.6 * COLUMN, height=2.8)
    deltas, rows = np.geomspace(0.02, 20, 80).tolist(), []
    for index, c in enumerate(EXPONENTS):
        values = [theory.leading_constant(c, delta) for delta in deltas]
        axes.plot(deltas, values, label=f"$c={c}$", **series(index + 1))
        rows += [
            {"c": c, "delta": x, "L": y, "best": False} for x, y in zip(deltas, values, strict=True)
        ]
    best = [(theory.best_delta(c), theory.leading_constant(c)) for c in EXPONENTS]
    rows += [
        {"c": c, "delta": x, "L": y, "best": True}
        for c, (x, y) in zip(EXPONENTS, best, strict=True)
    ]
    axes.plot(*zip(*best, strict=True), "ko", label=r"least, at $\delta^*$")
    axes.axhline(
        float(theory.least_leading_constant()), color="0.4", lw=0.8, label="the limit $e^2$"
    )
    axes.set(xscale="log", yscale="log", xlabel=r"$\delta$", ylabel=r"$L(c,\delta)$", ylim=(4, 1e6))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=2.6)
    caption = "The constant of Theorem 3's leading terms, and its least value for each exponent c."
    return Chart("leading-constant", figure, caption, rows)
