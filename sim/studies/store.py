"""One SQLite file of finished runs. Its format is described in docs/studies.md."""

import hashlib
import json
import logging
import math
import os
import platform
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from sim import Run, Runs
from sim.studies.named import Samples
from sim.studies.plan import MAX_RUNS, Cell, Curve, Study

APPLICATION_ID = int.from_bytes(b"evob")
LOCK_SECONDS = 60

# Up to format 2, a cell took the solved runs of another budget and made the others again. If that
# was done by other code, only the slow runs had a second draw, and the cell is too fast. This finds
# such cells, and those that an interruption left half way there. Instances count together, as they
# do in statistics. Within one version, a second draw shows in that neither run continues the other.
BIASED_CELLS = """
WITH pairs AS (
    SELECT this.id, this.seed, this.budget, other.budget AS other, theirs.version,
        json_remove(this.configuration, '$.instance') AS pool,
        max(mine.version = theirs.version AND mine.runtime = theirs.runtime) AS copied,
        max(mine.run IS NULL AND theirs.runtime >= 0 AND theirs.evaluations <= this.budget) AS gap,
        max(mine.version IS NOT theirs.version OR this.id > other.id
            AND instr(mine.improvements, rtrim(theirs.improvements, ']')) != 1
            AND instr(theirs.improvements, rtrim(mine.improvements, ']')) != 1) AS redrawn
    FROM cells AS this JOIN cells AS other USING (configuration, seed)
        CROSS JOIN runs AS theirs ON theirs.cell = other.id AND other.id != this.id
        LEFT JOIN runs AS mine ON mine.cell = this.id AND mine.run = theirs.run
    WHERE mine.run IS NOT NULL OR theirs.run < this.planned
    GROUP BY this.id, other.id, theirs.version)
SELECT id FROM pairs WHERE (pool, seed, budget) IN (
    SELECT pool, seed, budget FROM pairs GROUP BY pool, seed, budget, other, version
    HAVING max(copied) AND max(redrawn) AND max(gap) IS NOT 1)"""

#: Step k leads from format k to format k + 1. An empty file has format 0.
_STEPS = (
    (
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
    ),
    (
        "ALTER TABLE runs ADD COLUMN best_string BLOB",
        "ALTER TABLE cells ADD COLUMN own TEXT",
        """CREATE TABLE curves (
    cell INTEGER NOT NULL REFERENCES cells,
    label TEXT NOT NULL,
    formulas TEXT NOT NULL,
    PRIMARY KEY (cell, label, formulas)
)""",
        "INSERT INTO curves SELECT id, label, '{}' FROM cells",
    ),
    (
        "ALTER TABLE runs ADD COLUMN fingerprint TEXT",
        f"CREATE TABLE set_aside AS SELECT * FROM runs WHERE cell IN ({BIASED_CELLS})",
        "DELETE FROM runs WHERE cell IN (SELECT cell FROM set_aside)",
    ),
)
FORMAT = len(_STEPS)


def connect(path: Path, options: str) -> "closing[sqlite3.Connection]":
    address = f"{address_of(path.resolve())}?{options}"
    return closing(sqlite3.connect(address, timeout=LOCK_SECONDS, isolation_level=None, uri=True))


def address_of(path: PurePath) -> str:
    r"""A file's URI as SQLite takes it, with a network share's server inside the path.

    >>> from pathlib import PureWindowsPath
    >>> [address_of(PureWindowsPath(x)) for x in (r"\\server\share\a.db", r"C:\50% #1.db")]
    ['file:////server/share/a.db', 'file:///C:/50%25%20%231.db']
    """
    name = path.as_posix()
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), safe='/:')}"


def format_of(path: Path) -> int | None:
    """The format version of a store, or None for any other file, which is left as it is.

    Only SQLite may open a store: closing it any other way drops this process's locks on it.
    """
    if not path.is_file():
        return None
    with connect(path, "mode=ro&immutable=1") as database:
        try:
            # Else the header of a file that is being written, or was cut short, is not read.
            database.execute("PRAGMA writable_schema = ON")
            (application,) = database.execute("PRAGMA application_id").fetchone()
        except sqlite3.DatabaseError:
            return None
        return version_of(database) if application == APPLICATION_ID else None


