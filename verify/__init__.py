"""Whether theory and simulation agree: claims, statistics and verdicts."""

# ruff: noqa: F401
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

_own = [name for name, x in globals().items() if getattr(x, "__module__", "").startswith("verify.")]
__all__ = sorted([*_own, "TOPICS"])


def __getattr__(name: str) -> ModuleType:
    # The papers' experiments and errata load when they are asked for.
    if name in ("errata", "funnel", "nk"):
        return import_module(f"verify.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
