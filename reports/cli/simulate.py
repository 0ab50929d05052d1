"""``evobound simulate``."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from reports.cli import options
from reports.cli.model import with_model
from reports.cli.options import option
from reports.cli.output import progress_bar, show

if TYPE_CHECKING:
    from theory.model.algorithms import Algorithm
    from theory.model.problems import Problem

ESTIMATE_HELP = (
    "Estimate the mean runtime in place of making runs, or never estimate. By default an estimate "
    "follows runs on a function of |x| that hit the budget."
)


@with_model
def simulate(
    problem: "Problem",
    algorithm: "Algorithm",
    runs: Annotated[str, option("Number of runs.")] = "100",
    budget: Annotated[
        str | None, option("Evaluations a run; by default 1e8, or 1000 generations if more.")
    ] = None,
    estimate: Annotated[
        bool | None, typer.Option("--estimate/--no-estimate", help=ESTIMATE_HELP)
    ] = None,
    precision: Annotated[str, option("The relative half-width of an estimate.")] = "0.03",
    effort: Annotated[str, option("About how many minutes an estimate may work.")] = "1",
    seed: options.Seed = "1",
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Simulate runs of an algorithm on a problem, or estimate a runtime that no run reaches."""
    import sim
    from sim import rare
    from theory.support.arguments import integer

    tolerance, minutes = rare.checked_precision(precision), rare.checked_effort(effort)
    count = integer("runs", runs, least=1)
    limit = None if budget is None else integer("budget", budget, least=1)
    common: Any = {"seed": integer("seed", seed, least=0), "workers": options.workers_from(workers)}
    made: Any = None
    if not estimate:
        with progress_bar() as bar:
            made = sim.run(algorithm, problem, count, budget=limit, progress=bar, **common)
        is_enough = estimate is False or made.solved.all() or not rare.is_direct(algorithm, problem)
        if is_enough or not as_json:
            show(made, as_json)
        if is_enough:
            return
    with progress_bar() as bar:
        common |= {"precision": tolerance, "effort": minutes, "progress": bar}
        found = sim.estimate_runtime(algorithm, problem, **common)
    show(made.record() | {"estimate": found} if made and as_json else found, as_json)
