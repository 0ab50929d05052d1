"""Random numbers for the kernels: the generator SFC64, and exact samplers on top of it.

Where many words are needed at once, or again later, one word of it seeds `seeded_word`.
"""

import hashlib
import math
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from sim.engines.compiling import inlined, inner, kernel, merged, scaled

Array: TypeAlias = NDArray[Any]
#: The generator's four words. Hot loops hold them as a tuple, which stays in registers.
State: TypeAlias = tuple[Any, Any, Any, Any]

GOLDEN = 0x9E3779B97F4A7C15  # 2^64 divided by the golden ratio
#: Bin(COUNTLESS, m/COUNTLESS) is within m·2^−62 of Poisson(m), in total variation.
COUNTLESS = np.int64(2**62)

# ln k! minus Stirling's formula at k + 1, where its series is not yet exact to a float.
_STIRLING_REST = np.array(
    [math.lgamma(x) - (x - 0.5) * math.log(x) + x - math.log(2 * math.pi) / 2 for x in range(1, 65)]
)

# The ziggurat: 256 layers of equal area under exp(−x²/2), of which the lowest has the tail.
_TAIL = 3.6541528853610088
_BASE = math.exp(-(_TAIL**2) / 2)
_AREA = _TAIL * _BASE + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
_RISE = accumulate(range(254), lambda y, _: y + _AREA / math.sqrt(-2 * math.log(y)), initial=_BASE)
_HEIGHTS = np.array([0, *_RISE, 1])
_WIDTHS = np.r_[_AREA / _BASE, np.sqrt(-2 * np.log(_HEIGHTS[1:]))]


def stream(*key: Any) -> Array:
    """The state of an SFC64 generator, from a hash of some whole numbers.

    The words around it keep other threads off its line of the processor's cache.
    """
    return np.frombuffer(bytearray(hashlib.shake_128(repr(key).encode()).digest(160)), "u8")[8:12]


def generator_from(rng: Array) -> np.random.Generator:
    """A numpy generator for a user's function, seeded from a run's stream."""
    words = np.empty(4, np.uint64)
    random_words(rng, words)
    return np.random.Generator(np.random.SFC64(words))


@inner
def step(state: State) -> tuple[State, Any]:
    """SFC64's next state, and a random word."""
    a, b, c, counter = state
    word = a + b + counter
    rotated = (c << uint64(24)) | (c >> uint64(40))
    return (b ^ (b >> uint64(11)), c * uint64(9), rotated + word, counter + uint64(1)), word


@inner
def random_word(rng: Array) -> Any:
    (rng[0], rng[1], rng[2], rng[3]), word = step((rng[0], rng[1], rng[2], rng[3]))
    return word


