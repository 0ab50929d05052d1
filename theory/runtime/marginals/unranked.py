"""The marginals where selection does not rank by the true fitness: noise, and the roulette wheel.

The checker is then told nothing of the levels, except as part of a noise with a known law. So no
argument for a ranking by the true fitness can be applied. The proofs are in docs/noise-proof.md.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from flint import arb

from theory.checker.margins import CONVERSION
from theory.checker.setting import Enclosed, Noise, Setting, into_sets, nearness_of
from theory.checker.survival import Proved
from theory.model import EA, LeadingOnes
from theory.model.problems.problem import ranks
from theory.model.shape import shape_of
from theory.model.transitions import ones_matrix
from theory.runtime.bound import Side
from theory.runtime.marginals.question import level_rates
from theory.runtime.marginals.tuning import Tuning
from theory.runtime.method import Question, needs_levels
from theory.selections import (
    ExponentialRanking,
    LinearRanking,
    PowerLaw,
    Tournament,
    Truncation,
    is_family,
)
from theory.support.numeric import ball

MOST_ENTRANTS = 128


def is_unranked(question: Question) -> bool:
    """Whether the EA without crossover selects by noisy values, or in proportion to fitness."""
    ea = question.ea
    is_plain = isinstance(ea, EA) and not ea.crossover
    return is_plain and not (question.problem.noise is None and ea.selection.has_beta)


def upper_obstacle(question: Question) -> str:
    """Why no upper bound covers such a question, or "" if one may."""
    selection: Any = question.ea.selection
    problem: Any = question.problem
    if not selection.has_beta:
        return f"An upper bound needs a ranking selection with a β, and {selection} has none."
    if not is_family(selection) or getattr(selection, "k", 1) > min(MOST_ENTRANTS, question.ea.lam):
        return (
            "Under noise, an upper bound needs a built-in ranking, and tournaments of at most "
            f"{MOST_ENTRANTS} and at most λ."
        )
    if problem.assumptions:
        return "Under noise, an upper bound needs a level for each value, so not your own levels."
    if _level_values(problem) is None:
        return (
            "Under noise, an upper bound needs a function of the number of ones with one-bit, "
            "bitwise or Gaussian noise, or LeadingOnes with Gaussian noise."
        )
    return needs_levels(replace(question, problem=problem.noiseless))


def setting_of(question: Question) -> Setting:
    """What the checker is told. Its β is at least the chance of any members with that share."""
    ea, level = question.ea, question.problem.noiseless.level_by_ones
    problem: Any = question.problem

    def no_levels() -> Any:
        raise ValueError("the witness needs a ranking by the true fitness")

    return Setting(
        lam=ea.lam,
        beta=shape_of(ea.selection).beta if ea.selection.has_beta else _wheel(ea, problem),
        uniform=question.uniform,
        moves=partial(ones_matrix, ea.mutation, question.n),
        level=None,
        level_rates=no_levels,
        level_shares=None,
        free_riders=False,
        extensions=None,
        optima=getattr(problem, "optima", None),
        nearness=None if level is None else nearness_of(level),
        noise=None if upper_obstacle(question) else _noise(question),
    )


def proofs(side: Side, ea: EA, setting: Setting, tuning: Tuning) -> list[Proved]:
    """What ceilings for any ranking prove, or the blocks, whose size doubles while that helps."""
    from theory.checker import noise, upper
    from theory.runtime.marginals.lower import proofs_under
    from theory.runtime.marginals.upper import UpperSearch

    if side is Side.LOWER:
        view = "any function" if setting.nearness is None else "any ranking"
        return proofs_under(setting, {"ceilings": view}, tuning)
    found: list[Proved] = []
    for choice in _choices(ea, tuning):
        choices = {**choice, **tuning.gaussian, "thinning": tuning.thinning}
        blocks, floors = noise.blocks_of(setting, choices)
        search = UpperSearch(EA(Tournament(1), blocks.lam), blocks, tuning)
        proved = search.with_restarts(floors, upper.start_of)
        if proved and found and proved.generations > found[-1].generations:
            break
        if proved:
            witness = search.witness("blocks", **proved.witness, **choices)
            found.append(proved._replace(witness=witness))
    return found


def _choices(ea: EA, tuning: Tuning) -> list[dict[str, Any]]:
    from theory.checker.noise import too_few

    match ea.selection:
        case Truncation(ratio):
            parents = -(-ea.lam // ratio)
            shares = np.geomspace(float(parents / ea.lam), 1, 200).tolist()
            safe = (x for x in shares if too_few(ea.lam, x, int(parents)) < tuning.too_few)
            return [{"share": next(safe)}]
        case Tournament(k):
            return [{"size": k}]
        case LinearRanking():
            return [{"size": min(2, ea.lam)}]
    return [{"size": size} for size in sorted({min(x, ea.lam) for x in tuning.block_sizes})]


def _wheel(ea: Any, problem: Any) -> Callable[[arb], arb]:
    """The share of some members that all have the greatest weight, and all others the least."""
    values, noise = problem.plain.by_ones, problem.noise
    if values is not None:
        ea.selection.require_fitness(values)
    if values is not None and noise is None:
        values = values[values < problem.optimum]
    if values is None or not (noise is None or noise.is_prior) or not values.min() > 0:
        return lambda share: (ea.lam * share).min(1)
    rate = (arb(float(values.max())) / float(values.min())) ** ball(ea.selection.exponent)
    return lambda share: share / (share + (1 - share) / rate)


def _level_values(problem: Any) -> Any:
    """The fitness on each level but the optima's, if the law of its noisy value is known."""
    if problem.noise.has_law and (values := problem.noiseless.by_ones) is not None:
        return np.unique(values)[:-1]
    if problem.noise.has_law and problem.noise.sigma and type(problem.plain) is LeadingOnes:
        return np.arange(np.ceil(problem.optimum))
    return None


