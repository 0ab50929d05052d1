"""Takeover: the laws against their recursion, against iteration, and in finite populations."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

import mpmath
import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import log

import theory
from sim.wright_fisher import ExactTakeover, exact_takeover, takeover_runs
from theory import At, LinearRanking, PowerLaw, Schedule, Tournament, Truncation
from theory.support.display import digits
from theory.symbols import n
from theory.takeover import formulas
from theory.takeover.formulas import DECAY, EXACT, GROWTH, NEUTRAL, P0, P, Pf, X, r, t
from verify import statistics
from verify.claims import NOEVER, OURS, Evidence, Kind, Lab, Outcome, claim, span, status_of
from verify.statistics import ALPHA, Estimate
from verify.takeover import check_takeover


def _all_zero(differences: Sequence[sympy.Expr]) -> Outcome:
    failed = sum(sympy.cancel(x) != 0 and sympy.simplify(x) != 0 for x in differences)
    detail = f"{len(differences) - failed} of {len(differences)} differences simplify to 0."
    return Outcome(not failed, "exact", detail)


def _power_of(time: sympy.Expr) -> sympy.Expr:
    """r^time, which is free of logarithms."""
    return sympy.exp(time * log(r))


@claim(f"{NOEVER}, Eqs. 1–4, 14–17, 34", Kind.IDENTITY, Evidence.SYMBOLIC)
def recursion_solved(lab: Lab) -> Outcome:
    """The exact share and times solve the recursion.

    The closed forms against the solution that sympy finds for the recursion.
    """
    solved = formulas.solve_recursion()
    return _all_zero(
        [
            formulas.STEP - r * P / (r * P + (1 - P)),  # a share of the total fitness
            formulas.INVERSE_STEP - 1 / formulas.STEP.subs(P, 1 / X),
            theory.proportion(r, P0, t) - solved,
            theory.proportion(r, P0, t, complement=True) - (1 - solved),
            formulas.share_from_series(r, P0, t, formulas.SERIES_BEFORE) - solved,
            solved.subs(t, theory.takeover_time(r, start=P0, end=Pf)) - Pf,
            solved.subs({P0: 1 / n, t: theory.takeover_time(r, n)}) - (1 - 1 / n),
            solved.subs({P0: sympy.S.Half, t: theory.takeover_time(r, n, case="average")})
            - (1 - 1 / n),
            NEUTRAL.share - solved.subs(r, 1),
        ]
    )


@claim(f"{NOEVER}, Eqs. 5, 12, 13, 25–33", Kind.IDENTITY, Evidence.SYMBOLIC)
def doubling_sums(lab: Lab) -> Outcome:
    """Doubling gives both series exactly.

    The series, their product form and their intervals against term-by-term sums.
    """

    def terms(first: int, stop: int) -> sympy.Expr:
        return sum((r**-i for i in range(first, stop)), sympy.S.Zero)

    differences = []
    for k in range(12):
        differences += [
            theory.series_before(r, k) - terms(0, k),
            theory.series_through(r, k) - terms(0, k + 1),
            theory.series_before(r, t).subs(t, k) - terms(0, k),
            formulas.SERIES_THROUGH.subs(t, k) - terms(0, k + 1),
            theory.series_before(1, k) - k,
            theory.interval_sum(r, k + 1) - terms(k + 1, 2 * k + 2),
            theory.proportion_by_doubling(r, P0, k) - formulas.solve_recursion().subs(t, k),
        ]
    differences += [sympy.prod(theory.doubling_factors(r, q)) - terms(0, 2**q) for q in range(6)]
    return _all_zero(differences)


@claim(f"{NOEVER}, Eqs. 7–11, 18–20", Kind.IDENTITY, Evidence.SYMBOLIC)
def long_time_forms(lab: Lab) -> Outcome:
    """The long-time forms err by what they state.

    The approximations follow from the limits of the series, and err by what they state.
    """
    power = sympy.Dummy(positive=True)
    rising = formulas.SERIES_BEFORE.subs(r**-t, 0)  # r > 1
    falling = sympy.cancel((r ** (t - 1) * formulas.SERIES_BEFORE).expand().subs(r**t, power))
    differences = [
        rising - r / (r - 1),
        GROWTH.share - formulas.share_from_series(r, P0, t, rising),
        DECAY.share - formulas.share_from_series(r, P0, t, falling.subs(power, 0) / r ** (t - 1)),
        _power_of(GROWTH.time_error) - 1 / (1 - P0),
        _power_of(theory.takeover_time(r, n, regime="growth")) - n * (n - 1),
        _power_of(theory.takeover_time(r, n, case="average", regime="growth")) - 2 * (n - 1),
    ]
    for regime in (GROWTH, DECAY):
        share: sympy.Expr = theory.proportion(r, P0, t, regime=regime.name)
        error = theory.proportion_error(r, P0, t, regime=regime.name)
        differences += [
            share.subs(t, regime.time) - Pf,
            share - error - formulas.solve_recursion(),
            _power_of(regime.time) - _power_of(EXACT.time) * _power_of(regime.time_error),
        ]
    return _all_zero(differences)


@claim(f"{NOEVER}, Eqs. 13–16", Kind.IDENTITY, Evidence.COMPUTATION)
def extremes_keep_their_digits(lab: Lab) -> Outcome:
    """Shares and times keep their digits at the extremes.

    Where floats fail, against the plain formulas in 1000-digit arithmetic.
    """
    with mpmath.workdps(1000):
        mpf, ratio, size = mpmath.mpf, "1.000000000001", 10**17
        slow, far = mpf(ratio), mpf(2) ** 2000 / 100
        errors = [
            abs(mpf(value) / true - 1)
            for value, true in (
                (theory.takeover_time(ratio, size).value, mpmath.log((size - 1) ** 2, slow)),
                (theory.proportion(2, 0.01, 2000, complement=True), 1 - far / (far + mpf("0.99"))),
                (theory.proportion(ratio, 0.5, 10**12), 1 - 1 / (1 + slow**10**12)),
            )
        ]
        with mpmath.workdps(15):
            near = 1 + mpf(2) ** -52
            doubled = theory.series_before(near, 10**15)
        errors.append(abs(doubled * (1 - 1 / near) / (1 - near ** -(10**15)) - 1))
    worst = np.array(errors, float).max()
    detail = (
        "At r = 1 + 1e-12, at size 1e17, for 1 − P near 1e-600, and for 1e15 terms by doubling."
    )
    return Outcome(worst < 1e-15, f"relative error {digits(worst, 1)}", detail)


TOLERANCE = 1e-9


def _agreement(pairs: Sequence[tuple[object, object]]) -> Outcome:
    """The outcome for pairs of what evobound says and what iteration gives."""
    said, found = np.array(pairs, float).T
    errors = np.nan_to_num(abs(said - found) / np.maximum(abs(found), 1e-300), nan=np.inf)
    detail = (
        f"{(errors < TOLERANCE).sum()} of {len(pairs)} numbers agree with step-by-step iteration."
    )
    return Outcome(errors.max() < TOLERANCE, f"relative error {digits(errors.max(), 1)}", detail)


def counts_by_iteration(schedule: Schedule, last: int) -> list[tuple[Fraction, int]]:
    """The copies and the size in each generation, as exact fractions, from the events alone."""
    size, ratio = schedule.pieces[0].size, Fraction(str(schedule.pieces[0].law.ratio))
    copies, history = size * Fraction(str(schedule.start)), []
    for now in range(last + 1):
        for event in schedule.events:
            if event.t == now:
                copies += event.inject - event.withdraw
                size += event.inject - event.withdraw + event.inject_others - event.withdraw_others
                ratio = Fraction(str(event.ratio or ratio))
        history.append((copies, size))
        copies = size * ratio * copies / (ratio * copies + size - copies)
    return history


def _decided(history: Sequence[tuple[Fraction, int]], lost: bool) -> int:
    """The generation from which the rarer allele stays at one string or less."""
    rarer = [copies if lost else size - copies for copies, size in history]
    return max((t + 1 for t, count in enumerate(rarer) if count > 1), default=0)


@claim(f"{NOEVER}, Eqs. 15–17, 21, 22", Kind.IDENTITY, Evidence.COMPUTATION)
def times_match_iteration(lab: Lab) -> Outcome:
    """Takeover or loss comes when the law says.

    Takeover and loss fall in the generation that the exact law names.
    """
    pairs: list[tuple[object, object]] = []
    for ratio, size, case in product(
        ("1.1", "2", "1/2", "0.8"), (3, 17, 1000), ("worst", "average")
    ):
        lost = Fraction(ratio) < 1
        first = Fraction(size - 1 if lost else 1, size) if case == "worst" else Fraction(1, 2)
        history = counts_by_iteration(Schedule(ratio, size, first), 160)
        time = theory.takeover_time(ratio, size, case=case)
        pairs += [
            (time.generation, _decided(history, lost)),
            (time.outcome is theory.Outcome.LOST, lost),
            (theory.proportion(ratio, first, 20), history[20][0] / size),
        ]
    pairs.append((theory.takeover_time(1, 100).outcome is theory.Outcome.NEVER, True))
    return _agreement(pairs)


@claim(NOEVER, Kind.IDENTITY, Evidence.COMPUTATION)
def schedules_match_iteration(lab: Lab) -> Outcome:
    """Schedules follow their events piece by piece.

    Shares and times through injections, withdrawals and changes of r.
    """
    plans = (
        [At(10, inject=50), At(20, ratio=1.5)],
        [At(0, inject=9), At(30, withdraw=20), At(30, withdraw_others=60)],
        [At(5, ratio=2), At(40, inject_others=300)],  # undoes a takeover
        [At(5, ratio=2), At(40, inject=300)],  # does not
        [At(60, ratio=0.5), At(70, inject=7)],
    )
    pairs: list[tuple[object, object]] = []
    for events in plans:
        schedule = Schedule(1.1, 200, events=events)
        history, time = counts_by_iteration(schedule, 130), schedule.takeover_time()
        pairs += [(schedule.proportion(t), x / size) for t, (x, size) in enumerate(history)]
        pairs.append((time.generation, _decided(history, lost=history[-1][0] < 1)))
    return _agreement(pairs)


@claim(OURS, Kind.IDENTITY, Evidence.COMPUTATION)
def injections_are_least(lab: Lab) -> Outcome:
    """The injection for a deadline is the least.

    The stated injection takes over in time, and one string fewer does not.
    """

    def suffices(schedule: Schedule, at: int, by: int, strings: int) -> bool:
        copies, size = counts_by_iteration(schedule.with_events(At(at, inject=strings)), by)[by]
        return size - copies <= 1

    pairs: list[tuple[object, object]] = []
    schedules = (Schedule(1.1, 1000), Schedule(1.1, 300, events=[At(30, inject_others=40)]))
    for schedule, (at, by) in product(schedules, ((10, 100), (0, 80), (10, 40))):
        strings = schedule.injection_needed(at, by).value
        pairs.append((strings is not None, suffices(schedule, at, by, 10**30)))
        if strings:
            pairs += [(k == strings, suffices(schedule, at, by, k)) for k in (strings - 1, strings)]
    return _agreement(pairs)


@claim(OURS, Kind.IDENTITY, Evidence.COMPUTATION)
def many_alleles_match_iteration(lab: Lab) -> Outcome:
    """The shares of many alleles follow selection.

    Four alleles, two of which tie, under proportionate selection and tournaments.
    """
    fitness, start, size = np.array([1.2, 1.0, 1.5, 1.2]), [0.3, 0.59, 0.01, 0.1], 1000
    # The chance that the row's allele wins a pair against the column's.
    wins = (1 + np.sign(fitness[:, None] - fitness)) / 2
    pairs: list[tuple[object, object]] = []
    for selection in (None, Tournament(k=2)):
        shares, t = np.array(start), 0
        while shares[2] < 1 - 1 / size:
            shares, t = shares * (wins @ shares if selection else fitness), t + 1
            shares /= shares.sum()
            said = theory.allele_proportions(fitness, start, t, selection=selection)
            pairs += zip(said, shares, strict=True)
        time = theory.allele_takeover_time(fitness, start, size, selection=selection)
        pairs.append((time.generation, t))
    return _agreement(pairs)


@claim("β in the model of Noever and Baskaran", Kind.IDENTITY, Evidence.COMPUTATION)
def ranking_laws_match_iteration(lab: Lab) -> Outcome:
    """Ranking selections take over by P′ = β(P).

    The closed forms for ranking selections against β, applied again and again.
    """
    selections = (Tournament(2), Tournament(5), LinearRanking(1.3), Truncation(1.5), PowerLaw(0.8))
    pairs: list[tuple[object, object]] = []
    for selection, size in product(selections, (10, 1000, 10**6)):
        share, t = 1 / size, 0
        while share < 1 - 1 / size:
            share, t = float(selection.cumulative(share)), t + 1
            pairs.append((theory.proportion(start=f"1/{size}", t=t, selection=selection), share))
        pairs.append((theory.takeover_time(size=size, selection=selection).generation, t))
    return _agreement(pairs)


#: The fixed ratio, start and time at which the error is measured, and the sizes.
RATIO, START, TIME = 1.1, 0.1, 20
SIZES = (10**2, 10**4, 10**6, 10**8)


def _runs(lab: Lab) -> int:
    return 100_000 if lab.full else 10_000


@cache
def single_copy(lab: Lab) -> Any:
    """The report's worst case in a real population, small enough for the chain and for runs."""
    return check_takeover(Schedule(RATIO, 1000), _runs(lab), lab.seed)


