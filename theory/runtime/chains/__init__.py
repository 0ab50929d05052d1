"""The method "chain": a small pessimistic Markov chain, run beside the algorithm.

The proof is in docs/chain-proof.md. It is this project's own, and not peer-reviewed.
"""

from flint import arb

from theory.model.spec import choose
from theory.runtime.bound import Bound, Side
from theory.runtime.chains.ladder import Ladder, ladder_of
from theory.runtime.chains.search import FRONT_POINTS, Choice, Search, generations, most_points
from theory.runtime.method import (
    PORTABILITY,
    Method,
    Parameters,
    Question,
    needs_levels,
    needs_plain_ea,
    own_proof_holds,
)
from theory.support.arguments import integer
from theory.support.numeric import round_up

MAX_LEVELS = 5000
CHAINS = ("front", "free-riders", "base", "excursions")


def _obstacle(question: Question) -> str:
    if reason := needs_plain_ea(question) or needs_levels(question):
        return reason
    if question.levels.free_symbols:
        return "Computed chains need numbers for the rates; the two theorems take symbols."
    if len(question.levels) > MAX_LEVELS:
        return f"Computed chains are limited to {MAX_LEVELS} levels."
    return ""


def _search(question: Question) -> Bound:
    search = Search(question.ea, ladder_of(question))
    search.try_fronts(_has_riders(question))
    search.try_bases()
    return _conclude(
        question, search.ladder, search.best, search.tried[search.best] * (1 + PORTABILITY)
    )


def _challenge(question: Question, rival: Bound) -> Bound:
    """Beside another computed bound, only the free riders' chain is worth its time."""
    if rival.value < question.ea.lam / 100:  # a start that all but surely holds an optimum
        return _search(question)
    if not _has_riders(question):
        reason = f"Not computed, since the method {rival.method} has an answer."
        return Bound(question.ea, question.problem, "chain", reason=reason)
    ladder, choice = ladder_of(question), Choice("free-riders", FRONT_POINTS)
    expected = generations(question.ea, ladder, choice)
    return _conclude(question, ladder, choice, expected * (1 + PORTABILITY))


def _certify(question: Question, saved: Parameters) -> Bound:
    chain, ladder = choose("chain", saved["chain"], CHAINS), ladder_of(question)
    if chain == "free-riders" and not _has_riders(question):
        reason = "Free riders are proved only for LeadingOnes from a uniform start."
        return Bound(question.ea, question.problem, "chain", reason=reason)
    choice = Choice(chain, integer("points", saved["points"], least=2, most=most_points(ladder)))
    if chain in ("base", "excursions"):
        choice = choice._replace(g=integer("g", saved["g"], least=1, most=question.ea.lam))
    if chain == "excursions":
        choice = choice._replace(floor=integer("floor", saved["floor"], least=1, most=choice.g))
    return _conclude(question, ladder, choice, generations(question.ea, ladder, choice))


def _has_riders(question: Question) -> bool:
    return question.uniform and question.problem.free_riders


def _conclude(question: Question, ladder: Ladder, choice: Choice, expected: arb) -> Bound:
    ea, problem = question.ea, question.problem
    if not expected.is_finite():
        reason = "The chains' chances are too small to give a finite bound."
        return Bound(ea, problem, "chain", reason=reason)
    from_any_start = ladder.uniform is None and choice.chain != "free-riders"
    parameters = {name: x for name, x in choice._asdict().items() if x is not None}
    parameters["start"] = "any" if from_any_start else "uniform"
    value, assumed = round_up(ea.lam * expected), (own_proof_holds(not from_any_start),)
    return Bound(ea, problem, "chain", value, parameters=parameters, assumptions=assumed)


CHAIN = Method(
    "chain",
    Side.UPPER,
    _obstacle,
    _search,
    _certify,
    (*Choice._fields, "start"),
    most_n=MAX_LEVELS,
    challenge=_challenge,
)
