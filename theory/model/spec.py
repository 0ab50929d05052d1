"""Built-in objects as plain data, for the command, study files, stores, certificates and seeds.

A selection or a mutation is one text, such as ``power-law:0.5``. An algorithm or a problem is a
flat table, and the two tables share no key.
"""

import difflib
import hashlib
import inspect
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, get_args

import sympy

from theory.model import problems
from theory.model.algorithms import EA, UMDA, Algorithm, MuPlusLambda, OneCommaLambda, OnePlusOne
from theory.model.mutations import Bitwise, FlipLaw, Flips, HeavyTailed, Mutation
from theory.model.noise import BitwiseNoise, GaussianNoise, Noise, OneBitNoise
from theory.model.problems import Noisy, Problem, Until
from theory.selections import Family, Proportionate, Selection
from theory.support.arguments import integer, is_symbolic, plain, rational


def _by_name(*kinds: Any) -> dict[str, Any]:
    return {kind.name: kind for kind in kinds}


SELECTIONS = _by_name(*get_args(Family), Proportionate)
MUTATIONS = _by_name(Bitwise, HeavyTailed, Flips, FlipLaw)
ALGORITHMS = _by_name(EA, OnePlusOne, UMDA, MuPlusLambda, OneCommaLambda)
PROBLEMS = _by_name(*problems.BUILT_IN)
NOISES = _by_name(OneBitNoise, BitwiseNoise, GaussianNoise)
#: The keys that any problem takes beside its own.
VARIANT_KEYS = ("target", "noise", "reevaluate")
KINDS = {"algorithm": ALGORITHMS, "problem": PROBLEMS}
#: Other ways to write a key.
SYNONYMS = {"λ": "lam", "lambda": "lam", "χ": "chi", "μ": "mu", "η": "eta"}


def choose(what: str, text: Any, choices: Iterable[str]) -> str:
    """The choice that ``text`` names, in any letter case, with or without hyphens.

    >>> choose("problem", "Leading-Ones", PROBLEMS)
    'leadingones'
    """

    def bare(name: Any) -> str:
        return re.sub(r"[-_\s]", "", str(name)).casefold()

    by_bare = {bare(choice): choice for choice in choices}
    if bare(text) in by_bare:
        return by_bare[bare(text)]
    near = difflib.get_close_matches(bare(text), by_bare, n=1)
    hint = f" (did you mean {by_bare[near[0]]}?)" if near else ""
    raise ValueError(f"{what} must be one of {', '.join(by_bare.values())}, not {text!r}{hint}")


def selection_named(text: str) -> Selection:
    """A selection from its name and its parameter.

    >>> selection_named("PowerLaw:0.3")
    PowerLaw(c=0.3)
    """
    return _from_text("selection", text, SELECTIONS)


