"""The fixed-target and the fixed-budget curves, side by side for each problem."""

from reports.chart import Chart, literal, styled
from reports.figures import chart
from reports.figures.marks import LARGEST, Panel
from reports.figures.study import pages
from sim.studies.settings import ALGORITHM_KEYS, phrase
from verify.progress import ProgressCurves
from verify.studies.layout import Layout

#: With more curves, each algorithm gets a row of its own, with a curve for each value of λ or χ.
MOST_CURVES = 6
CAPTION = (
    "The mean evaluations until each target, and the mean best fitness within each budget, with "
    "95% intervals. Bands and bold lines are certified bounds on the expectations."
)


@chart.register
def _first_chart(curves: ProgressCurves) -> Chart:
    return progress_charts(curves)[0]


@styled()
def progress_charts(curves: ProgressCurves) -> list[Chart]:
    """A row of two panels for each problem, with a curve for each algorithm."""
    layout, charts = Layout(curves.points, literal=literal), []
    along = [key for key in layout.axes if key in ALGORITHM_KEYS][:1]
    along = along if len(layout.names(())) > MOST_CURVES else []
    apart = {x: phrase(x.stated, along) or layout.name(x, ()) for x in curves.points}
    names = list(dict.fromkeys(apart.values()))
    for page in pages(layout, curves.title, along, named=bool(along), repeats=2):
        for (left, right), points in page.panels:
            times = Panel(left, page.keys, [x for p in points for x in p.fixed_target], "runtime")
            values = Panel(right, page.keys, [], "fitness")
            for point in points:
                index = names.index(apart[point])
                values.draw(point.fixed_budget, names, index, "mean")
                times.draw(point.fixed_target, names, index, "mean")
            times.finish("mean evaluations")
            is_drawn = all(x.value <= LARGEST for point in points for x in point.fixed_budget)
            values.finish("mean best fitness" + ("" if is_drawn else ", where below 1e250"))
            left.set_xlabel("target fitness")
            budgets = [mark.x for point in points for mark in point.fixed_budget]
            ends = 0.8 * min(budgets), 1.25 * max(budgets)
            right.set(xlim=ends, xscale="log", xlabel="budget in evaluations")
        data = [row for point in page.points for row in point.rows()]
        caption = " ".join([CAPTION, *curves.remarks])
        charts.append(page.chart("study-progress", caption, data, names))
    return charts
