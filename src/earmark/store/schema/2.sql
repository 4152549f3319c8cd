-- Whether a recording holds several voices. Those enrolled in format 1 were not examined, and have no row.
CREATE TABLE examined (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    several_voices INTEGER NOT NULL
);

-- Finds a recording that is offered under a second name.
CREATE INDEX recordings_by_digest ON recordings (digest);
