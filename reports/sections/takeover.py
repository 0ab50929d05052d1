"""Takeover: the laws, their errors, and what finite populations do."""

import sympy

import theory
from reports.figures import takeover as figures
from reports.figures.takeover_band import band_chart
from reports.section import Section
from theory.symbols import n
from theory.takeover import formulas
from theory.takeover.formulas import DECAY, EXACT, GROWTH, P0, P, X, r, t
from verify import Lab
from verify.claims.takeover import populations


def _formulas() -> dict[str, sympy.Basic]:
    sides = {
        "One generation (Eq. 1)": ("P_{t+1}", formulas.STEP.subs(P, sympy.Symbol("P_t"))),
        "The same for X = 1/P (Eq. 2)": (
            "X_{t+1}",
            formulas.INVERSE_STEP.subs(X, sympy.Symbol("X_t")),
        ),
        "The series of t terms (Eq. 13)": ("H_t", formulas.SERIES_BEFORE),
        "Euler's product (Eqs. 25–29)": ("G_7", sympy.prod(theory.doubling_factors(r, 3))),
        "Exact share (Eq. 14)": ("P_t", EXACT.share),
        "Exact time (Eq. 15)": ("t", EXACT.time),
        "Worst case (Eq. 16)": ("t", theory.takeover_time(r, n)),
        "Average case (Eq. 17)": ("t", theory.takeover_time(r, n, case="average")),
        "Long times, r > 1 (Eq. 8)": ("P_t", GROWTH.share),
        "Long times, r < 1 (Eq. 19)": ("P_t", DECAY.share),
    }
    for selection in (theory.Tournament(k=2), theory.PowerLaw(c=0.5)):
        sides[f"Under {selection}"] = ("P_t", theory.proportion(start=P0, t=t, selection=selection))
    return {
        label: sympy.Eq(sympy.Symbol(left), right, evaluate=False)
        for label, (left, right) in sides.items()
    }


def section(lab: Lab) -> Section:
    """The topic's part of the report."""
    copy, helped = populations.single_copy(lab), populations.intervention(lab)
    ratio, size = populations.RATIO, copy.schedule.size_at(0)
    assert copy.exact
    assert copy.exact.takeover
    assert helped.exact
    late = theory.takeover_time(ratio, size, case="average", regime="long-time").error
    paragraphs = (
        "Noever and Baskaran follow the share P of an allele that is r times as fit as its "
        "rival, under proportionate selection in an infinite population. It has taken over when "
        f"it holds all but one of n strings. At r = {ratio} and n = {size} that takes "
        f"{float(copy.law):.1f} generations from one copy. The long-time form is {late:.1f} "
        "generations late from one half, at any size.",
        f"A real population of {size} loses that one copy with probability "
        f"{copy.exact.loss_chance:.3f}, by the exact chain. The copies that survive are those that "
        f"were lucky early on: they take over in {copy.exact.takeover:.1f} generations on average, "
        f"{float(copy.law) - copy.exact.takeover:.1f} before the law. A larger population mends "
        "neither, because the allele still starts as one copy.",
        f"The schedule below raises the chance of takeover from {copy.exact.chance:.3f} to "
        f"{helped.exact.chance:.3f}. Its law takes over in generation {helped.law.generation}.",
    )
    tables = (
        theory.takeover_regimes(ratio, size).table(),
        copy.table(),
        helped.schedule.table(),
        theory.takeover_table(size).table(),
    )
    charts = (
        figures.series_chart(),
        figures.intervals_chart(),
        figures.plane_chart(),
        figures.approximations_chart(),
        figures.times_chart(),
        figures.cost_chart(),
        figures.finite_chart(lab),
        band_chart(helped, "takeover-schedule"),
        figures.selections_chart(),
    )
    finding = (
        f"An allele that is {ratio} times as fit as its rival takes over a population of {size} "
        f"in {float(copy.law):.0f} generations by the law of Noever and Baskaran. A real "
        f"population loses its single first copy in {copy.exact.loss_chance:.0%} of all runs."
    )
    return Section("Takeover", paragraphs, _formulas(), tables, charts, [finding])