def _noise(question: Question) -> Noise:
    problem: Any = question.problem
    ea, n, clear = question.ea, question.n, replace(question, problem=problem.noiseless)
    shares = clear.problem.uniform_start()
    known = Noise(
        level_rates(clear), shares and list(map(ball, shares)), partial(_mixture, ea.selection)
    )
    if isinstance(ea.selection, Truncation):
        parents = max(ea.lam / ea.selection.ratio, 1)
        known = known._replace(parents=(int(parents), -int(-parents // 1)))
    if problem.noise.sigma:
        gaps = np.diff(_level_values(problem)).astype(float) / float(problem.noise.sigma)
        return known._replace(gaps=(gaps * (1 - 2 * CONVERSION)).tolist())
    flips, order = problem.noise.flips(n), ranks(problem.plain.by_ones)
    moves = ones_matrix(flips, n) if flips else (np.eye(n + 1), np.eye(n + 1))
    seen = Enclosed(*(into_sets(matrix, order) for matrix in moves))
    return known._replace(level=clear.level_by_ones, seen=seen)


def _mixture(selection: Any, most: int) -> list[arb]:
    """The p_1 … p_most with which β(γ) = Σ p_k (1 − (1 − γ)^k) is a mixture of tournaments."""
    sizes = range(1, most + 1)
    match selection:
        case Tournament(size):
            return [arb(int(k == size)) for k in sizes]
        case LinearRanking(eta):
            return [ball({1: 2 - eta, 2: eta - 1}.get(k, 0)) for k in sizes]
        case ExponentialRanking(eta):
            return [ball(eta) ** k / arb.fac_ui(k) / ball(eta).expm1() for k in sizes]
        case PowerLaw(c):
            return [ball(c) * ball(1 - c).rising(k - 1) / arb.fac_ui(k) for k in sizes]
    return [arb(0)] * most
