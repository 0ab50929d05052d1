"""How long a user waits for an answer, by the wall clock, against release 0.2.0.

Set EVOBOUND_RELEASED to a checkout of that release, and run nothing beside this.
"""

import json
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


LONG_STRINGS = """
import json, time
from theory import *
runtime_enclosure(EA(PowerLaw(0.5), 100), Jump(20, 3))  # the kernels load
for selection, mutation in [
    (PowerLaw(0.5), Bitwise(1)), (Tournament(2), Bitwise(0.4)), (PowerLaw(0.3), HeavyTailed(1.5))
]:
    for problem in OneMax(1000), LeadingOnes(1000), Jump(1000, 5):
        for lam in 10**3, 10**6, 10**9:
            ea, started = EA(selection, lam, mutation=mutation), time.perf_counter()
            least, most = runtime_enclosure(ea, problem).mean
            print(json.dumps([f"{ea} on {problem}", time.perf_counter() - started, least, most]))
"""


def test_both_sides_on_long_strings():
    def measured(tree):
        command, env = [sys.executable, "-c", LONG_STRINGS], os.environ | {"PYTHONPATH": str(tree)}
        said = subprocess.run(command, cwd=tree, env=env, check=True, capture_output=True).stdout
        return list(zip(*map(json.loads, said.splitlines()), strict=True))

    (names, then, *released), (_, now, least, most) = measured(RELEASED), measured(ROOT)
    for name, before, after in zip(names, then, now, strict=True):
        print(f"\n{name}: {before:.1f} s released, {after:.1f} s now", end="")
    gains = [summary(then) / summary(now) for summary in (statistics.median, max)]
    print(f"\nmedian {statistics.median(now):.2f} s, {gains[0]:.2f}×; most {gains[1]:.2f}×")
    assert all(x >= 0.99 * old for x, old in zip(least, released[0], strict=True))
    assert all(x <= 1.01 * old for x, old in zip(most, released[1], strict=True))
    assert min(gains) >= 2.5
