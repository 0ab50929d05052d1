"""The two level-based theorems as methods of bounding."""

from dataclasses import replace
from functools import partial
from typing import Any

from theory.model.spec import choose
from theory.runtime.bound import Bound, Remedy, Side
from theory.runtime.method import Method, Parameters, Question, needs_levels, needs_plain_ea
from theory.runtime.proofs.derived import derivation_obstacle, level_proof, selection_obstacle
from theory.runtime.theorems import THEOREMS
from theory.runtime.theorems.theorem import Application, Theorem
from theory.support.arguments import rational
from theory.support.numeric import ball, precision
from theory.support.numeric.balls import BITS


def level_theorem(method: str = "power-law") -> Theorem:
    """A level-based theorem in sympy, as its paper writes it. ``.expanded()`` has no abbreviations.

    Parameters
    ----------
    method : {"power-law", "classic"}
        Theorem 1 of Dang et al. 2022, or Theorem 1 of Corus et al. 2018.

    Examples
    --------
    >>> level_theorem("classic").conditions["G3"]
    lambda >= 4*log(128*m/(delta**2*z_min))/(delta**2*gamma_0)
    """
    return THEOREMS[choose("method", method, THEOREMS)].written


def _obstacle(kind: type[Application], question: Question) -> str:
    reason = needs_plain_ea(question) or selection_obstacle(question.ea, kind.method)
    if question.free_symbols:
        return reason or derivation_obstacle(question.ea, question.problem)
    return reason or needs_levels(question)


def _search(kind: type[Application], question: Question, rival: Any = None, **given: Any) -> Bound:
    ea, problem = question.ea, question.problem
    if question.free_symbols or question.levels.free_symbols:
        return level_proof(ea, problem, kind.method, **given).as_formula()
    fixed = {name: rational(name, value, **kind.free[name]) for name, value in given.items()}
    application = kind(ea, problem, question.levels, fixed)
    if rival and application.least_value(ea.lam) > ball(rival.value):
        return Bound(ea, problem, kind.method, reason=f"It cannot beat the method {rival.method}.")
    bound = application.bound(ea.lam)
    return bound or replace(bound, _find_remedy=partial(_remedy, kind, question, fixed))


def _remedy(kind: type[Application], question: Question, fixed: dict[str, Any]) -> Remedy | None:
    # φ is a difference of logarithms that is as small as δ.
    with precision(BITS + 2 * int(1 / fixed.get("delta", 1)).bit_length()):
        return kind(question.ea, question.problem, question.levels, fixed).remedy()


def _certify(kind: type[Application], question: Question, parameters: Parameters) -> Bound:
    application = kind(question.ea, question.problem, question.levels, {})
    return application.certify(question.ea.lam, dict(parameters))


def _method(kind: type[Application]) -> Method:
    obstacle, search = partial(_obstacle, kind), partial(_search, kind)
    method = Method(kind.method, Side.UPPER, obstacle, search, partial(_certify, kind), kind.saved)
    return replace(method, free=tuple(kind.free), challenge=search, takes_symbols=True)


POWER_LAW, CLASSIC = _method(THEOREMS["power-law"]), _method(THEOREMS["classic"])
