package jobs

import (
	"sync"

	"credence/internal/record"
)

// changes tells watchers that a run has changed. It never waits for one: a
// watcher that is busy learns of many changes as one.
type changes struct {
	// By a run's ID, next holds the channel of its watchers, and previews the latest of its trials.
	next, previews sync.Map
}

// Watch returns a channel that closes when the run next changes. Call it
// before reading the run, so that no change is missed.
func (r *Runner) Watch(run record.Run) <-chan struct{} {
	next, _ := r.dispatcher.changes.next.LoadOrStore(run.ID, make(chan struct{}))
	return next.(chan struct{})
}

func (c *changes) announce(run int64) {
	if next, watched := c.next.LoadAndDelete(run); watched {
		close(next.(chan struct{}))
	}
}

// Preview returns the latest preview from an unfinished run's trials, or nil.
func (r *Runner) Preview(run record.Run) []byte {
	if detail, found := r.dispatcher.changes.previews.Load(run.ID); found && !run.Status.Final() {
		return detail.([]byte)
	}
	return nil
}
