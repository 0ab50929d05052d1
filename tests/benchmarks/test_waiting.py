"""How long a user waits for the command, by the wall clock, against release 0.2.0.

Set EVOBOUND_RELEASED to a checkout of that release, and run nothing beside this.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASED = os.environ.get("EVOBOUND_RELEASED")
BOUND = "bound jump --n 30 --r 3 --selection power-law:0.5 --lam 1000"
SIMULATE = "simulate onemax --n 30 --selection power-law:0.5 --lam 100 --runs 10"
pytestmark = pytest.mark.skipif(not RELEASED, reason="needs EVOBOUND_RELEASED")


def seconds(tree, line, folder):
    """One command. A new ``folder`` is as just after installing: no kernel and no list of fonts."""
    folder.mkdir(exist_ok=True)
    caches = {"NUMBA_CACHE_DIR": str(folder / "kernels"), "MPLCONFIGDIR": str(folder / "fonts")}
    env = os.environ | caches | {"PYTHONPATH": str(tree)}
    command = [sys.executable, "-m", "reports.cli", *line.split()]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - started


def speed_up(line, folders):
    """The ratio of the median times, with the two trees taking turns in each pair of folders."""
    trees = (RELEASED, ROOT)
    for tree in trees:  # as pip does when it installs
        packages = [Path(tree, name) for name in ("theory", "sim", "verify", "reports")]
        subprocess.run([sys.executable, "-m", "compileall", "-q", *packages], check=True)
    times = [[seconds(*job) for job in zip(trees, [line] * 2, x, strict=True)] for x in folders]
    then, now = map(statistics.median, zip(*times, strict=True))
    print(f"\nevobound {line}: {then:.2f} s released, {now:.2f} s now, {then / now:.2f}×")
    return then / now


def test_the_report_just_after_installing(tmp_path):
    assert speed_up("report --workers 2", [(tmp_path / "then", tmp_path / "now")]) >= 2.2


def test_the_first_bound(tmp_path):
    assert speed_up(BOUND, [(tmp_path / f"then{i}", tmp_path / f"now{i}") for i in range(3)]) >= 1.7


@pytest.mark.parametrize("line", [BOUND, SIMULATE], ids=["bound", "simulate"])
def test_a_later_command(line, tmp_path):
    folders = (tmp_path / "then", tmp_path / "now")
    for tree, folder in zip((RELEASED, ROOT), folders, strict=True):
        seconds(tree, line, folder)
    assert speed_up(line, [folders] * 5) >= 1.4
