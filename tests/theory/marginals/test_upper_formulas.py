"""The upper side's steps against their formulas (the proofs for the marginals and for valleys)."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest
from flint import arb
from scipy.stats import binom

from tests.theory.marginals.literal import setting, upper_recursion
from tests.theory.marginals.sharp import BLUR, blurred, just_above, just_below, opened
from theory import EA, Jump, LeadingOnes, OneMax, PowerLaw, Unitation
from theory.checker import binomial, comonotone, tube, upper
from theory.checker.floors import NONE, floors_of, least_rates, reached_sets
from theory.checker.setting import Sparse
from theory.checker.survival import Proved
from theory.checker.upper_laws import Grid, Recursion
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.method import Question

LAM, SELECTION = 30, PowerLaw(0.5)
BOLD = {"grades": [0.01, 0.3], "risk": 0.002, "lumped": 0.0, "stride": 0.01, "slack": 0.0}
UNTHINNED = {"step": 1e-6, "limit": 1e3, "far": 0}


def on(problem, **choices):
    return upper_recursion(Question(EA(SELECTION, LAM, 0.5), problem), 0.3, **choices)


def in_a_valley(**choices):
    return on(Unitation([0, 3, 4, 1, 2, 9]), **BOLD | choices)


def beta(counts, lam=LAM):
    return SELECTION.cumulative(np.asarray(counts) / lam)


def shares_of(run):
    return [float(x) for x in (run.followed, run.given_up, run.finished)]


@pytest.mark.parametrize("hazard", [1e-40, 0.01, 0.3])
def test_the_ledger_keeps_the_exact_shares(hazard):
    ledger, followed, given_up, h = upper.Ledger(), Fraction(1), 0, Fraction(hazard)
    for generations, loss in (1, 0.125), (1, 0.0), (4, 0.03125), (2, 0.25), (3, 0.0), (5, 0.5):
        ledger.advance(hazard, loss, generations)
        for _ in range(generations):
            given_up += followed * (1 - h) * Fraction(loss)
            followed *= (1 - h) * (1 - Fraction(loss))
        finished = 1 - followed - given_up
        assert just_above(shares_of(ledger), [followed, given_up, finished])
        exposure = -(-arb(finished.numerator) / finished.denominator).log1p()
        assert exposure * (1 - 1e-14) < ledger.exposure[-1] <= exposure
    assert ledger.times == [0, 1, 5, 7, 10, 15]


def test_an_exposure_is_rounded_down():
    assert just_below([upper._under(arb(2, 0.5)), upper._under(arb(0, 1))], [1.5, 0])


def test_a_run_books_each_generation_and_each_floor():
    recursion = in_a_valley(least=0.0)
    now = recursion.holding(4, 9)._replace(hazard=0.125, given_up=0.01)
    run, ledger, counts = upper.Run(recursion, now), upper.Ledger(), recursion.grid.counts
    for _ in range(3):
        ledger.advance(now.hazard, now.given_up)
        assert (run.times, run.exposure) == (ledger.times, ledger.exposure)
        assert np.array_equal(run.now.tails, now.tails)
        now = recursion.next(now, 0)
        run.step(is_rough=False)
    followed, given_up, finished = shares_of(run)
    assert given_up > 0.02
    masses = -np.diff(np.r_[1, now.tails[2], 0])
    lacking = (counts[:, None] - counts).clip(min=0) @ masses + counts * given_up / followed
    risks = [min(lacking[counts >= a] / (counts[counts >= a] - a + 1)) for a in counts[1:]]
    assert just_above(run.short_of(2), risks)  # Lemma 7

    run.enter(2, 2)
    risk, box, level = risks[2], now.caps.box, recursion.floors.worst[2]
    assert just_above(shares_of(run), [followed * (1 - risk), given_up + followed * risk, finished])
    assert run.now.tails == pytest.approx((now.tails - risk).clip(min=0) / (1 - risk), abs=1e-12)
    raised = np.maximum(box.floors, counts[3] * (np.arange(len(box.floors)) <= level))
    assert np.array_equal(run.now.caps.box.floors, raised)
    assert np.array_equal(run.later.tails, recursion.next(run.now, 0).tails)


def test_a_floor_is_set_on_the_worst_level_of_its_set_and_reopens_the_tube():
    recursion = in_a_valley()
    now = recursion.holding(4, 9)
    now = now._replace(caps=now.caps._replace(is_fixed=True))
    for which, worst in enumerate(recursion.floors.worst[:-1]):
        caps = recursion.entered(now, which, 1, 0.1).caps
        assert caps.box.floors.tolist() == [LAM] + [2] * worst + [0] * (4 - worst)
        assert not caps.is_fixed
    with pytest.raises(ValueError, match="half of the runs"):
        recursion.entered(now, 0, 1, 0.5)
    with pytest.raises(ValueError, match="tube"):
        on(OneMax(3)).entered(now, 0, 1, 0.1)


def test_members_are_held_only_by_the_sets_that_contain_their_level():
    recursion = in_a_valley()
    whole, counts = recursion.floors.whole[recursion.counted], recursion.grid.counts[1:]
    assert (recursion.floors.whole > recursion.floors.worst).any()
    for level, count in product(range(5), [0, 1, 3]):
        now = recursion.holding(level, count)
        assert np.array_equal(now.tails, np.outer(whole <= level, counts <= count))
        assert now.hazard == 0
    assert not recursion.holding().tails.any()
    assert upper.lone(on(OneMax(4))).tails.sum(axis=1).tolist() == [1, 1, 1, 0]


def test_only_a_uniform_start_is_taken_to_be_uniform():
    recursion = on(OneMax(6))
    assert just_below(upper.start_of(recursion).hazard, 1 - (63 / 64) ** LAM, within=0.05)
    recursion.setting = replace(recursion.setting, uniform=False)
    assert not upper.start_of(recursion).tails.any()


def test_a_wait_pays_its_loss_and_needs_caps_that_stay():
    recursion = on(OneMax(9), spacing=1)
    run, ledger = upper.Run(recursion, recursion.holding()), upper.Ledger()
    for _ in range(2):
        run.step(is_rough=False)
        assert run.loss < 1e-6  # the laws still rise, and this is not to be remembered
    start = recursion.holding(8, 3)._replace(given_up=0.001)
    run._look_ahead(recursion.next(recursion.next(start, 0), 0), 0)
    run.later = run.later._replace(given_up=0.01)
    widths = np.diff(recursion.grid.counts)
    before, after = ((x.tails[:-1] * widths).cumsum(axis=1) for x in (run.now, run.later))
    loss = max(1 - (after / before).min(), 0) + 0.01
    assert just_above(float(run.loss), loss)
    vars(ledger).update(followed=run.followed, given_up=run.given_up, finished=run.finished)
    for _ in range(3):
        run.wait()
    ledger.advance(run.later.hazard, loss, generations=7)
    assert (run.times[-1], shares_of(run)) == (9, pytest.approx(shares_of(ledger)))

    recursion = in_a_valley()
    with pytest.raises(ValueError, match="loses all runs"):
        upper.Run(recursion, recursion.holding()).wait()


def test_a_wait_in_which_a_set_empties_loses_all_runs():
    recursion = on(OneMax(4))
    run = upper.Run(recursion, recursion.holding(3, 2))
    run.later = recursion.holding(2, 5)
    assert run.loss >= 1


@pytest.mark.parametrize("widened", [None, 0, 1, 2])
def test_a_box_follows_itself_only_if_the_next_lies_inside_it(widened):
    recursion = in_a_valley(slack=1.0)
    box = tube.Box(
        np.array([LAM, 9, 9, 5, 5.0]), np.array([LAM, 28, 28, 25, 25.0]), np.full(6, 20.0)
    )
    later = tube.Box(*(x.copy() for x in box))
    later.floors[1] += 1
    if widened is not None:
        later[widened][3] += 1 if widened else -1
    recursion.tube.after = lambda _: (later, 0.01)
    now = recursion.holding()
    caps = recursion.next(now._replace(caps=now.caps._replace(box=box)), 0).caps
    assert (caps.is_fixed, caps.leaving) == (widened is None, 0.01)
    assert caps.box is (box if widened is None else later)
    chances = recursion.tube.chances(box, recursion.floors.outranked.rivals)
    risks = np.r_[0 * recursion.floors.constant, *recursion.tube.caps(chances, recursion.grades)[1]]
    assert just_below(caps.kept, 0.99 - risks)


def test_nothing_is_known_of_the_rivals_in_a_first_population():
    graded, plain = in_a_valley(), in_a_valley(grades=[0.0, 0.0], risk=0.0)
    assert np.array_equal(graded.unknown.values, plain.unknown.values)
    assert (graded.unknown.is_fixed, graded.unknown.leaving) == (False, 0)


@pytest.mark.parametrize("values", [[0, 3, 4, 1, 2, 9], [0, 1, 2, 2, 2, 9]], ids=str)
def test_the_terms_share_out_the_ranks_behind_each_cap(values):
    """Lemma 2. A set's members take the ranks behind their rivals, or share them if they tie."""
    recursion = on(Unitation(values), **BOLD)
    found, floors, counts = recursion.tube, recursion.floors, recursion.grid.counts
    outranked, widths = floors.outranked, np.diff(counts)
    box = found.after(found.widest)[0]
    caps, _ = found.caps(found.chances(box, outranked.rivals), recursion.grades)
    ranks = np.minimum(counts[1:] + caps[:, :, None], LAM)
    behind, share = beta(ranks) - beta(ranks - 1), caps[:, :, None] / ranks
    tied = (1 - share) * behind + share * beta(ranks) / ranks
    safe, bold = np.where(outranked.is_tied[:, None], tied, behind)
    safe = np.minimum.accumulate(np.minimum(safe, bold), axis=1)
    second = np.minimum.accumulate((bold - safe).clip(min=0), axis=1)
    fronts = np.tile(np.diff(beta(counts)) / widths, (len(floors.front), 1))
    fronts[outranked.source] -= safe + second
    fronts = np.minimum.accumulate(fronts[floors.front != NONE].clip(min=0), axis=1)
    exact = (np.r_[fronts, safe, second] * widths).cumsum(axis=1)
    assert recursion._caps(box, box, 0.0, False).values == pytest.approx(exact, abs=1e-12)
    assert second.any()


