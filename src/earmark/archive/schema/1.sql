-- One row: the engine that made everything below.
CREATE TABLE engine (key TEXT NOT NULL, name TEXT NOT NULL);

-- What the user asked to index. Paths are the file system's bytes, which need not be text.
CREATE TABLE roots (path BLOB PRIMARY KEY, by_channel INTEGER NOT NULL, finished INTEGER NOT NULL);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    state TEXT NOT NULL,
    speech_s REAL NOT NULL,
    first_segment INTEGER NOT NULL,
    segments INTEGER NOT NULL
);

CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL,
    channel INTEGER,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    profile BLOB NOT NULL
);

-- The segments' sketches, a byte per dimension, in blocks of consecutive ids. A vacant place is all zeros.
CREATE TABLE sketches (block INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- One row, kept up to date so that a search need not count.
CREATE TABLE totals (files INTEGER NOT NULL, segments INTEGER NOT NULL, speech_s REAL NOT NULL);
INSERT INTO totals VALUES (0, 0, 0);
