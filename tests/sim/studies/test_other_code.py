"""Whatever code made a store's runs, which of them are kept does not depend on their outcome."""

import logging

import numpy as np
import pytest

import sim
from sim.studies import Cell, collect, open_store, run_study
from sim.studies import running as running_module
from sim.studies import store as store_module
from tests.stores import contents, query, small, stored
from theory import Jump, OnePlusOne, runtime_enclosure
from verify.studies import examine

PAIR = OnePlusOne(), Jump(12, 3)
JUMP = {"problem": "jump", "n": 12, "r": 3, "algorithm": "one-plus-one"}
JUMP |= {"selection": None, "lam": None, "runs": 40}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs.db"


@pytest.fixture
def as_other_code(monkeypatch):
    """Call something as a commit would that has our version number, and other random numbers."""
    version, _ = store_module.this_code()

    def run(cell, index):
        return sim.single_run(cell.algorithm, cell.problem, cell.seed + 99, index, cell.budget)

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(Cell, "run", run)
            for module in (store_module, running_module):
                patch.setattr(module, "this_code", lambda: (version, "other"))
            return function(*arguments, **options)

    return call


def test_a_larger_budget_gives_the_true_mean(store, as_other_code):
    as_other_code(collect, [PAIR], 2000, 1, 2500, store)
    (runs,) = collect([PAIR], 2000, 1, 10**6, store)
    error = runs.runtime.std() / np.sqrt(len(runs))
    assert abs(runs.runtime.mean() - runtime_enclosure(*PAIR).mean.most) < 4 * error < 400


def test_an_interrupted_change_of_budget_has_not_stored_the_fast_runs_first(store):
    def interrupt(task, done, total):
        if done:
            raise KeyboardInterrupt

    stored(store, **JUMP, budget=2500)
    with pytest.raises(KeyboardInterrupt):
        run_study(small(**JUMP), store, progress=interrupt)
    indices = [index for (index,) in query(store, "SELECT run FROM runs WHERE cell = 2")]
    assert indices == list(range(len(indices))) != list(range(40))


def test_the_gaps_of_other_code_are_not_filled_with_new_draws(store, tmp_path, as_other_code):
    as_other_code(stored, store, **JUMP)
    query(store, "DELETE FROM runs WHERE run >= 5 AND runtime > 2500")
    kept = contents(store)
    gap = next(i for i, row in enumerate(kept) if row[3] != i)
    assert run_study(small(**JUMP), store) == 40 - gap
    assert contents(store) == kept[:gap] + contents(stored(tmp_path / "fresh.db", **JUMP))[gap:]
    assert query(store, "SELECT count(*) FROM set_aside") == [(len(kept) - gap,)]


def as_format_2(store, first, second, version):
    """Give cells of the ``second`` budget the solved runs of the first, as release 0.2.0 did."""
    query(store, f"UPDATE runs SET version = '{version}' WHERE fingerprint = 'other'")
    query(store, "DROP TABLE set_aside")
    query(store, "ALTER TABLE runs DROP COLUMN fingerprint")
    query(store, "PRAGMA user_version = 2")
    query(
        store,
        f"""REPLACE INTO runs
        SELECT this.id, run, runtime, evaluations, best_fitness, version, improvements, best_string
        FROM cells AS this JOIN cells AS other USING (configuration, seed)
            JOIN runs ON cell = other.id
        WHERE (other.budget, this.budget) = ({first}, {second}) AND runtime IS NOT NULL""",
    )


@pytest.mark.parametrize("version", ["0.1.0", store_module.this_code()[0]])
@pytest.mark.parametrize("interrupted", [False, True])
def test_a_cell_that_is_biased_already_is_left_out_and_redone(
    store, as_other_code, caplog, version, interrupted
):
    as_other_code(stored, store, **JUMP, budget=2500)
    expected = [row for row in contents(stored(store, **JUMP)) if row[2] == 10**5]
    if interrupted:
        query(store, "DELETE FROM runs WHERE cell = 2")
    as_format_2(store, 2500, 10**5, version)
    before = contents(store)
    with caplog.at_level(logging.WARNING):
        findings = examine(store, bounds=0)
    assert [point.settings["budget"] for point in findings.points] == [2500]
    assert "biased" in findings.remarks[-1]
    assert "biased configurations (1)" in caplog.text
    assert run_study(small(**JUMP), store) == 40
    assert contents(store) == before[:40] + expected
    assert query(store, "SELECT count(*) FROM set_aside") == [(len(before) - 40,)]


def test_cells_of_one_code_under_two_budgets_are_kept(store):
    stored(stored(store, **JUMP, budget=2500), **JUMP)
    as_format_2(store, 2500, 10**5, "unused")
    with open_store(store) as opened:
        assert opened.biased == set()
    # A long study was given up, and a shorter one was run in its place.
    query(store, "DELETE FROM runs WHERE cell = 2 AND run > 10")
    with open_store(store) as opened:
        assert opened.biased == set()
