"""Bounds against simulation, along a parameter of the problem or of the algorithm."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any

import sympy

from sim.external import as_problem
from sim.studies.formulas import Formula
from sim.studies.named import OWN, is_function
from sim.studies.plan import Curve
from sim.studies.settings import (
    ALGORITHM_KEYS,
    differing,
    keys_in,
    numbers_of,
    phrase,
    symbol,
    variant_of,
)
from theory import EA, Bound, Bounds, Levels, OnePlusOne, leading_term, runtime_bounds
from theory.hill_climber import one_plus_one_runtime
from theory.model.algorithms import Algorithm, Sampler
from theory.model.mutations import name_of
from theory.model.problems import Problem
from theory.model.spec import ALGORITHMS, SYNONYMS, has_spec, spec_of
from theory.runtime.bound import Side
from theory.runtime.enclosure import Enclosure, enclosure_with, has_bounds, runtime_enclosure
from theory.runtime.theorems.asymptotics import has_leading_term
from theory.support.arguments import exact, is_symbolic, listed, rational
from theory.support.display import Result, Table, Verbatim, digits
from theory.support.numeric import Real
from theory.support.progress import Progress, counted, watched
from verify.bounds import check_bound
from verify.statistics import EXACT, Mark
from verify.studies import Point, announce_slow_chain, table_of
from verify.studies.layout import Layout, Place, split, with_targets

MAX_CASES = 10**4


@dataclass(frozen=True, eq=False)
class Case(Place):
    """An algorithm on a problem, at the value ``x`` of the swept ``parameter``."""

    ea: Algorithm
    problem: Problem
    parameter: str
    x: int | float

    @property
    def numbers(self) -> dict[str, Any]:
        """What a formula may name here."""
        return {"lam": self.ea.lam} | numbers_of(self.settings)


def value_of(name: str, given: Any, numbers: Mapping[str, Any], x: Any) -> Any:
    """A number as it is, or the value of a formula in text or in sympy, or of a function."""
    if isinstance(given, str):
        return Formula(given).at(numbers)
    if is_function(given):
        return _called(given, numbers, x)
    if isinstance(given, sympy.Expr) and is_symbolic(given):
        names = {symbol: SYNONYMS.get(symbol.name, symbol.name) for symbol in given.free_symbols}
        if missing := sorted(set(names.values()) - numbers.keys()):
            raise ValueError(f"{name} uses {missing[0]}, but only {', '.join(numbers)} are known")
        return given.subs({symbol: exact(numbers[key]) for symbol, key in names.items()}).doit()
    return given


def _settings(ea: Algorithm, problem: Problem, parameter: str, x: Any) -> dict[str, Any]:
    """The settings of a case. The swept parameter is among them, if no part has it."""
    parts = {role: getattr(ea, role, None) for role in ("selection", "mutation")}
    own = {role: f"{OWN}{part}" for role, part in parts.items() if part and not has_spec(part)}
    name = f"sampler {name_of(ea.step)}" if isinstance(ea, Sampler) else type(ea).__name__
    is_built_in = type(ea) in ALGORITHMS.values()
    settings = spec_of(ea, **own) if is_built_in else {"algorithm": name, "lam": ea.lam}
    settings |= _problem_settings(problem)
    is_known = _plain_number(numbers_of(settings).get(parameter, x + 1)) == x
    return settings if is_known else settings | {parameter: x}


def _problem_settings(problem: Problem) -> dict[str, Any]:
    plain, variant = problem.plain, variant_of(problem)
    if problem.noise and not problem.noise.has_law:
        variant["noise"] = OWN + variant["noise"]
    spec = spec_of(plain) if has_spec(plain) else {"problem": type(plain).__name__}
    return {key: x for key, x in spec.items() if key != "values"} | {"n": plain.n} | variant


def cases_of(algorithms: Any, problems: Any, over: Any, target: Any, across: bool) -> list[Case]:
    """The cases line by line, each in the order of its parameter, and each line with a name.

    ``across`` lets plain algorithms on one problem form lines along one of their own numbers.
    """
    sources = [("", x) for x in (algorithms if _is_list(algorithms) else [algorithms])]
    if isinstance(algorithms, Mapping):
        sources = [(str(label), source) for label, source in algorithms.items()]
    has_function = any(map(is_function, [problems, *(source for _, source in sources)]))
    key, places = _found_places(problems) if over is None else _given_places(problems, over)
    if over is not None and key != "target" and not has_function:
        raise ValueError(f"to sweep it, give the algorithm or the problem as a function of {key}")
    if not 0 < len(places) * len(sources) <= MAX_CASES:
        raise ValueError(f"a sweep needs an algorithm, and has at most {MAX_CASES:,} cases")
    cases = []
    for line, (label, source) in enumerate(sources):
        for x, problem in sorted(places.items()):
            numbers = numbers_of(_problem_settings(problem)) | {key: x}
            ea = _algorithm(source, numbers, x)
            cut = problem.until(value_of("target", target, numbers, x))
            cases.append(Case(_settings(ea, cut, key, x), Curve(label), ea, cut, key, x, line=line))
    is_plain = over is None and not (has_function or isinstance(algorithms, Mapping))
    return _named(_across_algorithms(cases) if across and is_plain and len(places) == 1 else cases)


def _named(cases: list[Case]) -> list[Case]:
    """Give each line a label of its own: the user's, or what tells it from the others."""
    axes, names, found = [cases[0].parameter], [], []
    layout = Layout(cases, *axes)
    for line in split(cases, lambda case: case.line).values():
        names.append(name := layout.name(line[0], axes) or layout.common(axes)[1])
        name += f" ({names.count(name)})" if names.count(name) > 1 else ""  # as for two lambdas
        found += [replace(case, curve=Curve(name)) for case in line]
    return found


