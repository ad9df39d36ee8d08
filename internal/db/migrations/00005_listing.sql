-- +goose Up

ALTER TABLE experiments ADD COLUMN remarks TEXT NOT NULL DEFAULT ''; -- users' notes
ALTER TABLE experiments ADD COLUMN binned_at INTEGER NOT NULL DEFAULT 0;

-- All that the list searches and sorts by, so that it never scans the specs.
CREATE INDEX experiments_listed ON experiments (binned_at, id, kind, status, owner_id, total, public_id, name, remarks);

CREATE TABLE tags (
    experiment_id INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    tag           TEXT    NOT NULL, -- in lower case
    PRIMARY KEY (experiment_id, tag)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_tag ON tags (tag);

ALTER TABLE library_items ADD COLUMN binned_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE library_items ADD COLUMN binned_from TEXT NOT NULL DEFAULT ''; -- its shelf before
