"""Each lemma of docs/valleys-upper-proof.md by itself, and then the whole against known means."""

import json
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb

import numpy as np
import pytest
from scipy.stats import multinomial

import sim
from tests.theory.marginals.literal import (
    child_law,
    concave_case,
    selected,
    some_population,
    upper_recursion,
)
from tests.valleys import VALLEYS
from theory import (
    EA,
    ExponentialRanking,
    Hurdle,
    LinearRanking,
    Needle,
    PowerLaw,
    Tournament,
    Truncation,
    Unitation,
    certificate,
    check_certificate,
    runtime_bound,
)
from theory.checker import tube, upper, upper_laws
from theory.checker.floors import NONE
from theory.checker.marginals import prove
from theory.checker.setting import nearness_of
from theory.runtime.bound import Side
from theory.runtime.marginals import proofs, setting_of
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.method import Question

NOISE = 1e-12  # of the literal versions, which work in plain floats
SELECTIONS = [
    PowerLaw(0.3),
    PowerLaw(0.8),
    Tournament(2),
    Tournament(5),
    Truncation(1.5),
    Truncation(4),
    LinearRanking(1.6),
    ExponentialRanking(3),
]
#: Risks so large that caps and floors matter even in a tiny population.
BOLD = {"grades": [0.01, 0.2, 0.6], "risk": 0.004, "lumped": 0.01, "stride": 0.1, "slack": 0.0}


def deceptive(rng, n, lam):
    """Random values with ties, or a slope with a few dents or a plateau."""
    values = np.arange(n + 1)
    match rng.integers(3):
        case 0:
            values = rng.integers(0, n, n + 1)
            values[rng.integers(n + 1)] = n
        case 1:
            values[:-1] -= rng.integers(0, 4, n) * (rng.random(n) < 0.6)
        case 2:
            values[:-1] = np.minimum(values[:-1], rng.integers(n))
    chi = round(float(rng.choice([0.05, 0.3, 1]) * rng.uniform(0.5, 1.5)), 3)
    return Question(EA(SELECTIONS[rng.integers(len(SELECTIONS))], lam, chi), Unitation(values))


def membership(question, floors, far=0):
    """Which numbers of ones are in each tracked set."""
    level, near = question.level_by_ones, nearness_of(question.level_by_ones)
    by_nearness = near >= np.arange(far + 1, near.max() + 1)[:, None]
    by_level = level >= np.arange(1, len(floors.constant) - len(by_nearness) + 1)[:, None]
    return np.r_[by_level, by_nearness]


def parents_of(floors, inside):
    """Which numbers of ones are in each source."""
    parents = inside[floors.front] & (floors.front != NONE)[:, None]
    if floors.outranked:
        parents[floors.outranked.source] |= inside[floors.outranked.rest]
    return parents


def box_around(rng, question, members, slack):
    level = question.level_by_ones
    on_top = (level[members] >= np.arange(level.max())[:, None]).sum(axis=1)
    counts = on_top, on_top, np.bincount(members, minlength=len(level))
    limits = [
        (x + sign * rng.integers(0, slack + 1, len(x))).clip(0, len(members)).astype(float)
        for x, sign in zip(counts, (-1, 1, 1), strict=True)
    ]
    limits[0][0] = len(members)
    return tube.Box(*limits)


def with_rivals(seed, cases, n, lams, grid, **choices):
    """Deceptive questions in which some set is outranked, with their recursions."""
    for case in range(cases):
        rng = np.random.default_rng([seed, case])
        question = deceptive(rng, n, int(rng.choice(lams)))
        if (recursion := upper_recursion(question, grid, **choices)).tube:
            yield rng, question, recursion


