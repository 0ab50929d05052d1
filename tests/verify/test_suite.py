import subprocess
import sys
from types import SimpleNamespace

import sim
from verify import Lab, Status, check
from verify.claims.valleys import Valley
from verify.suite import claims


def test_the_papers_load_only_when_asked_for():
    script = """if True:
        import sys, verify
        papers = ("verify.claims.", "verify.errata", "verify.funnel", "verify.nk")
        assert not [name for name in sys.modules if name.startswith(papers)]
        for name in ("errata", "funnel", "nk", "takeover", "threshold"):
            assert getattr(verify, name) is sys.modules[f"verify.{name}"]
        assert not hasattr(verify, "nothing")
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_topics_side_by_side_give_the_same_verdicts_and_say_what_is_in_hand():
    said = []
    lab = Lab(workers=2, progress=lambda *step: said.append(step))
    assert check("errata", "lemmas", lab=lab) == check("lemmas", "errata")
    assert ("checking lemmas", 0, 1) in said
    shares = [done for _, done, total in said if total == 100]
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 100


def test_a_valley_is_less_fit_than_the_optimum_before_it():
    expected = {
        "shallow": [0, 1, 2, 0.5, 1.5, 5, 6],
        "deep": [0, 1, 2, -3, -2, 5, 6],
        "deceptive": [0, 1, 2, -3, -4, 5, 6],
    }
    assert {x: Valley(6, 2, 3, x).problem.by_ones.tolist() for x in expected} == expected


def test_an_exact_runtime_that_is_too_low_on_one_side_is_refuted(monkeypatch):
    def enclosure(algorithm, problem):
        true = sim.exact_runtime(algorithm, problem)
        return SimpleNamespace(mean=(true, true / 2))

    monkeypatch.setattr("theory.runtime_enclosure", enclosure)
    assert claims("runtime")["runtime.single_parents_are_exact"](Lab()).status is Status.REFUTED
