-- +goose Up

-- Times are Unix milliseconds.
CREATE TABLE experiments (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    public_id       TEXT    NOT NULL UNIQUE,
    name            TEXT    NOT NULL,
    kind            TEXT    NOT NULL,
    kind_version    INTEGER NOT NULL,
    product_version TEXT    NOT NULL,
    spec            TEXT    NOT NULL, -- JSON, with defaults and input hashes filled in
    result_columns  TEXT    NOT NULL, -- JSON: what results.c0, c1, ... hold
    notes           TEXT    NOT NULL, -- JSON: what planning found, such as skipped scenarios
    simulated       INTEGER NOT NULL,
    exclusive       INTEGER NOT NULL,
    status          TEXT    NOT NULL,
    total           INTEGER NOT NULL,
    done            INTEGER NOT NULL DEFAULT 0, -- counts the failed trials too
    failed          INTEGER NOT NULL DEFAULT 0,
    created_at      INTEGER NOT NULL,
    finished_at     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX experiments_by_status ON experiments (status);

CREATE TABLE trials (
    experiment_id INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    number        INTEGER NOT NULL,
    task          TEXT    NOT NULL, -- JSON
    status        TEXT    NOT NULL DEFAULT 'pending',
    attempts      INTEGER NOT NULL DEFAULT 0,
    worker        TEXT    NOT NULL DEFAULT '',
    architecture  TEXT    NOT NULL DEFAULT '',
    PRIMARY KEY (experiment_id, number)
) STRICT, WITHOUT ROWID;

-- What a trial leaves for drawing: JSON, here or, if large, in a blob.
CREATE TABLE details (
    experiment_id INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    trial         INTEGER NOT NULL,
    content       BLOB,
    blob_hash     TEXT    NOT NULL,
    PRIMARY KEY (experiment_id, trial)
) STRICT;

-- A cell is a number, a text or NULL. Numbered columns let SQL filter and pivot
-- the results of every kind without a join, and a new kind needs no migration.
CREATE TABLE results (
    experiment_id INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    trial         INTEGER NOT NULL,
    position      INTEGER NOT NULL,
    c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15,
    c16, c17, c18, c19, c20, c21, c22, c23, c24, c25, c26, c27, c28, c29, c30, c31,
    c32, c33, c34, c35, c36, c37, c38, c39, c40, c41, c42, c43, c44, c45, c46, c47,
    c48, c49, c50, c51, c52, c53, c54, c55, c56, c57, c58, c59, c60, c61, c62, c63,
    PRIMARY KEY (experiment_id, trial, position)
) WITHOUT ROWID;

CREATE TABLE sessions (
    token_hash BLOB    PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
