import json
from contextlib import suppress

import pytest

import theory
from theory import (
    EA,
    Flips,
    HeavyTailed,
    Jump,
    LeadingOnes,
    OneMax,
    PowerLaw,
    Tournament,
    certificate,
    check_certificate,
    runtime_bound,
    runtime_enclosure,
)


def through_json(bound):
    return json.loads(json.dumps(certificate(bound), allow_nan=False))


@pytest.mark.parametrize(
    ("ea", "problem", "method"),
    [
        (EA(PowerLaw(0.3), 2000), Jump(300, 150), "classic"),
        (EA(PowerLaw(0.3), 10**5), Jump(300, 150), "power-law"),
        (EA(PowerLaw(0.3), 2000), theory.Unitation([0, 2.5, 1, 3]), "power-law"),
        (EA(Tournament(4), 300, 0.7), OneMax(20), "chain"),
        (EA(PowerLaw("1/3"), 100), LeadingOnes(20), "chain"),
    ],
    ids=str,
)
def test_certificates_check_and_edits_are_rejected(ea, problem, method):
    ea = EA(ea.selection, 10**6) if method == "classic" else ea
    bound = runtime_bound(ea, problem, method)
    saved = through_json(bound)
    assert check_certificate(saved).valid
    assert not check_certificate(saved | {"bound": str(bound.value * 0.999)}).valid
    assert not check_certificate(saved | {"chi": "0.01"}).valid
    edits = {"power-law": {"k": 0.99}, "classic": {"gamma0": 0.9}, "chain": {"points": 2}}
    assert not check_certificate(saved | {"parameters": saved["parameters"] | edits[method]}).valid


def test_a_certificate_of_format_1_still_checks():
    saved = {
        "evobound_certificate": 1,
        "selection": "power-law:0.5",
        "lam": 10255,
        "chi": "1",
        "problem": {"name": "leadingones", "n": 100},
        "method": "power-law",
        "parameters": {"delta": 2.1441, "d": 0.0573544, "k": 0.366},
        "bound": 1.1495e7,
    }
    assert check_certificate(saved).valid
    for broken in (
        saved | {"evobound_certificate": 3},
        saved | {"parameters": {}},
        saved | {"problem": 3},
        [],
    ):
        with pytest.raises(ValueError, match="certificate"):
            check_certificate(broken)


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (EA(PowerLaw(0.3), 40, mutation=HeavyTailed(1.5)), theory.Cliff(9)),
        (EA(Tournament(4), 30, mutation=theory.FlipLaw({0: 1, 1: "1/3"})), theory.TwoMax(8)),
        (EA(theory.ExponentialRanking(5), 30), theory.BinVal(6)),
        (EA(PowerLaw(0.3), 30), LeadingOnes(8)),
        (theory.OneCommaLambda(6, 2), theory.Plateau(12, 3)),
        (theory.OnePlusOne(), Jump(300, 150)),
    ],
    ids=str,
)
def test_both_sides_check_and_neither_may_be_tightened(ea, problem):
    both = runtime_enclosure(ea, problem)
    saved = through_json(both)
    check = check_certificate(saved)
    assert check.valid
    assert (check.proved.ea, check.proved.problem) == (ea, problem)
    assert not check_certificate(saved | {"bound": str(both.upper.value * 0.99)})
    raised = saved["lower"] | {"bound": str(both.lower.value * 1.01)}
    assert not check_certificate(saved | {"lower": raised})
    assert check_certificate(through_json(both.lower)).proved.side == "lower"


def test_a_lower_bound_alone_checks_even_if_infinite():
    for ea, problem in (
        (theory.OnePlusOne(Flips(2)), OneMax(6)),
        (EA(PowerLaw(0.5), 20), theory.Noisy(LeadingOnes(9), theory.OneBitNoise(0.2))),
    ):
        saved = through_json(runtime_enclosure(ea, problem))
        assert (saved["side"], check_certificate(saved).valid) == ("lower", True)
        with suppress(ValueError):  # a witness for the other side may be malformed too
            assert not check_certificate(saved | {"side": "upper"})


