"""A store's runs in the formats of other tools: CSV, and IOHprofiler's, which IOHanalyzer reads."""

import json
import logging
import re
import sys
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from reports.files import EXPORT, FOLDER, replacing, target
from reports.formats import write_csv
from sim.studies import Cell, Entry, Store, open_store
from sim.studies.named import IOHByName
from sim.studies.settings import as_numbers, keys_in, phrase, shared, with_mu, without_defaults
from theory.model.spec import PROBLEMS, VARIANT_KEYS
from theory.model.values import WHOLE_IN_A_FLOAT
from verify.studies.layout import split

_TEXTS = ("title", "label")
_OF_A_RUN = ("run", "runtime", "solved", "evaluations", "best_fitness", "version")
_EXACT = "exact_fitness"


def export_csv(store: str | Path, path: str | Path) -> Path:
    """Write every run of a store with its settings. An unsolved run's runtime is ``inf``.

    Parameters
    ----------
    store
        The store's file.
    path
        The only file that this replaces is an earlier export that has not been changed since.
    """
    with open_store(store) as opened:
        path, entries = target(path, EXPORT), opened.entries()
        settings = _settings(entries)
        present = keys_in(settings)
        columns = [key for key in _TEXTS if key in present]
        columns += [key for key in present if key not in (*_TEXTS, "note")]
        columns += [*(key for key in present if key == "note"), *_OF_A_RUN]
        if any(map(_is_rounded, entries)):
            columns.insert(-1, _EXACT)
        with replacing(path, EXPORT) as draft:
            write_csv(draft, columns, _rows(opened, entries, settings))
    return path


def _settings(entries: list[Entry]) -> list[dict[str, Any]]:
    """A column with any float has floats throughout: readers guess its type from its first rows."""
    rows = [as_numbers(with_mu(entry.cell.settings)) for entry in entries]
    floats = {key for row in rows for key, value in row.items() if isinstance(value, float)}
    for entry, row in zip(entries, rows, strict=True):
        row |= {key: getattr(entry, key) for key in _TEXTS if getattr(entry, key)}
        row |= {key: float(row[key]) for key in floats if type(row.get(key)) is int}
    return rows


def _rows(store: Store, entries: list[Entry], settings: list[Any]) -> Iterator[dict[str, Any]]:
    number = float if store.has_unsolved() else int  # for the same reason, since inf is a float
    for entry, row in zip(entries, settings, strict=True):
        problem, is_rounded = entry.cell.problem.plain, _is_rounded(entry)
        for index, run, version in store.each_run(entry.id, traced=is_rounded):
            outcome = number(run.runtime), run.solved, run.evaluations, run.best_fitness
            found = row | dict(zip(_OF_A_RUN, (index, *outcome, version), strict=True))
            if is_rounded and run.best_string is not None:
                # In hexadecimal, which no reader takes for a number and rounds.
                found[_EXACT] = hex(int(problem.fitness(run.best_string[None].astype(int))[0]))
            yield found


def _is_rounded(entry: Entry) -> bool:
    """Whether its values are whole numbers that a float would round, as BinVal's."""
    optimum = entry.cell.problem.plain.optimum
    return isinstance(optimum, int) and optimum >= WHOLE_IN_A_FLOAT


#: The release of IOHexperimenter whose files these follow.
IOH_VERSION = "0.4.2"
#: Their numbers in IOHexperimenter's PBO suite. Our other problems are numbered from 101.
PBO_IDS = {"onemax": 1, "leadingones": 2}
#: iohinspector keeps an instance and a dimension in 16 bits. A larger instance is written as 0.
MAX_SHORT = 2**16 - 1
_SIZES = ("problem", "n", "instance")  # what is left says which function it is
_NUMBERS = ("lam", "mu", "chi", "ratio", "crossover", "budget")


def export_ioh(store: str | Path, folder: str | Path) -> Path:
    """Write every run's best fitness over time, in IOHprofiler's format.

    Parameters
    ----------
    store
        The store's file.
    folder
        A new or empty folder.
    """
    with open_store(store) as opened, replacing(folder := target(folder, FOLDER), FOLDER) as draft:
        draft.mkdir()
        entries = [entry for entry in opened.entries() if opened.count(entry.id)]
        with_budget = len(set(map(_budget, entries))) > 1
        sets = split(entries, lambda entry: (_algorithm(entry, with_budget), _function(entry)))
        ids: dict[str, int] = {}
        fresh = count(101)
        for number, ((algorithm, function), members) in enumerate(sets.items(), 1):
            if function not in ids:
                ids[function] = _suite_number(members[0].cell) or next(fresh)
            _write_set(opened, draft / f"set-{number}", algorithm, ids[function], members)
    if any(entry.cell.problem.n > MAX_SHORT for entry in entries):
        said = "evobound: iohinspector cannot load this export, since it takes no n above %d"
        logging.getLogger("evobound").warning(said, MAX_SHORT)
    return folder


