"""Each inequality of the upper side by itself (docs/marginals-proof.md, section 2)."""

from fractions import Fraction
from math import comb
from types import SimpleNamespace

import numpy as np
import pytest
from flint import arb
from scipy.stats import binom

from tests.theory.marginals.literal import (
    capped_means,
    upper_recursion,
)
from theory import EA, LeadingOnes, OneMax, PowerLaw, Tournament, Truncation
from theory.checker import binomial, upper
from theory.runtime.marginals import setting_of
from theory.runtime.marginals.question import level_rates
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.marginals.upper import UpperSearch, best_knots, follow
from theory.runtime.method import Question

NOISE = 1e-12  # of the literal versions, which work in plain floats


@pytest.mark.parametrize("chance", [1e-60, 1e-5, 0.01, 0.3, 0.97, 1.0])
def test_spread_binomial_tails_are_just_under_the_exact_fractions(chance):
    lam, counts, p = 60, [0, 1, 2, 5, 11, 30, 59, 60], Fraction(chance)
    law = [comb(lam, k) * p**k * (1 - p) ** (lam - k) for k in range(lam + 1)]
    table = binomial.spread_tails(lam, np.array([chance]), np.array(counts, float))
    for low, high, tail in zip(counts, counts[1:], table[0], strict=False):
        exact = sum(x * min(max(Fraction(k - low, high - low), 0), 1) for k, x in enumerate(law))
        assert exact * (1 - 1e-11) - (1e-27 if low else 0) <= Fraction(tail) <= exact


def floor_at(question, floors, shares):
    """For plain levels."""
    return floors.constant + question.ea.selection.cumulative(shares[floors.front]) @ floors.weights


def masses_of(tails):
    return -np.diff(np.r_[1, tails, 0])


@pytest.mark.parametrize("stride", [0.06, 0.5])
@pytest.mark.parametrize("selection", [PowerLaw(0.4), Tournament(3), Truncation(3)], ids=str)
def test_a_generation_is_under_the_worst_dependence_and_close_to_it(selection, stride):
    """The population is one of a few, each better than the last, which is the worst case."""
    question, rng = Question(EA(selection, 80, 0.6), OneMax(6)), np.random.default_rng(7)
    recursion = upper_recursion(question, stride)
    floors, everyone, grid = recursion.floors, np.arange(81), recursion.grid.counts
    for _ in range(10):
        counts = np.sort(rng.choice(grid[grid < 30], (3, 6)), axis=0)
        counts[0], counts[:, -1], weights = counts[0] * (rng.random() < 0.5), 0, [0.5, 0.3, 0.2]
        tails = np.tensordot(weights, counts[:, :, None] >= grid[1:], 1)
        later = recursion.next(recursion.holding()._replace(tails=tails), least=0)

        chances = np.array([floor_at(question, floors, x / 80) for x in counts])
        laws = np.tensordot(weights, binom.pmf(everyone, 80, chances[:, :, None]), 1)
        hazard = 1 - laws[-1, 0]
        assert hazard * (0.99 if stride < 0.1 else 0.5) <= later.hazard <= hazard + NOISE
        for law, computed in zip(laws[:-1], later.tails[:-1], strict=True):
            without_top = np.diff(np.minimum(law.cumsum(), 1 - later.hazard), prepend=0)
            true = capped_means(everyone, without_top / (1 - later.hazard), everyone)
            found = capped_means(grid, masses_of(computed), everyone) * (1 - later.given_up)
            assert np.all(found <= true + NOISE)
            assert stride > 0.1 or np.all(found >= 0.97 * true - 1e-3)


def test_the_loss_of_a_long_wait_makes_the_later_laws_no_worse():
    question, rng = Question(EA(PowerLaw(0.5), 40), OneMax(4)), np.random.default_rng(8)
    recursion = upper_recursion(question, 0.3)
    grid, everyone = recursion.grid.counts, np.arange(41)
    for _ in range(20):
        now, later = (
            recursion.holding()._replace(tails=-np.sort(-rng.random((4, len(grid) - 1))))
            for _ in range(2)
        )
        run = upper.Run(recursion, now)
        run.later = later
        loss = float(run.loss - later.given_up)
        before, after = (
            np.array([capped_means(grid, masses_of(x), everyone[1:]) for x in laws.tails])
            for laws in (now, later)
        )
        assert loss == pytest.approx(max(0, 1 - (after / before).min()), abs=1e-12)


