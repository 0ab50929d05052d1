"""The wait before a valley: each lemma of docs/valleys-lower-proof.md, on every tiny population."""

import json
import math
from functools import cached_property
from itertools import combinations_with_replacement, islice

import numpy as np
import pytest
from flint import arb
from scipy.special import gammaln
from scipy.stats import binom

import sim
from tests.valleys import VALLEYS
from theory import (
    EA,
    Cliff,
    Jump,
    LinearRanking,
    OffsetJump,
    OneMax,
    Plateau,
    PowerLaw,
    Tournament,
    Trap,
    Truncation,
    Unitation,
    certificate,
    check_certificate,
    runtime_bound,
)
from theory.checker.drift import States, Valley, expectation, misses
from theory.checker.marginals import prove
from theory.runtime.marginals import setting_of, tuning
from theory.runtime.marginals.drift import drift_proofs
from theory.runtime.marginals.tuning import TODAY
from theory.runtime.method import Question

UP, DOWN = 1 + 1e-11, 1 - 1e-11  # the literal chain's own roundings
QUICK = TODAY._replace(drift_rounds=1, drift_steps=40, added=30)


def seeds(quick, full):
    return [range(quick), pytest.param(range(quick, full), marks=pytest.mark.full)]


def histograms(size, classes):
    members = combinations_with_replacement(range(classes), size)
    return np.array([np.bincount(x, minlength=classes) for x in members])


def multinomial(laws, counts):
    """The chance of each histogram under each law."""
    ways = gammaln(counts[0].sum() + 1) - gammaln(counts + 1).sum(axis=1)
    return np.exp(ways) * (laws[:, None, :] ** counts).prod(axis=2)


class Literal:
    """A random tiny EA on a deceptive function, with all its populations."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng([21, seed])
        self.n = n = int(rng.choice([3, 3, 4, 4, 5]))
        self.lam = lam = int(rng.integers(2, {3: 13, 4: 8, 5: 6}[n]))
        values = rng.integers(0, 4, n + 1)
        values[rng.choice([0, n, n, rng.integers(n + 1)])] = 4
        selections = PowerLaw(0.2), PowerLaw(0.6), Tournament(6), Tournament(2), LinearRanking(1.7)
        selection = [*selections, Truncation(2)][rng.integers(6)]
        chi = float(rng.choice([0.002, 0.02, 0.2, 0.9]))
        self.ea, self.problem = EA(selection, lam, chi), Unitation(values.tolist())
        self.setting, self.values = setting_of(Question(self.ea, self.problem)), values
        lost, gained = (binom.pmf(np.arange(n + 1), np.c_[x], chi / n) for x in self.bits())
        self.moves = np.array(
            [np.convolve(lost[k, k::-1], gained[k, : n - k + 1]) for k in range(n + 1)]
        )
        self.counts = histograms(lam, n + 1)
        ahead = self.counts @ (values[:, None] > values)
        tied = self.counts @ (values[:, None] == values)
        shares = self.beta(ahead + tied) - self.beta(ahead)
        self.per_member = np.where(tied > 0, shares / tied, 0)
        self.laws = (self.per_member * self.counts) @ self.moves
        self.uniform = binom.pmf(np.arange(n + 1), n, 0.5)

    def bits(self):
        return np.arange(self.n + 1), np.arange(self.n, -1, -1)

    def beta(self, counts):
        return self.ea.selection.cumulative(counts / self.lam)

    @cached_property
    def chain(self):
        return multinomial(self.laws, self.counts)

    @cached_property
    def generations(self):
        return sim.exact_runtime(self.ea, self.problem) / self.lam

    def random_states(self):
        """Random roles and floors, and which populations meet each state."""
        rng, level = self.rng, self.setting.level
        others = rng.permutation(np.flatnonzero(level < level.max()))
        if rng.random() < 0.6:  # as the search would
            others = others[np.argsort(-level[others], kind="stable")]
        sources = others[: rng.integers(1, len(others) + 1)]
        extra = others[len(sources) :][-1:] if rng.random() < 0.2 else []
        witness = {
            "sources": rng.permutation(sources).tolist(),
            "ends": [int(level.argmax()), *map(int, extra)],
            "levels": [x for x in range(level.max()) if x == level.max() - 1 or rng.random() < 0.8],
            "edges": np.geomspace(rng.choice([1e-4, 0.02, 0.2]), 0.9, rng.integers(1, 20)).tolist(),
            "tangents": list(range(1, self.lam + 1, rng.integers(1, 3))),
            "itself": bool(rng.integers(2)),
            "cut": 1e-30,
        }
        valley = Valley(self.setting, witness)
        floors = np.sort(
            rng.integers(-2, self.lam + 1, (25, len(valley.levels))).clip(min=0), axis=1
        )
        states = States(valley, np.r_[floors, np.ones_like(floors[:1])])
        self.in_set = level[:, None] >= valley.levels
        self.meets = ((self.counts @ self.in_set)[:, None] >= states.floors).all(axis=2)
        self.is_open = ~self.counts[:, valley.is_end].any(axis=1)
        self.is_clean = self.counts[:, valley.sources].sum(axis=1) == self.lam
        front = self.moves[valley.sources][:, valley.sources] @ self.in_set[valley.sources, 0]
        fed = (self.per_member * self.counts)[:, valley.sources] @ front
        self.cells = np.searchsorted(valley.edges[1:-1], fed * (1 - 1e-9))
        return valley, states

    def least(self, values):
        """For each population, the least of the values of the states that it meets."""
        return np.where(self.meets, values[..., None, :], np.inf).min(axis=-1)

    def random_potential(self):
        """Weights, the checker's dangers, and V by class and population one step later."""
        valley, states = self.random_states()
        scale = self.moves[valley.sources][:, valley.is_end].max() * self.rng.choice([0, 1, 10])
        weights = np.sort(self.rng.random(len(valley.sources)) * scale).clip(max=1)
        dangers = next(islice(states.dangers(weights), self.rng.choice([0, 1, 3, 30]), None))
        by_row = np.outer(valley.is_end, np.ones(dangers.shape[1]))
        by_row[valley.sources], by_row[valley.tracked] = weights[:, None], dangers
        by_state = by_row[:, : states.size].copy()
        passed_on = states.children() * (self.moves @ by_state)[valley.tracked]
        by_state[valley.tracked] = passed_on.clip(max=1)
        return valley, states, weights, dangers, self.least(by_state).T