def test_the_laws_are_thinned_and_lose_their_top_and_then_their_bottom():
    recursion = in_a_valley()
    grid, kept = recursion.grid, np.linspace(0.9, 0.8, recursion.shape[0])
    points = np.searchsorted(grid.chances, np.geomspace(0.8, 0.002, len(recursion.floors.constant)))
    recursion.unknown = recursion.unknown._replace(kept=kept, leaving=0.05)
    found = recursion.first(grid.chances[points])
    thinned = grid.table[points - 1][recursion.counted] * kept[:, None]
    hazard = thinned[len(points) - 1, 0]
    assert just_below(found.hazard, hazard)
    assert just_above(found.given_up, 0.05 / (1 - hazard), within=1e-5)
    exact = ((thinned - found.hazard) / (1 - found.hazard) / (1 - found.given_up)).clip(0, 1)
    assert np.all((exact - 1e-7 <= found.tails) & (found.tails <= exact))
    recursion.unknown = recursion.unknown._replace(kept=np.ones(len(kept)))
    assert recursion.first(np.ones(len(points))).given_up <= 0.5 + 1e-6


def test_a_term_is_at_most_beta_at_the_lower_end_of_its_enclosure():
    given = blurred(setting(EA(SELECTION, LAM), OneMax(3)))
    grid = Grid(given, "", {"negligible": 0, "counts": [4, 12], "means": [0.5]})
    for wrong in {"means": [0.5, 0.5 + 1e-14]}, {"counts": [-1]}, {"counts": [LAM + 1]}:
        with pytest.raises(ValueError, match="witness's"):
            Grid(given, "", grid.witness | wrong)
    at = beta([0, 1, 4, 12, LAM])
    assert just_below(grid.slopes, (np.diff(at) - BLUR * (at[1:] + at[:-1])) / [1, 3, 8, 18])


