package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"credence/internal/record"
	"credence/internal/tabular"
)

// TrialKey names one trial of one run.
type TrialKey struct {
	Experiment int64 `json:"experiment"`
	Number     int   `json:"number"`
}

// PendingTrial is a trial without a result.
type PendingTrial struct {
	TrialKey
	Task     []byte
	Attempts int
}

// FinishedTrial is what a trial ended with.
type FinishedTrial struct {
	TrialKey
	Failed               bool
	Worker, Architecture string
	Rows                 [][]tabular.Cell
	Detail               Detail
}

func insertTrials(ctx context.Context, tx *sql.Tx, experiment int64, tasks [][]byte) error {
	insert, err := tx.PrepareContext(ctx, `INSERT INTO trials (experiment_id, number, task) VALUES (?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for i, task := range tasks {
		if _, err := insert.Exec(experiment, i+1, string(task)); err != nil {
			return err
		}
	}
	return nil
}

const pendingColumns = `experiment_id, number, task, attempts`

var scanPending = into(func(t *PendingTrial) []any { return []any{&t.Experiment, &t.Number, &t.Task, &t.Attempts} })

// PendingTrials returns a run's trials that have no result. Those that were
// interrupted come last, so that repeated crashes seldom hit the same one.
func (db *DB) PendingTrials(ctx context.Context, experiment int64) ([]PendingTrial, error) {
	return collect(ctx, db, scanPending,
		`SELECT `+pendingColumns+` FROM trials WHERE experiment_id = ? AND status = 'pending' ORDER BY attempts, number`, experiment)
}

// RecordAttempts stores each trial's count of attempts, and marks its run as
// running.
func (db *DB) RecordAttempts(ctx context.Context, trials []PendingTrial) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		update, err := tx.PrepareContext(ctx, `UPDATE trials SET attempts = ? WHERE experiment_id = ? AND number = ?`)
		if err != nil {
			return err
		}
		defer update.Close()
		started := map[int64]bool{}
		for _, trial := range trials {
			if _, err := update.Exec(trial.Attempts, trial.Experiment, trial.Number); err != nil {
				return err
			}
			if !started[trial.Experiment] {
				started[trial.Experiment] = true
				if _, err := tx.Exec(`UPDATE experiments SET status = ? WHERE id = ? AND status = ?`, record.Running, trial.Experiment, record.Queued); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// FinishTrials stores results in one transaction, and returns the runs that
// they complete. A second result for a trial is ignored, as is one for a run
// that has ended.
func (db *DB) FinishTrials(ctx context.Context, trials []FinishedTrial) (completed []int64, err error) {
	byRun := map[int64][]FinishedTrial{}
	for _, trial := range trials {
		byRun[trial.Experiment] = append(byRun[trial.Experiment], trial)
	}
	err = db.transact(ctx, func(tx *sql.Tx) error {
		for id, trials := range byRun {
			complete, err := finishTrialsOfRun(ctx, tx, id, trials)
			if err != nil {
				return err
			}
			if complete {
				completed = append(completed, id)
			}
		}
		return nil
	})
	return completed, err
}

func finishTrialsOfRun(ctx context.Context, tx *sql.Tx, id int64, trials []FinishedTrial) (complete bool, err error) {
	var e record.Run
	var width int
	err = tx.QueryRow(`SELECT status, total, done, failed, json_array_length(result_columns) FROM experiments WHERE id = ?`, id).
		Scan(&e.Status, &e.Total, &e.Done, &e.Failed, &width)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil // The bin was emptied meanwhile.
	}
	if err != nil || e.Status.Final() {
		return false, err
	}
	// Statements prepared on a transaction close with it.
	finish, err := tx.PrepareContext(ctx, `
		UPDATE trials SET status = iif(?, 'failed', 'done'), worker = ?, architecture = ?
		WHERE experiment_id = ? AND number = ? AND status = 'pending'`)
	if err != nil {
		return false, err
	}
	store, err := prepareResultWriter(ctx, tx, width)
	if err != nil {
		return false, err
	}
	for _, trial := range trials {
		result, err := finish.Exec(trial.Failed, trial.Worker, trial.Architecture, id, trial.Number)
		if err != nil {
			return false, err
		}
		if changed, _ := result.RowsAffected(); changed == 0 {
			continue
		}
		if err := store(trial); err != nil {
			return false, err
		}
		e.Done++
		if trial.Failed {
			e.Failed++
		}
	}
	var finishedAt int64
	if e.Done == e.Total {
		e.Status, finishedAt = record.Done, time.Now().UnixMilli()
		if e.Failed == e.Total {
			e.Status = record.Failed
		}
	}
	_, err = tx.Exec(`UPDATE experiments SET status = ?, done = ?, failed = ?, finished_at = ? WHERE id = ?`, e.Status, e.Done, e.Failed, finishedAt, id)
	return e.Status.Final(), err
}

// ReopenFailedTrials makes a run's failed trials pending again, and returns
// them. It leaves a cancelled or imported run alone.
func (db *DB) ReopenFailedTrials(ctx context.Context, experiment int64) (reopened []PendingTrial, err error) {
	err = db.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.Exec(`
			UPDATE experiments SET status = iif(status = 'paused', status, iif(status = 'running', status, 'queued')),
				done = done - failed, failed = 0, finished_at = 0
			WHERE id = ? AND failed > 0 AND NOT imported AND status != 'cancelled' AND binned_at = 0`, experiment)
		if err != nil {
			return err
		}
		if changed, _ := result.RowsAffected(); changed == 0 {
			return nil
		}
		for _, table := range []string{"results", "details"} {
			const failed = `SELECT number FROM trials WHERE experiment_id = ?1 AND status = 'failed'`
			if _, err := tx.Exec(`DELETE FROM `+table+` WHERE experiment_id = ?1 AND trial IN (`+failed+`)`, experiment); err != nil {
				return err
			}
		}
		rows, err := tx.Query(`UPDATE trials SET status = 'pending', attempts = 0
			WHERE experiment_id = ? AND status = 'failed' RETURNING `+pendingColumns, experiment)
		if err == nil {
			reopened, err = scanAll(rows, scanPending)
		}
		return err
	})
	return reopened, err
}

// Machines returns where a run's trials ran.
func (db *DB) Machines(ctx context.Context, experiment int64) ([]record.Machine, error) {
	scan := into(func(m *record.Machine) []any { return []any{&m.Worker, &m.Architecture} })
	return collect(ctx, db, scan, `SELECT worker, architecture FROM machines WHERE experiment_id = ? ORDER BY 1, 2`, experiment)
}
