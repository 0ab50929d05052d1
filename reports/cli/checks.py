"""``evobound verify``, ``evobound report`` and ``evobound errata``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from reports.cli.options import Bounds, Json, Seed, Workers, option, workers_from
from reports.cli.output import progress_bar, show

TOPIC_HELP = (
    "runtime, comparison, valleys, sparsity, threshold, noise, rare, lemmas, takeover, funnel, nk, "
    "errata; none means all."
)
Paper = Annotated[
    str | None, typer.Argument(metavar="[PAPER]", help="dang or noever; none means both.")
]
Topics = Annotated[list[str] | None, typer.Argument(metavar="[TOPIC]...", help=TOPIC_HELP)]
Full = Annotated[bool, typer.Option("--full", help="Run experiments at the papers' size.")]
Store = Annotated[Path | None, option("Keep runs here, and resume from them.", metavar="FILE")]


def _lab(seed: str, full: bool, workers: str | None, store: Path | None, bar: Any) -> Any:
    from reports.files import expanded
    from theory.support.arguments import integer
    from verify import Lab

    store = store and expanded(store)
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
    from theory.support.display import Table
    from verify import check
    from verify.suite import tally

    with progress_bar() as bar:
        verdicts = check(*topics or (), lab=_lab(seed, full, workers, store, bar))
    rows = [(x.status, name, x.tightness) for name, x in verdicts.items()]
    notes = [
        f"{name} is {x.status}: {x.statement} ({x.source}; {x.kind}). {x.detail}"
        for name, x in verdicts.items()
        if x.status != "consistent"
    ]
    notes.append(f"Claims: {tally(verdicts.values())}.")
    table = Table("", rows, ("verdict", "claim", "how tight"), notes)
    show(verdicts if as_json else table, as_json)
    raise typer.Exit(int(any(x.is_fault for x in verdicts.values())))


def report(
    topics: Topics = None,
    out: Annotated[Path, option("The folder to write.", metavar="DIR")] = Path("evobound-report"),
    study: Annotated[Path | None, option("Report on your study's store.", metavar="FILE")] = None,
    bounds: Bounds = None,
    full: Full = False,
    store: Store = None,
    seed: Seed = "1",
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Write one PDF, each figure as PDF, PNG and CSV, and the verdicts as JSON."""
    from reports.document import study_report, topics_report
    from reports.files import expanded
    from verify.suite import tally

    out = expanded(out)
    if study and (topics or full or store):
        raise ValueError("--study must stand without topics, --full and --store")
    if bounds is not None and not study:
        raise ValueError("--bounds must stand with --study")
    with progress_bar() as bar:
        if study:
            verdicts = study_report(expanded(study), out, bounds, bar)
        else:
            lab = _lab(seed, full, workers, store or (out / "runs.db" if full else None), bar)
            verdicts = topics_report(topics or (), out, lab)
    written = {"report": str(out / "report.pdf"), "verdicts": verdicts}
    text = f"Claims: {tally(verdicts.values())}.\nWrote {written['report']}"
    show(written if as_json else text, as_json)
    raise typer.Exit(int(any(x.is_fault for x in verdicts.values())))


def errata(paper: Paper = None, as_json: Json = False) -> None:
    """What the papers print, what is right, and a counterexample computed now."""
    from theory.support.display import Table
    from verify.errata import CAVEAT, catalogue

    found = catalogue(paper)
    text = "\n\n".join(map(repr, [*found, Table("", [], notes=[CAVEAT])]))
    show({"errata": found, "caveat": CAVEAT} if as_json else text, as_json)
