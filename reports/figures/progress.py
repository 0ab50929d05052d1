"""The fixed-target and the fixed-budget curves, side by side for each problem."""

from reports.chart import Chart, literal, styled
from reports.figures import chart
from reports.figures.marks import Panel
from reports.figures.study.pages import pages
from verify.progress import ProgressCurves
from verify.studies.layout import Layout, split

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
    names = list(split(layout.points, lambda point: layout.name(point, ())))
    for page in pages(layout, curves.title, (), repeats=2):
        lines, keys = {}, {}
        for (left, right), points in page.panels:
            to_target = Panel(left, [x for point in points for x in point.fixed_target], "runtime")
            in_budget = Panel(right, [], "fitness")
            for point in points:
                i = names.index(layout.name(point, ()))
                if point.fixed_target:
                    to_target.draw(point.fixed_target, i, len(names))
                lines[i] = in_budget.draw(point.fixed_budget, i, len(names))
            to_target.finish("mean evaluations")
            in_budget.finish("mean best fitness")
            left.set(xlabel="target fitness")
            right.set(xlabel="budget in evaluations", xscale="log")
            keys |= to_target.keys | in_budget.keys
        keys = {
            names[i] or "mean of the runs, 95% interval": lines[i] for i in sorted(lines)
        } | keys
        data = [row for point in page.points for row in point.rows()]
        charts.append(
            page.chart("study-progress", keys, " ".join([CAPTION, *curves.remarks]), data)
        )
    return charts
