"""The commands for the papers' other results: ``sparsity``, ``threshold`` and ``takeover``."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import typer

from reports.cli import options
from reports.cli.model import MUTATION_HELP, NOISE_HELP
from reports.cli.options import SELECTION_HELP, Figure, Json, Seed, Width, option
from reports.cli.output import draw_to, progress_bar, require_drawable, show


def sparsity(
    alpha: Annotated[str, option("Density α of the valleys, in (0, 1].")],
    selection: Annotated[str | None, option(SELECTION_HELP, metavar="NAME:VALUE")] = None,
    epsilon: Annotated[str | None, option("Sparsity ε of the local optima to escape.")] = None,
    chi: Annotated[str | None, option("Mutation rate χ; the best one by default.")] = None,
    n: Annotated[str | None, option("Length of the strings; infinite by default.", "--n")] = None,
    lam: Annotated[str | None, option("Bound the runtime on the class at this λ.")] = None,
    budget: Annotated[str | None, option("Find the least λ with so many evaluations.")] = None,
    levels: Annotated[str | None, option("The class's number of levels; n + 1 by default.")] = None,
    distance: Annotated[str, option("The most flips to a higher level.")] = "1",
    inflow: Annotated[str, option("The constant of (SP2).")] = "1",
    as_json: Json = False,
) -> None:
    """Which local optima a selection is proved to escape.

    Without --epsilon: the greatest ε. With it: the range of χ; with --chi too, a witness and the
    least n; and without --selection, the range of the power law's c. With all of those, --n, and
    --lam or --budget: a bound on the runtime for every function of the class that keeps to
    --levels, --distance and --inflow.
    """
    import theory
    from theory.model.spec import selection_named
    from theory.support.arguments import integer

    chosen = None if selection is None else selection_named(selection)
    if lam is not None or budget is not None:
        if chosen is None or None in (epsilon, chi, n) or None not in (lam, budget):
            raise ValueError(
                "give one of --lam and --budget, with --selection, --epsilon, --chi and --n"
            )
        bits = integer("n", n)
        m = bits + 1 if levels is None else integer("levels", levels)
        whole: Any = theory.SparseLocalOpt(
            bits, alpha, epsilon, m, integer("distance", distance), inflow
        )
        if lam is not None:
            bound: Any = theory.runtime_bound(theory.EA(chosen, integer("lam", lam), chi), whole)
        elif (bound := theory.least_lam(chosen, whole, budget, chi)) is None:
            raise ValueError(f"no λ was found at which {budget} evaluations are proved enough")
        show(bound, as_json)
    elif chosen is None:
        if epsilon is None or chi is not None:
            raise ValueError("selection is needed, unless --epsilon without --chi asks for c")
        show(theory.exponent_range(alpha, epsilon, n), as_json)
    elif epsilon is None:
        show(theory.max_sparsity(chosen, alpha, chi, n), as_json)
    elif chi is None:
        show(theory.chi_range(chosen, alpha, epsilon, n), as_json)
    else:
        escape = theory.escape_conditions(chosen, chi, alpha, epsilon, n)
        least = theory.least_n(escape.selection, chi, alpha, epsilon)
        text = (
            f"The constraints first hold at n = {least}." if least else "They hold at no n tried."
        )
        show(escape.record() | {"least_n": least} if as_json else f"{escape}\n\n{text}", as_json)


LENGTH_HELP = "Length of the strings; 100 for --simulate and --noise."
SIMULATE_HELP = "Also find it by bisection, from runs on OneMax."
BUDGET_HELP = "Evaluations within which half the runs finish; ample by default."


def threshold(
    selection: options.SelectionName,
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
    workers: options.Workers = None,
    as_json: Json = False,
) -> None:
    """The mutation rate above which a selection loses what it finds.

    With --chi or --mutation: on which side of it that EA is. With --n too: a certified lower
    bound on its runtime, for every function with one optimum.
    """
    import theory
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
        for key, answer, title in _on_one_ea(ea, n):
            answers[key] = answer
            texts.append(replace(answer.table(), title=title) if title else answer)
    if simulate:
        from verify.threshold import simulated_threshold

        processes = options.workers_from(workers)
        with progress_bar() as bar:
            found = simulated_threshold(
                chosen, lam, n or 100, budget, runs, seed, processes, bar, disturbed
            )
        answers["simulated"] = found
        texts.append(found)
    show(answers if as_json else "\n\n".join(map(str, texts)), as_json)
    draw_to(answers.get("simulated"), figure, width)


def _on_one_ea(ea: Any, n: str | None) -> Iterator[tuple[str, Any, str]]:
    """What is predicted and what is proved of an EA, each with its key and any title."""
    import theory
    from theory.selections import is_power_law

    yield "prediction", theory.predict_threshold(ea, n), ""
    if isinstance(ea.mutation, theory.Bitwise):
        exceeded = theory.threshold_conditions(ea)
        answer = {"holds": "Yes", "fails": "No"}.get(exceeded["above"].status, "Undecided")
        yield "exceeded", exceeded, f"Is χ at least 1% above ln α0? {answer}."
        if n is not None and is_power_law(ea.selection):
            conditions = theory.negative_drift_conditions(ea, n)
            yield "theorem_12", conditions, "The conditions of Theorem 12 of Dang et al. 2022"
    if n is not None:
        yield "lower_bound", theory.lower_bound_for_every_function(ea, n), ""


RATIO_HELP = "Proportionate selection: the allele's fitness over its rival's."
SELECTIONS_HELP = f"{SELECTION_HELP} Repeat it, or add --ratio, to compare."
START_HELP = "The first share; by default one copy, or all but one if r < 1 without events."
EVENT_HELP = (
    "An event, such as 10:inject=50. NAME is inject, withdraw, inject-others, withdraw-others, "
    "ratio or selection. Repeat it for more."
)
Texts = list[str] | None


def takeover(
    size: Annotated[str, option("Population size n.")],
    ratios: Annotated[Texts, option(RATIO_HELP, "--ratio")] = None,
    selections: Annotated[Texts, option(SELECTIONS_HELP, "--selection", metavar="NAME")] = None,
    start: Annotated[str | None, option(START_HELP, metavar="SHARE")] = None,
    events: Annotated[Texts, option(EVENT_HELP, "--at", metavar="T:NAME=VALUE")] = None,
    share_at: Annotated[list[str] | None, option("Also give the share at this time.")] = None,
    inject_at: Annotated[str | None, option("Ask how many strings to inject then…")] = None,
    by: Annotated[str | None, option("…to have taken over by this generation.")] = None,
    runs: Annotated[str, option("Finite populations to simulate.")] = "2000",
    generations: Annotated[str, option("Stop a run this long after the last event.")] = "100000",
    seed: Seed = "1",
    figure: Figure = None,
    width: Width = None,
    as_json: Json = False,
) -> None:
    """How fast the better allele wins, by the laws and in a finite population."""
    from theory import At, Schedule, TakeoverTable, takeover_regimes
    from theory.model.spec import selection_named
    from theory.support.display import Table
    from theory.takeover.laws import elapsed
    from verify.takeover import check_takeover

    laws: list[dict[str, Any]] = [{"ratio": ratio} for ratio in ratios or ()]
    laws += [{"selection": selection_named(name)} for name in selections or ()]
    if not laws:
        raise ValueError("give --ratio, such as 1.1, or --selection, such as tournament:2")
    if (inject_at is None) != (by is None):
        raise ValueError("--inject-at and --by must be given together")
    if figure and len(laws) > 1:
        raise ValueError(f"--figure needs one selection, not {len(laws)}")
    require_drawable(figure, width)
    listed = [At.parse(event) for event in events or ()]
    asked = [elapsed("share-at", t) for t in share_at or ()]
    schedules, times = [], []
    for law in laws:
        if listed:
            schedules.append(Schedule(size=size, start=start, events=listed, **law))
            times.append(schedules[-1].takeover_time())
        else:
            regimes = takeover_regimes(size=size, start=start, **law).times
            schedules.append(Schedule(size=size, start=regimes[0].start, **law))
            times += regimes
    answers: list[dict[str, Any]] = []
    for schedule in schedules:
        at = schedule.proportion
        shares = [{"t": t, "share": at(t), "others": at(t, complement=True)} for t in asked]
        injection = None if by is None else schedule.injection_needed(inject_at, by)
        answers.append({"shares": shares, "injection": injection})
    parts: list[Any] = [TakeoverTable(schedules[0].pieces[0].size, tuple(times))]
    with progress_bar() as bar:
        for schedule, answer in zip(schedules, answers, strict=True):
            finite = check_takeover(schedule, runs, seed, generations, bar)
            answer |= finite.record()
            rows = [tuple(row.values()) for row in answer["shares"]]
            parts += [schedule, finite] if listed else [finite]
            parts += [Table("By the exact law", rows, ("t", "share", "1 − share"))] if rows else []
            parts += [] if by is None else [answer["injection"]]
    draw_to(finite, figure, width)
    text = "\n\n".join(map(repr, parts))
    show({"laws": times, "populations": answers} if as_json else text, as_json)
