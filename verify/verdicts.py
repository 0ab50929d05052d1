"""A claim is a plain function from a `Lab` to a `Verdict`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from theory.support.display import Result, Table
from theory.support.progress import Progress, silent


class Status(StrEnum):
    """How a claim fared. It is not applicable where there was nothing to test."""

    CONSISTENT = "consistent"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not applicable"


class Kind(StrEnum):
    """What a claim says. No finite case refutes an asymptotic statement."""

    IDENTITY = "identity"
    FINITE_BOUND = "finite bound"
    ASYMPTOTIC = "asymptotic statement"
    EXPERIMENT = "reported experiment"


class Evidence(StrEnum):
    """How a verdict was reached. Only the last two draw random numbers."""

    SYMBOLIC = "symbolic"
    ENCLOSURE = "enclosure"
    COMPUTATION = "computation"
    SAMPLING = "seeded sampling"
    SIMULATION = "simulation"


class Verdict(Result):
    """What was claimed, by whom, and how it fared.

    It is true if the claim is consistent.

    Parameters
    ----------
    statement, source, kind
        The claim, who makes it, and its `Kind`.
    method
        How it was checked: symbolic, enclosure, computation, seeded sampling or simulation.
    status
        The `Status` that the check found.
    tightness, detail
        A few words, such as "bound/mean = 2.3", and what was measured.
    """

    statement: str
    source: str
    kind: Kind
    method: Evidence
    status: Status
    tightness: str = ""
    detail: str = ""

    def __bool__(self) -> bool:
        return self.status is Status.CONSISTENT

    @property
    def is_fault(self) -> bool:
        """Whether something that evobound relies on is refuted. A paper's experiment is not."""
        return self.status is Status.REFUTED and self.kind is not Kind.EXPERIMENT

    def table(self) -> Table:
        rows = [
            ("verdict", self.status),
            ("source", self.source),
            ("kind", f"{self.kind}, checked by {self.method}"),
            ("how tight", self.tightness),
        ]
        return Table(self.statement, [row for row in rows if row[1]], notes=[self.detail])


@dataclass(frozen=True, eq=False)
class Lab:
    """The conditions under which claims are checked and figures measured.

    A lab equals only itself, so ``functools.cache`` on a measurement lets the claims and the
    figures of one lab share it.

    Parameters
    ----------
    seed
        The same seed gives the same verdicts and figures.
    full
        Whether experiments have the papers' size.
    workers
        The cores to use.
    store
        A study store that keeps the experiments' runs, and from which they resume.
    progress
        Called as ``progress(task, done, total)``.
    """

    seed: int = 1
    full: bool = False
    workers: int = 1
    store: Path | None = None
    progress: Progress = field(default=silent, repr=False)

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments that whatever makes runs takes from a lab."""
        return {"seed": self.seed, "workers": self.workers, "progress": self.progress}


def status_of(is_shown: Any, is_refuted: Any) -> Status:
    """The status of a claim whose evidence may be too weak either way. A refutation prevails."""
    if is_refuted:
        return Status.REFUTED
    return Status.CONSISTENT if is_shown else Status.INCONCLUSIVE


def worst_of(statuses: Iterable[Status]) -> Status:
    """The status of a claim that needs all of its parts. With no part, it is not applicable."""
    found, worst_first = set(statuses), (Status.REFUTED, Status.INCONCLUSIVE, Status.CONSISTENT)
    return next((status for status in worst_first if status in found), Status.NOT_APPLICABLE)
