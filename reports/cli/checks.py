"""``evobound verify`` and ``evobound report``."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reports.cli.options import Json, Seed, Workers, option, workers_from
from reports.cli.output import progress_bar, show

if TYPE_CHECKING:
    from theory.progress import Progress
    from verify import Lab

Topics = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TOPIC]...",
        help="runtime, sparsity, threshold, lemmas, takeover, funnel, nk; none means all.",
    ),
]
Full = Annotated[bool, typer.Option("--full", help="Run experiments at the papers' size.")]
Store = Annotated[Path | None, option("Keep runs here, and resume from them.", metavar="FILE")]


def _lab(seed: str, full: bool, workers: str | None, store: Path | None, bar: "Progress") -> "Lab":
    from theory.arguments import integer
    from verify import Lab

    return Lab(integer("seed", seed, least=0), full, workers_from(workers), store, bar)


def verify(
    topics: Topics = None,
    full: Full = False,
    store: Store = None,
    seed: Seed = "1",
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Check the claims. Exits with 1 if one that evobound relies on is refuted."""
    from verify import check

    with progress_bar() as bar:
        verdicts = check(*topics or (), lab=_lab(seed, full, workers, store, bar))
    show(verdicts if as_json else "\n\n".join(map(repr, verdicts.values())), as_json)
    raise typer.Exit(int(any(verdict.is_fault for verdict in verdicts.values())))


def report(
    topics: Topics = None,
    out: Annotated[Path, option("The folder to write.", metavar="DIR")] = Path("evobound-report"),
    full: Full = False,
    store: Store = None,
    seed: Seed = "1",
    workers: Workers = None,
) -> None:
    """Draw the figures of the topics."""
    from reports import save
    from verify.suite import topics_named

    with progress_bar() as bar:
        lab = _lab(seed, full, workers, store, bar)
        for topic in topics_named(topics or ()):
            for chart in import_module(f"reports.sections.{topic}").section(lab).charts:
                print(
                    save(chart, out / f"{chart.name}.pdf"), save(chart, out / f"{chart.name}.png")
                )


COMMANDS: list[Callable[..., None]] = [verify, report]
