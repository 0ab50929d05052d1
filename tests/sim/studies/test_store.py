import math
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.studies import Cell, Study, collect, open_store, read_study, run_study
from sim.studies.store import FORMAT, format_of
from tests.stores import contents, query, small, stored
from theory import (
    EA,
    NK,
    UMDA,
    Cliff,
    HeavyTailed,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Objective,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    PowerLaw,
    Ranking,
)

RELEASED = Path(__file__).parents[2] / "released" / "store_1.sqlite"
COLUMNS = ("runtime", "solved", "evaluations", "best_fitness", "best_string")
PAIRS = [
    (EA(PowerLaw(0.3), 20), Jump(12, 2)),
    (EA(PowerLaw(0.3), 20), LeadingOnes(12)),
    (OnePlusOne(), LeadingOnes(20)),
    (UMDA(20, 4), NK(12, 3)),
    (MuPlusLambda(3, 5, mutation=HeavyTailed()), Cliff(12)),
    (OneCommaLambda(5), OneMax(30)),
]


def assert_same(found, expected):
    assert (found.algorithm, found.problem) == (expected.algorithm, expected.problem)
    for name in COLUMNS:
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)


@pytest.mark.parametrize("name", [None, "runs.db", "new folder/50% #1?.db"])
def test_collect_gives_what_the_simulator_gives(tmp_path, name):
    pairs = [*PAIRS, PAIRS[0]]
    found = collect(pairs, 30, 7, 300, name and tmp_path / name)
    assert 0 < found[0].solved.sum() < 30
    for runs, pair in zip(found, pairs, strict=True):
        assert_same(runs, sim.run(*pair, runs=30, seed=7, budget=300))
    assert name is None or (tmp_path / name).is_file()


def test_only_what_is_new_is_computed(tmp_path):
    store, reports = tmp_path / "runs.db", []
    assert run_study(small(), store) == 16
    assert run_study(small(), store) == 0
    assert run_study(small(runs=3, chi="1.0", title="New"), store) == 0
    larger = small(lam=[30, 40, 20], runs=10)
    assert run_study(larger, store, progress=lambda *x: reports.append(x)) == 14
    assert (reports[0], reports[-1]) == (("runs", 0, 14), ("runs", 14, 14))
    run_study(larger, tmp_path / "fresh.db")
    assert contents(store) == contents(tmp_path / "fresh.db")
    assert run_study(small(seed=2), store) == 16


def test_stored_runs_are_read_and_not_run_again(tmp_path):
    store = tmp_path / "runs.db"
    collect(PAIRS[:1], 1500, 1, 300, store)
    query(store, "UPDATE runs SET best_fitness = -run")
    query(store, "DELETE FROM runs WHERE run = 1200")
    (runs,) = collect(PAIRS[:1], 1400, 1, 300, store)
    assert np.flatnonzero(runs.best_fitness != -np.arange(1400)).tolist() == [1200]


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("budgets", [(200, 310, 5000), (5000, 310, 200)])
def test_another_budget_gives_the_runs_of_a_fresh_study(tmp_path, pair, budgets):
    for budget in budgets:
        (runs,) = collect([pair], 30, 1, budget, tmp_path / "runs.db")
        assert_same(runs, sim.run(*pair, runs=30, seed=1, budget=budget))


def test_another_budget_reuses_exactly_the_solved_runs_that_it_pays_for(tmp_path):
    store = stored(tmp_path / "runs.db", runs=40, budget=400)
    ((solved, cheap),) = query(store, "SELECT count(runtime), sum(evaluations <= 280) FROM runs")
    assert 0 < cheap < solved < 80
    assert run_study(small(runs=40, budget=280), store) == 80 - cheap
    assert run_study(small(runs=40, budget=10**5), store) == 80 - solved


def test_runs_beyond_a_gap_are_not_counted(tmp_path):
    store = stored(tmp_path / "runs.db", lam=20)
    query(store, "DELETE FROM runs WHERE run = 5")
    with open_store(store) as opened:
        (entry,) = opened.entries()
        assert len(opened.runs(entry.id, entry.cell, entry.planned)) == 5


@pytest.mark.parametrize(
    "pair",
    [
        (EA(Ranking(lambda g: g**0.5), 20), OneMax(8)),
        (EA(PowerLaw(0.5), 20), Objective(8, lambda x: x.sum(axis=1), 8)),
    ],
)
def test_what_has_no_name_runs_only_without_a_store(tmp_path, pair):
    assert_same(collect([pair], 3, 1, 10**5)[0], sim.run(*pair, 3, 1, 10**5))
    with pytest.raises(ValueError, match="store=None"):
        collect([pair], 3, 1, 10**5, tmp_path / "runs.db")
    assert not list(tmp_path.iterdir())


