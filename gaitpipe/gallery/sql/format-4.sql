-- docs/formats.md describes these tables. A file's schema must equal this text, less its comments
-- and layout.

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

-- The id follows from the name that the camera was given, and stays if a person's name is taken out
-- of that.
CREATE TABLE cameras (id INTEGER PRIMARY KEY, name TEXT NOT NULL);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera INTEGER NOT NULL REFERENCES cameras,
    time REAL NOT NULL,
    logged REAL NOT NULL,
    expires REAL NOT NULL,
    kept_until REAL,
    person INTEGER REFERENCES people ON DELETE CASCADE,
    confirmed INTEGER NOT NULL,
    walk INTEGER REFERENCES walks ON DELETE SET NULL,  -- Its own walk, while that is enrolled.
    fingerprint INTEGER,  -- By this its walk is known when it is enrolled.
    source TEXT NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (time, expires);
CREATE INDEX events_by_expiry ON events (expires);
CREATE INDEX events_by_keeping ON events (kept_until) WHERE kept_until IS NOT NULL;
CREATE INDEX events_by_person ON events (person, time, expires);
CREATE INDEX events_by_walk ON events (walk) WHERE walk IS NOT NULL;
CREATE INDEX events_by_fingerprint ON events (fingerprint);

-- The walk file has no source, so an erasure never has to rewrite one.
CREATE TABLE kept (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    padding BLOB NOT NULL,
    picture BLOB,
    data BLOB NOT NULL
);

-- The next four are the journal of what has been read. Folders, sources and places are hashes.
CREATE TABLE folders (id INTEGER PRIMARY KEY, token TEXT NOT NULL);

-- The videos whose walks have all been logged. One from an older journal has only its size and
-- time.
CREATE TABLE recordings (
    folder INTEGER,
    source INTEGER,
    place INTEGER,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    content INTEGER,
    file_name INTEGER,
    missed REAL,  -- Since when it has not been in its folder.
    UNIQUE (folder, place)
);
CREATE INDEX recordings_by_size ON recordings (size);

-- The walks that have been logged. One is not told if a run was killed before it had printed it.
CREATE TABLE passes (
    key TEXT PRIMARY KEY,
    told INTEGER NOT NULL,
    noted REAL NOT NULL
) WITHOUT ROWID;

-- When and where each pass was. One from an older journal has no timeline.
CREATE TABLE traces (
    key TEXT NOT NULL REFERENCES passes ON DELETE CASCADE,
    folder INTEGER,
    source INTEGER,
    place INTEGER,
    timeline INTEGER,
    direction TEXT NOT NULL,
    start_time REAL NOT NULL,
    end_time REAL NOT NULL,
    first_x REAL NOT NULL,
    first_y REAL NOT NULL,
    last_x REAL NOT NULL,
    last_y REAL NOT NULL,
    UNIQUE (key, timeline, start_time)
);
CREATE INDEX traces_by_time ON traces (timeline, end_time);

-- Which camera films each series of a folder's videos. With no camera, it is the one with the
-- folder's name.
CREATE TABLE series (
    source INTEGER NOT NULL,
    id INTEGER NOT NULL,
    camera INTEGER REFERENCES cameras,
    zone INTEGER,  -- Seconds east of UTC, if it is named in another zone than the computer's.
    missed REAL,  -- Since when it has had no videos.
    UNIQUE (source, id)
);

-- Which words of their paths have proved to tell the cameras in one place apart.
CREATE TABLE marks (source INTEGER NOT NULL, place INTEGER NOT NULL, slot INTEGER NOT NULL);

-- The backups that are being written, or whose writing was killed.
CREATE TABLE drafts (path BLOB PRIMARY KEY);

-- The folders and files of format 3's kept walks, until those have been taken over.
CREATE TABLE shelves (path BLOB PRIMARY KEY, mark TEXT NOT NULL);
CREATE TABLE shelved (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    stem TEXT NOT NULL
);

CREATE TABLE state (
    identity TEXT NOT NULL,
    revision TEXT NOT NULL,
    log_revision TEXT NOT NULL,
    clock REAL,  -- The latest time that was believed.
    leap REAL,  -- The time that the clock has leapt to, while that is doubted.
    backup INTEGER NOT NULL,  -- It is a backup that has not been changed since it was made.
    -- Copies of erased rows may linger: with 1 in people and walks, with 2 in events too.
    unscrubbed INTEGER NOT NULL
);
