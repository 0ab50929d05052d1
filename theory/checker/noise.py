"""The upper side under noise. Each § is of docs/noise-proof.md.

If each member is in a set with chance Q, the set's chance of selection is ≽ Bin(L, m(Q))/L, for a
number L of *blocks* and a rising concave m. So the recursion of the marginals applies to L members
under uniform selection, once each set's chance has been bent by its m.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np
from flint import arb
from scipy import sparse

from theory.checker import upper
from theory.checker.comonotone import Sums
from theory.checker.floors import Floors, level_floors
from theory.checker.margins import NEVER_SEEN, summed
from theory.checker.setting import Floats, Noise, Setting, above, below, by_place
from theory.checker.survival import Proved
from theory.checker.witness import Witness, entry, number

MOST_BLOCK, MOST_BINS = 128, 1000


def by_blocks(setting: Setting, witness: Witness) -> Proved:
    """At least E[τ], by the recursion of the blocks."""
    blocks, floors = blocks_of(setting, witness)
    grids = upper.grids_of(blocks, witness)
    return upper.replay(blocks, floors, grids, witness, upper.start_of)._replace(witness=witness)


def blocks_of(setting: Setting, witness: Witness) -> tuple[Setting, Floors]:
    """The blocks as a population under uniform selection, and their floors (§4)."""
    noise, lam = setting.noise, setting.lam
    if noise is None:
        raise ValueError("the witness's blocks are proved only under a noise with a known law")
    selected: Callable[[Floats, Floats, Floats], Floats]
    if noise.parents:
        (blocks, most), share = noise.parents, number(witness, "share", 1 / lam, 1.0)
        selected, risk = partial(among_the_best, share), too_few(lam, share, most)
    else:
        size = number(witness, "size", 1, min(lam, MOST_BLOCK))
        entrants = distinct_entrants(below(noise.tournaments(size)), lam)
        selected, blocks, risk = partial(in_a_tournament, entrants), lam // size, arb(0)

    def bending(grid: Floats) -> Any:
        bends = [selected(*pair, grid) for pair in rivals(noise, witness)]
        bends.append(below(1 - (1 - arb(q)) ** (lam // blocks) for q in grid))  # the optima
        matrix = sparse.block_diag([bent(grid, m) for m in bends], "csr") * below([1 - risk])[0]
        return partial(bend, matrix, np.diff(grid))

    floors = level_floors(noise.level_rates, noise.level_shares, entry(witness, "thinning"))
    return replace(setting, lam=blocks, beta=lambda x: x), floors._replace(bending=bending)


def rivals(noise: Noise, witness: Witness) -> Iterator[tuple[Floats, Floats]]:
    """For each set but the optima, the tails of the noisy value in it and outside it (§2).

    The first are from below and the second from above. Both fall from 1 to 0.
    """
    if noise.level is None:
        bins, reach = number(witness, "bins", 1, MOST_BINS), number(witness, "reach", 0.0, 40.0)
        yield from map(cache(partial(gaussian, bins, reach)), noise.gaps)
        return
    inside = by_place(np.minimum, noise.seen.low, noise.level)
    outside = np.maximum.accumulate(by_place(np.maximum, noise.seen.high, noise.level))
    for low, high in zip(np.minimum.accumulate(inside[:0:-1])[::-1], outside[:-1], strict=True):
        yield tails(low * (1 - summed(len(noise.level))), high * (1 + summed(len(noise.level))))


def gaussian(bins: int, reach: float, gap: float) -> tuple[Floats, Floats]:
    """N(gap, 1) and N(0, 1) in bins. Ties within a bin only hurt the first."""
    gap = min(gap, 2 * reach)
    edges = [arb(edge) for edge in np.linspace(-reach, gap + reach, bins)]
    low, high = ([((x - mean) / arb(2).sqrt()).erfc() / 2 for x in edges] for mean in (gap, 0))
    return tails(below(low), above(high))


def tails(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Falling tails from 1 to 0, with the first only lowered and the second only raised."""
    high = np.maximum.accumulate(np.where(high > NEVER_SEEN, high.clip(max=1), 0)[::-1])[::-1]
    return np.minimum.accumulate(np.r_[1, low, 0]), np.r_[1, high, 0]


def distinct_entrants(tournaments: Floats, lam: int) -> Floats:
    """The chances of a tournament among 1, 2, … different members, from those of its size."""
    counts, entrants = np.arange(1, len(tournaments) + 1), np.zeros(len(tournaments))
    law = 1.0 * (counts == 1)
    for chance in tournaments:
        entrants += chance * law
        law = law * counts / lam + np.r_[0, (law * (lam - counts) / lam)[:-1]]
    return entrants


