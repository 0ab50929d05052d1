"""A store's file: how it is known, opened, and brought to the format of docs/studies.md."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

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
