"""The two level-based theorems as methods of bounding."""

from dataclasses import replace
from functools import partial
from typing import Any

from theory.model.spec import choose
from theory.runtime.bound import Bound, Side
from theory.runtime.method import Method, Parameters, Question, needs_levels, needs_plain_ea
from theory.runtime.proofs.derived import derivation_obstacle, level_proof, selection_obstacle
from theory.runtime.theorems import THEOREMS
from theory.runtime.theorems.theorem import Application, Theorem, find_remedy
from theory.support.arguments import rational


def level_theorem(method: str = "power-law") -> Theorem:
    """A level-based theorem in sympy, as its paper writes it; ``.expanded()`` has no abbreviations.

    >>> level_theorem("classic").conditions["G3"]
    lambda >= 4*log(128*m/(delta**2*z_min))/(delta**2*gamma_0)
    """
    return THEOREMS[choose("method", method, THEOREMS)].written


def _obstacle(kind: type[Application], question: Question) -> str:
    reason = needs_plain_ea(question) or selection_obstacle(question.ea, kind.method)
    if question.free_symbols:
        return reason or derivation_obstacle(question.ea, question.problem)
    return reason or needs_levels(question)


def _search(kind: type[Application], question: Question, **given: Any) -> Bound:
    if question.free_symbols or question.levels.free_symbols:
        return level_proof(question.ea, question.problem, kind.method, **given).as_formula()
    fixed = {name: rational(name, value, **kind.free[name]) for name, value in given.items()}
    applied = question.ea, question.problem, question.levels, fixed
    bound = kind(*applied).bound(question.ea.lam)
    if bound.applies:
        return bound
    return replace(bound, _find_remedy=partial(find_remedy, kind, *applied))


def _certify(kind: type[Application], question: Question, parameters: Parameters) -> Bound:
    application = kind(question.ea, question.problem, question.levels, {})
    return application.certify(question.ea.lam, dict(parameters))


def _method(kind: type[Application]) -> Method:
    return Method(
        kind.method,
        Side.UPPER,
        partial(_obstacle, kind),
        partial(_search, kind),
        partial(_certify, kind),
        kind.saved,
        tuple(kind.free),
        takes_symbols=True,
    )


POWER_LAW = _method(THEOREMS["power-law"])
CLASSIC = _method(THEOREMS["classic"])
