"""Every algorithm under every mutation, in each of its loops, against its literal version."""

import numba
import numpy as np
import pytest
from scipy import stats

import sim
from sim.engines.flips import flipper_for, list_flips
from sim.engines.stepwise import Lockstep, Rated, survivors
from sim.engines.strings import unpack_rows
from sim.running import setup_for
from tests import reference
from tests.sim.comparisons import assert_frequencies, assert_mean, assert_same_law
from theory import (
    EA,
    NK,
    UMDA,
    BinVal,
    Cliff,
    FlipLaw,
    Flips,
    Funnel,
    HeavyTailed,
    Jump,
    LeadingOnes,
    MuPlusLambda,
    Needle,
    Objective,
    OneCommaLambda,
    OneMax,
    OnePlusOne,
    Plateau,
    PowerLaw,
    Tournament,
    Trap,
    TwoMax,
    Unitation,
)

HEAVY, UNEVEN = HeavyTailed(1.5), FlipLaw({0: 1, 1: 2, 3: 1})
RUGGED = Unitation([1, 3, 1, 1, 2, 0, 3, 4])


def in_python(problem):
    return Objective(problem.n, problem.fitness, problem.optimum)


@pytest.mark.parametrize("mutation", [HEAVY, Flips(1), Flips(3), UNEVEN], ids=str)
@pytest.mark.parametrize("n", [3, 70])
def test_flips_have_the_literal_law(mutation, n):
    parent = np.arange(n) % 2
    ea = EA(Tournament(2), 5000, mutation=mutation)
    flips = sim.generation(ea, LeadingOnes(n), parent, seed=1) ^ parent
    literal = reference.mutate(np.random.default_rng(0), np.zeros((5000, n), int), mutation)
    if isinstance(mutation, Flips):
        assert set(flips.sum(axis=1)) == {mutation.k}
    else:
        assert_same_law(flips.sum(axis=1), literal.sum(axis=1))
    assert_frequencies(flips.sum(axis=0), np.full(n, 1 / n))


@numba.njit
def listed_masks(flipper, seeds, marks, positions):
    for i in range(len(seeds)):
        count, seeds[i] = list_flips(flipper, seeds[i], marks, positions), 0
        for k in range(count):
            seeds[i] += 1 << positions[k]


def test_every_set_of_three_flips_is_as_likely():
    ea = EA(Tournament(2), 20_000, mutation=Flips(3))
    masks = sim.generation(ea, LeadingOnes(6), np.zeros(6), seed=1) @ 2 ** np.arange(6)
    lists = np.random.SFC64(1).random_raw(20_000)
    listed_masks(flipper_for(Flips(3), 6), lists, np.zeros(1, np.uint64), np.empty(6, np.int64))
    for sets in masks, lists.astype(int):
        assert_frequencies(np.bincount(sets, minlength=64), (np.bitwise_count(range(64)) == 3) / 20)


@pytest.mark.parametrize(
    ("algorithm", "problem", "expected"),
    [
        (MuPlusLambda(1, 10), OneMax(100), 1275.206754),
        (OneCommaLambda(5), OneMax(100), 8176.265686),
        (OneCommaLambda(12), OneMax(100), 1342.663793),
        (OnePlusOne(mutation=Flips(1)), OneMax(100), 449.423034),
        (OnePlusOne(mutation=HEAVY), Jump(20, 4), 69361.76128),
        (EA(PowerLaw(0.5), 6, mutation=HEAVY), OneMax(5), 23.67251886),
    ],
    ids=str,
)
@pytest.mark.parametrize("engine", ["histogram", "bits"])
def test_known_runtimes(algorithm, problem, expected, engine):
    runs = 2000 if expected < 5000 else 400
    assert_mean(sim.run(algorithm, problem, runs, engine=engine).runtime, expected)


