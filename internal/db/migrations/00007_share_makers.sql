-- +goose Up

-- A link works only while its maker may share. Older links hold just the maker's
-- name, so those of a person who has been renamed since get no ID.
ALTER TABLE shares ADD COLUMN maker_id INTEGER REFERENCES users;
UPDATE shares SET maker_id = (SELECT id FROM users WHERE name = maker);
