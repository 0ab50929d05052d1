"""On Jump, whether the power law is provably faster than others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

import theory
from reports.chart import COLOURS, PAGE, Chart, canvas, legend_below, series
from reports.figures.comparison import faster_map, tally
from reports.sections import Lab, Section
from theory import EA, Jump, OnePlusOne, PowerLaw
from verify.claims.comparison import LAM, RIVALS, USUAL_C, USUAL_R, Rivalry, rate_of, rivalry, tuned


def section(lab: Lab) -> Section:
    known = rivalry(lab)
    panels = {rival: known.outcomes(rival) for rival in RIVALS}
    tallies = [tally(rival, found.values()) for rival, found in panels.items()]
    count = len(known.gaps) * len(known.exponents)
    setting = f"On Jump with n = {known.n}, power-law selection was compared in {count} settings."
    finding = " ".join([setting, *tallies])
    paragraphs = [
        "An algorithm is proved faster than another where its upper bound lies below the other's "
        "lower bound. Dang et al. 2022 prove upper bounds only, and leave that open. Here both "
        "sides are certified, which decides it wherever two ranges lie apart. That says nothing of "
        "other settings, or of n → ∞, and it rests on evobound's own proof, which is not "
        "peer-reviewed.",
        f"Jump has a gap of r − 1 worse values before its optimum. The power law has λ = {LAM}, an "
        "exponent c, and the mutation rate χ/n that the paper's Theorem 4 recommends. The "
        "tournament has the same λ and a χ just below its error threshold. The (1+1) EA has the "
        "usual χ = 1, or χ = r, which suits a known gap; its runtime is exact.",
        finding,
        "Theorem 3's leading term L·n^r, for χ = 1, and Theorem 4's rate are drawn beside the "
        "bands. Neither is a bound at a finite n.",
    ]
    caption = (
        f"Who is proved to need fewer evaluations on Jump with n = {known.n}, and by what factor. "
        f"The power law has λ = {LAM} and Theorem 4's χ = r(1 − c)/(2 − c)."
    )
    faster = faster_map("proved-faster", panels, ("gap r", "exponent c"), caption)
    charts = [jump_bands(known), faster]
    return Section("Which algorithm is faster", paragraphs, charts=charts, findings=[finding])


_TUNED, _PLAIN, _FREE = "power law, Theorem 4's χ", "power law, χ=1", "power law"
_LOOKS = {_TUNED: 2, _FREE: 2, _PLAIN: 5} | dict(zip(RIVALS, (3, 0, 1), strict=True))


def jump_bands(known: Rivalry) -> Chart:
    figure, (by_r, by_c, by_chi) = canvas(1, 3, width=PAGE, height=2.7)
    gaps, plain = known.gaps, EA(PowerLaw(USUAL_C), LAM)
    rows: list[dict[str, Any]] = []

    def climber(r: int) -> float:
        return float(known.enclosure(OnePlusOne(), r).evaluations.least)

    def band(axes: Axes, name: str, xs: Sequence[float], settings: list[tuple[Any, int]]) -> None:
        ranges = [known.enclosure(*setting).evaluations for setting in settings]
        least, most = np.array(ranges, float).T / [climber(r) for _, r in settings]
        look = series(_LOOKS[name])
        axes.fill_between(xs, least, most, color=look["color"], alpha=0.35, lw=0)
        axes.plot(xs, least, lw=0.7, **look)
        axes.plot(xs, most, lw=0.7, label=name if axes is by_r else None, **look)
        rows.extend(
            {"algorithm": str(algorithm), "n": known.n, "r": r} | ends._asdict()
            for (algorithm, r), ends in zip(settings, ranges, strict=True)
        )

    def rate(axes: Axes, xs: Sequence[float], settings: list[tuple[EA, int]]) -> None:
        rates = [rate_of(ea, known.n, r) / climber(r) for ea, r in settings]
        label = "Theorem 4's rate (no bound)" if axes is by_r else None
        axes.plot(xs, rates, "o", color=COLOURS[2], mfc="none", label=label)

    against_r = [(tuned(USUAL_C, r), r) for r in gaps]
    against_c = [(tuned(c, USUAL_R), USUAL_R) for c in known.exponents]
    against_chi = [(EA(PowerLaw(USUAL_C), LAM, chi), USUAL_R) for chi in known.rates]
    for axes, name, xs, settings in (
        (by_r, _TUNED, gaps, against_r),
        (by_c, _TUNED, known.exponents, against_c),
        (by_chi, _FREE, known.rates, against_chi),
    ):
        band(axes, name, xs, settings)
        rate(axes, xs, settings)
        for rival, at in RIVALS.items():
            band(axes, rival, xs, [(at(r), r) for _, r in settings])
        axes.set_yscale("log")
    band(by_r, _PLAIN, gaps, [(plain, r) for r in gaps])
    terms = [theory.leading_term(plain, Jump(known.n, r)).value / climber(r) for r in gaps]
    by_r.plot(gaps, terms, "s", color=COLOURS[5], mfc="none", label="Theorem 3's term (no bound)")
    by_r.set(xlabel="width of the gap $r$", title=f"$c={USUAL_C}$", xticks=gaps)
    by_r.set_ylabel("evaluations / (1+1) EA's at χ=1")
    by_c.set(xlabel="the power law's $c$", title=f"$r={USUAL_R}$")
    by_chi.set(xlabel="the power law's χ", title=f"$c={USUAL_C}$, $r={USUAL_R}$")
    legend_below(figure)
    caption = (
        f"Certified bands for the expected evaluations on Jump with n = {known.n}, over those of "
        f"the (1+1) EA at χ = 1. Both populations have λ = {LAM}. In the last panel, the power "
        "law's χ is that of the axis. Bands are joined between settings; a tight one is a line."
    )
    return Chart("jump-bands", figure, caption, rows)
