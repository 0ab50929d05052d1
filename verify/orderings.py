"""Whether one algorithm beats another, by Wilcoxon's rank-sum test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from theory.support.display import Table, digits
from verify.claims import Outcome
from verify.statistics import ALPHA
from verify.verdicts import Status, status_of, worst_of

#: The level of the two-sided tests in Dang et al. 2022.
PAPER_LEVEL = 0.05
MOST_WORK = 2 * 10**8  # additions, for an exact p-value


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
        high, low = np.asarray(high, float), np.asarray(low, float)
        wins = stats.mannwhitneyu(high, low, method="asymptotic").statistic / (len(high) * len(low))
        return cls(where, winner, loser, float(wins), *rank_sum_tails(high, low))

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


def rank_sum_tails(high: ArrayLike, low: ArrayLike) -> tuple[float, float]:
    """The shares of all splits in which ``high`` has a rank sum as great as its own, and as small.

    They are exact, with ties, unless the samples are large and mostly distinct. Then the normal law
    answers. Its variance is that of distinct values, which errs towards a greater p.

    >>> round(1 / rank_sum_tails([0, 1], [1] * 200)[1])
    101
    """
    first, second = np.asarray(high, float), np.asarray(low, float)
    if len(first) > len(second):
        return rank_sum_tails(second, first)[::-1]
    scores = np.rint(2 * stats.rankdata(np.concatenate([first, second]))).astype(int)  # whole
    drawn, total, observed = len(first), len(scores), int(scores[: len(first)].sum())
    commonest = int(np.bincount(scores).argmax())
    others = np.sort(scores[scores != commonest])
    most = min(drawn, len(others))
    if len(others) * most * most * 2 * total > MOST_WORK:
        law = stats.norm(drawn * (total + 1), math.sqrt(drawn * (total - drawn) * (total + 1) / 3))
        return float(law.sf(observed - 1)), float(law.cdf(observed + 1))
    # With k of the others in a split, the rest of it has the commonest score.
    k = np.arange(most + 1)[:, None]
    chances = stats.hypergeom.pmf(k, total, len(others), drawn) * _sum_laws(others, most)
    sums = np.arange(chances.shape[1]) + (drawn - k) * commonest
    above, below = chances[sums >= observed].sum(), chances[sums <= observed].sum()
    return min(1.0, float(above)), min(1.0, float(below))


def _sum_laws(scores: NDArray[np.int_], most: int) -> NDArray[np.float64]:
    """Row k is the law of the sum of k of the sorted scores, drawn without replacement."""
    ways = np.zeros((most + 1, scores[len(scores) - most :].sum() + 1))
    ways[0, 0] = 1
    for score in scores:
        ways[1:, score:] += ways[:-1, :-score]
    return ways / ways.sum(axis=1, keepdims=True)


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
