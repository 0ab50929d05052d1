"""The report's section on the lemmas."""

import sympy

from reports.sections import Lab, Section
from theory import lemmas
from theory.support.display import Table, digits
from verify.claims.lemmas import DRIFT, SAMPLES, drifts


def section(lab: Lab) -> Section:
    found, limit = drifts(lab), lemmas.limiting_drift(DRIFT["delta"])
    least = min(found, key=found.__getitem__)
    paragraphs = [
        "Lemmas 13 to 17 of Dang et al. 2022 are proved by the sign of a derivative where sympy "
        f"can, and each inequality is also certified at {SAMPLES} random points. Lemma 14 is for "
        "0 ≤ x ≤ 1, and Lemmas 15 to 17 are for 0 < c < 1.",
        f"Lemma 2 gives a limit for φ, which is {digits(limit, 4)} in the table's setting. At "
        f"λ = {least} the true φ is {digits(found[least], 4)}, so runtime bounds use the true one.",
    ]
    formulas = {
        "Lemma 2, in the limit": sympy.Ge(sympy.Symbol("phi"), lemmas.LIMITING_DRIFT),
        "Lemma 13, if": lemmas.LONG_ENOUGH,
        "Lemma 13, then": lemmas.NO_FLIP,
    }
    pairs = {14: lemmas.AT_LEAST_ONCE, 15: lemmas.CHORD_BETWEEN_SLOPES, 16: lemmas.CHORD_FALLS}
    for number, (first, second) in pairs.items():
        formulas |= {f"Lemma {number} (i)": first, f"Lemma {number} (ii)": second}
    formulas["Lemma 17"] = lemmas.SUBADDITIVE
    title = "The true φ at c = {c}, δ = {delta}, γ0 = {gamma0}".format(**DRIFT)
    rows = [(lam, phi, phi >= limit) for lam, phi in found.items()]
    table = Table(title, rows, ("λ", "φ", "reaches the limit"))
    return Section("Lemmas", paragraphs, formulas, [table])
