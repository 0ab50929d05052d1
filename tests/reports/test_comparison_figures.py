import sim
from reports.figures.comparison import faster_map
from reports.sections.comparison import jump_bands
from theory import Jump, OnePlusOne
from verify.claims.comparison import RIVALS, Rivalry

SMALL = Rivalry(n=16, gaps=(2, 6), exponents=(0.5,), rates=(1, 2))


def test_the_map_gives_each_cell_to_the_faster():
    panels = {rival: SMALL.outcomes(rival) for rival in RIVALS}
    cells = {
        (row["rival"], row["r"]): row for row in faster_map("map", panels, ("r", "c"), "").data
    }
    assert len(cells) == 2 * len(RIVALS)
    # One generation of the power law costs more than a climber needs for a narrow gap.
    narrow, wide = cells["(1+1) EA, χ=1", 2], cells["(1+1) EA, χ=1", 6]
    assert (narrow["advantage"], wide["advantage"]) == (-1, 1)
    assert narrow["factor"] >= 10_000 / (1 + sim.exact_runtime(OnePlusOne(), Jump(16, 2)))


def test_the_bands_are_in_units_of_the_climber():
    chart = jump_bands(SMALL)
    (line,) = (x for x in chart.figure.axes[0].lines if x.get_label() == "(1+1) EA, χ=1")
    assert abs(line.get_ydata() - 1).max() < 1e-8
    assert all(0 < row["least"] <= row["most"] for row in chart.data)
