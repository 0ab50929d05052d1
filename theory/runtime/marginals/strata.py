"""A lower bound on the mean that follows runs apart, by their best set and its count.

Independent sums let a run that is behind profit from those ahead. Here a *stratum* holds a mass of
runs and one vector of counts: that of the best set, and those of the `DEPTH` − 1 sets before it.
Places count from 0, which is every string, and the last is the optima.
"""

import numpy as np

from theory.checker.compiling import kernel
from theory.model.algorithms import EA
from theory.model.transitions import SMALLEST, Floats
from theory.runtime.marginals.binomial import room_for, window
from theory.runtime.marginals.ceilings import Ceilings
from theory.runtime.marginals.envelope import envelope_of, octaves, share_of

DEPTH = 24
DIGITS = 2  # 2^DIGITS strata for each factor of two in the best set's count
LARGEST_SUMMED_MEAN = 60  # a count with a larger mean is replaced by that mean
RARE = 1e-7  # outcomes with a smaller chance are given up
ROOM = 1e-8  # more than the roundings of a step, and the mass outside a binomial's window
FEW_LEFT = 1e-3
ROUNDS = 10


class Strata:
    """The runs of a uniform start, and the generations that they have been taken through."""

    def __init__(self, ea: EA, ceilings: Ceilings) -> None:
        self.lam, self.envelope = ea.lam, envelope_of(ea)
        self.rates = np.c_[np.ones(len(ceilings.rates)), ceilings.rates]
        self.slopes, self.safe = np.r_[np.nan, ceilings.slopes], 1 - ceilings.risk - ROOM
        self.masses = np.zeros((len(self.rates), stratum_of(float(ea.lam)) + 1))
        self.counts = np.zeros((*self.masses.shape, DEPTH))
        self.room = room_for(LARGEST_SUMMED_MEAN)
        uniform = np.r_[1, ceilings.uniform]
        scatter(ea.lam, self.safe, uniform, 0, self.masses, self.counts, self.room)

    def generations(self, most_steps: int, rival: float) -> float:
        """At most the expected number of generations. It stops where it could not beat a rival."""
        total = 0.0
        for done in range(1, ROUNDS + 1):
            total += drain(
                self.lam,
                self.rates,
                self.envelope,
                self.slopes,
                self.safe,
                self.masses,
                self.counts,
                self.room,
                most_steps // ROUNDS,
            )
            if total * ROUNDS / done < rival / 2:
                break
        return total * (1 - ROOM)


@kernel
def stratum_of(count: float) -> int:
    """The stratum of a count of at least 1."""
    return octaves(count, DIGITS) - octaves(1.0, DIGITS)


@kernel
def drain(
    lam: int,
    rates: Floats,
    envelope: Floats,
    slopes: Floats,
    safe: float,
    masses: Floats,
    counts: Floats,
    room: Floats,
    steps: int,
) -> float:
    """Take strata through a generation, so many times, and return the mass that was taken."""
    taken, chances, low = 0.0, np.empty(rates.shape[1]), 0
    while steps > 0:
        low, best = laggards(masses, low)
        if best < 0:
            break
        enough = masses[best].max() / 50
        for stratum in range(masses.shape[1]):
            mass = masses[best, stratum]
            if mass > enough:
                masses[best, stratum] = 0
                first = max(best - DEPTH - 8, 0)
                into = chances[first : best + 2 * DEPTH]
                end = breed(lam, rates, envelope, slopes, best, counts[best, stratum], first, into)
                scatter(lam, mass * safe, into[:end], first, masses, counts, room)
                taken, steps, low = taken + mass, steps - 1, min(low, first)
    return taken


@kernel
def laggards(masses: Floats, low: int) -> tuple[int, int]:
    """The first place from ``low`` on with runs, and the place to take next, or −1 if few are left.

    Any order is valid. Taking the laggards first keeps the runs together, and the steps few.
    """
    first, best, score, discount, left = low, -1, 0.0, 1.0, 0.0
    for place in range(low, len(masses)):
        mass = masses[place].sum()
        if mass > 10 * RARE:
            if best < 0:
                first = place
            if mass * discount > score:
                best, score = place, mass * discount
            left += mass
        if best >= 0:
            discount /= 2
        if score > discount and left > FEW_LEFT:
            break
    return first, best if left > FEW_LEFT else -1


