"""The kernels of the upper side (§2, "One generation"). A law is a row of tails on a grid."""

import numpy as np

from theory.checker.compiling import kernel
from theory.checker.margins import FEW_ROUNDINGS
from theory.checker.setting import Floats, Indices


@kernel
def steps_of(tails: Floats, shares: Floats, sets: Indices, steps: Floats) -> int:
    """List the steps of every law's quantile function, and return how many there are.

    Step i belongs to set ``sets[i]``. It happens with the chance ``steps[0, i]``, and raises the
    set's two ``shares`` by ``steps[1, i]`` and ``steps[2, i]``.
    """
    found, last = 0, tails.shape[1] - 1
    for source in range(len(tails)):
        law, before = tails[source], 0
        for cell in range(last if law[last] == 1 else 0, last + 1):
            if law[cell] == 0:
                break
            if cell == last or law[cell + 1] < law[cell]:
                sets[found], steps[0, found] = source, law[cell]
                steps[1, found] = shares[0, cell + 1] - shares[0, before]
                steps[2, found] = shares[1, cell + 1] - shares[1, before]
                found, before = found + 1, cell + 1
    return found


@kernel
def sum_and_spread(
    order: Indices,
    sets: Indices,
    steps: Floats,
    constant: Floats,
    links: tuple[Indices, Indices, Floats],
    grid: Floats,
    areas: Floats,
) -> None:
    """Add, for each set, the area under the tail of its comonotone sum in each cell (F3, F5).

    The steps come in ``order`` of falling chance, so that each raises the sums at a rarer
    quantile. The ``grid`` runs from 0 to 1, and then has an infinite cell for what exceeds 1.
    """
    starts, targets, weights = links
    sums, cells = np.zeros(len(constant)), np.zeros(len(constant), np.intp)

    def lift(target: int, chance: float, rise: float) -> None:
        old, cell = sums[target], cells[target]
        new = sums[target] = old + rise
        while new > grid[cell + 1]:
            areas[target, cell] += chance * (grid[cell + 1] - old)
            cell += 1
            old, cells[target] = grid[cell], cell
        areas[target, cell] += chance * (new - old)

    for target in range(len(constant)):
        lift(target, 1.0, constant[target])
    for step in order:
        chance, ranked, even = steps[0, step], steps[1, step], steps[2, step]
        for link in range(starts[sets[step]], starts[sets[step] + 1]):
            lift(targets[link], chance, weights[link, 0] * ranked + weights[link, 1] * even)


@kernel
def breed(
    areas: Floats, grid: Floats, table: Floats, bands: Indices, shrink: float, tails: Floats
) -> None:
    """Add to ``tails`` at most the tails of Bin(λ, Q), from the areas of each set's Q (F2).

    Row i of ``table`` is for the chance ``grid[i + 1]``. It has its first value before column
    ``bands[i, 0]``, and is 0 from column ``bands[i, 1]`` on.
    """
    for target in range(len(areas)):
        area, law, flat = areas[target], tails[target], np.zeros(table.shape[1] + 1)
        tail = min(area[0] / grid[1], 1.0)
        for row in range(len(table)):
            if tail == 0:
                break
            beyond = min(tail, area[row + 1] / (grid[row + 2] - grid[row + 1]))
            mass, tail = (tail - beyond) * shrink, beyond
            if mass > 0:
                first, end = bands[row, 0], bands[row, 1]
                flat[first] += mass * table[row, 0]
                into, given = law[first:end], table[row, first:end]
                for cell in range(len(into)):
                    into[cell] += mass * given[cell]
        total = 0.0
        for cell in range(len(law) - 1, -1, -1):
            total += flat[cell + 1]
            law[cell] += total


@kernel
def renormalise(tails: Floats, top: float, bottom: float, least: float, share: float) -> None:
    """Lower every law to at most itself without its ``top``, and then without its ``bottom``.

    A tail is dropped if it is under ``least``, or under that ``share`` of its law's first.
    """
    scale = (1 - FEW_ROUNDINGS) / ((1 - top) * (1 - bottom))
    for source in range(len(tails)):
        law, before = tails[source], 1.0
        kept = max(least, share * law[0])
        for cell in range(len(law)):
            tail = min(before, (law[cell] - top) * scale)
            law[cell] = before = tail if tail >= kept else 0.0