def test_the_sums_are_comonotone_and_spread_onto_the_cells():
    tails = np.array([[1, 1, 1], [1, 0.5, 0.25], [0.75, 0.75, 0], [0.125, 0.0625, 0.0625]])
    values, grid = np.outer([0.1, 1, 0.3, 1], [0.125, 0.1875, 0.25]), np.r_[0:1.1:0.25, np.inf]
    weights = np.array([[0.5, 0], [1, 0.25], [6, 0.5], [1, 0.125]])
    terms, steps = np.empty(12, np.intp), np.empty((2, 12))
    found = comonotone.steps_of(tails, np.arange(4), values, terms, steps)
    links = np.arange(0, 9, 2), np.tile([0, 1], 4), weights.ravel()
    sums = comonotone.Sums(np.array([0.1, 0.01]), np.zeros((2, 6)), *np.empty((2, 2), np.intp))
    comonotone.sum_and_spread(np.argsort(-steps[0, :found]), terms, steps, links, grid, sums)
    quantiles = (np.arange(16) + 0.5) / 16
    shares = (values * (tails > quantiles[:, None, None])).max(axis=2)
    areas = np.diff(np.minimum((shares @ weights + [0.1, 0.01])[..., None], grid).mean(axis=0))
    written = np.where(np.arange(5) < sums.firsts[:, None], 0.25, sums.areas[:, :5])
    assert written == pytest.approx(areas, abs=1e-15)


