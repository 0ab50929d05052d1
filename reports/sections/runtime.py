"""Runtime bounds against simulation."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean

import numpy as np
import sympy
from matplotlib.ticker import LogLocator, NullFormatter

import theory
from reports.chart import COLOURS, COLUMN, Chart, canvas, legend_below, literal, series
from reports.figures.runs import enclosure_chart
from reports.figures.study import sweep_chart
from reports.sections import Lab, Section
from theory.runtime.theorems.asymptotics import JUMP_RATE, L
from theory.runtime.theorems.theorem import Theorem
from theory.support.display import Table, digits
from verify.claims import span
from verify.claims.runtime.bounds import Measured, sweeps, tightness

BAND_CASE = 2  # of the cases, the one whose whole distribution is drawn


def section(lab: Lab) -> Section:
    cases = tightness(lab)
    above = [case.enclosure.upper.value / _mean(case) for case in cases]
    below = [_mean(case) / case.enclosure.lower.value for case in cases]
    finding = (
        f"On {len(cases)} settings, the certified upper bound on the expected runtime is "
        f"{span(above)} times the simulated mean, and the mean is {span(below)} times the "
        "certified lower bound. A factor just below 1 is the mean's sampling error. Both bounds "
        "are looser in valleys, and far looser on LeadingOnes near the error threshold."
    )
    paragraphs = [
        "The runtime is T = tλ, where generation t is the first that holds an optimum. Every bound "
        "on E[T] here is certified: its conditions are proved, and its value is rounded away from "
        "the truth. The methods marginals and chain are computed, and rest on evobound's own "
        "proofs, which are not peer-reviewed. Only marginals has a lower side. The power-law "
        "theorem is Theorem 1 of Dang et al. 2022, whose proof that paper omits, and the classic "
        "theorem is Theorem 1 of Corus et al. 2018. In their formulas, m counts the levels, s_j is "
        "the chance that mutation leaves level j upwards, and k the least chance that it keeps "
        "one.",
        f"{finding} In the geometric mean, these factors are {digits(geometric_mean(above), 3)} "
        f"and {digits(geometric_mean(below), 3)}. {_theorem_sentence(cases, 'power-law')} "
        f"{_theorem_sentence(cases, 'classic')}",
    ]
    largest, example = sweeps(lab)[-1].points[-1], sweeps(lab)[0].points[2].bounds["power-law"]
    if largest.verdict.mean and largest.hill_climber:
        paragraphs.append(
            f"On {largest.problem}, the EA with {largest.verdict.bound.ea} takes "
            f"{digits(largest.verdict.mean.value / largest.hill_climber, 2)} times as long as the "
            "(1+1) EA, though it keeps no elite."
        )
    title = f"Conditions for {example.ea} on {example.problem}"
    conditions = replace(example.conditions.table(), title=title)
    *charts, small = map(sweep_chart, sweeps(lab))
    band = enclosure_chart(cases[BAND_CASE].enclosure, cases[BAND_CASE].verdict.runs)
    tables = [tightness_table(lab), conditions]
    shown = [band, *charts, replace(small, name="runtime-hill-climber"), leading_constant()]
    lead = enclosures_against_runs(cases)
    return Section("Runtime bounds", paragraphs, _formulas(), tables, shown, [finding], lead=lead)


def _mean(case: Measured) -> float:
    return case.verdict.mean.value if case.verdict.mean else math.nan


def _theorem_sentence(cases: Sequence[Measured], method: str) -> str:
    ratios = [x.bounds[method].value / _mean(x) for x in cases if x.bounds[method].applies]
    return f"The {method} theorem applies to {len(ratios)}, at {span(ratios)} times the mean."


def tightness_table(lab: Lab) -> Table:
    """The lower bound and each method's upper bound, over the simulated mean."""
    methods = ("marginals", "chain", "power-law", "classic")
    rows = []
    for case in tightness(lab):
        bounds = (case.enclosure.lower, *(case.bounds[method] for method in methods))
        ratios = [digits(x.value / _mean(case), 3) if x.applies else "–" for x in bounds]
        setting = (str(case.enclosure.problem), str(case.enclosure.ea))
        rows.append((*setting, str(case.verdict.mean), *ratios))
    header = ("problem", "algorithm", "mean [95% interval]", "lower", *methods)
    return Table("Bound / simulated mean", rows, header, ["A dash: the method does not apply."])


