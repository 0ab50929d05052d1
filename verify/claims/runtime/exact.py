"""What is exact: the engines against their algorithms, and the runtimes of single parents.

If the simulator were not the algorithm, no other verdict would mean anything.
"""

import math
from itertools import product
from typing import Any

import numpy as np
from scipy import stats

import sim
import theory
from theory import EA, Jump, LeadingOnes, OneMax, OnePlusOne, PowerLaw, Tournament, Unitation
from theory.model.algorithms import Algorithm
from theory.model.mutations import Mutation
from theory.model.problems import Problem
from theory.support.display import digits
from verify.claims import DANG, OURS, Evidence, Kind, Lab, Outcome, claim, span
from verify.statistics import ALPHA, mean

_OWN_SELECTIONS = (theory.Ranking(lambda g: (g + g**0.5) / 2), theory.Ranking(lambda g: g**2))


def tiny_case(rng: np.random.Generator) -> tuple[EA, Problem]:
    """A setting that the exact chain solves. It may be deceptive, with ties or several optima."""
    n = int(rng.integers(1, 6))
    selections = [
        PowerLaw(round(rng.uniform(0.05, 0.95), 2)),
        theory.Tournament(int(rng.integers(1, 9))),
        theory.LinearRanking(round(rng.uniform(1.05, 2), 2)),
        theory.Truncation(round(rng.uniform(1, 6), 1)),
        theory.ExponentialRanking(round(rng.uniform(0.5, 8), 1)),
        *_OWN_SELECTIONS,
    ]
    problems = [
        Unitation(rng.permutation(n + 1)),
        Unitation(rng.integers(0, 3, n + 1)),
        OneMax(n),
        Jump(n, int(rng.integers(1, n + 1))),
        LeadingOnes(min(n, 3)),
        theory.BinVal(min(n, 3)),
    ]
    problem = _one_of(rng, problems)
    lam = int(rng.integers(1, 5 if problem.by_ones is None else 8))
    return EA(_one_of(rng, selections), lam, mutation=tiny_mutation(rng, problem.n)), problem


def tiny_mutation(rng: np.random.Generator, n: int) -> Mutation:
    """Bitwise mutation half of the time, and otherwise any other that n bits allow."""
    if n == 1 or rng.random() < 0.5:
        share = rng.choice([1, rng.uniform(0.01, 1), rng.uniform(0.01, 0.3)])
        return theory.Bitwise(max(0.01, round(n / 2 * share, 2)))
    weights = rng.integers(0, 4, n + 1) + np.eye(n + 1, dtype=int)[rng.integers(1, n + 1)]
    others = [
        theory.HeavyTailed(round(rng.uniform(1.1, 4), 1)),
        theory.Flips(int(rng.integers(1, 3))),
        theory.FlipLaw(weights.tolist()),
    ]
    return _one_of(rng, others)


def _one_of(rng: np.random.Generator, choices: list[Any]) -> Any:
    return choices[rng.integers(len(choices))]


@claim(DANG, Kind.IDENTITY, Evidence.COMPUTATION)
def selections_are_their_beta(lab: Lab) -> Outcome:
    """Each selection's β is what its literal procedure gives."""
    lam, ranks = 6, np.arange(1, 7)
    winners = [min(drawn) for drawn in product(ranks, repeat=3)]
    # Linear ranking with η = 1.4 is a 2-tournament 40% of the time, and otherwise a blind draw.
    duels = np.bincount([min(drawn) for drawn in product(ranks, repeat=2)])[1:] / lam**2
    uniform = (np.arange(10**6) + 0.5) / 10**6
    literal = {
        Tournament(3): np.bincount(winners)[1:] / lam**3,
        theory.LinearRanking(1.4): 0.4 * duels + 0.6 / lam,
        theory.Truncation(3): (ranks <= 2) / 2,
        PowerLaw(0.4): np.bincount((lam * uniform ** (1 / 0.4)).astype(int)) / len(uniform),
    }
    said = [[selection.probability(rank, lam) for rank in ranks.tolist()] for selection in literal]
    error = np.abs(np.array(said, float) - list(literal.values())).max()
    detail = "Every tournament among six members is counted, with replacement."
    return Outcome(error < 2e-6, f"error {digits(error, 2)}", detail)