def test_lemma_1_the_floors_hold_for_every_population():
    gaps = []
    for seed in range(80):
        rng = np.random.default_rng([6, seed])
        question = concave_case(rng, by_ones=True) if seed % 2 else deceptive(rng, 9, 12)
        far = int(rng.integers(nearness_of(question.level_by_ones).max())) * (seed % 3 == 0)
        floors = upper_recursion(question, 0.5, TODAY.thinning | {"far": far}).floors
        inside, level = membership(question, floors, far), question.level_by_ones
        assert np.all(inside >= (level >= floors.whole[:, None]))
        assert np.all(inside <= (level >= floors.worst[:, None]))
        for _ in range(10):
            members = some_population(rng, question)
            sources = parents_of(floors, inside)[:, members] @ selected(question, members)
            gap = inside @ child_law(question, members) - floors.constant - sources @ floors.weights
            assert gap.min() >= -NOISE, seed
            gaps.append(gap.min())
    assert np.median(gaps) < 1e-6  # so a floor that is a little too high would show


def excess_of_the_terms(cases):
    """The most by which a source's terms pass its chance of selection."""
    worst = -1
    for rng, question, recursion in with_rivals(1, cases, 7, [9, 300], 0.3, **BOLD):
        floors, grid = recursion.floors, recursion.grid.counts
        inside, outranked = membership(question, floors), floors.outranked
        for _ in range(10):
            box = box_around(rng, question, some_population(rng, question), 0)
            values = np.pad(recursion._caps(box, box, 0.0, False).values, ((0, 0), (1, 0)))
            slopes = np.diff(values) / np.diff(grid)
            assert slopes.min() >= 0
            assert np.diff(slopes).max() < NOISE
            chances = recursion.tube.chances(box, outranked.rivals)
            caps, _ = recursion.tube.caps(chances, recursion.grades)
            law = child_law(question, some_population(rng, question))
            for members in some_population(rng, question), rng.choice(8, question.ea.lam, p=law):
                counts = inside[:, members].sum(axis=1)
                keeps = outranked.rivals[:, members].sum(axis=1) <= caps
                counts = np.r_[counts, (keeps * counts[outranked.rest]).ravel()][recursion.laws]
                terms = [np.interp(x, grid, row) for x, row in zip(counts, values, strict=True)]
                sources = np.r_[np.flatnonzero(floors.front != NONE), np.tile(outranked.source, 3)]
                true = parents_of(floors, inside)[:, members] @ selected(question, members)
                if question.level_by_ones[members].max() < question.level_by_ones.max():
                    worst = max(worst, (np.bincount(sources, terms) - true).max())
    return worst


def test_lemma_2_a_source_is_selected_with_at_least_its_terms():
    assert -1e-9 < excess_of_the_terms(30) < NOISE


def test_lemmas_3_and_4_no_population_in_a_box_passes_its_chances():
    gaps = []
    for rng, question, recursion in with_rivals(2, 40, 8, [7, 400], 0.5, stride=0.02):
        for slack in 0, 1, 3, 50:
            members, sets = some_population(rng, question), 1.0 * (rng.random((12, 9)) < 0.5)
            most = recursion.tube.chances(box_around(rng, question, members, slack), sets)
            gap = most - sets @ child_law(question, members)
            assert gap.min() >= -NOISE
            gaps += [gap.max()] * (slack == 0)
    assert np.quantile(gaps, 0.25) < 1e-3  # without ties, a box of one population loses little


@pytest.mark.parametrize("chance", [0.0, 1e-9, 0.02, 0.5, 0.97, 1.0])
def test_a_cap_is_the_least_that_keeps_to_its_risk(chance):
    lam, risks, p = 50, np.array([0, 1e-12, 1e-4, 0.3, 0.9]), Fraction(chance)
    recursion = upper_recursion(Question(EA(PowerLaw(0.5), lam), Hurdle(4, 2)), 0.5)
    caps, tails = recursion.tube.caps(np.array([chance]), risks)
    law = [comb(lam, k) * p**k * (1 - p) ** (lam - k) for k in range(lam + 1)]
    for risk, cap, tail in zip(risks, caps[:, 0].astype(int), tails[:, 0], strict=True):
        assert sum(law[cap + 1 :]) <= tail <= risk
        assert risk == 0 or sum(law[cap:]) > risk


