"""``bound``, ``compare``, ``progress``, ``check``, ``advise`` and ``simulate``."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reports.cli import options
from reports.cli.model import MUTATION_HELP, algorithm_from, with_model
from reports.cli.options import Booktabs, Caption, Figure, Json, Latex, Width, option
from reports.cli.output import draw_to, progress_bar, require_drawable, show

if TYPE_CHECKING:
    from theory import Algorithm, Problem

MAX_CERTIFICATE_BYTES = 10**8
ADVISED_HELP = 'Search only the χ of one-plus-one, one-comma-lambda or "mu-plus-lambda mu=1".'
METHOD_HELP = (
    "marginals, chain, exact, power-law, classic, or all side by side; by default the tightest."
)
FAMILY_HELP = f"A family to search, any, or one to hold fixed: {options.SELECTION_HELP}"
BUDGET_HELP = "Bound the best fitness within so many evaluations. Repeat it for more."
AGAINST_HELP = (
    "The other algorithm: a name or a selection, and then KEY=VALUE, as in "
    '"tournament:2 chi=0.5". It has the same λ unless it gives one.'
)
SIDE_HELP = "upper, lower or both; both by default, and upper with --method, --delta or --d."


@with_model
def bound(
    problem: "Problem",
    algorithm: "Algorithm",
    side: Annotated[str | None, option(SIDE_HELP, metavar="NAME")] = None,
    method: Annotated[str | None, option(METHOD_HELP, metavar="NAME")] = None,
    delta: Annotated[str | None, option("Fix a theorem's δ.")] = None,
    d: Annotated[str | None, option("Fix the power-law theorem's d.", "--d")] = None,
    start: Annotated[str, option("First population: uniform or any.", metavar="NAME")] = "uniform",
    certificate: Annotated[Path | None, option("Save what `check` needs.", metavar="FILE")] = None,
    out: Figure = None,
    width: Width = None,
    as_latex: Latex = False,
    booktabs: Booktabs = False,
    caption: Caption = None,
    as_json: Json = False,
) -> None:
    """Certified bounds on the expected runtime, from below and from above."""
    from reports.files import CERTIFICATE, expanded, replacing, target
    from reports.formats import write_json
    from theory import runtime
    from theory.model.spec import choose
    from theory.runtime.methods import METHODS

    names = [*dict.fromkeys(row.name for row in METHODS), "all"]
    method = method and choose("method", method, names)
    has_method = bool(method or delta or d)
    side = choose("side", side or ("upper" if has_method else "both"), ("upper", "lower", "both"))
    if method == "all" and (delta or d):
        raise ValueError("method must be power-law or classic to fix --delta or --d, not all")
    if side == "both" and has_method:
        raise ValueError("side must be upper or lower with --method, --delta or --d, not both")
    if out and side != "both":
        raise ValueError("--out draws both sides, so it takes no --side, --method, --delta or --d")
    require_drawable(out, width)
    certificate = certificate and target(certificate, CERTIFICATE)
    if certificate and out and certificate.resolve() == expanded(out).resolve():
        raise ValueError(f"--certificate and --out must be different files, not both {out}")
    result: runtime.Bound | runtime.Bounds | runtime.Enclosure
    with progress_bar() as bar:
        bar("certifying", 0, 1)
        if side == "both":
            result = runtime.runtime_enclosure(algorithm, problem, start=start)
        elif method == "all":
            result = runtime.runtime_bounds(algorithm, problem, start=start, side=side)
        else:
            result = runtime.runtime_bound(
                algorithm, problem, method, delta=delta, d=d, start=start, side=side
            )
    draw_to(result, out, width)  # first, since a figure would replace the certificate
    if certificate:
        with replacing(certificate, CERTIFICATE) as draft:
            write_json(draft, runtime.certificate(result))
    if as_json and isinstance(result, runtime.Enclosure):  # "value" and its like are the upper's
        show(result.upper.record() | result.record(), as_json)
    else:
        show(result, as_json, as_latex, booktabs=booktabs, caption=caption)


@with_model
def compare(
    problem: "Problem",
    algorithm: "Algorithm",
    against: Annotated[str, option(AGAINST_HELP, metavar="ALGORITHM")] = "one-plus-one",
    out: Figure = None,
    width: Width = None,
    as_latex: Latex = False,
    booktabs: Booktabs = False,
    caption: Caption = None,
    as_json: Json = False,
) -> None:
    """Which of two algorithms is proved faster, and by what factor."""
    from theory import runtime

    other = algorithm_from(against, like=algorithm)
    require_drawable(out, width)
    with progress_bar() as bar:
        bar("certifying", 0, 1)
        result = runtime.compare(algorithm, other, problem)
    draw_to(result, out, width)
    show(result, as_json, as_latex, booktabs=booktabs, caption=caption)


@with_model
def progress(
    problem: "Problem",
    algorithm: "Algorithm",
    budgets: Annotated[list[str] | None, option(BUDGET_HELP, "--budget")] = None,
    as_latex: Latex = False,
    booktabs: Booktabs = False,
    caption: Caption = None,
    as_json: Json = False,
) -> None:
    """Certified bounds on the time to each fitness, or on the fitness that a budget buys."""
    from theory import progress_bounds
    from theory.support.arguments import integer

    asked = [integer("budget", x, least=algorithm.first_cost) for x in budgets or ()]
    with progress_bar() as bar:
        bar("certifying", 0, 1)
        found = progress_bounds(algorithm, problem)
    best, table = [found.best_fitness(budget) for budget in asked], found.table()
    if as_json:
        show(found.record() | {"budgets": asked, "best_fitness": best}, as_json)
        return
    if asked:
        rows = [(budget, ends.text()) for budget, ends in zip(asked, best, strict=True)]
        table = replace(table, rows=rows, header=("budget", "expected best fitness (certified)"))
    show(table, as_json, as_latex, booktabs=booktabs, caption=caption)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which of two values counts, so a certificate may not have two."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {key!r:.60} stands {count} times")
    return dict(pairs)


def check(file: Annotated[Path, typer.Argument(metavar="FILE")], as_json: Json = False) -> None:
    """Check a certificate again, with no search. Exits with 1 if it is rejected."""
    from reports.files import expanded
    from theory import check_certificate

    with expanded(file).open("rb") as stream:
        content = stream.read(MAX_CERTIFICATE_BYTES + 1)
    if len(content) > MAX_CERTIFICATE_BYTES:
        raise ValueError(
            f"{file} must be a certificate, which is under {MAX_CERTIFICATE_BYTES} bytes"
        )
    try:
        saved = json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} must be a certificate in JSON: {error}") from None
    result = check_certificate(saved)
    show(result, as_json)
    raise typer.Exit(int(not result.valid))


@with_model
def advise(
    problem: "Problem",
    selection: Annotated[str, option(FAMILY_HELP, metavar="NAME")] = "power-law",
    lam: Annotated[str | None, option("Hold λ fixed.")] = None,
    chi: Annotated[str | None, option("Hold χ fixed.")] = None,
    mutation: Annotated[str | None, option(MUTATION_HELP, metavar="NAME:VALUE")] = None,
    algorithm_name: Annotated[
        str | None, option(ADVISED_HELP, "--algorithm", metavar="NAME")
    ] = None,
    alpha: Annotated[str | None, option("Also escape into α-dense valleys …")] = None,
    epsilon: Annotated[str | None, option("… from ε-sparse local optima.")] = None,
    failure: Annotated[str, option("The chance that the budget may not suffice.")] = "0.01",
    as_json: Json = False,
) -> None:
    """The selection, λ and χ with the least certified bound."""
    import theory

    algorithm = None
    if algorithm_name not in (None, "ea"):
        text = f"{algorithm_name} lam={lam}" if lam else str(algorithm_name)
        algorithm, lam = algorithm_from(text, theory.OnePlusOne()), None
    fixed: dict[str, Any] = {"lam": lam, "chi": chi, "mutation": mutation, "algorithm": algorithm}
    goals: dict[str, Any] = {"alpha": alpha, "epsilon": epsilon, "failure": failure}
    with progress_bar() as bar:
        advice = theory.advise(problem, selection, **fixed, **goals, progress=bar)
    show(advice, as_json)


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