def _offspring(ea: EA, fitness: list[int], engine: str, repeats: int, seed: int) -> np.ndarray:
    """For many broods, the number of children of each member. Member i has i ones."""
    parents = np.tri(ea.lam, ea.lam, -1, dtype=np.int8)
    problem = Unitation([*fitness, max(fitness) + 1])
    children = sim.generation(ea, problem, parents, seed, engine, repeats).sum(axis=-1)
    return (children[..., None] == np.arange(ea.lam)).sum(axis=1)


@claim(OURS, Kind.IDENTITY, Evidence.SIMULATION)
def ties_break_at_every_draw(lab: Lab) -> Outcome:
    """Both engines select as real tournaments do, and break ties at every draw."""
    fitness, p_values = [1, 2, 2, 0, 2], []
    chances = np.zeros(5)
    for drawn in product(range(5), repeat=3):
        best = [member for member in drawn if fitness[member] == max(fitness[i] for i in drawn)]
        np.add.at(chances, best, 1 / (len(best) * 5**3))
    # The bit engine draws few large groups in another way, so copies of the five follow.
    for engine, copies in (("histogram", 1), ("bits", 1), ("bits", 30)):
        ea, repeats = EA(Tournament(3), lam=5 * copies, chi=1e-12), 30_000 // copies
        offspring = _offspring(ea, fitness * copies, engine, repeats, lab.seed)
        # An order among ties that lasted a generation would keep the means, but not these laws.
        for member, least in product(range(5), (1, 4)):
            hits = int(np.sum(offspring[:, member] >= least))
            expected = stats.binom.sf(least - 1, ea.lam, chances[member] / copies)
            p_values.append(stats.binomtest(hits, repeats, expected).pvalue)
    detail = "The law of each member's number of children, in 1000 to 30,000 generations."
    return Outcome(np.min(p_values) > ALPHA, f"least p {digits(min(p_values), 2)}", detail)


@claim(OURS, Kind.IDENTITY, Evidence.SIMULATION)
def engines_match_the_exact_chain(lab: Lab) -> Outcome:
    """Both engines have the runtime of the exact population chain."""
    ea = EA(PowerLaw(0.5), lam=4, chi=1)
    own = theory.Objective(3, lambda x: x @ [4, 1, 2], optimum=7)
    cases = [
        (ea, Jump(5, 2), "histogram", 3000),
        (EA(Tournament(2), lam=5, chi=0.5), Unitation([0, 0, 0, 0, 1]), "bits", 3000),
        (ea, OneMax(4), "histogram", 3000),
        (ea, LeadingOnes(3), "bits", 3000),
        (ea, own, "bits", 500),
    ]
    pairs = [
        (sim.exact_runtime(x, problem), sim.run(x, problem, runs, lab.seed, engine=engine))
        for x, problem, engine, runs in cases
    ]
    detail = "On five tiny cases, where one generation more or less is a large error."
    return _means_agree(pairs, detail)


def _means_agree(pairs: list[tuple[float, sim.Runs]], detail: str) -> Outcome:
    """Whether runs have their exact mean. The level is stricter than usual, for the skew."""
    agree = all(exact in mean(runs.runtime, 1 - ALPHA / 100) for exact, runs in pairs)
    error = max(abs(runs.runtime.mean() / exact - 1) for exact, runs in pairs)
    return Outcome(agree, f"within {error:.1%}", detail)


@claim("Böttcher et al. 2010", Kind.IDENTITY, Evidence.SIMULATION)
def hill_climber_is_exact(lab: Lab) -> Outcome:
    """The (1+1) EA has its exact runtimes."""
    pairs = [
        (float(theory.one_plus_one_runtime(x)), sim.run(OnePlusOne(), x, 4000, lab.seed))
        for x in (LeadingOnes(20), OneMax(20), Jump(10, 2))
    ]
    detail = "The closed form on LeadingOnes, and the exact chain on OneMax and Jump."
    return _means_agree(pairs, detail)


#: 1/ln(e/(e−1)): the children that the (1,λ) EA needs for each unit of ln n.
THRESHOLD_SLOPE = 1 / math.log(math.e / (math.e - 1))


