"""Claims on SparseLocalOpt: Dang et al. 2022, Theorems 9 to 11 and Figure 1.

The formulas are written out again here, on purpose: a fault in `theory` must not agree with itself.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations, count, pairwise, product
from typing import Any

import mpmath
import numpy as np
import sympy
from scipy import optimize

import sim
import theory
from theory import EA, Objective, PowerLaw, Ranking, Selection, Sparsity, Tournament, Truncation
from theory.model.problems import Population
from theory.sparse import constraints, power_law
from theory.support.display import digits
from theory.support.progress import counted
from theory.symbols import c, chi, gamma
from verify import statistics
from verify.claims import DANG, Evidence, Kind, Lab, Outcome, Status, claim, status_of, worst_of
from verify.statistics import ALPHA, Estimate

POWER_LAWS = (PowerLaw(0.3), PowerLaw(0.5), PowerLaw(0.9))
TOURNAMENTS = (Tournament(2), Tournament(4))
SELECTIONS = (*POWER_LAWS, *TOURNAMENTS)


@cache
def curves(lab: Lab) -> dict[Selection, list[Sparsity]]:
    """Certified points for each selection, at the same values of α."""
    steps = 100 if lab.full else 40
    selections = counted(lab.progress, "Figure 1", SELECTIONS, len(SELECTIONS))
    return {x: [theory.max_sparsity(x, (i + 1) / steps) for i in range(steps)] for x in selections}


@cache
def crossings(lab: Lab) -> list[Sparsity]:
    """A tournament's supremum at each α where its curve crosses the largest exponent's."""

    def lead(alpha: float, tournament: Tournament) -> float:
        ours, theirs = (theory.max_sparsity(x, alpha).value for x in (POWER_LAWS[-1], tournament))
        return ours - theirs

    found = []
    for tournament in TOURNAMENTS:
        pairs = list(zip(curves(lab)[POWER_LAWS[-1]], curves(lab)[tournament], strict=True))
        for (a, b), (next_a, next_b) in pairwise(pairs):
            if (a.value > b.value) != (next_a.value > next_b.value):
                alpha = optimize.brentq(lead, a.alpha, next_a.alpha, (tournament,), xtol=1e-9)
                found.append(theory.max_sparsity(tournament, alpha))
    return found


def _leads(lab: Lab, winners: tuple[Selection, ...], losers: tuple[Selection, ...]) -> list[float]:
    """At each α, the least witness of the winners over the greatest ceiling of the losers."""
    found = curves(lab)
    return [
        min(found[x][i].lower for x in winners) / max(found[x][i].upper for x in losers)
        for i in range(len(found[winners[0]]))
    ]


@claim(f"{DANG}, Figure 1", Kind.EXPERIMENT, Evidence.ENCLOSURE)
def tournaments_beat_small_exponents(lab: Lab) -> Outcome:
    """Tournaments admit a greater ε than c = 0.3 and 0.5."""
    leads = _leads(lab, TOURNAMENTS, POWER_LAWS[:2])
    tightness = f"by a factor of {digits(min(leads), 3, 'down')} or more"
    detail = f"Witnesses against ceilings, at {len(leads)} values of α."
    return Outcome(min(leads) > 1, tightness, detail)


@claim(f"{DANG}, Figure 1", Kind.EXPERIMENT, Evidence.ENCLOSURE)
def large_exponent_beats_tournaments(lab: Lab) -> Outcome:
    """c = 0.9 admits a greater ε than tournaments for most α."""
    leads = _leads(lab, POWER_LAWS[-1:], TOURNAMENTS)
    wins = sum(lead > 1 for lead in leads)
    where = ", ".join(f"{x.selection} at α = {digits(x.alpha, 4)}" for x in crossings(lab))
    detail = f"Its curve crosses {where or 'neither'}."
    return Outcome(2 * wins > len(leads), f"at {wins} of {len(leads)} values of α", detail)


PERIOD = 41  # a prime: the positions of r < 41 flips sum to each of its residues equally often
N, EPSILON = 2 * PERIOD, f"1/{PERIOD}"
SETTINGS = ((Tournament(3), 1, 0.5), (PowerLaw(0.5), 2, 1))  # selection, χ, α
SMALL_SHARE = 200  # γ0λ
CHILDREN, BATCHES = 1_500_000, 3  # in batches, which take 40 MB each


@dataclass(frozen=True)
class Step:
    """The factor by which one generation changed a share, beside the theorem's limit for it."""

    constraint: str
    ea: EA
    limit: float
    factor: Estimate

    @property
    def status(self) -> Status:
        """Consistent only if the share is seen to move, and not seen to miss the limit."""
        low, high = self.factor.low, self.factor.high
        misses_limit = low > self.limit if self.constraint == "SM0" else high < self.limit
        return status_of(1 not in self.factor, misses_limit)


