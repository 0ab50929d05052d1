"""The kernels of the lower side, which sum independent laws and merge their atoms into means.

A law is two rows: its rising values, and the tail at each. Atoms are merged in *bins*, which are
two columns: mass, and mass times value.
"""

import numpy as np

from theory.checker.compiling import kernel
from theory.model.transitions import SMALLEST, Floats
from theory.runtime.marginals.binomial import window
from theory.runtime.marginals.comonotone import Indices
from theory.runtime.marginals.envelope import octaves, share_of

LARGEST_SUMMED_MEAN = 150  # a count with a larger mean is replaced by that mean
LEAST_MASS = 1e-295  # a bin with less is dropped; a mass of SMALLEST at the top makes up for it


@kernel
def put(bins: Floats, digits: int, mass: float, value: float) -> None:
    """Add an atom. The last bin holds the value 1, and the first all that is too small."""
    place = max(len(bins) - 1 + octaves(value, digits) - octaves(1.0, digits), 0)
    bins[place, 0] += mass
    bins[place, 1] += mass * value


@kernel
def merge(bins: Floats, masses: Floats, values: Floats) -> int:
    """Empty each bin into one atom at its mean, and return the number of atoms."""
    atoms = 0
    for place in range(len(bins)):
        if bins[place, 0] > LEAST_MASS:
            masses[atoms] = bins[place, 0]
            values[atoms] = min((bins[place, 1] + 1e-306) / bins[place, 0], 1.0)
            atoms += 1
        bins[place, 0] = bins[place, 1] = 0
    return atoms


@kernel
def add(
    law: Floats, weight: float, bins: Floats, digits: int, masses: Floats, values: Floats
) -> None:
    """Put into the bins the independent sum of some atoms and ``weight`` times a law."""
    for atom in range(law.shape[1] - 1):
        mass, rise = law[1, atom] - law[1, atom + 1], weight * law[0, atom]
        for other in range(len(masses)):
            put(bins, digits, mass * masses[other], min(values[other] + rise, 1.0))


@kernel
def select(
    lam: int,
    chance: float,
    mass: float,
    envelope: Floats,
    slope: float,
    bins: Floats,
    digits: int,
    weights: Floats,
) -> None:
    """Put into the bins the share of selection that Bin(λ, chance) members get, unless it is 0."""
    if lam * chance > LARGEST_SUMMED_MEAN:
        put(bins, digits, mass, share_of(envelope, slope, lam * chance))
        return
    cut = 1e-10 * min(1 / lam, chance)
    count, first, end = window(lam, chance, 1 - chance, cut, weights)
    scale = mass / weights[first:end].sum()
    for weight in weights[first:end]:
        if count > 0:
            put(bins, digits, scale * weight, share_of(envelope, slope, float(count)))
        count += 1
    beyond = scale * weights[end - 1] * (lam + 1 - count)
    put(bins, digits, beyond, share_of(envelope, slope, float(lam)))


@kernel
def breed(
    lam: int,
    laws: Floats,
    atoms: Indices,
    far: Floats,
    near_sets: Indices,
    near_weights: Floats,
    envelope: Floats,
    slopes: Floats,
    digits: int,
    inflation: float,
    weights: Floats,
    new_laws: Floats,
    new_atoms: Indices,
) -> int:
    """The laws of the next generation's shares, for the first ``len(far)`` sets.

    A child's chance is ``far`` plus the independent terms of the near sets. Values and tails are
    raised by the factor ``inflation``. Returns a count of the work.
    """
    bins = np.zeros((laws.shape[2] - 3, 2))
    masses, values, work = np.empty(len(bins)), np.empty(len(bins)), 0
    for target in range(len(far)):
        if far[target] >= 1:
            new_laws[target, :, 0], new_laws[target, 1, 1], new_atoms[target] = 1, 0, 1
            continue
        masses[0], values[0], count = 1.0, far[target], 1
        for term, source in enumerate(near_sets[target]):
            if atoms[source]:
                law = laws[source, :, : atoms[source] + 1]
                add(law, near_weights[target, term], bins, digits, masses[:count], values[:count])
                work += count * atoms[source] + len(bins)
                count = merge(bins, masses, values)
        for atom in range(count):
            chance = min(values[atom] * inflation, 1.0)
            select(lam, chance, masses[atom], envelope, slopes[target], bins, digits, weights)
        work += 100 * count
        count = merge(bins, masses, values)
        new_atoms[target] = settle(masses[:count], values[:count], inflation, new_laws[target])
    return work


@kernel
def settle(masses: Floats, values: Floats, inflation: float, law: Floats) -> int:
    """Write the law with these atoms above 0, all raised, and return the number of its atoms.

    Mass is missing or too much only at the bottom, so the tails are summed from the top.
    """
    tail, first = SMALLEST, len(masses)
    while first > 0 and tail < 1:
        first -= 1
        tail = masses[first] = tail + masses[first] * inflation
    atoms, value = 0, 0.0
    if tail < 1:
        law[0, 0], law[1, 0], atoms = 0.0, 1.0, 1
    for atom in range(first, len(masses)):
        value = min(max(value, values[atom] * inflation), 1.0)
        law[0, atoms], law[1, atoms] = value, min(masses[atom], 1.0)
        atoms += 1
    law[0, atoms], law[1, atoms], law[1, atoms + 1] = 1.0, SMALLEST, 0.0
    return atoms + 1


@kernel
def means_of(laws: Floats, atoms: Indices) -> Floats:
    """The mean of each law."""
    means = np.zeros(len(atoms))
    for index, law in enumerate(laws):
        for atom in range(atoms[index]):
            means[index] += (law[1, atom] - law[1, atom + 1]) * law[0, atom]
    return means


@kernel
def weighted_sums(constant: Floats, means: Floats, weights: Floats) -> Floats:
    """``constant + means @ weights``, in one thread, and with no work for means of 0."""
    sums = constant.copy()
    for source in np.flatnonzero(means):
        mean, row = means[source], weights[source]
        for target in range(len(sums)):
            sums[target] += mean * row[target]
    return sums
