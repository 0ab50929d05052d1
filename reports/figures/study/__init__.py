"""The figures of a user's study."""

from dataclasses import replace

from reports.chart import Chart
from reports.figures import chart
from reports.figures.study.curves import curve_charts
from reports.figures.study.ecdf import ecdf_charts
from reports.figures.study.heat_maps import heat_map_charts
from reports.figures.study.layout import Layout
from verify.studies import Findings


def study_charts(findings: Findings) -> list[Chart]:
    """Runtime against the swept parameters, then the ECDF.

    Problems whose optimum is unknown get the same of their best fitness.
    """
    charts = []
    for timed in (True, False):
        if points := tuple(point for point in findings.points if point.has_optimum == timed):
            layout = Layout(replace(findings, points=points))
            charts += (heat_map_charts if len(layout.axes) > 1 else curve_charts)(layout)
            charts += ecdf_charts(layout)
    return charts


@chart.register
def _first_chart(findings: Findings) -> Chart:
    return study_charts(findings)[0]
