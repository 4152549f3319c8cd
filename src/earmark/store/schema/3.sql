-- The recordings that were learnt from use, not enrolled.
CREATE TABLE learnt (recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE);
