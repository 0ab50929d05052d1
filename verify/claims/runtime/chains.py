"""The computed chains: against exact runtimes, and against their proof written out literally.

Against a true runtime alone, a chain's slack elsewhere would hide a step that claims too much.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

import sim
import theory
from theory import EA, HeavyTailed, LeadingOnes, PowerLaw, Problem, Tournament, Truncation
from theory.runtime.chains.binomial import Tails
from theory.runtime.chains.ladder import count_grid
from theory.runtime.methods import recheck
from theory.support.display import digits
from verify.claims import OURS, Evidence, Kind, Lab, Outcome, claim
from verify.claims.runtime.exact import tiny_case

#: Odds are rounded down to ten bits, which is all that sets a chain on a full grid above this.
ROUNDED = 1.02
PROBLEM = LeadingOnes(n=4)
#: Each with a base, and a floor from which that base often collapses.
CASES = (
    (EA(Tournament(k=3), lam=24, chi=0.7), 10, 6),
    (EA(PowerLaw(c=0.6), lam=30, chi=0.8), 6, 3),
    (EA(Truncation(ratio=6), lam=18, mutation=HeavyTailed(3)), 4, 2),
)


@dataclass(frozen=True)
class Literal:
    """The chains of docs/chain-proof.md from any start, with every count as a state."""

    ea: EA
    upgrade: list[float]
    stay: list[float]

    def beta(self, members: Any) -> Any:
        return self.ea.selection.cumulative(np.divide(members, self.ea.lam))

    def at_least(self, counts: Any, chances: Any) -> Any:
        """P(Bin(λ, chance) ≥ count), with a row for each chance."""
        return stats.binom.sf(np.subtract(counts, 1), self.ea.lam, np.reshape(chances, (-1, 1)))

    def front(self, lone: bool) -> float:
        """Section 3; with ``lone``, a move up claims one member only."""
        lam, top = self.ea.lam, len(self.stay)
        counts, moves = np.arange(1, lam + 1), np.zeros((top, lam, top + 1, lam))
        for j, (s, k) in enumerate(zip(self.upgrade, self.stay, strict=True)):
            rises, keeps = self.beta(counts) * s, self.beta(counts) * k
            risen = _exactly(self.at_least(counts, rises))
            kept = _exactly(self.at_least(counts, (keeps - rises) / (1 - rises)))
            moves[j, :, j] = kept * (1 - risen.sum(axis=1, keepdims=True))
            moves[j, :, j + 1] = risen.sum(axis=1, keepdims=True) * (counts == 1) if lone else risen
        return _time_with_restarts(moves, restart=lam - 1)

    def risers(self, j: int, base: int, g: int) -> Any:
        """P(Y ≥ 0, …, g) from each state of level j, where ``base`` members are on it or above."""
        s, keeps = self.upgrade[j], max(self.upgrade[j], [*self.stay, 0][j + 1])
        chances = (self.beta(base) if j else 1) * s + self.beta(np.arange(g)) * (keeps - s)
        tails = self.at_least(np.arange(g + 1), chances)
        if j == len(self.stay) - 1:  # one optimum is enough
            tails[:, 1:] = tails[:, 1:2]
        return tails

    def base(self, g: int) -> float:
        """Section 4."""
        top = len(self.stay)
        moves = np.zeros((top, g, top + 1, g))
        for j in range(top):
            tails, holds = self.risers(j, g, g), self.at_least(g, self.beta(g) * self.stay[j])
            leaves = tails[:, g:]
            remains = np.maximum((holds if j else 1) * tails[:, :g], leaves)
            moves[j, :, j] = -np.diff(remains, append=leaves)
            further = self.beta(np.arange(g)) * (self.upgrade[j + 1] if j + 2 < top else 0)
            moves[j, :, j + 1] = leaves * _exactly(self.at_least(np.arange(g), further))
        return _time_with_restarts(moves, restart=0)

    def excursions(self, g: int, floor: int) -> float:
        """Section 5."""
        time, chance = 0.0, 1.0
        for j in reversed(range(len(self.stay))):
            moves = -np.diff(self.risers(j, floor, g))
            length = np.linalg.solve(np.eye(g) - moves, np.ones(g))[0]
            won = 1 - length * self.collapse(j, g, floor) if j else 1
            time, chance = length + won * time, won * chance
        return time / chance

    def collapse(self, j: int, g: int, floor: int) -> float:
        """The chance that a base of g falls below the floor before it is g again."""
        counts = np.arange(floor, g + 1)
        moves = _exactly(self.at_least(counts, self.beta(counts) * self.stay[j]))
        returns, moves[:, -1] = moves[:, -1].copy(), 0
        return 1 - np.linalg.solve(np.eye(len(counts)) - moves, returns)[-1]


def _exactly(tails: Any) -> Any:
    return -np.diff(tails, append=0)


def _time_with_restarts(moves: Any, restart: int) -> float:
    """The time to the top level from the restart state, to which goes whatever a row lacks."""
    top, width = moves.shape[:2]
    within = moves[:, :, :top].reshape(top * width, -1).copy()
    within[:, restart] += 1 - moves.sum(axis=(2, 3)).ravel()
    return np.linalg.solve(np.eye(len(within)) - within, np.ones(len(within)))[restart]


def _ratios() -> Iterator[tuple[str, float]]:
    for ea, g, floor in CASES:
        levels = PROBLEM.levels_under(ea.mutation)
        literal = Literal(ea, [*map(float, levels.upgrade)], [*map(float, levels.stay)])
        generations = {
            "front": literal.front(lone=False),
            "free-riders": literal.front(lone=True) / 2,
            "base": literal.base(g),
            "excursions": literal.excursions(g, floor),
        }
        for chain, expected in generations.items():
            start = "uniform" if chain == "free-riders" else "any"
            chosen = {"chain": chain, "points": 80, "g": g, "floor": floor, "start": start}
            yield chain, float(recheck(ea, PROBLEM, "chain", chosen)) / (ea.lam * expected)


@claim(OURS, Kind.IDENTITY, Evidence.COMPUTATION)
def chains_follow_their_proof(lab: Lab) -> Outcome:
    """Each computed chain is the one of its proof, step by step."""
    ratios = list(_ratios())
    odd = [f"{chain}: {digits(x, 4)}." for chain, x in ratios if not 1 <= x <= ROUNDED]
    least, most = min(x for _, x in ratios), max(x for _, x in ratios)
    tightness = f"computed/literal {digits(least, 4, 'down')} to {digits(most, 4, 'up')}"
    detail = " ".join(odd) or f"All four chains, for {len(CASES)} algorithms on {PROBLEM}."
    return Outcome(not odd, tightness, detail)


def every_chain(ea: EA, problem: Problem, start: str) -> Iterator[theory.Bound]:
    """The bounds of all chains, on fine and coarse grids. A search would hide all but the least."""
    for points in (2, 64):
        chosen = [{"chain": "base", "g": g} for g in {1, (ea.lam + 1) // 2, ea.lam}]
        chosen += [{"chain": "excursions", "g": g, "floor": 1 + g // 4} for g in {1, ea.lam}]
        chosen += [{"chain": "front"}]
        if problem.free_riders and start == "uniform":
            chosen += [{"chain": "free-riders"}]
        for parameters in chosen:
            bound = recheck(ea, problem, "chain", {**parameters, "points": points, "start": start})
            if bound.applies:
                yield bound


@claim(OURS, Kind.FINITE_BOUND, Evidence.SAMPLING)
def chains_above_exact(lab: Lab) -> Outcome:
    """Every computed chain is above the exact E[T] on tiny cases."""
    rng, ratios = np.random.default_rng(lab.seed), []
    cases = 600 if lab.full else 60
    for _ in range(cases):
        ea, problem = tiny_case(rng)
        if exact := sim.exact_runtime(ea, problem):
            ratios += [float(bound) / exact for bound in every_chain(ea, problem, "uniform")]
    detail = f"{len(ratios)} bounds on {cases} random cases, against the full population chain."
    return Outcome(np.min(ratios) >= 1, f"least ratio {digits(min(ratios), 4, 'down')}", detail)


@claim(OURS, Kind.FINITE_BOUND, Evidence.COMPUTATION)
def chain_counts_round_down(lab: Lab) -> Outcome:
    """The chains' binomial tails are below the true ones, and close."""
    is_between = []
    for lam in (7, 300, 10**5):
        counts, chances = count_grid(lam, 40), np.geomspace(1e-9, 0.999, 300)
        true, near = (stats.binom.sf(counts - 1, lam, x * chances[:, None]) for x in (1, 0.995))
        used = Tails(lam, chances / (1 - chances), counts)[:]
        is_between.append(np.all((near - 1e-9 < used) & (used <= true * (1 + 1e-9) + 1e-300)))
    detail = "Against scipy's tails at λ = 7, 300 and 100,000."
    return Outcome(all(is_between), "within 0.5% of p", detail)
