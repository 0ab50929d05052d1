import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import theory
from theory import At, LinearRanking, Outcome, PowerLaw, Ranking, Schedule, Tournament, Truncation
from theory.takeover.formulas import P0, r, t
from verify.claims.takeover import counts_by_iteration

ratios = st.fractions(Fraction(1, 10), 10, max_denominator=20)
shares = st.fractions(0, 1, max_denominator=50)
inner = shares.filter(lambda x: 0 < x < 1)
RANKINGS = [Tournament(3), PowerLaw(0.4), Truncation(2.5), LinearRanking(1.7)]


def iterated(ratio, share, generations):
    for _ in range(generations):
        share = ratio * share / (ratio * share + 1 - share)
    return share


@given(ratios, shares, st.integers(0, 40))
def test_every_route_gives_the_iterated_share(ratio, start, generations):
    true = iterated(ratio, start, generations)
    assert theory.proportion_by_doubling(ratio, start, generations) == true
    assert theory.proportion(ratio, start, generations) == pytest.approx(true, rel=1e-15, abs=0)
    rest = theory.proportion(ratio, start, generations, complement=True)
    assert rest == pytest.approx(1 - true, rel=1e-15, abs=0)


@given(ratios, inner, st.integers(0, 40))
def test_a_long_time_share_errs_by_what_it_states(ratio, start, generations):
    power = start * ratio**generations
    share = power / (1 + power) if ratio > 1 else power / (1 - start) if ratio < 1 else start
    said = theory.proportion(ratio, start, generations, regime="Long time")
    assert said == pytest.approx(share, rel=1e-14, abs=0)
    error = share - iterated(ratio, start, generations)
    assert theory.proportion_error(ratio, start, generations) == pytest.approx(
        error, rel=1e-14, abs=0
    )


@given(ratios, shares, shares, st.sampled_from(["exact", "long-time"]))
def test_a_time_is_never_negative_and_leads_to_its_end(ratio, start, end, regime):
    time = theory.takeover_time(ratio, start=start, end=end, regime=regime)
    reachable = start == end or (0 < start < 1 and 0 < end < 1 and (end - start) * (ratio - 1) > 0)
    assert (time.outcome is not Outcome.NEVER) == reachable == math.isfinite(time)
    assert time.value >= 0
    if reachable:
        exact = max(time.value - time.error, 0)
        assert theory.proportion(ratio, start, exact) == pytest.approx(end)


def test_a_losing_allele_is_lost_and_a_neutral_one_stays():
    worst, average = (theory.takeover_time(0.5, 100, case=x) for x in ("worst", "Average"))
    assert worst.outcome is average.outcome is Outcome.LOST
    assert (float(worst), float(average)) == pytest.approx((13.259, 6.629), abs=1e-3)
    assert theory.takeover_time(1, 100).outcome is Outcome.NEVER
    assert theory.takeover_time(2, 100, start=0).outcome is Outcome.NEVER
    assert theory.takeover_time(2, 100, start=0.999).value == 0


def test_a_time_that_is_whole_is_not_rounded_up():
    assert theory.takeover_time(2, 3).generation == 2
    assert theory.takeover_time(10, 10**17 + 1).generation == 34
    assert theory.takeover_time(10, 10**17 + 2).generation == 35


def test_extremes():
    time = theory.takeover_time(1 + 1e-12, 1e17)
    assert time.value == pytest.approx(2 * math.log(1e17) / math.log1p(1e-12), rel=1e-14)
    rest = theory.proportion(2, 0.01, 2000, complement=True)
    assert abs(rest / sympy.Float("8.62271171806e-601") - 1) < 1e-11
    assert theory.proportion(2, 0.5, 1e18) == 1
    rare = theory.proportion(selection=Tournament(3), start="1e-5000", t=3)
    assert abs(rare / sympy.Float("27e-5000") - 1) < 1e-14
    rest = theory.proportion(selection=PowerLaw(0.5), start=0.5, t=5000, complement=True)
    assert abs(rest * 2**5000 / math.log(2) - 1) < 1e-14


@given(ratios, st.integers(0, 70))
def test_series_are_their_sums(ratio, count):
    terms = [ratio**-i for i in range(2 * count + 2)]
    assert theory.series_before(ratio, count) == sum(terms[:count])
    assert theory.series_through(ratio, count) == sum(terms[: count + 1])
    assert theory.interval_sum(ratio, count + 1) == sum(terms[count + 1 :])
    assert sympy.prod(theory.doubling_factors(ratio, 4)) == sum(ratio**-i for i in range(16))


def test_doubling_in_threads_leaves_the_precision_alone():
    before, seen = mpmath.mp.prec, set()
    with ThreadPoolExecutor(4) as pool:
        sums = [pool.submit(theory.series_before, mpmath.mpf(2), 10**300) for _ in range(8)]
        while not all(x.done() for x in sums):
            seen.add(mpmath.mp.prec)
    assert seen | {mpmath.mp.prec} == {before}
    assert [x.result() for x in sums] == [2] * 8


