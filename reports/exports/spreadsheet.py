"""One CSV row for each run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reports.files import EXPORT, replacing, target
from reports.formats import write_csv
from sim.studies import Entry, Store, open_store
from sim.studies.settings import as_numbers, keys_in, with_mu
from theory.model.problems import Problem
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
        settings = _same_types([_settings(entry) for entry in entries])
        present = keys_in(settings)
        columns = [key for key in _TEXTS if key in present]
        columns += [key for key in present if key not in (*_TEXTS, "note")]
        columns += [*(key for key in present if key == "note"), *_OF_A_RUN]
        if any(_is_rounded(entry.cell.problem) for entry in entries):
            columns.insert(-1, _EXACT)
        with replacing(path, EXPORT) as draft:
            write_csv(draft, columns, _rows(opened, entries, settings))
    return path


def _settings(entry: Entry) -> dict[str, Any]:
    texts = {key: getattr(entry, key) for key in _TEXTS if getattr(entry, key)}
    return texts | as_numbers(with_mu(entry.cell.settings))


def _same_types(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A column with any float has floats throughout: readers guess its type from its first rows."""
    floats = {key for row in rows for key, value in row.items() if isinstance(value, float)}
    return [
        {key: float(x) if key in floats and type(x) is int else x for key, x in row.items()}
        for row in rows
    ]


def _rows(
    store: Store, entries: list[Entry], settings: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    number = float if store.has_unsolved() else int  # for the same reason, since inf is a float
    for entry, row in zip(entries, settings, strict=True):
        problem = entry.cell.problem
        is_rounded = _is_rounded(problem)
        for index, run, version in store.each_run(entry.id, traced=is_rounded):
            values = (
                index,
                number(run.runtime),
                run.solved,
                run.evaluations,
                run.best_fitness,
                version,
            )
            found = row | dict(zip(_OF_A_RUN, values, strict=True))
            if is_rounded and run.best_string is not None:
                # In hexadecimal, which no reader takes for a number and rounds.
                found[_EXACT] = hex(
                    int(problem.plain.fitness(run.best_string[None].astype(int))[0])
                )
            yield found


def _is_rounded(problem: Problem) -> bool:
    """Whether its values are whole numbers that a float would round, as BinVal's."""
    return isinstance(problem.plain.optimum, int) and problem.plain.optimum >= WHOLE_IN_A_FLOAT
