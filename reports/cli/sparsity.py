"""``evobound sparsity``."""

from typing import Annotated

from reports.cli.options import SELECTION_HELP, Json, option
from reports.cli.output import show


def sparsity(
    alpha: Annotated[str, option("Density α of the valleys, in (0, 1].")],
    selection: Annotated[str | None, option(SELECTION_HELP, metavar="NAME:VALUE")] = None,
    epsilon: Annotated[str | None, option("Sparsity ε of the local optima to escape.")] = None,
    chi: Annotated[str | None, option("Mutation rate χ; the best one by default.")] = None,
    n: Annotated[str | None, option("Length of the strings; infinite by default.", "--n")] = None,
    as_json: Json = False,
) -> None:
    """Which local optima a selection is proved to escape.

    Without --epsilon: the greatest ε. With it: the range of χ; with --chi too, a witness and the
    least n; and without --selection, the range of the power law's c.
    """
    import theory
    from theory.model.spec import selection_named

    if selection is None:
        if epsilon is None or chi is not None:
            raise ValueError("selection is needed, unless --epsilon without --chi asks for c")
        show(theory.exponent_range(alpha, epsilon, n), as_json)
    elif epsilon is None:
        show(theory.max_sparsity(selection_named(selection), alpha, chi, n), as_json)
    elif chi is None:
        show(theory.chi_range(selection_named(selection), alpha, epsilon, n), as_json)
    else:
        escape = theory.escape_conditions(selection_named(selection), chi, alpha, epsilon, n)
        least = theory.least_n(escape.selection, chi, alpha, epsilon)
        text = (
            f"The constraints first hold at n = {least}." if least else "They hold at no n tried."
        )
        show(escape.record() | {"least_n": least} if as_json else f"{escape}\n\n{text}", as_json)
