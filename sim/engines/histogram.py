"""The histogram engine: on a function of |x|, a population is its counts by |x|.

A generation is one multinomial draw, and under prior noise one more for each |x| that is present.
So its cost is bounded in λ.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy
from numba import float64

from sim.engines.compiling import address_of, caller, inner
from sim.engines.draws import Array, multinomial, pick, uniform
from sim.engines.loop import Engine, compiled_loop
from sim.engines.scores import NEVER
from sim.engines.selection import beta_table
from sim.engines.strings import ones_first
from sim.mutation import band, log_uniform_law
from theory import MuPlusLambda, Proportionate, Selection
from theory.model.problems import Population, Problem
from theory.support.numeric import AtLeastOnce, stable
from theory.symbols import gamma

MAX_TABLE = 2**20  # for a larger λ, β's formula is compiled
BETA = float64(float64)
call_beta = caller(BETA)
#: The cells of a run: the least and the greatest |x| that may be present, the |x| of the best
#: string so far, and a single parent's |x| and the score that was seen of it, or -1.
LOW, HIGH, RECORD, PARENT, SEEN = range(5)


def misreading(problem: Problem) -> Any:
    """The mutation that the problem's prior noise is, or None."""
    return problem.noise and problem.noise.flips(problem.n)


class Sharing(NamedTuple):
    """How the members share the chance to be selected."""

    lam: int
    #: The scores by |x|.
    levels: Array
    #: By score: the number of members, and in proportion to the chance of one of them.
    on_level: Array
    by_level: Array
    #: β(i/λ) at i, or the address of β, or else the fitness of each score and its exponent.
    table: Array = np.zeros(0)
    beta: int = 0
    values: Array = np.zeros(0)
    exponent: float = 0.0


class Misreading(NamedTuple):
    """Prior noise: its `band`, and how many members with each |x| had each outcome in it."""

    band: Array
    counts: Array
    scratch: Array
    #: How many members were seen with each |x|.
    seen: Array
    #: Only under noise does a single parent come here.
    has_one_parent: bool
    elitist: bool
    reevaluates: bool


class State(NamedTuple):
    """A run on histograms."""

    rng: Array
    noise: Misreading | None
    sharing: Sharing
    band: Array
    cells: Array
    counts: Array
    #: In proportion to the chance that a parent has each |x|, and the law of a child's, which
    #: begins as far below 0 as the band reaches.
    weights: Array
    law: Array


class Histogram(Engine):
    """The EA without crossover, or a single parent under prior noise, on a function of |x|."""

    def __init__(self, algorithm: Any, problem: Problem) -> None:
        super().__init__(algorithm, problem, _next_generation)
        n, self.members, self.levels = self.n, algorithm.first_cost, self.scorer.constants
        self.band, noise = band(algorithm.mutation, n), misreading(problem)
        self.noise = band(noise, n) if noise else None
        self.uniform = np.exp(log_uniform_law(n))
        self.rule = algorithm.has_one_parent, isinstance(algorithm, MuPlusLambda)
        self.selection: dict[str, Any] = {"table": np.array([0.0, 1.0])}  # the best take all
        selection = getattr(algorithm, "selection", None)
        if isinstance(selection, Proportionate):
            values = self.scorer.scale.in_floats().values
            self.selection = {"values": values, "exponent": float(selection.exponent)}
        elif selection and self.lam > MAX_TABLE:
            self.selection = {"beta": _compiled_beta(selection)}
        elif selection:
            self.selection = {"table": beta_table(selection, self.lam)}

    def _state(self, rng: Array) -> State:
        tallies = np.zeros((3, self.n + 1), np.int64)
        floats = np.zeros((3, self.n + self.band.shape[1]))
        noise, cells = None, np.array([0, self.n, 0, 0, -1])
        if self.noise is not None:
            outcomes = np.empty(self.noise.shape, np.int64), np.empty(self.noise.shape[1])
            noise = Misreading(self.noise, *outcomes, tallies[2], *self.rule, self.cost > self.lam)
        sharing = Sharing(self.lam, self.levels, tallies[1], floats[0], **self.selection)
        return State(rng, noise, sharing, self.band, cells, tallies[0], floats[1], floats[2])

    def _counts(self, population: Population) -> Array:
        copies = self.members // len(population)
        return copies * np.bincount(population.sum(axis=1), minlength=self.n + 1)

    def begin(self, rng: Array, start: Population | None) -> tuple[State, int, int]:
        state = self._state(rng)
        if start is None:
            multinomial(rng, 1, self.uniform, state.law, state.counts)
            first = state.counts.argmax()
            multinomial(rng, self.members - 1, self.uniform, state.law, state.counts)
            state.counts[first] += 1
        else:
            first, state.counts[:] = start[0].sum(), self._counts(start)
        present = state.counts.nonzero()[0]
        state.cells[RECORD] = leader = present[self.levels[present].argmax()]
        return state, self.levels.item(first), self.levels.item(leader)

    def finish(self, state: State, solved: bool) -> tuple[Array, Any]:
        return ones_first(self.n, state.cells[RECORD]), ()

    def children(self, rng: Array, parents: Population, repeats: int) -> Population:
        """So many independent generations of the same parents, each sorted by |x|."""
        state, log = self._state(rng), np.full((2, 2), NEVER - 1)
        made = np.tile(self._counts(parents), (repeats, 1))
        for counts in made:
            state.counts[:], state.cells[LOW], state.cells[HIGH] = counts, 0, self.n
            self.loop(state, 1, 1, NEVER, 0, 1, log, 1)
            counts[:] = state.counts
        ones = np.tile(np.arange(self.n + 1), repeats).repeat(made.ravel())
        return ones_first(self.n, ones.reshape(repeats, -1))


