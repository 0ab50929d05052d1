"""Figures 3 and 4 of Dang et al. 2022: box plots for Funnel and for NK landscapes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from reports.chart import Chart, Sheet, canvas, legend_below, series
from reports.figures import chart
from verify.funnel import Race, scaled_runtime, short_name
from verify.nk import Contest, N

HEADROOM = 10  # how far above the longest run the bounds are drawn


def grouped_boxes(figure: Sheet, groups: Mapping[int, Mapping[str, NDArray[Any]]]) -> Any:
    """A box for each named sample in each group, marked at its median. Returns their places."""
    (axes,) = figure.axes
    names = list(next(iter(groups.values())))
    step = 0.84 / len(names)
    places = np.arange(len(groups))[:, None] + (np.arange(len(names)) - (len(names) - 1) / 2) * step
    for index, name in enumerate(names):
        look: dict[str, Any] = series(index, markers=True) | {"linestyle": ""}
        line = {"color": look["color"], "linewidth": 0.7}
        at, samples = places[:, index], [group[name] for group in groups.values()]
        axes.boxplot(
            samples,
            positions=at,
            widths=0.8 * step,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": to_rgba(look["color"], 0.2), "edgecolor": look["color"]},
            medianprops=line,
            whiskerprops=line,
            capprops=line,
            flierprops={"marker": ".", "markersize": 2, "markeredgecolor": look["color"]},
        )
        axes.plot(at, [np.median(sample) for sample in samples], **look, markersize=3, label=name)
    axes.set_xticks(range(len(groups)), map(str, groups))
    axes.set_xlim(-0.55, len(groups) - 0.45)
    return places.ravel(), 0.8 * step


@chart.register
def funnel_chart(race: Race) -> Chart:
    figure, axes = canvas(height=3)
    # A run that hit the budget is drawn at it.
    groups = {
        n: {
            short_name(x.algorithm): scaled_runtime(np.minimum(x.runtime, x.budget), n)
            for x in group
        }
        for n, group in race.by_n.items()
    }
    places, width = grouped_boxes(figure, groups)
    ends = [(x.lower or 0, x.bound or np.inf) for x in race.verdicts]
    scales = [scaled_runtime(1, x.problem.n) for x in race.everything]
    least, most = np.array(ends, float).T * scales
    top = HEADROOM * axes.dataLim.ymax
    look: Any = {"color": "0.88", "zorder": 0, "label": "certified range of the mean"}
    axes.bar(places, np.minimum(most, top) - least, width, least, **look)
    beyond = places[most > top]
    axes.plot(beyond, [top] * len(beyond), "k^", mfc="none", label="upper bound off the scale")
    axes.use_sticky_edges = False
    legend_below(figure)
    axes.set(xlabel="$n$", ylabel=r"runtime / $(n^2 \ln n)$", yscale="log")
    axes.set_title("Funnel (our reconstruction)")
    data = [
        {"problem": "funnel (our reconstruction)", "n": x.problem.n, "algorithm": str(x.algorithm)}
        | {"run": index, "runtime": runtime, "scaled_runtime": scaled_runtime(runtime, x.problem.n)}
        | {"lower_bound": float(lower), "upper_bound": float(upper)}
        for x, (lower, upper) in zip(race.everything, ends, strict=True)
        for index, runtime in enumerate(x.runtime.tolist())
    ]
    unsolved = sum(int(np.sum(~runs.solved)) for runs in race.everything)
    caption = (
        "Runtimes on our reconstruction of Funnel with λ = 10000 ln n, after Figure 3 of Dang et "
        f"al. 2022. Boxes span the quartiles. {race.scale}"
    )
    if unsolved:
        caption += f" {unsolved} runs that hit the budget are drawn at it."
    return Chart("funnel", figure, caption, data)


@chart.register
def nk_chart(contest: Contest) -> Chart:
    figure, axes = canvas(height=3)
    grouped_boxes(figure, contest.best)
    legend_below(figure)
    axes.set(xlabel="$k$", ylabel="best fitness")
    axes.set_title(f"NK with n = {N}: {contest.size}")
    data = [
        {"k": k, "algorithm": name, "instance": instance, "best_fitness": value}
        for k, best in contest.best.items()
        for name, values in best.items()
        for instance, value in enumerate(values.tolist(), 1)
    ]
    caption = (
        "The best fitness within the budget, after Figure 4 of Dang et al. 2022. "
        f"Boxes span the quartiles. {contest.scale}"
    )
    return Chart("nk", figure, caption, data)
