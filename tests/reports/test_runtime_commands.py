import json

import pytest

import reports
import theory
import verify
import verify.errata
from theory import EA, Jump, LeadingOnes, PowerLaw

BOUND = "bound jump --n 20 --r 3 --selection power-law:0.3 --lam 2000"


def strict_json(text):
    def refuse(constant):
        raise ValueError(constant)

    return json.loads(text, parse_constant=refuse)


def test_the_command_gives_the_librarys_bound(evobound):
    status, output, errors = evobound(
        "bound JUMP --n 2e1 --r 3 --selection PowerLaw:.3 --lam 2_000 --json"
    )
    assert (status, errors) == (0, "")
    assert (
        strict_json(output)["value"]
        == theory.runtime_bound(EA(PowerLaw(0.3), 2000), Jump(20, 3)).value
    )


def test_the_command_gives_both_sides_under_any_mutation(evobound, tmp_path):
    line = "bound cliff --n 12 --selection tournament:3 --lam 20 --mutation heavy-tailed:1.5"
    ea = EA(theory.Tournament(3), 20, mutation=theory.HeavyTailed(1.5))
    both, path = theory.runtime_enclosure(ea, theory.Cliff(12)), tmp_path / "both.json"
    assert evobound(line, "--certificate", path)[:2] == (0, f"{both}\n")
    status, output, _ = evobound("check", path)
    assert (status, "proves E[T] ≥" in output, "proves E[T] ≤" in output) == (0, True, True)
    found = strict_json(evobound(line, "--json")[1])
    assert (found["lower"]["value"], found["value"]) == both.mean
    assert strict_json(evobound(line, "--side", "lower", "--json")[1])["value"] == both.lower.value


def test_compare_names_the_faster(evobound, tmp_path):
    line = "compare jump --n 20 --r 4 --algorithm one-plus-one --mutation heavy-tailed --out"
    found = strict_json(evobound(line, tmp_path / "a.svg", "--json")[1])
    assert found["faster"] == "OnePlusOne(mutation=HeavyTailed(exponent=1.5))"
    assert found["factor"] == pytest.approx(5.24, abs=0.01)
    assert (tmp_path / "a.svg").stat().st_size


def test_a_certificate_replaces_only_a_certificate(evobound, tmp_path):
    store = tmp_path / "results.db"
    store.write_bytes(b"SQLite format 3\0")
    status, _, errors = evobound(BOUND, "--method", "classic", "--certificate", store)
    assert (status, "results.db" in errors, store.read_bytes()) == (2, True, b"SQLite format 3\0")
    for _ in range(2):
        assert evobound(BOUND, "--method", "classic", "--certificate", tmp_path / "a")[0] == 0


@pytest.mark.parametrize("form", [[], pytest.param(["--json"], marks=pytest.mark.full)])
def test_a_remedy_of_thousands_of_digits_is_printed(evobound, form):
    line = "bound onemax --n 6000 --selection power-law:0.99 --lam 1000 --chi 60 --side upper"
    status, output, _ = evobound(line, *form)
    assert (status, "does not apply" in output) == (0, True)


def test_json_holds_numbers_beyond_floats_and_remedies(evobound):
    line = "bound jump --n 1000 --r 150 --selection power-law:0.5 --method power-law --json --lam"
    assert strict_json(evobound(line, "1e6")[1])["value"].endswith("e451")
    failed = strict_json(evobound(line, "100")[1])
    assert (failed["value"], failed["conditions"]["G3"]["status"]) == (None, "fails")
    assert failed["remedy"]["least_lam"] > 100


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (BOUND.replace(":0.3", ":1"), "0 < c < 1, not 1"),
        (BOUND + " --chi 21", "chi ≤ 10, not 21"),
        (BOUND + " --chi nan", "not nan"),
        (BOUND.replace("2000", "0"), "not 0"),
        (BOUND.replace("2000", "2.5"), "whole number"),
        (BOUND.replace("r 3", "r 21"), "r ≤ 20, not 21"),
        (BOUND + " --method best", "power-law, classic, chain, marginals, exact"),
        (BOUND + " --certificate /dev/null/x.json", "/dev/null"),
        ("bound jumb --n 5 --selection tournament:2 --lam 5", "did you mean jump"),
        ("bound onemax --n 5 --lam 5", "needs a value for selection"),
        (BOUND + " --side sideways", "upper, lower, both"),
        (BOUND + " --side both --method chain", "not both"),
        (BOUND + " --side lower --out a.pdf", "draws both sides"),
        (BOUND + " --out a.jpg", "a.jpg"),
        (BOUND + " --mutation flips:21", "n must be at least"),
        ("compare onemax --n 5 --algorithm one-plus-one --against tournament:2", "lam"),
        ("advise nk --n 20 --k 2", "known levels"),
        ("advise onemax --n 5 --chi 1 --mutation flips", "not both"),
        ("advise onemax --n 5 --alpha 0.5", "together"),
        ("verify runtimes", "did you mean runtime"),
        ("report --out /dev/null/x", "/dev/null/x"),
        ("report --study missing.db", "missing.db"),
        ("check missing.json", "missing.json"),
    ],
)
def test_bad_input_gets_one_line(evobound, line, named):
    status, output, errors = evobound(line)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert named in errors


