"""``evobound threshold``."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from reports.cli.model import MUTATION_HELP, NOISE_HELP
from reports.cli.options import Figure, Json, Seed, SelectionName, Width, Workers, option
from reports.cli.output import draw_to, progress_bar, require_drawable, show

LENGTH_HELP = "Length of the strings; 100 for --simulate and --noise."
SIMULATE_HELP = "Also find it by bisection, from runs on OneMax."
BUDGET_HELP = "Evaluations within which half the runs finish; ample by default."


def threshold(
    selection: SelectionName,
    lam: Annotated[str | None, option("Population size λ; infinite by default.")] = None,
    chi: Annotated[str | None, option("Check this mutation rate χ against the threshold.")] = None,
    mutation: Annotated[str | None, option(MUTATION_HELP, metavar="NAME:VALUE")] = None,
    n: Annotated[str | None, option(LENGTH_HELP, "--n")] = None,
    noise: Annotated[str | None, option(NOISE_HELP, metavar="NAME:VALUE")] = None,
    simulate: Annotated[bool, typer.Option("--simulate", help=SIMULATE_HELP)] = False,
    budget: Annotated[str | None, option(BUDGET_HELP)] = None,
    runs: Annotated[str, option("Runs at each χ.")] = "100",
    figure: Figure = None,
    width: Width = None,
    seed: Seed = "1",
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """The mutation rate above which a selection loses what it finds.

    With --chi or --mutation: on which side of it that EA is. With --n too: a certified lower
    bound on its runtime, for every function with one optimum.
    """
    import theory
    from reports.cli.options import workers_from
    from theory.model.spec import algorithm_named, noise_named, selection_named
    from theory.support.display import Table

    chosen, simulate = selection_named(selection), simulate or figure is not None
    has_ea = chi is not None or mutation is not None
    rate, value = theory.reproductive_rate(chosen, lam), theory.error_threshold(chosen, lam)
    if lam is None and (has_ea or simulate or noise or rate == float("inf")):
        raise ValueError("lam is needed for the power law, --chi, --mutation, --noise, --simulate")
    require_drawable(figure, width)
    answers: dict[str, Any] = {"selection": chosen, "reproductive_rate": rate, "value": value}
    rows = [("reproductive rate α0", rate), ("threshold χ = ln α0", value)]
    if n is not None:
        answers["finite_n"] = theory.error_threshold(chosen, lam, n)
        rows.append((f"α0·p0 = 1 at n={n} (a heuristic)", answers["finite_n"]))
    title = f"Error threshold of {chosen}, λ={lam or '∞'}, for bitwise mutation"
    texts: list[Any] = [Table(title, rows)]
    disturbed = noise_named(noise or "none")
    if disturbed and has_ea:
        raise ValueError("--noise gives the threshold itself, so leave out --chi and --mutation")
    if disturbed:
        answers["noisy"] = theory.noisy_threshold(chosen, lam, n or 100, disturbed)
        texts.append(answers["noisy"])
    if has_ea:
        ea = algorithm_named("ea", selection, lam=lam, chi=chi, mutation=mutation)
        if simulate and not isinstance(ea.mutation, theory.Bitwise):
            raise ValueError(f"--simulate varies χ, so needs bitwise mutation, not {ea.mutation}")
        for key, (answer, text) in _on_one_ea(ea, n).items():
            answers[key] = answer
            texts.append(text)
    if simulate:
        from verify.threshold import simulated_threshold

        with progress_bar() as bar:
            found = simulated_threshold(
                chosen, lam, n or 100, budget, runs, seed, workers_from(workers), bar, disturbed
            )
        answers["simulated"] = found
        texts.append(found)
    show(answers if as_json else "\n\n".join(map(str, texts)), as_json)
    draw_to(answers.get("simulated"), figure, width)


def _on_one_ea(ea: Any, n: str | None) -> dict[str, tuple[Any, Any]]:
    """What is predicted and what is proved of an EA, each as its result and its text."""
    import theory
    from theory.selections import is_power_law

    prediction = theory.predict_threshold(ea, n)
    parts: dict[str, tuple[Any, Any]] = {"prediction": (prediction, prediction)}
    if isinstance(ea.mutation, theory.Bitwise):
        exceeded = theory.threshold_conditions(ea)
        answer = {"holds": "Yes", "fails": "No"}.get(exceeded["above"].status, "Undecided")
        title = f"Is χ at least 1% above ln α0? {answer}."
        parts["exceeded"] = (exceeded, replace(exceeded.table(), title=title))
        if n is not None and is_power_law(ea.selection):
            conditions = theory.negative_drift_conditions(ea, n)
            title = "The conditions of Theorem 12 of Dang et al. 2022"
            parts["theorem_12"] = (conditions, replace(conditions.table(), title=title))
    if n is not None:
        bound = theory.lower_bound_for_every_function(ea, n)
        parts["lower_bound"] = (bound, bound)
    return parts
