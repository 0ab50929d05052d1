"""Many runs of many configurations, kept in a store from which an interrupted study resumes."""

from sim.studies.named import Named
from sim.studies.plan import Cell, Study
from sim.studies.reading import read_study, study_from
from sim.studies.running import collect, run_study
from sim.studies.store import Entry, Store, open_store

__all__ = [
    "Cell",
    "Entry",
    "Named",
    "Store",
    "Study",
    "collect",
    "open_store",
    "read_study",
    "run_study",
    "study_from",
]
