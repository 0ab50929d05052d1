"""The runtime's exact mean and distribution, from the algorithm's whole Markov chain."""

import math
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads its parts, which are slow, at their first use
import sympy
from numpy.typing import ArrayLike, NDArray

from sim.exact.kinds import MAX_STATES, Kinds, Marks, closure
from sim.exact.selecting import Selector
from sim.external import as_problem
from sim.limits import checked_population, require_setting
from sim.mutation import Floats
from theory.model.algorithms import EA, Algorithm, MuPlusLambda
from theory.model.problems import Population
from theory.support.arguments import integer
from theory.support.display import digits
from theory.support.numeric import evaluate
from theory.symbols import gamma

MAX_RUNTIME = 1e280  # beyond it, probabilities that a float cannot hold would matter
MAX_GENERATIONS = 10**7
BLOCK = 192  # states that are handled together, by matrix products
MAX_VIEWS = 3 * 10**8  # ways in which noise may show a population, summed over states and nodes
SIMPSON_NODES = 48  # for each standard deviation, which gives about seven digits
LOG_ZERO = -1e4  # unlike −inf, it may be multiplied by 0


@np.errstate(all="ignore")
def exact_runtime(ea: Algorithm, problem: Any, start: ArrayLike | None = None) -> float:
    """E[T] from a uniform start or from ``start``, by solving the algorithm's chain.

    A state is a population without an optimum: a histogram over |x| for a function of |x|, and a
    multiset of strings for any other problem. Where only the best member matters, it is the whole
    state. There may be 20,000 states. The solver never subtracts, so the result has about twelve
    right digits even if it is astronomical; for a population under Gaussian noise, about seven.

    Parameters
    ----------
    ea
        The EA without crossover, with any selection, or a (1+1), (1+λ) or (1,λ) EA.
    problem
        Any problem with a known optimum. It may have a target and a built-in noise; an elitist
        under noise needs ``reevaluate=True``.
    start
        The first string or population. By default it is uniform.

    Returns
    -------
    float
        The mean, or inf where a run may never reach an optimum.

    Examples
    --------
    >>> from theory import EA, Flips, OneCommaLambda, OneMax, OnePlusOne, PowerLaw
    >>> round(exact_runtime(EA(PowerLaw(c=0.5), lam=6, chi=1), OneMax(n=5)), 8)
    22.84744993
    >>> round(exact_runtime(OneCommaLambda(lam=5), OneMax(n=100)), 6)
    8176.265686
    >>> exact_runtime(OnePlusOne(mutation=Flips(2)), OneMax(n=10))
    inf
    """
    chain = chain_for(ea, problem, start)
    if chain.may_never_end:
        return math.inf
    runtime = _expected_cost(chain.rows())
    if not runtime < MAX_RUNTIME:
        raise ValueError(f"the exact chain needs runtimes below {MAX_RUNTIME}, unlike {problem}'s")
    return runtime


def _expected_cost(chain: Floats) -> float:
    """Eliminate every state; the last row, which is the start, is left with its total cost.

    As in the method of Grassmann, Taksar and Heyman, 1 − P(stay) is the sum of the ways to leave.
    The checker and the estimator have eliminations of their own, since this one checks them.
    """
    states = len(chain) - 1
    for first in range(0, states, BLOCK):
        end = min(first + BLOCK, states)
        width, onward = end - first, chain[first:end, end:]
        panel = np.c_[chain[first:end, first:end], onward[:, :-1].sum(axis=1), np.eye(width)]
        for state in range(width):
            rest = panel[:, state + 1 :]
            pivot = rest[state] / rest[state, : width - state].sum()
            rest += np.outer(panel[:, state], pivot)
            rest[state] = pivot
        leaving = panel[:, width + 1 :] @ onward  # expected visits, times what a visit leads to
        for row in range(end, states + 1, 4 * BLOCK):
            rows = chain[row : row + 4 * BLOCK]
            rows[:, end:] += rows[:, first:end] @ leaving
    return float(chain[-1, -1])


class ExactDistribution(NamedTuple):
    """P(T > tλ) and P(T ≤ tλ) for t = 0, 1, …. Each keeps its digits where it is tiny."""

    unsolved: Floats
    solved: Floats


@np.errstate(all="ignore")
def exact_distribution(
    ea: Algorithm, problem: Any, generations: int, start: ArrayLike | None = None
) -> ExactDistribution:
    """The runtime's distribution up to so many generations, from the chain of `exact_runtime`.

    Parameters
    ----------
    ea, problem, start
        As for `exact_runtime`.
    generations
        The last t, at most 10⁷.

    Examples
    --------
    >>> from theory import OneMax, OnePlusOne
    >>> exact_distribution(OnePlusOne(chi=0.5), OneMax(n=1), generations=2).unsolved.round(12)
    array([0.5  , 0.25 , 0.125])
    """
    generations = integer("generations", generations, least=0, most=MAX_GENERATIONS)
    chain = chain_for(ea, problem, start)
    rows = chain.rows()[:, :-1]
    unsolved, ending = np.ones(generations + 1), np.zeros(generations + 1)
    law = rows[-1]
    for generation in range(chain.first_generation, generations + 1):
        unsolved[generation], ending[generation] = law[:-1].sum(), law[-1]
        law = law[:-1] @ rows[:-1]
    return ExactDistribution(unsolved.clip(max=1), ending.cumsum().clip(max=1))


