"""One SQLite file of finished runs. Its format is described in docs/studies.md."""

import json
import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sim import Run, Runs
from sim.studies.cells import Cell, enter
from sim.studies.plan import MAX_RUNS, Study
from sim.studies.workers import Finished

APPLICATION_ID = int.from_bytes(b"evob")
FORMAT = 1
PAGE = 1000  # runs read at a time: memory stays level, and no reader keeps a writer waiting
LOCK_SECONDS = 60

_SCHEMA = (
    """CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    configuration TEXT NOT NULL,
    seed TEXT NOT NULL,
    budget INTEGER NOT NULL,
    planned INTEGER NOT NULL,
    title TEXT NOT NULL,
    label TEXT NOT NULL,
    UNIQUE (configuration, seed, budget)
)""",
    """CREATE TABLE runs (
    cell INTEGER NOT NULL REFERENCES cells,
    run INTEGER NOT NULL,
    runtime INTEGER,
    evaluations INTEGER NOT NULL,
    best_fitness REAL NOT NULL,
    version TEXT NOT NULL,
    improvements TEXT NOT NULL,
    PRIMARY KEY (cell, run)
)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)

_REGISTER = """
INSERT INTO cells (configuration, seed, budget, planned, title, label) VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT (configuration, seed, budget) DO UPDATE SET
    planned = excluded.planned, title = excluded.title, label = excluded.label
"""

# A budget only ends a run, and never steers it. So a run that found the optimum is the same run
# under every budget that pays for it. Nothing is known of an unsolved run under another budget.
_REUSE = """
INSERT OR IGNORE INTO runs
SELECT this.id, run, runtime, evaluations, best_fitness, version, improvements
FROM cells AS this JOIN cells AS other USING (configuration, seed)
    CROSS JOIN runs ON cell = other.id
WHERE this.id = ? AND other.id != this.id
    AND run < ? AND runtime IS NOT NULL AND evaluations <= this.budget
"""


@dataclass(frozen=True)
class Entry:
    """A cell as a store holds it, with what the latest study to name it asked for."""

    id: int
    cell: Cell
    planned: int
    title: str
    label: str


class Store:
    """An open store; see `open_store`. Every write is one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def register(self, study: Study) -> dict[Cell, int]:
        """Enter the study's cells, with the runs that other budgets settle; returns their ids."""
        ids = {}
        with _transaction(self._database) as database:
            for cell in study.cells:
                key = json.dumps(cell.configuration, sort_keys=True), str(cell.seed), cell.budget
                database.execute(_REGISTER, (*key, study.runs, study.title, study.label))
                (ids[cell],) = database.execute(
                    "SELECT id FROM cells WHERE (configuration, seed, budget) = (?, ?, ?)", key
                ).fetchone()
                database.execute(_REUSE, (ids[cell], study.runs))
        return ids

    def add(self, finished: list[Finished], ids: dict[Cell, int]) -> None:
        """Keep runs. One that another command has stored meanwhile stays as it is."""
        rows = [
            (
                *(ids[cell], index, int(run.runtime) if run.solved else None),
                *(int(run.evaluations), float(run.best_fitness), version),
                json.dumps(run.improvements, separators=(",", ":")),
            )
            for cell, index, run, version in finished
        ]
        with _transaction(self._database) as database:
            database.executemany(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows
            )

    def count(self, id: int, runs: int = MAX_RUNS) -> int:
        """How many of a cell's first ``runs`` runs are here."""
        return self._all("SELECT count(*) FROM runs WHERE cell = ? AND run < ?", id, runs)[0][0]

    def missing(self, id: int, runs: int) -> Iterator[int]:
        """The indices below ``runs`` that a cell lacks."""
        for first in range(0, runs, PAGE):
            last = min(first + PAGE, runs)
            query = "SELECT run FROM runs WHERE cell = ? AND run >= ? AND run < ?"
            present = {index for (index,) in self._all(query, id, first, last)}
            yield from (index for index in range(first, last) if index not in present)

    def entries(self) -> list[Entry]:
        """The cells, in the order in which studies first named them."""
        rows = self._all(
            "SELECT id, configuration, seed, budget, planned, title, label FROM cells ORDER BY id"
        )
        return [
            Entry(
                id, Cell.from_settings(json.loads(text) | {"seed": seed, "budget": budget}), *rest
            )
            for id, text, seed, budget, *rest in rows
        ]

    def each_run(self, id: int, traced: bool = False) -> Iterator[tuple[int, Run, str]]:
        """A cell's runs in order, each with its index and the version that made it.

        Their improvements are left empty unless ``traced``.
        """
        query = """
            SELECT run, runtime, evaluations, best_fitness, version, iif(?, improvements, NULL)
            FROM runs WHERE cell = ? AND run > ? ORDER BY run LIMIT ?"""
        index = -1
        while rows := self._all(query, traced, id, index, PAGE):
            for index, runtime, evaluations, best, version, trace in rows:
                steps = tuple(map(tuple, json.loads(trace))) if traced else ()
                solved = runtime is not None
                run = Run(float(runtime) if solved else math.inf, solved, evaluations, best, steps)
                yield index, run, version

    def runs(self, id: int, cell: Cell, most: int = MAX_RUNS) -> Runs:
        """A cell's first runs, at ``most`` so many, and none after the first that is missing.

        Short runs finish first, so those beyond a gap would flatter the algorithm.
        """
        runs = cell.blank_runs(next(self.missing(id, most), most))
        for index, run, _ in islice(self.each_run(id), len(runs)):
            enter(runs, index, run)
        return runs

    def _all(self, query: str, *arguments: Any) -> list[Any]:
        return self._database.execute(query, arguments).fetchall()


@contextmanager
def open_store(path: str | Path, create: bool = False) -> Iterator[Store]:
    """Open a store. Any other file is refused untouched, and SQLite's errors become OSError."""
    path = Path(path)
    if not create or (path.exists() and path.stat().st_size):
        _require_store(path)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
    address = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(
            sqlite3.connect(address, LOCK_SECONDS, isolation_level=None, uri=True)
        ) as database:
            if create:
                _create_tables(database)
            yield Store(database)
    except sqlite3.DatabaseError as error:
        raise OSError(f"the store {path} cannot be used: {error}") from None


def format_of(path: Path) -> int | None:
    """The format version of a store, or None for any other file.

    Read from the header's bytes, because SQLite may write to a database merely on opening it.
    """
    if not path.is_file():
        return None
    with path.open("rb") as file:
        header = file.read(72)
    if header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:]) == APPLICATION_ID:
        return int.from_bytes(header[60:64])
    return None


def _require_store(path: Path) -> None:
    version = format_of(path)
    if version is None:
        fault = "is not an evobound store" if path.exists() else "does not exist"
        raise ValueError(f"{path} {fault}")
    if version != FORMAT:
        raise ValueError(
            f"{path} is a store of format {version}, and this evobound reads format {FORMAT}: "
            "use a newer version"
        )


def _create_tables(database: sqlite3.Connection) -> None:
    with _transaction(database):  # two commands may find the file empty at the same moment
        if database.execute("PRAGMA application_id").fetchone() == (0,):
            for statement in _SCHEMA:
                database.execute(statement)


@contextmanager
def _transaction(database: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    with database:
        database.execute("BEGIN IMMEDIATE")
        yield database
