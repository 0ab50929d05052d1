"""From an algorithm and a problem to a bound, by one method or the best of all."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from theory.model import Algorithm, Problem
from theory.model.levels import Levels, require_problem
from theory.model.spec import choose
from theory.runtime.bound import Bound, Bounds, Side
from theory.runtime.chains import CHAIN
from theory.runtime.exact import EXACT_LOWER, EXACT_UPPER
from theory.runtime.marginals import MARGINALS_LOWER, MARGINALS_UPPER
from theory.runtime.method import Method, Parameters, Question, needs_levels
from theory.runtime.proofs.derived import CLASSIC, POWER_LAW
from theory.support.arguments import MAX_LAM, MAX_N, integer
from theory.support.numeric import precision

#: Every method, in the order in which `runtime_bounds` shows those of a side.
METHODS: tuple[Method, ...] = (
    POWER_LAW,
    CLASSIC,
    CHAIN,
    MARGINALS_UPPER,
    MARGINALS_LOWER,
    EXACT_UPPER,
    EXACT_LOWER,
)


def runtime_bound(
    ea: Algorithm,
    problem: Problem | Levels,
    method: str | None = None,
    *,
    delta: Any = None,
    d: Any = None,
    start: str = "uniform",
    side: str = "upper",
    target: Any = None,
) -> Bound:
    """A certified bound on the expected runtime E[T], from one side.

    Parameters
    ----------
    ea, problem
        The algorithm, and the problem or your own `Levels`.
    method
        "marginals" or "chain" (both computed), "exact" (for a few parents), "power-law" or
        "classic". By default the bound is the tightest found, and on the lower side 0 if none is.
    delta, d
        Fix these parameters of a theorem, which are otherwise optimised. With no ``method``, they
        choose "power-law".
    start
        "uniform", or "any" for a bound that holds from every first population.
    side
        "upper" or "lower".
    target
        T is the time until a true fitness of this or better. By default, until an optimum.

    References
    ----------
    "power-law" is Theorem 1 of Dang et al. 2022, and "classic" is Theorem 1 of Corus et al. 2018.
    The other methods rest on evobound's own proofs in docs/, which are not peer-reviewed.

    Examples
    --------
    >>> from theory import EA, Jump, PowerLaw
    >>> bound = runtime_bound(EA(PowerLaw(c=0.3), lam=2000), Jump(n=40, r=3))
    >>> bound.method, f"{bound.value:.2g}"
    ('marginals', '1.4e+05')
    """
    fixed = {name: value for name, value in {"delta": delta, "d": d}.items() if value is not None}
    question = _bounded(ask(ea, problem, start, target), side)
    if method is None and not fixed:
        return winner(contest(question, side))
    chosen = method_named(method or "power-law", side)
    if unknown := fixed.keys() - chosen.free:
        raise ValueError(f"{min(unknown)} is not a parameter of the method {chosen.name}")
    if not question.free_symbols:
        integer("n", question.n, least=1, most=chosen.most_n)
    return answer(question, chosen, partial(chosen.search, **fixed))


def runtime_bounds(
    ea: Algorithm,
    problem: Problem | Levels,
    *,
    start: str = "uniform",
    side: str = "upper",
    target: Any = None,
) -> Bounds:
    """The certified bounds of all methods for one side, next to each other.

    Parameters
    ----------
    ea, problem, start, side, target
        As for `runtime_bound`.

    Examples
    --------
    >>> from theory import EA, OneMax, Tournament
    >>> [bound.applies for bound in runtime_bounds(EA(Tournament(k=4), lam=50), OneMax(n=10))]
    [False, False, True, True]
    """
    question = _bounded(ask(ea, problem, start, target), side)
    return Bounds(tuple(answer(question, x, x.search) for x in methods_for(ea, side)))


def recheck(
    ea: Algorithm,
    problem: Problem | Levels,
    method: str,
    parameters: Parameters,
    side: str = "upper",
) -> Bound:
    """The bound at the parameters of an earlier one, with no search."""
    chosen = method_named(method, side)
    start = parameters.get("start", "any" if chosen.side is Side.UPPER else "uniform")
    question = ask(ea, problem, start)
    return answer(question, chosen, lambda asked: chosen.certify(asked, parameters))


def contest(question: Question, side: str) -> Bounds:
    """The methods' bounds, last row first, each sparing the work that cannot beat those before."""
    found: list[Bound] = []
    for method in reversed(methods_for(question.ea, side)):
        rival = Bounds(tuple(found)).best if any(found) else None
        search = method.search
        if rival and method.challenge:
            search = partial(method.challenge, rival=rival)
        found.insert(0, answer(question, method, search))
        if method.name == "exact" and found[0].survival:
            break  # neither its mean nor its tail can be beaten
    return Bounds(tuple(found))