def cases(numbers):
    found = [case for case in map(Literal, numbers) if case.values.min() < 4]
    assert len(found) > 0.9 * len(numbers)
    return found


@pytest.mark.parametrize("numbers", seeds(40, 1500), ids=str)
def test_rows_are_floors_on_a_childs_chances(numbers):
    for case in cases(numbers):
        valley, states = case.random_states()
        chances, rows = case.laws @ case.in_set, states.rows
        is_under = (rows[: states.size] <= chances[:, None] * UP).all(axis=2)
        assert (is_under | ~case.meets)[case.is_open].all()
        clean = case.laws[:, valley.sources] @ case.in_set[valley.sources]
        assert (rows[states.size + case.cells] <= clean * UP)[case.is_open].all()
        assert (rows[-1] <= case.uniform @ case.in_set).all()
        is_under = (valley.rows_of(states.floors, valley.clean_rates) <= clean[:, None]).all(axis=2)
        assert (is_under | ~case.meets)[case.is_clean].all()


@pytest.mark.parametrize("numbers", seeds(40, 1500), ids=str)
def test_a_tracked_member_has_at_most_so_many_children(numbers):
    for case in cases(numbers):
        valley, states = case.random_states()
        actual = case.lam * case.per_member * (case.counts > 0)
        assert (case.least(states.children()) + 1e-13 >= actual[:, valley.tracked].T).all()


