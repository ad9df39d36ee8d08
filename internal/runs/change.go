package runs

import (
	"cmp"
	"context"

	"credence/internal/jobs"
	"credence/internal/record"
)

// Action steers a run. One that does not suit the run's state does nothing.
type Action struct {
	Name, Summary string
	apply         func(*jobs.Runner, record.Run) error
}

// Actions are all the ways to steer a run.
var Actions = []Action{
	{"cancel", "Cancel a run, which keeps its results so far", (*jobs.Runner).Cancel},
	{"pause", "Pause a run", (*jobs.Runner).Pause},
	{"resume", "Resume a paused run", (*jobs.Runner).Resume},
	{"retry", "Run the failed trials again", (*jobs.Runner).Retry},
}

// Steer applies an action, and returns the run as it is then.
func (s *Service) Steer(ctx context.Context, id string, action Action) (record.Run, error) {
	return s.change(ctx, id, func(run record.Run) error { return action.apply(s.runner, run) })
}

// Label changes a run's labels, given the present ones, and returns the run as it is then.
func (s *Service) Label(ctx context.Context, id string, edit func(record.Labels) (record.Labels, error)) (record.Run, error) {
	return s.change(ctx, id, func(run record.Run) error { return s.db.LabelExperiment(ctx, run.ID, edit) })
}

func (s *Service) change(ctx context.Context, id string, apply func(record.Run) error) (record.Run, error) {
	run, err := s.Get(ctx, id)
	if err == nil {
		err = apply(run)
	}
	if err != nil {
		return run, err
	}
	return s.Status(ctx, id)
}

// Tag gives each of the runs more tags, all or nothing.
func (s *Service) Tag(ctx context.Context, ids []string, tags string) error {
	runs, err := findAll(ctx, ids, s.Get)
	if err != nil {
		return err
	}
	return s.db.AddTags(ctx, runs, tags)
}

// Bin cancels the runs that have not ended, and moves all to the bin, where some may be already.
func (s *Service) Bin(ctx context.Context, ids ...string) error {
	runs, err := findAll(ctx, ids, s.Status)
	for i := 0; i < len(runs) && err == nil; i++ {
		if err = s.runner.Cancel(runs[i]); err == nil {
			err = s.db.BinExperiment(ctx, runs[i].ID)
		}
	}
	return err
}

// Restore takes runs out of the bin, as many of them as are left.
func (s *Service) Restore(ctx context.Context, ids ...string) (err error) {
	for _, id := range ids {
		err = cmp.Or(err, s.db.RestoreExperiment(ctx, id))
	}
	return err
}
