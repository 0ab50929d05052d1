"""``evobound study``, ``evobound export`` and ``evobound plot``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reports.cli.options import Bounds, Json, Width, Workers, option, workers_from
from reports.cli.output import progress_bar, show

if TYPE_CHECKING:
    from theory.support.progress import Progress

StorePath = Annotated[Path, typer.Argument(metavar="STORE", help="The store that a study wrote.")]
KEPT = "the finished runs are kept, and the same command resumes"


def study(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The study, in TOML.")],
    store: Annotated[Path, option("Keep runs here, and resume from them.", metavar="FILE")],
    workers: Workers = None,
    scheduler: Annotated[
        str | None, option("Send the runs to this Dask scheduler.", metavar="ADDRESS")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run every combination of a study file's values that the store lacks."""
    from sim.studies import read_study, run_study
    from verify.studies import examine

    if workers is not None and scheduler is not None:
        raise ValueError("give --workers or --scheduler, not both: a cluster has its own workers")
    plan, count = read_study(file), workers_from(workers)
    with progress_bar() as bar:
        announcer = _Announcer(bar, len(plan.cells), plan.size)
        try:
            computed = run_study(plan, store, count, scheduler, announcer)
        except OSError as error:
            raise OSError(f"{error}; {KEPT}" if announcer.started else error) from None
        except KeyboardInterrupt:
            print(f"evobound: interrupted; {KEPT}", file=sys.stderr)
            raise
        findings = examine(store, bounds=0, only=plan, progress=bar)
    counts = {"runs": plan.size, "computed": computed}
    show(counts | findings.record() if as_json else findings, as_json)


class _Announcer:
    """Says how many runs lie ahead, then passes progress on to the bar."""

    def __init__(self, bar: "Progress", configurations: int, size: int) -> None:
        self.bar, self.configurations, self.size, self.started = bar, configurations, size, False

    def __call__(self, task: str, done: int, total: int) -> None:
        if not self.started:
            self.started = True
            print(
                f"{total} runs ahead, {self.size - total} already stored "
                f"({self.configurations} × {self.size // self.configurations} runs)",
                file=sys.stderr,
            )
        self.bar(task, done, total)


def export(
    store: StorePath,
    csv: Annotated[Path | None, option("Write one row a run.", metavar="FILE")] = None,
    ioh: Annotated[Path | None, option("Write IOHprofiler's format.", metavar="DIR")] = None,
    as_json: Json = False,
) -> None:
    """Write a store's runs for other tools."""
    from reports.exports import export_csv, export_ioh
    from reports.files import EXPORT, target

    if csv is None and ioh is None:
        raise ValueError("export needs --csv FILE, --ioh DIR, or both")
    if csv is not None:
        target(csv, EXPORT)  # before the other export has been written
    written = [write(store, to) for write, to in ((export_ioh, ioh), (export_csv, csv)) if to]
    _show_files(written, as_json)


def plot(
    store: StorePath,
    out: Annotated[
        Path | None,
        option(
            "A .pdf, .png, .svg or .pgf; further figures go beside it. [default: STORE-plot.pdf]",
            metavar="FILE",
        ),
    ] = None,
    x: Annotated[
        str | None, option("The setting on the horizontal axis.", "--x", metavar="KEY")
    ] = None,
    per: Annotated[
        str | None, option("Divide the runtime by this, such as 'n^2 ln n'.", metavar="FORMULA")
    ] = None,
    statistic: Annotated[
        str | None, option("mean or median. [default: mean if all runs ended]", metavar="NAME")
    ] = None,
    width: Width = None,
    title: Annotated[
        str | None, option("In place of the heading; '' leaves it out.", metavar="TEXT")
    ] = None,
    only: Annotated[
        Path | None, option("Draw only this study file's part of the store.", metavar="FILE")
    ] = None,
    bounds: Bounds = None,
    as_json: Json = False,
) -> None:
    """Draw a store's runtimes against what was swept, with their bounds, and the ECDF."""
    from reports.chart import at_width
    from reports.figures.study import study_charts
    from reports.files import FIGURE, NAMED_FIGURE, figure_format
    from reports.saving import draw, write_figure
    from sim.studies import open_store, read_study
    from theory.support.arguments import integer
    from verify.studies import MOST_BOUNDS, examine

    with open_store(store):  # a missing store should leave no folder behind
        first = out or store.with_name(f"{store.stem}-plot.pdf")
    kinds = {first: NAMED_FIGURE if out else FIGURE}
    figure_format(first, kinds[first])
    most = integer("bounds", MOST_BOUNDS if bounds is None else bounds, least=0)
    part = read_study(only) if only else None
    with progress_bar() as bar, at_width(width):
        if most and (x or per or statistic):  # a mistake in these shows before the slow bounds
            study_charts(examine(store, 0, part, bar), x, per, statistic)
        findings = examine(store, most, part, bar)
        charts = study_charts(findings, x, per, statistic)
    kinds |= {
        first.with_stem(first.stem + c.name.removeprefix("study")): FIGURE for c in charts[1:]
    }
    for path, kind in kinds.items():
        figure_format(path, kind)
    figures = [draw(chart, title) for chart in charts]
    written = [write_figure(y, *target) for y, target in zip(figures, kinds.items(), strict=True)]
    _show_files(written, as_json)
    for remark in findings.remarks:
        print(remark, file=sys.stderr)


def _show_files(paths: list[Path], as_json: bool) -> None:
    names = list(map(str, paths))
    show({"files": names} if as_json else "\n".join(names), as_json)