def version_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def require_store(path: Path) -> None:
    version = format_of(path)
    if version is None:
        fault = "is not an evobound store" if path.exists() else "does not exist"
        raise ValueError(f"{path} {fault}")
    if not 1 <= version <= FORMAT:
        raise ValueError(
            f"{path} is a store of format {version}, and this evobound reads formats up to "
            f"{FORMAT}: use a newer version"
        )


@contextmanager
def writing(database: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """One transaction, which first brings an older store to the present format."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        for version in range(version_of(database), FORMAT):
            for statement in (*_STEPS[version], f"PRAGMA user_version = {version + 1}"):
                database.execute(statement)
        yield database


PAGE = 1000  # runs read at a time: memory stays level, and no reader keeps a writer waiting
DETAILED_PAGE = 50

_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)
# Read on import: the files may change afterwards, and the loaded code does not.
_FILES = [x for top in ("sim", "theory") for x in (Path(__file__).parents[2] / top).rglob("*.py")]
_SOURCE = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(_FILES))).hexdigest()

_REGISTER = """
INSERT INTO cells (configuration, seed, budget, planned, title, label, own)
VALUES (?, ?, ?, ?, ?, '', ?)
ON CONFLICT (configuration, seed, budget) DO UPDATE SET
    planned = excluded.planned, own = excluded.own,
    title = coalesce(nullif(excluded.title, ''), title)
"""
# A budget only ends a run, and never steers it. So a run that found the optimum is what the same
# code would make again under any budget that pays for it. A user's code has no fingerprint.
_KNOWN = """
FROM cells AS this JOIN cells AS other USING (configuration, seed) CROSS JOIN runs
WHERE this.id = ? AND cell = other.id AND (cell = this.id OR this.own IS NULL
    AND fingerprint = ? AND runtime IS NOT NULL AND evaluations <= this.budget)
"""
_BIASED = (
    "evobound: %s has biased configurations (%d), which count as not yet run. After a change of "
    "budget, another version drew only their slow runs again. Running the study redoes them."
)
_RUN = "runtime, evaluations, best_fitness, improvements, best_string"


@cache
def this_code() -> tuple[str, str]:
    """evobound's version, and a fingerprint of all that decides a built-in configuration's runs."""
    version = next((x.version for x in metadata.distributions(name="evobound")), "not installed")
    libraries = [metadata.version(name) for name in ("numpy", "numba", "scipy", "sympy")]
    facts = [_SOURCE, *libraries, platform.python_version(), platform.machine()]
    return version, hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


class Finished(NamedTuple):
    """A run, with its cell's id, its index, and `this_code` of the process that made it."""

    id: int
    number: int
    run: Run
    version: str
    fingerprint: str | None = None


@dataclass(frozen=True)
class Entry:
    """A cell as a store holds it, with what the latest studies to name it asked for."""

    id: int
    cell: Cell
    planned: int
    title: str
    label: str
    curves: tuple[Curve, ...] = (Curve(),)


class Store:
    """An open store; see `open_store`. Every write is one transaction.

    ``biased`` has the ids of the cells in an older store in which only the slow runs had a second
    draw. They read as empty, and the first write sets their runs aside.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, is_older = database, version_of(database) < 3
        self.biased = {id for (id,) in self._all(BIASED_CELLS)} if is_older else set()

    def register(self, study: Study, samples: Samples) -> dict[Cell, int]:
        """Enter the study's cells, and return their ids.

        An interruption leaves gaps where the long runs were. This code would fill the gaps of
        other code with new draws, so the runs beyond the first gap are set aside and drawn too.
        """
        ids, beyond = {}, "FROM runs WHERE cell = ? AND run > ? AND fingerprint IS NOT ?"
        with writing(self._database) as database:
            for cell in study.cells:
                parts = {key: samples[key] for key in (x.key_at(cell.problem.n) for x in cell.own)}
                own = json.dumps(cell.outline() | {"samples": parts}) if parts else None
                database.execute(_REGISTER, (*cell.key, study.runs, study.title, own))
                id = ids[cell] = self.id_of(cell)
                gap = id, next(self.missing(id, study.runs), MAX_RUNS), this_code()[1]
                database.execute(f"INSERT INTO set_aside SELECT * {beyond}", gap)
                database.execute(f"DELETE {beyond}", gap)
            self._place({id: study.curves_of(cell) for cell, id in ids.items()})
        self.biased = set()
        return ids

    def samples(self) -> Samples:
        """How the named parts behaved whose runs are here."""
        with_runs = f"SELECT {self._since(2, 'own')} FROM cells WHERE id IN (SELECT cell FROM runs)"
        outlines = [json.loads(own) for (own,) in self._all(with_runs) if own]
        return {part: x for outline in outlines for part, x in outline["samples"].items()}

    def id_of(self, cell: Cell) -> int:
        """The id of a cell that has been entered."""
        return next(id for id, budget in self.budgets(cell).items() if budget == cell.budget)

    def budgets(self, cell: Cell) -> dict[int, int]:
        """The budgets of the cells that differ from this one in nothing else, by their ids."""
        query = "SELECT id, budget FROM cells WHERE configuration = ? AND seed = ?"
        return dict(self._all(query, *cell.key[:2]))

    def _place(self, claims: dict[int, tuple[Curve, ...]]) -> None:
        """Put cells on the curves that a study claims for them.

        A stored curve whose cells the study all claims has been renamed. Other curves stay.
        """
        before = self._curves()
        elsewhere = {x for id, curves in before.items() if not claims.get(id) for x in curves}
        for id, claimed in claims.items():
            curves = before.get(id, (Curve(),))
            if claimed:
                labelled = {Curve("", curve.formulas) for curve in claimed}
                kept = [x for x in before.get(id, ()) if x in elsewhere and x not in labelled]
                curves = tuple(dict.fromkeys([*kept, *claimed]))
            if curves != before.get(id):
                rows = [(id, x.label, json.dumps(dict(x.formulas))) for x in curves]
                label = " / ".join(dict.fromkeys(x.label for x in curves if x.label))
                self._database.execute("DELETE FROM curves WHERE cell = ?", (id,))
                self._database.executemany("INSERT INTO curves VALUES (?, ?, ?)", rows)
                self._database.execute("UPDATE cells SET label = ? WHERE id = ?", (label, id))

    def _curves(self) -> dict[int, tuple[Curve, ...]]:
        query = "SELECT cell, label, formulas FROM curves ORDER BY rowid"
        if version_of(self._database) == 1:
            query = "SELECT id, label, '{}' FROM cells"
        curves: dict[int, tuple[Curve, ...]] = {}
        for id, label, formulas in self._all(query):
            curves[id] = (*curves.get(id, ()), Curve(label, tuple(json.loads(formulas).items())))
        return curves

    def add(self, finished: list[Finished]) -> None:
        """Keep runs. One that another command has stored meanwhile stays as it is."""
        rows = [(x.id, x.number, x.version, x.fingerprint, *_columns(x.run)) for x in finished]
        into = f"INSERT INTO runs (cell, run, version, fingerprint, {_RUN})"
        with writing(self._database) as database:
            database.executemany(f"{into} VALUES (?{', ?' * 8}) ON CONFLICT DO NOTHING", rows)

    def count(self, id: int, runs: int = MAX_RUNS) -> int:
        """How many of a cell's first ``runs`` runs are here."""
        query = "SELECT count(*) FROM runs WHERE cell = ? AND run < ?"
        return 0 if id in self.biased else self._all(query, id, runs)[0][0]

    def count_known(self, id: int, runs: int) -> int:
        """The same, with the runs that are `known`."""
        query = f"SELECT count(DISTINCT run) {_KNOWN} AND run < ?"
        return self._all(query, id, this_code()[1], runs)[0][0]

    def known(self, id: int, index: int) -> Finished | None:
        """A cell's run, if it is here or this code has solved it under another budget."""
        query = f"SELECT version, fingerprint, {_RUN} {_KNOWN} AND run = ? LIMIT 1"
        rows = self._all(query, id, this_code()[1], index)
        return Finished(id, index, _run(*rows[0][2:]), *rows[0][:2]) if rows else None

    def repeatable(self, id: int) -> tuple[int, Run] | None:
        """One of a cell's runs that this code made, after its index."""
        query = f"SELECT run, {_RUN} FROM runs WHERE cell = ? AND fingerprint = ? LIMIT 1"
        rows = self._all(query, id, this_code()[1]) if version_of(self._database) >= 3 else []
        return (rows[0][0], _run(*rows[0][1:])) if rows else None

    def has_unsolved(self) -> bool:
        """Whether any run hit its budget."""
        return bool(self._all("SELECT 1 FROM runs WHERE runtime IS NULL LIMIT 1"))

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
            "SELECT id, configuration, seed, budget, planned, title, label, "
            f"{self._since(2, 'own')} FROM cells ORDER BY id"
        )
        curves, entries = self._curves(), []
        for id, configuration, seed, budget, planned, title, label, own in rows:
            settings = json.loads(configuration) | {"seed": seed, "budget": budget}
            settings |= {"values": tuple(settings["values"])} if "values" in settings else {}
            cell = Cell.from_outline(settings, json.loads(own or "{}"))
            entries.append(Entry(id, cell, planned, title, label, curves.get(id, (Curve(label),))))
        return entries

    def each_run(self, id: int, traced: bool = False) -> Iterator[tuple[int, Run, str]]:
        """A cell's runs in order, each with its index and the version that made it.

        Their improvements and best strings are left empty unless ``traced``.
        """
        details = f"improvements, {self._since(2, 'best_string')}" if traced else "'[]', NULL"
        query = f"""
            SELECT run, version, runtime, evaluations, best_fitness, {details}
            FROM runs WHERE cell = ? AND run > ? ORDER BY run LIMIT ?"""
        index = MAX_RUNS if id in self.biased else -1
        while rows := self._all(query, id, index, DETAILED_PAGE if traced else PAGE):
            for index, version, *columns in rows:
                yield index, _run(*columns), version

    def runs(self, id: int, cell: Cell, most: int = MAX_RUNS) -> Runs:
        """A cell's `first_runs`, as arrays."""
        return cell.runs_of(self.first_runs(id, most, with_strings=True))

    def first_runs(self, id: int, most: int, with_strings: bool = False) -> Iterator[Run]:
        """A cell's first runs, at ``most`` so many, and none after the first that is missing.

        Short runs finish first, so those beyond a gap would flatter the algorithm. They have their
        best strings and improvements only ``with_strings``.
        """
        for position, (index, run, _) in enumerate(self.each_run(id, with_strings)):
            if index != position or index >= most:
                return
            yield run

    def _since(self, version: int, column: str) -> str:
        """A column that older formats lack. Reading never writes, so it cannot add one."""
        return column if version_of(self._database) >= version else "NULL"

    def _all(self, query: str, *arguments: Any) -> list[Any]:
        return self._database.execute(query, arguments).fetchall()