@pytest.mark.parametrize("work", [1e9, 300.0, 0.0], ids=["skips", "mixed", "steps"])
@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (OnePlusOne(0.3), Needle(5)),
        (OnePlusOne(mutation=FlipLaw({0: 1, 1: 2, 4: 1, 6: 1})), RUGGED),
        (MuPlusLambda(1, 4), Plateau(8, 4)),
        (MuPlusLambda(1, 60, 0.5), RUGGED),
        (OneCommaLambda(1), TwoMax(5)),
        (OneCommaLambda(3, 0.5), RUGGED),
        (OneCommaLambda(4, mutation=HEAVY), Cliff(9)),
        (OneCommaLambda(2, mutation=Flips(1)), Trap(4)),
    ],
    ids=str,
)
def test_skipping_is_exact_whenever_it_skips(algorithm, problem, work, monkeypatch):
    engine = setup_for(algorithm, problem, None).engine
    # A generation that seems dear makes it skip at once, and one that seems free never does.
    monkeypatch.setattr(engine, "work", work)
    runs = sim.run(algorithm, problem, runs=2000)
    assert_mean(runs.runtime, sim.exact_runtime(algorithm, problem))


@pytest.mark.parametrize(
    ("algorithm", "problem"),
    [
        (OnePlusOne(), Jump(70, 2)),
        (OnePlusOne(0.2), LeadingOnes(5)),
        (OnePlusOne(mutation=FlipLaw({0: 20, 1: 2, 2: 1})), Funnel(6, 2, 3, 4)),
        (MuPlusLambda(1, 4, 0.1), Plateau(8, 4)),
        (MuPlusLambda(1, 600, 0.01), OneMax(9)),
        (OneCommaLambda(8, 0.3), RUGGED),
        (OneCommaLambda(40, 3), Cliff(9)),
    ],
    ids=str,
)
def test_a_parent_that_waits_long_looks_ahead_exactly(algorithm, problem):
    assert setup_for(algorithm, problem, "bits").engine.batch
    runs = sim.run(algorithm, problem, runs=1500, engine="bits")
    assert_mean(runs.runtime, sim.exact_runtime(algorithm, problem))
    assert (problem.fitness(runs.best_string) == problem.optimum).all()


def test_skipping_reaches_runtimes_that_no_loop_could():
    for algorithm in (OnePlusOne(), MuPlusLambda(1, 10**6)):
        runs = sim.run(algorithm, Jump(100, 7), runs=500, budget=10**18)
        assert_mean(runs.runtime, sim.exact_runtime(algorithm, Jump(100, 7)))
    stuck = sim.run(OnePlusOne(mutation=Flips(1)), Jump(100, 2), runs=2, budget=10**18)
    assert stuck.evaluations.tolist() == [10**18] * 2


CASES = [
    (OnePlusOne(mutation=HEAVY), LeadingOnes(6)),
    (MuPlusLambda(1, 3), Plateau(6, 3)),
    (MuPlusLambda(1, 32, 0.1), Plateau(6, 3)),
    (MuPlusLambda(3, 1), LeadingOnes(5)),
    (MuPlusLambda(4, 6, 0.3), Needle(4)),
    (MuPlusLambda(5, 2, mutation=UNEVEN), RUGGED),
    (MuPlusLambda(2, 1, 0.3, crossover=0.9), Jump(6, 2)),
    (MuPlusLambda(4, 3, 0.2, crossover=0.5), OneMax(9)),
    (OneCommaLambda(3, 0.5), LeadingOnes(5)),
    (OneCommaLambda(32, mutation=Flips(1)), Funnel(6, 3, 4, 5)),
    (EA(PowerLaw(0.3), 8, mutation=UNEVEN), LeadingOnes(5)),
    (EA(Tournament(3), 10, 0.3, crossover=0.6), OneMax(8)),
]


@pytest.mark.parametrize(("algorithm", "problem"), CASES, ids=str)
def test_runtimes_have_the_law_of_the_literal_algorithm(algorithm, problem):
    budget = 40 * algorithm.lam
    literal, _ = reference.runs(algorithm, problem, 300, budget=budget)
    for ours, runs in ((problem, 1500), (in_python(problem), 200)):
        runtime = sim.run(algorithm, ours, runs, budget=budget, engine="bits").runtime
        assert_same_law(runtime.clip(max=budget), literal.clip(max=budget))


