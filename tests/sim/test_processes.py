"""What only a process of its own can show: caches, folders and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numba
import pytest

import sim
from theory import EA, NK, Jump, OnePlusOne, PowerLaw

ROOT = Path(__file__).parents[2]


def python(script, folder, **environment):
    """As an installed command runs: the working folder is not on its path."""
    done = subprocess.run(
        [sys.executable, "-P", "-c", script],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_workers_ignore_the_users_own_sim_and_reports(tmp_path):
    (tmp_path / "sim.py").write_text("raise SystemExit('the wrong sim')")
    (tmp_path / "reports").mkdir()
    script = """
import sim, theory
own = theory.Objective(8, lambda x: x.sum(axis=1), optimum=8)
for problem in own, theory.OneMax(8):
    print(sim.run(theory.EA(theory.PowerLaw(0.3), 20), problem, 4, workers=2).solved.sum())
"""
    assert python(script, tmp_path).split() == ["4", "4"]


@pytest.mark.skipif(
    not hasattr(numba.config, "CACHE_LOCATOR_CLASSES"), reason="this numba cannot be told where"
)
def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    # The only cache folder on offer lies below a file, which stops even the superuser.
    (tmp_path / "file").touch()
    script = """
import numpy as np
from sim.engines.draws import random_words
print(len(random_words.signatures), random_words.stats.cache_path)
random_words(np.array([1, 2, 3, 4], np.uint64), words := np.zeros(1, np.uint64))
print(*words)
"""
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    assert python(script, tmp_path, **nowhere).split() == ["0", "None", "7"]


CALLER = """
from callee import FACTOR, double
from theory.compiling import kernel

@kernel
def scaled(x):
    return FACTOR * double(x)
"""
CALLEE = """
from theory.compiling import kernel
from constants import FACTOR

@kernel
def double(x):
    return 2 * x
"""


@pytest.mark.full
@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_cached_kernel_is_used_just_when_it_is_sound(tmp_path):
    def call(first=""):
        """The result, and whether the kernel came from the cache."""
        script = f"{first}\nfrom caller import scaled\n"
        script += "print(scaled(1), len(scaled.stats.cache_hits))"
        path = os.pathsep.join(map(str, [ROOT, tmp_path]))
        return python(script, tmp_path, PYTHONPATH=path, PYTHONDONTWRITEBYTECODE="1").strip()

    for name, text in {"caller": CALLER, "callee": CALLEE, "constants": "FACTOR = 10"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert call("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))") == "20 0"
    assert [call(), call()] == ["20 0", "20 1"]
    for file in tmp_path.glob("__pycache__/*.nbc"):
        content = bytearray(file.read_bytes())
        content[len(content) // 4] ^= 1
        file.write_bytes(content)
    assert [call(), call()] == ["20 0", "20 1"]
    (tmp_path / "callee.py").write_text(CALLEE.replace("2 * x", "3 * x"))
    assert call() == "30 0"
    (tmp_path / "constants.py").write_text("FACTOR = 100")
    assert call() == "300 0"


def test_without_the_compiler_one_line_names_the_switch(tmp_path):
    script = """
import sim, theory
for problem in theory.OneMax(8), theory.LeadingOnes(8), theory.BinVal(8):
    for algorithm in theory.EA(theory.PowerLaw(0.3), 20), theory.OnePlusOne():
        try:
            sim.run(algorithm, problem)
        except ValueError as error:
            print(error)
"""
    lines = python(script, tmp_path, NUMBA_DISABLE_JIT="1").splitlines()
    assert lines == 6 * ["this needs numba's compiler: unset NUMBA_DISABLE_JIT"]


@pytest.fixture
def default_ctrl_c():
    """A process that was started in the background of a script ignores SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("default_ctrl_c")
@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (EA(PowerLaw(0.5), 100), Jump(100, 50)),
        (EA(PowerLaw(0.5), 100), NK(100, 5)),
        (OnePlusOne(), NK(100, 5)),
    ],
    ids=str,
)
def test_ctrl_c_ends_endless_runs_and_their_threads(algorithm, problem, workers):
    sim.run(algorithm, problem, runs=1, budget=200)
    threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        sim.run(algorithm, problem, budget=10**18, workers=workers)

    def playing():
        return any(frame.f_code.co_name == "_advance" for frame in sys._current_frames().values())

    deadline = time.monotonic() + 30
    while playing() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not playing()
