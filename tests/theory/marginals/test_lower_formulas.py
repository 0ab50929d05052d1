"""The lower side's steps against their formulas (docs/marginals-proof.md, section 3)."""

from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from types import SimpleNamespace

import numpy as np
import pytest
from flint import arb
from scipy.stats import binom

from tests.theory.marginals.literal import capped_means, dominating_generations, setting
from tests.theory.marginals.sharp import BLUR, blurred, ends, just_above, just_below, opened
from theory import EA, Jump, OneMax, PowerLaw, Tournament, Unitation
from theory.checker import gap, independent, marginals, progress, strata
from theory.checker.ceilings import (
    Ceilings,
    blind_ceilings,
    envelope_of,
    lineage_ceilings,
    octaves,
    share_of,
)
from theory.checker.lower_laws import Generation, Hazards, Recursion
from theory.checker.margins import SMALLEST
from theory.checker.setting import above, below, nearness_of
from theory.checker.survival import Survival
from theory.checker.witness import entry, number, numbers
from theory.runtime.marginals.tuning import TODAY

SELECTION = PowerLaw(0.5)
HAZARDS = TODAY.hazards | {"digits": 4, "octaves": 20}
STRATA = TODAY.strata | {"digits": 5, "rare": 1e-30, "lightest": 0, "few": 1e-12, "steps": 10**4}


def on_onemax(lam, n=5, chi=0.8):
    given = setting(EA(SELECTION, lam, chi), OneMax(n))
    return given, blind_ceilings(given.moves().high, np.arange(n + 1))


def test_a_chance_becomes_a_float_on_the_safe_side():
    balls = [arb(k) / 97 for k in range(1, 97)]
    for k, low, high in zip(range(1, 97), below(balls), above(balls), strict=True):
        assert low < Fraction(k, 97) < high < low * (1 + 1e-14)
    wide = [arb(0.5, 0.25), arb(0, 1e-300), arb(1.5, 0.25), arb("nan")]
    assert just_below(below(wide), [0.25, 0, 1, 0])
    assert just_above(above(wide), [0.75, SMALLEST, 1, 1])


def test_a_witness_is_read_up_to_its_limits_and_no_further():
    assert numbers({"x": [1, 3]}, "x", 1, 3, longest=2) == [1, 3]
    assert number({"x": 0.5}, "x", 0.0, 1) == number({"x": 0.5}, "x", 0, 1.0) == 0.5
    for wrong in [], [0], [4], [1.5], ["2"], [1, 2, 3], [float("nan")], 2:
        with pytest.raises(ValueError, match="witness"):
            numbers({"x": wrong}, "x", 1, 3, longest=2)
    for wrong in {}, ["x"], {"x": 1}:
        with pytest.raises(ValueError, match="witness"):
            entry(wrong, "x")


def test_a_ceiling_is_the_greatest_chance_outside_a_set():
    rng = np.random.default_rng(1)
    order = nearness_of(np.array([0, 1, 0, 2, 3, 1, 0, 2, 0]))
    assert order.tolist() == [0, 1, 2, 3, 4, 3, 2, 1, 0]
    assert nearness_of(np.array([1, 0, 0, 0, 0, 1, 0])).tolist() == [2, 1, 0, 0, 1, 2, 1]
    for _ in range(10):
        moves = rng.dirichlet(np.ones(9), 9)
        found, exact = blind_ceilings(moves, order), np.vectorize(Fraction)(moves)
        for j, a in product(range(4), repeat=2):
            most = exact[order <= j][:, order > a].sum(axis=1).max()
            assert most <= Fraction(found.rates[j, a]) <= most * (1 + 1e-13)
    assert just_above(found.uniform, np.array([254, 238, 182, 70]) / 256)
    assert np.isnan(found.slopes).all()


