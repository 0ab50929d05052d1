"""Each step of the checker for the method "exact", against enumeration in exact fractions.

Real rounding errors lie far below their bounds, so a bound that is too small would go unseen.
Hence some tests plant the worst error that an input admits, and others recount the roundings.
"""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat
from scipy import integrate, stats

from theory.checker.exact import absorption, kernels, moves
from theory.checker.exact.absorption import Powers, mean_times
from theory.checker.exact.moves import Parents
from theory.checker.exact.wide import ONE, ZERO, Wide, normal

U = 2.0**-53
LAW = [fmpq(weight, 23) for weight in (7, 9, 2, 0, 5)]  # of 0 to 4 flips in 4 bits
NOISE = [fmpq(weight, 10) for weight in (6, 3, 1, 0, 0)]


@pytest.fixture(autouse=True)
def many_digits(monkeypatch):
    monkeypatch.setattr(ctx, "prec", 200)
    with np.errstate(all="raise"):
        yield


def balls(numbers):
    return [arb(x) for x in numbers]


def wide(matrix, error=0.0):
    """The numbers, to within a rounding, and admitting so much more error."""
    matrix = np.array(matrix, object)
    flat = Wide.of(balls(matrix.ravel()))
    return Wide(*(x.reshape(matrix.shape) for x in flat.arrays), flat.error + error)


def assert_holds(found, expected, most_error=1e-12):
    expected = np.array(expected, object)
    assert (found.mantissa.shape, found.error < most_error) == (expected.shape, True)
    for index in np.ndindex(expected.shape):
        assert found[index].ball().contains(arb(expected[index])), index


def test_wide_numbers_hold_their_results_at_any_size():
    sizes = [[0, 3, -1], [-5000, 60, -52], [-2100, -2101, 70]]
    a = np.array([[fmpq(2) ** x * fmpq(x % 7, 11) for x in row] for row in sizes], object)
    b = a[::-1].T + fmpq(1, 3) ** 1300
    assert_holds(wide(a) + wide(b), a + b)
    assert_holds(wide(a) * wide(b), a * b)
    assert_holds(wide(a) / wide(b), a / b)
    assert_holds(wide(a) @ wide(b)[:, :2], a @ b[:, :2])
    assert_holds(wide(a).total(), a.sum(axis=1))
    assert_holds(wide(a.ravel()).running_totals(), a.cumsum())
    assert_holds(wide(b).only(a > 0), b * (a > 0))
    assert_holds(wide(b).only(a > 0, otherwise=1), np.where(a > 0, b, 1))
    assert (ZERO + ONE * wide([fmpq(1, 2**1070)])).floats() == 2.0**-1070
    with pytest.raises(ArithmeticError):
        Wide.of([arb(0, 1e-30)])


def test_wide_numbers_count_every_error_and_rounding():
    a, b = normal(np.ones((5, 5)), error=100 * U), normal(np.ones((5, 5)), error=1000 * U)
    filled = Wide.zeros(2, 5)
    filled[0], filled[1] = b[0], a[0]
    counted = [
        *((x + y, 1001) for x, y in [(a, b), (b, a)]),
        (a * b, 1101),
        (a / b, 1101),
        (a @ b, 1106),
        (a.total(), 101),
        (a.running_totals(), 103),
        (a[0].only(True), 100),
        (filled, 1000),
        (Wide.of([arb(1) / 3]), 1),
    ]
    for found, roundings in counted:
        assert found.error >= roundings * U
    assert Wide.of([arb(1, 0.25), arb(1)])[0].ball().contains(arb(1, 0.25))
    assert moves.mutation_matrix(balls(LAW)).error >= 15 * U


def mask_chance(law, mask):
    return law[mask.bit_count()] / math.comb(len(law) - 1, mask.bit_count())


def by_ones(law):
    n = len(law) - 1
    matrix = np.full((n + 1, n + 1), fmpq(0))
    for ones, mask in product(range(n + 1), range(2**n)):
        matrix[ones, ((2**ones - 1) ^ mask).bit_count()] += mask_chance(law, mask)
    return matrix


