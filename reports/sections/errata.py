"""Where the papers print something else."""

from dataclasses import replace

from reports.section import Section
from verify.errata import errata_table


def section() -> Section:
    introduction = (
        "evobound computes with the corrected forms. Each counterexample below was computed "
        "while this report was made."
    )
    return Section("Errata", [introduction], tables=[replace(errata_table(), title="")])
