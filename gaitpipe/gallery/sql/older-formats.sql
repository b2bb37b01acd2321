-- The tables that formats 1 and 2 share.

CREATE TABLE walks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    digest TEXT NOT NULL,
    start_time REAL NOT NULL,
    end_time REAL NOT NULL,
    quality REAL NOT NULL,
    heading TEXT NOT NULL,
    extractor INTEGER NOT NULL
);
CREATE INDEX walks_by_name ON walks (name);
CREATE INDEX walks_by_digest ON walks (digest);

CREATE TABLE walk_files (
    walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE,
    data BLOB NOT NULL
);

CREATE TABLE samples (
    walk INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE,
    template TEXT NOT NULL,
    version TEXT NOT NULL,
    layout TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (walk, template)
);

CREATE TABLE state (revision INTEGER NOT NULL);
