"""The level-based theorem for power-law selection: Dang et al. 2022, Theorem 1."""

import math
from functools import cache, partial
from typing import Any, ClassVar

import sympy
from flint import arb
from sympy import Min, exp, log

from theory.runtime.bound import Bound
from theory.runtime.theorems import drift, theorem
from theory.runtime.theorems.theorem import Conclusion, Premises, Trial, k, s, z, z_least
from theory.support.arguments import rational
from theory.support.conditions import Condition, Truth, at_least, certify, decide, exceeds
from theory.support.numeric import ball, enclose, enclosure, floor_of, real, round_down, round_up
from theory.symbols import c, d, delta, gamma, gamma0, lam, m

phi = sympy.Symbol("phi", positive=True)
i, x = sympy.symbols("i x", integer=True, nonnegative=True)

K = (1 + delta) * gamma0 ** (1 - c)
#: The largest γ0 that (G2) allows, at which K = k; and the largest z_j that (G1) allows.
GAMMA0 = (k / (1 + delta)) ** (1 / (1 - c))
Z = gamma0**c * s
#: z_j, lowered so that r_j ≤ 1. As the theorem is printed, its bound can be negative.
CAPPED = Min(z, K, evaluate=False)

scale, _p, _r, _q = sympy.symbols("K p r_j q_j", positive=True)
_chance = sympy.binomial(lam, x, evaluate=False) * _p**x * (1 - _p) ** (lam - x)
_risk = (scale / (phi * c) + 2) * (m - 1) / (d * (1 - exp(-delta)) * z_least) + 1 / d

WRITTEN = theorem.Theorem(
    source="Theorem 1 of Dang et al. 2022",
    factor=lam / ((1 - d) * (1 - exp(-delta))),
    term=log((1 + lam) / (1 + lam * _r)) / phi + 1 / _q,
    conditions={
        "LB": at_least(theorem.Sum(_chance * log((1 + x) / (1 + i)), (x, 0, lam)), phi),
        "G1": at_least(gamma0**c * s, z),
        "G2": at_least(k * gamma**c, scale * gamma**c),
        "G3": at_least(lam, log(_risk, evaluate=False) / (2 * gamma0**2 * delta**2)),
    },
    ranges={
        "φ": exceeds(phi, 0),
        "d": d < 1,
        "δ": sympy.Le(delta, 1 / gamma0 - 1, evaluate=False),
        "γ0": at_least(gamma0 * lam, 1),
    },
    where={
        scale: K,
        _p: scale * (i / lam) ** c,
        _r: (z / scale) ** (1 / c),
        _q: 1 - (1 - z) ** lam,
    },
)
THEOREM = WRITTEN.expanded()
LEAST_D = 1e-12  # a smaller d changes no digit of a bound


def conclude(premises: Premises, chosen_d: Any = None) -> Conclusion:
    """(LB) with the true φ, (G3) with the least d unless one is chosen, and the bound."""
    premises = _capped(premises)
    values = premises.values()
    lb = _drift_condition(premises, enclose(K, values))
    values[phi] = ball(lb.right) if lb.holds else premises.delta.log1p()
    chosen_d = _least_d(values) if chosen_d is None else chosen_d
    values[d] = ball(chosen_d)
    note = "" if lb.holds else "with φ at its limit ln(1+δ)"
    g3 = certify("G3", THEOREM.conditions["G3"], values, note)
    shown = {"delta": real(premises.delta), "d": real(chosen_d)}
    shown |= {"gamma0": real(premises.gamma0), "phi": lb.right}
    return Conclusion([lb, g3], shown, lambda: THEOREM.value(values, premises.rates))


def _capped(premises: Premises) -> Premises:
    capped, known = enclosure(CAPPED, z, delta, gamma0, c), (premises.delta, premises.gamma0)
    rates = [(capped(rate, *known, premises.c), count) for rate, count in premises.rates]
    return premises._replace(rates=rates)


def _least_d(values: dict[sympy.Symbol, arb]) -> Any:
    """The least d that (G3) allows. Its right side is linear in ln d."""
    needs = [enclose(THEOREM.conditions["G3"].rhs, values | {d: x}) for x in (1, sympy.E)]
    least = ((needs[0] - values[lam]) / (needs[0] - needs[1])).exp() * (1 + 1e-9)
    return min(round_up(least.max(LEAST_D).min(1)), 1 - 1e-10)


def _drift_condition(premises: Premises, factor: arb) -> Condition:
    relation = THEOREM.conditions["LB"]
    if not premises.base >= 1:
        status = Truth.FAILS if premises.base < 1 else Truth.UNDECIDED
        return Condition("LB", relation, status, note="it needs γ0λ ≥ 1")
    least = drift.least(drift.growth(factor, premises.c, premises.lam), floor_of(premises.base))
    status = decide(THEOREM.ranges["φ"], least, arb(0))
    note = "least over 1 ≤ i ≤ γ0λ" if least > 0 else "φ must be positive"
    return Condition("LB", relation, status, real(least), max(round_down(least), 0.0), note)


