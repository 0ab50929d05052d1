"""The suite's power: each plausible slip, put into a copy of the source, must refute a claim."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from verify.suite import claims

ROOT = Path(__file__).parents[2]
SLIPS = [
    slip
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for slip in tomllib.loads(path.read_text("utf-8"))["slip"]
]
CHECK = """
import sys
from verify import Lab, suite
print(suite.claims(sys.argv[1].split(".")[0])[sys.argv[1]](Lab()).status)
"""


def test_every_slip_fits_the_source_and_is_published():
    published = (ROOT / "docs/verification.md").read_text("utf-8")
    for slip in SLIPS:
        assert (ROOT / slip["file"]).read_text("utf-8").count(slip["old"]) == 1, slip["what"]
        assert slip["claim"] in claims(slip["claim"].split(".")[0])
        assert f"| {slip['what']} | `{slip['claim']}` |" in published


@pytest.mark.full
@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: slip["what"])
def test_a_claim_catches_the_slip(slip, tmp_path):
    for package in ("theory", "sim", "verify"):
        shutil.copytree(ROOT / package, tmp_path / package)
    path = tmp_path / slip["file"]
    path.write_text(path.read_text("utf-8").replace(slip["old"], slip["new"]), "utf-8")
    done = subprocess.run(
        [sys.executable, "-c", CHECK, slip["claim"]], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.strip() == "refuted", done.stderr[-2000:]