def chain_for(algorithm: Any, problem: Any, start: ArrayLike | None) -> "Chain":
    """The smallest chain that describes the setting."""
    has_one_parent = isinstance(algorithm, Algorithm) and algorithm.has_one_parent
    if not (has_one_parent or (isinstance(algorithm, EA) and not algorithm.crossover)):
        raise ValueError(
            "ea must be an EA without crossover, or a (1+1), (1+λ) or (1,λ) EA, "
            f"not {algorithm!r:.80}"
        )
    problem = as_problem(problem)
    require_setting(algorithm, problem)
    if problem.noise and isinstance(algorithm, MuPlusLambda) and not problem.reevaluate:
        raise ValueError("the exact chain of an elitist under noise needs reevaluate=True")
    if start is not None:
        start = checked_population("start", start, algorithm.first_cost, problem.n)
    takes_the_best = has_one_parent or _takes_the_best(algorithm)
    nodes = 2 * math.sqrt(algorithm.lam + 1) if takes_the_best else SIMPSON_NODES
    kinds = Kinds(problem, algorithm.mutation, nodes)
    ordinary = kinds.levels[~kinds.optimal]
    may_tie = not kinds.sigma and (kinds.is_noisy or len(np.unique(ordinary)) < len(ordinary))
    # Tied members of an EA would share its children.
    kind = ParentChain if has_one_parent or (takes_the_best and not may_tie) else PopulationChain
    return kind(algorithm, algorithm.step_cost(problem), kinds, start)


def _takes_the_best(ea: EA) -> bool:
    share = {gamma: sympy.Rational(1, ea.lam)}
    return ea.selection.has_beta and evaluate(1 - ea.selection.formula, share) == 0


class Chain:
    """What both chains share. Their states are made of the ``live`` kinds."""

    def __init__(self, algorithm: Any, cost: int, kinds: Kinds, start: Population | None) -> None:
        self.algorithm, self.lam, self.cost, self.kinds = algorithm, algorithm.lam, cost, kinds
        self.given = None if start is None else kinds.of(start)
        is_solved = kinds.optimal.all() if self.given is None else kinds.optimal[self.given].any()
        self.is_solved = bool(is_solved)
        #: The generation to which the start's row leads.
        self.first_generation = int(self.given is not None and not self.is_solved)
        # All children may be alike, so any possible move of one string is a move of the whole.
        moves = kinds.possible_children() & ~kinds.optimal[:, None]
        if isinstance(algorithm, MuPlusLambda):
            moves &= kinds.may_replace() | kinds.optimal
        met = closure(self._first_parents(), moves)
        self.live = np.flatnonzero(met & ~kinds.optimal)
        can_end = closure(kinds.optimal, moves.T)
        self.may_never_end = not (self.is_solved or can_end[self.live].all())

    def rows(self) -> Floats:
        """For each state and then the start: the chances of the states and of the end, the cost."""
        return np.array([[1.0, 0.0]]) if self.is_solved else self._rows()

    def _rows(self) -> Floats:
        raise NotImplementedError

    def _first_parents(self) -> Marks:
        """The kinds that may be parents in the first step."""
        raise NotImplementedError

    def _ending(self, laws: Floats, draws: int) -> Floats:
        """The chance of an optimum among so many draws from each law."""
        one = laws[..., self.kinds.optimal].sum(axis=-1).clip(max=1)
        return -np.expm1(draws * np.log1p(-one))


