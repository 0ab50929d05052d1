"""Means and medians with their intervals and certified bands, as every curve is drawn.

What is proved leads: an exact value is a bold line, and a range is a pale ribbon that stays visible
however thin it is. The runs stand back, as small markers on a thin line.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy

from reports.chart import MARKERS, series
from sim.studies.formulas import Formula, latex_name
from theory.support.arguments import plain
from theory.support.display import digits
from theory.support.numeric import real
from verify.statistics import Mark

#: How far a scale reaches above the largest runtime, so that a loose bound does not flatten it.
LOG_HEADROOM, LINEAR_HEADROOM = 100, 1.5
#: Divided runtimes get a linear scale from 0, unless they spread by more than this factor.
LINEAR_SPREAD = 12
#: matplotlib's logarithmic scale overflows not far above this.
LARGEST = 1e250
#: Within this factor, a logarithmic scale has labels between the powers of ten.
FEW_DECADES = 100
MOST_TICKS, MOST_MARKERS = 10, 14
#: Whole numbers up to here, such as Jump's r, get a linear axis.
MOST_COUNTED = 20
DODGE = 1.7  # points between the markers of two curves at one place
CUT_SHORT = {"median": "median above the budget", "mean": "at least (budget hit)"}
MINUS_INFINITY = "best fitness −∞"

ALPHA, THIN, BOLD = 0.2, 0.7, 1.6
_POINTS: dict[str, Any] = {"linestyle": "", "markeredgewidth": THIN, "markerfacecolor": "white"}
_ARROW: dict[str, Any] = {"linestyle": "", "markersize": 7, "markeredgewidth": 0.3}
#: Its marker points to where the truth is.
_ONE_SIDED: dict[str, Any] = {"linewidth": THIN, "markersize": 6, "markeredgewidth": THIN}


def divisor(per: Formula | None, numbers: Mapping[str, Any]) -> Any:
    """The value of the formula that an axis is divided by."""
    value = 1 if per is None else per.at(numbers)
    if per is not None and value <= 0:
        place = ", ".join(f"{name}={plain(numbers[name])}" for name in sorted(per.names))
        raise ValueError(f"per must be positive, but {per.text!r} is {digits(value)} at {place}")
    return real(value)


class Panel:
    """Axes for curves of marks, whose vertical scale suits the ``marks``.

    The ``kind`` "fitness" has a plain scale. A "runtime" has a logarithmic one, and one from 0 if
    it is "divided". ``keys`` gets the legend's entry for all that is drawn.
    """

    def __init__(self, axes: Any, keys: dict[str, Any], marks: Sequence[Mark], kind: str) -> None:
        self.axes, self.keys, self.scale, self.ceiling = axes, keys, "", LARGEST
        runs = [x for mark in marks for x in (mark.value, mark.at_least) if x < LARGEST]
        known = runs + [mark.lower for mark in marks if 0 < mark.lower < LARGEST]
        if kind == "divided" and runs and 0 < max(known) <= LINEAR_SPREAD * min(runs):
            self.scale, self.ceiling = "linear", LINEAR_HEADROOM * max(known)
        elif kind != "fitness" and marks:  # an optimum in the first population costs no runtime
            self.scale = "log" if all(x > 0 for x in runs) else "symlog"
            self.ceiling = LOG_HEADROOM * (max(known, default=0) or 1)

    def draw(self, marks: Any, names: list[str], index: int, statistic: str, **look: Any) -> None:
        """Draw the marks of one of the curves, which has its name as its key."""
        columns = np.array(sorted(marks), float).reshape(-1, len(Mark._fields)).T
        x, value, low, high, at_least, lower, upper, estimated = columns
        value[value > self.ceiling] = np.nan
        sought = ~np.isnan(np.fmax(lower, upper))
        is_exact = 0 < sought.sum() == sum(mark.is_exact for mark in marks)
        self._colour = {"color": series(index)["color"]}
        marker = MARKERS[(index + index // len(MARKERS)) % len(MARKERS)]
        look = {**series(index), "marker": marker, "markersize": 3.5, **look}
        name = names[index] or f"{statistic} of the runs, 95% interval"
        width = 0 if is_exact and not names[index] else BOLD if is_exact else THIN
        self.keys[name] = Line2D([], [], linewidth=width, **look)
        # A dense curve has markers at a few places, which differ from those of the next curve.
        stride, count = math.ceil(len(x) / MOST_MARKERS) or 1, len(names)
        shown = np.arange(len(x))[::-1] % stride == index * stride // count
        look |= {"markevery": shown & np.isfinite(value) & (estimated == 0), "zorder": 3}
        drawn = self.axes.plot(x, np.fmin(value, at_least), lw=0 if is_exact else THIN, **look)
        bars = (y[shown & np.isfinite(value + low + high)] for y in (x, low, high))
        drawn.append(self.axes.vlines(*bars, linewidth=THIN, zorder=3, **self._colour))
        drawn += self._add("rare-event estimate", x, value, estimated > 0, _POINTS, marker)
        drawn += self._add(CUT_SHORT[statistic], x, at_least, shown & (at_least >= 0), _POINTS, "^")
        bottom = _ARROW | {"transform": self.axes.get_xaxis_transform()}
        reaches_it = (value == -np.inf) | (low == -np.inf) & (high < np.inf)
        drawn += self._add(MINUS_INFINITY, x, 0.04, shown & reaches_it, bottom, "$↓$")
        shift = (index - (count - 1) / 2) * DODGE * min(1, 6 / count) if stride == 1 < len(x) else 0
        for artist in drawn:
            moved = offset_copy(artist.get_transform(), self.axes.figure, shift, units="points")
            artist.set_transform(moved)
        x, lower, upper, shown = (y[sought] for y in (x, lower, upper, shown))
        is_band = (lower <= self.ceiling) & ~np.isnan(upper)
        if is_exact:
            exact = series(index) | {"linewidth": BOLD, "zorder": 2}
            self._add(f"exact {statistic}", x, upper, is_band, exact, "_" if len(x) == 1 else "")
        elif is_band.any():
            self.keys["certified range"] = Patch(color="grey", alpha=1.5 * ALPHA, linewidth=0)
            # A stroke of the same pale colour gives a thin band a width, and a lone one a bar.
            ribbon = self._colour | {"alpha": ALPHA, "linewidth": 2.2 if len(x) > 1 else 8}
            self.axes.fill_between(x, lower, np.minimum(upper, self.ceiling), is_band, **ribbon)
        alone = _ONE_SIDED | {"markevery": shown}
        self._add("upper bound", x, upper, np.isnan(lower) & (upper <= self.ceiling), alone, "1")
        self._add("lower bound", x, lower, np.isnan(upper) & (lower <= self.ceiling), alone, "2")
        beyond = shown & (np.fmax(lower, upper) > self.ceiling)
        self._add("bound off scale", x, self.ceiling, beyond, _ARROW, "$↑$")

    def _add(self, key: str, x: Any, y: Any, where: Any, look: Any, marker: str) -> list[Any]:
        """Draw some points of the latest curve, if there are any, and enter their look as a key."""
        if not where.any():
            return []
        look = {"marker": marker, "markersize": 12 if marker == "_" else 4.5, "zorder": 4} | look
        solid = {"linestyle": look.get("linestyle", "-") and "-", "markevery": None}
        self.keys[key] = Line2D([], [], **look | solid | {"color": "dimgrey"})
        return self.axes.plot(x, np.where(where, y, np.nan), **look | self._colour)

    def finish(self, label: str) -> None:
        """Set the vertical axis, once everything is drawn."""
        options = {"linthresh": 1} if self.scale == "symlog" else {}
        self.axes.set_yscale(self.scale or "linear", **options)
        self.axes.set_ylabel(label)
        low, high = self.axes.set_ylim(bottom=0 if self.scale == "linear" else None)
        if self.scale == "log":
            _label_between_powers(self.axes.yaxis, low, high)


def _label_between_powers(axis: Any, low: float, high: float) -> None:
    """A short logarithmic axis has too few powers of ten to read it by."""
    if high < min(FEW_DECADES * low, 1e6):
        subs = (1, 2, 5) if high > 15 * low else (1, 2, 3, 5, 7)
        ticks = LogLocator(subs=subs, numticks=99) if high > 3 * low else MaxNLocator(5)
        axis.set(major_locator=ticks, major_formatter=lambda y, _: digits(y, 4))
        axis.set_minor_locator(NullLocator())


def set_x_axis(axes: Any, key: str, values: Sequence[float]) -> None:
    """An axis for the sorted values of a setting, logarithmic if they grow by factors."""
    axes.set_xlabel(f"${latex_name(key)}$")
    first, middle, last = values[0], np.median(values), values[-1]
    are_whole = all(value == int(value) for value in values)
    is_wide = 0 < 4 * first <= last and not (are_whole and last <= MOST_COUNTED)
    if is_wide and middle < ((first + last) / 2 + math.sqrt(first * last)) / 2:
        axes.set_xscale("log")
        _label_between_powers(axes.xaxis, first, last)
        if MOST_TICKS * np.diff(np.log(values)).min() >= math.log(last / first):  # each has room
            axes.set_xticks(values, [digits(value, 4) for value in values])
            axes.xaxis.set_minor_locator(NullLocator())
    elif are_whole:
        axes.locator_params("x", integer=True)
