"""From a question to what the checker is told of it."""

from functools import cache, partial
from typing import Any

import numpy as np

from theory.checker.margins import CONVERSION, SMALLEST
from theory.checker.setting import Floats, Setting, Sparse, above, below
from theory.model import EA, Bitwise, HeavyTailed
from theory.model.shape import shape_of
from theory.model.transitions import ones_matrix, prefix_rates
from theory.runtime.method import Question
from theory.support.numeric import ball


def setting_of(question: Question) -> Setting:
    """Enclosures of β, of the mutation's law and of the problem's rates. Call it in `precision`."""
    ea, level = question.ea, question.level_by_ones
    problem: Any = question.problem
    shape, shares = shape_of(ea.selection), problem.uniform_start() if level is None else None

    def extensions() -> list[Any]:
        return prefix_rates(ea.mutation, question.n).extend[: len(question.levels)]

    has_labels = problem.free_riders and type(ea.mutation) in (Bitwise, HeavyTailed)
    return Setting(
        lam=ea.lam,
        beta=shape.beta,
        uniform=question.uniform,
        moves=partial(ones_matrix, ea.mutation, question.n),
        level=level,
        level_rates=cache(partial(level_rates, question)),
        level_shares=shares and [ball(share) for share in shares],
        free_riders=problem.free_riders,
        extensions=extensions if has_labels else None,
        optima=getattr(problem, "optima", None),
        sparse=_sparse(question),
    )


def levels_of(question: Question) -> Any:
    """The levels of the upper side, with their sparse set if they have one."""
    return question.sparse_levels.levels if question.sparse_levels else question.levels


def _sparse(question: Question) -> Sparse | None:
    if not question.sparse_levels:
        return None
    levels, lift, lifted = question.sparse_levels
    stay, inflow = above(map(ball, levels.sparse[:2]))
    least = max(float(ball(lift).lower()) * (1 - CONVERSION), 1)
    return Sparse(stay, inflow, levels.sparse.levels, least, lifted)


def level_rates(question: Question) -> Floats:
    """R(j, l) from below, for every level j under the optimum and each level l above the lowest."""
    upgrade, stay = (below(rates) for rates in levels_of(question).balls())
    top = len(upgrade)
    rates = np.tril(np.repeat(stay[:, None], top, axis=1), -1) + np.diag(upgrade)
    if (reach := question.problem.reach(question.ea.mutation)) is not None:
        reached = np.array([each(np.arange(1, top + 1)) for each in reach]) * (1 - CONVERSION)
        rates = np.maximum(rates, np.where(reached > SMALLEST, reached, 0))
    return rates


def children_of_the_best(ea: EA) -> float:
    """The expected number of children of the best member. It only steers the searches."""
    return ea.lam * float(ea.selection.cumulative(1 / ea.lam))
