"""The search for the lower side's witnesses. It drives the checker's steps, and so proves them."""

import math

from theory.checker import marginals
from theory.checker.ceilings import Ceilings
from theory.checker.lower_laws import Hazards, Recursion
from theory.checker.setting import Setting
from theory.checker.strata import Strata
from theory.checker.survival import Proved
from theory.checker.witness import Witness
from theory.model import EA
from theory.runtime.marginals.caps import view_by_ones
from theory.runtime.marginals.drift import drift_proofs
from theory.runtime.marginals.question import children_of_the_best
from theory.runtime.marginals.tuning import Tuning


def lower_proofs(ea: EA, n: int, setting: Setting, tuning: Tuning) -> list[Proved]:
    """What each argument that seems worth its time proves. It runs inside `precision`."""
    if setting.level is not None:
        found = _by_ones(setting, tuning)
        rival = max(float(proved.generations) for proved in found)
        return found if tuning.format_1 else found + drift_proofs(ea, setting, tuning, rival)
    views = ["lineages"] if setting.extensions else []
    margin = math.sqrt(children_of_the_best(ea)) * float(ea.mutation.chance(n, 0))
    if not views or margin <= tuning.keeps_its_best:
        views.append("any function")
    return [x for name in views for x in proofs_under(setting, {"ceilings": name}, tuning)]


def _by_ones(setting: Setting, tuning: Tuning) -> list[Proved]:
    """If the caps' risk turns out not to be small beside the hazard, they are chosen again."""
    view, risk = view_by_ones(setting, tuning, hazard=1)
    found = proofs_under(setting, view, tuning)
    if (survival := found[0].survival) and risk > 10 * tuning.cap_risk * survival.rate:
        hazard = max(survival.rate - risk, tuning.cap_risk * risk)
        found += proofs_under(setting, view_by_ones(setting, tuning, hazard)[0], tuning)
    return found


def proofs_under(setting: Setting, view: Witness, tuning: Tuning) -> list[Proved]:
    """The hazards' bound under the ceilings of a ``view``, and then that of the strata."""
    ceilings, optima = marginals.ceilings_of(setting, view)
    found = marginals.from_hazards(follow(setting, ceilings, tuning), optima, view)
    if found.survival is None or optima > 1:
        return [found]
    steps = tuning.strata_steps + tuning.strata_steps_per_set * len(ceilings.rates)
    strata = Strata(setting, ceilings, tuning.strata | {"steps": steps})
    while strata.rounds < tuning.strata_rounds:
        strata.drain()
        hope = 8 if strata.rounds < tuning.strata_trial else 2  # their pace may yet rise
        if hope * strata.generations * tuning.strata_rounds / strata.rounds < found.generations:
            break  # it could not win
    return [found, marginals.from_strata(strata, optima, view)]


def follow(setting: Setting, ceilings: Ceilings, tuning: Tuning) -> Hazards:
    """Step from the best population until its hazard rests, and from a uniform one up to that."""
    sets, choices = len(ceilings.rates), tuning.hazards
    if sets > tuning.many_sets:
        choices = choices | {"digits": choices["digits"] - 1}
    hazards = Hazards(Recursion(setting, ceilings, choices))
    lasting, early = hazards.lasting, hazards.early

    def last_work() -> float:
        atoms, binomials, bred = hazards.recursion.handled
        return 3 * atoms + 300 * binomials + sets * bred / 3 + 5e4

    most_work = tuning.work + tuning.lower_work_per_set * sets
    falling_work, rising_work, left = 0.0, last_work(), 1.0
    while falling_work < most_work:
        hazards.fall()
        falling_work += last_work()
        has_rested = lasting[len(lasting) * 3 // 4 - 1] < lasting[-1] * (1 + tuning.lower_loss / 3)
        if len(lasting) > tuning.shortest_fall and has_rested:
            break
    while early[-1] < 1:
        left *= 1 - early[-1]
        # What it would cost to go on with the hazards of the best population instead.
        hurry = sum(lasting[len(early) :]) + len(early) * (lasting[-1] - early[-1])
        if left < tuning.lower_few or hurry < tuning.lower_loss or rising_work > most_work:
            break
        hazards.rise()
        rising_work += last_work()
    return hazards
