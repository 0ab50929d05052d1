"""Options that commands share. Numbers arrive as text, and `theory` reads them."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(help: str, *names: str, metavar: str = "NUMBER") -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


SELECTION_HELP = (
    "power-law:C, tournament:K, linear-ranking:ETA, exponential-ranking:ETA, truncation:RATIO or "
    "proportionate:EXPONENT."
)
SelectionName = Annotated[str, option(SELECTION_HELP, metavar="NAME:VALUE")]
Seed = Annotated[str, option("The same seed gives the same numbers.")]
Workers = Annotated[str | None, option("Cores to use; all by default.")]
Bounds = Annotated[
    str | None, option("Prove bounds for so many of a study's settings; 48 by default.")
]
Figure = Annotated[Path | None, option("Draw it: .pdf, .png, .svg or .pgf.", metavar="FILE")]
Width = Annotated[str | None, option("column, page, or a number of inches.", metavar="WIDTH")]
Latex = Annotated[bool, typer.Option("--latex", help="Print LaTeX.")]
Booktabs = Annotated[bool, typer.Option("--booktabs", help="Print LaTeX with booktabs' rules.")]
Caption = Annotated[str | None, option("Print a LaTeX table with this caption.", metavar="TEXT")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def workers_from(workers: str | None) -> int:
    """The number of workers that the option asks for."""
    import joblib

    from sim.workers import MAX_WORKERS
    from theory.support.arguments import integer

    if workers is None:
        return joblib.cpu_count()
    return integer("workers", workers, least=1, most=MAX_WORKERS)
