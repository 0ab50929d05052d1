"""The topics funnel and nk. The default sizes take a minute, so most tests shrink them further."""

from dataclasses import replace

import numpy as np
import pytest

import sim
from reports import save
from reports.sections import funnel as funnel_section
from reports.sections import nk as nk_section
from theory import NK, Bound, Enclosure, Funnel, Side
from verify import Lab, Status, check, funnel, nk
from verify.claims import nk as nk_claims
from verify.claims.funnel import published_medians_match
from verify.suite import claims

LOCAL_OPTIMUM = 170  # of Funnel(100): n + v + (w − v)
PUBLISHED = {
    ("onemax", "tournament:3"): 3.13e6,
    ("onemax", "truncation:8"): 1.61e6,
    ("leadingones", "tournament:3"): 7e6,
    ("leadingones", "truncation:8"): 3.57e6,
}


def made_up(monkeypatch, outcome, slowdown=1, upper=1e9):
    """Let ``outcome(algorithm)`` give the runtime and the best fitness of all Funnel runs."""

    def collect(pairs, runs, seed, budget, *_):
        kinds = (float, bool, np.int64, float)
        found = [
            sim.Runs(*x, seed, budget, *(np.full(runs, budget, k) for k in kinds)) for x in pairs
        ]
        for one in found:
            if one.problem.name == "funnel":
                runtime, one.best_fitness[:] = outcome(str(one.algorithm))
            else:
                runtime = slowdown * PUBLISHED[one.problem.name, str(one.algorithm.selection)]
            one.runtime[:], one.solved[:] = runtime + np.arange(runs), np.isfinite(runtime)
        return found

    def wide_enclosure(ea, problem):
        lower = Bound(ea, problem, "made up", 1e5, side=Side.LOWER)
        return Enclosure(ea, problem, lower, Bound(ea, problem, "made up", upper))

    monkeypatch.setattr(funnel, "collect", collect)
    monkeypatch.setattr(funnel, "runtime_enclosure", wide_enclosure)


def as_reported(name):
    if "power-law" in name or "tournament" in name:
        return 10**6 if "power-law" in name else 10**7, Funnel(100).optimum
    return np.inf, LOCAL_OPTIMUM


@pytest.mark.parametrize(
    ("name", "outcome", "refuted"),
    [
        ("nobody", None, []),
        ("power-law:0.8", (10**8, 210), ["power_law_is_faster"]),
        ("tournament:2", (np.inf, LOCAL_OPTIMUM), ["figure_3_settings_escape"]),
        ("truncation", (10**6, 210), ["truncation_and_climber_stay"]),
        ("(1+1)", (np.inf, 100), ["truncation_and_climber_stay"]),
    ],
)
def test_each_funnel_claim_can_fail(monkeypatch, name, outcome, refuted):
    made_up(monkeypatch, lambda x: outcome if name in x else as_reported(x))
    verdicts = check("funnel")
    del verdicts["funnel.enclosures_hold_in_figure_3"]
    failed = {key: x.status for key, x in verdicts.items() if x.status is not Status.CONSISTENT}
    assert failed == {f"funnel.{claim}": Status.REFUTED for claim in refuted}


@pytest.mark.parametrize(("upper", "status"), [(1e9, Status.CONSISTENT), (1e6, Status.REFUTED)])
def test_a_bound_below_figure_3s_runs_is_refuted(monkeypatch, upper, status):
    made_up(monkeypatch, as_reported, upper=upper)
    assert claims("funnel")["funnel.enclosures_hold_in_figure_3"](Lab()).status is status


@pytest.mark.parametrize("slowdown", [0.85, 1.15])
def test_other_medians_than_the_published_ones_are_refuted(monkeypatch, slowdown):
    made_up(monkeypatch, as_reported, slowdown)
    assert published_medians_match(Lab()).status is Status.REFUTED


def test_the_funnel_section_says_what_it_shows(monkeypatch, tmp_path):
    made_up(monkeypatch, as_reported)
    section = funnel_section.section(Lab())
    (chart,) = section.charts
    assert "21.7 for power-law:0.3, χ=4.5" in section.paragraphs[1]  # 10^6/(100² ln 100)
    assert "69% at n = 100" in section.paragraphs[2]  # 217 against 702
    assert "takes 10 times as long" in section.findings[0]
    assert "our reconstruction" in chart.figure.axes[0].get_title()
    assert "Small" in chart.caption
    assert len(chart.data) == 48
    assert save(chart, tmp_path / "funnel.pdf").stat().st_size > 1000


def test_the_full_race_has_the_papers_size(monkeypatch):
    made_up(monkeypatch, as_reported)
    found = funnel.race(Lab(full=True))
    assert list(found.by_n) == [100, 110, 120, 130, 140, 150, 160, 170, 180, 190]
    assert {(len(x), x.algorithm.lam) for x in found.by_n[100]} == {(100, 46051)}
    assert len(found.orderings()) == 40


def test_the_contest_files_each_run_under_its_own_name(monkeypatch, tmp_path):
    monkeypatch.setattr(nk, "SMALL", replace(nk.SMALL, instances=3, lam=40, budget=400))
    lab = Lab(seed=4, store=tmp_path / "runs.db")
    (chart,) = nk_section.section(lab).charts
    assert len(chart.data) == 75
    assert "Smaller than the paper's" in chart.caption
    for row in chart.data:
        algorithm, problem = (
            nk.contestants(40)[row["algorithm"]],
            NK(100, row["k"], row["instance"]),
        )
        assert row["best_fitness"] == sim.single_run(algorithm, problem, 4, 0, 400).best_fitness
    statuses = [x.status for x in check("nk", lab=lab).values()]
    assert statuses == [Status.CONSISTENT] * 2 + [Status.INCONCLUSIVE] * 4


@pytest.mark.parametrize(("sign", "status"), [(1, Status.CONSISTENT), (-1, Status.REFUTED)])
def test_the_nk_claims_point_the_papers_way(monkeypatch, sign, status):
    ranks = {"UMDA": 0, "(1+1) EA": 1, "power law": 2, "(μ,λ) EA": 3, "3-tournament": 4}
    best = {name: sign * (rank + np.linspace(0, 0.9, 12)) for name, rank in ranks.items()}
    monkeypatch.setattr(nk_claims, "contest", lambda lab: nk.Contest(nk.SMALL, {10: best}))
    assert [claim(Lab()).status for claim in list(claims("nk").values())[2:]] == [status] * 4


@pytest.mark.full
def test_the_default_experiments_refute_nothing():
    verdicts = check("funnel", "nk", lab=Lab(workers=2))
    assert {x.status for name, x in verdicts.items() if "funnel" in name} == {Status.CONSISTENT}
    assert Status.REFUTED not in {x.status for x in verdicts.values()}