def _algorithm(source: Any, numbers: Mapping[str, Any], x: Any) -> Algorithm:
    algorithm = _called(source, numbers, x) if is_function(source) else source
    if not isinstance(algorithm, Algorithm):
        wanted = "ea must be an algorithm, a function that gives one, or a list or dict of these"
        raise ValueError(f"{wanted}, not {algorithm!r:.80}")
    return algorithm


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def _called(function: Callable[..., Any], numbers: Mapping[str, Any], x: Any) -> Any:
    """A user's function gets the numbers that it names, or else the swept value."""
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    if needed and set(needed) <= numbers.keys():
        return function(**{name: _plain_number(numbers[name]) for name in needed})
    if len(needed) > 1:
        takes = f"{name_of(function)} takes {', '.join(needed)}"
        raise ValueError(f"{takes}, but must be a function of some of {', '.join(numbers)}")
    return function(x)


def _plain_number(value: Any) -> int | float:
    number = exact(value)
    return int(number) if number.is_Integer else float(number)


def _given_places(problem: Any, over: Any) -> tuple[str, dict[Any, Problem]]:
    if not (isinstance(over, Mapping) and len(over) == 1):
        raise ValueError(f'over must name one parameter, as {{"n": [10, 20]}}, not {over!r:.80}')
    ((parameter, given),) = over.items()
    values = [_plain_number(rational(parameter, x)) for x in listed(parameter, given, "numbers")]
    if not values or _is_list(problem):
        raise ValueError("over needs a value, and one problem or a function that gives one")
    if is_function(problem):
        return parameter, {x: as_problem(_called(problem, {parameter: x}, x)) for x in values}
    problem = as_problem(problem)
    if parameter in numbers_of(_problem_settings(problem)):
        raise ValueError(f"to sweep {parameter}, give the problem as a function of {parameter}")
    return parameter, {x: problem.until(x if parameter == "target" else None) for x in values}


def _found_places(given: Any) -> tuple[str, dict[Any, Problem]]:
    given = list(given) if _is_list(given) else [given]
    if any(map(is_function, given)):
        raise ValueError('a function for the problem needs its values, as over={"n": [10, 20]}')
    problems = list(map(as_problem, given))
    rows = with_targets(list(map(_problem_settings, problems)), (x.optimum for x in problems))
    parameter, count = _most_varied(list(map(numbers_of, rows)))
    if len({row["problem"] for row in rows}) != 1 or count < len(rows):
        wanted = "problems must be of one kind, and of different n or different in another number"
        raise ValueError(f"{wanted}, not {problems!r:.200}")
    values = [_plain_number(numbers_of(row)[parameter]) for row in rows]
    return parameter, dict(zip(values, problems, strict=True))


def _most_varied(rows: list[dict[str, Any]]) -> tuple[str, int]:
    """Of the numbers that all rows have, the first with most values, and how many those are."""
    keys = sorted(keys_in(rows), key=lambda key: "_" in key)  # c goes before selection_c
    counts = {key: len({x[key] for x in rows}) for key in keys if all(key in x for x in rows)}
    return max(counts.items(), key=lambda pair: pair[1], default=("n", 0))


def _across_algorithms(cases: list[Case]) -> list[Case]:
    """On one problem, the algorithms' number with most values is the swept parameter."""
    key, count = _most_varied([numbers_of(case.settings) for case in cases])
    if count == 1:
        return cases
    cases = [replace(x, parameter=key, x=_plain_number(x.numbers[key])) for x in cases]
    rows = Layout(cases, key).rows
    lines = split(cases, lambda case: tuple((rows[case] | {key: None}).items())).values()
    ordered = (sorted(line, key=lambda case: case.x) for line in lines)
    return [replace(case, line=i) for i, line in enumerate(ordered) for case in line]


