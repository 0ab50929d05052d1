"""The figures of a user's study."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reports.chart import Chart, literal
from reports.figures import chart
from reports.figures.study.ecdf import ecdf_charts
from reports.figures.study.runtimes import Measure, curve_charts, heat_map_charts
from verify.studies import Findings
from verify.studies.layout import Layout


def study_charts(
    findings: Findings, x: str | None = None, per: str | None = None, statistic: str | None = None
) -> list[Chart]:
    """Runtime against the swept parameters, then the ECDF.

    Problems whose optimum is unknown get the same of their best fitness.

    Parameters
    ----------
    findings
        From `verify.studies.examine`.
    x
        The setting on the horizontal axis.
    per
        A formula that divides the vertical axis.
    statistic
        "mean" or "median". By default the mean, unless the budget hides it at most points.
    """
    return list(_charts(findings, x, per, statistic))


@chart.register
def _first(findings: Findings, x: Any = None, per: Any = None, statistic: Any = None) -> Chart:
    return next(_charts(findings, x, per, statistic))


def _charts(findings: Findings, x: Any, per: Any, statistic: Any) -> Iterator[Chart]:
    for is_timed in (True, False):
        if points := [point for point in findings.points if point.has_optimum == is_timed]:
            layout = Layout(points, x, per, literal)
            draw = heat_map_charts if len(layout.axes) > 1 else curve_charts
            for page in draw(Measure(layout, statistic), findings.title):
                yield replace(page, caption=" ".join([page.caption, *findings.remarks]))
            yield from ecdf_charts(layout, findings.title)