@lru_cache(maxsize=64)
def _compiled_beta(selection: Selection) -> int:
    formula = stable(selection.formula).replace(
        AtLeastOnce, lambda p, k: -sympy.Function("expm1")(k * sympy.Function("log1p")(-p))
    )
    floats = {number: sympy.Float(number, 17) for number in formula.atoms(sympy.Rational)}
    names = [{"expm1": math.expm1, "log1p": math.log1p}, "math"]
    return address_of(inner(sympy.lambdify(gamma, formula.xreplace(floats), names)), BETA)


@compiled_loop
def _next_generation(state: State, best: int, left: int) -> tuple[int, int]:
    counts, law, levels, cells = state.counts, state.law, state.sharing.levels, state.cells
    n, flips = len(counts) - 1, state.band.shape[1] // 2
    low, high = _select(state.rng, state.noise, state.sharing, counts, state.weights, cells)

    # Mutation: the law of a child's |x| is a mixture of rows of the band.
    first, last = low - flips if low > flips else 0, high + flips if high + flips < n else n
    counts[cells[LOW] : cells[HIGH] + 1] = 0
    law[low : high + 2 * flips + 1] = 0
    for ones in range(low, high + 1):
        weight, row, into = state.weights[ones], state.band[ones], law[ones:]
        for i in range(len(row) if weight else 0):
            into[i] += weight * row[i]
    chances = law[first + flips : last + flips + 1]
    multinomial(state.rng, state.sharing.lam, chances, state.weights, counts[first:])

    cells[LOW] = n
    for ones in range(first, last + 1):
        if counts[ones]:
            cells[LOW], cells[HIGH] = ones if ones < cells[LOW] else cells[LOW], ones
            if levels[ones] > best:
                best, cells[RECORD] = levels[ones], ones
    return 1, best


@inner
def _select(
    rng: Array, noise: Any, sharing: Sharing, counts: Array, weights: Array, cells: Array
) -> tuple[int, int]:
    """Write the ``weights``, and return the least and the greatest |x| that has one."""
    levels, by_level, low, high = sharing.levels, sharing.by_level, cells[LOW], cells[HIGH]
    if noise is None:
        _share_out(sharing, counts, low, high)
        for ones in range(low, high + 1):
            weights[ones] = counts[ones] * by_level[levels[ones]] if counts[ones] else 0.0
        return low, high

    n, width = len(counts) - 1, noise.band.shape[1]
    first, last = max(low - width // 2, 0), min(high + width // 2, n)
    noise.seen[first : last + 1] = 0
    for ones in range(low, high + 1):
        multinomial(rng, counts[ones], noise.band[ones], noise.scratch, noise.counts[ones])
        for i in range(width):
            if noise.counts[ones, i]:
                noise.seen[ones + i - width // 2] += noise.counts[ones, i]
    top = _share_out(sharing, noise.seen, first, last)
    for ones in range(low, high + 1):
        weights[ones] = 0
        for i in range(width):
            if noise.counts[ones, i]:
                weights[ones] += noise.counts[ones, i] * by_level[levels[ones + i - width // 2]]
    if not noise.has_one_parent:
        return low, high

    # The children that seem best have all the weight, and one of them challenges the parent.
    if noise.reevaluates and cells[SEEN] >= 0:
        change = pick(noise.band[cells[PARENT]], uniform(rng)) - width // 2
        cells[SEEN] = levels[cells[PARENT] + change]
    if top >= cells[SEEN] or not noise.elitist:
        cells[PARENT], cells[SEEN] = low + pick(weights[low : high + 1], uniform(rng)), top
    weights[cells[PARENT]] = 1
    return cells[PARENT], cells[PARENT]


@inner
def _share_out(sharing: Sharing, counts: Array, low: int, high: int) -> int:
    """Write ``by_level`` for members that are seen with these |x|. Returns their best score.

    Under a ranking, the members of a level share the β of the ranks that they fill.
    """
    on_level, top, bottom = sharing.on_level, 0, len(counts)
    for ones in range(low, high + 1):
        if counts[ones]:
            level = sharing.levels[ones]
            on_level[level] += counts[ones]
            top, bottom = level if level > top else top, level if level < bottom else bottom
    ranked, before = 0, 0.0
    for level in range(top, bottom - 1, -1):
        members, on_level[level] = on_level[level], 0
        if members and sharing.exponent:
            relative = sharing.values[level] / sharing.values[top] if level < top else 1.0
            sharing.by_level[level] = relative**sharing.exponent
        elif members:
            ranked, after = ranked + members, 1.0
            if ranked < len(sharing.table):
                after = sharing.table[ranked]
            elif sharing.beta and ranked < sharing.lam:
                after = call_beta(sharing.beta, (ranked / sharing.lam,))
            sharing.by_level[level] = (after - before) / members if after > before else 0.0
            before = after
    return top
