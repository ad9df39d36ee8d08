package jobs

import (
	"context"

	"credence/internal/record"
)

// control changes a run on the dispatcher's goroutine, so that the database and
// the schedule never disagree.
func (r *Runner) control(run record.Run, change func(context.Context, *dispatcher) error) error {
	done := make(chan error, 1)
	r.dispatcher.send(r.lifetime, func() { done <- change(context.WithoutCancel(r.lifetime), r.dispatcher) })
	select {
	case err := <-done:
		r.dispatcher.announce(run.ID)
		return err
	case <-r.lifetime.Done():
		return r.lifetime.Err()
	}
}

// Cancel ends a run, and keeps the results that it has.
func (r *Runner) Cancel(run record.Run) error {
	return r.control(run, func(ctx context.Context, d *dispatcher) error {
		err := d.DB.SetUnfinishedStatus(ctx, run.ID, record.Cancelled)
		if _, active := d.runs[run.ID]; active && err == nil {
			d.cancel(ctx, run.ID)
		}
		return err
	})
}

// Pause starts no more of a run's trials. Those in flight finish.
func (r *Runner) Pause(run record.Run) error { return r.setStatus(run, record.Paused) }

// Resume undoes Pause.
func (r *Runner) Resume(run record.Run) error { return r.setStatus(run, record.Queued) }

func (r *Runner) setStatus(run record.Run, status record.Status) error {
	return r.control(run, func(ctx context.Context, d *dispatcher) error {
		active, ok := d.runs[run.ID]
		if !ok || (status == record.Paused) == (active.Status == record.Paused) {
			return nil
		}
		err := d.DB.SetUnfinishedStatus(ctx, run.ID, status)
		if err == nil {
			active.Status = status
		}
		return err
	})
}

// Retry runs the failed trials of a run again, unless it was cancelled.
func (r *Runner) Retry(run record.Run) error {
	return r.control(run, func(ctx context.Context, d *dispatcher) error {
		reopened, err := d.DB.ReopenFailedTrials(ctx, run.ID)
		if err != nil || len(reopened) == 0 {
			return err
		}
		r.gathered.Forget(run.ID) // it holds the failures
		run.Status = record.Queued
		d.activate(run, reopened)
		return nil
	})
}
