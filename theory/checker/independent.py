"""The kernels of the lower side (§3, "One generation"). They only merge or raise atoms (F5).

A law is two rows: its rising values, and the tail at each. Atoms are merged in *bins*, which are
two columns: mass, and mass times value. There are 2^digits bins for each factor of two.
"""

from typing import NamedTuple

from theory.checker.binomial import window
from theory.checker.ceilings import octaves, share_of
from theory.checker.margins import INFLATION, LEAST_MASS, SMALLEST, TAIL_CUT, UNDERFLOWS
from theory.checker.setting import Floats, Indices
from theory.compiling import inner, kernel, merged


class Process(NamedTuple):
    """The process M, and how finely its laws are kept.

    The terms of a set's ``near_sets`` keep their laws. A count with a mean above ``largest_mean``
    is replaced by that mean. ``bins``, ``atoms`` and ``weights`` are space to work in.
    """

    lam: int
    envelope: Floats
    slopes: Floats
    near_sets: Indices
    near_weights: Floats
    digits: int
    largest_mean: float
    bins: Floats
    atoms: Floats
    weights: Floats


@inner
def put(bins: Floats, digits: int, mass: float, value: float) -> None:
    """Add an atom. The last bin holds the value 1, and the first all that is too small."""
    place = max(len(bins) - 1 + octaves(value, digits), 0)
    bins[place, 0] += mass
    bins[place, 1] += mass * value


@inner
def merge(bins: Floats, masses: Floats, values: Floats) -> int:
    """Empty each bin into one atom at its mean, and return the number of atoms."""
    atoms = 0
    for place in range(len(bins)):
        if bins[place, 0] > LEAST_MASS:
            masses[atoms] = bins[place, 0]
            values[atoms] = min((bins[place, 1] + UNDERFLOWS) / bins[place, 0], 1.0)
            atoms += 1
        bins[place, 0] = bins[place, 1] = 0
    return atoms


@merged
def select(process: Process, slope: float, mass: float, chance: float) -> None:
    """Put into the bins at least the selection that Bin(λ, chance) members get, unless it is 0."""
    lam, envelope, bins, digits = process.lam, process.envelope, process.bins, process.digits
    if lam * chance > process.largest_mean:
        put(bins, digits, mass, share_of(envelope, slope, lam * chance))
        return
    weights, total = process.weights, 0.0
    count, first, end = window(lam, chance, 1 - chance, TAIL_CUT * min(1 / lam, chance), weights)
    for place in range(first, end):
        total += weights[place]
    scale = mass / total
    for place in range(first, end):
        if count > 0:
            put(bins, digits, scale * weights[place], share_of(envelope, slope, float(count)))
        count += 1
    beyond = scale * weights[end - 1] * (lam + 1 - count)
    put(bins, digits, beyond, share_of(envelope, slope, float(lam)))


@kernel
def breed(
    process: Process, laws: Floats, atoms: Indices, far: Floats, later: Floats, sizes: Indices
) -> tuple[int, int]:
    """Write the ``later`` laws of the first ``len(far)`` sets' shares, and their ``sizes``.

    A child's chance is at most ``far`` plus the independent terms of the near sets (F4), and then
    F2 and F1 give the law. Returns the numbers of atoms and of binomial laws that it handled.
    """
    bins, digits, handled, binomials = process.bins, process.digits, 0, 0
    masses, values = process.atoms[0], process.atoms[1]
    for target in range(len(far)):
        law = later[target]
        if far[target] >= 1:
            law[0, 0], law[1, 0], law[1, 1], sizes[target] = 1, 1, 0, 1
            continue
        masses[0], values[0], count = 1.0, far[target], 1
        for term in range(process.near_sets.shape[1]):
            source, weight = process.near_sets[target, term], process.near_weights[target, term]
            for atom in range(atoms[source]):
                mass = laws[source, 1, atom] - laws[source, 1, atom + 1]
                rise = weight * laws[source, 0, atom]
                for other in range(count):
                    put(bins, digits, mass * masses[other], min(values[other] + rise, 1.0))
            if atoms[source]:
                handled += count * atoms[source] + len(bins)
                count = merge(bins, masses, values)
        for atom in range(count):
            chance = min(values[atom] * INFLATION, 1.0)
            select(process, process.slopes[target], masses[atom], chance)
        binomials += count
        sizes[target] = write_law(masses, values, merge(bins, masses, values), law)
    return handled, binomials


@merged
def write_law(masses: Floats, values: Floats, count: int, law: Floats) -> int:
    """Write a law that is above these atoms and a rest at 0, and return the number of its atoms.

    Mass is missing or too much only at the bottom, so the tails are summed from the top.
    """
    tail, first = SMALLEST, count
    while first > 0 and tail < 1:
        first -= 1
        tail = masses[first] = tail + masses[first] * INFLATION
    atoms, value = 0, 0.0
    if tail < 1:
        law[0, 0], law[1, 0], atoms = 0.0, 1.0, 1
    for atom in range(first, count):
        value = min(max(value, values[atom] * INFLATION), 1.0)
        law[0, atoms], law[1, atoms] = value, min(masses[atom], 1.0)
        atoms += 1
    law[0, atoms], law[1, atoms], law[1, atoms + 1] = 1.0, SMALLEST, 0.0
    return atoms + 1


@kernel
def add_means(laws: Floats, atoms: Indices, weights: Floats, means: Floats, sums: Floats) -> None:
    """Add each law's mean to ``means``, and ``means @ weights`` to ``sums``."""
    for source in range(len(atoms)):
        for atom in range(atoms[source]):
            mass = laws[source, 1, atom] - laws[source, 1, atom + 1]
            means[source] += mass * laws[source, 0, atom]
        mean, row = means[source], weights[source]
        for target in range(len(sums) if mean else 0):
            sums[target] += mean * row[target]
