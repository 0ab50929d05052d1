"""The report's section on the error threshold."""

import sympy

import theory
from reports.figures.threshold import heat_map_chart
from reports.sections import Lab, Section
from theory.support.display import Table, digits
from theory.threshold import CONSTANT_RATE, EQUATION_4, PSI, THEOREM_12, psi
from verify.claims import threshold


def section(lab: Lab) -> Section:
    maps = threshold.heat_maps(lab)
    corner = theory.EA(maps[0].selection, int(maps[0].lams[0]), maps[0].chis[-1])
    conditions = theory.negative_drift_conditions(corner, threshold.N)
    first, last = threshold.transition(lab)
    paragraphs = [
        "Above the rate χ = ln α0, where α0 is how often the best member is selected, mutation "
        "loses what selection finds. For the power law, this threshold grows with λ.",
        f"The figure holds {sum(x.runtime.size for x in maps)} runs. The median run finishes in "
        f"every cell below {digits(first, 3, 'down')} times the threshold, and is capped in every "
        f"cell above {digits(last, 3, 'up')} times it. Theorem 12 does not explain this: at "
        f"n = {threshold.N} its conditions ask for a far smaller population.",
    ]
    formulas = {
        "constant α0": CONSTANT_RATE,
        "Eq. (4)": EQUATION_4,
        "Theorem 12 (1)": THEOREM_12["1"],
        "Theorem 12 (2)": sympy.Eq(psi, PSI),
        "Theorem 12 (3)": THEOREM_12["3"],
    }
    rows = [
        (str(x.selection), x.lam, x.n, x.budget, digits(x.predicted, 4), str(x.estimate or ""))
        for x in threshold.bisections(lab)
    ]
    header = ("selection", "λ", "n", "budget", "predicted", "simulated")
    note = "Simulated: the χ at which half the runs on OneMax finish, with its 95% interval."
    thresholds = Table("Predicted and simulated thresholds", rows, header, [note])
    status = conditions.table()
    title = f"Theorem 12 for {corner} at n = {threshold.N}"
    tables = [thresholds, Table(title, status.rows, status.header)]
    return Section("The error threshold", paragraphs, formulas, tables, [heat_map_chart(maps)])
