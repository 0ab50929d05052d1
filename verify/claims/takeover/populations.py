"""The laws against finite populations, and those against strings that really compete."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

import theory
from sim.wright_fisher import ExactTakeover, exact_takeover, takeover_runs
from theory import At, LinearRanking, PowerLaw, Schedule, Tournament
from verify import statistics
from verify.claims import NOEVER, Evidence, Kind, Lab, Outcome, claim, status_of
from verify.statistics import ALPHA, Estimate
from verify.takeover import FiniteTakeover, check_takeover

#: The fixed ratio, start and time at which the error is measured, and the sizes.
RATIO, START, TIME = 1.1, 0.1, 20
SIZES = (10**2, 10**4, 10**6, 10**8)


def _runs(lab: Lab) -> int:
    return 100_000 if lab.full else 10_000


@cache
def single_copy(lab: Lab) -> FiniteTakeover:
    """The report's worst case in a real population."""
    return check_takeover(Schedule(RATIO, 1000), _runs(lab), lab.seed)


@cache
def intervention(lab: Lab) -> FiniteTakeover:
    """The same population, helped along, set back, and then selected harder."""
    events = [At(10, inject=50), At(40, inject_others=500), At(55, ratio=1.5)]
    return check_takeover(Schedule(RATIO, 1000, events=events), _runs(lab), lab.seed)


@cache
def errors_by_size(lab: Lab) -> dict[int, dict[str, NDArray[np.float64]]]:
    """By size and regime, each run's distance from the law's share. Lost runs count too."""
    errors = {}
    for i, size in enumerate(SIZES):
        plan = Schedule(RATIO, size, START)
        (shares,) = takeover_runs(plan, _runs(lab), lab.seed * 100 + i, 0, [TIME]).shares
        errors[size] = {
            regime: abs(shares - theory.proportion(RATIO, START, TIME, regime=regime))
            for regime in ("exact", "long-time")
        }
    return errors


@claim(f"{NOEVER}, Eq. 14", Kind.FINITE_BOUND, Evidence.SIMULATION)
def error_falls_with_size(lab: Lab) -> Outcome:
    """100 times the size cuts the exact law's error at least fivefold.

    Sampling noise goes as 1/√n, so a hundredfold size should cut the error tenfold.
    """
    means = [statistics.mean(x["exact"], 1 - ALPHA) for x in errors_by_size(lab).values()]
    steps = [(means[i], means[i + 1]) for i in range(len(means) - 1)]
    is_shown = all(5 * after.high < before.low for before, after in steps)
    cuts = [before.value / after.value for before, after in steps]
    return Outcome(
        status_of(is_shown, any(5 * after.low > before.high for before, after in steps)),
        f"cut by {min(cuts):.1f} to {max(cuts):.1f}",
        f"At r = {RATIO}, P_0 = {START} and t = {TIME}, the mean distance of a run from the law "
        f"falls from {means[0].value:.2g} at size {SIZES[0]} to {means[-1].value:.2g} at "
        f"{SIZES[-1]:.0e}.",
    )


@claim(f"{NOEVER}, Eq. 8", Kind.IDENTITY, Evidence.SIMULATION)
def long_time_offset_stays(lab: Lab) -> Outcome:
    """The long-time share keeps its offset in a huge population.

    However large the population, the long-time share misses it by the stated error.
    """
    measured = statistics.mean(errors_by_size(lab)[SIZES[-1]]["long-time"], 1 - ALPHA)
    stated = abs(theory.proportion_error(RATIO, START, TIME))
    return Outcome(
        stated in measured,
        f"offset {stated:.4f}",
        f"At size {SIZES[-1]:.0e} the runs lie {measured} from it; the stated error is "
        f"{stated:.4g}.",
    )


@claim("evobound, on Noever and Baskaran, Eq. 16", Kind.FINITE_BOUND, Evidence.SIMULATION)
def single_copy_is_usually_lost(lab: Lab) -> Outcome:
    """A single copy at r = 1.1 is usually lost; survivors beat Eq. 16.

    Eq. 16 describes neither the typical run nor the runs that survive.
    """
    runs, law = single_copy(lab).runs, float(single_copy(lab).law)
    assert runs
    lost = statistics.share(runs.lost.sum(), len(runs.lost), 1 - ALPHA)
    lead = statistics.mean(law - runs.takeover[runs.took_over], 1 - ALPHA)
    return Outcome(
        status_of(lost.low > 0.5 and lead.low > 0, lost.high < 0.5 or lead.high < 0),
        f"{lost.value:.0%} lost, {lead.value:.0f} generations early",
        f"Of {len(runs.lost)} runs at size 1000, {runs.lost.sum()} lose the allele. The others "
        f"take over {lead} generations before Eq. 16's {law:.1f}.",
    )


