import json

import pytest
from matplotlib.mathtext import MathTextParser

import theory
import verify
from reports.sections.takeover import section


@pytest.fixture(scope="module")
def lab():
    return verify.Lab()


def test_every_claim_is_consistent(lab):
    verdicts = verify.check("takeover", lab=lab)
    assert not {name: x for name, x in verdicts.items() if x.status != "consistent"}


def test_the_section_has_its_figures_and_formulas_that_typeset(lab):
    part = section(lab)
    assert len({chart.name for chart in part.charts}) == 9
    assert all(chart.rows and chart.caption for chart in part.charts)
    assert "28.1 before the law" in part.paragraphs[1]
    for formula in part.formulas.values():
        assert MathTextParser("path").parse(f"${theory.latex(formula)}$").width < 400


def test_the_command_gives_the_regimes_and_the_finite_answer(evobound):
    status, out, _ = evobound("takeover --ratio 1.1 --size 1e2 --runs 200")
    assert status == 0
    for text in ("96.4245", "growth", "7.27254", "exact chain", "of 200 runs"):
        assert text in out


def test_a_schedule_as_json_and_as_a_figure(evobound, tmp_path):
    line = "takeover --ratio 1.1 --size 100 --at 10:inject=50 --at 20:Ratio=1.5 --share-at 10"
    path = tmp_path / "band.png"
    status, out, _ = evobound(f"{line} --inject-at 5 --by 29 --json --figure", path)
    (population,) = json.loads(out)["populations"]
    copies = 100 * 1.1**10 / (99 + 1.1**10)
    assert population["shares"][0]["share"] == pytest.approx((copies + 50) / 150)
    events = [theory.At(10, inject=50), theory.At(20, ratio=1.5)]
    helped = [*events, theory.At(5, inject=population["injection"]["value"])]
    assert theory.Schedule(1.1, 100, events=helped).takeover_time().generation == 29
    assert sum(end["runs"] for end in population["simulated"].values()) == 2000
    assert (status, path.read_bytes()[1:4]) == (0, b"PNG")


def test_selections_side_by_side_beyond_the_simulator(evobound):
    _, out, _ = evobound("takeover --ratio 0.5 --selection Tournament:2 --size 1e17")
    for text in ("is lost", "tournament:2", "1 − 1e-17", "Not computed"):
        assert text in out


def test_stopped_runs_are_shown(evobound):
    _, out, _ = evobound("takeover --ratio 1 --size 1e6 --start 0.5 --generations 10 --runs 50")
    for text in ("never", "undecided   50 of 50 runs", "stopped early"):
        assert text in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("takeover --size 10", "--ratio"),
        ("takeover --ratio -1 --size 10", "ratio"),
        ("takeover --ratio 1,1 --size 10", "without commas"),
        ("takeover --ratio 2 --size 1", "size"),
        ("takeover --ratio 2 --size 10 --start 2", "start"),
        ("takeover --ratio 2 --size 10 --at 1:withdraw=5", "withdraw at generation 1"),
        ("takeover --ratio 2 --size 10 --at inject=5", "GENERATION:NAME=VALUE"),
        ("takeover --ratio 2 --size 10 --by 5", "together"),
        ("takeover --ratio 2 --size 10 --figure x.gif", "must end in .pdf"),
    ],
)
def test_bad_input_is_one_line(evobound, line, message):
    status, out, err = evobound(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
