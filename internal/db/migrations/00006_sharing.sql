-- +goose Up

-- Read-only links. One run opens as its page, and several as their comparison.
CREATE TABLE shares (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    token_hash BLOB    NOT NULL UNIQUE,
    runs       TEXT    NOT NULL, -- JSON: public IDs, in order
    label      TEXT    NOT NULL,
    maker      TEXT    NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

ALTER TABLE experiments ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;
ALTER TABLE experiments ADD COLUMN rerun_of TEXT NOT NULL DEFAULT ''; -- a public ID
