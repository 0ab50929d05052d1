"""The next generations of many histograms, drawn given that some rare event happens.

Here a class is a number of ones that is not optimal, and classes are numbered from the fittest.
Once the law of a child's class is known, so is the chance of each of these events, for each class
c, and a generation can be drawn given any of them. No event lets a child be optimal.

`LEADER`
    The fittest child is of class c.
`ALIKE`
    All children are. Where this event is in use, `LEADER` leaves it out.
`PRESENT`
    Some child is. This follows a lineage that is rare and unfit, as across a gap.
`RANKED`
    Some child is, and just so many are fitter. This follows a population that loses its best.

The events' chances are logarithms, as a run may rest on some that no float can hold.
"""

import math
from typing import NamedTuple

import numpy as np

from sim.engines.compiling import inlined, kernel, merged
from sim.engines.draws import Array, split, uniform
from sim.mutation import LOG_ROUNDING, Floats

LEADER, ALIKE, PRESENT, RANKED, EVENTS = range(5)
FAINT = 1e-180  # a smaller chance may lack terms that were too small for a float
TINY = 1e-300  # stands in for a 0 by which a formula would divide


class Brood(NamedTuple):
    """The λ children of each of many populations.

    ``ranks`` is how many are fitter in each class's `RANKED` event, and ``ways`` is ln C(λ, rank).
    The other arrays have a row for each population, and a column for each class and then for the
    optima. They hold the chances that a child is of that class, of a fitter class and of a worse
    one, and the logarithm of the first where that is `FAINT`.
    """

    lam: int
    has_alike: bool
    ranks: Array
    ways: Floats
    here: Floats
    fitter: Floats
    worse: Floats
    faint: Floats


@kernel
def mutate(
    brood: Brood, classes: Array, shares: Floats, mutation: Floats, logs: Floats, needed: Array
) -> None:
    """Fill the brood's zeros, where a parent is of these ``classes`` with these ``shares``.

    ``logs`` are those of ``mutation``, transposed. Only the classes that are ``needed`` get a
    faint chance. The shares are overwritten.
    """
    here, optima = brood.here, len(needed) - 1
    for row in range(len(classes)):
        kinds = 0
        for i in range(classes.shape[1]):
            share = shares[row, i]
            if share > 0:
                kinds, parent = i + 1, classes[row, i]
                for c in range(len(needed)):
                    here[row, c] += share * mutation[parent, c]
        fitter, worse, are_logs = 0.0, 0.0, False
        for c in range(optima):
            brood.fitter[row, c], brood.worse[row, optima - 1 - c] = fitter, worse
            fitter, worse = fitter + here[row, c], worse + here[row, optima - 1 - c]
        for c in range(len(needed)):
            peak, total = -np.inf, 0.0
            if here[row, c] < FAINT and needed[c]:
                for i in range(kinds):
                    if not are_logs:
                        shares[row, i] = math.log(shares[row, i])
                    peak = max(peak, shares[row, i] + logs[c, classes[row, i]])
                for i in range(kinds):
                    term = shares[row, i] + logs[c, classes[row, i]] - peak
                    if term > LOG_ROUNDING:
                        total += math.exp(term)
                peak, are_logs = peak + math.log(total), True
            brood.faint[row, c] = peak


@kernel
def foresee(brood: Brood, blocks: Array, quotas: Array, weights: Floats, flows: Floats) -> None:
    """Write each population's weight times the chance of each event, by event, class and row.

    The events that lead to no stratum of their own are left out where the block has no quota.
    """
    lam, has_alike, ranks, ways, here, fitter, worse, faint = brood
    for row in range(len(blocks)):
        weight, block, optimal = weights[row], np.uint64(blocks[row]), here[row, -1]
        no_optimum = _log_rest(optimal, here[row, 0] + worse[row, 0])
        for c in range(len(ranks)):
            this, after, log = here[row, c], worse[row, c], faint[row, c]
            no_fitter = _log_rest(optimal + fitter[row, c], this + after)
            flows[LEADER, c, row] = weight + _log_some(lam, no_fitter, this, log, after, has_alike)
            if has_alike:
                each = log if this < FAINT else no_fitter - math.log1p(after / this)
                flows[ALIKE, c, row] = weight + lam * each
            if quotas[block, PRESENT, c]:
                some = _log_some(lam, no_optimum, this, log, fitter[row, c] + after, np.False_)
                flows[PRESENT, c, row] = weight + some
            if quotas[block, RANKED, c]:
                some = _log_some(lam - ranks[c], no_fitter, this, log, after, np.False_)
                ahead = ways[c] + ranks[c] * math.log(fitter[row, c])
                flows[RANKED, c, row] = weight + ahead + some