def test_ceilings_are_only_raised():
    uniform = [arb(1), arb(0.125), arb(0.25, 0.125)]
    found = Ceilings.of(np.array([[0.2, 0.3], [0.5, 0.1]]), uniform)
    assert found.rates.tolist() == [[0.3, 0.3], [0.5, 0.3]]
    assert just_above(found.uniform, [0.375, 0.375])
    found = lineage_ceilings([arb(x, x / 4) for x in (0.4, 0.32, 0.24)])
    assert just_above(found.rates, [[0.5, 0.25, 0.125], [1, 0.4, 0.2], [1, 1, 0.3]])
    assert just_above(found.uniform, [0.5, 0.25, 0.125])


@pytest.mark.parametrize(("lam", "blur"), [(7, BLUR), (700, BLUR), (700, 0)])
def test_the_envelope_covers_every_beta_in_the_enclosure(lam, blur):
    given, _ = on_onemax(lam)
    given = blurred(given) if blur else given
    envelope, counts = envelope_of(given), np.arange(0, lam, 0.25)
    most = np.minimum(SELECTION.cumulative(np.arange(lam + 1) / lam) * (1 + blur), 1)
    found = [opened(share_of)(envelope, np.nan, count) for count in counts]
    exact = np.interp(counts, np.arange(lam + 1), most)
    assert just_above(found, exact * (1 - 1e-9), within=6 * BLUR)
    assert opened(share_of)(envelope, 0.3, 5.0) == pytest.approx(1.5 / lam)


def test_a_set_ranks_last_only_if_its_best_is_behind_the_worst_outside():
    """With the optimum in the middle, each distance has two numbers of ones."""
    for values, tied, width in [
        ([2, 0, 9, 1, 3], True, 1),
        ([2, 0, 9, 2, 3], True, 0),
        ([2, 0, 9, 4, 3], False, 0),
        ([1, 2, 9, 2, 3], False, 0),
    ]:
        given = setting(EA(SELECTION, 10), Unitation(values))
        ceilings, found = gap.ceilings_by_ones(given, given.level)
        assert (ceilings.slopes[0] == 1, found) == (tied, width)


def test_the_risk_is_the_sum_of_markovs_bounds_for_the_caps():
    given = blurred(setting(EA(Tournament(2), 40, 1), Jump(60, 4)))
    ceilings, width = gap.ceilings_by_ones(given, given.level)
    assert np.array_equal(ceilings.rates, blind_ceilings(given.moves().high, np.arange(61)).rates)
    for caps, horizon in ([15, 6], 30), ([40, 39, 3], 40), ([9, 12], 20):
        tilts = [0.5, 0.7, 0.6][: len(caps)]
        witness = {"caps": caps, "tilts": tilts, "horizon": horizon}
        found = gap.capped(given, ceilings, width, witness)
        shares = np.array([max(caps[min(j, len(caps) - 1) :]) for j in range(3)]) / 40
        chords = np.minimum((1 - (1 - shares**2) * (1 - BLUR)) / shares, 1)
        assert just_above(found.slopes[-4:-1], chords)
        moments = gap.log_moments(40, found, np.diag(np.resize(tilts, 3)), horizon)
        terms = zip(moments, tilts, caps, strict=False)
        risk = sum(np.expm1(m) / np.expm1(t * (c + 1)) for m, t, c in terms if c < 40)
        assert just_above(found.risk, risk)
        assert risk < 1


@pytest.mark.parametrize("horizon", [0, 1, 3])
def test_the_moments_go_back_one_generation_at_a_time(horizon):
    rates = np.array([[5, 1, 0.5, 0.1], [6, 2, 1, 0.2], [7, 5, 2, 0.4], [8, 6, 5, 1]]) / 10
    ceilings = Ceilings(rates, np.array([0.5, 0.3, 0.05, 0]), np.array([np.nan, 0.5, 0.3, np.nan]))
    theta, total = np.array([0.2, 0.3]), 0
    found = gap.log_moments(9, ceilings, theta[None], horizon)
    for _ in range(horizon):
        gains = np.expm1(theta) * [1, np.exp(theta[0])]
        total += 9 * gains @ [0.3, 0.1]
        theta = np.array([0.5 * gains @ [0.3, 0.1], 0.3 * gains @ [0.1, 0.3]])
    assert just_above(found, total + 9 * theta.sum(), within=1e-3)
    x = np.array([1e-9, 0.3, 20])
    assert just_above(gap.expm1_above(x), np.expm1(x), within=0.25)