class ParentChain(Chain):
    """A state is the one parent: the best child, unless an elitist parent is seen as fitter."""

    def _first_parents(self) -> Marks:
        if self.given is None:
            return np.ones(len(self.kinds), bool)
        if self.kinds.is_noisy and len(set(self.given)) > 1:
            raise ValueError("start must hold strings of one kind for this chain under noise")
        self.first = self.given[self.kinds.levels[self.given].argmax()]
        return np.arange(len(self.kinds)) == self.first

    def _rows(self) -> Floats:
        rows = np.empty((len(self.live) + 1, len(self.live) + 2))
        for row, parent in zip(rows, self.live.tolist(), strict=False):
            row[:] = self._step(parent)
        if self.given is None:
            rows[-1] = np.r_[self._best_of(self.algorithm.first_cost, self.kinds.uniform), 0]
        else:
            rows[-1] = self._step(self.first)
        return rows

    def _step(self, parent: int) -> Floats:
        rival = parent if isinstance(self.algorithm, MuPlusLambda) else None
        return np.r_[self._best_of(self.lam, self.kinds.children[parent], rival), self.cost]

    def _best_of(self, draws: int, law: Floats, rival: int | None = None) -> Floats:
        """The chances of each live kind to be seen as the best, and of the end.

        Ties break uniformly, but a ``rival`` of that kind loses them.
        """
        kinds, ordinary = self.kinds, law * ~self.kinds.optimal
        at, up_to, above = kinds.seen(ordinary)
        above = above + law[kinds.optimal].sum()
        log_up_to = np.where(above < 0.5, np.log1p(-above), np.log(up_to)).clip(LOG_ZERO)
        if kinds.sigma:  # no two are seen alike
            wins = draws * np.exp((draws - 1) * log_up_to)
        else:
            some_here = -np.expm1(draws * np.log1p(-at / up_to))
            wins = np.where(at > 0, np.exp(draws * log_up_to) * some_here / at, 0)
        best = np.zeros(len(kinds))
        if rival is not None:
            _, loses, holds = kinds.seen(1.0 * (np.arange(len(kinds)) == rival))
            wins, best[rival] = wins * loses, (at * wins) @ holds
        best += ordinary * (kinds.shown @ wins)
        return np.r_[best[self.live], self._ending(law, draws)]


class PopulationChain(Chain):
    """A state is how many members are of each kind."""

    def _first_parents(self) -> Marks:
        kinds, lam = self.kinds, self.lam
        _require_few(kinds, lam)
        self.selector = Selector(self.algorithm.selection, lam, kinds.values, kinds.sigma)
        if self.given is None:
            return np.ones(len(kinds), bool)
        self.first = np.bincount(self.given, minlength=len(kinds)) * (lam // len(self.given))
        return self._parents(self.first[None], np.arange(len(kinds)))[1].max(axis=0) > 0

    def _parents(self, counts: NDArray[Any], of: NDArray[Any]) -> tuple[Any, Floats]:
        """The chances of some laws of a parent's kind, and those laws.

        ``counts`` has a column for each kind in ``of``. Without noise, each of its rows is a
        population and gets one law. With noise, it has one row, which gets many.
        """
        kinds = self.kinds
        if not kinds.is_noisy:
            values = kinds.levels if self.algorithm.selection.has_beta else kinds.values
            chances = self.selector.chances(np.broadcast_to(values[of], counts.shape), counts)
            return np.ones(1), chances * counts
        members = np.repeat(np.arange(len(of)), counts[0])
        chances, values = kinds.views(of[members])
        laws = self.selector.chances(values, np.ones(values.shape, int)) @ np.eye(len(of))[members]
        laws, index = np.unique(laws, axis=0, return_inverse=True)
        return np.bincount(index, chances), laws

    def _rows(self) -> Floats:
        lam, kinds, live = self.lam, self.kinds, self.live
        states = np.zeros((math.comb(len(live) + lam - 1, lam), len(live)), np.int16)
        for state, members in enumerate(combinations_with_replacement(range(len(live)), lam)):
            states[state] = np.bincount(members, minlength=len(live))
        log_orders = math.lgamma(lam + 1) - scipy.special.gammaln(states + 1.0).sum(axis=1)

        def drawn(laws: Floats, cost: float) -> Floats:
            """The rows of populations whose children have these laws."""
            moves = np.exp(np.log(laws[:, live]).clip(LOG_ZERO) @ states.T + log_orders)
            return np.c_[moves, self._ending(laws, lam), np.full(len(laws), cost)]

        def step(counts: NDArray[Any], of: NDArray[Any]) -> Floats:
            chances, parents = self._parents(counts, of)
            rows = drawn(parents @ kinds.children[of], self.cost)
            return chances @ rows if kinds.is_noisy else rows

        rows, block = np.empty((len(states) + 1, len(states) + 2)), 1 if kinds.is_noisy else BLOCK
        for first in range(0, len(states), block):
            rows[:-1][first : first + block] = step(states[first : first + block], live)
        if self.given is None:
            rows[-1] = drawn(kinds.uniform[None], 0)
        else:
            rows[-1] = step(self.first[None], np.arange(len(kinds)))
        return rows


def _require_few(kinds: Kinds, lam: int) -> None:
    if lam > MAX_STATES:
        raise ValueError(f"lam must be at most {MAX_STATES} for the exact chain, not {lam}")
    if (states := math.comb(int(np.sum(~kinds.optimal)) + lam - 1, lam)) > MAX_STATES:
        raise ValueError(
            f"the exact chain may have {MAX_STATES} states, not {digits(states)}: lower n or lam"
        )
    shown = int((kinds.shown > 0).sum(axis=1).max())
    views = math.factorial(lam) * kinds.shown.shape[1] if kinds.sigma else 20 * shown**lam
    if states * views > MAX_VIEWS:
        raise ValueError("the exact chain needs a smaller n or lam under this noise")
