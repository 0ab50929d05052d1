"""``evobound sparsity``."""

from typing import Annotated, Any

from reports.cli.options import SELECTION_HELP, Json, option
from reports.cli.output import show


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