@pytest.mark.parametrize("seed", range(20))
def test_the_least_value_met_is_expected_from_above(seed):
    rng = np.random.default_rng([22, seed])
    trials, sets = int(rng.integers(1, 14)), int(rng.integers(1, 4))
    laws, counts = rng.dirichlet(np.ones(sets + 1) / 2, 5), histograms(trials, sets + 1)
    floors = np.sort(rng.integers(0, trials + 1, (8, sets)), axis=1) * np.c_[np.arange(8) > 0]
    meets = (counts.cumsum(axis=1)[:, None, :-1] >= floors).all(axis=2)
    table = misses(trials, laws.cumsum(axis=1)[:, :-1] * DOWN, floors, 1e-9)
    assert (table >= (multinomial(laws, counts) @ ~meets).T * DOWN).all()
    values = rng.random((3, 8)) ** 5
    exact = np.where(meets, values[:, None], 1).min(axis=2) @ multinomial(laws, counts).T
    found = np.array([expectation(table, line) for line in values])
    assert (exact <= found * UP).all()
    if sets == 1:  # then nothing is lost
        assert found == pytest.approx(exact, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("trials", [1, 30, 5000, 39_000, 10**5, 10**9])
@pytest.mark.parametrize("chance", [0, 1e-7, 0.01, 0.5, 1 - 1e-7])
@pytest.mark.parametrize("cut", [1e-9, 1e-250])
def test_one_floor_is_missed_with_at_most_the_binomial_tail(trials, chance, cut):
    spread = math.sqrt(trials * chance * (1 - chance))
    floors = (trials * chance - np.linspace(-3, 35, 77) * (spread + 1)).clip(0, trials).astype(int)
    found = misses(trials, np.array([[chance]]), floors[:, None], cut)[:, 0]
    exact = binom.cdf(floors - 1, trials, chance)
    if 0 < trials * chance < 200:  # scipy rounds 1 − chance, which a huge power magnifies
        miss, counts = 1 - arb(chance), range(floors.max())
        masses = [arb.bin_uiui(trials, k) * (1 - miss) ** k * miss ** (trials - k) for k in counts]
        exact = np.cumsum([0, *map(float, masses)])[floors]
    assert (exact * DOWN <= found).all()
    if spread <= 100:
        assert (found <= exact * (1 + 1e-6) + 2 * trials * cut).all()
    else:
        assert (found <= np.sqrt(exact) * 2 + 1e-60).all()


@pytest.mark.parametrize("numbers", seeds(60, 3000), ids=str)
def test_the_potential_rises_by_at_most_the_cost_and_the_next_excess(numbers):
    checked = 0
    for case in cases(numbers):
        valley, states, weights, dangers, values = case.random_potential()
        excess = case.rng.random(states.size) ** 9 * case.rng.choice([0, 1e-6, 1])
        ahead, first = states.ahead_of(states.costs(weights, dangers), excess)
        members = (values * case.counts).sum(axis=1)
        allowed = np.where(case.meets, ahead[:, case.cells].T, np.inf).min(axis=1)
        expected = case.chain @ (members + case.least(excess))
        assert (expected * DOWN <= members + allowed)[members < 1].all()
        start = multinomial(case.uniform[None], case.counts)[0]
        assert start @ case.least(excess) <= first * UP
        by_class = (start @ (values * case.counts))[valley.tracked] / case.lam
        assert (by_class <= (case.uniform[valley.tracked] * dangers[:, -1]) * UP).all()
        checked += (members < 1).sum()
    assert checked > 10 * len(numbers)


@pytest.mark.parametrize("numbers", seeds(60, 3000), ids=str)
def test_a_clean_arrival_is_worth_at_most_its_optimal_stopping(numbers):
    gains = 0
    for case in cases(numbers):
        valley, states = case.random_states()
        # A run may stop at any time for the prize of its best state, as long as it is clean.
        prizes = case.rng.random(states.size) * (states.floors[:, 0] > case.rng.integers(3))
        by_cell = np.outer(prizes, np.ones(len(valley.edges) - 1))
        stop, chain = -case.least(-prizes), case.chain[case.is_clean][:, case.is_clean]
        worth = stop = stop[case.is_clean]
        # To stay clean for ever is worth 1, so iterate from above.
        worth = np.ones(len(stop))
        for _ in range(300):
            worth = np.maximum(stop, chain @ worth)
        start = multinomial(case.uniform[None], case.counts[case.is_clean])[0]
        found = float(states.clean_arrival(by_cell, 30))
        assert found <= start @ worth * UP
        gains += found > 0.1 * start @ worth
    assert gains > len(numbers) / 3


@pytest.mark.parametrize("numbers", seeds(20, 3000), ids=str)
def test_what_the_search_proves_is_under_the_exact_mean(numbers):
    ratios = []
    for case in cases(numbers):
        for found in drift_proofs(case.ea, case.setting, QUICK, rival=0):
            ratios.append(float(found.generations) / case.generations)
            assert ratios[-1] <= UP, (case.ea, case.problem)
    assert max(ratios) > 0.2


@pytest.mark.parametrize("numbers", seeds(60, 3000), ids=str)
def test_any_plateau_takes_at_least_its_bound(numbers):
    ratios = []
    for case in cases(numbers):
        level = case.setting.level
        tied = np.flatnonzero(level == np.bincount(level)[:-1].argmax())
        for plateau in tied, tied[::-1], case.rng.permutation(tied)[:2]:
            witness = {"argument": "plateau", "plateau": plateau.tolist(), "steps": 30}
            found = prove(case.setting, "lower", witness | {"ends": [int(level.argmax())]})
            ratios.append(float(found.generations) / case.generations)
    assert 0.2 < max(ratios) <= UP


@pytest.mark.parametrize("seed", range(30))
def test_a_weighted_mean_is_expected_under_the_ratio_of_the_means(seed):
    rng = np.random.default_rng([23, seed])
    sizes, dangers = np.sort(rng.random((2, 3)) ** 4, axis=1)
    law, counts = rng.dirichlet(np.ones(3)), histograms(int(rng.integers(1, 9)), 3)
    means = counts @ (sizes * dangers) / (counts @ sizes)
    assert multinomial(law[None], counts) @ means <= law @ (sizes * dangers) / (law @ sizes) * UP


@pytest.mark.parametrize(
    "row", [*VALLEYS[::31], *(pytest.param(x, marks=pytest.mark.full) for x in VALLEYS)], ids=str
)
def test_the_bound_is_under_the_measured_mean(row):
    setting = setting_of(Question(row.ea, row.problem))
    for found in drift_proofs(row.ea, setting, QUICK, rival=0):
        assert found.generations * row.ea.lam <= row.mean * (1 + 4 * row.error + 1e-3)


@pytest.mark.parametrize(
    ("ea", "problem", "within"),
    [
        pytest.param(EA(Tournament(6), 1000, 1), Cliff(40, 3), 3, marks=pytest.mark.full),
        (EA(PowerLaw(0.3), 500, 2), Cliff(40, 3), 2),
        (EA(Tournament(6), 1000, 1), OffsetJump(30, 5, 20), 1.5),
        (EA(Tournament(5), 300, 1), Plateau(40, 5), 2),
        pytest.param(EA(PowerLaw(0.5), 1000, 2), Trap(14), 2, marks=pytest.mark.full),
    ],
    ids=str,
)
def test_large_populations_take_at_least_the_bound_and_not_much_more(ea, problem, within):
    times = sim.run(ea, problem, runs=300, seed=21).evaluations - ea.lam
    error = 4 * times.std() / math.sqrt(len(times))
    bound = runtime_bound(ea, problem, "marginals", side="lower")
    assert bound.parameters["argument"] in ("drift", "plateau")
    assert (times.mean() - error) / within < bound.value < times.mean() + error


def test_a_small_population_that_falls_into_a_gap_together_gets_a_close_bound():
    ea, problem = EA(Tournament(2), 8, 0.1), Jump(7, 3)
    bound = runtime_bound(ea, problem, "marginals", side="lower")
    assert 1 < sim.exact_runtime(ea, problem) / float(bound.value) < 3


def test_a_problem_without_a_valley_or_a_plateau_costs_no_search():
    ea = EA(Tournament(3), 100, 1)
    assert drift_proofs(ea, setting_of(Question(ea, OneMax(30))), TODAY, rival=0) == []


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (EA(Tournament(6), 40, 0.5), Cliff(60, 20)),
        pytest.param(EA(Tournament(4), 20, 0.1), Cliff(45, 16), marks=pytest.mark.full),
    ],
    ids=str,
)
def test_the_certificate_of_a_wide_valley_checks(ea, problem, monkeypatch):
    monkeypatch.setattr(tuning, "TODAY", QUICK._replace(drift_steps=100, drift_rounds=0))
    bound = runtime_bound(ea, problem, "marginals", side="lower")
    assert bound.parameters["argument"] == "drift"
    assert check_certificate(json.loads(json.dumps(certificate(bound))))