def _columns(run: Run) -> tuple[Any, ...]:
    """A best string has eight bits to a byte, after one that counts the zeros which fill it up."""
    string, runtime = run.best_string, int(run.runtime) if run.solved else None
    bits = None if string is None else bytes([-len(string) % 8]) + np.packbits(string).tobytes()
    trace = _COMPACT.encode(run.improvements)
    return runtime, int(run.evaluations), float(run.best_fitness), trace, bits


def _run(runtime: int | None, evaluations: int, best: float, trace: str, bits: bytes | None) -> Run:
    improvements = () if trace == "[]" else tuple(map(tuple, json.loads(trace)))
    time, string = math.inf if runtime is None else float(runtime), None
    if bits is not None:
        count = 8 * (len(bits) - 1) - bits[0]
        string = np.unpackbits(np.frombuffer(bits, np.uint8, offset=1), count=count).view(np.int8)
    return Run(time, runtime is not None, evaluations, best, improvements, string)


@contextmanager
def open_store(path: str | Path, create: bool = False) -> Iterator[Store]:
    """Open a store of any released format, for a ``with`` block. Reading never changes it.

    Parameters
    ----------
    path
        Any file that is not a store is refused untouched. SQLite's errors become OSError.
    create
        Whether a missing or empty file becomes a new store.
    """
    path = Path(os.path.expanduser(path))
    try:
        if not create or (path.exists() and (path.is_dir() or path.stat().st_size)):
            require_store(path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
        with connect(path, "mode=rwc" if create else "mode=rw") as database:
            if create and not version_of(database):
                with writing(database):
                    pass
            store = Store(database)
            if store.biased:
                logging.getLogger("evobound").warning(_BIASED, path, len(store.biased))
            yield store
    except sqlite3.DatabaseError as error:
        raise OSError(f"the store {path} cannot be used: {error}") from None