@pytest.mark.parametrize("tiny", [fmpq(1, 3), fmpq(1, 2**20), fmpq(1, 3**2000), fmpq(3**2000)])
def test_the_mutation_matrix(tiny):
    for law in (LAW, [tiny**flips * (flips != 2) for flips in range(8)]):
        assert_holds(moves.mutation_matrix(balls(law)), by_ones(law))


def test_the_kernels_lose_no_term():
    # Each of 100 terms is too small to change a plain sum.
    splits, masks = normal(np.ones((201, 201))), normal(np.r_[1, np.full(200, 0.9 * U)])
    sums = Wide.zeros(201, 201)
    kernels.sum_over_losses(splits.arrays, masks.arrays, np.empty(201, np.int64), sums.arrays)
    assert abs(sums[100, 100].floats() - 1 - 90 * U) <= 4 * U
    # The start's second entry gets a mantissa of exactly 1.
    chain = as_chain([[0, 1, 1], [0, 0, 1], [2, 3, 3]])
    assert mean_times(wide(chain)).until[-1].contains(arb(3) / 4)


def literal_chain(parents, ones, levels, noise=None):
    """By listing every brood, in order. A stable sort then breaks its ties uniformly."""
    mu, size = len(parents.weights), len(ones)
    states = [tuple(x) for x in moves.parent_states(int(np.sum(levels < levels[-1])), mu).tolist()]
    assert states == sorted({tuple(sorted(x, reverse=True)) for x in states})
    mutation = by_ones(LAW)[np.ix_(ones, ones)]
    shown = (
        np.eye(size, dtype=int).tolist() if noise is None else by_ones(noise)[np.ix_(ones, ones)]
    )

    def looks(member):
        return [
            (member, levels[seen], shown[member][seen])
            for seen in range(size)
            if shown[member][seen]
        ]

    def row(law, draws, kept):
        found = Counter()
        children = [
            (c, level, law[c] * chance) for x in range(size) for c, level, chance in looks(x)
        ]
        for pool in product(*[children] * draws, *map(looks, kept)):
            best = sorted((x[0] for x in sorted(pool, key=lambda x: -x[1])[:mu]), reverse=True)
            is_solved = any(levels[x[0]] == levels[-1] for x in pool)
            found[None if is_solved else tuple(best)] += math.prod(x[2] for x in pool)
        return [*(found[state] for state in [*states, None]), 1]

    rows = [
        row(np.array(parents.weights) @ mutation[list(x)], parents.lam, x * parents.is_elitist)
        for x in states
    ]
    return [*rows, row([fmpq(math.comb(4, k), 16) for k in ones], parents.first, ())]


def weights(*parts):
    return [fmpq(part, sum(parts)) for part in parts]


@pytest.mark.parametrize(
    ("parents", "levels", "noise"),
    [
        (Parents(weights(1), 3, 2, False), [0, 1, 1, 1, 2], None),
        (Parents(weights(1), 1, 3, True), [0, 0, 1, 1, 2], None),
        (Parents(weights(3, 1), 4, 3, False), [0, 1, 2, 3, 4], None),
        (Parents(weights(1, 1), 2, 1, True), [0, 1, 2, 3, 4], None),
        (Parents(weights(1, 1, 1), 3, 2, True), [0, 1, 2, 3, 3], None),
        (Parents(weights(1, 1, 1, 1), 4, 1, True), [0, 1, 2, 3, 3], None),
        (Parents(weights(4, 2, 1), 5, 4, False), [0, 1, 2, 2, 2], None),
        (Parents(weights(1), 1, 2, True), [0, 1, 1, 2, 3], NOISE),
        (Parents(weights(1), 2, 1, False), [0, 1, 1, 2, 2], NOISE),
    ],
)
def test_the_chain_on_parents(parents, levels, noise, monkeypatch):
    monkeypatch.setattr(moves, "BLOCK", 12)
    ones, levels = np.array([3, 0, 2, 1, 4]), np.array(levels)
    seen = noise and moves.prior_noise(balls(noise), ones, levels)
    enclosed = parents._replace(weights=balls(parents.weights))
    found = moves.chain_by_ones(enclosed, balls(LAW), ones, levels, seen)
    assert_holds(found, literal_chain(parents, ones, levels, noise))