@pytest.mark.parametrize(("near", "rare"), [(1, 0), (2, 0), (4, 0), (4, 0.5)])
def test_near_terms_keep_their_laws_and_far_ones_their_means(near, rare):
    lam, (given, ceilings) = 12, on_onemax(12, chi=0.4)
    recursion = Recursion(given, ceilings, HAZARDS | {"near": near, "kept": 1})
    high, chance = np.array([0.9, 0.5, 0.2, 0.02]), np.array([0.8, 0.5, 0.3, 0.1])
    laws, counts = np.zeros(recursion.shape), np.arange(lam + 1)
    laws[:4, 0, 0], laws[:4, 0, 1], laws[:4, 1, 0], laws[:4, 1, 1] = high / 4, high, 1, chance
    later = recursion.next(Generation(laws, np.array([2, 2, 2, 2, 0]), 0), rare)

    are_high, shares = np.array(list(product([0, 1], repeat=4))), SELECTION.cumulative(counts / lam)
    masses = np.where(are_high, chance, 1 - chance).prod(axis=1)
    values, frontier = np.where(are_high, high, high / 4), 3 if rare else 4
    for index, weights in enumerate(ceilings.weights[:4].T[: frontier + 1]):
        terms = np.where(weights >= np.sort(weights)[-near], values, masses @ values)
        law = masses @ binom.pmf(counts, lam, np.c_[ceilings.rates[0, index] + terms @ weights])
        if index < frontier:
            atoms, tails = later.laws[index, :, : later.atoms[index]]
            found = capped_means(atoms, -np.diff(tails, append=0), shares)
            assert just_above(found, capped_means(shares, law, shares), within=2e-3)
    assert just_above(later.hazard, 1 - law[0], within=1e-3)
    assert not later.atoms[frontier:].any()


def test_a_large_count_becomes_its_mean_and_a_small_one_keeps_its_whole_tail():
    given, ceilings = on_onemax(100)
    process = Recursion(given, ceilings, HAZARDS | {"largest": 30}).process
    masses, values = np.empty((2, len(process.bins)))
    opened(independent.select)(process, np.nan, 0.5, 0.4)
    assert opened(independent.merge)(process.bins, masses, values) == 1
    assert just_above([masses[0], values[0]], [0.5, SELECTION.cumulative(0.4)])
    for chance in 1e-40, 1e-3, 0.1:
        opened(independent.select)(process, 1.0, 0.5, chance)
        atoms = opened(independent.merge)(process.bins, masses, values)
        tails = masses[:atoms][::-1].cumsum()[::-1]
        for count in range(1, 8):
            found = tails[values[:atoms].searchsorted((count - 0.5) / 100)]
            assert found >= 0.5 * binom.sf(count - 1, 100, chance) * (1 - 1e-11)
        assert masses[:atoms] @ values[:atoms] / chance == pytest.approx(0.5, rel=1e-8)


def test_a_certain_set_has_the_share_one_whatever_its_space_held():
    recursion = Recursion(*on_onemax(9), HAZARDS)
    (laws, atoms, _), later, sizes = (
        recursion.best(),
        np.full(recursion.shape, 0.5),
        np.zeros(5, int),
    )
    independent.breed(recursion.process, laws, atoms, np.ones(1), later, sizes)
    assert (sizes[0], later[0, 0, 0], *later[0, 1, :2]) == (1, 1, 1, 0)


