-- +goose Up

-- How a graph of the library is watched, whatever its version.
CREATE TABLE watch_settings (
    item_id  INTEGER PRIMARY KEY REFERENCES library_items ON DELETE CASCADE,
    settings BLOB NOT NULL
) STRICT;

-- The signals that a graph has received, a batch to a row. A batch's position
-- is the number of signals received up to its end.
CREATE TABLE watch_batches (
    item_id  INTEGER NOT NULL REFERENCES library_items ON DELETE CASCADE,
    position INTEGER NOT NULL,
    signals  BLOB    NOT NULL,
    PRIMARY KEY (item_id, position)
) STRICT;
