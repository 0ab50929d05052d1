"""The README's headline: the default enclosure on ordinary settings with known means."""

import pytest

from tests.atlas import ATLAS
from tests.make_atlas import LINES, measured
from theory import runtime_enclosure

ROWS = [
    pytest.param(row, marks=[pytest.mark.full] if index % 11 else [], id=str(row))
    for index, row in enumerate(ATLAS)
]


@pytest.mark.parametrize("row", ROWS)
def test_the_mean_is_enclosed_as_tightly_as_released(row):
    row.assert_enclosed(runtime_enclosure(row.ea, row.problem))


@pytest.mark.parametrize("kind", ["onemax", "leadingones", "jump"])
def test_the_generator_finds_the_recorded_means(kind):
    line = min((x for x in LINES if x["problem"] == kind), key=lambda x: float(x["mean"]))
    assert abs(measured(line, seed=1, effort=0.2)["z"]) < 4