SAVED = {
    "evobound_certificate": 1,
    "selection": "power-law:0.3",
    "lam": 1000,
    "chi": "1",
    "problem": {"name": "onemax", "n": 10},
    "method": "chain",
    "parameters": {"chain": "front", "points": 80, "start": "uniform"},
    "bound": 1e6,
}


def test_what_no_bound_covers_is_rejected():
    assert check_certificate(SAVED)
    assert "crossover" in repr(check_certificate(SAVED | {"crossover": "0.5"}))
    umda = {key: SAVED[key] for key in SAVED if key not in ("selection", "chi")}
    assert not check_certificate(umda | {"algorithm": "umda", "ratio": "2"})


@pytest.mark.parametrize(
    "added",
    [
        {"λ": 2},
        {"noise": 1},
        {"target": 3},
        {"parameters": SAVED["parameters"] | {"lam": 2}},
        {"lower": {"method": "marginals", "parameters": {}, "bound": 1, "chi": 2}},
    ],
    ids=str,
)
def test_an_entry_that_the_bound_would_not_speak_of_is_refused(added):
    with pytest.raises(ValueError, match="keys here must be among"):
        check_certificate(SAVED | added)


def test_each_side_must_stand_in_its_own_place():
    saved = through_json(runtime_enclosure(EA(PowerLaw(0.5), 20), OneMax(6)))
    upper = {key: saved[key] for key in saved["lower"]}
    for swapped in {"lower": upper}, saved["lower"]:
        with pytest.raises(ValueError, match="must have the upper one"):
            check_certificate(saved | swapped)


@pytest.mark.parametrize("ea", [EA(PowerLaw(0.5), 20), theory.OnePlusOne()], ids=str)
def test_a_function_whose_every_string_is_optimal_has_a_certificate(ea):
    assert check_certificate(through_json(runtime_enclosure(ea, theory.Unitation([1, 1, 1]))))


@pytest.mark.parametrize(
    ("side", "beyond"), [("upper", "1022.99999999999999"), ("lower", "1023.00000000000001")]
)
def test_a_claim_counts_with_all_its_digits(side, beyond):
    saved = through_json(
        runtime_bound(theory.OnePlusOne(theory.Bitwise(5)), LeadingOnes(10), side=side)
    )
    assert saved["bound"] == 1023
    assert check_certificate(saved)
    assert not check_certificate(saved | {"bound": beyond})


def test_a_certificate_keeps_its_target():
    saved = through_json(runtime_enclosure(EA(PowerLaw(0.5), 20), OneMax(20), target=17))
    assert check_certificate(saved).proved.problem == OneMax(20).until(17)
    assert not check_certificate(saved | {"problem": saved["problem"] | {"target": 18}})


@pytest.mark.parametrize("bound", ["1/0", "nan", None, True, [1], "1e" + "9" * 30, "9" * 5000])
def test_a_bound_must_be_a_number(bound):
    with pytest.raises(ValueError, match="bound must be a decimal number"):
        check_certificate(SAVED | {"bound": bound})


def test_a_grid_finer_than_any_search_takes_is_refused():
    costly = {"problem": {"name": "leadingones", "n": 5000}}
    costly["parameters"] = SAVED["parameters"] | {"points": 400}
    with pytest.raises(ValueError, match="points ≤ 80, not 400"):
        check_certificate(SAVED | costly)


def test_of_several_bounds_the_best_is_saved():
    bounds = theory.runtime_bounds(EA(PowerLaw(0.3), 50), OneMax(8))
    assert certificate(bounds) == certificate(bounds.best)
    with pytest.raises(ValueError, match="no bound to certify"):
        certificate(bounds["classic"])
    with pytest.raises(ValueError, match="must be a Bound"):
        certificate(bounds.best.value)
    own = EA(PowerLaw(0.3), 5, mutation=theory.FlipLaw(lambda k, n: 1))
    with pytest.raises(ValueError, match="built-in"):
        certificate(runtime_bound(own, OneMax(3)))