@cache
def steps(lab: Lab, constraint: str) -> list[Step]:
    """One `Step` for each selection, at a witness well inside the supremum."""
    return [_step(lab, constraint, *setting) for setting in SETTINGS]


def _step(lab: Lab, constraint: str, selection: Any, chi: int, alpha: float) -> Step:
    """What a constraint means: one simulated generation, from its worst population.

    The share in question sits on the string 0^n. All other members are half of the bits away or
    more, so none of their children joins it.
    """
    witness: Any = theory.escape_conditions(selection, chi, alpha, EPSILON, N).witness
    lam = math.ceil(SMALL_SHARE / witness.gamma0)
    above = int(witness.psi0 * lam) if constraint == "SM2b" else 0
    members = math.ceil(witness.psi0 * lam) if constraint == "SM0" else SMALL_SHARE
    ones = np.repeat([N // 2, 0, N], [above, members, lam - above - members])
    parents = np.arange(N) < ones[:, None]
    problem = Objective(N, lambda x: x[:, 0] - 2 * x[:, -1])  # ranks the three groups in that order
    ea, inside = EA(selection, lam, chi), _worst_set(constraint, alpha)
    seeds = np.random.SeedSequence([lab.seed, *constraint.encode()]).generate_state(BATCHES)
    repeats = math.ceil(CHILDREN / lam / BATCHES)
    batches = (sim.generation(ea, problem, parents, int(x), repeats=repeats) for x in seeds)
    hits = sum(inside(children).sum() for batch in batches for children in batch)
    share = statistics.share(hits, BATCHES * repeats * lam, 1 - ALPHA)
    factor = Estimate(*(x * lam / members for x in (share.value, share.low, share.high)))
    limit = 1 - float(witness.epsilon) if constraint == "SM0" else 1 + witness.delta
    return Step(constraint, ea, limit, factor)


def _worst_set(constraint: str, alpha: float) -> Callable[[Population], Any]:
    """The set around 0^n that is hardest on a constraint."""
    positions, ones = np.arange(N, dtype=np.float32), np.ones(N, np.float32)  # quick, and exact
    if constraint == "SM0":  # exactly the share ε of every sphere within reach
        return lambda x: ((x @ positions).astype(int) % PERIOD == 0) & (x @ ones < N // 4)
    free = int(alpha * N) if constraint == "SM2b" else 0  # αn neighbours, or the string alone
    return lambda x: x @ (ones + (positions >= free)) <= 1


def _outcome(lab: Lab, constraint: str) -> Outcome:
    found = steps(lab, constraint)
    closest = min(found, key=lambda x: abs(x.factor.value - x.limit))
    tightness = f"factor {digits(closest.factor.value, 4)}, limit {digits(closest.limit, 4)}"
    detail = " ".join(f"{x.ea}: factor {x.factor}, limit {digits(x.limit, 4)}." for x in found)
    return Outcome(worst_of(x.status for x in found), tightness, detail)


@claim(f"{DANG}, Theorem 9 (SM0)", Kind.FINITE_BOUND, Evidence.SIMULATION)
def sparse_share_shrinks(lab: Lab) -> Outcome:
    """A large share on a sparse set shrinks by 1 − ε."""
    return _outcome(lab, "SM0")


@claim(f"{DANG}, Theorem 9 (SM2a)", Kind.FINITE_BOUND, Evidence.SIMULATION)
def best_share_grows(lab: Lab) -> Outcome:
    """A small share at the top grows by 1 + δ."""
    return _outcome(lab, "SM2a")


@claim(f"{DANG}, Theorem 9 (SM2b)", Kind.FINITE_BOUND, Evidence.SIMULATION)
def dense_share_grows(lab: Lab) -> Outcome:
    """A small share in a dense valley grows by 1 + δ."""
    return _outcome(lab, "SM2b")


BITS, TRIALS = 6, 30
PLACES = 1 << np.arange(BITS)


def _literally(fitness: Any, level: Any) -> tuple[Any, ...]:
    strings = range(2**BITS)
    levels = {i: [x for x in strings if level[x] == i] for i in sorted(set(level))}
    pairs = tuple(
        (i, j)
        for i, j in combinations(levels, 2)
        if any(fitness[x] >= fitness[y] for x, y in product(levels[i], levels[j]))
    )

    def share(x: int, r: int, members: Any) -> Fraction:
        return Fraction(sum((x ^ y).bit_count() == r for y in members), math.comb(BITS, r))

    dense = [[x for x in strings if level[x] >= j] for j in {j for _, j in pairs}]
    sparse = {x for i, _ in pairs for x in levels[i]}
    fullest = {x: max(share(x, r, sparse) for r in range(1, BITS)) for x in strings}
    higher = [[(x ^ y).bit_count() for y in strings if level[y] > level[x]] for x in strings]
    return (
        pairs,
        min((share(x, 1, members) for members in dense for x in members), default=1),
        max((fullest[x] for x in sparse), default=0),
        BITS * max(fullest[x] for x in strings if x not in sparse),
        max(min(distances, default=0) for distances in higher),
    )


def _agrees(rng: np.random.Generator) -> bool:
    level = np.bitwise_count(np.arange(2**BITS)) + rng.choice([0, 1], 2**BITS, p=[0.9, 0.1])
    fitness = level + rng.choice([0, 1, 2], 2**BITS, p=[0.96, 0.02, 0.02])
    problem = Objective(BITS, lambda x: fitness[x @ PLACES])
    found = theory.deception(problem, lambda x: level[x @ PLACES])
    measured = (found.pairs, found.alpha, found.epsilon, found.inflow, found.distance)
    return measured == _literally(fitness.tolist(), level.tolist())


@claim(f"{DANG}, Definitions 5–8", Kind.IDENTITY, Evidence.SAMPLING)
def definitions_by_enumeration(lab: Lab) -> Outcome:
    """Density, sparsity and deceptive pairs follow their definitions."""
    rng = np.random.default_rng(lab.seed)
    agreed = sum(_agrees(rng) for _ in range(TRIALS))
    detail = (
        f"Random functions and partitions at n = {BITS}, against loops over all pairs of strings."
    )
    return Outcome(agreed == TRIALS, f"{agreed} of {TRIALS} equal", detail)


EXPONENTS, DENSITIES = (0.3, 0.5, 0.9), (0.025, 0.1, 0.5, 1)
SOLVED = ("SM0", "SM2a", "SM2b")


@cache
def solutions(lab: Lab) -> list[Sparsity]:
    """The solver's answer for each kind of selection, with two that are not concave."""
    selections = (
        PowerLaw(0.5),
        PowerLaw(0.9),
        Tournament(2),
        Tournament(4),
        theory.LinearRanking(1.5),
        theory.ExponentialRanking(3),
        Truncation(8),
        Ranking(lambda g: (g + g**0.5) / 2),
        Ranking(lambda g: g + sympy.sin(4 * sympy.pi * g) / 14),
        Ranking(lambda g: 0.6 * (1 - (1 - g) ** 4) + 0.4 * (g + sympy.sin(6 * sympy.pi * g) / 19)),
    )
    settings = ((0.5, None), (1, 100))
    return [theory.max_sparsity(x, alpha, n=n) for x, (alpha, n) in product(selections, settings)]


def _least_slack(selection: Any, alpha: Any, witness: theory.Witness, n: int | None) -> Any:
    """The least relative slack of the undivided constraints on a grid, in mpmath."""
    with mpmath.workdps(120):
        epsilon, rate, psi0, gamma0, delta = (mpmath.mpf(str(x)) for x in witness.record().values())
        beta = sympy.lambdify(gamma, selection.formula, "mpmath")
        p0 = mpmath.exp(-rate) if n is None else (1 - rate / n) ** n
        kept = p0 * (1 + mpmath.mpf(str(alpha)) * rate)
        ratios = [
            g / (epsilon / (1 - epsilon) + p0) / beta(g) for g in mpmath.linspace(psi0, 1, 99)
        ]
        for g in (gamma0, gamma0 / 1000):
            ratios.append(beta(g) * p0 / (g * (1 + delta)))
            rises = (beta(psi + g) - beta(psi) for psi in mpmath.linspace(0, psi0, 30))
            ratios.append(min(rises) * kept / (g * (1 + delta)))
        return min(ratios) - 1


@claim(f"{DANG}, Theorem 9", Kind.FINITE_BOUND, Evidence.COMPUTATION)
def witnesses_meet_the_theorem(lab: Lab) -> Outcome:
    """Each witness meets (SM0), (SM2a) and (SM2b)."""
    found = [
        _least_slack(x.selection, x.alpha, x.witness, x.n) for x in solutions(lab) if x.witness
    ]
    slack = min(found)
    holds = all(x >= 0 for x in found) and all(x.certified for x in solutions(lab))
    detail = f"{len(found)} witnesses, put into the undivided constraints at 120 digits."
    return Outcome(holds, f"least slack {digits(slack, 2)}", detail)


def _brute_force(solution: Sparsity) -> float:
    """The greatest ε on a grid of χ and ψ0, from differences of β alone."""
    shares = np.linspace(0, 1, 200_001) ** 2
    beta = solution.selection.cumulative(shares)
    flattest = np.minimum.accumulate(np.diff(beta) / np.diff(shares))
    thinnest = np.minimum.accumulate((shares[1:] / beta[1:])[::-1])[::-1]
    rate, n = np.linspace(0, 8, 200_000), solution.n
    p0 = np.exp(-rate) if n is None else (1 - rate / n) ** n
    psi0 = np.searchsorted(-flattest, -1 / (p0 * (1 + solution.alpha * rate))) - 3
    odds = np.max(thinnest[psi0] - p0, where=(psi0 >= 0) & (p0 * flattest[0] > 1), initial=0)
    return float(odds / (1 + odds))


@claim(f"{DANG}, Theorem 9", Kind.FINITE_BOUND, Evidence.COMPUTATION)
def nothing_lies_above_the_ceiling(lab: Lab) -> Outcome:
    """No ε above the ceiling is feasible; truncation admits none."""
    pairs = [(_brute_force(x), x.upper) for x in solutions(lab)]
    gap = max(1 - found / upper for found, upper in pairs if upper)
    holds = all(found <= upper for found, upper in pairs) and gap < 0.01
    detail = f"A search of a grid over χ and ψ0 in {len(pairs)} settings, concave or not."
    return Outcome(holds, f"grid within {gap:.2%}", detail)


@claim(f"{DANG}, Theorem 9", Kind.IDENTITY, Evidence.COMPUTATION)
def least_n_is_least(lab: Lab) -> Outcome:
    """The least n is where (SM2a) starts to hold."""

    def first(k: int, rate: float) -> int:
        return next(n for n in count(3) if k * (1 - rate / n) ** n > 1)

    rates = {2: 0.693, 3: 1.09812}
    found = {k: theory.least_n(Tournament(k), x, 0.5, 0.05) for k, x in rates.items()}
    return Outcome(
        found == {k: first(k, x) for k, x in rates.items()},
        f"n = {found[2]} and {found[3]}",
        "For the 2- and 3-tournament at the rates of the paper's experiments, α = 0.5, ε = 0.05.",
    )


@claim(f"{DANG}, Eqs. (2) and (3)", Kind.IDENTITY, Evidence.SYMBOLIC)
def equations_are_derived(lab: Lab) -> Outcome:
    """Eq. (2) and the best rate χ* follow from the constraints."""
    alpha, best = constraints.alpha, theory.optimal_chi(constraints.alpha, c)
    limit = power_law.odds_limit().subs(constraints.p0, sympy.exp(-chi))
    differences = (
        limit - (c * (1 + alpha * chi) - 1) * sympy.exp(-chi),
        best - ((alpha - 1) * c + 1) / (alpha * c),
        limit.subs(chi, best) - alpha * c * sympy.exp(-best),
    )
    detail = "sympy solves (SM0) and (SM2b) for the odds, and maximises them over χ."
    return Outcome(all(sympy.simplify(x) == 0 for x in differences), "exact", detail)


def _equation_2(alpha: float, exponent: float, rate: float, n: int | None = None) -> float:
    p0 = math.exp(-rate) if n is None else (1 - rate / n) ** n
    odds = (exponent * (1 + alpha * rate) - 1) * p0
    return odds / (1 + odds)


@claim(f"{DANG}, Eqs. (2) and (3)", Kind.IDENTITY, Evidence.ENCLOSURE)
def solver_meets_closed_form(lab: Lab) -> Outcome:
    """For the power law, the solver finds Eq. (2) at χ*."""
    errors, within = [], True
    for exponent, alpha in product(EXPONENTS, DENSITIES):
        best = theory.max_sparsity(PowerLaw(exponent), alpha)
        closed = _equation_2(alpha, exponent, theory.optimal_chi(alpha, exponent))
        within &= best.certified and best.lower <= closed <= best.upper
        errors += [
            abs(x / closed - 1) for x in (best.value, theory.power_law_sparsity(alpha, exponent))
        ]
    return Outcome(
        within and np.max(errors) < 1e-9,
        f"relative error {digits(max(errors), 2)}",
        f"{len(errors) // 2} pairs of c and α; each closed form lies between witness and ceiling.",
    )


@claim(f"{DANG}, Theorem 10", Kind.FINITE_BOUND, Evidence.ENCLOSURE)
def explicit_witness_holds(lab: Lab) -> Outcome:
    """Theorem 10's witness holds at its sufficient n."""
    holds, lengths = [], []
    for exponent, alpha, sigma in product(EXPONENTS, (0.1, 0.5, 1), (0.01, 0.5, 0.99)):
        rate = theory.optimal_chi(alpha, exponent)
        found = theory.power_law_witness(alpha, exponent, rate, sigma)
        limit = theory.check_witness(PowerLaw(exponent), alpha, found.witness)
        holds += [x[name].holds for x in (found.conditions, limit) for name in SOLVED]
        delta = found.witness.delta  # that n must keep p0 above e^−χ(1 + δ)/(1 + 2δ)
        log_ratio = found.n * math.log1p(-rate / found.n) + rate  # of p0 to its limit
        holds.append(log_ratio >= -math.log1p(delta / (1 + delta)))
        lengths.append(found.n)
    detail = f"{len(lengths)} choices of c, α and σ at χ*, at that n and in the limit."
    return Outcome(all(holds), f"n from {min(lengths)} to {max(lengths)}", detail)


@claim(f"{DANG}, Theorem 11", Kind.FINITE_BOUND, Evidence.ENCLOSURE)
def infeasible_without_equation_2(lab: Lab) -> Outcome:
    """Without Eq. (2), (SM0) and (SM2b) cannot both hold."""
    right = []
    for exponent, factor, n in product(EXPONENTS, (0.4, 1, 3), (None, 100)):
        selection, rate = PowerLaw(exponent), round(factor * theory.optimal_chi(0.5, exponent), 3)
        limit = max(0, _equation_2(0.5, exponent, rate, n))
        right.append(theory.max_sparsity(selection, 0.5, rate, n).upper <= limit * (1 + 1e-8))
        above = theory.escape_conditions(selection, rate, 0.5, limit * (1 + 1e-8), n).holds
        below = theory.escape_conditions(selection, rate, 0.5, limit * (1 - 1e-8), n).holds
        right.append(not above and below == (limit > 0))
    detail = (
        f"In {len(right) // 2} settings the proved ceiling is Eq. (2)'s, with a witness below it."
    )
    return Outcome(all(right), "sharp to 1e-8", detail)