def test_a_written_law_is_strictly_above_its_atoms():
    law = np.zeros((2, 8))
    atoms = opened(independent.write_law)(np.array([0.25, 0.125]), np.array([0.5, 0.75]), 2, law)
    exact = np.array([[0, 0.5, 0.75, 1], [1, 0.375, 0.125, SMALLEST]])
    assert atoms == 4
    assert just_above(law[:, :4], exact)
    assert np.all(law[:, 1:3] > exact[:, 1:3] * (1 + 2.5e-9))  # the most that rounding can lose
    assert law[1, 4] == 0


def test_the_hazards_start_from_the_uniform_and_from_the_best_population():
    given, ceilings = on_onemax(3, n=9, chi=3)
    recursion = Recursion(given, ceilings, HAZARDS | {"rare": 0.5, "kept": 1})
    hazards, best = Hazards(recursion), recursion.best()
    assert just_above(hazards.early, [1 - binom.cdf(6, 9, 0.5) ** 3])  # 7 ones are rare
    hazards.fall()
    assert just_above(hazards.lasting, [1, 1 - (1 - ceilings.rates[-1, -1]) ** 3], within=1e-5)
    now = recursion.next(best, rare=0)
    for _ in range(25):  # no set is dropped on the way down, however rare
        hazards.fall()
        now = recursion.next(now, rare=0)
        assert hazards.lasting[-1] == now.hazard
    hasty = Recursion(given, ceilings, HAZARDS | {"certain": 1e-3})
    assert hasty.next(hasty.best(), 0).hazard == 1


@pytest.mark.parametrize(
    ("early", "lasting", "expected"),
    [
        ([0.01, 0.02], [1, 0.5, 0.3, 0.2], [0.01, 0.02, 0.3, 0.2, 0.2, 0.2]),
        ([0.01, 0.02, 0.03], [1, 0.4], [0.01, 0.02, 0.03, 0.4, 0.4, 0.4]),
        ([0.01, 1, 0.03], [1, 0.5, 0.4], [0.01, 0.5, 0.4, 0.4]),
        ([0.01], [1, 1, 0.4], [0.01, 1, 1]),
        ([0.01, 0.02], [1], [0.01, 0.02, 1]),
    ],
)
def test_the_curve_is_the_product_of_the_hazards_and_risks(early, lasting, expected):
    given, ceilings = on_onemax(3)
    hazards = Hazards(Recursion(given, replace(ceilings, risk=0.01), HAZARDS))
    hazards.early, hazards.lasting = early, lasting
    left = np.cumprod((1 - np.array(expected)) * 0.99)
    for optima in 1, 2:
        curve = marginals.from_hazards(hazards, optima, {}).survival
        found = [float(curve.at(t)) for t in range(len(left))]
        assert found == pytest.approx((1 - optima * (1 - left)).clip(0), rel=1e-12, abs=1e-30)
    curve, total = hazards.survival(), arb(0)
    for exposure, hazard in zip(curve.exposure, expected, strict=False):
        total -= ((1 - arb(hazard)) * (1 - arb(0.01))).log()
        assert exposure >= total
    hazards.early = [1.0]
    assert marginals.from_hazards(hazards, 1, {}).generations == 0


@pytest.mark.parametrize("optima", [1, 2, 3, 9, 60, 1000])
@pytest.mark.parametrize("times", [(0, 1, 4, 9), (0, 3, 5, 6)], ids=str)
def test_the_mean_is_the_sum_of_the_curve(times, optima):
    exposure, t = (0.01, 0.05, 0.05, 0.2), np.arange(600)
    curve = Survival(times, exposure, 0.07, optima)
    exposed = np.interp(t, times, exposure) + 0.07 * (t - times[-1]).clip(0)
    left = (1 + optima * np.expm1(-exposed)).clip(0)
    assert [float(curve.at(x)) for x in range(20)] == pytest.approx(left[:20], abs=1e-13)
    assert [float(curve.solved_by(x)) for x in range(20)] == pytest.approx(1 - left[:20])
    assert float(curve.generations()) == pytest.approx(left.sum(), rel=1e-12)


