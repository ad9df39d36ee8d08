package db

import (
	"context"
	"encoding/json"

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

func pendingFields(t *PendingTrial) []any {
	return []any{&t.Experiment, &t.Number, &t.Task, &t.Attempts}
}

// PendingTrials returns a run's trials that have no result. Those that were
// interrupted come last, so that repeated crashes seldom hit the same one.
func (db *DB) PendingTrials(ctx context.Context, experiment int64) ([]PendingTrial, error) {
	return collect(ctx, db, pendingFields,
		`SELECT experiment_id, number, task, attempts FROM trials WHERE experiment_id = ? AND status = 'pending' ORDER BY attempts, number`, experiment)
}

// RecordAttempts stores each trial's count of attempts, and marks its run as
// running.
func (db *DB) RecordAttempts(ctx context.Context, trials []PendingTrial) error {
	return db.transact(ctx, func(t *tx) {
		started := map[int64]bool{}
		for _, trial := range trials {
			t.exec(`UPDATE trials SET attempts = ? WHERE experiment_id = ? AND number = ?`, trial.Attempts, trial.Experiment, trial.Number)
			started[trial.Experiment] = true
		}
		for id := range started {
			t.exec(`UPDATE experiments SET status = ? WHERE id = ? AND status = ?`, record.Running, id, record.Queued)
		}
	})
}

// FinishTrials stores results in one transaction, and returns the runs that
// they complete. A second result for a trial is ignored, as is one for a run
// that has ended.
func (db *DB) FinishTrials(ctx context.Context, trials []FinishedTrial) (completed []int64, err error) {
	err = db.transact(ctx, func(t *tx) {
		ledgers := map[int64]*ledger{}
		for _, trial := range trials {
			if ledgers[trial.Experiment] == nil {
				ledgers[trial.Experiment] = t.openLedger(trial.Experiment)
			}
			t.fail(ledgers[trial.Experiment].store(trial))
		}
		for id, results := range ledgers {
			if results.close() {
				completed = append(completed, id)
			}
		}
	})
	return completed, err
}

// ReopenFailedTrials makes a run's failed trials pending again, and returns
// them. It leaves a cancelled or imported run alone.
func (db *DB) ReopenFailedTrials(ctx context.Context, experiment int64) (reopened []PendingTrial, err error) {
	const reopen = `UPDATE experiments SET status = iif(status IN ('paused', 'running'), status, 'queued'), done = done - failed, failed = 0, finished_at = 0
		WHERE id = ? AND failed > 0 AND NOT imported AND status != 'cancelled' AND binned_at = 0`
	const failed = ` WHERE experiment_id = ?1 AND status = 'failed'`
	err = db.transact(ctx, func(t *tx) {
		if !t.exec(reopen, experiment) {
			return
		}
		reopened, t.err = collect(ctx, db, pendingFields, `SELECT experiment_id, number, task, 0 FROM trials`+failed+` ORDER BY number`, experiment)
		for _, table := range []string{"results", "details"} {
			t.exec(`DELETE FROM `+table+` WHERE experiment_id = ?1 AND trial IN (SELECT number FROM trials`+failed+`)`, experiment)
		}
		t.exec(`UPDATE trials SET status = 'pending', attempts = 0`+failed, experiment)
	})
	return reopened, err
}

// Machines returns where a run's trials ran.
func (db *DB) Machines(ctx context.Context, experiment int64) ([]record.Machine, error) {
	fields := func(m *record.Machine) []any { return []any{&m.Worker, &m.Architecture} }
	return collect(ctx, db, fields, `SELECT worker, architecture FROM machines WHERE experiment_id = ? ORDER BY 1, 2`, experiment)
}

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
	Number       int             `json:"number"`
	Task         json.RawMessage `json:"task"`
	State        TrialState      `json:"state"`
	Architecture string          `json:"architecture,omitempty"`
}

// Trials returns a run's trials, from number 1 on.
func (db *DB) Trials(ctx context.Context, experiment int64) ([]StoredTrial, error) {
	fields := func(t *StoredTrial) []any { return []any{&t.Number, (*[]byte)(&t.Task), &t.State, &t.Architecture} }
	return collect(ctx, db, fields, `SELECT number, task, status, architecture FROM trials WHERE experiment_id = ? ORDER BY number`, experiment)
}
