"""Where mutation outweighs selection."""

# ruff: noqa: F401
from theory.threshold.exceeded import (
    lower_bound_for_every_function,
    negative_drift_conditions,
    threshold_conditions,
)
from theory.threshold.rates import (
    NoisyThreshold,
    ThresholdPrediction,
    error_threshold,
    noisy_threshold,
    predict_threshold,
    reproductive_rate,
)
