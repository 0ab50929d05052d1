import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "theory": {"sim", "verify", "reports", "numba", "matplotlib", "random", "rich", "typer"},
    "sim": {"verify", "reports", "matplotlib", "rich", "typer"},
    "verify": {"reports", "matplotlib", "rich", "typer"},
}


def nodes(package):
    for path in (ROOT / package).rglob("*.py"):
        yield from ((path, node) for node in ast.walk(ast.parse(path.read_text("utf-8"))))


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_point_one_way(package):
    for path, node in nodes(package):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            )
            assert not {name.split(".")[0] for name in names} & FORBIDDEN[package], path


@pytest.mark.parametrize("package", FORBIDDEN)
def test_only_reports_prints(package):
    assert not [path for path, node in nodes(package) if getattr(node, "id", "") == "print"]


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        ("import theory", {"numba", "matplotlib"}),
        (
            "from reports.cli import main; main(['--help']); main(['bound', '--help'])",
            {"numpy", "scipy", "sympy", "mpmath", "flint", "numba", "matplotlib"},
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(program, absent):
    script = f"{program}; import sys; print('loaded:', *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert not absent & set(done.stdout.split("loaded:")[1].split())
