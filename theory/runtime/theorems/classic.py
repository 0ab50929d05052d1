"""The level-based theorem for any selection: Corus et al. 2018, Theorem 1."""

import math
from dataclasses import replace
from functools import reduce
from typing import Any, ClassVar

import numpy as np
import sympy
from flint import arb
from numpy.typing import NDArray
from sympy import log

from theory.model.shape import shape_of
from theory.runtime.bound import Bound
from theory.runtime.theorems import theorem
from theory.runtime.theorems.theorem import Conclusion, Premises, Trial, k, s, z, z_least
from theory.support.arguments import rational
from theory.support.conditions import Condition, Truth, at_least, certify, decide
from theory.support.numeric import ball, enclose, real, round_down
from theory.symbols import delta, gamma, gamma0, lam, m

beta = sympy.Function("beta")

THEOREM = theorem.Theorem(
    source="Theorem 1 of Corus et al. 2018",
    factor=8 / delta**2,
    term=lam * log(6 * delta * lam / (4 + z * delta * lam)) + 1 / z,
    conditions={
        "G1": at_least(beta(gamma0) * s, z),
        "G2": at_least(k * beta(gamma) / gamma, 1 + delta),
        "G3": at_least(lam, 4 / (gamma0 * delta**2) * log(128 * m / (z_least * delta**2))),
    },
    ranges={"δ": delta <= 1, "γ0": gamma0 < 1},
)
STEP = 1.002  # of the blocks of γ on which a β that is not concave is bounded


def conclude(premises: Premises) -> Conclusion:
    """(G3) and the bound."""
    values = premises.values()
    shown = {"delta": real(premises.delta), "gamma0": real(premises.gamma0)}
    g3 = certify("G3", THEOREM.conditions["G3"], values)
    return Conclusion([g3], shown, lambda: THEOREM.value(values, premises.rates))


class ClassicApplication(theorem.Application):
    """The best δ is the largest that (G2) allows, so only γ0 is searched."""

    method = "classic"
    written = expanded = THEOREM
    free: ClassVar = {"delta": {"least": theorem.LEAST_DELTA, "most": 1}}
    saved = ("delta", "gamma0")
    assumption = f"Holds from any start. Rests on {THEOREM.source}."

    def least_value(self, members: int) -> arb:
        # δ ≤ 1 and z_j ≤ s_j. (G3) makes δλ > 22, so each logarithm exceeds 1.6.
        return 8 * sum(1.6 * members + 1 / rate for rate, _ in self.upgrade)

    def span(self, members: int) -> tuple[float, float]:
        # β(γ0) ≤ 1, so (G2) needs γ0 < k; a power law meets it only far below that.
        shares = np.geomspace(1e-300, 1, 1000)[:-1]
        slopes = self.ea.selection.cumulative(shares) / shares
        allowed = shares[float(self.least_stay) * slopes > 1]
        top = math.log(2 * allowed[-1]) if len(allowed) else 0
        return top - 12, min(top, -1e-4)

    def trial(self, members: int, point: float) -> Trial:
        share = self.fixed.get("gamma0", float(f"{math.exp(point):.6g}"))
        allowed = self.least_stay * self._likely_slope(members, share) - 1
        chosen = self.fixed.get("delta", min(float(allowed), 1))
        parameters = {"gamma0": share}
        if not 0 < chosen <= allowed:
            return Trial(1e6 + float(chosen - allowed + share), math.inf, parameters)
        values = self._premises(members, share, chosen, self.hardest).values()
        shortfall = float((enclose(THEOREM.conditions["G3"].rhs, values) / members).log()) + 1e-8
        if shortfall > 0:
            return Trial(shortfall, math.inf, parameters)
        total = THEOREM.value(values, self._premises(members, share, chosen, self.bins).rates)
        return Trial(shortfall, float(total.log()), parameters)

    def certify(self, members: int, parameters: dict[str, Any]) -> Bound:
        share = rational("gamma0", parameters["gamma0"], above=0, below=1)
        growth = ball(self.least_stay) * self._slope(members, share)
        chosen = (self.fixed | parameters).get("delta", min(round_down(growth - 1), 1.0))
        g1, g2, _ = THEOREM.conditions.values()
        if "delta" not in self.fixed | parameters and not chosen > 0:
            status = Truth.FAILS if growth <= 1 else Truth.UNDECIDED
            failed = Condition("G2", g2, status, real(growth), 1.0, "no δ > 0 was found")
            bound = self.proves(members, Conclusion([failed], {"gamma0": real(share)}, arb.nan))
            return replace(bound, reason=f"{bound.reason} Mutate less, or select more strongly.")
        chosen = rational("delta", chosen, above=0, most=1)
        premises = self._premises(members, share, chosen, self.upgrade)
        least_z, asked = real(self._selected(share) * self.least_upgrade), 1 + ball(chosen)
        (g3,), shown, value = conclude(premises)
        first = Condition("G1", g1, Truth.HOLDS, least_z, least_z, "by the choice of z_j")
        status = decide(g2, growth, asked)
        second = Condition("G2", g2, status, real(growth), real(asked), "least over γ")
        return self.proves(members, Conclusion([first, second, g3], shown, value))

    def _selected(self, share: Any) -> arb:
        return shape_of(self.ea.selection).beta(ball(share))

    def _premises(self, members: int, share: Any, chosen: Any, upgrade: list[Any]) -> Premises:
        selected = self._selected(share)
        rates = [(selected * rate, count) for rate, count in upgrade]
        return Premises(members, ball(chosen), ball(share), ball(share) * members, rates)

    def _slope(self, members: int, share: Any) -> arb:
        """A ball around the least β(γ)/γ up to γ0. As β rises, a block's lower end bounds it."""
        shape = shape_of(self.ea.selection)
        if shape.is_concave:
            return self._selected(share) / ball(share)
        ends = [arb(x) for x in _block_ends(members, share)]
        selected = [shape.beta(x) for x in ends]
        floors = [low / high for low, high in zip(selected[1:], ends, strict=False)]
        at_ends = [x / end for x, end in zip(selected[1:], ends[1:], strict=True)]
        covered = ends[-1] * members <= 1 and all(x.is_finite() for x in floors)
        least = reduce(arb.min, floors).lower() if covered else arb(0)
        return least.union(reduce(arb.min, at_ends).upper())

    def _likely_slope(self, members: int, share: Any) -> float:
        """The lower end of `_slope` in floats, for the search."""
        if shape_of(self.ea.selection).is_concave:
            return float(self._slope(members, share))
        ends = _block_ends(members, share)
        return float(np.min(self.ea.selection.cumulative(ends[1:]) / ends[:-1]))


def _block_ends(members: int, share: Any) -> NDArray[np.float64]:
    """Shares that fall from γ0 to 1/λ. Below that, one member is more than γλ already."""
    blocks = max(1, math.ceil(math.log(members, STEP) + math.log(share, STEP)))
    return float(share) * (1 + 1e-15) / STEP ** np.arange(min(blocks + 1, 10**5) + 1.0)
