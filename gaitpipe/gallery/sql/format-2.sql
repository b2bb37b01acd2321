-- Besides the tables of older-formats.sql.

CREATE TABLE origins (
    walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE,
    camera TEXT NOT NULL,
    refined INTEGER
);

CREATE TABLE cameras (
    camera TEXT NOT NULL,
    name TEXT NOT NULL,
    layout TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (camera, name)
);
