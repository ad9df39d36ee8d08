package jobs

import (
	"context"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/record"
)

// Env lets this process read the inputs of a spec, to plan or report.
func (r *Runner) Env() experiment.Env {
	return experiment.Env{Locate: r.locate, Threads: max(1, r.Slots)}
}

// Submit stores and starts a run, with a trial for each task. After an error there is no run.
func (r *Runner) Submit(ctx context.Context, run record.Run, tasks [][]byte) (err error) {
	run.Status, run.Total = record.Queued, len(tasks)
	if run.ID, err = r.DB.CreateExperiment(ctx, run, tasks); err != nil {
		return err
	}
	pending := make([]db.PendingTrial, len(tasks))
	for i, task := range tasks {
		pending[i] = db.PendingTrial{TrialKey: db.TrialKey{Experiment: run.ID, Number: i + 1}, Task: task}
	}
	r.dispatcher.send(r.lifetime, func() { r.dispatcher.activate(run, pending) })
	return nil
}
