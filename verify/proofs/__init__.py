"""A user's level-based proof against their algorithm: its premises, and then its conclusion."""

from dataclasses import field, replace
from functools import wraps
from typing import Any

import numpy as np

import sim
from sim.external import as_problem
from sim.limits import MAX_RUNS
from theory import EA, UMDA, Algorithm, Bitwise, LevelProof, Sampler
from theory.model.problems import Population, Problem
from theory.model.problems.problem import all_strings
from theory.runtime.proofs.proof import short_name
from theory.support.arguments import integer, is_symbolic, rational
from theory.support.display import Table, digits
from theory.support.progress import Progress, watched
from verify.bounds import PATIENCE, BoundVerdict, judge
from verify.levels import LevelMap, Partition, StringSampler, as_ranges, as_text
from verify.proofs.probes import Experiment, Probe, Stock, described, planned, population_of
from verify.verdicts import Evidence, Kind, Status, Verdict

MAX_N = 200
MAX_BITS = 5 * 10**7  # in a population
MAX_LISTED_N = 14  # up to here, the hostile strings are chosen from all
FIRST_STRINGS = 1000
#: The work allowed at an effort of 1, in bits. A child and a generation have costs of their own.
WORK, CHILD_WORK, GENERATION_WORK = 4 * 10**9, 10, 10**4
RUN_SHARE = 20  # one run may take this part of the work

FALSE_ALARMS = "A true proof is refuted with a chance of at most two in a million."
SHARED_NOISE = (
    "The chances are averages over the noise. Children of one generation share their parents' "
    "noisy values, so they are not quite independent, as the theorem assumes."
)
FRESH_STATE = "The sampler was tested only in its first state, and the conditions must hold in all."


class ProofVerdict(Verdict):
    """``premises`` is the status of (G1) and (G2), and ``conclusion`` the verdict of the runs.

    Where a ``condition`` is refuted, it is so at ``level``, for a ``population`` of parents.
    ``share`` is the γ of (G2), or γ0 for (G1). ``untested`` lists the levels that make the verdict
    inconclusive.
    """

    premises: Status = Status.REFUTED
    condition: str | None = None
    level: int | None = None
    share: float | None = None
    population: Population | None = field(default=None, compare=False)
    untested: tuple[int, ...] = ()
    conclusion: BoundVerdict | None = None

    def table(self) -> Table:
        rows = [("verdict", str(self.status)), ("premises", str(self.premises))]
        if self.tightness:
            rows.append(("closest", self.tightness))
        if self.conclusion is not None:
            rows.append(("conclusion", str(self.conclusion.status)))
            rows.append(("bound", f"{self.conclusion.bound.text} (given the premises)"))
            if self.conclusion.mean:
                mean = f"{self.conclusion.mean} (estimate, 95% interval, from the lowest level)"
                rows.append(("mean runtime", mean))
        return Table(self.statement, rows, notes=[self.detail, FALSE_ALARMS])


def broken(verdict: ProofVerdict, probe: Probe, experiment: Experiment) -> ProofVerdict:
    """The verdict with a probe that refutes a premise."""
    parents = described(probe.groups, experiment.partition)
    population = population_of(probe.groups)
    verdict = replace(verdict, level=probe.level, share=probe.share, population=population)
    if experiment.shows_dependence(probe):
        detail = (
            "The theorem needs the children of a generation to be independent, and they are not. "
            f"From {probe.hits.min()} to {probe.hits.max()} of {probe.lam} were above level "
            f"{probe.level}, with these parents: {parents}."
        )
        return replace(verdict, condition="independence", detail=detail)
    share = "γ" if probe.condition == "G2" else "γ0"
    measured = f"{probe.chance} (95% interval)"
    if experiment.is_noisy:
        measured = f"{digits(probe.chance.value, 4)} (an average over the noise)"
    detail = (
        f"({probe.condition}) fails at j = {probe.level}, {share} = {digits(probe.share, 4)}. "
        f"It claims that a child is on level {probe.level + 1} or above with a chance of at least "
        f"{digits(probe.claimed, 4)}. The measured chance is {measured}, with these parents: "
        f"{parents}."
    )
    return replace(verdict, condition=probe.condition, detail=detail)