def test_a_chance_between_two_of_the_grid_is_spread_onto_both():
    recursion = on(OneMax(6))
    grid, chances = recursion.grid, np.array([1.2, 0.97, 0.4, 0.01, 1e-9, 1e-30])
    found, points = recursion.first(chances), grid.chances[:-1]
    exact = np.transpose([np.interp(chances, points, np.r_[0, x]) for x in grid.table.T])
    assert just_below(found.hazard, exact[-1, 0])
    assert just_below(found.tails[:-1, 0] * (1 - found.given_up), exact[:-1, 0])
    assert found.tails[:-1] == pytest.approx(exact[:-1], abs=1e-8)


def test_a_rate_is_the_least_of_all_parents_at_a_place_or_above():
    reached, places = np.random.default_rng(3).random((9, 4)), np.array([0, 2, 1, 3, 2, 0, 1, 2, 0])
    exact = [reached[(j <= places) & (places < 3)].min(axis=0) for j in range(3)]
    assert np.array_equal(least_rates(reached, places), exact)


def test_no_rounding_lifts_a_binomial_tail():
    lam, chances = 24, np.random.default_rng(1).random(25)
    table = binomial.spread_tails(lam, chances, np.arange(lam + 1.0))
    for p, tails in zip(map(Fraction, chances), table, strict=True):
        law = [comb(lam, k) * p**k * (1 - p) ** (lam - k) for k in range(lam, 0, -1)]
        assert np.all(np.vectorize(Fraction)(tails) <= np.cumsum(law)[::-1])


def test_no_rounding_lifts_a_floor():
    moves = np.random.default_rng(2).dirichlet(np.ones(9), 9)
    exact = np.vectorize(Fraction)(moves)[:, ::-1].cumsum(axis=1)[:, -2::-1]
    assert np.all(np.vectorize(Fraction)(reached_sets(moves, np.arange(9))) <= exact)


def test_floors_take_the_lower_ends_and_the_tube_the_upper_ones():
    given = blurred(setting(EA(SELECTION, LAM, 0.5), Jump(5, 3)))
    floors, (low, high) = floors_of(given, UNTHINNED), given.moves()
    assert just_below(floors.constant[-1], low[0, 5])
    assert just_below(floors.constant[-1] + floors.weights[:, [-1]].sum(), low[4, 5])
    assert np.array_equal(floors.outranked.classes.moves, high)
    assert just_below(floors.uniform[-5:], binom.sf(range(5), 5, 0.5))


def test_no_witness_takes_runs_back_or_leaves_out_the_optima():
    with pytest.raises(ValueError, match="give_up must be"):
        on(OneMax(4), give_up=-0.5)
    with pytest.raises(ValueError, match="far must be"):
        floors_of(setting(EA(SELECTION, LAM), OneMax(4)), UNTHINNED | {"far": 4})


def test_whoever_ties_with_a_member_of_a_set_is_its_rival():
    level = np.array([1, 2, 3, 1, 1, 4]) - 1
    floors = floors_of(setting(EA(SELECTION, LAM, 0.5), Unitation(level)), UNTHINNED)
    firsts = floors.outranked.rest - len(floors.constant) + 6  # the fewest ones in each near set
    assert len(firsts)
    for first, rivals in zip(firsts, floors.outranked.rivals, strict=True):
        assert np.array_equal(rivals, (np.arange(6) < first) & (level >= level[first:].min()))


