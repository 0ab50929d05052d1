import math

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import theory
from sim.studies import Cell, read_study
from tests.stores import small
from theory import EA, NK, UMDA, Funnel, Jump, OneMax, OnePlusOne, PowerLaw, Tournament, Unitation

EXAMPLE = """\
problem = "onemax"
n = 100
selection = ["power-law:0.5", "tournament:3"]
lam = [250, 500, 1000]
chi = { from = 0.5, to = 1.0, step = 0.1 }
runs = 100
budget = 1e6
seed = 1
"""


def read(tmp_path, text):
    (tmp_path / "study.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_study(tmp_path / "study.toml")


def test_a_file_is_the_product_of_its_lists(tmp_path):
    study = read(tmp_path, EXAMPLE)
    assert study.size == 3600
    assert study.cells == tuple(
        Cell(EA(selection, lam, chi), OneMax(100), 1, 10**6)
        for selection in (PowerLaw(0.5), Tournament(3))
        for lam in (250, 500, 1000)
        for chi in (0.5, 0.6, 0.7, 0.8, 0.9, 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("lam", "Lam").replace("onemax", "One-Max").replace("from", "FROM"),
        EXAMPLE.replace("1e6", '"1e6"').replace("n = 100", "n = 1e2").replace("250", "250.0, 250"),
        EXAMPLE.replace("[250, 500, 1000]", "[{ from = 250, to = 500, step = 250 }, 1_000]"),
    ],
)
def test_other_spellings_are_the_same_study(tmp_path, text):
    assert read(tmp_path, text) == read(tmp_path, EXAMPLE)


@given(st.integers(1, 99), st.integers(1, 30), st.integers(0, 12))
def test_ranges_reach_their_end_without_drift(first, step, steps):
    chi = {"from": first / 100, "to": (first + steps * step) / 100, "step": step / 100}
    found = [cell.algorithm.chi for cell in small(lam=20, chi=chi).cells]
    assert found == [sympy.Rational(first + i * step, 100) for i in range(steps + 1)]


def test_a_key_applies_to_those_that_take_it():
    study = small(
        algorithm=["EA", "OnePlusOne", "umda"],
        ratio=4,
        problem=["jump", "nk"],
        r=[2, 3],
        k=5,
        instance={"from": 1, "to": 2},
    )
    algorithms = [
        EA(PowerLaw(0.3), 20),
        EA(PowerLaw(0.3), 40),
        OnePlusOne(),
        UMDA(20, 4),
        UMDA(40, 4),
    ]
    problems = [Jump(20, 2), Jump(20, 3), NK(20, 5, 1), NK(20, 5, 2)]
    assert [(x.problem, x.algorithm) for x in study.cells] == [
        (problem, algorithm) for problem in problems for algorithm in algorithms
    ]


@pytest.mark.parametrize(
    ("values", "problems"),
    [([0, 2, 1], [[0, 2, 1]]), ([[0, 2, 1], [0.5, 1, 3]], [[0, 2, 1], [0.5, 1, 3]])],
)
def test_one_list_of_values_is_one_problem(values, problems):
    study = small(problem="unitation", n=None, values=values, lam=5)
    assert [cell.problem for cell in study.cells] == list(map(Unitation, problems))


@pytest.mark.parametrize(
    "algorithm", [EA(PowerLaw("1/3"), 9, "2/3"), OnePlusOne(0.29), UMDA(9, 1.5)]
)
@pytest.mark.parametrize("problem", [Funnel(20), NK(9, 3, 2**70), Unitation([0.1, -1 / 3, 1e300])])
def test_settings_describe_a_cell_exactly(algorithm, problem):
    cell = Cell(algorithm, problem, 2**80, 10**18)
    assert Cell.from_settings(cell.settings) == cell


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lam =", "lamda =", r"not 'lamda' \(did you mean lam\?\)"),
        ("lam =", "lambda = 5\nlam =", "lam is given twice"),
        ("seed = 1", "N = 5", "n is given twice"),
        ("seed = 1", "r = 2", "r is not a parameter of any of ea, onemax"),
        ("seed = 1", "title = 5", "title must be text"),
        ("seed = 1", "seed = true", "seed must be a whole number"),
        ("[250, 500, 1000]", '"10*log(n)"', "lam must be a number or a formula.*write ln"),
        ("[250, 500, 1000]", "10*ln(n)", "formulas need quotes"),
        ("[250, 500, 1000]", '"5*m"', "lam = '5.m' uses m, but only .*n"),
        ("[250, 500, 1000]", '"lam/2"', "go round in a circle"),
        ("[250, 500, 1000]", '"n/200"', r"1 ≤ lam, not 0 \(lam = 'n/200' is 0\)"),
        ("[250, 500, 1000]", '"n^n^n"', "leaves the range"),
        ("[250, 500, 1000]", "[[250]]", "single values"),
        ("seed = 1", 'mutation = "flips:1"', 'chi is not a parameter.*"bitwise"'),
        ("seed = 1", "[[curve]]\nratio = 2", "ratio is not a parameter .* in curve 1"),
        ("seed = 1", "[[curve]]\nruns = 2", "above the first"),
        ("seed = 1", "[curve]\nlam = 2", "each under a line"),
        ("n = 100", "", "onemax needs a value for n"),
        ('problem = "onemax"', "", "needs a value for problem"),
        ("tournament:3", "turnament:3", r"did you mean tournament\?"),
        ("[250, 500, 1000]", "[]", "lam must have at least one value"),
        ("[250, 500, 1000]", "[250, 2e6]", "budget must be .* 2000000 ≤ budget"),
        ("[250, 500, 1000]", "[250, 2.5]", "lam must be a whole number .* not 2.5"),
        ("to = 1.0", "to = 51", "at most n/2"),
        ("to = 1.0", "to = 0.4", "0.5 ≤ chi.to"),
        ("to = 1.0", "to = inf", "chi.to must be a number"),
        ("step = 0.1", "step = 0", "0 < chi.step"),
        ("step = 0.1", "stop = 0.1", r"did you mean step\?"),
        (", step = 0.1", "", "needs a value for 'step'"),
        ("step = 0.1", "step = 1e-12", "at most 100,000 values of chi"),
        ("seed = 1", "seed = { from = 1, to = 9000 }", "at most 100,000 configurations"),
        ("runs = 100", "runs = 1e6", "at most 10,000,000 runs, not 36,000,000"),
        ("runs = 100", "runs = [1, 2]", "runs must be a whole number"),
        ("budget = 1e6", "budget = 1,000", "not valid TOML.*line 7.*'budget = 1,000'"),
        ("n = 100", "n =\xa0100", r"'n =\\xa0100'"),
        ("seed = 1", r'title = "\beta"', "single quotes keep a backslash"),
    ],
)
def test_faults_are_named(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, EXAMPLE.replace(old, new))


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(ValueError, match="UTF-8"):
        read(tmp_path, EXAMPLE.encode("utf-16"))


