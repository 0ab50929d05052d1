"""The claims on estimated runtimes can fail. The report runs them at their real size."""

import math
from dataclasses import replace

import numpy as np
import pytest

import sim
import theory
from reports.sections.rare import filled_map_chart
from theory import EA, Jump, OneCommaLambda, OneMax, PowerLaw
from verify import Lab
from verify.bounds import judge
from verify.claims import rare, summary_of


def known(ea, problem, runtime):
    return sim.RuntimeEstimate(ea, problem, 1, "made up", _log_mean=math.log(runtime), _error=0.01)


def pretend(monkeypatch, runtime):
    monkeypatch.setattr(rare, "estimated", lambda _, ea, f: known(ea, f, runtime(ea, f)))


@pytest.mark.parametrize(
    ("above", "status"), [(lambda n: 1.2**n, "consistent"), (lambda n: n**20, "inconclusive")]
)
def test_a_high_power_is_not_taken_for_exponential_growth(monkeypatch, above, status):
    pretend(monkeypatch, lambda ea, f: above(f.n) if ea.chi > 2.3 else f.n**2)
    assert rare.runtime_grows_exponentially(Lab()).status == status


@pytest.mark.parametrize(("excess", "status"), [(0.9, "consistent"), (1.1, "inconclusive")])
def test_a_runtime_that_outgrows_theorem_4s_rate_is_noticed(monkeypatch, excess, status):
    def runtime(ea, f):
        return float(theory.jump_rate(rare.C, ea.chi, f.n, f.r, ea.lam)) * excess**f.r

    pretend(monkeypatch, runtime)
    assert rare.runtime_keeps_below_theorem_4s_rate(Lab()).status == status


@pytest.mark.parametrize(
    ("best", "status"), [(lambda r: r / 2, "consistent"), (lambda r: 6, "inconclusive")]
)
def test_a_best_chi_that_ignores_the_gap_is_noticed(monkeypatch, best, status):
    pretend(monkeypatch, lambda ea, f: math.exp((float(ea.chi) - best(f.r)) ** 2))
    assert rare.best_chi_grows_with_the_gap(Lab()).status == status


@pytest.mark.parametrize(("lams", "panels"), [([100], 2), ([100, 200], 5)])
def test_the_map_of_estimates_is_drawn_if_there_are_several_sizes(lams, panels):
    chis, mean = np.array([2.0, 3.0]), np.array([[1e4] * len(lams), [1e9] * len(lams)])
    grid = chis, np.array(lams), np.log(lams) / 2
    filled = rare.FilledMap(PowerLaw(0.5), *grid, mean, mean > 1e9, {})
    assert len(filled_map_chart([filled] * 2).figure.axes) == panels


def test_a_biased_estimator_is_refuted(monkeypatch):
    monkeypatch.setattr(rare, "SOLVABLE", [(EA(PowerLaw(0.5), 2), Jump(8, 3))])
    pretend(monkeypatch, lambda ea, f: 1.2 * sim.exact_runtime(ea, f))
    assert rare.estimates_match_the_exact_chain(Lab()).status == "refuted"


@pytest.mark.parametrize("factor", [0.5, 2])
def test_one_estimate_outside_its_enclosure_refutes_the_claim(factor):
    ea, problem = OneCommaLambda(8), OneMax(10)
    both, exact = theory.runtime_enclosure(ea, problem), sim.estimate_runtime(ea, problem)
    off = replace(exact, _log_mean=math.log(factor * exact.mean))
    verdicts = [judge(both, None, estimate) for estimate in (exact, off)]
    assert summary_of(verdicts[:1]).holds == "consistent"
    assert summary_of(verdicts).holds == "refuted"


def test_a_failed_estimate_is_no_evidence_of_slow_growth(monkeypatch):
    def estimated(lab, ea, f):
        found = known(ea, f, 1.2**f.n)
        return found if ea.chi > 2.3 else sim.RuntimeEstimate(ea, f, 1, "made up")

    monkeypatch.setattr(rare, "estimated", estimated)
    assert rare.runtime_grows_exponentially(Lab()).status == "inconclusive"