@pytest.mark.parametrize(
    ("ea", "problem"),
    [
        (EA(PowerLaw(0.5), 5, 0.8), Jump(5, 2)),
        (EA(Tournament(2), 4, 0.5), LeadingOnes(3)),
        (EA(PowerLaw(0.5), 1), OneMax(4)),
        (EA(Tournament(4), 4, mutation=UNEVEN), Needle(5)),
    ],
    ids=str,
)
def test_the_ea_on_lists_of_flips_matches_the_exact_chain(ea, problem, long_strings):
    runs = sim.run(ea, problem, runs=3000, engine="bits")
    assert_mean(runs.runtime, sim.exact_runtime(ea, problem))


@pytest.mark.parametrize("problem", [NK(700, 5), LeadingOnes(2500), Funnel(2500)], ids=str)
def test_the_ea_on_long_strings_has_the_law_that_it_has_on_whole_ones(problem):
    # A crossover that never happens keeps the EA on whole strings.
    both = [EA(Tournament(3), 80, crossover=chance) for chance in (0, 1e-30)]
    assert len({type(setup_for(ea, problem, None).engine) for ea in both}) == 2
    assert_same_law(*(sim.run(ea, problem, 200, budget=3200).best_fitness for ea in both))


def survivors_in_python(mu, scores, seed):
    """The numbers of the members that survive. The first μ are the parents."""
    names, rng = np.arange(len(scores))[:, None], np.random.default_rng(seed)
    parents, children = Rated(names[:mu], scores[:mu]), Rated(names[mu:], scores[mu:])
    return survivors(MuPlusLambda(mu, len(scores) - mu), rng, parents, children).strings.ravel()


def test_the_best_survive_and_ties_favour_children_and_then_break_uniformly():
    draws = np.random.default_rng(1)
    for mu, lam in draws.integers(2, 12, size=(200, 2)).tolist():
        scores = draws.integers(4, size=mu + lam)
        merit, kept = scores + (np.arange(mu + lam) >= mu) / 2, survivors_in_python(mu, scores, mu)
        assert len(set(kept)) == mu
        assert sorted(merit[kept]) == sorted(merit)[-mu:]
    kept = np.concatenate([survivors_in_python(4, np.zeros(5), seed) for seed in range(1000)])
    assert_frequencies(1000 - np.bincount(kept), [1 / 4] * 4 + [0])


def next_parents(algorithm, problem, start, index):
    """The compiled (μ+λ) EA's parents after one generation, and the scores that it holds."""
    setup = setup_for(algorithm, problem, "bits")
    state, *_ = setup.engine.begin(setup.rng(1, index), np.array(start, np.int8))
    setup.engine.loop(state, 1, 1, 2**62, 0, 1, np.full((2, 2), -1), 1)
    assert len(set(state.parents["row"])) == algorithm.mu
    return unpack_rows(state.strings[state.parents["row"]], problem.n), state.parents["score"]


@pytest.mark.parametrize(("mu", "lam"), [(2, 1), (7, 3), (4, 9)])
def test_compiled_parents_after_a_generation_have_the_literal_law(mu, lam):
    algorithm, problem = MuPlusLambda(mu, lam, 1.5, crossover=0.5), LeadingOnes(3)
    rng, ours, literal = np.random.default_rng(0), [], []
    start = np.resize([[1, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 1], [0, 1, 1]], (mu, 3))
    for index in range(1500):
        strings, scores = next_parents(algorithm, problem, start, index)
        assert scores.tolist() == problem.fitness(strings).tolist() == sorted(scores)[::-1]
        children = reference.children_of(rng, algorithm, start, None)
        rated = [(x, problem.fitness(x)) for x in (start, children)]
        ours.append(np.sum(3.0 ** (strings @ [1, 2, 4])))
        literal.append(np.sum(3.0 ** (reference.survivors(rng, algorithm, *rated)[0] @ [1, 2, 4])))
    assert_same_law(ours, literal)


