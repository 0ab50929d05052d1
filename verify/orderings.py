"""Whether one algorithm beats another, by Wilcoxon's rank-sum test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from theory.support.display import Table, digits
from verify.claims import Outcome
from verify.statistics import ALPHA
from verify.verdicts import Status, status_of, worst_of

#: The level of the two-sided tests in Dang et al. 2022.
PAPER_LEVEL = 0.05


@dataclass(frozen=True)
class Ordering:
    """The claim that ``winner`` beats ``loser``, with one-sided p-values for it and against it.

    ``wins`` is the share of pairs of runs in which it does; a tie counts half.
    """

    where: str
    winner: str
    loser: str
    wins: float
    p_for: float
    p_against: float

    @classmethod
    def test(
        cls, where: str, winner: str, loser: str, high: ArrayLike, low: ArrayLike
    ) -> "Ordering":
        """Test that the winner's scores ``high`` tend to exceed the loser's scores ``low``.

        >>> found = Ordering.test("here", "a", "b", [5, 6, 7, 8], [1, 2, 3, 4])
        >>> found.wins, round(1 / found.p_for), str(found.status)
        (1.0, 70, 'consistent')
        """
        (wins, p_for), (losses, p_against) = _exceeds(high, low), _exceeds(low, high)
        return cls(where, winner, loser, (1 + wins - losses) / 2, p_for, p_against)

    @property
    def p_value(self) -> float:
        """Two-sided, as in the paper."""
        return min(1.0, 2 * min(self.p_for, self.p_against))

    @property
    def is_reversed(self) -> bool:
        """Whether the paper's own test would find the opposite order."""
        return self.p_value <= PAPER_LEVEL and self.p_against < self.p_for

    @property
    def status(self) -> Status:
        """Consistent at the paper's level; refuted only at the suite's much stricter one."""
        holds = self.p_value <= PAPER_LEVEL and not self.is_reversed
        return status_of(holds, self.p_against <= ALPHA)


def _exceeds(first: ArrayLike, second: ArrayLike) -> tuple[float, float]:
    """The share of pairs in which ``first`` is greater, and the exact p-value of so many.

    A tie between the samples counts against ``first``, so it can only raise the p-value.
    """
    ranks = stats.rankdata(np.concatenate([first, second]), "ordinal")  # ties rise from the left
    own, others = np.split(ranks, [np.size(first)])
    test = stats.mannwhitneyu(own, others, alternative="greater", method="exact")
    return float(test.statistic) / (len(own) * len(others)), float(test.pvalue)


def judge_orderings(found: Sequence[Ordering], scale: str) -> Outcome:
    """The outcome of a reported experiment that claims all of the orderings."""
    doubtful = [x for x in found if x.status is not Status.CONSISTENT]
    exceptions = [
        f"At {x.where}, {x.winner} wins {x.wins:.0%} of pairs against {x.loser} "
        f"(p = {digits(x.p_value, 2)})."
        for x in doubtful
    ]
    tightness = f"{len(found) - len(doubtful)} of {len(found)} tests"
    return Outcome(worst_of(x.status for x in found), tightness, " ".join([scale, *exceptions]))


def orderings_table(found: Sequence[Ordering]) -> Table:
    """The tests, one a row."""
    rows = [
        (x.where, x.winner, x.loser, f"{x.wins:.0%}", digits(x.p_value, 2), str(x.status))
        for x in found
    ]
    header = ("", "reported winner", "against", "pairs won", "p, two-sided", "verdict")
    return Table("Wilcoxon rank-sum tests", rows, header)


def orderings_summary(found: Sequence[Ordering]) -> str:
    """How the tests came out, in a sentence."""
    agree = sum(x.status is Status.CONSISTENT for x in found)
    opposite = sum(x.is_reversed for x in found)
    neither = len(found) - agree - opposite
    return (
        f"Of {len(found)} Wilcoxon rank-sum tests at the level {PAPER_LEVEL}, {agree} find the "
        f"paper's order, {opposite} the opposite, and {neither} no difference."
    )
