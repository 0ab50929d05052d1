"""Each inequality of the lower side by itself (docs/marginals-proof.md, section 3)."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

import sim
from tests.theory.marginals.literal import (
    apart,
    capped_means,
    ceilings_by_ones,
    child_law,
    concave_case,
    dominating_generations,
    lower_curve,
    setting,
    some_population,
)
from tests.theory.marginals.sharp import opened
from theory import (
    EA,
    Bitwise,
    HeavyTailed,
    Jump,
    LeadingOnes,
    OneMax,
    PowerLaw,
    Tournament,
    Unitation,
)
from theory.checker import gap
from theory.checker.ceilings import Ceilings, envelope_of, lineage_ceilings, share_of
from theory.checker.lower_laws import Generation, Recursion
from theory.checker.setting import nearness_of
from theory.runtime.marginals import setting_of
from theory.runtime.marginals.tuning import TODAY

NOISE = 1e-12  # of the literal versions, which work in plain floats


def ceiling_at(question, ceilings, members):
    near = nearness_of(question.level_by_ones)
    inside = near >= np.arange(1, near.max() + 1)[:, None]
    shares = inside[:, members].mean(axis=1)
    by_rank = question.ea.selection.cumulative(shares)
    selected = np.where(np.isnan(ceilings.slopes), by_rank, ceilings.slopes * shares)
    return inside @ child_law(question, members), ceilings.rates[0] + selected @ ceilings.weights


def test_ceilings_hold_for_every_population():
    tested = 0
    for seed in range(80):
        rng = np.random.default_rng([9, seed])
        question = concave_case(rng, by_ones=True)
        ceilings = ceilings_by_ones(setting_of(question))
        for _ in range(10 if ceilings.risk < 1e-280 else 0):  # else they hold only up to the caps
            chances, ceiling = ceiling_at(question, ceilings, some_population(rng, question))
            assert np.all(chances <= ceiling + NOISE), seed
            tested += 1
    assert tested > 500


@pytest.mark.parametrize(
    ("values", "slopes", "width"),
    [
        ([2, 3, 4, 1, 0, 9], [None, None, 1, 1], 2),
        ([1, 3, 4, 1, 0, 9], [None, None, 1, 1], 1),  # a tie is not outranked
        ([0, 3, 4, 0, 0, 9], [None, None, 1, 1], 0),
        ([1, 3, 4, 0, 2, 9], [None, None, None, None], 0),
        ([1, 3, 4, 2, 0, 9], [None, None, None, 1], 1),
    ],
)
def test_only_sets_that_rank_strictly_last_are_in_the_gap(values, slopes, width):
    given = setting(EA(PowerLaw(0.5), 10), Unitation(values))
    ceilings, found = gap.ceilings_by_ones(given, given.level)
    assert found == width
    assert [None if np.isnan(x) else x for x in ceilings.slopes] == [*slopes, None]


def in_a_gap(inflow, offspring):
    """Ceilings whose sets before the optima have this inflow, and these rates among themselves."""
    rates = np.pad(np.cumsum([inflow, *offspring], axis=0), ((0, 0), (0, 1)))
    return Ceilings(rates, 0 * rates[0], np.r_[np.ones(len(inflow)), np.nan])


@pytest.mark.parametrize("selection", [PowerLaw(0.3), Tournament(3)], ids=str)
def test_the_chord_covers_the_last_ranks_up_to_the_cap_and_no_further(selection):
    caps, counts = np.array([40, 7, 1]), np.arange(1, 101)
    last_ranks = 1 - selection.cumulative(1 - counts / 100)
    given = setting(EA(selection, 100), Jump(9, 4))
    slopes = gap.with_chords(given, *gap.ceilings_by_ones(given, given.level), caps).slopes
    for cap, slope in zip(caps, slopes[-4:-1], strict=True):
        assert np.array_equal(last_ranks <= slope * counts / 100 + NOISE, counts <= cap)


@pytest.mark.parametrize("selection", [PowerLaw(0.6), Tournament(2)], ids=str)
def test_the_risk_covers_every_count_at_which_the_chord_fails(selection):
    """With a gap of one set, its count is a chain, fed as if all others stood at the edge."""
    ea, counts = EA(selection, 300), np.arange(301)
    ceilings = ceilings_by_ones(setting(ea, Jump(40, 2)))
    slope, (inflow, weight) = (
        ceilings.slopes[-2],
        (ceilings.rates[-2, -2], ceilings.weights[-2, -2]),
    )
    fails = 1 - selection.cumulative(1 - counts / 300) > slope * counts / 300 + NOISE
    moves = binom.pmf(counts, 300, (inflow + weight * slope * counts / 300)[:, None])
    lasting = np.linalg.matrix_power(moves, 100)[0] @ fails
    assert 0 < lasting <= ceilings.risk <= 1000 * lasting


def test_the_risk_of_a_rarely_occupied_set_is_as_rare():
    lam, inflow, offspring, counts = 50, 1e-30, 0.4, np.arange(51)
    moves = binom.pmf(counts, lam, (inflow + offspring * counts / lam)[:, None])
    lasting = np.linalg.matrix_power(moves, 256)[0, 6:].sum()
    uniform = replace(setting(EA(PowerLaw(0.5), lam), OneMax(2)), beta=lambda share: share)
    witness = {"caps": [5], "tilts": [1], "horizon": 400}
    assert (
        0
        < lasting
        <= gap.capped(uniform, in_a_gap([inflow], [[offspring]]), 1, witness).risk
        < 1e-20
    )


def test_the_moments_cover_those_of_two_nested_counts():
    lam, inflow, offspring = 25, np.array([0.1, 0.01]), np.array([[0.3, 0.05], [0.1, 0.35]])
    states = np.array([(a, b) for a, b in product(range(lam + 1), repeat=2) if a >= b])
    outer, inner = (inflow + states @ offspring / lam).T[:, :, None]
    moves = binom.pmf(states[:, 0], lam, outer) * binom.pmf(*states.T[::-1], inner / outer)
    lasting = np.linalg.matrix_power(moves, 64)[0]
    tilts = np.geomspace(1e-4, 0.45, 12)
    exact = np.log([lasting @ np.exp(np.outer(counts, tilts)) for counts in states.T])
    ceilings, exponents = in_a_gap(inflow, offspring), np.eye(2)[:, None] * tilts[:, None]
    found = gap.log_moments(lam, ceilings, exponents, horizon=400)
    assert np.all((exact <= found) & (found <= 1.1 * exact))
    for horizon in range(4):  # what a short horizon leaves out is made up for
        assert np.all(exact <= gap.log_moments(lam, ceilings, exponents, horizon))


def test_the_risk_is_charged_in_every_generation():
    given = setting(EA(PowerLaw(0.5), 5), OneMax(40))
    risky = replace(ceilings_by_ones(given), risk=0.25)
    curve = lower_curve(given, risky)
    assert float(curve.at(3)) == pytest.approx(0.75**4, rel=1e-3)
    assert 2.9 < apart(given, risky, 20_000) <= 3


@pytest.mark.parametrize("lam", [1, 50, 10**9])
@pytest.mark.parametrize("selection", [PowerLaw(0.1), Tournament(5)], ids=str)
def test_the_envelope_is_just_above_beta(selection, lam):
    envelope = envelope_of(setting(EA(selection, lam), OneMax(2)))
    for count in np.unique(np.geomspace(1, lam, 300).round()):
        beta = float(selection.cumulative(count / lam))
        assert beta * (1 - NOISE) <= opened(share_of)(envelope, np.nan, count) <= beta * 1.001


@pytest.mark.parametrize(("lam", "digits"), [(12, 0), (12, 3), (400, 1), (400, 3)])
def test_a_generation_is_above_the_independent_sum_and_close_to_it(lam, digits):
    ea, rng = EA(PowerLaw(0.4), lam, 0.8), np.random.default_rng(10)
    ceilings = ceilings_by_ones(given := setting(ea, OneMax(5)))
    recursion = Recursion(given, ceilings, TODAY.hazards | {"digits": digits})
    counts = np.arange(lam + 1)
    shares = ea.selection.cumulative(counts / lam)
    for _ in range(8):
        high, chance = rng.random(4) ** 3, rng.random(4)  # each share is 0 or high
        laws = np.zeros(recursion.shape)
        laws[:4, 0, 1], laws[:4, 1, 0], laws[:4, 1, 1] = high, 1, chance
        later = recursion.next(Generation(laws, np.array([2, 2, 2, 2, 0]), 0), rare=0)

        are_high = np.array(list(product([0, 1], repeat=4)))
        weights = np.where(are_high, chance, 1 - chance).prod(axis=1)
        chances = ceilings.rates[0] + (are_high * high) @ ceilings.weights[:4]
        true = np.tensordot(weights, binom.pmf(counts, lam, chances[:, :, None]), 1)
        assert 1 - true[4, 0] <= later.hazard <= (1 - true[4, 0]) * (1.01 if digits == 3 else 1.2)
        for index in range(4):
            values, tails = later.laws[index, :, : later.atoms[index]]
            found = capped_means(values, -np.diff(tails, append=0), shares)
            exact = capped_means(shares, true[index], shares)
            assert np.all((exact <= found + NOISE) & (found <= exact * 1.2))


def test_hazards_from_the_best_population_cover_all_later_ones():
    given = setting(EA(Tournament(2), 30, 1.5), OneMax(30))
    recursion = Recursion(given, ceilings_by_ones(given), TODAY.hazards)
    now, hazards = recursion.first(), []
    for _ in range(300):
        hazards.append(now.hazard)
        now = recursion.next(now, rare=0)
    assert hazards[-1] > 10 * hazards[5]
    for work in (3e5, 2e6, 1e9):  # the first two stop while the hazard still rises
        curve = lower_curve(given, recursion.ceilings, work)
        assert curve.rate >= hazards[-1]
    assert curve.rate <= hazards[-1] * 1.05


def test_the_recursion_and_the_strata_are_under_the_time_of_the_faster_process():
    ratios = []
    for seed in range(60):
        question = concave_case(np.random.default_rng([11, seed]), by_ones=True)
        ea, ceilings = question.ea, ceilings_by_ones(given := setting_of(question))
        if ceilings.rates[-1, -1] < 1e-6:
            continue
        exact = dominating_generations(ea, ceilings)
        curve, strata = lower_curve(given, ceilings), apart(given, ceilings, 50_000)
        assert max(float(curve.generations()) if curve else 0, strata) <= exact * (1 + 1e-9), seed
        ratios.append(strata / exact)
    assert len(ratios) > 40
    assert np.median(ratios) > 0.98  # so a step that gains a little would show


@pytest.mark.parametrize("mutation", [Bitwise(0.01), Bitwise(0.3), Bitwise(1.5), HeavyTailed(2)])
@pytest.mark.parametrize(("n", "lam"), [(3, 1), (3, 5), (4, 2), (4, 3)])
@pytest.mark.parametrize("selection", [PowerLaw(0.1), Tournament(2)], ids=str)
def test_labels_reach_the_end_before_the_ea_solves_leading_ones(selection, n, lam, mutation):
    ea = EA(selection, lam, mutation=mutation)
    labels = dominating_generations(ea, lineage_ceilings(setting(ea, LeadingOnes(n)).extensions()))
    assert lam * labels <= sim.exact_runtime(ea, LeadingOnes(n)) + NOISE  # equal at p = 1/2


def test_the_labels_lose_nothing_where_mutations_are_rare_and_selection_is_strict():
    ea, problem = EA(PowerLaw(0.001), 4, 1e-4), LeadingOnes(3)
    labels = dominating_generations(ea, lineage_ceilings(setting(ea, problem).extensions()))
    assert 4 * labels == pytest.approx(sim.exact_runtime(ea, problem), rel=0.05)
