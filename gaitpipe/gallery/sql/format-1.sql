-- Besides the tables of older-formats.sql.

CREATE TABLE fitted (
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    layout TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (key, name)
);