@pytest.mark.parametrize("draws", [0, 1, 6, 13, 1000])
def test_binomial_tails(draws):
    here, below = fmpq(1, 7), fmpq(3, 5)
    tails = moves._at_least(wide([here]), wide([below]), wide([here + below]), draws, 3)
    terms = [math.comb(draws, k) * here**k * below ** (draws - k) for k in range(draws + 1)]
    assert len(tails) == 4
    for least, tail in enumerate(tails):
        assert_holds(tail, [sum(terms[least:])], 1e-11)


def test_chances_whose_exponents_could_overflow_are_refused():
    tiny, half = normal(np.ones(2) * [0, 1], -(2**20)), normal(np.full(2, 0.5))
    moves._at_least(half, tiny, half, 2**26, 1)
    for sides in [(tiny, half), (half, tiny)]:
        with pytest.raises(ValueError, match="lam must be smaller"):
            moves._at_least(half, *sides, 2**28, 1)


@pytest.mark.parametrize(("sigma", "lam"), [(0.3, 1), (0.11, 1), (5, 1), (1.5, 40)])
def test_gaussian_noise(sigma, lam):
    values, ones = np.array([-7.3, -6.25, -6.25, -4.1, 0]), np.arange(5)
    seen, law = moves.gaussian_noise(values, arb(sigma), lam), by_ones(LAW)
    assert seen.at.error >= 2 * U
    assert 0.3 < moves.node_spacing(sigma, lam) / sigma * math.sqrt(lam + 1) <= 0.6
    levels, parents = np.array([0, 1, 1, 2, 3]), Parents([arb(1)], 1, lam, True)
    found = moves.chain_by_ones(parents, balls(LAW), ones, levels, seen)
    for parent, child in [(0, 3), (3, 0), (1, 2)]:
        if lam == 1:
            wins = ((arb(values[parent]) - values[child]) / (2 * arb(sigma))).erfc() / 2
            assert found[parent, child].ball().contains(wins * law[parent, child])
            continue
        row, at = np.array([float(arb(x)) for x in law[parent, :4]]), np.linspace(-25, 15, 2000)
        below = stats.norm.cdf(at[:, None], values[:4], sigma)
        density = lam * row[child] * stats.norm.pdf(at, values[child], sigma) * below[:, parent]
        with np.errstate(all="ignore"):
            expected = integrate.simpson(density * (below @ row) ** (lam - 1), x=at)
        assert found[parent, child].floats() == pytest.approx(expected, rel=1e-9)
    assert_holds(found[:, :-1].total(), [1] * 5, 1e-9)


@pytest.mark.parametrize(("lam", "goal"), [(1, 4), (2, 4), (2, 3), (3, 1)])
def test_the_chain_on_leading_ones(lam, goal):
    def level(string):
        return min(goal, (~string & (string + 1)).bit_length() - 1)

    expected = np.full((goal + 1, goal + 2), fmpq(0))
    for parent in range(16):
        expected[-1, level(parent)] += fmpq(1, 16)
        for masks in product(range(16), repeat=lam) if level(parent) < goal else ():
            best = max(level(parent ^ mask) for mask in (0, *masks))
            chance = math.prod(mask_chance(LAW, mask) for mask in masks)
            expected[level(parent), best] += chance * 2 ** (level(parent) + 1) / 16
    expected[:, -1] = 1
    assert_holds(moves.chain_on_leading_ones(balls(LAW), lam, goal), expected)