def _formulas() -> list[tuple[str, sympy.Basic]]:
    power_law, classic = theory.level_theorem("power-law"), theory.level_theorem("classic")
    return [
        ("Dang et al. 2022, Theorem 1: E[T] ≤", _apart(power_law)),
        *((f"if ({name})", relation) for name, relation in power_law.conditions.items()),
        ("where", sympy.Tuple(*(sympy.Eq(*pair) for pair in power_law.where.items()))),
        ("Corus et al. 2018, Theorem 1: E[T] ≤", _apart(classic)),
        *((f"if ({name})", relation) for name, relation in classic.conditions.items()),
        ("Dang et al. 2022, Theorem 3: L(c,δ) =", L),
        ("Dang et al. 2022, Theorem 4: rate on Jump", JUMP_RATE),
    ]


def _apart(theorem: Theorem) -> sympy.Expr:
    """The bound with its sum beside the factor, where sympy would put it above the line."""
    (total,) = theorem.bound.atoms(sympy.Sum)
    return sympy.UnevaluatedExpr(theorem.factor) * sympy.UnevaluatedExpr(total)


def enclosures_against_runs(cases: Sequence[Measured]) -> Chart:
    figure, axes = canvas(height=0.55 + 0.14 * len(cases))
    measured = [(case.enclosure, case.verdict.mean) for case in cases if case.verdict.mean]
    places, rows = range(len(measured)), []
    for place, (enclosure, mean) in enumerate(measured):
        least, most = (float(end / mean.value) for end in enclosure.mean)
        certified = axes.barh(place, most - least, 0.7, left=least, color=COLOURS[4])
        spread = mean.high / mean.value - 1
        simulated = axes.errorbar(1, place, xerr=spread, fmt="k|", ms=5, lw=1)
        rows.append(
            {"problem": str(enclosure.problem), "algorithm": str(enclosure.ea)}
            | {"lower": enclosure.mean.least, "mean": mean.value, "upper": enclosure.mean.most}
        )
    labels = [literal(f"{x.problem}; {x.ea}") for x, _ in measured]
    axes.set_yticks(places, labels, fontsize="x-small")
    axes.use_sticky_edges = False
    axes.set(xscale="log", xlabel="expected runtime / simulated mean", ylim=(len(measured), -1))
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    names = ["from the certified lower to the upper bound", "simulated mean, with its 95% interval"]
    legend_below(figure, [certified, simulated], names)
    caption = "What is proved of the expected runtime, against simulation."
    return Chart("enclosures", figure, caption, rows)


EXPONENTS = (0.1, 0.3, 0.5, 0.7, 0.8)


def leading_constant() -> Chart:
    figure, axes = canvas(width=1.4 * COLUMN, height=2.5)
    deltas = np.geomspace(0.02, 20, 80).tolist()
    for index, c in enumerate(EXPONENTS):
        values = [theory.leading_constant(c, delta) for delta in deltas]
        axes.plot(deltas, values, label=f"$c={c}$", **series(index + 1))
    best = [(theory.best_delta(c), theory.leading_constant(c)) for c in EXPONENTS]
    axes.plot(*zip(*best, strict=True), "ko", label=r"least, at $\delta^*$")
    limit = float(theory.least_leading_constant())
    axes.axhline(limit, color="0.4", lw=0.8, label="the limit $e^2$")
    axes.set(xscale="log", yscale="log", xlabel=r"$\delta$", ylabel=r"$L(c,\delta)$", ylim=(4, 1e6))
    legend_below(figure)
    caption = (
        "The constant of the leading terms in Theorem 3 of Dang et al. 2022, "
        "and its least value for each exponent c."
    )
    return Chart("leading-constant", figure, caption)