@pytest.mark.parametrize("work", [2e5, 5e5, 2e6])
def test_stopping_while_the_hazard_still_falls_claims_no_more_than_going_on(work):
    question = Question(EA(Tournament(2), 8, 2), OneMax(30))
    recursion = upper_recursion(question, 0.06)
    now = first = recursion.first(np.r_[np.ones(29), 0])
    hazards = []
    for _ in range(400):
        hazards.append(now.hazard)
        now = recursion.next(now, least=0)
    assert hazards[-1] < hazards[3] / 10
    exposure = -np.log1p(-np.array(hazards)).cumsum()
    ledger = follow(recursion, first, TODAY, work, few=0)
    early = [knot for knot in zip(ledger.times, ledger.exposure, strict=True) if knot[0] < 400]
    assert len(early) > 5
    assert all(claimed <= exposure[t] * (1 + 1e-9) for t, claimed in early)


def test_the_ledger_sums_many_generations_as_it_does_one():
    at_once, stepwise = upper.Ledger(), upper.Ledger()
    at_once.advance(0.01, 0.003, generations=200)
    for _ in range(200):
        stepwise.advance(0.01, 0.003)
    kept = (arb(0.99) * (1 - arb(0.003))) ** 200
    assert float(at_once.followed) == pytest.approx(float(kept), rel=1e-12)
    assert float(at_once.given_up) == pytest.approx(float(stepwise.given_up), rel=1e-12)
    assert float(at_once.finished + at_once.given_up + at_once.followed) == pytest.approx(1)


def test_restarts_never_claim_a_block_before_it_is_over():
    run = SimpleNamespace(witness={}, times=[0, 1, 2], exposure=[0.0, 0.1, 0.5])
    blocks = SimpleNamespace(witness={}, times=[0, 5, 10], exposure=[0.0, 0.0, 2.0])
    curve = best_knots(run, blocks).survival
    for k in range(60):
        assert curve.at(2 + k).upper() >= np.exp(-0.5 - 2 * (k // 10)) * (1 - NOISE)
    assert float(curve.at(62)) == pytest.approx(np.exp(-0.5 - 2 * 5))


def test_a_later_record_has_lower_floors_than_an_earlier_one():
    rates = level_rates(Question(EA(PowerLaw(0.5), 50, 2), LeadingOnes(12)))
    assert np.all(rates[3:, 3:] <= rates[:-3, :-3])


@pytest.mark.parametrize("ends", [[4], [1, 4], [3, 4], [1, 2, 3, 4]], ids=str)
def test_a_block_of_records_is_bounded_by_its_last(ends):
    """A lone member that is always kept beats record j after 1/(p(1 − p)^j) generations at best."""
    question = Question(EA(PowerLaw(0.5), 1, 1.2), LeadingOnes(4))
    tuning = TODAY._replace(blocks=1, least_copies=0)
    search = UpperSearch(question.ea, setting_of(question), tuning)
    found = [
        search.with_restarts(upper.record_floors(search.setting, end, tuning.thinning), upper.lone)
        for end in ends
    ]
    witness = search.witness("records", ends=ends, blocks=[x.witness for x in found])
    last_of_block = np.array(ends)[np.searchsorted(ends, np.arange(1, 5))]
    least = (1 / (0.3 * 0.7 ** (last_of_block - 1))).sum() / 2
    assert upper.by_records(search.setting, witness).generations >= least
    total = sum(np.diff([0, *ends]) * [float(x.generations) for x in found]) / 2
    assert float(upper.by_records(search.setting, witness).generations) == pytest.approx(total)


@pytest.mark.parametrize("lam", [964678, 964679, 994176336, 994176337])
def test_no_size_of_population_gives_up_more_than_its_neighbours(lam):
    question = Question(EA(PowerLaw(0.5), lam), OneMax(10))
    assert upper_recursion(question, 0.06).rounding_loss < 1e-9