MAX_CLIMBER_N = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class Checked(Point):
    """One case of a sweep: its certified bounds, the verdict, and two numbers to compare with.

    ``verdict`` is on the claimed bound if there is one, and else on both sides of the
    ``enclosure``. ``bounds`` are the upper ones: every method's in a sweep with one curve.
    """

    case: Case
    bounds: Bounds
    enclosure: Enclosure
    leading_term: Real | None
    hill_climber: Real | None

    @property
    def problem(self) -> Problem:
        """The case's problem."""
        return self.case.problem

    @property
    def is_estimated(self) -> bool:
        """Whether the mean comes from `sim.estimate_runtime`, since runs could not finish."""
        return self.verdict.mean is not None and self.statistics.mean_runtime is None

    @property
    def exact(self) -> Real | None:
        """The expected runtime, where it is known."""
        if self.enclosure.ratio <= 1 + EXACT:
            return self.bound
        is_solved = self.is_estimated and self.verdict.estimate.is_exact
        return self.verdict.mean.value if is_solved else None

    def mark(self, x: float, statistic: str) -> Mark:
        mark = super().mark(x, statistic)
        if statistic != "mean" or not self.is_estimated:
            return mark
        if self.exact is not None:
            return Mark(x, lower=self.exact, upper=self.exact)
        value, low, high = astuple(self.verdict.mean)
        return Mark(x, value, low, high, math.nan, mark.lower, mark.upper, is_estimated=True)

    def cells(self, has_claim: bool) -> dict[str, Any]:
        """The case for a person, by headings. An exact value is one number."""
        verdict, both, is_open = self.verdict, self.enclosure, self.exact is None
        mean = f"{verdict.mean} *" if self.is_estimated else self.statistics.cells()["mean runtime"]
        ratio = digits(verdict.ratio, 3) if verdict.ratio and (is_open or has_claim) else ""
        return {
            "mean [95% interval]": mean if is_open or not self.is_estimated else "",
            "exact mean": "" if is_open else digits(self.exact, 6),
            "lower bound": both.lower.text if is_open and both.lower.value else "",
            "upper bound": both.upper.text if is_open and both.upper.applies else "",
            "claim": verdict.bound.text if has_claim else "",
            "claim/mean" if has_claim else "upper/mean": ratio,
            "verdict": verdict.status if verdict.findings else "",
        }

    def row(self) -> dict[str, Any]:
        """The case as flat data."""
        case, mean = self.case, self.verdict.mean
        row: dict[str, Any] = {"curve": self.label, "algorithm": str(case.ea)}
        row |= {case.parameter: case.x, "n": case.problem.n}
        row["mean"], row["mean_low"], row["mean_high"] = astuple(mean) if mean else [None] * 3
        row |= {"estimated": self.is_estimated, "lower_bound": self.lower_bound}
        row |= {f"{x.method}_bound": x.value if x.applies else None for x in self.bounds.members}
        if self.verdict.bound is not self.enclosure.upper:
            row["claimed_bound"] = self.verdict.bound.value
        return row | {"leading_term": self.leading_term, "one_plus_one": self.hill_climber}


class Sweep(Result):
    """Algorithms along one parameter. ``ea`` is the first, and ``claim`` the user's bound."""

    ea: Algorithm
    points: tuple[Checked, ...]
    claim: Formula | str = ""

    @property
    def parameter(self) -> str:
        """What is swept."""
        return self.points[0].case.parameter

    @property
    def curves(self) -> dict[str, list[Checked]]:
        """The points of each curve, by its name."""
        return split(self.points, lambda point: point.label)

    @property
    def name(self) -> str:
        """The kind of problem, with the settings that are not swept."""
        return Layout(self.points, self.parameter).common([self.parameter])[0]

    def record(self) -> dict[str, Any]:
        points = [point.row() | {"verdict": point.verdict.status} for point in self.points]
        return {"problem": self.name, "parameter": self.parameter, "points": points}

    def table(self) -> Table:
        title, common = Layout(self.points, self.parameter).common([self.parameter])
        is_alone, key, rows = len(self.curves) == 1, self.parameter, []
        for name, curve in self.curves.items():
            changing = set(differing([point.stated for point in curve])) - {key}
            along = [x for x in (*ALGORITHM_KEYS, "target") if x in changing]  # as λ with n
            for point in curve:
                row = {"algorithm": "" if is_alone else Verbatim(name), symbol(key): point.case.x}
                row["with"] = phrase(point.stated, along) if key in point.stated else ""
                rows.append(row | point.cells(bool(self.claim)))
        notes = [f"Settings: {common}."] if common and not is_alone else []
        if self.claim:
            notes.append(f"The verdicts are on the claimed bound, {self.claim}.")
        if any(point.is_estimated and point.exact is None for point in self.points):
            notes.append("* Runs cannot finish, so this is an estimate of rare events.")
        return table_of(f"{self.points[0].label} on {title}" if is_alone else title, rows, notes)


