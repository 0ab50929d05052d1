"""A level-based theorem: its sympy formulas, and the search for parameters at which it applies."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import sympy
from flint import arb

from theory.model import EA, Levels
from theory.runtime.bound import Bound, Remedy
from theory.support.arguments import MAX_LAM
from theory.support.conditions import Condition, Conditions, Truth
from theory.support.display import Result, Table, cell_text
from theory.support.numeric import enclose, enclosure, floor_of, precision, round_down, round_up
from theory.support.search import minimise
from theory.symbols import c, delta, gamma0, j, lam, m

GUARD_BITS = 128  # for what cancels in a term of a sum
k, s, z, z_least = sympy.symbols("k s_j z_j z_min", positive=True)


class Sum(sympy.Sum):
    r"""A sympy sum over the levels that shows its logarithms as ``\ln``, in a notebook too."""

    def __new__(cls, term: sympy.Expr, levels: Any, **assumptions: Any) -> "Sum":
        # sympy would write out the whole term once for each piece of z.
        made = sympy.Expr.__new__(cls, sympy.S(term), sympy.Tuple(*levels))
        made.is_commutative = True
        return made

    def _latex(self, printer: Any) -> str:
        with_ln = copy.copy(printer)
        with_ln._settings = printer._settings | {"ln_notation": True}
        return with_ln._print_Sum(self)

    def _eval_evalf(self, bits: int) -> sympy.Expr | None:
        """Term by term in balls: sympy takes the terms to be smooth, and its powers are exact."""
        if self.free_symbols:
            return None
        ((level, first, last),) = self.limits
        cases = self.function.atoms(sympy.Rel)
        with precision(bits + GUARD_BITS):
            total = arb(0)
            for x in map(sympy.Integer, range(int(first), int(last) + 1)):
                term = self.function.xreplace({case: case.xreplace({level: x}) for case in cases})
                total += enclose(term, {level: x})
            return sympy.Float(total.mid().str(bits, radius=False), precision=bits)


class Premises(NamedTuple):
    """The numbers for which (G1) and (G2) hold.

    ``base`` is γ0λ. ``rates`` has each z_j with the number of levels that share it.
    """

    lam: int
    delta: arb
    gamma0: arb
    base: arb
    rates: list[tuple[arb, int]]
    c: arb = arb(1)

    def values(self) -> dict[sympy.Symbol, arb]:
        """A ball for each of the theorem's symbols."""
        rates, counts = zip(*self.rates, strict=True)
        found = {lam: arb(self.lam), m: arb(sum(counts) + 1), z_least: reduce(arb.min, rates)}
        return found | {delta: self.delta, gamma0: self.gamma0, c: self.c}


class Conclusion(NamedTuple):
    """A theorem's other conditions at some `Premises`, what was chosen, and the bound's value."""

    conditions: list[Condition]
    parameters: dict[str, Any]
    value: Callable[[], arb]


class Theorem(Result):
    """A level-based theorem in sympy: E[T] ≤ factor · Σ_j term, if the conditions hold.

    s_j is level j's upgrade rate, k the least stay rate, and z_min the least z_j.
    """

    source: str
    factor: sympy.Expr
    term: sympy.Expr
    conditions: Mapping[str, sympy.Rel]
    ranges: Mapping[str, sympy.Rel]
    where: Mapping[sympy.Symbol, sympy.Expr] = field(default_factory=dict)

    def expanded(self) -> "Theorem":
        """The same theorem, with the abbreviations in ``where`` written out."""

        def full(formula: sympy.Basic) -> sympy.Basic:
            if formula in self.where or not formula.has(*self.where):
                return self.where.get(formula, formula).xreplace(self.where)
            # sympy's attempts to decide a relation or to simplify a logarithm are slow.
            how = {"evaluate": False} if isinstance(formula, sympy.Rel | sympy.log) else {}
            return formula.func(*map(full, formula.args), **how)

        conditions = {name: full(x) for name, x in self.conditions.items()}
        return Theorem(self.source, full(self.factor), full(self.term), conditions, self.ranges)

    @property
    def bound(self) -> sympy.Expr:
        """The bound, in which each symbol such as z_j is the j-th entry of an indexed z."""
        by_level = [x for x in self.term.free_symbols if x.name.endswith("_j")]
        indexed = {x: sympy.IndexedBase(x.name[:-2], positive=True)[j] for x in by_level}
        return self.factor * Sum(self.term.xreplace(indexed), (j, 1, m - 1))

    def value(self, values: dict[sympy.Symbol, arb], rates: list[tuple[arb, int]]) -> arb:
        """A ball around the bound, from each z_j with the number of its levels."""
        term, known = enclosure(self.term, z, *values), tuple(values.values())
        return enclose(self.factor, values) * sum(term(x, *known) * count for x, count in rates)

    def proves(self, conclusion: Conclusion, unproved: Bound, lam: int, *assumed: str) -> Bound:
        """``unproved`` with its value if every condition holds, and otherwise with the reason."""
        conditions, shown = Conditions(tuple(conclusion.conditions)), conclusion.parameters
        bound = replace(unproved, conditions=conditions, parameters=shown, formula=self.bound)
        if conditions.hold:
            return replace(bound, _value=round_up(conclusion.value()), assumptions=assumed)
        verbs = {Truth.FAILS: "fails", Truth.UNDECIDED: "is undecided"}
        faults = ", ".join(f"({x.name}) {verbs[x.status]}" for x in conditions if not x.holds)
        reason = f"{self.source} does not apply at λ = {cell_text(lam)}: {faults}."
        return replace(bound, reason=reason)

    def table(self) -> Table:
        rows = [(f"({name})", x) for name, x in {**self.conditions, **self.ranges}.items()]
        where = [("where", sympy.Eq(*pair, evaluate=False)) for pair in self.where.items()]
        return Table(self.source, [*rows, ("E[T] ≤", self.bound), *where])


