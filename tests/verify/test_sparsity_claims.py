from functools import cache
from importlib import import_module

import numpy as np
import pytest
import sympy
from matplotlib.mathtext import MathTextParser

import reports
import sim
import theory
import verify
from reports.figures.threshold import heat_map_chart
from theory import EA, OneMax, PowerLaw, Tournament
from theory.lemmas import a, b
from verify.claims import threshold
from verify.claims.lemmas import rises_from_zero
from verify.claims.sparsity import Step, crossings
from verify.statistics import Estimate, share
from verify.threshold import simulated_threshold

FULL = pytest.mark.full
LAB = verify.Lab()  # one lab, so that claims and sections share their measurements


@cache
def check(topic):
    return verify.check(topic, lab=LAB)


@pytest.mark.parametrize("topic", ["sparsity", pytest.param("threshold", marks=FULL), "lemmas"])
def test_every_claim_is_consistent(topic):
    verdicts = check(topic)
    assert {name: x for name, x in verdicts.items() if x.status != "consistent"} == {}


@pytest.mark.parametrize(
    ("topic", "rows"),
    [("sparsity", [200]), pytest.param("threshold", [190], marks=FULL), ("lemmas", [])],
)
def test_sections_can_be_typeset_and_drawn(topic, rows, tmp_path):
    section = import_module(f"reports.sections.{topic}").section(LAB)
    for formula in section.formulas.values():
        assert MathTextParser("path").parse(f"${theory.latex(formula)}$").width < 400
    assert [len(chart.data) for chart in section.charts] == rows
    for chart in section.charts:
        assert reports.save(chart, tmp_path / "chart.pdf").stat().st_size


@pytest.mark.parametrize(
    "claim",
    [
        threshold.equation_4_is_the_threshold,
        threshold.best_replaces_itself,
        threshold.prediction_fits_other_mutations,
        threshold.theorem_12_conditions,
    ],
)
def test_the_quick_claims_on_the_threshold_are_consistent(claim):
    assert claim(LAB).status == "consistent"


def test_a_heat_map_keeps_its_capped_cells_apart():
    runtime = np.array([[[10, 30, np.inf]] * 2, [[10, np.inf, np.inf]] * 2])
    lams = np.array([100, 200])
    found = threshold.HeatMap(PowerLaw(0.5), np.array([2, 3]), lams, np.log(lams) / 2, runtime)
    cells = {(x["chi"], x["median"], x["finished"]) for x in heat_map_chart([found] * 2).data}
    assert cells == {(2, 30, 2), (3, np.inf, 1)}


def test_all_lemmas_but_two_are_proved_symbolically():
    methods = [x.method for x in check("lemmas").values()]
    assert methods == ["enclosure", "seeded sampling", *["symbolic"] * 4]


def test_the_prover_rejects_what_is_false():
    assert rises_from_zero(sympy.exp(b) - 1 - b, b, b)
    assert not rises_from_zero(sympy.exp(b) - 2, b)
    assert not rises_from_zero(b * (a - 1), b)


def test_crossings():
    assert [x.alpha for x in crossings(LAB)] == pytest.approx([0.158520, 0.153222], abs=1e-6)


@pytest.mark.parametrize(
    ("constraint", "limit", "low", "high", "status"),
    [
        ("SM0", 0.9, 0.91, 0.95, "refuted"),
        ("SM0", 0.9, 0.85, 1.01, "inconclusive"),
        ("SM0", 0.9, 0.85, 0.95, "consistent"),
        ("SM2a", 1.1, 1.01, 1.09, "refuted"),
        ("SM2b", 1.1, 0.99, 1.2, "inconclusive"),
    ],
)
def test_a_generation_is_judged_by_its_interval(constraint, limit, low, high, status):
    factor = Estimate((low + high) / 2, low, high)
    assert Step(constraint, EA(Tournament(2), 9), limit, factor).status == status


def test_fresh_runs_agree_with_the_simulated_interval():
    found = simulated_threshold(PowerLaw(0.5), 2000, n=50, budget=10**5).estimate
    low, high = (
        sim.run(EA(PowerLaw(0.5), 2000, chi), OneMax(50), 1000, seed=2, budget=10**5).solved.sum()
        for chi in (found.low, found.high)
    )
    assert share(low, 1000).low > 0.5 > share(high, 1000).high
    assert found.low < found.value < found.high < 1.2 * found.low


@pytest.mark.parametrize(
    ("n", "budget", "advice"), [(100, 300, "raise the budget"), (4, 10**4, "raise n")]
)
def test_a_threshold_that_is_not_found_says_why(n, budget, advice):
    found = simulated_threshold(Tournament(2), 100, n, budget, runs=20)
    assert found.estimate is None
    with pytest.raises(ValueError, match=advice):
        float(found)


@pytest.mark.full
def test_the_whole_grid_of_figure_2():
    lab = verify.Lab(full=True, workers=2)
    assert sum(x.runtime.size for x in threshold.heat_maps(lab)) == 144_000
    assert np.isinf(threshold.heat_maps(lab)[0].median[15, 3])  # χ = 4, λ = 1000
    assert threshold.runtime_jumps_at_the_line(lab).status == "consistent"