def unbroken(verdict: ProofVerdict, experiment: Experiment) -> ProofVerdict:
    """The verdict where no premise was refuted: how much was tested, and how hard."""
    probes, algorithm = experiment.probes, experiment.algorithm
    tested = [probe for probe in probes if probe.is_tested]
    unfound = sorted(set(range(experiment.partition.top)) - {probe.level for probe in probes})
    unresolved = sorted({probe.level for probe in probes if not probe.is_tested})
    doubts = []
    if unfound:
        doubts.append(
            f"No string other than an optimum was found on the levels {as_ranges(unfound)}: "
            "check m and level_of, or give a sampler that finds some."
        )
    if unresolved:
        doubts.append(
            f"On the levels {as_ranges(unresolved)}, there were too few children to test a chance "
            "so small or so close to the claim: raise effort, or lower n or λ."
        )
    if isinstance(algorithm, Sampler) and algorithm.state is not None:
        doubts.append(FRESH_STATE)
    notes = [f"(G1) and (G2) withstood {len(tested)} hostile populations.", *_resolution(tested)]
    if experiment.is_noisy:
        notes.append(SHARED_NOISE)
    status = Status.INCONCLUSIVE if doubts else Status.CONSISTENT
    detail, untested = " ".join(notes + doubts), tuple(sorted(unfound + unresolved))
    verdict = replace(verdict, status=status, premises=status, detail=detail)
    return replace(verdict, tightness=_closest(tested), untested=untested)


def _resolution(tested: list[Probe]) -> list[str]:
    """The shortfall that 95% intervals allow, where a claim is not clearly exceeded."""
    least = min((x.chance.low / x.claimed for x in tested if not x.is_clearly_met), default=1)
    if least >= 1:
        return []
    return [f"Some chances are too close to tell, and may be {int(100 * least)}% of the claim."]


