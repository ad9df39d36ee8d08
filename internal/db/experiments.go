package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"credence/internal/tabular"
)

// Status is where a run stands. It moves among queued, running and paused, and
// from those to one of the three final states. A retry reopens a done or failed run.
type Status string

// The states of a run. It is failed only if every one of its trials failed.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Paused    Status = "paused"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

const isUnfinished = `status IN ('queued', 'running', 'paused')`

// Final reports whether nothing more will happen to the run.
func (s Status) Final() bool { return s == Done || s == Failed || s == Cancelled }

// Experiment is one run of a spec.
type Experiment struct {
	ID             int64
	PublicID       string
	Name           string
	Kind           string
	KindVersion    int
	ProductVersion string
	Spec           []byte
	Columns        []tabular.Column
	Notes          []string
	Simulated      bool
	// OwnerID is who started the run, and Owner their present name.
	OwnerID int64
	Owner   string
	// Exclusive trials run with no other trial beside them.
	Exclusive bool
	Status    Status
	// Done counts the trials that ended, of which Failed ended in an error.
	Total, Done, Failed int
	Created, Finished   time.Time
}

// CreateExperiment stores a queued run with its trials, numbered from 1, all
// or nothing, and returns its ID.
func (db *DB) CreateExperiment(ctx context.Context, e Experiment, tasks [][]byte) (id int64, err error) {
	if len(e.Columns) > resultSlots {
		return 0, fmt.Errorf("kind %s has %d columns; at most %d can be stored", e.Kind, len(e.Columns), resultSlots)
	}
	columns, columnsErr := json.Marshal(e.Columns)
	notes, notesErr := json.Marshal(e.Notes)
	if err := errors.Join(columnsErr, notesErr); err != nil {
		return 0, err
	}
	err = db.transact(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `
			INSERT INTO experiments (public_id, name, kind, kind_version, product_version, spec,
				result_columns, notes, simulated, exclusive, status, total, created_at, owner_id)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
			e.PublicID, e.Name, e.Kind, e.KindVersion, e.ProductVersion, string(e.Spec),
			string(columns), string(notes), e.Simulated, e.Exclusive, Queued, len(tasks), time.Now().UnixMilli(), e.OwnerID).Scan(&id)
		if err != nil {
			return err
		}
		return insertTrials(ctx, tx, id, tasks)
	})
	return id, err
}

const selectExperiments = `
	SELECT id, public_id, name, kind, kind_version, product_version, spec, result_columns, notes,
		simulated, exclusive, status, total, done, failed, created_at, finished_at,
		owner_id, coalesce((SELECT users.name FROM users WHERE users.id = owner_id), '')
	FROM experiments `

func scanExperiment(rows *sql.Rows) (Experiment, error) {
	var e Experiment
	var columns, notes []byte
	var created, finished int64
	err := rows.Scan(&e.ID, &e.PublicID, &e.Name, &e.Kind, &e.KindVersion, &e.ProductVersion, &e.Spec, &columns, &notes,
		&e.Simulated, &e.Exclusive, &e.Status, &e.Total, &e.Done, &e.Failed, &created, &finished, &e.OwnerID, &e.Owner)
	if err != nil {
		return e, err
	}
	e.Created = time.UnixMilli(created)
	if finished != 0 {
		e.Finished = time.UnixMilli(finished)
	}
	return e, errors.Join(json.Unmarshal(columns, &e.Columns), json.Unmarshal(notes, &e.Notes))
}

// Experiment returns the run that a URL names.
func (db *DB) Experiment(ctx context.Context, publicID string) (Experiment, error) {
	return only(collect(ctx, db, scanExperiment, selectExperiments+`WHERE public_id = ?`, publicID))
}

// RecentExperiments returns a page of runs, newest first.
func (db *DB) RecentExperiments(ctx context.Context, offset, limit int) ([]Experiment, error) {
	return collect(ctx, db, scanExperiment, selectExperiments+`ORDER BY id DESC LIMIT ? OFFSET ?`, limit, offset)
}

// UnfinishedExperiments returns the runs that have not ended, oldest first.
func (db *DB) UnfinishedExperiments(ctx context.Context) ([]Experiment, error) {
	return collect(ctx, db, scanExperiment, selectExperiments+`WHERE `+isUnfinished+` ORDER BY id`)
}

// CancelExperiment ends an unfinished run, and leaves a finished one alone.
func (db *DB) CancelExperiment(ctx context.Context, id int64) error {
	_, err := db.writer.ExecContext(ctx, `UPDATE experiments SET status = ?, finished_at = ? WHERE id = ? AND `+isUnfinished,
		Cancelled, time.Now().UnixMilli(), id)
	return err
}

// SetUnfinishedStatus pauses or resumes an unfinished run.
func (db *DB) SetUnfinishedStatus(ctx context.Context, id int64, status Status) error {
	_, err := db.writer.ExecContext(ctx, `UPDATE experiments SET status = ? WHERE id = ? AND `+isUnfinished, status, id)
	return err
}
