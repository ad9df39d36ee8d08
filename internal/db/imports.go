package db

import (
	"context"
	"database/sql"
	"iter"

	"credence/internal/record"
)

// TrialState is where a trial stands: pending, done or failed.
type TrialState string

// The states of a stored trial.
const (
	TrialPending TrialState = "pending"
	TrialDone    TrialState = "done"
	TrialFailed  TrialState = "failed"
)

// StoredTrial is a trial as it moves between servers, without its results.
type StoredTrial struct {
	Task         []byte
	State        TrialState
	Architecture string
}

// Trials returns a run's trials, from number 1 on.
func (db *DB) Trials(ctx context.Context, experiment int64) ([]StoredTrial, error) {
	scan := into(func(t *StoredTrial) []any { return []any{&t.Task, &t.State, &t.Architecture} })
	return collect(ctx, db, scan, `SELECT task, status, architecture FROM trials WHERE experiment_id = ? ORDER BY number`, experiment)
}

// ImportExperiment stores a run that ended elsewhere, with its own times and
// the finished trials in batches, all or nothing. It counts as cancelled if
// some trial is not among them.
func (db *DB) ImportExperiment(ctx context.Context, e record.Run, tasks [][]byte, finished iter.Seq2[[]FinishedTrial, error]) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		id, err := insertExperiment(ctx, tx, e, tasks)
		if err != nil {
			return err
		}
		for batch, err := range finished {
			if err != nil {
				return err
			}
			for i := range batch {
				batch[i].Experiment = id
			}
			if _, err := finishTrialsOfRun(ctx, tx, id, batch); err != nil {
				return err
			}
		}
		_, err = tx.Exec(`UPDATE experiments SET imported = 1, status = iif(done < total, ?, status), created_at = ?, finished_at = ? WHERE id = ?`,
			record.Cancelled, e.Created.UnixMilli(), e.Finished.UnixMilli(), id)
		return err
	})
}
