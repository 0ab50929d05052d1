"""Where mutation outweighs selection."""

from theory.threshold.exceeded import negative_drift_conditions, threshold_conditions
from theory.threshold.prediction import (
    NoisyThreshold,
    ThresholdPrediction,
    noisy_threshold,
    predict_threshold,
)
from theory.threshold.rates import error_threshold, reproductive_rate

__all__ = [
    "NoisyThreshold",
    "ThresholdPrediction",
    "error_threshold",
    "negative_drift_conditions",
    "noisy_threshold",
    "predict_threshold",
    "reproductive_rate",
    "threshold_conditions",
]
