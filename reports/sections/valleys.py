"""The open problem of Dang et al. 2022: on which landscapes the power law beats the others."""

from reports.figures.comparison import faster_map, tally
from reports.sections import Lab, Section
from verify.claims.valleys import OF_THRESHOLD, POWER_LAW, RIVALS, Valley, contests


def section(lab: Lab) -> Section:
    """The map of who is proved faster on which valley."""
    found = contests(lab)
    valleys = list(found["(1+1) EA"])
    setting = f"{len(valleys)} valleys of several widths, depths and places, at n = {valleys[0].n}"
    tallies = " ".join(tally(rival, pairs.values()) for rival, pairs in found.items())
    finding = f"Power-law selection was compared on {setting}. {tallies}"
    paragraphs = [
        "Dang et al. 2022 ask on which landscapes power-law selection beats other selections. "
        "Here each landscape is OneMax with one valley. Its width is the distance from the local "
        "optimum to the next fitter strings. It ends early, n/10 ones before the optimum, or last, "
        "at the optimum. A shallow valley is a cliff, which rises again to just below the local "
        "optimum. A deep one rises too, but is less fit than all other strings. A deceptive one is "
        "as deep and slopes back, as Jump's gap does.",
        f"The algorithms are {'; '.join(map(str, (POWER_LAW, *RIVALS.values())))}. The (μ,λ) EA "
        f"is the truncation. Each population mutates at {OF_THRESHOLD:.0%} of its error threshold, "
        "which the power law has highest. So the map compares selections together with the "
        "mutation rates that they can bear.",
        f"{finding} That rests on evobound's own proofs, which are not peer-reviewed, and says "
        "nothing of other settings or of n → ∞.",
    ]
    panels = {
        rival: {(valley.width, _kind(valley)): pair for valley, pair in pairs.items()}
        for rival, pairs in found.items()
    }
    caption = f"Who is proved to need fewer evaluations on {setting}, and by what factor."
    chart = faster_map("valleys", panels, ("width of the valley", "depth and place"), caption)
    return Section("Crossing valleys", paragraphs, charts=[chart], findings=[finding])


def _kind(valley: Valley) -> str:
    return f"{valley.depth}, {'last' if valley.place + valley.width == valley.n else 'early'}"
