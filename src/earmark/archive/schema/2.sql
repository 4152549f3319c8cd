-- Each file has its own engine, so that what a rebuild cannot redo stays. Totals are kept up to date for each.
CREATE TABLE engines (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    files INTEGER NOT NULL DEFAULT 0,
    segments INTEGER NOT NULL DEFAULT 0,
    speech_s REAL NOT NULL DEFAULT 0
);
INSERT INTO engines SELECT 1, key, name, files, segments, speech_s FROM engine, totals;
DROP TABLE engine;
DROP TABLE totals;

-- The digest tells a moved file, and the device an unplugged drive. Format 1 had neither.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL,
    engine INTEGER NOT NULL,
    by_channel INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    digest BLOB,
    device TEXT,
    speech_s REAL NOT NULL,
    first_segment INTEGER NOT NULL,
    segments INTEGER NOT NULL,
    UNIQUE (path, engine)
);
INSERT INTO entries
    SELECT id, path, 1, substr(state, -1), substr(state, 1, length(state) - 2), NULL, NULL, speech_s, first_segment, segments
    FROM files;
DROP TABLE files;

CREATE TABLE blocks (engine INTEGER NOT NULL, block INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (engine, block));
INSERT INTO blocks SELECT 1, block, data FROM sketches;
DROP TABLE sketches;
