"""Funnel: Figure 3 of Dang et al. 2022, and the moral of its Theorem 9."""

import numpy as np

from reports.figures.experiments import funnel_chart
from reports.sections import Section
from sim import Runs
from theory.support.display import Table, digits
from verify import Lab, funnel
from verify.funnel import POWER_LAWS, scaled_runtime, short_name
from verify.orderings import orderings_summary, orderings_table

_DEFINITION = Table(
    "Funnel, our reconstruction: the first line that applies gives the fitness",
    [
        ("slope to the optimum", "ℓ > w", "n + ℓ + (v − u)"),
        ("dense valley", "ℓ > v", "n + ℓ − (v − u)"),
        ("sparse ridge", "ℓ > u, and only zeros follow", "n + ℓ + (w − v)"),
        ("funnel", "otherwise", "n − distance to u ones and then zeros"),
    ],
    ("region", "condition", "fitness"),
    ["ℓ counts the leading ones, and u, v, w = 0.5n, 0.6n, 0.7n. The local optimum has ℓ = v."],
)


def section(lab: Lab) -> Section:
    found = funnel.race(lab)
    n, group = next(iter(found.by_n.items()))
    medians = "; ".join(
        f"{digits(np.median(scaled_runtime(runs.runtime, n)), 3)} for {short_name(runs.algorithm)}"
        for runs in group
    )
    rows = [
        (short_name(runs.algorithm), digits(runs.budget, 3), len(runs), *funnel.fates(runs))
        for runs in (*group, *funnel.trapped(lab))
    ]
    gains = " and ".join(f"{x:.0%} at n = {at}" for at, x in found.gains_on_original().items())
    header = ("algorithm", "budget", "runs", "stayed", "escaped")
    paragraphs = [
        "The paper takes Funnel from a source whose definition we do not have. The function here "
        "is our own reconstruction, so compare orderings with the paper, not values. "
        + found.scale,
        f"At n = {n} the median runtime, in units of n² ln n, is {medians}. "
        + orderings_summary(found.orderings()),
        "Qin and Lehre (PPSN 2022) ran the 3-tournament on the original Funnel. Our median is "
        f"lower than theirs by {gains}. The last table compares their medians on OneMax and "
        "LeadingOnes, where only the simulators can differ.",
    ]
    tables = [
        _DEFINITION,
        Table(f"At the local optimum, for n = {n}", rows, header),
        orderings_table(found.orderings()),
        _published(lab),
    ]
    title = "Funnel (our reconstruction)"
    return Section(title, paragraphs, (), tables, [funnel_chart(found)], [_finding(n, group)])


def _finding(n: int, group: list[Runs]) -> str:
    medians = [np.median(runs.runtime) for runs in group]
    ratio = min(medians[len(POWER_LAWS) :]) / min(medians[: len(POWER_LAWS)])
    return (
        f"On our reconstruction of the deceptive function Funnel, at n = {n}, the better of two "
        f"tournaments takes {digits(ratio, 2)} times as long as the better of two power laws "
        "(simulated medians)."
    )


def _published(lab: Lab) -> Table:
    rows = []
    for theirs, runs in funnel.published_medians(lab).items():
        ours = np.median(runs.runtime)
        medians = digits(theirs, 3), digits(ours, 3), f"{ours / theirs - 1:+z.1%}"
        rows.append((str(runs.problem), short_name(runs.algorithm), *medians))
    header = ("problem", "algorithm", "theirs", "ours", "difference")
    return Table("Median runtimes against Qin and Lehre's", rows, header)
