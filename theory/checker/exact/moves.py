"""The Markov chain on an algorithm's parents, with no subtraction (§2 to §4).

A *class* is a number of ones. Classes are numbered by rising fitness, the optimal ones last. A
*chain* is a `Wide` matrix with a row for each state and a last one for the start. It has a column
for each state, one for the optimum, and a last one for the time that a move takes, which is 1.
"""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from theory.checker.exact.wide import ONE, ZERO, Wide, normal
from theory.checker.margins import MOST_PLACES, NODE_REACH, NODE_SPACING, ROUNDING

Integers = NDArray[np.intp]

BLOCK = 2**17  # entries of a chain that are worked out at a time, to bound the memory


class Parents(NamedTuple):
    """An algorithm that keeps the best μ of its ``first`` strings, and then of ``lam`` children.

    ``weights`` encloses the chance that a child's parent is the best, second best, … of the μ. If
    it ``is_elitist``, the parents compete with their children, and lose ties.
    """

    weights: Sequence[arb]
    first: int
    lam: int
    is_elitist: bool


class Seen(NamedTuple):
    """For each class and value: the chance to be seen at it, below it, not above it, above it."""

    at: Wide
    below: Wide
    up_to: Wide
    above: Wide


def mutation_matrix(law: Sequence[arb]) -> Wide:
    """At [i, j], the chance that a string with i ones is mutated into one with j: (1) in §2.

    ``law`` encloses the chances that 0, 1, …, n bits flip.
    """
    from theory.checker.exact.kernels import sum_over_losses  # loads numba

    n = len(law) - 1
    inverse = Wide.of(1 / arb.fac_ui(k) for k in range(n + 1))
    i, j = np.ogrid[: n + 1, : n + 1]
    splits, masks, sums = inverse[j] * inverse[abs(i - j)], _masks(law), Wide.zeros(n + 1, n + 1)
    sum_over_losses(splits.arrays, masks.arrays, np.empty(n + 1, np.int64), sums.arrays)
    sums = normal(*sums.arrays, 2 * splits.error + masks.error + 6 * ROUNDING)
    # The sum stays the same if i and j are swapped, or both taken from n.
    low = np.minimum(np.minimum(i, j), n - np.maximum(i, j))
    orders = Wide.of(arb.fac_ui(k) * arb.fac_ui(n - k) for k in range(n + 1))
    return sums[low, low + abs(i - j)] * orders[i]


def _masks(law: Sequence[arb]) -> Wide:
    """For each k, the chance that k given bits flip, and no other."""
    return Wide.of(chance / arb.bin_uiui(len(law) - 1, k) for k, chance in enumerate(law))


def parent_states(classes: int, mu: int) -> Integers:
    """The multisets of μ classes. Each row lists its best first, and the rows rise."""
    return np.array(sorted(x[::-1] for x in combinations_with_replacement(range(classes), mu)))


