"""What happens: engines, exact small chains and stored studies."""

from sim.exact import exact_runtime
from sim.results import Run, Runs
from sim.running import generation, require_runnable, run, single_run

__all__ = ["Run", "Runs", "exact_runtime", "generation", "require_runnable", "run", "single_run"]
