-- +goose Up

-- Named things that outlive a run: data sets, detectors and graphs. Each change
-- is a new version, and the content is a blob.
CREATE TABLE library_items (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    shelf TEXT NOT NULL,
    name  TEXT NOT NULL COLLATE NOCASE,
    UNIQUE (shelf, name)
) STRICT;

CREATE TABLE library_versions (
    item_id    INTEGER NOT NULL REFERENCES library_items ON DELETE CASCADE,
    version    INTEGER NOT NULL,
    sha256     TEXT    NOT NULL,
    note       TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (item_id, version)
) STRICT, WITHOUT ROWID;
