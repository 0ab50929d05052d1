"""Small studies and their stores, for the tests of studies, exports and plots."""

import sqlite3
from contextlib import closing

from sim.studies import run_study, study_from

SMALL = {
    "problem": "onemax",
    "n": 20,
    "selection": "power-law:0.3",
    "lam": [20, 40],
    "runs": 8,
    "budget": 10**5,
}


def small(**changes):
    """The small study with some keys changed; None removes a key."""
    return study_from({key: x for key, x in (SMALL | changes).items() if x is not None})


def stored(path, **changes):
    run_study(small(**changes), path)
    return path


def query(path, sql):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql).fetchall()


def contents(path):
    """Everything that a store says about its runs, read without the product's code."""
    return query(
        path,
        "SELECT configuration, seed, budget, run, runtime, evaluations, best_fitness, improvements "
        "FROM cells JOIN runs ON cell = id ORDER BY 1, 2, 3, 4",
    )
