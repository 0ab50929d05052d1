import csv
import json
import subprocess
from shutil import which

import pytest
from PIL import Image

from reports.chart import Chart, canvas
from reports.document import typeset
from reports.files import LEDGER
from reports.sections import Section
from tests.stores import stored
from verify.verdicts import Evidence, Kind, Status, Verdict

TEXT = '#read("x") $_50%'


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_report_is_whole_and_repeatable_and_a_failure_leaves_it_so(
    evobound, tmp_path, monkeypatch
):
    (tmp_path / "mine.txt").write_text("kept")
    store, out = stored(tmp_path / "results.db"), tmp_path / "out"
    assert evobound("report --study", store, "--out", out)[0] == 0
    first = contents(out)
    figures = {name.removesuffix(".png") for name in first if name.endswith(".png")}
    expected = {f"{name}.{suffix}" for name in figures for suffix in ("pdf", "png", "csv")}
    assert figures
    assert set(first) == expected | {"report.pdf", "verdicts.json", LEDGER}
    assert all(verdict["status"] for verdict in json.loads(first["verdicts.json"]).values())

    evobound("report --study", store, "--out", tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in first} == first
    assert (tmp_path / "mine.txt").read_text() == "kept"

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("reports.document.typeset", interrupted)
    assert (
        evobound("report --study", stored(tmp_path / "other.db", title="other"), "--out", out)[0]
        == 130
    )
    assert contents(out) == first


@pytest.mark.skipif(not which("pdftotext"), reason="needs pdftotext")
def test_a_users_text_stays_text(evobound, tmp_path):
    store = stored(tmp_path / "results.db", title=TEXT, label="=" + TEXT)
    assert evobound("report --study", store, "--out", tmp_path)[0] == 0
    shown = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert shown.startswith(TEXT)
    for path in tmp_path.glob("*.csv"):
        assert {row["label"] for row in csv.DictReader(path.read_text("utf-8").splitlines())} == {
            "'=" + TEXT
        }


def test_a_topics_report_typesets_its_formulas(evobound, tmp_path):
    status, output, _ = evobound("report lemmas --json --out", tmp_path)
    assert status == 0
    assert json.loads(output)["verdicts"] == json.loads(
        (tmp_path / "verdicts.json").read_text("utf-8")
    )
    assert b"/Type3" not in (tmp_path / "report.pdf").read_bytes()


def test_someone_elses_report_is_not_replaced(evobound, tmp_path):
    (tmp_path / "report.pdf").write_text("my draft")
    assert evobound("report lemmas --out", tmp_path)[0] == 2
    assert contents(tmp_path) == {"report.pdf": b"my draft"}


def test_the_main_job(evobound, tmp_path):
    assert evobound("report runtime --workers 1 --out", tmp_path)[0] == 0
    verdicts = json.loads((tmp_path / "verdicts.json").read_text("utf-8"))
    assert {verdict["status"] for verdict in verdicts.values()} == {"consistent"}
    for problem in ("leadingones", "onemax", "jump"):
        assert (tmp_path / f"runtime-{problem}.png").exists()
        for row in csv.DictReader(
            (tmp_path / f"runtime-{problem}.csv").read_text("utf-8").splitlines()
        ):
            assert (
                float(row["mean_low"]) < float(row["chain_bound"]) < float(row["power-law_bound"])
            )


@pytest.mark.skipif(not which("pdftotext"), reason="needs pdftotext")
def test_the_first_page_has_the_findings_the_doubts_and_the_contents(tmp_path):
    statuses = [Status.INCONCLUSIVE] * 30 + [Status.CONSISTENT] * 60 + [Status.REFUTED]
    verdicts = {
        f"{'ab'[i % 2]}.{i}": Verdict(f"Claim-{i}.", "us", Kind.IDENTITY, Evidence.SYMBOLIC, status)
        for i, status in enumerate(statuses)
    }
    lead = Chart("lead", canvas()[0], "The leading figure.", [])
    sections = {
        "a": Section("Apples", [], findings=["Apples fall."], lead=lead).render(tmp_path),
        "b": Section("Pears", [], findings=["So do pears."]).render(tmp_path),
    }
    typeset("Title", verdicts, sections, {}, tmp_path)
    shown = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    first, _, rest = shown.partition("\f")
    parts = [
        "Apples fall",
        "So do pears",
        "leading figure",
        "refuted: Claim-90",
        "Claim-0",
        "Pears",
    ]
    assert sorted(parts, key=first.index) == parts
    assert "30 inconclusive" in first
    assert "Claim-40." not in first
    assert rest.index("Claim-90.") < rest.index("Claim-1.")  # by topic


@pytest.mark.parametrize("title", ["plain", "种群"])
def test_a_figure_has_its_size_and_resolution_whoever_writes_it(title, tmp_path):
    figure, axes = canvas(width=3, height=2)
    axes.set_title(title)
    Section("", [], charts=[Chart("figure", figure)]).render(tmp_path)
    with Image.open(tmp_path / "figure.png") as image:
        assert (image.size, round(image.info["dpi"][0])) == ((600, 400), 200)
    assert b"/Type3" not in (tmp_path / "figure.pdf").read_bytes()
