"""What each package may import, use and load. The layers themselves are in pyproject.toml."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
from importlinter.cli import EXIT_STATUS_SUCCESS, lint_imports

ROOT = Path(__file__).parent.parent
#: Modules and functions that draw, and scipy's optimisers that do.
RANDOM = {"random", "secrets", "urandom", "rvs", "qmc"}
RANDOM |= {"basinhopping", "differential_evolution", "dual_annealing"}


def names_used(source):
    """Every name that a source imports, reads or looks up, but for the type of a generator."""
    tree = ast.parse(source.replace("np.random.Generator", "Generator"))
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                yield from name.split(".")
            case ast.ImportFrom(module=str(name)):
                yield from name.split(".")


def files_that_use(names, package):
    paths = (ROOT / package).rglob("*.py")
    return [path for path in paths if names.intersection(names_used(path.read_text("utf-8")))]


def test_the_layers_hold():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == EXIT_STATUS_SUCCESS


def test_the_checker_imports_only_what_it_has_to_trust():
    allowed = ("theory.checker", "theory.compiling", "numpy", "flint", "scipy.sparse")
    for path in (ROOT / "theory/checker").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name
                    is_standard = name.split(".")[0] in sys.stdlib_module_names
                    assert is_standard or name.startswith(allowed), (path, name)


def test_theory_draws_no_random_number():
    """A noise is defined by what it draws, but only from the generator that a run hands it."""
    assert [Path(file).name for file in files_that_use(RANDOM, "theory")] == ["noise.py"]


@pytest.mark.parametrize(
    "source",
    [
        "import random",
        "np.random.default_rng(1)",
        "np.random.Generator(np.random.SFC64())",
        "import numpy.random as draws",
        "from numpy import random as draws",
        "from numpy.random import default_rng",
        "stats.binom(5, 0.5).rvs()",
    ],
)
def test_each_way_to_draw_is_noticed(source):
    assert RANDOM.intersection(names_used(source))


@pytest.mark.parametrize("package", ["theory", "sim", "verify"])
def test_only_reports_prints(package):
    assert not files_that_use({"print"}, package)


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        ("from theory import *", {"numba", "matplotlib", "scipy.optimize"}),
        ("from sim import *", {"scipy.optimize", "scipy.stats"}),
        (
            "from verify import *",
            {
                "verify.claims.runtime",
                "verify.errata",
                "verify.funnel",
                "verify.nk",
                "matplotlib",
                "scipy.stats",
            },
        ),
        (
            "from reports.cli import main; main(['--help']); main(['bound', '--help'])",
            {"numpy", "scipy", "sympy", "mpmath", "flint", "numba", "matplotlib"},
        ),
    ],
    ids=["theory", "sim", "verify", "help"],
)
def test_modules_load_only_when_needed(program, absent):
    script = f"{program}; import sys; print('loaded:', *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert not absent & set(done.stdout.split("loaded:")[1].split())