def winner(bounds: Bounds) -> Bound:
    """The best of some bounds. On the lower side there is always one, if only 0."""
    best = bounds.best
    if best.applies or best.side is Side.UPPER:
        return best
    reason = f"No lower bound above 0 is proved. {bounds.members[-1].explanation}"
    return Bound(best.ea, best.problem, "none", 0.0, reason=reason, side=Side.LOWER)


def methods_of(side: str) -> list[Method]:
    """The methods that bound one side."""
    side = choose("side", side, Side)
    return [method for method in METHODS if method.side == side]


def methods_for(ea: Algorithm, side: str) -> list[Method]:
    """Those meant for an algorithm. If there is none, the last, which says what is covered."""
    return [method for method in methods_of(side) if method.is_for(ea)] or methods_of(side)[-1:]


def method_named(name: str, side: str) -> Method:
    """The method of that name for one side."""
    by_name = {method.name: method for method in methods_of(side)}
    return by_name[choose("method", name, by_name)]


def ask(
    ea: Algorithm, problem: Problem | Levels, start: str = "uniform", target: Any = None
) -> Question:
    """The question, or a ValueError at once if it is malformed or beyond the limits."""
    if not isinstance(ea, Algorithm):
        raise ValueError(
            f"ea must be an algorithm, such as EA(PowerLaw(c=0.5), lam=1000), not {ea!r}"
        )
    require_problem(problem)
    if isinstance(problem, Problem):
        problem = problem.until(target)
    elif target is not None:
        raise ValueError(f"target must be None for levels, which have no fitness, not {target!r}")
    question = Question(ea, problem, choose("start", start, ("uniform", "any")) == "uniform")
    if question.free_symbols:
        return question  # a proof checks its numbers when it gets them
    integer("lam", ea.lam, least=1, most=MAX_LAM)
    integer("n", question.n, least=1, most=MAX_N)
    if problem.string_length is not None:
        ea.require_length(problem.string_length)
    return question


def answer(question: Question, method: Method, prove: Callable[[Question], Bound]) -> Bound:
    """What ``prove`` gives, if the method covers the question, with all that it assumes."""
    ea, problem = question.ea, question.problem
    if reason := method.refusal(question):
        return Bound(ea, problem, method.name, reason=reason, side=method.side)
    if not question.free_symbols and is_solved_at_once(question):
        assumed = ("Every string is an optimum.",)
        return Bound(ea, problem, method.name, 0.0, assumptions=assumed, side=method.side)
    with precision(), np.errstate(all="ignore"):
        bound = prove(question)
    return replace(bound, assumptions=(*bound.assumptions, *problem.assumptions))


def is_solved_at_once(question: Question) -> bool:
    """Whether every string is an optimum."""
    if question.problem.noise is not None:
        question = replace(question, problem=question.problem.noiseless)
    if question.level_by_ones is not None:
        return not question.level_by_ones.any()
    return not needs_levels(question) and not question.levels


def _bounded(question: Question, side: str) -> Question:
    """Refuse an upper side that no method could give, whatever the algorithm."""
    if choose("side", side, Side) == Side.UPPER and not question.problem.noiseless.has_upper_side:
        raise ValueError(
            f"{needs_levels(question)} To check a bound on it, give levels= or bound=."
        )
    return question
