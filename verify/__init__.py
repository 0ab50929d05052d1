"""Whether theory and simulation agree: claims, statistics and verdicts."""

from importlib import import_module
from types import ModuleType

from verify.bounds import check_bound
from verify.levels import check_levels
from verify.progress import progress_curves
from verify.proofs import check_proof
from verify.studies import check_study
from verify.suite import TOPICS, check
from verify.sweeps import sweep
from verify.takeover import check_takeover
from verify.threshold import simulated_threshold
from verify.verdicts import Kind, Lab, Status, Verdict

__all__ = [
    "TOPICS",
    "Kind",
    "Lab",
    "Status",
    "Verdict",
    "check",
    "check_bound",
    "check_levels",
    "check_proof",
    "check_study",
    "check_takeover",
    "progress_curves",
    "simulated_threshold",
    "sweep",
]


def __getattr__(name: str) -> ModuleType:
    # The papers' experiments and errata load when they are asked for.
    if name in ("errata", "funnel", "nk"):
        return import_module(f"verify.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
