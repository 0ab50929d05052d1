"""The report: one typeset PDF, beside each figure, its data, and the verdicts.

Typst gets the content as JSON and the formulas as SVG, so no text is ever markup.
"""

import json
import platform
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module, metadata, resources
from pathlib import Path
from typing import Any

import typst

from reports.files import REPORT, adding_to, target
from reports.formats import write_json
from sim.studies import open_store
from theory.support.progress import Progress
from verify import Lab, Status, Verdict
from verify.statistics import ESTIMATE_FALSE_ALARM_RATE, FALSE_ALARM_RATE
from verify.studies import MOST_BOUNDS, examine
from verify.suite import for_each_topic, tally, topics_named, verdicts_on

LIBRARIES = ("evobound", "numpy", "scipy", "sympy", "python-flint", "numba", "matplotlib", "typst")
#: The first page lists at most so many inconclusive claims. It lists every refuted one.
MOST_INCONCLUSIVE = 6
READING = (
    "A claim is consistent if it passed a check that it could have failed, and inconclusive if the "
    "evidence is too weak to tell. No finite case refutes an asymptotic statement: one that fails "
    f"is inconclusive. Chance refutes a true claim in at most {FALSE_ALARM_RATE:.1%} of all "
    f"reports through plain runs, and in about {ESTIMATE_FALSE_ALARM_RATE:.1%} through estimates "
    "of runtimes that no run reaches. Each topic's section ends with the evidence. The papers are "
    "Dang, Eremeev, Lehre and Qin (2022), on power-law ranking selection; Corus, Dang, "
    "Eremeev and Lehre (2018), on level-based analysis; and Noever and Baskaran, on takeover."
)


def topics_report(topics: Sequence[str], out: Path, lab: Lab) -> dict[str, Verdict]:
    """Check the topics' claims and write their report into a folder; no topic means all."""
    chosen, named = topics_named(topics), topics and topics_named(topics)
    command = ["evobound report", *named, f"--seed {lab.seed}", *(["--full"] if lab.full else [])]
    size = "at the papers' size" if lab.full else "small; --full runs them at the papers' size"
    facts = {"command": " ".join(command), "seed": str(lab.seed), "experiments": size}
    _require_ours(out)
    with adding_to(out, REPORT) as draft:
        parts = for_each_topic(partial(_part, draft), chosen, lab)
        verdicts = {name: x for found, _ in parts.values() for name, x in found.items()}
        sections = {topic: section for topic, (_, section) in parts.items()}
        typeset("evobound: findings and evidence", verdicts, sections, facts, draft)
    return verdicts


def _part(draft: Path, topic: str, lab: Lab) -> tuple[dict[str, Verdict], dict[str, Any]]:
    from reports.chart import styled  # matplotlib is slow to load

    verdicts = verdicts_on(topic, lab)
    lab.progress(f"figures on {topic}", 0, 1)
    with styled():
        section = import_module(f"reports.sections.{topic}").section(lab).render(draft)
    lab.progress(f"figures on {topic}", 1, 1)
    return verdicts, section


def study_report(store: Path, out: Path, bounds: Any, progress: Progress) -> dict[str, Verdict]:
    """Hold the bounds against a study's runs and write its report into a folder."""
    from reports.sections.study import section  # matplotlib is slow to load

    with open_store(store):  # a missing store should leave no folder behind
        _require_ours(out)
    findings = examine(store, MOST_BOUNDS if bounds is None else bounds, progress=progress)
    verdicts = {f"study.{name}": verdict for name, verdict in findings.verdicts.items()}
    limit = "" if bounds is None else f" --bounds {bounds}"
    seeds = dict.fromkeys(str(point.settings["seed"]) for point in findings.points)
    command = f"evobound report --study {shlex.quote(store.name)}{limit}"
    facts = {"command": command, "seed": ", ".join(seeds)}
    with adding_to(out, REPORT) as draft:
        sections = {"study": section(findings).render(draft)}
        typeset(findings.title or "Study", verdicts, sections, facts, draft)
    return verdicts


def _require_ours(out: Path) -> None:
    for name in ("report.pdf", "verdicts.json"):
        target(out / name, REPORT)


def typeset(
    title: str,
    verdicts: Mapping[str, Verdict],
    sections: Mapping[str, dict[str, Any]],
    facts: Mapping[str, str],
    folder: Path,
) -> None:
    """Write the PDF and the verdicts into the folder where the ``sections`` were rendered."""
    versions = [f"{name} {metadata.version(name)}" for name in LIBRARIES]
    versions.append(f"Python {platform.python_version()}")
    refuted = [x for x in verdicts.values() if x.status is Status.REFUTED]
    undecided = [x for x in verdicts.values() if x.status is Status.INCONCLUSIVE]
    summary = f"Claims checked: {tally(verdicts.values())}."
    if len(undecided) > MOST_INCONCLUSIVE:
        summary += " The table of all claims has the inconclusive ones that are not below."
    elif not refuted + undecided:
        summary = f"None. {summary}" if verdicts else "No claim was checked."
    content = {
        "title": title,
        "is_ours": "study" not in sections,
        "summary": summary,
        "doubts": [_claim(verdict) for verdict in refuted + undecided[:MOST_INCONCLUSIVE]],
        "reading": READING,
        "claims": [_claim(x) | {"topic": name.partition(".")[0]} for name, x in verdicts.items()],
        "sections": [section | {"topic": topic} for topic, section in sections.items()],
        "facts": {**facts, "versions": ", ".join(versions)},
    }
    template: Any = resources.files(__package__).joinpath("report.typ").read_bytes()
    pdf = typst.compile(template, root=folder, sys_inputs={"content": json.dumps(content)})
    (folder / "report.pdf").write_bytes(pdf)
    write_json(folder / "verdicts.json", verdicts)


def _claim(verdict: Verdict) -> dict[str, str]:
    shown = ("statement", "source", "kind", "method", "status", "tightness", "detail")
    return {key: str(getattr(verdict, key)) for key in shown}
