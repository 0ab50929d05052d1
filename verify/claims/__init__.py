"""The papers' claims and evobound's own. Each topic is a module, or a package of modules."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from theory.support.display import digits
from verify.bounds import BoundVerdict
from verify.statistics import ALPHA, share
from verify.verdicts import Evidence, Kind, Lab, Status, Verdict, status_of, worst_of

DANG, NOEVER, OURS = "Dang et al. 2022", "Noever and Baskaran", "evobound"


class Outcome(NamedTuple):
    """What a check found. ``holds`` is a `Status`, or else whether the statement was borne out."""

    holds: Any
    tightness: str
    detail: str


@dataclass(frozen=True)
class Claim:
    """A function from a `Lab` to a `Verdict`. The check's docstring starts with the statement."""

    check: Callable[[Lab], Outcome]
    source: str
    kind: Kind
    evidence: Evidence
    is_scaled_down: bool

    def __call__(self, lab: Lab) -> Verdict:
        status, tightness, detail = self.check(lab)
        if not isinstance(status, Status):  # no finite case refutes an asymptotic statement
            status = status_of(status, not status and self.kind is not Kind.ASYMPTOTIC)
        text = (inspect.getdoc(self.check) or self.check.__name__).partition("\n\n")[0]
        statement = " ".join(text.split()).removesuffix(".")
        if self.is_scaled_down and not lab.full:
            statement += " (small)"
        return Verdict(statement, self.source, self.kind, self.evidence, status, tightness, detail)


def claim(
    source: str, kind: Kind, evidence: Evidence, is_scaled_down: bool = False
) -> Callable[[Callable[[Lab], Outcome]], Claim]:
    """Make a check a claim of its module's topic.

    ``is_scaled_down`` says that only a full lab has the size of the paper's experiment.
    """
    return lambda check: Claim(check, source, kind, evidence, is_scaled_down)


def most_runs(expected: Any, runs: int, detail: str, least: float = 0.5) -> Outcome:
    """That in each cell most of the ``runs``, and at ``least`` that share, do what is expected.

    ``expected`` has how many did.
    """
    worst = share(min(expected), runs, 1 - ALPHA / len(expected))
    pooled = share(sum(expected), runs * len(expected), 1 - ALPHA)
    status = status_of(0.5 < worst.value >= least, min(worst.high, pooled.high) < least)
    return Outcome(status, f"{sum(expected)} of {runs * len(expected)} runs as expected", detail)


def span(values: Sequence[Any], significant: int = 3) -> str:
    """From the least of some numbers to the greatest.

    >>> span([3, 1.234]), span([1.001, 1.002])
    ('1.23 to 3', '1')
    """
    return " to ".join(dict.fromkeys(digits(end(values), significant) for end in (min, max)))


def summary_of(verdicts: Sequence[BoundVerdict]) -> Outcome:
    """The outcome of a claim that all these bounds hold, with how far they lie from the means."""
    above = [x.ratio for x in verdicts if x.ratio]
    below = [x.mean.value / x.lower.value for x in verdicts if x.mean and x.lower and x.lower.value]
    spans = [f"upper/mean {span(above)}"] if above else []
    spans += [f"mean/lower ≤ {digits(max(below), 3, 'up')}"] if below else []
    odd = [f"{x.statement}. {x.detail}" for x in verdicts if x.status is not Status.CONSISTENT]
    detail = " ".join([f"{len(verdicts)} settings, whose means carry sampling error.", *odd])
    return Outcome(worst_of(x.status for x in verdicts), ", ".join(spans), detail)
