"""What (SM0), (SM2a) and (SM2b) mean: one simulated generation, from their worst populations.

The share in question sits on the string 0^n. All other members are half of the bits away or more,
so none of their children joins it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

import sim
import theory
from theory import EA, Objective, PowerLaw, Tournament
from theory.model.problems import Population
from theory.support.display import digits
from verify import statistics
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, Status, claim, status_of, worst_of
from verify.statistics import ALPHA, Estimate

PERIOD = 41  # a prime: the positions of r < 41 flips sum to each of its residues equally often
N, EPSILON = 2 * PERIOD, f"1/{PERIOD}"
SETTINGS = ((Tournament(3), 1, 0.5), (PowerLaw(0.5), 2, 1))  # selection, χ, α
SMALL_SHARE = 200  # γ0λ
CHILDREN = 1_500_000


@dataclass(frozen=True)
class Step:
    """The factor by which one generation changed a share, beside the theorem's limit for it."""

    constraint: str
    ea: EA
    limit: float
    factor: Estimate

    @property
    def status(self) -> Status:
        """Consistent only if the share is seen to move, and not seen to miss the limit."""
        low, high = self.factor.low, self.factor.high
        misses_limit = low > self.limit if self.constraint == "SM0" else high < self.limit
        return status_of(1 not in self.factor, misses_limit)


@cache
def steps(lab: Lab, constraint: str) -> list[Step]:
    """One `Step` for each selection, at a witness well inside the supremum."""
    return [_step(lab, constraint, *setting) for setting in SETTINGS]


def _step(lab: Lab, constraint: str, selection: Any, chi: int, alpha: float) -> Step:
    witness: Any = theory.escape_conditions(selection, chi, alpha, EPSILON, N).witness
    lam = math.ceil(SMALL_SHARE / witness.gamma0)
    above = int(witness.psi0 * lam) if constraint == "SM2b" else 0
    members = math.ceil(witness.psi0 * lam) if constraint == "SM0" else SMALL_SHARE
    ones = np.repeat([N // 2, 0, N], [above, members, lam - above - members])
    parents = np.arange(N) < ones[:, None]
    problem = Objective(N, lambda x: x[:, 0] - 2 * x[:, -1])  # ranks the three groups in that order
    ea, inside = EA(selection, lam, chi), _worst_set(constraint, alpha)
    seeds = np.random.SeedSequence([lab.seed, *constraint.encode()]).generate_state(CHILDREN // lam)
    hits = sum(inside(sim.generation(ea, problem, parents, int(x))).sum() for x in seeds)
    share = statistics.share(hits, len(seeds) * lam, 1 - ALPHA)
    factor = Estimate(*(x * lam / members for x in (share.value, share.low, share.high)))
    limit = 1 - float(witness.epsilon) if constraint == "SM0" else 1 + witness.delta
    return Step(constraint, ea, limit, factor)


def _worst_set(constraint: str, alpha: float) -> Callable[[Population], Any]:
    """The set around 0^n that is hardest on a constraint."""
    if constraint == "SM0":  # exactly the share ε of every sphere within reach
        positions = np.arange(N, dtype=np.float32)
        return lambda x: ((x @ positions) % PERIOD == 0) & (x.sum(axis=1) < N // 4)
    free = int(alpha * N) if constraint == "SM2b" else 0  # αn neighbours, or the string alone
    return lambda x: (x.sum(axis=1) <= 1) & ~x[:, free:].any(axis=1)


def _outcome(lab: Lab, constraint: str) -> Outcome:
    found = steps(lab, constraint)
    closest = min(found, key=lambda x: abs(x.factor.value - x.limit))
    return Outcome(
        worst_of(x.status for x in found),
        f"factor {digits(closest.factor.value, 4)}, limit {digits(closest.limit, 4)}",
        " ".join(f"{x.ea}: factor {x.factor}, limit {digits(x.limit, 4)}." for x in found),
    )


@claim(f"{DANG}, Theorem 9 (SM0)", Kind.FINITE_BOUND, Evidence.SIMULATION)
def sparse_share_shrinks(lab: Lab) -> Outcome:
    """A large share on a sparse set shrinks by 1 − ε."""
    return _outcome(lab, "SM0")


@claim(f"{DANG}, Theorem 9 (SM2a)", Kind.FINITE_BOUND, Evidence.SIMULATION)
def best_share_grows(lab: Lab) -> Outcome:
    """A small share at the top grows by 1 + δ."""
    return _outcome(lab, "SM2a")


@claim(f"{DANG}, Theorem 9 (SM2b)", Kind.FINITE_BOUND, Evidence.SIMULATION)
def dense_share_grows(lab: Lab) -> Outcome:
    """A small share in a dense valley grows by 1 + δ."""
    return _outcome(lab, "SM2b")
