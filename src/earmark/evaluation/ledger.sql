CREATE TABLE statistics (key TEXT PRIMARY KEY, arrays BLOB NOT NULL);
CREATE TABLE scores (
    cell TEXT NOT NULL,  -- a family in a condition
    test TEXT NOT NULL,  -- a recording and all that it is compared with
    system TEXT NOT NULL,
    scores BLOB NOT NULL,
    named INTEGER,
    PRIMARY KEY (cell, test, system)
);
