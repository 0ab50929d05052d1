import math

import numpy as np
import pytest
import sympy
from scipy import stats

from sim.wright_fisher import exact_takeover, takeover_runs
from theory import At, Ranking, Schedule, Tournament, Truncation
from verify import statistics

SURE = 1 - statistics.ALPHA


def test_the_chain_against_exact_fractions():
    n, ratio = 5, sympy.Rational(3, 2)

    def step(i, j):
        p = ratio * i / (ratio * i + n - i)
        return sympy.binomial(n, j) * p**j * (1 - p) ** (n - j)

    inner = sympy.eye(n - 1) - sympy.Matrix(n - 1, n - 1, lambda i, j: step(i + 1, j + 1))
    fixes = inner.solve(sympy.Matrix([step(i, n) for i in range(1, n)]))
    dies = sympy.ones(n - 1, 1) - fixes
    exact = exact_takeover(Schedule(ratio, n))
    assert exact.chance == pytest.approx(fixes[0], rel=1e-13)
    assert exact.fixation == pytest.approx(inner.solve(fixes)[0] / fixes[0], rel=1e-13)
    assert exact.loss == pytest.approx(inner.solve(dies)[0] / dies[0], rel=1e-13)
    first = inner[:-1, :-1].solve(fixes[:-1, :])[0] / fixes[0]
    assert exact.takeover == pytest.approx(first, rel=1e-13)


def test_a_neutral_allele_fixes_as_often_as_its_share():
    assert exact_takeover(Schedule(1, 31, 0.5)).chance == pytest.approx(0.5, rel=1e-12)
    joined = Schedule(1, 20, 0.25, [At(9, inject=5, inject_others=15)])
    assert exact_takeover(joined).chance == pytest.approx(10 / 40, rel=1e-12)


def test_a_tiny_chance_keeps_its_digits():
    """Swapping the alleles turns a chance of takeover into one of loss."""
    rare = exact_takeover(Schedule("2/3", 100, 0.01))
    mirrored = exact_takeover(Schedule("3/2", 100, 0.99))
    assert 0 < rare.chance < 1e-30
    assert rare.chance == pytest.approx(mirrored.loss_chance, rel=1e-9, abs=0)
    assert rare.fixation == pytest.approx(mirrored.loss, rel=1e-9)


def test_an_event_that_changes_nothing_changes_nothing():
    plain, cut = (exact_takeover(Schedule(1.3, 12, events=x)) for x in ([], [At(15, ratio=1.3)]))
    assert (cut.chance, cut.fixation, cut.loss) == pytest.approx(
        (plain.chance, plain.fixation, plain.loss), rel=1e-12
    )


@pytest.mark.parametrize("size", [50, 10**12])
def test_one_generation_is_binomial_at_any_size(size):
    (shares,) = takeover_runs(Schedule(2, size), 50_000, generations=0, record=[1]).shares
    counts = np.bincount(np.minimum(np.rint(shares * size).astype(int), 6))
    chances = stats.binom.pmf(range(6), size, 2 / (size + 1))
    expected = 50_000 * np.r_[chances, 1 - chances.sum()]
    assert stats.chisquare(counts, expected).pvalue > statistics.ALPHA


def test_a_huge_population_loses_a_copy_like_a_branching_process():
    survival = 0.5
    for _ in range(200):
        survival = -math.expm1(-1.5 * survival)
    runs = takeover_runs(Schedule(1.5, 10**12), 5000)
    assert survival in statistics.share(runs.took_over.sum(), 5000, SURE)


def test_events_revive_and_undo():
    events = [At(20, inject=40, selection=Truncation(4)), At(50, inject_others=20)]
    schedule = Schedule(0.01, 10, events=events)
    runs = takeover_runs(schedule, 100, record=[20, 19, 49, 50])
    assert runs.shares.T.tolist() == [[0.8, 0, 1, 50 / 70]] * 100
    assert runs.takeover.tolist() == [51] * 100
    assert not runs.lost.any()
    assert exact_takeover(schedule).takeover == pytest.approx(51)


def test_a_short_withdrawal_takes_the_other_kind():
    schedule = Schedule(1, 20, 0.25, [At(4, withdraw=5)])
    before = takeover_runs(Schedule(1, 20, 0.25), 500, record=[4]).shares * 20
    after = takeover_runs(schedule, 500, record=[4]).shares * 15
    assert np.allclose(after, np.maximum(before - 5, 0))


def test_every_run_is_counted_and_a_seed_repeats():
    schedule = Schedule(size=100, selection=Tournament(2))
    runs = takeover_runs(schedule, 1000, seed=3, generations=9)
    ends = np.array([runs.took_over, runs.lost, runs.undecided])
    assert (ends.sum(axis=0) == 1).all()
    assert ends.any(axis=1).all()
    assert np.array_equal(runs.loss, takeover_runs(schedule, "1e3", 3, 9).loss)
    assert not np.array_equal(runs.loss, takeover_runs(schedule, 1000, 4, 9).loss)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: takeover_runs(Schedule(2, 10**13)), "size must be at most"),
        (lambda: takeover_runs(Schedule(2, 10), runs=0), "runs"),
        (lambda: takeover_runs(Schedule(2, 10), 10**7, record=range(11)), "record"),
        (lambda: takeover_runs(1.1), "theory.Schedule"),
        (lambda: exact_takeover(Schedule(2, 10, events=[At(1, inject=2000)])), "at most 2000"),
        (lambda: exact_takeover(Schedule(2, 10, events=[At(10**5)])), "last event"),
        (
            lambda: exact_takeover(
                Schedule(size=300, selection=Ranking(lambda g: g + g * (1 - g) * (1 - 2 * g)))
            ),
            "too long",
        ),
    ],
)
def test_limits_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