@kernel
def random_words(rng: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = random_word(rng)


@inner
def seeded_word(seed: Any, index: int) -> Any:
    """Word number ``index`` of SplitMix64 (Steele, Lea and Flood 2014) from a seed.

    No word waits for another, so a loop makes them in vector registers.
    """
    word = seed + uint64(index) * uint64(GOLDEN)
    word = (word ^ (word >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return word ^ (word >> uint64(31))


@inner
def uniform(rng: Array) -> float:
    """Uniform on the open interval (0, 1)."""
    return (int64(random_word(rng) >> uint64(12)) + 0.5) * 2.0**-52


@inlined
def normal(rng: Array) -> float:
    """N(0, 1), by the ziggurat method of Marsaglia and Tsang 2000."""
    while True:
        word = random_word(rng)
        layer, above = word & uint64(255), (word & uint64(255)) + uint64(1)
        x = ((int64(word) >> 11) + 0.5) * 2.0**-52 * _WIDTHS[layer]
        if abs(x) < _WIDTHS[above]:
            return x
        if layer:
            height = _HEIGHTS[layer] + uniform(rng) * (_HEIGHTS[above] - _HEIGHTS[layer])
            if height < math.exp(-x * x / 2):
                return x
        while not layer:
            beyond = -math.log(uniform(rng)) / _TAIL
            if -2 * math.log(uniform(rng)) > beyond * beyond:
                return math.copysign(_TAIL + beyond, x)


@inner
def shuffle(rng: Array, items: Array, count: int) -> None:
    """Move a uniform choice of ``count`` items to the front, in a uniform order."""
    for i in range(count):
        other = uint64(i) + scaled(random_word(rng), len(items) - i)
        items[i], items[other] = items[other], items[i]


@inner
def pick(weights: Array, mass: float) -> int:
    """Where the running sum passes ``mass``; failing that by rounding, the last weight above 0."""
    found = 0
    for i in range(len(weights)):
        if weights[i] > 0:
            found, mass = i, mass - weights[i]
            if mass < 0:
                break
    return found


@inner
def binomial(rng: Array, trials: int, p: float) -> int:
    """Bin(trials, p) for p ≤ 1/2, in a time that is bounded in ``trials``."""
    mean = trials * p
    if mean >= 16:
        return _by_rejection(rng, float(trials), p)
    while True:
        u = uniform(rng)
        if u < 1 - mean:  # P(0) is at least that, which spares most calls the logarithm
            return 0
        mass, odds = math.exp(trials * math.log1p(-p)), p / (1 - p)
        count = 0
        while u > mass > 0:
            u -= mass
            mass *= odds * (trials - count) / (count + 1)
            count += 1
        if mass > 0:  # else rounding carried u past the last outcome
            return count


@merged
def _by_rejection(rng: Array, n: float, p: float) -> int:
    """Algorithm BTRS of Hörmann 1993, "The generation of binomial random variates"."""
    spread = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v = uniform(rng) - 0.5, uniform(rng)
        edge = 0.5 - abs(u)
        k = np.floor((2 * a / edge + b) * u + n * p + 0.5)
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return int64(k)
        if 0 <= k <= n:
            mode = np.floor((n + 1) * p)
            height = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)
            # ln P(k)/P(mode), from Stirling's formula so that nothing cancels at a large n.
            if math.log(height) <= (
                (mode + 0.5) * math.log1p((mode - k) / (k + 1))
                + (n - mode + 0.5) * math.log1p((k - mode) / (n - k + 1))
                + (k - mode) * math.log(p * (n - k + 1) / ((1 - p) * (k + 1)))
                + (_stirling_rest(mode) - _stirling_rest(k))
                + (_stirling_rest(n - mode) - _stirling_rest(n - k))
            ):
                return int64(k)


@inner
def _stirling_rest(k: float) -> float:
    if k < len(_STIRLING_REST):
        return _STIRLING_REST[int64(k)]
    x = 1 / (k + 1)
    return x * (1 / 12 - x * x * (1 / 360 - x * x * (1 / 1260)))


@inner
def split(rng: Array, trials: int, this: float, other: float) -> int:
    """How many trials go to the first of two weights. Drawing the rarer side keeps its digits."""
    drawn = binomial(rng, trials, (this if this < other else other) / (this + other))
    return drawn if this < other else trials - drawn


@kernel
def multinomial(rng: Array, trials: int, weights: Array, beyond: Array, counts: Array) -> None:
    """Share out ``trials`` in proportion to ``weights``. ``beyond`` is scratch space.

    The first outcomes are often many and rare. They take their few trials together.
    """
    total, rare, first = 0.0, 0.0, 0
    for i in range(len(weights) - 1, -1, -1):
        beyond[i], counts[i] = total, 0
        total += weights[i]
    while (trials + 2) * (rare + weights[first]) < total:
        rare, first = rare + weights[first], first + 1
    for _ in range(split(rng, trials, rare, weights[first] + beyond[first])):
        counts[pick(weights[:first], rare * uniform(rng))] += 1
        trials -= 1
    while trials:
        counts[first] = split(rng, trials, weights[first], beyond[first])
        trials, first = trials - counts[first], first + 1


@inner
def hits_for(rng: Array, p: float, bits: int) -> int:
    """So many uniform hits, a Poisson number, hit each of the bits independently with chance p."""
    return binomial(rng, COUNTLESS, -math.log1p(-p) * bits / COUNTLESS)
