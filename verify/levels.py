"""A user's levels against the problem itself: their strict order, and the claimed rates.

They are tested on every string where the strings are few enough to list, and else on a sample,
which a search spreads over the levels.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy import special

import sim
from sim.external import as_problem
from sim.mutation import Floats, flip_law
from theory import EA, Levels, Objective, OnePlusOne, PowerLaw, SparseSet
from theory.model.algorithms import Algorithm
from theory.model.mutations import Bitwise, Mutation
from theory.model.problems import Population, Problem
from theory.model.problems.problem import all_strings, ranks
from theory.model.values import by_row
from theory.support.arguments import integer
from theory.support.display import digits
from verify.statistics import ALPHA
from verify.verdicts import Evidence, Kind, Status, Verdict

LevelMap: TypeAlias = Callable[[Population], ArrayLike]
StringSampler: TypeAlias = Callable[[np.random.Generator, int], ArrayLike]

PATIENCE = 10  # rounds of the search that may find no new level
MOST_WORK = 10**9  # bits that the search looks at
MOST_KEPT = 8  # of the strings that one step finds on a new level


@dataclass(frozen=True)
class Partition:
    """A problem's strings, cut into the levels 0 to ``top`` by a user's function."""

    problem: Problem
    level_map: LevelMap
    top: int

    def __post_init__(self) -> None:
        if self.problem.optimum is None:
            raise ValueError(f"problem must have an optimum, unlike {self.problem}")
        if not callable(self.level_map):
            raise ValueError(f"level_of must be a function of strings, not {self.level_map!r:.60}")

    def level_of(self, strings: Population) -> NDArray[np.intp]:
        """The level of each row."""
        found = by_row("level_of", self.level_map, strings)
        is_valid = found.dtype.kind in "iub" and 0 <= found.min() <= found.max() <= self.top
        if not is_valid and (wrong := ~np.isin(found, np.arange(self.top + 1))).any():
            raise ValueError(
                f"level_of must return whole numbers from 0 to {self.top}, "
                f"not {found[wrong][0]} at {as_text(strings[wrong][0])}"
            )
        return found.astype(np.intp)

    def is_optimal(self, strings: Population) -> NDArray[np.bool_]:
        """Whether each row ends a run."""
        return np.asarray(self.problem.fitness(strings) >= self.problem.optimum, bool)

    def missing(self, strings: Population) -> list[int]:
        """The levels below the top on which none of the strings lies."""
        return np.setdiff1d(np.arange(self.top), self.level_of(strings)).tolist()

    def completed(self, strings: Population, rng: np.random.Generator) -> Population:
        """The strings, and others on the levels that they miss, as far as a search finds them."""
        n, found = self.problem.n, [strings]
        one_of = dict(zip(self.level_of(strings).tolist(), strings, strict=True))

        def take_new(candidates: Population) -> NDArray[np.intp]:
            levels = self.level_of(candidates)
            for level in np.setdiff1d(levels, list(one_of)).tolist():
                found.append(candidates[levels == level][:MOST_KEPT])
                one_of[level] = found[-1][0]
            return levels

        take_new(np.tri(n + 1, n, -1, np.int8))  # one for each number of ones, and of leading ones
        work = idle = 0
        while idle < PATIENCE and work < MOST_WORK and len(one_of) <= self.top:
            before, known = len(one_of), {-1, *one_of, self.top + 1}
            for level in sorted(x for x in one_of if not {x - 1, x + 1} <= known):  # beside a gap
                near = _nearby(one_of[level], rng)
                sideways = near[take_new(near) == level]
                if len(sideways):
                    one_of[level] = rng.choice(sideways)
                work += near.size
                if work >= MOST_WORK:
                    break
            idle = idle + 1 if len(one_of) == before else 0
        return np.concatenate(found)

    def visited(self, algorithm: Algorithm, seed: int, runs: int = 3) -> Population:
        """Strings from a few runs: the best and one other member of each generation."""
        seen: dict[bytes, Population] = {}

        def spy(population: Population) -> NDArray[Any]:
            fitness = self.problem.fitness(population)
            chosen = [int(fitness.argmax()), len(seen) % len(population)]
            for string in population[chosen].astype(np.int8):
                seen[string.tobytes()] = string
            return fitness

        spied = Objective(self.problem.n, spy, target=self.problem.optimum)
        budget = min(3000, max(100, 3 * 10**5 // algorithm.lam)) * algorithm.lam
        sim.run(algorithm, spied, runs=runs, seed=seed, budget=algorithm.first_cost + budget)
        return np.array(list(seen.values()))

    def drawn(self, sampler: StringSampler, count: int, rng: np.random.Generator) -> Population:
        """What a user's sampler returns, checked."""
        matrix, n = np.asarray(sampler(rng, count)), self.problem.n
        is_matrix = matrix.ndim == 2 and matrix.shape[1] == n and matrix.size
        if not (is_matrix and np.isin(matrix, (0, 1)).all()):
            raise ValueError(f"sampler must return rows of {n} zeros and ones, not {matrix!r:.80}")
        return matrix.astype(np.int8)