def test_formulas_take_the_other_keys_and_whole_ones_are_rounded_down():
    study = small(
        problem="jump",
        n=[25, 100],
        r="n/10",
        selection=["power-law:1/r", "tournament:sqrt(n) + 1/2"],
        chi="ln(3)/2",
        budget="100*n^2*lam",
        lam="1e4*ln(n)",
    )
    expected = []
    for n, r, k in ((25, 2, 5), (100, 10, 10)):
        lam = math.floor(1e4 * math.log(n))
        for selection in (PowerLaw(1 / r), Tournament(k)):
            ea = EA(selection, lam, sympy.log(3) / 2)
            expected.append(Cell(ea, Jump(n, r), 1, 100 * n**2 * lam))
    assert list(study.cells) == expected


def test_a_formula_may_name_what_the_file_leaves_unsaid():
    study = small(
        problem="unitation",
        n=None,
        values=[0, 1, 2, 3],
        algorithm=["ea", "one-plus-one"],
        lam="n/c",
        budget="100*lam*chi",
    )
    assert [(cell.algorithm.lam, cell.budget) for cell in study.cells] == [(10, 1000), (1, 100)]


def test_a_cell_on_two_curves_is_run_once():
    study = small(n=[10, 20], lam=["n", 20])
    assert [len(study.curves_of(cell)) for cell in study.cells] == [1, 1, 2]


