-- +goose Up
-- 0 stands for an author who was not recorded.
ALTER TABLE library_versions ADD COLUMN author_id INTEGER NOT NULL DEFAULT 0;
