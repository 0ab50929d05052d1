"""What the two level-based theorems share: search, then certify, and the way to a λ that works."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import sympy
from flint import arb

from theory.algorithms import EA
from theory.arguments import MAX_LAM, exact
from theory.conditions import Condition, Conditions, Status
from theory.display import Result, Table
from theory.numeric import precision, round_down, round_up
from theory.numeric.golden_section import minimise
from theory.problems import Problem
from theory.problems.levels import Levels
from theory.runtime.bound import Bound, Remedy
from theory.symbols import m

Parameters = dict[str, Any]

j = sympy.Symbol("j", positive=True, integer=True)
k, s, z, z_least = sympy.symbols("k s_j z_j z_min", positive=True)
BIN_WIDTH = 0.05  # in ln s: a search treats levels this close as equal


@dataclass(frozen=True, repr=False)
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
            return formula.xreplace(self.where).xreplace(self.where)

        conditions = {
            name: x.func(*map(full, x.args), evaluate=False) for name, x in self.conditions.items()
        }
        return Theorem(self.source, full(self.factor), full(self.term), conditions, self.ranges)

    @property
    def requirements(self) -> dict[str, sympy.Rel]:
        """The conditions, and the ranges of the parameters beyond being positive."""
        return {**self.conditions, **self.ranges}

    @property
    def bound(self) -> sympy.Expr:
        """The bound, in which each symbol such as z_j is the j-th entry of an indexed z."""
        indexed = {
            x: sympy.IndexedBase(x.name.removesuffix("_j"), positive=True)[j]
            for x in self.term.free_symbols
            if x.name.endswith("_j")
        }
        return self.factor * sympy.Sum(self.term.xreplace(indexed), (j, 1, m - 1))

    def table(self) -> Table:
        rows = [(f"({name})", relation) for name, relation in self.requirements.items()]
        where = [("where", sympy.Eq(*pair, evaluate=False)) for pair in self.where.items()]
        return Table(self.source, [*rows, ("E[T] ≤", self.bound), *where])


class Trial(NamedTuple):
    """How a choice of parameters fares. ``shortfall`` is ln(the λ it needs / the λ it has)."""

    shortfall: float
    log_bound: float
    parameters: Parameters


class Application:
    """A theorem applied to one algorithm and problem. Its methods run inside `precision`."""

    method: ClassVar[str]
    written: ClassVar[Theorem]
    theorem: ClassVar[Theorem]  # the same, expanded
    assumptions: ClassVar[tuple[str, ...]]
    free: ClassVar[tuple[str, ...]]  # the parameters that a user may fix

    def __init__(
        self, ea: EA, problem: Problem | Levels, levels: Levels, fixed: Parameters
    ) -> None:
        self.ea, self.problem, self.levels, self.fixed = ea, problem, levels, fixed
        self.upgrade, stay = levels.balls()
        self.least_upgrade = min(rate.lower() for rate in self.upgrade)
        self.least_stay = round_down(min(rate.lower() for rate in stay))
        bins = Counter(round(float(rate.log()) / BIN_WIDTH) for rate in self.upgrade)
        self.bins = [((arb(place) * BIN_WIDTH).exp(), size) for place, size in bins.items()]

    def span(self, lam: int) -> tuple[float, float]:
        """The range of the one number that is searched."""
        raise NotImplementedError

    def trial(self, lam: int, point: float) -> Trial:
        """A quick estimate at one point of the span."""
        raise NotImplementedError

    def certify(self, lam: int, parameters: Parameters) -> Bound:
        """The bound at the given parameters, with no search."""
        raise NotImplementedError

    @classmethod
    def with_symbols(cls, ea: EA, levels: Levels, fixed: Parameters) -> tuple[Parameters, Any]:
        """Values for the theorem's symbols, and z_j in terms of s_j, where rates are symbolic."""
        raise NotImplementedError

    def search(self, lam: int, score: Callable[[Trial], Any] | None = None) -> Trial:
        """The trial with the least score: by default, the least bound among those that apply."""
        key = score or (lambda trial: (max(trial.shortfall, 0), trial.log_bound))
        point = minimise(lambda x: key(self.trial(lam, x)), *self.span(lam), grid=12, steps=18)
        return self.trial(lam, point)

    def bound(self, lam: int) -> Bound:
        """Search, then certify."""
        return self.certify(lam, self.search(lam).parameters)

    def conclude(
        self,
        lam: int,
        conditions: list[Condition],
        parameters: Parameters,
        value: Callable[[], arb],
    ) -> Bound:
        """The bound if every condition holds, and otherwise the reason."""
        unproved = [f"({x.name}) {x.status}" for x in conditions if not x.holds]
        bound = Bound(
            replace(self.ea, lam=lam),
            self.problem,
            self.method,
            conditions=Conditions(tuple(conditions)),
            parameters=parameters,
            formula=self.theorem.bound,
        )
        if not unproved:
            return replace(bound, _value=round_up(value()), assumptions=self.assumptions)
        reason = f"{self.theorem.source} does not apply at λ = {lam}: {', '.join(unproved)}."
        find = partial(_remedy, type(self), self.ea, self.problem, self.levels, self.fixed)
        return replace(bound, reason=reason.replace("undecided", "is undecided"), _find_remedy=find)

    @classmethod
    def formula_bound(cls, ea: EA, levels: Levels, fixed: Parameters) -> Bound:
        """The bound as a formula in the levels' own symbols."""
        chosen, rate = cls.with_symbols(ea, levels, fixed)
        chosen = {old: sympy.S(new) for old, new in chosen.items()} | {m: sympy.S(len(levels) + 1)}

        def in_s_and_k(formula: sympy.Basic) -> sympy.Basic:
            return formula.xreplace({z: rate}).xreplace(chosen).xreplace(chosen)

        # The user's symbols go in last, so that none is mistaken for one of the theorem's.
        upgrade, stay = (
            [exact(x) if isinstance(x, float) else x for x in xs]
            for xs in (levels.upgrade, levels.stay)
        )
        least_stay = {k: sympy.Min(1, *stay[1:])}
        each = [least_stay | {s: x} for x in upgrade]
        least_z = sympy.Min(*map(in_s_and_k(z).xreplace, each), evaluate=False)
        total = sympy.Add(*map(in_s_and_k(cls.theorem.term).xreplace, each))
        conditions = []
        for name, relation in cls.theorem.requirements.items():
            sides = [in_s_and_k(side) for side in relation.args]
            own = sympy.Tuple(*sides).free_symbols - {k, s, z_least}
            for taken in set(map(str, own)) & set(map(str, levels.free_symbols)):
                raise ValueError(f"the levels must not use {taken}, which is the theorem's symbol")
            sides = [side.xreplace(least_stay | {z_least: least_z}) for side in sides]
            status = Status.HOLDS if name == "G1" else Status.UNDECIDED  # z_j is chosen for it
            conditions.append(Condition(name, relation.func(*sides, evaluate=False), status))
        names = ", ".join(sorted(map(str, levels.free_symbols)))
        reason = (
            f"With {names} unknown there is no number. The bound is .formula, at any positive "
            "parameters that meet .conditions for all 0 < γ ≤ γ0 and 1 ≤ i ≤ γ0λ."
        )
        return Bound(
            ea,
            levels,
            cls.method,
            conditions=Conditions(tuple(conditions)),
            formula=in_s_and_k(cls.theorem.factor) * total,
            assumptions=cls.assumptions,
            reason=reason,
        )

    def least_lam(self) -> int | None:
        """The least λ at which the search succeeds, or None where no λ would do."""
        lam = self.ea.lam
        for _ in range(8):  # what (G3) asks depends little on λ, so this settles at once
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


def _remedy(kind: type[Application], *arguments: Any) -> Remedy | None:
    with precision():
        application = kind(*arguments)
        least = application.least_lam()
        if least is None:
            return None

        def cost(growth: float) -> tuple[float, float]:
            trial = application.search(_scaled(least, growth))
            return max(trial.shortfall, 0), round(trial.log_bound, 4)  # of equals, the smaller λ

        room = math.log(MAX_LAM / least) - 1e-9 if least < MAX_LAM else math.inf
        best = _scaled(least, minimise(cost, 0, min(room, 7), grid=6, steps=10))
        bounds = [application.bound(lam) for lam in (least, best)]
        bound = min((x for x in bounds if x.applies), key=lambda x: x.value)
        return Remedy(least, bound.ea.lam, bound.value)


def _scaled(lam: int, log_factor: float) -> int:
    mantissa, exponent = (lam * arb(log_factor).exp()).mid().man_exp()
    return max(
        1, int(mantissa) << int(exponent) if exponent >= 0 else -(-int(mantissa) >> -int(exponent))
    )