def test_each_argument_heeds_the_start_the_optima_and_the_upper_ends():
    given = blurred(on_onemax(2, n=8)[0])
    blind = replace(given, level=None, optima=3)
    hazards = {"argument": "hazards", "hazards": HAZARDS | {"falls": 3, "rises": 3}}
    apart = {"argument": "strata", "strata": STRATA | {"rounds": 1, "steps": 50}}
    view = {"ceilings": "any function"}
    assert marginals.prove(blind, "lower", view | hazards).survival.optima == 3
    assert marginals.prove(blind, "lower", view | apart).generations == 0
    assert marginals.prove(replace(blind, optima=1), "lower", view | apart).generations > 1
    with pytest.raises(ValueError, match="uniform"):
        marginals.prove(replace(blind, uniform=False), "lower", view | hazards)
    rates = blind_ceilings(given.moves().high, np.arange(9)).rates
    known = replace(given, nearness=np.arange(9), optima=3)
    for name, optima in ("by ones", 1), ("any ranking", 1), ("any function", 3):
        ceilings, factor = marginals.ceilings_of(known, {"ceilings": name})
        assert np.array_equal(ceilings.rates, rates)
        assert factor == optima
    extensions = [arb(0.25), arb(0.125)]
    labelled = replace(blind, extensions=lambda: extensions)
    assert marginals.ceilings_of(labelled, {"ceilings": "lineages"})[1] == 1
    for name in "by ones", "lineages", "any ranking", "any function":
        with pytest.raises(ValueError, match="do not hold"):
            marginals.ceilings_of(replace(blind, optima=None), {"ceilings": name})


def empty_strata(lam, risk=0.0, **choices):
    given, ceilings = on_onemax(lam, n=6, chi=1.5)
    found = strata.Strata(given, replace(ceilings, risk=risk), STRATA | choices)
    return found.process, 0 * found.masses, 0 * found.counts


@pytest.mark.parametrize(("digits", "largest"), [(5, 60), (0, 60), (5, 2), (5, 1)])
@pytest.mark.parametrize("first", [0, 1])
def test_runs_are_shared_out_by_their_best_set_and_its_count(first, digits, largest):
    lam, chances = 7, np.array([1, 0.8, 0.45, 0.2, 0.06, 0.01])
    process, masses, counts = empty_strata(lam, depth=3, digits=digits, largest=largest)
    strata.scatter(process, 0.5, chances, first, masses, counts)
    exact, moments = 0 * masses, 0 * counts
    for best in range(4, -1, -1):
        none_better = 0.5 * (1 - chances[best + 1]) ** lam
        hit = (chances[best] - chances[best + 1]) / (1 - chances[best + 1])
        outcomes = [(k, binom.pmf(k, lam, hit)) for k in range(1, lam + 1)]
        misses = 1 - chances[np.maximum(best - np.arange(3), 0)]
        others = 1 - misses / misses[0] if best else np.ones(3)
        for k, chance in [(lam * hit, 1)] if lam * hit > largest else outcomes:
            at = first + best, opened(octaves)(k * process.nudge, digits)
            exact[at] += none_better * chance
            moments[at] += none_better * chance * (k + (lam - k) * others)
        if lam * hit > largest:
            break
    assert just_below(masses, exact)
    assert just_above(counts[exact > 0], moments[exact > 0] / exact[exact > 0, None])


def test_every_child_is_in_a_certain_set():
    process, masses, counts = empty_strata(7, depth=3)
    strata.scatter(process, 1.0, np.array([1, 1, 1, 0.01]), 0, masses, counts)
    assert just_below(masses[masses > 0], [0.99**7])
    assert just_above(counts[2][masses[2] > 0], [[7, 7, 7]])


