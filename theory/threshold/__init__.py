"""Where mutation outweighs selection."""

from theory.threshold.exceeded import negative_drift_conditions, threshold_conditions
from theory.threshold.rates import error_threshold, reproductive_rate

__all__ = [
    "error_threshold",
    "negative_drift_conditions",
    "reproductive_rate",
    "threshold_conditions",
]