def test_lemma_5_needs_no_more_than_its_factor():
    """E min(Bin(λ, q), c) ≥ min(λq, c)/SIZE_BIAS, with equality in the limit at c = λq = 1."""
    lam, counts = 400, np.arange(401)
    ratios = [
        min(mean, c) / (np.minimum(counts, c) @ multinomial.pmf(law, lam, [q, 1 - q]))
        for law in [np.c_[counts, lam - counts]]
        for mean in (0.01, 0.5, 1, 2, 7, 300)
        for q in [mean / lam]
        for c in (1, 2, 7, 400)
    ]
    assert tube.SIZE_BIAS - 0.01 < max(ratios) < tube.SIZE_BIAS


def breach_of_the_statement(cases, seed=3):
    """The most by which statement (I) fails on the exact chain of all populations (Lemmas 5–7)."""
    worst, entries = -1, 0
    for rng, question, recursion in with_rivals(seed, cases, 4, [8, 12], 0.3, **BOLD):
        level, lam, floors = question.level_by_ones, question.ea.lam, recursion.floors
        states = combinations_with_replacement(np.flatnonzero(level < level.max()), lam)
        members, grid = np.array(list(states)), recursion.grid.counts
        sizes = (members[:, :, None] == np.arange(5)).sum(axis=1)
        laws = np.array([child_law(question, x) for x in members])
        ways = multinomial.pmf(sizes, lam, [0.2] * 5) * 5.0**lam
        moves = ways * (laws[:, None] ** sizes).prod(axis=2)
        counts, on_top = membership(question, floors) @ sizes.T, sizes @ recursion.tube.tops.T
        start = rng.integers(len(members))
        best = level[members[start]].max()
        holding = recursion.holding(best, (level[members[start]] == best).sum())
        run, inside, out = upper.Run(recursion, holding), 1.0 * (np.arange(len(sizes)) == start), 0
        for t in range(10):
            box = run.now.caps.box or recursion.tube.widest
            chances = recursion.tube.chances(box, floors.outranked.rivals)
            caps, _ = recursion.tube.caps(chances, recursion.grades)
            run.step(is_rough=False)
            if t in (3, 6):
                which = int(rng.integers(len(floors.constant) - 1))
                if cells := (run.short_of(which) < 0.45).sum():
                    run.enter(which, cells - 1)
                    entries += 1
            box, inside = run.now.caps.box, inside @ moves
            stays = ((box.floors <= on_top) & (on_top <= box.caps)).all(axis=1)
            stays &= (sizes <= box.class_caps).all(axis=1)
            inside, out = inside * stays, out + inside @ ~stays
            keeps = floors.outranked.rivals @ sizes.T <= caps[:, :, None]
            rows = np.r_[counts, (keeps * counts[floors.outranked.rest]).reshape(-1, len(sizes))]
            ended = 1 - inside.sum() - out
            true = np.minimum(rows[:, None], grid[1:, None]) @ inside + ended * grid[1:]
            claimed = float(run.followed) * (run.now.tails * np.diff(grid)).cumsum(axis=1)
            claimed += float(run.finished) * grid[1:]
            worst = max(worst, (claimed - true).max(), out - float(run.given_up))
    assert entries > cases / 4
    return worst


@pytest.mark.parametrize("cases", [14, pytest.param(600, marks=pytest.mark.full)])
def test_every_generation_keeps_the_statement(cases):
    assert breach_of_the_statement(cases) < 1e-10


def without_risk(method):
    return lambda *arguments: (lambda found, risk: (found, 0 * risk))(*method(*arguments))


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (upper.Run, "short_of", lambda method: lambda *x: method(*x) / 4),
        (tube.Tube, "after", without_risk),
        (tube.Tube, "caps", without_risk),
    ],
    ids=["a floor before it holds", "the tube's risk left out", "a cap's risk left out"],
)
def test_the_statement_fails_under_a_planted_fault(monkeypatch, owner, name, fault):
    monkeypatch.setattr(owner, name, fault(getattr(owner, name)))
    assert breach_of_the_statement(6) > 1e-4


