"""The map of where the power law is proved faster or slower than its rivals."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from matplotlib.patches import Patch

from reports.chart import COLOURS, Chart, canvas, legend_below
from theory import Comparison
from theory.support.display import digits

#: The look of a cell, by the sign of the power law's proved advantage.
_CELLS: dict[int, dict[str, Any]] = {
    1: {"facecolor": COLOURS[4], "label": "the power law is proved faster, by at least (+)"},
    -1: {"facecolor": "#F6C76B", "label": "it is proved slower, by at least (−)"},
    0: {"facecolor": "0.93", "label": "neither is proved"},
}


def advantage(comparison: Comparison) -> int:
    """1 if the first algorithm is proved faster, −1 if the second is, and otherwise 0."""
    if comparison.faster is None:
        return 0
    return 1 if comparison.faster == comparison.enclosures[0].ea else -1


def tally(rival: str, comparisons: Collection[Comparison]) -> str:
    """How the comparisons of the power law with one rival came out, in a sentence."""
    parts = []
    for sign in (1, -1):
        factors = [x.factor for x in comparisons if x.factor and advantage(x) == sign]
        most = digits(max(factors, default=0), 2, "down")
        parts.append(f"{len(factors)} (by a factor of up to {most})" if factors else "none")
    return f"Against the {rival}, it is proved faster in {parts[0]} and slower in {parts[1]}."


def faster_map(
    name: str,
    panels: Mapping[str, Mapping[tuple[Any, Any], Comparison]],
    labels: tuple[str, str],
    caption: str,
) -> Chart:
    """A panel for each rival, with a cell for each comparison at its (x, y), under these labels."""
    xs, ys = ([*dict.fromkeys(x)] for x in zip(*next(iter(panels.values())), strict=True))
    figure, each = canvas(1, len(panels), height=1.1 + 0.25 * len(ys), sharey=True)
    rows = []
    for axes, (rival, comparisons) in zip(each, panels.items(), strict=True):
        for place, found in comparisons.items():
            x, y, sign = xs.index(place[0]), ys.index(place[1]), advantage(found)
            axes.bar(x, 0.94, 0.94, bottom=y - 0.47, color=_CELLS[sign]["facecolor"])
            if found.factor:
                text = ("+" if sign > 0 else "−") + _short(float(found.factor))
                axes.text(x, y, text, ha="center", va="center", fontsize=min(8, 36 / len(xs)))
            outcome = {"rival": rival, "advantage": sign, "factor": found.factor}
            rows.append(dict(zip(labels, place, strict=True)) | outcome)
        axes.set_xticks(range(len(xs)), map(str, xs))
        axes.set_yticks(range(len(ys)), map(str, ys))
        axes.set(xlabel=labels[0], title=f"against the {rival}", frame_on=False)
        axes.margins(0.06, 0)
        axes.tick_params(length=0)  # a tick would pass for a minus sign
    each[0].set_ylabel(labels[1])
    legend_below(figure, [Patch(**look) for look in _CELLS.values()])
    return Chart(name, figure, caption, rows)


def _short(factor: float) -> str:
    """At most three characters or so, rounded down."""
    if factor < 1000:
        return digits(factor, 3 if factor < 1.1 else 2, "down")
    power = math.floor(math.log10(factor))
    return f"{int(factor / 10**power)}e{power}"
