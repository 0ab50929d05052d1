"""Figure 1 of Dang et al. 2022: the greatest ε against α, for power laws and tournaments."""

import itertools
from dataclasses import dataclass
from functools import cache

from scipy import optimize

import theory
from theory import PowerLaw, Sparsity, Tournament
from theory.selections import Selection
from theory.support.display import digits
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, claim

POWER_LAWS = (PowerLaw(0.3), PowerLaw(0.5), PowerLaw(0.9))
TOURNAMENTS = (Tournament(2), Tournament(4))


@dataclass(frozen=True)
class Crossing:
    """Where the power law with c = 0.9 overtakes a tournament."""

    tournament: Tournament
    alpha: float
    epsilon: float


@cache
def curves(lab: Lab) -> dict[Selection, list[Sparsity]]:
    """Certified points for each selection, at the same values of α."""
    steps = 100 if lab.full else 40
    found: dict[Selection, list[Sparsity]] = {}
    for selection in (selections := (*POWER_LAWS, *TOURNAMENTS)):
        found[selection] = [theory.max_sparsity(selection, (i + 1) / steps) for i in range(steps)]
        lab.progress("Figure 1", len(found), len(selections))
    return found


@cache
def crossings(lab: Lab) -> list[Crossing]:
    """Every crossing of the largest exponent's curve with a tournament's."""

    def lead(alpha: float, tournament: Tournament) -> float:
        ours, theirs = (theory.max_sparsity(x, alpha).value for x in (POWER_LAWS[-1], tournament))
        return ours - theirs

    found = []
    for tournament in TOURNAMENTS:
        pairs = list(zip(curves(lab)[POWER_LAWS[-1]], curves(lab)[tournament], strict=True))
        for (a, b), (c, d) in itertools.pairwise(pairs):
            if (a.value > b.value) != (c.value > d.value):
                alpha = optimize.brentq(lead, a.alpha, c.alpha, (tournament,), xtol=1e-9)
                value = theory.max_sparsity(tournament, alpha).value
                found.append(Crossing(tournament, alpha, value))
    return found


def _leads(lab: Lab, winners: tuple[Selection, ...], losers: tuple[Selection, ...]) -> list[float]:
    """At each α, the least witness of the winners over the greatest ceiling of the losers."""
    found = curves(lab)
    return [
        min(found[x][i].lower for x in winners) / max(found[x][i].upper for x in losers)
        for i in range(len(found[winners[0]]))
    ]


@claim(f"{DANG}, Figure 1", Kind.EXPERIMENT, Evidence.ENCLOSURE)
def tournaments_beat_small_exponents(lab: Lab) -> Outcome:
    """Tournaments admit a greater ε than c = 0.3 and 0.5."""
    leads = _leads(lab, TOURNAMENTS, POWER_LAWS[:2])
    return Outcome(
        min(leads) > 1,
        f"by a factor of {digits(min(leads), 3, 'down')} or more",
        f"Witnesses against ceilings, at {len(leads)} values of α.",
    )


@claim(f"{DANG}, Figure 1", Kind.EXPERIMENT, Evidence.ENCLOSURE)
def large_exponent_beats_tournaments(lab: Lab) -> Outcome:
    """c = 0.9 admits a greater ε than tournaments for most α."""
    leads = _leads(lab, POWER_LAWS[-1:], TOURNAMENTS)
    wins = sum(lead > 1 for lead in leads)
    where = ", ".join(f"{x.tournament} at α = {digits(x.alpha)}" for x in crossings(lab))
    return Outcome(
        2 * wins > len(leads),
        f"at {wins} of {len(leads)} values of α",
        f"Its curve crosses {where or 'neither'}.",
    )
