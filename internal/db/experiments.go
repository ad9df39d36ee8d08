package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"credence/internal/record"
)

const isUnfinished = `status IN ('queued', 'running', 'paused')`

// NewPublicID returns a name for a new run in URLs.
func NewPublicID() string { return strings.ToLower(rand.Text()[:12]) }

// CreateExperiment stores a queued run with its trials, numbered from 1, all
// or nothing, and returns its ID.
func (db *DB) CreateExperiment(ctx context.Context, e record.Run, tasks [][]byte) (id int64, err error) {
	err = db.transact(ctx, func(tx *sql.Tx) error {
		id, err = insertExperiment(ctx, tx, e, tasks)
		return err
	})
	return id, err
}

func insertExperiment(ctx context.Context, tx *sql.Tx, e record.Run, tasks [][]byte) (id int64, err error) {
	if len(e.Columns) > ResultSlots {
		return 0, fmt.Errorf("kind %s has %d columns; at most %d can be stored", e.Kind, len(e.Columns), ResultSlots)
	}
	columns, columnsErr := json.Marshal(e.Columns)
	notes, notesErr := json.Marshal(e.Notes)
	if err := errors.Join(columnsErr, notesErr); err != nil {
		return 0, err
	}
	err = tx.QueryRowContext(ctx, `
		INSERT INTO experiments (public_id, name, kind, kind_version, product_version, spec,
			result_columns, notes, simulated, exclusive, status, total, created_at, owner_id, rerun_of)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		e.PublicID, e.Name, e.Kind, e.KindVersion, e.ProductVersion, string(e.Spec),
		string(columns), string(notes), e.Simulated, e.Exclusive, record.Queued, len(tasks), time.Now().UnixMilli(), e.OwnerID, e.RerunOf).Scan(&id)
	if err != nil {
		return 0, err
	}
	return id, insertTrials(ctx, tx, id, tasks)
}

const selectExperiments = `
	SELECT id, public_id, name, kind, kind_version, product_version, spec, result_columns, notes,
		simulated, exclusive, status, total, done, failed, created_at, finished_at, imported, rerun_of,
		owner_id, coalesce((SELECT users.name FROM users WHERE users.id = owner_id), ''),
		remarks, binned_at > 0, ` + tagsOfRun + `
	FROM experiments `

var scanExperiment = into(func(e *record.Run) []any {
	return []any{
		&e.ID, &e.PublicID, &e.Name, &e.Kind, &e.KindVersion, &e.ProductVersion, &e.Spec, fromJSON{&e.Columns}, fromJSON{&e.Notes},
		&e.Simulated, &e.Exclusive, &e.Status, &e.Total, &e.Done, &e.Failed, millis{&e.Created}, millis{&e.Finished}, &e.Imported, &e.RerunOf,
		&e.OwnerID, &e.Owner, &e.Remarks, &e.Binned, fromJSON{&e.Tags},
	}
})

// Experiment returns the run that a URL names.
func (db *DB) Experiment(ctx context.Context, publicID string) (record.Run, error) {
	return only(collect(ctx, db, scanExperiment, selectExperiments+`WHERE public_id = ?`, publicID))
}

// UnfinishedExperiments returns the runs that have not ended, oldest first.
func (db *DB) UnfinishedExperiments(ctx context.Context) ([]record.Run, error) {
	return collect(ctx, db, scanExperiment, selectExperiments+`WHERE `+isUnfinished+` ORDER BY id`)
}

// CancelExperiment ends an unfinished run, and leaves a finished one alone.
func (db *DB) CancelExperiment(ctx context.Context, id int64) error {
	_, err := db.writer.ExecContext(ctx, `UPDATE experiments SET status = ?, finished_at = ? WHERE id = ? AND `+isUnfinished,
		record.Cancelled, time.Now().UnixMilli(), id)
	return err
}

// SetUnfinishedStatus pauses or resumes an unfinished run.
func (db *DB) SetUnfinishedStatus(ctx context.Context, id int64, status record.Status) error {
	_, err := db.writer.ExecContext(ctx, `UPDATE experiments SET status = ? WHERE id = ? AND `+isUnfinished, status, id)
	return err
}
