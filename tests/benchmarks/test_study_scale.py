"""A study's memory does not grow with its runs, and its store adds little time to short ones."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

import sim
from sim.studies import collect
from theory import EA, OneMax, PowerLaw

ROOT = Path(__file__).parents[2]


# ru_maxrss starts from the parent's, so a small process stands between pytest and the command.
LAUNCH = """
import resource, subprocess, sys
command = [sys.executable, "-m", "reports.cli", *sys.argv[1:]]
subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def peak_megabytes(*arguments):
    return float(
        subprocess.check_output([sys.executable, "-c", LAUNCH, *map(str, arguments)], cwd=ROOT)
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_memory_is_level_in_the_runs(tmp_path, workers):
    sim.run(EA(PowerLaw(0.3), 20), OneMax(20), runs=1)  # or the first peak would be the compiler's
    peaks = {}
    for runs in (10**4, 2 * 10**5):
        file, store = tmp_path / "study.toml", tmp_path / f"{runs}.db"
        file.write_text(
            'problem = "onemax"\nn = 20\nselection = "power-law:0.3"\n'
            f"lam = [20, 30, 40, 50]\nruns = {runs // 4}"
        )
        peaks[runs] = (
            peak_megabytes("study", file, "--store", store, "--workers", workers),
            peak_megabytes("export", store, "--csv", tmp_path / "runs.csv"),
        )
        print(
            f"{runs} runs on {workers} workers: study {peaks[runs][0]:.0f} MB, "
            f"export {peaks[runs][1]:.0f} MB, store {store.stat().st_size / runs:.0f} bytes a run"
        )
    few, many = peaks.values()
    assert many[0] < 1.05 * few[0]
    assert many[1] < 1.05 * few[1]


def test_a_store_adds_little_to_short_runs(tmp_path):
    pairs = [(EA(PowerLaw(0.5), lam, chi=2.5), OneMax(100)) for lam in range(250, 10_001, 250)]
    sim.run(*pairs[0], runs=1)
    start = time.process_time()
    for pair in pairs:
        sim.run(*pair, runs=200, budget=10**6)
    middle = time.process_time()
    collect(pairs, 200, 1, 10**6, tmp_path / "runs.db")
    ratio = (time.process_time() - middle) / (middle - start)
    print(f"runs of {(middle - start) / 8:.2f} ms take {ratio:.2f} times as long through a store")
    assert ratio < 2.5
