"""105 deceptive settings with their mean runtimes, and a way to draw more like them.

``source`` says whether a mean is exact, from 1000 runs, or from `sim.estimate_runtime`, and
``error`` is its relative standard error. ``released_upper`` is the upper bound of release 0.2.0
over the mean, and ``released_lower`` the mean over its lower bound.
"""

import csv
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
    released_upper: float
    released_lower: float

    def __str__(self):
        return f"{self.ea} on {self.problem}"


def _row(line):
    keys = {key: line[key] for key in ("n", "r", "offset") if line[key]}
    return Row(
        EA(selection_named(line["selection"]), line["lam"], line["chi"]),
        problem_named(line["problem"], **keys),
        float(line["mean"]),
        float(line["error"]),
        line["source"],
        float(line["released_upper"]),
        float(line["released_lower"]),
    )


def random_setting(rng, lam):
    """An EA with this λ, at 0.3 to 0.9 of its error threshold, and a problem with a valley."""
    n = int(rng.integers(24, 71))
    problem = [
        problem_named("cliff", n=n, r=int(rng.integers(3, 9))),
        problem_named("cliff", n=n // 2),
        problem_named("hurdle", n=n, r=int(rng.integers(3, 6))),
        problem_named("offsetjump", n=n, r=int(rng.integers(4, 7)), offset=7 * n // 10),
        problem_named("plateau", n=n, r=int(rng.integers(3, 6))),
        problem_named("trap", n=n // 3),
    ][rng.integers(6)]
    selection = selection_named(
        [
            f"power-law:{rng.integers(3, 9) / 10}",
            f"tournament:{rng.integers(2, 7)}",
            f"linear-ranking:{rng.integers(15, 21) / 10}",
            f"truncation:{rng.choice([4, 5, 10])}",
        ][rng.choice(4, p=[0.35, 0.35, 0.1, 0.2])]
    )
    chi = round(float(error_threshold(selection, lam)) * rng.uniform(0.3, 0.9), 2)
    return EA(selection, lam, chi), problem


_LINES = Path(__file__).with_name("valleys.csv").read_text("utf-8").splitlines()
VALLEYS = [_row(line) for line in csv.DictReader(_LINES)]