def _nearby(string: Population, rng: np.random.Generator) -> Population:
    """All strings one flip away, and some that are a few flips away."""
    n = len(string)
    few = rng.random((max(n, 1000), n), np.float32) < min(0.5, 2.5 / n)
    return string ^ np.concatenate([np.eye(n, dtype=np.int8), few.astype(np.int8)])


def as_text(string: Population) -> str:
    """A string as its digits."""
    return "".join(map(str, string))


def as_ranges(levels: list[int]) -> str:
    """Sorted levels as short text.

    >>> as_ranges([0, 1, 2, 5, 7, 8])
    '0 to 2, 5, 7 to 8'
    """
    runs = np.split(levels, np.flatnonzero(np.diff(levels) > 1) + 1)
    texts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs]
    return ", ".join(texts if len(texts) <= 12 else [*texts[:12], "…"])


MAX_SAMPLED_N = 2000
USUAL_STRINGS = 200
MOST_BITS = 500_000  # in the strings that are tested by default, beyond the usual number
MARGIN = 1 + 1e-9  # a rate may be claimed too high by this factor, for the rounding of floats
MOST_ENTRIES = 3 * 10**7  # strings × levels, and × numbers of flips unless mutation is bitwise
MUTANTS = 4000  # of each string, beside those that are listed


class LevelsVerdict(Verdict):
    """Where it is refuted, ``level`` and ``string`` say which claim breaks, and on what."""

    level: int | None = None
    string: str | None = None


