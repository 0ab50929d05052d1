"""How the EA and the UMDA make λ children from a ranked, bit-packed population."""

from numba import float64, int64, types, uint32, uint64

from sim.engines.compiling import kernel, lowest_bit, on_stack, scaled
from sim.engines.draws import Array, binomial, random_bits, step
from sim.engines.ranking import select
from sim.engines.scores import prefix

_STRINGS, _INDICES = uint64[::1], uint32[::1]
BREED = types.void(
    *(uint64[::1], int64, float64[::1], _STRINGS, _STRINGS),  # rng, n, settings, parents, children
    *(_INDICES, _INDICES, int64[::1], _INDICES, _INDICES),  # order, starts, and scratch space
)


@kernel
def select_and_mutate(
    rng: Array,
    n: int,
    settings: Array,
    parents: Array,
    children: Array,
    order: Array,
    starts: Array,
    keep: Array,
    alias: Array,
    chosen: Array,
) -> None:
    """The EA. Its ``settings`` are χ/n and then β(i/λ) for i = 0, …, λ."""
    lam = len(order)
    select(rng, settings[1:], order, starts, keep, alias, chosen)
    random_bits(rng, settings[0], children)
    for word in range(len(parents) // lam):
        old, new = parents[word * lam : (word + 1) * lam], children[word * lam : (word + 1) * lam]
        used = prefix(n, word)
        for i in range(lam):
            new[i] = (new[i] & used) ^ old[chosen[i]]


@kernel
def sample_frequencies(
    rng: Array,
    n: int,
    settings: Array,
    parents: Array,
    children: Array,
    order: Array,
    _: Array,
    __: Array,
    ___: Array,
    ____: Array,
) -> None:
    """The UMDA. Its ``settings`` are μ and the margin.

    Members come in random order, so the stable ranking has broken ties uniformly. Children are
    the commoner value of each bit plus the exceptions, which are few once frequencies settle.
    """
    lam, mu, margin = len(order), int64(settings[0]), settings[1]
    unlike_best = on_stack(64)
    for word in range(len(parents) // lam):
        old, new = parents[word * lam : (word + 1) * lam], children[word * lam : (word + 1) * lam]
        common = old[order[0]]
        for position in range(64):
            unlike_best[position] = 0
        for i in range(mu):
            unlike = old[order[i]] ^ common
            while unlike:
                unlike_best[lowest_bit(unlike)] += 1
                unlike &= unlike - uint64(1)
        for i in range(lam):
            new[i] = 0
        for position in range(lowest_bit(~prefix(n, word))):
            bit, rare = uint64(1) << uint64(position), int64(unlike_best[position])
            if 2 * rare > mu:
                common, rare = common ^ bit, mu - rare
            missing = binomial(rng, lam, rare / mu if rare / mu > margin else margin)
            state = rng[0], rng[1], rng[2], rng[3]
            while missing:
                state, draw = step(state)
                child = scaled(draw, lam)
                missing -= (new[child] & bit) == 0
                new[child] |= bit
            rng[0], rng[1], rng[2], rng[3] = state
        for i in range(lam):
            new[i] ^= common
