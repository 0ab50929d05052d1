"""Whatever ends a study, its finished runs stay, and it resumes to the unbroken results."""

import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from sim import workers
from sim.studies import Named, open_store, read_study, run_study
from sim.studies.store import format_of
from tests.stores import contents, query, small
from theory import Objective

ROOT = Path(__file__).parents[3]
RUNS = 400
STUDY = f"""
problem = "leadingones"
n = 60
selection = "power-law:0.3"
lam = [8000, 12000]
runs = {RUNS // 2}
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def unbroken(file):
    run_study(read_study(file), file.with_suffix(".db"))
    return contents(file.with_suffix(".db"))


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs.db"


@contextmanager
def command(file, store, count):
    """The command in a process group of its own, as a terminal starts it."""
    arguments = ["study", file, "--store", store, "--workers", count]
    with subprocess.Popen(
        [sys.executable, "-m", "reports.cli", *map(str, arguments)],
        cwd=ROOT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for_runs(process, store):
    while not (format_of(store) and query(store, "SELECT count(*) FROM runs")[0][0]):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def assert_resumes(file, store, unbroken):
    kept = contents(store)
    assert 0 < len(kept) < RUNS
    assert set(kept) <= set(unbroken)
    assert run_study(read_study(file), store) == RUNS - len(kept)
    assert contents(store) == unbroken
    assert query(store, "PRAGMA integrity_check") == [("ok",)]


def test_ctrl_c(file, store, unbroken):
    with command(file, store, 2) as process:
        wait_for_runs(process, store)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert errors.splitlines() == [
        f"{RUNS} runs ahead, 0 already stored (2 × {RUNS // 2} runs)",
        "evobound: interrupted; the finished runs are kept, and the same command resumes",
    ]
    assert_resumes(file, store, unbroken)


@pytest.mark.full
def test_kill_9(file, store, unbroken):
    with command(file, store, 2) as process:
        wait_for_runs(process, store)
        process.kill()
        process.communicate(timeout=60)
    assert_resumes(file, store, unbroken)


def test_a_crash_in_the_middle_of_a_write(file, store, unbroken, tmp_path):
    shutil.copy(file.with_suffix(".db"), live := tmp_path / "live.db")
    with closing(sqlite3.connect(live)) as database:
        database.execute("PRAGMA cache_size = 1")  # so that changes reach the file at once
        database.execute("UPDATE runs SET runtime = 0")
        for suffix in ("", "-journal"):
            shutil.copy(f"{live}{suffix}", f"{store}{suffix}")
    assert store.read_bytes() != live.read_bytes()
    with open_store(store) as opened:
        assert all(opened.runs(x.id, x.cell, x.planned).runtime.all() for x in opened.entries())
    assert contents(store) == unbroken


def test_a_dead_worker(store, tmp_path):
    fatal = tmp_path / "fatal"

    def ones(x):
        if fatal.exists():
            os._exit(1)
        return x.sum(axis=1)

    def after_the_first_runs(task, done, total):
        if done:
            fatal.touch()

    study = small(problem=Named("ones", Objective(8, ones, 8)), n=None, runs=50)
    with pytest.raises(ChildProcessError, match="a worker died"):
        run_study(study, store, workers=2, progress=after_the_first_runs)
    fatal.unlink()
    assert 0 < run_study(study, store) < study.size
    run_study(study, tmp_path / "unbroken.db")
    assert contents(store) == contents(tmp_path / "unbroken.db")


def test_a_full_disk(file, store, unbroken, evobound):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
    try:
        status, _, errors = evobound("study --workers 1", file, "--store", store)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2
    assert "runs.db cannot be used" in errors
    assert "the same command resumes" in errors
    assert_resumes(file, store, unbroken)


@pytest.mark.full
def test_two_commands_on_one_store(file, store, unbroken):
    with command(file, store, 1) as first, command(file, store, 2) as second:
        assert [first.wait(120), second.wait(120)] == [0, 0]
    assert contents(store) == unbroken
    assert query(store, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.full
def test_dask_with_a_worker_killed(file, store, unbroken):
    distributed = pytest.importorskip("distributed")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        # Or the scheduler would spend half a minute calling the dead worker.
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "5s"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
    ):
        victims = [cluster.workers[0].pid]

        def kill_one(task, done, total):
            if done > RUNS // 10 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        run_study(read_study(file), store, scheduler=cluster.scheduler_address, progress=kill_one)
    assert not victims
    assert contents(store) == unbroken


def test_dask_gives_the_same_runs(store, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, processes=False, **options) as cluster:
        run_study(small(), store, scheduler=cluster.scheduler_address)
    run_study(small(), tmp_path / "alone.db")
    assert contents(store) == contents(tmp_path / "alone.db")


def test_no_scheduler_at_the_address(file, store, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*reserved.getsockname())
        with pytest.raises(ValueError, match="address of a running Dask scheduler"):
            run_study(read_study(file), store, scheduler=address)
    assert not store.exists()
