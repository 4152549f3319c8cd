-- Segments may overlap, and each has the number of its voice within the file. Earlier scans have neither.
ALTER TABLE segments ADD COLUMN voice INTEGER;
-- 0 for an earlier scan, 1 for the built-in detector, 2 for the network. A better one scans the file again.
ALTER TABLE entries ADD COLUMN segmenter INTEGER NOT NULL DEFAULT 0;