@kernel
def breed(
    lam: int,
    rates: Floats,
    envelope: Floats,
    slopes: Floats,
    best: int,
    counts: Floats,
    first: int,
    chances: Floats,
) -> int:
    """Write ceilings on the chances of a child's sets from ``first`` on, and return their number.

    The first counts as certain, and a child in the last counts as the end of the run.
    """
    lowest, count = max(best - DEPTH, 0), 0.0
    for index in range(len(chances)):
        chances[index] = rates[lowest, first + index]
    for place in range(best, lowest, -1):
        count = min(max(count, counts[best - place]), lam)
        share = share_of(envelope, slopes[place], count)
        row, before = rates[place, first:], rates[place - 1, first:]
        for index in range(len(chances)):
            chances[index] += share * (row[index] - before[index])
    chance, end = 0.0, len(chances)
    for index in range(len(chances) - 1, 0, -1):
        chances[index] = chance = min(max(chance, chances[index] * (1 + ROOM) + SMALLEST), 1.0)
        if lam * chance < RARE:
            end = index + 1
    chances[0] = 1
    return end


@kernel
def scatter(
    lam: int, mass: float, chances: Floats, first: int, masses: Floats, counts: Floats, room: Floats
) -> None:
    """Share out a mass of runs by the best set of their λ children, and by the count in it."""
    left, last = mass, len(chances) - 1
    others = np.empty(DEPTH)
    for index in range(last, -1, -1):
        hit, miss = chances[index] - (chances[index + 1] if index < last else 0), 1 - chances[index]
        for depth in range(DEPTH):  # the chance of a set, for a child that is not in the best
            is_certain = depth >= index or miss == 0
            others[depth] = 1 if is_certain else (chances[index - depth] - chances[index]) / miss
        mean, place = lam * hit / (hit + miss), min(first + index, len(masses) - 1)
        if mean > LARGEST_SUMMED_MEAN:
            if index < last:
                join(lam, left, mean, others, masses[place], counts[place])
            return
        count, start, end = window(lam, hit, miss, ROOM / 4 / lam, room)
        scale = left * (1 - ROOM) / room[start:end].sum()
        left = scale * room[start] if count == 0 else 0.0
        pooled = moment = 0.0
        for at in range(start + (count == 0), end if index < last else 0):
            members = float(count + at - start)
            pooled, moment = pooled + room[at], moment + members * room[at]
            if at == end - 1 or stratum_of(members + 1) > stratum_of(members):
                if scale * pooled > RARE * mass:
                    join(lam, scale * pooled, moment / pooled, others, masses[place], counts[place])
                pooled = moment = 0.0
        if left <= RARE * mass:
            return


@kernel
def join(
    lam: int, mass: float, count: float, others: Floats, masses: Floats, counts: Floats
) -> None:
    """Merge runs into their stratum. Only ordered vectors may be averaged, so one is raised first.

    It is the one whose raising seems to cost less.
    """
    stratum = stratum_of(min(max(count, 1.0), lam))
    held, total = counts[stratum], masses[stratum] + mass
    new, old = mass / total, masses[stratum] / total
    lead, importance = 0.0, 1.0
    for depth in range(DEPTH):
        gap = count + (lam - count) * others[depth] - held[depth]
        lead += importance * gap * (old if gap > 0 else new) / (held[depth] + 1)
        importance /= 2
    for depth in range(DEPTH):
        given = (count + (lam - count) * others[depth]) * (1 + ROOM)
        both = max(given, held[depth])
        merged = old * held[depth] + new * both if lead >= 0 else old * both + new * given
        held[depth] = merged * (1 + 2.0**-49)
    masses[stratum] = total * (1 - 2.0**-51)
