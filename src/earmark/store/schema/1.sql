-- Ids are never used twice, so a process with an old view cannot mistake one person for another.

-- Drawn anew at every change that readers must notice.
CREATE TABLE state (generation INTEGER NOT NULL);
INSERT INTO state VALUES (random());

CREATE TABLE speakers (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
    digest BLOB NOT NULL,
    file TEXT NOT NULL,
    added TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    duration_s REAL NOT NULL,
    speech_s REAL NOT NULL,
    snr_db REAL NOT NULL,
    bandwidth_hz REAL NOT NULL,
    clipping REAL NOT NULL,
    audio BLOB NOT NULL, -- last, so that listings do not read through it
    UNIQUE (speaker, digest)
);

CREATE TABLE calibrations (key TEXT PRIMARY KEY, json TEXT NOT NULL);

-- Everything below is a cache, rebuilt from the recordings. `data` holds safetensors.

CREATE TABLE engines (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE);

CREATE TABLE statistics (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    engine INTEGER NOT NULL REFERENCES engines ON DELETE CASCADE,
    data BLOB NOT NULL,
    PRIMARY KEY (recording, engine)
);

CREATE TABLE voiceprints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
    engine INTEGER NOT NULL REFERENCES engines ON DELETE CASCADE,
    data BLOB NOT NULL,
    UNIQUE (speaker, engine)
);

-- Apart from the voiceprints, so that a large gallery is read in one short scan.
CREATE TABLE sketches (
    engine INTEGER NOT NULL,
    speaker INTEGER NOT NULL,
    sketch BLOB NOT NULL,
    PRIMARY KEY (engine, speaker),
    FOREIGN KEY (speaker, engine) REFERENCES voiceprints (speaker, engine) ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE pairs (
    first INTEGER NOT NULL REFERENCES voiceprints ON DELETE CASCADE,
    second INTEGER NOT NULL REFERENCES voiceprints ON DELETE CASCADE,
    data BLOB NOT NULL,
    PRIMARY KEY (first, second)
);
CREATE INDEX pairs_by_second ON pairs (second);
