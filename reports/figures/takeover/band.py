"""A schedule's law, with the band in which finite populations move."""

from reports.chart import COLOURS, Chart, canvas, legend_below, literal, series
from reports.figures import chart
from verify.takeover import FiniteTakeover


@chart.register
def band_chart(result: FiniteTakeover) -> Chart:
    """The law, the runs that still hold the allele, and the share of runs that do not."""
    rows = result.band()
    column = {key: [row[key] for row in rows] for key in rows[0]}
    times, first = column["generation"], result.schedule.pieces[0]
    figure, (top, bottom) = canvas(2, height=3.5, sharex=True, height_ratios=(3, 1))
    top.plot(times, column["law"], label="infinite population", zorder=3, **series(0))
    top.plot(times, column["mean"], label="mean of all runs", **series(1))
    top.plot(times, column["median"], label="median of runs with a copy", **series(2))
    band = {"color": COLOURS[4], "alpha": 0.35, "linewidth": 0, "label": "their middle 90%"}
    top.fill_between(times, column["low"], column["high"], **band)
    top.set(ylabel="share of the allele", ylim=(-0.02, 1.02))
    bottom.fill_between(times, column["lost"], color=COLOURS[3], alpha=0.6, linewidth=0)
    bottom.set(xlabel="generation", ylabel="runs with\nno copy")
    bottom.set(ylim=(0, 1), xlim=(0, max(times[-1], 1)))
    bottom.yaxis.set_major_formatter(lambda y, _: f"{y:.0%}")
    for piece in result.schedule.pieces[1:]:
        for axis in (top, bottom):
            axis.axvline(piece.t, color="0.6", linewidth=0.6, linestyle=":", zorder=0)
    legend_below(figure)
    top.set_title(literal(f"{result.law.selection}, size {first.size}"))
    caption = "The law and simulated populations. Dotted lines mark the events of the schedule."
    return Chart("takeover-schedule", figure, caption, rows)
