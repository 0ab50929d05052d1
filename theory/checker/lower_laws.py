"""The lower side's recursion: each share's law, from above in the concave order (§3)."""

import math
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from flint import arb

from theory.checker import binomial, independent
from theory.checker.ceilings import Ceilings, envelope_of
from theory.checker.margins import CONVERSION, SMALLEST
from theory.checker.setting import Floats, Indices, Setting
from theory.checker.survival import Survival
from theory.checker.witness import Witness, number

MOST_GENERATIONS = 10**6  # from each start
MOST_LAWS = 10**8  # generations × sets


class Generation(NamedTuple):
    """The laws of the shares of the sets before a frontier, and the chance of a member beyond."""

    laws: Floats
    atoms: Indices
    hazard: float


class Recursion:
    """One generation of the process M for all laws, as finely as the witness says.

    Its ``near`` largest terms keep their laws, on bins with ``digits`` binary digits that reach
    ``octaves`` factors of two below one member. A chance above ``certain`` is raised to 1. From a
    uniform start, the frontier is the first set whose mean count is under ``rare``, unless that is
    among the last ``kept`` sets.
    """

    def __init__(self, setting: Setting, ceilings: Ceilings, witness: Witness) -> None:
        self.lam, self.ceilings, self.witness = setting.lam, ceilings, witness
        self.certain, self.rare = (number(witness, key, 0.0, 1.0) for key in ("certain", "rare"))
        self.kept, weights = number(witness, "kept", 1, 10**4), ceilings.weights
        near_sets = np.argsort(-weights, axis=0, kind="stable")[: number(witness, "near", 1, 16)]
        near = near_sets.T.copy(), np.arange(len(weights))[:, None]
        digits, largest = number(witness, "digits", 0, 4), number(witness, "largest", 1.0, 1e3)
        bins = math.ceil(math.log2(self.lam) + number(witness, "octaves", 1, 20)) << digits
        space = np.zeros((bins, 2)), np.empty((2, bins)), binomial.buffer_for(largest)
        selection, terms = (envelope_of(setting), ceilings.slopes), (near[0], weights[near])
        self.process = independent.Process(self.lam, *selection, *terms, digits, largest, *space)
        weights[near] = 0
        self.far_weights, self.shape = weights, (len(weights), 2, bins + 3)
        #: The atoms, binomial laws and sets that the last generation handled.
        self.handled: tuple[int, ...] = 0, 0, 0

    def first(self) -> Generation:
        """A uniform first population."""
        nothing = Generation(np.empty(self.shape), np.zeros(self.shape[0], np.intp), 0.0)
        chances = self.ceilings.uniform
        return self._bred(nothing, chances[: self._frontier(chances, self.rare) + 1])

    def best(self) -> Generation:
        """Every share is 1, which is above any population."""
        laws = np.zeros(self.shape)
        laws[:, :, 0] = 1
        return Generation(laws, np.ones(len(laws), np.intp), 1.0)

    def next(self, now: Generation, rare: float) -> Generation:
        """The generation after ``now``. With ``rare`` = 0, its frontier is the optima."""
        means, far = np.zeros(len(now.atoms)), self.ceilings.rates[0] + SMALLEST
        independent.add_means(now.laws, now.atoms, self.far_weights, means, far)
        chances = far + (means[self.process.near_sets] * self.process.near_weights).sum(axis=1)
        far[chances > self.certain] = 1
        return self._bred(now, far[: self._frontier(chances, rare) + 1])

    def _frontier(self, chances: Floats, rare: float) -> int:
        early = np.flatnonzero(self.lam * chances[: -self.kept] < rare)
        return int(early[0]) if len(early) else len(chances) - 1

    def _bred(self, now: Generation, far: Floats) -> Generation:
        """The hazard is at least the chance of a member in the frontier's set, which is dropped."""
        laws, atoms = np.empty(self.shape), np.zeros_like(now.atoms)
        handled = independent.breed(self.process, now.laws, now.atoms, far, laws, atoms)
        self.handled = (*handled, len(far))
        values, tails = laws[len(far) - 1, :, : atoms[len(far) - 1]]
        atoms[len(far) - 1] = 0
        return Generation(laws, atoms, float(tails[values > 0][0]))


class Hazards:
    """At least the chance of an optimum in M's generations ("Long waits").

    ``early[t]`` is for generation t of a uniform start, and counts a member beyond the frontier as
    the end. ``lasting[t]`` holds from generation t on, for every start.
    """

    def __init__(self, recursion: Recursion) -> None:
        self.recursion, self._falling, self._rising = recursion, recursion.best(), recursion.first()
        self.lasting, self.early = [1.0], [self._rising.hazard]

    def fall(self) -> None:
        """One more generation from the best population."""
        self._falling = self.recursion.next(self._falling, rare=0)
        self.lasting.append(min(self._falling.hazard, self.lasting[-1]))

    def rise(self) -> None:
        """One more generation from the uniform one."""
        self._rising = self.recursion.next(self._rising, self.recursion.rare)
        self.early.append(self._rising.hazard)

    @property
    def witness(self) -> Witness:
        return dict(self.recursion.witness, falls=len(self.lasting) - 1, rises=len(self.early) - 1)

    def survival(self, optima: int = 1) -> Survival | None:
        """P(τ > t) ≥ Π (1 − hazard)(1 − risk), or None if that is 0 from the start."""
        early = list(takewhile(lambda hazard: hazard < 1, self.early))
        risk = self.recursion.ceilings.risk
        if not (early and risk < 1):
            return None
        hazards, total, exposure = [*early, *self.lasting[len(early) :]], arb(0), []
        for hazard in takewhile(lambda hazard: hazard < 1, hazards):
            total += _exposure(hazard, risk)
            exposure.append(_over(total))
        lasts = len(exposure) == len(hazards) and self.lasting[-1] < 1
        rate = _over(_exposure(self.lasting[-1], risk)) if lasts else math.inf
        return Survival(tuple(range(len(exposure))), tuple(exposure), rate, optima)


def replay_hazards(setting: Setting, ceilings: Ceilings, witness: Witness) -> Hazards:
    """The `Hazards` that recorded this witness."""
    most = min(MOST_GENERATIONS, MOST_LAWS // len(ceilings.rates))
    falls, rises = number(witness, "falls", 0, most), number(witness, "rises", 0, most)
    hazards = Hazards(Recursion(setting, ceilings, witness))
    for _ in range(falls):
        hazards.fall()
    for _ in range(rises):
        hazards.rise()
    return hazards


def _exposure(hazard: float, risk: float) -> arb:
    return -(-arb(hazard)).log1p() - (-arb(risk)).log1p()


def _over(value: arb) -> float:
    return float(value.upper()) * (1 + CONVERSION)
