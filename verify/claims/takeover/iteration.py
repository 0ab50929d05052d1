"""The closed forms against populations that are followed one generation at a time."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product

import numpy as np

import theory
from theory import At, LinearRanking, PowerLaw, Schedule, Tournament, Truncation
from theory.support.display import digits
from verify.claims import NOEVER, OURS, Evidence, Kind, Lab, Outcome, claim

TOLERANCE = 1e-9


def _agreement(pairs: Sequence[tuple[object, object]]) -> Outcome:
    """The outcome for pairs of what evobound says and what iteration gives."""
    said, found = np.array(pairs, float).T
    errors = np.nan_to_num(abs(said - found) / np.maximum(abs(found), 1e-300), nan=np.inf)
    return Outcome(
        errors.max() < TOLERANCE,
        f"relative error {digits(errors.max(), 1)}",
        f"{(errors < TOLERANCE).sum()} of {len(pairs)} numbers agree with step-by-step iteration.",
    )


def counts_by_iteration(schedule: Schedule, last: int) -> list[tuple[Fraction, int]]:
    """The copies and the size in each generation, as exact fractions, from the events alone."""
    size, ratio = schedule.pieces[0].size, Fraction(str(schedule.pieces[0].law.ratio))
    copies, history = size * Fraction(str(schedule.start)), []
    for t in range(last + 1):
        for event in schedule.events:
            if event.t == t:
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
