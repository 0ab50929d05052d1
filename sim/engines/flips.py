"""Any mutation: as masks for children that lie side by side, or as one child's list of flips.

For a list, one random word, the child's seed, fixes how many bits flip and which. So a child can
be kept as its parent and its seed, and be written out only if it turns out to be needed.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import int64, types, uint16, uint32, uint64

from sim.engines.compiling import address_of, bit_length, callee, caller, inlined, on_stack, scaled
from sim.engines.draws import Array, hits_for, random_word, seeded_word, step
from sim.engines.strings import bit, flip, flip_all, prefix
from sim.mutation import kept_law
from theory.compiling import inner
from theory.model.mutations import Bitwise, Mutation

CERTAIN = 2**62
USUAL_FLIPS = 4
LANES = 1024  # children, or words of them, in hand at a time: 16 bits address a bit of so many


def _tails_of(weights: Array) -> Array:
    """From the weights of 0, 1, …, the chance of more than k at k, in units of 2^−62."""
    at_least = weights[::-1].cumsum()[::-1]
    return (np.pad(at_least[1:], (0, USUAL_FLIPS)) / at_least[0] * CERTAIN).astype(np.int64)


class Flipper(NamedTuple):
    """A mutation on n bits, as the kernels take it."""

    n: int
    #: χ/n if the bits flip independently, and else 0.
    rate: float = 0.0
    #: The `_tails_of` the number of flips.
    tails: Array = np.zeros(0, np.int64)
    #: The address of the kernel that draws its masks, if it is used for that.
    masks: int = 0

    @property
    def mean(self) -> float:
        """The mean number of flips."""
        return float(np.sum(self.tails / CERTAIN))


#: ``(rng, flipper, masks)`` fills ``masks`` with the flips of as many children as it holds.
DRAW_MASKS = types.void(uint64[::1], numba.typeof(Flipper(1)), uint64[::1])
call_draw_masks = caller(DRAW_MASKS)


def flipper_for(mutation: Mutation, n: int, masks: bool = False) -> Flipper:
    """The mutation for lists of flips, and with ``masks`` also for `call_draw_masks`."""
    rate = float(mutation.chi / n) if isinstance(mutation, Bitwise) else 0.0
    tails = _tails_of(kept_law(mutation, n))
    drawer = _independent_masks if rate else _counted_masks
    return Flipper(n, rate, tails, address_of(drawer, DRAW_MASKS) if masks else 0)


def skip_idle(flipper: Flipper) -> tuple[Flipper, Array]:
    """The mutation given that it flips a bit, and the tails of how many before it flip none."""
    moving, flipping = flipper.tails[0] / CERTAIN, np.r_[0.0, -np.diff(flipper.tails)]
    idle = (1 - moving) ** np.arange(4 + 44 / moving)  # down to 2^−62
    return flipper._replace(tails=_tails_of(flipping)), _tails_of(idle)


@inlined
def flip_count(seed: Any, tails: Array) -> int:
    """How many bits `list_flips` would list; or with other ``tails``, a draw from their law."""
    count, draw = 0, int64(seed >> uint64(2))
    for k in range(USUAL_FLIPS):  # without a branch to mispredict
        count += draw < tails[k]
    while draw < tails[uint64(count)]:
        count += 1
    return count


@inlined
def list_flips(flipper: Flipper, seed: Any, marks: Array, positions: Array) -> int:
    """Put the bits that a child flips at the start of ``positions``, and return how many they are.

    A few positions seldom share even their place in a word, and are then surely distinct.
    """
    count, draw, places, shared = 0, int64(seed >> uint64(2)), uint64(0), uint64(0)
    while draw < flipper.tails[uint64(count)]:
        positions[uint64(count)] = position = scaled(seeded_word(seed, count + 1), flipper.n)
        place = uint64(1) << (position & uint64(63))
        count, places, shared = count + 1, places | place, shared | places & place
    if shared:
        _draw_repeats_again(flipper.n, seed, marks, positions[:count])
    return count


@inner
def _draw_repeats_again(n: int, seed: Any, marks: Array, positions: Array) -> None:
    """Make the positions distinct. ``marks`` is a row of zeros, before and after."""
    drawn = len(positions)
    for i in range(len(positions)):
        while bit(marks, positions[i]):
            drawn += 1
            positions[i] = scaled(seeded_word(seed, drawn), n)
        flip(marks, positions[i])
    flip_all(marks, positions)


@callee
def _independent_masks(rng: Array, flipper: Flipper, masks: Array) -> None:
    """Random hits fall on 2^k words at a time, so the cost is that of the flips.

    Those that fall past the masks' end or past n are dropped, which leaves the others independent.
    """
    block, words = on_stack(LANES, uint64), on_stack(LANES, uint64)
    targets, last_word = words.view(uint16), (flipper.n - 1) >> 6
    for first in range(0, len(masks), LANES):
        part = masks[first : first + LANES]
        k = bit_length(len(part) - 1)
        block[: 1 << k] = 0
        hits = hits_for(rng, flipper.rate, 64 << k)
        while hits:
            seed, dealt = random_word(rng), targets[:hits]
            for i in range((len(dealt) + 31) >> 5 << 3):  # whole vectors
                words[i] = seeded_word(seed, i)
            hits -= len(dealt)
            for i in range(len(dealt)):
                target = uint64(dealt[i])
                block[target >> uint64(16 - k)] |= uint64(1) << (target & uint64(63))
        for i in range(len(part)):
            part[i] = block[i]
    ends, used = masks[len(masks) // (last_word + 1) * last_word :], prefix(flipper.n, last_word)
    for i in range(len(ends)):
        ends[i] &= used


@callee
def _counted_masks(rng: Array, flipper: Flipper, masks: Array) -> None:
    """In each round, every child that lacks flips draws a position; one it has counts for nothing.

    Unlike a loop for each child, that leaves the processor no branch to mispredict.
    """
    children, tails = len(masks) // ((flipper.n + 63) >> 6), flipper.tails
    draws, counts = on_stack(LANES, int64), on_stack(LANES, uint32)
    lacking, state = on_stack(LANES, uint32), (rng[0], rng[1], rng[2], rng[3])
    masks[:] = 0
    for first in range(0, children, LANES):
        left = 0
        for lane in range(LANES if first + LANES < children else children - first):
            state, word = step(state)
            draws[lane], counts[lane], lacking[uint64(left)] = word >> uint64(2), 0, lane
            left += draws[lane] < tails[0]
        while left:
            playing, left = left, 0
            for i in range(playing):
                state, word = step(state)
                lane, position = lacking[uint64(i)], scaled(word, flipper.n)
                place = uint64(first) + lane + (position >> uint64(6)) * uint64(children)
                old, mask = masks[place], uint64(1) << (position & uint64(63))
                count = uint32(counts[lane] + ((old & mask) == 0))
                masks[place], counts[lane], lacking[uint64(left)] = old | mask, count, lane
                left += draws[lane] < tails[count]
    rng[0], rng[1], rng[2], rng[3] = state
