"""The suite's power: each fault in site/faults must refute its claim, or fail its test."""

import inspect
import os
import pkgutil
import re
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from faults import FAULTS
from faults.planting import function_of
from numba.extending import is_jitted

from verify import Lab
from verify.suite import claims

ROOT = Path(__file__).parents[2]
#: Planted in every run of the tests: one each in a theorem, a computed bound and the simulator.
SAMPLE = ("a dropped 1/q_j", "a restart that costs nothing", "runtime off by a generation")
CHECK = """
import sys
from verify import Lab, suite
print(suite.claims(sys.argv[1].split(".")[0])[sys.argv[1]](Lab()).status)
"""


def original_of(fault):
    owner, name = re.fullmatch(r"(.*)[:.](\w+)", fault.target).groups()
    return vars(pkgutil.resolve_name(owner))[name]


def python_with(fault, folder, *arguments):
    """What Python prints when it and all its workers have the fault."""
    paths = os.pathsep.join([str(Path(__file__).parent / "site"), str(ROOT)])
    env = os.environ | {"PLANTED_FAULT": fault.what, "PYTHONPATH": paths, "PYTHONUTF8": "1"}
    original = original_of(fault)
    # Kernels on disk hold their callees and constants: they would hide this fault, or keep it.
    if is_jitted(original) or isinstance(original, int | float):
        env["NUMBA_CACHE_DIR"] = str(folder)
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, encoding="utf-8")
    return done.stdout + done.stderr


@cache
def verdict_without_a_fault(claim):
    return claims(claim.split(".")[0])[claim](Lab())


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_the_fault_fits_its_target_and_its_catcher_exists(fault):
    original = original_of(fault)
    if fault.is_wrapper:
        parameters = inspect.signature(function_of(original)).parameters
        inspect.signature(fault.change).bind(original, *parameters)
    else:
        assert fault.change(original, import_module(fault.target.split(":")[0])) != original
    path, _, test = fault.catcher.partition("::")
    if test:
        assert f"def {test}(" in (ROOT / path).read_text("utf-8")
    else:
        assert fault.catcher in claims(fault.catcher.split(".")[0])


def test_every_fault_is_published():
    published = (ROOT / "docs/verification.md").read_text("utf-8").split("## Planted faults")[1]
    rows = re.findall(r"^\| (.*) \| `(.*)` \|$", published, re.MULTILINE)
    assert FAULTS.keys() >= set(SAMPLE)
    assert rows == [(fault.what, fault.catcher.split("::")[-1]) for fault in FAULTS.values()]


@pytest.mark.full
def test_a_fault_reaches_derived_formulas_and_workers(tmp_path):
    program = """
from joblib import Parallel, delayed
def side():
    from theory.sparse.frontier import SIDES
    return str(SIDES["SM0"])
print(*Parallel(2)([delayed(side)()]))
"""
    fault = FAULTS["ε in place of its odds in (SM0)"]
    assert python_with(fault, tmp_path, "-c", program).strip() == "1/(p_0 + varepsilon)"


@pytest.mark.parametrize(
    "what", [x if x in SAMPLE else pytest.param(x, marks=pytest.mark.full) for x in FAULTS]
)
def test_the_fault_is_caught(what, tmp_path):
    fault = FAULTS[what]
    if "::" in fault.catcher:
        said = python_with(fault, tmp_path, "-m", "pytest", "-n0", "-x", "--tb=line", fault.catcher)
        # A fault that only crashes has not been caught.
        assert re.search(r"^\S+:\d+: (assert |AssertionError)", said, re.MULTILINE), said
    else:
        assert verdict_without_a_fault(fault.catcher)
        said = python_with(fault, tmp_path, "-c", CHECK, fault.catcher)
        assert said.startswith("refuted"), said
