"""The greatest sparsity against the density, and the rate that reaches it."""

from collections.abc import Mapping, Sequence

import numpy as np

from reports.chart import Chart, canvas, legend_below, literal, series, styled
from reports.figures import chart
from theory import Selection, Sparsity, max_sparsity
from theory.support.display import digits


@styled()
def sparsity_chart(
    curves: Mapping[Selection, Sequence[Sparsity]], crossings: Sequence[Sparsity] = ()
) -> Chart:
    """Figure 1 of Dang et al. 2022, with the crossings marked, beside the best χ."""
    figure, (left, right) = canvas(columns=2, height=2.8)
    for index, (selection, points) in enumerate(curves.items()):
        alphas = [x.alpha for x in points]
        left.plot(alphas, [float(x) for x in points], label=literal(selection), **series(index))
        right.plot(alphas, [x.chi for x in points], **series(index))
    if places := [(float(x.alpha), x.value) for x in crossings]:
        left.plot(*np.transpose(places), "ko", markerfacecolor="none", markeredgewidth=0.8)
        lines = [f"{x.selection} at α = {digits(x.alpha, 4)}" for x in crossings]
        text, arrow = "\n".join(["c = 0.9 overtakes", *lines]), {"arrowstyle": "-", "lw": 0.5}
        left.annotate(text, places[0], (0.04, 0.18), fontsize=8, arrowprops=arrow)
    left.set(ylabel=r"greatest sparsity $\varepsilon$", ylim=(-0.004, None))
    right.set(ylabel=r"best mutation rate $\chi^*$", yscale="log")
    right.yaxis.set_major_formatter("{x:g}")
    for axes in (left, right):
        axes.set(xlabel=r"density $\alpha$", xlim=(0, 1))
    legend_below(figure)
    rows = [
        {"selection": str(x.selection), "alpha": x.alpha, "epsilon": x.value}
        | {"lower": x.lower, "upper": x.upper, "chi": x.chi}
        for points in curves.values()
        for x in points
    ]
    caption = (
        "Left: the supremum of the ε that Theorem 9 admits, as in Figure 1 of Dang et al. 2022; "
        "circles mark where c = 0.9 overtakes the tournaments. Right: the rate χ at which it is "
        "approached."
    )
    return Chart("sparsity", figure, caption, rows)


@chart.register
def supremum_chart(found: Sparsity) -> Chart:
    """One supremum, on its curve against the density and on that against the mutation rate."""
    selection, alpha, n = found.selection, float(found.alpha), found.n
    alphas = sorted({alpha, *np.linspace(0.1, 1, 10).round(1).tolist()})
    by_alpha = [max_sparsity(selection, x, n=n) for x in alphas]
    best_chi = float(by_alpha[alphas.index(alpha)].chi or 1)
    factors = np.r_[np.linspace(0.1, 0.95, 18), 1 + np.geomspace(0.01, 2, 14)]
    chis = {float(f"{x:.3g}") for x in best_chi * factors}
    chis |= {best_chi, float(found.chi or best_chi)}
    by_chi = {
        chi: max_sparsity(selection, alpha, chi, n)
        for chi in sorted(chis)
        if n is None or 2 * chi <= n
    }
    figure, (left, right) = canvas(columns=2, height=2.7, sharey=True)
    left.plot(alphas, [float(x) for x in by_alpha], label="supremum", **series(0))
    right.plot(list(by_chi), [float(x) for x in by_chi.values()], **series(0))
    mark = series(3, markers=True) | {"linestyle": "", "clip_on": False, "zorder": 3}
    left.plot(alpha, float(found), label=f"this result: ε = {digits(found.value, 4)}", **mark)
    if found.chi is not None:
        right.plot(float(found.chi), float(found), **mark)
    left.set(title=r"at the best $\chi$", xlabel=r"density $\alpha$", xlim=(0, 1))
    left.set(ylabel=r"greatest sparsity $\varepsilon$", ylim=(0, None))
    right.set(title=rf"at $\alpha={alpha:g}$", xlabel=r"mutation rate $\chi$", xlim=(0, None))
    figure.suptitle(literal(selection if n is None else f"{selection}, n={n}"), fontsize="medium")
    legend_below(figure)
    return Chart("supremum", figure)