class PowerLawApplication(theorem.Application):
    """γ0 and z_j follow from δ, and the best d from (G3), so only δ is searched."""

    method = "power-law"
    written, expanded = WRITTEN, THEOREM
    free: ClassVar = {
        "delta": {"least": theorem.LEAST_DELTA, "most": theorem.MOST_DELTA},
        "d": {"above": 0, "below": 1},
    }
    saved = ("delta", "d", "k")
    assumption = f"Holds from any start. Rests on {THEOREM.source}, whose proof that paper omits."

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.c = ball(self.ea.selection.c)  # type: ignore[attr-defined]
        stay = ball(self.least_stay)  # which is K, by the choice of γ0
        self._growth = cache(partial(drift.growth, stay, self.c))

    def least_value(self, members: int) -> arb:
        # Only the waits λ/q_j are counted, with z_j at its greatest: γ0 is largest at δ = 0.
        most = enclose(GAMMA0**c, {k: self.least_stay, delta: 0, c: self.c})
        waits = (-1 / (members * (-most * rate).log1p()).expm1() for rate, _ in self.upgrade)
        return members * sum(waits)

    def span(self, members: int) -> tuple[float, float]:
        centre = float((1 / self.c - 1).upper().log())  # (G3) is easiest near δ = (1−c)/c
        centre = min(max(centre, -200), 18)  # where δ stays within its limits
        return min(centre, 0) - 3, max(centre + 2, 4)

    def trial(self, members: int, point: float) -> Trial:
        chosen = self.fixed.get("delta", float(f"{math.exp(point):.6g}"))
        premises = partial(self._premises, members, self.least_stay, chosen)
        hardest = _capped(premises(self.hardest))
        values, base = hardest.values(), hardest.base
        growth = self._growth(members)
        # The least drift is nearly always at an end of its range; `certify` looks at all of it.
        ends = drift.drift(growth, 1).min(drift.drift(growth, floor_of(base))) if base > 1 else 0
        values[phi] = ends if ends > 0 else values[delta].log1p()
        values[d] = ball(self.fixed.get("d", 1))
        needed = enclose(THEOREM.conditions["G3"].rhs, values)
        shortfall = float((needed / members).max(1 / base).log())
        parameters = {"delta": chosen, "k": self.least_stay}
        if shortfall >= 0 or not ends > 0:
            return Trial(max(shortfall, 1e-9), math.inf, parameters)
        values[d] = ball(self.fixed.get("d") or _least_d(values))
        total = THEOREM.value(values, _capped(premises(self.bins)).rates)
        return Trial(shortfall, float(total.log()) if total > 0 else math.inf, parameters)

    def bound(self, members: int) -> Bound:
        best, n = super().bound(members), self.problem.string_length
        if not best.applies or n is None:
            return best
        # The paper takes p0 for k. That is rarely better, but a bound should never be worse.
        if not 0 < (p0 := round_down(self.ea.mutation.chance(n, 0))) < self.least_stay:
            return best
        papers = self.certify(members, {**best.parameters, "k": p0})
        return papers if papers.applies and papers.value < best.value else best

    def certify(self, members: int, parameters: dict[str, Any]) -> Bound:
        chosen = rational("delta", parameters["delta"], **self.free["delta"])
        stay, chosen_d = parameters["k"], (self.fixed | parameters).get("d")
        if isinstance(stay, str) or not 0 < stay <= 1:
            raise ValueError(f"k must be a number with 0 < k ≤ 1, not {stay}")
        if chosen_d is not None:
            chosen_d = rational("d", chosen_d, **self.free["d"])
        premises = self._premises(members, stay, chosen, self.upgrade)
        (lb, g3), shown, value = conclude(premises, chosen_d)
        conditions = [lb, *self._rate_conditions(premises, stay), g3]
        shown = {"delta": shown["delta"], "d": shown["d"], "k": stay} | shown
        return self.proves(members, Conclusion(conditions, shown, value))

    def _premises(self, members: int, stay: Any, chosen: Any, upgrade: list[Any]) -> Premises:
        values = {k: ball(stay), delta: ball(chosen), c: self.c}
        share = values[gamma0] = enclose(GAMMA0, values)
        selected = enclose(Z, values | {s: 1})
        rates = [(selected * rate, count) for rate, count in upgrade]
        return Premises(members, values[delta], share, share * members, rates, self.c)

    def _rate_conditions(self, premises: Premises, stay: Any) -> list[Condition]:
        """Z and GAMMA0 make (G1) and (G2) equalities, which balls can show but never prove."""
        point = premises.values() | {s: self.least_upgrade, k: self.least_stay}
        point |= {gamma: premises.gamma0, z: enclose(CAPPED, point | {z: point[z_least]})}

        def shown(name: str, is_proved: bool, note: str) -> Condition:
            relation = THEOREM.conditions[name]
            left, right = (enclose(side, point) for side in relation.args)
            status = Truth.FAILS if left < right else Truth.HOLDS if is_proved else Truth.UNDECIDED
            return Condition(name, relation, status, real(left), real(right), note)

        g1 = shown("G1", True, "by the choice of z_j; at the hardest level")
        return [g1, shown("G2", stay <= self.least_stay, "by the choice of γ0; at γ = γ0")]