#: Exact values, each with its estimate.
Checks = list[tuple[float | None, Estimate]]


def _against_chain(checks: Checks) -> Outcome:
    inside = sum(exact is not None and exact in estimate for exact, estimate in checks)
    return Outcome(
        inside == len(checks),
        f"{inside} of {len(checks)} agree",
        "The chain's chances and mean times against the intervals of the sampled ones.",
    )


def _checks(
    exact: ExactTakeover, takeover: NDArray[np.float64], loss: NDArray[np.float64]
) -> Checks:
    won, lost = takeover[np.isfinite(takeover)], loss[np.isfinite(loss)]
    checks: Checks = [(exact.chance, statistics.share(len(won), len(loss), 1 - ALPHA))]
    for mean, times in ((exact.takeover, won), (exact.loss, lost)):
        if len(times) >= 1000:  # fewer of these skewed times would not keep the level
            checks.append((mean, statistics.mean(times, 1 - ALPHA)))
    return checks


@claim("Wright–Fisher model", Kind.IDENTITY, Evidence.SIMULATION)
def simulator_matches_chain(lab: Lab) -> Outcome:
    """The Wright–Fisher simulator agrees with its exact chain.

    Both kinds of selection, with and without events.
    """
    events = [At(3, withdraw=4), At(12, inject_others=15), At(14, selection=PowerLaw(0.9))]
    plans = (
        Schedule(0.95, 31, 0.5),
        Schedule(1.3, 20, 0.25, events),
        Schedule(size=200, selection=LinearRanking(1.4)),
    )
    results = [single_copy(lab), intervention(lab)]
    results += [check_takeover(plan, _runs(lab), lab.seed) for plan in plans]
    checks = []
    for result in results:
        assert result.runs
        assert result.exact
        checks += _checks(result.exact, result.runs.takeover, result.runs.loss)
    return _against_chain(checks)


@claim("Wright–Fisher model", Kind.IDENTITY, Evidence.SIMULATION)
def chain_matches_strings(lab: Lab) -> Outcome:
    """The exact chain agrees with a population of real strings.

    Strings that spin a real roulette wheel or meet in real tournaments, and then are joined.
    """
    rng, checks = np.random.default_rng(lab.seed), []
    for ratio, selection in ((1.2, None), (None, Tournament(k=2))):
        carriers = np.tile(np.arange(8) < 1, (_runs(lab), 1))
        takeover, loss = np.full((2, len(carriers)), np.inf)
        live, t = np.arange(len(carriers)), 0
        while len(live):
            t += 1
            carriers = _children(rng, carriers, ratio)
            if t == 1:
                carriers = np.c_[carriers, np.zeros((len(carriers), 3), bool)]
            others, size = (~carriers).sum(axis=1), carriers.shape[1]
            takeover[live[(others <= 1) & np.isinf(takeover[live])]] = t
            loss[live[others == size]], takeover[live[others == size]] = t, np.inf
            mixed = (others > 0) & (others < size)
            live, carriers = live[mixed], carriers[mixed]
        plan = Schedule(ratio, 8, events=[At(1, inject_others=3)], selection=selection)
        checks += _checks(exact_takeover(plan), takeover, loss)
    return _against_chain(checks)


def _children(
    rng: np.random.Generator, carriers: NDArray[np.bool_], ratio: float | None
) -> NDArray[np.bool_]:
    """The next generation of each row: by roulette wheel at a ratio, or else by 2-tournaments."""
    if ratio is None:
        rivals = rng.integers(carriers.shape[1], size=(2, *carriers.shape))
        return np.take_along_axis(carriers[None], rivals, axis=2).max(axis=0)
    wheel = np.cumsum(np.where(carriers, ratio, 1), axis=1)
    spins = rng.random(carriers.shape) * wheel[:, -1:]
    parents = (wheel[:, None, :] < spins[:, :, None]).sum(axis=2)
    return np.take_along_axis(carriers, parents, axis=1)
