"""What the releases wrote and documented. Users rely on it: never edit the files beside this."""

import json
import pkgutil
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import sim
from sim.studies import Cell, Study, open_store, run_study
from theory import check_certificate
from verify.statistics import ALPHA

HERE = Path(__file__).parent
SEEDED = [json.loads(line) for line in (HERE / "seeded_runs.jsonl").read_text("utf-8").splitlines()]


def cell_of(key):
    return Cell.from_settings(json.loads(key) | {"seed": 7, "budget": 3000})


@pytest.mark.parametrize("path", sorted(HERE.glob("certificates/*")), ids=lambda path: path.stem)
def test_certificates_check(path):
    assert check_certificate(json.loads(path.read_bytes())).valid


def lines_of(name):
    return [json.loads(line) for line in (HERE / name).read_text("utf-8").splitlines()]


COMPUTED = lines_of("certificates_0_2.jsonl")


@pytest.mark.parametrize("part", range(4))
def test_certificates_of_marginals_and_exact_check(part):
    assert len(COMPUTED) == 133
    for saved in COMPUTED[part::4]:
        assert (check := check_certificate(saved)).valid, check


def test_certificates_with_witnesses_check():
    for saved in lines_of("certificates_0_3.jsonl"):
        assert (check := check_certificate(saved)).valid, check


def test_the_store_opens_whole_and_resumes(tmp_path):
    path = shutil.copy(HERE / "store_1.sqlite", tmp_path)
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT cell, run, evaluations, best_fitness FROM runs ORDER BY cell, run"
        rows = database.execute(query).fetchall()
        texts = database.execute("SELECT title, label FROM cells ORDER BY id").fetchall()
    with open_store(path) as store:
        entries = store.entries()
        found = [
            (entry.id, index, run.evaluations, run.best_fitness)
            for entry in entries
            for index, run, _ in store.each_run(entry.id)
        ]
    assert found == rows
    assert [(entry.title, entry.label) for entry in entries] == texts
    assert entries[-1].cell.algorithm.mu == 29  # its ratio, the float 100/30, was read so
    cells = tuple(entry.cell for entry in entries)
    assert run_study(Study(cells, runs=3), path) == 0
    assert run_study(Study(cells, runs=4), path) == len(cells)


def test_keys_and_the_texts_that_seed_runs_stay():
    for pinned in SEEDED:
        cell = cell_of(pinned["key"])
        assert json.dumps(cell.configuration, sort_keys=True) == pinned["key"]
        assert f"{cell.algorithm!r} on {cell.problem!r}" == pinned["repr"]


def test_seeded_runs_keep_their_law():
    """Their digits are free to change. Here the pinned runs are ranked among many of today's."""
    ranks, rng = [], np.random.default_rng(0)
    for pinned in SEEDED:
        cell = cell_of(pinned["key"])
        runs = sim.run(cell.algorithm, cell.problem, 200, cell.seed, cell.budget)
        today = runs.evaluations - runs.best_fitness / 1000
        for then in np.array(pinned["evaluations"]) - np.array(pinned["best"]) / 1000:
            ranks.append((np.sum(today < then) + rng.random() * (1 + np.sum(today == then))) / 201)
    assert len(ranks) == 126
    assert stats.kstest(ranks, "uniform").pvalue > ALPHA


def test_documented_names_stay_where_they_were_shown():
    for name in (HERE / "names.txt").read_text("utf-8").split():
        pkgutil.resolve_name(name)
