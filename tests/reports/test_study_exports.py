import csv
import json

import numpy as np
import pytest

import sim
from reports.exports import export_csv, export_ioh
from sim.studies import Named
from tests.stores import stored
from theory import EA, NK, UMDA, BinVal, Jump, LeadingOnes, Objective, OnePlusOne, PowerLaw

TEXT = '=#read("x") $_50%, "a"'
ALGORITHMS = {
    "ea": EA(PowerLaw(0.3), 20, "1/3"),
    "one-plus-one": OnePlusOne("1/3"),
    "umda": UMDA(20, 4),
}
PROBLEMS = {"leadingones": LeadingOnes(12), "jump": Jump(12, 2), "nk": NK(12, 3, 70000)}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return stored(
        tmp_path_factory.mktemp("store") / "runs.db",
        **{"algorithm": list(ALGORITHMS), "lam": 20, "chi": "1/3", "ratio": 4},
        **{"problem": list(PROBLEMS), "n": 12, "r": 2, "k": 3, "instance": 70000},
        **{"runs": 4, "budget": 300, "title": TEXT, "label": "@" + TEXT},
    )


def test_csv_has_one_row_a_run(evobound, store, tmp_path):
    assert evobound("export", store, "--csv", tmp_path / "runs.csv")[0] == 0
    with (tmp_path / "runs.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len({(x["problem"], x["algorithm"], x["run"]) for x in rows}) == len(rows) == 36
    assert {x["solved"] for x in rows} == {"True", "False"}
    for row in rows:
        pair = ALGORITHMS[row["algorithm"]], PROBLEMS[row["problem"]]
        run = sim.single_run(*pair, int(row["seed"]), int(row["run"]), int(row["budget"]))
        found = [float(row[name]) for name in ("runtime", "evaluations", "best_fitness")]
        assert found == [run.runtime, run.evaluations, run.best_fitness]
        assert row["solved"] == str(run.solved)
        assert row["chi"] == ("" if row["algorithm"] == "umda" else repr(1 / 3))
        assert (row["title"], row["label"]) == (f"'{TEXT}", f"'@{TEXT}")


def test_csv_replaces_an_earlier_export_and_nothing_else(evobound, store, tmp_path):
    export, notes, link = tmp_path / "runs.csv", tmp_path / "notes.csv", tmp_path / "link.csv"
    assert [evobound("export", store, "--csv", export)[0] for _ in range(2)] == [0, 0]
    notes.write_bytes(export.read_bytes().replace(b"version", b"version,my remarks", 1))
    link.symlink_to(store)
    for path in (store, link, notes):
        before = path.read_bytes()
        status, _, errors = evobound("export", store, "--csv", path, "--ioh", tmp_path / "ioh")
        assert (status, path.read_bytes()) == (2, before)
        assert "not an earlier export" in errors
    assert sorted(tmp_path.glob("[!.]*")) == [link, notes, export]


def test_ioh_never_replaces_files(evobound, store):
    for folder in (store, store.parent):
        status, _, errors = evobound("export", store, "--ioh", folder)
        assert (status, "not an empty folder" in errors) == (2, True)
    assert list(store.parent.iterdir()) == [store]


def test_export_needs_a_format(evobound, store):
    assert evobound("export", store) == (
        2,
        "",
        "evobound: export needs --csv FILE, --ioh DIR, or both\n",
    )


def test_iohinspector_reads_every_run(evobound, store, tmp_path):
    iohinspector = pytest.importorskip("iohinspector")
    status, output, _ = evobound("export --json", store, "--ioh", tmp_path)
    assert (status, json.loads(output)) == (0, {"files": [str(tmp_path)]})
    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path))
    data = manager.load(monotonic=False, include_meta_data=True)
    algorithms = {f"@{TEXT}: {x}": x for x in ALGORITHMS.values()}
    problems = dict(zip(["LeadingOnes", "Jump_r2", "NK_k3"], PROBLEMS.values(), strict=True))
    assert data["data_id"].n_unique() == 36
    assert dict(data["function_name", "function_id"].rows()) == {
        "LeadingOnes": 2,
        "Jump_r2": 101,
        "NK_k3": 102,
    }
    for rows in data.sort("evaluations").partition_by("data_id"):
        last = rows.row(-1, named=True)
        pair = algorithms[last["algorithm_name"]], problems[last["function_name"]]
        run = sim.single_run(*pair, 1, last["run_id"] - 1, 300)
        assert rows["evaluations", "raw_y"].rows()[: len(run.improvements)] == list(
            run.improvements
        )
        assert last["evaluations"] == last["evals"] == run.evaluations
        assert last["raw_y"] == last["best_y"] == run.best_fitness
        assert (last["algorithm_info"], last["dimension"], last["budget"]) == (TEXT, 12, 300)


