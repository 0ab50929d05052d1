"""The search for a population that breaks (G1) or (G2), and what its children show."""

import math
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import sympy
from numpy.typing import NDArray
from scipy import stats

import sim
from theory import LevelProof, Sampler
from theory.model.algorithms import Algorithm
from theory.support.progress import Progress
from verify.levels.strings import Partition
from verify.proofs.populations import Group, Layout, Stock, population_of
from verify.statistics import ALPHA, Estimate, mean_exceeds, share

#: A test can fail once the claim promises this many hits: none at all then refutes it.
LEAST_HITS = 30
#: Sampling ends at this many promised hits, where a shortfall of 10% is five standard deviations.
ENOUGH_HITS = 2500
#: A shortfall this unlikely is pursued further, until it is a refutation or goes away.
SUSPICIOUS = 0.01
MOST_LOOKS = 64  # at one probe: each doubles its generations
BITS_AT_ONCE = 10**6
TASK = "testing (G1) and (G2)"


@dataclass
class Probe:
    """The claim that a child of a population is above ``level`` with a chance of ``claimed``.

    ``share`` is γ0 for (G1), and γ for (G2). ``hits`` has those children's number by generation.
    """

    condition: str
    level: int
    share: float
    claimed: float
    groups: list[Group]
    hits: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))

    @property
    def lam(self) -> int:
        return sum(group.members for group in self.groups)

    @property
    def generations(self) -> int:
        return len(self.hits)

    @property
    def children(self) -> int:
        return self.lam * self.generations

    @property
    def promised(self) -> float:
        """The hits that the claim promises on average."""
        return self.claimed * self.children

    @property
    def chance(self) -> Estimate:
        """The measured chance, with its 95% interval if children are independent."""
        return share(self.hits.sum(), self.children)

    @property
    def p_value(self) -> float:
        """The chance of so few hits, if the claim just holds and children are independent."""
        if self.claimed > 1:
            return 0.0
        return float(stats.binom.cdf(self.hits.sum(), self.children, self.claimed))

    @property
    def is_clearly_met(self) -> bool:
        """Whether the hits exceed the promise by three standard deviations and more."""
        return bool(self.hits.sum() > self.promised + 3 * math.sqrt(self.promised) + 2)

    @property
    def is_tested(self) -> bool:
        """Whether the claim is borne out, or could have been refuted and is not in doubt."""
        return self.is_clearly_met or (self.promised >= LEAST_HITS and self.p_value > SUSPICIOUS)

    def is_open(self, fair_share: float, budget: float) -> bool:
        """Whether to go on. Past its fair share of generations, that needs a hope of a result."""
        if self.is_clearly_met:
            return False
        if 2 * self.generations <= fair_share:
            return not (self.promised >= ENOUGH_HITS and self.is_tested)
        return not self.is_tested and self.claimed * self.lam * budget >= LEAST_HITS

    def is_refuted(self, alpha: float, is_noisy: bool) -> bool:
        """Whether the hits are too few. If the claim holds, that has a chance of at most ``alpha``.

        Under noise the children of a generation may be alike, and only generations are independent.
        """
        if is_noisy:
            return mean_exceeds(1 - self.hits / self.lam, 1 - self.claimed, alpha)
        return self.p_value <= alpha

    def is_clumped(self, alpha: float) -> bool:
        """Whether one generation has more of the hits, or misses, than independence allows."""

        counts = np.array([self.hits, self.lam - self.hits])
        tails = stats.hypergeom.sf(counts.max(1) - 1, self.children, counts.sum(1), self.lam)
        return bool(tails.min() * 2 * self.generations < alpha)


def planned(proof: LevelProof, stock: Stock) -> list[Probe]:
    """The different probes for every level that has strings, from the top, where faults show."""
    lam, rates, stocked = int(proof.lam), proof.rates(), set(stock.level.tolist())
    front, gamma0 = int(sympy.ceiling(proof.gamma0 * lam)), float(proof.gamma0)
    shares = {ahead: min(ahead / lam, gamma0) for ahead in (front, math.isqrt(front), 1)}
    growth = {ahead: float(proof.growth(gamma)) for ahead, gamma in shares.items()}
    probes = {}
    for level, layout in product(sorted(stocked, reverse=True), Layout):
        claims = [("G1", 0, gamma0, float(rates[level]))]
        claims += [("G2", x, shares[x], growth[x]) for x in shares if level + 1 in stocked]
        for condition, ahead, gamma, claimed in claims:
            groups = stock.groups(layout, level, ahead, front, lam)
            members = tuple((group.members, group.strings.tobytes()) for group in groups)
            probes[condition, level, members] = Probe(condition, level, gamma, claimed, groups)
    return list(probes.values())


@dataclass
class Experiment:
    """Probes that share a budget of generations. Each round doubles those that are still open."""

    probes: list[Probe]
    algorithm: Algorithm
    partition: Partition
    budget: int
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.spent, self.is_noisy = 0, self.partition.problem.noise is not None
        #: Whether the children may be dependent, for another cause than noise.
        self.doubts_independence = isinstance(self.algorithm, Sampler) and not self.is_noisy
        #: The level of one look at one probe, for each of its two tests.
        self.alpha = ALPHA / (2 * MOST_LOOKS * len(self.probes))

    def find_breach(self, progress: Progress) -> Probe | None:
        """The clearest breach in the first round that has one, or None if no round has."""
        waiting, breach = self.probes, None
        while waiting and breach is None:
            progress(TASK, len(self.probes) - len(waiting), len(self.probes))
            extended = [probe for probe in waiting if self._extend(probe)]
            breach = self._clearest_breach(extended)
            fair_share = self.budget / len(self.probes)
            waiting = [probe for probe in extended if probe.is_open(fair_share, self.budget)]
        progress(TASK, len(self.probes), len(self.probes))
        return breach

    def shows_dependence(self, probe: Probe) -> bool:
        """Whether the probe refutes that a sampler's children are independent."""
        return self.doubts_independence and probe.is_clumped(self.alpha)

    def _clearest_breach(self, probes: list[Probe]) -> Probe | None:
        # Dependence comes first, as it can make a true condition look false.
        if clumped := next(filter(self.shows_dependence, probes), None):
            return clumped
        short = [probe for probe in probes if probe.hits.sum() < probe.promised]
        refuted = [probe for probe in short if probe.is_refuted(self.alpha, self.is_noisy)]
        return min(refuted, key=lambda probe: probe.chance.high / probe.claimed, default=None)

    def _extend(self, probe: Probe) -> bool:
        """Double the probe's generations, unless the budget forbids it."""
        first = 2 if self.doubts_independence else 1  # dependence shows between generations
        generations = probe.generations or first
        if self.spent + generations > self.budget:
            return False
        self.spent += generations
        parents, hits = population_of(probe.groups), [probe.hits]
        at_once, problem = max(1, BITS_AT_ONCE // parents.size), self.partition.problem
        for done in range(0, generations, at_once):
            repeats, seed = min(at_once, generations - done), int(self.rng.integers(2**62))
            children = sim.generation(self.algorithm, problem, parents, seed, "bits", repeats)
            rows = children.reshape(-1, parents.shape[1])
            parts = np.array_split(rows, math.ceil(rows.size / BITS_AT_ONCE))
            levels = np.concatenate([self.partition.level_of(part) for part in parts])
            hits.append((levels > probe.level).reshape(repeats, -1).sum(axis=1))
        probe.hits = np.concatenate(hits)
        return True
