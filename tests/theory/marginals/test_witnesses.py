"""A witness proves its bound again, whatever the searches' constants, and no witness lies."""

import json
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

import sim
from tests.released.test_released import COMPUTED
from tests.valleys import VALLEYS
from theory import (
    EA,
    BinVal,
    GaussianNoise,
    Jump,
    LeadingOnes,
    Noisy,
    OneBitNoise,
    OneMax,
    PowerLaw,
    Tournament,
    Truncation,
    Unitation,
    certificate,
    check_certificate,
    runtime_enclosure,
)
from theory.checker.marginals import ARGUMENTS, prove
from theory.runtime.bound import Side
from theory.runtime.marginals import proofs, setting_of, tuning
from theory.runtime.marginals.upper import UpperSearch
from theory.runtime.method import Question

#: Small enough for an exact chain. Together they use every argument, as a test below sees to.
CASES = [
    Question(EA(PowerLaw(0.4), 9, 0.3), OneMax(5)),
    Question(EA(Tournament(3), 8, 0.2), Jump(5, 3)),
    Question(EA(Tournament(2), 6, 0.3), Noisy(OneMax(3), OneBitNoise(0.4))),
    Question(EA(Truncation(4), 4, 0.3), Noisy(OneMax(3), GaussianNoise(0.5))),
    Question(EA(PowerLaw(0.05), 4, 0.02), LeadingOnes(3)),
    Question(EA(Tournament(2), 3, 0.5), BinVal(4)),
    Question(EA(PowerLaw(0.5), 7, 0.4), Unitation([3, 4, 0, 1, 1, 9])),
    Question(EA(Tournament(4), 9, 0.03), Unitation([2, 0, 3, 1, 9])),
]


@cache
def found_for(case):
    question = CASES[case]
    found = [(side, x) for side in Side for x in proofs(side, question, tuning.TODAY)]
    search = UpperSearch(question.ea, setting_of(question), tuning.TODAY)
    records = search.by_records(rival=1e300)  # they win only on longer strings
    return [*found, (Side.UPPER, records)] if records else found


def through_json(data):
    return json.loads(json.dumps(data, allow_nan=False))


def test_the_cases_use_every_argument():
    used = {(side, x.witness["argument"]) for i in range(len(CASES)) for side, x in found_for(i)}
    assert used == {(side, name) for side, names in ARGUMENTS.items() for name in names}


@pytest.mark.parametrize("case", range(len(CASES)))
def test_a_witness_proves_what_its_search_found(case):
    for side, found in found_for(case):
        again = prove(setting_of(CASES[case]), side, through_json(found.witness))
        assert float(again.generations) == float(found.generations)
        assert again.survival == found.survival


def places_in(data):
    """Every list or table in a witness, with each of its keys."""
    for key in range(len(data)) if isinstance(data, list) else data:
        yield data, key
        if isinstance(data[key], dict) or (isinstance(data[key], list) and len(data[key]) < 15):
            yield from places_in(data[key])


