"""A user's study as a part of the report."""

from reports.figures.study import study_charts
from reports.sections import Section
from verify.studies import Findings
from verify.suite import tally


def section(findings: Findings) -> Section:
    """The statistics and figures of a store."""
    charts = study_charts(findings)
    return Section(
        "Results",
        findings.remarks,
        tables=[findings.table()],
        charts=charts[1:],
        findings=[_runs(findings), _bounds(findings)],
        lead=charts[0] if charts else None,
    )


def _runs(findings: Findings) -> str:
    runs = sum(point.statistics.runs for point in findings.points)
    text = f"The study has {runs:,} runs in {len(findings.points):,} configurations."
    if timed := [point.statistics for point in findings.points if point.has_optimum]:
        solved, tried = sum(x.successes for x in timed), sum(x.runs for x in timed)
        text += (
            f" Of the {tried:,} runs with a known optimum, {solved:,} found it within the budget."
        )
    return text


def _bounds(findings: Findings) -> str:
    if not findings.verdicts:
        return "No bound was sought, or no method covers these algorithms on these problems."
    counts = tally(findings.verdicts.values())
    return (
        f"Certified bounds on the mean runtime were held against the stored runs: {counts}. "
        "Runs that hit the budget can refute an upper bound, but never support it. A bound that is "
        "not a paper's theorem rests on evobound's own proof, which is not peer-reviewed."
    )
