"""Proportionate and ranking selections side by side."""

import theory
from reports.chart import Chart, canvas, legend_below, series, styled
from theory.selections import Selection
from theory.takeover.regimes import USUAL_SELECTIONS

SIZE, LAST = 1000, 28
SIZES = tuple(10**k for k in range(1, 10))


@styled()
def selections_chart() -> Chart:
    """The share from one copy, and the takeover generation against the size."""
    tables = [theory.takeover_table(n) for n in SIZES]
    figure, (left, right) = canvas(1, 2, height=2.6)
    rows = []
    for i, each in enumerate(USUAL_SELECTIONS):
        law = {"selection": each} if isinstance(each, Selection) else {"ratio": each}
        schedule, name = theory.Schedule(size=SIZE, **law), tables[0].times[i].selection
        shares = [schedule.proportion(t) for t in range(LAST + 1)]
        times = [table.times[i].generation for table in tables]
        left.plot(shares, label=name, markersize=3, **series(i, markers=True))
        right.semilogx(SIZES, times, markersize=3, **series(i, markers=True))
        rows += [
            {"selection": name, "size": SIZE, "t": t, "share": x} for t, x in enumerate(shares)
        ]
        rows += [
            {"selection": name, "size": n, "t": t, "share": 1 - 1 / n}
            for n, t in zip(SIZES, times, strict=True)
        ]
    left.set(xlabel="generation $t$", ylabel=f"share, from one copy in {SIZE}")
    right.set(xlabel="population size $n$", ylabel="generation of takeover", ylim=(0, None))
    legend_below(figure)
    caption = (
        "Takeover from one copy in an infinite population. The power law lifts a rare allele "
        "fastest and then displaces the last rivals slowly; a tournament does the opposite."
    )
    return Chart("takeover-selections", figure, caption, rows)