def mangled(rng, value):
    """Mostly a value of the same kind, which gets past the readers."""
    if rng.random() < 0.08:
        return [None, "fine", [], {}, -1, 0, 1e300, float("nan"), True, 10**30][rng.integers(10)]
    if isinstance(value, list):
        kept = [x for x in value if rng.random() < 0.6]
        return kept[::-1] if rng.random() < 0.2 else kept
    if isinstance(value, int):
        return int(rng.choice([0, 1, 2, value - 1, value + 1, value // 2, 2 * value, value // 9]))
    if isinstance(value, float):
        return float(rng.choice([0, 1, rng.random(), value * 10 ** rng.uniform(-3, 6)]))
    words = ["fine", "rough", "by ones", "lineages", "any function"]
    return rng.choice([*words, *ARGUMENTS["upper"], *ARGUMENTS["lower"]]).item()


@pytest.mark.parametrize("tries", [25, pytest.param(1500, marks=pytest.mark.full)])
@pytest.mark.parametrize("case", range(len(CASES)))
def test_no_mangled_witness_passes_the_exact_runtime(case, tries):
    question, rng, accepted = CASES[case], np.random.default_rng([12, case, tries]), 0
    setting = setting_of(question)
    exact = sim.exact_runtime(question.ea, question.problem) / question.ea.lam
    for side, found in found_for(case) * tries:
        witness = through_json(found.witness)
        for _ in range(rng.integers(1, 4)):
            places = list(places_in(witness))
            data, key = places[rng.integers(len(places))]
            data[key] = mangled(rng, data[key])
        with suppress(ValueError):
            bound = side.round(prove(setting, side, witness).generations)
            assert side.implies(exact, bound), witness
            accepted += 1
    assert accepted > 0.25 * tries * len(found_for(case))


@pytest.mark.parametrize("case", range(len(CASES)))
def test_a_witness_for_another_problem_proves_nothing_false(case):
    question, accepted = CASES[case], 0
    exact = sim.exact_runtime(question.ea, question.problem) / question.ea.lam
    for side, found in (x for other in range(len(CASES)) for x in found_for(other)):
        with suppress(ValueError):
            bound = side.round(prove(setting_of(question), side, found.witness).generations)
            assert side.implies(exact, bound), found.witness
            accepted += 1
    assert accepted >= len(found_for(case))


def test_a_witness_beyond_the_limits_is_refused_before_any_work():
    setting = setting_of(CASES[0])
    witnesses = {x.witness["argument"]: x.witness for _, x in found_for(0)}
    for side, argument, part, key in [
        ("upper", "counts", "run", "rough"),
        ("upper", "counts", "restart", "knots"),
        ("lower", "hazards", "hazards", "falls"),
        ("lower", "strata", "strata", "rounds"),
    ]:
        witness = through_json(witnesses[argument])
        witness[part][key] = 10**7
        with pytest.raises(ValueError, match=f"witness's {key} must be a whole number from 0 to"):
            prove(setting, side, witness)


def changed(value):
    """Another value for a constant of the searches."""
    if isinstance(value, dict):
        return {key: changed(x) for key, x in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(changed, value))
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value + 1
    return value**1.2 if 0.9 < value < 1.1 else value * 1.2


def test_certificates_of_both_formats_outlast_a_change_of_every_constant(monkeypatch):
    settings = [(EA(Tournament(4), 60, 0.6), x) for x in (OneMax(20), Jump(14, 3), LeadingOnes(9))]
    before = [certificate(runtime_enclosure(*setting)) for setting in settings]
    monkeypatch.setattr(tuning, "TODAY", tuning.Tuning(*map(changed, tuning.TODAY)))
    for setting, saved in zip(settings, before, strict=True):
        now = certificate(runtime_enclosure(*setting))
        assert now["bound"] != saved["bound"]
        assert now["lower"]["bound"] != saved["lower"]["bound"]
        assert check_certificate(through_json(saved))
    assert all(map(check_certificate, COMPUTED[:16]))


def test_a_certificate_of_format_2_is_checked_with_no_search(monkeypatch):
    saved = certificate(runtime_enclosure(EA(PowerLaw(0.5), 40), Jump(12, 3)))
    monkeypatch.setattr("theory.runtime.marginals.proofs", None)
    assert check_certificate(through_json(saved))
    with pytest.raises(ValueError, match="witness must have an entry 'argument'"):
        check_certificate({key: saved[key] for key in saved if key != "witness"})


@pytest.mark.parametrize(
    "index", [3, *(pytest.param(x, marks=pytest.mark.full) for x in range(0, len(VALLEYS), 2))]
)
def test_the_witnesses_of_a_valley_prove_just_what_was_found(index):
    question = Question(VALLEYS[index].ea, VALLEYS[index].problem)
    for side in Side:
        for found in proofs(side, question, tuning.TODAY):
            again = prove(setting_of(question), side, through_json(found.witness))
            assert float(again.generations) == pytest.approx(float(found.generations), rel=1e-9)
