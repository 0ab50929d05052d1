"""The report: one typeset PDF, beside each figure, its data, and the verdicts."""

import shlex
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from reports.document.typesetting import typeset
from reports.files import REPORT, adding_to, target
from reports.formats import write_csv, write_json
from reports.saving import draw, figure_bytes
from reports.section import Section
from reports.sections import study
from sim.studies import open_store
from theory.support.progress import Progress
from verify import Lab, Verdict, check
from verify.studies import MOST_BOUNDS, examine
from verify.suite import topics_named


def topics_report(topics: Sequence[str], out: Path, lab: Lab, command: str) -> dict[str, Verdict]:
    """Check the topics' claims and write their report."""
    topics = topics_named(topics)
    _require_ours(out)
    verdicts = check(*topics, lab=lab)
    sections = {}
    for done, topic in enumerate(topics):
        lab.progress("figures", done, len(topics))
        sections[topic] = import_module(f"reports.sections.{topic}").section(lab)
    lab.progress("figures", len(topics), len(topics))
    size = "at the papers' size" if lab.full else "small; --full runs them at the papers' size"
    facts = {"command": command, "seed": str(lab.seed), "experiments": size}
    _write(out, "evobound: findings and evidence", verdicts, sections, facts)
    return verdicts


def study_report(store: Path, out: Path, bounds: Any, progress: Progress) -> dict[str, Verdict]:
    """Hold the bounds against a study's runs and write its report."""
    with open_store(store):  # a missing store should leave no folder behind
        _require_ours(out)
    findings = examine(store, MOST_BOUNDS if bounds is None else bounds, progress=progress)
    verdicts = {f"study.{name}": verdict for name, verdict in findings.verdicts.items()}
    limit = "" if bounds is None else f" --bounds {bounds}"
    seeds = dict.fromkeys(str(point.settings["seed"]) for point in findings.points)
    facts = {
        "command": f"evobound report --study {shlex.quote(store.name)}{limit}",
        "seed": ", ".join(seeds),
    }
    _write(out, findings.title or "Study", verdicts, {"study": study.section(findings)}, facts)
    return verdicts


def _write(
    out: Path,
    title: str,
    verdicts: Mapping[str, Verdict],
    sections: Mapping[str, Section],
    facts: Mapping[str, str],
) -> None:
    """Make every file aside, and only then move them in, so that a failure changes nothing."""
    with adding_to(out, REPORT) as draft:
        charts = {x.name: x for part in sections.values() for x in (part.lead, *part.charts) if x}
        for chart in charts.values():
            data = draft / f"{chart.name}.csv"
            columns = list({column: None for row in chart.data for column in row})
            write_csv(data, columns, chart.data)
            figure = draw(chart)
            for suffix in ("pdf", "png"):
                data.with_suffix(f".{suffix}").write_bytes(figure_bytes(figure, suffix))
        write_json(draft / "verdicts.json", verdicts)
        (draft / "report.pdf").write_bytes(typeset(title, verdicts, sections, facts, draft))


def _require_ours(out: Path) -> None:
    for name in ("report.pdf", "verdicts.json"):
        target(out / name, REPORT)
