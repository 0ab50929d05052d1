"""Expected runtimes that no run could wait for, from weighted populations."""

import math
from dataclasses import field, replace
from functools import partial
from typing import Any

import mpmath
import numpy as np

from sim.exact import exact_runtime
from sim.exact.kinds import closure
from sim.exact.selecting import MAX_TABLE
from sim.external import as_problem
from sim.limits import require_setting
from sim.mutation import flip_law, log_transitions
from sim.rare.ensemble import Splitting
from sim.rare.histograms import MAX_N, Histograms, population_cost
from sim.rare.rounds import CONFIDENCE, REPEATS, Round, Rounds, has_converged, students_t
from sim.rare.strings import MAX_BYTES, Measure, Strings, least_bytes
from sim.shipping import must_stay
from sim.workers import MAX_WORKERS, open_pool
from theory import EA, UMDA, Algorithm, MuPlusLambda, Problem
from theory.model.spec import seed_digest
from theory.support.arguments import integer, rational
from theory.support.display import Result, Table, digits
from theory.support.numeric import Real, real
from theory.support.progress import Progress, silent

EXACT = "exact chain"


class RuntimeEstimate(Result):
    """An estimate ``mean`` of E[T], with a 95% interval from ``low`` to ``high``.

    The interval comes from the spread of independent repeats, so its level is approximate. An
    estimate that has not ``settled`` gives no number: its mean is nan, its interval runs from 0 to
    inf, and ``reason`` says why. ``visits`` has the logarithm, to base 10, of the generations that
    a run is expected to spend at each value of ``measure``.
    """

    algorithm: Algorithm
    problem: Problem
    seed: int
    method: str
    reason: str = ""
    measure: str = ""
    visits: dict[float, float] = field(default_factory=dict)
    #: The logarithm of E[T], its standard error, and a change that widens every interval.
    _log_mean: float = math.nan
    _error: float = 0.0
    _change: float = 0.0
    _rounds: tuple[Round, ...] = ()

    @property
    def settled(self) -> bool:
        return not math.isnan(self._log_mean)

    @property
    def is_exact(self) -> bool:
        """Whether the number was computed, and has no error but rounding."""
        return self.method == EXACT

    @property
    def mean(self) -> Real:
        return _exp(self._log_mean)

    @property
    def low(self) -> Real:
        return self.interval()[0]

    @property
    def high(self) -> Real:
        return self.interval()[1]

    @property
    def rounds(self) -> tuple[Round, ...]:
        """What each round found; the estimate is the last one's."""
        return self._rounds

    def interval(self, confidence: float = CONFIDENCE) -> tuple[Real, Real]:
        """The interval at another approximate level.

        Parameters
        ----------
        confidence
            That level, between 0 and 1.
        """
        confidence = float(rational("confidence", confidence, above=0, below=1))
        if not self.settled:
            return 0.0, math.inf
        half_width = students_t(confidence) * self._error + self._change
        return _exp(self._log_mean - half_width), _exp(self._log_mean + half_width)

    def __bool__(self) -> bool:
        return self.settled

    def __float__(self) -> float:
        if not self.settled:
            raise ValueError(self.reason)
        return float(self.mean)

    @property
    def text(self) -> str:
        """The mean with its interval, and what kind of number it is."""
        if not self.settled:
            return "unknown"
        if self.is_exact:
            return f"{digits(self.mean, 5)} (exact)"
        low, high = digits(self.low, 4, "down"), digits(self.high, 4, "up")
        return f"{digits(self.mean, 4)} [{low}, {high}] (estimate, approximate 95% interval)"

    def record(self) -> dict[str, Any]:
        answer = {"settled": self.settled, "mean": self.mean, "low": self.low, "high": self.high}
        return answer | super().record()

    def table(self) -> Table:
        rows = [("mean runtime", self.text), ("method", self.method)]
        if self.rounds:
            rows.append(("repeats", f"{REPEATS}, of {self.rounds[-1].generations} generations"))
        title = f"{self.algorithm} on {self.problem}, seed {self.seed}"
        return Table(title, rows, notes=[self.reason] if self.reason else [])


def _exp(logarithm: float) -> Real:
    return real(mpmath.exp(logarithm))


WORK_LIMIT = 30  # at an effort of 1, in the hopeful seconds of `Splitting.cost`
#: A spread beyond this factor says that the repeats have not met what decides the runtime.
WIDEST = 1.5
RARE_ODD, FEW_STATES = 0.01, 3000  # see `_without_sampling`
LEAST_GENERATIONS = 2000  # of all repeats in two short rounds
TOO_LONG = "Even two short rounds would take too long."
OUT_OF_REACH = "With some chance, however small, a run never reaches an optimum under {}."


