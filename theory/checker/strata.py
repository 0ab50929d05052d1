"""A lower bound that follows runs apart, by their best set and its count (§3, "Following runs").

Independent sums let a run that is behind profit from those ahead. Here a *stratum* holds a mass of
runs and one vector of counts: that of the best set, and those of the sets just before it. Places
count from 0, which is every string, and the last is the optima.
"""

from typing import NamedTuple

import numpy as np

from theory.checker.binomial import buffer_for, window
from theory.checker.ceilings import Ceilings, envelope_of, octaves, share_of
from theory.checker.margins import CONVERSION, FEW_ROUNDINGS, SMALLEST, STRATA_MARGIN
from theory.checker.setting import Floats, Setting
from theory.checker.witness import Witness, number
from theory.compiling import inner, integer, kernel, merged

MOST_STEPS = 10**7
#: The witness's choices, with their limits.
LIMITS = {
    "depth": (1, 64),  # of a vector of counts
    "digits": (0, 5),  # 2^digits strata for each factor of two in the best set's count
    "nudge": (1.0, 2.0),  # a count's stratum is that of this multiple, so that no rounding decides
    "behind": (0, 64),  # places before the vector's that a child may fall to
    "ahead": (2, 200),  # a child that leads by this many places, less one, ends its run
    "largest": (1.0, 1e3),  # a count with a larger mean is replaced by that mean
    "rare": (1e-30, 0.1),  # outcomes with a smaller chance are given up
    "lightest": (0.0, 1.0),  # a place with less mass waits
    "batch": (2.0, 1e6),  # a place's strata are taken down to its heaviest over this
    "discount": (0.0, 1.0),  # by which a place counts less than the one before it
    "few": (0.0, 1.0),  # the mass that is left at the end
}


class Process(NamedTuple):
    """The process M, of whose runs ``safe`` keep to the caps in a generation, and the choices."""

    lam: int
    rates: Floats
    envelope: Floats
    slopes: Floats
    safe: float
    weights: Floats  # this and the next are space to work in
    chances: Floats
    depth: int
    digits: int
    nudge: float
    behind: int
    ahead: int
    largest: float
    rare: float
    lightest: float
    batch: float
    discount: float
    few: float


class Strata:
    """The runs of a uniform start. At all times, `generations` + Σ mass·V(counts) ≤ E[τ]."""

    def __init__(self, setting: Setting, ceilings: Ceilings, witness: Witness) -> None:
        choices = {key: number(witness, key, *limits) for key, limits in LIMITS.items()}
        self.steps, self.rounds = number(witness, "steps", 1, MOST_STEPS), 0
        self._choices, self._total = witness, 0.0
        self.process = Process(
            setting.lam,
            np.c_[np.ones(len(ceilings.rates)), ceilings.rates],
            envelope_of(setting),
            np.r_[np.nan, ceilings.slopes],
            max(1 - ceilings.risk - STRATA_MARGIN, 0.0),
            buffer_for(choices["largest"]),
            np.empty((2, choices["depth"] + choices["behind"] + choices["ahead"])),
            **choices,
        )
        strata = setting.lam.bit_length() << choices["digits"]
        self.masses = np.zeros((len(ceilings.rates), strata))
        self.counts = np.zeros((*self.masses.shape, choices["depth"]))
        uniform = np.r_[1, ceilings.uniform]
        scatter(self.process, self.process.safe, uniform, 0, self.masses, self.counts)

    def drain(self) -> None:
        """One more round of ``steps`` steps."""
        self._total += drain(self.process, self.masses, self.counts, self.steps)
        self.rounds += 1

    @property
    def generations(self) -> float:
        """The mass that has been taken through a generation, which is at most E[τ]."""
        return self._total * (1 - STRATA_MARGIN)

    @property
    def witness(self) -> Witness:
        return {**self._choices, "rounds": self.rounds}


