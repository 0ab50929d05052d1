"""The method "chain": a small pessimistic Markov chain, run beside the algorithm.

The proof is in docs/chain-proof.md. It is this project's own, and not peer-reviewed.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from flint import arb

from theory.model import EA
from theory.model.spec import choose
from theory.runtime import method
from theory.runtime.bound import Bound, Side
from theory.runtime.chains.excursions import excursion_generations
from theory.runtime.chains.firm_base import base_generations
from theory.runtime.chains.front import free_rider_generations, front_generations
from theory.runtime.chains.ladder import Ladder, count_grid, ladder_of, selected
from theory.runtime.marginals import is_long_climb
from theory.runtime.method import PORTABILITY, Method, Parameters, Question
from theory.support.arguments import integer
from theory.support.numeric import round_up
from theory.support.search import minimise

MAX_LEVELS = 5000
CHAINS = ("front", "free-riders", "base", "excursions")
FRONT_POINTS = 80
MAX_POINTS = 400
MAX_ENTRIES = 3e7  # levels × points², which is what a chain costs
MANY_LEVELS = 300  # beyond which a chain takes long, and the search tries fewer
FIRM_MARGIN = 5  # standard deviations: with fewer, a base dips often enough to track its dips
BASE_SHARES = (0.8, 0.3, 0.55)  # of the largest base, for one that dips
FLOOR_SHARES = (0.05, 0.2, 0.5)  # of that base


class Choice(NamedTuple):
    """A chain, the size of its grid of counts, and its base and floor if it has them."""

    chain: str
    points: int
    g: int | None = None
    floor: int | None = None


def most_points(ladder: Ladder) -> int:
    """The finest grid on which a chain is solved in seconds."""
    return int(np.clip(math.sqrt(MAX_ENTRIES / ladder.top), FRONT_POINTS, MAX_POINTS))


def generations(ea: EA, ladder: Ladder, choice: Choice) -> arb:
    """One chain's upper bound on the expected number of generations."""
    match choice:
        case Choice("front", points):
            return front_generations(ea, ladder, ladder.uniform, points)
        case Choice("free-riders", points):
            return free_rider_generations(ea, ladder, points)
        case Choice("base", points, int(g)):
            return base_generations(ea, ladder, ladder.uniform, g, points)
        case Choice("excursions", points, int(g), int(floor)):
            return excursion_generations(ea, ladder, ladder.uniform, g, floor, points)
    raise ValueError(f"{choice} is no chain")


def _obstacle(question: Question) -> str:
    if reason := method.needs_plain_ea(question) or method.needs_levels(question):
        return reason
    if question.levels.free_symbols:
        return "Computed chains need numbers for the rates; the two theorems take symbols."
    if len(question.levels) > MAX_LEVELS:
        return f"Computed chains are limited to {MAX_LEVELS} levels."
    return ""


def _search(question: Question) -> Bound:
    ea, ladder = question.ea, ladder_of(question)
    tried: dict[Choice, arb] = {}

    def score(choice: Choice) -> float:
        if choice not in tried:
            tried[choice] = generations(ea, ladder, choice)
        return float(tried[choice].log()) if tried[choice].is_finite() else math.inf

    score(Choice("front", FRONT_POINTS))
    if _has_riders(question):
        score(Choice("free-riders", FRONT_POINTS))
    # A base can help only where a lone leader dies out often enough.
    copies = ea.lam * ea.selection.cumulative(1 / ea.lam)
    if not copies * ladder.stay.min() > math.log(ladder.top) + 4:
        _try_bases(ea, ladder, score)
    best = min(tried, key=score)
    return _conclude(question, ladder, best, tried[best] * (1 + PORTABILITY))


def _try_bases(ea: EA, ladder: Ladder, score: Callable[[Choice], float]) -> None:
    """Score bases up to the largest that can sustain itself, on a grid that shows its growth."""
    counts = count_grid(ea.lam, 200)
    growth = ea.lam * selected(ea, counts) * ladder.stay.min() / counts
    if not growth.max() > 1:
        return
    largest = int(counts[growth > 1][-1])
    wanted = 8 * math.log(min(largest, 10**5)) / math.log(growth.max())
    points = int(np.clip(min(wanted, math.sqrt(MAX_ENTRIES / ladder.top)), 64, MAX_POINTS))

    def firm(log_g: float) -> float:
        return score(Choice("base", points, round(math.exp(log_g))))

    def dipping(g_share: float, floor_share: float) -> float:
        g = math.ceil(g_share * largest)
        return score(Choice("excursions", points, g, math.ceil(floor_share * g)))

    # The most standard deviations by which any base's offspring exceed it.
    margin, high = np.max((growth - 1) * np.sqrt(counts / np.maximum(growth, 1))), math.log(largest)
    if margin > FIRM_MARGIN:
        minimise(firm, max(high - 6, 0), high, grid=4, steps=2 if ladder.top > MANY_LEVELS else 5)
        return
    floor_share = min(FLOOR_SHARES, key=lambda share: dipping(max(BASE_SHARES), share))
    with_dips = min(dipping(g_share, floor_share) for g_share in BASE_SHARES)
    best_firm = partial(minimise, firm, max(high - 2, 0), high, grid=3)
    if ladder.top <= MANY_LEVELS or firm(best_firm(steps=0)) < with_dips + math.log(2):
        best_firm(steps=2)


def _challenge(question: Question, rival: Bound) -> Bound:
    """Beside another computed bound, only the free riders' chain is usually worth its time.

    The others may still win behind several long waits, and where the start all but surely ends.
    """
    is_solved_soon = rival.value < question.ea.lam / 100
    if is_solved_soon or (rival.method != "exact" and is_long_climb(question)):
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
    value, assumed = round_up(ea.lam * expected), (method.own_proof_holds(not from_any_start),)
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