@np.errstate(all="ignore")
def estimate_runtime(
    algorithm: Algorithm,
    problem: Any,
    *,
    seed: int = 1,
    precision: float = 0.03,
    workers: int = 1,
    measure: Measure | None = None,
    effort: float = 1,
    target: Any = None,
    progress: Progress = silent,
) -> RuntimeEstimate:
    """Estimate E[T] from a uniform start, also where it is far too large for any run.

    It works until the 95% interval is within ``precision`` of the mean and the answer has stopped
    drifting, or until the ``effort`` is spent. Where it cannot trust a number, it gives none.

    Parameters
    ----------
    algorithm
        The EA, the UMDA, or a single parent.
    problem
        On a function of |x|, which may have a built-in noise, any runtime is within reach, and a
        single parent's is exact. On any other problem, runs are split by their progress.
    seed
        The same seed gives the same estimate, whatever ``workers`` is.
    precision
        The interval's relative half-width to aim for.
    workers
        How many repeats may run at once.
    measure
        The progress by which runs are split, in place of their best fitness. It takes a matrix of
        strings, and gives each row a number from 0 to n that is greater nearer to an optimum.
    effort
        About how many minutes of one core it may take.
    target
        A true fitness at which a run ends, in place of the optimum.
    progress
        Called as ``progress(task, done, total)``.

    Examples
    --------
    >>> from theory import EA, Jump, PowerLaw
    >>> estimate = estimate_runtime(EA(PowerLaw(c=0.5), lam=8000), Jump(n=100, r=10))
    >>> f"{estimate.mean:.1e}"
    '1.2e+16'
    """
    problem = as_problem(problem).until(target)
    if reason := refusal(algorithm, problem):
        raise ValueError(reason)
    seed = integer("seed", seed, least=0)
    precision, limit = checked_precision(precision), WORK_LIMIT * checked_effort(effort)
    workers = integer("workers", workers, least=1, most=MAX_WORKERS)
    if measure is not None and is_direct(algorithm, problem):
        raise ValueError(f"measure must be left out for {problem}, where |x| does better")
    answer = partial(RuntimeEstimate, algorithm, problem, seed)

    if algorithm.has_one_parent:
        return _exactly(answer(EXACT))
    assert isinstance(algorithm, EA | UMDA)
    splitting: Splitting
    if isinstance(algorithm, EA) and is_direct(algorithm, problem):
        if (known := _without_sampling(answer(EXACT), limit)) is not None:
            return known
        splitting = Histograms(algorithm, problem)
    else:
        splitting = Strings(algorithm, problem, measure)
        workers = 1 if must_stay(algorithm, problem) else workers
    rounds = Rounds(splitting, np.random.SeedSequence([seed, seed_digest(algorithm, problem)]))
    with open_pool(workers, splitting.compiled) as pool:
        found = rounds.run(math.log1p(precision), limit, pool, progress)
    estimate = answer(splitting.method, measure=splitting.measure, _rounds=tuple(found))
    return _concluded(estimate, rounds, precision)


def checked_precision(precision: Any) -> float:
    """The relative half-width that is asked for."""
    return float(rational("precision", precision, least=1e-4, most=WIDEST - 1))


def checked_effort(effort: Any) -> float:
    """The rough minutes of work that are allowed."""
    return float(rational("effort", effort, above=0, most=10**4))


def refusal(algorithm: Any, problem: Any) -> str:
    """Why `estimate_runtime` does not take the setting; empty if it does."""
    problem = as_problem(problem)
    require_setting(algorithm, problem)
    if problem.optimum is None:
        return f"an estimate needs an optimum, and that of {problem} is unknown"
    if is_direct(algorithm, problem):
        return ""
    is_plain = algorithm.has_one_parent or (isinstance(algorithm, EA) and not algorithm.crossover)
    if is_plain and problem.noiseless.by_ones is not None and problem.n > MAX_N:
        return f"n must be at most {MAX_N} for an estimate on a function of |x|, not {problem.n}"
    if problem.noise is not None:
        return (
            "under noise, an estimate needs a built-in noise on a function of |x|, and the EA "
            f"without crossover or a single parent with reevaluate=True, unlike {problem}"
        )
    if not isinstance(algorithm, EA | UMDA):
        return (
            "an estimate needs the EA, the UMDA, or a single parent on a function of |x|, "
            f"not {algorithm} on {problem}"
        )
    if least_bytes(algorithm.lam, problem.n) > MAX_BYTES:
        most = MAX_BYTES // least_bytes(1, problem.n)
        return f"lam must be at most {most} for an estimate on {problem}, not {algorithm.lam}"
    return ""