def test_a_sparse_set_outranks_the_levels_that_it_names_and_lifts_only_its_pairs():
    rates = np.array([[2, 1, 0, 0], [5, 7, 1, 0], [6, 4, 2, 1], [7, 8, 3, 2]]) / 10
    sparse = Sparse(stay=0.3, inflow=0.01, levels=[1, 2], lift=1.5, lifted=[(2, 2)])
    plain = setting(EA(SELECTION, LAM), LeadingOnes(4))
    floors = floors_of(replace(plain, level_rates=lambda: rates, sparse=sparse), UNTHINNED)
    outranked, weights = floors.outranked, floors.weights.toarray()
    assert floors.front.tolist() == [NONE, NONE, 2] * 2
    assert (outranked.source.tolist(), outranked.rest.tolist()) == ([0, 1, 3, 4], [0, 1, 0, 1])
    assert outranked.lift.tolist() == [1, 1, 1.5, 1.5]
    assert not outranked.is_tied.any()
    assert outranked.rivals.tolist() == [[1, 0, 0]] * 4
    assert outranked.classes.level.tolist() == [0, 0, 1]
    assert outranked.classes.moves[:2].tolist() == [[0.3, 1, 1], [0.01, 1, 1]]
    assert floors.uniform is None
    rates[:, 1] = rates[:, 1].clip(max=0.4)  # R(·, 2) is lowered to R(2, 2)
    assert floors.constant + (weights[:3] + weights[3:]).cumsum(axis=0) == pytest.approx(rates[1:])
    assert not np.delete(weights[3:], 1, axis=0).any()


@pytest.mark.parametrize("lam", [9, 400])
def test_the_ranks_enclose_every_beta_in_the_enclosure(lam):
    given = setting(EA(SELECTION, lam), OneMax(2))
    ranks, everyone = tube.Ranks(given, 0.1), np.arange(1.0, lam + 1)
    each = np.diff(beta(np.arange(lam + 1), lam))
    cell = ranks.points.searchsorted(everyone) - 1
    least, most = (np.diff(ranks.sums) / np.diff(ranks.points))[:, cell]
    assert np.all((least <= each * (1 + 1e-9)) & (each <= most * (1 + 1e-9)))
    assert ranks.single(everyone) == pytest.approx(least)
    assert just_below(ranks.mean(everyone), beta(everyone, lam) / everyone, within=1e-3)
    wide = tube.Ranks(blurred(given), 0.1)
    assert just_below(wide.betas, ranks.betas * (1 - BLUR))
    assert np.all(wide.sums[0, 1:] < ranks.sums[0, 1:] * (1 - BLUR / 2))
    assert np.all(wide.sums[1, 1:] > ranks.sums[1, 1:] * (1 + BLUR / 2))


def test_a_set_takes_the_best_ranks_that_the_box_allows():
    """Lemma 3. The arrays are parts of longer ones, so that a step past their ends shows."""
    rng, ranks = np.random.default_rng(4), in_a_valley().tube.ranks
    for _ in range(40):
        floors, caps = -np.sort(-np.sort(rng.integers(0, LAM + 1, (2, 5)), axis=0)).astype(float)
        floors[0] = caps[0] = LAM
        on_level, inside, outside, exact = rng.integers(0, 9, 5).astype(float), 0, 0, 0
        for level in 3, 2, 1, 0:
            more = max(inside, min(inside + on_level[level], caps[level] - outside))
            exact += beta(more + outside) - beta(inside + outside)
            inside, outside = more, max(outside, floors[level] - more)
        found = opened(tube.selected)(
            on_level[:4], floors[:4], caps[:4], (ranks.points, *ranks.sums)
        )
        assert found == pytest.approx(exact, abs=1e-12)


