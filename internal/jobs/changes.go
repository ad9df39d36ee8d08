package jobs

import (
	"credence/internal/record"
)

// Watch returns a channel that closes when the run next changes. Call it
// before reading the run, so that no change is missed.
func (r *Runner) Watch(run record.Run) <-chan struct{} {
	next, _ := r.dispatcher.watchers.LoadOrStore(run.ID, make(chan struct{}))
	return next.(chan struct{})
}

// announce never waits: a watcher that is busy learns of many changes as one.
func (d *dispatcher) announce(run int64) {
	if next, watched := d.watchers.LoadAndDelete(run); watched {
		close(next.(chan struct{}))
	}
}

// Preview returns the latest preview from an unfinished run's trials, or nil.
func (r *Runner) Preview(run record.Run) []byte {
	if detail, found := r.dispatcher.previews.Load(run.ID); found && !run.Status.Final() {
		return detail.([]byte)
	}
	return nil
}
