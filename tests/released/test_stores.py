"""The stores that releases wrote open whole, and resume. Never edit the files beside this."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest

from reports.exports import export_csv, export_ioh
from sim.studies import open_store, run_study, study_from
from tests.released.store_2 import STUDIES
from tests.stores import query
from verify.studies import examine

pytest.importorskip("ioh")

RUNS = """
SELECT cell, run, runtime, evaluations, best_fitness, version, improvements, best_string
FROM runs WHERE cell != 50 ORDER BY cell, run"""
#: 0.2.0 kept its fast run of 0.1.0 and drew the two slow ones again, so it must not be reported.
BIASED = 50


@pytest.fixture
def store(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("store_2.sqlite"), tmp_path))


def as_row(id, index, run, version):
    runtime = None if math.isinf(run.runtime) else run.runtime
    improvements = json.dumps(run.improvements, separators=(",", ":"))
    bits = run.best_string
    packed = None if bits is None else bytes([-len(bits) % 8]) + np.packbits(bits).tobytes()
    return id, index, runtime, run.evaluations, run.best_fitness, version, improvements, packed


def test_format_2_opens_whole(store, tmp_path):
    before, rows = store.read_bytes(), query(store, RUNS)
    cells = query(store, "SELECT id, configuration, seed, budget, planned, title, label FROM cells")
    curves = query(store, "SELECT cell, label, formulas FROM curves")
    with open_store(store) as opened:
        entries = opened.entries()
        found = [as_row(x.id, *run) for x in entries for run in opened.each_run(x.id, traced=True)]
        assert opened.biased == {BIASED}
    assert found == rows
    assert [(x.id, *x.cell.key, x.planned, x.title, x.label) for x in entries] == cells
    assert sorted(curves) == sorted(
        (x.id, curve.label, json.dumps(dict(curve.formulas))) for x in entries for curve in x.curves
    )
    assert len(examine(store, bounds=0).table().rows) == len(curves) - 3  # two are pooled
    assert len(export_csv(store, tmp_path / "runs.csv").read_bytes().splitlines()) == 1 + len(rows)
    assert list(export_ioh(store, tmp_path / "ioh").rglob("*.json"))
    assert store.read_bytes() == before


def test_format_2_resumes(store):
    rows, biased = query(store, RUNS), query(store, f"SELECT * FROM runs WHERE cell = {BIASED}")
    # The (μ+λ) EA now takes the crossover of the fourth study, and the ninth is the biased one.
    computed = [run_study(study_from(keys), store) for keys in STUDIES]
    assert computed == [1, 0, 0, 6, 0, 0, 0, 0, 3, 0, 0, 0]
    assert [row[:-1] for row in query(store, "SELECT * FROM set_aside")] == biased
    for keys in STUDIES:
        study = study_from(keys | {"runs": keys["runs"] + 1})
        assert run_study(study, store) == len(study.cells)
    assert set(rows) < set(query(store, RUNS))
