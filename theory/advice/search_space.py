"""Local searches: over an EA's selection, λ and χ, or over any algorithm's χ alone."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads scipy.optimize, which is slow, at its first use

from theory.model.algorithms import EA, Algorithm
from theory.model.mutations import Bitwise, Mutation
from theory.model.spec import SELECTIONS, choose, selection_named
from theory.selections import PowerLaw, Selection, require_selection
from theory.support.arguments import MAX_LAM, rational, set_fields
from theory.support.numeric.search import minimise
from theory.support.progress import Progress

#: Each family's parameter, from its strongest selection to its weakest.
RANGES = {
    "power-law": (0.1, 0.9),
    "tournament": (8, 2),
    "linear-ranking": (2.0, 1.1),
    "truncation": (8.0, 1.5),
    "exponential-ranking": (8.0, 1.0),
}
CHI_RANGE = (0.02, 12.0)
SLOW_CHI = 0.2  # no search starts below, where climbs are long and bounds costly
STEPS = 100  # of the simplex search
SMALL_LAMS = range(1, 9)  # tried one by one, as a few parents behave unlike a large population
RATE_GRID, RATE_STEPS = 16, 22  # of the search over χ alone
HOPELESS = 1e300


class Family(NamedTuple):
    """Selections along a line: ``at(0)`` is the strongest and ``at(1)`` the weakest."""

    parameter: str | None
    at: Callable[[float], Selection]


def families(selection: Selection | str, c_range: Sequence[Any]) -> list[Family]:
    """What ``selection`` leaves open: one selection, one family, or "any"."""
    if isinstance(selection, str) and ":" in selection:
        selection = selection_named(selection)
    if not isinstance(selection, str):
        fixed = require_selection(selection)
        return [Family(None, lambda _: fixed)]
    low = rational("c_range[0]", c_range[0], above=0, below=1)
    high = rational("c_range[1]", c_range[1], least=low, below=1)
    ranges = RANGES | {"power-law": (float(low), float(high))}
    name = choose("selection", selection, [*RANGES, "any"])
    return [_family(x, *ranges[x]) for x in RANGES if name in (x, "any")]


def _family(name: str, strong: float, weak: float) -> Family:
    kind: Any = SELECTIONS[name]
    (parameter,) = kind.__dataclass_fields__

    def at(place: float) -> Selection:
        value = strong + place * (weak - strong)
        return kind(round(value) if isinstance(strong, int) else f"{value:.3g}")

    return Family(parameter, at)


def _bitwise(log_chi: float, most_chi: float, digits: int) -> Bitwise:
    return Bitwise(min(float(f"{math.exp(log_chi):.{digits}g}"), most_chi))


class Coordinates(NamedTuple):
    """Where a setting lies: its place in the family, ln χ, and a scale for λ."""

    place: float
    log_chi: float
    scale: float


class Space(NamedTuple):
    """The settings that a search may try. A λ or a mutation that is given stays fixed."""

    family: Family
    lam: int | None
    mutation: Mutation | None
    most_chi: float

    def ea_at(self, at: Coordinates) -> EA:
        selection = self.family.at(at.place)
        mutation = self.mutation or _bitwise(at.log_chi, self.most_chi, digits=3)
        log_lam = 2 * at.scale
        if isinstance(selection, PowerLaw):  # the best member gets about e^scale copies
            chi = mutation.chi if isinstance(mutation, Bitwise) else 1
            log_lam = float((at.scale + chi) / (1 - selection.c))
        lam = self.lam or min(MAX_LAM, round(math.exp(np.clip(log_lam, 0, 30))))
        return EA(selection, lam, mutation=mutation)

    def search(
        self, allowed: Callable[[EA], bool], cost: Callable[[EA], float], progress: Progress
    ) -> EA | None:
        """The cheapest allowed setting that the search finds."""
        limits = np.array([(0, 1), np.log([CHI_RANGE[0], self.most_chi]), (-15, 11)])
        starts = self._starts(allowed, limits[1])
        if not starts:
            return None
        task, tried = "searching settings", count()

        def score(at: Sequence[float]) -> float:
            progress(task, min(next(tried), STEPS + len(starts)), STEPS + len(starts) + 1)
            ea = self.ea_at(Coordinates(*at))
            return cost(ea) if allowed(ea) else HOPELESS

        best = np.array(min(starts, key=score))
        free = np.array([self.family.parameter is not None, not self.mutation, self.lam is None])

        if free.any():
            strides = np.diag([0.1, 0.3, 0.4]) * np.where(best < limits.mean(axis=1), 1, -1)
            simplex = np.vstack([best, best + strides[free]])[:, free]
            options = {"initial_simplex": simplex, "maxfev": STEPS, "xatol": 0.2, "fatol": 0.01}
            held, axes = best * ~free, np.eye(3)[free]
            search = partial(
                scipy.optimize.minimize, method="Nelder-Mead", bounds=limits[free], options=options
            )
            best[free] = search(lambda moved: score(held + moved @ axes), best[free]).x
        progress(task, 1, 1)
        ea = self.ea_at(Coordinates(*best))
        if self.lam is not None:
            return ea
        mild = Coordinates(starts[0].place, min(best[1], 0), 0)
        small = filter(allowed, (self._replace(lam=lam).ea_at(mild) for lam in SMALL_LAMS))
        if (rival := min([ea, *small], key=cost)) == ea:
            return ea
        refined = self._replace(lam=rival.lam).search(allowed, cost, progress)
        return min(rival, refined or rival, key=cost)

    def edges(self, ea: EA) -> list[str]:
        """The searched parameters that lie on an edge of their range."""
        ends = (self.family.at(0), self.family.at(1))
        on_edge = {
            self.family.parameter: ea.selection in ends,
            "χ": not self.mutation and float(ea.chi) in (CHI_RANGE[0], self.most_chi),
            "λ": self.lam is None and ea.lam in (1, MAX_LAM),
        }
        return [name for name, is_on in on_edge.items() if name and is_on]

    def _starts(self, allowed: Callable[[EA], bool], log_chis: Any) -> list[Coordinates]:
        """A few settings with the strongest selection that is allowed at some χ."""
        line = np.linspace(log_chis[0], log_chis[1], 40).tolist()
        for place in np.linspace(0, 1, 9).tolist():
            found = [x for x in line if allowed(self.ea_at(Coordinates(place, x, 2)))]
            if found:
                found = [x for x in found if x > math.log(SLOW_CHI)] or found
                few = found[len(found) // 12 :: 1 + len(found) // 5]
                return [Coordinates(place, x, scale) for x in few for scale in (1.5, 3)]
        return []


class Rates(NamedTuple):
    """An algorithm at every χ from the least of `CHI_RANGE` to ``most_chi``."""

    algorithm: Algorithm
    most_chi: float

    def search(
        self, allowed: Callable[[Any], bool], cost: Callable[[Any], float], progress: Progress
    ) -> Any:
        """The best of a grid over ln χ, refined to four digits."""
        if not isinstance(getattr(self.algorithm, "mutation", None), Bitwise):
            raise ValueError(
                f"algorithm must have a χ to search, like OnePlusOne(), not {self.algorithm!r:.60}"
            )
        tried = count(1)

        def at(log_chi: float) -> Algorithm:
            ea = copy.copy(self.algorithm)
            set_fields(ea, mutation=_bitwise(log_chi, self.most_chi, digits=4))
            return ea

        def score(log_chi: float) -> float:
            progress("searching χ", next(tried), RATE_GRID + RATE_STEPS)
            return cost(at(log_chi)) if allowed(at(log_chi)) else HOPELESS

        low, high = np.log([CHI_RANGE[0], self.most_chi])
        return at(minimise(score, low, high, RATE_GRID, RATE_STEPS))

    def edges(self, ea: Any) -> list[str]:
        """χ, if it lies on an edge of its range."""
        return ["χ"] if float(ea.chi) in (CHI_RANGE[0], self.most_chi) else []
