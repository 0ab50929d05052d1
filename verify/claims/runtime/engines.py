"""The simulator is the algorithm. If it were not, no other verdict would mean anything."""

from itertools import product

import numpy as np
from scipy import stats

import sim
import theory
from theory import EA, Jump, LeadingOnes, Objective, OneMax, PowerLaw, Tournament, Unitation
from theory.support.display import digits
from verify import statistics
from verify.claims import DANG, OURS, Evidence, Kind, Lab, Outcome, claim
from verify.statistics import ALPHA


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
    error = max(
        abs(selection.probability(rank, lam) - chances[rank - 1])
        for selection, chances in literal.items()
        for rank in ranks.tolist()
    )
    return Outcome(
        error < 2e-6,
        f"error {digits(error, 2)}",
        "Every tournament among six members is counted, with replacement.",
    )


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
    return Outcome(
        min(p_values) > ALPHA,
        f"least p {digits(min(p_values), 2)}",
        "The law of each member's number of children, in 1000 to 30,000 generations.",
    )


@claim(OURS, Kind.IDENTITY, Evidence.SIMULATION)
def engines_match_the_exact_chain(lab: Lab) -> Outcome:
    """Both engines have the runtime of the exact population chain."""
    ea, own = EA(PowerLaw(0.5), lam=4, chi=1), Objective(3, lambda x: x @ [4, 1, 2], optimum=7)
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
    agree = all(exact in statistics.mean(runs.runtime, 1 - ALPHA / 100) for exact, runs in pairs)
    error = max(abs(runs.runtime.mean() / exact - 1) for exact, runs in pairs)
    return Outcome(agree, f"within {error:.1%}", detail)


@claim("Böttcher et al. 2010", Kind.IDENTITY, Evidence.SIMULATION)
def hill_climber_is_exact(lab: Lab) -> Outcome:
    """The (1+1) EA has its exact runtimes."""
    pairs = [
        (float(theory.one_plus_one_runtime(x)), sim.run(theory.OnePlusOne(), x, 4000, lab.seed))
        for x in (LeadingOnes(20), OneMax(20), Jump(10, 2))
    ]
    detail = "The closed form on LeadingOnes, and the exact chain on OneMax and Jump."
    return _means_agree(pairs, detail)