@cache
def intervention(lab: Lab) -> Any:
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
        f"cut by {span(cuts)}",
        f"At r = {RATIO}, P_0 = {START} and t = {TIME}, the mean distance of a run from the law "
        f"falls from {means[0].value:.2g} at size {SIZES[0]} to {means[-1].value:.2g} at "
        f"{digits(SIZES[-1])}.",
    )


@claim(f"{NOEVER}, Eq. 8", Kind.IDENTITY, Evidence.SIMULATION)
def long_time_offset_stays(lab: Lab) -> Outcome:
    """The long-time share keeps its offset in a huge population.

    However large the population, the long-time share misses it by the stated error.
    """
    measured = statistics.mean(errors_by_size(lab)[SIZES[-1]]["long-time"], 1 - ALPHA)
    stated = abs(theory.proportion_error(RATIO, START, TIME))
    detail = (
        f"At size {digits(SIZES[-1])} the runs lie {measured} from it; the stated error is "
        f"{stated:.4g}."
    )
    return Outcome(stated in measured, f"offset {stated:.4f}", detail)


@claim("evobound, on Noever and Baskaran, Eq. 16", Kind.FINITE_BOUND, Evidence.SIMULATION)
def single_copy_is_usually_lost(lab: Lab) -> Outcome:
    """A single copy at r = 1.1 is usually lost; survivors beat Eq. 16.

    Eq. 16 describes neither the typical run nor the runs that survive.
    """
    runs, law = single_copy(lab).runs, float(single_copy(lab).law)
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
    detail = "The chain's chances and mean times against the intervals of the sampled ones."
    return Outcome(inside == len(checks), f"{inside} of {len(checks)} agree", detail)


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
    checks = (_checks(x.exact, x.runs.takeover, x.runs.loss) for x in results)
    return _against_chain([check for each in checks for check in each])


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
