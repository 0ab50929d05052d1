"""Runs of both sides that bound the time to every level, and how long to follow them."""

from typing import NamedTuple

import numpy as np

from theory.checker import progress, upper
from theory.checker.floors import least_rates, level_floors, reached_sets
from theory.checker.marginals import ceilings_of
from theory.checker.setting import Floats, Setting, by_place, nearness_of, uniform_tails
from theory.checker.strata import Strata
from theory.checker.upper_laws import Generation, Recursion
from theory.runtime.marginals.question import setting_of
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.marginals.upper import UpperSearch
from theory.runtime.method import Question

FEW_LEFT = 1e-6
MOST_CHANCES = 2 * 10**6  # of a table: generations × levels
MOST_STEPS = 10**6  # of the strata


class Unreached(NamedTuple):
    """Tables of P(τ_l > t) for the levels from 1 on: from below, from above, and from any start."""

    least: Floats
    most: Floats
    anywhere: Floats


def unreached(question: Question) -> Unreached:
    """For an EA that both sides of the marginals cover. Call it in `precision`."""
    setting = setting_of(question)
    if (level := setting.level) is None:
        floors = level_floors(setting.level_rates(), setting.level_shares, TODAY.thinning)
    else:
        rates = least_rates(reached_sets(setting.moves().low, level), level)
        floors = level_floors(rates, uniform_tails(level), TODAY.thinning)
    search = UpperSearch(question.ea, setting, TODAY)
    fine, rough = (Recursion(setting, floors, search.grid(x), TODAY.run) for x in ("fine", "rough"))
    most = _from_above(fine, upper.start_of(fine))
    return Unreached(_from_below(setting, most.shape), most, _from_above(rough, rough.holding()))


def _from_above(recursion: Recursion, start: Generation) -> Floats:
    """Until few runs are left, or until the chance of a member on each level has come to rest."""
    run = upper.Run(recursion, start)
    rows, inhabited = [progress.unreached_from_above(run)], [0.0]
    while rows[-1][-1] > FEW_LEFT and len(rows) * len(rows[0]) < MOST_CHANCES:
        inhabited.append(run.now.tails[:, 0].sum())
        if len(rows) > 40 and inhabited[-1] < inhabited[len(rows) * 3 // 4] + TODAY.upper_loss:
            break
        run.step(is_rough=True)
        rows.append(np.minimum(rows[-1], progress.unreached_from_above(run)))
    return np.minimum(rows, 1)


def _from_below(setting: Setting, shape: tuple[int, ...]) -> Floats:
    """A level is reached no sooner than the least set near the optima that holds it."""
    table, sets = np.zeros(shape), np.arange(shape[1])
    if (level := setting.level) is not None:
        nearness = nearness_of(level)
        nearest = np.append(by_place(np.minimum, nearness, level), nearness.max())
        sets = np.minimum.accumulate(nearest[::-1])[::-1][1:] - 1
    elif not setting.extensions:
        return table
    ceilings, _ = ceilings_of(setting, {"ceilings": "lineages" if level is None else "by ones"})
    strata = Strata(setting, ceilings, TODAY.strata | {"steps": 1, "lightest": FEW_LEFT / 10})
    work = 0
    for row, (before, steps) in zip(table, progress.unreached_from_below(strata), strict=False):
        row[:], work = np.append(before, 0)[sets], work + steps
        if row[-1] < FEW_LEFT or work > MOST_STEPS:
            break
    return np.maximum.accumulate(np.maximum.accumulate(table.clip(0)[::-1])[::-1], axis=1)
