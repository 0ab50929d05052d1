"""Computed bounds: a small pessimistic Markov chain, run beside the algorithm.

The proof is in docs/chain-proof.md. It is this project's own, and not peer-reviewed.
"""

import math
from typing import Any

from flint import arb

from theory.algorithms import EA
from theory.arguments import integer
from theory.names import choose
from theory.numeric import round_up
from theory.problems import LeadingOnes, Problem
from theory.problems.levels import Levels
from theory.runtime.bound import Bound
from theory.runtime.chains.base import MAX_POINTS, base_generations, base_sizes
from theory.runtime.chains.front import front_generations
from theory.runtime.chains.ladder import ladder
from theory.runtime.search import minimise

MAX_LEVELS = 5000
#: Linear algebra differs in its last bits between machines. With this room, a certificate made
#: on one still checks on another.
PORTABILITY = 1 + 1e-4


class ChainApplication:
    """The chains for one algorithm and problem. Its methods run inside `precision`."""

    def __init__(self, ea: EA, problem: Problem | Levels, levels: Levels, uniform: bool) -> None:
        self.ea, self.problem = ea, problem
        self.ladder = ladder(problem, levels, ea)
        self.uniform = uniform and isinstance(problem, Problem)

    def bound(self) -> Bound:
        """The least bound of the chains."""
        values: dict[tuple[Any, ...], arb] = {}

        def score(**parameters: Any) -> float:
            key = tuple(parameters.items())
            if key not in values:
                values[key] = self._value(parameters)
            return float(values[key].log()) if values[key].is_finite() else math.inf

        score(chain="front")
        if self.uniform and isinstance(self.problem, LeadingOnes):
            score(chain="free-riders")
        if not self._front_is_safe() and (sizes := base_sizes(self.ea, self.ladder)):
            largest, points = sizes

            def base(log_g: float) -> float:
                return score(chain="base", g=round(math.exp(log_g)), points=points)

            minimise(base, max(math.log(largest) - 6, 0), math.log(largest), grid=4, steps=5)
        best = dict(min(values, key=lambda key: score(**dict(key))))
        return self._conclude(best, values[tuple(best.items())] * PORTABILITY)

    def certify(self, parameters: dict[str, Any]) -> Bound:
        """The bound of one chain, with no search."""
        return self._conclude(parameters, self._value(parameters))

    def _value(self, parameters: dict[str, Any]) -> arb:
        ea, has_riders = self.ea, self.uniform and isinstance(self.problem, LeadingOnes)
        chain = choose(
            "chain", parameters["chain"], ["front", "base", *["free-riders"] * has_riders]
        )
        if chain == "front":
            return ea.lam * front_generations(ea, self.ladder, self.uniform)
        if chain == "free-riders":  # the bit behind a new record is a one half of the time
            return ea.lam * front_generations(ea, self.ladder, uniform=False, lone=True) / 2
        g = integer("g", parameters["g"], least=1, most=ea.lam)
        points = integer("points", parameters["points"], least=2, most=MAX_POINTS)
        return ea.lam * base_generations(ea, self.ladder, self.uniform, g, points)

    def _front_is_safe(self) -> bool:
        """Whether a lone leader so rarely dies out that a base could not help."""
        copies = (
            self.ea.lam * self.ea.selection.cumulative(1 / self.ea.lam) * self.ladder.stay.min()
        )
        return bool(copies > math.log(self.ladder.top) + 4)

    def _conclude(self, parameters: dict[str, Any], value: arb) -> Bound:
        if not value.is_finite():
            reason = "The chains' chances are too small to give a finite bound."
            return Bound(self.ea, self.problem, "chain", reason=reason)
        uniform = self.uniform and (
            self.ladder.uniform is not None or parameters["chain"] == "free-riders"
        )
        start = "Holds for a uniform first population." if uniform else "Holds from any start."
        return Bound(
            self.ea,
            self.problem,
            "chain",
            round_up(value),
            parameters={**parameters, "start": "uniform" if uniform else "any"},
            assumptions=(f"{start} Rests on evobound's own proof, which is not peer-reviewed.",),
        )