def test_polars_reads_a_late_unsolved_run(tmp_path):
    polars = pytest.importorskip("polars")
    store = stored(stored(tmp_path / "runs.db", lam=20, runs=120), lam=20, runs=2, budget=20)
    runtimes = polars.read_csv(export_csv(store, tmp_path / "runs.csv"))["runtime"]
    assert runtimes.is_infinite().to_list() == [False] * 120 + [True] * 2


def test_binval_keeps_its_exact_values(tmp_path):
    keys = {"problem": "binval", "n": [100, 1100], "lam": 10, "runs": 2, "budget": 300}
    with export_csv(stored(tmp_path / "runs.db", **keys), tmp_path / "runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        run = sim.single_run(EA(PowerLaw(0.3), 10), BinVal(row["n"]), 1, int(row["run"]), 300)
        assert int(row["exact_fitness"], 16) == int("".join(map(str, run.best_string)), 2)
    assert len(rows) == 4
    export_csv(tmp_path / "runs.db", tmp_path / "runs.csv")


def test_a_formula_is_one_algorithm_for_iohprofiler(tmp_path):
    store = stored(tmp_path / "runs.db", n=[10, 20], lam="2n", budget="100n", runs=1)
    (index,) = export_ioh(store, tmp_path / "ioh").rglob("*.json")
    found = json.loads(index.read_text())
    assert "λ=2n" in found["algorithm"]["name"]
    assert [len(x["runs"][0]["best"]["x"]) for x in found["scenarios"]] == [10, 20]


def test_the_index_is_json_even_with_infinite_fitness(tmp_path):
    never = Named("never", Objective(8, lambda x: np.full(len(x), -np.inf)))
    store = stored(tmp_path / "runs.db", problem=never, n=None, lam=5, runs=2, budget=20)
    (index,) = export_ioh(store, tmp_path / "ioh").rglob("*.json")
    found = json.loads(index.read_text(), parse_constant=pytest.fail)
    assert found["scenarios"][0]["runs"][0]["best"]["y"] == np.finfo(float).min
    manager = pytest.importorskip("iohinspector").DataManager()
    manager.add_folder(str(tmp_path / "ioh"))
    assert set(manager.load(monotonic=False)["raw_y"]) == {-np.inf}


@pytest.mark.parametrize("n", [65535, 65536])
def test_what_iohinspector_cannot_load_is_said(tmp_path, caplog, n):
    store = stored(tmp_path / "runs.db", problem="leadingones", n=n, lam=2, runs=1, budget=2)
    export_ioh(store, tmp_path / "ioh")
    assert ("iohinspector cannot load" in caplog.text) == (n == 65536)


def test_a_noisy_problem_is_not_the_suites(tmp_path):
    keys = {"n": [10, 20], "lam": 20, "runs": 1, "noise": ["none", "bitwise:1/n"]}
    store = stored(tmp_path / "runs.db", **keys)
    assert sorted(x.name for x in export_ioh(store, tmp_path / "ioh").rglob("*.json")) == [
        "IOHprofiler_f101_OneMax_noisebitwise_1_n.json",
        "IOHprofiler_f1_OneMax.json",
    ]
    assert "bitwise:0.05" in export_csv(store, tmp_path / "runs.csv").read_text()
