import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sim.engines import draws
from sim.engines.scores import scorer_for
from sim.engines.selection import BLOCK, MEMBER, alias_table, new_ranks, rank
from sim.engines.stepwise import as_scores
from sim.engines.strings import as_rows, pack, unpack
from tests.sim.comparisons import assert_frequencies
from theory import NK, Funnel, Jump, LeadingOnes, Unitation


def rng():
    return draws.stream(7)


def test_the_generator_is_numpys_sfc64():
    words, theirs = np.empty(1000, np.uint64), np.random.SFC64()
    theirs.state = theirs.state | {"state": {"state": rng()}}
    draws.random_words(rng(), words)
    assert (words == theirs.random_raw(1000)).all()


@numba.njit
def normals(state, out):
    for i in range(len(out)):
        out[i] = draws.normal(state)


def test_normals_have_their_law_far_into_the_tails():
    normals(rng(), sample := np.empty(4 * 10**6))
    edges = np.r_[-np.inf, np.linspace(-4.5, 4.5, 181), np.inf]
    assert_frequencies(np.histogram(sample, edges)[0], np.diff(stats.norm.cdf(edges)))


def assert_law(sample, law):
    edges = np.unique(law.ppf(stats.norm.cdf(np.linspace(-4, 4, 80))))
    counts = np.bincount(np.searchsorted(edges, sample), minlength=len(edges) + 1)
    assert_frequencies(counts, np.diff(np.r_[0, law.cdf(edges), 1]))


@numba.njit
def splits(state, trials, p, out):
    for i in range(len(out)):
        out[i] = draws.split(state, trials, p, 1 - p)


@pytest.mark.parametrize(
    ("trials", "p"),
    [
        *[(1, 0.5), (7, 0.3), (31, 0.5), (32, 0.5), (100, 0.9), (1000, 0.017), (65536, 0.012)],
        *[(10**9, 5e-11), (10**9, 1.5e-8), (10**9, 2e-8), (10**9, 0.5), (10**9, 1 - 1e-7)],
    ],
)
def test_binomials_have_their_law(trials, p):
    splits(rng(), trials, p, sample := np.empty(10**6, np.int64))
    assert_law(sample, stats.binom(trials, p))


@pytest.mark.parametrize("trials", [1, 5, 300])
def test_a_multinomial_gives_each_outcome_its_share(trials):
    weights, state = np.array([0, 1e-3, 0, 0.002, 0.02, 0.1, 3, 1, 0, 0.01, 0]), rng()
    counts = np.empty((20_000, len(weights)), np.int64)
    for row in counts:
        draws.multinomial(state, trials, weights, np.empty_like(weights), row)
    assert (counts.sum(axis=1) == trials).all()
    assert_frequencies(counts.sum(axis=0), weights / weights.sum())
    assert_law(counts[:, :6].sum(axis=1), stats.binom(trials, weights[:6].sum() / weights.sum()))


@numba.njit
def hits(state, p, bits, out):
    for i in range(len(out)):
        out[i] = draws.hits_for(state, p, bits)


@pytest.mark.parametrize(("p", "bits"), [(0.01, 64), (0.1, 160), (0.5, 65536)])
def test_hits_are_poisson(p, bits):
    hits(rng(), p, bits, sample := np.empty(10**6, np.int64))
    assert_law(sample, stats.poisson(-np.log1p(-p) * bits))


