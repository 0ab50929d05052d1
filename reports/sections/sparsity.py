"""The report's section on SparseLocalOpt."""

import sympy

import theory
from reports.figures.sparsity import sparsity_chart
from reports.sections import Lab, Section
from theory.sparse import constraints, power_law
from theory.support.display import Table, digits
from theory.symbols import c
from verify.claims import sparsity
from verify.statistics import ALPHA

INTERVALS = f"Each interval misses its factor with a chance of at most {digits(ALPHA)}."


def section(lab: Lab) -> Section:
    curves, crossings = sparsity.curves(lab), sparsity.crossings(lab)
    points = [x for curve in curves.values() for x in curve]
    halfway = [x for x in points if x.alpha == 0.5]
    gap = max(x.upper / x.lower - 1 for x in points)
    overtakes = " and ".join(f"{x.selection} at α = {digits(x.alpha, 4)}" for x in crossings)
    paragraphs = [
        "A set of strings is ε-sparse if mutation rarely stays within it, and α-dense if each of "
        "its strings has at least αn neighbours in it. Theorem 9 of Dang et al. 2022 gives a "
        "polynomial runtime where local optima are ε-sparse and valleys α-dense. "
        "It needs (SM0) for γ from ψ0 to 1, and (SM2a) and (SM2b) for γ up to γ0 and ψ "
        "up to ψ0; p0 is the chance that no bit flips. The paper gives no constant in (SM3).",
        f"Each of the figure's {len(points)} points lies between a certified witness and a proved "
        f"ceiling, which differ by at most {digits(gap, 2, 'up')} relative. The power law with "
        f"c = 0.9 overtakes {overtakes}.",
        f"Truncation admits no ε. {theory.max_sparsity(theory.Truncation(8), 1).reason}",
    ]
    formulas = {f"({name})": x for name, x in theory.sparse_constraints().items()}
    formulas["Eq. (2)"] = sympy.Lt(constraints.ODDS, power_law.odds_limit())
    best = theory.optimal_chi(constraints.alpha, c)
    formulas["Eq. (3)"] = sympy.Eq(sympy.Symbol("chi^*"), best)
    rows = [
        (str(x.selection), x.chi, digits(x.lower, 10, "down"), digits(x.upper, 10, "up"))
        for x in halfway
    ]
    header = ("selection", "best χ", "ε of the witness", "no ε above")
    suprema = Table("The supremum at α = 0.5", rows, header)
    steps = Table(
        "The factor by which one simulated generation changes the share",
        [
            (f"({name})", str(x.ea), str(x.factor), digits(x.limit, 4), x.status)
            for name in constraints.SIDES
            for x in sparsity.steps(lab, name)
        ],
        ("", "algorithm", "factor", "limit", "verdict"),
        [f"The limit is a ceiling of 1 − ε for (SM0), and else a floor of 1 + δ. {INTERVALS}"],
    )
    explicit = theory.power_law_witness(alpha=0.5, c=0.9, chi=1.2, sigma=0.5)
    conditions = explicit.conditions.table()
    title = f"Theorem 10's witness for c = 0.9, χ = 1.2, α = σ = 0.5, at its n = {explicit.n}"
    tables = [suprema, Table(title, conditions.rows, conditions.header), steps]
    charts = [sparsity_chart(curves, crossings)]
    finding = (
        "Theorem 9 of Dang et al. 2022 says which local optima a selection escapes. By it, the "
        f"power law with c = 0.9 overtakes {overtakes}, where α is the density of the valleys."
    )
    return Section("Sparse local optima", paragraphs, formulas, tables, charts, [finding])
