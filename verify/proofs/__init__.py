"""A user's level-based proof against their algorithm: its premises, and then its conclusion."""

from dataclasses import replace
from typing import Any

import numpy as np

import sim
from sim.external import as_problem
from sim.limits import MAX_RUNS
from theory import EA, UMDA, Bitwise, LevelProof, Sampler
from theory.model.algorithms import Algorithm
from theory.model.problems import Population, Problem
from theory.model.problems.problem import all_strings
from theory.runtime.proofs.proof import short_name
from theory.support.arguments import integer, is_symbolic, rational
from theory.support.display.bar import watched
from theory.support.progress import Progress
from verify.bounds import judge
from verify.bounds.evidence import PATIENCE
from verify.levels.strings import LevelMap, Partition, StringSampler, as_text, sampled, visited
from verify.proofs.conditions import Experiment, planned
from verify.proofs.populations import Stock
from verify.proofs.verdict import ProofVerdict, broken, concluded, unbroken, without_bound
from verify.verdicts import Kind, Method, Status

MAX_N = 200
MAX_BITS = 5 * 10**7  # in a population
MAX_LISTED_N = 14  # up to here, the hostile strings are chosen from all
FIRST_STRINGS = 1000
#: The work allowed at an effort of 1, in bits. A child and a generation have costs of their own.
WORK, CHILD_WORK, GENERATION_WORK = 4 * 10**9, 10, 10**4
RUN_SHARE = 20  # one run may take this part of the work


def check_proof(
    proof: LevelProof,
    algorithm: Algorithm,
    problem: Any,
    level_of: LevelMap,
    *,
    sampler: StringSampler | None = None,
    effort: Any = 1,
    runs: int = 30,
    seed: int = 1,
    progress: Progress | None = None,
) -> ProofVerdict:
    """Test (G1) and (G2) of a level-based proof on hostile populations, and its bound by runs.

    The algorithm is an EA, with crossover or noise too, the UMDA, or a `Sampler`. ``level_of`` maps
    the rows of a matrix of strings to the levels 0 to m − 1. Symbols named n, lam and chi take
    their values from the problem and the algorithm. Strings are found by a search, to which
    ``sampler(rng, count)`` may add. ``effort`` scales the number of children that may be made.

    A level that could not be tested makes the verdict inconclusive. A true proof is refuted with a
    chance of at most two in a million: one for the premises, and one for the runs.

    >>> from theory import LeadingOnes, Truncation
    >>> ea, problem = EA(Truncation(ratio=8), lam=1000), LeadingOnes(n=8)
    >>> proof = LevelProof("classic", m=9, z=1 / 8, delta=1, gamma0=1 / 8, lam=1000)
    >>> verdict = check_proof(proof, ea, problem, level_of=problem.fitness)
    >>> print(verdict.status, verdict.condition)
    refuted G1
    """
    problem = as_problem(problem)
    proof = _with_numbers(proof, _require_sampling(algorithm), problem)
    work = WORK * rational("effort", effort, above=0, most=10**4)
    generations = int(work / (algorithm.lam * (problem.n + CHILD_WORK) + GENERATION_WORK))
    runs, seed = integer("runs", runs, least=1, most=MAX_RUNS), integer("seed", seed, least=0)
    rng = np.random.default_rng(seed)
    partition = Partition(problem, level_of, int(proof.m) - 1)
    statement = f"Your proof, for {algorithm} on {problem}"
    verdict = ProofVerdict(
        statement, "your proof", Kind.FINITE_BOUND, Method.SIMULATION, Status.REFUTED
    )
    pool = _strings_on_every_level(partition, algorithm, sampler, rng)
    stock = Stock.grown_from(pool, partition, rng)
    if len(false_optima := stock.strings[stock.level == partition.top]):
        detail = f"The last level must hold only optima, unlike {as_text(false_optima[0])}."
        return replace(verdict, detail=detail, level=partition.top)
    experiment = Experiment(planned(proof, stock), algorithm, partition, generations, rng)
    with watched(progress) as report:
        if breach := experiment.find_breach(report):
            return broken(verdict, breach, experiment)
        verdict, bound = unbroken(verdict, experiment), proof.at()
        if not bound.applies:
            return without_bound(verdict, bound)
        affordable = max(1, generations // RUN_SHARE) * algorithm.lam
        budget = algorithm.lam + int(min(PATIENCE * float(bound), affordable))
        # The bound holds from any start, and a random one may well hold an optimum already.
        start = stock.lowest()[0]
        simulated = sim.run(algorithm, problem, runs, seed, budget, start=start, progress=report)
    has_optimum = bool(partition.is_optimal(pool).any())
    return concluded(verdict, judge(bound, simulated, optimum_seen=has_optimum))


def _require_sampling(algorithm: Any) -> Algorithm:
    if not isinstance(algorithm, EA | UMDA | Sampler):
        raise ValueError(
            "algorithm must sample a whole new population from the last one, as an EA, the UMDA "
            f"and a Sampler do, not {algorithm!r:.80}"
        )
    return algorithm


def _with_numbers(proof: Any, algorithm: Algorithm, problem: Problem) -> LevelProof:
    if not isinstance(proof, LevelProof):
        raise ValueError(f"proof must be a LevelProof, not {proof!r:.60}")
    if is_symbolic(algorithm, problem):
        raise ValueError(f"runs need numbers, not the symbols in {algorithm} on {problem}")
    n = integer("n", problem.n, most=MAX_N)
    known: dict[str, Any] = {"n": n, "lam": integer("lam", algorithm.lam, most=MAX_BITS // n)}
    if isinstance(algorithm.mutation, Bitwise):
        known["chi"] = algorithm.mutation.chi
    names = set(map(short_name, proof.free_symbols))
    if unknown := ", ".join(sorted(names - known.keys())):
        raise ValueError(f"proof needs numbers for {unknown}: give them with proof.subs(…)")
    proof = proof.subs({name: known[name] for name in names})
    if int(proof.lam) != algorithm.lam:
        raise ValueError(
            f"the proof is for λ = {proof.lam}, but the algorithm has λ = {algorithm.lam}"
        )
    return proof


def _strings_on_every_level(
    partition: Partition,
    algorithm: Algorithm,
    sampler: StringSampler | None,
    rng: np.random.Generator,
) -> Population:
    n = partition.problem.n
    if n <= MAX_LISTED_N:
        return all_strings(n).astype(np.int8)
    pool: Population = rng.integers(2, size=(FIRST_STRINGS, n), dtype=np.int8)
    if sampler:
        pool = np.concatenate([pool, sampled(sampler, FIRST_STRINGS, n, rng)])
    pool = partition.completed(pool, rng)
    if partition.missing(pool):  # the algorithm itself may get further than the search
        seen = visited(partition.problem, algorithm, int(rng.integers(2**62)), runs=1)
        pool = partition.completed(np.concatenate([pool, seen]), rng)
    return pool