def _closest(tested: list[Probe]) -> str:
    """The probe that is closest to its claim, allowing for the error of those with few hits."""
    ratios = [(x, x.hits.sum() / x.promised) for x in tested if x.promised > 0]
    if not ratios:
        return ""
    probe, ratio = min(ratios, key=lambda x: x[1] * (1 + 2 / x[0].hits.sum() ** 0.5))
    return f"({probe.condition}) at j = {probe.level}, measured/claimed = {digits(ratio, 3)}"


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

    A level that could not be tested makes the verdict inconclusive. A true proof is refuted with a
    chance of at most two in a million: one for the premises, and one for the runs.

    Parameters
    ----------
    proof : LevelProof
        Its symbols named n, lam and chi take their values from the problem and the algorithm.
    algorithm : EA, UMDA or Sampler
        With any selection, and crossover too. A Sampler must return λ strings in every step.
    problem : Problem
        It may be noisy.
    level_of : callable
        Maps the rows of a matrix of strings to the levels 0 to m − 1.
    sampler : callable, optional
        ``sampler(rng, count)`` adds strings to those that a search finds on each level.
    effort : number
        Scales the number of children that may be made.
    runs, seed, progress
        As in `check_bound`.

    Examples
    --------
    >>> from theory import LeadingOnes, Truncation
    >>> ea, problem = EA(Truncation(ratio=8), lam=1000), LeadingOnes(n=8)
    >>> proof = LevelProof("classic", m=9, z=1 / 8, delta=1, gamma0=1 / 8, lam=1000)
    >>> verdict = check_proof(proof, ea, problem, level_of=problem.fitness)
    >>> print(verdict.status, verdict.condition)
    refuted G1
    """
    problem = as_problem(problem)
    algorithm = _with_lam_children(algorithm)
    proof = _with_numbers(proof, algorithm, problem)
    work = WORK * rational("effort", effort, above=0, most=10**4)
    generations = int(work / (algorithm.lam * (problem.n + CHILD_WORK) + GENERATION_WORK))
    runs, seed = integer("runs", runs, least=1, most=MAX_RUNS), integer("seed", seed, least=0)
    rng = np.random.default_rng(seed)
    partition = Partition(problem, level_of, int(proof.m) - 1)
    about = f"Your proof, for {algorithm} on {problem}", "your proof", Kind.FINITE_BOUND
    verdict = ProofVerdict(*about, Evidence.SIMULATION, Status.REFUTED)
    pool = _on_every_level(partition, algorithm, sampler, rng)
    stock = Stock(pool, partition, rng)
    if len(false_optima := stock.strings[stock.level == partition.top]):
        detail = f"The last level must hold only optima, unlike {as_text(false_optima[0])}."
        return replace(verdict, detail=detail, level=partition.top)
    experiment = Experiment(planned(proof, stock), algorithm, partition, generations, rng)
    with watched(progress) as report:
        if breach := experiment.find_breach(report):
            return broken(verdict, breach, experiment)
        verdict, bound = unbroken(verdict, experiment), proof.at()
        if not bound.applies:
            detail = f"{verdict.detail} But there is no bound for runs to test. {bound.reason}"
            status = Status.NOT_APPLICABLE if verdict else verdict.status
            return replace(verdict, status=status, detail=detail)
        affordable = max(1, generations // RUN_SHARE) * algorithm.lam
        budget = algorithm.lam + int(min(PATIENCE * float(bound), affordable))
        # The bound holds from any start, and a random one may well hold an optimum already.
        start = stock.lowest()[0]
        simulated = sim.run(algorithm, problem, runs, seed, budget, start=start, progress=report)
    conclusion = judge(bound, simulated, optimum_seen=bool(partition.is_optimal(pool).any()))
    if conclusion:
        return replace(verdict, conclusion=conclusion)
    detail = f"{verdict.detail} {conclusion.detail}"
    if conclusion.status is Status.INCONCLUSIVE and conclusion.mean is None:
        detail += " A greater effort allows longer runs."
    return replace(verdict, status=conclusion.status, detail=detail, conclusion=conclusion)


def _with_lam_children(algorithm: Any) -> Algorithm:
    """The algorithm, which is refused as soon as a generation is not λ new strings."""
    needed = "a level-based theorem needs a whole new population of λ strings in each generation"
    if isinstance(algorithm, EA | UMDA):
        return algorithm
    if not isinstance(algorithm, Sampler):
        raise ValueError(f"{needed}, as from an EA, the UMDA or a Sampler, not {algorithm!r:.80}")

    @wraps(algorithm.step)
    def step(*arguments: Any) -> Any:
        children = algorithm.step(*arguments)
        if np.ndim(children) == 2 and len(children) != algorithm.lam:
            raise ValueError(f"{needed}, but a step of {algorithm} returned {len(children)}")
        return children

    return replace(algorithm, step=step)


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
        raise ValueError(f"the proof is for λ = {proof.lam}, but the algorithm for {algorithm.lam}")
    return proof


def _on_every_level(partition: Partition, algorithm: Any, sampler: Any, rng: Any) -> Population:
    """All strings if they are few, and otherwise those that a search finds."""
    n = partition.problem.n
    if n <= MAX_LISTED_N:
        return all_strings(n).astype(np.int8)
    pool: Population = rng.integers(2, size=(FIRST_STRINGS, n), dtype=np.int8)
    if sampler:
        pool = np.concatenate([pool, partition.drawn(sampler, FIRST_STRINGS, rng)])
    pool = partition.completed(pool, rng)
    if partition.missing(pool):  # the algorithm itself may get further than the search
        seen = partition.visited(algorithm, int(rng.integers(2**62)), runs=1)
        pool = partition.completed(np.concatenate([pool, seen]), rng)
    return pool