@np.errstate(under="ignore")
def check_levels(
    problem: Problem,
    levels: Levels,
    level_of: LevelMap,
    ea: Algorithm | None = None,
    *,
    chi: Any = None,
    mutation: Mutation | None = None,
    in_sparse: LevelMap | None = None,
    sampler: StringSampler | None = None,
    strings: int | None = None,
    seed: int = 1,
) -> LevelsVerdict:
    """Test that fitness rises strictly from level to level, and that mutation has the given rates.

    Up to about n = 20, every string is checked exactly. Beyond, a sample is, spread over the
    levels. A level that stays untested makes the verdict inconclusive.

    Parameters
    ----------
    problem : Problem
    levels : Levels
    level_of : callable
        Maps the rows of a matrix of strings to levels: 0 is the lowest, and ``len(levels)`` is
        that of the optima.
    ea, chi, mutation : optional
        One of them names the mutation. By default it is bitwise, at χ = 1.
    in_sparse : callable, optional
        Says of each row whether it is in the levels' `SparseSet`, if they have one. Its members may
        then break the order at the levels that it names, and its two rates are tested too.
    sampler : callable, optional
        ``sampler(rng, count)`` returns strings to test. Without it they come from runs of ``ea``.
        A search adds strings on the levels that are still missing.
    strings : int, optional
        How many strings of the sample have their rates tested.
    seed : int

    Examples
    --------
    >>> from theory import Objective
    >>> ones = lambda x: x.sum(axis=1)
    >>> problem = Objective(n=4, fitness=ones, optimum=4)
    >>> verdict = check_levels(problem, Levels([0.3, 0.3, 0.2, 0.2], [0.3] * 4), ones)
    >>> print(verdict.status, verdict.level, verdict.string)
    refuted 3 1110
    """
    problem = as_problem(problem)
    if not isinstance(levels, Levels):
        raise ValueError(f"levels must be a Levels, not {levels!r:.60}")
    if (levels.sparse is None) != (in_sparse is None):
        raise ValueError("in_sparse must be given if the levels have a sparse set, and only then")
    if ea is not None and (chi is not None or mutation is not None):
        raise ValueError("chi and mutation must not be given beside ea, which has its own")
    mutation = getattr(ea or OnePlusOne(chi, mutation), "mutation", None)
    if not isinstance(mutation, Mutation):
        raise ValueError(
            f"ea must have a mutation, whose rates the levels give, unlike {ea!r:.60}; "
            "check_proof tests a level-based proof for other algorithms"
        )
    ea = ea or EA(PowerLaw(c=0.3), lam=100, chi=chi)
    n = integer("n", problem.n, least=1, most=MAX_SAMPLED_N)
    mutation.require_length(n)
    partition = Partition(problem, level_of, len(levels))
    claimed = Claimed(partition, levels.at(mutation, n=n), flip_law(mutation, n), in_sparse)
    if sampler is None and can_list(claimed, mutation):
        method, found = Evidence.COMPUTATION, on_all_strings(claimed, mutation)
    else:
        usual = max(USUAL_STRINGS, min(len(levels), MOST_BITS // n))
        count = integer("strings", usual if strings is None else strings, least=1, most=10**5)
        rng = np.random.default_rng(integer("seed", seed, least=0))
        pool = partition.drawn(sampler, 10 * count, rng) if sampler else partition.visited(ea, seed)
        pool = partition.completed(pool, rng)
        method, found = Evidence.SAMPLING, on_some_strings(claimed, pool, count, rng)
    order = "rise strictly" + (", but for the sparse set," if in_sparse else "")
    statement = f"The levels of {problem} {order} and have the given rates"
    return LevelsVerdict(statement, "your levels", Kind.FINITE_BOUND, method, **found._asdict())


class Judgement(NamedTuple):
    """The fields of a `LevelsVerdict` that a test of the levels decides."""

    status: Status
    detail: str
    level: int | None = None
    string: str | None = None


class Claimed:
    """A partition with the rates that are claimed for it, and the law of the number of flips."""

    def __init__(self, partition: Partition, levels: Levels, flips: Floats, in_sparse: Any) -> None:
        if levels.free_symbols:
            raise ValueError(f"levels must be numbers to be tested, not hold {levels.free_symbols}")
        self.partition, self.top, self.flips = partition, partition.top, flips
        self.most_flips = int(np.flatnonzero(flips)[-1])
        self.upgrade, self.stay = np.array(levels.upgrade, float), np.array(levels.stay, float)
        self.sparse, self._in_sparse = levels.sparse or SparseSet(0, 0, ()), in_sparse

    def in_sparse(self, strings: Population) -> NDArray[np.bool_]:
        """Whether each row is in the sparse set, which is empty if none is claimed."""
        if self._in_sparse is None:
            return np.zeros(len(strings), bool)
        return by_row("in_sparse", self._in_sparse, strings).astype(bool)

    def disorder(self, strings: Population, level: NDArray[np.intp]) -> Judgement | None:
        """A string that is no fitter than one on a lower level, or wrongly called an optimum."""
        fitness = self.partition.problem.fitness(strings)

        def described(row: int) -> str:
            value = digits(fitness[row], 10)
            return f"{as_text(strings[row])} (level {level[row]}, fitness {value})"

        rank, is_sparse = ranks(fitness), self.in_sparse(strings)
        strict = np.cumsum(~np.isin(np.arange(self.top + 1), self.sparse.levels or ()))[level]
        for place, is_rival in (level, ~is_sparse), (strict, is_sparse):
            best = np.full(self.top + 3, -1)  # of the rivals below each place
            np.maximum.at(best, place[is_rival] + 1, rank[is_rival])
            if len(rows := np.flatnonzero(rank <= np.maximum.accumulate(best)[place])):
                high = rows[np.lexsort((rank[rows], level[rows]))[0]]
                low = np.where(is_rival & (place < place[high]), rank, -1).argmax().item()
                detail = f"{described(high)} is no fitter than {described(low)}."
                return Judgement(Status.REFUTED, detail, int(level[high]), as_text(strings[high]))
        misplaced = (level == self.top) != self.partition.is_optimal(strings)
        if misplaced.any():
            row = int(misplaced.argmax())
            detail = f"Level {self.top} must be exactly the optima, but there is {described(row)}."
            return Judgement(Status.REFUTED, detail, self.top, as_text(strings[row]))
        return None

    def shortfall(self, strings: Population, level: Any, reach: Any) -> Judgement | None:
        """A rate that does not hold.

        ``reach[x, l]`` is at least P(x's child is on level ≥ l), and a last column at least the
        chance that it is outside the sparse set.
        """
        is_sparse = self.in_sparse(strings)
        rates = np.where(is_sparse, float(self.sparse.stay), float(self.sparse.inflow))
        excess = np.where(level < self.top, 1 - reach[:, -1] * MARGIN - rates, 0)
        if self._in_sparse and excess[row := excess.argmax()] > 0:
            detail = (
                f"sparse.{'stay' if is_sparse[row] else 'inflow'} = {digits(rates[row])}, but a "
                f"child of {as_text(strings[row])} is in the sparse set with a chance of at least "
                f"{digits(1 - reach[row, -1], rounding='down')}."
            )
            return Judgement(Status.REFUTED, detail, int(level[row]), as_text(strings[row]))
        for j in range(self.top):
            is_parent = (level >= j) & (level < self.top)  # a run ends with an optimum
            for name, claimed, to in (("upgrade", self.upgrade, j + 1), ("stay", self.stay, j)):
                chances = np.where(is_parent, reach[:, to], 1)
                if chances[row := chances.argmin()] * MARGIN < claimed[j]:
                    string = as_text(strings[row])
                    detail = (
                        f"{name}[{j}] = {digits(claimed[j])}, but a child of {string} "
                        f"(level {level[row]}) is on level {to} or above with a chance of at most "
                        f"{digits(chances[row], rounding='up')}."
                    )
                    return Judgement(Status.REFUTED, detail, j, string)
        return None


def can_list(claimed: Claimed, mutation: Mutation) -> bool:
    """Whether `on_all_strings` is within its limit."""
    distances = 1 if isinstance(mutation, Bitwise) else claimed.most_flips + 1
    return 2 ** min(claimed.partition.problem.n, 64) * (claimed.top + 1) * distances <= MOST_ENTRIES


def on_all_strings(claimed: Claimed, mutation: Mutation) -> Judgement:
    """The order and the rates, on every string."""
    n = claimed.partition.problem.n
    strings = all_strings(n).astype(np.int8)
    level = claimed.partition.level_of(strings)
    if breach := claimed.disorder(strings, level):
        return breach
    reach = 1.0 * np.c_[level[:, None] >= np.arange(claimed.top + 1), ~claimed.in_sparse(strings)]
    if isinstance(mutation, Bitwise):
        p = float(mutation.rate(n))
        for bit in range(n):  # it acts on each bit by itself
            reach = (1 - p) * reach + p * _flipped(reach, bit)
    else:
        reach = _mean_over_children(reach, claimed)
    checked = Judgement(Status.CONSISTENT, f"All {2**n} strings were checked.")
    return claimed.shortfall(strings, level, reach) or checked


def _flipped(values: Floats, bit: int) -> Floats:
    """Row x of the result is the row of x with that bit flipped."""
    return values.reshape(-1, 2, 2**bit, values.shape[1])[:, ::-1].reshape(values.shape)


def _mean_over_children(values: Floats, claimed: Claimed) -> Floats:
    flips, n, most = claimed.flips, claimed.partition.problem.n, claimed.most_flips
    sums = np.zeros((most + 1, *values.shape))  # over the strings at each distance
    sums[0] = values
    for bit in range(n):
        for distance in range(min(bit + 1, most), 0, -1):
            sums[distance] += _flipped(sums[distance - 1], bit)
    return np.tensordot(flips[: most + 1] / special.comb(n, np.arange(most + 1)), sums, 1)


def on_some_strings(claimed: Claimed, pool: Population, count: int, rng: Generator) -> Judgement:
    """The order on the whole pool, and the rates on ``count`` of its strings."""
    level = claimed.partition.level_of(pool)
    if breach := claimed.disorder(pool, level):
        return breach
    unfound = claimed.partition.missing(pool)
    parents = np.flatnonzero(level < claimed.top)
    if not len(parents):
        return Judgement(Status.INCONCLUSIVE, "Every string that was found is an optimum.")
    chosen = parents[_spread((2 * level + claimed.in_sparse(pool))[parents], count, rng)]
    pool, level = pool[chosen], level[chosen]
    alpha = ALPHA / (len(pool) * (claimed.top + 1))
    least, most = np.array([_reach(claimed, x, alpha, rng) for x in pool]).swapaxes(0, 1)
    if breach := claimed.shortfall(pool, level, most):
        return breach
    rate, shown = claimed.upgrade[level], least[np.arange(len(pool)), level + 1]
    resolution = (most - least)[:, :-1].min(axis=1)
    too_small = np.unique(level[(shown * MARGIN < rate) & (rate <= resolution)]).tolist()
    skipped = np.setdiff1d(claimed.partition.missing(pool), unfound).tolist()
    gaps = (
        (unfound, "No string was found on the levels {}: give a sampler that reaches them."),
        (skipped, "The levels {} were not tested: raise strings."),
        (too_small, "The upgrade rates of the levels {} are too small to test by sampling."),
    )
    doubts = [text.format(as_ranges(levels)) for levels, text in gaps if levels]
    if claimed.sparse.levels and not claimed.in_sparse(pool).any():
        doubts.append("No member of the sparse set was tested: give a sampler that reaches it.")
    tested = f"{len(pool)} strings were tested, on {len(set(level))} of the {claimed.top} levels."
    status = Status.INCONCLUSIVE if doubts else Status.CONSISTENT
    return Judgement(status, " ".join([tested, *doubts]))


def _reach(claimed: Claimed, string: Population, alpha: float, rng: Generator) -> tuple[Any, Any]:
    """P(a child is on each level or above): what is certain, and an upper confidence limit."""

    def tally(masks: Population) -> NDArray[np.intp]:
        levels = claimed.partition.level_of(string ^ masks)
        on_top = np.bincount(levels, minlength=claimed.top + 1)[::-1].cumsum()[::-1]
        return np.append(on_top, (~claimed.in_sparse(string ^ masks)).sum())

    n, flips = len(string), claimed.flips
    listed = min(n, 2 if n <= 128 else 1)
    certain = np.sum([flips[k] * tally(x) / len(x) for k, x in enumerate(_masks(n, listed))], 0)
    rest = flips[listed + 1 :].sum()
    if rest == 0:
        return certain, certain
    counts = rng.choice(np.arange(listed + 1, n + 1), MUTANTS, p=flips[listed + 1 :] / rest)
    hits = tally(rng.permuted(np.arange(n) < counts[:, None], axis=1))
    limit = np.where(hits < MUTANTS, special.betainccinv(hits + 1, MUTANTS - hits, alpha), 1)
    return certain, certain + rest * limit


def _spread(level: NDArray[np.intp], count: int, rng: Generator) -> NDArray[np.intp]:
    """Up to ``count`` rows, taking one of each level in turn."""
    shuffled = rng.permutation(len(level))
    order = shuffled[level[shuffled].argsort(kind="stable")]
    turn = np.arange(len(order)) - level[order].searchsorted(level[order])
    return order[np.lexsort((rng.random(len(order)), turn))][:count]


def _masks(n: int, most: int) -> Iterator[NDArray[np.int8]]:
    """For k = 0, …, most: every way to flip k bits."""
    for k in range(most + 1):
        places = np.array(list(combinations(range(n), k)), np.intp)
        masks = np.zeros((len(places), n), np.int8)
        np.put_along_axis(masks, places, 1, axis=1)
        yield masks
