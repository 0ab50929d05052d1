import math

import pytest

import theory
from theory import EA, LinearRanking, PowerLaw, Ranking, Tournament, Truncation

S_SHAPED = Ranking(lambda g: 3 * g**2 - 2 * g**3)


@pytest.mark.parametrize(
    ("selection", "lam", "rate"),
    [
        (PowerLaw(0.75), 10**8, 100),
        (PowerLaw(0.5), None, math.inf),
        (Tournament(3), None, 3),
        (Tournament(3), 10, 2.71),
        (Tournament(1), 49, 1),
        (LinearRanking(1.5), None, 1.5),
        (Truncation(8), None, 8),
        (Truncation(8), 4, 4),
        (Ranking(lambda g: (g + g**0.5) / 2), 100, 5.5),
        (S_SHAPED, 3, 13 / 9),
        (S_SHAPED, 10**7, 1.5),
        (S_SHAPED, None, 1.5),
    ],
    ids=str,
)
def test_rates_and_thresholds(selection, lam, rate):
    assert theory.reproductive_rate(selection, lam) == pytest.approx(rate, rel=1e-6)
    assert theory.error_threshold(selection, lam) == pytest.approx(math.log(rate), rel=1e-6)


def test_at_a_finite_length_the_best_has_one_copy():
    chi = theory.error_threshold(PowerLaw(0.5), lam=10_000, n=100)
    assert 100 * (1 - chi / 100) ** 100 == pytest.approx(1)


@pytest.mark.parametrize(("selection", "edge"), [(PowerLaw(0.5), 3.7992), (Tournament(3), 1.2073)])
def test_the_threshold_is_exceeded_by_a_factor(selection, edge):
    statuses = [
        theory.threshold_conditions(EA(selection, 1000, chi), delta=0.1)["above"].status
        for chi in (edge, edge + 1e-4)
    ]
    assert statuses == ["fails", "holds"]


def test_theorem_12_needs_lam_below_9_at_n_100():
    def statuses(lam, chi):
        ea = EA(PowerLaw(0.5), lam, chi)
        return [x.status for x in theory.negative_drift_conditions(ea, 100, b=19)]

    assert statuses(8, 5.25) == ["holds"] * 4 + ["undecided"] * 2
    assert statuses(9, 5.25)[1] == "fails"
    assert statuses(8, 0.1)[2:4] == ["fails", "fails"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.error_threshold(PowerLaw(0.5), 0), "lam"),
        (lambda: theory.error_threshold(PowerLaw(0.5), 10**10), "lam ≤ 1000000000"),
        (lambda: theory.negative_drift_conditions(EA(Tournament(2), 9), 100), "PowerLaw"),
        (lambda: theory.negative_drift_conditions(EA(PowerLaw(0.5), 9), 100, 5, 5), "6 ≤ b"),
        (lambda: theory.threshold_conditions(PowerLaw(0.5)), "ea must be an EA"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