def is_direct(algorithm: Algorithm, problem: Problem) -> bool:
    """Whether the chances of single steps are known, so that no step is too rare to estimate."""
    noise = problem.noise
    if problem.n > MAX_N or problem.noiseless.by_ones is None or (noise and not noise.has_law):
        return False
    if isinstance(algorithm, EA):
        selection = algorithm.selection
        is_quick = algorithm.lam <= MAX_TABLE or not selection.has_beta or selection.suits_floats
        return is_quick and not algorithm.crossover
    keeps_noise = noise and isinstance(algorithm, MuPlusLambda) and not problem.reevaluate
    return algorithm.has_one_parent and not keeps_noise


def _without_sampling(estimate: RuntimeEstimate, limit: float) -> RuntimeEstimate | None:
    """The answer for the EA on a function of |x|, if sampling is needless, unsafe or too slow."""
    ea: Any = estimate.algorithm
    problem, n = estimate.problem, estimate.problem.n
    levels, flips = problem.noiseless.level_by_ones, flip_law(ea.mutation, n)
    optimal, unknown = levels == levels.max(), partial(replace, estimate, method=Histograms.method)
    if optimal.all():
        return replace(estimate, _log_mean=-math.inf)
    if not flips[1] and not closure(optimal, -np.inf < log_transitions(ea.mutation, n).T).all():
        return replace(estimate, reason=OUT_OF_REACH.format(ea.mutation), _log_mean=math.inf)
    # If the parity of |x| seldom changes, a population of one parity is trapped. It can be too
    # rare for any repeat to meet, yet decide the mean, and no stratum sets it apart.
    if n > 1 and flips[1:n:2].sum() < RARE_ODD * flips[1:].sum():
        if math.comb(n + ea.lam, n) <= FEW_STATES:
            return _exactly(estimate)
        return unknown(reason=f"No number: {ea.mutation} too seldom flips an odd number of bits.")
    # A steady climb has a population on each of its levels, in every generation of every round.
    climb = np.sum(~optimal[n // 2 :]) * np.all((np.diff(levels) > 0) | optimal[1:])
    if (work := population_cost(ea, problem) * (LEAST_GENERATIONS * climb + 200 * n)) > limit:
        return unknown(reason=f"{TOO_LONG} It takes an effort of {work / WORK_LIMIT:.2g} or more.")
    return None


def _exactly(estimate: RuntimeEstimate) -> RuntimeEstimate:
    try:
        runtime = exact_runtime(estimate.algorithm, estimate.problem)
    except ValueError as error:
        return replace(estimate, reason=f"No number: {error}.")
    reason = OUT_OF_REACH.format(estimate.algorithm.mutation) if runtime == math.inf else ""
    return replace(estimate, reason=reason, _log_mean=math.log(runtime) if runtime else -math.inf)


def _concluded(estimate: RuntimeEstimate, rounds: Rounds, precision: float) -> RuntimeEstimate:
    """The estimate with the last round's number, or with the reason why that is not trusted."""
    more = "A greater effort may help."
    if rounds.solution is None:
        return replace(estimate, reason=f"{rounds.splitting.shortfall(rounds.chain)} {more}")
    if len(estimate.rounds) < 2:
        return replace(estimate, reason=f"{TOO_LONG} {more}")
    *_, before, last = estimate.rounds
    estimate = replace(estimate, visits=rounds.visits_by_measure())
    if last.half_width() > math.log(WIDEST):
        return replace(estimate, reason=f"The repeats disagree too widely for a number. {more}")
    if not has_converged(estimate.rounds, math.log1p(precision)):
        reason = f"The estimate was still drifting after {last.generations} generations. {more}"
        return replace(estimate, reason=reason)
    change = last.unexplained(before)
    if (reached := math.expm1(last.half_width() + change)) > precision:
        reason = f"The work ran out at ±{reached:.1%}, short of ±{precision:.1%}. {more}"
        estimate = replace(estimate, reason=reason)
    # Far below the precision, biases that no round is long enough to show could pass the error.
    error = max(last.error, precision / 20)
    log_mean = last.time + math.log(estimate.algorithm.lam)
    return replace(estimate, _log_mean=log_mean, _error=error, _change=change)
