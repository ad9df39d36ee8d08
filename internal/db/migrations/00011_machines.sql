-- +goose Up

-- Where a run's trials ran, so that its page need not read them all.
CREATE TABLE machines (
    experiment_id INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
    worker        TEXT    NOT NULL,
    architecture  TEXT    NOT NULL,
    PRIMARY KEY (experiment_id, worker, architecture)
) STRICT, WITHOUT ROWID;
INSERT INTO machines SELECT DISTINCT experiment_id, worker, architecture FROM trials WHERE worker != '';

-- +goose StatementBegin
CREATE TRIGGER note_machine AFTER UPDATE OF worker ON trials WHEN new.worker != '' BEGIN
    INSERT OR IGNORE INTO machines VALUES (new.experiment_id, new.worker, new.architecture);
END;
-- +goose StatementEnd