@inlined
def _log_rest(part: float, rest: float) -> float:
    """ln(rest), where part + rest = 1, from whichever has the more digits."""
    if part < 1e-9:  # most classes are spared a logarithm
        return -part
    return math.log1p(-part) if part < 0.5 else math.log(rest + TINY)


@inlined
def _log_some(
    trials: int, allowed: float, this: float, faint: float, other: float, is_mixed: bool
) -> float:
    """ln P(all trials go to ``this`` or ``other``, some to this, and if ``is_mixed`` not all).

    ``allowed`` is ln(this + other), and ``faint`` is ln(this) where that is `FAINT`.
    """
    share = (min(this, other) if is_mixed else this) / (this + other + TINY)
    if this < FAINT and (other or not is_mixed):
        some = min(0.0, math.log(trials) + faint - allowed)
    elif trials * share > -LOG_ROUNDING:
        some = 0.0
    elif trials * share < 1e-9 and not is_mixed:
        some = math.log(trials * share)
    else:
        all_alike = math.pow(share, trials) if is_mixed else 0.0
        some = math.log(-math.expm1(trials * math.log1p(-share)) - all_alike)
    return trials * allowed + some


@kernel
def breed(rng: Array, brood: Brood, draws: Array, children: Array, counts: Array) -> int:
    """For each draw, which is a row, an event and a class, a generation in which that happens.

    ``children`` begin as zeros, and so do the ``counts``, which are scratch space. Returns the
    most classes that a generation has.
    """
    here, fitter, worse, widest = brood.here, brood.fitter, brood.worse, 1
    for child in range(len(draws)):
        row, event, c = draws[child, 0], draws[child, 1], draws[child, 2]
        ahead = brood.ranks[c] if event == RANKED else 0
        others = worse[row, c] + fitter[row, c] if event == PRESENT else worse[row, c]
        this, is_mixed = max(here[row, c], TINY), event == LEADER and brood.has_alike
        counts[c] = _some(rng, brood.lam - ahead, this, 0.0 if event == ALIKE else others, is_mixed)
        if event == PRESENT and counts[c] < brood.lam:
            ahead = split(rng, brood.lam - counts[c], fitter[row, c], worse[row, c])
        first, last, behind, kinds = c, c, brood.lam - ahead - counts[c], 0
        while ahead:
            first -= 1
            counts[first] = split(rng, ahead, here[row, first], fitter[row, first])
            ahead -= counts[first]
        while behind:
            last += 1
            counts[last] = split(rng, behind, here[row, last], worse[row, last])
            behind -= counts[last]
        for c in range(first, last + 1):
            if counts[c]:
                children[child, 0, kinds], children[child, 1, kinds], counts[c] = c, counts[c], 0
                kinds += 1
        widest = max(widest, kinds)
    return widest


@merged
def _some(rng: Array, trials: int, this: float, other: float, is_mixed: bool) -> int:
    """How many trials go to ``this``, given that some do, and where ``is_mixed`` that some do not.

    The first success is geometric, and the trials after it are free.
    """
    is_turned = is_mixed and other < this
    this, other = (other, this) if is_turned else (this, other)
    log_miss = -math.log1p(this / other)
    while True:
        misses = math.log1p(uniform(rng) * math.expm1(trials * log_miss)) / log_miss
        found = 1 + split(rng, max(trials - 1 - int(misses), 0), this, other)
        if found < trials or not is_mixed:
            return trials - found if is_turned else found


@kernel
def weigh(children: Array, blocks: Array, ranks: Array, densities: Floats, sums: Floats) -> None:
    """Add to each child's density in ``sums`` those of the `PRESENT` and `RANKED` that it shows.

    A generation could have been drawn for any such event, so its weight is one over that sum. That
    is the balance heuristic of importance sampling.
    """
    for child in range(len(children)):
        ahead = 0
        for i in range(children.shape[2]):
            c, count = children[child, 0, i], children[child, 1, i]
            for event in range(PRESENT, RANKED + (ahead == ranks[c])):
                if count and densities[blocks[child], event, c] > sums[child] + LOG_ROUNDING:
                    sums[child] = np.logaddexp(sums[child], densities[blocks[child], event, c])
            ahead += count
