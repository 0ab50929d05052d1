"""The search for a population that breaks (G1) or (G2), and what its children show.

The populations are hostile: each just meets the condition's premise, and gives nothing more.
"""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads scipy.stats, which is slow, at its first use
import sympy
from numpy.typing import NDArray

import sim
from theory import Algorithm, LevelProof, Sampler
from theory.model.problems import Population
from theory.model.problems.problem import ranks
from theory.support.progress import Progress
from verify.levels import Partition, as_text
from verify.statistics import ALPHA, Estimate, mean_exceeds, share

VARIETY = 16  # different strings of one level in a varied population
LONGEST_TEXT = 40  # of a string that is always written in full
REMOTE = 2  # strings of each level that are moved away from the best one


class Group(NamedTuple):
    """So many members, who take these strings in turn."""

    members: int
    strings: Population


class Layout(Enum):
    """How the members that a premise counts are chosen, and all the others."""

    #: Copies of the string with the worst neighbours, and the rest on the lowest level.
    STRANDED = auto()
    #: Copies of the string farthest from the best, and the rest on the current level.
    CROWDED = auto()
    #: The least fit strings that count, and as the rest the fittest that do not.
    OUTRANKED = auto()
    #: Varied strings, and the rest just below.
    VARIED = auto()


class Stock:
    """Strings that are not optima, to make populations of. The arrays have one entry for each."""

    def __init__(self, pool: Population, partition: Partition, rng: np.random.Generator) -> None:
        """The pool's strings, with varied ones and remote ones on each of their levels."""
        level = partition.level_of(pool)
        best = pool[np.lexsort((ranks(partition.problem.fitness(pool)), level))[-1]]

        def from_each_level(count: int) -> Population:
            return np.concatenate([rng.choice(pool[level == x], count) for x in np.unique(level)])

        many, few = from_each_level(VARIETY), from_each_level(REMOTE)
        varied = _moved(many, rng.integers(2, size=many.shape, dtype=np.int8), partition, rng)
        remote = _moved(few, np.broadcast_to(1 - best, few.shape), partition, rng)
        strings = rng.permutation(np.unique(np.concatenate([pool, varied, remote]), axis=0))
        strings = strings[~partition.is_optimal(strings)]
        if not len(strings):
            raise ValueError(f"problem must have strings other than optima: {partition.problem}")
        self.strings, self.level = strings, partition.level_of(strings)
        self.fitness_rank = ranks(partition.problem.fitness(strings))
        self.distance = (strings != best).sum(axis=1)  # from the best string that was found
        flips = np.eye(len(best), dtype=np.int8)
        neighbours = np.array([partition.level_of(strings ^ flip) for flip in flips])
        self.ways_up = (neighbours > self.level).sum(axis=0)  # single flips that raise the level
        self.ways_down = (neighbours < self.level).sum(axis=0)

    def groups(self, layout: Layout, level: int, ahead: int, front: int, lam: int) -> list[Group]:
        """λ members, of whom ``front`` are on ``level`` or above, and ``ahead`` of those higher."""
        level_below = self.level[self.level < level].max(initial=-1)
        if layout is Layout.CROWDED or level_below < 0:
            front = lam
        groups = []
        if ahead:
            groups.append(Group(ahead, self._counted(layout, level + 1, self.ways_down)))
        if front > ahead:
            groups.append(Group(front - ahead, self._counted(layout, level, -self.ways_up)))
        if lam > front:
            groups.append(Group(lam - front, self._rest(layout, level_below)))
        # A sampler may favour the first rows or the last, so the best members take both places.
        return groups[::-1] if layout is Layout.VARIED else groups

    def lowest(self) -> Population:
        """The most remote string of the lowest level, as a matrix with one row."""
        return self._one(self.level == self.level.min(), self.distance)

    def _counted(self, layout: Layout, level: int, hardship: NDArray[np.intp]) -> Population:
        if layout is Layout.VARIED:
            return self.strings[self.level == level][:VARIETY]
        if layout is Layout.OUTRANKED:
            return self._one(self.level >= level, -self.fitness_rank)
        score = self.distance if layout is Layout.CROWDED else hardship
        return self._one(self.level == level, score)

    def _rest(self, layout: Layout, level_below: int) -> Population:
        if layout is Layout.OUTRANKED:
            return self._one(self.level <= level_below, self.fitness_rank)
        if layout is Layout.VARIED:
            return self.strings[self.level == level_below][:VARIETY]
        return self.lowest()

    def _one(self, allowed: NDArray[np.bool_], score: NDArray[np.intp]) -> Population:
        """The allowed string with the highest score, and of those the most remote."""
        rows = np.flatnonzero(allowed)
        return self.strings[rows[np.lexsort((self.distance[rows], score[rows]))[-1:]]]


def _moved(strings: Population, goals: Population, partition: Partition, rng: Any) -> Population:
    """Each string with as many bits of its goal as it takes, one at a time, on its own level."""
    strings, level = strings.copy(), partition.level_of(strings)
    for bit in rng.permutation(strings.shape[1]):
        before = strings[:, bit].copy()
        strings[:, bit] = goals[:, bit]
        has_left = partition.level_of(strings) != level
        strings[has_left, bit] = before[has_left]
    return strings


def population_of(groups: list[Group]) -> Population:
    """The members as the rows of a matrix."""
    return np.concatenate([x.strings[np.arange(x.members) % len(x.strings)] for x in groups])


def described(groups: list[Group], partition: Partition) -> str:
    """The members in words."""

    def text(group: Group) -> str:
        first, level = _in_short(group.strings[0]), partition.level_of(group.strings)[0]
        kind = first if min(group.members, len(group.strings)) == 1 else f"strings such as {first}"
        return f"{group.members} × {kind} (level {level})"

    return ", ".join(map(text, groups))


def _in_short(string: Population) -> str:
    """A long string by its runs, such as 1^98 0^2, where that is shorter."""
    runs = " ".join(f"{bit}^{len(list(run))}" for bit, run in groupby(string))
    return runs if len(string) > max(LONGEST_TEXT, len(runs)) else as_text(string)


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
        return float(scipy.stats.binom.cdf(self.hits.sum(), self.children, self.claimed))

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
        tails = scipy.stats.hypergeom.sf(counts.max(1) - 1, self.children, counts.sum(1), self.lam)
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
