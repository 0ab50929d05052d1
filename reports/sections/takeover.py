"""Takeover: the laws, their errors, and what finite populations do."""

from dataclasses import replace

import numpy as np
import sympy

import theory
from reports.chart import Chart, canvas, legend_below, series
from reports.figures.takeover import approximations, band, cost, intervals, plane, times
from reports.figures.takeover.series import series_chart
from reports.sections import Lab, Section
from theory.selections import Selection
from theory.symbols import n
from theory.takeover import formulas
from theory.takeover.formulas import DECAY, EXACT, GROWTH, P0, P, X, r, t
from theory.takeover.regimes import USUAL_SELECTIONS
from verify.claims import takeover


def _formulas() -> dict[str, sympy.Basic]:
    share, inverse = sympy.symbols("P_t X_t")
    sides = {
        "One generation (Eq. 1)": ("P_{t+1}", formulas.STEP.subs(P, share)),
        "The same for X = 1/P (Eq. 2)": ("X_{t+1}", formulas.INVERSE_STEP.subs(X, inverse)),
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
    copy, helped = takeover.single_copy(lab), takeover.intervention(lab)
    ratio, size = takeover.RATIO, copy.schedule.size_at(0)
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
        replace(theory.takeover_table(size).table(), title=f"Other selections, n={size}"),
    )
    charts = (
        series_chart(),
        intervals.intervals_chart(),
        plane.plane_chart(),
        approximations.approximations_chart(),
        times.times_chart(),
        cost.cost_chart(),
        finite_chart(lab),
        band.band_chart(helped),
        selections_chart(),
    )
    finding = (
        f"An allele that is {ratio} times as fit as its rival takes over a population of {size} "
        f"in {float(copy.law):.0f} generations by the law of Noever and Baskaran. A real "
        f"population loses its single first copy in {copy.exact.loss_chance:.0%} of all runs."
    )
    return Section("Takeover", paragraphs, _formulas(), tables, charts, [finding])


def selections_chart() -> Chart:
    """The share from one copy, and the takeover generation against the size."""
    size, last, sizes = 1000, 28, [10**k for k in range(1, 10)]
    tables = [theory.takeover_table(n) for n in sizes]
    figure, (left, right) = canvas(1, 2, height=2.6)
    for i, each in enumerate(USUAL_SELECTIONS):
        law = {"selection": each} if isinstance(each, Selection) else {"ratio": each}
        schedule, name = theory.Schedule(size=size, **law), tables[0].times[i].selection
        shares = [schedule.proportion(t) for t in range(last + 1)]
        generations = [table.times[i].generation for table in tables]
        left.plot(shares, label=name, markersize=3, **series(i, markers=True))
        right.semilogx(sizes, generations, label=name, markersize=3, **series(i, markers=True))
    left.set(xlabel="generation $t$", ylabel=f"share, from one copy in {size}")
    right.set(xlabel="population size $n$", ylabel="generation of takeover", ylim=(0, None))
    legend_below(figure)
    caption = (
        "Takeover from one copy in an infinite population. The power law lifts a rare allele "
        "fastest and then displaces the last rivals slowly; a tournament does the opposite."
    )
    return Chart("takeover-selections", figure, caption)


def finite_chart(lab: Lab) -> Chart:
    """The error of both shares by size, and what becomes of a single copy."""
    by_size, copy = takeover.errors_by_size(lab), takeover.single_copy(lab)
    figure, (left, right) = canvas(1, 2)
    for i, regime in enumerate(("exact", "long-time")):
        means = [errors[regime].mean() for errors in by_size.values()]
        left.loglog(list(by_size), means, label=f"{regime} law", **series(i, markers=True))
    left.set(xlabel="population size $n$", ylabel="mean distance of a run from the law")
    left.legend(loc="lower left")
    lost, won = copy.runs.loss[copy.runs.lost], copy.runs.takeover[copy.runs.took_over]
    edges = np.arange(0, max(lost.max(), won.max()) + 6, 5)
    for i, (end, when) in enumerate({"lost": lost, "took over": won}.items()):
        counts, label = np.histogram(when, edges)[0], f"{end}: {len(when)} runs"
        right.step(edges, [*counts, 0], where="post", label=label, **series(3 - i))
    right.set_yscale("log")
    right.plot([float(copy.law)] * 2, [1, 300], label="Eq. 16", **series(0))
    right.set(xlabel="generation of loss or takeover", ylabel="runs")
    right.legend(loc="upper right")
    caption = (
        f"Left: at r = {takeover.RATIO}, P_0 = {takeover.START} and t = {takeover.TIME}, "
        "the exact law's error falls with the size and the long-time form's does not. Right: every "
        f"run from a single copy among {copy.schedule.size_at(0)}, in bins of five generations."
    )
    return Chart("takeover-finite", figure, caption)