def test_doubling_reaches_any_time_in_mpmath_and_on_symbols():
    with mpmath.workdps(30):
        ratio = 1 + mpmath.mpf(2) ** -60
        series = theory.series_before(ratio, 1e18)
        share = theory.proportion_by_doubling(ratio, 0.5, 10**18)
        assert mpmath.mp.dps == 30
    with mpmath.workdps(100):
        assert abs(series * (1 - 1 / ratio) / (1 - ratio ** -(10**18)) - 1) < 1e-29
        assert abs(share * (1 + ratio ** -(10**18)) - 1) < 1e-29
    assert sympy.count_ops(theory.series_before(r, 10**18)) < 500
    assert theory.series_before(1, 10**18) == 10**18


@pytest.mark.parametrize("selection", RANKINGS, ids=str)
def test_a_ranking_and_the_same_beta_of_ones_own_agree(selection):
    own = Ranking(selection.beta)
    for generations in (0, 1, 4, 30):
        for complement in (False, True):
            arguments = {"start": 0.003, "t": generations, "complement": complement}
            closed = theory.proportion(selection=selection, **arguments)
            if closed > 1e-300:
                assert theory.proportion(selection=own, **arguments) == pytest.approx(closed, abs=0)
    times = theory.takeover_table(10**9, [selection, own]).times
    assert times[0].generation == times[1].generation


def test_ranking_laws_as_formulas():
    assert theory.proportion(start=P0, t=t, selection=Tournament(3)) == 1 - (1 - P0) ** 3**t
    assert theory.proportion(start=P0, t=t, selection=PowerLaw(0.5)) == P0 ** (2**-t)
    n = sympy.Symbol("n", positive=True)
    for selection in RANKINGS[:3]:
        formula = theory.takeover_time(size=n, selection=selection)
        number = theory.takeover_time(size=500, selection=selection)
        assert float(formula.subs(n, 500)) == pytest.approx(number.value)


def test_rankings_that_do_not_take_over():
    def outcome(beta, **shares):
        return theory.takeover_time(size=100, selection=Ranking(beta), **shares).outcome

    assert outcome(lambda g: g) is Outcome.NEVER
    assert outcome(lambda g: g + g * (1 - g) * (1 - 2 * g)) is Outcome.NEVER
    assert outcome(lambda g: g**2, start=0.5) is Outcome.LOST
    assert outcome(lambda g: g * (2 - g), end=1) is Outcome.NEVER
    assert outcome(lambda g: sympy.Min(1, 2 * g), end=1) is Outcome.TAKES_OVER
    assert theory.takeover_time(selection=Truncation(2), start=0.125, end=1).generation == 3


def test_many_alleles():
    assert theory.allele_proportions([3, 1], [0.2, 0.8], 5)[0] == theory.proportion(3, 0.2, 5)
    tied = theory.allele_takeover_time([2, 1, 2, 9], [0.1, 0.7, 0.2, 0], 1000)
    assert tied.value == pytest.approx(theory.takeover_time(2, 1000, start=0.3).value, rel=1e-15)
    assert theory.allele_takeover_time([2, 1], ["1/3", "2/3"], 3).generation == 2
    thirds = [1 / 3] * 3
    time = theory.allele_takeover_time([1, 1.5, 1.6], thirds, 100)
    assert theory.allele_proportions([1, 1.5, 1.6], thirds, time.value)[2] == pytest.approx(0.99)
    worst = theory.allele_proportions([-1, 0, 5], thirds, 5, selection=Tournament(2))[0]
    assert worst == pytest.approx(3.0**-32, abs=0)


events = st.builds(
    At,
    st.integers(0, 25),
    inject=st.integers(0, 30),
    inject_others=st.integers(0, 30),
)


@given(ratios, st.lists(events, max_size=4), st.integers(0, 30), ratios)
def test_a_schedule_is_its_iteration(ratio, listed, when, later):
    schedule = Schedule(ratio, 40, 0.1, [*listed, At(when, ratio=later)])
    for generation, (copies, size) in enumerate(counts_by_iteration(schedule, 32)):
        assert schedule.size_at(generation) == size
        assert schedule.proportion(generation) == pytest.approx(copies / size, rel=1e-15, abs=0)


def test_takeover_refers_to_the_new_size():
    schedule = Schedule(2, 100, events=[At(0, inject=900)])
    assert schedule.takeover_time().value == theory.takeover_time(2, 1000, start=0.901).value
    assert pickle.loads(pickle.dumps(schedule)) == schedule


def test_events_can_end_a_history():
    gone = Schedule(2, 100, 0.5, [At(0, withdraw=50)]).takeover_time()
    assert (gone.outcome, gone.value) == (Outcome.LOST, 0)
    assert Schedule(1, 100, 0.5, [At(7, withdraw_others=49)]).takeover_time().value == 7
    assert Schedule(2, 100, 0, [At(7, inject=1)]).takeover_time().generation == 21


