-- Format 3 kept walks as files in folders of the user's.

CREATE TABLE people (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    folded TEXT NOT NULL,
    enrolled TEXT
);
CREATE INDEX people_by_folded ON people (folded);

CREATE TABLE departed (id INTEGER PRIMARY KEY, fate TEXT NOT NULL, heir INTEGER);

CREATE TABLE walks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    source TEXT NOT NULL,
    digest TEXT NOT NULL,
    start_time REAL NOT NULL,
    end_time REAL NOT NULL,
    quality REAL NOT NULL,
    heading TEXT NOT NULL,
    extractor INTEGER NOT NULL,
    camera TEXT NOT NULL,
    refined INTEGER,
    learnt INTEGER NOT NULL
);
CREATE INDEX walks_by_person ON walks (person);
CREATE INDEX walks_by_clip ON walks (digest);

CREATE TABLE walk_files (
    walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE,
    padding BLOB NOT NULL,
    data BLOB NOT NULL
);

CREATE TABLE samples (
    walk INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE,
    template TEXT NOT NULL,
    version TEXT NOT NULL,
    layout TEXT NOT NULL,
    padding BLOB NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (walk, template)
);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key BLOB UNIQUE,
    camera TEXT NOT NULL,
    time REAL NOT NULL,
    logged REAL NOT NULL,
    expires REAL NOT NULL,
    person INTEGER REFERENCES people ON DELETE CASCADE,
    confirmed INTEGER NOT NULL,
    source TEXT NOT NULL,
    digest TEXT NOT NULL,
    start_time REAL NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (time, expires);
CREATE INDEX events_by_expiry ON events (expires);
CREATE INDEX events_by_person ON events (person, time, expires);

CREATE TABLE folders (path BLOB PRIMARY KEY);

CREATE TABLE kept (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    folder BLOB NOT NULL,
    day TEXT NOT NULL,
    stem TEXT NOT NULL,
    expires REAL NOT NULL,
    pictured INTEGER NOT NULL,
    discarded INTEGER NOT NULL,
    outdated INTEGER NOT NULL  -- The file still holds a source that has been changed.
);
CREATE INDEX kept_by_expiry ON kept (expires);

CREATE TABLE state (
    identity TEXT NOT NULL,
    revision TEXT NOT NULL,
    log_revision TEXT NOT NULL,
    home BLOB,  -- Where this file was when it last kept walks.
    mark TEXT,  -- The secret with which the names of kept walks are signed, and its forks.
    unswept INTEGER NOT NULL,  -- Kept walks may have to be moved or deleted.
    -- Copies of erased rows may linger: with 1 in people and walks, with 2 in events too.
    unscrubbed INTEGER NOT NULL
);
