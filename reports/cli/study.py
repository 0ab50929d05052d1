"""``evobound study``, ``evobound export`` and ``evobound plot``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from reports.cli import options
from reports.cli.options import Bounds, Json, Width, Workers, option, workers_from
from reports.cli.output import progress_bar, show

StorePath = Annotated[Path, typer.Argument(metavar="STORE", help="The store that a study wrote.")]
KEPT = "the finished runs are kept, and the same command resumes"
OUT_HELP = "A .pdf, .png, .svg or .pgf; further figures go beside it. [default: STORE-plot.pdf]"
FIGURE_HELP = "runtime, with its ECDF, or progress, for fixed targets and budgets; both by default."
#: A larger study gets its progress curves only on request.
MOST_CURVES = 48


def study(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The study, in TOML.")],
    store: Annotated[Path, option("Keep runs here, and resume from them.", metavar="FILE")],
    workers: Workers = None,
    scheduler: Annotated[str | None, option("Use this Dask scheduler.", metavar="ADDRESS")] = None,
    columns: Annotated[str | None, option("Only these, as 'n;solved'.", metavar="LIST")] = None,
    as_latex: options.Latex = False,
    booktabs: options.Booktabs = False,
    caption: options.Caption = None,
    as_json: Json = False,
) -> None:
    """Run every combination of a study file's values that the store lacks."""
    from sim.studies import read_study, run_study
    from verify.studies import examine

    if workers is not None and scheduler is not None:
        raise ValueError("give --workers or --scheduler, not both: a cluster has its own workers")
    plan, count, started = read_study(file), workers_from(workers), False

    def report(task: str, done: int, total: int) -> None:
        nonlocal started
        if not started:
            started, ahead = True, f"{total} runs ahead, {plan.size - total} already stored"
            print(f"{ahead} ({len(plan.cells)} × {plan.runs} runs)", file=sys.stderr)
        bar(task, done, total)

    with progress_bar() as bar:
        try:
            computed = run_study(plan, store, count, scheduler, report)
        except OSError as error:
            raise OSError(f"{error}; {KEPT}" if started else error) from None
        except KeyboardInterrupt:
            print(f"evobound: interrupted; {KEPT}", file=sys.stderr)
            raise
        findings = examine(store, bounds=0, only=plan, progress=bar)
    table = findings.table().only(columns.split(";")) if columns else findings.table()
    record = {"runs": plan.size, "computed": computed} | findings.record()
    show(record if as_json else table, as_json, as_latex, booktabs=booktabs, caption=caption)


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
    out: Annotated[Path | None, option(OUT_HELP, metavar="FILE")] = None,
    figure: Annotated[str | None, option(FIGURE_HELP, metavar="NAME")] = None,
    x: Annotated[str | None, option("The horizontal axis.", "--x", metavar="KEY")] = None,
    per: Annotated[str | None, option("Divide by this, as 'n^2 ln n'.", metavar="FORMULA")] = None,
    statistic: Annotated[str | None, option("mean or median.", metavar="NAME")] = None,
    width: Width = None,
    title: Annotated[str | None, option("The heading; '' leaves it out.", metavar="TEXT")] = None,
    only: Annotated[Path | None, option("Draw only this study file.", metavar="FILE")] = None,
    bounds: Bounds = None,
    as_json: Json = False,
) -> None:
    """Draw a store's runtimes, its ECDF, and its fixed-target and fixed-budget curves."""
    from reports.chart import at_width
    from reports.figures.study import progress_charts, study_charts
    from reports.files import FIGURE, NAMED_FIGURE, figure_format
    from reports.saving import draw, write_figure
    from sim.studies import read_study
    from sim.studies.store import require_store
    from theory.model.spec import choose
    from theory.support.arguments import integer
    from verify.progress import stored_curves
    from verify.studies import MOST_BOUNDS, examine

    require_store(store.expanduser())  # a missing store should leave no folder behind
    first = out or store.with_name(f"{store.stem}-plot.pdf")
    kinds = {first: NAMED_FIGURE if out else FIGURE}
    figure_format(first, kinds[first])
    figure = figure and choose("figure", figure, ("runtime", "progress"))
    most = integer("bounds", MOST_BOUNDS if bounds is None else bounds, least=0)
    part, charts, remarks = read_study(only) if only else None, [], []
    with progress_bar() as bar, at_width(width):
        if figure != "progress":
            if most and (x or per or statistic):  # a mistake in these shows before the slow bounds
                study_charts(examine(store, 0, part, bar), x, per, statistic)
            findings = examine(store, most, part, bar)
            charts, remarks = study_charts(findings, x, per, statistic), list(findings.remarks)
        if not figure and len(findings.points) > MOST_CURVES:
            remarks.append("For the progress curves of so large a study, give --figure progress.")
        elif figure != "runtime":
            curves = stored_curves(store, most, part, bar)
            charts, remarks = charts + progress_charts(curves), [*remarks, *curves.remarks]
    suffixes = [chart.name.removeprefix("study") for chart in charts[1:]]
    kinds |= {first.with_stem(first.stem + suffix): FIGURE for suffix in suffixes}
    for path, kind in kinds.items():
        figure_format(path, kind)
    figures = [draw(chart, title) for chart in charts]
    written = [write_figure(y, *target) for y, target in zip(figures, kinds.items(), strict=True)]
    _show_files(written, as_json)
    for remark in dict.fromkeys(remarks):
        print(remark, file=sys.stderr)


def _show_files(paths: list[Path], as_json: bool) -> None:
    names = list(map(str, paths))
    show({"files": names} if as_json else "\n".join(names), as_json)
