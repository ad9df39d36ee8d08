package db

import (
	"context"
	"crypto/rand"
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
	err = db.transact(ctx, func(t *tx) { id = t.insertExperiment(e, tasks) })
	return id, err
}

func (t *tx) insertExperiment(e record.Run, tasks [][]byte) (id int64) {
	if len(e.Columns) > ResultSlots {
		t.fail(fmt.Errorf("kind %s has %d columns; at most %d can be stored", e.Kind, len(e.Columns), ResultSlots))
	}
	t.scan(nil, `
		INSERT INTO experiments (public_id, name, kind, kind_version, product_version, spec,
			result_columns, notes, simulated, exclusive, status, total, created_at, owner_id, rerun_of)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		[]any{e.PublicID, e.Name, e.Kind, e.KindVersion, e.ProductVersion, string(e.Spec),
			toJSON(e.Columns), toJSON(e.Notes), e.Simulated, e.Exclusive, record.Queued, len(tasks), time.Now().UnixMilli(), e.OwnerID, e.RerunOf}, &id)
	for i, task := range tasks {
		t.exec(`INSERT INTO trials (experiment_id, number, task) VALUES (?, ?, ?)`, id, i+1, string(task))
	}
	return id
}

const selectExperiments = `
	SELECT id, public_id, name, kind, kind_version, product_version, spec, result_columns, notes,
		simulated, exclusive, status, total, done, failed, created_at, finished_at, imported, rerun_of,
		owner_id, coalesce((SELECT users.name FROM users WHERE users.id = owner_id), ''),
		remarks, binned_at > 0, ` + tagsOfRun + `
	FROM experiments `

func experimentFields(e *record.Run) []any {
	return []any{
		&e.ID, &e.PublicID, &e.Name, &e.Kind, &e.KindVersion, &e.ProductVersion, &e.Spec, fromJSON{&e.Columns}, fromJSON{&e.Notes},
		&e.Simulated, &e.Exclusive, &e.Status, &e.Total, &e.Done, &e.Failed, millis{&e.Created}, millis{&e.Finished}, &e.Imported, &e.RerunOf,
		&e.OwnerID, &e.Owner, &e.Remarks, &e.Binned, fromJSON{&e.Tags},
	}
}

// Experiment returns the run that a URL names.
func (db *DB) Experiment(ctx context.Context, publicID string) (record.Run, error) {
	return only(collect(ctx, db, experimentFields, selectExperiments+`WHERE public_id = ?`, publicID))
}

// UnfinishedExperiments returns the runs that have not ended, oldest first.
func (db *DB) UnfinishedExperiments(ctx context.Context) ([]record.Run, error) {
	return collect(ctx, db, experimentFields, selectExperiments+`WHERE `+isUnfinished+` ORDER BY id`)
}

// SetUnfinishedStatus pauses, resumes or cancels an unfinished run, and leaves a finished one alone.
func (db *DB) SetUnfinishedStatus(ctx context.Context, id int64, status record.Status) error {
	const update = `UPDATE experiments SET status = ?, finished_at = iif(?, ?, finished_at) WHERE id = ? AND ` + isUnfinished
	return db.exec(ctx, update, status, status.Final(), time.Now().UnixMilli(), id)
}

// ImportExperiment stores a run that ended elsewhere, with its own times and the trials
// that finished passes to store, all or nothing. It counts as cancelled if some trial is not among them.
func (db *DB) ImportExperiment(ctx context.Context, e record.Run, tasks [][]byte, finished func(store func(FinishedTrial) error) error) error {
	return db.transact(ctx, func(t *tx) {
		results := t.openLedger(t.insertExperiment(e, tasks))
		t.fail(finished(results.store))
		results.close()
		t.exec(`UPDATE experiments SET imported = 1, status = iif(done < total, ?, status), created_at = ?, finished_at = ? WHERE id = ?`,
			record.Cancelled, e.Created.UnixMilli(), e.Finished.UnixMilli(), results.run.ID)
	})
}