def test_compiled_parents_that_tie_leave_uniformly():
    start = np.eye(4, 8, dtype=int)  # a child has an even number of ones, so is none of them
    algorithm = MuPlusLambda(4, 1, mutation=Flips(1))
    kept = np.concatenate([next_parents(algorithm, Needle(8), start, i)[0] for i in range(1000)])
    assert_frequencies(1000 - kept[kept.sum(axis=1) == 1].sum(axis=0)[:4], [1 / 4] * 4)


def test_the_ga_on_strings_of_several_words_has_the_literal_law():
    algorithm, problem = MuPlusLambda(5, 2, crossover=0.7), NK(140, 3)
    _, literal = reference.runs(algorithm, problem, 200, budget=25)
    assert_same_law(sim.run(algorithm, problem, 2000, budget=25).best_fitness, literal)


@pytest.mark.full
def test_the_two_plus_one_ga_has_the_runtime_of_its_literal_version():
    algorithm, problem = MuPlusLambda(2, 1, crossover=0.99), OneMax(512)
    literal, _ = reference.runs(algorithm, problem, 40)
    assert_same_law(sim.run(algorithm, problem, 2000).runtime, literal)


@pytest.mark.parametrize("lam", [4, 200], ids=["small groups", "large groups"])
def test_crossover_mixes_two_independent_parents(lam):
    # The string of ones is selected with chance 3/4, and that of zeros with 1/4.
    parents, problem = np.repeat([[1] * 3, [0] * 3], lam // 2, axis=0), OneMax(3)
    ea = EA(Tournament(2), lam, 1e-30, crossover=0.4)
    children = sim.generation(ea, problem, parents, seed=1, repeats=20_000 // lam) @ [1, 2, 4]
    law = np.full(8, 0.4 * 2 * 3 / 16 / 8)
    law[[0, 7]] += [0.6 / 4 + 0.4 / 16, 0.6 * 3 / 4 + 0.4 * 9 / 16]
    assert_frequencies(np.bincount(children.ravel()), law)
    if lam == 4:
        all_ones = np.bincount((children == 7).sum(axis=1))
        assert_frequencies(all_ones, stats.binom.pmf(range(5), 4, law[7]))


@pytest.mark.parametrize(
    "algorithm",
    [
        EA(PowerLaw(0.5), 20),
        UMDA(20, 4),
        MuPlusLambda(6, 9, crossover=0.5),
        OneCommaLambda(2),
        OnePlusOne(),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "problem", [NK(70, 4), NK(900, 20), Funnel(2500), Cliff(2500), BinVal(70)], ids=str
)
def test_the_best_string_has_the_best_fitness(algorithm, problem):
    runs = sim.run(algorithm, problem, runs=2, budget=2000)
    assert problem.fitness(runs.best_string).astype(float).tolist() == runs.best_fitness.tolist()
    single = sim.single_run(algorithm, problem, seed=1, index=1, budget=2000)
    assert (single.best_string == runs.best_string[1]).all()


@pytest.mark.parametrize("problem", [LeadingOnes(70), BinVal(70)], ids=str)
def test_populations_in_lockstep_evolve_as_single_ones_do(problem):
    ea = EA(PowerLaw(0.3), 10)
    lockstep, rng = Lockstep(ea, problem), setup_for(ea, problem, None).rng(1, 0)
    strings, values = lockstep.first_generations(rng, 500)
    best = values.max(axis=1)
    for _ in range(5):
        strings, values = lockstep.next_generations(rng, strings, values)
        best = np.maximum(best, values.max(axis=1))
    assert (problem.fitness(lockstep.members(strings)) == values.ravel()).all()
    assert_same_law(best.astype(float), sim.run(ea, problem, 500, budget=60).best_fitness)
