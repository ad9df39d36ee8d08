-- +goose Up

-- An imported run started before runs with lower IDs did.
DROP INDEX experiments_listed;
CREATE INDEX experiments_listed ON experiments (binned_at, created_at, id, kind, status, owner_id, total, public_id, name, remarks);
