"""Many runs of many configurations, kept in a store from which an interrupted study resumes."""

# ruff: noqa: F401
from sim.studies.named import Named
from sim.studies.plan import Cell, Study
from sim.studies.reading import read_study, study_from
from sim.studies.running import collect, run_study
from sim.studies.store import Entry, Store, open_store

__all__ = sorted(name for name, item in globals().items() if callable(item))
