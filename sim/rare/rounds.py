"""Ever longer rounds of independent ensembles, until their answer is precise and has converged.

A round measures the chain on strata. Its solution gives the runtime, the weights with which the
next round starts, and the strata that deserve its effort. So a population that would take ages to
drift somewhere is put there at once, and only the mixture inside a stratum must converge by itself.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy  # loads its parts, which are slow, at their first use

from sim.engines.draws import Array, stream
from sim.mutation import Floats
from sim.rare.coarse import CoarseChain, Solution
from sim.rare.ensemble import Ensemble, Plan, Splitting, log_sum
from sim.workers import Pool
from theory.support.progress import Progress, counted

REPEATS = 16
CONFIDENCE = 0.95
BATCH = 10  # repeats share an ensemble until its work is so many times its overhead
LEAST_ERROR = 1e-8  # what rounding and the strata without a quota may cost
IRRELEVANT = 1e-10
#: A greater standard error says that a round is far from converged, but not how noisy it will be.
#: The next round's interval is then still too wide for a number, however well its repeats agree.
WILD_ERROR = 1 / 3
#: A first look ends once the runtime's logarithm changes by less. Its rounds hardly grow, since
#: weights that are far off mend by a factor in each round, however short.
SCOUTED, SCOUT_GROWTH = 0.4, 1.1
#: Two values that differ by more standard errors than this show a drift.
DRIFT_ERRORS = 3
#: The least work of the first round, in the seconds of `Splitting.cost`, up to this tolerance.
FIRST_COST, USUAL_TOLERANCE = 0.04, 0.03
#: Where the first looks disagree, strata may mix slowly, and shorter rounds come out too high.
LEAST_LENGTH = 1.375
LEAST_GROWTH, MOST_GROWTH = 1.25, 4  # of the quotas and of the generations, from round to round


def students_t(confidence: float) -> float:
    """How many standard errors of the repeats an interval reaches to either side."""
    return float(scipy.special.stdtrit(REPEATS - 1, (1 + confidence) / 2))


@dataclass(frozen=True)
class Round:
    """What one round found. Times are logarithms of expected numbers of generations."""

    generations: int
    time: float
    error: float  # the standard error of ``time``
    drift: float  # the time by the round's later half, less that by its earlier half

    def half_width(self) -> float:
        """That of the 95% interval around ``time``."""
        return students_t(CONFIDENCE) * self.error

    def unexplained(self, before: "Round") -> float:
        """The greatest change, within this round or since that one, that chance cannot explain."""
        if not math.isfinite(self.error + self.drift + before.error):
            return math.inf
        changes = [
            (abs(self.drift), 2 * self.error),
            (abs(self.time - before.time), math.hypot(self.error, before.error)),
        ]
        return max(change if change > DRIFT_ERRORS * error else 0 for change, error in changes)


def has_converged(rounds: Sequence[Round], tolerance: float) -> bool:
    """Whether the last two show no drift that is large beside the half-width that is tolerated."""
    return len(rounds) > 1 and rounds[-1].unexplained(rounds[-2]) <= tolerance / 4


class Scale(NamedTuple):
    """How many times the first quota and the first generations a round has."""

    width: float
    length: float

    def times(self, wider: float, longer: float) -> "Scale":
        return Scale(self.width * wider, self.length * longer)


class Rounds:
    """The state of an estimate between its rounds."""

    def __init__(self, splitting: Splitting, seeds: np.random.SeedSequence) -> None:
        self.splitting, self.seeds = splitting, seeds
        self.chain = np.full((splitting.strata + 1,) * 2, -np.inf)
        self.solution: Solution | None = None
        self.ensemble = Ensemble(splitting.nobody, np.empty(0), np.empty(0, np.int64))
        self.repeats, self.spent = 1, 0.0
        #: The last round's variance, times its width and its length.
        self.noise = 0.0

    def plan(self, scale: Scale) -> tuple[Plan, int]:
        """The quotas and the length of a round. What memory cannot hold goes into length."""
        known = self.chain[:-1].max(axis=1) > -np.inf
        relevance, dwelling = np.ones(len(known)), np.zeros(len(known))
        if self.solution is not None:
            relevance, visits = np.exp(self.solution.relevance.clip(max=0)), self.solution.visits
            dwelling = np.exp(visits - log_sum(visits))
        shares = self.splitting.shares(self.chain, relevance, dwelling) * (relevance > IRRELEVANT)

        def with_quota(quota: float) -> Plan:
            return Plan(np.where(known, np.ceil(quota * shares), 1).astype(np.int64), known)

        fits = min(1, self.splitting.capacity / self._populations(with_quota(scale.width)))
        plan = with_quota(scale.width * fits)
        # Small repeats are bred side by side, since each generation has its overhead.
        splitting = self.splitting
        most = min(BATCH * splitting.overhead / splitting.cost, splitting.capacity)
        together = np.clip(most / self._populations(plan), 1, self.repeats)
        generations = math.ceil(splitting.first_generations * scale.length / fits)
        return replace(plan, repeats=2 ** int(math.log2(together))), generations

    def _populations(self, plan: Plan) -> int:
        return max(1, self.splitting.populations(plan))

    def cost(self, scale: Scale) -> float:
        """A round's work, in the seconds of `Splitting.cost`."""
        plan, generations = self.plan(scale)
        work = self._populations(plan) * self.splitting.cost
        return self.repeats * generations * (work + self.splitting.overhead / plan.repeats)

    def play(self, scale: Scale, pool: Pool, progress: Progress, task: str) -> Round:
        """One round of all ensembles."""
        plan, generations = self.plan(scale)
        self.spent += self.cost(scale)
        visits = None if self.solution is None else self.solution.visits
        plan = self.splitting.paced(plan, self.chain, visits, generations)
        strata = self.splitting.strata * plan.repeats
        batch, stratum = np.divmod(self.ensemble.strata, strata)
        seeds = self.seeds.spawn(self.repeats // plan.repeats)
        whole = self.ensemble._replace(strata=stratum)
        tasks = [
            (stream(seed.entropy, *seed.spawn_key), whole.only(batch == index))
            for index, seed in enumerate(seeds)
        ]
        played = pool.map(partial(_play, self.splitting, plan, generations), tasks)
        ensembles, halves = zip(*counted(progress, task, played, len(tasks)), strict=True)
        self.ensemble = _joined(ensembles, strata)
        flows = np.concatenate(halves)  # by repeat, half, from and to
        peaks = flows.max(axis=(0, 1)).clip(min=-1e300)
        np.exp(np.subtract(flows, peaks, out=flows), out=flows)  # in place, as they may be large
        pooled = flows.sum(axis=(0, 1))
        seen = pooled.any(axis=1)
        sampled = np.flatnonzero(np.r_[plan.quotas > 0, True])[seen]

        def rows_by(flow: Floats) -> Floats:
            """The chain's sampled rows. One that this flow lacks is that of all flows."""
            logs = (peaks + np.log(np.where(flow.any(axis=1, keepdims=True), flow, pooled)))[seen]
            return logs - log_sum(logs, axis=1, keepdims=True)

        self.chain[sampled] = rows_by(pooled)
        coarse = CoarseChain(self.chain, sampled)
        time = coarse.generations(coarse.rows)
        if not math.isfinite(time):
            self.solution = None
            return Round(generations, time, math.inf, math.inf)
        self.solution = coarse.solution()
        kept = np.where(plan.quotas > 0, self.solution.visits, -np.inf)
        self.ensemble = _reweighted(self.ensemble, np.tile(kept, self.repeats))
        if self.repeats == 1:
            return Round(generations, time, math.inf, math.inf)
        earlier, later = (coarse.generations(rows_by(flow)) for flow in flows.sum(axis=0))
        # The jackknife: the standard error follows from leaving out each repeat in turn.
        others = np.tensordot(1 - np.eye(REPEATS), flows.sum(axis=1), 1)
        spread = float(np.std([coarse.generations(rows_by(flow)) for flow in others]))
        error = spread * math.sqrt(REPEATS - 1) if math.isfinite(spread) else math.inf
        # Repeats that have all missed a rare event agree too well, so the last round has its say.
        expected = math.sqrt(self.noise / (scale.width * scale.length))
        self.noise = min(error, WILD_ERROR) ** 2 * scale.width * scale.length
        return Round(generations, time, max(error, expected, LEAST_ERROR), later - earlier)

    def run(self, tolerance: float, limit: float, pool: Pool, progress: Progress) -> list[Round]:
        """Rounds, until the half-width is within ``tolerance`` or the work would pass ``limit``."""
        scouted, change = self._scout(limit / 6, pool, progress)
        care = min(1, USUAL_TOLERANCE / tolerance)
        self.repeats, strata = REPEATS, self.splitting.strata
        self.ensemble = _joined([self.ensemble] * REPEATS, strata)
        # Where two looks at one ensemble agreed well, short and narrow rounds will mostly do.
        length = 0.5 if change < tolerance / 2 else max(LEAST_LENGTH, 1 + care, scouted.length / 2)
        scale = Scale(max(care, scouted.width / (4 if change < tolerance / 8 else 2)), length)
        while self.cost(scale) < min(care * FIRST_COST, limit / 16) and scale.length < 32:
            scale = scale.times(LEAST_GROWTH, LEAST_GROWTH)
        found: list[Round] = []
        # A first round is of use only if a second, about three times as long, can follow.
        while self.spent + self.cost(scale) * (1 if found else 4) <= limit:
            last = self.play(scale, pool, progress, f"estimating: round {len(found) + 1}")
            found.append(last)
            if not math.isfinite(last.error):
                scale = scale.times(2, 2)
            elif last.error > WILD_ERROR or not has_converged(found, tolerance):
                scale = scale.times(LEAST_GROWTH, 2)
            elif last.half_width() + last.unexplained(found[-2]) > tolerance:
                affordable = 0.9 * math.sqrt(max(0, limit - self.spent) / self.cost(scale))
                needed = 1.2 * last.half_width() / tolerance
                growth = max(LEAST_GROWTH, min(needed, affordable, MOST_GROWTH))
                scale = scale.times(growth, growth)
            else:
                break
        return found

    def _scout(self, limit: float, pool: Pool, progress: Progress) -> tuple[Scale, float]:
        """Rounds of one ensemble, which find the runtime's order of magnitude at little cost.

        Returns the last one's scale, and by how much it differed from the one before.
        """
        scale, times = Scale(1, 1), [math.nan]
        while True:
            times.append(self.play(scale, pool, progress, "estimating: a first look").time)
            growth = SCOUT_GROWTH if math.isfinite(times[-1]) else 2
            change, further = abs(times[-1] - times[-2]), scale.times(growth, growth)
            # The very first round began with no weights, so its agreement says little.
            if (len(times) > 3 and change < SCOUTED) or self.spent + self.cost(further) > limit:
                return scale, change
            scale = further

    def visits_by_measure(self) -> dict[float, float]:
        """The logarithm, to base 10, of the expected generations at each value of the measure."""
        assert self.solution is not None
        values, visits = self.splitting.values, self.solution.visits
        return {
            float(value): float(log_sum(visits[values == value])) / math.log(10)
            for value in np.unique(values[np.isfinite(visits)])
        }


@np.errstate(all="ignore")
def _play(
    splitting: Splitting, plan: Plan, generations: int, task: tuple[Array, Ensemble]
) -> tuple[Ensemble, Floats]:
    """A quarter of the generations to forget the new weights, and the flows in two halves."""
    rng, ensemble = task
    half, halves = 3 * generations // 8, []
    ensemble, _ = splitting.advance(rng, ensemble, plan, generations - 2 * half, record=False)
    for _ in range(2):
        ensemble, flow = splitting.advance(rng, ensemble, plan, half, record=True)
        halves.append(flow)
    return ensemble, np.stack(halves, axis=1)


def _joined(parts: Sequence[Ensemble], strata: int) -> Ensemble:
    """One ensemble, in which each part's so many ``strata`` follow those of the part before."""
    populations, weights = [part.populations for part in parts], [part.weights for part in parts]
    if populations[0].ndim > 1:  # histograms list as many classes as the most varied one has
        widest = max(x.shape[-1] for x in populations)
        populations = [np.pad(x, [(0, 0), (0, 0), (0, widest - x.shape[-1])]) for x in populations]
    shifted = [part.strata + index * strata for index, part in enumerate(parts)]
    return Ensemble(*map(np.concatenate, (populations, weights, shifted)))


def _reweighted(ensemble: Ensemble, visits: Floats) -> Ensemble:
    """The populations of the strata that are visited, with weights that add up to the visits."""
    populations, weights, strata = ensemble.only(visits[ensemble.strata] > -np.inf)
    held = np.full(len(visits), -np.inf)
    np.logaddexp.at(held, strata, weights)
    return Ensemble(populations, weights - held[strata] + visits[strata], strata)