def test_the_next_box_spares_one_child_and_pays_every_risk():
    found = in_a_valley().tube
    box = found.widest
    for _ in range(3):
        later, leaving = found.after(box)
        tops, risk = found.classes.level >= np.arange(1, 5)[:, None], 0
        limits = np.r_[LAM - later.floors[1:], later.caps[1:], later.class_caps]
        chances = found.chances(box, np.r_[~tops, tops, np.eye(6)])
        for limit, chance in zip(limits, chances, strict=True):
            tails = binom.sf(np.arange(LAM + 1), LAM, chance)
            assert limit == min(np.argmax(tails <= found.risk) + 1, LAM)
            risk += tails[int(limit) - 1] * (limit < LAM)
        assert just_above(leaving, risk / (1 - np.exp(-1)), within=1e-4)
        assert later.floors[0] == later.caps[0] == LAM
        box = later


def test_gaps_that_are_lumped_are_all_counted():
    fine, coarse = in_a_valley().tube, in_a_valley(lumped=0.1).tube
    box, sets = fine.after(fine.widest)[0], np.eye(6)
    assert np.all(coarse.chances(box, sets) >= fine.chances(box, sets) * (1 - 1e-12))
    greatest = fine.classes.moves[:5].max(axis=0)
    assert just_above(coarse.chances(coarse.widest, sets), greatest, within=1e-5)


def test_a_restart_begins_from_the_worst_population():
    recursion = on(OneMax(6))
    choices = TODAY.run | {"grid": "fine", "rough": 1, "fine": 2, "knots": 0}
    witness = {"run": choices, "restart": choices, "knot": 2, "block": 3}
    given = recursion.setting, recursion.floors, {"fine": recursion.grid}
    curve = upper.replay(*given, witness, upper.start_of).survival
    best = upper.replay_run(*given, choices, upper.start_of)
    worst = upper.replay_run(*given, choices, Recursion.holding)
    assert (curve.times, curve.exposure) == ((0, 1, 2, 5), (*best.exposure[:3], best.exposure[2]))
    assert just_below(curve.rate, worst.exposure[3] / 3)
    with pytest.raises(ValueError, match="no chance"):
        upper.replay(*given, witness | {"block": 0}, upper.start_of)


def test_records_are_halved_only_where_that_is_proved():
    given = setting(EA(SELECTION, LAM), LeadingOnes(5))
    blocks = [Proved(arb(x), {}) for x in (4, 10)]
    assert upper.halved(given, [2, 5], blocks).generations == (2 * 4 + 3 * 10) / 2
    for change in {"uniform": False}, {"free_riders": False}, {"sparse": Sparse(1, 1, [], 1, [])}:
        with pytest.raises(ValueError, match="only for LeadingOnes"):
            upper.halved(replace(given, **change), [2, 5], blocks)
    for wrong in [2, 4], [5, 5], [6, 5]:
        with pytest.raises(ValueError, match="must rise"):
            upper.halved(given, wrong, blocks)


def test_a_stage_that_fails_repeats_all_stages_before_it():
    recursion = in_a_valley()
    stages, run = upper.Stages(recursion.setting), upper.Run(recursion, recursion.holding(4, 9))
    assert not stages.start(recursion).tails.any()
    assert stages.until(3).level.tolist() == [0, 3, 3, 1, 2, 3]
    for _ in range(3):
        run.step(is_rough=False)
    left, floors, total = np.exp(-np.array(run.exposure)), recursion.floors, 0
    likely = [x for x in range(len(floors.worst) - 1) if run.short_of(x)[1] < 1]
    assert any(floors.worst[likely] < floors.whole[likely])
    for which in likely:
        stages.hold(run, which, 1)
        total = (total + left.sum()) / (1 - float(run.followed) * run.short_of(which)[1])
        assert just_above(float(stages.generations), total)
        assert (stages.level, stages.count, list(stages.ends)) == (floors.worst[which], 2, [5])
    with pytest.raises(ValueError, match="cannot end"):
        stages.until(4)
    stages.reach(run, 2)
    assert just_above(float(stages.generations), (total + left[:3].sum()) / (1 - left[2]))
    assert (stages.level, stages.count, list(stages.ends)) == (5, 1, [])
    with pytest.raises(ValueError, match="no chance"):
        stages.reach(run, 0)
    run.waited = 1
    with pytest.raises(ValueError, match="after a wait"):
        stages.hold(run, 0, 0)
