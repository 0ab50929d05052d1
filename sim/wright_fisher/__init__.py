"""Two alleles in a finite population: each generation is drawn afresh from the last."""

from sim.wright_fisher.chain import ExactTakeover, exact_takeover
from sim.wright_fisher.runs import TakeoverRuns, takeover_runs

__all__ = ["ExactTakeover", "TakeoverRuns", "exact_takeover", "takeover_runs"]
