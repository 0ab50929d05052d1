"""Means and medians with their intervals and certified bands, as every curve is drawn.

What is proved leads: an exact value is a bold line, and a range is a pale ribbon that stays visible
however thin it is. The runs stand back as small markers, unless they are all there is.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator
from matplotlib.transforms import offset_copy

from reports.chart import COLOURS, MARKERS, series
from sim.studies.formulas import Formula, latex_name
from theory.support.arguments import plain
from theory.support.display import digits
from theory.support.numeric import real
from verify.capped import Mark

#: How far a scale reaches above the largest runtime, so that a loose bound does not flatten it.
LOG_HEADROOM, LINEAR_HEADROOM = 100, 1.5
#: Divided runtimes get a linear scale from 0, unless they spread by more than this factor.
LINEAR_SPREAD = 12
#: matplotlib's logarithmic scale overflows not far above this.
LARGEST = 1e250
#: Within this factor, a logarithmic scale has its ticks at 1, 2 and 5.
FEW_DECADES = 100
MOST_TICKS, MOST_MARKERS = 8, 14
#: Whole numbers up to here, such as Jump's r, get a linear axis.
MOST_COUNTED = 20
DODGE = 1.7  # points between the markers of two curves at one place
CUT_SHORT = {"median": "median above the budget", "mean": "at least (budget hit)"}
MINUS_INFINITY = "best fitness −∞"

ALPHA = 0.2
_ARROW: dict[str, Any] = {"linestyle": "", "markersize": 7, "markeredgewidth": 0.3}
_HOLLOW: dict[str, Any] = {"linestyle": "", "markerfacecolor": "white", "markeredgewidth": 0.7}
#: Its marker points to where the truth is.
_ONE_SIDED: dict[str, Any] = {"linewidth": 0.6, "markersize": 6, "markeredgewidth": 0.6}


def divisor(per: Formula | None, numbers: Mapping[str, Any]) -> Any:
    """The value of the formula that an axis is divided by."""
    value = 1 if per is None else per.at(numbers)
    if per is not None and value <= 0:
        place = ", ".join(f"{name}={plain(numbers[name])}" for name in sorted(per.names))
        raise ValueError(f"per must be positive, but {per.text!r} is {digits(value)} at {place}")
    return real(value)


class Panel:
    """Axes for curves of marks, whose vertical scale suits the ``marks``.

    The ``kind`` "fitness" has a plain scale. Runtimes get a logarithmic one, or one from 0 if they
    are "divided". ``keys`` collects the legend's entries for all that is not a curve.
    """

    def __init__(
        self, axes: Axes, marks: Sequence[Mark], kind: str, statistic: str = "mean"
    ) -> None:
        self.axes, self.statistic, self.scale, self.ceiling = axes, statistic, "", LARGEST
        self.keys: dict[str, Artist] = {}
        runs = [x for mark in marks for x in (mark.value, mark.at_least) if x < LARGEST]
        known = runs + [mark.lower for mark in marks if 0 < mark.lower < LARGEST]
        if kind == "divided" and runs and 0 < max(known) <= LINEAR_SPREAD * min(runs):
            self.scale, self.ceiling = "linear", LINEAR_HEADROOM * max(known)
        elif kind != "fitness":  # an optimum in the first population costs no runtime
            self.scale = "log" if all(x > 0 for x in runs) else "symlog"
            self.ceiling = LOG_HEADROOM * (max(known, default=0) or 1)

    def draw(self, marks: Sequence[Mark], index: int, count: int, **changes: Any) -> Artist:
        """Draw the index-th of ``count`` curves, and return its key for a legend."""
        marks, line = sorted(marks, key=lambda mark: mark.x), series(index)
        look = line | {"marker": MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]} | changes
        key, colour = Line2D([], [], **look), {"color": line["color"]}
        x, value, low, high, at_least, lower, upper, estimated = np.array(marks, float).T
        value[value > self.ceiling] = np.nan
        is_exact = np.array([mark.is_exact for mark in marks])
        if (upper <= self.ceiling)[np.isfinite(lower)].any():
            look |= {"markersize": 3, "linewidth": 0 if is_exact.all() else 0.6}
        # A dense curve has markers at a few places, which differ from those of the next curve.
        stride = math.ceil(len(x) / MOST_MARKERS)
        shown = np.arange(len(x))[::-1] % stride == index * stride // count
        by_runs, known = (
            shown & np.isfinite(value) & (estimated == 0),
            shown & np.isfinite(value + low + high),
        )
        drawn = [
            *self.axes.plot(x, np.fmin(value, at_least), markevery=by_runs, zorder=3, **look),
            self.axes.vlines(x[known], low[known], high[known], linewidth=0.6, zorder=3, **colour),
        ]
        hollow = colour | _HOLLOW | {"marker": key.get_marker() or "o", "zorder": 4}
        drawn += self._add("rare-event estimate", x, value, estimated > 0, hollow)
        hollow |= {"marker": "^", "markersize": 5}
        drawn += self._add(CUT_SHORT[self.statistic], x, at_least, shown & (at_least >= 0), hollow)
        below = (
            colour
            | _ARROW
            | {"marker": r"$\downarrow$", "transform": self.axes.get_xaxis_transform()}
        )
        drawn += self._add(MINUS_INFINITY, x, 0 * x + 0.04, shown & (value == -np.inf), below)
        shift = (index - (count - 1) / 2) * DODGE * min(1, 6 / count) if stride == 1 else 0
        figure: Any = self.axes.figure
        for artist in drawn:
            artist.set_transform(offset_copy(artist.get_transform(), figure, shift, units="points"))
        self._draw_bounds(x, lower, upper, is_exact, shown, line)
        return key

    def _draw_bounds(
        self, x: Any, lower: Any, upper: Any, is_exact: Any, shown: Any, line: Any
    ) -> None:
        sought, colour = ~np.isnan(np.fmax(lower, upper)), {"color": line["color"]}
        x, lower, upper, is_exact, shown = (y[sought] for y in (x, lower, upper, is_exact, shown))
        is_band, tick = (
            (lower <= self.ceiling) & ~np.isnan(upper),
            {"marker": "_", "markersize": 12},
        )
        if (is_band & ~is_exact).any():
            self.keys["certified range"] = Patch(color="grey", alpha=1.5 * ALPHA, linewidth=0)
            ends = lower, np.minimum(upper, self.ceiling)
            # A stroke of the same pale colour gives a thin band a width, and a lone one a bar.
            ribbon = {"color": line["color"], "alpha": ALPHA, "linewidth": 2.2 if len(x) > 1 else 8}
            self.axes.fill_between(x, *ends, where=is_band, **ribbon)
        else:
            exact = line | {"linewidth": 1.5} | (tick if len(x) == 1 else {})
            self._add(f"exact {self.statistic}", x, upper, is_band, exact)
        one_sided = colour | _ONE_SIDED | {"markevery": shown}
        self._add(
            "upper bound",
            x,
            upper,
            np.isnan(lower) & (upper <= self.ceiling),
            one_sided | {"marker": "1"},
        )
        self._add(
            "lower bound",
            x,
            lower,
            np.isnan(upper) & (lower <= self.ceiling),
            one_sided | {"marker": "2"},
        )
        beyond = shown & (np.fmax(lower, upper) > self.ceiling)
        self._add(
            "bound off scale",
            x,
            0 * x + self.ceiling,
            beyond,
            colour | _ARROW | {"marker": r"$\uparrow$"},
        )

    def _add(self, key: str, x: Any, y: Any, where: Any, look: dict[str, Any]) -> list[Any]:
        """Draw some of the points, if there are any, and enter their look in ``keys``."""
        if not where.any():
            return []
        grey = {
            "color": "dimgrey",
            "markevery": None,
            "linestyle": look.get("linestyle", "-") and "-",
        }
        self.keys[key] = Line2D([], [], **look | grey)
        return self.axes.plot(x, np.where(where, y, np.nan), **look)

    def finish(self, label: str) -> None:
        """Set the vertical axis, once everything is drawn."""
        axes = self.axes
        axes.set_yscale(
            self.scale or "linear", **({"linthresh": 1} if self.scale == "symlog" else {})
        )
        axes.set_ylabel(label)
        low, high = axes.set_ylim(bottom=0 if self.scale == "linear" else None)
        if self.scale == "log" and high < min(FEW_DECADES * low, 1e6):
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter(lambda y, _: digits(y, 4))
            axes.yaxis.set_minor_formatter(NullFormatter())


def set_x_axis(axes: Axes, key: str, values: Sequence[float]) -> None:
    """An axis for the sorted values of a setting, logarithmic if they grow by factors."""
    axes.set_xlabel(f"${latex_name(key)}$")
    first, middle, last = values[0], np.median(values), values[-1]
    are_whole = all(value == int(value) for value in values)
    is_wide = 0 < 4 * first <= last and not (are_whole and last <= MOST_COUNTED)
    if is_wide and middle < ((first + last) / 2 + math.sqrt(first * last)) / 2:
        axes.set_xscale("log")
        if len(values) <= MOST_TICKS or last < 100 * first:
            ticks = values[:: math.ceil(len(values) / MOST_TICKS)]
            axes.set_xticks(ticks, [digits(tick, 4) for tick in ticks])
            axes.xaxis.set_minor_locator(NullLocator())
    elif are_whole:
        axes.locator_params("x", integer=True)