def _exact(algorithm: Algorithm, problem: Problem) -> float:
    return float(theory.runtime_bound(algorithm, problem, "exact"))


@claim(OURS, Kind.IDENTITY, Evidence.SAMPLING)
def single_parents_are_exact(lab: Lab) -> Outcome:
    """With a single parent, both sides are the exact E[T]."""
    rng, faults, cases = np.random.default_rng(lab.seed), [], 400 if lab.full else 60
    for _ in range(cases):
        n, lam = int(rng.integers(2, 16)), int(rng.integers(1, 9))
        mutation = tiny_mutation(rng, n)
        tied = theory.Unitation(rng.integers(0, 5, n + 1))
        choices = [
            (theory.MuPlusLambda(1, lam, mutation), tied),
            (theory.OneCommaLambda(lam, mutation), tied),
            (EA(theory.Truncation(lam), lam, mutation), theory.Unitation(rng.permutation(n + 1))),
        ]
        algorithm, problem = _one_of(rng, choices)
        least, most = theory.runtime_enclosure(algorithm, problem).mean
        true = sim.exact_runtime(algorithm, problem)
        if not all(math.isclose(end, true, rel_tol=1e-8) for end in (least, most)):
            faults.append(f"{algorithm} on {problem}: {least} to {most}, against {true}.")
    scale = f"{cases} random cases, against the simulator's own exact chain."
    detail = " ".join(faults[:3]) or scale
    return Outcome(not faults, "to 1e-8", detail)


@claim("Rowe and Sudholt 2014", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def comma_threshold(lab: Lab) -> Outcome:
    """On OneMax, the (1,λ) EA is efficient from λ = log_(e/(e−1)) n, and not well below that."""
    lengths = (25, 50, 100, 200, *([400, 800] if lab.full else []))
    above: list[float] = []
    below: list[float] = []
    for n in lengths:
        threshold = THRESHOLD_SLOPE * math.log(n)
        for ratios, lam in ((above, math.ceil(threshold)), (below, math.floor(0.4 * threshold))):
            comma, plus = theory.OneCommaLambda(lam), theory.MuPlusLambda(1, lam)
            ratios.append(_exact(comma, OneMax(n)) / _exact(plus, OneMax(n)))
    is_shown = max(above) < 1.1 and below[-1] > lengths[-1] ** 2 > below[0]
    detail = (
        f"Exact runtimes at n = {', '.join(map(str, lengths))}. At 0.4 of that λ, the ratio to "
        f"the (1+λ) EA is {', '.join(digits(x, 2) for x in below)}. No finite n could refute this."
    )
    return Outcome(is_shown, f"(1,λ)/(1+λ) ≤ {digits(max(above), 3, 'up')} there", detail)


@claim("Doerr et al. 2017", Kind.ASYMPTOTIC, Evidence.ENCLOSURE)
def heavy_tails_gain_on_jump(lab: Lab) -> Outcome:
    """On Jump, heavy-tailed mutation is within O(r^(exponent − 1/2)) of the best rate, and gains
    r^Θ(r) on the rate 1/n.
    """
    n, exponent, gaps = 100, 1.5, (3, 5, 10, 20)
    gains, prices = [], []
    for r in gaps:
        mutations = (1, theory.HeavyTailed(exponent), r)
        usual, heavy, tuned = (_exact(OnePlusOne(x), Jump(n, r)) for x in mutations)
        gains.append(usual / heavy)
        prices.append(heavy / tuned / r ** (exponent - 0.5))
    least_gains = [(r / math.e) ** r / r ** (exponent - 0.5) for r in gaps]
    is_shown = max(prices) < 1.5 * min(prices) and all(np.greater(gains, least_gains))
    return Outcome(
        is_shown,
        f"constant {span(prices, 2)}",
        f"Exact runtimes of the (1+1) EA at n = {n}, with the exponent {exponent}, against χ = r. "
        f"At r = {', '.join(map(str, gaps))} it is {', '.join(digits(x, 2) for x in gains)} "
        "times as fast as χ = 1. No finite n could refute this.",
    )
