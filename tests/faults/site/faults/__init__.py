"""Plausible mistakes, each a change to one named object, with the check that must catch it.

These modules load before evobound does, so they import it only inside their functions.
"""

from faults import (
    chains,
    drift,
    marginals,
    problems,
    simulator,
    sparse,
    takeover,
    theorems,
    threshold,
)
from faults.planting import Fault

FAULTS = {
    fault.what: fault
    for module in (
        theorems,
        chains,
        marginals,
        drift,
        problems,
        simulator,
        sparse,
        threshold,
        takeover,
    )
    for fault in vars(module).values()
    if isinstance(fault, Fault)
}
