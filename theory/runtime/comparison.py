"""Which of two algorithms is proved faster."""

import math
from typing import Any

from theory.model.algorithms import Algorithm
from theory.model.problems import Levels, Problem
from theory.runtime.bound import Side
from theory.runtime.enclosure import Enclosure, runtime_enclosure, without_repeats
from theory.runtime.methods import ask
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, precision


class Comparison(Result):
    """Two algorithms' enclosures on one problem, compared by their expected evaluations."""

    enclosures: tuple[Enclosure, Enclosure]

    @property
    def faster(self) -> Algorithm | None:
        """The algorithm that is proved to need fewer evaluations, or None if neither is."""
        return self._in_order[0].ea if self.factor else None

    @property
    def slower(self) -> Algorithm | None:
        """The other one, or None."""
        return self._in_order[1].ea if self.factor else None

    @property
    def factor(self) -> Real | None:
        """The slower needs at least this many times the evaluations; None if neither is proved."""
        factor = least_factor(*self._in_order)
        return factor if factor > 1 else None

    @property
    def _in_order(self) -> list[Enclosure]:
        return sorted(self.enclosures, key=lambda enclosure: enclosure.evaluations.most)

    @property
    def conclusion(self) -> str:
        """The outcome as a sentence."""
        if self.factor is None:
            return f"Neither is proved faster: the two ranges overlap. {self._obstacle()}".strip()
        if self.factor == math.inf:
            return f"{self.faster} is proved faster: the other's expected runtime is infinite."
        significant = 3 if self.factor > 1.1 else 10
        factor = digits(self.factor, significant, "down")
        return f"{self.faster} is proved faster, by a factor of at least {factor}."

    def _obstacle(self) -> str:
        """The bound that is in the way: that of the wider range, on the side of the other."""
        narrow, wide = sorted(self.enclosures, key=lambda enclosure: enclosure.ratio)
        if wide.is_exact:
            return ""
        mine, other, ways = wide.evaluations, narrow.evaluations, []
        if mine.least < other.least:
            ways.append(f"faster needs an upper bound below {digits(other.least, 3, 'down')}")
        if mine.most > other.most:
            ways.append(f"slower needs a lower bound above {digits(other.most, 3, 'up')}")
        needs = "".join(f" To prove it {way}." for way in ways)
        return f"The wider is that of {wide.ea}: {mine.text(3)}.{needs}"

    def record(self) -> dict[str, Any]:
        return {"faster": self.faster, "factor": self.factor} | super().record()

    def table(self) -> Table:
        rows = [(str(x.ea), x.evaluations.text(5)) for x in self.enclosures]
        notes = without_repeats([note for x in self.enclosures for note in x.notes])
        header = ("algorithm", "expected evaluations (certified)")
        return Table(f"On {self.enclosures[0].problem}", rows, header, [self.conclusion, *notes])


def compare(
    ea: Algorithm, other: Algorithm, problem: Problem | Levels, *, target: Any = None
) -> Comparison:
    """Which algorithm is proved to need fewer evaluations in expectation, and by what factor.

    One is proved faster if its upper bound lies below the other's lower bound. If neither is,
    the conclusion says which bound is in the way.

    Parameters
    ----------
    ea, other
        The two algorithms.
    problem, target
        As for `runtime_bound`.

    Examples
    --------
    >>> from theory import HeavyTailed, Jump, OnePlusOne
    >>> found = compare(OnePlusOne(), OnePlusOne(HeavyTailed(1.5)), Jump(n=20, r=4))
    >>> found.faster, round(found.factor, 2)
    (OnePlusOne(mutation=HeavyTailed(exponent=1.5)), 5.24)
    """
    if not isinstance(other, Algorithm):
        raise ValueError(f"other must be an algorithm, before the problem, not {other!r:.80}")
    problem = ask(other, problem, target=target).problem  # refuses bad input before any work
    return Comparison((runtime_enclosure(ea, problem), runtime_enclosure(other, problem)))


def least_factor(fast: Enclosure, slow: Enclosure) -> Real:
    """``slow`` needs at least this many times the expected evaluations of ``fast``."""
    least, most = slow.evaluations.least, fast.evaluations.most
    if most == math.inf:
        return 0.0
    with precision():
        return Side.LOWER.round(ball(least) / ball(most)) if least < math.inf else math.inf
