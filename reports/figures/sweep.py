"""A sweep: a study's curves, beside a claimed bound and what one algorithm is compared with."""

from dataclasses import replace
from typing import Any

import numpy as np

from reports.chart import Chart, literal, series
from reports.figures import chart
from reports.figures.marks import LARGEST, Panel, divisor
from reports.figures.study import Measure, curve_charts
from sim.studies.formulas import Formula
from sim.studies.settings import symbol
from verify.statistics import Mark
from verify.studies.layout import Layout
from verify.sweeps import Sweep

#: On a logarithmic scale, no line to compare with is drawn higher than this.
CEILING = 1e100
#: What a single algorithm is set beside, by the columns of the sweep's rows.
COMPARED = {
    "power-law_bound": "power-law theorem",
    "classic_bound": "classic theorem",
    "leading_term": "leading term (not a bound)",
    "one_plus_one": "(1+1) EA at χ=1, exact",
}


@chart.register
def sweep_chart(sweep: Sweep, per: str | None = None) -> Chart:
    """The mean runtime along the sweep's parameter.

    Parameters
    ----------
    sweep
        From `verify.sweep`.
    per
        A formula that divides the vertical axis, such as "n^2 ln n".
    """
    layout = Layout(sweep.points, sweep.parameter, per, literal)
    claim = f"${sweep.claim.latex}$" if isinstance(sweep.claim, Formula) else literal(sweep.claim)

    def line(panel: Panel, points: Any, column: str, label: str, **look: Any) -> None:
        marks = [Mark(x.case.x, x.row().get(column) or np.nan) for x in points]
        scales = (divisor(layout.per, point.case.numbers) for point in points)
        x, y = np.array(list(map(Mark.over, marks, scales)))[:, :2].T
        ceiling = panel.ceiling if panel.scale == "linear" else max(panel.ceiling, CEILING)
        if (beyond := y > (LARGEST if column == "claimed_bound" else ceiling)).any():
            label += f", off scale at {symbol(sweep.parameter)}={x[beyond][0]:g}"
        if not np.isnan(y).all():
            (panel.keys[label],) = panel.axes.plot(x, np.where(beyond, np.nan, y), lw=1, **look)

    def beside(panel: Panel) -> None:
        for points in sweep.curves.values():
            line(panel, points, "claimed_bound", f"claim: {claim}", color="grey", ls=(0, (4, 2)))
        for index, column in enumerate(COMPARED if len(sweep.curves) == 1 else (), 1):
            look = series(index, markers=column.endswith("bound"))
            line(panel, sweep.points, column, COMPARED[column], **look, markerfacecolor="none")

    (drawn,) = curve_charts(Measure(layout, "mean"), "", beside)
    runs = max(point.statistics.runs for point in sweep.points)
    caption = f"{sweep.name}, for {'; '.join(sweep.curves)}, with {runs} runs. {drawn.caption}"
    return replace(drawn, name=f"runtime-{sweep.points[0].problem.name}", caption=caption)