Parameters = dict[str, Any]

BIN_WIDTH = 0.05  # in ln s: a search treats levels this close as equal
LEAST_DELTA, MOST_DELTA = 1e-100, 10**9


class Trial(NamedTuple):
    """How a choice of parameters fares. ``shortfall`` is ln(the λ it needs / the λ it has)."""

    shortfall: float
    log_bound: float
    parameters: Parameters


class Application:
    """A theorem applied to one algorithm and problem. Its methods run inside `precision`."""

    method: ClassVar[str]
    written: ClassVar[Theorem]
    expanded: ClassVar[Theorem]  # the same, with no abbreviations
    assumption: ClassVar[str]
    #: The parameters that a user may fix, with their ranges.
    free: ClassVar[dict[str, dict[str, Any]]]
    saved: ClassVar[tuple[str, ...]]

    def __init__(self, ea: EA, problem: Any, levels: Levels, fixed: Parameters) -> None:
        self.ea, self.problem, self.fixed = ea, problem, fixed
        upgrade, stay = levels.balls()
        self.upgrade = [(rate, 1) for rate in upgrade]
        self.least_upgrade = min(rate.lower() for rate in upgrade)
        self.least_stay = round_down(min(rate.lower() for rate in stay))
        bins = Counter(round(float(rate.log()) / BIN_WIDTH) for rate in upgrade)
        #: The rates as a search sees them: in bins for the bound, and all at their least for (G3).
        self.bins = [((arb(place) * BIN_WIDTH).exp(), count) for place, count in bins.items()]
        self.hardest = [(self.least_upgrade, len(upgrade))]

    def least_value(self, lam: int) -> arb:
        """A number that the bound exceeds at all parameters, found with no search."""
        raise NotImplementedError

    def span(self, lam: int) -> tuple[float, float]:
        """The range of the one number that is searched."""
        raise NotImplementedError

    def trial(self, lam: int, point: float) -> Trial:
        """A quick estimate at one point of the span."""
        raise NotImplementedError

    def certify(self, lam: int, parameters: Parameters) -> Bound:
        """The bound at the given parameters, with no search."""
        raise NotImplementedError

    def search(self, lam: int, score: Callable[[Trial], Any] | None = None) -> Trial:
        """The trial with the least score: by default, the least bound among those that apply."""
        key = score or (lambda trial: (max(trial.shortfall, 0), trial.log_bound))
        point = minimise(lambda x: key(self.trial(lam, x)), *self.span(lam), grid=12, steps=18)
        return self.trial(lam, point)

    def bound(self, lam: int) -> Bound:
        """Search, then certify."""
        return self.certify(lam, self.search(lam).parameters)

    def proves(self, lam: int, conclusion: Conclusion) -> Bound:
        """The bound if every condition holds, and otherwise the reason."""
        unproved = Bound(replace(self.ea, lam=lam), self.problem, self.method)
        return self.expanded.proves(conclusion, unproved, lam, self.assumption)

    def remedy(self) -> Remedy | None:
        """The least λ and the best λ at which the theorem applies, or None where no λ would do."""
        best = least = self._least_lam()
        if least is None:
            return None

        def cost(growth: float) -> tuple[float, float]:
            trial = self.search(_scaled(least, growth))
            return max(trial.shortfall, 0), round(trial.log_bound, 4)  # of equals, the smaller λ

        if least < MAX_LAM:  # past the limit no λ can be used, so a search would be wasted
            most = min(math.log(MAX_LAM / least) - 1e-9, 7)
            best = _scaled(least, minimise(cost, 0, most, grid=6, steps=10))
        bound = min(filter(None, map(self.bound, sorted({least, best}))), key=lambda x: x.value)
        return Remedy(least, bound.ea.lam, bound.value)

    def _least_lam(self) -> Any:
        """The least λ at which the search succeeds, or None where no λ would do."""
        lam = self.ea.lam
        for _ in range(8):  # what (G3) asks depends little on λ, so this converges at once
            shortfall = self.search(lam, lambda trial: trial.shortfall).shortfall
            if not shortfall < 1e5:
                return None
            lam, before = _scaled(lam, shortfall), lam
            if lam == before:
                break
        for doubling in range(40):
            if self.bound(lam).applies:
                return lam
            lam += max(2**doubling, lam >> (30 - min(doubling, 30)))
        return None


def _scaled(lam: int, log_factor: float) -> int:
    """λ·e^log_factor, rounded up."""
    return max(1, -floor_of(-lam * arb(log_factor).exp()))