def mutation_named(text: str) -> Mutation:
    """A mutation from its name and its parameter, which may be left to its default.

    >>> mutation_named("heavy-tailed"), mutation_named("flips:2"), mutation_named("flip-law:1=3,2=1")
    (HeavyTailed(exponent=1.5), Flips(k=2), FlipLaw({1: 3, 2: 1}))
    """  # noqa: E501
    name, _, value = str(text).partition(":")
    if choose("mutation", name, MUTATIONS) != FlipLaw.name:
        return _from_text("mutation", text, MUTATIONS)
    pairs = [pair.split("=") for pair in re.split("[,;]", value)]
    if any(len(pair) != 2 for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise ValueError(
            "mutation must give each number of flips one weight, as in flip-law:1=0.9,3=0.1, "
            f"not {text!r}"
        )
    return FlipLaw(dict(pairs))


def noise_named(text: str) -> Noise | None:
    """A noise from its name and its strength, or None for "none".

    >>> noise_named("one-bit:0.3"), noise_named("Gaussian:2"), noise_named("none")
    (OneBitNoise(q=0.3), GaussianNoise(sigma=2), None)
    """
    return None if str(text).strip().casefold() == "none" else _from_text("noise", text, NOISES)


def varied(
    problem: Problem, target: Any = None, noise: Any = None, reevaluate: Any = None
) -> Problem:
    """A problem with the values of `VARIANT_KEYS`, as objects or as text; None is not given.

    >>> varied(problems.OneMax(9), "7", "one-bit:0.3", "true")
    Noisy(OneMax(n=9).until(7), OneBitNoise(q=0.3), reevaluate=True)
    """
    again = choose("reevaluate", reevaluate or False, ("true", "false")) == "true"
    if again and noise is None:
        raise ValueError("reevaluate needs noise: without it, a parent's value cannot change")
    if not (noise is None or isinstance(noise, Noise)):
        noise = noise_named(noise)
    return problem.until(target) if noise is None else Noisy(problem.until(target), noise, again)


def leaves_rate_to_chi(mutation: Any) -> bool:
    """Whether a mutation is given as the bare word "bitwise", whose rate is the key ``chi``."""
    return str(mutation).strip().casefold() == Bitwise.name


def _from_text(what: str, text: str, kinds: Mapping[str, Any]) -> Any:
    name, _, value = str(text).partition(":")
    kind = kinds[choose(what, name, kinds)]
    (parameter,) = parameters(kind).values()
    if value.strip():
        return kind(value)
    if parameter.default is parameter.empty:
        raise ValueError(
            f"{what} must be written {kind.name}:{parameter.name.upper()}, not {text!r}"
        )
    return kind()


@cache
def parameters(kind: type) -> dict[str, inspect.Parameter]:
    """The parameters of a built-in class, by their keys in a spec.

    A problem's own seed is called ``instance``, since ``seed`` is that of the runs.
    """
    found = inspect.signature(kind).parameters
    return {"instance" if name == "seed" else name: found[name] for name in found}


def problem_named(name: str, **arguments: Any) -> Problem:
    """A problem from its name and its arguments; those that are None count as not given.

    >>> problem_named("jump", n="40", r=3, k=None)
    Jump(n=40, r=3)
    """
    variant = {key: arguments.pop(key, None) for key in VARIANT_KEYS}
    return varied(_named("problem", name, arguments), **variant)


def algorithm_named(name: str, selection: str | None = None, **arguments: Any) -> Algorithm:
    """An algorithm from its name and its arguments; those that are None count as not given.

    >>> algorithm_named("EA", "tournament:2", lam="1e3", chi=None, mutation="flips")
    EA(Tournament(k=2), lam=1000, mutation=Flips(k=1))
    """
    return _named("algorithm", name, {"selection": selection, **arguments})


def from_spec(what: str, spec: Mapping[str, Any]) -> Any:
    """The "algorithm" or the "problem" of a table. Keys that it does not take are passed over.

    >>> from_spec("problem", {"problem": "nk", "n": 20, "k": 3, "instance": 7, "seed": 1})
    NK(n=20, k=3, seed=7)
    """
    name = choose(what, spec.get(what), KINDS[what])
    arguments = {key: spec[key] for key in parameters(KINDS[what][name]) if key in spec}
    if isinstance(arguments.get("ratio"), str):  # `spec_of` wrote it, so it has no rounding
        arguments["ratio"] = rational("ratio", arguments["ratio"])
    thing = _named(what, name, arguments)
    return varied(thing, *map(spec.get, VARIANT_KEYS)) if what == "problem" else thing


def _named(what: str, name: str, arguments: Mapping[str, Any]) -> Any:
    name = choose(what, name, KINDS[what])
    taken = parameters(KINDS[what][name])
    given = {key: value for key, value in arguments.items() if value is not None}
    extra = [f"{key} = {value}" for key, value in given.items() if key not in taken]
    if extra:
        raise ValueError(f"{name} takes {', '.join(taken)}, not {extra[0]}")
    missing = [key for key, x in taken.items() if key not in given and x.default is x.empty]
    if missing:
        raise ValueError(f"{what} {name} needs a value for {missing[0]}")
    if leaves_rate_to_chi(given.get("mutation")):
        del given["mutation"]
    return KINDS[what][name](**{taken[key].name: _read(key, x) for key, x in given.items()})


def _read(key: str, value: Any) -> Any:
    if key == "selection" and not isinstance(value, Selection):
        return selection_named(value)
    if key == "mutation" and not isinstance(value, Mutation):
        return mutation_named(value)
    if key == "instance":
        return integer(key, value, least=0)
    if key == "values" and isinstance(value, list | tuple):
        return [rational(key, item) for item in value]
    return value


def has_spec(thing: Any) -> bool:
    """Whether a selection, mutation, algorithm or problem is built in, with numbers throughout."""
    return not _own_parts(thing)


def _own_parts(thing: Any) -> dict[str, Any]:
    """What no spec can say: the thing itself, or its selection or mutation."""
    if type(thing) is Noisy or isinstance(thing, Until):
        is_named = thing.noise is None or type(thing.noise) in NOISES.values()
        return _own_parts(thing.problem) if is_named else {"noise": thing.noise}
    built_in = (*SELECTIONS.values(), *MUTATIONS.values(), *ALGORITHMS.values(), *PROBLEMS.values())
    is_function = callable(getattr(thing, "weights", None))
    if type(thing) not in built_in or is_symbolic(thing) or is_function:
        return {"itself": thing}
    parts = {key: getattr(thing, key, None) for key in ("selection", "mutation")}
    return {key: part for key, part in parts.items() if part and not has_spec(part)}


def spec_of(thing: Algorithm | Problem, **texts: str) -> dict[str, Any]:
    """The one table from which `from_spec` makes an equal object. Fractions are exact, as text.

    ``texts`` stand for a user's own ``selection`` or ``mutation``.

    >>> from theory import PowerLaw
    >>> spec_of(EA(PowerLaw(c=0.5), lam=100, chi="2/3"))
    {'algorithm': 'ea', 'selection': 'power-law:0.5', 'lam': 100, 'chi': '2/3'}
    """
    own = [part for key, part in _own_parts(thing).items() if key not in texts]
    if own:
        raise ValueError(f"only what is built in can be written as data, not {own[0]!r:.80}")
    if isinstance(thing, Until):
        return spec_of(thing.problem) | {"target": plain(thing.target)}
    if isinstance(thing, Noisy):
        again = {"reevaluate": True} if thing.reevaluate else {}
        return spec_of(thing.problem) | {"noise": str(thing.noise)} | again | texts
    spec = {"algorithm" if isinstance(thing, Algorithm) else "problem": thing.name}
    kind: type = type(thing)
    for key, parameter in parameters(kind).items():
        if not _goes_without(thing, key):
            spec[key] = _written(key, getattr(thing, parameter.name))
    return spec | texts


def _goes_without(thing: Any, key: str) -> bool:
    """Whether another key or a default says it, so that each object has just one spec."""
    if key == "chi":
        return not isinstance(thing.mutation, Bitwise)
    if key == "mutation":
        return isinstance(thing.mutation, Bitwise)
    if key == "crossover":
        return thing.crossover == 0
    return key == "mu" and isinstance(thing, UMDA)


def _written(key: str, value: Any) -> Any:
    if key in ("selection", "mutation"):
        return str(value)
    if key == "values":
        return tuple(value.tolist())
    return plain(value) if isinstance(value, sympy.Rational) else value


def seed_digest(algorithm: Algorithm, problem: Problem) -> int:
    """The 64 bits that seed a configuration's runs. Stored runs rely on it, and so on each repr."""
    return int.from_bytes(hashlib.sha256(f"{algorithm!r} on {problem!r}".encode()).digest()[:8])