def test_the_terms_fail_if_a_tie_is_counted_as_outranked(monkeypatch):
    def start(self, setting, floors, *rest, original=upper_laws.Recursion.__init__):
        if outranked := floors.outranked:
            outranked.rivals[setting.level == floors.worst[outranked.rest, None]] = 0
        original(self, setting, floors, *rest)

    monkeypatch.setattr(upper_laws.Recursion, "__init__", start)
    assert excess_of_the_terms(6) > 0.01


@pytest.mark.parametrize("cases", [25, pytest.param(3000, marks=pytest.mark.full)])
def test_no_argument_passes_the_exact_runtime(cases):
    """Half of the cases have bold risks. Every barrier ends a stage."""
    arguments, ratios = set(), []
    for seed in range(cases):
        rng = np.random.default_rng([4, seed])
        question = deceptive(rng, int(rng.integers(3, 6)), int(rng.integers(1, 9)))
        bold = (
            {"graded": BOLD | {"risk": 0.0}, "more_grades": {}, "tube": BOLD, "entry_risk": 0.2}
            if seed % 2
            else {}
        )
        found = proofs(Side.UPPER, question, TODAY._replace(long_wait=3, work=1e7, **bold))
        exact = sim.exact_runtime(question.ea, question.problem) / question.ea.lam
        ratios += [float(x.generations) / exact for x in found]
        arguments |= {x.witness["argument"] for x in found}
    assert arguments == {"counts", "stages"}
    assert 1 <= min(ratios) < 1.05


def test_lemma_8_each_stage_is_slower_than_its_worst_start():
    question = Question(EA(Tournament(4), 9, 0.1), Unitation([2, 0, 3, 1, 9]))
    setting, (found, *_) = (
        setting_of(question),
        proofs(Side.UPPER, question, TODAY._replace(long_wait=20)),
    )
    assert [("knot" in x, x["end"]) for x in found.witness["stages"]] == [(1, 3), (0, 4), (1, 4)]
    members = np.array(list(combinations_with_replacement(range(4), 9)))
    sizes = (members[:, :, None] == np.arange(5)).sum(axis=1)
    moves = np.array([multinomial.pmf(sizes, 9, child_law(question, x)) for x in members])
    worst = np.linalg.solve(np.eye(len(moves)) - moves, np.ones(len(moves))).max()
    assert worst <= prove(setting, "upper", found.witness).generations < 2 * worst
    for wrong in [0, 1], [0], [1, 0, 2]:
        stages = [found.witness["stages"][i] for i in wrong]
        with pytest.raises(ValueError, match="stage"):
            prove(setting, "upper", found.witness | {"stages": stages})


@pytest.mark.parametrize(
    ("row", "most"),
    [(0, 1.4), (7, 30), (8, 1.8), (54, 1.4), (60, 1.15), (86, 13), (95, 3.7), (98, 1.9)],
)
def test_a_sample_of_the_valleys_stays_as_tight_and_checks(row, most):
    ea, problem, mean, error, *_ = VALLEYS[row]
    bound = runtime_bound(ea, problem, "marginals")
    assert 1 - 4 * error < bound.value / mean < most
    assert check_certificate(json.loads(json.dumps(certificate(bound))))


@pytest.mark.full
@pytest.mark.parametrize("row", VALLEYS, ids=str)
def test_every_valley_lies_between_its_mean_and_the_released_bound(row):
    ratio = (bound := runtime_bound(row.ea, row.problem)).value / row.mean
    assert check_certificate(json.loads(json.dumps(certificate(bound))))
    assert 1 - 4 * row.error - 1e-8 < ratio < 1.015 * row.released_upper  # which has three digits


def test_the_bound_without_caps_stands_by_at_any_size():
    """The first population nearly always holds the needle, so the finer grid wins."""
    assert runtime_bound(EA(Tournament(3), 8756678, 0.335), Needle(20), "marginals").value < 2652
