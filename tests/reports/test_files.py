"""The one rule: a named figure may be replaced, and any other file only if it is evobound's."""

import errno
import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import reports
from reports.files import (
    CERTIFICATE,
    EXPORT,
    FIGURE,
    FOLDER,
    LEDGER,
    NAMED_FIGURE,
    REPORT,
    replacing,
    target,
)
from reports.saving import write_figure
from tests.stores import stored

KINDS = (CERTIFICATE, EXPORT, FIGURE, REPORT)


def write(path, kind, text="ours"):
    with replacing(path, kind) as draft:
        draft.write_text(text)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def may_write(path, kind):
    try:
        return bool(target(path, kind))
    except ValueError:
        return False


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return stored(tmp_path_factory.mktemp("store") / "results.db", lam=20, runs=3)


@pytest.mark.parametrize("kind", KINDS)
def test_only_our_own_bytes_of_the_same_kind_and_name_are_replaced(tmp_path, kind):
    path = tmp_path / "ours"
    write(path, kind)
    write(path, kind, "ours again")
    assert [x for x in KINDS if may_write(path, x)] == [kind]
    assert not may_write(shutil.copy(path, tmp_path / "the user's copy"), kind)
    path.write_text("ours agaim")
    with pytest.raises(ValueError, match="has been changed since"):
        write(path, kind)
    assert path.read_text() == "ours agaim"


def test_a_file_that_is_edited_during_the_work_is_kept(tmp_path):
    path = tmp_path / "runs.csv"
    write(path, EXPORT)

    def edit_meanwhile():
        with replacing(path, EXPORT) as draft:
            draft.write_text("new")
            path.write_text("mine")

    with pytest.raises(ValueError, match="has been changed since"):
        edit_meanwhile()
    assert path.read_text() == "mine"


@pytest.mark.parametrize("kind", [*KINDS, NAMED_FIGURE])
def test_a_private_file_stays_private(tmp_path, kind):
    write(tmp_path / "x", kind)
    (tmp_path / "x").chmod(0o600)
    before = (tmp_path / "x").stat().st_mode
    write(tmp_path / "x", kind, "new")
    assert ((tmp_path / "x").read_text(), (tmp_path / "x").stat().st_mode) == ("new", before)


def test_a_figure_that_the_user_saved_is_theirs(tmp_path):
    path = reports.save(Figure(figsize=(6.8, 2)), tmp_path / "fig-ecdf.png")
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="not a figure that evobound drew"):
        write_figure(Figure(), path, FIGURE)
    assert contents(tmp_path) == before
    assert LEDGER not in before


def test_a_figure_does_not_take_the_certificates_place(evobound, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = "bound onemax --n 9 --algorithm one-plus-one --certificate z.svg --out ./z.svg"
    status, _, error = evobound(line)
    assert (status, contents(tmp_path)) == (2, {})
    assert "must be different files" in error


def test_a_store_is_spared_whatever_its_name(store, tmp_path):
    path = shutil.copy(store, tmp_path / "results.pdf")
    assert not [kind for kind in (NAMED_FIGURE, CERTIFICATE, FOLDER) if may_write(path, kind)]


@pytest.mark.parametrize(
    "name", ["report.pdf", "verdicts.json", "study-ecdf.png", "study-ecdf.csv"]
)
def test_a_report_spares_each_file_of_the_users(evobound, store, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text('{"mine": 1}')
    status, _, error = evobound("report --bounds 0 --out . --study", store)
    assert (status, contents(tmp_path)) == (2, {name: b'{"mine": 1}'})
    assert f"{name} exists and is not" in error


def test_a_report_replaces_an_earlier_one_but_not_edited_data(evobound, store, tmp_path):
    for _ in range(2):
        assert evobound("report --bounds 0 --study", store, "--out", tmp_path)[0] == 0
    with (tmp_path / "study-ecdf.csv").open("a") as file:
        file.write("my own row\n")
    assert not may_write(tmp_path / "study-ecdf.csv", REPORT)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert reports.save(Figure(), "~/x.pdf") == tmp_path / "home/x.pdf"
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["home", "x.pdf"]


def test_a_link_stays_and_leads_to_the_new_file(tmp_path):
    (tmp_path / "link.json").symlink_to("real.json")
    for text in ("first", "second"):
        write(tmp_path / "link.json", CERTIFICATE, text)
    assert (tmp_path / "link.json").is_symlink()
    assert (tmp_path / "real.json").read_text() == "second"


def test_an_empty_folder_is_filled_and_not_replaced(tmp_path):
    before = tmp_path.stat().st_ino
    with replacing(tmp_path, FOLDER) as draft:
        (draft / "set").mkdir(parents=True)
    assert (tmp_path.stat().st_ino, list(tmp_path.iterdir())) == (before, [tmp_path / "set"])
    assert not may_write(tmp_path, FOLDER)
    assert not may_write(tmp_path, CERTIFICATE)


@pytest.mark.parametrize("command", ["plot --out out/fig.pdf", "report --out out --study"])
def test_a_full_disk_is_one_line_and_loses_nothing(evobound, store, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert evobound(command, store, "--bounds", 0)[0] == 0
    before = contents(tmp_path / "out")

    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    status, _, error = evobound(command, store, "--bounds", 0)
    assert (status, error.count("\n")) == (2, 1)
    assert "could not be written: No space left on device" in error
    assert ".writing" not in error
    assert contents(tmp_path / "out") == before
    assert len(list((tmp_path / "out").iterdir())) == len(before)
