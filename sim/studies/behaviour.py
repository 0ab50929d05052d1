"""Whether a name still stands for what it did when its runs were stored.

Code cannot be compared, so its behaviour is: on fixed inputs, and by making stored runs again.
"""

import copy
import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sim import Run
from sim.mutation import flip_law
from sim.studies.cells import Cell
from sim.studies.named import Own, Samples
from sim.studies.plan import Study
from sim.studies.store import Store, this_version
from theory.model.algorithms import Algorithm, Sampler
from theory.model.mutations import Mutation
from theory.model.problems import Population, Problem
from theory.selections import Selection
from theory.support.numeric import real

MOST_DENSITIES = 65
MOST_BITS = 10**6  # of the probing strings of one kind
SAMPLER_STEPS = 3
#: Another machine's linear algebra may round otherwise.
TOLERANCE = 1e-9


def checked_samples(study: Study, store: Store) -> Samples:
    """How the study's named parts behave. A name that stands for two things is refused."""
    named: dict[tuple[str, str, int], Cell] = {}
    for cell in study.cells:
        if cell.own and named.setdefault(cell.key, cell) is not cell:
            names = " or ".join(part.name for part in cell.own)
            raise ValueError(f"two things in one study are named {names}, with equal settings")
    if not named:
        return {}
    samples = _sampled(named.values(), store.samples())
    _replay(named.values(), store)
    return samples


def _sampled(cells: Iterable[Cell], stored: Samples) -> Samples:
    """The samples of the cells' named parts, which must agree with each other and the stored."""
    samples: Samples = {}
    seen = set()
    for cell in cells:
        for part in cell.own:
            key = part.key_at(cell.problem.n)
            if (key, id(part.thing)) in seen:
                continue
            seen.add((key, id(part.thing)))
            sample = _sample(part.thing, cell.problem.n)
            if not _agree(sample, _sample(part.thing, cell.problem.n)):
                raise ValueError(
                    f"{part.role} {part.name} gives other values each time, so its runs could not "
                    "be made again: draw only from the rng that noise= or a step gets"
                )
            if not _agree(sample, samples.setdefault(key, sample)):
                raise ValueError(f"two {part.role}s that behave differently are named {part.name}")
            if not _agree(sample, stored.get(key, sample)):
                raise _changed([part])
    return samples


def _replay(cells: Iterable[Cell], store: Store) -> None:
    """Make one stored run of each named part again. Another version draws other numbers."""
    tried: set[str] = set()
    for cell in cells:
        parts = {part.key_at(cell.problem.n) for part in cell.own}
        if parts <= tried:
            continue
        for id, budget in store.budgets(cell).items():
            index, run, version = next(store.each_run(id, traced=True), (0, None, ""))
            if run is not None and version == this_version():
                if not _is_same_run(replace(cell, budget=budget).run(index), run):
                    raise _changed(cell.own)
                tried |= parts
                break


def _is_same_run(run: Run, stored: Run) -> bool:
    """Whether two runs improved at the same moments, to the same values."""
    first, second = ([x.evaluations, *np.ravel(x.improvements)] for x in (run, stored))
    return _agree(first, second)


def _changed(parts: Iterable[Own]) -> ValueError:
    names = " or ".join(f"{part.role} {part.name}" for part in parts)
    return ValueError(
        f"{names} behaves differently from the one whose runs the store holds: give it another "
        "name, or use another store"
    )


def _agree(first: list[float], second: list[float]) -> bool:
    if len(first) != len(second):
        return False
    finite = np.abs(second)[np.isfinite(second)]
    rounding = 1e-6 * TOLERANCE * np.median(finite) if len(finite) else 0
    return bool(np.allclose(first, second, TOLERANCE, rounding, equal_nan=True))


def _sample(thing: Any, n: int) -> list[float]:
    if isinstance(thing, Problem):
        return _of_problem(thing)
    if isinstance(thing, Selection):
        return thing.cumulative(np.linspace(0, 1, 65) ** 3).tolist()
    if isinstance(thing, Mutation):
        law = np.asarray(flip_law(thing, n))
        return [*law[:64].tolist(), float(law @ np.arange(len(law)))]
    if isinstance(thing, Sampler):
        return _of_sampler(thing, n)
    return _of_algorithm(thing, n)


def _of_problem(problem: Problem) -> list[float]:
    values = _floats(problem.fitness(_strings(problem.n)))
    if problem.noise is not None:
        noisy = problem.noise.function(np.array(values), np.random.default_rng(0))
        values += [*_floats(noisy), float(getattr(problem, "reevaluate", False))]
    return values if problem.optimum is None else [*values, *_floats([problem.optimum])]


def _of_sampler(sampler: Sampler, n: int) -> list[float]:
    rng, strings = np.random.default_rng(0), _strings(n)
    population = strings[np.arange(sampler.lam) % len(strings)]
    state = [] if sampler.state is None else [copy.deepcopy(sampler.state)]
    sample = []
    for _ in range(SAMPLER_STEPS):
        fitness = population.sum(axis=1).astype(float)
        population = np.array(sampler.step(population, fitness, rng, *state), np.int64)
        if population.shape != (sampler.lam, n):
            break  # the first run says what is wrong
        sample.append(_digest(population.tobytes()))
    return sample


def _of_algorithm(algorithm: Algorithm, n: int) -> list[float]:
    parts = [getattr(algorithm, "selection", None), algorithm.mutation]
    numbers = [float(getattr(algorithm, key, 0)) for key in ("mu", "crossover")]
    of_parts = [x for part in parts if part is not None for x in _sample(part, n)]
    return [_digest(algorithm.name.encode()), *numbers, *of_parts]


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