def chain_by_ones(
    parents: Parents, law: Sequence[arb], ones: Integers, levels: Integers, seen: Seen | None = None
) -> Wide:
    """The chain on `parent_states`, for a function of |x| (§2).

    Class c has ``ones[c]`` ones and the rank of fitness ``levels[c]``. Classes below the optimum
    may tie only if μ = 1. With ``seen``, μ must be 1, and selection goes by noisy values (§3).
    """
    n, classes = len(law) - 1, int(np.sum(levels < levels[-1]))
    states = parent_states(classes, len(parents.weights))
    mutation, weights = mutation_matrix(law)[np.ix_(ones, ones)], Wide.of(parents.weights)
    chain = _empty_chain(len(states))

    def fill(rows: slice, drawn: Wide, draws: int, kept: Integers) -> None:
        chain[rows, :-1] = _survivors(drawn, draws, kept, levels, states)
        if seen is not None:
            chain[rows, :-2] = _seen_best(drawn[:, :classes], draws, kept, seen)

    none_kept, step = states[:1, :0], max(1, BLOCK // len(states))
    for first in range(0, len(states), step):
        block = states[first : first + step]
        parts = [weights[rank] * mutation[members] for rank, members in enumerate(block.T)]
        kept = block if parents.is_elitist else none_kept
        fill(slice(first, first + len(block)), sum(parts[1:], parts[0]), parents.lam, kept)
    uniform = Wide.of(arb.bin_uiui(n, k) / arb(2) ** n for k in ones.tolist())
    fill(slice(-1, None), uniform[None], parents.first, none_kept)
    return chain


def _empty_chain(states: int) -> Wide:
    chain = Wide.zeros(states + 1, states + 2)
    chain[:, -1] = ONE
    return chain


def _survivors(drawn: Wide, draws: int, kept: Integers, levels: Integers, states: Integers) -> Wide:
    """The chance of each state and of an optimum, by (3) in §2.

    In each row, the ``kept`` parents compete with so many ``draws`` from the law ``drawn``.
    """
    mu, worst, rows = states.shape[1], states[:, -1], np.arange(len(drawn.mantissa))[:, None]
    below, up_to = _below_and_up_to(drawn, levels)
    tails = Wide.zeros(mu, mu + 1, *drawn.mantissa.shape)
    for ahead in range(min(mu, draws + 1)):
        for count, tail in enumerate(_at_least(drawn, below, up_to, draws - ahead, mu - ahead)):
            tails[ahead, count] = tail

    def children_up_to(place: int) -> Any:
        """How many members of this place's class, up to this place, must be children."""
        alike = np.sum(states[:, : place + 1] == states[:, place, None], axis=1)
        return alike - np.sum(kept[:, :, None] == states[:, place], axis=1)

    factors, taken = [], np.zeros((len(kept), len(states)), int)
    for place in range(mu - 1):
        copy = children_up_to(place)
        is_child = (states[:, place] > worst) & (copy > 0)
        ways = normal(np.maximum(draws - taken, 0) / np.maximum(copy, 1), error=ROUNDING)
        factors.append((drawn[:, states[:, place]] * ways).only(is_child, otherwise=1))
        taken = taken + is_child
    chance = tails[taken, np.maximum(children_up_to(mu - 1), 0), rows, worst]
    for factor in factors:
        chance = chance * factor
    must_stay = np.sum(levels[kept][:, :, None] > levels[worst], axis=1)
    moves = Wide.zeros(len(rows), len(states) + 1)
    moves[:, :-1] = chance.only(must_stay + taken == np.sum(states > worst[:, None], axis=1))
    moves[:, -1] = tails[0, 1][:, levels == levels[-1]].total()
    return moves


def _below_and_up_to(law: Wide, levels: Integers) -> tuple[Wide, Wide]:
    """For each column, the chances of a lower level than its own, and of none that is higher."""
    totals = law.running_totals()
    first, last = levels.searchsorted(levels), levels.searchsorted(levels, "right") - 1
    return totals[:, first - 1].only(first > 0), totals[:, last]


def _at_least(here: Wide, below: Wide, up_to: Wide, draws: int, most: int) -> list[Wide]:
    """For m ≤ ``most``, the chance that at least m draws fall here and all others below: (2) in §2.

    Where a class shares its level, the entry for m = 1 is the chance that it wins the tie.
    """
    lowest = min(int(x.exponent.min(where=x.mantissa > 0, initial=0)) for x in (below, up_to))
    if draws * -lowest > MOST_PLACES:
        raise ValueError(f"lam must be smaller for chances as small as these, not {draws}")
    # Of r draws, exactly[m] or at_least[m] fall here. Both lack the factor here^m.
    exactly, at_least = (([x, ONE] if draws else [ONE]) + [ZERO] * most for x in (below, up_to))
    for digit in f"{draws:b}"[1:]:
        at_least = [
            sum((exactly[j] * at_least[m - j] for j in range(m)), at_least[m] * at_least[0])
            for m in range(most + 1)
        ]
        exactly = [
            sum((exactly[j] * exactly[m - j] for j in range(m)), exactly[m] * exactly[0])
            for m in range(most)
        ]
        if digit == "1":
            exactly, at_least = _one_more(exactly, below, below), _one_more(at_least, up_to, below)
    tails, power = [], here
    for m in range(1, most + 1):
        tails.append(power * at_least[m])
        power = power * here
    return [exactly[0] + tails[0], *tails]


def _one_more(counts: list[Wide], harmless: Wide, below: Wide) -> list[Wide]:
    """One more draw: it falls below or here, and is ``harmless`` to a count of 0."""
    more = (counts[m] * below + counts[m - 1] for m in range(1, len(counts)))
    return [counts[0] * harmless, *more]


def _seen_best(drawn: Wide, draws: int, kept: Integers, seen: Seen) -> Wide:
    """The chance that no draw is optimal and the next parent is of each class: (4) in §3."""
    at, below, up_to, above = (table[: drawn.mantissa.shape[1]] for table in seen)
    lower, no_higher = drawn @ below, drawn @ up_to
    by_value = Wide(at.mantissa.T, at.exponent.T, at.error)
    wins = _at_least(normal(np.ones_like(lower.mantissa)), lower, no_higher, draws, 1)[1]
    if not kept.size:
        return drawn * (wins @ by_value)
    rows, parent = np.arange(len(kept)), kept[:, 0]
    moves = drawn * (wins * up_to[parent] @ by_value)
    moves[rows, parent] = moves[rows, parent] + (wins * above[parent] * (drawn @ at)).total()
    return moves


def prior_noise(law: Sequence[arb], ones: Integers, levels: Integers) -> Seen:
    """What is seen if the string is first mutated by ``law``. The values are the classes (§3)."""
    at = mutation_matrix(law)[np.ix_(ones, ones)]
    above, _ = _below_and_up_to(at[:, ::-1], -levels[::-1])
    return Seen(at, *_below_and_up_to(at, levels), above[:, ::-1])


def node_spacing(sigma: float, lam: int) -> float:
    """A power of two that is at most `NODE_SPACING`·σ/√(λ + 1)."""
    return math.ldexp(0.5, math.frexp(NODE_SPACING * sigma / math.sqrt(lam + 1))[1])


def gaussian_noise(values: NDArray[np.float64], sigma: arb, lam: int) -> Seen:
    """What is seen if N(0, σ²) is added to the ``values``, at the nodes of the trapezoid rule.

    With at most ``lam`` draws, the rule's error is less than one rounding (Lemma 1 in §3).
    """
    spacing = node_spacing(float(sigma), lam)
    part, whole = np.modf(values / spacing)
    whole, reach = whole - whole.min(), math.ceil(NODE_REACH * float(sigma) / spacing) + 1
    nodes = np.arange(-reach, whole.max() + reach + 1)
    # A node less a value, in spacings, is exactly the real part less the imaginary. Most recur.
    gaps, index = np.unique(nodes - whole[:, None] + 1j * part[:, None], return_inverse=True)
    unit = spacing / (sigma * arb(2).sqrt())
    scaled = [(arb(gap.real) - gap.imag) * unit for gap in gaps.tolist()]
    at = Wide.of(unit * (-z * z).exp() / arb.pi().sqrt() for z in scaled)
    below, above = (Wide.of((sign * z).erfc() / 2 for z in scaled) for sign in (-1, 1))
    at.error += ROUNDING
    return Seen(at[index], below[index], below[index], above[index])


def chain_on_leading_ones(law: Sequence[arb], lam: int, goal: int) -> Wide:
    """The (1+λ) EA's chain on the number of leading ones, until there are ``goal``: (5) in §4."""
    n = len(law) - 1
    # At [l, f]: the chances that a mask's first l bits are, and are not, a given f flips.
    match, ways = Wide.zeros(n + 1, n + 2), Wide.zeros(goal, goal + 1)
    match[n, :-1] = _masks(law)
    for row in reversed(range(n)):
        match[row, :-1] = match[row + 1, :-1] + match[row + 1, 1:]
    flips, bits = np.ogrid[: goal + 1, : goal + 1]
    first_miss = match[bits, np.where(bits <= flips, bits - 1, flips + 1)].only(bits > 0)
    miss = first_miss.running_totals()  # at [f, l]

    def best_is_here(flipped: Any) -> Wide:
        here = match[np.minimum(bits + 1, goal), flips + flipped * (bits < goal)]
        return _at_least(here, miss, miss + here, lam, 1)[1]

    half, level = normal(0.5), np.arange(goal)
    rises = ((best_is_here(0) + best_is_here(1)) * half).only(flips <= bits)
    # At [d, f]: the chance that a zero and the d uniform bits behind it hold f zeros.
    ways[0, 1] = ONE
    for d in range(1, goal):
        ways[d, 1:] = (ways[d - 1, 1:] + ways[d - 1, :-1]) * half
    chain, rise = _empty_chain(goal), bits - level[:, None]
    chain[:-1, :-1] = (ways @ rises)[np.maximum(rise - 1, 0), bits].only(rise > 0)
    chain[level, level] = _at_least(ZERO, miss[1, 1:], miss[1, 1:], lam, 1)[0]
    chain[-1, :-1] = normal(1.0, -np.minimum(bits[0] + 1, goal))
    return chain