def founded(prize_from, leak, edges):
    """A clean arrival from nothing, which wins once so many sources are on the front."""
    setting = setting_of(Question(EA(Tournament(2), 4, 0.1), Jump(5, 3)))
    roles = {"sources": [0, 1, 2], "ends": [5], "levels": [setting.level.item(2)], "edges": edges}
    valley = Valley(setting, roles | {"tangents": [1], "itself": True, "cut": 1e-30})
    valley.to_front[:], valley.leaks[:], valley.clean_start = leak, leak, arb(1)
    valley.start_rows[:], valley.clean_rates[:] = 0, 0
    states = States(valley, np.array([[1], [2]]))
    prizes = np.outer(states.floors >= prize_from, np.ones(len(edges) + 1))
    return float(states.clean_arrival(prizes, 400))


def test_the_theorem_gives_the_first_founder_no_more_than_its_race_with_the_valley():
    edges = np.geomspace(0.01, 0.9, 60).tolist()
    assert 0.45 < founded(1, 1e-6, edges) < 0.5  # a leak is as likely as a founder
    assert founded(2, 1e-6, edges) < 0.02  # and two founders never come together
    assert founded(1, 0.5, [0.1]) < 0.5**4  # half of the children may leak


def test_the_theorem_charges_the_start_with_its_whole_potential():
    ea, problem = EA(Tournament(3), 8, 0.1), Jump(8, 3)
    setting = setting_of(Question(ea, problem))
    (found,) = drift_proofs(ea, setting, QUICK._replace(least_promises=[1]), rival=0)
    witness = found.witness | {"clean steps": 0}

    def proved(**changes):
        return float(prove(setting, "lower", witness | changes).generations)

    raised = np.minimum(np.add(witness["excess"], 0.4), 1).tolist()
    assert proved(excess=raised) < 0.61 * proved()
    falling = np.geomspace(1e-4, 1e-8, len(witness["weights"])).tolist()
    assert proved(weights=falling) == proved(weights=[1e-4] * len(falling))
    assert proved(weights=[0.2] * len(falling), **{"clean steps": 20}) == 0