def replay_strata(setting: Setting, ceilings: Ceilings, witness: Witness) -> Strata:
    """The `Strata` that recorded this witness."""
    strata = Strata(setting, ceilings, witness)
    for _ in range(number(witness, "rounds", 0, min(MOST_STEPS // strata.steps, 1000))):
        strata.drain()
    return strata


@kernel
def drain(process: Process, masses: Floats, counts: Floats, steps: int) -> float:
    """Take about so many strata through a generation, and return the mass that was taken."""
    taken, low = 0.0, integer(0)
    while steps > 0:
        low, best = laggards(process, masses, low)
        if best < 0:
            break
        heaviest = 0.0
        for mass in masses[best]:
            heaviest = max(heaviest, mass)
        mass, done = take(process, best, heaviest / process.batch, masses, counts, masses, counts)
        taken, steps = taken + mass, steps - done
        low = min(low, max(best - process.depth - process.behind, 0))
    return taken


@merged
def take(
    process: Process,
    best: int,
    least: float,
    masses: Floats,
    counts: Floats,
    new_masses: Floats,
    new_counts: Floats,
) -> tuple[float, int]:
    """Take a place's strata above the ``least`` mass through a generation, and total them."""
    first, taken, steps = max(best - process.depth - process.behind, 0), 0.0, 0
    chances = process.chances[0, : min(best + process.ahead, process.rates.shape[1]) - first]
    for stratum in range(masses.shape[1]):
        mass = masses[best, stratum]
        if mass > least:
            masses[best, stratum] = 0
            end = breed(process, best, counts[best, stratum], first, chances)
            scatter(process, mass * process.safe, chances[:end], first, new_masses, new_counts)
            taken, steps = taken + mass, steps + 1
    return taken, steps


@merged
def laggards(process: Process, masses: Floats, low: int) -> tuple[int, int]:
    """The first place from ``low`` on with runs, and the place to take next, or −1 if few are left.

    Any order is sound. Taking the laggards first keeps the runs together, and the steps few.
    """
    first, best, score, discount, left = low, -1, 0.0, 1.0, 0.0
    for place in range(low, len(masses)):
        mass = 0.0
        for each in masses[place]:
            mass += each
        if mass > process.lightest:
            if best < 0:
                first = place
            if mass * discount > score:
                best, score = place, mass * discount
            left += mass
        if best >= 0:
            discount *= process.discount
        if score > discount and left > process.few:
            break
    return first, best if left > process.few else -1


@merged
def breed(process: Process, best: int, counts: Floats, first: int, chances: Floats) -> int:
    """Write ceilings on the chances of a child's sets from ``first`` on, and return their number.

    The first counts as certain, and a child in the last counts as the end of the run.
    """
    rates, lowest, count = process.rates, max(best - process.depth, 0), 0.0
    for index in range(len(chances)):
        chances[index] = rates[lowest, first + index]
    for place in range(best, lowest, -1):
        count = min(max(count, counts[best - place]), float(process.lam))
        share = share_of(process.envelope, process.slopes[place], count)
        row, before = rates[place, first:], rates[place - 1, first:]
        for index in range(len(chances)):
            chances[index] += share * (row[index] - before[index])
    chance, end = 0.0, len(chances)
    for index in range(len(chances) - 1, 0, -1):
        raised = chances[index] * (1 + STRATA_MARGIN) + SMALLEST
        chances[index] = chance = min(max(chance, raised), 1.0)
        if process.lam * chance < process.rare:
            end = index + 1
    chances[0] = 1
    return end


@kernel
def scatter(
    process: Process, mass: float, chances: Floats, first: int, masses: Floats, counts: Floats
) -> None:
    """Share out at most a mass of runs, by the best set of their λ children and the count in it.

    The other children are independent, so the lower counts are replaced by their means (Lemma 2).
    """
    lam, digits, weights, rare = process.lam, process.digits, process.weights, process.rare * mass
    left, last, others = mass, len(chances) - 1, process.chances[1, : process.depth]
    for index in range(last, -1, -1):
        hit, miss = chances[index] - (chances[index + 1] if index < last else 0), 1 - chances[index]
        for depth in range(len(others)):  # the chance of a set, for a child that is not in the best
            is_certain = depth >= index or miss == 0
            others[depth] = 1 if is_certain else (chances[index - depth] - chances[index]) / miss
        mean, place = lam * hit / (hit + miss), min(first + index, len(masses) - 1)
        if mean > process.largest:
            if index < last:
                join(process, left, mean, others, masses[place], counts[place])
            return
        count, start, end = window(lam, hit, miss, STRATA_MARGIN / 4 / lam, weights)
        pooled = moment = total = 0.0
        for at in range(start, end):
            total += weights[at]
        scale = left * (1 - STRATA_MARGIN) / total
        left = scale * weights[start] if count == 0 else 0.0
        for at in range(start + (count == 0), end if index < last else 0):
            members = float(count + at - start)
            pooled, moment = pooled + weights[at], moment + members * weights[at]
            if at == end - 1 or octaves(members + 1, digits) > octaves(members, digits):
                if scale * pooled > rare:
                    mean = moment / pooled
                    join(process, scale * pooled, mean, others, masses[place], counts[place])
                pooled = moment = 0.0
        if left <= rare:
            return


@inner(forceinline=True)
def join(
    process: Process, mass: float, count: float, others: Floats, masses: Floats, counts: Floats
) -> None:
    """Merge runs into their stratum, at counts that are at least the mean of two ordered vectors.

    Only ordered vectors may be averaged (Lemma 2), so one is first raised to the greater of both.
    Either is sound, and it is the one whose raising seems to cost less.
    """
    if mass < SMALLEST:  # it has no relative accuracy
        return
    lam = process.lam
    stratum = octaves(min(max(count * process.nudge, 1.0), float(lam)), process.digits)
    held, total = counts[stratum], masses[stratum] + mass
    new, old = mass / total, masses[stratum] / total
    lead, importance = 0.0, 1.0
    for depth in range(len(others)):
        gap = count + (lam - count) * others[depth] - held[depth]
        lead += importance * gap * (old if gap > 0 else new) / (held[depth] + 1)
        importance *= process.discount
    for depth in range(len(others)):
        given = (count + (lam - count) * others[depth]) * (1 + STRATA_MARGIN)
        both = max(given, held[depth])
        merged = old * held[depth] + new * both if lead >= 0 else old * both + new * given
        held[depth] = merged * (1 + FEW_ROUNDINGS)
    masses[stratum] = total * (1 - CONVERSION)
