"""Noever and Baskaran's Figure 1."""

from typing import Any

import numpy as np

import theory
from reports.chart import COLOURS, Chart, canvas, series, styled

RATIO, START, DOUBLINGS = 1.1, 0.01, 7


def curve_of(law: Any, *arguments: float) -> Any:
    """A function of the ratio, the arguments and t, up to the last doubling."""
    return np.array([float(law(RATIO, *arguments, t)) for t in range(2**DOUBLINGS)])


@styled()
def series_chart() -> Chart:
    """The curves, marked where the product form gives them."""
    marks = [2**q - 1 for q in range(1, DOUBLINGS + 1)]
    marked = {"marker": "o", "markevery": marks, "markerfacecolor": COLOURS[1], **series(0)}
    figure, (left, right) = canvas(1, 2, height=2.5)
    left.plot(curve_of(theory.proportion, START), label="$P_t$", **marked)
    right.plot(curve_of(theory.series_through), label="$G_t$, $t+1$ terms", **marked)
    right.plot(curve_of(theory.series_before), label="$H_t$, $t$ terms", **series(2))
    left.set(xlabel="generation $t$", ylabel="share $P_t$")
    right.set(xlabel="generation $t$", ylabel="sum of $r^{-i}$")
    right.legend(loc="lower right")
    caption = (
        f"Noever and Baskaran's Figure 1, at r = {RATIO} and P_0 = {START}. Dots mark t = 2^q − "
        "1, where G_t is a product of q factors."
    )
    return Chart("takeover-series", figure, caption)
