"""The topic `valleys`: where the power law is proved to cross a valley faster or slower.

Dang et al. 2022 ask on which landscapes it beats the other selections, and leave that open.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

import theory
from theory import EA, Comparison, OnePlusOne, PowerLaw, Tournament, Truncation, Unitation
from theory.selections import Selection
from verify.bounds import check_bound
from verify.claims import OURS, Evidence, Kind, Lab, Outcome, claim, status_of, summary_of

LAM = 1000
#: Every population mutates at this share of its error threshold, so that none is favoured.
OF_THRESHOLD = 0.9
#: Plain runs test the bounds that are below this many evaluations.
WITHIN_REACH = 10**7


class Valley(NamedTuple):
    """OneMax, but for the ``width`` − 1 numbers of ones after ``place``, which are less fit.

    A "shallow" valley is a cliff: it rises to just below the local optimum. A "deep" one rises too,
    but below everything else. A "deceptive" one lies as low, and slopes back, as Jump's gap does.
    """

    n: int
    place: int
    width: int
    depth: str

    @property
    def problem(self) -> Unitation:
        ones = np.arange(self.n + 1)
        inside = {"shallow": ones - self.width + 0.5, "deep": ones - self.n, "deceptive": -ones}
        is_in_valley = (self.place < ones) & (ones < self.place + self.width)
        return Unitation(np.where(is_in_valley, inside[self.depth], ones))


def _population(selection: Selection) -> EA:
    return EA(selection, LAM, round(OF_THRESHOLD * theory.error_threshold(selection, LAM), 2))


POWER_LAW = _population(PowerLaw(c=0.5))
RIVALS = {
    "3-tournament": _population(Tournament(k=3)),
    "(μ,λ) EA": _population(Truncation(ratio=8)),
    "(1+1) EA": OnePlusOne(),
}


@cache
def contests(lab: Lab) -> dict[str, dict[Valley, Comparison]]:
    """By rival and valley, the power law's enclosure and then the rival's."""
    n, widths, depths = 30, [3, 6], ["shallow", "deceptive"]
    if lab.full:
        n, widths, depths = 60, [2, 3, 4, 6, 8, 10, 12], ["shallow", "deep", "deceptive"]
    valleys = [
        Valley(n, n - width - (0 if is_last else n // 10), width, depth)
        for depth, is_last, width in product(depths, (False, True), widths)
    ]
    found: dict[str, dict[Valley, Comparison]] = {name: {} for name in RIVALS}
    for done, valley in enumerate(valleys, 1):
        ours = theory.runtime_enclosure(POWER_LAW, valley.problem)
        for name, rival in RIVALS.items():
            found[name][valley] = Comparison((ours, theory.runtime_enclosure(rival, ours.problem)))
        lab.progress("valleys", done, len(valleys))
    return found


@claim(OURS, Kind.FINITE_BOUND, Evidence.SIMULATION)
def enclosures_hold_on_valleys(lab: Lab) -> Outcome:
    """On valleys that runs can cross, both sides enclose the runs."""
    pairs = (pair.enclosures for rival in contests(lab).values() for pair in rival.values())
    enclosures = {id(x): x for pair in pairs for x in pair if x.mean.most < WITHIN_REACH}
    return summary_of([check_bound(x.ea, x.problem, x, **lab.options) for x in enclosures.values()])


@claim(OURS, Kind.FINITE_BOUND, Evidence.ENCLOSURE)
def no_selection_wins_everywhere(lab: Lab) -> Outcome:
    """The power law is faster than a rival on some valleys, and slower on others."""
    winners = [pair.faster for rival in contests(lab).values() for pair in rival.values()]
    won, undecided = winners.count(POWER_LAW), winners.count(None)
    lost = len(winners) - won - undecided
    status = status_of(won and lost, not undecided and not (won and lost))
    detail = f"{len(winners)} comparisons of certified bounds, of which {undecided} overlap."
    return Outcome(status, f"faster in {won}, slower in {lost}", detail)
