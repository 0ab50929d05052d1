"""The runtime from both sides: its mean, and its distribution."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from flint import arb

from theory.model import Algorithm, Levels, Problem
from theory.runtime.bound import Bound, Bounds, DoesNotApply, Side
from theory.runtime.distribution import Distribution
from theory.runtime.exact import keeps_few_parents
from theory.runtime.methods import ask, contest, methods_for, winner
from theory.support.arguments import rational
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, ball, floor_of, precision, round_up

USUAL_FAILURE = 0.01
EXACT = 1e-7  # ends that differ by a smaller share are shown as one number
WHOLE_BELOW = 10**15  # a count of evaluations is an int up to here, and then a `Real`


class Range(NamedTuple):
    """Certified ends. Where nothing is proved, they are the widest that make sense."""

    least: Real
    most: Real

    def text(self, significant: int = 4) -> str:
        """Both ends, rounded outwards; or one number, to the nearest, if the ends all but agree."""
        if self.least == math.inf:
            return "infinite"
        if self.most - self.least <= EXACT * abs(self.least):
            return digits(self.least, significant)
        least, most = digits(self.least, significant, "down"), digits(self.most, significant, "up")
        return f"at least {least}" if self.most == math.inf else f"{least} to {most}"


class Enclosure(Result):
    """Certified bounds on both sides of E[T], and on the distribution of T.

    ``lower`` always applies: where nothing is proved it is 0, and its ``reason`` says why.
    ``upper`` may not apply. Both are `Bound`s.
    """

    ea: Algorithm
    problem: Problem | Levels
    lower: Bound
    upper: Bound
    _tried: tuple[Bound, ...] = ()

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """What every method gave. One may have the tighter tail, although not the tighter mean."""
        return self._tried or (self.lower, self.upper)

    @property
    def mean(self) -> Range:
        """The two values; the upper is infinite if there is none."""
        return Range(self.lower.value, self.upper.value if self.upper.applies else math.inf)

    @property
    def evaluations(self) -> Range:
        """The same for the expected evaluations, which include the first strings."""
        with precision():
            least, most = (ball(end) + self.ea.first_cost for end in self.mean)
            return Range(Side.LOWER.round(least), Side.UPPER.round(most))

    @property
    def ratio(self) -> Real:
        """upper/lower, rounded up. It is infinite unless both sides say something."""
        least, most = self.mean
        if most == 0:
            return 1.0
        with precision():
            return round_up(ball(most) / ball(least))

    @property
    def is_exact(self) -> bool:
        """Whether both sides are the exact value, but for rounding."""
        return self.lower.method == self.upper.method == "exact" and self.ratio < 1 + EXACT

    def solved_by(self, runtime: Any) -> Range:
        """The least and the most that P(T ≤ ``runtime``) can be.

        Parameters
        ----------
        runtime
            Evaluations after the first strings.
        """
        t = int(rational("runtime", runtime, least=0) // self._step)
        with precision():
            known = self._distribution()
            least, most = known.least_solved(t), known.most_solved(t)
            return Range(Side.LOWER.round(least), min(round_up(most), 1.0))

    def quantile(self, share: Any) -> Range:
        """The range of the least runtime by which that share of the runs has ended.

        Parameters
        ----------
        share
            Strictly between 0 and 1. The median is at 0.5.
        """
        with precision():
            known, rest = self._distribution(), ball(1 - rational("share", share, above=0, below=1))
            least, most = known.earliest(rest) * self._step, known.latest(rest) * self._step
            return Range(_count(least, Side.LOWER), _count(most, Side.UPPER))

    def budget(self, failure: Any = USUAL_FAILURE) -> Real:
        """Evaluations in which one run finds an optimum, except with probability ``failure``.

        They include the first strings. Raises `DoesNotApply` if there is no upper bound.

        Parameters
        ----------
        failure
            Strictly between 0 and 1.
        """
        failure = rational("failure", failure, above=0, below=1)
        if not self.upper.applies:
            raise DoesNotApply(self.upper.explanation)
        with precision():
            generations = self._distribution().latest(ball(failure))
            return _count(self.ea.first_cost + generations * self._step, Side.UPPER)

    @property
    def has_tails(self) -> bool:
        """Whether more is known of the distribution than follows from its mean."""
        return any(bound.survival for bound in self.bounds)

    @property
    def _step(self) -> int:
        return self.ea.step_cost(self.problem)

    def _distribution(self) -> Distribution:
        below, above = (
            list({x.survival for x in self.bounds if x.survival and x.side is side})
            for side in (Side.LOWER, Side.UPPER)
        )
        return Distribution(below, above, ball(self.mean.most) / self._step)

    def record(self) -> dict[str, Any]:
        budget = self.budget() if self.upper.applies else None
        median = self.quantile(0.5)._asdict()
        return super().record() | {"ratio": self.ratio, "median": median, "budget": budget}

    def table(self) -> Table:
        rows = [(f"E[T] {x.side.sign}", _described(x)) for x in (self.lower, self.upper)]
        if self.is_exact:
            rows = [("E[T]", f"{self.mean.text(7)} (exact, certified)")]
        elif self.ratio < math.inf:
            rows.append(("upper/lower", digits(self.ratio, 4 if self.ratio > 1.001 else 10, "up")))
        if self.has_tails:
            rows.append(("median of T", self.quantile(0.5).text()))
        if self.upper.applies:
            budget = digits(self.budget(), 4, "up")
            rows.append(
                ("budget", f"{budget} evaluations fail in at most {USUAL_FAILURE:.0%} of runs")
            )
        return Table(f"{self.ea} on {self.problem}", rows, notes=self.notes)

    @property
    def notes(self) -> list[str]:
        """Why a side is missing, and what the two rest on; nothing is said twice."""
        sides = (self.lower, self.upper)
        said = [note for x in sides for note in (x.explanation, *x.assumptions) if note]
        return without_repeats(said)


def runtime_enclosure(
    ea: Algorithm, problem: Problem | Levels, *, start: str = "uniform", target: Any = None
) -> Enclosure:
    """Certified bounds on both sides of the expected runtime E[T], and on its distribution.

    Each side is the tightest that any method proves. With a few parents, the two meet.

    Parameters
    ----------
    ea, problem, start, target
        As for `runtime_bound`.

    Examples
    --------
    >>> from theory import OneCommaLambda, OneMax
    >>> runtime_enclosure(OneCommaLambda(lam=5), OneMax(n=100)).mean
    Range(least=8176.265686, most=8176.265687)
    """
    question = ask(ea, problem, start, target)
    if keeps_few_parents(ea):  # both sides come from one chain
        return enclosure_with(contest(question, Side.UPPER), start)
    with ThreadPoolExecutor(1) as second_core:
        lowers = second_core.submit(contest, question, Side.LOWER)
        return _enclosure(contest(question, Side.UPPER), lowers.result())


def enclosure_with(uppers: Bounds, start: str = "uniform") -> Enclosure:
    """The same, where the upper bounds are at hand."""
    return _enclosure(uppers, contest(ask(uppers.best.ea, uppers.best.problem, start), Side.LOWER))


def _enclosure(uppers: Bounds, lowers: Bounds) -> Enclosure:
    upper = uppers.best
    return Enclosure(
        upper.ea, upper.problem, winner(lowers), upper, uppers.members + lowers.members
    )


def has_bounds(ea: Algorithm, problem: Problem | Levels) -> bool:
    """Whether some method covers a side, without computing a bound."""
    try:
        question = ask(ea, problem)
    except ValueError:
        return False
    methods = (method for side in Side for method in methods_for(ea, side))
    return any(not method.refusal(question) for method in methods)


def without_repeats(notes: list[str]) -> list[str]:
    """The notes that are not part of another."""
    distinct = list(dict.fromkeys(notes))
    return [note for note in distinct if sum(note in other for other in distinct) == 1]


def _count(evaluations: arb, side: Side) -> Real:
    return floor_of(evaluations) if evaluations < WHOLE_BELOW else side.round(evaluations)


def _described(bound: Bound) -> str:
    if not bound.applies:
        return "no bound"
    return bound.text if bound.reason else f"{bound.text} (certified, {bound.method})"
