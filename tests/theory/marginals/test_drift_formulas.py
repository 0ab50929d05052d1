"""The drift and the plateau against the formulas of docs/valleys-lower-proof.md."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.stats import binom

from tests.theory.marginals.literal import setting
from tests.theory.marginals.sharp import BLUR, blurred, just_above, just_below, opened
from theory import EA, PowerLaw, Unitation
from theory.checker.drift import States, Valley, bernstein, by_drift
from theory.checker.plateau import by_plateau

LAM, SELECTION = 8, PowerLaw(0.4)
LEVEL, UNIFORM = np.array([2, 1, 3, 4, 1, 0, 0, 5]), binom.pmf(range(8), 7, 0.5)
B = SELECTION.cumulative(np.arange(LAM + 1) / LAM)
FLOORS = np.array([[1, 1, 1], [0, 0, 4], [2, 2, 2], [3, 5, 4], [5, 6, 7], [7, 7, 8], [8, 8, 8]])


def with_wide_moves(level, chi, lam=LAM):
    given = setting(EA(SELECTION, lam, chi), Unitation(level))
    return replace(given, moves=blurred(given).moves)


def witness_for(sources, **choices):
    return {
        "sources": sources,
        "ends": [7],
        "levels": [4, 3, 1],
        "edges": [1e-3, 0.01, 0.1, 0.5],
        "tangents": [1, 2, 4, 7],
        "itself": False,
        "cut": 1e-30,
        "states": len(FLOORS),
        "floors": FLOORS.ravel().tolist(),
        "weights": [0.0] * len(sources),
        "excess": [1.0] + [0.0] * len(FLOORS),
        "steps": 3,
        "clean steps": 0,
    } | choices


def expected(row, floors, values, trials):
    """E_r f of Lemma 2."""
    is_needed = np.diff(floors.clip(0), prepend=0) > 0
    short = binom.cdf(floors - 1, trials, row) * is_needed
    missed, order = -np.expm1(np.log1p(-short).sum(axis=1)), np.argsort(values)
    return values.min() + np.diff(values[order]) @ np.minimum.accumulate(missed[order])[:-1]


class Proof:
    """Sections 2 to 5, one state and one class at a time."""

    def __init__(self, given, witness):
        self.witness, (self.low, self.high) = witness, given.moves()
        self.sources, self.weights = witness["sources"], np.maximum.accumulate(witness["weights"])
        self.is_source = np.isin(range(8), self.sources)
        self.tracked = [k for k in range(7) if k not in self.sources]
        self.in_set, self.edges = LEVEL[:, None] >= [4, 3, 1], np.r_[0, witness["edges"], 1]
        self.floors = np.maximum.accumulate(np.r_[[[0, 0, 0]], FLOORS], axis=1)
        self.size, self.trials = len(self.floors), LAM - (not witness["itself"])
        clean = self.low @ (self.in_set & self.is_source[:, None])
        self.front = clean[self.sources, 0]
        self.cells = np.outer(
            self.edges[:-1], (clean[self.sources] / np.c_[self.front]).min(axis=0)
        )
        self.rows = self.rows_of(np.arange(8) < 7, np.ones(8, bool))

    def rows_of(self, parents, children):
        into = self.in_set & children[:, None]
        groups = [*(self.in_set.T & parents), parents]
        rates = np.array([(self.low @ into)[group].min(axis=0) for group in groups])
        return np.r_[
            rates[-1] - B[self.floors] @ np.diff(rates, axis=0), self.cells, [UNIFORM @ into]
        ]

    def by_row(self, rows, values):
        return np.array([expected(row, self.floors, values, self.trials) for row in rows])

    def fitter(self, level):
        return (self.floors * (level < np.array([4, 3, 1]))).max(axis=1)

    def dangers(self):
        """E_r V, by class and row."""
        found = np.ones((8, len(self.rows)))
        found[self.sources] = np.c_[self.weights]
        for _ in range(self.witness["steps"]):
            passed_on = self.high @ found[:, : self.size]
            for k in self.tracked:
                a = self.fitter(LEVEL[k]).clip(max=LAM - 1)
                c = np.maximum(self.fitter(LEVEL[k] - 1), a + 1)
                danger = np.minimum(LAM * (B[c] - B[a]) / (c - a) * passed_on[k], 1)
                floors = self.floors - self.in_set[k] * self.witness["itself"]
                found[k] = [expected(row, floors, danger, LAM - 1) for row in self.rows]
        return found

    def net(self, gains, state):
        lines = [(B[z] - z * (B[z] - B[z - 1]), B[z] - B[z - 1]) for z in self.witness["tangents"]]
        steps = (np.diff(np.maximum.accumulate(x), prepend=0) for x in (gains, self.weights))
        total = 0
        for place, (gain, weight) in enumerate(zip(*steps, strict=True)):
            a = self.fitter(LEVEL[self.sources[place:]].max())[state]
            start, slope = next(x for x in [*lines, (1, 0)] if LAM * gain * x[1] <= weight)
            total += LAM * gain * (min(start + slope * a, 1) - B[a])
        return total

    def costs(self, dangers):
        moves = self.high[self.sources]
        inflow, stay = (moves * ~self.is_source) @ dangers, moves[:, self.sources] @ self.weights
        ratios, found = (inflow / np.c_[self.front]).max(axis=0), []
        for s in range(self.size):
            by_front = LAM * self.edges[1:] * np.minimum(ratios[s], ratios[self.size : -1])
            found.append(np.minimum(self.net(inflow[:, s] + stay, s), by_front + self.net(stay, s)))
        return np.array(found)

    def better(self, by_row):
        return np.minimum.outer(by_row[: self.size], by_row[self.size : -1])

    def clean_arrival(self, by_potential, steps):
        rows, a = self.rows_of(self.is_source, self.is_source), np.zeros(self.size)
        leaks = self.high[self.sources] @ ~self.is_source
        ratio = (leaks / self.front).max()
        keep = (1 - np.minimum(ratio * self.edges[1:], leaks.max())) ** LAM
        for _ in range(steps - 1):
            cells = np.maximum(by_potential, keep * (1 - self.better(self.by_row(rows, 1 - a))))
            founded = a[self.floors.max(axis=1) <= 1].max() / (1 + ratio)
            cells[0, 0] = max(cells[0, 0], founded * max(0, 1 - ratio * LAM * self.edges[1]))
            a = np.maximum(a, cells.min(axis=1))
        return UNIFORM[self.sources].sum() ** LAM * (1 - self.by_row(rows, 1 - a)[-1])


@pytest.mark.parametrize(
    ("sources", "chi", "itself", "weights", "excess"),
    [
        ([0, 1, 2, 3], 0.3, False, [0, 0, 0, 0], [0.3, 0.1, 0.2, 0.05, 0.01, 0, 0, 0]),
        ([1, 0, 2, 3], 0.1, True, [1e-7, 0, 2e-5, 1e-4], [1, 0.01, 1, 1e-3, 1e-4, 0, 0, 0]),
        ([0, 1, 2, 3, 4, 5], 0.2, True, [0, 0, 1e-4, 1e-3, 2e-3, 0.01], [1e-3] + [0] * 7),
        ([2, 0, 3, 1, 4], 0.05, False, [1e-6, 1e-5, 1e-5, 1e-4, 1e-3], [0.01, 1e-3] + [0] * 6),
    ],
    ids=str,
)
def test_the_drift_follows_its_proof(sources, chi, itself, weights, excess):
    given, excess = with_wide_moves(LEVEL, chi), np.array(excess, float)
    witness = witness_for(sources, itself=itself, weights=weights, excess=excess.tolist())
    proof, states = Proof(given, witness), States(Valley(given, witness), FLOORS)
    assert just_below(states.rows, proof.rows)
    dangers, found = proof.dangers(), next(islice(states.dangers(proof.weights), 3, None))
    assert just_above(found, dangers[proof.tracked], within=1e-5)
    costs = proof.costs(dangers)
    assert just_above(states.costs(proof.weights, found), costs, within=1e-5)

    later = proof.by_row(proof.rows, excess)
    ahead = costs + proof.better(later)
    hazard = (ahead.max(axis=1) - excess)[excess < 1].max()
    start = 1 - later[-1] - LAM * UNIFORM @ dangers[:, -1]
    for steps in 0, 2, 6:
        clean = steps and proof.clean_arrival(1 - ahead - LAM * proof.weights[-1], steps)
        bound = float(by_drift(given, witness | {"clean steps": steps}).generations)
        assert just_below(bound, max(start, clean, 0) / hazard, within=1e-4)
    assert bound > 0


@pytest.mark.parametrize("edges", [[1e-3, 0.01, 0.1, 0.5], [0.02, 0.3], [0.4]], ids=str)
@pytest.mark.parametrize(
    "prizes", [[0, 0.9] + [0.9] * 6, [0, 0, 0, 0.2, 0.5, 0.7, 0.8, 0.9]], ids=str
)
def test_a_clean_arrival_follows_its_proof(prizes, edges):
    given, witness = with_wide_moves(LEVEL, 0.05), witness_for([0, 1, 2, 3], edges=edges)
    proof, states = Proof(given, witness), States(Valley(given, witness), FLOORS)
    by_potential = np.outer(prizes, np.linspace(1, 0.9, len(edges) + 1))
    found = float(states.clean_arrival(by_potential, 8))
    assert just_below(found, proof.clean_arrival(by_potential, 8), within=1e-5)


def test_the_drift_takes_each_end_of_beta_on_the_safe_side():
    valley = Valley(blurred(with_wide_moves(LEVEL, 0.1)), witness_for([2, 3]))
    low, high, counts = B * (1 - BLUR), B * (1 + BLUR), np.array([1, 2, 4, 7])
    taken, least_left, most_left = valley.betas(counts)
    assert just_below([taken, least_left], [low[counts], 1 - high[counts]])
    assert just_above(most_left, 1 - low[counts])
    intercepts, slopes = valley.lines
    assert just_above(slopes, np.r_[high[counts] - low[counts - 1], 0])
    assert np.all(
        intercepts[:-1] >= high[counts] - counts * (low[counts] - high[counts - 1]) - 1e-9
    )
    assert intercepts[-1] == 1


@pytest.mark.parametrize("deficit", [-50.0, 0.0, 30.0, 400.0])
def test_bernsteins_bound(deficit):
    exponent = max(deficit, 0) ** 2 / (2e4 + max(deficit, 0))
    assert opened(bernstein)(deficit, 1e4) == pytest.approx((1 + exponent / 256) ** -256, rel=1e-11)


def test_roles_that_the_proofs_exclude_are_refused():
    given = with_wide_moves(LEVEL, 0.1)
    for wrong in {"sources": [3, 3]}, {"ends": [3]}, {"sources": [3, 7], "ends": [6]}:
        with pytest.raises(ValueError, match="sources must differ"):
            by_drift(given, witness_for([2, 3]) | wrong)
    negative = {"sources": [-2, 3], "weights": [-0.1, 0], "excess": [-0.1] * 8, "edges": [-0.1]}
    for key, wrong in (negative | {"cut": -0.1}).items():
        with pytest.raises(ValueError, match=f"{key} must be"):
            by_drift(given, witness_for([2, 3]) | {key: wrong})
    with pytest.raises(ValueError, match="floors must be"):
        by_drift(given, witness_for([2, 3], floors=[LAM + 1] * FLOORS.size))
    with pytest.raises(ValueError, match="plateau must be"):  # −1 would be a second name for 7
        by_plateau(with_wide_moves(LEVEL[::-1], 0.1), {"plateau": [7, -1], "ends": [0], "steps": 1})
    with pytest.raises(ValueError, match="entries"):
        by_drift(given, witness_for([2, 3], excess=[0.0]))
    for plateau, ends in ([5, 5], [7]), ([4, 5], [7]), ([5, 6], [6]), ([7], [0]):
        with pytest.raises(ValueError, match="distinct classes that tie"):
            by_plateau(given, {"plateau": plateau, "ends": ends, "steps": 1})


@pytest.mark.parametrize(
    "plateau", [[7, 8, 9], [8, 7, 9], [7, 8], [9, 8, 7], [6, 7, 8, 9]], ids=str
)
@pytest.mark.parametrize(("lam", "chi"), [(1, 0.5), (3, 0.2), (2, 3)])
def test_the_plateau_follows_its_proof(lam, chi, plateau):
    given = with_wide_moves(np.r_[np.minimum(np.arange(10), 6), 7], chi, lam)
    uniform = binom.pmf(range(11), 10, 0.5)
    low, high = (np.r_[x, [uniform]] for x in given.moves())
    behind = [k for k in range(10) if k not in plateau]
    size, danger, start, best = np.ones(12), high[:, 10], 1 - lam * uniform[10], 0
    for steps in range(7):
        z, d = size[plateau], np.maximum.accumulate(danger[plateau].clip(danger[behind].max()))
        best = max(best, start / (lam * d[-1]))
        found = by_plateau(given, {"plateau": plateau, "ends": [10], "steps": steps})
        assert just_below(float(found.generations), best)
        size = low[:, plateau] @ z
        size[plateau] = [size[plateau[place:]].min() for place in range(len(plateau))]
        danger = high[:, plateau] @ (z * d) / size
        start -= lam * max(d[0], danger[11])
