"""One CSV row for each run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reports.files import write_csv
from sim.studies import Entry, Store, open_store
from sim.studies.settings import KEYS, as_numbers

_TEXTS = ("title", "label")
_SETTINGS = (*_TEXTS, *KEYS, "note")
_OF_A_RUN = ("run", "runtime", "solved", "evaluations", "best_fitness", "version")


def export_csv(store: str | Path, path: str | Path) -> Path:
    """Write every run of a store with its settings. An unsolved run's runtime is ``inf``.

    The only file that this replaces is an earlier export.
    """
    path = require_csv_target(path)
    with open_store(store) as opened:
        entries = opened.entries()
        present = {key for entry in entries for key in _columns(entry)}
        columns = [key for key in _SETTINGS if key in present]
        write_csv(path, [*columns, *_OF_A_RUN], _rows(opened, entries))
    return path


def require_csv_target(path: str | Path) -> Path:
    """The file that ``path`` leads to, if an export may take its place."""
    target = Path(path).resolve()
    if target.exists() and not (target.is_file() and _is_empty_or_export(target)):
        raise ValueError(f"{path} exists and is not an earlier export: choose another name")
    return target


def _is_empty_or_export(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline(1000)
    names = header.decode("latin-1").rstrip().split(",")
    return not header or tuple(x for x in names if x not in _SETTINGS) == _OF_A_RUN


def _columns(entry: Entry) -> dict[str, Any]:
    texts = {key: getattr(entry, key) for key in _TEXTS if getattr(entry, key)}
    return texts | as_numbers(entry.cell.settings)


def _rows(store: Store, entries: list[Entry]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        settings = _columns(entry)
        for index, run, version in store.each_run(entry.id):
            runtime = int(run.runtime) if run.solved else run.runtime
            values = index, runtime, run.solved, run.evaluations, run.best_fitness, version
            yield settings | dict(zip(_OF_A_RUN, values, strict=True))