def test_only_ordered_vectors_are_averaged():
    (process, _, _), rng, raised = empty_strata(50, depth=3, digits=0), np.random.default_rng(2), []
    for _ in range(40):
        masses, counts = np.zeros(6), np.zeros((6, 3))
        vectors, weights = np.sort(rng.uniform(8, 16, (2, 3))), rng.random(2)
        for vector, weight in zip(vectors, weights, strict=True):
            others = (vector - vector[0]) / (50 - vector[0])
            opened(strata.join)(process, weight, vector[0], others, masses, counts)
        means = [weights @ np.maximum(vectors, x) / weights.sum() for x in vectors]
        raised.append([just_above(counts[3], mean) for mean in means])
        assert any(raised[-1])
        assert 0 < sum(map(Fraction, weights)) - Fraction(masses.sum()) < 1e-14
    assert not np.all(raised, axis=0).any()  # each of the two is raised in some case


@pytest.mark.parametrize(("depth", "behind", "ahead"), [(9, 0, 9), (2, 1, 3), (3, 0, 2)])
def test_a_stratum_breeds_at_the_ceilings_and_pays_the_risk(depth, behind, ahead):
    process, masses, counts = empty_strata(9, risk=0.1, depth=depth, behind=behind, ahead=ahead)
    given, ceilings = on_onemax(9, n=6, chi=1.5)
    masses[4, 0], counts[4, 0] = 0.5, np.resize([2, 1, 6, 7], depth)
    members = np.r_[np.maximum.accumulate(counts[4, 0]), [9] * 4][3::-1]  # in sets 1 to 4
    shares = SELECTION.cumulative(members / given.lam)
    chances = np.r_[1, ceilings.rates[0] + shares @ ceilings.weights[:4]]
    first = max(4 - depth - behind, 0)
    chances = np.r_[1, chances[first + 1 : 4 + ahead]]
    found = np.empty(len(chances))
    assert opened(strata.breed)(process, 4, counts[4, 0], first, found) == len(chances)
    assert just_above(found, chances)
    later, exact = (0 * masses, 0 * counts), (0 * masses, 0 * counts)
    assert progress.take(process, 4, 0.0, masses, counts, *later) == (0.5, 1)
    strata.scatter(process, 0.5 * 0.9, chances, first, *exact)
    assert not masses.any()
    assert later[0] == pytest.approx(exact[0], rel=1e-4)
    assert later[1] == pytest.approx(exact[1], rel=1e-4)


@pytest.mark.parametrize("risk", [0, 0.05, 1])
def test_the_strata_lose_nothing_on_a_single_member(risk):
    given, ceilings = on_onemax(1, n=3)
    ceilings = replace(ceilings, risk=risk)
    found = strata.replay_strata(given, ceilings, STRATA | {"rounds": 2})
    assert just_below(found.generations, dominating_generations(EA(SELECTION, 1), ceilings), 1e-4)
    assert strata.replay_strata(given, ceilings, STRATA | {"rounds": 0}).generations == 0


def test_all_that_has_fallen_back_from_a_set_counts_as_having_reached_it():
    given, ceilings = on_onemax(1, n=6, chi=0.5)
    rows = progress.unreached_from_below(strata.Strata(given, ceilings, STRATA))
    masses, fallen = -np.diff(np.r_[1, ceilings.uniform]), np.zeros(6)
    stays_before = 1 - ceilings.rates  # by the parent's place, and the set
    for row, _ in islice(rows, 6):
        exact = masses.cumsum() - fallen
        assert row == pytest.approx(exact, abs=1e-6)
        fallen += masses @ np.tril(stays_before, -1)
        masses = masses @ np.diff(stays_before, prepend=0)


def test_runs_that_were_given_up_have_reached_no_set():
    tails = np.array([[0.75, 0.5], [0.25, 0.125]])
    run = SimpleNamespace(followed=arb(0.5, 0.01), given_up=arb(0.125, 0.01))
    run.now = SimpleNamespace(tails=tails)
    _, (followed, given_up) = ends([run.followed, run.given_up])
    assert just_above(progress.unreached_from_above(run), given_up + followed * (1 - tails[:, 0]))