def in_a_tournament(entrants: Floats, inside: Floats, outside: Floats, grid: Floats) -> Floats:
    """At most the m of Lemma 1 on a grid: the chance that a block's winner is in the set.

    A form of degree d in Q and 1 − Q is a column of its coefficients, by the power of Q.
    """
    size, mass = len(entrants), -np.diff(inside)
    bins = np.flatnonzero(mass > NEVER_SEEN)
    upto, under = ((1 - inside[edges], 1 - outside[edges]) for edges in (bins + 1, bins))
    power = others = np.ones((1, len(bins)))
    wins = np.zeros((1, 1))
    for chance in entrants:
        wins = times(wins, 1, 1) + chance * times(others @ mass[bins, None], 1, 0)
        power = times(power, *under)
        others = times(others, *upto) + power
    ways = np.array([float(comb(size, members)) for members in range(size + 1)])
    rising = np.minimum.accumulate((wins[:, 0] / ways)[::-1])[::-1]
    concave = np.minimum.accumulate(np.diff(rising)).cumsum()
    binomials = np.vander(grid, size + 1, increasing=True) * np.vander(1 - grid, size + 1) * ways
    chances: Floats = binomials[:, 1:] @ concave
    return chances * (1 - summed(len(bins) + 16 * size + 16))


def times(form: Floats, inside: Any, outside: Any) -> Floats:
    """Forms in Q and 1 − Q, times inside·Q + outside·(1 − Q)."""
    nothing = np.zeros((1, form.shape[1]))
    return np.concatenate([nothing, form * inside]) + np.concatenate([form * outside, nothing])


def among_the_best(share: float, inside: Floats, outside: Floats, grid: Floats) -> Floats:
    """At most the m of Lemma 2 on a grid, if the parents are among that best share of all."""
    mass, rival = -np.diff(inside)[::-1], -np.diff(outside)[::-1]
    first = int(np.argmax(rival > 0))
    unrivalled, (mass, rival) = mass[:first].sum(), (x[rival > 0] for x in (mass, rival))
    slopes = np.minimum.accumulate(mass / rival)
    intercepts = unrivalled + np.r_[0, (-np.diff(slopes) * rival.cumsum()[:-1]).cumsum()]
    s, t, q = slopes[:, None], intercepts[:, None] / share, grid[:-1]
    ratios = np.c_[(s + t * (1 - q)) / (1 - q + s * q), np.ones(len(s))]
    concave = np.where(s + t > 1 + summed(2 * len(inside) + 8), ratios, np.minimum(s + t, 1))
    chances: Floats = np.minimum(grid * concave.min(axis=0), 1)
    return chances * (1 - summed(2 * len(inside) + 16))


def too_few(lam: int, share: float, parents: int) -> arb:
    """At least P(Bin(λ, share) ≤ parents), by Chernoff's bound; 0 for the share 1."""
    if share == 1:
        return arb(0)
    mean, rest = lam * arb(share), lam - parents
    if not mean > parents:
        return arb(1)
    return (mean / parents) ** parents * ((lam - mean) / rest) ** rest


def bent(grid: Floats, m: Floats) -> Any:
    """The matrix from the areas under the tail of Q, in the cells of a grid, to those of m(Q).

    Each entry is lowered for its own three roundings, and for those of a row's sum.
    """
    m = np.minimum.accumulate(m[::-1])[::-1]
    points = np.union1d(m, grid[grid < m[-1]])
    old, new = (edges.searchsorted(points[:-1], "right") - 1 for edges in (m, grid))
    overlaps = np.diff(points) / np.diff(grid)[old] * (1 - summed(len(grid) + 4))
    return sparse.coo_array((overlaps, (new, old)), shape=(len(grid) - 1, len(grid) - 1))


def bend(matrix: Any, widths: Floats, sums: Sums) -> None:
    """Replace the law of each set's Q by at most that of m(Q)."""
    cells = np.arange(len(widths))
    areas = np.where(cells < sums.firsts[:, None], widths, sums.areas[:, : len(widths)])
    areas = (matrix @ areas.ravel()).reshape(areas.shape)
    sums.areas[:, : len(widths)], sums.areas[:, len(widths) :] = areas, 0
    sums.firsts[:], sums.lasts[:] = 0, (cells * (areas > 0)).max(axis=1)
