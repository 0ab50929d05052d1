"""The kernels of the upper side (§2, "One generation"). A law is a row of tails on a grid."""

from typing import Any, NamedTuple

from theory.checker.margins import FEW_ROUNDINGS
from theory.checker.setting import Floats, Indices
from theory.compiling import kernel


class Sums(NamedTuple):
    """For each set, its sum's greatest value and the area under its tail in each cell.

    Only the cells from its first to its last are written. Before them the tail is 1.
    """

    totals: Floats
    areas: Floats
    firsts: Indices
    lasts: Indices


@kernel
def steps_of(tails: Floats, laws: Indices, values: Floats, terms: Indices, steps: Floats) -> int:
    """List the steps of every term's quantile function, and return how many there are.

    A term is a function, with its ``values`` on the grid, of a count with one of the ``laws``.
    Step i raises term ``terms[i]`` by ``steps[1, i]``, and happens with the chance ``steps[0, i]``.
    """
    found, last = 0, tails.shape[1] - 1
    for term in range(len(laws)):
        law, before = tails[laws[term]], 0.0
        for cell in range(last if law[last] == 1 else 0, last + 1):
            if law[cell] == 0:
                break
            if (cell == last or law[cell + 1] < law[cell]) and values[term, cell] > before:
                terms[found], steps[0, found] = term, law[cell]
                steps[1, found] = values[term, cell] - before
                found, before = found + 1, values[term, cell]
    return found


@kernel
def sum_and_spread(
    order: Indices, terms: Indices, steps: Floats, links: Any, grid: Floats, sums: Sums
) -> None:
    """Add to each set's total the comonotone sum of its terms, and spread it onto cells (F3, F5).

    The steps come in ``order`` of falling chance, so that each raises the sums at a rarer
    quantile. The ``grid`` runs from 0 to 1, and then has an infinite cell for what exceeds 1.
    Term b's ``links`` are those from starts[b] to starts[b + 1]: each has a target, and a weight.
    """
    (starts, targets, weights), (totals, areas, firsts, lasts), certain = links, sums, 0
    while certain < len(order) and steps[0, order[certain]] == 1:
        step, certain = order[certain], certain + 1
        for link in range(starts[terms[step]], starts[terms[step] + 1]):
            totals[targets[link]] += weights[link] * steps[1, step]
    cell = 0
    for target in range(len(totals)):
        while totals[target] > grid[cell + 1]:
            cell += 1
        while totals[target] < grid[cell]:
            cell -= 1
        firsts[target] = lasts[target] = cell
        areas[target, cell] = totals[target] - grid[cell]
    for step in order[certain:]:
        chance, rise = steps[0, step], steps[1, step]
        for link in range(starts[terms[step]], starts[terms[step] + 1]):
            target = targets[link]
            old, cell = totals[target], lasts[target]
            new = totals[target] = old + weights[link] * rise
            while new > grid[cell + 1]:
                areas[target, cell] += chance * (grid[cell + 1] - old)
                cell += 1
                old, lasts[target] = grid[cell], cell
            areas[target, cell] += chance * (new - old)


@kernel
def breed(
    sums: Sums, grid: Floats, table: Floats, bands: Any, shrink: float, flat: Floats, tails: Floats
) -> None:
    """Write at most the ``tails`` of Bin(λ, Q) for each set's sum Q (F2), and clear the sums.

    Row i of ``table`` is for the chance ``grid[i + 1]``. It has its first value before column
    ``bands[i, 0]``, and is 0 from column ``bands[i, 1]`` on. The sums' firsts and lasts become
    such columns of the tails, which are written only between them. ``flat`` is zeros to work in.
    """
    _, areas, firsts, lasts = sums
    for target in range(len(areas)):
        area, law, low, high = areas[target], tails[target], table.shape[1] - 1, 1
        rows = range(max(firsts[target] - 1, 0), min(lasts[target] + 1, len(table)))
        for row in rows:
            low, high = min(low, bands[row, 0] - 1), max(max(high, bands[row, 0]), bands[row, 1])
        for cell in range(low, high):
            law[cell] = 0
        tail = 1.0 if firsts[target] else min(area[0] / grid[1], 1.0)
        for row in rows:
            beyond = min(tail, area[row + 1] / (grid[row + 2] - grid[row + 1]))
            mass, tail, area[row], area[row + 1] = (tail - beyond) * shrink, beyond, 0, 0
            if mass > 0:
                first, end = bands[row, 0], bands[row, 1]
                flat[first] += mass * table[row, 0]
                into, given = law[first:end], table[row, first:end]
                for cell in range(len(into)):
                    into[cell] += mass * given[cell]
        total = 0.0
        for cell in range(high - 1, low - 1, -1):
            total, flat[cell + 1] = total + flat[cell + 1], 0
            law[cell] += total
        firsts[target], lasts[target] = low, high


@kernel
def renormalise(
    tails: Floats,
    bands: Indices,
    kept: Floats,
    ends: tuple[float, float],
    least: float,
    share: float,
) -> None:
    """Complete each law beyond its band, and lower it.

    All but ``kept`` of its mass goes to 0. Then its two ``ends`` are removed, the top first.
    A tail is dropped if it is under ``least``, or under that ``share`` of its law's first.
    """
    top, bottom = ends
    scale = (1 - FEW_ROUNDINGS) / ((1 - top) * (1 - bottom))
    for source in range(len(tails)):
        law, before, low, high = tails[source], 1.0, bands[0, source], bands[1, source]
        enough = max(least, share * law[low])
        for cell in range(low, high):
            tail = min(before, (law[cell] * kept[source] - top) * scale)
            law[cell] = before = tail if tail >= enough else 0.0
        law[:low], law[high:] = law[low], 0