@pytest.mark.parametrize("method", ["power-law", "classic", "chain"])
def test_a_certificate_through_the_command(evobound, tmp_path, method):
    path = tmp_path / "bound.json"
    evobound(BOUND, "--method", method, "--certificate", path)
    saved = json.loads(path.read_text())
    path.write_text(json.dumps(saved), "utf-8-sig")
    assert evobound("check", path)[0] == 0
    path.write_text(json.dumps(saved | {"bound": saved["bound"] * 0.99}))
    status, output, _ = evobound("check", path)
    assert (status, "rejected" in output) == (1, True)
    path.write_text('{"bound": 1, ' + json.dumps(saved)[1:])
    status, _, error = evobound("check", path)
    assert (status, "'bound' stands 2 times" in error) == (2, True)


def test_a_fixed_budget(evobound):
    line = "progress onemax --n 8 --algorithm one-plus-one --mutation flips --budget 1 --budget 10"
    # Each bit is still zero after t steps with the chance (1 − 1/n)^t / 2.
    expected = [8 - 4 * (7 / 8) ** t for t in (0, 9)]
    found = strict_json(evobound(line, "--json")[1])["best_fitness"]
    for (least, most), true in zip(found, expected, strict=True):
        assert least <= true <= most < 1.001 * least
    assert "expected best fitness" in evobound(line)[1]
    assert evobound(line, "--budget", 0)[0] == 2


def test_verify_exits_with_1_on_a_refuted_claim(evobound, monkeypatch):
    def low_bound(lab):
        return verify.check_bound(EA(PowerLaw(0.3), 50), LeadingOnes(20), bound=100)

    def capped(lab):
        return verify.check_bound(EA(PowerLaw(0.3), 50), LeadingOnes(20), budget=100)

    monkeypatch.setattr("verify.suite.claims", lambda topic: {"runtime.capped": capped})
    status, output, _ = evobound("verify runtime")
    assert (status, "1 inconclusive" in output) == (0, True)
    monkeypatch.setattr("verify.suite.claims", lambda topic: {"runtime.low_bound": low_bound})
    status, output, _ = evobound("verify runtime --json")
    assert (status, strict_json(output)["runtime.low_bound"]["status"]) == (1, "refuted")


@pytest.mark.parametrize(
    "options", [{}, {"budget": 100}, {"bound": 1e6}, {"method": "power-law"}], ids=str
)
def test_a_verdict_is_saved_by_its_suffix(tmp_path, options):
    verdict = verify.check_bound(EA(PowerLaw(0.3), 50), LeadingOnes(20), runs=20, **options)
    assert reports.save(verdict, tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    pdf = reports.save(verdict, tmp_path / "new" / "a.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Type3" not in pdf
    with pytest.raises(ValueError, match=r"\.pdf, \.png"):
        reports.save(verdict, tmp_path / "a.jpg")


@pytest.mark.full
def test_a_sweep_with_astronomical_bounds_says_so(tmp_path):
    problems = [Jump(10, 2), Jump(200, 80)]
    result = verify.sweep(EA(PowerLaw(0.4), 60), problems, runs=5, budget=5000)
    figure = reports.draw(result)
    assert "r=2/80" in figure.get_suptitle()
    assert any("off scale at n=200" in x.get_text() for x in figure.legends[0].texts)
    reports.save(figure, tmp_path / "a.png")
    reports.save(
        verify.sweep(EA(PowerLaw(0.4), 60), problems[1:], runs=5, budget=5000), tmp_path / "b.png"
    )