@pytest.mark.parametrize("plateau", [[11, 12, 13, 14, 15], [11, 15, 12, 14, 13]])
def test_the_plateau_proves_the_formula_of_its_theorem(plateau):
    lam, n = 6, 16
    setting = setting_of(Question(EA(Tournament(3), lam, 1), Plateau(n, 5)))
    moves, uniform = setting.moves().high, binom.pmf(np.arange(n + 1), n, 0.5)
    size, danger, start, bounds = np.ones(n + 1), moves[:, n], 1 - lam * uniform[n], []
    for _ in range(41):
        sizes = size[plateau]
        dangers = np.maximum.accumulate(np.maximum(danger[plateau], danger[:11].max()))
        bounds.append(start / (lam * dangers[-1]))
        start -= lam * max(dangers[0], np.average(dangers, weights=uniform[plateau] * sizes))
        size = moves[:, plateau] @ sizes
        size[plateau] = [size[plateau[place:]].min() for place in range(5)]
        danger = moves[:, plateau] @ (sizes * dangers) / size
    witness = {"argument": "plateau", "plateau": plateau, "ends": [n], "steps": 40}
    assert float(prove(setting, "lower", witness).generations) == pytest.approx(max(bounds))
    with pytest.raises(ValueError, match="distinct classes that tie"):
        prove(setting, "lower", witness | {"plateau": [10, *plateau]})
