"""The search for a population that breaks (G1) or (G2), and what its children show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import sympy
from numpy.typing import NDArray
from scipy import stats

import sim
from theory import LevelProof, Sampler
from theory.model.algorithms import Algorithm
from theory.support.progress import Progress
from verify import statistics
from verify.levels.strings import Partition
from verify.proofs.populations import Group, Layout, Stock, population_of
from verify.statistics import ALPHA, Estimate

#: A test can fail once the claim promises this many hits: none at all then refutes it.
LEAST_HITS = 30
#: Sampling ends at this many promised hits, where a shortfall of 10% is five standard deviations.
ENOUGH_HITS = 2500
#: A shortfall this unlikely is pursued further, until it is a refutation or goes away.
SUSPICIOUS = 0.01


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
        return statistics.share(self.hits.sum(), self.children)

    @property
    def ratio(self) -> float:
        """The measured chance over the claimed one."""
        return float(self.hits.sum() / self.promised)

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
            return statistics.mean_exceeds(1 - self.hits / self.lam, 1 - self.claimed, alpha)
        return self.p_value <= alpha

    def is_clumped(self, alpha: float) -> bool:
        """Whether one generation has more of the hits, or misses, than independence allows."""

        def tail(counts: NDArray[np.intp]) -> float:
            return float(
                stats.hypergeom.sf(counts.max() - 1, self.children, counts.sum(), self.lam)
            )

        return min(tail(self.hits), tail(self.lam - self.hits)) * 2 * self.generations < alpha


MOST_LOOKS = 64  # at one probe: each doubles its generations
BITS_AT_ONCE = 10**6
TASK = "testing (G1) and (G2)"


def planned(proof: LevelProof, stock: Stock) -> list[Probe]:
    """The different probes for every level that has strings, from the top, where slips show."""
    probes = {}
    for probe in _all_probes(proof, stock):
        members = tuple((group.members, group.strings.tobytes()) for group in probe.groups)
        probes[probe.condition, probe.level, members] = probe
    return list(probes.values())


def _all_probes(proof: LevelProof, stock: Stock) -> Iterator[Probe]:
    lam, rates, stocked = int(proof.lam), proof.rates(), set(stock.level.tolist())
    front, gamma0 = int(sympy.ceiling(proof.gamma0 * lam)), float(proof.gamma0)
    shares = {ahead: min(ahead / lam, gamma0) for ahead in (front, math.isqrt(front), 1)}
    growth = {ahead: float(proof.growth(share)) for ahead, share in shares.items()}
    for level in sorted(stocked, reverse=True):
        for layout in Layout:
            groups = stock.groups(layout, level, 0, front, lam)
            yield Probe("G1", level, gamma0, float(rates[level]), groups)
            if level + 1 in stocked:
                for ahead, share in shares.items():
                    groups = stock.groups(layout, level, ahead, front, lam)
                    yield Probe("G2", level, share, growth[ahead], groups)


class Experiment:
    """Probes that share a budget of generations. Each round doubles those that are still open."""

    def __init__(
        self,
        probes: list[Probe],
        algorithm: Algorithm,
        partition: Partition,
        budget: int,
        rng: np.random.Generator,
    ) -> None:
        self.probes, self.algorithm, self.partition, self.rng = probes, algorithm, partition, rng
        self.budget, self.spent = budget, 0
        self.is_noisy = partition.problem.noise is not None
        #: Whether the children may be dependent, for another cause than noise.
        self.doubts_independence = isinstance(algorithm, Sampler) and not self.is_noisy
        #: The level of one look at one probe, for each of its two tests.
        self.alpha = ALPHA / (2 * MOST_LOOKS * len(probes))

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
        at_once = max(1, BITS_AT_ONCE // parents.size)
        for done in range(0, generations, at_once):
            repeats, seed = min(at_once, generations - done), int(self.rng.integers(2**62))
            children = sim.generation(
                self.algorithm, self.partition.problem, parents, seed, "bits", repeats
            )
            rows = children.reshape(-1, parents.shape[1])
            parts = np.array_split(rows, math.ceil(rows.size / BITS_AT_ONCE))
            levels = np.concatenate([self.partition.level_of(part) for part in parts])
            hits.append((levels > probe.level).reshape(repeats, -1).sum(axis=1))
        probe.hits = np.concatenate(hits)
        return True