def test_waits_on_leading_ones_take_each_rate_at_its_worst():
    least, most = absorption.waits_on_leading_ones([arb(0.5, 0.25), arb(0, 0.5)], arb(0.1, 0.05))
    assert (float(least), float(most)) == pytest.approx((4 / 3 + 2, 4 + 20))


def as_chain(weights):
    """Rows of weights, the start's last, as chances with the column of times."""
    return np.array([[*(fmpq(1) * x / sum(row) for x in row), 1] for row in weights], object)


def rational_times(chain, end):
    system = fmpq_mat((np.eye(end, dtype=int).astype(object) - chain[:end, :end]).tolist())
    times = system.solve(fmpq_mat([[1]] * end)).entries()
    return sum(chain[-1, :end] * times), max(times)


@pytest.mark.parametrize("states", [1, 6, 8])
def test_mean_times(states, monkeypatch):
    monkeypatch.setattr(absorption, "PANEL", 3)
    sizes = np.random.default_rng(states).choice([0, 1, 2, 900], (states + 1, states + 1)).tolist()
    chain = as_chain([[fmpq(1, 5) ** size for size in row] for row in sizes])
    found = mean_times(wide(chain))
    assert (len(found.until), found.until[0]) == (states + 1, 0)
    for end in range(1, states + 1):
        mean, worst = rational_times(chain, end)
        assert found.until[end].contains(arb(mean))
    assert found.worst.contains(arb(worst))
    # The entries' error, four roundings in each step, and those of the last sums.
    counted = 2 * states + 1 + 4 * states**2
    assert (counted + 3) * U <= found.until[-1].rad() / arb(mean) < 1e-12
    assert (counted + 4 * states) * U <= found.worst.rad() / arb(worst) < 1e-12


def test_mean_times_of_a_chain_wider_than_a_tile():
    states = kernels.TILE + 70
    chances = np.random.default_rng(0).random((states + 1, states + 2)) ** 4
    chances /= chances[:, :-1].sum(axis=1, keepdims=True)
    chances[:, -1] = 1
    times = np.linalg.solve(np.eye(states) - chances[:-1, :-2], np.ones(states))
    assert float(mean_times(normal(chances)).until[-1]) == pytest.approx(chances[-1, :-2] @ times)
    product_ = normal(chances[:2]) @ normal(chances.T)
    assert product_.floats() == pytest.approx(chances[:2] @ chances.T)


def uphill(states, up, down):
    """A walk whose time to the top is about (down/up)^states, and so as sensitive as can be."""
    rows = [[0] * (states + 1) for _ in range(states)]
    for state, row in enumerate(rows):
        row[state + 1] = up
        row[max(state - 1, 0)] += down
        row[state] += 1 - up - down
    return as_chain([*rows, [1] * states + [0]])


