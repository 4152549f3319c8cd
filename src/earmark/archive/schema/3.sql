-- Segments may overlap, and each has the number of its voice within the file. Earlier scans have neither.
ALTER TABLE segments ADD COLUMN voice INTEGER;
-- 0 for an earlier scan, 1 for the built-in detector, 2 for the network. A better one scans the file again.
ALTER TABLE entries ADD COLUMN segmenter INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN duration_s REAL;
-- The hash of the decoded samples.
ALTER TABLE entries ADD COLUMN sound BLOB;
CREATE INDEX entries_by_sound ON entries (sound);

-- The voices that recur across files. No id is given twice, and one that was merged leads to the one that took it.
-- `apart_from` is a voice that a user told this one from, and that keeps any name which suits both.
CREATE TABLE voices (id INTEGER PRIMARY KEY AUTOINCREMENT, merged_into INTEGER, apart_from INTEGER);

-- One voice of one file. `voice` is null until it has been grouped. `samples` is JSON, best first.
CREATE TABLE appearances (
    entry INTEGER NOT NULL,
    number INTEGER NOT NULL,
    voice INTEGER,
    is_correction INTEGER NOT NULL,
    speech_s REAL NOT NULL,
    evidence REAL NOT NULL,
    merit REAL NOT NULL,
    sketch BLOB NOT NULL,
    samples TEXT NOT NULL,
    UNIQUE (entry, number)
);
CREATE INDEX appearances_by_voice ON appearances (voice, merit);
CREATE INDEX corrected_appearances ON appearances (entry) WHERE is_correction;

-- What a rescan must know: users' corrections, and where each voice was heard while its file has no entry.
CREATE TABLE marks (
    id INTEGER PRIMARY KEY,
    sound BLOB,
    is_correction INTEGER NOT NULL,
    voice INTEGER NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    channel INTEGER
);
CREATE INDEX marks_by_sound ON marks (sound);
