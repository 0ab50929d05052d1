"""Bounds on the expected runtime, and the leading terms that papers state."""

# ruff: noqa: F401
from theory.runtime.bound import Bound, Bounds, DoesNotApply, Side
from theory.runtime.certificates import certificate, check_certificate
from theory.runtime.comparison import Comparison, compare
from theory.runtime.enclosure import Enclosure, runtime_enclosure
from theory.runtime.methods import runtime_bound, runtime_bounds
from theory.runtime.progress import ProgressBounds, fixed_budget, progress_bounds
from theory.runtime.proofs.derived import level_proof
from theory.runtime.proofs.proof import LevelProof
from theory.runtime.proofs.statements import Statement
from theory.runtime.theorems import level_theorem
from theory.runtime.theorems.asymptotics import (
    LeadingTerm,
    best_delta,
    best_jump_chi,
    jump_rate,
    leading_constant,
    leading_term,
    least_leading_constant,
    onemax_constant,
)
from theory.runtime.theorems.drift import least_drift
