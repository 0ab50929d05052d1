"""148 ordinary settings, with mean runtimes from a simulator that shares no code with evobound.

``error`` is the mean's relative standard error, and ``source`` says whether it comes from plain
runs or from splitting. ``upper`` and ``lower`` are the bounds of release 0.2.0, and ``method`` is
that of its upper one. tests/make_atlas.py computes the means.
"""

import csv
import math
from pathlib import Path
from typing import NamedTuple

from theory import EA, error_threshold
from theory.model.spec import problem_named, selection_named


class Row(NamedTuple):
    ea: EA
    problem: object
    mean: float
    error: float
    source: str
    upper: float = math.inf
    lower: float = 0
    method: str = ""

    def assert_enclosed(self, both):
        """Within four standard errors, and no looser than the release: by 1%, or 5% for a chain."""
        least, most = both.mean
        assert self.lower / 1.01 <= least <= self.mean * (1 + 4 * self.error), str(self)
        allowed = self.upper * (1.05 if self.method == "chain" else 1.01)
        assert self.mean * (1 - 4 * self.error) <= most <= allowed, str(self)

    @property
    def of_threshold(self):
        """χ as a share of the error threshold."""
        return float(self.ea.chi) / float(error_threshold(self.ea.selection, self.ea.lam))

    def __str__(self):
        return f"{self.ea} on {self.problem}"


def _row(line):
    return Row(
        EA(selection_named(line["selection"]), line["lam"], line["chi"]),
        problem_named(line["problem"], n=line["n"], r=line["r"] or None),
        float(line["mean"]),
        float(line["error"]),
        line["source"],
        float(line["upper"]),
        float(line["lower"]),
        line["method"],
    )


_LINES = Path(__file__).with_name("atlas.csv").read_text("utf-8").splitlines()
ATLAS = [_row(line) for line in csv.DictReader(_LINES)]
