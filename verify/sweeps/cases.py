"""What a sweep's arguments stand for: lines, and on each the cases along one parameter."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy

from sim.external import as_problem
from sim.studies.formulas import Formula
from sim.studies.named import OWN, is_function
from sim.studies.plan import Curve
from sim.studies.settings import keys_in, numbers_of, variant_of
from theory.model.algorithms import Algorithm, Sampler
from theory.model.mutations import name_of
from theory.model.problems import Problem
from theory.model.spec import ALGORITHMS, SYNONYMS, has_spec, spec_of
from theory.support.arguments import exact, is_symbolic, listed, rational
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
