-- +goose Up

-- Uploads that nothing names yet. A trial's large outcome is one of user 0, until its row is written.
CREATE TABLE uploads (sha256 TEXT NOT NULL, user_id INTEGER NOT NULL, uploaded_at INTEGER NOT NULL) STRICT;
CREATE INDEX uploads_by_hash ON uploads (sha256, user_id);
CREATE INDEX details_in_blobs ON details (blob_hash) WHERE blob_hash != '';

-- +goose StatementBegin
CREATE TRIGGER outcome_stored AFTER INSERT ON details WHEN new.blob_hash != '' BEGIN
    DELETE FROM uploads WHERE rowid = (SELECT min(rowid) FROM uploads WHERE sha256 = new.blob_hash AND user_id = 0);
END;
-- +goose StatementEnd

-- Until the first sweep, blobs may be uploads from before this table.
ALTER TABLE instance ADD COLUMN swept INTEGER NOT NULL DEFAULT 0;
