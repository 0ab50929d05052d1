"""As a stranger meets it: from a wheel or a git URL, away from the checkout."""

import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from shutil import which

import pytest

FOLDERS = ["tests/released", "tests/theory", "tests/sim", "tests/verify", "tests/reports"]
ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.full


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_after_an_install(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, evobound = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/evobound"
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--quiet", "--no-deps", "-w", tmp_path, target)
        (target,) = tmp_path.glob("*.whl")
        names = set(zipfile.ZipFile(target).namelist())
        assert names >= {
            "reports/document/report.typ",
            *(f"{x}/py.typed" for x in ("theory", "sim", "verify", "reports")),
        }
    run(pip, "install", "--quiet", target)
    run("chmod", "-R", "a-w", tmp_path / "venv")
    own = tmp_path / "own"
    (own / "reports").mkdir(parents=True)
    for path in ("sim.py", "reports/__init__.py"):
        (own / path).write_text("raise SystemExit('the wrong module')")
    try:
        run(evobound, "report", "runtime", "threshold", cwd=own, env={"HOME": str(tmp_path)})
    finally:
        run("chmod", "-R", "u+w", tmp_path / "venv")
    assert (own / "evobound-report/report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="the oldest numba has no wheel")
def test_the_oldest_dependencies_pass_the_tests(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    oldest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    # import-linter needs a later rich, and the tests below do not use it.
    extras = [x for x in project["optional-dependencies"]["test"] if "import-linter" not in x]
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", "--quiet", *oldest, *extras, ROOT)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    run(python, "-m", "pytest", *FOLDERS, cwd=ROOT, env=env)


@pytest.mark.skipif(not which("micromamba"), reason="needs micromamba")
def test_the_newest_python_passes_the_tests(tmp_path):
    """pyproject.toml makes each deprecation warning from evobound's own code an error."""
    run("micromamba", "create", "-qy", "-p", tmp_path / "env", "-c", "conda-forge", "python", "pip")
    python = tmp_path / "env/bin/python"
    run(python, "-m", "pip", "install", "--quiet", f"{ROOT}[test]")
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    run(python, "-m", "pytest", *FOLDERS, cwd=ROOT, env=env)
