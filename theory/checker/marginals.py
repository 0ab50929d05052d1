"""The method "marginals": from a witness to the bound that it proves, on either side."""

import numpy as np
from flint import arb

from theory.checker import noise, upper
from theory.checker.ceilings import Ceilings, blind_ceilings, lineage_ceilings
from theory.checker.drift import by_drift
from theory.checker.gap import capped, ceilings_by_ones
from theory.checker.lower_laws import Hazards, replay_hazards
from theory.checker.plateau import by_plateau
from theory.checker.setting import Setting
from theory.checker.strata import Strata, replay_strata
from theory.checker.survival import Proved
from theory.checker.witness import Witness, entry


def ceilings_of(setting: Setting, witness: Witness) -> tuple[Ceilings, int]:
    """The ceilings that a witness names, and a K with P(τ ≤ t) ≤ K·P(their last set is hit)."""
    match entry(witness, "ceilings", str):
        case "by ones" if setting.level is not None:
            ceilings, gap = ceilings_by_ones(setting, setting.level)
            if "gap" in witness:
                ceilings = capped(setting, ceilings, gap, witness["gap"])
            return ceilings, 1
        case "lineages" if setting.extensions:
            return lineage_ceilings(setting.extensions()), 1
        case "any ranking" if setting.nearness is not None:
            return blind_ceilings(setting.moves().high, setting.nearness), 1
        case "any function" if setting.optima:
            moves = setting.moves().high
            return blind_ceilings(moves, np.arange(len(moves))), setting.optima
    raise ValueError("the witness's ceilings do not hold for this problem")


def from_hazards(hazards: Hazards, optima: int, view: Witness) -> Proved:
    """At most E[τ], from the hazards under the `ceilings_of` a ``view``."""
    survival = hazards.survival(optima)
    witness = {**view, "argument": "hazards", "hazards": hazards.witness}
    return Proved(survival.generations() if survival else arb(0), witness, survival)


def from_strata(strata: Strata, optima: int, view: Witness) -> Proved:
    """The same from the strata, which say nothing of several optima."""
    witness = {**view, "argument": "strata", "strata": strata.witness}
    return Proved(arb(strata.generations if optima == 1 else 0), witness)


def by_hazards(setting: Setting, witness: Witness) -> Proved:
    """`from_hazards`, from a witness."""
    ceilings, optima = ceilings_of(setting, witness)
    hazards = replay_hazards(setting, ceilings, entry(witness, "hazards"))
    return from_hazards(hazards, optima, witness)


def by_strata(setting: Setting, witness: Witness) -> Proved:
    """`from_strata`, from a witness."""
    ceilings, optima = ceilings_of(setting, witness)
    return from_strata(replay_strata(setting, ceilings, entry(witness, "strata")), optima, witness)


#: For each side, the arguments that a witness may name.
ARGUMENTS = {
    "upper": {
        "counts": upper.by_counts,
        "records": upper.by_records,
        "stages": upper.by_stages,
        "blocks": noise.by_blocks,
    },
    "lower": {"hazards": by_hazards, "strata": by_strata, "drift": by_drift, "plateau": by_plateau},
}


def prove(setting: Setting, side: str, witness: Witness) -> Proved:
    """The bound on E[T]/λ that a witness proves. It is sound for any witness.

    Raises `ValueError` if the witness is malformed, too large, or for another kind of problem.
    """
    argument = entry(witness, "argument", str)
    if argument not in ARGUMENTS[side]:
        raise ValueError(f"the witness's argument must be one of {', '.join(ARGUMENTS[side])}")
    if side == "lower" and not setting.uniform:
        raise ValueError("a lower bound needs a uniform first population")
    with np.errstate(all="ignore"):
        return ARGUMENTS[side][argument](setting, witness)
