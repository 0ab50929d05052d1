"""NK landscapes: Figure 4 of Dang et al. 2022."""

import numpy as np

from reports.figures.experiments import nk_chart
from reports.sections import Section
from theory.support.display import Table, digits
from verify import Lab, Status
from verify.nk import REPORTED, contest
from verify.orderings import orderings_summary, orderings_table


def section(lab: Lab) -> Section:
    found = contest(lab)
    orderings = [ordering for pair in REPORTED for ordering in found.orderings(*pair)]
    rows = [
        (k, *(digits(np.median(x), 4) for x in best.values())) for k, best in found.best.items()
    ]
    medians = Table("Median best fitness", rows, ("k", *next(iter(found.best.values()))))
    paragraphs = [
        "An NK landscape sums n random functions, each of k neighbouring bits. Its optimum is "
        f"unknown, so runs are compared by their best fitness within the budget. {found.scale}",
        "For k ≥ 10 the paper reports that the power law beats the (1+1) EA and the UMDA, and "
        f"loses to the (μ,λ) EA and the 3-tournament. {orderings_summary(orderings)}",
    ]
    tables = [medians, orderings_table(orderings)]
    agree = sum(ordering.status is Status.CONSISTENT for ordering in orderings)
    finding = (
        f"On NK landscapes, {agree} of {len(orderings)} tests find the order of algorithms that "
        f"Dang et al. 2022 report, with {found.size}."
    )
    return Section("NK landscapes", paragraphs, (), tables, [nk_chart(found)], [finding])
