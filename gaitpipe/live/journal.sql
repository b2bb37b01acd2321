PRAGMA secure_delete = ON;
BEGIN IMMEDIATE;

-- The videos whose passes have all been reported.
CREATE TABLE IF NOT EXISTS finished (
    size INTEGER, modified INTEGER, path BLOB, folder BLOB, seen REAL,
    PRIMARY KEY (size, modified, path, folder)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS finished_by_path ON finished (path);

-- When and where each pass was. It is not done if a run was killed as it reported it.
CREATE TABLE IF NOT EXISTS traces (
    timeline BLOB, key TEXT, done INTEGER, noted REAL,
    direction TEXT, start_time REAL, end_time REAL, first_x REAL, first_y REAL, last_x REAL, last_y REAL
);
CREATE INDEX IF NOT EXISTS traces_by_time ON traces (timeline, end_time);
CREATE INDEX IF NOT EXISTS traces_by_key ON traces (key);

-- The first layout of this file had these two tables.
CREATE TABLE IF NOT EXISTS videos (path BLOB, size INTEGER, modified INTEGER);
INSERT OR IGNORE INTO finished SELECT size, modified, digest(path), '', strftime('%s') FROM videos;
DROP TABLE IF EXISTS passes;
DROP TABLE videos;

COMMIT;
