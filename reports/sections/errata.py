"""Where the papers print something else."""

from dataclasses import replace

from reports.sections import Lab, Section
from verify.errata import catalogue, errata_table


def section(lab: Lab) -> Section:
    errata = catalogue()
    introduction = (
        "evobound computes with the corrected forms. Each counterexample below was computed "
        "while this report was made."
    )
    finding = (
        f"In {sum(erratum.stands for erratum in errata)} places, a computed counterexample "
        "contradicts what our copies of the papers print. The authors have not confirmed these."
    )
    table = replace(errata_table(errata), title="")
    return Section("Errata", [introduction], tables=[table], findings=[finding])
