"""The search for caps on the counts in a gap, under which its members are selected rarely."""

from typing import Any

import numpy as np

from theory.checker import gap as checker
from theory.checker.ceilings import Ceilings
from theory.checker.margins import SMALLEST
from theory.checker.setting import Floats, Setting
from theory.checker.witness import Witness
from theory.runtime.marginals.tuning import Tuning


def view_by_ones(setting: Setting, tuning: Tuning, hazard: float) -> tuple[Witness, float]:
    """The ceilings of a function of |x| whose risk and hazard together seem least, and that risk.

    ``hazard`` is a guess of the chance to finish in a generation, which the risk stays well under.
    In a small population, a risk far below it may need caps so high that they gain nothing.
    """
    assert setting.level is not None
    ceilings, gap = checker.ceilings_by_ones(setting, setting.level)
    best: tuple[Witness, float] = {"ceilings": "by ones"}, 0.0
    if not 0 < gap <= checker.WIDEST_GAP:
        return best
    shortest, longest, product = tuning.horizons
    horizon = min(max(product // gap, shortest), longest)

    def rough_hazard(ceilings: Ceilings) -> float:
        """The mean number of optimal children, if all members outside stand at the gap's edge."""
        first = len(ceilings.rates) - 1 - gap
        selected = ceilings.slopes[first:-1, None] * ceilings.weights[first:-1, first:]
        chances = from_outside = ceilings.rates[first, first:]
        for _ in range(horizon):
            chances = from_outside + chances[:-1] @ selected
        return setting.lam * chances[-1]

    cost, alone = rough_hazard(ceilings), checker.with_chords(setting, ceilings, gap, [1])
    least, most = (tuning.cap_risk * min(x, hazard) for x in (rough_hazard(alone), cost))
    for risk in np.geomspace(least, most, 6):
        if caps := _caps(setting, ceilings, gap, max(risk / gap, SMALLEST), horizon, tuning):
            capped = checker.capped(setting, ceilings, gap, caps)
            if capped.risk < 0.5 and (total := capped.risk + rough_hazard(capped)) < cost:
                best, cost = ({"ceilings": "by ones", "gap": caps}, capped.risk), total
        if cost < 10 * risk / tuning.cap_risk:  # a greater risk would gain little
            break
    return best


def _caps(
    setting: Setting, ceilings: Ceilings, gap: int, risk: float, horizon: int, tuning: Tuning
) -> Witness | None:
    """Caps that each count exceeds with about that ``risk``, under the chords up to themselves."""
    tilts, caps = np.geomspace(*tuning.tilts), np.ones(min(gap, tuning.capped_sets), int)
    exponents = np.eye(len(caps), gap)[:, None, :] * tilts[:, None]
    for _ in range(20):
        chords = checker.with_chords(setting, ceilings, gap, caps)
        moments = _log_expm1(checker.log_moments(setting.lam, chords, exponents, horizon))
        needed = np.logaddexp(0, moments - np.log(risk)) / tilts - 1
        least = np.minimum.accumulate(np.ceil(needed.min(axis=1).clip(1, setting.lam)).astype(int))
        if (least <= caps).all():
            best = (moments - _log_expm1(np.outer(caps + 1, tilts))).argmin(axis=1)
            return {"caps": caps.tolist(), "tilts": tilts[best].tolist(), "horizon": horizon}
        ahead = np.minimum(least + least // 50, setting.lam)  # a little, to end the search
        caps = np.maximum(caps, ahead)
    return None


def _log_expm1(x: Any) -> Floats:
    return x + np.log(-np.expm1(-x))
