"""The options that describe a problem and an algorithm: one for each key of the model's spec.

Their help is written here, so that ``--help`` loads no numeric library. A built-in problem needs
no entry: `further_options` gives its keys an option, and ``evobound problems`` describes it.
"""

import copy
import inspect
import re
from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reports.cli.options import SELECTION_HELP, option

if TYPE_CHECKING:
    from theory.model.algorithms import Algorithm

PROBLEM_HELP = (
    "onemax, leadingones, jump, cliff, hurdle, offsetjump, plateau, trap, twomax, needle, binval, "
    "unitation, funnel or nk. `evobound problems` describes every one, with its options."
)
NOISE_HELP = "What selection sees: one-bit:Q, bitwise:RATE or gaussian:SIGMA; none by default."
ALGORITHM_HELP = "ea, one-plus-one, mu-plus-lambda, one-comma-lambda or umda; ea by default."
MUTATION_HELP = "heavy-tailed:EXPONENT, flips:K or flip-law:1=0.9,3=0.1; bitwise by default."

#: The help of each key, and what stands for its value there.
PROBLEM_KEYS = {
    "n": ("Length of the strings.", "NUMBER"),
    "r": ("The width of a gap, a drop, a hurdle or a plateau.", "NUMBER"),
    "offset": ("The number of ones at which OffsetJump's gap starts.", "NUMBER"),
    "values": ("Unitation's fitness at 0, 1, …, n ones: 0,2,1,3.", "LIST"),
    "k": ("NK's window.", "NUMBER"),
    "instance": ("The seed of NK's tables; 1 by default.", "NUMBER"),
    "u": ("Where Funnel's ridge starts; 0.5n by default.", "NUMBER"),
    "v": ("Where its valley starts; 0.6n by default.", "NUMBER"),
    "w": ("Where its last slope starts; 0.7n by default.", "NUMBER"),
    "target": ("A run ends at this true fitness or more; the optimum by default.", "NUMBER"),
    "noise": (NOISE_HELP, "NAME:VALUE"),
    "reevaluate": ("Under noise, evaluate the parents again in every generation.", None),
}
ALGORITHM_KEYS = {
    "algorithm": (ALGORITHM_HELP, "NAME"),
    "selection": (SELECTION_HELP, "NAME:VALUE"),
    "lam": ("Population size λ, or the number of children.", "NUMBER"),
    "chi": ("Each bit flips with probability χ/n; 1 by default.", "NUMBER"),
    "mutation": (MUTATION_HELP, "NAME:VALUE"),
    "crossover": (
        "The chance of uniform crossover in the EA or the (μ+λ) EA; 0 by default.",
        "NUMBER",
    ),
    "mu": ("The number of parents μ.", "NUMBER"),
    "ratio": ("The UMDA's λ/μ.", "NUMBER"),
}


def with_model(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command options in place of its parameters ``problem`` and ``algorithm``.

    The command receives the objects that they describe. It need not have ``algorithm``.
    """
    own = inspect.signature(command).parameters
    named = Annotated[str, typer.Argument(metavar="PROBLEM", help=PROBLEM_HELP)]
    in_place_of = {
        "problem": [_parameter("problem", named), *_options(PROBLEM_KEYS)],
        "algorithm": _options(ALGORITHM_KEYS),
    }
    expanded = [parameter for name in own for parameter in in_place_of.get(name, [own[name]])]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in expanded]

    @wraps(command)
    def run(**given: Any) -> None:
        from theory.model.spec import algorithm_named, problem_named

        texts = {key: given.pop(key) for key in ALGORITHM_KEYS if "algorithm" in own}
        further = {key: given.pop(key) for key in list(given) if key not in own}
        if further.get("values") is not None:
            further["values"] = _items(further["values"])
        given["problem"] = problem_named(given["problem"], **further)
        if texts:
            given["algorithm"] = algorithm_named(texts.pop("algorithm") or "ea", **texts)
        command(**given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(name: str, annotation: Any, **default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, **default)


def _options(keys: Mapping[str, tuple[str, Any]]) -> list[inspect.Parameter]:
    options = []
    for key, (text, shown) in keys.items():
        kind: Any = (str if shown else bool) | None  # a flag has no value to show
        annotation = Annotated[kind, option(text, f"--{key}", metavar=shown)]
        options.append(_parameter(key, annotation, default=None))
    return options


def further_options(options: list[Any]) -> list[Any]:
    """An option like ``--n`` for each key of a built-in problem that a command's options lack."""
    from theory.model.spec import PROBLEMS, parameters

    named, further = {each.name: each for each in options}, []
    for key in {key for kind in PROBLEMS.values() for key in parameters(kind)} - named.keys():
        further.append(like_n := copy.copy(named["n"]))
        like_n.name, like_n.opts = key, [f"--{key}"]
    return further


def problems() -> None:
    """The built-in problems, and the options that each takes."""
    from theory.model.spec import PROBLEMS, parameters

    for name, kind in PROBLEMS.items():
        summary = (inspect.getdoc(kind) or "").partition("\n")[0]
        print(name, *(f"--{key}" for key in parameters(kind)), f"\n    {summary}")


def _items(values: str) -> list[str]:
    listed = values.strip().strip("[]").strip().removesuffix(",").removesuffix(";")
    # Where semicolons or spaces separate the values, a comma inside one is not a separator.
    items = re.split(r"\s*;\s*|\s*,\s+|\s+,?" if re.search(r"[;\s]", listed) else ",", listed)
    if "" in items:
        raise ValueError(f"values has an empty entry at {items.index('')} ones: {values:.60}")
    return items


def algorithm_from(text: str, like: "Algorithm") -> "Algorithm":
    """A further algorithm in one option: its name, or an EA's selection, and then KEY=VALUE.

    If it needs a λ and gives none, it has that of ``like``.

    >>> from theory import EA, PowerLaw
    >>> first = EA(PowerLaw(c=0.5), lam=100, chi=2)
    >>> algorithm_from("tournament:2, χ=0.5", first), algorithm_from("one-plus-one", first)
    (EA(Tournament(k=2), lam=100, chi=0.5), OnePlusOne(chi=1))
    """
    from theory.model.spec import ALGORITHMS, SYNONYMS, algorithm_named, choose, parameters

    # A comma separates only before a key, since flip-law:1=0.9,3=0.1 has commas of its own.
    head, *pairs = re.split(r"[,\s]+(?=[^\W\d]+=)", re.sub(r"\s*=\s*", "=", text.strip()))
    texts: dict[str, Any] = {"algorithm": "ea", "selection": head}
    if ":" not in head:
        texts = {"algorithm": choose("algorithm", head, ALGORITHMS)}
    for pair in pairs:
        name, _, value = pair.partition("=")
        key = choose(f"a key in {text!r}", SYNONYMS.get(name, name), ALGORITHM_KEYS)
        if key in texts:
            raise ValueError(f"{key} must be given once in {text!r}")
        texts[key] = value
    if "lam" in parameters(ALGORITHMS[texts["algorithm"]]) and like.lam > 1:
        texts.setdefault("lam", like.lam)
    return algorithm_named(texts.pop("algorithm"), **texts)
