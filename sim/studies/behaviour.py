"""Whether a name still stands for what it did when its runs were stored.

Code cannot be compared, so its behaviour is: on fixed inputs, and by making stored runs again.
"""

import copy
import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sim.mutation import flip_law
from sim.studies.named import Own, Samples
from sim.studies.plan import Cell, Study
from sim.studies.store import Store
from theory import Mutation, Noise, PosteriorNoise, Sampler, Selection
from theory.model.problems import Noisy, OneMax, Population, Problem
from theory.support.numeric import real

MOST_DENSITIES = 65
MOST_BITS = 10**6  # of the probing strings of one kind
SAMPLER_STEPS = 3
#: Another machine's linear algebra may round otherwise.
TOLERANCE = 1e-9


def checked_samples(study: Study, store: Store) -> Samples:
    """How the study's named parts behave. A name that stands for two things is refused.

    A name that comes with new settings is also compared at all that the store has for it.
    """
    cells: dict[tuple[str, str, int], Cell] = {}
    for cell in study.cells:
        if cell.own and cells.setdefault(cell.key, cell) is not cell:
            names = " or ".join(part.name for part in cell.own)
            raise ValueError(f"two things in one study are named {names}, with equal settings")
    samples: Samples = {}
    stored = store.samples() if cells else {}
    parts = {(x.key_at(c.problem.n), id(x.thing)): x for c in cells.values() for x in c.own}
    for (key, _), part in parts.items():
        sample, again = (_sample(part.thing, json.loads(key)["n"]) for _ in range(2))
        if not _agree(sample, again):
            fault = f"{part.role} {part.name} gives other values each time"
            raise ValueError(f"{fault}: draw only from the rng that noise= or a step gets")
        if not _agree(sample, samples.setdefault(key, sample)):
            raise ValueError(f"two {part.role}s that behave differently are named {part.name}")
        if not _agree(sample, stored.get(key, sample)):
            raise _changed([part])
    new = {part.settings[0]: part for (key, _), part in parts.items() if key not in stored}
    for key in stored.keys() - samples.keys():
        for name in new.keys() & json.loads(key).items():
            _compare_elsewhere(new[name], json.loads(key), stored[key])
    _replay(cells.values(), store)
    return samples


def _compare_elsewhere(part: Own, settings: dict[str, Any], sample: list[float]) -> None:
    """Make a part at settings that only the store has, and compare it with what that holds."""
    other = part.named.made(part.role, settings)
    if {"n": settings["n"]} | dict(other.settings) != settings:
        stored = ", ".join(f"{k}={x}" for k, x in settings.items() if k != part.role)
        raise ValueError(
            f"the store holds {part.role} {part.name} with {stored}, and this one cannot be "
            "compared with it: give Named a function with those parameters, or another name"
        )
    if not _agree(_sample(other.thing, settings["n"]), sample):
        raise _changed([part])


def _replay(cells: Iterable[Cell], store: Store) -> None:
    """Make one stored run of each named part again, if this code of evobound made one."""
    tried: set[str] = set()
    for cell in cells:
        parts = {part.key_at(cell.problem.n) for part in cell.own}
        for id, budget in store.budgets(cell).items():
            if not parts <= tried and (found := store.repeatable(id)):
                runs = replace(cell, budget=budget).run(found[0]), found[1]
                if not _agree(*([x.evaluations, *np.ravel(x.improvements)] for x in runs)):
                    raise _changed(cell.own)
                tried |= parts


def _changed(parts: Iterable[Own]) -> ValueError:
    names = " or ".join(f"{part.role} {part.name}" for part in parts)
    fault = f"{names} behaves differently from the one whose runs the store holds"
    return ValueError(f"{fault}: give it another name, or use another store")


def _agree(first: list[float], second: list[float]) -> bool:
    finite = np.abs(second)[np.isfinite(second)]
    rounding = 1e-6 * TOLERANCE * np.median(finite) if len(finite) else 0
    return len(first) == len(second) and np.allclose(first, second, TOLERANCE, rounding, True)


def _sample(thing: Any, n: int) -> list[float]:
    if isinstance(thing, Problem | Noise):
        return _of_problem(Noisy(OneMax(n), thing) if isinstance(thing, Noise) else thing)
    if isinstance(thing, Selection) and not thing.has_beta:
        return thing.shares(np.arange(1, 9), np.arange(8.0, 0, -1)).tolist()
    if isinstance(thing, Selection):
        return thing.cumulative(np.linspace(0, 1, 65) ** 3).tolist()
    if isinstance(thing, Mutation):
        law = np.asarray(flip_law(thing, n))
        return [*law[:64].tolist(), float(law @ np.arange(len(law)))]
    if isinstance(thing, Sampler):
        return _of_sampler(thing, n)
    numbers = [float(getattr(thing, key, 0)) for key in ("mu", "crossover")]
    parts = filter(None, [getattr(thing, "selection", None), thing.mutation])
    return [_digest(thing.name.encode()), *numbers, *(x for y in parts for x in _sample(y, n))]


def _of_problem(problem: Problem) -> list[float]:
    strings, rng = _strings(problem.n), np.random.default_rng(0)
    values = _floats(problem.fitness(strings))
    if isinstance(problem.noise, PosteriorNoise):  # stored samples hold it without a cost's sign
        values += _floats(problem.noise.function(np.array(values), rng))
    elif problem.noise:
        values += _floats(problem.observed(np.array(values), rng, strings))
    values += [float(problem.reevaluate)] if problem.noise else []
    return values if problem.optimum is None else [*values, *_floats([problem.optimum])]


def _of_sampler(sampler: Sampler, n: int) -> list[float]:
    rng, strings = np.random.default_rng(0), _strings(n)
    population = strings[np.arange(sampler.lam) % len(strings)]
    state = [] if sampler.state is None else [copy.deepcopy(sampler.state)]
    sample = []
    for _ in range(SAMPLER_STEPS):
        fitness = population.sum(axis=1).astype(float)
        population = np.array(sampler.step(population, fitness, rng, *state), np.int64)
        if population.shape[1:] != (n,) or not len(population):
            break  # the first run says what is wrong
        sample.append(_digest(population.tobytes()))
    return sample


def _strings(n: int) -> Population:
    """Strings with few and with many ones: at the front, at the back, and scattered."""
    most = min(n + 1, MOST_DENSITIES, max(3, MOST_BITS // n))
    ones = np.linspace(0, n, most).round()[:, None]
    # No generator of numpy's is promised to keep its stream.
    keys = np.frombuffer(hashlib.shake_128(b"evobound").digest(8 * most * n), "<u4")
    scattered = keys.reshape(2, most, n).argsort(kind="stable")
    orders = [np.arange(n), np.arange(n)[::-1], *scattered]
    return np.concatenate([order < ones for order in orders]).astype(np.int64)


def _floats(values: Any) -> list[float]:
    return [float(real(value)) for value in np.asarray(values).tolist()]


def _digest(data: bytes) -> float:
    return float(int.from_bytes(hashlib.sha256(data).digest()[:3]))
