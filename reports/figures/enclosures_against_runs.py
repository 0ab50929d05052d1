"""Certified ranges, each over its simulated mean."""

from collections.abc import Sequence

from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from reports.chart import COLOURS, PAGE, Chart, canvas, legend_below, literal, styled
from verify.claims.runtime.bounds import Measured


@styled()
def enclosures_against_runs(cases: Sequence[Measured]) -> Chart:
    figure, axes = canvas(width=PAGE, height=0.55 + 0.14 * len(cases))
    measured = [(case.enclosure, case.verdict.mean) for case in cases if case.verdict.mean]
    places, rows = range(len(measured)), []
    for place, (enclosure, mean) in enumerate(measured):
        least, most = (float(end / mean.value) for end in enclosure.mean)
        certified = axes.barh(place, most - least, 0.7, left=least, color=COLOURS[4])
        spread = mean.high / mean.value - 1
        simulated = axes.errorbar(1, place, xerr=spread, fmt="k|", ms=5, lw=1)
        rows.append(
            {"problem": str(enclosure.problem), "algorithm": str(enclosure.ea)}
            | {"lower": enclosure.mean.least, "mean": mean.value, "upper": enclosure.mean.most}
        )
    labels = [literal(f"{x.problem}; {x.ea}") for x, _ in measured]
    axes.set_yticks(places, labels, fontsize="x-small")
    axes.use_sticky_edges = False
    axes.set(xscale="log", xlabel="expected runtime / simulated mean", ylim=(len(measured), -1))
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter=FuncFormatter(lambda x, _: f"{x:g}"),
        minor_formatter=NullFormatter(),
    )
    names = ["from the certified lower to the upper bound", "simulated mean, with its 95% interval"]
    legend_below(figure, [certified, simulated], names)
    caption = "What is proved of the expected runtime, against simulation."
    return Chart("enclosures", figure, caption, rows)
