-- A store of format 1, with made-up runs. Users have such files: never edit this one.
PRAGMA application_id = 1702260578;
PRAGMA user_version = 1;
CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    configuration TEXT NOT NULL,
    seed TEXT NOT NULL,
    budget INTEGER NOT NULL,
    planned INTEGER NOT NULL,
    title TEXT NOT NULL,
    label TEXT NOT NULL,
    UNIQUE (configuration, seed, budget)
);
CREATE TABLE runs (
    cell INTEGER NOT NULL REFERENCES cells,
    run INTEGER NOT NULL,
    runtime INTEGER,
    evaluations INTEGER NOT NULL,
    best_fitness REAL NOT NULL,
    version TEXT NOT NULL,
    improvements TEXT NOT NULL,
    PRIMARY KEY (cell, run)
);
INSERT INTO cells VALUES
    (1, '{"algorithm": "ea", "chi": "1/3", "lam": 10, "n": 8, "problem": "jump", "r": 2, "selection": "power-law:0.5"}',
     '1', 100, 2, 'An old study', 'mine'),
    (2, '{"algorithm": "umda", "instance": 5, "k": 3, "lam": 10, "n": 8, "problem": "nk", "ratio": "2"}',
     '2', 20, 1, '', '');
INSERT INTO runs VALUES
    (1, 0, 30, 40, 8.0, '0.1.0', '[[1,4.0],[10,7.0],[40,8.0]]'),
    (1, 1, NULL, 100, 7.0, '0.1.0', '[[1,7.0]]'),
    (2, 0, NULL, 20, 5.25, '0.1.0', '[[1,3.5],[20,5.25]]');
