"""The verdict on a bound, or on both sides of an enclosure, and how it is shown."""

from dataclasses import dataclass, field

import sim
from theory import Bound
from theory.runtime.bound import Side
from theory.support.display import Table, digits
from theory.support.numeric import Real
from verify import statistics
from verify.verdicts import Status, Verdict

CLAIMED = "claimed"  # the method of a number that a user gives


@dataclass(frozen=True)
class Finding:
    """One part of a verdict. ``alpha`` is the chance that it refutes what is true."""

    claim: str
    status: Status
    detail: str
    alpha: float = 0.0
    by_estimate: bool = False


@dataclass(frozen=True, repr=False, kw_only=True)
class BoundVerdict(Verdict):
    """A verdict on ``bound``, and on ``lower`` if an enclosure's lower side was judged with it.

    ``mean`` is that of the ``runs`` if all ended, and else that of the ``estimate``. It and
    ``ratio`` = bound/mean are None if there is neither. ``findings`` are the verdict's parts.
    """

    bound: Bound
    mean: statistics.Estimate | None
    ratio: Real | None
    lower: Bound | None = None
    estimate: sim.RuntimeEstimate | None = None
    findings: tuple[Finding, ...] = ()
    _runs: sim.Runs | None = field(compare=False)

    @property
    def runs(self) -> sim.Runs | None:
        return self._runs

    @property
    def bounds(self) -> list[Bound]:
        """``lower``, if there is one, and ``bound``."""
        return [self.bound] if self.lower is None else [self.lower, self.bound]

    @property
    def false_alarm_rate(self) -> float:
        """The chance of refuting true bounds; approximate where an estimate had a say."""
        return sum(finding.alpha for finding in self.findings)

    def table(self) -> Table:
        rows = [("verdict", str(self.status))]
        for bound in self.bounds:
            kind = "as claimed" if bound.method == CLAIMED else f"certified, {bound.method}"
            name = "bound" if bound.side is Side.UPPER else "lower bound"
            rows.append((name, f"{bound.text} ({kind})" if bound.applies else bound.text))
        mean = f"{self.estimate.text}, by {self.estimate.method}" if self.estimate else "unknown"
        if self.runs is not None and self.runs.solved.all():
            mean = f"{self.mean} (estimate, 95% interval, {len(self.runs)} runs)"
        rows.append(("mean", mean))
        rows.append(("bound/mean", "unknown" if self.ratio is None else digits(self.ratio, 3)))
        if self.false_alarm_rate:
            is_approximate = any(x.by_estimate and x.alpha for x in self.findings)
            how = "about {}, as an estimate had a say" if is_approximate else "at most {}"
            rows.append(("false alarms", how.format(digits(self.false_alarm_rate, 2))))
        notes = [] if self else [self.detail]
        notes += dict.fromkeys(note for bound in self.bounds for note in bound.assumptions)
        return Table(self.statement, rows, notes=notes)
