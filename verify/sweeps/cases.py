"""What a sweep's arguments stand for: lines, and on each the cases along one parameter."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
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
from theory.model.spec import SYNONYMS, has_spec, spec_of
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

    @classmethod
    def of(
        cls, ea: Algorithm, problem: Problem, parameter: str, x: Any, label: str, line: int
    ) -> "Case":
        """The case, with the settings of its parts."""
        settings = _problem_settings(problem) | _algorithm_settings(ea)
        if float(exact(numbers_of(settings).get(parameter, x + 1))) != x:
            settings[parameter] = x
        return cls(settings, Curve(label), ea, problem, parameter, x, line=line)

    @cached_property
    def numbers(self) -> dict[str, Any]:
        """What a formula may name here."""
        return {"lam": self.ea.lam} | numbers_of(self.settings)

    def value_of(self, name: str, given: Any) -> Any:
        """A number as it is, or the value of a formula in text or in sympy, or of a function."""
        if isinstance(given, str):
            return Formula(given).at(self.numbers)
        if is_function(given):
            return _called(given, self.numbers, self.x)
        if isinstance(given, sympy.Expr) and is_symbolic(given):
            names = {x: SYNONYMS.get(x.name, x.name) for x in given.free_symbols}
            if missing := sorted(set(names.values()) - self.numbers.keys()):
                known = ", ".join(self.numbers)
                raise ValueError(f"{name} uses {missing[0]}, but only {known} are known")
            return given.subs({x: exact(self.numbers[key]) for x, key in names.items()}).doit()
        return given


def _algorithm_settings(algorithm: Algorithm) -> dict[str, Any]:
    if isinstance(algorithm, Sampler):
        return {"algorithm": f"sampler {name_of(algorithm.step)}", "lam": algorithm.lam}
    parts = {role: getattr(algorithm, role, None) for role in ("selection", "mutation")}
    return spec_of(algorithm, **{k: f"{OWN}{x}" for k, x in parts.items() if x and not has_spec(x)})


def _problem_settings(problem: Problem) -> dict[str, Any]:
    plain, variant = problem.plain, variant_of(problem)
    if problem.noise and not problem.noise.has_law:
        variant["noise"] = OWN + variant["noise"]
    own = {"problem": type(plain).__name__, "n": plain.n}
    spec = spec_of(plain) if has_spec(plain) else own
    return {key: x for key, x in spec.items() if key != "values"} | {"n": plain.n} | variant


def cases_of(algorithms: Any, problems: Any, over: Any, target: Any = None) -> list[Case]:
    """The cases line by line, each in the order of its parameter, and each line with a name."""
    sources = labelled(algorithms)
    if over is None:
        parameter, places = _found_places(list(problems) if _is_list(problems) else [problems])
    else:
        parameter, places = _given_places(problems, over)
        if parameter != "target" and not any(
            map(is_function, [problems, *(x for _, x in sources)])
        ):
            raise ValueError(
                f"to sweep it, give the algorithm or the problem as a function of {parameter}"
            )
    if len(places) * len(sources) > MAX_CASES:
        raise ValueError(f"a sweep may have at most {MAX_CASES:,} cases: write a study")
    cases = [
        Case.of(algorithm_at(source, problem, {parameter: x}), problem, parameter, x, label, line)
        for line, (label, source) in enumerate(sources)
        for x, problem in sorted(places.items())
    ]
    if over is None and len(places) == 1 and not any(is_function(x) or k for k, x in sources):
        cases = _across_algorithms(cases)
    if target is not None:
        problems = [case.problem.until(case.value_of("target", target)) for case in cases]
        cases = [
            Case.of(c.ea, x, c.parameter, c.x, c.label, c.line or 0)
            for c, x in zip(cases, problems, strict=True)
        ]
    return named(cases)


def named(cases: list[Case]) -> list[Case]:
    """Give each line a label of its own: the user's, or what tells it from the others."""
    axes, names, found = [cases[0].parameter], [], []
    layout = Layout(cases, *axes)
    for line in split(cases, lambda case: case.line).values():
        names.append(name := layout.name(line[0], axes) or layout.common(axes)[1])
        name += f" ({names.count(name)})" if names.count(name) > 1 else ""  # as for two lambdas
        found += [replace(case, curve=Curve(name)) for case in line]
    return found


def labelled(algorithms: Any) -> list[tuple[str, Any]]:
    """Each of one or several algorithms after its label, which is empty unless a dict gives it."""
    if isinstance(algorithms, Mapping):
        found = [(str(label), source) for label, source in algorithms.items()]
    else:
        found = [("", x) for x in (algorithms if _is_list(algorithms) else [algorithms])]
    return found or [("", None)]


def algorithm_at(source: Any, problem: Problem, swept: Mapping[str, Any]) -> Algorithm:
    """The algorithm itself, or what its function gives for the problem and the swept value."""
    numbers = numbers_of(_problem_settings(problem)) | dict(swept)
    algorithm = _called(source, numbers, *swept.values()) if is_function(source) else source
    if not isinstance(algorithm, Algorithm):
        raise ValueError(
            "ea must be an algorithm, a function that gives one, or a list or dict of these, "
            f"not {algorithm!r:.80}"
        )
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
        raise ValueError(
            f"{name_of(function)} takes {', '.join(needed)}, but the sweep has only "
            f"{', '.join(numbers)}: give it as a function of those"
        )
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


def _found_places(given: list[Any]) -> tuple[str, dict[Any, Problem]]:
    if any(map(is_function, given)):
        raise ValueError('a function for the problem needs its values, as over={"n": [10, 20]}')
    problems = list(map(as_problem, given))
    rows = with_targets(list(map(_problem_settings, problems)), (x.optimum for x in problems))
    parameter, count = _most_varied(list(map(numbers_of, rows)))
    if len({row["problem"] for row in rows}) != 1 or count < len(rows):
        raise ValueError(
            "problems must be of one kind, and of different n or different in another number, "
            f"not {problems!r:.200}"
        )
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
    return [
        replace(x, line=i) for i, line in enumerate(lines) for x in sorted(line, key=lambda x: x.x)
    ]