@pytest.mark.parametrize("size", [1, 2, 100, 5000])
@pytest.mark.parametrize("span", [1, 3, 63, 255, 2048, 4096, 10**6, 2**34, 2**63 - 1])
@pytest.mark.parametrize("outlier", [None, -(2**62)])
def test_ranking_is_a_sort_with_the_ties_marked(size, span, outlier):
    random, ranks = np.random.default_rng(size), new_ranks(size)
    scores = random.choice(random.integers(-span, span, 1 + size // 2), size)
    scores[0] = outlier or scores[0]  # which makes the first digits of all others alike
    rank(scores, ranks)
    members, groups = ranks.order & MEMBER, ranks.order >> 32
    falling = -scores[members]
    assert (np.sort(members) == range(size)).all()
    assert (falling == np.sort(-scores)).all()
    assert (ranks.starts[groups] == falling.searchsorted(falling)).all()
    assert (ranks.starts[groups + 1] == falling.searchsorted(falling, "right")).all()


@pytest.mark.parametrize("size", [1, 3, 200, 1000, 2 * BLOCK + 5])
@pytest.mark.parametrize("kind", ["equal", "falling", "wild", "cut off"])
def test_the_alias_table_gives_each_rank_its_weight(size, kind):
    ranks = np.arange(size)
    weights = {
        "equal": np.full(size, 0.1),
        "falling": np.diff(np.arange(size + 1) ** 0.3),
        "wild": np.random.default_rng(size).random(size) ** 20,
        "cut off": 1.0 * (ranks <= size // 3),
    }[kind]
    table, totals = np.empty(size, np.uint64), np.zeros(size + 2)
    alias_table(weights.copy(), table, totals)
    block = ranks // BLOCK
    left = -np.diff(totals[1:])
    assert left + (totals[0] - totals[1]) / size == pytest.approx(weights, abs=1e-14 * totals[0])
    column = (np.bincount(block, left) / np.bincount(block))[block]
    kept, alias = (table >> 12) / 2**52, block * BLOCK + (table % BLOCK).astype(int)
    found = (
        column * kept
        + np.bincount(alias, column * (1 - kept), size)
        + (totals[0] - totals[1]) / size
    )
    assert found == pytest.approx(weights, rel=1e-9, abs=1e-12 * weights.mean())
    assert not found[weights == 0].any()


def strings_of_all_kinds(n):
    """For each prefix of ones: with zeros behind it, with one stray one, and with random bits."""
    random = np.random.default_rng(n)
    prefixes = np.tri(n + 1, n, -1, dtype=int)
    strays = np.eye(n, dtype=int)[random.integers(n, size=n + 1)]
    return np.r_[prefixes, prefixes | strays, prefixes | random.integers(2, size=prefixes.shape)]


def assert_flips_are_scored_as_whole_strings(scorer, strings):
    members, n = strings.shape
    random = np.random.default_rng(n)
    # Other strings of these kinds, and near neighbours that flip the first zero.
    near = strings ^ (random.random(strings.shape) < 1 / n)
    near[range(members), strings.argmin(axis=1)] = random.integers(2, size=members)
    rows, before = as_rows(pack(strings), n), scores_and_tallies(scorer, strings)
    for others in (near, random.permutation(strings)):
        flips = [random.permutation(np.flatnonzero(bits)) for bits in others != strings]
        after = [
            scorer.rescore(row, scorer.constants, positions, *known)
            for row, positions, known in zip(rows, flips, before, strict=True)
        ]
        assert after == scores_and_tallies(scorer, others)
        assert (rows == as_rows(pack(strings), n)).all()


def scores_and_tallies(scorer, strings):
    tallies = scorer.scores(pack(strings), len(strings), scorer.tally) * bool(scorer.tally)
    both = scorer.scores(pack(strings), len(strings)).tolist(), tallies.tolist()
    return list(zip(*both, strict=True))


@pytest.mark.parametrize("n", [1, 5, 10, 31, 32, 33, 63, 64, 65, 100, 128, 129, 190])
def test_kernels_agree_with_the_plain_fitness(n):
    strings = strings_of_all_kinds(n)
    assert (unpack(pack(strings), n) == strings).all()
    problems = [LeadingOnes(n), Jump(n, 1 + n // 3), Unitation(np.cos(np.arange(n + 1)).round(1))]
    problems += [NK(n, k, seed=n) for k in (1, 10, 16, 17, 25, 32, n) if k <= min(n, 32)]
    problems += [Funnel(n), Funnel(n, 1, n - 2, n - 1)] if n >= 10 else []
    for problem in problems:
        scorer = scorer_for(problem)
        scores, fitness = scorer.scores(pack(strings), len(strings)), problem.fitness(strings)
        assert (scorer.scale.fitness(scores) == fitness).all(), problem
        for goal in problem.optimum or 1e300, fitness[n // 2], np.nextafter(fitness[0], -1e9):
            assert ((scores >= scorer.scale.reaching(goal)) == (fitness >= goal)).all(), problem
        assert_flips_are_scored_as_whole_strings(scorer, strings)


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0]), min_size=1))
def test_scores_keep_the_order_of_any_floats(values):
    values = np.array(values)
    scores = as_scores(values)
    assert ((scores[:, None] < scores) == (values[:, None] < values)).all()