def foreign_database(path):
    query(path, "PRAGMA journal_mode = WAL")
    query(path, "CREATE TABLE runs (x)")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("my thesis"), "is not an evobound store"),
        (foreign_database, "is not an evobound store"),
        (lambda path: query(stored(path), "PRAGMA user_version = 4"), "format 4.*newer version"),
    ],
)
def test_other_files_are_refused_untouched(tmp_path, make, message):
    make(path := tmp_path / "file.db")
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        run_study(small(seed=5), path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_reading_creates_nothing(tmp_path):
    with pytest.raises(ValueError, match="does not exist"), open_store(tmp_path / "typo.db"):
        pass
    assert not list(tmp_path.iterdir())


def test_a_damaged_store_is_an_error_that_names_it(tmp_path):
    store = stored(tmp_path / "runs.db")
    store.write_bytes(store.read_bytes()[:5000])
    with pytest.raises(OSError, match=r"runs\.db cannot be used"):
        run_study(small(), store)


def test_a_store_of_format_1_opens_and_grows(tmp_path):
    with closing(sqlite3.connect(store := tmp_path / "old.db")) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text())
    before = store.read_bytes()
    with open_store(store) as opened:
        first, second = opened.entries()
        assert first.cell == Cell(EA(PowerLaw(0.5), 10, "1/3"), Jump(8, 2), 1, 100)
        assert (first.planned, first.title, first.label) == (2, "An old study", "mine")
        assert list(opened.each_run(first.id, traced=True)) == [
            (0, sim.Run(30, True, 40, 8, ((1, 4), (10, 7), (40, 8))), "0.1.0"),
            (1, sim.Run(math.inf, False, 100, 7, ((1, 7),)), "0.1.0"),
        ]
        assert second.cell == Cell(UMDA(10, 2), NK(8, 3, 5), 2, 20)
    assert store.read_bytes() == before
    (runs,) = collect([(first.cell.algorithm, first.cell.problem)], 3, 1, 100, store)
    assert runs.runtime[:2].tolist() == [30, math.inf]
    assert query(store, "SELECT (SELECT count(*) FROM cells), count(*) FROM runs") == [(2, 4)]
    assert format_of(store) == FORMAT == 3
    with open_store(store) as opened:
        assert opened.entries() == [replace(first, planned=3), second]


def test_a_released_store_keeps_every_row_through_its_migration(tmp_path):
    store = Path(shutil.copy(RELEASED, tmp_path))
    runs, texts = contents(store), query(store, "SELECT id, title, label FROM cells")
    with open_store(store) as opened:
        entries = opened.entries()
    assert format_of(store) == 1
    assert run_study(Study(tuple(entry.cell for entry in entries), runs=4), store) == len(entries)
    assert format_of(store) == 3
    assert [row for row in contents(store) if row[3] < 3] == runs
    assert query(store, "SELECT id, title, label FROM cells") == texts
    with open_store(store) as opened:
        assert opened.entries() == [replace(entry, planned=4) for entry in entries]


def test_a_migration_that_fails_leaves_the_old_store(tmp_path, monkeypatch):
    with closing(sqlite3.connect(store := tmp_path / "old.db")) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text())
    before = store.read_bytes()
    monkeypatch.setattr("sim.studies.store._REGISTER", "SELECT no_such_column")
    with pytest.raises(OSError, match="cannot be used"):
        run_study(small(), store)
    assert store.read_bytes() == before


def test_asking_for_the_format_keeps_the_lock(tmp_path):
    store = stored(tmp_path / "runs.db")
    intruder = "import sqlite3, sys\n"
    intruder += "sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect(store)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert format_of(store) == FORMAT
        done = subprocess.run([sys.executable, "-c", intruder, store], capture_output=True)
    assert b"locked" in done.stderr


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    run_study(small(), "~/runs.db")
    (tmp_path / "home" / "a.toml").write_text('problem="onemax"\nn=5\nalgorithm="one-plus-one"')
    assert read_study("~/a.toml").size == 100
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def curves_in(store):
    with open_store(store) as opened:
        return [[(x.label, dict(x.formulas)) for x in entry.curves] for entry in opened.entries()]


def test_collect_keeps_titles_labels_and_formulas(tmp_path):
    store = stored(tmp_path / "runs.db", lam="n", title="Mine", label="A")
    collect([(EA(PowerLaw(0.3), lam), OneMax(20)) for lam in (20, 30)], 8, 1, 10**5, store)
    assert query(store, "SELECT title, label FROM cells") == [("Mine", "A"), ("", "")]
    assert curves_in(store) == [[("A", {"lam": "n"})], [("", {})]]


def test_a_study_renames_its_own_curve_and_takes_nothing_from_another(tmp_path):
    store = stored(stored(tmp_path / "runs.db", label="old"), label="A")
    assert curves_in(store) == [[("A", {})]] * 2
    stored(store, lam=[40, 60], label="B")
    assert curves_in(store) == [[("A", {})], [("A", {}), ("B", {})], [("B", {})]]


def test_the_best_string_is_kept(tmp_path):
    store = stored(tmp_path / "runs.db", problem="leadingones", n=[8, 13], lam=10, budget=40)
    with open_store(store) as opened:
        for entry in opened.entries():
            for index, run, _ in opened.each_run(entry.id, traced=True):
                assert run.best_string.tolist() == entry.cell.run(index).best_string.tolist()


def test_a_stored_umda_keeps_its_mu(tmp_path):
    store = shutil.copy(RELEASED, tmp_path)
    keys = {"algorithm": "umda", "selection": None, "n": 12, "lam": 100, "runs": 3, "budget": 4000}
    assert run_study(small(**keys, ratio=Decimal("3.3333333333333335")), store) == 3
    with open_store(store) as opened:
        assert [entry.cell.algorithm.mu for entry in opened.entries()[-2:]] == [29, 30]
