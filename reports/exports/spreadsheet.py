"""One CSV row for each run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reports.files import EXPORT, replacing, target
from reports.formats import write_csv
from sim.studies import Entry, Store, open_store
from sim.studies.settings import as_numbers, keys_in, with_mu
from theory.model.values import WHOLE_IN_A_FLOAT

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