def sweep(
    ea: Any,
    problems: Any,
    *,
    over: Mapping[str, Iterable[Any]] | None = None,
    bound: Any = None,
    certify: bool = True,
    levels: Callable[[Problem], Levels] | None = None,
    target: Any = None,
    runs: int = 100,
    seed: int = 1,
    budget: Any = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Sweep:
    """`check_bound` along one parameter; `reports.save` draws the result against it.

    Where runs cannot finish, the mean is estimated.

    Parameters
    ----------
    ea
        An algorithm, a function such as ``lambda n: EA(PowerLaw(0.3), lam=5 * n)``, a list of
        these, or a dict of them by their labels.
    problems
        The parameter is the one in which they differ, or on a single problem the one in which the
        algorithms do.
    over
        Or else this names the parameter with its values, and ``problems`` is one problem or a
        function that gives one. ``{"target": [80, 90]}`` sweeps the target.
    bound
        A claim to test in place of the certified upper bound.
    certify
        Whether certified bounds are sought.
    levels
        For problems of your own, a function that gives each one's levels.
    target
        A run ends at this fitness. It, ``bound`` and ``budget`` may be formulas, as ``"3*n^2"``.
    runs, seed, budget, workers, progress
        As for `check_bound`.

    Examples
    --------
    >>> from theory import EA, OneMax, PowerLaw
    >>> result = sweep(EA(PowerLaw(c=0.5), lam=100), [OneMax(n) for n in (10, 20)])
    >>> [str(point.verdict.status) for point in result.points]
    ['consistent', 'consistent']
    """
    cases = cases_of(ea, problems, over, target, across=True)
    claims = [value_of("bound", bound, case.numbers, case.x) for case in cases]
    budgets = [value_of("budget", budget, case.numbers, case.x) for case in cases]
    given = [levels and levels(x.problem).at(x.ea.mutation or 1, n=x.problem.n) for x in cases]
    compares = certify and len({case.line for case in cases}) == 1
    has_climber = compares and any(case.ea != OnePlusOne() for case in cases)
    tasks, points = zip(cases, claims, budgets, given, strict=True), []
    with watched(progress) as report:
        check = partial(check_bound, runs=runs, seed=seed, workers=workers, progress=report)
        for case, claim, limit, own in counted(report, "cases", tasks, len(cases)):
            pair: tuple[Any, Any] = case.ea, case.problem
            limit = limit if limit is budget else int(limit)
            bounds, both = _bounds(case, own if levels else case.problem, certify, compares)
            verdict: Any = check(*pair, bound=both if claim is None else claim, budget=limit)
            has_term = compares and isinstance(case.ea, EA) and has_leading_term(*pair)
            found = {"case": case, "bounds": bounds, "enclosure": both, "verdict": verdict}
            found["leading_term"] = leading_term(*pair).value if has_term else None
            found["hill_climber"] = _hill_climber(case.problem) if has_climber else None
            points.append(Checked.of(case, verdict.runs, both, **found))
    text = "your function" if is_function(bound) else "" if bound is None else str(bound)
    return Sweep(cases[0].ea, tuple(points), Formula(bound) if isinstance(bound, str) else text)


def _bounds(case: Case, known: Any, certify: bool, every_method: bool) -> tuple[Bounds, Enclosure]:
    """The upper bounds and the enclosure. It is quicker to seek only the tightest."""
    if not (certify and has_bounds(case.ea, known)):
        upper = Bound(case.ea, case.problem, "none", reason="No bound was sought or is known.")
        lower = Bound(case.ea, case.problem, "none", 0.0, reason=upper.reason, side=Side.LOWER)
        return Bounds((upper,)), Enclosure(case.ea, case.problem, lower, upper)
    announce_slow_chain(case.ea, known, "certify=False")
    if every_method and (isinstance(known, Levels) or known.has_levels):
        bounds = runtime_bounds(case.ea, known)
        return bounds, enclosure_with(bounds)
    both = runtime_enclosure(case.ea, known)
    return Bounds((both.upper,)), both


def _hill_climber(problem: Problem) -> Real | None:
    """The exact runtime of the (1+1) EA at χ = 1, where that is quick to find."""
    is_solved = problem.by_ones is not None or problem.free_riders
    return one_plus_one_runtime(problem) if is_solved and 2 <= problem.n <= MAX_CLIMBER_N else None
