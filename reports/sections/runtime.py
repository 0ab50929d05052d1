"""Runtime bounds against simulation."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean

import sympy

import theory
from reports.figures.enclosure import enclosure_chart
from reports.figures.enclosures_against_runs import enclosures_against_runs
from reports.figures.leading_constant import leading_constant
from reports.figures.sweep import sweep_chart
from reports.section import Section
from theory.runtime.theorems.asymptotics import JUMP_RATE, L
from theory.runtime.theorems.theorem import Theorem
from theory.support.display import Table, digits
from verify import Lab
from verify.claims.runtime.bounds import Measured, sweeps, tightness

BAND_CASE = 2  # of the cases, the one whose whole distribution is drawn


def section(lab: Lab) -> Section:
    cases = tightness(lab)
    above = [case.enclosure.upper.value / _mean(case) for case in cases]
    below = [_mean(case) / case.enclosure.lower.value for case in cases]
    finding = (
        f"On {len(cases)} settings, the certified upper bound on the expected runtime is "
        f"{_span(above)} times the simulated mean, and the mean is {_span(below)} times the "
        "certified lower bound. Both are far looser on deceptive functions, and on LeadingOnes "
        "near the error threshold."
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
    conditions = replace(
        example.conditions.table(), title=f"Conditions for {example.ea} on {example.problem}"
    )
    *charts, small = map(sweep_chart, sweeps(lab))
    band = enclosure_chart(cases[BAND_CASE].enclosure, cases[BAND_CASE].verdict.runs)
    return Section(
        "Runtime bounds",
        paragraphs,
        _formulas(),
        [tightness_table(lab), conditions],
        [band, *charts, replace(small, name="runtime-hill-climber"), leading_constant()],
        findings=[finding],
        lead=enclosures_against_runs(cases),
    )


def _mean(case: Measured) -> float:
    return case.verdict.mean.value if case.verdict.mean else math.nan


def _span(ratios: Sequence[float]) -> str:
    return f"{digits(min(ratios), 3)} to {digits(max(ratios), 3)}"


def _theorem_sentence(cases: Sequence[Measured], method: str) -> str:
    ratios = [x.bounds[method].value / _mean(x) for x in cases if x.bounds[method].applies]
    return f"The {method} theorem applies to {len(ratios)}, at {_span(ratios)} times the mean."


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
