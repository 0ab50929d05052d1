"""The one pool: every kind of worker gives the same outcomes, and fails in plain words."""

import functools
import importlib
import os
import subprocess
import sys
import threading
import time

import joblib
import pytest

from sim import workers
from sim.workers import open_pool, stop_if_abandoned


@pytest.mark.parametrize(("count", "compiled"), [(1, False), (2, True), (2, False)])
def test_outcomes_come_in_order(count, compiled):
    with open_pool(count, compiled) as pool:
        assert list(pool.map(lambda x: -x, range(3000))) == [-x for x in range(3000)]
        assert list(pool.map(abs, [])) == []


def test_processes_serve_again_until_a_module_is_reloaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_fitness.py").touch()
    module = importlib.import_module("own_fitness")

    def processes():
        with open_pool(2) as pool:
            return set(pool.map(lambda _: os.getpid(), range(40)))

    first = processes()
    assert os.getpid() not in first
    assert len(first | processes() | processes()) <= 2
    importlib.reload(module)
    assert not first & processes()
    del sys.modules["own_fitness"]


@pytest.mark.full
def test_a_users_own_joblib_calls_work_before_and_after():
    for _ in range(2):
        assert joblib.Parallel(2)(joblib.delayed(abs)(x) for x in (-1, -2)) == [1, 2]
        with open_pool(2) as pool:
            assert list(pool.map(abs, [-1, -2])) == [1, 2]


@pytest.mark.full
def test_no_process_outlives_a_parent_that_is_killed():
    parent = (
        "import time; from sim.workers import open_pool\n"
        "with open_pool(2) as pool:\n"
        "    list(pool.map(lambda _: (print('working', flush=True), time.sleep(100)), [1]))"
    )
    with subprocess.Popen([sys.executable, "-c", parent], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"working\n"
        process.kill()
        process.communicate(timeout=60)  # returns once the workers have closed the pipe too


def test_a_slow_task_ends_its_batch_and_the_rest_is_sent_again():
    def work(index):
        time.sleep(workers.SLICE_SECONDS * (index == 7))
        return -index

    with open_pool(1) as pool:
        batches = list(pool.batches(work, range(30)))
    assert [pair for batch in batches for pair in batch] == [(i, -i) for i in range(30)]
    assert 7 in [batch[-1][0] for batch in batches]
    assert len(batches) < 10


def test_threads_stop_when_their_pool_closes():
    stopped = threading.Event()

    def work(endless):
        try:
            while endless:
                stop_if_abandoned()
                time.sleep(0.001)
            time.sleep(0.05)
        finally:
            if endless:
                stopped.set()

    with open_pool(2, compiled=True) as pool:
        next(pool.batches(work, [True, False]))
        assert not stopped.is_set()
    assert stopped.wait(30)
    stop_if_abandoned()


def with_cache(monkeypatch):
    cached = functools.cache(lambda x: x)
    cached.__module__, cached.__qualname__ = "__main__", "cached"
    monkeypatch.setattr(sys.modules["__main__"], "cached", cached, raising=False)
    return cached


def with_creator(monkeypatch):
    creator = pytest.importorskip("deap.creator")
    creator.create("Bits", list)
    return lambda x: len(creator.Bits([x]))


def with_ioh(monkeypatch):
    problem = pytest.importorskip("ioh").get_problem(
        "OneMax", 1, 4, sys.modules["ioh"].ProblemClass.PBO
    )
    return lambda x: problem([x] * 4)


@pytest.mark.parametrize(
    "make", [with_ioh, with_cache, pytest.param(with_creator, marks=pytest.mark.full)]
)
def test_a_function_that_cannot_travel_is_refused_in_one_line(make, monkeypatch):
    work = make(monkeypatch)
    assert work(1)
    with pytest.raises(ValueError, match="use workers=1") as caught, open_pool(2) as pool:
        list(pool.map(work, [1]))
    assert "\n" not in str(caught.value)
    assert caught.value.__cause__ is None
