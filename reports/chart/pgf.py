"""A figure as one PGF file, whose text LaTeX sets in the paper's own font.

matplotlib's PGF backend runs TeX to measure each text, hands it the text as markup, and puts
images in further files. This one needs no TeX, and text stays text.
"""

import io
import math
import re
from itertools import groupby
from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_pgf import RendererPgf
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Transform

from theory.support.display import MATH_SIGNS, is_settable, latex_text

#: Each pixel of an image becomes a rectangle, and TeX's memory holds about this many.
MOST_PIXELS = 20_000
_PICTURE = r"""%% A figure by evobound.
%% Load \usepackage{{pgf}} and \usepackage{{amsmath}}, and \input this file.
\begingroup%
\makeatletter%
\def\mathdefault#1{{#1}}%
\begin{{pgfpicture}}%
\pgfpathrectangle{{\pgfpointorigin}}{{\pgfqpoint{{{width:f}in}}{{{height:f}in}}}}%
\pgfusepath{{use as bounding box, clip}}%
{body}\end{{pgfpicture}}%
\endgroup%
"""


def to_pgf(figure: Figure) -> str:
    """The figure's PGF code."""
    body = io.StringIO()
    figure.draw(_Renderer(figure, body))
    width, height = figure.get_size_inches()
    return _PICTURE.format(width=width, height=height, body=body.getvalue())


def _tex(line: str, has_formulas: bool) -> str:
    if not has_formulas:
        return latex_text(line)
    parts = re.split(r"((?<!\\)\$.*?(?<!\\)\$)", line)  # text and formulas by turns
    parts[::2] = [latex_text(part.replace(r"\$", "$")) for part in parts[::2]]
    parts[1::2] = [part.translate(MATH_SIGNS) for part in parts[1::2]]
    return "{}".join(parts)


class _Renderer(RendererPgf):
    get_text_width_height_descent = RendererBase.get_text_width_height_descent

    def __init__(self, figure: Figure, file: io.StringIO) -> None:
        super().__init__(figure, file)
        # A text of several lines arrives line by line, without its alignment.
        self.alignments = {
            line: text.get_horizontalalignment()
            for text in figure.findobj(Text)
            for line in text.get_text().replace(r"\$", "$").split("\n")
        }

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Text | None = None,
    ) -> None:
        tex = _tex(s, bool(ismath))
        if not is_settable(s):  # another script goes in as outlines
            RendererBase.draw_text(self, gc, x, y, s, prop, angle, ismath)
            return
        # The paper's font has other widths than ours, so hold the text by the point it aligns at.
        alignment = mtext.get_horizontalalignment() if mtext else self.alignments.get(s, "left")
        share, anchor = {"left": (0, "left,"), "center": (0.5, ""), "right": (1, "right,")}[
            alignment
        ]
        along = share * self.get_text_width_height_descent(s, prop, ismath)[0]
        x, y = x + along * math.cos(math.radians(angle)), y + along * math.sin(math.radians(angle))
        points = prop.get_size_in_points()
        colour = ",".join(f"{part:f}" for part in gc.get_rgb()[:3])
        self.fh.write(
            rf"\pgftext[x={x / self.dpi:f}in,y={y / self.dpi:f}in,{anchor}base,rotate={angle:f}]"
            rf"{{\color[rgb]{{{colour}}}\fontsize{{{points:g}}}{{{points:g}}}\selectfont {tex}}}%"
            "\n"
        )

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        height, width = im.shape[:2]
        if height * width > MOST_PIXELS:
            raise ValueError(f"PGF holds images of at most {MOST_PIXELS} pixels: save it as PDF")
        to_page: Transform = Affine2D().translate(x, y)
        if transform is not None:  # which maps the unit square
            to_page = Affine2D().scale(1 / width, 1 / height) + transform + to_page
        gc.set_linewidth(0)
        for row, pixels in enumerate((im / 255).tolist()):
            column = 0
            for colour, equal in groupby(pixels):
                count = len(list(equal))
                if colour[3] > 0:
                    cell = Affine2D().scale(count, 1).translate(column, row)
                    self.draw_path(gc, Path.unit_rectangle(), cell + to_page, colour)
                column += count