def test_every_algorithm_and_mutation_gets_the_keys_that_it_takes():
    study = small(
        algorithm=["ea", "mu-plus-lambda", "one-comma-lambda", "umda"],
        selection="exponential-ranking:5",
        mutation=["bitwise", "heavy-tailed:2", "flip-law:1=3,2=1"],
        **{"chi": 2, "crossover": 0.5, "lam": 12, "mu": "lam/4"},
    )
    mutations = [theory.Bitwise(2), theory.HeavyTailed(2), theory.FlipLaw({1: 3, 2: 1})]
    assert [cell.algorithm for cell in study.cells] == [
        *(EA(theory.ExponentialRanking(5), 12, mutation=x, crossover=0.5) for x in mutations),
        *(theory.MuPlusLambda(3, 12, mutation=x, crossover=0.5) for x in mutations),
        *(theory.OneCommaLambda(12, mutation=x) for x in mutations),
        UMDA(12, mu=3),
    ]
    assert all(Cell.from_settings(cell.settings) == cell for cell in study.cells)


def test_each_curve_overrides_the_shared_keys(tmp_path):
    curves = """
        [[curve]]
        label = "mine"
        selection = "power-law:0.5"
        lam = "2n"
        [[curve]]
        algorithm = "one-plus-one"
        mutation = "flips:1"
    """
    study = read(tmp_path, 'problem = "onemax"\nn = 9\nchi = 2\nlabel = "all"' + curves)
    assert [(cell.algorithm, study.curves_of(cell)[0].label) for cell in study.cells] == [
        (EA(PowerLaw(0.5), 18, 2), "mine"),
        (OnePlusOne(mutation=theory.Flips(1)), "all"),
    ]


def test_a_name_means_one_thing_in_the_whole_study():
    keys = {"problem": ["onemax", "nk"], "k": 3, "selection": "tournament:7", "lam": 20}
    with pytest.raises(ValueError, match=r"uses k, but only .*selection_k"):
        small(**keys, chi="k")
    assert [cell.algorithm.chi for cell in small(**keys, chi="selection_k").cells] == [7, 7]
    assert small(**keys | {"problem": "nk"}, chi="k").cells[0].algorithm.chi == 3
    assert small(selection="tournament:7", chi="k").cells[0].algorithm.chi == 7
    with pytest.raises(ValueError, match="uses k, but only"):
        small(selection="tournament:ln(n)", mutation="flips:1", budget="1e4*k")


def test_noise_targets_and_new_kinds_follow_from_the_spec():
    study = small(
        problem=["hurdle", "offset-jump"],
        **{"r": "n/9", "offset": "0.51*n", "target": "-n/40", "lam": 10},
        **{"noise": ["none", "bitwise:1/n"], "reevaluate": True},
    )
    problems = [x.until(-0.5) for x in (theory.Hurdle(20, 2), theory.OffsetJump(20, 2, 10))]
    noise = theory.BitwiseNoise(0.05)
    assert [cell.problem for cell in study.cells] == [
        y for x in problems for y in (x, theory.Noisy(x, noise, reevaluate=True))
    ]
    assert small(selection="proportionate:n/8").cells[0].algorithm == EA(
        theory.Proportionate(2.5), 20
    )
    assert all(Cell.from_settings(cell.settings) == cell for cell in study.cells)
    with pytest.raises(ValueError, match="target must be at most 20"):
        small(target=21)
