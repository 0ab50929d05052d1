"""A topic's part of the report, and its form for the typesetter.

Each topic has a file here, whose ``section`` is a function from a `Lab` to a `Section`.
"""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import matplotlib
import sympy
import typst
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from reports.chart import Chart
from reports.chart.fonts import lacking_in
from reports.formats import write_csv
from reports.saving import draw, figure_bytes
from theory.support.display import Table, cell_text, is_formula, latex
from verify import Lab as Lab


@dataclass(frozen=True)
class Section:
    """Shown in this order. Text is plain, never markup; each formula comes with its label.

    ``findings`` and ``lead`` go to the report's first page: a sentence or two with the topic's
    main result, and a chart that shows it.
    """

    title: str
    paragraphs: Sequence[str]
    formulas: Mapping[str, sympy.Basic] | Sequence[tuple[str, sympy.Basic]] = ()
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    findings: Sequence[str] = ()
    lead: Chart | None = None

    def render(self, folder: Path) -> dict[str, Any]:
        """Write each chart's files into a scratch folder, and return the section as plain data."""
        pairs = self.formulas.items() if isinstance(self.formulas, Mapping) else self.formulas
        return {
            "title": self.title,
            "findings": list(self.findings),
            "leads": [_chart(self.lead, folder)] if self.lead else [],
            "paragraphs": list(self.paragraphs),
            "formulas": [(label, _mathematics(x)) for label, x in pairs],
            "tables": [_table(table) for table in self.tables if table.rows or table.notes],
            "charts": [_chart(chart, folder) for chart in self.charts],
        }


_PAGE = b"""#set document(date: none)
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg))"""
#: A PNG's chunk for 200 dots an inch, which typst leaves out, and the length of what precedes it.
_RESOLUTION, _HEADER = b"\0\0\0\tpHYs\0\0\x1e\xc2\0\0\x1e\xc2\x01n\xd0u>", 33
_fonts = cache(lambda: typst.Fonts(False, False, [Path(matplotlib.get_data_path(), "fonts")]))


def _chart(chart: Chart, folder: Path) -> dict[str, str]:
    """matplotlib draws it once, as SVG. typst makes both files of that in a fifth of its time."""
    rows, figure = chart.rows, draw(chart)
    write_csv(folder / f"{chart.name}.csv", list({key: None for row in rows for key in row}), rows)
    figure.set_layout_engine(None)  # it is laid out
    svg = figure_bytes(figure, "svg").decode()
    if lacking_in("DejaVu Sans", svg):  # typst would choose other fonts than matplotlib measured
        pdf, png = figure_bytes(figure, "pdf"), figure_bytes(figure, "png")
    else:
        page: Any = partial(typst.compile, _PAGE, font_paths=_fonts(), sys_inputs={"svg": svg})
        pdf, png = page(), page(format="png", ppi=200)
        png = png[:_HEADER] + _RESOLUTION + png[_HEADER:]
    (folder / f"{chart.name}.png").write_bytes(png)
    (folder / f"{chart.name}.pdf").write_bytes(pdf)
    return {"file": f"/{chart.name}.pdf", "caption": chart.caption}


def _table(table: Table) -> dict[str, Any]:
    rows = [[_mathematics(x) if is_formula(x) else cell_text(x) for x in row] for row in table.rows]
    return table.record() | {"rows": rows}


def _mathematics(formula: Any) -> dict[str, str]:
    """A formula as SVG, set by matplotlib's mathtext so that a report needs no TeX."""
    svg, tex = io.StringIO(), _display_style(_plain_brackets(latex(formula)))
    style: Any = {"savefig.transparent": True, "svg.fonttype": "path", "svg.hashsalt": "evobound"}
    with matplotlib.rc_context(style):
        math_to_image(f"${tex}$", svg, FontProperties(size=11, math_fontfamily="cm"), format="svg")
    return {"svg": svg.getvalue()}


def _plain_brackets(tex: str) -> str:
    """Ordinary brackets around a line of symbols, where mathtext would shrink them to fit."""
    return re.sub(r"\\left\(((?:(?!\\left|\\right|\\frac).)*)\\right\)", r"(\1)", tex)


def _display_style(tex: str) -> str:
    """Full-size fractions outside braces, as LaTeX sets a displayed formula; mathtext does not."""
    first, *rest = tex.split(r"\frac")
    for part in rest:
        is_outermost = first.count("{") == first.count("}")
        first += (r"\dfrac" if is_outermost else r"\frac") + part
    return first
