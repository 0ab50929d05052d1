import json
import math

import pytest


def answer(evobound, line):
    status, out, err = evobound(f"{line} --json")
    assert (status, err) == (0, "")
    return json.loads(out)


def test_the_supremum_with_its_witness(evobound):
    best = answer(evobound, "sparsity --selection Tournament:2 --alpha 1/2")
    assert best["value"] == pytest.approx(0.0687684111956, rel=1e-11)
    assert best["conditions"]["SM2b"]["status"] == "holds"
    text = evobound("sparsity --selection tournament:2 --alpha 0.5")[1]
    assert all(str(x) in text for x in best["witness"].values())


def test_a_witness_keeps_digits_that_a_float_would_lose(evobound):
    witness = answer(evobound, "sparsity --selection tournament:2 --alpha 1e-30")["witness"]
    line = "sparsity --selection tournament:2 --alpha 1e-30 --epsilon {epsilon} --chi {chi}"
    assert answer(evobound, line.format(**witness))["holds"]


def test_the_three_questions(evobound):
    given = "sparsity --alpha 0.5 --epsilon 0.05"
    assert answer(evobound, given)["low"] == pytest.approx(0.6932562)
    given += " --selection tournament:3"
    assert answer(evobound, given)["high"] == pytest.approx(math.log(3))
    escape = answer(evobound, f"{given} --chi 1.09812 --n 100")
    assert (escape["holds"], escape["least_n"]) == (False, 1226)


def test_threshold_predicted_and_simulated(evobound, tmp_path):
    line = "threshold --selection power-law:0.5 --lam 1e4 --chi 5 --n 100 --runs 30 --workers 1"
    found = answer(evobound, f"{line} --figure {tmp_path}/t.png")
    assert found["value"] == pytest.approx(math.log(100))
    assert found["exceeded"]["above"]["status"] == "holds"
    assert found["theorem_12"]["1"]["status"] == "fails"
    assert 4 < found["simulated"]["estimate"]["value"] < 5.5
    assert (tmp_path / "t.png").exists()


def test_the_default_budget_fits_the_climb_of_a_large_population(evobound):
    line = "threshold --selection power-law:0.5 --lam 5e4 --simulate --runs 20 --workers 1"
    found = answer(evobound, line)["simulated"]
    assert 1 < found["estimate"]["value"] / found["predicted"] < 1.2


def test_a_small_population_below_the_threshold_is_not_called_safe(evobound):
    text = evobound("threshold --selection truncation:5 --lam 5 --chi 1 --n 100")[1]
    assert "λ is too small" in text
    assert "above ln α0? No." in text


def test_another_mutation_gets_a_prediction_and_no_theorem_on_bitwise_mutation(evobound):
    line = "threshold --selection tournament:3 --lam 50 --mutation heavy-tailed:1.5 --n 20"
    found = answer(evobound, line)
    assert found["prediction"]["exceeded"]
    assert "exceeded" not in found


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sparsity --selection tournament:3 --alpha 0", "0 < alpha ≤ 1"),
        ("sparsity --selection tournament:3 --alpha 0,5", "without commas"),
        ("sparsity --alpha 0.5", "selection is needed"),
        ("threshold --selection power-law:0.5", "lam is needed"),
        ("threshold --selection tournament:2 --lam 9 --simulate --runs 5", "11 ≤ runs"),
        ("threshold --selection tournament:2 --lam 9 --figure a.gif", "must end in .pdf"),
        ("threshold --selection tournament:2 --lam 9 --mutation flips:1", "n must be given"),
        ("threshold --selection tournament:2 --lam 9 --mutation flips:1 --chi 1", "not both"),
        ("threshold --selection tournament:2 --lam 9 --mutation flips:1 --simulate", "bitwise"),
    ],
)
def test_bad_input_is_one_line(evobound, line, message):
    status, out, err = evobound(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_class_gets_a_number_and_says_what_it_covers(evobound):
    line = "sparsity --selection tournament:3 --alpha 1 --epsilon 0 --chi 1 --n 40 --levels 8"
    near, far = (answer(evobound, f"{line} --lam 5e3 --distance {d}")["value"] for d in (1, 2))
    assert 1e5 < near < 1e6 < far
    text = evobound(f"{line} --budget 1e6")[1]
    assert "λ=1248" in text
    assert "8 levels, a higher level at a distance of at most 1" in " ".join(text.split())
    assert "no λ was found" in evobound(f"{line} --budget 10")[2]
    assert "one of --lam and --budget" in evobound(f"{line} --lam 9 --budget 10")[2]