def _suite_number(cell: Cell) -> int | None:
    """With noise, a target or another optimum, it is no longer the suite's function."""
    spec = cell.spec("problem")
    number = cell.problem.number if isinstance(cell.problem, IOHByName) else None
    return None if spec.keys() - set(_SIZES) else PBO_IDS.get(spec["problem"], number)


def _function(entry: Entry) -> str:
    """One name for all sizes and instances of a problem, fit for a file's name."""
    problem, spec = entry.cell.problem, without_defaults(entry.cell.spec("problem"))
    spec |= {key: x for key, x in entry.curves[0].formulas if key in VARIANT_KEYS and key in spec}
    # Other than built-in problems are written ioh:NAME or own:NAME.
    name = spec["problem"].partition(":")[2] or PROBLEMS[spec["problem"]].__name__
    if "values" in spec:  # they would be too long
        return f"{name}_{zlib.crc32(repr(problem).encode()):08x}"
    keys, note = [key for key in spec if key not in _SIZES], problem.note.split()[-1:]
    return re.sub(r"[^\w.+-]", "_", "_".join([name, *note, *(f"{x}{spec[x]}" for x in keys)]))


def _algorithm(entry: Entry, with_budget: bool) -> str:
    """One name for all sizes, also where a formula makes λ grow with n."""
    spec = entry.cell.spec("algorithm")
    formulas = {key: text for key, text in entry.curves[0].formulas if key in spec}
    name = phrase(spec | formulas) if formulas else str(entry.cell.algorithm)
    name = f"{entry.label}: {name}" if entry.label else name
    return f"{name}, budget {_budget(entry)}" if with_budget else name


def _budget(entry: Entry) -> int | str:
    return dict(entry.curves[0].formulas).get("budget", entry.cell.budget)


def _write_set(store: Store, folder: Path, algorithm: str, id: int, entries: list[Entry]) -> None:
    """The runs of one algorithm on one function: a data file for each n, and their index."""
    function = _function(entries[0])
    data = Path(f"data_f{id}_{function}")
    (folder / data).mkdir(parents=True)
    scenarios = []
    for n, members in sorted(split(entries, lambda entry: entry.cell.problem.n).items()):
        path = data / f"IOHprofiler_f{id}_DIM{n}.dat"
        with (folder / path).open("w") as file:
            runs = _write_runs(store, file, members)
        scenarios.append({"dimension": n, "path": path.as_posix(), "runs": runs})
    settings = shared([as_numbers(entry.cell.settings) for entry in entries])
    index = {
        "version": IOH_VERSION,
        "suite": "evobound",
        "function_id": id,
        "function_name": function,
        "maximization": True,
        "algorithm": {"name": algorithm, "info": entries[0].title},
        # Numbers only: iohinspector evaluates these as Python.
        "experiment_attributes": [
            {key: repr(settings[key])} for key in _NUMBERS if key in settings
        ],
        "attributes": ["evaluations", "raw_y"],
        "scenarios": scenarios,
    }
    text = json.dumps(index, default=np.ndarray.tolist, allow_nan=False)
    (folder / f"IOHprofiler_f{id}_{function}.json").write_text(text)


def _write_runs(store: Store, file: TextIO, entries: list[Entry]) -> list[dict[str, Any]]:
    listed = []
    for entry in entries:
        instance = entry.cell.settings.get("instance", 1)
        for _, run, _ in store.each_run(entry.id, traced=True):
            # Readers start a run at its row for evaluation 1, and take its cost from its last row.
            rows = dict(run.improvements) | {run.evaluations: run.best_fitness}
            file.write("evaluations raw_y\n")
            file.writelines(f"{evaluations} {best!r}\n" for evaluations, best in rows.items())
            string: Any = [] if run.best_string is None else run.best_string
            # JSON has no infinity, so the index has the last float before it.
            best = max(-sys.float_info.max, min(run.best_fitness, sys.float_info.max))
            found = {"evals": run.improvements[-1][0], "y": best, "x": string}
            number = instance if instance <= MAX_SHORT else 0
            listed.append({"instance": number, "evals": run.evaluations, "best": found})
    return listed
