"""Computed bounds from both sides, which keep the law of every count but not their joint law.

This package only searches for witnesses; `theory.checker` proves the bounds. The proof is in
docs/marginals-proof.md. It is this project's own, and not peer-reviewed. The modules that do the
work load numba, so they are imported at first use.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from theory.checker.setting import Setting, nearness_of
from theory.checker.survival import Proved
from theory.model import NoLevels, Problem
from theory.model.shape import shape_of
from theory.runtime.bound import Bound, Side
from theory.runtime.marginals import tuning, unranked
from theory.runtime.marginals.question import children_of_the_best, levels_of
from theory.runtime.marginals.question import setting_of as ranked_setting_of
from theory.runtime.method import (
    PORTABILITY,
    Method,
    Parameters,
    Question,
    needs_levels,
    needs_plain_ea,
    own_proof_holds,
)
from theory.support.numeric import Real

NAME = "marginals"
MAX_N = 2000
LONGEST_CLIMB = 3000  # generations, beside the waits at the barriers


def proofs(side: Side, question: Question, constants: tuning.Tuning) -> list[Proved]:
    """What the checker proves from each witness that the searches find. Call it in `precision`."""
    from theory.runtime.marginals.lower import lower_proofs
    from theory.runtime.marginals.upper import UpperSearch

    setting = setting_of(question)
    with np.errstate(all="ignore"):
        if unranked.is_unranked(question):
            return unranked.proofs(side, question.ea, setting, constants)
        if side is Side.UPPER:
            return UpperSearch(question.ea, setting, constants).proofs()
        return lower_proofs(question.ea, question.n, setting, constants)


def setting_of(question: Question) -> Setting:
    """What the checker is told of a question. Call it in `precision`."""
    is_unranked = unranked.is_unranked(question)
    return (unranked.setting_of if is_unranked else ranked_setting_of)(question)


def _search(side: Side, question: Question) -> Bound:
    return _bound(side, question, proofs(side, question, tuning.TODAY), PORTABILITY)


def _certify(side: Side, question: Question, saved: Parameters) -> Bound:
    from theory.checker.marginals import prove

    if "witness" not in saved:
        return _migrated(side, question, saved["bound"])
    return _bound(side, question, [prove(setting_of(question), side, saved["witness"])])


def _migrated(side: Side, question: Question, claimed: Real) -> Bound:
    """A certificate of format 1 has no witness, and gets the one that its release had found.

    That release's strata could move by 0.2% with the last bit of a rate, so finer ones stand by.
    """
    for constants in tuning.FORMAT_1, tuning.FORMAT_1_FINER:
        bound = _bound(side, question, proofs(side, question, constants))
        if bound and side.implies(bound.value, claimed):
            break
    return bound


def _bound(side: Side, question: Question, found: list[Proved], slack: float = 0) -> Bound:
    """The best of what was proved, loosened by ``slack``, with the best curve."""
    ea, problem, sign = question.ea, question.problem, 1 if side is Side.UPPER else -1
    if not found:
        reason = "The recursion found no chance to finish above 1e-290 within its limit of work."
        if problem.string_length is not None:
            reason = ea.mutation.obstacle(question.n) or reason
        return Bound(ea, problem, NAME, reason=reason)
    found = sorted(found, key=lambda proved: (sign * proved.generations).upper())
    is_uniform = question.uniform and (
        side is Side.LOWER
        or question.level_by_ones is not None
        or problem.free_riders
        or problem.noiseless.uniform_start() is not None
    )
    assumptions = [own_proof_holds(is_uniform)]
    if side is Side.LOWER and isinstance(problem, Problem) and problem.has_given_optima:
        assumptions.append(
            f"Assumes that at most {problem.optima} of all strings end a run, as stated."
        )
    generations, witness, _ = found[0]
    return Bound(
        ea,
        problem,
        NAME,
        side.round(ea.lam * generations * (1 + sign * slack)),
        parameters={"argument": _argument(witness), "start": "uniform" if is_uniform else "any"},
        assumptions=tuple(assumptions),
        side=side,
        survival=next((proved.survival for proved in found if proved.survival), None),
        witness=witness,
    )


def _argument(witness: Parameters) -> str:
    """The ceilings that it rests on, if any, and the argument unless that is their usual one."""
    words = witness.get("ceilings"), witness["argument"]
    return ", ".join(word for word in words if word not in (None, "hazards"))


def _needs_concave_selection(question: Question) -> str:
    if not question.ea.selection.has_beta or shape_of(question.ea.selection).is_concave:
        return ""
    return f"This method needs a concave β, and that of {question.ea.selection} is not proved so."


def _upper_obstacle(question: Question) -> str:
    if unranked.is_unranked(question):
        return unranked.upper_obstacle(question)
    if reason := needs_plain_ea(question) or _needs_concave_selection(question):
        return reason
    try:
        reason = "" if question.sparse_levels else needs_levels(question)
    except NoLevels as error:
        reason = str(error)
    if reason:  # a function of |x| may still be solved by way of worse strings
        return reason if question.level_by_ones is None else ""
    if levels_of(question).free_symbols:
        return "Computed bounds need numbers for the rates; the two theorems take symbols."
    level = question.level_by_ones
    is_rugged = level is not None and (level != nearness_of(level)).any()
    if is_long_climb(question, barriers=tuning.TODAY.most_barriers if is_rugged else 1):
        return f"The climb takes over {LONGEST_CLIMB} generations, too many to follow one by one."
    return ""


def is_long_climb(question: Question, barriers: int = 1) -> bool:
    """Whether the levels seem to take too many generations, beside so many of the slowest."""
    ea, levels = question.ea, levels_of(question)
    waits = sorted(1 / (ea.lam * rate) for rate in levels.upgrade)
    copies = children_of_the_best(ea) * float(min(levels.stay, default=1))
    return sum(waits[:-barriers]) / (1 - 1 / copies if copies > 2 else 1) > LONGEST_CLIMB


def _lower_obstacle(question: Question) -> str:
    reason = "" if unranked.is_unranked(question) else needs_plain_ea(question)
    if reason := reason or _needs_concave_selection(question):
        return reason
    selection, noise = question.ea.selection, question.problem.noise
    if not selection.has_beta and noise is not None and noise.sigma:
        return f"{selection} needs values of at least 0, unlike Gaussian noise's."
    if not isinstance(question.problem, Problem):
        return "Levels give only the least rates of progress, and so only an upper side."
    if question.level_by_ones is None and question.problem.optima is None:
        return f"The number of optima of {question.problem} is unknown; an Objective takes optima=."
    return ""


def _method(side: Side, obstacle: Callable[[Question], str]) -> Method:
    search, certify = partial(_search, side), partial(_certify, side)
    return Method(NAME, side, obstacle, search, certify, saved=("start",), most_n=MAX_N)


MARGINALS_UPPER = _method(Side.UPPER, _upper_obstacle)
MARGINALS_LOWER = _method(Side.LOWER, _lower_obstacle)