@pytest.mark.parametrize("factor", [fmpq(1001, 1000), fmpq(1000, 1001)])
def test_the_worst_errors_of_the_entries_stay_inside(factor):
    up, down = fmpq(1, 1000), fmpq(1, 2)
    true, given = uphill(5, up * factor, down / factor), wide(uphill(5, up, down), 1.01e-3)
    mean, worst = rational_times(true, 5)
    assert_encloses(Powers(given, 5), true, 5, [3, int(mean.floor()) // 100, int(mean.floor())], 9)
    found = mean_times(given)
    assert found.until[-1].contains(arb(mean))
    assert found.worst.contains(arb(worst))


def test_a_state_that_is_never_left_makes_the_later_times_infinite():
    chain = as_chain([[1, 1, 1, 1, 1], [1, 1, 1, 1, 0], [0, 0, 1, 0, 0], [1] * 5, [1] * 5])
    found = mean_times(wide(chain))
    assert found.until[2].contains(arb(rational_times(chain, 2)[0]))
    assert [*found.until[3:], found.worst] == [arb("inf")] * 3


def assert_encloses(powers, chain, end, times, width):
    """Where a set is closed, its two chances lie in their bounds, which are so close."""
    ctx.prec = 1500
    step = [[*row[:end], sum(row[end:-1])] for row in chain.tolist()]
    matrix, found = arb_mat([*step[:end], [0] * end + [1]]), powers.at(times)
    for row, time in enumerate(times):
        law, power = arb_mat(step[-1:]), matrix
        for digit in reversed(f"{time:b}"):
            law, power = law * power if digit == "1" else law, power * power
        law = law.entries()
        for cut in range(end + 1):
            least, most, least_left, most_left = (float(x[row, cut]) for x in found)
            if any(chain[cut:end, :cut].ravel()):
                assert (least, most, least_left, most_left) == (0, 1, 0, 1)
                continue
            assert least <= float(sum(law[cut:])) <= most
            assert least_left <= float(sum(law[:cut])) <= most_left
            assert most <= min(1, least * (1 + width) + 1e-150)
            assert width > 1 or most_left <= least_left * (1 + width) + 1e-150


SLOW, SLOWER = fmpq(1, 10**50), fmpq(1, 10**100)
#: Two basins that mix at once, and then two slow steps of equal length.
BASINS = as_chain(
    [
        [1, 2, SLOW, 0, SLOWER, 0, 0],
        [3, 0, 0, SLOW, 0, 0, SLOWER],
        [SLOW, 0, 1, 1, 0, 0, 0],
        [0, 0, 5, 1, SLOWER, 0, 0],
        [0, 0, 0, 0, 1, SLOWER, 0],
        [0, 0, 0, 0, 0, 1, SLOWER],
        [4, 1, 0, 1, 0, SLOW, SLOWER],
    ]
)


@pytest.mark.parametrize("end", [0, 3, 6])
def test_the_distribution_at_every_scale_of_time(end):
    times = [0, 1, 255, 3**105, 10**100 - 1, 77 * 10**100, 10**110]
    assert_encloses(Powers(wide(BASINS), end), BASINS, end, times, 1e-7)


def test_the_distribution_counts_its_roundings_and_underflows():
    powers, rho = Powers(wide(BASINS, 1e-9), 6), 8 * U
    least, most, least_left, most_left = (x[0, -1] for x in powers.at([10**100]))
    # Lemma 3 for the scaled entries and for each of 336 squarings, and then the products.
    counted = 12 * (2e-9 + 336 * 6 * rho) + 1e-9 + 84 * 15 * 2 * rho
    assert (most / least - 1) / 2 >= counted
    assert (most_left / least_left - 1) / 2 >= 700 * counted
    least, most, *_ = (x[0, -1] for x in Powers(wide(BASINS), 6).at([10**100]))
    assert (most / least - 1) / 2 >= (12 * 336 * 6 + 84 * 15 * 2) * rho
    assert Powers(wide(BASINS), 6).error >= 7 * U
    lost = as_chain([[1, fmpq(1, 10**325)], [1, 0]])
    assert Powers(wide(lost), 1).at([10**200]).most_reached[0, 1] >= 1e-125
    assert Powers(wide(lost[[0, 0]]), 1).at([0]).most_reached[0, 1] > 0
    assert [x[0, 1] for x in Powers(wide(lost, 1), 1).at([1])] == [0, 1, 0, 1]


def test_a_numpy_integer_does_not_wrap_the_horizon():
    assert absorption.horizon(np.int64(499)) == 16**134


def test_past_the_horizon_only_what_time_cannot_undo_is_kept(monkeypatch):
    monkeypatch.setattr(absorption, "MAX_POWER_ENTRIES", 2 * 4)
    powers = Powers(wide(as_chain([[999, 1], [1, 0]])), 1)
    least, most, least_left, most_left = (x[:, 1] for x in powers.at([255, 256, 10**400]))
    assert [*least, *most_left] == pytest.approx([1 - 0.999**255] * 3 + [0.999**255] * 3)
    assert [*most, *least_left] == pytest.approx([1 - 0.999**255, 1, 1, 0.999**255, 0, 0])