@given(st.integers(20, 5000), st.integers(0, 20), st.integers(0, 30))
def test_the_injection_is_that_of_the_closed_form(size, at, wait):
    ratio = Fraction(3, 2)
    others, growth = size * (1 - iterated(ratio, Fraction(1, size), at)), ratio**wait
    strings = Schedule(ratio, size).injection_needed(at, at + wait).value
    if others >= growth and others > 1:
        assert strings is None
    elif others > 1:
        assert strings == max(0, math.ceil(others * (growth - 1) / (growth - others)) - size)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.proportion(0, 0.5, 1), "0 < ratio ≤ 1e.300, not 0"),
        (lambda: theory.proportion(2, 1.5, 1), "0 ≤ start ≤ 1, not 1.5"),
        (lambda: theory.proportion(2, 0.5, -1), "0 ≤ t ≤ 1e.300, not -1"),
        (lambda: theory.proportion(2, 0.5, 1, regime="decay"), "exact or growth"),
        (lambda: theory.proportion(r, P0, t, regime="long-time"), "growth or decay"),
        (lambda: theory.proportion(0.5, 1, 1, regime="decay"), "start must be below 1"),
        (lambda: theory.proportion(start=0.5, t=1.5, selection=LinearRanking(2)), "whole"),
        (lambda: theory.proportion(start=P0, t=t, selection=LinearRanking(2)), "no closed form"),
        (lambda: theory.takeover_time(2, 1), "2 ≤ size ≤ 1e.300, not 1"),
        (lambda: theory.takeover_time(2), "size"),
        (lambda: theory.takeover_time(2, 10, end=-0.1), "end"),
        (lambda: theory.takeover_time(size=10), "not neither"),
        (lambda: theory.takeover_time(2, 10, selection=Tournament(2)), "not both"),
        (lambda: theory.series_before(1.1, 10**18), "mpmath.mpf"),
        (lambda: theory.doubling_factors(2, 60), "mpmath.mpf"),
        (lambda: theory.allele_proportions([1, 2], [0.5, 0.6], 1), "sum to 1"),
        (lambda: theory.allele_proportions([1, 0], [0.5, 0.5], 1), "fitness"),
        (lambda: Schedule(1.1, 1000, events=[At(10, withdraw=3)]), "at most the 2.58961"),
        (lambda: Schedule(2, 10, events=[At(1, withdraw_others=9)]), "withdraw_others"),
        (lambda: Schedule(1, 10, 0.5, [At(1, withdraw=5, withdraw_others=4)]), "at least 2"),
        (lambda: Schedule(2, 10, events=[At(1, ratio=2), At(1, ratio=3)]), "one selection"),
        (lambda: Schedule(2, 10, events=[(1, 2)]), "events must be"),
        (lambda: Schedule(2, 10).injection_needed(5, 4), "5 ≤ by"),
        (lambda: At.parse("10:inject=1,000"), "no commas"),
        (lambda: At.parse("10:injekt=1"), "did you mean inject"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "law",
    [
        {"ratio": [[0.5], [1], [1.1]]},
        {"ratio": [[0.5], [1.1]], "regime": "long-time"},
        {"selection": theory.LinearRanking(1.5)},
    ],
    ids=["exact", "long-time", "ranking"],
)
@pytest.mark.parametrize("complement", [False, True])
def test_arrays_give_the_shares_of_their_entries(law, complement):
    starts, times = [0, 1e-9, 0.5, 0.99], [3, 0, 40, 200]
    found = theory.proportion(start=starts, t=times, complement=complement, **law)
    for row, (ratio,) in zip(np.atleast_2d(found), law.get("ratio", [[None]]), strict=True):
        options = law | {"ratio": ratio, "complement": complement}
        each = [
            theory.proportion(start=x, t=t, **options) for x, t in zip(starts, times, strict=True)
        ]
        assert row == pytest.approx(each, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((2, [0.5, 1.5], 1), "start"), ((2, 0.5, [1, np.nan]), "t must"), (([2, 0], 0.5, 1), "ratio")],
)
def test_a_bad_entry_of_an_array_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        theory.proportion(*arguments)


@pytest.mark.parametrize("family", [None, theory.Tournament, theory.PowerLaw, theory.Truncation])
def test_alleles_in_symbols_have_the_same_shares(family):
    x, p, t = sympy.symbols("x p t", positive=True)
    value = sympy.Rational(1, 3) if family is theory.PowerLaw else 2

    def shares(x, p, t):
        start = [0.25, p, 0, sympy.Rational(3, 4) - p]
        if family is None:
            return theory.allele_proportions([1, x, 5, 3], start, t)
        return theory.allele_proportions([1, 3, 5, 1], start, t, selection=family(x))

    formulas = [float(sympy.S(y).subs({x: value, p: 0.1, t: 2})) for y in shares(x, p, t)]
    assert formulas == pytest.approx(shares(value, sympy.Rational(1, 10), 2))
